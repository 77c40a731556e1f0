// The headers of an outgoing message, and the text of its head.

import { invalidArgType, invalidArgValue, nodeError } from '../errors.ts';
import { Stream } from '../stream/base.ts';
import { validateString } from '../validators.ts';
import { toPairs, validateHeaderName, validateHeaderValue } from './syntax.ts';

export type Field = [name: string, value: unknown];

/** Maps each name in lower case to its field. Packages find this symbol by its description. */
export const fields = Symbol('kOutHeaders');

export function headersSentError(verb: string): Error {
  return nodeError(Error, 'ERR_HTTP_HEADERS_SENT', `Cannot ${verb} headers after they are sent to the client`);
}

function keyOf(name: unknown): string {
  if (typeof name !== 'string') validateString(name, 'name');
  return name.toLowerCase();
}

/** Reads the forms in which writeHead and http.request take headers. */
export function toFields(given: object): Field[] {
  if (!Array.isArray(given)) return Object.entries(given);
  if (Array.isArray(given[0])) return given;
  if (given.length % 2 !== 0) throw invalidArgValue('headers', given);
  return toPairs(given);
}

export class WithHeaders extends Stream {
  declare sendDate: boolean;
  declare shouldKeepAlive: boolean;
  declare chunkedEncoding: boolean;
  declare useChunkedEncodingByDefault: boolean;
  declare statusCode: number | undefined;
  declare agent: unknown;
  declare maxRequestsOnConnectionReached: boolean;
  /** The head, once it can no longer change. */
  declare _header: string | null;
  declare _hasBody: boolean;
  /** The length of the body, where that is known. */
  declare _contentLength: number | null;
  /** Whether the connection ends with this message. */
  declare _last: boolean;
  declare _keepAliveTimeout: number;
  declare _maxRequestsPerSocket: number | undefined;
  /** The names, in lower case, that were removed, and those whose values are joined on one line. */
  declare _removedHeaders: string[] | undefined;
  declare _uniqueHeaders: string[] | undefined;
  declare [fields]: Record<string, Field> | null;

  get headersSent(): boolean {
    return Boolean(this._header);
  }

  setHeader(name: string, value: unknown): this {
    if (this._header) throw headersSentError('set');
    const key = validateHeaderName(name);
    validateHeaderValue(name, value);
    this[fields] ??= Object.create(null) as Record<string, Field>;
    this[fields][key] = [name, value];
    return this;
  }

  setHeaders(headers: Map<string, unknown>): this {
    if (this._header) throw headersSentError('set');
    if (Array.isArray(headers) || typeof headers?.keys !== 'function' || typeof headers.get !== 'function') {
      throw invalidArgType('headers', 'an instance of Headers or Map', headers);
    }
    for (const [name, pairs] of Map.groupBy(headers, (pair) => pair[0])) {
      this.setHeader(name, name === 'set-cookie' ? pairs.flatMap((pair) => pair[1]) : pairs[0][1]);
    }
    return this;
  }

  appendHeader(name: string, value: unknown): this {
    if (this._header) throw headersSentError('append');
    const known = this[fields]?.[validateHeaderName(name)];
    if (known === undefined) return this.setHeader(name, value);
    validateHeaderValue(name, value);
    known[1] = [known[1], value].flat();
    return this;
  }

  getHeader(name: string): unknown {
    const key = keyOf(name);
    return this[fields]?.[key]?.[1];
  }

  getHeaderNames(): string[] {
    return Object.keys(this[fields] ?? {});
  }

  getRawHeaderNames(): string[] {
    return Object.values(this[fields] ?? {}).map(([name]) => name);
  }

  getHeaders(): Record<string, unknown> {
    const headers = Object.create(null);
    for (const key in this[fields]) headers[key] = this[fields][key][1];
    return headers;
  }

  hasHeader(name: string): boolean {
    const key = keyOf(name);
    return this[fields]?.[key] !== undefined;
  }

  removeHeader(name: string): void {
    const key = keyOf(name);
    if (this._header) throw headersSentError('remove');
    if (key === 'date') this.sendDate = false;
    this._removedHeaders = [...(this._removedHeaders ?? []).filter((each) => each !== key), key];
    delete this[fields]?.[key];
  }
}

let dateLine = '';
let dateSecond = 0;

