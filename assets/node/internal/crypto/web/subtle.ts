// Crypto and SubtleCrypto.

import { Buffer } from '../../buffer/buffer.ts';
import { nodeError, plainCodedError } from '../../errors.ts';
import { unsupportedFunction, unsupportedFunctions } from '../../unsupported.ts';
import { checkInternalUse, defineInterface, internalUse } from '../../web/interface.ts';
import { digestOnce } from '../digests.ts';
import { nextTurn } from '../errors.ts';
import { getRandomValues, randomUUID } from '../random.ts';
import { hashOf, normalize, type Params } from './algorithms.ts';
import {
  accessError,
  argumentsOf,
  dataError,
  toBytes,
  toDictionary,
  toFormat,
  toKey,
  toUnsigned,
  toUsages,
} from './conversions.ts';
import type { CryptoKey, Key } from './crypto-key.ts';
import { exportKey, importKey } from './import.ts';
import * as operations from './operations.ts';

function checkThis(self: unknown, expected: object, name: string): void {
  if (self !== expected) throw nodeError(TypeError, 'ERR_INVALID_THIS', `Value of "this" must be of type ${name}`);
}

const requiredArguments = {
  encrypt: 3,
  decrypt: 3,
  sign: 3,
  verify: 4,
  digest: 2,
  generateKey: 3,
  deriveKey: 5,
  deriveBits: 2,
  importKey: 4,
  exportKey: 2,
  wrapKey: 4,
  unwrapKey: 7,
};

type Method = keyof typeof requiredArguments;

function begin(self: unknown, method: Method, args: unknown[]): ReturnType<typeof argumentsOf> {
  checkThis(self, subtle, 'SubtleCrypto');
  return argumentsOf(method, args, requiredArguments[method]);
}

function checkUse(params: Params, key: Key, usage: string): void {
  const allowed = key.usages.includes(usage);
  if (!allowed && usage.startsWith('derive')) throw accessError(`baseKey does not have ${usage} usage`);
  if (params.name !== key.algorithm.name) throw accessError('Key algorithm mismatch');
  if (!allowed) throw accessError(`Unable to use this key to ${usage}`);
}

/** Node does the work on another thread, so the result comes in a later turn. */
async function later<Result>(result: Result): Promise<Result> {
  await nextTurn();
  return result;
}

function useCipher(self: unknown, method: 'encrypt' | 'decrypt', args: unknown[]): Promise<ArrayBufferLike> {
  const read = begin(self, method, args);
  const [key, data, params] = [read(1, toKey), read(2, toBytes), normalize(args[0], 'encrypt')];
  checkUse(params, key, method);
  return later(operations.encryptOrDecrypt(params, key, data, method === 'encrypt').buffer);
}

function parseWrappedJwk(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(Buffer.from(bytes).toString()) ?? {};
  } catch {
    throw dataError('Invalid wrapped JWK key');
  }
}

export class SubtleCrypto {
  static supports = unsupportedFunction('SubtleCrypto.supports');

  constructor(token: typeof internalUse) {
    checkInternalUse(token);
  }

  async encrypt(...args: unknown[]): Promise<ArrayBufferLike> {
    return useCipher(this, 'encrypt', args);
  }

  async decrypt(...args: unknown[]): Promise<ArrayBufferLike> {
    return useCipher(this, 'decrypt', args);
  }

  async sign(...args: unknown[]): Promise<ArrayBufferLike> {
    const read = begin(this, 'sign', args);
    const [key, data, params] = [read(1, toKey), read(2, toBytes), normalize(args[0], 'sign')];
    checkUse(params, key, 'sign');
    return later(operations.sign(params, key, data).buffer);
  }

  async verify(...args: unknown[]): Promise<boolean> {
    const read = begin(this, 'verify', args);
    const [key, signature, data, params] = [
      read(1, toKey),
      read(2, toBytes),
      read(3, toBytes),
      normalize(args[0], 'sign'),
    ];
    checkUse(params, key, 'verify');
    return later(operations.verify(params, key, signature, data));
  }

  async digest(...args: unknown[]): Promise<ArrayBufferLike> {
    const data = begin(this, 'digest', args)(1, toBytes);
    return later(digestOnce(hashOf(normalize(args[0], 'digest')), undefined, 0, data).buffer);
  }

  async generateKey(...args: unknown[]): Promise<unknown> {
    const usages = begin(this, 'generateKey', args)(2, toUsages);
    return later(await operations.generateKey(normalize(args[0], 'generateKey'), Boolean(args[1]), usages));
  }

