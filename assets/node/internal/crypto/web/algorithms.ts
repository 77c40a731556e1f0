// The algorithms of WebCrypto: which operations each has, and what parameters those take.

import { unsupported } from '../../unsupported.ts';
import {
  type Conversion,
  missingMember,
  notSupported,
  operationError,
  toBytes,
  toKey,
  toText,
  toUnsigned,
} from './conversions.ts';
import type { Key } from './crypto-key.ts';

/** A normalised algorithm. It has only the members that its operation declares. */
export interface Params {
  name: string;
  hash: { name: string };
  length?: number;
  namedCurve: string;
  modulusLength: number;
  publicExponent: Uint8Array;
  saltLength: number;
  label?: Uint8Array;
  iv: Uint8Array;
  counter: Uint8Array;
  additionalData?: Uint8Array;
  tagLength?: number;
  salt: Uint8Array;
  info: Uint8Array;
  iterations: number;
  public: Key;
}

export type Operation =
  'digest' | 'generateKey' | 'importKey' | 'sign' | 'encrypt' | 'wrapKey' | 'deriveBits' | 'keyLength';

const [toOctet, toShort, toLong] = [8, 16, 32].map(toUnsigned);
const hash: Conversion<unknown> = (value) => normalize(value, 'digest');

/** A member whose name ends in a question mark is optional. */
const dictionaries = {
  Algorithm: {},
  RsaHashedKeyGenParams: { hash, modulusLength: toLong, publicExponent: toBytes },
  RsaHashedImportParams: { hash },
  RsaPssParams: { saltLength: toLong },
  RsaOaepParams: { 'label?': toBytes },
  EcKeyGenParams: { namedCurve: toText },
  EcKeyImportParams: { namedCurve: toText },
  EcdsaParams: { hash },
  EcdhKeyDeriveParams: { public: toKey },
  AesKeyGenParams: { length: toShort },
  AesDerivedKeyParams: { length: toShort },
  AesCbcParams: { iv: toBytes },
  AesCtrParams: { counter: toBytes, length: toOctet },
  AeadParams: { 'additionalData?': toBytes, iv: toBytes, 'tagLength?': toOctet },
  HmacKeyGenParams: { hash, 'length?': toLong },
  HmacImportParams: { hash, 'length?': toLong },
  HkdfParams: { hash, info: toBytes, salt: toBytes },
  Pbkdf2Params: { hash, iterations: toLong, salt: toBytes },
} satisfies Record<string, Record<string, Conversion<unknown>>>;

interface Algorithm extends Partial<Record<Operation, keyof typeof dictionaries>> {
  /** The JWK type of its keys. */
  kty?: string;
  /** What a secret or private key may be used for. */
  usages?: string[];
  publicUsages?: string[];
}

const signing = { usages: ['sign'], publicUsages: ['verify'] };
const deriving = { usages: ['deriveKey', 'deriveBits'], publicUsages: [] };
const rsa: Algorithm = { kty: 'RSA', generateKey: 'RsaHashedKeyGenParams', importKey: 'RsaHashedImportParams' };
const ec: Algorithm = { kty: 'EC', generateKey: 'EcKeyGenParams', importKey: 'EcKeyImportParams' };
const okp: Algorithm = { kty: 'OKP', generateKey: 'Algorithm', importKey: 'Algorithm' };
const aes: Algorithm = {
  kty: 'oct',
  generateKey: 'AesKeyGenParams',
  importKey: 'Algorithm',
  keyLength: 'AesDerivedKeyParams',
  usages: ['encrypt', 'decrypt', 'wrapKey', 'unwrapKey'],
};
const kdf: Algorithm = { ...deriving, kty: 'oct', importKey: 'Algorithm', keyLength: 'Algorithm' };

const hashNames: Record<string, string> = {
  'SHA-1': 'sha1',
  'SHA-256': 'sha256',
  'SHA-384': 'sha384',
  'SHA-512': 'sha512',
  'SHA3-256': 'sha3-256',
  'SHA3-384': 'sha3-384',
  'SHA3-512': 'sha3-512',
};

