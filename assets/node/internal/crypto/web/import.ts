// Importing and exporting CryptoKeys.

import { domException } from '../../web/interface.ts';
import { copyOf } from '../arguments.ts';
import {
  decodeKey,
  decodePoint,
  encodeKey,
  encodePoint,
  fromBase64,
  fromJwk,
  isSecret,
  type Jwk,
  type KeyType,
  type Material,
  membersOf,
  modulusLength,
  toBase64,
  toJwk,
  typeOf,
} from '../material.ts';
import { algorithms, jwkAlgorithm, normalize, type Params } from './algorithms.ts';
import { dataError, notSupported, operate, syntaxError, toUsages } from './conversions.ts';
import { type CryptoKey, type Key, type KeyAlgorithm, toCryptoKey } from './crypto-key.ts';

type JsonWebKey = Jwk & { k?: string; use?: string; key_ops?: string[]; ext?: boolean; alg?: string };

function checkUsages(name: string, type: KeyType, usages: string[]): void {
  const allowed = algorithms[name][type === 'public' ? 'publicUsages' : 'usages'];
  if (usages.every((usage) => allowed?.includes(usage))) return;
  const subject = name.startsWith('AES')
    ? 'an AES'
    : name === 'HMAC'
      ? name
      : `${name.startsWith('RSA') ? 'an' : 'a'} ${name}`;
  throw syntaxError(`Unsupported key usage for ${subject} key`);
}

function describeSecret({ name, hash, length }: Params, secret: Uint8Array): KeyAlgorithm {
  const bits = secret.length * 8;
  if (name.startsWith('AES')) {
    if (![128, 192, 256].includes(bits)) throw dataError('Invalid key length');
    return { name, length: bits };
  }
  if (name !== 'HMAC') return { name };
  if (length === 0) throw dataError('HmacImportParams.length cannot be 0');
  if (length !== undefined && length % 8 !== 0) throw notSupported('Unsupported HmacImportParams.length');
  if (bits === 0) throw dataError('Zero-length key is not supported');
  if (length !== undefined && length !== bits) throw dataError('Invalid key length');
  return { name, length: bits, hash };
}

/** A key's algorithm attribute. It throws if the key material does not fit the algorithm. */
export function describe(params: Params, material: Material): KeyAlgorithm {
  const { name, hash, namedCurve } = params;
  const { kty } = algorithms[name];
  if (kty !== (isSecret(material) ? 'oct' : material.kty)) throw dataError('Invalid key type');
  if (isSecret(material)) return describeSecret(params, material);
  if (kty === 'RSA')
    return { name, modulusLength: modulusLength(material), publicExponent: copyOf(fromBase64(material.e)), hash };
  if (material.crv !== (namedCurve ?? name))
    throw dataError(kty === 'EC' ? 'Named curve mismatch' : 'Invalid key type');
  return kty === 'EC' ? { name, namedCurve } : { name };
}

function finishImport(params: Params, material: Material, extractable: boolean, usages: string[]): CryptoKey {
  const algorithm = describe(params, material);
  const type = typeOf(material);
  if (usages.length === 0 && type !== 'public')
    throw syntaxError(`Usages cannot be empty when importing a ${type} key.`);
  return toCryptoKey({ material, algorithm, extractable, usages });
}

const isDerivation = (name: string): boolean => name === 'HKDF' || name === 'PBKDF2';

function checkPurpose(name: string, type: KeyType, extractable: boolean, usages: string[]): void {
  if (isDerivation(name) && extractable) throw syntaxError(`${name} keys are not extractable`);
  checkUsages(name, type, usages);
}

/** Implements KeyObject.prototype.toCryptoKey. */
export function adoptMaterial(
  material: Material,
  algorithm: unknown,
  extractable: unknown,
  keyUsages: unknown,
): CryptoKey {
  const [params, usages] = [normalize(algorithm, 'importKey'), toUsages(keyUsages, 'Value')];
  if ((algorithms[params.name].kty === 'oct') !== isSecret(material)) throw notSupported('Unrecognized algorithm name');
  checkPurpose(params.name, typeOf(material), Boolean(extractable), usages);
  return finishImport(params, material, Boolean(extractable), usages);
}

function checkJwkPurpose(jwk: JsonWebKey, name: string, extractable: boolean, usages: string[]): void {
  if (usages.length > 0 && jwk.use !== undefined && jwk.use !== (algorithms[name].sign ? 'sig' : 'enc'))
    throw dataError('Invalid JWK "use" Parameter');
  if (jwk.key_ops !== undefined) {
    const operations = [...jwk.key_ops];
    if (new Set(operations).size < operations.length) throw dataError('Duplicate key operation');
    if (!usages.every((usage) => operations.includes(usage))) throw dataError('Key operations and usage mismatch');
  }
  if (jwk.ext !== undefined && !jwk.ext && extractable) throw dataError('JWK "ext" Parameter and extractable mismatch');
}