  async deriveKey(...args: unknown[]): Promise<CryptoKey> {
    const read = begin(this, 'deriveKey', args);
    const [key, usages, params] = [read(1, toKey), read(4, toUsages), normalize(args[0], 'deriveBits')];
    const [derived, sizing] = [normalize(args[2], 'importKey'), normalize(args[2], 'keyLength')];
    checkUse(params, key, 'deriveKey');
    const secret = await operations.deriveBits(params, key, operations.keyLength(sizing));
    return later(importKey('raw', secret, derived, Boolean(args[3]), usages));
  }

  async deriveBits(...args: unknown[]): Promise<ArrayBufferLike> {
    const read = begin(this, 'deriveBits', args);
    const [key, params] = [read(1, toKey), normalize(args[0], 'deriveBits')];
    const length = args[2] === undefined || args[2] === null ? null : read(2, toUnsigned(32));
    checkUse(params, key, 'deriveBits');
    return later((await operations.deriveBits(params, key, length)).buffer);
  }

  async importKey(...args: unknown[]): Promise<CryptoKey> {
    const read = begin(this, 'importKey', args);
    const format = read(0, toFormat);
    const [data, usages] = [read<unknown>(1, format === 'jwk' ? toDictionary : toBytes), read(4, toUsages)];
    return importKey(format, data, normalize(args[2], 'importKey'), Boolean(args[3]), usages);
  }

  async exportKey(...args: unknown[]): Promise<object> {
    const read = begin(this, 'exportKey', args);
    const exported = exportKey(read(0, toFormat), read(1, toKey));
    return exported instanceof Uint8Array ? exported.buffer : exported;
  }

  async wrapKey(...args: unknown[]): Promise<ArrayBufferLike> {
    const read = begin(this, 'wrapKey', args);
    const [format, key, wrapping, params] = [
      read(0, toFormat),
      read(1, toKey),
      read(2, toKey),
      normalize(args[3], 'wrapKey'),
    ];
    checkUse(params, wrapping, 'wrapKey');
    let exported = exportKey(format, key);
    if (!(exported instanceof Uint8Array)) {
      const json = JSON.stringify(exported);
      exported = Buffer.from(params.name === 'AES-KW' ? json.padEnd(Math.ceil(json.length / 8) * 8) : json);
    }
    return later(operations.encryptOrDecrypt(params, wrapping, exported, true).buffer);
  }

  async unwrapKey(...args: unknown[]): Promise<CryptoKey> {
    const read = begin(this, 'unwrapKey', args);
    const [format, data, wrapping, usages] = [read(0, toFormat), read(1, toBytes), read(2, toKey), read(6, toUsages)];
    const [params, unwrapped] = [normalize(args[3], 'wrapKey'), normalize(args[4], 'importKey')];
    checkUse(params, wrapping, 'unwrapKey');
    const bytes = operations.encryptOrDecrypt(params, wrapping, data, false);
    return later(
      importKey(format, format === 'jwk' ? parseWrappedJwk(bytes) : bytes, unwrapped, Boolean(args[5]), usages),
    );
  }
}

Object.assign(
  SubtleCrypto.prototype,
  unsupportedFunctions('crypto.subtle', [
    'getPublicKey',
    'encapsulateBits',
    'encapsulateKey',
    'decapsulateBits',
    'decapsulateKey',
  ]),
);

export class Crypto {
  constructor(token: typeof internalUse) {
    checkInternalUse(token);
  }

  get subtle(): SubtleCrypto {
    checkThis(this, webcrypto, 'Crypto');
    return subtle;
  }

  getRandomValues<Target>(array: Target): Target {
    checkThis(this, webcrypto, 'Crypto');
    if (arguments.length === 0)
      throw plainCodedError(
        TypeError,
        'ERR_MISSING_ARGS',
        "Failed to execute 'getRandomValues' on 'Crypto': 1 argument required, but only 0 present.",
      );
    return getRandomValues(array);
  }

  randomUUID(): string {
    checkThis(this, webcrypto, 'Crypto');
    return randomUUID();
  }
}

for (const [method, length] of Object.entries(requiredArguments)) {
  Object.defineProperty(SubtleCrypto.prototype[method as Method], 'length', { value: length });
}
defineInterface(SubtleCrypto);
defineInterface(Crypto);

export const subtle = new SubtleCrypto(internalUse);
export const webcrypto = new Crypto(internalUse);
