// A secure context: the keys, certificates and versions with which the host shakes hands.

import { Buffer } from '../buffer/buffer.ts';
import { constants } from '../crypto/constants.ts';
import { createPrivateKey } from '../crypto/key-object.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { hostSync } from '../host.ts';
import { bytesOf } from '../types.ts';
import { unsupported } from '../unsupported.ts';

export type ContextOptions = Record<string, unknown>;

interface Credentials {
  ca?: string;
  cert?: string;
  key?: string;
  minVersion: number;
  maxVersion: number;
  /** The standard names of the suites for versions before 1.3, joined by colons. */
  suites?: string;
}

const check = hostSync<[credentials: string], void>('tls.check');

const versions = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'];

/** The suites of Go's crypto/tls, by their standard names and OpenSSL's. */
export const cipherNames = new Map([
  ...['AES_256_GCM_SHA384', 'CHACHA20_POLY1305_SHA256', 'AES_128_GCM_SHA256'].map((name) => [
    `TLS_${name}`,
    `TLS_${name}`,
  ]),
  ...['RSA', 'ECDSA'].flatMap((key) =>
    [
      ['AES_128_GCM_SHA256', 'AES128-GCM-SHA256'],
      ['AES_256_GCM_SHA384', 'AES256-GCM-SHA384'],
      ['CHACHA20_POLY1305_SHA256', 'CHACHA20-POLY1305'],
      ['AES_128_CBC_SHA', 'AES128-SHA'],
      ['AES_256_CBC_SHA', 'AES256-SHA'],
    ].map(([standard, short]) => [`TLS_ECDHE_${key}_WITH_${standard}`, `ECDHE-${key}-${short}`]),
  ),
] as [string, string][]);

export const defaultCiphers = [...cipherNames.values()].join(':');

/** The module's settings, which scripts may change. */
export const defaults = { DEFAULT_MIN_VERSION: 'TLSv1.2', DEFAULT_MAX_VERSION: 'TLSv1.3' };

const lackingOptions = ['pfx', 'crl', 'sigalgs', 'pskCallback', 'privateKeyEngine'];

function toPEM(value: unknown, name: string): string | undefined {
  if (!value) return undefined;
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return value.map((each) => toPEM(each, name)).join('\n');
  if (ArrayBuffer.isView(value)) return Buffer.from(bytesOf(value)).toString();
  throw invalidArgType(`options.${name}`, 'of type string or an instance of Buffer, TypedArray, or DataView', value);
}

/** Returns the key in the one form that the host is sure to read. */
function keyOf({ key, passphrase }: ContextOptions): string | undefined {
  if (Array.isArray(key) && key.length > 1) unsupported('a TLS context with several keys');
  const first = Array.isArray(key) ? key[0] : key;
  const pem = toPEM(first?.pem ?? first, 'key');
  if (pem === undefined) return undefined;
  const parsed: unknown = createPrivateKey({ key: pem, passphrase: first.passphrase ?? passphrase ?? '' });
  return (parsed as { export(options: object): string }).export({ type: 'pkcs8', format: 'pem' });
}

function toVersion(name: unknown, bound: string): number {
  const index = versions.indexOf(name as string);
  if (index >= 0) return 0x301 + index;
  const message = `${JSON.stringify(name)} is not a valid ${bound} TLS protocol version`;
  throw nodeError(TypeError, 'ERR_TLS_INVALID_PROTOCOL_VERSION', message);
}

/** Narrows a range of versions by the option secureOptions. */
function withoutBanned(min: number, max: number, flags: number): [min: number, max: number] {
  const bans = [constants.SSL_OP_NO_TLSv1, constants.SSL_OP_NO_TLSv1_1];
  bans.push(constants.SSL_OP_NO_TLSv1_2, constants.SSL_OP_NO_TLSv1_3);
  // The other flags ask for what the host does anyway, or work around bugs that it does not have.
  if (flags & constants.SSL_OP_ALLOW_UNSAFE_LEGACY_RENEGOTIATION) unsupported('the renegotiation of TLS');
  const left = bans.map((_, i) => 0x301 + i).filter((each, i) => each >= min && each <= max && !(flags & bans[i]));
  if (left.some((each, i) => each !== left[0] + i)) unsupported('a gap among the versions of TLS');
  return left.length > 0 ? [left[0], left[left.length - 1]] : [0x304, 0x303];
}

