// http.ClientRequest.

import { report } from '../net/channels.ts';
import { Buffer } from '../buffer/buffer.ts';
import { type Context, context, runInContext } from '../context.ts';
import { AbortError, invalidArgType, nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { nextTick } from '../loop.ts';
import { connectionReset } from '../net/errors.ts';
import { connect, type Socket, validateTimeout } from '../net/socket.ts';
import { validateAbortSignal, validateInteger, validateString } from '../validators.ts';
import { type Agent, createWith, globalAgents, type OnCreated } from './agent.ts';
import { announceClose, ClientConnection } from './client-connection.ts';
import { headersSentError } from './headers.ts';
import type { IncomingMessage } from './incoming.ts';
import { hostOf, type RequestOptions, readArguments } from './options.ts';
import { initOutgoing, OutgoingMessage } from './outgoing.ts';
import { validateHeaderName } from './syntax.ts';

const madeIn = Symbol('context');

const usuallyBodiless = ['GET', 'HEAD', 'DELETE', 'OPTIONS', 'TRACE', 'CONNECT'];

function whenConnected(request: ClientRequest, action: (socket: Socket) => void): void {
  const act = (socket: Socket) => (socket.connecting ? socket.once('connect', () => action(socket)) : action(socket));
  if (request.socket) act(request.socket);
  else request.once('socket', act);
}

/** Ends a request that never got to use a socket. */
function abandon(request: ClientRequest, socket: Socket | undefined, given: unknown): void {
  const error = given || request._error || (request.aborted ? undefined : connectionReset('socket hang up'));
  request.destroyed = true;
  if (socket && !given && request.agent && !socket.destroyed) socket.emit('free');
  else socket?.on('error', () => {}).destroy();
  if (error) {
    report.requestFailed(request, error);
    request.emit('error', error);
  }
  announceClose(request);
}

function useSocket(request: ClientRequest, socket: Socket | undefined, error: unknown): void {
  if (request.destroyed || error || !socket) {
    abandon(request, socket, error);
    return;
  }
  new ClientConnection(request, socket, request[madeIn]);
  request.emit('socket', socket);
  request._flush();
}

class ClientMethods extends OutgoingMessage {
  declare agent: Agent | undefined;
  declare method: string;
  declare path: string;
  declare host: string;
  declare protocol: string;
  declare res: IncomingMessage | null;
  declare aborted: boolean;
  declare reusedSocket: boolean;
  declare timeout: number | undefined;
  declare joinDuplicateHeaders: boolean;
  declare maxHeadersCount: number | null;
  declare upgradeOrConnect: boolean;
  declare [madeIn]: Context;

  override _implicitHeader(): void {
    if (this._header) throw headersSentError('render');
    // The path may have been changed since it was checked.
    this._storeHeader(`${this.method} ${checkPath(this.path)} HTTP/1.1\r\n`);
  }

  override _finish(): void {
    super._finish();
    report.requestSent(this);
  }

  onSocket(socket: Socket | undefined, error?: unknown): void {
    // An error of the socket may be on its way already.
    const early = (failure: unknown): void => {
      error ??= failure;
    };
    socket?.on('error', early);
    nextTick(() => {
      socket?.removeListener('error', early);
      runInContext(this[madeIn], () => useSocket(this, socket, error));
    });
  }

  abort(): void {
    if (!this.aborted) nextTick(() => this.emit('abort'));
    this.aborted = true;
    this.destroy();
  }

  override destroy(error?: unknown): this {
    if (this.destroyed) return this;
    this.destroyed = true;
    this._error = error;
    this.res?._dump();
    this.socket?.destroy(error);
    return this;
  }

  override setTimeout(msecs: number, callback?: () => void): this {
    if (this.res?.readableEnded) return this;
    validateTimeout(msecs, 'msecs');
    if (callback) this.once('timeout', callback);
    whenConnected(this, (socket) => socket.setTimeout(msecs));
    return this;
  }

  clearTimeout(callback?: () => void): void {
    this.setTimeout(0, callback);
  }

  setNoDelay(enable?: boolean): void {
    whenConnected(this, (socket) => socket.setNoDelay?.(enable));
  }

  setSocketKeepAlive(enable?: boolean, delay?: number): void {
    whenConnected(this, (socket) => socket.setKeepAlive?.(enable, delay));
  }
}

function agentFor({ agent, createConnection }: RequestOptions, usual: Agent): Agent | undefined {
  if (agent === false) return new (usual.constructor as typeof Agent)();
  if (agent === undefined || agent === null) return typeof createConnection === 'function' ? undefined : usual;
  if (typeof (agent as Agent).addRequest === 'function') return agent as Agent;
  throw invalidArgType('options.agent', 'one of Agent-like Object, undefined, or false', agent);
}

/**
 * An agent that serves both protocols has no value for these, but guesses from the names of Node's files on the stack.
 * Ours differ, so the request knows better.
 */
function fixedSetting<Name extends 'protocol' | 'defaultPort'>(agent: Agent | undefined, name: Name) {
  for (let owner = agent; owner; owner = Object.getPrototypeOf(owner)) {
    const descriptor = Object.getOwnPropertyDescriptor(owner, name);
    if (descriptor) return descriptor.value as Agent[Name] | undefined;
  }
  return undefined;
}

function checkPath(path: string): string {
  if (!/[^\x21-\xff]/.test(path)) return path;
  throw nodeError(TypeError, 'ERR_UNESCAPED_CHARACTERS', 'Request path contains unescaped characters');
}

function methodOf({ method }: RequestOptions): string {
  if (method !== undefined && method !== null) validateString(method, 'options.method');
  if (!method) return 'GET';
  validateHeaderName(method, 'Method');
  return method.toUpperCase();
}

function setFirstHeaders(request: ClientRequest, options: RequestOptions, port: unknown): void {
  const { headers, auth } = options;
  if (options.setDefaultHeaders === false)
    request._removedHeaders = ['connection', 'content-length', 'transfer-encoding'];
  if (Array.isArray(headers)) {
    request._storeHeader(`${request.method} ${request.path} HTTP/1.1\r\n`, headers);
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
  if (request.hasHeader('expect')) request._implicitHeader();
}

function followSignal(request: ClientRequest, { signal }: RequestOptions): void {
  if (!signal) return;
  const abort = () => request.destroy(new AbortError(undefined, { cause: signal.reason }));
  if (signal.aborted) return void abort();
  signal.addEventListener('abort', abort);
  request.once('close', () => signal.removeEventListener('abort', abort));
}

function connectAlone(request: ClientRequest, given: RequestOptions): void {
  const options = { ...given, path: given.socketPath };
  const create = (given.createConnection ?? connect) as (options: object, callback: OnCreated) => Socket | undefined;
  const created: OnCreated = (error, socket) => request.onSocket(socket, error);
  try {
    createWith((callback) => create(options, callback), created);
  } catch (error) {
    created(error);
  }
}

function initRequest(self: ClientRequest, ...args: unknown[]): void {
  initOutgoing(self);
  const [options, callback] = readArguments(args);
  const usual = (options._defaultAgent as Agent | undefined) ?? globalAgents.http;
  const agent = agentFor(options, usual);
  const path = checkPath(`${options.path || '/'}`);
  const protocol = options.protocol || fixedSetting(usual, 'protocol') || (options._defaultAgent ? 'https:' : 'http:');
  const expected = fixedSetting(agent ?? usual, 'protocol') || protocol;
  if (protocol !== expected) {
    throw nodeError(TypeError, 'ERR_INVALID_PROTOCOL', `Protocol "${protocol}" not supported. Expected "${expected}"`);
  }
  const usualPort = options.defaultPort || fixedSetting(agent, 'defaultPort') || (protocol === 'https:' ? 443 : 80);
  const [host, port, method] = [hostOf(options), options.port || usualPort, methodOf(options)];
  const { timeout, maxHeaderSize, insecureHTTPParser, signal, socketPath, uniqueHeaders } = options;
  if (timeout !== undefined) validateTimeout(timeout, 'timeout');
  if (maxHeaderSize !== undefined) validateInteger(maxHeaderSize, 'maxHeaderSize', 0);
  validateAbortSignal(signal ?? undefined, 'signal');
  Object.assign(self, { agent, method, path, host, protocol, timeout, maxHeaderSize, insecureHTTPParser, socketPath });
  Object.assign(self, {
    res: null,
    aborted: false,
    reusedSocket: false,
    upgradeOrConnect: false,
    maxHeadersCount: null,
  });
  self[madeIn] = context;
  self.joinDuplicateHeaders = options.joinDuplicateHeaders === true;
  self.useChunkedEncodingByDefault = !usuallyBodiless.includes(method);
  self.shouldKeepAlive = agent !== undefined && (agent.keepAlive || Number.isFinite(agent.maxSockets));
  if (Array.isArray(uniqueHeaders)) self._uniqueHeaders = uniqueHeaders.map((name) => `${name}`.toLowerCase());
  if (callback) self.once('response', callback);
  setFirstHeaders(self, options, Number(port) === usualPort ? undefined : port);
  followSignal(self, options);
  const target = { ...options, host, port, protocol, signal: undefined };
  if (agent) agent.addRequest(self, target);
  else connectAlone(self, target);
  report.requestCreated(self);
}

export type ClientRequest = ClientMethods;
export const ClientRequest = callable('ClientRequest', ClientMethods, initRequest);
