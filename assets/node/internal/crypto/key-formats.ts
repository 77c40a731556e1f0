// The forms in which node:crypto takes and gives keys.

import { asBuffer } from '../buffer/buffer.ts';
import { invalidArgType, invalidArgValue, nodeError } from '../errors.ts';
import { unsupported } from '../unsupported.ts';
import { validateObject, validateString } from '../validators.ts';
import { isBinary, toBinary } from './arguments.ts';
import { requireCipher } from './cipher-names.ts';
import { decodeKey, encodeKey, fromJwk, isSecret, type Jwk, materials, membersOf, toJwk, typeOf } from './material.ts';

export interface KeyOptions {
  key?: unknown;
  format?: unknown;
  type?: unknown;
  cipher?: unknown;
  passphrase?: unknown;
  encoding?: unknown;
}

const anyKey = 'of type string or an instance of ArrayBuffer, Buffer, TypedArray, DataView, KeyObject, or CryptoKey';

function wrongKeyType(type: string, expected: string): Error {
  return nodeError(
    TypeError,
    'ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE',
    `Invalid key object type ${type}, expected ${expected}.`,
  );
}

export function secretOf(key: unknown, encoding?: unknown): Uint8Array {
  if (typeof key === 'string' || isBinary(key)) return toBinary(key, 'key', encoding);
  const material = materials.get(key as object);
  if (!material) throw invalidArgType('key', anyKey, key);
  if (!isSecret(material)) throw wrongKeyType(typeOf(material), 'secret');
  return material;
}

function checkOneOf(value: unknown, name: string, choices: string[]): asserts value is string {
  validateString(value, name);
  if (!choices.includes(value)) throw invalidArgValue(name, value, `must be one of: '${choices.join("', '")}'`);
}

function readJwk(given: unknown, wantPrivate: boolean): Jwk {
  validateObject(given, 'key.key');
  const jwk = given as Jwk & Record<string, unknown>;
  checkOneOf(jwk.kty, 'key.kty', ['RSA', 'EC', 'OKP', 'AKP']);
  if (jwk.kty === 'AKP') unsupported('post-quantum keys in crypto');
  if (jwk.kty === 'EC') checkOneOf(jwk.crv, 'key.crv', ['P-256', 'secp256k1', 'P-384', 'P-521']);
  if (jwk.kty === 'OKP') checkOneOf(jwk.crv, 'key.crv', ['Ed25519', 'Ed448', 'X25519', 'X448']);
  for (const name of membersOf(jwk.kty, wantPrivate)) validateString(jwk[name], `key.${name}`);
  return fromJwk(jwk, wantPrivate);
}

function checkFormat(format: unknown, name: string): void {
  if (typeof format === 'string' && /^raw-(public|private|seed)$/.test(format))
    unsupported(`the key format '${format}' in crypto`);
  if (format !== 'pem' && format !== 'der' && format !== 'jwk') throw invalidArgValue(name, format);
}

/**
 * Reads a key in any form. Where a public key will do, a private one may come back.
 * The functions that make a KeyObject are stricter about taking a KeyObject as input.
 */
export function readKey(given: unknown, wantPrivate: boolean, making = false): Jwk {
  const direct = typeof given === 'string' || isBinary(given) || materials.has(given as object);
  if (!direct && (typeof given !== 'object' || given === null)) {
    if (making && wantPrivate) toBinary(given, 'key');
    throw invalidArgType('key', anyKey, given);
  }
  const {
    key,
    format = 'pem',
    type,
    passphrase,
    encoding,
  }: KeyOptions = direct ? { key: given } : (given as KeyOptions);
  const material = materials.get(key as object);
  if (making && wantPrivate && format !== 'jwk') toBinary(key, direct ? 'key' : 'key.key');
  if (material) {
    const actual = typeOf(material);
    if (actual !== 'private' && (wantPrivate || making)) throw wrongKeyType(actual, 'private');
    if (isSecret(material)) throw wrongKeyType(actual, 'private or public');
    return material;
  }
  if (format === 'jwk') return readJwk(key, wantPrivate);
  if (typeof key !== 'string' && !isBinary(key)) throw invalidArgType('key.key', anyKey, key);
  checkFormat(format, 'options.format');
  const known = type === 'pkcs1' || type === 'pkcs8' || type === 'sec1' || (type === 'spki' && !wantPrivate);
  if (!known && (type !== undefined || format === 'der')) throw invalidArgValue('options.type', type);
  const secret = passphrase === undefined ? undefined : toBinary(passphrase, 'key.passphrase', encoding);
  return decodeKey(toBinary(key, 'key', encoding), format === 'pem' ? 'pem' : (type as string), wantPrivate, secret);
}

function incompatible(encoding: unknown, reason: string): Error {
  return nodeError(Error, 'ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS', `The selected key encoding ${encoding} ${reason}.`);
}

/** Checks the options for writing a key, which errors call `name`, and returns the function that writes it. */
export function keyWriter(
  options: KeyOptions,
  kty: string,
  isPrivate: boolean,
  name = 'options',
): (key: Jwk) => unknown {
  validateObject(options, 'options');
  const { format, type, cipher, passphrase, encoding } = options;
  checkFormat(format, `${name}.format`);
  if (format === 'jwk') {
    if (isPrivate && passphrase !== undefined) throw incompatible('jwk', 'does not support encryption');
    return toJwk;
  }
  if (!(isPrivate ? ['pkcs1', 'pkcs8', 'sec1'] : ['pkcs1', 'spki']).includes(type as string))
    throw invalidArgValue(`${name}.type`, type);
  if (type === 'pkcs1' && kty !== 'RSA') throw incompatible(type, 'can only be used for RSA keys');
  if (type === 'sec1' && kty !== 'EC') throw incompatible(type, 'can only be used for EC keys');
  let lock: [cipher?: string, passphrase?: Uint8Array] = [];
  if (isPrivate && ((cipher !== undefined && cipher !== null) || passphrase !== undefined)) {
    if (typeof cipher !== 'string') throw invalidArgValue(`${name}.cipher`, cipher);
    if (format === 'der' && type !== 'pkcs8') throw incompatible(type, 'does not support encryption');
    if (typeof passphrase !== 'string' && !isBinary(passphrase))
      throw invalidArgValue(`${name}.passphrase`, passphrase);
    lock = [requireCipher(cipher).name, toBinary(passphrase, 'passphrase', encoding)];
  }
  return (key) => {
    const encoded = encodeKey(key, type as string, format === 'pem', ...lock);
    return typeof encoded === 'string' ? encoded : asBuffer(encoded);
  };
}
