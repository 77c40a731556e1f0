// Buffer's encodings, and the host's loops that apply them.

import { nodeError } from '../errors.ts';
import { hostSync } from '../host.ts';
import { inspect } from '../inspect/inspect.ts';
import { natives } from '../natives.ts';

export type EncodingName = 'utf8' | 'utf16le' | 'latin1' | 'ascii' | 'base64' | 'base64url' | 'hex';

/** The host identifies an encoding by its index in this list. */
export const encodingNames = natives.constants.encodingNames as EncodingName[];
export const UTF8 = encodingNames.indexOf('utf8');
export const UTF16 = encodingNames.indexOf('utf16le');
export const LATIN1 = encodingNames.indexOf('latin1');
export const ASCII = encodingNames.indexOf('ascii');
export const BASE64 = encodingNames.indexOf('base64');
export const BASE64URL = encodingNames.indexOf('base64url');
export const HEX = encodingNames.indexOf('hex');

const byName = new Map<string, number>([
  ...encodingNames.map((name, id) => [name, id] as const),
  ['utf-8', UTF8],
  ['utf-16le', UTF16],
  ['ucs2', UTF16],
  ['ucs-2', UTF16],
  ['binary', LATIN1],
]);

export function findEncoding(name: unknown): number | undefined {
  return byName.get(name as string) ?? byName.get(`${name}`.toLowerCase());
}

/** The number of an encoding, UTF-8 by default. An unknown one is an error. */
export function encodingOf(name: unknown): number {
  const encoding = name === undefined ? UTF8 : findEncoding(name);
  if (encoding !== undefined) return encoding;
  throw nodeError(
    TypeError,
    'ERR_UNKNOWN_ENCODING',
    `Unknown encoding: ${typeof name === 'string' ? name : inspect(name)}`,
  );
}

/** The canonical name of an encoding, 'utf8' if none is given, and undefined if it is unknown. */
export function normalizeEncoding(name: unknown): EncodingName | undefined {
  if (name === undefined || name === null || name === '') return 'utf8';
  return encodingNames[findEncoding(name) ?? -1];
}

const decode = hostSync<[bytes: Uint8Array, start: number, end: number, encoding: number], string>('text.fromBytes');
const shortToBytes = hostSync<[text: string, encoding: number], Uint8Array<ArrayBuffer>>('text.toBytes');
const write = hostSync<[into: Uint8Array, start: number, end: number, text: string, encoding: number], number>(
  'text.write',
);
const compare = hostSync<[a: Uint8Array, b: Uint8Array], -1 | 0 | 1>('text.compare');
const utf8Length = hostSync<[text: string], number>('text.utf8Length');
const { compareShortBytes, encodeASCII, measureASCII, readASCII, viewOfBytes, writeASCII } = natives;
const plainBytes = Uint8Array.prototype;

const keepsASCII = (encoding: number): boolean => encoding === UTF8 || encoding === LATIN1 || encoding === ASCII;

/** The host charges fuel for all of the bytes that it is given, so it gets only a part of long ones. */
function narrowed(bytes: Uint8Array, start: number, end: number): Uint8Array | undefined {
  return bytes.length > 4096 ? viewOfBytes(bytes, start, end, plainBytes) : undefined;
}

export function fromBytes(bytes: Uint8Array, start: number, end: number, encoding: number): string {
  const text = keepsASCII(encoding) ? readASCII(bytes, start, end) : undefined;
  if (text !== undefined) return text;
  const part = narrowed(bytes, start, end);
  return part === undefined ? decode(bytes, start, end, encoding) : decode(part, 0, end - start, encoding);
}

/** Writes as many whole characters as fit, and returns the number of bytes. */
export function writeText(into: Uint8Array, start: number, end: number, text: string, encoding: number): number {
  const written = keepsASCII(encoding) ? writeASCII(into, start, end, text) : undefined;
  if (written !== undefined) return written;
  const part = narrowed(into, start, Math.min(end, start + 3 * text.length));
  return part === undefined ? write(into, start, end, text, encoding) : write(part, 0, end - start, text, encoding);
}

export const compareBytes = (a: Uint8Array, b: Uint8Array): -1 | 0 | 1 => compareShortBytes(a, b) ?? compare(a, b);

/** The size of text once encoded. For base64 and hex it assumes valid input, as Node does. */
export function encodedLength(text: string, encoding: number): number {
  switch (encoding) {
    case UTF8:
      return measureASCII(text) ?? utf8Length(text);
    case UTF16:
      return text.length * 2;
    case HEX:
      return text.length >>> 1;
    case BASE64:
    case BASE64URL: {
      const padding = text.endsWith('==') && text.length > 2 ? 2 : Number(text.endsWith('='));
      return Math.floor(((text.length - padding) * 3) / 4);
    }
    default:
      return text.length;
  }
}

export function toBytes(text: string, encoding: number): Uint8Array<ArrayBuffer> {
  const short = 1 << 16;
  if (text.length <= short) return (keepsASCII(encoding) && encodeASCII(text)) || shortToBytes(text, encoding);
  const bytes = new Uint8Array(encodedLength(text, encoding));
  const written = writeText(bytes, 0, bytes.length, text, encoding);
  return written === bytes.length ? bytes : new Uint8Array(bytes.buffer.transferToFixedLength(written));
}
