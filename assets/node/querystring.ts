import { Buffer } from './buffer.ts';
import { nodeError } from './internal/errors.ts';
import { percentDecode, percentDecodeBytes } from './internal/url/percent.ts';

type Coder = (text: string) => string;
export type Query = Record<string, string | string[]>;

function escapeText(value: unknown): string {
  const text = `${value}`;
  try {
    return encodeURIComponent(text);
  } catch {
    throw nodeError(URIError, 'ERR_INVALID_URI', 'URI malformed');
  }
}

function unescapeText(text: string, decodeSpaces?: boolean): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return querystring.unescapeBuffer(text, decodeSpaces).toString();
  }
}

function unescapeBuffer(text: string, decodeSpaces?: boolean): Buffer {
  return Buffer.from(percentDecodeBytes(decodeSpaces ? text.replaceAll('+', ' ') : text));
}

function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  const printable = Number.isFinite(value) || typeof value === 'bigint' || typeof value === 'boolean';
  return printable ? String(value) : '';
}

export function stringify(query: unknown, sep?: string, eq?: string, options?: { encodeURIComponent?: Coder }): string {
  if (query === null || typeof query !== 'object') return '';
  const encode = typeof options?.encodeURIComponent === 'function' ? options.encodeURIComponent : querystring.escape;
  const fields: string[] = [];
  for (const [key, value] of Object.entries(query)) {
    const start = encode(key) + (eq || '=');
    for (const item of Array.isArray(value) ? value : [value]) fields.push(start + encode(textOf(item)));
  }
  return fields.join(sep || '&');
}

interface ParseOptions {
  maxKeys?: number;
  decodeURIComponent?: Coder;
}

function decodeField(text: string, decode: Coder): string {
  if (text === '') return text;
  if (decode === unescapeText) return percentDecode(text.replaceAll('+', ' '));
  try {
    return decode(text.replaceAll('+', '%20'));
  } catch {
    return unescapeText(text.replaceAll('+', '%20'), true);
  }
}

export function parse(text: unknown, sep?: string, eq?: string, options?: ParseOptions): Query {
  const query = Object.create(null) as Query;
  if (typeof text !== 'string') return query;
  const decode = typeof options?.decodeURIComponent === 'function' ? options.decodeURIComponent : querystring.unescape;
  const maxKeys = typeof options?.maxKeys === 'number' ? options.maxKeys : 1000;
  const equals = String(eq || '=');
  for (const field of text.split(String(sep || '&'), maxKeys > 0 && maxKeys < 2 ** 32 ? maxKeys : undefined)) {
    if (field === '') continue;
    const at = field.indexOf(equals);
    const key = decodeField(at < 0 ? field : field.slice(0, at), decode);
    const value = at < 0 ? '' : decodeField(field.slice(at + equals.length), decode);
    const earlier = query[key];
    if (Array.isArray(earlier)) earlier.push(value);
    else query[key] = earlier === undefined ? value : [earlier, value];
  }
  return query;
}

// Scripts may replace escape and unescape, so the functions above look them up here.
const querystring = {
  unescapeBuffer,
  unescape: unescapeText,
  escape: escapeText,
  stringify,
  encode: stringify,
  parse,
  decode: parse,
};

export default querystring;
