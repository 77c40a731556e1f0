// The class of a Buffer's instances, with their methods.

import { invalidArgType, invalidArgValue, nodeError, outOfRange } from '../errors.ts';
import { hostSync } from '../host.ts';
import { customInspect, type InspectOptions, inspect } from '../inspect/inspect.ts';
import { more } from '../inspect/primitives.ts';
import { natives } from '../natives.ts';
import { bytesOf, isUint8Array, namedKeys } from '../types.ts';
import { validateInteger, validateString } from '../validators.ts';
import {
  compareBytes,
  encodingNames,
  encodingOf,
  fromBytes,
  HEX,
  toBytes,
  UTF8,
  UTF16,
  writeText,
} from './encodings.ts';
import { numberMethods, outOfBounds } from './numbers.ts';

const searchBytes = hostSync<
  [haystack: Uint8Array, needle: Uint8Array, from: number, forward: boolean, even: boolean],
  number
>('text.search');
const swapBytes = hostSync<[bytes: Uint8Array, size: number], void>('text.swap');
const plainBytes = Uint8Array.prototype;
const { fill, indexOf, lastIndexOf, set } = plainBytes;
const { findShortBytes, viewOfBytes } = natives;

export const inspection = { maxBytes: 50 };

export function validateBytes(value: unknown, name: string): asserts value is Uint8Array {
  if (!isUint8Array(value)) throw invalidArgType(name, 'an instance of Buffer or Uint8Array', value);
}

/** A plain view of part of the bytes, which is cheaper than subarray with its species look-up. */
function part(bytes: Uint8Array, start: number, end: number): Uint8Array {
  const view = viewOfBytes(bytes, start, end, plainBytes);
  return view ?? new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start);
}

/** An offset as slice reads it: whole, within the length, and from the end if negative. */
function relative(offset: number, length: number): number {
  const whole = Math.trunc(offset) || 0;
  return whole < 0 ? Math.max(length + whole, 0) : Math.min(whole, length);
}

function wholeOrZero(value: number): number {
  return Number.isSafeInteger(Math.floor(value)) ? Math.floor(value) : 0;
}

type Needle = string | number | Uint8Array;

function search(bytes: Uint8Array, value: Needle, offset: unknown, encodingName: unknown, forward: boolean): number {
  if (typeof offset === 'string') return search(bytes, value, undefined, offset, forward);
  let from = Math.trunc(Number(offset));
  if (Number.isNaN(from)) from = forward ? 0 : bytes.length;
  if (typeof value === 'number') return (forward ? indexOf : lastIndexOf).call(bytes, value & 0xff, from);
  if (typeof value !== 'string' && !isUint8Array(value)) {
    throw invalidArgType('value', 'one of type number or string or an instance of Buffer or Uint8Array', value);
  }
  const encoding = encodingOf(encodingName);
  const needle = typeof value === 'string' ? toBytes(value, encoding) : value;
  if (from < 0) from += bytes.length;
  if (needle.length === 0) return Math.min(Math.max(from, 0), bytes.length);
  if (from < 0 && !forward) return -1;
  from = Math.min(Math.max(from, 0), bytes.length);
  const found = forward && encoding !== UTF16 ? findShortBytes(bytes, needle, from) : undefined;
  return found ?? searchBytes(bytes, needle, encoding === UTF16 ? from & ~1 : from, forward, encoding === UTF16);
}

function swap<Self extends Uint8Array>(bytes: Self, size: number): Self {
  if (bytes.length % size !== 0) {
    throw nodeError(RangeError, 'ERR_INVALID_BUFFER_SIZE', `Buffer size must be a multiple of ${size * 8}-bits`);
  }
  swapBytes(bytes, size);
  return bytes;
}

function repeatInto(target: Uint8Array, pattern: Uint8Array): void {
  target.set(part(pattern, 0, Math.min(pattern.length, target.length)));
  for (let done = pattern.length; done < target.length; done *= 2) target.copyWithin(done, 0, done);
}

