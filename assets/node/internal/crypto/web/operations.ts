// What each algorithm of WebCrypto does, once its arguments have been checked.

import { Buffer } from '../../buffer/buffer.ts';
import { copyOf, noBytes, toBigInt } from '../arguments.ts';
import { requireCipher } from '../cipher-names.ts';
import { Ciphering, wrapKey } from '../ciphering.ts';
import { constants } from '../constants.ts';
import { hkdfOp, pbkdf2Op } from '../derive.ts';
import { digestOnce, digestSize } from '../digests.ts';
import type { Task } from '../errors.ts';
import { newRSAKey } from '../generate.ts';
import { agree, type Jwk, modulusLength, newKeyPair, publicHalf, typeOf } from '../material.ts';
import { equalBytes, randomBuffer } from '../random.ts';
import { type SignOptions, signData, transformRSA, verifyData } from '../sign.ts';
import { algorithms, hashOf, type Params } from './algorithms.ts';
import { accessError, notSupported, operate, operationError, syntaxError, withCause } from './conversions.ts';
import { type CryptoKey, type Key, toCryptoKey } from './crypto-key.ts';
import { describe } from './import.ts';

const perform = <Result>(task: Task<Result>): Promise<Result> =>
  task.later().catch((error) => {
    throw withCause(error);
  });

/** The bits of a new secret key, or null for a key that takes as many as there are. */
export function keyLength({ name, length, hash }: Params): number | null {
  if (name.startsWith('AES')) {
    if (length !== 128 && length !== 192 && length !== 256)
      throw operationError('AES key length must be 128, 192, or 256 bits');
    return length;
  }
  if (name !== 'HMAC') return null;
  if (length === 0) throw operationError('HmacKeyGenParams.length cannot be 0');
  if (length !== undefined && length % 8 !== 0) throw notSupported('Unsupported HmacKeyGenParams.length');
  if (length === undefined && hash.name.startsWith('SHA3'))
    throw notSupported('Explicit algorithm length member is required');
  return length ?? (digestSize(hashOf(hash)) > 32 ? 1024 : 512);
}

function privateKeyTask(params: Params, kty: string): Task<Jwk> {
  if (kty !== 'RSA') return newKeyPair(kty, params.namedCurve ?? params.name);
  const exponent = toBigInt(params.publicExponent);
  if (exponent >= 2n ** 32n) throw operationError('The publicExponent must be equivalent to an unsigned 32-bit value');
  return newRSAKey(params.modulusLength, Number(exponent));
}

export async function generateKey(
  params: Params,
  extractable: boolean,
  wanted: string[],
): Promise<CryptoKey | Record<string, CryptoKey>> {
  const { name } = params;
  const { kty = '', usages: ownUsages = [], publicUsages = [] } = algorithms[name];
  const bits = keyLength(params);
  if (!wanted.every((usage) => ownUsages.includes(usage) || publicUsages.includes(usage))) {
    throw syntaxError(
      `Unsupported key usage for ${kty === 'RSA' ? 'a RSA' : `an ${name.replace(/^AES.*/, 'AES')}`} key`,
    );
  }
  const usages = wanted.filter((usage) => ownUsages.includes(usage));
  if (usages.length === 0) throw syntaxError('Usages cannot be empty when creating a key.');
  if (bits !== null) {
    const material = randomBuffer(bits / 8);
    const algorithm = { name, length: bits, ...(params.hash && { hash: params.hash }) };
    return toCryptoKey({ material, algorithm, extractable, usages });
  }
  const material = await perform(privateKeyTask(params, kty));
  const algorithm = describe(params, material);
  return {
    publicKey: toCryptoKey({
      material: publicHalf(material),
      algorithm,
      extractable: true,
      usages: wanted.filter((usage) => publicUsages.includes(usage)),
    }),
    privateKey: toCryptoKey({ material, algorithm, extractable, usages }),
  };
}

function signOptions({ name, saltLength }: Params, { material, algorithm }: Key): SignOptions {
  if (name !== 'RSA-PSS') return { dsaEncoding: 'ieee-p1363' };
  const longest = Math.ceil((modulusLength(material as Jwk) - 1) / 8) - digestSize(hashOf(algorithm.hash)) - 2;
  if (saltLength > longest) throw new RangeError(`The saltLength must be at most ${longest}`);
  return { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength };
}

export function sign(params: Params, key: Key, data: Uint8Array): Uint8Array {
  const hash = hashOf(params.hash ?? key.algorithm.hash);
  if (params.name === 'HMAC') return digestOnce(hash, key.material as Uint8Array, 0, data);
  return operate(() => signData(key.material as Jwk, hash, data, signOptions(params, key)));
}

