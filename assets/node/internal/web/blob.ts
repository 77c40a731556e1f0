// The Blob and File classes.

import { invalidArgType, invalidArgValue, nodeError } from '../errors.ts';
import { TextDecoder, TextEncoder } from './encoding.ts';
import { defineInterface, missingArguments } from './interface.ts';
import type { ReadableByteStreamController } from './streams/controllers.ts';
import { ReadableStream } from './streams/readable.ts';

export interface BlobOptions {
  type?: string;
  endings?: string;
}

/** The pieces of a blob. They are shared between blobs, and must not be changed. */
export let partsOf: (blob: Blob) => Uint8Array[];

/** A copy of all the bytes of a blob. */
export function bytesOf(blob: Blob): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(blob.size);
  let offset = 0;
  for (const part of partsOf(blob)) {
    bytes.set(part, offset);
    offset += part.length;
  }
  return bytes;
}

function toParts(source: unknown, endings: string): Uint8Array[] {
  if (source instanceof Blob) return partsOf(source);
  if (ArrayBuffer.isView(source)) return [new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice()];
  if (source instanceof ArrayBuffer || source instanceof SharedArrayBuffer) return [new Uint8Array(source).slice()];
  const text = `${source}`;
  return [new TextEncoder().encode(endings === 'native' ? text.replaceAll('\r\n', '\n') : text)];
}

function normaliseType(type: unknown): string {
  const text = `${type}`;
  return /[^\x20-\x7e]/.test(text) ? '' : text.toLowerCase();
}

function clampIndex(index: unknown, size: number): number {
  const whole = Math.trunc(Number(index)) || 0;
  return whole < 0 ? Math.max(size + whole, 0) : Math.min(whole, size);
}

export class Blob {
  #parts: Uint8Array[];
  #size = 0;
  #type: string;

  static {
    partsOf = (blob) => blob.#parts;
  }

  constructor(sources: Iterable<unknown> = [], options: BlobOptions | null | undefined = undefined) {
    if (typeof sources !== 'object' || typeof sources?.[Symbol.iterator] !== 'function') {
      throw nodeError(TypeError, 'ERR_INVALID_ARG_TYPE', 'Value can not be converted to sequence.');
    }
    if (options !== undefined && options !== null && Object(options) !== options) {
      throw invalidArgType('options', 'a dictionary', options);
    }
    const endings = `${options?.endings ?? 'transparent'}`;
    if (endings !== 'transparent' && endings !== 'native') throw invalidArgValue('options.endings', endings);
    this.#parts = [...sources].flatMap((source) => toParts(source, endings)).filter((part) => part.length > 0);
    for (const part of this.#parts) this.#size += part.length;
    this.#type = options?.type === undefined ? '' : normaliseType(options.type);
  }

  get type(): string {
    return this.#type;
  }

  get size(): number {
    return this.#size;
  }

  slice(start = 0, end = this.#size, contentType = ''): Blob {
    const [from, to] = [clampIndex(start, this.#size), clampIndex(end, this.#size)];
    const blob = new Blob([], { type: contentType });
    let offset = 0;
    for (const part of this.#parts) {
      const piece = part.subarray(Math.max(from - offset, 0), Math.max(to - offset, 0));
      if (piece.length > 0) blob.#parts.push(piece);
      blob.#size += piece.length;
      offset += part.length;
    }
    return blob;
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    // The bytes arrive a microtask later, as in Node.
    return (await bytesOf(this)).buffer;
  }

  async text(): Promise<string> {
    return new TextDecoder().decode(await this.arrayBuffer());
  }

  async bytes(): Promise<Uint8Array> {
    return new Uint8Array(await this.arrayBuffer());
  }

  stream(): ReadableStream<Uint8Array> {
    const parts = this.#parts.values();
    return new ReadableStream({
      type: 'bytes',
      pull(controller: ReadableByteStreamController) {
        const { value } = parts.next();
        if (value) return controller.enqueue(value.slice());
        controller.close();
        controller.byobRequest?.respond(0);
      },
    });
  }
}

export class File extends Blob {
  #name: string;
  #lastModified: number;

  constructor(
    sources: Iterable<unknown>,
    name: string,
    options: (BlobOptions & { lastModified?: number }) | null = null,
  ) {
    if (arguments.length < 2) throw missingArguments('fileBits', 'fileName');
    super(sources, options);
    this.#name = `${name}`.toWellFormed();
    this.#lastModified = options?.lastModified === undefined ? Date.now() : Number(options.lastModified) || 0;
  }

  get name(): string {
    return this.#name;
  }

  get lastModified(): number {
    return this.#lastModified;
  }
}

defineInterface(Blob, ({ size, type }) => ({ size, type }));
defineInterface(File, ({ size, type, name, lastModified }) => ({ size, type, name, lastModified }));
