// http.OutgoingMessage: the writable side of a request or a response. It queues what is written until it
// has a socket. Its underscored members have the names that packages use.

import { Buffer } from '../buffer/buffer.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { captureRejectionSymbol, initEmitter } from '../events/emitter.ts';
import { nextTick } from '../loop.ts';
import { type Socket, writeAtOnce } from '../net/socket.ts';
import { getDefaultHighWaterMark } from '../stream/base.ts';
import { alreadyDestroyed, notImplemented, nullChunk, streamError } from '../stream/errors.ts';
import type { Callback } from '../stream/types.ts';
import { isUint8Array } from '../types.ts';
import { composeHead, fields, linesOf, toFields, WithHeaders } from './headers.ts';
import { validateHeaderName, validateHeaderValue } from './syntax.ts';

type Data = string | Uint8Array;
type Encoding = string | null | undefined;

/** A socket, with the message that may write to it now. */
export type HttpSocket = Socket & { _httpMessage?: OutgoingMessage | null };

export interface OutgoingOptions {
  highWaterMark?: number;
  rejectNonStandardBodyWrites?: boolean;
}

const sizeOf = (data: Data, encoding: Encoding): number =>
  typeof data === 'string' ? Buffer.byteLength(data, encoding ?? undefined) : data.byteLength;

function refuse(message: OutgoingMessage, error: Error, callback: Callback | undefined): false {
  const emits = !message.destroyed;
  nextTick(() => {
    callback?.(error);
    if (emits && !message._closed) message.emit('error', error);
  });
  return false;
}

function checkLength(message: OutgoingMessage, isEnd: boolean): void {
  const { _contentLength: declared, _bodyBytes: written } = message;
  if (declared === null || !message._hasBody || message.chunkedEncoding) return;
  if (isEnd ? written === declared : written <= declared) return;
  const text = `Response body's content-length of ${written} byte(s) does not match the content-length of`;
  throw nodeError(Error, 'ERR_HTTP_CONTENT_LENGTH_MISMATCH', `${text} ${declared} byte(s) set in header`);
}

/** Fixes the head before a piece of the body, and returns whether that piece is to be sent. */
function prepare(message: OutgoingMessage, data: Data, encoding: Encoding, isEnd: boolean): boolean {
  if (!message._header) {
    if (isEnd) message._contentLength = sizeOf(data, encoding);
    message._implicitHeader();
  }
  if (message.strictContentLength) {
    message._bodyBytes += sizeOf(data, encoding);
    checkLength(message, isEnd);
  }
  if (message._hasBody || !message._options?.rejectNonStandardBodyWrites || data.length === 0) return message._hasBody;
  const text = 'Adding content for this request method or response status is not allowed.';
  throw nodeError(Error, 'ERR_HTTP_BODY_NOT_ALLOWED', text);
}

function checkChunk(chunk: unknown): asserts chunk is Data {
  if (typeof chunk === 'string' || isUint8Array(chunk)) return;
  throw chunk === null
    ? nullChunk()
    : invalidArgType('chunk', 'of type string or an instance of Buffer or Uint8Array', chunk);
}

function sendBody(message: OutgoingMessage, data: Data, encoding: Encoding, callback?: Callback): boolean {
  if (!message.chunkedEncoding || data.length === 0) return message._send(data, encoding, callback);
  message._send(`${sizeOf(data, encoding).toString(16)}\r\n`, 'latin1');
  message._send(data, encoding);
  return message._send('\r\n', 'latin1', callback);
}

function ownSocket(message: OutgoingMessage): HttpSocket | undefined {
  const { socket } = message;
  return socket?._httpMessage === message && socket.writable ? socket : undefined;
}

function sendQueued(message: OutgoingMessage, socket: Socket): boolean {
  let hasRoom = true;
  const queue = message.outputData;
  message.outputData = [];
  message.outputSize = 0;
  socket.cork();
  for (const { data, encoding, callback } of queue) hasRoom = socket.write(data, encoding, callback);
  socket.uncork();
  return hasRoom;
}

/** Most messages are ended in one call, and then leave in one write. */
function sendWhole(message: OutgoingMessage, body: Data, encoding: Encoding, done: Callback): boolean {
  const socket = ownSocket(message);
  const isPlain = !message._headerSent && !message.chunkedEncoding && message.outputData.length === 0;
  if (!socket || !isPlain || (encoding && encoding !== 'utf8' && typeof body === 'string')) return false;
  message._headerSent = writeAtOnce(socket, message._header as string, body, done);
  return message._headerSent;
}

