// Values on their way to and from SQLite, and the errors that node:sqlite throws.

import { plainCodedError } from '../errors.ts';
import type { HostArgument } from '../host.ts';

export type Value = null | number | bigint | string | Uint8Array;

/** The host sends an integer that is to be a BigInt, or is too large for a number, as its digits in an array. */
export type Received = null | number | string | Uint8Array | [digits: string];

export const typeError = (message: string): Error => plainCodedError(TypeError, 'ERR_INVALID_ARG_TYPE', message);
export const stateError = (message: string): Error => plainCodedError(Error, 'ERR_INVALID_STATE', message);
export const rangeError = (message: string): Error => plainCodedError(RangeError, 'ERR_OUT_OF_RANGE', message);

export function expect(condition: boolean, name: string, kind: string): void {
  if (!condition) throw typeError(`The "${name}" argument must be ${kind}.`);
}

export const isObject = (value: unknown): value is Record<string, unknown> => Object(value) === value;

/** Reads an option that is a boolean if it is there. */
export function flag(options: Record<string, unknown>, name: string, fallback = false): boolean {
  const value = options[name];
  expect(value === undefined || typeof value === 'boolean', `options.${name}`, 'a boolean');
  return (value as boolean | undefined) ?? fallback;
}

export const isInt32 = (value: unknown): value is number => typeof value === 'number' && (value | 0) === value;

export function fromHost(value: Received, readBigInts: boolean): Value {
  if (!Array.isArray(value)) return value;
  if (readBigInts) return BigInt(value[0]);
  throw rangeError(`Value is too large to be represented as a JavaScript number: ${value[0]}`);
}

/** Whether a value goes to the host as it is. */
export function isPlain(value: unknown): value is HostArgument {
  return typeof value === 'number' || typeof value === 'string' || value === null || ArrayBuffer.isView(value);
}

export const fitsInt64 = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

/** The host reads a BigInt from two arguments. */
export const bigIntToHost = (value: bigint): HostArgument[] => [true, `${value}`];
