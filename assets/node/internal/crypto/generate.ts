// Generates keys and primes.

import { invalidArgType, invalidArgValue, outOfRange } from '../errors.ts';
import { bytesOf } from '../types.ts';
import { unsupported } from '../unsupported.ts';
import { resultNames } from '../util/functions.ts';
import { validateBoolean, validateInteger, validateObject, validateString } from '../validators.ts';
import { callBack, isBinary, maxInt32, maxUint32, toBigInt, toBinary } from './arguments.ts';
import { requireCurve } from './curves.ts';
import { mapTask, shortTask, type Task, taskOp } from './errors.ts';
import { type KeyOptions, keyWriter } from './key-formats.ts';
import { type KeyObject, toKeyObject } from './key-object.ts';
import { type Jwk, newKeyPair, publicHalf } from './material.ts';
import { randomBuffer } from './random.ts';

type Options = Record<string, unknown>;

const primeOp = taskOp<[bits: number], Uint8Array>('prime');
const isPrimeOp = taskOp<[candidate: Uint8Array], boolean>('isPrime');

export function newRSAKey(bits: number, exponent: number): Task<Jwk> {
  if (bits >= 512) return newKeyPair('RSA', bits, exponent);
  return shortTask(() => {
    throw new Error('error:1C8000AB:Provider routines::key size too small');
  });
}

function privateKeyTask(type: string, options: Options | undefined): [kty: string, task: Task<Jwk>] {
  if (type === 'ed25519' || type === 'x25519')
    return ['OKP', newKeyPair('OKP', type === 'x25519' ? 'X25519' : 'Ed25519')];
  if (/^(rsa-pss|dsa|dh|ed448|x448|(ml-dsa|ml-kem|slh-dsa)-.+)$/.test(type)) unsupported(`${type} keys in crypto`);
  if (type !== 'rsa' && type !== 'ec') throw invalidArgValue('type', type, 'must be a supported key type');
  validateObject(options, 'options');
  if (type === 'rsa') {
    const exponent = options.publicExponent ?? 0x10001;
    validateInteger(options.modulusLength, 'options.modulusLength', 0, maxUint32);
    validateInteger(exponent, 'options.publicExponent', 0, maxUint32);
    return ['RSA', newRSAKey(options.modulusLength, exponent)];
  }
  validateString(options.namedCurve, 'options.namedCurve');
  if (options.paramEncoding === 'explicit') unsupported("the paramEncoding 'explicit' in crypto");
  if ((options.paramEncoding ?? 'named') !== 'named')
    throw invalidArgValue('options.paramEncoding', options.paramEncoding);
  return ['EC', newKeyPair('EC', requireCurve(options.namedCurve, true))];
}

interface KeyPair {
  publicKey: unknown;
  privateKey: unknown;
}

function keyPairTask(type: unknown, options: Options | undefined): Task<KeyPair> {
  validateString(type, 'type');
  if (options !== undefined) validateObject(options, 'options');
  const [kty, task] = privateKeyTask(type, options);
  const [writePublic, writePrivate] = ['publicKeyEncoding', 'privateKeyEncoding'].map((name, isPrivate) => {
    const encoding = options?.[name];
    if (encoding === undefined || encoding === null) return toKeyObject;
    if (typeof encoding !== 'object') throw invalidArgValue(`options.${name}`, encoding);
    return keyWriter(encoding as KeyOptions, kty, Boolean(isPrivate), `options.${name}`);
  });
  return mapTask(task, (key) => ({ publicKey: writePublic(publicHalf(key)), privateKey: writePrivate(key) }));
}

export const generateKeyPairSync = (type: string, options?: Options): KeyPair => keyPairTask(type, options).now();

export function generateKeyPair(type: string, options: unknown, callback?: unknown): void {
  if (typeof options === 'function') [options, callback] = [undefined, options];
  callBack(keyPairTask(type, options as Options), callback, (pair) => [null, pair.publicKey, pair.privateKey]);
}

Object.defineProperty(generateKeyPair, resultNames, { value: ['publicKey', 'privateKey'] });

function secretKeyTask(type: unknown, options: Options): Task<KeyObject> {
  validateString(type, 'type');
  validateObject(options, 'options');
  const length = options.length as number;
  if (type === 'hmac') validateInteger(length, 'options.length', 8, maxInt32);
  else if (type !== 'aes') throw invalidArgValue('type', type, 'must be a supported key type');
  else if (![128, 192, 256].includes(length))
    throw invalidArgValue('options.length', length, 'must be one of: 128, 192, 256');
  return shortTask(() => toKeyObject(randomBuffer(length >>> 3)));
}

export const generateKeySync = (type: string, options: Options): KeyObject => secretKeyTask(type, options).now();

export function generateKey(type: string, options: Options, callback: unknown): void {
  callBack(secretKeyTask(type, options), callback);
}

function primeTask(size: unknown, options: Options): Task<bigint | ArrayBufferLike> {
  validateInteger(size, 'size', 1, maxInt32);
  validateObject(options, 'options');
  const { safe = false, bigint = false, add } = options;
  validateBoolean(safe, 'options.safe');
  validateBoolean(bigint, 'options.bigint');
  if (safe || add !== undefined) unsupported(`the option '${safe ? 'safe' : 'add'}' of crypto.generatePrime`);
  return mapTask(primeOp(size), (bytes) => (bigint ? toBigInt(bytes) : bytes.buffer));
}

export const generatePrimeSync = (size: number, options: Options = {}): unknown => primeTask(size, options).now();

export function generatePrime(size: number, options: unknown, callback?: unknown): void {
  if (typeof options === 'function') [options, callback] = [{}, options];
  callBack(primeTask(size, options as Options), callback, (prime) => [undefined, prime]);
}

function primeCheckTask(candidate: unknown, options: Options): Task<boolean> {
  if (typeof candidate !== 'bigint' && !isBinary(candidate)) {
    throw invalidArgType(
      'candidate',
      'of type bigint or an instance of ArrayBuffer, TypedArray, Buffer, or DataView',
      candidate,
    );
  }
  validateObject(options, 'options');
  validateInteger(options.checks ?? 0, 'options.checks', 0, maxInt32);
  if (typeof candidate !== 'bigint') return isPrimeOp(bytesOf(candidate));
  if (candidate < 0n) throw outOfRange('candidate', '>= 0', candidate);
  const hex = candidate.toString(16);
  return isPrimeOp(toBinary(hex.length % 2 ? `0${hex}` : hex, 'candidate', 'hex'));
}

export const checkPrimeSync = (candidate: unknown, options: Options = {}): boolean =>
  primeCheckTask(candidate, options).now();

export function checkPrime(candidate: unknown, options: unknown, callback?: unknown): void {
  if (typeof options === 'function') [options, callback] = [{}, options];
  callBack(primeCheckTask(candidate, (options ?? {}) as Options), callback, (isPrime) => [undefined, isPrime]);
}
