// Hash, Hmac and crypto.hash.

import { findEncoding } from '../buffer/encodings.ts';
import type { Buffer } from '../buffer/buffer.ts';
import { invalidArgType, invalidArgValue, nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import type { TransformCallback, TransformOptions } from '../stream/duplex.ts';
import { validateInteger, validateString } from '../validators.ts';
import { copyOf, encode, maxUint32, noBytes, toData } from './arguments.ts';
import { digestOnce, digestSize, findDigest, Hasher, requireDigest } from './digests.ts';
import { cryptoError } from './errors.ts';
import { secretOf } from './key-formats.ts';
import { hide, LazyStream } from './lazy-stream.ts';

interface HashOptions extends TransformOptions {
  outputLength?: number;
}

interface State {
  hasher: Hasher;
  length: number;
  /** Set once the input has ended, by digest() or as a stream. */
  result?: Uint8Array;
  digested: boolean;
}

const state: unique symbol = Symbol('state');

const finalized = (): Error => nodeError(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');

function outputLength(name: string, wanted: unknown, argument: string): number {
  if (wanted === undefined) return digestSize(name);
  validateInteger(wanted, argument, 0, maxUint32);
  if (wanted !== digestSize(name) && !name.startsWith('shake')) throw cryptoError('not XOF or invalid length');
  return wanted;
}

function finish(own: State): Uint8Array {
  own.result ??= own.hasher.finish(own.length);
  return own.result;
}

class DigestStream extends LazyStream {
  declare [state]: State;

  update(data: unknown, encoding?: string): this {
    const own = this[state];
    if (own.digested) throw finalized();
    const input = toData(data, encoding);
    if (own.result) throw nodeError(Error, 'ERR_CRYPTO_HASH_UPDATE_FAILED', 'Hash update failed');
    own.hasher.update(input);
    return this;
  }

  override _transform(chunk: unknown, encoding: string, callback: TransformCallback): void {
    this[state].hasher.update(toData(chunk, encoding));
    callback();
  }

  override _flush(callback: TransformCallback): void {
    this.push(encode(copyOf(finish(this[state]))));
    callback();
  }
}

class HashMethods extends DigestStream {
  copy(options?: HashOptions): HashMethods {
    if (this[state].digested) throw finalized();
    return new Hash(this, options);
  }

  digest(encoding?: string): string | Buffer {
    const own = this[state];
    if (own.digested) throw finalized();
    own.digested = true;
    return encode(finish(own), encoding);
  }
}

function startHash(algorithm: unknown): Hasher {
  if (typeof algorithm === 'object' && algorithm instanceof HashMethods) return algorithm[state].hasher.copy();
  validateString(algorithm, 'algorithm');
  const name = findDigest(algorithm);
  if (name === undefined) throw new Error('Digest method not supported');
  return new Hasher(name);
}

function initHash(self: HashMethods, algorithm: unknown, options?: HashOptions): void {
  const hasher = startHash(algorithm);
  const length = outputLength(hasher.name, options?.outputLength, 'options.outputLength');
  self._options = options;
  hide(self, state, { hasher, length, result: undefined, digested: false });
}

export const Hash = callable('Hash', HashMethods, initHash);

class HmacMethods extends DigestStream {
  digest(encoding?: string): string | Buffer {
    const own = this[state];
    const result = own.digested || own.result ? copyOf(noBytes) : finish(own);
    own.digested = true;
    return encode(result, encoding);
  }
}

function initHmac(self: HmacMethods, algorithm: unknown, key: unknown, options?: TransformOptions): void {
  validateString(algorithm, 'hmac');
  const secret = copyOf(secretOf(key, options?.encoding));
  self._options = options;
  hide(self, state, { hasher: new Hasher(requireDigest(algorithm), secret), length: 0, digested: false });
}

export const Hmac = callable('Hmac', HmacMethods, initHmac);

/** Scripts call this in tight loops, so it bypasses the constructor's slow handling of calls without `new`. */
export function createHash(algorithm: string, options?: HashOptions): HashMethods {
  const made = Object.create(Hash.prototype);
  initHash(made, algorithm, options);
  return made;
}

export const createHmac = (hmac: string, key: unknown, options?: TransformOptions): HmacMethods =>
  new Hmac(hmac, key, options);

export function hash(
  algorithm: string,
  input: unknown,
  options?: string | { outputEncoding?: string; outputLength?: number },
): string | Buffer {
  validateString(algorithm, 'algorithm');
  const data = toData(input, undefined, 'input');
  if (options !== undefined && typeof options !== 'string' && (typeof options !== 'object' || options === null)) {
    throw invalidArgType('options', 'of type object', options);
  }
  const encoding = (typeof options === 'string' ? options : options?.outputEncoding) ?? 'hex';
  validateString(encoding, 'outputEncoding');
  if (findEncoding(encoding) === undefined && encoding.toLowerCase() !== 'buffer')
    throw invalidArgValue('outputEncoding', encoding);
  const name = findDigest(algorithm);
  if (name === undefined) throw new Error(`Digest method ${algorithm} is not supported`);
  const length = outputLength(name, typeof options === 'object' ? options.outputLength : undefined, 'outputLength');
  return encode(digestOnce(name, undefined, length, data), encoding);
}