const parse = <Result>(work: () => Result): Result => operate(work, 'Invalid keyData', 'DataError');

function readJwk(jwk: JsonWebKey, params: Params, extractable: boolean, usages: string[]): Material {
  const { name, namedCurve } = params;
  const { kty } = algorithms[name];
  if (!jwk.kty) throw dataError('Invalid keyData');
  if (jwk.kty !== kty) throw dataError('Invalid JWK "kty" Parameter');
  if ((kty === 'EC' || kty === 'OKP') && jwk.crv !== (namedCurve ?? name)) {
    throw dataError(
      kty === 'EC'
        ? 'JWK "crv" does not match the requested algorithm'
        : 'JWK "crv" Parameter and algorithm name mismatch',
    );
  }
  const isPrivate = jwk.d !== undefined;
  if (kty !== 'oct') checkUsages(name, isPrivate ? 'private' : 'public', usages);
  checkJwkPurpose(jwk, name, extractable, usages);
  const members = kty === 'oct' ? ['k'] : membersOf(jwk.kty, isPrivate);
  if (members.some((member) => typeof jwk[member as 'k'] !== 'string')) throw dataError('Invalid keyData');
  const material = kty === 'oct' ? fromBase64(jwk.k) : parse(() => fromJwk(jwk, isPrivate));
  const expected =
    name === 'ECDSA' ? `ES${namedCurve.slice(2).replace('521', '512')}` : jwkAlgorithm(describe(params, material));
  if (
    jwk.alg !== undefined &&
    expected !== undefined &&
    jwk.alg !== expected &&
    !(name === 'Ed25519' && jwk.alg === 'EdDSA')
  ) {
    throw dataError('JWK "alg" does not match the requested algorithm');
  }
  return material;
}

function readBytes(format: string, data: Uint8Array, { name, namedCurve }: Params): Material {
  const { kty } = algorithms[name];
  if (format !== 'raw') return parse(() => decodeKey(data, format, format === 'pkcs8'));
  if (kty === 'oct') return copyOf(data);
  return parse(() =>
    kty === 'EC' ? decodePoint(namedCurve, data) : fromJwk({ kty: 'OKP', crv: name, x: toBase64(data) }, false),
  );
}

export function importKey(
  format: string,
  data: unknown,
  params: Params,
  extractable: boolean,
  usages: string[],
): CryptoKey {
  const { name } = params;
  const { kty } = algorithms[name];
  if (kty === 'oct') checkPurpose(name, 'secret', extractable, usages);
  const formats =
    kty === 'oct'
      ? ['raw', ...(isDerivation(name) ? [] : ['jwk'])]
      : ['jwk', 'spki', 'pkcs8', ...(kty === 'RSA' ? [] : ['raw'])];
  if (!formats.includes(format)) throw notSupported(`Unable to import ${name} using ${format} format`);
  if (format === 'jwk')
    return finishImport(params, readJwk(data as JsonWebKey, params, extractable, usages), extractable, usages);
  if (kty !== 'oct') checkUsages(name, format === 'pkcs8' ? 'private' : 'public', usages);
  return finishImport(params, readBytes(format, data as Uint8Array, params), extractable, usages);
}

function exportBytes(format: string, material: Material): Uint8Array | undefined {
  if (isSecret(material)) return format === 'raw' ? material : undefined;
  const isPrivate = typeOf(material) === 'private';
  if (format === (isPrivate ? 'pkcs8' : 'spki')) return encodeKey(material, format) as Uint8Array;
  if (format !== 'raw' || isPrivate || material.kty === 'RSA') return undefined;
  return material.kty === 'EC' ? encodePoint(material) : fromBase64(material.x);
}

export function exportKey(format: string, { material, algorithm, extractable, usages }: Key): Uint8Array | JsonWebKey {
  if (isDerivation(algorithm.name)) throw notSupported(`${algorithm.name} key export is not supported`);
  if (!extractable) throw domException('key is not extractable', 'InvalidAccessException');
  if (format === 'jwk') {
    const alg = jwkAlgorithm(algorithm);
    return { key_ops: [...usages], ext: extractable, ...(alg && { alg }), ...toJwk(material) };
  }
  const bytes = exportBytes(format, material);
  if (!bytes) throw notSupported(`Unable to export ${algorithm.name} ${typeOf(material)} key using ${format} format`);
  return copyOf(bytes);
}
