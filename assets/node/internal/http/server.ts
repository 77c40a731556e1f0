// http.Server and https.Server, which differ only in what they extend.

import { clearInterval, setInterval, setTimeout, type Timeout } from '../../timers.ts';
import { outOfRange } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { captureRejectionSymbol } from '../events/emitter.ts';
import { initServer, Server as PlainServer, readServerArguments } from '../net/server.ts';
import type { Callback } from '../stream/types.ts';
import { initSecureServer, Server as TLSServer } from '../tls/server.ts';
import { validateInteger } from '../validators.ts';
import { IncomingMessage } from './incoming.ts';
import type { HttpSocket } from './outgoing.ts';
import { ServerConnection, type Service, type Serving, serving } from './server-connection.ts';
import { ServerResponse } from './server-response.ts';

type Options = Record<string, unknown>;
type AnyServer = PlainServer & Service & { connectionsCheckingInterval: number; [paceTimer]?: Timeout };

const paceTimer = Symbol('paceTimer');

/** How long a closing server waits for the first request of a connection. Pools open some that they never use. */
const unusedPatience = 250;

/** The timer runs only while there are connections, so that an idle server does nothing at all. */
function watchPace(server: AnyServer): void {
  server[paceTimer] ??= setInterval(() => {
    const { connections } = server[serving];
    for (const connection of connections) connection.checkPace();
    if (connections.size > 0) return;
    clearInterval(server[paceTimer]);
    server[paceTimer] = undefined;
  }, server.connectionsCheckingInterval).unref();
}

export function connectionListener(this: AnyServer, socket: HttpSocket): void {
  new ServerConnection(this, socket);
  watchPace(this);
}

function closeWhere(server: AnyServer, test: (connection: ServerConnection) => boolean): void {
  for (const connection of server[serving].connections) if (test(connection)) connection.socket.destroy();
}

const methods = {
  setTimeout(this: AnyServer, msecs: number, callback?: () => void): AnyServer {
    this.timeout = msecs;
    return callback ? this.on('timeout', callback) : this;
  },

  closeAllConnections(this: AnyServer): void {
    closeWhere(this, () => true);
  },

  closeIdleConnections(this: AnyServer): void {
    closeWhere(this, (connection) => connection.isIdle);
  },

  close(this: AnyServer, callback?: Callback): AnyServer {
    closeWhere(this, (connection) => connection.isIdle);
    const unused = [...this[serving].connections].filter((connection) => connection.isUnused);
    const closeUnused = () => closeWhere(this, (connection) => connection.isUnused && unused.includes(connection));
    if (unused.length > 0) setTimeout(closeUnused, unusedPatience).unref();
    return PlainServer.prototype.close.call(this, callback) as AnyServer;
  },

  [captureRejectionSymbol](this: AnyServer, error: unknown, event: string, ...args: unknown[]): void {
    const response = args[1] as ServerResponse;
    if (event !== 'request') PlainServer.prototype[captureRejectionSymbol].call(this, error, event, ...args);
    else if (response.headersSent) response.destroy();
    else {
      for (const name of response.getHeaderNames()) response.removeHeader(name);
      response.statusCode = 500;
      response.end('Internal Server Error');
    }
  },
};

function hasUpgradeListener(this: AnyServer): boolean {
  return this.listenerCount('upgrade') > 0;
}

function setUp(server: PlainServer, options: Options, listener: ((...args: never[]) => void) | undefined): void {
  const count = <Usual>(name: string, usual: Usual): number | Usual => {
    const value = options[name];
    if (value !== undefined) validateInteger(value, name, 0);
    return value ?? usual;
  };
  const requestTimeout = count('requestTimeout', 300_000);
  const headersTimeout = count('headersTimeout', Math.min(60_000, requestTimeout));
  if (requestTimeout > 0 && headersTimeout > requestTimeout) {
    throw outOfRange('headersTimeout', '<= requestTimeout', headersTimeout);
  }
  const own: Serving = {
    Request: (options.IncomingMessage ?? IncomingMessage) as Serving['Request'],
    Response: (options.ServerResponse ?? ServerResponse) as Serving['Response'],
    uniqueHeaders: (options.uniqueHeaders as string[] | undefined)?.map((name) => name.toLowerCase()),
    rejectNonStandardBodyWrites: options.rejectNonStandardBodyWrites === true,
    highWaterMark: options.highWaterMark as number | undefined,
    connections: new Set(),
  };
  Object.assign(server, {
    maxHeaderSize: count('maxHeaderSize', undefined),
    insecureHTTPParser: options.insecureHTTPParser,
    requestTimeout,
    headersTimeout,
    keepAliveTimeout: count('keepAliveTimeout', 5000),
    keepAliveTimeoutBuffer: count('keepAliveTimeoutBuffer', 1000),
    connectionsCheckingInterval: count('connectionsCheckingInterval', 30_000),
    requireHostHeader: options.requireHostHeader !== false,
    joinDuplicateHeaders: options.joinDuplicateHeaders,
    shouldUpgradeCallback: options.shouldUpgradeCallback ?? hasUpgradeListener,
    httpAllowHalfOpen: false,
    timeout: 0,
    maxHeadersCount: null,
    maxRequestsPerSocket: 0,
    [serving]: own,
  });
  if (listener) server.on('request', listener);
}

class ServerMethods extends PlainServer {}
class SecureServerMethods extends TLSServer {}
Object.assign(ServerMethods.prototype, methods);
Object.assign(SecureServerMethods.prototype, methods);

export const Server = callable('Server', ServerMethods, (self, first?: unknown, second?: unknown) => {
  const [options, listener] = readServerArguments<Options>(first, second);
  initServer(self, { noDelay: true, ...options, allowHalfOpen: true }, connectionListener);
  setUp(self, options, listener);
});

export const SecureServer = callable('Server', SecureServerMethods, (self, first?: unknown, second?: unknown) => {
  const [options, listener] = readServerArguments<Options>(first, second);
  const protocols = options.ALPNCallback ? undefined : { ALPNProtocols: options.ALPNProtocols ?? ['http/1.1'] };
  initSecureServer(self, { noDelay: true, ...options, ...protocols }, connectionListener);
  setUp(self, options, listener);
  self.on('tlsClientError', (error: unknown, socket: HttpSocket) => self.emit('clientError', error, socket));
});
