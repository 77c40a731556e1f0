// Random values, and comparing in constant time.

import { Buffer } from '../buffer/buffer.ts';
import { invalidArgType, outOfRange, plainCodedError } from '../errors.ts';
import { hostSync } from '../host.ts';
import { nextTick } from '../loop.ts';
import { bytesOf, typedArrayName } from '../types.ts';
import { validateBoolean, validateFunction, validateNumber, validateObject } from '../validators.ts';
import { domException } from '../web/interface.ts';
import { callBack, isBinary, maxInt32 } from './arguments.ts';
import { shortTask } from './errors.ts';

const fill = hostSync<[bytes: Uint8Array], void>('crypto.fill');
const below = hostSync<[limit: number], number>('crypto.below');
const uuid = hostSync<[time?: number], string>('crypto.uuid');
export const equalBytes = hostSync<[a: Uint8Array, b: Uint8Array], boolean>('crypto.equal');

function byteCount(count: unknown, name: string, unit: number, max: number): number {
  validateNumber(count, name);
  const bytes = count * unit;
  if (!(bytes >= 0 && bytes <= max)) throw outOfRange(name, `>= 0 && <= ${max}`, bytes);
  return Math.trunc(bytes);
}

export function randomBuffer(size: number): Buffer {
  const buffer = Buffer.allocUnsafe(size);
  fill(buffer);
  return buffer;
}

export function randomBytes(size: number, callback?: unknown): Buffer | undefined {
  const length = byteCount(size, 'size', 1, maxInt32);
  return callback === undefined
    ? randomBuffer(length)
    : callBack(
        shortTask(() => randomBuffer(length)),
        callback,
      );
}

/** The offset and the size count a typed array's elements. */
function partToFill(buf: unknown, offset: unknown, size: unknown): Uint8Array {
  if (!isBinary(buf)) throw invalidArgType('buf', 'an instance of ArrayBuffer or ArrayBufferView', buf);
  const bytes = bytesOf(buf);
  if (offset === 0 && size === undefined) return bytes;
  const unit = (buf as Uint8Array).BYTES_PER_ELEMENT ?? 1;
  const start = byteCount(offset, 'offset', unit, bytes.length);
  const end = size === undefined ? bytes.length : start + byteCount(size, 'size', unit, maxInt32);
  if (end > bytes.length) throw outOfRange('size + offset', `<= ${bytes.length}`, end);
  return bytes.subarray(start, end);
}

export function randomFillSync<Target>(buf: Target, offset: unknown = 0, size?: unknown): Target {
  fill(partToFill(buf, offset, size));
  return buf;
}

export function randomFill(buf: unknown, offset: unknown, size?: unknown, callback?: unknown): void {
  if (typeof offset === 'function') [offset, size, callback] = [0, undefined, offset];
  else if (typeof size === 'function') [size, callback] = [undefined, size];
  const part = partToFill(buf, offset ?? 0, size);
  callBack(
    shortTask(() => fill(part)),
    callback,
    () => [null, buf],
  );
}

export function randomInt(min: unknown, max?: unknown, callback?: unknown): number | undefined {
  const fromZero = max === undefined || typeof max === 'function';
  if (fromZero) [min, max, callback] = [0, min, max];
  if (callback !== undefined) validateFunction(callback, 'callback');
  if (!Number.isSafeInteger(min)) throw invalidArgType('min', 'a safe integer', min);
  if (!Number.isSafeInteger(max)) throw invalidArgType('max', 'a safe integer', max);
  const range = (max as number) - (min as number);
  if (range <= 0) throw outOfRange('max', `greater than the value of "min" (${min})`, max);
  if (range >= 2 ** 48) throw outOfRange(fromZero ? 'max' : 'max - min', `<= ${2 ** 48 - 1}`, range);
  const drawn = (min as number) + below(range);
  if (callback === undefined) return drawn;
  nextTick(callback as (error: undefined, value: number) => void, undefined, drawn);
  return undefined;
}

interface UUIDOptions {
  disableEntropyCache?: boolean;
}

function checkUUIDOptions(options: UUIDOptions): void {
  validateObject(options, 'options');
  validateBoolean(options.disableEntropyCache ?? false, 'options.disableEntropyCache');
}

export function randomUUID(options?: UUIDOptions): string {
  if (options !== undefined) checkUUIDOptions(options);
  return uuid();
}

export function randomUUIDv7(options?: UUIDOptions): string {
  if (options !== undefined) checkUUIDOptions(options);
  return uuid(Date.now());
}

export function getRandomValues<Target>(array: Target): Target {
  if (typedArrayName(array)?.startsWith('Float') ?? true) {
    throw domException('The data argument must be an integer-type TypedArray', 'TypeMismatchError');
  }
  const bytes = bytesOf(array as Uint8Array);
  if (bytes.length > 65536) throw domException('The requested length exceeds 65,536 bytes', 'QuotaExceededError');
  fill(bytes);
  return array;
}

function comparand(value: unknown, name: string): Uint8Array {
  if (isBinary(value)) return bytesOf(value);
  const message = `The "${name}" argument must be an instance of ArrayBuffer, Buffer, TypedArray, or DataView.`;
  throw plainCodedError(TypeError, 'ERR_INVALID_ARG_TYPE', message);
}

export function timingSafeEqual(buf1: unknown, buf2: unknown): boolean {
  const [a, b] = [comparand(buf1, 'buf1'), comparand(buf2, 'buf2')];
  if (a.length === b.length) return equalBytes(a, b);
  throw plainCodedError(
    RangeError,
    'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH',
    'Input buffers must have the same byte length',
  );
}
