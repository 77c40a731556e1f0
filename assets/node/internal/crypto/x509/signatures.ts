// The algorithms with which certificates are signed.

import { Buffer } from '../../buffer/buffer.ts';
import { unsupported } from '../../unsupported.ts';
import { constants } from '../constants.ts';
import { algorithmOf, type Jwk } from '../material.ts';
import { verifyData } from '../sign.ts';
import type { Decoded } from './decoded.ts';

type Algorithm = [name: string, keyType: string, hash?: string];

const algorithms: Record<string, Algorithm | undefined> = {
  '1.2.840.113549.1.1.4': ['md5WithRSAEncryption', 'rsa', 'md5'],
  '1.2.840.113549.1.1.5': ['sha1WithRSAEncryption', 'rsa', 'sha1'],
  '1.2.840.113549.1.1.10': ['rsassaPss', 'rsa'],
  '1.2.840.113549.1.1.11': ['sha256WithRSAEncryption', 'rsa', 'sha256'],
  '1.2.840.113549.1.1.12': ['sha384WithRSAEncryption', 'rsa', 'sha384'],
  '1.2.840.113549.1.1.13': ['sha512WithRSAEncryption', 'rsa', 'sha512'],
  '1.2.840.113549.1.1.14': ['sha224WithRSAEncryption', 'rsa', 'sha224'],
  '1.2.840.10045.4.1': ['ecdsa-with-SHA1', 'ec', 'sha1'],
  '1.2.840.10045.4.3.1': ['ecdsa-with-SHA224', 'ec', 'sha224'],
  '1.2.840.10045.4.3.2': ['ecdsa-with-SHA256', 'ec', 'sha256'],
  '1.2.840.10045.4.3.3': ['ecdsa-with-SHA384', 'ec', 'sha384'],
  '1.2.840.10045.4.3.4': ['ecdsa-with-SHA512', 'ec', 'sha512'],
  '1.3.101.112': ['ED25519', 'ed25519'],
};

/** The hashes of RSA-PSS. The empty identifier stands for the default. */
const hashes: Record<string, string | undefined> = {
  '': 'sha1',
  '2.16.840.1.101.3.4.2.1': 'sha256',
  '2.16.840.1.101.3.4.2.2': 'sha384',
  '2.16.840.1.101.3.4.2.3': 'sha512',
};

export const signatureAlgorithm = ({ algorithm }: Decoded): Algorithm =>
  algorithms[algorithm] ?? unsupported(`the signature algorithm ${algorithm} in a certificate`);

export const couldBeSignedBy = (certificate: Decoded, key: Jwk): boolean =>
  signatureAlgorithm(certificate)[1] === algorithmOf(key);

export function isSignedBy(certificate: Decoded, key: Jwk): boolean {
  if (!couldBeSignedBy(certificate, key)) return false;
  const { pss } = certificate;
  const [signed, signature] = [certificate.signed, certificate.signature].map((text) => Buffer.from(text, 'base64'));
  if (pss === undefined) return verifyData(key, signatureAlgorithm(certificate)[2], signed, {}, signature);
  const hash = (pss.hash === pss.maskHash && hashes[pss.hash]) || unsupported('this form of RSA-PSS in a certificate');
  const options = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: pss.saltLength };
  return verifyData(key, hash, signed, options, signature);
}