const Base: new (
  source: number | number[] | ArrayBuffer,
  byteOffset?: number,
  length?: number,
) => Uint8Array<ArrayBuffer> = Uint8Array as never;

export class Bytes extends Base {
  get parent(): ArrayBuffer | undefined {
    return this instanceof Bytes ? this.buffer : undefined;
  }

  get offset(): number | undefined {
    return this instanceof Bytes ? this.byteOffset : undefined;
  }

  copy(target: Uint8Array, targetStart = 0, sourceStart = 0, sourceEnd = this.length): number {
    if (!ArrayBuffer.isView(target)) validateBytes(target, 'target');
    const into = bytesOf(target);
    const at = wholeOrZero(targetStart);
    const start = wholeOrZero(sourceStart);
    const end = wholeOrZero(sourceEnd);
    if (at < 0) throw outOfRange('targetStart', '>= 0', at);
    if (start < 0 || start > this.length) throw outOfRange('sourceStart', `>= 0 && <= ${this.length}`, start);
    if (end < 0) throw outOfRange('sourceEnd', '>= 0', end);
    const count = Math.min(end - start, this.length - start, into.length - at);
    if (count <= 0) return 0;
    set.call(into, count === this.length ? this : part(this, start, start + count), at);
    return count;
  }

  override toString(encoding?: string, start = 0, end = this.length): string {
    const first = Math.max(Math.trunc(start) || 0, 0);
    const last = Math.min(Math.trunc(end) || 0, this.length);
    return last <= first ? '' : fromBytes(this, first, last, encoding === undefined ? UTF8 : encodingOf(encoding));
  }

  equals(other: Uint8Array): boolean {
    validateBytes(other, 'otherBuffer');
    return this.length === other.length && compareBytes(this, other) === 0;
  }

  inspect(_depth?: number, options?: InspectOptions): string {
    const shown = Math.min(this.length, Math.floor(inspection.maxBytes));
    let text = fromBytes(this, 0, shown, HEX).replace(/..(?!$)/g, '$& ');
    if (this.length > shown) text += ` ${more(this.length - shown, 'byte')}`;
    const keys = options ? namedKeys(this, options.showHidden) : [];
    if (keys.length > 0) {
      const extras = Object.fromEntries(keys.map((key) => [key, Reflect.get(this, key)]));
      const braced = inspect(extras, { ...options, breakLength: Infinity, compact: true });
      text += `${this.length > 0 ? ', ' : ''}${braced.slice(2, -2)}`;
    }
    return `<${this.constructor?.name || 'Buffer'} ${text}>`;
  }

  compare(
    target: Uint8Array,
    targetStart = 0,
    targetEnd?: number,
    sourceStart = 0,
    sourceEnd = this.length,
  ): -1 | 0 | 1 {
    validateBytes(target, 'target');
    const end = targetEnd === undefined ? target.length : targetEnd;
    validateInteger(targetStart, 'targetStart', 0);
    validateInteger(end, 'targetEnd', 0, target.length);
    validateInteger(sourceStart, 'sourceStart', 0);
    validateInteger(sourceEnd, 'sourceEnd', 0, this.length);
    return compareBytes(
      part(this, Math.min(sourceStart, sourceEnd), sourceEnd),
      part(target, Math.min(targetStart, end), end),
    );
  }

  override indexOf(value: Needle, byteOffset?: number | string, encoding?: string): number {
    return search(this, value, byteOffset, encoding, true);
  }

  override lastIndexOf(value: Needle, byteOffset?: number | string, encoding?: string): number {
    return search(this, value, byteOffset, encoding, false);
  }

  override includes(value: Needle, byteOffset?: number | string, encoding?: string): boolean {
    return search(this, value, byteOffset, encoding, true) !== -1;
  }

