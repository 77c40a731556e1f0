// The operations on an open file.

import { Buffer } from '../../buffer.ts';
import { invalidArgType, invalidArgValue, outOfRange } from '../errors.ts';
import { validateInteger } from '../validators.ts';
import { toData, toDescriptor, toMode, toSeconds, viewBytes } from './arguments.ts';
import type { Work } from './forms.ts';
import { changeOwner, type StatOptions } from './paths.ts';
import { type Stats, toStats } from './stats.ts';
import * as system from './system.ts';

type Range = { buffer?: unknown; offset?: unknown; length?: unknown; position?: unknown };

export function close(given: unknown): Work<void> {
  const fd = toDescriptor(given);
  return () => system.close(fd);
}

export function fstat(given: unknown, options?: StatOptions): Work<Stats> {
  const fd = toDescriptor(given);
  return () => toStats(system.fstat(fd), options?.bigint);
}

const flushAs =
  (syscall: string) =>
  (given: unknown): Work<void> => {
    const fd = toDescriptor(given);
    return () => system.as(() => system.fsync(fd), syscall);
  };

export const fsync = flushAs('fsync');
export const fdatasync = flushAs('fdatasync');

export function ftruncate(given: unknown, length: unknown = 0): Work<void> {
  const fd = toDescriptor(given);
  validateInteger(length, 'len');
  return () => system.ftruncate(fd, Math.max(length, 0));
}

export function fchmod(given: unknown, mode: unknown): Work<void> {
  const args = [toDescriptor(given), toMode(mode)] as const;
  return () => system.fchmod(...args);
}

export function fchown(given: unknown, uid: unknown, gid: unknown): Work<void> {
  const fd = toDescriptor(given);
  return changeOwner(uid, gid, () => system.fstat(fd), 'fchown');
}

export function futimes(given: unknown, atime: unknown, mtime: unknown): Work<void> {
  const args = [toDescriptor(given), toSeconds(atime, 'atime'), toSeconds(mtime, 'mtime')] as const;
  return () => system.futimes(...args);
}

function rangeOf([offset, length, position]: unknown[]): Range {
  return typeof offset === 'object' && offset !== null ? offset : { offset, length, position };
}

function slice(bytes: Uint8Array, range: Range): Uint8Array {
  const offset = range.offset ?? 0;
  validateInteger(offset, 'offset', 0);
  if (offset > bytes.length) throw outOfRange('offset', `<= ${bytes.length}`, offset);
  const length = typeof range.length === 'number' ? Math.trunc(range.length) : bytes.length - offset;
  if (length < 0) throw outOfRange('length', '>= 0', length);
  if (offset + length > bytes.length) throw outOfRange('length', `<= ${bytes.length - offset}`, length);
  return new Uint8Array(bytes.buffer, bytes.byteOffset + offset, length);
}

const writePosition = (position: unknown): number => (Number.isSafeInteger(position) ? (position as number) : -1);

/** Puts the buffer first in the arguments of an asynchronous read, which may name it in options or not at all. */
export function withReadBuffer(args: unknown[]): unknown[] {
  if (args[0] !== undefined && (typeof args[0] !== 'object' || ArrayBuffer.isView(args[0]))) return args;
  const options = (args[0] ?? {}) as Range;
  return [options.buffer ?? Buffer.alloc(16384), options];
}

export function read(given: unknown, buffer: unknown, ...rest: unknown[]): Work<number> {
  const fd = toDescriptor(given);
  if (!ArrayBuffer.isView(buffer))
    throw invalidArgType('buffer', 'an instance of Buffer, TypedArray, or DataView', buffer);
  const range = rangeOf(rest);
  if (buffer.byteLength === 0 && range.length)
    throw invalidArgValue('buffer', buffer, 'is empty and cannot be written');
  const into = slice(viewBytes(buffer), range);
  const position = typeof range.position === 'bigint' ? Number(range.position) : (range.position ?? -1);
  if (typeof position !== 'number') throw invalidArgType('position', 'of type bigint or integer', position);
  validateInteger(position, 'position', -1);
  return () => (into.length === 0 ? 0 : system.read(fd, into, position));
}

export function write(given: unknown, content: unknown, ...rest: unknown[]): Work<number> {
  const fd = toDescriptor(given);
  const isText = typeof content === 'string';
  const range = isText ? { position: rest[0] } : rangeOf(rest);
  const whole = toData(content, rest[1], 'buffer');
  const data = isText ? whole : slice(whole as Uint8Array, range);
  return () => system.write(fd, data, writePosition(range.position));
}

const vectored =
  (call: (fd: number, bytes: Uint8Array, position: number) => number) =>
  (given: unknown, buffers: unknown, position?: unknown): Work<number> => {
    const fd = toDescriptor(given);
    if (!Array.isArray(buffers) || !buffers.every(ArrayBuffer.isView)) {
      throw invalidArgType('buffers', 'an ArrayBufferView[]', buffers);
    }
    const start = writePosition(position);
    return () => buffers.reduce((done, view) => done + call(fd, viewBytes(view), start < 0 ? -1 : start + done), 0);
  };

export const readv = vectored(system.read);
export const writev = vectored(system.write);
