// TextEncoder and TextDecoder.

import { fromBytes, toBytes, UTF8, writeText } from '../buffer/encodings.ts';
import { invalidArgType, nodeError, plainCodedError } from '../errors.ts';
import { hostSync } from '../host.ts';
import { customInspect, type InspectOptions, inspect, inspectAs } from '../inspect/inspect.ts';
import { bytesOf, isAnyArrayBuffer, isUint8Array } from '../types.ts';
import { validateString } from '../validators.ts';
import { defineInterface } from './interface.ts';

const charsetName = hostSync<[label: string], string | undefined>('text.charsetName');
const decodeCharset = hostSync<
  [name: string, bytes: Uint8Array, final: boolean, resumed: boolean],
  [text: string, carry: Uint8Array, valid: boolean]
>('text.decodeCharset');

export class TextEncoder {
  get encoding(): string {
    return 'utf-8';
  }

  encode(input: unknown = ''): Uint8Array<ArrayBuffer> {
    return toBytes(`${input}`, UTF8);
  }

  encodeInto(source: string, destination: Uint8Array): { read: number; written: number } {
    validateString(source, 'src');
    if (!isUint8Array(destination)) throw invalidArgType('dest', 'an instance of Uint8Array', destination);
    const written = writeText(destination, 0, destination.length, source.slice(0, destination.length + 1), UTF8);
    return { read: fromBytes(destination, 0, written, UTF8).length, written };
  }

  [customInspect](_depth: number, options: InspectOptions): string {
    return inspect({ encoding: this.encoding }, options);
  }
}

function validateOptions(options: unknown): void {
  if (options !== null && Object(options) !== options) throw invalidArgType('options', 'of type object', options);
}

const nothing = new Uint8Array(0);

export class TextDecoder {
  readonly #encoding: string;
  readonly #fatal: boolean;
  readonly #ignoreBOM: boolean;
  /** The start of a character that the last chunk did not finish. */
  #carry: Uint8Array = nothing;
  #atStart = true;

  constructor(label: unknown = 'utf-8', options: { fatal?: boolean; ignoreBOM?: boolean } | null = {}) {
    validateOptions(options);
    const name = label === 'utf-8' ? label : charsetName(`${label}`);
    if (name === undefined || name === 'replacement') {
      throw nodeError(RangeError, 'ERR_ENCODING_NOT_SUPPORTED', `The "${label}" encoding is not supported`);
    }
    this.#encoding = name;
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }

  decode(input: ArrayBufferView | ArrayBufferLike = nothing, options: { stream?: boolean } | null = {}): string {
    if (!ArrayBuffer.isView(input) && !isAnyArrayBuffer(input)) {
      const message = 'The "input" argument must be an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView.';
      throw nodeError(TypeError, 'ERR_INVALID_ARG_TYPE', message);
    }
    validateOptions(options);
    const final = !options?.stream;
    const resumed = this.#carry.length > 0;
    const text = this.#convert(this.#afterCarry(bytesOf(input)), final, resumed);
    const dropsMark = this.#atStart && !this.#ignoreBOM && text[0] === '\ufeff' && this.#encoding.startsWith('utf-');
    this.#atStart = final || (this.#atStart && text === '');
    return dropsMark ? text.slice(1) : text;
  }

  get encoding(): string {
    return this.#encoding;
  }

  get fatal(): boolean {
    return this.#fatal;
  }

  get ignoreBOM(): boolean {
    return this.#ignoreBOM;
  }

  #afterCarry(bytes: Uint8Array): Uint8Array {
    if (this.#carry.length === 0) return bytes;
    const joined = new Uint8Array(this.#carry.length + bytes.length);
    joined.set(this.#carry);
    joined.set(bytes, this.#carry.length);
    this.#carry = nothing;
    return joined;
  }

  #convert(bytes: Uint8Array, final: boolean, resumed: boolean): string {
    if (final && !this.#fatal && this.#encoding === 'utf-8') return fromBytes(bytes, 0, bytes.length, UTF8);
    const [text, carry, valid] = decodeCharset(this.#encoding, bytes, final, resumed);
    if (this.#fatal && !valid) {
      this.#atStart = true;
      const message = `The encoded data was not valid for encoding ${this.#encoding}`;
      throw plainCodedError(TypeError, 'ERR_ENCODING_INVALID_ENCODED_DATA', message);
    }
    if (!final) this.#carry = carry;
    return text;
  }

  [customInspect](depth: number, options: InspectOptions): string {
    const { encoding, fatal, ignoreBOM } = this;
    return inspectAs(this.constructor.name, { encoding, fatal, ignoreBOM }, depth, options);
  }
}

defineInterface(TextEncoder);
defineInterface(TextDecoder);
