// http.ServerResponse.

import { report } from '../net/channels.ts';
import { invalidArgValue, nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import type { Callback } from '../stream/types.ts';
import { validateObject } from '../validators.ts';
import { fields, headersSentError, toFields } from './headers.ts';
import type { IncomingMessage } from './incoming.ts';
import { STATUS_CODES } from './names.ts';
import { type HttpSocket, initOutgoing, OutgoingMessage, type OutgoingOptions } from './outgoing.ts';
import { isFieldText, validateHeaderName, validateHeaderValue } from './syntax.ts';

export function announceClose(response: OutgoingMessage): void {
  if (response._closed) return;
  response.destroyed = response._closed = true;
  response.emit('close');
}

/** A socket whose server tells its response of a close, which spares a listener for each response. */
export const isServed = Symbol('isServed');

type ServedSocket = HttpSocket & { [isServed]?: boolean };

function onSocketClose(this: HttpSocket): void {
  if (this._httpMessage) announceClose(this._httpMessage);
}

/** Headers that are given as a list replace those that were set, but may repeat among themselves. */
function mergeHeaders(response: ServerResponse, headers: object): void {
  const given = toFields(headers).filter(([name]) => name);
  if (!Array.isArray(headers)) for (const [name, value] of given) response.setHeader(name, value);
  else {
    for (const [name] of given) response.removeHeader(name);
    for (const [name, value] of given) response.appendHeader(name, value);
  }
}

class ResponseMethods extends OutgoingMessage {
  declare req: IncomingMessage;
  declare statusCode: number;
  declare statusMessage: string | undefined;
  /** Whether the client waits for "100 Continue" before it sends the body, and whether that was sent. */
  declare _expect_continue: boolean;
  declare _sent100: boolean;

  assignSocket(socket: ServedSocket): void {
    if (socket._httpMessage) {
      throw nodeError(Error, 'ERR_HTTP_SOCKET_ASSIGNED', 'ServerResponse has an already assigned socket');
    }
    socket._httpMessage = this;
    if (!socket[isServed]) socket.on('close', onSocketClose);
    this.socket = socket;
    for (let i = 0; i < this._corks; i++) socket.cork();
    if (this._eventsCount === 0) return;
    this.emit('socket', socket);
    this._flush();
  }

  detachSocket(socket: ServedSocket): void {
    if (!socket[isServed]) socket.removeListener('close', onSocketClose);
    socket._httpMessage = this.socket = null;
  }

  writeContinue(callback?: Callback): void {
    this._writeRaw('HTTP/1.1 100 Continue\r\n\r\n', 'latin1', callback);
    this._sent100 = true;
  }

  writeProcessing(callback?: Callback): void {
    this._writeRaw('HTTP/1.1 102 Processing\r\n\r\n', 'latin1', callback);
  }

  writeEarlyHints(hints: Record<string, unknown>, callback?: Callback): void {
    validateObject(hints, 'hints');
    const { link, ...others } = hints;
    const links = [link ?? []].flat();
    if (links.some((each) => typeof each !== 'string' || !/^<[^>]*>(?:\s*;[^;]+)*$/.test(each))) {
      const reason = 'must be an array or string of format "</styles.css>; rel=preload; as=style"';
      throw invalidArgValue('hints', link, reason);
    }
    if (links.length === 0) return;
    const lines = Object.entries({ Link: links.join(', '), ...others }).map(([name, value]) => {
      validateHeaderName(name);
      validateHeaderValue(name, value);
      return `${name}: ${value}\r\n`;
    });
    this._writeRaw(`HTTP/1.1 103 Early Hints\r\n${lines.join('')}\r\n`, 'latin1', callback);
  }

  writeHead(statusCode: number, second?: string | object, third?: object): this {
    if (this._header) throw headersSentError('write');
    const status = statusCode | 0;
    if (status < 100 || status > 999) {
      throw nodeError(RangeError, 'ERR_HTTP_INVALID_STATUS_CODE', `Invalid status code: ${statusCode}`);
    }
    const usualReason = STATUS_CODES[status];
    const reason = typeof second === 'string' ? second : this.statusMessage || usualReason || 'unknown';
    const headers = typeof second === 'string' ? third : (third ?? second);
    this.statusMessage = reason;
    this.statusCode = status;
    if (headers && this[fields]) mergeHeaders(this, headers);
    if (reason !== usualReason && !isFieldText(`${reason}`)) {
      throw nodeError(TypeError, 'ERR_INVALID_CHAR', 'Invalid character in statusMessage');
    }
    if (status < 200 || status === 204 || status === 304) this._hasBody = false;
    // The client may send the body after all, and that would be taken for its next request.
    if (this._expect_continue && !this._sent100) this.shouldKeepAlive = false;
    this._storeHeader(`HTTP/1.1 ${status} ${reason}\r\n`, this[fields] ? undefined : headers);
    return this;
  }

  override _implicitHeader(): void {
    this.writeHead(this.statusCode);
  }
}

Object.assign(ResponseMethods.prototype, {
  statusCode: 200,
  statusMessage: undefined,
  writeHeader: ResponseMethods.prototype.writeHead,
});

function initResponse(self: ServerResponse, request: IncomingMessage, options?: OutgoingOptions): void {
  initOutgoing(self, options);
  self.req = request;
  self.sendDate = true;
  self._hasBody = request.method !== 'HEAD';
  if ((request.httpVersionMajor as number) < 1 || (request.httpVersionMinor as number) < 1) {
    self.useChunkedEncodingByDefault = /\bchunked\b/i.test(`${request.headers?.te}`);
    self.shouldKeepAlive = false;
  }
  report.responseCreated(request, self);
}

export type ServerResponse = ResponseMethods;
export const ServerResponse = callable('ServerResponse', ResponseMethods, initResponse);
