// tls.TLSSocket and tls.connect.

import { asBuffer, Buffer } from '../buffer/buffer.ts';
import { X509Certificate } from '../crypto/x509/certificate.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { currentProcess } from '../events/process.ts';
import { hostSync } from '../host.ts';
import { nextTick } from '../loop.ts';
import { type Place, readPlace } from '../net/dial.ts';
import { connectionReset, type Failure, systemError } from '../net/errors.ts';
import { link } from '../net/link.ts';
import { initSocket, Socket, type SocketOptions } from '../net/socket.ts';
import type { Duplex } from '../stream/duplex.ts';
import type { Callback } from '../stream/types.ts';
import { unsupportedFunctions } from '../unsupported.ts';
import { validateFunction, validateInteger, validateString } from '../validators.ts';
import { cipherNames, credentials } from './context.ts';
import { type Agreed, Handshake, type SecureOptions } from './handshake.ts';
import { type Certificate, checkServerIdentity, describeChain } from './identity.ts';

const exportKey = hostSync<[id: number, length: number, label: string, context?: Uint8Array], Uint8Array>(
  'tls.exportKey',
);

export const handshake = Symbol('handshake');

/** Returns the error for which the connection is not to be used. */
type Judge = (agreed: Agreed) => unknown;
const judge = Symbol('judge');

const peerChain = (socket: TLSSocket): Buffer[] =>
  socket[handshake].agreed?.chain.map((each) => Buffer.from(each, 'base64')) ?? [];

export const distrustOf = ({ distrust }: Agreed): Failure | undefined =>
  distrust && Object.assign(new Error(distrust.message), { code: distrust.code });

class SecureMethods extends Socket {
  declare encrypted: boolean;
  declare authorized: boolean;
  declare authorizationError: unknown;
  declare secureConnecting: boolean;
  declare alpnProtocol: string | false | null;
  declare servername: string | false | null;
  declare _secureEstablished: boolean;
  declare [handshake]: Handshake;
  declare [judge]: Judge | undefined;

  getPeerCertificate(detailed = false): Certificate | null {
    return this._handle && describeChain(peerChain(this), detailed);
  }

  getPeerX509Certificate(): X509Certificate | undefined {
    const [leaf] = peerChain(this);
    return leaf && new X509Certificate(leaf);
  }

  getCertificate(): Certificate | null {
    const { cert } = this[handshake].context[credentials];
    return this._handle && describeChain(cert === undefined ? [] : [cert], false);
  }

  getX509Certificate(): X509Certificate | undefined {
    const { cert } = this[handshake].context[credentials];
    return cert === undefined ? undefined : new X509Certificate(cert);
  }

  getProtocol(): string | null {
    return this._handle && (this[handshake].agreed?.version ?? 'TLSv1.3');
  }

  getCipher(): object | null | undefined {
    const standardName = this[handshake].agreed?.cipher;
    if (standardName === undefined || !this._handle) return this._handle && undefined;
    const version = standardName.includes('_CBC_')
      ? 'TLSv1.0'
      : standardName.includes('_WITH_')
        ? 'TLSv1.2'
        : 'TLSv1.3';
    return { name: cipherNames.get(standardName) ?? standardName, standardName, version };
  }

  exportKeyingMaterial(length: number, label: string, context?: Uint8Array): Buffer {
    validateInteger(length, 'length', 1, 2 ** 32 - 1);
    validateString(label, 'label');
    if (this._handle && this._secureEstablished) return asBuffer(exportKey(this._handle.id, length, label, context));
    throw nodeError(Error, 'ERR_TLS_INVALID_STATE', 'TLS socket connection must be securely established');
  }

  setServername(name: string): void {
    validateString(name, 'name');
    this[handshake].options.servername = name;
  }

  /** No session is ever resumed, as with a server that offers none. */
  getSession(): undefined {}
  getTLSTicket(): undefined {}
  setSession(): void {}
  disableRenegotiation(): void {}

  isSessionReused(): boolean {
    return false;
  }

  setMaxSendFragment(): boolean {
    return false;
  }

  _start(): void {
    this[handshake].begin();
  }

  override _write(chunk: unknown, encoding: string, callback: Callback): void {
    if (!this._secureEstablished) this._start();
    super._write(chunk, encoding, callback);
  }
}