function currentDateLine(): string {
  const second = Math.floor(Date.now() / 1000);
  if (second !== dateSecond) dateLine = `Date: ${new Date(second * 1000).toUTCString()}\r\n`;
  dateSecond = second;
  return dateLine;
}

/** The headers that bear on the rest of the head, as bits. */
const [connection, codings, length, date, trailer, keepAlive, expect] = [1, 2, 4, 8, 16, 32, 64];

const bitOf: Record<string, number | undefined> = Object.assign(Object.create(null), {
  connection,
  'transfer-encoding': codings,
  'content-length': length,
  date,
  trailer,
  'keep-alive': keepAlive,
  expect,
});

export function linesOf(message: WithHeaders, key: string, name: string, value: unknown): string {
  if (typeof value !== 'object' || !Array.isArray(value)) return `${name}: ${value}\r\n`;
  if ((key === 'cookie' && value.length > 1) || message._uniqueHeaders?.includes(key)) {
    return `${name}: ${value.join('; ')}\r\n`;
  }
  return value.map((each) => `${name}: ${each}\r\n`).join('');
}

function obey(message: WithHeaders, bit: number, value: unknown): void {
  if (bit === length) message._contentLength = Number(value);
  else if (bit === codings) message.chunkedEncoding ||= /\bchunked\b/i.test(`${value}`);
  else if (bit !== connection) return;
  else if (/\bclose\b/i.test(`${value}`)) message._last = true;
  else message.shouldKeepAlive = true;
}

function connectionLines(message: WithHeaders, given: number): string {
  if (message._removedHeaders?.includes('connection')) {
    message._last = !message.shouldKeepAlive;
    return '';
  }
  const hasEnd = given & length || message.useChunkedEncodingByDefault || message.agent;
  if (!message.shouldKeepAlive || !hasEnd) message._last = true;
  else if (!message.maxRequestsOnConnectionReached) {
    const { _keepAliveTimeout: timeout, _maxRequestsPerSocket: most } = message;
    if (!timeout || given & keepAlive) return 'Connection: keep-alive\r\n';
    const limits = `timeout=${Math.floor(timeout / 1000)}${most ? `, max=${most}` : ''}`;
    return `Connection: keep-alive\r\nKeep-Alive: ${limits}\r\n`;
  }
  return 'Connection: close\r\n';
}

/** Chooses how the end of the body is marked, where the script has not. */
function framingLine(message: WithHeaders, given: number): string {
  const removed = message._removedHeaders;
  if (!message._hasBody) return '';
  if (message.useChunkedEncodingByDefault) {
    if (!(given & trailer) && message._contentLength !== null && !removed?.includes('content-length')) {
      return `Content-Length: ${message._contentLength}\r\n`;
    }
    message.chunkedEncoding = !removed?.includes('transfer-encoding');
    if (message.chunkedEncoding) return 'Transfer-Encoding: chunked\r\n';
  }
  message._last = true;
  return '';
}

/**
 * Fixes a message's head, with the headers that were set on it or else with `others`. It returns whether the head
 * must leave at once, since it asks for an answer.
 */
export function composeHead(message: WithHeaders, firstLine: string, others?: object | null): boolean {
  const own = message[fields];
  const list = others && others !== own ? toFields(others) : own ? Object.values(own) : [];
  let head = firstLine;
  let given = 0;
  for (let i = 0; i < list.length; i++) {
    const name = list[i][0];
    const value = list[i][1];
    const key = validateHeaderName(name);
    if (others) validateHeaderValue(name, value);
    head += linesOf(message, key, name, value);
    const bit = bitOf[key];
    if (bit === undefined) continue;
    given |= bit;
    obey(message, bit, value);
  }
  if (message.sendDate && !(given & date)) head += currentDateLine();
  if (message.chunkedEncoding && (message.statusCode === 204 || message.statusCode === 304)) {
    message.chunkedEncoding = message.shouldKeepAlive = false;
  }
  if (!(given & connection)) head += connectionLines(message, given);
  if (!(given & (length | codings))) head += framingLine(message, given);
  if (given & trailer && !message.chunkedEncoding) {
    throw nodeError(Error, 'ERR_HTTP_TRAILER_INVALID', 'Trailers are invalid with this transfer encoding');
  }
  message._header = `${head}\r\n`;
  return (given & expect) !== 0;
}
