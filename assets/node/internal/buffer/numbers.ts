// Buffer's methods that read and write numbers.

import { invalidArgType, type NodeError, nodeError, outOfRange } from '../errors.ts';
import { validateNumber } from '../validators.ts';

type Order = 'LE' | 'BE';
type Fixed = `${'UInt' | 'Uint' | 'Int'}${'8' | `${16 | 32}${Order}`}` | `${'Float' | 'Double'}${Order}`;
type Big = `Big${'UInt' | 'Uint' | 'Int'}64${Order}`;
type Sized = `${'UInt' | 'Uint' | 'Int'}${Order}`;

export type NumberMethods = Record<`read${Fixed}`, (offset?: number) => number> &
  Record<`write${Fixed}`, (value: number, offset?: number) => number> &
  Record<`read${Big}`, (offset?: number) => bigint> &
  Record<`write${Big}`, (value: bigint, offset?: number) => number> &
  Record<`read${Sized}`, (offset: number, byteLength: number) => number> &
  Record<`write${Sized}`, (value: number, offset: number, byteLength: number) => number>;

export function outOfBounds(name?: string): NodeError {
  const message = name ? `"${name}" is outside of buffer bounds` : 'Attempt to access memory outside buffer bounds';
  return nodeError(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', message);
}

function badOffset(bytes: Uint8Array, offset: number, size: number): NodeError {
  if (typeof offset !== 'number') return invalidArgType('offset', 'of type number', offset);
  if (Math.floor(offset) !== offset) return outOfRange('offset', 'an integer', offset);
  return bytes.length < size ? outOfBounds() : outOfRange('offset', `>= 0 and <= ${bytes.length - size}`, offset);
}

function checkOffset(bytes: Uint8Array, offset: number, size: number): void {
  if (typeof offset !== 'number' || bytes[offset] === undefined || bytes[offset + size - 1] === undefined) {
    throw badOffset(bytes, offset, size);
  }
}

function checkSize(size: number): void {
  validateNumber(size, 'byteLength');
  if (Math.floor(size) !== size) throw outOfRange('byteLength', 'an integer', size);
  if (size < 1 || size > 6) throw outOfRange('byteLength', '>= 1 and <= 6', size);
}

function badValue(value: number | bigint, size: number, signed: boolean): NodeError {
  const bits = size * 8 - Number(signed);
  if (size <= 4) return outOfRange('value', `>= ${signed ? -(2 ** bits) : 0} and <= ${2 ** bits - 1}`, value);
  const n = size === 8 ? 'n' : '';
  const power = `2${n} ** ${bits}${n}`;
  return outOfRange('value', `>= ${signed ? `-(${power})` : `0${n}`} and < ${power}`, value);
}

function readInteger(bytes: Uint8Array, offset: number, size: number, signed: boolean, little: boolean): number {
  checkOffset(bytes, offset, size);
  const step = little ? -1 : 1;
  let at = little ? offset + size - 1 : offset;
  let value = signed ? (bytes[at] << 24) >> 24 : bytes[at];
  for (let i = 1; i < size; i++) {
    at += step;
    value = value * 256 + bytes[at];
  }
  return value;
}

const valueCounts = [1, 2 ** 8, 2 ** 16, 2 ** 24, 2 ** 32, 2 ** 40, 2 ** 48];

function writeInteger(
  bytes: Uint8Array,
  input: number,
  offset: number,
  size: number,
  signed: boolean,
  little: boolean,
): number {
  const value = +input;
  const limit = signed ? valueCounts[size] / 2 : valueCounts[size];
  if (size === 1) validateNumber(offset, 'offset');
  if (value > limit - 1 || value < (signed ? -limit : 0)) throw badValue(value, size, signed);
  checkOffset(bytes, offset, size);
  const step = little ? 1 : -1;
  let at = little ? offset : offset + size - 1;
  let rest = value;
  for (let i = 0; i < size; i++, at += step) {
    if (i === 4) rest = Math.floor(value / 2 ** 32);
    bytes[at] = rest;
    rest >>>= 8;
  }
  return offset + size;
}

// Floats and 64-bit integers pass through these eight bytes.
const scratch = new DataView(new ArrayBuffer(8));
const scratchBytes = new Uint8Array(scratch.buffer);

function load(bytes: Uint8Array, offset: number, size: number): DataView {
  checkOffset(bytes, offset, size);
  for (let i = 0; i < size; i++) scratchBytes[i] = bytes[offset + i];
  return scratch;
}

function store(bytes: Uint8Array, offset: number, size: number): number {
  checkOffset(bytes, offset, size);
  for (let i = 0; i < size; i++) bytes[offset + i] = scratchBytes[i];
  return offset + size;
}

type Method = (this: Uint8Array, ...args: never[]) => unknown;
const methods: Record<string, Method> = {};

function add(type: string, accessors: { read: Method; write: Method }): void {
  for (const [verb, method] of Object.entries(accessors)) {
    Object.defineProperty(method, 'name', { value: verb + type });
    methods[verb + type] = method;
    methods[verb + type.replace('UInt', 'Uint')] = method;
  }
}

function addFixedInteger(type: string, size: number, signed: boolean, little: boolean): void {
  add(type, {
    read(this: Uint8Array, offset: number = 0) {
      return readInteger(this, offset, size, signed, little);
    },
    write(this: Uint8Array, value: number, offset: number = 0) {
      return writeInteger(this, value, offset, size, signed, little);
    },
  });
}

function addIntegers(order: Order, signed: boolean): void {
  const little = order === 'LE';
  const type = signed ? 'Int' : 'UInt';
  if (little) addFixedInteger(`${type}8`, 1, signed, little);
  addFixedInteger(`${type}16${order}`, 2, signed, little);
  addFixedInteger(`${type}32${order}`, 4, signed, little);
  add(type + order, {
    read(this: Uint8Array, offset: number, size: number) {
      if (offset === undefined) throw invalidArgType('offset', 'of type number', offset);
      checkSize(size);
      return readInteger(this, offset, size, signed, little);
    },
    write(this: Uint8Array, value: number, offset: number, size: number) {
      checkSize(size);
      return writeInteger(this, value, offset, size, signed, little);
    },
  });
  const [min, max] = signed ? [-(2n ** 63n), 2n ** 63n - 1n] : [0n, 2n ** 64n - 1n];
  add(`Big${type}64${order}`, {
    read(this: Uint8Array, offset: number = 0) {
      const view = load(this, offset, 8);
      return signed ? view.getBigInt64(0, little) : view.getBigUint64(0, little);
    },
    write(this: Uint8Array, value: bigint, offset: number = 0) {
      if (value < min || value > max) throw badValue(value, 8, signed);
      if (typeof value !== 'bigint') throw new TypeError('Cannot mix BigInt and other types, use explicit conversions');
      scratch.setBigUint64(0, value, little);
      return store(this, offset, 8);
    },
  });
}

function addFloats(order: Order): void {
  const little = order === 'LE';
  add(`Float${order}`, {
    read(this: Uint8Array, offset: number = 0) {
      return load(this, offset, 4).getFloat32(0, little);
    },
    write(this: Uint8Array, value: number, offset: number = 0) {
      scratch.setFloat32(0, value, little);
      return store(this, offset, 4);
    },
  });
  add(`Double${order}`, {
    read(this: Uint8Array, offset: number = 0) {
      return load(this, offset, 8).getFloat64(0, little);
    },
    write(this: Uint8Array, value: number, offset: number = 0) {
      scratch.setFloat64(0, value, little);
      return store(this, offset, 8);
    },
  });
}

for (const order of ['LE', 'BE'] as const) {
  addIntegers(order, false);
  addIntegers(order, true);
  addFloats(order);
}

export const numberMethods: object = methods;
