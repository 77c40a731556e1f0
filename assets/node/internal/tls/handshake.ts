// Puts TLS on a socket. The host does the cryptography, on the connection that the socket already has.
// Any other stream is relayed to a connection that is made for it.

import { Buffer } from '../buffer/buffer.ts';
import { hostSync } from '../host.ts';
import { nextTick } from '../loop.ts';
import { Connection } from '../net/connection.ts';
import { link } from '../net/link.ts';
import { adopt, Socket } from '../net/socket.ts';
import type { Duplex } from '../stream/duplex.ts';
import { type ContextOptions, createSecureContext, credentials, protocolsOf, SecureContext } from './context.ts';

export interface SecureOptions extends ContextOptions {
  isServer?: boolean;
  secureContext?: SecureContext;
  requestCert?: boolean;
  rejectUnauthorized?: boolean;
  servername?: string;
  SNICallback?(name: string, callback: (error: unknown, context?: SecureContext) => void): void;
  ALPNCallback?(offer: { servername: string; protocols: string[] }): string | undefined;
}

export interface Agreed {
  version: string;
  cipher: string;
  protocol: string;
  serverName: string;
  /** The peer's certificates, in base64. */
  chain: string[];
  distrust?: { code: string; message: string };
}

type Hello = [servername: string, protocols: string[]];

const start = hostSync<[id: number, plan: string, early: Uint8Array, origin?: number], void>('tls.start');
const readHello = hostSync<[id: number, early: Uint8Array], void>('tls.hello');
const pair = hostSync<[], [number, number]>('net.pair');

export class Handshake {
  readonly options: SecureOptions;
  context: SecureContext;
  agreed: Agreed | undefined;
  /** Is called instead of destroying the socket. */
  onFailure: (error: unknown) => void;
  readonly #socket: Socket;
  readonly #below: Duplex | undefined;
  readonly #onSuccess: (agreed: Agreed) => void;
  #relay: Socket | undefined;
  #isWanted = false;
  #isStarted = false;

  constructor(socket: Socket, below: Duplex | undefined, options: SecureOptions, onSuccess: (agreed: Agreed) => void) {
    this.options = options;
    this.context = options.secureContext ?? createSecureContext(options);
    this.onFailure = (error) => socket.destroy(error);
    this.#socket = socket;
    this.#below = below;
    this.#onSuccess = onSuccess;
    socket[link].secure = () => this.#startIfReady();
    if (below === undefined) return;
    socket[link].isOpening = true;
    below.on('error', (error: unknown) => this.onFailure(error));
    socket.on('close', () => this.#closeBelow(below));
    if (!(below instanceof Socket && below.connecting)) this.#mount(below);
    else this.#awaitConnection(below);
  }

  #awaitConnection(below: Socket): void {
    const socket = this.#socket;
    socket.connecting = true;
    below.once('close', () => socket.connecting && socket.destroy());
    below.once('connect', () => {
      if (socket.destroyed) return;
      socket.connecting = false;
      this.#mount(below);
      this.#startIfReady();
      socket.emit('connect');
    });
  }

  #mount(below: Duplex): void {
    const socket = this.#socket;
    const lower = below instanceof Socket ? below[link] : undefined;
    let connection = lower?.connection;
    if (connection && lower?.isOpen && !lower.secure && below.writableLength === 0) {
      lower.setReading(false);
      lower.isOpen = false;
      below.on('close', () => socket.destroy());
    } else {
      const [near, far] = pair();
      const addresses = connection?.addresses ?? [];
      connection = new Connection(near);
      connection.addresses = addresses;
      this.#relay = new Socket({ allowHalfOpen: true }).unref();
      adopt(this.#relay, new Connection(far));
    }
    connection._parentWrap = this.#relay ?? below;
    socket._handle = connection;
    socket[link].attach(connection);
  }

  #closeBelow(below: Duplex): void {
    // A relay has yet to pass on the last bytes.
    if (this.#isStarted && this.#relay && !this.#relay.readableEnded)
      this.#relay.ref().once('end', () => below.destroy());
    else below.destroy();
    if (!this.#isStarted) this.#relay?.destroy();
  }

  /** Starts as soon as there is a connection. */
  begin(): void {
    this.#isWanted = true;
    this.#startIfReady();
  }

  #startIfReady(): void {
    const connection = this.#socket._handle;
    if (!this.#isWanted || this.#isStarted || !connection || this.#socket.connecting) return;
    this.#isStarted = true;
    const { isServer, SNICallback, ALPNCallback } = this.options;
    this.#guard(() => {
      const early = this.#takeEarlyBytes();
      if (!isServer || !(SNICallback || ALPNCallback)) {
        this.#shake(connection, early, protocolsOf(this.options.ALPNProtocols));
        return;
      }
      readHello(connection.id, early);
      connection.awaitOutcome<Hello>((error, hello) =>
        error ? this.onFailure(error) : this.#choose(connection, hello),
      );
    });
  }

  #guard(step: () => void): void {
    try {
      step();
    } catch (error) {
      nextTick(this.onFailure, error);
    }
  }

  #takeEarlyBytes(): Uint8Array {
    const [below, relay] = [this.#below, this.#relay];
    if (below && relay) {
      relay.on('error', () => relay.destroy());
      below.on('close', () => relay.destroySoon());
      below.allowHalfOpen = true; // The host may still be working on the answer when the peer has ended.
      below.pipe(relay).pipe(below);
    } else if (below?.readableLength) {
      below.pause();
      return Buffer.from(below.read() as Uint8Array);
    }
    return new Uint8Array();
  }

  /** Lets a server's callbacks choose its certificate and protocol. */
  #choose(connection: Connection, [servername, offered]: Hello): void {
    const { SNICallback, ALPNCallback, ALPNProtocols } = this.options;
    const proceed = (error: unknown, chosen?: SecureContext): void => {
      if (error) this.onFailure(error);
      if (error || this.#socket.destroyed) return;
      if (chosen instanceof SecureContext) this.context = chosen;
      const asks = ALPNCallback && offered.length > 0;
      // No client offers an empty name, so that one refuses them all.
      const protocols = asks ? [ALPNCallback.call(this.#socket, { servername, protocols: offered }) ?? ''] : undefined;
      this.#guard(() => this.#shake(connection, new Uint8Array(), protocols ?? protocolsOf(ALPNProtocols)));
    };
    if (servername && SNICallback) SNICallback.call(this.#socket, servername, proceed);
    else proceed(null);
  }

  #shake(connection: Connection, early: Uint8Array, protocols: string[] | undefined): void {
    const { isServer, requestCert, rejectUnauthorized, servername } = this.options;
    const plan = {
      credentials: this.context[credentials],
      isServer: Boolean(isServer),
      requestCert: Boolean(isServer && requestCert),
      requireCert: Boolean(isServer && requestCert && rejectUnauthorized),
      serverName: servername || undefined,
      // A client that offers both would go on to need node:http2, which this engine lacks.
      protocols: !isServer && protocols?.includes('http/1.1') ? protocols.filter((name) => name !== 'h2') : protocols,
    };
    const origin = this.#below instanceof Socket && !this.#below[link].secure ? this.#below._handle?.id : undefined;
    start(connection.id, JSON.stringify(plan), early, origin);
    connection.awaitOutcome<Agreed>((error, agreed) => {
      if (error) return this.onFailure(error);
      this.agreed = agreed;
      this.#onSuccess(agreed);
    });
  }
}
