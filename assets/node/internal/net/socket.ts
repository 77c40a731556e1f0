// net.Socket. How bytes pass is in link.ts and connection.ts.

import { report } from './channels.ts';
import { setImmediate } from '../../timers.ts';
import { Buffer } from '../buffer/buffer.ts';
import { nodeError, outOfRange } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { nextTick, queueCompletion } from '../loop.ts';
import { Duplex, type DuplexOptions } from '../stream/duplex.ts';
import type { Callback } from '../stream/types.ts';
import { unsupported } from '../unsupported.ts';
import { validateFunction, validateNumber } from '../validators.ts';
import { type Connection, largestWrite } from './connection.ts';
import { dial, readPlace } from './dial.ts';
import { asSystemError } from './errors.ts';
import { familyOf } from './ip.ts';
import { Link, link, type OwnBuffer, socketClosed } from './link.ts';

export interface SocketOptions extends DuplexOptions {
  fd?: number;
  onread?: OwnBuffer;
  timeout?: number;
}

/** What a socket knows of the server that accepted it. */
export interface Acceptor {
  _forgetConnection(): void;
}

type Data = Uint8Array | string;

export function validateTimeout(value: unknown, name: string): asserts value is number {
  validateNumber(value, name);
  if (value < 0 || !Number.isFinite(value)) throw outOfRange(name, 'a non-negative finite number', value);
}

const isUTF8 = (encoding: string): boolean => encoding === 'utf8' || encoding === 'utf-8';

const toBytes = (chunk: unknown, encoding: string): Uint8Array =>
  typeof chunk === 'string' ? Buffer.from(chunk, encoding) : (chunk as Uint8Array);

function send(socket: Socket, data: Data, callback: Callback): void {
  const own = socket[link];
  if (own.isOpen) {
    own.touch();
    (own.connection as Connection).write(data, callback);
  } else own.whenOpen((error) => (error ? callback(error) : send(socket, data, callback)));
}

/**
 * Writes a head in Latin-1 and then bytes or UTF-8 past the stream's machinery, if nothing could tell the
 * difference. It returns false, having done nothing, otherwise.
 */
export function writeAtOnce(socket: Socket, head: string, data: Data, callback: Callback): boolean {
  const own = socket[link];
  if (!own?.isOpen || socket.write !== write || socket._write !== writeChunk || data.length > largestWrite)
    return false;
  const state = socket._writableState;
  if (state.length > 0 || state.writing || state.corked > 0) return false;
  own.touch();
  try {
    const rest = (own.connection as Connection).offer(data, head);
    if (rest === undefined) nextTick(callback);
    else socket.write(rest, callback);
  } catch (error) {
    socket.destroy(asSystemError(error));
  }
  return true;
}

/** Gives a socket a connection that is open already. */
export function adopt(socket: Socket, connection: Connection): void {
  socket._handle = connection;
  socket[link].attach(connection);
  socket[link].open();
}

function announceConnection(socket: Socket): void {
  const own = socket[link];
  socket.connecting = false;
  if (own.secure) own.secure();
  else own.open();
  socket.emit('connect');
  socket.emit('ready');
  if (!socket.isPaused()) socket.read(0);
}

function writeAfterPeerEnded(this: Socket, chunk: unknown, encoding?: string | Callback | null, last?: Callback) {
  if (!this.writableEnded) return write.call(this, chunk, encoding, last);
  const callback = typeof encoding === 'function' ? encoding : last;
  const error = Object.assign(new Error('This socket has been ended by the other party'), { code: 'EPIPE' });
  if (typeof callback === 'function') nextTick(callback, error);
  this.destroy(error);
  return false;
}

function onPeerEnded(this: Socket): void {
  if (!this.allowHalfOpen) this.write = writeAfterPeerEnded;
}

/** The handle of a socket until its dial begins. Some mocks take over the one that Node has at this point. */
class Undialled {
  ref(): void {}
  unref(): void {}

  set connect(_: unknown) {
    unsupported("mocking a socket's private handle, as nock and msw do,");
  }
}

class SocketMethods extends Duplex {
  declare connecting: boolean;
  declare timeout: number | undefined;
  declare server: Acceptor | null;
  declare _server: Acceptor | null;
  declare _handle: Connection | null;
  declare _host: string | null;
  declare _hadError: boolean;
  declare [link]: Link;

  get pending(): boolean {
    return !this._handle || this.connecting;
  }

  get readyState(): string {
    if (this.connecting) return 'opening';
    if (this.readable) return this.writable ? 'open' : 'readOnly';
    return this.writable ? 'writeOnly' : 'closed';
  }

  get bufferSize(): number | undefined {
    return this._handle ? this.writableLength : undefined;
  }

  get bytesRead(): number {
    return this[link]?.connection?.bytesRead ?? 0;
  }

  get bytesWritten(): number {
    return (this[link]?.connection?.bytesWritten ?? 0) + (this.destroyed ? 0 : this.writableLength);
  }

  get localAddress(): string | undefined {
    return this._handle?.addresses?.[0];
  }

  get localPort(): number | undefined {
    return this._handle?.addresses?.[1];
  }

  get localFamily(): string | undefined {
    return this.localAddress && familyOf(this.localAddress);
  }

