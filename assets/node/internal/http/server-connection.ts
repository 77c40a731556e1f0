// One connection of an HTTP server: it reads requests, and gives the socket to their responses in turn.

import { report } from '../net/channels.ts';
import { clearTimeout, setTimeout, type Timeout } from '../../timers.ts';
import type { Buffer } from '../buffer/buffer.ts';
import { now } from '../clock.ts';
import { nodeError } from '../errors.ts';
import type { EventEmitter } from '../events/emitter.ts';
import { nextTick } from '../loop.ts';
import { connectionReset, type Failure } from '../net/errors.ts';
import { endBody, fillHead, type IncomingMessage, type Throttled } from './incoming.ts';
import { STATUS_CODES } from './names.ts';
import type { HttpSocket, OutgoingOptions } from './outgoing.ts';
import { type Head, Parser, type ParserOptions, type Reader, type Sequel } from './parser.ts';
import { announceClose, isServed, type ServerResponse } from './server-response.ts';

/** What a connection uses of its server. */
export interface Service extends EventEmitter, ParserOptions {
  timeout: number;
  keepAliveTimeout: number;
  keepAliveTimeoutBuffer: number;
  headersTimeout: number;
  requestTimeout: number;
  maxRequestsPerSocket: number;
  maxHeadersCount: number | null;
  httpAllowHalfOpen: boolean;
  requireHostHeader: boolean;
  joinDuplicateHeaders: boolean | undefined;
  shouldUpgradeCallback(request: IncomingMessage): boolean;
  [serving]: Serving;
}

export interface Serving extends OutgoingOptions {
  Request: new (socket: HttpSocket) => IncomingMessage;
  Response: new (request: IncomingMessage, options: OutgoingOptions) => ServerResponse;
  uniqueHeaders: string[] | undefined;
  connections: Set<ServerConnection>;
}

export const serving = Symbol('serving');

/** A client that sends requests without reading the responses is not read further past this many. */
const mostUnanswered = 64;

const statusForError: Record<string, number | undefined> = { HPE_HEADER_OVERFLOW: 431, ERR_HTTP_REQUEST_TIMEOUT: 408 };

