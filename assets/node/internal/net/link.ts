// What lies between a net.Socket and its connection: the wait for it to open, and the idle timer.

import { clearTimeout, setTimeout, type Timeout } from '../../timers.ts';
import type { Buffer } from '../buffer/buffer.ts';
import { nodeError } from '../errors.ts';
import type { Duplex } from '../stream/duplex.ts';
import type { Callback } from '../stream/types.ts';
import type { Connection, Receiver } from './connection.ts';

/** The option onread. */
export interface OwnBuffer {
  buffer: Uint8Array | (() => Uint8Array);
  callback(size: number, buffer: Uint8Array): unknown;
}

export const link = Symbol('link');

export const socketClosed = (): Error => nodeError(Error, 'ERR_SOCKET_CLOSED', 'Socket is closed');

export class Link implements Receiver {
  /** It stays when the socket has closed, or has given it to TLS, for its addresses and counts. */
  connection: Connection | undefined;
  /** Whether bytes can pass. Reads and writes wait while the socket connects or shakes hands. */
  isOpen = false;
  isOpening = false;
  isReferenced = true;
  /** Whether closing is to reset the connection. */
  resets = false;
  ownBuffer: OwnBuffer | undefined;
  /** Is called once connected, by a socket that needs a handshake before it is open. */
  secure: (() => void) | undefined;
  readonly #socket: Duplex;
  #wantsData = false;
  #heldWrite: Callback | undefined;
  #timer: Timeout | undefined;

  constructor(socket: Duplex) {
    this.#socket = socket;
  }

  /** Whether the socket has a write that waits for it to open. */
  get holdsWrite(): boolean {
    return this.#heldWrite !== undefined;
  }

  attach(connection: Connection): void {
    this.connection = connection;
    connection.receiver = this;
    if (this.isReferenced) connection.ref();
    else connection.unref();
  }

  open(): void {
    this.isOpen = true;
    this.isOpening = false;
    this.touch();
    if (this.#wantsData) this.connection?.setReading(true);
    if (this.secure) this.#releaseWrite(undefined);
  }

  /** Calls back, with an error if the socket closes first. */
  whenOpen(callback: Callback): void {
    if (!this.isOpening) {
      callback(socketClosed());
      return;
    }
    this.#heldWrite = callback;
    // The write takes its turn among the listeners, as in Node.
    if (!this.secure) this.#socket.once('connect', () => this.isOpen && this.#releaseWrite(undefined));
  }

  #releaseWrite(error: unknown): void {
    const callback = this.#heldWrite;
    this.#heldWrite = undefined;
    callback?.(error);
  }

  setReading(reading: boolean): void {
    this.#wantsData = reading;
    if (this.isOpen) this.connection?.setReading(reading);
  }

  received(chunk: Buffer | null): void {
    if (this.#timer !== undefined) this.#timer.refresh();
    if (chunk === null) {
      this.#socket.push(null);
      this.#socket.read(0);
    } else if (!(this.ownBuffer ? fill(this.#socket, this.ownBuffer, chunk) : this.#socket.push(chunk))) {
      this.setReading(false);
    }
  }

  failed(error: unknown): void {
    this.#socket.destroy(error);
  }

  touch(): void {
    this.#timer?.refresh();
  }

  setIdleLimit(milliseconds: number): void {
    clearTimeout(this.#timer);
    const expire = () => this.#socket.emit('timeout');
    this.#timer = milliseconds > 0 ? setTimeout(expire, Math.min(milliseconds, 2 ** 31 - 1)).unref() : undefined;
  }

  /** Returns what is left to do once the error, if any, has been emitted. */
  close(): () => void {
    const connection = this.connection?.receiver === this ? this.connection : undefined;
    this.setIdleLimit(0);
    this.isOpen = this.isOpening = this.#wantsData = false;
    connection?.release(this.resets);
    return () => {
      connection?.cancelWrite();
      if (!this.holdsWrite) return;
      const message = 'Socket closed before the connection was established';
      this.#releaseWrite(nodeError(Error, 'ERR_SOCKET_CLOSED_BEFORE_CONNECTION', message));
    };
  }
}

/** Returns whether the script wants more. */
function fill(socket: Duplex, { buffer, callback }: OwnBuffer, chunk: Buffer): boolean {
  let wantsMore = true;
  for (let rest: Uint8Array = chunk; rest.length > 0; ) {
    const target = typeof buffer === 'function' ? buffer() : buffer;
    const size = Math.min(rest.length, target.length);
    if (size === 0) return false;
    target.set(rest.subarray(0, size));
    rest = rest.subarray(size);
    if (callback.call(socket, size, target) === false) wantsMore = false;
  }
  return wantsMore;
}
