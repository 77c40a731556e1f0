// Reads HTTP/1 messages from a stream of bytes. The host finds and checks each part, and this keeps the place.

import { Buffer } from '../buffer/buffer.ts';
import { hostSync } from '../host.ts';

/** A request has a method and a target, and a response a status and a reason. */
export type Head = [
  size: number,
  bodyLength: number,
  keepsAlive: boolean,
  isUpgrade: boolean,
  major: number,
  minor: number,
  methodOrStatus: string | number,
  targetOrReason: string,
  fields: string[],
];

/** What follows a head: the body that it declares, none whatever it declares, or another protocol. */
export type Sequel = 'body' | 'nothing' | 'upgrade';

export interface Reader {
  onHead(head: Head): Sequel;
  onBody(chunk: Buffer): void;
  onEnd(trailers: string[] | undefined): void;
}

export interface ParserOptions {
  maxHeaderSize?: number;
  insecureHTTPParser?: boolean;
}

type Scan = [bytes: Uint8Array, limit: number, lenient: boolean, flag: boolean];

const scanHead = hostSync<Scan, Head | undefined>('framing.head');
const scanChunk = hostSync<Scan, [size: number, dataLength: number] | undefined>('framing.chunk');
const scanTrailers = hostSync<Scan, [size: number, fields: string[]] | undefined>('framing.trailers');

export const maxHeaderSize = 16384;

/** The lengths of bodies that are not known in advance. */
const chunked = -1;
export const untilClosed = -2;

type Part = 'head' | 'body' | 'first chunk' | 'chunk data' | 'next chunk' | 'trailers' | 'stopped';

const isLineEnd = (byte: number): boolean => byte === 13 || byte === 10;

function parseError(code: string, reason: string): Error & { reason: string } {
  return Object.assign(new Error('Parse Error'), { bytesParsed: 0, code: `HPE_${code}`, reason });
}

export class Parser {
  /** Once this is set, the parser has stopped. */
  error: Error | undefined;
  readonly #reader: Reader;
  readonly #isResponse: boolean;
  readonly #limit: number;
  readonly #isLenient: boolean;
  #part: Part = 'head';
  /** What is left of the body or the chunk. */
  #left = 0;
  /** Whether a request has said that no other follows it. */
  #wasLast = false;
  /** The start of a part that is not whole yet. */
  #held: Buffer | undefined;

  constructor(reader: Reader, isResponse: boolean, options: ParserOptions) {
    this.#reader = reader;
    this.#isResponse = isResponse;
    this.#limit = options.maxHeaderSize || maxHeaderSize;
    this.#isLenient = options.insecureHTTPParser === true;
  }

  /** Whether a message has begun and not ended. */
  get isInMessage(): boolean {
    if (this.#part !== 'head') return this.#part !== 'stopped';
    return this.#held !== undefined && !this.#held.every(isLineEnd);
  }

  get isInHead(): boolean {
    return this.#part === 'head';
  }

  stop(): void {
    this.#part = 'stopped';
    this.#held = undefined;
  }

  /** After an upgrade, it returns the bytes of the other protocol. What the reader throws passes through. */
  read(chunk: Buffer): Buffer | undefined {
    const bytes = this.#held === undefined ? chunk : Buffer.concat([this.#held, chunk]);
    this.#held = undefined;
    for (let at = 0; at < bytes.length && this.#part !== 'stopped'; ) {
      const part = this.#part;
      if (part === 'body' || part === 'chunk data') {
        at += this.#readData(bytes, at);
        continue;
      }
      if (part === 'head' && this.#wasLast) return this.#refuseMore(bytes, at);
      const found = this.#scan(part, bytes, at);
      if (found === undefined) break;
      at += found[0];
      if (part === 'trailers') this.#end(found[1] as string[]);
      else if (part !== 'head') this.#expect(found[1] === 0 ? 'trailers' : 'chunk data', found[1] as number);
      else if (!this.#begin(found as Head)) return bytes.subarray(at);
    }
    return undefined;
  }

  /** Tells the parser that no more bytes will come. */
  finish(): void {
    if (this.#part === 'body' && this.#left === Number.POSITIVE_INFINITY) this.#end(undefined);
    else if (this.isInMessage) this.error = parseError('INVALID_EOF_STATE', 'Invalid EOF state');
    this.stop();
  }

  #scan(part: Part, bytes: Buffer, at: number): [number, ...unknown[]] | undefined {
    const limit = this.#limit;
    const rest = at === 0 && bytes.length <= limit ? bytes : bytes.subarray(at, at + limit + 1);
    try {
      const scan = part === 'head' ? scanHead : part === 'trailers' ? scanTrailers : scanChunk;
      const found = scan(rest, limit, this.#isLenient, part === 'head' ? this.#isResponse : part === 'next chunk');
      if (found === undefined) this.#held = Buffer.from(rest);
      return found;
    } catch (error) {
      this.error = Object.assign(error as Error, { rawPacket: bytes });
      this.stop();
      return undefined;
    }
  }

  #refuseMore(bytes: Buffer, at: number): undefined {
    if (bytes.subarray(at).every(isLineEnd)) return;
    const error = parseError('CLOSED_CONNECTION', 'Data after `Connection: close`');
    this.error = Object.assign(error, { message: `Parse Error: ${error.reason}`, rawPacket: bytes });
    this.stop();
  }

  #expect(part: Part, length: number): void {
    this.#part = part;
    this.#left = length;
  }

  /** Returns false for an upgrade. */
  #begin(head: Head): boolean {
    const length = head[1];
    this.#wasLast = !head[2] && !this.#isResponse && !this.#isLenient;
    // The place is set first, so that it is right even if the reader throws.
    if (length === chunked) this.#part = 'first chunk';
    else if (length !== 0) this.#expect('body', length === untilClosed ? Number.POSITIVE_INFINITY : length);
    const sequel = this.#reader.onHead(head);
    if (sequel === 'upgrade') this.stop();
    else if (length === 0 || sequel === 'nothing') this.#end(undefined);
    return sequel !== 'upgrade';
  }

  #readData(bytes: Buffer, at: number): number {
    const size = Math.min(this.#left, bytes.length - at);
    this.#left -= size;
    if (this.#left === 0 && this.#part === 'chunk data') this.#part = 'next chunk';
    this.#reader.onBody(size === bytes.length ? bytes : bytes.subarray(at, at + size));
    if (this.#left === 0 && this.#part === 'body') this.#end(undefined);
    return size;
  }

  #end(trailers: string[] | undefined): void {
    if (this.#part !== 'stopped') this.#part = 'head';
    this.#reader.onEnd(trailers);
  }
}