/** Reads the option ciphers. Of OpenSSL's language it knows names, and the words that change nothing here. */
function suitesOf(ciphers: unknown): string | undefined {
  if (!ciphers || ciphers === defaultCiphers) return undefined;
  const isLacking = /^[!-](?:[ae]?NULL|EXPORT|LOW|3?DES|RC4|MD5|PSK|SRP|CAMELLIA|DSS)$|^@SECLEVEL=[0-2]$/;
  const isAll = /^(?:DEFAULT|HIGH|ALL)(?:@SECLEVEL=[0-2])?$/;
  const words = `${ciphers}`.split(/[:, ]+/).filter((word) => word && !isLacking.test(word));
  const chosen = [...cipherNames].filter(([, name]) => words.includes(name)).map(([standard]) => standard);
  const older = chosen.filter((name) => name.includes('_WITH_'));
  const isUnderstood = words.every((word) => isAll.test(word) || /^(?:TLS_|(?:EC)?DHE-|AES\d+-)[\w-]+$/.test(word));
  const wantsAll = words.some((word) => isAll.test(word));
  // The host cannot choose among the three suites of TLS 1.3.
  if (!isUnderstood || (chosen.length - older.length) % 3 !== 0 || (older.length === 0 && !wantsAll)) {
    unsupported(`the TLS ciphers ${ciphers}`);
  }
  return wantsAll ? undefined : older.join(':');
}

function versionsOf(options: ContextOptions): [min: number, max: number] {
  const { secureProtocol, minVersion, maxVersion } = options;
  const fixed = /^(TLSv1(?:_[12])?)_(?:client_|server_)?method$/.exec(`${secureProtocol}`)?.[1].replace('_', '.');
  if (secureProtocol && !fixed && !/^(?:TLS|SSLv23)_(?:client_|server_)?method$/.test(`${secureProtocol}`)) {
    throw nodeError(TypeError, 'ERR_TLS_INVALID_PROTOCOL_METHOD', `Unknown method: ${secureProtocol}`);
  }
  return withoutBanned(
    toVersion(fixed ?? minVersion ?? defaults.DEFAULT_MIN_VERSION, 'minimum'),
    toVersion(fixed ?? maxVersion ?? defaults.DEFAULT_MAX_VERSION, 'maximum'),
    Number(options.secureOptions ?? 0),
  );
}

export const credentials = Symbol('credentials');

export class SecureContext {
  [credentials]: Credentials;
  readonly context = {
    addCACert: (certificate: unknown): void => {
      const known = this[credentials].ca ?? unsupported("adding a certificate to the host's store with addCACert");
      this[credentials].ca = `${known}\n${toPEM(certificate, 'ca')}`;
    },
  };

  constructor(options: ContextOptions = {}) {
    for (const name of lackingOptions) if (options[name]) unsupported(`the TLS option ${name}`);
    if (options.ecdhCurve && options.ecdhCurve !== 'auto') unsupported('the TLS option ecdhCurve');
    const [minVersion, maxVersion] = versionsOf(options);
    const [ca, cert] = [toPEM(options.ca, 'ca'), toPEM(options.cert, 'cert')];
    this[credentials] = { ca, cert, key: keyOf(options), minVersion, maxVersion, suites: suitesOf(options.ciphers) };
    if (cert !== undefined) check(JSON.stringify(this[credentials]));
  }
}

export const createSecureContext = (options?: ContextOptions | null): SecureContext => new SecureContext(options ?? {});

/** Reads the option ALPNProtocols, which is a list of names or their wire format. */
export function protocolsOf(given: unknown): string[] | undefined {
  if (Array.isArray(given)) return given.map((name) => `${name}`);
  if (!ArrayBuffer.isView(given)) return undefined;
  const [bytes, names] = [Buffer.from(bytesOf(given)), [] as string[]];
  for (let at = 0; at < bytes.length; at += 1 + bytes[at])
    names.push(bytes.toString('utf8', at + 1, at + 1 + bytes[at]));
  return names;
}
