// http.Agent and https.Agent, which pool connections. Packages extend them, and replace any of their methods.

import { invalidArgValue, outOfRange } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { EventEmitter, initEmitter } from '../events/emitter.ts';
import { isIP } from '../net/ip.ts';
import { connect, type Socket } from '../net/socket.ts';
import { connect as connectSecurely } from '../tls/socket.ts';
import { unsupported } from '../unsupported.ts';
import { validateNumber } from '../validators.ts';
import { isCrowded } from './crowding.ts';
import type { IncomingMessage } from './incoming.ts';
import type { RequestOptions } from './options.ts';
import type { HttpSocket, OutgoingMessage } from './outgoing.ts';

export interface AgentOptions extends RequestOptions {
  keepAlive?: boolean;
  keepAliveMsecs?: number;
  maxSockets?: number;
  maxFreeSockets?: number;
  maxTotalSockets?: number;
  scheduling?: string;
}

/** What an agent uses of a ClientRequest. */
interface Request extends OutgoingMessage {
  res: IncomingMessage | null;
  reusedSocket: boolean;
  timeout: number | undefined;
  onSocket(socket: Socket | undefined, error?: unknown): void;
}

export type OnCreated = (error: unknown, socket?: Socket) => void;

/** The options with which each request that waits for a socket was added. */
const waitingWith = new WeakMap<Request, RequestOptions>();

function add<T>(lists: Record<string, T[]>, name: string, item: T): void {
  lists[name] ??= [];
  lists[name].push(item);
}

function remove<T>(lists: Record<string, T[]>, name: string, item: T): void {
  const index = lists[name]?.indexOf(item) ?? -1;
  if (index >= 0) lists[name].splice(index, 1);
  if (lists[name]?.length === 0) delete lists[name];
}

/** Calls a createConnection, which may return its socket or pass it to a callback. */
export function createWith(create: (callback: OnCreated) => Socket | undefined, callback: OnCreated): void {
  let isDone = false;
  const once: OnCreated = (error, socket) => {
    if (isDone) return;
    isDone = true;
    callback(error, socket);
  };
  const socket = create(once);
  if (socket) once(null, socket);
}

function serverNameOf(request: Request, { host }: RequestOptions): string {
  const header = request.getHeader?.('host');
  const name = header ? `${header}`.replace(/^\[(.*)\].*$|:.*$/, '$1') : (host ?? '');
  return isIP(name) ? '' : name;
}

function settle(agent: Agent, request: Request, given: RequestOptions): RequestOptions {
  const options = { ...given, ...agent.options };
  if (options.socketPath) options.path = options.socketPath as string;
  if (!options.servername && options.servername !== '') options.servername = serverNameOf(request, options);
  return options;
}

function give(agent: Agent, request: Request, socket: Socket): void {
  request.onSocket(socket);
  if (request.timeout !== undefined && request.timeout !== (agent.options.timeout || 0))
    socket.setTimeout(request.timeout);
}

function onIdleError(this: Socket): void {
  this.destroy();
  this.emit('agentRemove');
}

function track(agent: Agent, socket: Socket, options: RequestOptions): void {
  const leave = (): void => {
    for (const [name, listener] of listeners) socket.removeListener(name, listener);
    agent.totalSocketCount--;
    agent.removeSocket(socket, options);
  };
  const listeners = Object.entries({
    free: () => agent.emit('free', socket, options),
    timeout: () => Object.values(agent.freeSockets).some((list) => list.includes(socket)) && socket.destroy(),
    close: leave,
    agentRemove: leave,
  });
  for (const [name, listener] of listeners) socket.on(name, listener);
  add(agent.sockets, agent.getName(options), socket);
  agent.totalSocketCount++;
}

