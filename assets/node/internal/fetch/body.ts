// The body of a Request or Response. Web streams are slow, so one is made only when a script asks for it.

import { URLSearchParams } from '../../url.ts';
import { Buffer } from '../buffer/buffer.ts';
import { toBytes, UTF8 } from '../buffer/encodings.ts';
import type { Exchange } from '../http/exchange.ts';
import { isDisturbed, webStatus } from '../stream/status.ts';
import { bytesOf, isAnyArrayBuffer, isUint8Array } from '../types.ts';
import { Blob, bytesOf as bytesOfBlob } from '../web/blob.ts';
import { ignore } from '../web/streams/common.ts';
import type { ReadableByteStreamController } from '../web/streams/controllers.ts';
import { ReadableStream } from '../web/streams/readable.ts';
import { FormData } from './form-data.ts';
import { encodeMultipart } from './multipart.ts';

/** Pieces that are read once, in turn. Each has a buffer of its own, and null is the end. */
export interface Pieces {
  read(): Promise<Uint8Array | null>;
  cancel(reason: unknown): unknown;
  /** Told of the stream through which a script reads the pieces, if it asks for one. */
  streamed?(stream: ReadableStream): void;
}

function onePiece(bytes: Uint8Array): Pieces {
  let left = bytes.length > 0;
  const read = async () => {
    const piece = left ? bytes.slice() : null;
    left = false;
    return piece;
  };
  return { read, cancel: ignore };
}

function piecesOfIterable(iterable: AsyncIterable<string | Uint8Array>): Pieces {
  let iterator: AsyncIterator<string | Uint8Array> | undefined;
  return {
    async read() {
      iterator ??= iterable[Symbol.asyncIterator]();
      const { done, value } = await iterator.next();
      return done ? null : new Uint8Array(isUint8Array(value) ? value : Buffer.from(value));
    },
    cancel: () => iterator?.return?.(),
  };
}

function piecesOfStream(stream: ReadableStream, acceptsText: boolean): Pieces {
  const reader = stream.getReader();
  return {
    async read() {
      const { done, value } = await reader.read();
      if (done) return null;
      if (isUint8Array(value)) return value;
      if (acceptsText && typeof value === 'string') return toBytes(value, UTF8);
      throw new TypeError('Received non-Uint8Array chunk');
    },
    cancel: (reason) => reader.cancel(reason),
  };
}

function streamOf(pieces: Pieces): ReadableStream {
  let cancelled = false;
  return new ReadableStream({
    type: 'bytes',
    async pull(controller: ReadableByteStreamController) {
      let piece = await pieces.read();
      while (piece?.length === 0) piece = await pieces.read();
      if (cancelled) return;
      if (piece) return controller.enqueue(piece);
      controller.close();
      controller.byobRequest?.respond(0);
    },
    cancel(reason) {
      cancelled = true;
      return pieces.cancel(reason);
    },
  });
}

export async function collect(pieces: Pieces): Promise<Uint8Array> {
  const all: Uint8Array[] = [];
  let length = 0;
  for (let piece = await pieces.read(); piece; piece = await pieces.read()) {
    all.push(piece);
    length += piece.length;
  }
  const whole = new Uint8Array(length);
  length = 0;
  for (const piece of all) {
    whole.set(piece, length);
    length += piece.length;
  }
  return whole;
}

/** Sends pieces as the body of a request, for as long as it is wanted. Returns whether it reached their end. */
export async function upload(pieces: Pieces, exchange: Exchange): Promise<boolean> {
  for (let piece = await pieces.read(); piece; piece = await pieces.read()) {
    if (!(await exchange.write(piece))) return false;
  }
  exchange.end();
  return true;
}

/** Fails a stream that was handed out, even if nobody is reading it. */
export function failStream(stream: ReadableStream | undefined, reason: unknown): void {
  const core = stream?.[webStatus];
  if (core?.state === 'readable') core.fail(reason);
}

export class Body {
  /** The whole content, if it is known. It is never changed, and can be sent again after a redirect. */
  readonly bytes: Uint8Array | undefined;
  /** The text, Blob or form that the script gave, which a mock dispatcher is shown. */
  source: unknown;
  #pieces: Pieces | undefined;
  #stream: ReadableStream | undefined;
  #taken = false;

  constructor(content: Uint8Array | Pieces | ReadableStream) {
    if (content instanceof ReadableStream) this.#stream = content;
    else if (isUint8Array(content)) this.bytes = content;
    else this.#pieces = content;
  }

  get stream(): ReadableStream {
    if (this.#stream) return this.#stream;
    if (!this.#taken) this.#stream = streamOf(this.#pieces ?? onePiece(this.bytes as Uint8Array));
    else {
      this.#stream = streamOf(onePiece(new Uint8Array()));
      this.#stream.getReader().cancel();
    }
    this.#pieces?.streamed?.(this.#stream);
    return this.#stream;
  }

  get used(): boolean {
    return this.#taken || (this.#stream !== undefined && isDisturbed(this.#stream));
  }

  get unusable(): boolean {
    return this.used || this.#stream?.locked === true;
  }

  /** Uses the body up. */
  take(acceptsText = false): Pieces {
    this.#taken = true;
    if (this.#stream) return piecesOfStream(this.#stream, acceptsText);
    return this.#pieces ?? onePiece(this.bytes as Uint8Array);
  }

  /** Uses the body up, and returns another with its content. */
  transfer(): Body {
    const pieces = this.take(true);
    return new Body(this.bytes ?? pieces).from(this.source);
  }

  clone(): Body {
    if (this.bytes) return new Body(this.bytes).from(this.source);
    const [kept, given] = this.stream.tee();
    this.#stream = kept;
    this.#pieces?.streamed?.(kept);
    return new Body(given);
  }

  from(source: unknown): this {
    this.source = source;
    return this;
  }
}

/** Converts what a script gave as a body, and tells the Content-Type that it implies. */
export function extractBody(given: unknown): [body: Body, type?: string] {
  if (given instanceof ReadableStream) {
    if (given.locked || isDisturbed(given))
      throw new TypeError('Response body object should not be disturbed or locked');
    return [new Body(given)];
  }
  if (given instanceof FormData || given instanceof Blob) {
    const blob = given instanceof Blob ? given : encodeMultipart(given);
    return [new Body(bytesOfBlob(blob)).from(given), blob.type || undefined];
  }
  if (ArrayBuffer.isView(given) || isAnyArrayBuffer(given)) return [new Body(new Uint8Array(bytesOf(given)))];
  if (typeof given === 'object' && Symbol.asyncIterator in (given as object)) {
    if (isDisturbed(given)) throw new TypeError('Response body object should not be disturbed or locked');
    return [new Body(piecesOfIterable(given as AsyncIterable<Uint8Array>))];
  }
  const type = given instanceof URLSearchParams ? 'application/x-www-form-urlencoded' : 'text/plain';
  const text = `${given}`;
  return [new Body(toBytes(text, UTF8)).from(text), `${type};charset=UTF-8`];
}