  get remoteAddress(): string | undefined {
    return this[link]?.connection?.addresses[2];
  }

  get remotePort(): number | undefined {
    return this[link]?.connection?.addresses[3];
  }

  get remoteFamily(): string | undefined {
    return this.remoteAddress && familyOf(this.remoteAddress);
  }

  address(): object {
    const { localAddress: address, localFamily: family, localPort: port } = this;
    return address === undefined ? {} : { address, family, port };
  }

  connect(...args: unknown[]): this {
    const [place, callback] = readPlace(args);
    report.dialled(this);
    if (callback) this.once('connect', callback);
    if (place.port === undefined && (place.path === undefined || place.path === null)) {
      throw nodeError(TypeError, 'ERR_MISSING_ARGS', 'The "options" or "port" or "path" argument must be specified');
    }
    if (this.write === writeAfterPeerEnded) this.write = write;
    if (this.destroyed) this._undestroy();
    const own = this[link];
    own.connection?.release();
    this.connecting = own.isOpening = true;
    own.isOpen = own.resets = false;
    this._handle = new Undialled() as unknown as Connection;
    this._host = place.path ? null : (place.host ?? 'localhost');
    const attach = (connection: Connection): void => {
      this._handle = connection;
      own.attach(connection);
    };
    dial({ socket: this, attach, connected: () => announceConnection(this) }, place);
    return this;
  }

  setTimeout(msecs: number, callback?: () => void): this {
    if (this.destroyed) return this;
    validateTimeout(msecs, 'msecs');
    this.timeout = msecs;
    this[link]?.setIdleLimit(msecs);
    if (callback === undefined) return this;
    validateFunction(callback, 'callback');
    return msecs > 0 ? this.once('timeout', callback) : this.removeListener('timeout', callback);
  }

  /** The host's connections always have both of these on. */
  setNoDelay(_enable?: boolean): this {
    return this;
  }

  setKeepAlive(_enable?: boolean, _delay?: number): this {
    return this;
  }

  ref(): this {
    this[link].isReferenced = true;
    this._handle?.ref();
    return this;
  }

  unref(): this {
    this[link].isReferenced = false;
    this._handle?.unref();
    return this;
  }

  override pause(): this {
    if (this[link]?.ownBuffer) this[link].setReading(false);
    return super.pause();
  }

  override resume(): this {
    if (this[link]?.ownBuffer) this[link].setReading(true);
    return super.resume();
  }

  destroySoon(): void {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once('finish', this.destroy);
  }

  resetAndDestroy(): this {
    if (this.connecting) return this.once('connect', () => this.resetAndDestroy());
    this[link].resets = true;
    return this.destroy(this._handle ? undefined : socketClosed());
  }

  override _read(): void {
    this[link].setReading(true);
  }

  override _write(chunk: unknown, encoding: string, callback: Callback): void {
    send(this, isUTF8(encoding) ? (chunk as string) : toBytes(chunk, encoding), callback);
  }

  override _final(callback: Callback): void {
    const own = this[link];
    if (own.isOpening) own.whenOpen((error) => error || this._final(callback));
    else if (!own.isOpen) callback();
    else {
      own.connection?.end();
      queueCompletion(callback);
    }
  }

  override _destroy(error: unknown, callback: Callback): void {
    const hadConnection = this.connecting || this._handle !== null;
    const finishClosing = this[link].close();
    this.connecting = false;
    this._handle = null;
    callback(error);
    // Closing a connection takes Node until the end of the loop's turn.
    (hadConnection ? setImmediate : nextTick)(() => {
      finishClosing();
      if (hadConnection) this.emit('close', Boolean(error));
      else this.emit('close');
    });
    this._server?._forgetConnection();
    this._server = null;
  }
}

SocketMethods.prototype._writev = function (this: Socket, writes, callback) {
  send(this, Buffer.concat(writes.map(({ chunk, encoding }) => toBytes(chunk, encoding))), callback);
};

const { write, _write: writeChunk } = SocketMethods.prototype;

export function initSocket(self: Socket, given?: SocketOptions | number): void {
  const options = typeof given === 'number' ? { fd: given } : (given ?? {});
  if (options.fd !== undefined) unsupported('a net.Socket on a file descriptor');
  const { highWaterMark, readableHighWaterMark, writableHighWaterMark, onread } = options;
  self.connecting = self._hadError = false;
  self._handle = self._host = self.server = self._server = null;
  Object.defineProperty(self, link, { value: new Link(self), configurable: true });
  if (typeof onread?.callback === 'function') self[link].ownBuffer = onread;
  Duplex.call(self, {
    highWaterMark,
    readableHighWaterMark,
    writableHighWaterMark,
    signal: options.signal,
    allowHalfOpen: Boolean(options.allowHalfOpen),
    emitClose: false,
    decodeStrings: false,
  });
  self.on('end', onPeerEnded);
}

export type Socket = SocketMethods;
export const Socket = callable('Socket', SocketMethods, initSocket);

export function connect(...args: unknown[]): Socket {
  const [place, callback] = readPlace(args);
  const socket = new Socket(place as SocketOptions);
  if (place.timeout) socket.setTimeout(place.timeout as number);
  return socket.connect([place, callback]);
}
