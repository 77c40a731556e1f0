import * as agreement from './internal/crypto/agreement.ts';
import * as ciphers from './internal/crypto/cipher.ts';
import { getCipherInfo, getCiphers } from './internal/crypto/cipher-names.ts';
import { constants } from './internal/crypto/constants.ts';
import { getCurves } from './internal/crypto/curves.ts';
import { hkdf, hkdfSync, pbkdf2, pbkdf2Sync, scrypt, scryptSync } from './internal/crypto/derive.ts';
import { getHashes } from './internal/crypto/digests.ts';
import * as generate from './internal/crypto/generate.ts';
import * as hashes from './internal/crypto/hash.ts';
import { createPrivateKey, createPublicKey, createSecretKey, KeyObject } from './internal/crypto/key-object.ts';
import * as random from './internal/crypto/random.ts';
import * as signing from './internal/crypto/sign.ts';
import { subtle, webcrypto } from './internal/crypto/web/subtle.ts';
import { X509Certificate } from './internal/crypto/x509/certificate.ts';
import { unsupported, unsupportedFunction, unsupportedFunctions } from './internal/unsupported.ts';

const { generateKey, generateKeySync, generateKeyPair, generateKeyPairSync } = generate;
const { generatePrime, generatePrimeSync, checkPrime, checkPrimeSync } = generate;
const { randomBytes, randomFill, randomFillSync, randomInt, randomUUID, randomUUIDv7 } = random;
const { getRandomValues, timingSafeEqual } = random;
const { Sign, Verify, createSign, createVerify, sign, verify } = signing;
const { publicEncrypt, publicDecrypt, privateEncrypt, privateDecrypt } = signing;

const crypto = {
  ...agreement,
  ...ciphers,
  ...hashes,
  getCipherInfo,
  getCiphers,
  getCurves,
  getHashes,
  constants,
  hkdf,
  hkdfSync,
  pbkdf2,
  pbkdf2Sync,
  scrypt,
  scryptSync,
  KeyObject,
  X509Certificate,
  createPrivateKey,
  createPublicKey,
  createSecretKey,
  generateKey,
  generateKeySync,
  generateKeyPair,
  generateKeyPairSync,
  generatePrime,
  generatePrimeSync,
  checkPrime,
  checkPrimeSync,
  randomBytes,
  randomFill,
  randomFillSync,
  randomInt,
  randomUUID,
  randomUUIDv7,
  getRandomValues,
  timingSafeEqual,
  Sign,
  Verify,
  createSign,
  createVerify,
  sign,
  verify,
  publicEncrypt,
  publicDecrypt,
  privateEncrypt,
  privateDecrypt,
  subtle,
  webcrypto,
  getFips: (): number => 0,
  setFips: (enabled: unknown): undefined => (enabled ? unsupported('crypto.setFips') : undefined),
  secureHeapUsed: (): object => ({ total: 0, used: 0, utilization: Number.NaN, min: 2 }),
  Certificate: Object.assign(
    unsupportedFunction('crypto.Certificate'),
    unsupportedFunctions('crypto.Certificate', ['exportChallenge', 'exportPublicKey', 'verifySpkac']),
  ),
  ...unsupportedFunctions('crypto', ['argon2', 'argon2Sync', 'encapsulate', 'decapsulate', 'setEngine']),
  ...unsupportedFunctions('crypto', ['DiffieHellman', 'DiffieHellmanGroup', 'getDiffieHellman']),
  ...unsupportedFunctions('crypto', ['createDiffieHellman', 'createDiffieHellmanGroup']),
};

Object.defineProperty(crypto, 'fips', { get: crypto.getFips, set: crypto.setFips });
for (const name of ['prng', 'pseudoRandomBytes', 'rng']) {
  Object.defineProperty(crypto, name, { value: randomBytes, writable: true, configurable: true });
}

export default crypto;
