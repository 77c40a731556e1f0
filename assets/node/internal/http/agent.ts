// An Agent holds default options and bounds the requests in flight. The host pools the connections.

import { invalidArgValue, outOfRange } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { EventEmitter, initEmitter } from '../events/emitter.ts';
import { unsupported } from '../unsupported.ts';
import { validateNumber } from '../validators.ts';
import type { RequestOptions } from './options.ts';
import type { Socket } from './socket.ts';

export interface AgentOptions extends RequestOptions {
  keepAlive?: boolean;
  keepAliveMsecs?: number;
  maxSockets?: number;
  maxFreeSockets?: number;
  maxTotalSockets?: number;
  scheduling?: string;
}

/** A request that waits for its turn. */
export interface Waiter {
  socket: Socket;
  start(): void;
}

class AgentMethods extends EventEmitter {
  declare options: AgentOptions;
  declare defaultPort: number;
  declare protocol: string;
  declare requests: Record<string, Waiter[]>;
  declare sockets: Record<string, Socket[]>;
  declare freeSockets: Record<string, Socket[]>;
  declare keepAliveMsecs: number;
  declare keepAlive: boolean;
  declare maxSockets: number;
  declare maxFreeSockets: number;
  declare scheduling: string;
  declare maxTotalSockets: number;
  declare totalSocketCount: number;

  createConnection(): never {
    return unsupported('http.Agent.createConnection');
  }

  createSocket(): never {
    return unsupported('http.Agent.createSocket');
  }

  addRequest(): never {
    return unsupported('http.Agent.addRequest');
  }

  getName(options: RequestOptions = {}): string {
    const family = options.family === 4 || options.family === 6 ? `:${options.family}` : '';
    return `${options.host || 'localhost'}:${options.port || ''}:${options.localAddress || ''}${family}`;
  }

  destroy(): void {
    for (const socket of Object.values(this.sockets).flat()) socket.destroy();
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
}

export type Agent = AgentMethods;
export const Agent = Object.assign(callable('Agent', AgentMethods, initAgent), {
  defaultMaxSockets: Number.POSITIVE_INFINITY,
});

class SecureAgentMethods extends Agent {}

export const SecureAgent = callable('Agent', SecureAgentMethods, (self, options?: AgentOptions) => {
  initAgent(self, { ...options, defaultPort: options?.defaultPort ?? 443, protocol: options?.protocol ?? 'https:' });
});

const globalOptions = { keepAlive: true, scheduling: 'lifo', timeout: 5000 };

/** Scripts may replace these. */
export const globalAgents = { http: new Agent(globalOptions), https: new SecureAgent(globalOptions) };

/** An agent that makes its own connections, as a proxy agent does, needs real sockets. */
export function checkAgent(agent: Agent): void {
  for (const method of ['addRequest', 'createSocket', 'createConnection'] as const) {
    if (agent[method] !== Agent.prototype[method]) unsupported(`an http.Agent with its own ${method}`);
  }
}

function remove<T>(lists: Record<string, T[]>, name: string, item: T): boolean {
  const index = lists[name]?.indexOf(item) ?? -1;
  if (index < 0) return false;
  lists[name].splice(index, 1);
  if (lists[name].length === 0) delete lists[name];
  return true;
}

function startWaiting(agent: Agent): void {
  for (const name of Object.keys(agent.requests)) {
    while (agent.requests[name] && agent.totalSocketCount < agent.maxTotalSockets) {
      if ((agent.sockets[name]?.length ?? 0) >= agent.maxSockets) break;
      const [waiter] = agent.requests[name];
      remove(agent.requests, name, waiter);
      agent.sockets[name] ??= [];
      agent.sockets[name].push(waiter.socket);
      agent.totalSocketCount++;
      waiter.start();
    }
  }
}

/** Starts a request when the agent's limits allow. Returns what gives up its place. */
export function takeTurn(agent: Agent, name: string, waiter: Waiter): () => void {
  agent.requests[name] ??= [];
  agent.requests[name].push(waiter);
  startWaiting(agent);
  return () => {
    if (remove(agent.sockets, name, waiter.socket)) agent.totalSocketCount--;
    else remove(agent.requests, name, waiter);
    startWaiting(agent);
  };
}
