import { Buffer } from './internal/buffer/buffer.ts';
import {
  BASE64,
  BASE64URL,
  type EncodingName,
  encodingNames,
  encodingOf,
  fromBytes,
  UTF8,
  UTF16,
} from './internal/buffer/encodings.ts';
import { invalidArgType } from './internal/errors.ts';
import { bytesOf } from './internal/types.ts';

/** The bytes at the end of the input so far that do not yet make a whole character. */
interface Tail {
  encoding: number;
  bytes: Uint8Array;
  /** How many bytes the character will have. */
  total: number;
}

const tail = Symbol('tail');
const nothing = new Uint8Array(0);

export interface StringDecoder {
  encoding: EncodingName;
  write(chunk: ArrayBufferView | string): string;
  end(chunk?: ArrayBufferView | string): string;
  text(chunk: Uint8Array, offset: number): string;
  readonly lastChar: Buffer;
  readonly lastNeed: number;
  readonly lastTotal: number;
}

type Self = StringDecoder & { [tail]: Tail };

function utf8Size(lead: number): number {
  if (lead < 0xc0 || lead >= 0xf8) return 1;
  return lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
}

/** How many bytes to hold back, and how many their character needs in all. */
function unfinished(bytes: Uint8Array, encoding: number): [held: number, total: number] {
  const { length } = bytes;
  if (encoding === BASE64 || encoding === BASE64URL) return [length % 3, 3];
  if (encoding === UTF16) {
    const odd = length % 2;
    const awaitsPair = (bytes[length - odd - 1] & 0xfc) === 0xd8;
    return awaitsPair ? [2 + odd, 4] : [odd, 2];
  }
  for (let held = 1; encoding === UTF8 && held <= Math.min(3, length); held++) {
    const byte = bytes[length - held];
    if ((byte & 0xc0) !== 0x80) return utf8Size(byte) > held ? [held, utf8Size(byte)] : [0, 0];
  }
  return [0, 0];
}

// This is not a class, because packages inherit from it with StringDecoder.call(this).
function construct(this: Self, name?: string): void {
  const encoding = encodingOf(name === null || name === '' ? undefined : name);
  this.encoding = encodingNames[encoding];
  Object.defineProperty(this, tail, { value: { encoding, bytes: nothing, total: 0 }, configurable: true });
}

const methods: Omit<StringDecoder, 'encoding'> & ThisType<Self> = {
  write(chunk) {
    if (typeof chunk === 'string') return chunk;
    if (!ArrayBuffer.isView(chunk))
      throw invalidArgType('buf', 'an instance of Buffer, TypedArray, or DataView', chunk);
    const state = this[tail];
    const bytes = state.bytes.length === 0 ? bytesOf(chunk) : Buffer.concat([state.bytes, bytesOf(chunk)]);
    const [held, total] = unfinished(bytes, state.encoding);
    state.bytes = held === 0 ? nothing : new Uint8Array(bytes.subarray(-held));
    state.total = held === 0 ? 0 : total;
    return fromBytes(bytes, 0, bytes.length - held, state.encoding);
  },
  end(chunk) {
    const text = chunk === undefined ? '' : this.write(chunk);
    const state = this[tail];
    const { bytes } = state;
    state.bytes = nothing;
    state.total = 0;
    return bytes.length === 0 ? text : text + fromBytes(bytes, 0, bytes.length, state.encoding);
  },
  text(chunk, offset) {
    this[tail].bytes = nothing;
    return this.write(chunk.subarray(offset));
  },
  get lastChar() {
    return Buffer.concat([(this as Self)[tail].bytes], 4);
  },
  get lastNeed() {
    const { total, bytes } = (this as Self)[tail];
    return total - bytes.length;
  },
  get lastTotal() {
    return (this as Self)[tail].total;
  },
};

Object.defineProperties(construct.prototype, Object.getOwnPropertyDescriptors(methods));

export const StringDecoder = Object.defineProperty(construct, 'name', { value: 'StringDecoder' }) as unknown as new (
  encoding?: string,
) => StringDecoder;

export default { StringDecoder };