function sendEnd(message: OutgoingMessage, body: Data, encoding: Encoding): void {
  const { socket } = message;
  const done = (): void => {
    if (!message.socket?._hadError) message.emit('finish');
  };
  if (sendWhole(message, body, encoding, done)) return;
  socket?.cork?.();
  if (body.length > 0) sendBody(message, body, encoding);
  if (message._hasBody && message.chunkedEncoding) message._send(`0\r\n${message._trailer}\r\n`, 'latin1', done);
  else if (!message._headerSent || message.writableLength > 0) message._send('', 'latin1', done);
  else nextTick(done);
  if (socket?._writableState) socket._writableState.corked = 1;
  socket?.uncork?.();
}

class OutgoingMethods extends WithHeaders {
  declare writable: boolean;
  declare destroyed: boolean;
  declare finished: boolean;
  declare strictContentLength: boolean;
  declare socket: HttpSocket | null;
  declare outputData: { data: Data; encoding: Encoding; callback: Callback | undefined }[];
  declare outputSize: number;
  declare _headerSent: boolean;
  declare _trailer: string;
  declare _closed: boolean;
  declare _corks: number;
  declare _needsDrain: boolean;
  declare _bodyBytes: number;
  declare _error: unknown;
  declare _options: OutgoingOptions | undefined;

  get connection(): Socket | null {
    return this.socket;
  }

  set connection(socket: Socket | null) {
    this.socket = socket;
  }

  get closed(): boolean {
    return this._closed;
  }

  get errored(): unknown {
    return this._error;
  }

  get writableEnded(): boolean {
    return this.finished;
  }

  get writableFinished(): boolean {
    return this.finished && this.writableLength === 0;
  }

  get writableLength(): number {
    return this.outputSize + (this.socket?.writableLength ?? 0);
  }

  get writableCorked(): number {
    return this._corks;
  }

  get writableNeedDrain(): boolean {
    return this._needsDrain && !this.destroyed && !this.finished;
  }

  get writableHighWaterMark(): number {
    return this.socket?.writableHighWaterMark ?? this._options?.highWaterMark ?? getDefaultHighWaterMark();
  }

  get writableObjectMode(): boolean {
    return false;
  }

  _implicitHeader(): void {
    throw notImplemented('_implicitHeader()');
  }

  _storeHeader(firstLine: string, headers?: object | null): void {
    this._headerSent = false;
    if (composeHead(this, firstLine, headers)) this._send('');
  }

  _send(data: Data, encoding?: Encoding, callback?: Callback): boolean {
    if (this._headerSent || !this._header) return this._writeRaw(data, encoding, callback);
    this._headerSent = true;
    if (data.length === 0) return this._writeRaw(this._header, 'latin1', callback);
    this._writeRaw(this._header, 'latin1');
    return this._writeRaw(data, encoding, callback);
  }

  _writeRaw(data: Data, encoding?: Encoding, callback?: Callback): boolean {
    if (this.socket?.destroyed) return false;
    const socket = ownSocket(this);
    if (socket) {
      if (this.outputData.length > 0) sendQueued(this, socket);
      return socket.write(data, encoding, callback);
    }
    this.outputData.push({ data, encoding, callback });
    this.outputSize += data.length;
    return this.outputSize < this.writableHighWaterMark;
  }

  /** Sends what was written before the message had its socket. */
  _flush(): void {
    const { socket } = this;
    if (!socket?.writable) return;
    const hasRoom = this.outputData.length === 0 || sendQueued(this, socket);
    if (this.finished) this._finish();
    else if (hasRoom) this._drained();
  }

  /** The whole message has been given to the socket. */
  _finish(): void {
    this.emit('prefinish');
  }

  _drained(): void {
    if (!this._needsDrain || this.finished) return;
    this._needsDrain = false;
    this.emit('drain');
  }

  addTrailers(headers: object): void {
    const lines = toFields(headers).map(([name, value]) => {
      const key = validateHeaderName(name, 'Trailer name');
      validateHeaderValue(name, value, 'trailer');
      return linesOf(this, key, name, value);
    });
    this._trailer = lines.join('');
  }