export const algorithms: Record<string, Algorithm> = {
  ...Object.fromEntries(Object.keys(hashNames).map((name) => [name, { digest: 'Algorithm' }])),
  'RSASSA-PKCS1-v1_5': { ...rsa, ...signing, sign: 'Algorithm' },
  'RSA-PSS': { ...rsa, ...signing, sign: 'RsaPssParams' },
  'RSA-OAEP': {
    ...rsa,
    encrypt: 'RsaOaepParams',
    usages: ['decrypt', 'unwrapKey'],
    publicUsages: ['encrypt', 'wrapKey'],
  },
  ECDSA: { ...ec, ...signing, sign: 'EcdsaParams' },
  ECDH: { ...ec, ...deriving, deriveBits: 'EcdhKeyDeriveParams' },
  Ed25519: { ...okp, ...signing, sign: 'Algorithm' },
  X25519: { ...okp, ...deriving, deriveBits: 'EcdhKeyDeriveParams' },
  'AES-CTR': { ...aes, encrypt: 'AesCtrParams' },
  'AES-CBC': { ...aes, encrypt: 'AesCbcParams' },
  'AES-GCM': { ...aes, encrypt: 'AeadParams' },
  'AES-KW': { ...aes, wrapKey: 'Algorithm', usages: ['wrapKey', 'unwrapKey'] },
  HMAC: {
    kty: 'oct',
    generateKey: 'HmacKeyGenParams',
    importKey: 'HmacImportParams',
    keyLength: 'HmacImportParams',
    sign: 'Algorithm',
    usages: ['sign', 'verify'],
  },
  HKDF: { ...kdf, deriveBits: 'HkdfParams' },
  PBKDF2: { ...kdf, deriveBits: 'Pbkdf2Params' },
};

const namesByUpperCase = new Map(Object.keys(algorithms).map((name) => [name.toUpperCase(), name]));
const onlyInNode =
  /^(ED448|X448|AES-OCB|CHACHA20-POLY1305|ARGON2(D|I|ID)|(CSHAKE|KMAC|KT|TURBOSHAKE)(128|256)|ML-(DSA|KEM)-\d+)$/;

/** The host's name for a hash. */
export const hashOf = (algorithm: { name: string } | undefined): string => hashNames[algorithm?.name as string];

export function normalize(given: unknown, operation: Operation): Params {
  const source = (Object(given) === given ? given : { name: `${given}` }) as Record<string, unknown>;
  if (source.name === undefined) throw missingMember('Algorithm', 'name');
  const upper = `${source.name}`.toUpperCase();
  const name = namesByUpperCase.get(upper);
  if (!name && onlyInNode.test(upper)) unsupported(`${source.name} in crypto.subtle`);
  const type =
    name && (algorithms[name][operation] ?? (operation === 'wrapKey' ? algorithms[name].encrypt : undefined));
  if (!type) throw notSupported('Unrecognized algorithm name');
  const params: Record<string, unknown> = { name };
  for (const [declared, convert] of Object.entries<Conversion<unknown>>(dictionaries[type])) {
    const member = declared.replace('?', '');
    const value = source[member];
    if (value !== undefined)
      params[member] = convert(value, `Failed to normalize algorithm: '${member}' of '${type}' (passed algorithm)`);
    else if (member === declared) throw missingMember(type, member);
  }
  return checkValues(params as unknown as Params);
}

function checkValues(params: Params): Params {
  const { name, namedCurve, iv, counter, length, tagLength = 128 } = params;
  if (namedCurve !== undefined && !['P-256', 'P-384', 'P-521'].includes(namedCurve))
    throw notSupported('Unrecognized namedCurve');
  if (name === 'AES-CBC' && iv && iv.length !== 16) throw operationError('algorithm.iv must contain exactly 16 bytes');
  if (counter && counter.length !== 16) throw operationError('algorithm.counter must contain exactly 16 bytes');
  if (counter && (!length || length > 128)) throw operationError('AES-CTR algorithm.length must be between 1 and 128');
  if (![32, 64, 96, 104, 112, 120, 128].includes(tagLength))
    throw operationError(`${tagLength} is not a valid AES-GCM tag length`);
  return params;
}

/** The alg member of a key's JWK, if it has one. */
export function jwkAlgorithm({ name, hash, length }: Key['algorithm']): string | undefined {
  if (name.startsWith('AES-')) return `A${length}${name.slice(4)}`;
  if (name === 'Ed25519') return name;
  if (!hash?.name.startsWith('SHA-')) return undefined;
  const size = hash.name.slice(4);
  if (name === 'RSA-OAEP') return size === '1' ? name : `${name}-${size}`;
  return { HMAC: 'HS', 'RSA-PSS': 'PS', 'RSASSA-PKCS1-v1_5': 'RS' }[name] + size;
}
