// Node's rules for the arguments that many fs functions share.

import { asBuffer, Buffer } from '../../buffer.ts';
import { AbortError, invalidArgType, invalidArgValue } from '../errors.ts';
import { fileURLToPath } from '../url/file-url.ts';
import { isURL } from '../url/url.ts';
import { validateAbortSignal, validateInteger } from '../validators.ts';
import { constants } from './constants.ts';

const { O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_SYNC, O_TRUNC, O_WRONLY } = constants;

export type Signal = { aborted: boolean; reason: unknown };

export interface Options {
  encoding?: string | null;
  signal?: Signal;
  flag?: unknown;
  mode?: unknown;
}

export function toPath(value: unknown, name = 'path'): string {
  let path = value;
  if (typeof path !== 'string') {
    if (isURL(path)) path = fileURLToPath(path);
    else if (path instanceof Uint8Array) path = Buffer.from(path).toString();
    else throw invalidArgType(name, 'of type string or an instance of Buffer or URL', value);
  }
  if ((path as string).includes('\0')) {
    throw invalidArgValue(name, value, 'must be a string, Uint8Array, or URL without null bytes');
  }
  return path as string;
}

export function toDescriptor(value: unknown): number {
  validateInteger(value, 'fd', 0, 2 ** 31 - 1);
  return value;
}

/** Reads options that may also be just an encoding. */
export function toOptions<More = object>(value: unknown): Options & Partial<More> {
  if (value === undefined || value === null || typeof value === 'function') return {};
  if (typeof value !== 'string' && typeof value !== 'object') {
    throw invalidArgType('options', 'one of type string or object', value);
  }
  const options = (typeof value === 'string' ? { encoding: value } : value) as Options & Partial<More>;
  if (options.encoding && options.encoding !== 'buffer' && !Buffer.isEncoding(options.encoding)) {
    throw invalidArgValue('encoding', options.encoding, 'is invalid encoding');
  }
  validateAbortSignal(options.signal, 'options.signal');
  return options;
}

export function toFlags(value: unknown): number {
  if (value === undefined || value === null) return O_RDONLY;
  if (typeof value === 'number') {
    validateInteger(value, 'flags', -(2 ** 31), 2 ** 31 - 1);
    return value;
  }
  if (typeof value !== 'string' || !/^(?:[rwa]|[wa]x|x[wa]|[ra]s|s[ra])\+?$/.test(value)) {
    throw invalidArgValue('flags', value);
  }
  const creation = value.includes('w') ? O_CREAT | O_TRUNC : value.includes('a') ? O_CREAT | O_APPEND : 0;
  const access = value.includes('+') ? O_RDWR : creation === 0 ? O_RDONLY : O_WRONLY;
  return access | creation | (value.includes('x') ? O_EXCL : 0) | (value.includes('s') ? O_SYNC : 0);
}

export function toMode(value: unknown, fallback?: number): number {
  let mode = value ?? fallback ?? value;
  if (typeof mode === 'string') {
    if (!/^[0-7]+$/.test(mode))
      throw invalidArgValue('mode', mode, 'must be a 32-bit unsigned integer or an octal string');
    mode = Number.parseInt(mode, 8);
  }
  validateInteger(mode, 'mode', 0, 2 ** 32 - 1);
  return mode;
}

export function toSeconds(time: unknown, name = 'time'): number {
  if (typeof time === 'string' && !Number.isNaN(Number(time))) return Number(time);
  if (Number.isFinite(time)) return (time as number) < 0 ? Date.now() / 1000 : (time as number);
  if (time instanceof Date) return time.getTime() / 1000;
  throw invalidArgType(name, 'an instance of Date or an Time in seconds', time);
}

export const viewBytes = (view: ArrayBufferView): Uint8Array =>
  view instanceof Uint8Array ? view : new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

export const isUTF8 = (encoding: unknown): boolean => encoding === 'utf8' || encoding === 'utf-8';

/** What may be written: bytes, or a string that stands for its UTF-8. */
export function toData(value: unknown, encoding: unknown, name = 'data'): string | Uint8Array {
  if (typeof value === 'string') return !encoding || isUTF8(encoding) ? value : Buffer.from(value, encoding as string);
  if (ArrayBuffer.isView(value)) return viewBytes(value);
  throw invalidArgType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', value);
}

export function decode(data: string | Uint8Array, encoding: Options['encoding']): string | Buffer {
  if (typeof data === 'string') return data;
  return encoding ? asBuffer(data).toString(encoding) : asBuffer(data);
}

/** Returns a file's name in the encoding that was asked for. */
export function encodeName(name: string, encoding: Options['encoding']): string | Buffer {
  if (!encoding || isUTF8(encoding)) return name;
  return decode(Buffer.from(name), encoding === 'buffer' ? null : encoding);
}

export function checkSignal(signal: Signal | undefined): void {
  if (signal?.aborted) throw new AbortError(undefined, { cause: signal.reason });
}
