import { invalidArgType } from '../../errors.ts';
import { checkInternalUse, defineInterface, internalUse, invalidState } from '../interface.ts';
import type { ByteFeed } from './byte-feed.ts';
import type { Feed } from './readable-core.ts';

export function checkView(value: unknown, name: string): asserts value is ArrayBufferView {
  if (!ArrayBuffer.isView(value)) throw invalidArgType(name, 'an instance of Buffer, TypedArray, or DataView', value);
}

function checkOpen(feed: Feed): void {
  if (!feed.open) throw invalidState('Controller is already closed');
}

function checkBytesOpen(feed: Feed): void {
  if (feed.stream.state !== 'readable' && !feed.closeRequested) throw invalidState('ReadableStream is already closed');
  checkOpen(feed);
}

export class ReadableStreamDefaultController {
  #feed: Feed;

  constructor(token: typeof internalUse, feed: Feed) {
    checkInternalUse(token);
    this.#feed = feed;
  }

  get desiredSize(): number | null {
    return this.#feed.desiredSize;
  }

  close(): void {
    checkOpen(this.#feed);
    this.#feed.close();
  }

  enqueue(chunk?: unknown): void {
    checkOpen(this.#feed);
    this.#feed.enqueue(chunk);
  }

  error(error?: unknown): void {
    this.#feed.stream.fail(error);
  }
}

export class ReadableStreamBYOBRequest {
  #feed: ByteFeed;
  #offer: { view: Uint8Array | null };

  constructor(token: typeof internalUse, feed: ByteFeed, offer: { view: Uint8Array | null }) {
    checkInternalUse(token);
    this.#feed = feed;
    this.#offer = offer;
  }

  get view(): Uint8Array | null {
    return this.#offer.view;
  }

  respond(bytesWritten: number): void {
    this.#check(this.#offer.view);
    this.#feed.respond(bytesWritten);
  }

  respondWithNewView(view: ArrayBufferView): void {
    checkView(view, 'view');
    this.#check(view);
    this.#feed.respond(view.byteLength, view);
  }

  #check(view: ArrayBufferView | null): void {
    if (!view || !this.#offer.view) throw invalidState('This BYOB request has been invalidated');
    if ((view.buffer as ArrayBuffer).detached) throw invalidState('Viewed ArrayBuffer is detached');
  }
}

export class ReadableByteStreamController {
  #feed: ByteFeed;

  constructor(token: typeof internalUse, feed: ByteFeed) {
    checkInternalUse(token);
    this.#feed = feed;
  }

  get byobRequest(): ReadableStreamBYOBRequest | null {
    const offer = this.#feed.currentOffer();
    if (!offer) return null;
    offer.holder ??= new ReadableStreamBYOBRequest(internalUse, this.#feed, offer);
    return offer.holder as ReadableStreamBYOBRequest;
  }

  get desiredSize(): number | null {
    return this.#feed.desiredSize;
  }

  close(): void {
    checkBytesOpen(this.#feed);
    this.#feed.close();
  }

  enqueue(chunk: ArrayBufferView): void {
    checkView(chunk, 'buffer');
    if (chunk.byteLength === 0) throw invalidState('chunk ArrayBuffer is zero-length or detached');
    checkBytesOpen(this.#feed);
    this.#feed.enqueue(chunk);
  }

  error(error?: unknown): void {
    this.#feed.stream.fail(error);
  }
}

defineInterface(ReadableStreamDefaultController, () => ({}));
defineInterface(ReadableByteStreamController, () => ({}));
defineInterface(ReadableStreamBYOBRequest, ({ view }) => ({ view }));
