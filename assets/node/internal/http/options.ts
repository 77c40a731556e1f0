// The options of http.request and https.request.

import tls from '../../tls.ts';
import { isURL, URL, urlToHttpOptions } from '../../url.ts';
import { Buffer } from '../buffer/buffer.ts';
import { describeReceived, invalidArgType, nodeError } from '../errors.ts';
import { bytesOf } from '../types.ts';
import { unsupported } from '../unsupported.ts';
import type { AbortSignal } from '../web/abort.ts';
import { type Settings, trustsAnyServer } from './exchange.ts';

export interface RequestOptions {
  [other: string]: unknown;
  auth?: string;
  defaultPort?: number;
  headers?: Record<string, unknown> | unknown[];
  host?: string | null;
  hostname?: string | null;
  maxHeaderSize?: number;
  method?: string | null;
  path?: string | null;
  port?: number | string | null;
  protocol?: string | null;
  signal?: AbortSignal;
  timeout?: number;
}

type Callback = (response: never) => void;

/** Reads (url), (options) and (url, options), each with an optional callback. */
export function readArguments(args: unknown[]): [options: RequestOptions, callback: Callback | undefined] {
  const first = typeof args[0] === 'string' ? new URL(args[0]) : args[0];
  const [fromURL, rest] = isURL(first) ? [urlToHttpOptions(first as URL), args.slice(1)] : [undefined, args];
  const options = typeof rest[0] === 'function' ? undefined : (rest[0] as RequestOptions | undefined);
  return [{ ...fromURL, ...options }, rest.find((each) => typeof each === 'function') as Callback | undefined];
}

export function hostOf(options: RequestOptions): string {
  for (const name of ['hostname', 'host'] as const) {
    const host = options[name];
    if (host === undefined || host === null) continue;
    if (typeof host !== 'string')
      throw invalidArgType(`options.${name}`, 'of type string or one of undefined or null', host);
    if (host) return host;
  }
  return 'localhost';
}

export function toPort(given: unknown): number {
  if (typeof given !== 'number' && typeof given !== 'string') {
    throw invalidArgType('options.port', 'one of type number or string', given);
  }
  const port = Number(given);
  if (Number.isInteger(port) && port >= 0 && port <= 0xffff) return port;
  const message = `Port should be >= 0 and < 65536. Received ${describeReceived(given)}.`;
  throw nodeError(RangeError, 'ERR_SOCKET_BAD_PORT', message);
}

const socketOptions = ['socketPath', 'createConnection', 'lookup', 'localAddress', 'localPort', 'insecureHTTPParser'];
const secureOptions = [
  ...['pfx', 'passphrase', 'ciphers', 'crl', 'ecdhCurve', 'sigalgs', 'secureContext', 'secureOptions'],
  ...['secureProtocol', 'pskCallback', 'allowPartialTrustChain'],
];

function toPEM(value: unknown, name: string): string | undefined {
  if (!value) return undefined;
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return value.map((each) => toPEM(each?.pem ?? each, name)).join('\n');
  if (ArrayBuffer.isView(value)) return Buffer.from(bytesOf(value)).toString();
  throw invalidArgType(`options.${name}`, 'of type string or an instance of Buffer, TypedArray, or DataView', value);
}

function toVersion(name: unknown, bound: string): number | undefined {
  if (name === undefined || name === null) return undefined;
  const index = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'].indexOf(name as string);
  if (index >= 0) return 0x301 + index;
  const message = `${JSON.stringify(name)} is not a valid ${bound} TLS protocol version`;
  throw nodeError(TypeError, 'ERR_TLS_INVALID_PROTOCOL_VERSION', message);
}

export function settingsOf(options: RequestOptions, secure: boolean): Settings {
  for (const name of secure ? [...socketOptions, ...secureOptions] : socketOptions) {
    if (options[name]) unsupported(`the option ${name} of ${secure ? 'https' : 'http'}.request`);
  }
  const { maxHeaderSize, checkServerIdentity, rejectUnauthorized, servername } = options;
  if (!secure) return { maxHeaderSize };
  if (checkServerIdentity && checkServerIdentity !== tls.checkServerIdentity) {
    unsupported('the option checkServerIdentity of https.request');
  }
  return {
    maxHeaderSize,
    ca: toPEM(options.ca, 'ca'),
    cert: toPEM(options.cert, 'cert'),
    key: toPEM(options.key, 'key'),
    serverName: servername ? `${servername}` : undefined,
    minVersion: toVersion(options.minVersion, 'minimum'),
    maxVersion: toVersion(options.maxVersion, 'maximum'),
    insecure: rejectUnauthorized === undefined ? trustsAnyServer() : rejectUnauthorized === false,
  };
}