  override fill(value: unknown, offset?: number | string, end?: number | string, encoding?: string): this {
    let pattern = ArrayBuffer.isView(value) ? bytesOf(value) : undefined;
    if (typeof value === 'string') {
      if (typeof offset === 'string') return Bytes.prototype.fill.call(this, value, 0, this.length, offset) as this;
      if (typeof end === 'string') return Bytes.prototype.fill.call(this, value, offset, this.length, end) as this;
      if (encoding) validateString(encoding, 'encoding');
      const id = encodingOf(encoding || undefined);
      if (value !== '') pattern = toBytes(value, id);
    }
    const first = offset === undefined ? 0 : offset;
    const last = offset === undefined || end === undefined ? this.length : end;
    validateInteger(first, 'offset', 0);
    validateInteger(last, 'end', 0, this.length);
    if (first >= last) return this;
    if (pattern === undefined) fill.call(this, Number(value), first, last);
    else if (pattern.length === 0) throw invalidArgValue('value', value);
    else repeatInto(part(this, first, last), pattern);
    return this;
  }

  write(text: string, offset?: number | string, length?: number | string, encoding?: string): number {
    let name = encoding;
    let start = offset === undefined ? 0 : offset;
    let count = offset === undefined || length === undefined ? this.length : length;
    if (typeof start === 'string' && length === undefined) [name, start] = [start, 0];
    else if (typeof count === 'string') [name, count] = [count, this.length];
    validateInteger(start, 'offset', 0, this.length);
    validateInteger(count, 'length', 0, this.length);
    const id = name && offset !== undefined ? encodingOf(name) : UTF8;
    return writeText(this, start, start + count, checkText(text), id);
  }

  toJSON(): { type: 'Buffer'; data: number[] } {
    return { type: 'Buffer', data: Array.from(this) };
  }

  override subarray(start = 0, end = this.length): this {
    const first = relative(start, this.length);
    const length = Math.max(relative(end, this.length) - first, 0);
    const view = viewOfBytes(this, first, first + length, Bytes.prototype);
    return (view ?? new Bytes(this.buffer, this.byteOffset + first, length)) as this;
  }

  /** Unlike the slice of a Uint8Array, this one shares the memory. */
  override slice(start?: number, end?: number): this {
    return this.subarray(start, end);
  }

  swap16(): this {
    return swap(this, 2);
  }

  swap32(): this {
    return swap(this, 4);
  }

  swap64(): this {
    return swap(this, 8);
  }
}

function checkText(text: unknown): string {
  if (typeof text !== 'string') throw nodeError(TypeError, 'ERR_INVALID_ARG_TYPE', 'argument must be a string');
  return text;
}

/** Packages often call utf8Slice, hexWrite and the like, though they are undocumented. */
function encodingMethods(name: string, encoding: number): object {
  return {
    [`${name}Slice`](this: Uint8Array, start = 0, end = this.length): string {
      if (start > this.length) throw outOfBounds('start');
      if (start < 0 || end < 0 || end > this.length)
        throw nodeError(RangeError, 'ERR_OUT_OF_RANGE', 'Index out of range');
      return fromBytes(this, Math.trunc(start) || 0, Math.trunc(end) || 0, encoding);
    },
    [`${name}Write`](this: Uint8Array, text: string, offset = 0, length = this.length): number {
      if (offset < 0 || offset > this.length) throw outOfBounds('offset');
      if (length < 0) throw outOfBounds('length');
      const start = Math.trunc(offset) || 0;
      return writeText(this, start, Math.min(start + Math.trunc(length), this.length) || 0, checkText(text), encoding);
    },
  };
}

const { prototype } = Bytes;
// Packages copy Buffer's methods with for...in.
for (const name of Object.getOwnPropertyNames(prototype)) {
  if (name !== 'constructor') Object.defineProperty(prototype, name, { enumerable: true });
}
Object.assign(
  prototype,
  numberMethods,
  ...encodingNames.map((name, encoding) => encodingMethods(encoding === UTF16 ? 'ucs2' : name, encoding)),
  { toLocaleString: prototype.toString, [customInspect]: prototype.inspect },
);