export class ServerConnection implements Reader {
  readonly socket: HttpSocket & Throttled;
  readonly #server: Service;
  readonly #parser: Parser;
  /** The responses that have not finished, the one that has the socket first. */
  readonly #responses: ServerResponse[] = [];
  /** The request that is being read. */
  #request: IncomingMessage | undefined;
  #count = 0;
  /** When the wait for the rest of a request began. It is undefined between requests. */
  #waitingSince: number | undefined = now();
  #keepAlive: Timeout | undefined;
  #hasFailed = false;
  readonly #listeners = Object.entries({
    data: (chunk: Buffer) => this.#read(chunk),
    end: () => this.#peerEnded(),
    error: (error: Failure) => this.#fail(error),
    close: () => this.#closed(),
    drain: () => this.#drained(),
    timeout: () => this.#timedOut(),
  });

  constructor(server: Service, socket: HttpSocket) {
    this.socket = Object.assign(socket, { server, [isServed]: true, _paused: false });
    this.#server = server;
    this.#parser = new Parser(this, false, server);
    if (server.timeout) socket.setTimeout?.(server.timeout);
    for (const [name, listener] of this.#listeners) socket.on(name, listener);
    server[serving].connections.add(this);
  }

  /** Whether it is between requests, with nothing to send. One that has had no request yet is not. */
  get isIdle(): boolean {
    return this.#count > 0 && !this.#parser.isInMessage && this.#responses.every((response) => response.finished);
  }

  get isUnused(): boolean {
    return this.#count === 0 && !this.#parser.isInMessage;
  }

  /** Ends the connection if its request is taking too long to arrive. */
  checkPace(): void {
    const { headersTimeout, requestTimeout } = this.#server;
    const limit = (this.#parser.isInHead && headersTimeout) || requestTimeout;
    if (limit && this.#waitingSince !== undefined && now() - this.#waitingSince > limit) {
      this.#waitingSince = undefined;
      this.#fail(nodeError(Error, 'ERR_HTTP_REQUEST_TIMEOUT', 'Request timeout'));
    }
  }

  #read(chunk: Buffer): void {
    const parser = this.#parser;
    const rest = parser.read(chunk);
    if (rest !== undefined) this.#upgrade(this.#request as IncomingMessage, rest);
    else if (parser.error !== undefined) this.#fail(parser.error);
    else if (parser.isInMessage) this.#waitingSince ??= now();
  }

  onHead(head: Head): Sequel {
    const server = this.#server;
    const own = server[serving];
    const request = new own.Request(this.socket);
    fillHead(request, head);
    request.method = head[6] as string;
    request.url = head[7];
    if (server.joinDuplicateHeaders) request.joinDuplicateHeaders = true;
    if (server.maxHeadersCount) request.rawHeaders.splice(2 * server.maxHeadersCount);
    this.#request = request;
    this.#count++;
    request.upgrade &&= request.method === 'CONNECT' || Boolean(server.shouldUpgradeCallback(request));
    if (request.upgrade) return 'upgrade';

    const response = new own.Response(request, own);
    response.shouldKeepAlive = head[2];
    response._keepAliveTimeout = server.keepAliveTimeout;
    if (own.uniqueHeaders) response._uniqueHeaders = own.uniqueHeaders;
    report.requestReceived(request, response, this.socket, server);
    if (this.#responses.push(response) === 1) response.assignSocket(this.socket);
    else this.#throttle();
    response.on('finish', () => this.#finished(request, response));
    if (head[4] !== 1 || head[5] !== 1 || !this.#answerItself(request, response))
      server.emit('request', request, response);
    return 'body';
  }

  /** Deals with what HTTP/1.1 demands of a server, and returns false if the request is the script's to answer. */
  #answerItself(request: IncomingMessage, response: ServerResponse): boolean {
    const server = this.#server;
    const { host, expect } = request.headers;
    const most = server.maxRequestsPerSocket;
    if (most > 0) {
      response._maxRequestsPerSocket = most;
      response.maxRequestsOnConnectionReached = this.#count >= most;
    }
    if (host === undefined && server.requireHostHeader) {
      response.writeHead(400, ['Connection', 'close']).end();
    } else if (most > 0 && this.#count > most) {
      server.emit('dropRequest', request, this.socket);
      response.writeHead(503).end();
    } else if (expect === undefined) {
      return false;
    } else if (/\b100-continue\b/i.test(`${expect}`)) {
      response._expect_continue = true;
      if (server.emit('checkContinue', request, response)) return true;
      response.writeContinue();
      return false;
    } else if (!server.emit('checkExpectation', request, response)) response.writeHead(417).end();
    return true;
  }

  onBody(chunk: Buffer): void {
    const request = this.#request as IncomingMessage;
    if (!request._dumped && !request.push(chunk) && !request.destroyed) this.socket.pause();
  }

  onEnd(trailers: string[] | undefined): void {
    const { socket } = this;
    this.#waitingSince = undefined;
    endBody(this.#request as IncomingMessage, trailers);
    this.#request = undefined;
    if (!socket._paused && socket._readableState?.flowing === false) socket.resume();
    if (this.#responses.length === 0) this.#awaitRequest();
  }

  #throttle(): void {
    const { socket } = this;
    const wasPaused = socket._paused;
    socket._paused = this.#responses.length > mostUnanswered;
    if (socket._paused) socket.pause();
    else if (wasPaused) socket.resume();
  }

  #finished(request: IncomingMessage, response: ServerResponse): void {
    const { socket } = this;
    const responses = this.#responses;
    if (responses[0] !== response) return;
    report.responseSent(request, response, socket, this.#server);
    responses.shift();
    if (!request._consuming) request._dump();
    response.detachSocket(socket);
    nextTick(announceClose, response);
    if (response._last) {
      if (socket.destroySoon) socket.destroySoon();
      else socket.end();
    } else if (responses.length === 0) this.#awaitRequest();
    else {
      this.#throttle();
      responses[0].assignSocket(socket);
    }
  }

  #awaitRequest(): void {
    const { keepAliveTimeout, keepAliveTimeoutBuffer } = this.#server;
    if (this.#keepAlive !== undefined) this.#keepAlive.refresh();
    else if (keepAliveTimeout > 0 && !this.socket.destroyed) {
      const expire = () => this.#responses.length > 0 || this.#request !== undefined || this.socket.emit('timeout');
      this.#keepAlive = setTimeout(expire, keepAliveTimeout + keepAliveTimeoutBuffer).unref();
    }
  }

  #upgrade(request: IncomingMessage, rest: Buffer): void {
    const { socket } = this;
    for (const [name, listener] of this.#listeners) socket.removeListener(name, listener);
    this.#leave();
    endBody(request, undefined);
    Object.assign(socket, { readableFlowing: null, [isServed]: false });
    if (!this.#server.emit(request.method === 'CONNECT' ? 'connect' : 'upgrade', request, socket, rest))
      socket.destroy();
  }

  #drained(): void {
    this.socket._httpMessage?._drained();
  }

  #timedOut(): void {
    const { socket } = this;
    const watchers = [this.#request, socket._httpMessage, this.#server];
    if (!watchers.filter((each) => each?.emit('timeout', socket)).length) socket.destroy();
  }

  #peerEnded(): void {
    const last = this.#responses.at(-1);
    this.#parser.finish();
    if (this.#parser.error) this.#fail(this.#parser.error);
    else if (this.#server.httpAllowHalfOpen && last) last._last = true;
    else this.socket.end();
  }

  #fail(error: Failure): void {
    const { socket } = this;
    if (this.#hasFailed) return;
    this.#hasFailed = true;
    if (this.#server.emit('clientError', error, socket)) return;
    if (socket.writable && !socket._httpMessage?._headerSent) {
      const status = statusForError[error.code ?? ''] ?? 400;
      socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
    }
    socket.destroy(error);
  }

  #leave(): void {
    clearTimeout(this.#keepAlive);
    this.#parser.stop();
    this.#server[serving].connections.delete(this);
  }

  #closed(): void {
    this.#leave();
    const requests = new Set([...this.#responses.map((response) => response.req), this.#request]);
    for (const request of requests) request?.destroy(connectionReset('aborted'));
    for (const response of this.#responses.splice(0)) announceClose(response);
  }
}
