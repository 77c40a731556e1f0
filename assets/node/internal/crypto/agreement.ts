// ECDH and crypto.diffieHellman.

import { asBuffer, type Buffer } from '../buffer/buffer.ts';
import { invalidArgValue, nodeError, plainCodedError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { keyBrands } from '../types.ts';
import { unsupported } from '../unsupported.ts';
import { validateObject, validateString } from '../validators.ts';
import { callBack, encode, toBinary } from './arguments.ts';
import { requireCurve } from './curves.ts';
import { cryptoError, isSandboxError, shortTask } from './errors.ts';
import { readKey } from './key-formats.ts';
import { hide } from './lazy-stream.ts';
import {
  agree,
  algorithmOf,
  decodePoint,
  encodePoint,
  fromBase64,
  fromJwk,
  type Jwk,
  newKeyPair,
  toBase64,
} from './material.ts';

const state: unique symbol = Symbol('state');

const failed = (message: string): Error => plainCodedError(Error, 'ERR_CRYPTO_OPERATION_FAILED', message);

function writePoint(key: Jwk, encoding?: string, format?: string): string | Buffer {
  if (format && !['compressed', 'uncompressed', 'hybrid'].includes(format)) {
    throw nodeError(TypeError, 'ERR_CRYPTO_ECDH_INVALID_FORMAT', `Invalid ECDH format: ${format}`);
  }
  return encode(encodePoint(key, format), encoding);
}

class ECDHMethods {
  declare [state]: { crv: string; key?: Jwk };

  generateKeys(encoding?: string, format?: string): string | Buffer {
    this[state].key = newKeyPair('EC', this[state].crv).now();
    return this.getPublicKey(encoding, format);
  }

  computeSecret(otherPublicKey: unknown, inputEncoding?: string, outputEncoding?: string): string | Buffer {
    const { crv, key } = this[state];
    const point = toBinary(otherPublicKey, 'key', inputEncoding);
    if (!key) throw plainCodedError(RangeError, 'ERR_CRYPTO_INVALID_KEYPAIR', 'Invalid key pair');
    return encode(agree(key, decodePoint(crv, point)), outputEncoding);
  }

  getPublicKey(encoding?: string, format?: string): string | Buffer {
    const { key } = this[state];
    if (!key) throw failed('Failed to get ECDH public key');
    return writePoint(key, encoding, format);
  }

  getPrivateKey(encoding?: string): string | Buffer {
    const { key } = this[state];
    if (!key) throw failed('Failed to get ECDH private key');
    const scalar = fromBase64(key.d);
    return encode(scalar.subarray(scalar.findIndex((byte) => byte !== 0)), encoding);
  }

  setPrivateKey(privateKey: unknown, encoding?: string): this {
    const d = toBase64(toBinary(privateKey, 'key', encoding));
    try {
      this[state].key = fromJwk({ kty: 'EC', crv: this[state].crv, d }, true);
    } catch (error) {
      throw isSandboxError(error) ? error : cryptoError('bad scalar');
    }
    return this;
  }

  setPublicKey(): never {
    return unsupported('crypto.ECDH.prototype.setPublicKey');
  }
}

function convertKey(
  key: unknown,
  curve: string,
  inputEncoding?: string,
  outputEncoding?: string,
  format?: string,
): string | Buffer {
  validateString(curve, 'curve');
  const [point, crv] = [toBinary(key, 'key', inputEncoding), requireCurve(curve, false)];
  if (point.length === 0) return '';
  let decoded: Jwk;
  try {
    decoded = decodePoint(crv, point);
  } catch {
    throw failed('Failed to convert Buffer to EC_POINT');
  }
  return writePoint(decoded, outputEncoding, format);
}

function initECDH(self: ECDHMethods, curve: unknown): void {
  validateString(curve, 'curve');
  hide(self, state, { crv: requireCurve(curve, false) });
}

export const ECDH = Object.assign(callable('ECDH', ECDHMethods, initECDH), { convertKey });
export const createECDH = (curve: string): ECDHMethods => new ECDH(curve);

export function diffieHellman(
  options: { privateKey?: object; publicKey?: object },
  callback?: unknown,
): Buffer | undefined {
  validateObject(options, 'options');
  for (const name of ['privateKey', 'publicKey'] as const) {
    if (!keyBrands.keyObjects.has(options[name] as object)) throw invalidArgValue(`options.${name}`, options[name]);
  }
  const [ours, theirs] = [readKey(options.privateKey, true), readKey(options.publicKey, false)];
  const [type, otherType] = [algorithmOf(ours), algorithmOf(theirs)];
  if (type !== otherType || (type !== 'ec' && type !== 'x25519')) {
    throw nodeError(
      Error,
      'ERR_CRYPTO_INCOMPATIBLE_KEY',
      `Incompatible key types for Diffie-Hellman: ${type} and ${otherType}`,
    );
  }
  const task = shortTask(() => asBuffer(agree(ours, theirs)));
  return callback === undefined ? task.now() : callBack(task, callback);
}
