// http.IncomingMessage: a request that a server has received, or a response that a client has.

import { callable } from '../events/callable.ts';
import { nextTick } from '../loop.ts';
import type { Socket } from '../net/socket.ts';
import { Readable } from '../stream/readable.ts';
import type { Callback } from '../stream/types.ts';
import { AbortController, type AbortSignal } from '../web/abort.ts';
import type { Head } from './parser.ts';

type Fields = Record<string, string | string[]>;

/** A socket whose server has paused it, since responses are piling up. */
export type Throttled = Socket & { _paused?: boolean };

/** Of these, only the first value counts. */
const singular = new Set([
  ...['age', 'authorization', 'content-length', 'content-type', 'etag', 'expires', 'from', 'host'],
  ...['if-modified-since', 'if-unmodified-since', 'last-modified', 'location', 'max-forwards'],
  ...['proxy-authorization', 'referer', 'retry-after', 'server', 'user-agent'],
]);

function distinct(raw: string[]): Record<string, string[]> {
  const fields: Record<string, string[]> = Object.create(null);
  for (let i = 0; i < raw.length; i += 2) {
    const key = raw[i].toLowerCase();
    fields[key] ??= [];
    fields[key].push(raw[i + 1]);
  }
  return fields;
}

function combined(raw: string[], joinsAll: boolean): Fields {
  const fields: Fields = {};
  for (let i = 0; i < raw.length; i += 2) {
    const key = raw[i].toLowerCase();
    const value = raw[i + 1];
    const known = fields[key];
    if (key === 'set-cookie') fields[key] = known === undefined ? [value] : [...known, value];
    else if (typeof known !== 'string') fields[key] = value;
    else if (joinsAll || !singular.has(key)) fields[key] = known + (key === 'cookie' ? '; ' : ', ') + value;
  }
  return fields;
}

/** The views of the raw headers and trailers that have been made or assigned. */
const madeHeaders = Symbol('kHeaders');
const otherViews = Symbol('views');
const closing = Symbol('signal');

class IncomingMethods extends Readable {
  declare socket: Throttled | null;
  declare client: Socket | null;
  declare httpVersion: string | null;
  declare httpVersionMajor: number | null;
  declare httpVersionMinor: number | null;
  declare complete: boolean;
  declare aborted: boolean;
  declare upgrade: boolean | null;
  declare url: string;
  declare method: string | null;
  declare statusCode: number | null;
  declare statusMessage: string | null;
  declare rawHeaders: string[];
  declare rawTrailers: string[];
  declare joinDuplicateHeaders: boolean;
  /** Whether the script has begun to read the body, and whether the body is thrown away. */
  declare _consuming: boolean;
  declare _dumped: boolean;
  declare [closing]: AbortSignal | undefined;
  declare [madeHeaders]: Fields | undefined;
  declare [otherViews]: Record<string, Fields> | undefined;

  get headers(): Fields {
    this[madeHeaders] ??= combined(this.rawHeaders ?? [], this.joinDuplicateHeaders);
    return this[madeHeaders];
  }

  set headers(value: Fields) {
    this[madeHeaders] = value;
  }

  get signal(): AbortSignal {
    if (this[closing] === undefined) {
      const controller = new AbortController();
      if (this.destroyed) controller.abort();
      else this.once('close', () => controller.abort());
      this[closing] = controller.signal;
    }
    return this[closing];
  }

  get connection(): Socket | null {
    return this.socket;
  }

  set connection(socket: Socket | null) {
    this.socket = socket;
  }

  setTimeout(msecs: number, callback?: () => void): this {
    if (callback) this.on('timeout', callback);
    this.socket?.setTimeout(msecs);
    return this;
  }

  _dump(): void {
    if (this._dumped) return;
    this._dumped = true;
    if (this._events.data !== undefined) this.removeAllListeners('data');
    this.resume();
  }

  override _read(): void {
    const { socket } = this;
    this._consuming = true;
    if (socket?.readable && !socket._paused && !socket.readableFlowing) socket.resume();
  }

  override _destroy(error: unknown, callback: Callback): void {
    if (!this._readableState.endEmitted || !this.complete) {
      this.aborted = true;
      this.emit('aborted');
      if (this.socket && !this.socket.destroyed) {
        this.socket.destroy?.(error);
        nextTick(() => nextTick(finishDestroying, this, error, callback)); // The socket's own error comes first.
        return;
      }
    }
    nextTick(finishDestroying, this, error, callback);
  }
}

/** A message that is cut short does not throw an uncaught exception. */
function finishDestroying(message: IncomingMessage, error: unknown, callback: Callback): void {
  callback(error && message.listenerCount('error') > 0 ? error : undefined);
}

for (const [key, make] of Object.entries<(message: IncomingMessage) => Fields>({
  headersDistinct: (message) => distinct(message.rawHeaders),
  trailers: (message) => combined(message.rawTrailers, message.joinDuplicateHeaders),
  trailersDistinct: (message) => distinct(message.rawTrailers),
})) {
  function set(this: IncomingMessage, value: Fields): void {
    this[otherViews] = { ...this[otherViews], [key]: value };
  }
  function get(this: IncomingMessage): Fields {
    const view = this[otherViews]?.[key] ?? make(this);
    // Trailers may be read before they have come.
    if (key === 'headersDistinct' || this.complete) set.call(this, view);
    return view;
  }
  Object.defineProperty(IncomingMethods.prototype, key, { get, set, configurable: true });
}

export type IncomingMessage = IncomingMethods;
export const IncomingMessage = callable('IncomingMessage', IncomingMethods, (self, socket?: Socket) => {
  Readable.call(self);
  self.socket = socket as Socket;
  self.httpVersionMajor = self.httpVersionMinor = self.httpVersion = null;
  self.complete = false;
  self.rawHeaders = [];
  self.rawTrailers = [];
  self.joinDuplicateHeaders = self.aborted = false;
  self.upgrade = null;
  self.url = '';
  self.method = self.statusCode = self.statusMessage = null;
  self.client = socket as Socket;
  self._consuming = self._dumped = false;
  self[madeHeaders] = undefined;
});

/** Copies into a message what the heads of requests and responses have in common. */
export function fillHead(message: IncomingMessage, head: Head): void {
  message.upgrade = head[3];
  message.httpVersionMajor = head[4];
  message.httpVersionMinor = head[5];
  message.httpVersion = head[4] === 1 && head[5] === 1 ? '1.1' : `${head[4]}.${head[5]}`;
  message.rawHeaders = head[8];
}

export function endBody(message: IncomingMessage, trailers: string[] | undefined): void {
  message.complete = true;
  if (trailers !== undefined) message.rawTrailers = trailers;
  message.push(null);
}
