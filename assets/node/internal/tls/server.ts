// tls.Server.

import { clearTimeout, setTimeout } from '../../timers.ts';
import { nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { connectionReset } from '../net/errors.ts';
import { initServer, Server as PlainServer, readServerArguments } from '../net/server.ts';
import type { Socket } from '../net/socket.ts';
import { unsupportedFunctions } from '../unsupported.ts';
import { validateFunction, validateObject } from '../validators.ts';
import { type ContextOptions, createSecureContext, SecureContext } from './context.ts';
import type { Agreed, SecureOptions } from './handshake.ts';
import { distrustOf, handshake, TLSSocket } from './socket.ts';

interface Settings {
  options: SecureOptions;
  context: SecureContext;
  /** The contexts for certain names, the latest first. */
  named: [pattern: RegExp, context: SecureContext][];
}

const settings = Symbol('settings');

function admit(server: Server, socket: TLSSocket): void {
  if (server.requestCert) {
    const problem = distrustOf(socket[handshake].agreed as Agreed);
    socket.authorized = problem === undefined;
    socket.authorizationError = problem?.code ?? null;
    if (problem && server.rejectUnauthorized) socket.destroy();
  }
  if (!socket.destroyed) server.emit('secureConnection', socket);
}

function secure(this: Server, plain: Socket): void {
  const { options, context, named } = this[settings];
  const byName: SecureOptions['SNICallback'] = (name, callback) => {
    callback(null, named.find(([pattern]) => pattern.test(name))?.[1]);
  };
  const socket = new TLSSocket(plain, {
    isServer: true,
    secureContext: context,
    requestCert: this.requestCert,
    rejectUnauthorized: this.rejectUnauthorized,
    ALPNProtocols: options.ALPNProtocols,
    ALPNCallback: options.ALPNCallback,
    SNICallback: options.SNICallback ?? (named.length > 0 ? byName : undefined),
  });
  socket.server = this;

  let isSettled = false;
  const fail = (error: unknown): void => {
    if (isSettled) return void socket.destroy(error);
    isSettled = true;
    clearTimeout(timer);
    this.emit('tlsClientError', error, socket);
    socket.destroy();
  };
  const expire = () => fail(nodeError(Error, 'ERR_TLS_HANDSHAKE_TIMEOUT', 'TLS handshake timeout'));
  const timer = setTimeout(expire, (options.handshakeTimeout as number | undefined) || 120_000).unref();
  socket[handshake].onFailure = fail;
  socket.once('close', () => isSettled || fail(connectionReset('socket hang up')));
  socket.once('secure', () => {
    admit(this, socket);
    isSettled ||= !socket.destroyed;
    clearTimeout(timer);
  });
}

class SecureServerMethods extends PlainServer {
  declare requestCert: boolean;
  declare rejectUnauthorized: boolean;
  declare [settings]: Settings;

  addContext(servername: string, context: SecureContext | ContextOptions): void {
    if (!servername) {
      throw nodeError(
        Error,
        'ERR_TLS_REQUIRED_SERVER_NAME',
        '"servername" is required parameter for Server.addContext',
      );
    }
    const pattern = servername.replace(/[^\w*]/g, '\\$&').replaceAll('*', '[^.]*');
    const chosen = context instanceof SecureContext ? context : createSecureContext(context);
    this[settings].named.unshift([new RegExp(`^${pattern}$`), chosen]);
  }

  setSecureContext(options: ContextOptions): void {
    validateObject(options, 'options');
    this[settings].context = createSecureContext(options);
  }
}

Object.assign(SecureServerMethods.prototype, unsupportedFunctions('tls.Server', ['getTicketKeys', 'setTicketKeys']));

export function initSecureServer(self: Server, first?: unknown, second?: unknown): void {
  const [options, listener] = readServerArguments<SecureOptions>(first, second);
  if (options.SNICallback) validateFunction(options.SNICallback, 'options.SNICallback');
  initServer(self, options, secure);
  self.requestCert = options.requestCert === true;
  self.rejectUnauthorized = options.rejectUnauthorized !== false;
  Object.defineProperty(self, settings, { value: { options, context: createSecureContext(options), named: [] } });
  if (listener) self.on('secureConnection', listener);
}

export type Server = SecureServerMethods;
export const Server = callable('Server', SecureServerMethods, initSecureServer);