/** Passes a socket whose response has ended to the next request, or keeps it for a later one. */
function recycle(this: Agent, socket: HttpSocket, options: RequestOptions): void {
  const name = this.getName(options);
  const next = this.requests[name]?.[0];
  if (socket.writable && next) {
    remove(this.requests, name, next);
    give(this, next, socket);
    return;
  }
  const idle = this.freeSockets[name]?.length ?? 0;
  const fits = idle < this.maxFreeSockets && idle + (this.sockets[name]?.length ?? 0) <= this.maxSockets;
  const isWanted = this.keepAlive && socket.writable && socket._httpMessage?.shouldKeepAlive;
  // An idle socket must not hold the place that a request to another host waits for.
  const isInTheWay = isCrowded() || (this.totalSocketCount >= this.maxTotalSockets && firstWaiting(this) !== undefined);
  if (!fits || !isWanted || isInTheWay || !this.keepSocketAlive(socket)) {
    socket.destroy();
    return;
  }
  socket._httpMessage = null;
  remove(this.sockets, name, socket);
  add(this.freeSockets, name, socket);
  socket.once('error', onIdleError);
}

const hasRoom = (agent: Agent, name: string): boolean => (agent.sockets[name]?.length ?? 0) < agent.maxSockets;

const firstWaiting = (agent: Agent): string | undefined =>
  Object.keys(agent.requests).find((name) => hasRoom(agent, name));

function open(agent: Agent, request: Request, options: RequestOptions): void {
  agent.createSocket(request, options, (error, socket) => {
    if (error || !socket) request.onSocket(socket, error);
    else give(agent, request, socket);
  });
}

class AgentMethods extends EventEmitter {
  declare options: AgentOptions;
  declare defaultPort: number;
  declare protocol: string;
  declare requests: Record<string, Request[]>;
  declare sockets: Record<string, Socket[]>;
  declare freeSockets: Record<string, Socket[]>;
  declare keepAliveMsecs: number;
  declare keepAlive: boolean;
  declare maxSockets: number;
  declare maxFreeSockets: number;
  declare scheduling: string;
  declare maxTotalSockets: number;
  declare totalSocketCount: number;

  createConnection(...args: unknown[]): Socket | undefined {
    return connect(...args);
  }

  getName(options: RequestOptions = {}): string {
    const family = options.family === 4 || options.family === 6 ? `:${options.family}` : '';
    const path = options.socketPath ? `:${options.socketPath}` : '';
    return `${options.host || 'localhost'}:${options.port || ''}:${options.localAddress || ''}${family}${path}`;
  }

  addRequest(request: Request, given: RequestOptions | string, port?: number): void {
    const options = settle(this, request, typeof given === 'string' ? { host: given, port } : given);
    const name = this.getName(options);
    const idle = this.freeSockets[name]?.filter((each) => each.writable) ?? [];
    const socket = idle.at(this.scheduling === 'fifo' ? 0 : -1);
    if (socket) {
      remove(this.freeSockets, name, socket);
      add(this.sockets, name, socket);
      this.reuseSocket(socket, request);
      give(this, request, socket);
    } else if (hasRoom(this, name) && this.totalSocketCount < this.maxTotalSockets) open(this, request, options);
    else {
      waitingWith.set(request, options);
      add(this.requests, name, request);
      if (hasRoom(this, name)) Object.values(this.freeSockets)[0]?.[0].destroy();
    }
  }

  createSocket(request: Request, given: RequestOptions, callback: OnCreated): void {
    const options = settle(this, request, given);
    options._agentKey = this.getName(options);
    options.timeout = request.timeout || this.options.timeout || undefined;
    createWith(
      (created) => this.createConnection(options, created),
      (error, socket) => {
        if (!error && socket) track(this, socket, options);
        callback(error, socket);
      },
    );
  }

  removeSocket(socket: Socket, options: RequestOptions): void {
    const name = this.getName(options);
    remove(this.sockets, name, socket);
    remove(this.freeSockets, name, socket);
    const waiting = this.requests[name] ? name : firstWaiting(this);
    if (waiting === undefined || !hasRoom(this, waiting)) return;
    const [next] = this.requests[waiting];
    remove(this.requests, waiting, next);
    open(this, next, waitingWith.get(next) ?? options);
  }

