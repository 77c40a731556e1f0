// net.Server, which listens on the job's private loopback.

import process from '../../process.ts';
import { report } from './channels.ts';
import { lookupOne } from '../dns/queries.ts';
import { invalidArgType, invalidArgValue, nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { captureRejectionSymbol, EventEmitter, initEmitter } from '../events/emitter.ts';
import { hostSync } from '../host.ts';
import { nextTick } from '../loop.ts';
import type { Callback } from '../stream/types.ts';
import { unsupported } from '../unsupported.ts';
import { validateAbortSignal } from '../validators.ts';
import type { AbortSignal } from '../web/abort.ts';
import type { BlockList } from './block-list.ts';
import { type Addresses, Connection } from './connection.ts';
import { absolutePath, type Place, readPlace } from './dial.ts';
import { listenError, toPort } from './errors.ts';
import { Handle } from './handle.ts';
import { familyOf } from './ip.ts';
import { adopt, Socket } from './socket.ts';

export interface ServerOptions {
  allowHalfOpen?: boolean;
  pauseOnConnect?: boolean;
  noDelay?: boolean;
  keepAlive?: boolean;
  highWaterMark?: number;
  blockList?: BlockList;
}

type Address = string | { address: string; family: string; port: number };
type Bound = [id: number, port: number];

const listenOn = hostSync<[address: string, port: number], Bound>('net.listen');
const listenOnPath = hostSync<[path: string, umask: number], Bound>('net.listenPath');
const accept = hostSync<[id: number], [id: number, ...Addresses] | undefined>('net.accept');

/** Counts a server's calls of listen and close, so that a listen can tell that it was overtaken. */
const turn = Symbol('turn');

class Listener extends Handle {
  readonly address: Address;
  readonly #server: Server;

  constructor(id: number, server: Server, address: Address) {
    super(id);
    this.address = address;
    this.#server = server;
    this.setActive(true);
    if (server._unref) this.unref();
  }

  ready(): void {
    const accepted = accept(this.id);
    if (accepted === undefined) return;
    const [id, ...addresses] = accepted;
    const connection = new Connection(id);
    // A listener on :: sees the addresses of IPv4 as IPv6 ones.
    const mapsIPv4 = typeof this.address !== 'string' && this.address.address === '::';
    const map = (part: unknown) => (typeof part === 'string' && !part.includes(':') ? `::ffff:${part}` : part);
    connection.addresses = mapsIPv4 ? (addresses.map(map) as Addresses) : addresses;
    admit(this.#server, connection);
  }

  protected lost(): void {
    this.#server.close();
  }
}

function admit(server: Server, connection: Connection): void {
  const [localAddress, localPort, remoteAddress, remotePort] = connection.addresses;
  if (server._connections >= (server.maxConnections ?? Number.POSITIVE_INFINITY)) {
    const family = localAddress && familyOf(localAddress);
    const ends = { localAddress, localPort, localFamily: family, remoteAddress, remotePort, remoteFamily: family };
    connection.release();
    server.emit('drop', localAddress === undefined ? undefined : ends);
  } else if (remoteAddress !== undefined && server.blockList?.check(remoteAddress, familyOf(remoteAddress))) {
    connection.release();
  } else {
    const socket = new Socket({ allowHalfOpen: server.allowHalfOpen, highWaterMark: server.highWaterMark });
    adopt(socket, connection);
    if (server.pauseOnConnect) socket.readableFlowing = false;
    else socket.read(0);
    server._connections++;
    socket.server = socket._server = server;
    server.emit('connection', socket);
    report.accepted(socket);
  }
}

/** A port of -1 means that the address is a socket path. */
function bind(server: Server, address: string, port: number, ipv6Only?: unknown): void {
  // The loopback has no other address of IPv6.
  const bound = ipv6Only && address === '::' ? '::1' : address;
  try {
    const [id, given] = port < 0 ? listenOnPath(absolutePath(address), process.umask()) : listenOn(bound, port);
    server._handle = new Listener(id, server, port < 0 ? address : { address, family: familyOf(address), port: given });
  } catch (error) {
    nextTick(() => server.emit('error', listenError(error, address, port)));
    return;
  }
  nextTick(() => server._handle && server.emit('listening'));
}

function bindToHost(server: Server, host: string, port: number, ipv6Only: unknown): void {
  const asked = server[turn];
  lookupOne(host, (error, address) => {
    if (asked !== server[turn]) return;
    if (error) server.emit('error', error);
    else bind(server, address, port, ipv6Only);
  });
}

function followSignal(server: Server, { signal: given }: Place): void {
  if (given === undefined) return;
  validateAbortSignal(given, 'options.signal');
  const signal = given as AbortSignal;
  const close = () => server.close();
  if (signal.aborted) nextTick(close);
  signal.addEventListener('abort', close);
  server.once('close', () => signal.removeEventListener('abort', close));
}

function closeIfDrained(server: Server): void {
  if (!server._handle && server._connections === 0) nextTick(() => server.emit('close'));
}

class ServerMethods extends EventEmitter {
  declare allowHalfOpen: boolean;
  declare pauseOnConnect: boolean;
  declare highWaterMark: number | undefined;
  declare maxConnections: number | undefined;
  declare blockList: BlockList | undefined;
  declare _connections: number;
  declare _handle: Listener | null;
  declare _unref: boolean;
  declare [turn]: number;

  get listening(): boolean {
    return Boolean(this._handle);
  }

  address(): Address | null {
    const address = this._handle?.address ?? null;
    return typeof address === 'object' && address !== null ? { ...address } : address;
  }

  listen(...args: unknown[]): this {
    const [place, callback] = readPlace(args);
    if (this._handle) {
      const message = 'Listen method has been called more than once without closing.';
      throw nodeError(Error, 'ERR_SERVER_ALREADY_LISTEN', message);
    }
    if (callback) this.once('listening', callback);
    if (place._handle || place.handle || place.fd !== undefined) unsupported('listening on a handle or a descriptor');
    this[turn]++;
    followSignal(this, place);
    const leavesPortOpen =
      args.length === 0 || typeof args[0] === 'function' || ('port' in place && place.port == null);
    const port = leavesPortOpen && !place.path ? 0 : place.port;
    if (typeof port === 'number' || typeof port === 'string') {
      if (place.host) bindToHost(this, place.host, toPort(port, 'options.port'), place.ipv6Only);
      else bind(this, '::', toPort(port, 'options.port'), place.ipv6Only);
    } else if (typeof place.path === 'string' && place.path !== '') bind(this, place.path, -1);
    else if ('port' in place || 'path' in place) throw invalidArgValue('options', place);
    else throw invalidArgValue('options', place, 'must have the property "port" or "path"');
    return this;
  }

  close(callback?: Callback): this {
    this[turn]++;
    if (typeof callback === 'function') {
      const notRunning = () => callback(nodeError(Error, 'ERR_SERVER_NOT_RUNNING', 'Server is not running.'));
      this.once('close', this._handle ? callback : notRunning);
    }
    this._handle?.release();
    this._handle = null;
    closeIfDrained(this);
    return this;
  }

  getConnections(callback: (error: null, count: number) => void): this {
    nextTick(callback, null, this._connections);
    return this;
  }

  ref(): this {
    this._unref = false;
    this._handle?.ref();
    return this;
  }

  unref(): this {
    this._unref = true;
    this._handle?.unref();
    return this;
  }

  _forgetConnection(): void {
    this._connections--;
    closeIfDrained(this);
  }

  [captureRejectionSymbol](error: unknown, event: string, ...args: unknown[]): void {
    if (event === 'connection' || event === 'secureConnection') (args[0] as Socket).destroy(error);
    else this.emit('error', error);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this._handle) await new Promise((resolve) => this.close(resolve));
  }
}

type OnConnection = (socket: never) => void;

/** Reads (listener) and (options, listener). */
export function readServerArguments<Options>(first: unknown, second: unknown): [Options, OnConnection | undefined] {
  if (typeof first === 'function') return [{} as Options, first as OnConnection];
  if (first !== undefined && typeof first !== 'object') throw invalidArgType('options', 'of type object', first);
  return [(first ?? {}) as Options, typeof second === 'function' ? (second as OnConnection) : undefined];
}

export function initServer(self: Server, first?: unknown, second?: unknown): void {
  initEmitter(self);
  const [options, listener] = readServerArguments<ServerOptions>(first, second);
  Object.assign(self, {
    _connections: 0,
    _handle: null,
    _unref: false,
    [turn]: 0,
    allowHalfOpen: Boolean(options.allowHalfOpen),
    pauseOnConnect: Boolean(options.pauseOnConnect),
    noDelay: Boolean(options.noDelay),
    keepAlive: Boolean(options.keepAlive),
    highWaterMark: options.highWaterMark,
    blockList: options.blockList,
  });
  if (listener) self.on('connection', listener);
}

export type Server = ServerMethods;
export const Server = callable('Server', ServerMethods, initServer);
