import { asBuffer, Buffer, maxLength } from './internal/buffer/buffer.ts';
import { inspection, validateBytes } from './internal/buffer/bytes.ts';
import { ASCII, findEncoding, fromBytes, LATIN1, toBytes, UTF8, UTF16 } from './internal/buffer/encodings.ts';
import { invalidArgType, outOfRange } from './internal/errors.ts';
import { hostSync } from './internal/host.ts';
import { bytesOf, isAnyArrayBuffer, isTypedArray } from './internal/types.ts';
import { validateNumber } from './internal/validators.ts';
import { atob, btoa } from './internal/web/base64.ts';
import { Blob, File } from './internal/web/blob.ts';
import { resolveObjectURL } from './internal/web/object-urls.ts';

export { asBuffer, atob, Buffer, btoa };

const holdsUTF8 = hostSync<[bytes: Uint8Array], boolean>('text.isUTF8');
const holdsASCII = hostSync<[bytes: Uint8Array], boolean>('text.isASCII');
const maxStringLength = 536870888;

function inputBytes(input: unknown): Uint8Array {
  if (isTypedArray(input) || isAnyArrayBuffer(input)) return bytesOf(input);
  throw invalidArgType('input', 'an instance of ArrayBuffer, Buffer, or TypedArray', input);
}

const isUtf8 = (input: unknown): boolean => holdsUTF8(inputBytes(input));
const isAscii = (input: unknown): boolean => holdsASCII(inputBytes(input));

function cannotTranscode(code: string, errno: number): Error {
  return Object.assign(new Error(`Unable to transcode Buffer [${code}]`), { code, errno });
}

function transcode(source: Uint8Array, fromEncoding: string, toEncoding: string): Buffer {
  validateBytes(source, 'source');
  if (source.length === 0) return Buffer.alloc(0);
  const [from, to] = [fromEncoding, toEncoding].map((name) => {
    const encoding = findEncoding(name);
    if (encoding === undefined || encoding > ASCII) throw cannotTranscode('U_ILLEGAL_ARGUMENT_ERROR', 1);
    return encoding;
  });
  if (from === UTF8 && to === UTF16 && !holdsUTF8(source)) throw cannotTranscode('U_INVALID_CHAR_FOUND', 10);
  let text = fromBytes(source, 0, source.length, from === ASCII ? LATIN1 : from);
  if (to === ASCII) text = text.replace(/[^\0-\x7f]/gu, '?');
  if (to === LATIN1) text = text.replace(/[^\0-\xff]/gu, '?');
  return asBuffer(toBytes(text, to));
}

function SlowBuffer(size: number): Buffer {
  return Buffer.allocUnsafeSlow(size);
}
Object.setPrototypeOf(SlowBuffer.prototype, Uint8Array.prototype);

export default {
  Buffer,
  SlowBuffer,
  transcode,
  isUtf8,
  isAscii,
  kMaxLength: maxLength,
  kStringMaxLength: maxStringLength,
  btoa,
  atob,
  constants: Object.freeze({ MAX_LENGTH: maxLength, MAX_STRING_LENGTH: maxStringLength }),
  get INSPECT_MAX_BYTES(): number {
    return inspection.maxBytes;
  },
  set INSPECT_MAX_BYTES(count: number) {
    validateNumber(count, 'INSPECT_MAX_BYTES');
    if (!(count >= 0)) throw outOfRange('INSPECT_MAX_BYTES', '>= 0', count);
    inspection.maxBytes = count;
  },
  Blob,
  resolveObjectURL,
  File,
};