  keepSocketAlive(socket: HttpSocket): boolean {
    const hint = /^timeout=(\d+)/.exec(`${(socket._httpMessage as Request | null)?.res?.headers['keep-alive']}`);
    // The socket is given up a second before the server would close it.
    const allowed = hint ? Number(hint[1]) * 1000 - 1000 : Number.POSITIVE_INFINITY;
    const timeout = Math.min(this.options.timeout || 0, Math.max(allowed, 0));
    socket.setKeepAlive?.(true, this.keepAliveMsecs);
    socket.unref?.();
    if (socket.timeout !== timeout) socket.setTimeout?.(timeout);
    return allowed > 0;
  }

  reuseSocket(socket: Socket, request: Request): void {
    socket.removeListener('error', onIdleError);
    request.reusedSocket = true;
    socket.ref?.();
  }

  destroy(): void {
    for (const socket of [...Object.values(this.freeSockets), ...Object.values(this.sockets)].flat()) socket.destroy();
  }
}

function initAgent(self: Agent, given?: AgentOptions): void {
  initEmitter(self);
  const options: AgentOptions = Object.assign(Object.create(null), given);
  Object.assign(options, { noDelay: options.noDelay ?? true, path: null });
  const { scheduling = 'lifo', maxTotalSockets = Number.POSITIVE_INFINITY } = options;
  if (scheduling !== 'fifo' && scheduling !== 'lifo') {
    throw invalidArgValue('scheduling', scheduling, "must be one of: 'fifo', 'lifo'");
  }
  validateNumber(maxTotalSockets, 'maxTotalSockets');
  if (!(maxTotalSockets >= 1)) throw outOfRange('maxTotalSockets', '>= 1', maxTotalSockets);
  if (Object.keys(options.proxyEnv ?? {}).some((name) => /^https?_proxy$/i.test(name))) {
    unsupported('the option proxyEnv of http.Agent');
  }
  Object.assign(self, {
    options,
    defaultPort: options.defaultPort || 80,
    protocol: options.protocol || 'http:',
    requests: Object.create(null),
    sockets: Object.create(null),
    freeSockets: Object.create(null),
    keepAliveMsecs: options.keepAliveMsecs || 1000,
    keepAlive: options.keepAlive || false,
    maxSockets: options.maxSockets || Agent.defaultMaxSockets,
    maxFreeSockets: options.maxFreeSockets || 256,
    scheduling,
    maxTotalSockets,
    totalSocketCount: 0,
  });
  self.on('free', recycle);
}

export type Agent = AgentMethods;
export const Agent = Object.assign(callable('Agent', AgentMethods, initAgent), {
  defaultMaxSockets: Number.POSITIVE_INFINITY,
});

/** Two requests share a TLS connection only if they agree on these. */
const secureOptions = [
  ...['ca', 'cert', 'key', 'pfx', 'ciphers', 'rejectUnauthorized', 'servername'],
  ...['minVersion', 'maxVersion', 'secureProtocol', 'crl', 'ecdhCurve', 'secureOptions', 'sigalgs'],
];

class SecureAgentMethods extends Agent {
  override createConnection(...args: unknown[]): Socket {
    return connectSecurely(...args.filter((each) => typeof each !== 'function'));
  }

  override getName(options: RequestOptions = {}): string {
    const describe = (value: unknown): string =>
      [value ?? []]
        .flat()
        .map((each) => Object(each).pem ?? each)
        .join();
    return [super.getName(options), ...secureOptions.map((name) => describe(options[name]))].join(':');
  }
}

export const SecureAgent = callable('Agent', SecureAgentMethods, (self, options?: AgentOptions) => {
  initAgent(self, { ...options, defaultPort: options?.defaultPort ?? 443, protocol: options?.protocol ?? 'https:' });
});

const globalOptions = { keepAlive: true, scheduling: 'lifo', timeout: 5000 };

/** Scripts may replace these. */
export const globalAgents: Record<'http' | 'https', Agent> = {
  http: new Agent(globalOptions),
  https: new SecureAgent(globalOptions),
};
