// Signatures, and RSA encryption.

import { asBuffer, type Buffer } from '../buffer/buffer.ts';
import { invalidArgType, invalidArgValue, nodeError, plainCodedError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import type { Callback } from '../stream/types.ts';
import { Writable, type WritableOptions } from '../stream/writable.ts';
import { bytesOf } from '../types.ts';
import { validateString } from '../validators.ts';
import { callBack, encode, isBinary, noBytes, toBinary, toData } from './arguments.ts';
import { constants } from './constants.ts';
import { digestOnce, findDigest, Hasher, requireDigest } from './digests.ts';
import { cryptoError, op, shortTask } from './errors.ts';
import { readKey } from './key-formats.ts';
import { hide } from './lazy-stream.ts';
import type { Jwk } from './material.ts';

type Signing = [
  key: string,
  hash: string,
  message: Uint8Array,
  padding: number,
  saltLength: number,
  fixedWidth: boolean,
];

const signOp = op<Signing, Uint8Array>('sign');
const verifyOp = op<[...Signing, signature: Uint8Array], boolean>('verify');
export const transformRSA = op<
  [operation: string, key: string, data: Uint8Array, padding: number, hash: string, label: Uint8Array],
  Uint8Array
>('transformRSA');

export interface SignOptions {
  padding?: number;
  saltLength?: number;
  dsaEncoding?: string;
}

function signing(key: Jwk, hash: string, message: Uint8Array, options: SignOptions): Signing {
  const {
    padding = constants.RSA_PKCS1_PADDING,
    saltLength = constants.RSA_PSS_SALTLEN_AUTO,
    dsaEncoding = 'der',
  } = options;
  if (padding !== padding >> 0) throw invalidArgValue('options.padding', padding);
  if (saltLength !== saltLength >> 0) throw invalidArgValue('options.saltLength', saltLength);
  if (dsaEncoding !== 'der' && dsaEncoding !== 'ieee-p1363') throw invalidArgValue('options.dsaEncoding', dsaEncoding);
  return [JSON.stringify(key), hash, message, padding, saltLength, dsaEncoding !== 'der'];
}

function signingOfData(key: Jwk, hash: string | undefined, data: Uint8Array, options: SignOptions): Signing {
  if (key.crv === 'Ed25519' && hash !== undefined) throw cryptoError('invalid digest');
  if (key.kty === 'OKP') return signing(key, '', data, options);
  return signing(key, hash ?? 'sha256', digestOnce(hash ?? 'sha256', undefined, 0, data), options);
}

export function signData(key: Jwk, hash: string | undefined, data: Uint8Array, options: SignOptions): Uint8Array {
  return signOp(...signingOfData(key, hash, data, options));
}

export function verifyData(
  key: Jwk,
  hash: string | undefined,
  data: Uint8Array,
  options: SignOptions,
  signature: Uint8Array,
): boolean {
  try {
    return verifyOp(...signingOfData(key, hash, data, options), signature);
  } catch (error) {
    if ((error as Error).message === 'Malformed signature') return false;
    throw error;
  }
}

function optionalDigest(algorithm: unknown): string | undefined {
  if (algorithm === undefined || algorithm === null) return undefined;
  validateString(algorithm, 'algorithm');
  return requireDigest(algorithm);
}

function signingKey(key: unknown): Jwk {
  if (!key) throw nodeError(Error, 'ERR_CRYPTO_SIGN_KEY_REQUIRED', 'No key provided to sign');
  return readKey(key, true);
}

export function sign(algorithm: unknown, data: unknown, key: SignOptions, callback?: unknown): Buffer | undefined {
  const [message, signer, hash] = [toBinary(data, 'data'), signingKey(key), optionalDigest(algorithm)];
  const task = shortTask(() => asBuffer(signData(signer, hash, message, key)));
  return callback === undefined ? task.now() : callBack(task, callback);
}

export function verify(
  algorithm: unknown,
  data: unknown,
  key: SignOptions,
  signature: unknown,
  callback?: unknown,
): boolean | undefined {
  const message = toBinary(data, 'data');
  if (!isBinary(signature))
    throw invalidArgType('signature', 'an instance of Buffer, TypedArray, or DataView', signature);
  const [signer, hash] = [readKey(key, false), optionalDigest(algorithm)];
  const task = shortTask(() => verifyData(signer, hash, message, key, bytesOf(signature)));
  return callback === undefined ? task.now() : callBack(task, callback);
}

const state: unique symbol = Symbol('state');

class HashingStream extends Writable {
  declare [state]: { hasher?: Hasher };

  update(data: unknown, encoding?: string): this {
    hasherOf(this).update(toData(data, encoding));
    return this;
  }

  override _write(chunk: unknown, encoding: string, callback: Callback): void {
    this.update(chunk, encoding);
    callback();
  }
}

function hasherOf(self: HashingStream): Hasher {
  const { hasher } = self[state];
  if (!hasher) throw plainCodedError(Error, 'ERR_CRYPTO_INVALID_STATE', 'Not initialised');
  return hasher;
}

function finish(self: HashingStream, key: Jwk, options: SignOptions): Signing {
  if (key.crv === 'Ed25519')
    throw plainCodedError(Error, 'ERR_CRYPTO_UNSUPPORTED_OPERATION', 'Unsupported crypto operation');
  const hasher = hasherOf(self);
  self[state].hasher = undefined;
  return signing(key, hasher.name, hasher.finish(), options);
}

function initAbsorbing(self: HashingStream, algorithm: unknown, options?: WritableOptions): void {
  validateString(algorithm, 'algorithm');
  const name = findDigest(algorithm);
  if (name === undefined) throw plainCodedError(TypeError, 'ERR_CRYPTO_INVALID_DIGEST', 'Invalid digest');
  hide(self, state, { hasher: new Hasher(name) });
  Writable.call(self, options);
}

class SignMethods extends HashingStream {
  sign(key: SignOptions, encoding?: string): string | Buffer {
    return encode(signOp(...finish(this, signingKey(key), key)), encoding);
  }
}

class VerifyMethods extends HashingStream {
  verify(key: SignOptions, signature: unknown, encoding?: string): boolean {
    const [signer, bytes] = [readKey(key, false), toBinary(signature, 'signature', encoding)];
    return verifyOp(...finish(this, signer, key), bytes);
  }
}

export const Sign = callable('Sign', SignMethods, initAbsorbing);
export const Verify = callable('Verify', VerifyMethods, initAbsorbing);
export const createSign = (algorithm: string, options?: WritableOptions): SignMethods => new Sign(algorithm, options);
export const createVerify = (algorithm: string, options?: WritableOptions): VerifyMethods =>
  new Verify(algorithm, options);

interface EncryptOptions {
  padding?: number;
  oaepHash?: unknown;
  oaepLabel?: unknown;
  encoding?: unknown;
}

function useRSA(operation: string, options: EncryptOptions, buffer: unknown, defaultPadding: number): Buffer {
  const key = readKey(options, operation.startsWith('private'));
  const { padding, oaepHash = 'sha1', oaepLabel = noBytes, encoding } = options;
  validateString(oaepHash, 'key.oaepHash');
  const [label, data] = [toBinary(oaepLabel, 'key.oaepLabel', encoding), toBinary(buffer, 'buffer', encoding)];
  const hash = findDigest(oaepHash);
  if (hash === undefined) throw plainCodedError(Error, 'ERR_OSSL_EVP_INVALID_DIGEST', 'Invalid digest used');
  return asBuffer(transformRSA(operation, JSON.stringify(key), data, padding || defaultPadding, hash, label));
}

const { RSA_PKCS1_OAEP_PADDING: oaep, RSA_PKCS1_PADDING: pkcs1 } = constants;

export const publicEncrypt = (key: EncryptOptions, buffer: unknown): Buffer =>
  useRSA('publicEncrypt', key, buffer, oaep);
export const privateDecrypt = (key: EncryptOptions, buffer: unknown): Buffer =>
  useRSA('privateDecrypt', key, buffer, oaep);
export const privateEncrypt = (key: EncryptOptions, buffer: unknown): Buffer =>
  useRSA('privateEncrypt', key, buffer, pkcs1);
export const publicDecrypt = (key: EncryptOptions, buffer: unknown): Buffer =>
  useRSA('publicDecrypt', key, buffer, pkcs1);
