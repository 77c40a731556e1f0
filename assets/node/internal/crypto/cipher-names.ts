// The names and parameters of the ciphers.

import { invalidArgType, plainCodedError } from '../errors.ts';
import { unsupported } from '../unsupported.ts';
import { validateInteger, validateObject } from '../validators.ts';

export interface CipherKind {
  name: string;
  /** OpenSSL's number for it. */
  nid: number;
  family: 'aes' | 'des' | 'chacha20';
  mode: string;
  keyLength: number;
  ivLength: number;
}

const kinds = new Map<string, CipherKind>();

function add(
  names: string[],
  nid: number,
  family: CipherKind['family'],
  mode: string,
  keyLength: number,
  ivLength: number,
): void {
  const kind = { name: names[0], nid, family, mode, keyLength, ivLength };
  for (const name of names) kinds.set(name.toLowerCase(), kind);
}

const keySizes = [128, 192, 256];

for (const [i, bits] of keySizes.entries()) {
  add([`aes-${bits}-ecb`], 418 + 4 * i, 'aes', 'ecb', bits / 8, 0);
  add([`aes-${bits}-cbc`, `aes${bits}`], 419 + 4 * i, 'aes', 'cbc', bits / 8, 16);
  add([`aes-${bits}-ofb`], 420 + 4 * i, 'aes', 'ofb', bits / 8, 16);
  add([`aes-${bits}-cfb`], 421 + 4 * i, 'aes', 'cfb', bits / 8, 16);
  add([`aes-${bits}-ctr`], 904 + i, 'aes', 'ctr', bits / 8, 16);
  add([`id-aes${bits}-gcm`, `aes-${bits}-gcm`], 895 + 3 * i, 'aes', 'gcm', bits / 8, 12);
  add([`id-aes${bits}-wrap`, `aes${bits}-wrap`], 788 + i, 'aes', 'wrap', bits / 8, 8);
}
for (const [i, name] of ['des-ede', 'des-ede3'].entries()) {
  add([name, `${name}-ecb`], 32 + i, 'des', 'ecb', 16 + 8 * i, 0);
  add([`${name}-cbc`, ...(i ? ['des3'] : [])], 43 + i, 'des', 'cbc', 16 + 8 * i, 8);
  add([`${name}-cfb`], 60 + i, 'des', 'cfb', 16 + 8 * i, 8);
  add([`${name}-ofb`], 62 + i, 'des', 'ofb', 16 + 8 * i, 8);
}
add(['chacha20-poly1305'], 1018, 'chacha20', 'poly1305', 32, 12);
add(['chacha20'], 1019, 'chacha20', 'stream', 32, 16);

/** Lists all that Node has. Using one that the host lacks is unsupported. */
export function getCiphers(): string[] {
  const withModes = (name: string, modes: string): string[] => modes.split(' ').map((mode) => `${name}-${mode}`);
  const common = 'cbc cfb cfb1 cfb8 ctr ecb ofb';
  const sized = keySizes.flatMap((bits) => [
    ...withModes(`aes-${bits}`, `${common} ccm gcm ocb${bits === 192 ? '' : ' cbc-hmac-sha1 cbc-hmac-sha256 xts'}`),
    ...withModes(`aria-${bits}`, `${common} ccm gcm`),
    ...withModes(`camellia-${bits}`, common),
    ...withModes(`aes${bits}`, 'wrap wrap-pad'),
    ...withModes(`id-aes${bits}`, 'CCM GCM wrap wrap-pad'),
    ...['aes', 'aria', 'camellia'].map((name) => name + bits),
  ]);
  return [
    ...sized,
    ...withModes('des-ede', 'cbc cfb ecb ofb'),
    ...withModes('des-ede3', 'cbc cfb cfb1 cfb8 ecb ofb'),
    ...withModes('sm4', 'cbc cfb ctr ecb ofb'),
    ...'chacha20 chacha20-poly1305 des-ede des-ede3 des3 des3-wrap id-smime-alg-CMS3DESwrap sm4'.split(' '),
  ].sort();
}

function findCipher(name: string): CipherKind | undefined {
  const lower = name.toLowerCase();
  const kind = kinds.get(lower);
  // OpenSSL knows the names of its legacy ciphers too, and refuses them with a different error.
  if (
    !kind &&
    (getCiphers().some((each) => each.toLowerCase() === lower) ||
      /^(bf|blowfish|cast5?|desx?|idea|rc[245]|seed)(-|$)/.test(lower))
  ) {
    unsupported(`the cipher '${name}' in crypto`);
  }
  return kind;
}

export function requireCipher(name: string): CipherKind {
  const kind = findCipher(name);
  if (!kind) throw plainCodedError(Error, 'ERR_CRYPTO_UNKNOWN_CIPHER', 'Unknown cipher');
  return kind;
}

export function takesIV({ mode, ivLength }: CipherKind, length: number): boolean {
  return mode === 'gcm' ? length >= 1 && length <= 128 : length === ivLength;
}

export function getCipherInfo(
  nameOrNid: string | number,
  options: { keyLength?: number; ivLength?: number } = {},
): object | undefined {
  if (typeof nameOrNid !== 'string' && typeof nameOrNid !== 'number')
    throw invalidArgType('nameOrNid', 'one of type string or number', nameOrNid);
  validateObject(options, 'options');
  const kind =
    typeof nameOrNid === 'string'
      ? findCipher(nameOrNid)
      : ([...kinds.values()].find(({ nid }) => nid === nameOrNid) ??
        unsupported(`the cipher number ${nameOrNid} in crypto`));
  if (!kind) return undefined;
  const { keyLength = kind.keyLength, ivLength = kind.ivLength } = options;
  validateInteger(keyLength, 'options.keyLength');
  validateInteger(ivLength, 'options.ivLength');
  if (keyLength !== kind.keyLength || !takesIV(kind, ivLength)) return undefined;
  const { name, nid, family, mode } = kind;
  const blockSize = { ecb: family === 'aes' ? 16 : 8, cbc: ivLength, wrap: 8 }[mode] ?? 1;
  return {
    mode: family === 'chacha20' ? 'stream' : mode,
    name,
    nid,
    ...(family !== 'chacha20' && { blockSize }),
    ...(ivLength > 0 && { ivLength }),
    keyLength,
  };
}
