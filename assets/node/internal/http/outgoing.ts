// The headers and the writable side of a message. Where its bytes go is up to a subclass.

import { Buffer } from '../buffer/buffer.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { nextTick } from '../loop.ts';
import { getDefaultHighWaterMark, Stream } from '../stream/base.ts';
import type { Callback } from '../stream/types.ts';
import { alreadyDestroyed, notImplemented, nullChunk, streamError } from '../stream/errors.ts';
import { isUint8Array } from '../types.ts';
import { unsupported } from '../unsupported.ts';
import { validateString } from '../validators.ts';
import type { Socket } from './socket.ts';
import { validateHeaderName, validateHeaderValue } from './syntax.ts';

export interface Outbox {
  headers: Map<string, [name: string, value: unknown]>;
  /** Written and not yet sent. */
  queue: { bytes: Uint8Array; callback: Callback | undefined }[];
  queued: number;
  /** The length of the body, if all of it was given to end(). */
  length: number | undefined;
  headSent: boolean;
  flushed: boolean;
  needsDrain: boolean;
  closed: boolean;
  errored: unknown;
  /** Called when there is more to send. */
  wake(): void;
}

export const outbox = Symbol('outbox');

function checkUnsent(message: OutgoingMessage, verb: string): void {
  if (!message.headersSent) return;
  throw nodeError(Error, 'ERR_HTTP_HEADERS_SENT', `Cannot ${verb} headers after they are sent to the client`);
}

function keyOf(name: unknown): string {
  validateString(name, 'name');
  return name.toLowerCase();
}

function toBytes(chunk: unknown, encoding: unknown): Uint8Array {
  if (chunk === null) throw nullChunk();
  if (typeof chunk === 'string') return Buffer.from(chunk, typeof encoding === 'string' ? encoding : undefined);
  if (isUint8Array(chunk)) return chunk;
  throw invalidArgType('chunk', 'of type string or an instance of Buffer or Uint8Array', chunk);
}

const callbackIn = (...args: unknown[]) => args.find((each) => typeof each === 'function') as Callback | undefined;

function refuseWrite(message: OutgoingMessage, callback: Callback | undefined): false {
  const error = message.finished ? streamError('ERR_STREAM_WRITE_AFTER_END') : alreadyDestroyed('write');
  const emits = !message.destroyed;
  nextTick(() => {
    callback?.(error);
    if (emits && !message.closed) message.emit('error', error);
  });
  return false;
}

class OutgoingMethods extends Stream {
  declare writable: boolean;
  declare destroyed: boolean;
  declare finished: boolean;
  declare socket: Socket | null;
  declare writableCorked: number;
  declare [outbox]: Outbox;

  get connection(): Socket | null {
    return this.socket;
  }

  get headersSent(): boolean {
    return this[outbox].headSent;
  }

  get closed(): boolean {
    return this[outbox].closed;
  }

  get errored(): unknown {
    return this[outbox].errored;
  }

  get writableEnded(): boolean {
    return this.finished;
  }

  get writableFinished(): boolean {
    return this[outbox].flushed;
  }

  get writableLength(): number {
    return this[outbox].queued;
  }

  get writableNeedDrain(): boolean {
    return this[outbox].needsDrain && !this.destroyed && !this.finished;
  }

  get writableHighWaterMark(): number {
    return getDefaultHighWaterMark();
  }

  get writableObjectMode(): boolean {
    return false;
  }

  setHeader(name: string, value: unknown): this {
    checkUnsent(this, 'set');
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this[outbox].headers.set(name.toLowerCase(), [name, value]);
    return this;
  }

  setHeaders(headers: Map<string, unknown>): this {
    checkUnsent(this, 'set');
    if (Array.isArray(headers) || typeof headers?.keys !== 'function' || typeof headers.get !== 'function') {
      throw invalidArgType('headers', 'an instance of Headers or Map', headers);
    }
    for (const [name, pairs] of Map.groupBy(headers, (pair) => pair[0])) {
      this.setHeader(name, name === 'set-cookie' ? pairs.flatMap((pair) => pair[1]) : pairs[0][1]);
    }
    return this;
  }

  appendHeader(name: string, value: unknown): this {
    checkUnsent(this, 'append');
    validateHeaderName(name);
    validateHeaderValue(name, value);
    const known = this[outbox].headers.get(name.toLowerCase());
    return known ? this.setHeader(known[0], [known[1], value].flat()) : this.setHeader(name, value);
  }

  getHeader(name: string): unknown {
    return this[outbox].headers.get(keyOf(name))?.[1];
  }

  getHeaderNames(): string[] {
    return [...this[outbox].headers.keys()];
  }

  getRawHeaderNames(): string[] {
    return Array.from(this[outbox].headers.values(), ([name]) => name);
  }

  getHeaders(): Record<string, unknown> {
    const headers = Object.create(null);
    for (const [key, [, value]] of this[outbox].headers) headers[key] = value;
    return headers;
  }

  hasHeader(name: string): boolean {
    return this[outbox].headers.has(keyOf(name));
  }

  removeHeader(name: string): void {
    const key = keyOf(name);
    checkUnsent(this, 'remove');
    this[outbox].headers.delete(key);
  }

  addTrailers(): never {
    return unsupported('http.OutgoingMessage.addTrailers');
  }

  flushHeaders(): void {
    this[outbox].headSent = true;
    this[outbox].wake();
  }

  cork(): void {
    this.writableCorked++;
  }

  uncork(): void {
    if (this.writableCorked > 0 && --this.writableCorked === 0) this[outbox].wake();
  }

  write(chunk: unknown, encoding?: unknown, last?: unknown): boolean {
    const [box, bytes, callback] = [this[outbox], toBytes(chunk, encoding), callbackIn(encoding, last)];
    if (this.finished || this.destroyed) return refuseWrite(this, callback);
    box.queue.push({ bytes, callback });
    box.queued += bytes.length;
    box.needsDrain ||= box.queued >= this.writableHighWaterMark;
    this.flushHeaders();
    return !box.needsDrain;
  }

  end(chunk?: unknown, encoding?: unknown, last?: unknown): this {
    const [box, callback] = [this[outbox], callbackIn(chunk, encoding, last)];
    const hasChunk = Boolean(chunk) && chunk !== callback;
    if (this.finished) {
      if (hasChunk) refuseWrite(this, callback);
      else if (box.flushed)
        callback?.(nodeError(Error, 'ERR_STREAM_ALREADY_FINISHED', 'Cannot call end after a stream was finished'));
      else if (callback) this.once('finish', callback);
      return this;
    }
    const isWhole = !box.headSent;
    if (hasChunk) this.write(chunk, encoding);
    if (isWhole) box.length = box.queued;
    if (callback) this.once('finish', callback);
    this.finished = true;
    this.writableCorked = 0;
    this.flushHeaders();
    return this;
  }

  override pipe(): never {
    throw streamError('ERR_STREAM_CANNOT_PIPE');
  }
}

export function initOutgoing(self: OutgoingMessage): void {
  Stream.call(self);
  const box: Outbox = {
    headers: new Map(),
    queue: [],
    queued: 0,
    length: undefined,
    headSent: false,
    flushed: false,
    needsDrain: false,
    closed: false,
    errored: null,
    wake() {
      throw notImplemented('_implicitHeader()');
    },
  };
  Object.defineProperty(self, outbox, { value: box });
  Object.assign(self, { writable: true, destroyed: false, finished: false, socket: null, writableCorked: 0 });
}

export type OutgoingMessage = OutgoingMethods;
export const OutgoingMessage = callable('OutgoingMessage', OutgoingMethods, initOutgoing);
