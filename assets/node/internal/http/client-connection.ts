// The time for which a request has a socket: it reads the response, and then frees or closes the socket.

import { report } from '../net/channels.ts';
import type { Buffer } from '../buffer/buffer.ts';
import type { Context } from '../context.ts';
import { nextTick } from '../loop.ts';
import { connectionReset } from '../net/errors.ts';
import { type Holder, joinCrowd, leaveCrowd } from './crowding.ts';
import { endBody, fillHead, IncomingMessage } from './incoming.ts';
import type { HttpSocket, OutgoingMessage } from './outgoing.ts';
import { type Head, Parser, type ParserOptions, type Reader, type Sequel, untilClosed } from './parser.ts';

/** What a connection uses of its ClientRequest. */
export interface Request extends OutgoingMessage, ParserOptions {
  method: string;
  res: IncomingMessage | null;
  joinDuplicateHeaders: boolean;
  maxHeadersCount: number | null;
  upgradeOrConnect: boolean;
}

export function announceClose(request: Request): void {
  if (request._closed) return;
  request.destroyed = request._closed = true;
  request.emit('close');
}

export class ClientConnection implements Reader, Holder {
  readonly #request: Request;
  readonly #socket: HttpSocket;
  readonly #parser: Parser;
  /** Whether the response is downloaded whether or not it is read. */
  #spills = false;
  #hasTimedOut = false;
  #isReleased = false;
  readonly #listeners = Object.entries({
    data: (chunk: Buffer) => this.#read(chunk),
    end: () => this.#peerEnded(),
    error: (error: unknown) => this.#fail(error),
    close: () => this.#closed(),
    drain: () => this.#request._drained(),
    timeout: () => this.#timedOut(),
  });

  constructor(request: Request, socket: HttpSocket, context: Context) {
    this.#request = request;
    this.#socket = socket;
    this.#parser = new Parser(this, true, request);
    socket._httpMessage = request;
    request.socket = socket;
    // A socket from the pool would otherwise answer in the context of the request that opened it.
    if (socket._handle) socket._handle.context = context;
    for (const [name, listener] of this.#listeners) socket.on(name, listener);
    for (let i = 0; i < request._corks; i++) socket.cork();
    joinCrowd(this);
  }

  #read(chunk: Buffer): void {
    const rest = this.#parser.read(chunk);
    const { error } = this.#parser;
    if (rest !== undefined) this.#upgrade(rest);
    else if (error !== undefined && !this.#socket.destroyed) {
      this.#socket.destroy();
      this.#fail(error);
    }
  }

  onHead(head: Head): Sequel {
    const request = this.#request;
    const status = head[6] as number;
    if (request.res) {
      this.#parser.stop();
      this.#socket.destroy(); // The server has sent two responses to one request.
      return 'nothing';
    }
    const response = new IncomingMessage(this.#socket);
    fillHead(response, head);
    Object.assign(response, { statusCode: status, statusMessage: head[7], req: request });
    response.joinDuplicateHeaders = request.joinDuplicateHeaders;
    if (request.maxHeadersCount) response.rawHeaders.splice(2 * request.maxHeadersCount);
    response.upgrade ||= request.method === 'CONNECT';
    if (!response.upgrade && status >= 100 && status < 200 && status !== 101) return this.#inform(response);
    request.res = response;
    if (response.upgrade) return 'upgrade';

    report.responseReceived(request, response);
    const isHead = request.method === 'HEAD';
    request.shouldKeepAlive &&= head[2] && (isHead || head[1] !== untilClosed);
    response.on('end', () => this.#responseEnded(response));
    if (request.destroyed || !request.emit('response', response)) response._dump();
    return isHead ? 'nothing' : 'body';
  }

  #inform(response: IncomingMessage): Sequel {
    const { statusCode, statusMessage, httpVersion, httpVersionMajor, httpVersionMinor, headers, rawHeaders } =
      response;
    const version = { httpVersion, httpVersionMajor, httpVersionMinor };
    if (statusCode === 100) this.#request.emit('continue');
    this.#request.emit('information', { statusCode, statusMessage, ...version, headers, rawHeaders });
    return 'nothing';
  }

  onBody(chunk: Buffer): void {
    const response = this.#request.res as IncomingMessage;
    if (!response._dumped && !response.push(chunk) && !this.#spills) this.#socket.pause();
  }

  onEnd(trailers: string[] | undefined): void {
    const response = this.#request.res;
    if (!response || response.complete) return;
    endBody(response, trailers);
    if (this.#socket.readable) this.#socket.resume();
  }

  makeRoom(): void {
    const response = this.#request.res;
    this.#spills = response?.readableFlowing === null;
    if (!this.#spills) return;
    if (response?.complete) this.#socket.destroy();
    else this.#socket.resume();
  }

  #responseEnded(response: IncomingMessage): void {
    const [request, socket] = [this.#request, this.#socket];
    if (!request.shouldKeepAlive) {
      if (!socket.writable) return;
      if (socket.destroySoon) socket.destroySoon();
      else socket.end();
    } else if (!request.writableFinished) request.once('finish', () => this.#free(response));
    else if (!response.aborted) this.#free(response);
  }

  #free(response: IncomingMessage): void {
    const [request, socket] = [this.#request, this.#socket];
    if (socket.destroyed || this.#isReleased) return;
    this.#release();
    request.destroyed = true;
    response.socket = null;
    // Until the agent has the socket, nobody else listens for its errors.
    const ignore = (): void => {};
    socket.on('error', ignore);
    nextTick(() => {
      announceClose(request);
      socket.removeListener('error', ignore);
      if (!socket.emit('free')) socket.destroy();
    });
  }

  #release(): void {
    this.#isReleased = true;
    this.#parser.stop();
    for (const [name, listener] of this.#listeners) this.#socket.removeListener(name, listener);
    leaveCrowd(this);
  }

  #upgrade(rest: Buffer): void {
    const [request, socket] = [this.#request, this.#socket];
    const event = request.method === 'CONNECT' ? 'connect' : 'upgrade';
    endBody(request.res as IncomingMessage, undefined);
    if (request.listenerCount(event) === 0) {
      socket.destroy();
      return;
    }
    this.#release();
    request.upgradeOrConnect = true;
    socket.emit('agentRemove');
    socket._httpMessage = socket.readableFlowing = null;
    request.emit(event, request.res, socket, rest);
    announceClose(request);
  }

  #timedOut(): void {
    if (!this.#hasTimedOut) this.#request.emit('timeout');
    this.#hasTimedOut = true;
    this.#request.res?.emit('timeout');
  }

  #fail(error: unknown): void {
    this.#socket._hadError = true;
    report.requestFailed(this.#request, error);
    this.#request.emit('error', error);
    this.#parser.finish();
  }

  #failIfUnanswered(): void {
    if (!this.#request.res && !this.#socket._hadError) this.#fail(connectionReset('socket hang up'));
  }

  #peerEnded(): void {
    this.#failIfUnanswered();
    this.#parser.finish();
    this.#socket.destroy();
  }

  #closed(): void {
    const response = this.#request.res;
    leaveCrowd(this);
    this.#request.destroyed = true;
    this.#failIfUnanswered();
    if (response?.readable && !response.complete) response.destroy(connectionReset('aborted'));
    this.#parser.stop();
    announceClose(this.#request);
  }
}
