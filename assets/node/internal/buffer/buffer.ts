// The Buffer function and its static constructors. No memory is pooled: each Buffer owns its ArrayBuffer.

import { invalidArgType, outOfRange } from '../errors.ts';
import { natives } from '../natives.ts';
import { bytesOf, isAnyArrayBuffer, isTypedArray, type TypedArray } from '../types.ts';
import { validateInteger, validateNumber } from '../validators.ts';
import { Bytes, validateBytes } from './bytes.ts';
import { compareBytes, encodedLength, encodingOf, findEncoding, toBytes, UTF8 } from './encodings.ts';
import { type NumberMethods, outOfBounds } from './numbers.ts';

export type Buffer = Bytes & NumberMethods;

export const maxLength = Number.MAX_SAFE_INTEGER;

/** A Buffer over the same memory as the bytes. */
export function asBuffer(bytes: Uint8Array): Buffer {
  const view = natives.viewOfBytes(bytes, 0, bytes.length, Bytes.prototype);
  return (view ?? new Bytes(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length)) as Buffer;
}

function allocate(size: number): Buffer {
  validateNumber(size, 'size');
  if (!(size >= 0 && size <= maxLength)) throw outOfRange('size', `>= 0 && <= ${maxLength}`, size);
  return new Bytes(size) as Buffer;
}

function viewOf(memory: ArrayBufferLike, byteOffset: unknown, length: unknown): Bytes {
  const offset = Number(byteOffset) || 0;
  const room = memory.byteLength - offset;
  if (room < 0) throw outOfBounds('offset');
  if (length === undefined) return new Bytes(memory as ArrayBuffer, offset);
  const count = Math.max(Number(length) || 0, 0);
  if (count > room) throw outOfBounds('length');
  return new Bytes(memory as ArrayBuffer, offset, count);
}

function copyOf(list: ArrayLike<number>): Bytes {
  if (!(typeof list.length === 'number' && list.length > 0)) return new Bytes(0);
  const bytes = new Bytes(list.length);
  bytes.set(list);
  return bytes;
}

function fromObject(value: object, encodingOrOffset: unknown, length: unknown): Bytes | undefined {
  if (Array.isArray(value) || isTypedArray(value)) return copyOf(value as number[]);
  if (isAnyArrayBuffer(value)) return viewOf(value, encodingOrOffset, length);
  const inner: unknown = value.valueOf?.();
  if (inner !== value && inner !== null && (typeof inner === 'string' || typeof inner === 'object')) {
    return from(inner, encodingOrOffset as string, length as number);
  }
  const fields = value as { length?: unknown; buffer?: unknown; type?: unknown; data?: unknown };
  if (fields.length !== undefined || isAnyArrayBuffer(fields.buffer)) return copyOf(value as number[]);
  if (fields.type === 'Buffer' && Array.isArray(fields.data)) return copyOf(fields.data);
  const convert: unknown = Reflect.get(value, Symbol.toPrimitive);
  const text: unknown = typeof convert === 'function' ? convert.call(value, 'string') : undefined;
  return typeof text === 'string' ? from(text, encodingOrOffset as string) : undefined;
}

function from(value: unknown, encodingOrOffset?: string | number, length?: number): Buffer {
  if (typeof value === 'string') {
    const encoding = typeof encodingOrOffset === 'string' && encodingOrOffset ? encodingOf(encodingOrOffset) : UTF8;
    return asBuffer(toBytes(value, encoding));
  }
  const bytes = typeof value === 'object' && value !== null ? fromObject(value, encodingOrOffset, length) : undefined;
  if (bytes !== undefined) return bytes as Buffer;
  const expected = 'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object';
  throw invalidArgType('first argument', expected, value);
}

const statics = {
  poolSize: 8192,
  from,
  copyBytesFrom(view: TypedArray, offset = 0, length?: number): Buffer {
    if (!isTypedArray(view)) throw invalidArgType('view', 'an instance of TypedArray', view);
    validateInteger(offset, 'offset', 0);
    if (length !== undefined) validateInteger(length, 'length', 0);
    return copyOf(bytesOf(view.subarray(offset, offset + (length ?? view.length)))) as Buffer;
  },
  of: (...items: number[]): Buffer => new Bytes(items) as Buffer,
  alloc(size: number, fill?: string | number | Uint8Array, encoding?: string): Buffer {
    const buffer = allocate(size);
    return fill === undefined || fill === 0 || size === 0 ? buffer : buffer.fill(fill, 0, buffer.length, encoding);
  },
  allocUnsafe: (size: number): Buffer => allocate(size),
  allocUnsafeSlow: (size: number): Buffer => allocate(size),
  isBuffer: (value: unknown): value is Buffer => value instanceof Bytes,
  compare(a: Uint8Array, b: Uint8Array): -1 | 0 | 1 {
    validateBytes(a, 'buf1');
    validateBytes(b, 'buf2');
    return compareBytes(a, b);
  },
  isEncoding: (name: unknown): boolean => typeof name === 'string' && findEncoding(name) !== undefined,
  concat(list: readonly Uint8Array[], totalLength?: number): Buffer {
    if (!Array.isArray(list)) throw invalidArgType('list', 'an instance of Array', list);
    if (list.length === 0) return allocate(0);
    if (totalLength !== undefined) validateInteger(totalLength, 'length', 0);
    let sum = 0;
    for (let i = 0; i < list.length; i++) {
      if (!(list[i] instanceof Uint8Array)) validateBytes(list[i], `list[${i}]`);
      sum += list[i].length;
    }
    const whole = new Bytes(totalLength ?? sum);
    for (let i = 0, at = 0; i < list.length && at < whole.length; at += list[i++].length) {
      whole.set(at + list[i].length > whole.length ? list[i].subarray(0, whole.length - at) : list[i], at);
    }
    return whole as Buffer;
  },
  byteLength(value: string | ArrayBufferView | ArrayBufferLike, encoding?: string): number {
    if (typeof value === 'string') return encodedLength(value, (encoding && findEncoding(encoding)) || UTF8);
    if (ArrayBuffer.isView(value) || isAnyArrayBuffer(value)) return value.byteLength;
    throw invalidArgType('string', 'of type string or an instance of Buffer or ArrayBuffer', value);
  },
};

type BufferConstructor = typeof statics & {
  new (value: unknown, encodingOrOffset?: string | number): Buffer;
  prototype: Buffer;
};

// The deprecated constructor works with or without `new`.
function construct(value: unknown, encodingOrOffset?: string | number, length?: number): Buffer {
  if (typeof value !== 'number') return from(value, encodingOrOffset, length);
  if (typeof encodingOrOffset === 'string') throw invalidArgType('string', 'of type string', value);
  return allocate(value);
}

construct.prototype = Bytes.prototype;
Bytes.prototype.constructor = construct;
Object.defineProperties(construct, {
  name: { value: 'Buffer' },
  [Symbol.species]: { value: Bytes, configurable: true },
});

export const Buffer: BufferConstructor = Object.setPrototypeOf(Object.assign(construct, statics), Uint8Array);
