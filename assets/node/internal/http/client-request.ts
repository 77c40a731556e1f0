import { Buffer } from '../buffer/buffer.ts';
import { AbortError, invalidArgType, nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { nextTick } from '../loop.ts';
import { unsupported } from '../unsupported.ts';
import { validateAbortSignal, validateInteger, validateString } from '../validators.ts';
import { type Agent, checkAgent, globalAgents } from './agent.ts';
import { withoutBrackets } from './exchange.ts';
import type { IncomingMessage } from './incoming.ts';
import { hostOf, type RequestOptions, readArguments, settingsOf, toPort } from './options.ts';
import { initOutgoing, OutgoingMessage, outbox } from './outgoing.ts';
import { type Socket, validateTimeout } from './socket.ts';
import { toPairs, validateHeaderName } from './syntax.ts';
import { Transfer } from './transfer.ts';

const transfer = Symbol('transfer');

function whenConnected(request: ClientRequest, action: (socket: Socket) => void): void {
  const { socket } = request[transfer];
  if (socket.connecting) socket.once('connect', () => action(socket));
  else action(socket);
}

class ClientMethods extends OutgoingMessage {
  declare agent: Agent;
  declare method: string;
  declare path: string;
  declare host: string;
  declare protocol: string;
  declare res: IncomingMessage | null;
  declare aborted: boolean;
  declare reusedSocket: boolean;
  declare [transfer]: Transfer;

  abort(): void {
    if (this.aborted) return;
    this.aborted = true;
    const announce = () => nextTick(() => this.emit('abort'));
    // A request that is still waiting for its socket closes first.
    if (this.socket) announce();
    this.destroy();
    if (!this.socket) announce();
  }

  destroy(error?: unknown): this {
    if (this.destroyed) return this;
    this.destroyed = true;
    this[outbox].errored = error ?? null;
    // What is left of the response is thrown away.
    this.res?.removeAllListeners('data').resume();
    this[transfer].socket.destroy(error);
    return this;
  }

  setTimeout(msecs: number, callback?: () => void): this {
    validateTimeout(msecs, 'msecs');
    if (callback) this.once('timeout', callback);
    whenConnected(this, (socket) => socket.setTimeout(msecs));
    return this;
  }

  clearTimeout(callback?: () => void): void {
    this.setTimeout(0, callback);
  }

  setNoDelay(enable?: boolean): void {
    whenConnected(this, (socket) => socket.setNoDelay(enable));
  }

  setSocketKeepAlive(enable?: boolean, delay?: number): void {
    whenConnected(this, (socket) => socket.setKeepAlive(enable, delay));
  }
}

interface AgentChoice {
  agent?: Agent | false | null;
  _defaultAgent?: Agent;
}

function agentFor({ agent, _defaultAgent: usual = globalAgents.http }: AgentChoice): Agent {
  if (agent === false) return new (usual.constructor as typeof Agent)();
  if (agent === undefined || agent === null) return usual;
  if (typeof agent.addRequest === 'function') return agent;
  throw invalidArgType('options.agent', 'one of Agent-like Object, undefined, or false', agent);
}

function methodOf({ method }: RequestOptions): string {
  if (method !== undefined && method !== null) validateString(method, 'options.method');
  if (!method) return 'GET';
  validateHeaderName(method, 'Method');
  return method.toUpperCase();
}

function setFirstHeaders(request: ClientRequest, options: RequestOptions, port: number | undefined): void {
  const { headers, auth } = options;
  if (Array.isArray(headers)) {
    const pairs = Array.isArray(headers[0]) ? (headers as unknown[][]) : toPairs(headers);
    for (const [name, value] of pairs) request.appendHeader(name as string, value);
    return;
  }
  for (const [name, value] of Object.entries(headers ?? {})) request.setHeader(name, value);
  if ((options.setHost ?? options.setDefaultHeaders ?? true) && !request.getHeader('host')) {
    const host = /^[^[].*:.*:|^::/.test(request.host) ? `[${request.host}]` : request.host;
    request.setHeader('Host', port === undefined ? host : `${host}:${port}`);
  }
  if (auth && !request.getHeader('authorization')) {
    request.setHeader('Authorization', `Basic ${Buffer.from(auth).toString('base64')}`);
  }
}

function followSignal(request: ClientRequest, { signal }: RequestOptions): void {
  if (!signal) return;
  const abort = () => request.destroy(new AbortError(undefined, { cause: signal.reason }));
  if (signal.aborted) return void abort();
  signal.addEventListener('abort', abort);
  request.once('close', () => signal.removeEventListener('abort', abort));
}

function initRequest(self: ClientRequest, ...args: unknown[]): void {
  initOutgoing(self);
  const [options, callback] = readArguments(args);
  const agent = agentFor(options as AgentChoice);
  checkAgent(agent);
  const path = `${options.path || '/'}`;
  if (/[^\x21-\xff]/.test(path)) {
    throw nodeError(TypeError, 'ERR_UNESCAPED_CHARACTERS', 'Request path contains unescaped characters');
  }
  const protocol = options.protocol || ((options as AgentChoice)._defaultAgent ?? globalAgents.http).protocol;
  if (protocol !== agent.protocol) {
    throw nodeError(
      TypeError,
      'ERR_INVALID_PROTOCOL',
      `Protocol "${protocol}" not supported. Expected "${agent.protocol}"`,
    );
  }
  const usualPort = options.defaultPort || agent.defaultPort;
  const [host, port, method] = [hostOf(options), toPort(options.port || usualPort), methodOf(options)];
  if (method === 'CONNECT') unsupported('the CONNECT method of http.request');
  if (options.timeout !== undefined) validateTimeout(options.timeout, 'timeout');
  if (options.maxHeaderSize !== undefined) validateInteger(options.maxHeaderSize, 'maxHeaderSize', 0);
  validateAbortSignal(options.signal ?? undefined, 'signal');
  Object.assign(self, { agent, method, path, host, protocol, res: null, aborted: false, reusedSocket: false });
  setFirstHeaders(self, options, port === usualPort ? undefined : port);
  if (callback) self.once('response', callback);

  const secure = protocol === 'https:';
  const settings = settingsOf({ ...options, ...agent.options }, secure);
  const route = { secure, host: withoutBrackets(host), port, settings };
  const behaviour = {
    timeout: options.timeout ?? agent.options.timeout,
    joinsHeaders: options.joinDuplicateHeaders === true,
  };
  Object.defineProperty(self, transfer, { value: new Transfer(self, route, behaviour) });
  followSignal(self, options);
  if (self.hasHeader('expect')) self.flushHeaders();
}

export type ClientRequest = ClientMethods;
export const ClientRequest = callable('ClientRequest', ClientMethods, initRequest);
