// How node:crypto takes bytes and callbacks, and gives bytes back.

import { asBuffer, type Buffer } from '../buffer/buffer.ts';
import { encodingOf, findEncoding, fromBytes, toBytes, UTF8 } from '../buffer/encodings.ts';
import { invalidArgType, invalidArgValue } from '../errors.ts';
import { nextTick } from '../loop.ts';
import { bytesOf, isAnyArrayBuffer } from '../types.ts';
import { validateFunction } from '../validators.ts';
import type { Task } from './errors.ts';

export const maxInt32 = 2 ** 31 - 1;
export const maxUint32 = 2 ** 32 - 1;
export const noBytes: Uint8Array = new Uint8Array(0);

export const isBinary = (value: unknown): value is ArrayBufferView | ArrayBufferLike =>
  ArrayBuffer.isView(value) || isAnyArrayBuffer(value);

export const copyOf = (bytes: Uint8Array): Uint8Array => new Uint8Array(bytes);

/** The bytes of a string, a view or an ArrayBuffer. */
export function toBinary(value: unknown, name: string, encoding?: unknown): Uint8Array {
  if (typeof value === 'string') {
    return toBytes(
      value,
      typeof encoding !== 'string' || !encoding || encoding === 'buffer' ? UTF8 : encodingOf(encoding),
    );
  }
  if (isBinary(value)) return bytesOf(value);
  throw invalidArgType(name, 'of type string or an instance of ArrayBuffer, Buffer, TypedArray, or DataView', value);
}

/** What update() takes. UTF-8 stays a string, which the host reads directly. */
export function toData(data: unknown, encoding: unknown, name = 'data'): string | Uint8Array {
  if (typeof data !== 'string') {
    if (ArrayBuffer.isView(data)) return bytesOf(data);
    throw invalidArgType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', data);
  }
  if (encoding === undefined) return data;
  if (encoding === 'hex' && data.length % 2 !== 0) {
    throw invalidArgValue('encoding', encoding, `is invalid for data of length ${data.length}`);
  }
  const known = findEncoding(encoding) ?? UTF8;
  return known === UTF8 ? data : toBytes(data, known);
}

/** Returns text if the encoding is known, and otherwise a Buffer. */
export function encode(bytes: Uint8Array, encoding?: unknown): string | Buffer {
  const known = encoding === undefined ? undefined : findEncoding(encoding);
  return known === undefined ? asBuffer(bytes) : fromBytes(bytes, 0, bytes.length, known);
}

export function toBigInt(bytes: Uint8Array): bigint {
  return BigInt(`0x0${encode(bytes, 'hex')}`);
}

/** Runs a task in the background. What the callback throws is uncaught, not a rejection. */
export function callBack<Result>(
  task: Task<Result>,
  callback: unknown,
  toArguments = (result: Result): unknown[] => [null, result],
): undefined {
  validateFunction(callback, 'callback');
  task.later().then(
    (result) => nextTick(callback, ...toArguments(result)),
    (error) => nextTick(callback, error),
  );
}
