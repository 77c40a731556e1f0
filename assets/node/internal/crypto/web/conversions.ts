// Web IDL's conversions of arguments, with Node's messages. `what` names the value in an error.

import { plainCodedError } from '../../errors.ts';
import { bytesOf } from '../../types.ts';
import { unsupported } from '../../unsupported.ts';
import { domException } from '../../web/interface.ts';
import { isBinary } from '../arguments.ts';
import { isSandboxError } from '../errors.ts';
import { type Key, keyOf } from './crypto-key.ts';

export type Conversion<To> = (value: unknown, what: string) => To;

const invalid = (message: string, code = 'ERR_INVALID_ARG_TYPE'): Error => plainCodedError(TypeError, code, message);

export const dataError = (message: string): Error => domException(message, 'DataError');
export const syntaxError = (message: string): Error => domException(message, 'SyntaxError');
export const accessError = (message: string): Error => domException(message, 'InvalidAccessError');
export const notSupported = (message: string): Error => domException(message, 'NotSupportedError');
export const operationError = (message: string): Error => domException(message, 'OperationError');

/** WebCrypto gives a fixed message for a failure, and the real one as its cause. */
export function withCause(
  cause: unknown,
  message = 'The operation failed for an operation-specific reason',
  name = 'OperationError',
): unknown {
  if (isSandboxError(cause)) return cause;
  return Object.defineProperty(domException(message, name), 'cause', {
    value: cause,
    writable: true,
    configurable: true,
  });
}

export function operate<Result>(work: () => Result, message?: string, name?: string): Result {
  try {
    return work();
  } catch (error) {
    throw withCause(error, message, name);
  }
}

export const toText: Conversion<string> = (value) => `${value}`;

export const toBytes: Conversion<Uint8Array> = (value, what) => {
  if (isBinary(value)) return bytesOf(value);
  throw invalid(`${what} is not instance of ArrayBuffer, Buffer, TypedArray, or DataView.`);
};

export const toKey: Conversion<Key> = (value, what) => {
  const key = keyOf(value);
  if (!key) throw invalid(`${what} is not of type CryptoKey.`);
  return key;
};

export function toUnsigned(bits: number): Conversion<number> {
  return (value, what) => {
    const number = Math.trunc(Number(value));
    if (!Number.isFinite(number)) throw invalid(`${what} is not a finite number.`);
    if (number >= 0 && number < 2 ** bits) return number;
    throw invalid(`${what} is outside the expected range of 0 to ${2 ** bits - 1}.`, 'ERR_OUT_OF_RANGE');
  };
}

function toEnum(type: string, members: string[], drafts: string[]): Conversion<string> {
  return (value, what) => {
    const text = `${value}`;
    if (members.includes(text)) return text;
    if (drafts.includes(text)) unsupported(`the ${type} '${text}' in crypto.subtle`);
    throw invalid(`${what} value '${text}' is not a valid enum value of type ${type}.`, 'ERR_INVALID_ARG_VALUE');
  };
}

export const toFormat = toEnum(
  'KeyFormat',
  ['raw', 'jwk', 'spki', 'pkcs8'],
  ['raw-public', 'raw-secret', 'raw-private', 'raw-seed'],
);

const allUsages = ['encrypt', 'decrypt', 'sign', 'verify', 'deriveKey', 'deriveBits', 'wrapKey', 'unwrapKey'];
const toUsage = toEnum('KeyUsage', allUsages, [
  'encapsulateKey',
  'encapsulateBits',
  'decapsulateKey',
  'decapsulateBits',
]);

export const toUsages: Conversion<string[]> = (value, what) => {
  if (typeof value !== 'object' || value === null || !(Symbol.iterator in value))
    throw invalid(`${what} can not be converted to sequence.`);
  const given = [...(value as Iterable<unknown>)].map((usage, i) => toUsage(usage, `${what}[${i}]`));
  return allUsages.filter((usage) => given.includes(usage));
};

export const toDictionary: Conversion<Record<string, unknown>> = (value, what) => {
  if (Object(value) === value || value === undefined || value === null) return (value ?? {}) as Record<string, unknown>;
  throw invalid(`${what} can not be converted to a dictionary`);
};

export function missingMember(type: string, member: string): Error {
  return invalid(
    `Failed to normalize algorithm: passed algorithm can not be converted to '${type}' ` +
      `because '${member}' is required in '${type}'.`,
    'ERR_MISSING_OPTION',
  );
}

const ordinals = ['1st', '2nd', '3rd', '4th', '5th', '6th', '7th'];

/** Checks that a method has its arguments, and returns a function that converts one of them. */
export function argumentsOf(
  method: string,
  args: unknown[],
  required: number,
): <To>(i: number, convert: Conversion<To>) => To {
  const prefix = `Failed to execute '${method}' on 'SubtleCrypto'`;
  if (args.length < required) {
    throw invalid(`${prefix}: ${required} arguments required, but only ${args.length} present.`, 'ERR_MISSING_ARGS');
  }
  return (i, convert) => convert(args[i], `${prefix}: ${ordinals[i]} argument`);
}