  flushHeaders(): void {
    if (!this._header) this._implicitHeader();
    this._send('');
  }

  setTimeout(msecs: number, callback?: () => void): this {
    if (callback) this.on('timeout', callback);
    if (this.socket) this.socket.setTimeout(msecs);
    else this.once('socket', (socket: Socket) => socket.setTimeout(msecs));
    return this;
  }

  cork(): void {
    this._corks++;
    this.socket?.cork();
  }

  uncork(): void {
    if (this._corks > 0) this._corks--;
    this.socket?.uncork();
  }

  write(chunk: unknown, second?: Encoding | Callback, third?: Callback): boolean {
    const encoding = typeof second === 'function' ? undefined : second;
    const given = typeof second === 'function' ? second : third;
    const callback = typeof given === 'function' ? given : undefined;
    checkChunk(chunk);
    if (this.finished) return refuse(this, streamError('ERR_STREAM_WRITE_AFTER_END'), callback);
    if (this.destroyed) return refuse(this, alreadyDestroyed('write'), callback);
    if (!prepare(this, chunk, encoding, false)) {
      if (callback) nextTick(callback);
      return true;
    }
    const { socket } = this;
    if (socket?.cork && !socket.writableCorked) {
      socket.cork();
      nextTick(() => socket.uncork());
    }
    const hasRoom = sendBody(this, chunk, encoding, callback);
    this._needsDrain ||= !hasRoom;
    return hasRoom;
  }

  end(first?: unknown, second?: Encoding | Callback, third?: Callback): this {
    const body = (typeof first !== 'function' && first) || '';
    const encoding = typeof second === 'function' ? undefined : second;
    const given = typeof first === 'function' ? first : typeof second === 'function' ? second : third;
    const callback = typeof given === 'function' ? (given as Callback) : undefined;
    if (this.finished) {
      if (body) refuse(this, streamError('ERR_STREAM_WRITE_AFTER_END'), callback);
      else if (callback && !this.writableFinished) this.once('finish', callback);
      else callback?.(nodeError(Error, 'ERR_STREAM_ALREADY_FINISHED', 'Cannot call end after a stream was finished'));
      return this;
    }
    checkChunk(body);
    const sendsBody = !(this.destroyed && body) && prepare(this, body, encoding, true);
    if (callback) this.once('finish', callback);
    if (!this.destroyed) sendEnd(this, sendsBody ? body : '', encoding);
    this._corks = 0;
    this.finished = true;
    if (this.outputData.length === 0 && this.socket?._httpMessage === this) this._finish();
    return this;
  }

  destroy(error?: unknown): this {
    if (this.destroyed) return this;
    this.destroyed = true;
    this._error = error;
    if (this.socket) this.socket.destroy(error);
    else this.once('socket', (socket: Socket) => socket.destroy(error));
    return this;
  }

  override pipe<T>(): T {
    this.emit('error', streamError('ERR_STREAM_CANNOT_PIPE'));
    return undefined as T;
  }

  [captureRejectionSymbol](error: unknown): void {
    this.destroy(error);
  }
}

export function initOutgoing(self: OutgoingMessage, options?: OutgoingOptions): void {
  initEmitter(self);
  self.outputData = [];
  self.outputSize = self._corks = self._bodyBytes = self._keepAliveTimeout = 0;
  self.writable = self.shouldKeepAlive = self.useChunkedEncodingByDefault = self._hasBody = true;
  self.destroyed = self.finished = self.chunkedEncoding = self.sendDate = self.strictContentLength = false;
  self._last = self._headerSent = self._closed = self._needsDrain = false;
  self.socket = self._header = self._contentLength = self._error = self[fields] = null;
  self._trailer = '';
  self._options = options;
}

export type OutgoingMessage = OutgoingMethods;
export const OutgoingMessage = callable('OutgoingMessage', OutgoingMethods, initOutgoing);

// Node has these methods on one prototype, right above Stream's, and packages copy or wrap them there.
for (const [name, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(WithHeaders.prototype))) {
  if (name === 'constructor') continue;
  Object.defineProperty(OutgoingMessage.prototype, name, { ...descriptor, enumerable: 'value' in descriptor });
}
Object.setPrototypeOf(OutgoingMessage.prototype, Object.getPrototypeOf(WithHeaders.prototype));
Object.setPrototypeOf(OutgoingMessage, Object.getPrototypeOf(WithHeaders));