export function verify(params: Params, key: Key, signature: Uint8Array, data: Uint8Array): boolean {
  if (params.name === 'HMAC') return equalBytes(sign(params, key, data), signature);
  const hash = hashOf(params.hash ?? key.algorithm.hash);
  return operate(() => verifyData(key.material as Jwk, hash, data, signOptions(params, key), signature));
}

function openAES(mode: string, secret: Uint8Array, iv: Uint8Array, encrypt: boolean, tagLength?: number): Ciphering {
  return new Ciphering(requireCipher(`aes-${secret.length * 8}-${mode}`), secret, iv, encrypt, tagLength);
}

function runCipher(cipher: Ciphering, data: Uint8Array): Uint8Array {
  const [output, last] = [cipher.update(data), cipher.finish()];
  return last.length === 0 ? output : Buffer.concat([output, last]);
}

/** Only the last `length` bits of the counter count, and they wrap around to zero. */
function counterMode({ counter, length = 0 }: Params, secret: Uint8Array, data: Uint8Array): Uint8Array {
  const period = 1n << BigInt(length);
  if (BigInt(Math.ceil(data.length / 16)) > period) throw new Error('Cipher job failed');
  const position = toBigInt(counter) % period;
  const untilWrap = Number(period - position) * 16;
  const head = runCipher(openAES('ctr', secret, counter, true), data.subarray(0, untilWrap));
  if (data.length <= untilWrap) return head;
  const wrapped = Buffer.from((toBigInt(counter) - position).toString(16).padStart(32, '0'), 'hex');
  return Buffer.concat([head, runCipher(openAES('ctr', secret, wrapped, true), data.subarray(untilWrap))]);
}

function galoisMode(
  { iv, additionalData = noBytes, tagLength = 128 }: Params,
  secret: Uint8Array,
  data: Uint8Array,
  encrypt: boolean,
): Uint8Array {
  const size = tagLength / 8;
  if (iv.length < 12 || (!encrypt && data.length < size)) throw new Error('Cipher job failed');
  const cipher = openAES('gcm', secret, iv, encrypt, size);
  cipher.addData(additionalData);
  if (encrypt) return Buffer.concat([runCipher(cipher, data), cipher.tag as Uint8Array]);
  cipher.expectTag(data.subarray(-size));
  return runCipher(cipher, data.subarray(0, -size));
}

export function encryptOrDecrypt(params: Params, key: Key, data: Uint8Array, encrypt: boolean): Uint8Array {
  const secret = key.material as Uint8Array;
  switch (params.name) {
    case 'AES-CBC':
      return operate(() => runCipher(openAES('cbc', secret, params.iv, encrypt), data));
    case 'AES-CTR':
      return operate(() => counterMode(params, secret, data));
    case 'AES-GCM':
      return operate(() => galoisMode(params, secret, data, encrypt));
    case 'AES-KW':
      return operate(() => wrapKey(secret, new Uint8Array(8).fill(0xa6), data, encrypt));
    default: {
      const [operation, hash] = [encrypt ? 'publicEncrypt' : 'privateDecrypt', hashOf(key.algorithm.hash)];
      return operate(() =>
        transformRSA(
          operation,
          JSON.stringify(key.material),
          data,
          constants.RSA_PKCS1_OAEP_PADDING,
          hash,
          params.label ?? noBytes,
        ),
      );
    }
  }
}

function sharedBits({ public: theirs }: Params, ours: Key, length: number | null): Uint8Array {
  if (typeOf(theirs.material) !== 'public') throw accessError('algorithm.public must be a public key');
  if (theirs.algorithm.name !== ours.algorithm.name) throw accessError('key algorithm mismatch');
  if (theirs.algorithm.namedCurve !== ours.algorithm.namedCurve) throw accessError('Named curve mismatch');
  const secret = operate(() => agree(ours.material as Jwk, theirs.material as Jwk));
  if (length === null) return secret;
  if (length > secret.length * 8) throw operationError('derived bit length is too small');
  const bits = copyOf(secret.subarray(0, Math.ceil(length / 8)));
  if (length % 8 !== 0) bits[bits.length - 1] &= 0xff00 >> (length % 8);
  return bits;
}

export async function deriveBits(params: Params, key: Key, length: number | null): Promise<Uint8Array> {
  if (params.public) return sharedBits(params, key, length);
  if (params.iterations === 0) throw operationError('iterations cannot be zero');
  if (length === null) throw operationError('length cannot be null');
  if (length % 8 !== 0) throw operationError('length must be a multiple of 8');
  if (length === 0) return copyOf(noBytes);
  const inputs = [hashOf(params.hash), key.material as Uint8Array, params.salt] as const;
  return perform(
    params.name === 'HKDF'
      ? hkdfOp(...inputs, params.info, length / 8)
      : pbkdf2Op(...inputs, params.iterations, length / 8),
  );
}
