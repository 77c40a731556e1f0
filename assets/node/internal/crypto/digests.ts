// The names of the hashes, and the class that computes one incrementally.

import { plainCodedError } from '../errors.ts';
import { hostSync } from '../host.ts';
import { unsupported } from '../unsupported.ts';
import { copyOf } from './arguments.ts';
import { Handle, op } from './errors.ts';

type Data = string | Uint8Array;

export const digestOnce = hostSync<
  [name: string, key: Uint8Array | undefined, length: number, ...data: Data[]],
  Uint8Array
>('crypto.digest');
const openHash = op<[name: string, key: Uint8Array | undefined], number>('openHash');
const updateHash = op<[handle: number, ...data: Data[]], void>('updateHash');
const copyHash = op<[handle: number], number>('copyHash');
const finishHash = op<[handle: number, length: number], Uint8Array>('finishHash');

/** Each digest's size in bytes, the names that getHashes lists for it, and others that OpenSSL takes. */
const digests: Record<string, [size: number, listed: string, unlisted?: string]> = {
  md5: [16, 'RSA-MD5 md5WithRSAEncryption ssl3-md5'],
  'md5-sha1': [36, ''],
  sha1: [20, 'RSA-SHA1 RSA-SHA1-2 sha1WithRSAEncryption ssl3-sha1', 'sha-1 dss1'],
  sha224: [28, 'RSA-SHA224 sha224WithRSAEncryption', 'sha-224 sha2-224'],
  sha256: [32, 'RSA-SHA256 sha256WithRSAEncryption', 'sha-256 sha2-256'],
  sha384: [48, 'RSA-SHA384 sha384WithRSAEncryption', 'sha-384 sha2-384'],
  sha512: [64, 'RSA-SHA512 sha512WithRSAEncryption', 'sha-512 sha2-512'],
  'sha512-224': [28, 'RSA-SHA512/224 sha512-224WithRSAEncryption', 'sha-512/224 sha2-512/224'],
  'sha512-256': [32, 'RSA-SHA512/256 sha512-256WithRSAEncryption', 'sha-512/256 sha2-512/256'],
  'sha3-224': [28, 'RSA-SHA3-224 id-rsassa-pkcs1-v1_5-with-sha3-224'],
  'sha3-256': [32, 'RSA-SHA3-256 id-rsassa-pkcs1-v1_5-with-sha3-256'],
  'sha3-384': [48, 'RSA-SHA3-384 id-rsassa-pkcs1-v1_5-with-sha3-384'],
  'sha3-512': [64, 'RSA-SHA3-512 id-rsassa-pkcs1-v1_5-with-sha3-512'],
  shake128: [16, '', 'shake-128'],
  shake256: [32, '', 'shake-256'],
  ripemd160: [20, 'RSA-RIPEMD160 ripemd ripemd160WithRSA rmd160', 'ripemd-160'],
  blake2b512: [64, '', 'blake2b-512'],
  blake2s256: [32, '', 'blake2s-256'],
  sm3: [32, 'RSA-SM3 sm3WithRSAEncryption'],
};

const words = (text: string): string[] => text.match(/\S+/g) ?? [];

const canonicalNames = new Map(
  Object.entries(digests).flatMap(([name, [, listed, unlisted = '']]) =>
    words(`${name} ${listed} ${unlisted}`).map((alias) => [alias.toLowerCase(), name] as const),
  ),
);

export function getHashes(): string[] {
  return Object.entries(digests)
    .flatMap(([name, [, listed]]) => [name, ...words(listed)])
    .sort();
}

/** The name by which the host knows a digest. */
export function findDigest(name: string): string | undefined {
  const found = canonicalNames.get(name) ?? canonicalNames.get(name.toLowerCase());
  if (
    found === 'sm3' ||
    found === 'md5-sha1' ||
    (!found && /^(keccak-(kmac-)?\d+|sha2?-?256.192|null|[\d.]{9,})$/i.test(name))
  ) {
    unsupported(`the digest '${name}' in crypto`);
  }
  return found;
}

export function requireDigest(name: string): string {
  const found = findDigest(name);
  if (found === undefined) throw plainCodedError(TypeError, 'ERR_CRYPTO_INVALID_DIGEST', `Invalid digest: ${name}`);
  return found;
}

export const digestSize = (name: string): number => digests[name][0];

/** With the other arguments, these must fit in the sixteen that an op receives. */
const mostPieces = 12;
const longestPiece = 512;

/** Short input waits here, so that most hashes take one call to the host and leave nothing there. */
export class Hasher {
  readonly name: string;
  readonly #key: Uint8Array | undefined;
  #waiting: Data[] = [];
  #handle: Handle | undefined;

  constructor(name: string, key?: Uint8Array) {
    this.name = name;
    this.#key = key;
  }

  update(data: Data): void {
    if (data.length <= longestPiece && this.#waiting.length < mostPieces) {
      this.#waiting.push(typeof data === 'string' ? data : copyOf(data));
      return;
    }
    this.#handle ??= new Handle(openHash(this.name, this.#key));
    updateHash(this.#handle.id, ...this.#waiting, data);
    this.#waiting = [];
  }

  copy(): Hasher {
    const copy = new Hasher(this.name);
    copy.#waiting = this.#waiting.slice();
    copy.#handle = this.#handle && new Handle(copyHash(this.#handle.id));
    return copy;
  }

  /** Finishes the hash, and may be called only once. Only SHAKE uses the length. */
  finish(length = 0): Uint8Array {
    const handle = this.#handle;
    if (!handle) {
      const waiting = this.#waiting; // Spreading it would cost more than hashing it.
      if (waiting.length === 1) return digestOnce(this.name, this.#key, length, waiting[0]);
      return digestOnce(this.name, this.#key, length, ...waiting);
    }
    updateHash(handle.id, ...this.#waiting);
    const digest = finishHash(handle.id, length);
    this.#handle = undefined;
    handle.close();
    return digest;
  }
}
