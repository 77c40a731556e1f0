// PBKDF2, scrypt and HKDF.

import { asBuffer, type Buffer } from '../buffer/buffer.ts';
import { invalidArgType, nodeError, outOfRange, plainCodedError } from '../errors.ts';
import { keyBrands } from '../types.ts';
import { validateInteger, validateString } from '../validators.ts';
import { callBack, isBinary, maxInt32, maxUint32, toBinary } from './arguments.ts';
import { digestSize, requireDigest } from './digests.ts';
import { mapTask, type Task, taskOp } from './errors.ts';
import { secretOf } from './key-formats.ts';

type Bytes = Uint8Array;

export const pbkdf2Op = taskOp<[hash: string, password: Bytes, salt: Bytes, rounds: number, length: number], Bytes>(
  'pbkdf2',
);
export const hkdfOp = taskOp<[hash: string, secret: Bytes, salt: Bytes, info: Bytes, length: number], Bytes>('hkdf');
const scryptOp = taskOp<[password: Bytes, salt: Bytes, n: number, r: number, p: number, length: number], Bytes>(
  'scrypt',
);

function pbkdf2Task(
  password: unknown,
  salt: unknown,
  iterations: unknown,
  keylen: unknown,
  digest: unknown,
): Task<Buffer> {
  validateString(digest, 'digest');
  const inputs = [toBinary(password, 'password'), toBinary(salt, 'salt')] as const;
  validateInteger(iterations, 'iterations', 1, maxInt32);
  validateInteger(keylen, 'keylen', 0, maxInt32);
  return mapTask(pbkdf2Op(requireDigest(digest), ...inputs, iterations, keylen), asBuffer);
}

export function pbkdf2Sync(
  password: unknown,
  salt: unknown,
  iterations: number,
  keylen: number,
  digest: string,
): Buffer {
  return pbkdf2Task(password, salt, iterations, keylen, digest).now();
}

export function pbkdf2(
  password: unknown,
  salt: unknown,
  iterations: number,
  keylen: number,
  digest: unknown,
  callback: unknown,
): void {
  callBack(pbkdf2Task(password, salt, iterations, keylen, typeof digest === 'function' ? undefined : digest), callback);
}

type ScryptOptions = Record<string, unknown> | null | undefined;

function scryptOption(options: ScryptOptions, short: string, long: string, fallback: number): number {
  if (options?.[short] !== undefined && options[long] !== undefined) {
    const message = `Option "${short}" cannot be used in combination with option "${long}"`;
    throw nodeError(TypeError, 'ERR_INCOMPATIBLE_OPTION_PAIR', message);
  }
  const name = options?.[short] === undefined ? long : short;
  const value = options?.[name];
  if (value === undefined) return fallback;
  validateInteger(value, name, 0, maxUint32);
  return value || fallback;
}

function scryptTask(password: unknown, salt: unknown, keylen: unknown, options: ScryptOptions): Task<Buffer> {
  const inputs = [toBinary(password, 'password'), toBinary(salt, 'salt')] as const;
  validateInteger(keylen, 'keylen', 0, maxInt32);
  const n = scryptOption(options, 'N', 'cost', 16384);
  const r = scryptOption(options, 'r', 'blockSize', 8);
  const p = scryptOption(options, 'p', 'parallelization', 1);
  const maxmem = options?.maxmem ?? 0;
  validateInteger(maxmem, 'maxmem', 0);
  const invalid = (detail: string): Error =>
    plainCodedError(RangeError, 'ERR_CRYPTO_INVALID_SCRYPT_PARAMS', `Invalid scrypt params${detail}`);
  if (n < 2 || (n & (n - 1)) !== 0) throw invalid('');
  if (128 * r * p > maxInt32 || n >= 2 ** (16 * r) || 128 * r * (n + p + 2) > (maxmem || 32 << 20)) {
    throw invalid(': error:030000AC:digital envelope routines::memory limit exceeded');
  }
  return mapTask(scryptOp(...inputs, n, r, p, keylen), asBuffer);
}

export function scryptSync(password: unknown, salt: unknown, keylen: number, options?: ScryptOptions): Buffer {
  return scryptTask(password, salt, keylen, options).now();
}

export function scrypt(password: unknown, salt: unknown, keylen: number, options: unknown, callback?: unknown): void {
  if (callback === undefined) [options, callback] = [undefined, options];
  callBack(scryptTask(password, salt, keylen, options as ScryptOptions), callback);
}

function hkdfTask(digest: unknown, ikm: unknown, salt: unknown, info: unknown, length: unknown): Task<ArrayBufferLike> {
  validateString(digest, 'digest');
  if (typeof ikm !== 'string' && !isBinary(ikm) && !keyBrands.keyObjects.has(ikm as object)) {
    throw invalidArgType(
      'ikm',
      'of type string or an instance of SecretKeyObject, ArrayBuffer, TypedArray, DataView, or Buffer',
      ikm,
    );
  }
  const inputs = [secretOf(ikm), toBinary(salt, 'salt'), toBinary(info, 'info')] as const;
  validateInteger(length, 'length', 0);
  if (inputs[2].length > 1024) throw outOfRange('info', 'must not contain more than 1024 bytes', inputs[2].length);
  const hash = requireDigest(digest);
  if (length > 255 * digestSize(hash))
    throw plainCodedError(RangeError, 'ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length');
  return mapTask(hkdfOp(hash, ...inputs, length), (bytes) => bytes.buffer);
}

export function hkdfSync(digest: string, ikm: unknown, salt: unknown, info: unknown, length: number): ArrayBufferLike {
  return hkdfTask(digest, ikm, salt, info, length).now();
}

export function hkdf(
  digest: string,
  ikm: unknown,
  salt: unknown,
  info: unknown,
  length: number,
  callback: unknown,
): void {
  callBack(hkdfTask(digest, ikm, salt, info, length), callback);
}