Object.assign(
  SecureMethods.prototype,
  unsupportedFunctions('tls.TLSSocket', ['enableTrace', 'getEphemeralKeyInfo', 'getFinished', 'getPeerFinished']),
  unsupportedFunctions('tls.TLSSocket', ['getSharedSigalgs', 'renegotiate', 'setKeyCert']),
);

function establish(socket: TLSSocket, agreed: Agreed): void {
  socket._secureEstablished = true;
  socket.alpnProtocol = agreed.protocol || false;
  socket.servername = agreed.serverName || socket[handshake].options.servername || false;
  const refusal = socket[judge]?.(agreed);
  if (refusal) {
    socket.destroy(refusal);
    return;
  }
  socket.secureConnecting = false;
  socket[link].open();
  if (socket[judge]) socket.emit('secureConnect');
  socket.emit('secure');
  if (!socket.isPaused()) socket.read(0);
}

function initSecure(self: TLSSocket, below?: Duplex | null, given?: SecureOptions): void {
  if (below && typeof below.on !== 'function') throw invalidArgType('socket', 'an instance of Duplex', below);
  const options = { ...given };
  initSocket(self, { ...(options as SocketOptions), allowHalfOpen: Boolean((below ?? options).allowHalfOpen) });
  Object.assign(self, { encrypted: true, authorized: false, authorizationError: null, secureConnecting: true });
  Object.assign(self, { alpnProtocol: null, servername: null, _secureEstablished: false, _parent: below ?? null });
  const value = new Handshake(self, below ?? undefined, options, (agreed) => establish(self, agreed));
  Object.defineProperties(self, { [handshake]: { value }, [judge]: { writable: true } });
  if (options.isServer) nextTick(() => value.begin());
}

export type TLSSocket = SecureMethods;
export const TLSSocket = callable('TLSSocket', SecureMethods, initSecure);

export const trustsAnyServer = (): boolean => currentProcess().env.NODE_TLS_REJECT_UNAUTHORIZED === '0';

function judgeServer(socket: TLSSocket, options: SecureOptions & Place, agreed: Agreed): unknown {
  const check = options.checkServerIdentity as typeof checkServerIdentity;
  const host = options.servername || options.host || (options.socket as Socket | undefined)?._host || 'localhost';
  // Few checks look past the first certificate, and describing the others takes time.
  const describe = () => describeChain(peerChain(socket), check !== checkServerIdentity);
  const problem: Failure | undefined = distrustOf(agreed) ?? check(host, describe());
  socket.authorized = !problem;
  if (problem) socket.authorizationError = problem.code || problem.message;
  return options.rejectUnauthorized === false ? undefined : problem;
}

function explainFailure(socket: TLSSocket, options: Place, error: Failure): unknown {
  if (socket._secureEstablished || socket.connecting || error.syscall !== undefined) return error;
  if (error.code === 'ECONNRESET') {
    const message = 'Client network socket disconnected before secure TLS connection was established';
    const { path, host, port, localAddress } = options;
    return Object.assign(connectionReset(message), { path, host, port, localAddress });
  }
  const failsWrite = socket[link].holdsWrite && error.code?.startsWith('ERR_SSL_');
  return failsWrite ? systemError('EPROTO', 'write', `write EPROTO ${error.message}`) : error;
}

export function connect(...args: unknown[]): TLSSocket {
  const [place, callback] = readPlace(args);
  const extra = args.slice(1).find((each) => typeof each === 'object') as object | undefined;
  const options: SecureOptions & Place = { ...place, ...extra, isServer: false };
  if (!('rejectUnauthorized' in options)) options.rejectUnauthorized = !trustsAnyServer();
  options.checkServerIdentity ??= checkServerIdentity;
  validateFunction(options.checkServerIdentity, 'options.checkServerIdentity');
  const socket = new TLSSocket(options.socket as Duplex | undefined, options);
  socket[judge] = (agreed) => judgeServer(socket, options, agreed);
  socket[handshake].onFailure = (error) => socket.destroy(explainFailure(socket, options, error as Failure));
  if (callback) socket.once('secureConnect', callback);
  if (options.timeout && !options.socket) socket.setTimeout(options.timeout as number);
  if (!options.socket) socket.connect([options, undefined]);
  socket._start();
  return socket;
}
