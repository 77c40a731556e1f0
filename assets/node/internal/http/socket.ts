// What a request shows as its socket. The connection itself stays with the host, so this carries
// the events, the idle timer and the state that libraries watch, and no bytes.

import { isIP } from '../../net.ts';
import { clearTimeout, setTimeout, type Timeout } from '../../timers.ts';
import { outOfRange } from '../errors.ts';
import { EventEmitter } from '../events/emitter.ts';
import { nextTick } from '../loop.ts';
import { unsupportedFunctions } from '../unsupported.ts';
import { validateNumber } from '../validators.ts';
import type { Security } from './exchange.ts';

/** How a socket acts on the request that owns it. */
export interface SocketOwner {
  destroyed(error: unknown): void;
  setRef(referenced: boolean): void;
}

export function validateTimeout(value: unknown, name: string): asserts value is number {
  validateNumber(value, name);
  if (value < 0 || !Number.isFinite(value)) throw outOfRange(name, 'a non-negative finite number', value);
}

/** Restarts the idle timer, or with `false` stops it. */
export let noteActivity: (socket: Socket, goesOn?: boolean) => void;

export class Socket extends EventEmitter {
  connecting = true;
  destroyed = false;
  timeout: number | undefined;
  remoteAddress: string | undefined;
  remoteFamily: string | undefined;
  remotePort: number | undefined;
  #owner: SocketOwner;
  #timer: Timeout | undefined;

  static {
    noteActivity = (socket, goesOn = true) => {
      if (goesOn) socket.#timer?.refresh();
      else socket.setTimeout(0);
    };
  }

  constructor(owner: SocketOwner) {
    super();
    this.#owner = owner;
  }

  get pending(): boolean {
    return this.connecting;
  }

  get readable(): boolean {
    return !this.destroyed;
  }

  get writable(): boolean {
    return !this.destroyed;
  }

  get readyState(): string {
    if (this.destroyed) return 'closed';
    return this.connecting ? 'opening' : 'open';
  }

  setTimeout(msecs: number, callback?: () => void): this {
    validateTimeout(msecs, 'msecs');
    clearTimeout(this.#timer);
    this.timeout = msecs;
    this.#timer = msecs > 0 && !this.destroyed ? setTimeout(() => this.emit('timeout'), msecs).unref() : undefined;
    if (callback) this[msecs > 0 ? 'once' : 'removeListener']('timeout', callback);
    return this;
  }

  /** The host's connections always have both of these on. */
  setNoDelay(_enable?: boolean): this {
    return this;
  }

  setKeepAlive(_enable?: boolean, _delay?: number): this {
    return this;
  }

  ref(): this {
    this.#owner.setRef(true);
    return this;
  }

  unref(): this {
    this.#owner.setRef(false);
    return this;
  }

  end(): this {
    return this.destroy();
  }

  destroy(error?: unknown): this {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.connecting = false;
    noteActivity(this, false);
    this.#owner.destroyed(error);
    nextTick(() => {
      if (error && this.listenerCount('error') > 0) this.emit('error', error);
      this.emit('close', Boolean(error));
    });
    return this;
  }
}

export class TLSSocket extends Socket {
  encrypted = true;
  authorized = false;
  authorizationError: string | null = null;
  alpnProtocol = 'http/1.1';
  #protocol: string | null = null;

  static secure(socket: TLSSocket, { protocol, distrust }: Security): void {
    socket.#protocol = protocol;
    socket.authorized = distrust === undefined;
    socket.authorizationError = distrust ?? null;
  }

  getProtocol(): string | null {
    return this.#protocol;
  }
}

Object.assign(
  Socket.prototype,
  unsupportedFunctions('http.ClientRequest.socket', ['address', 'connect', 'pause', 'pipe', 'read', 'resume', 'write']),
);
Object.assign(
  TLSSocket.prototype,
  unsupportedFunctions('http.ClientRequest.socket', ['getCertificate', 'getCipher', 'getPeerCertificate']),
  unsupportedFunctions('http.ClientRequest.socket', ['getPeerX509Certificate', 'getSession', 'isSessionReused']),
);

/** Emits what a socket does as it connects. The address behind a name is known only for localhost. */
export function announceConnection(socket: Socket, host: string, port: number, security: Security | undefined): void {
  const address = host === 'localhost' ? '127.0.0.1' : isIP(host) ? host : undefined;
  const family = address === undefined ? undefined : isIP(address);
  if (address !== host) socket.emit('lookup', null, address, family, host);
  Object.assign(socket, {
    connecting: false,
    remoteAddress: address,
    remoteFamily: family && `IPv${family}`,
    remotePort: port,
  });
  socket.emit('connect');
  socket.emit('ready');
  if (!security || !(socket instanceof TLSSocket)) return;
  TLSSocket.secure(socket, security);
  socket.emit('secureConnect');
}
