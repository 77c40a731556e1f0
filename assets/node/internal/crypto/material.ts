// What a KeyObject or a CryptoKey holds: secret bytes, or an asymmetric key as a JWK.

import { Buffer } from '../buffer/buffer.ts';
import { toBigInt } from './arguments.ts';
import { op, taskOp } from './errors.ts';

export type KeyType = 'secret' | 'public' | 'private';

export interface Jwk
  extends Partial<Record<'n' | 'e' | 'x' | 'y' | 'crv' | 'd' | 'p' | 'q' | 'dp' | 'dq' | 'qi', string>> {
  kty: string;
}

export type Material = Uint8Array | Jwk;

/** The material of every KeyObject and CryptoKey. It is never changed. */
export const materials = new WeakMap<object, Material>();

const completeKey = op<[jwk: string], Jwk>('completeKey');
const encodeOp = op<
  [jwk: string, type: string, pem: boolean, cipher?: string, passphrase?: Uint8Array],
  string | Uint8Array
>('encodeKey');
const agreeOp = op<[ours: string, theirs: string], Uint8Array>('agree');

export const decodeKey = op<[data: Uint8Array, type: string, wantPrivate: boolean, passphrase?: Uint8Array], Jwk>(
  'decodeKey',
);
export const decodePoint = op<[curve: string, point: Uint8Array], Jwk>('decodePoint');
export const newKeyPair = taskOp<[kty: string, bitsOrCurve: number | string, exponent?: number], Jwk>('keyPair');

export function encodeKey(
  key: Jwk,
  type: string,
  pem = false,
  cipher?: string,
  passphrase?: Uint8Array,
): string | Uint8Array {
  return encodeOp(JSON.stringify(key), type, pem, cipher, passphrase);
}

export const agree = (ours: Jwk, theirs: Jwk): Uint8Array => agreeOp(JSON.stringify(ours), JSON.stringify(theirs));

export const fromBase64 = (text = ''): Buffer => Buffer.from(text, 'base64url');
export const toBase64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64url');

export const isSecret = (material: Material): material is Uint8Array => material instanceof Uint8Array;

export function typeOf(material: Material): KeyType {
  if (isSecret(material)) return 'secret';
  return material.d === undefined ? 'public' : 'private';
}

export function publicHalf({ d: _d, p: _p, q: _q, dp: _dp, dq: _dq, qi: _qi, ...rest }: Jwk): Jwk {
  return rest;
}

/** The members of a JWK that hold numbers. */
export function membersOf(kty: string, isPrivate: boolean): string[] {
  if (kty === 'RSA') return isPrivate ? ['n', 'e', 'd', 'p', 'q', 'dp', 'dq', 'qi'] : ['n', 'e'];
  return [...(kty === 'EC' ? ['x', 'y'] : ['x']), ...(isPrivate ? ['d'] : [])];
}

/** Checks a script's JWK, and drops what is not part of the key. */
export function fromJwk(given: Jwk, isPrivate: boolean): Jwk {
  const { kty, crv } = given;
  const numbers = membersOf(kty, isPrivate).map((name) => [
    name,
    given[name as 'd']?.length ? toBase64(fromBase64(given[name as 'd'])) : given[name as 'd'],
  ]);
  return completeKey(JSON.stringify({ kty, crv: kty === 'RSA' ? undefined : crv, ...Object.fromEntries(numbers) }));
}

/** A copy with its members in Node's order. */
export function toJwk(material: Material): Jwk & { k?: string } {
  if (isSecret(material)) return { kty: 'oct', k: toBase64(material) };
  const { kty, crv, d, x } = material;
  return kty === 'OKP' ? { crv, ...(d && { d }), x, kty } : { ...material };
}

export function encodePoint(key: Jwk, format = 'uncompressed'): Buffer {
  const [x, y] = [fromBase64(key.x), fromBase64(key.y)];
  const parity = y[y.length - 1] & 1;
  if (format === 'compressed') return Buffer.concat([Uint8Array.of(2 | parity), x]);
  return Buffer.concat([Uint8Array.of(format === 'hybrid' ? 6 | parity : 4), x, y]);
}

export const modulusLength = (key: Jwk): number => toBigInt(fromBase64(key.n)).toString(2).length;

/** 'rsa', 'ec', 'ed25519' or 'x25519'. */
export const algorithmOf = (key: Jwk): string => (key.kty === 'OKP' ? (key.crv as string) : key.kty).toLowerCase();

export function sameMaterial(a: Material, b: Material): boolean {
  return JSON.stringify(toJwk(a)) === JSON.stringify(toJwk(b));
}
