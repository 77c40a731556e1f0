// Elliptic curves by OpenSSL's names and by those of JWK, which the host uses.

import { plainCodedError } from '../errors.ts';
import { unsupported } from '../unsupported.ts';

const jwkNames = new Map([
  ['prime256v1', 'P-256'],
  ['secp384r1', 'P-384'],
  ['secp521r1', 'P-521'],
  ['secp256k1', 'secp256k1'],
]);

/** Lists all that Node has. Using one that the host lacks is unsupported. */
export function getCurves(): string[] {
  const family = (prefix: string, members: string): string[] => members.split(' ').map((member) => prefix + member);
  return [
    ...family('Oakley-EC2N-', '3 4'),
    'SM2',
    ...family('brainpoolP', '160 192 224 256 320 384 512').flatMap((name) => family(name, 'r1 t1')),
    ...family('c2pnb', '163v1 163v2 163v3 176v1 208w1 272w1 304w1 368w1'),
    ...family('c2tnb', '191v1 191v2 191v3 239v1 239v2 239v3 359v1 431r1'),
    ...family('prime', '192v1 192v2 192v3 239v1 239v2 239v3 256v1'),
    ...family('secp', '112r1 112r2 128r1 128r2 160k1 160r1 160r2 192k1 224k1 224r1 256k1 384r1 521r1'),
    ...family(
      'sect',
      '113r1 113r2 131r1 131r2 163k1 163r1 163r2 193r1 193r2 233k1 233r1 239k1 283k1 283r1 409k1 409r1 571k1 571r1',
    ),
    ...family('wap-wsg-idm-ecid-wtls', '1 10 11 12 3 4 5 6 7 8 9'),
  ];
}

export const opensslCurveName = (crv: string | undefined): string | undefined =>
  [...jwkNames].find(([, name]) => name === crv)?.[0];

/** Key generation takes NIST's names too, but ECDH does not. */
export function requireCurve(name: string, nistNames: boolean): string {
  const found = jwkNames.get(name) ?? (nistNames && opensslCurveName(name) ? name : undefined);
  if (found) return found;
  if (getCurves().includes(name) || (nistNames && /^(P-(192|224)|[BK]-(163|233|283|409|571))$/.test(name))) {
    unsupported(`the curve '${name}' in crypto`);
  }
  throw plainCodedError(TypeError, 'ERR_CRYPTO_INVALID_CURVE', 'Invalid EC curve name');
}
