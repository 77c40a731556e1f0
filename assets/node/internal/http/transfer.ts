// Drives a ClientRequest: moves its bytes through an Exchange, and emits its events in Node's order.

import { isIP } from '../../net.ts';
import { setImmediate } from '../../timers.ts';
import { asBuffer, Buffer } from '../buffer/buffer.ts';
import { nextTick } from '../loop.ts';
import { unsupported } from '../unsupported.ts';
import { type Agent, takeTurn } from './agent.ts';
import { Exchange, type Failure, type Head, type Plan, type Security } from './exchange.ts';
import { IncomingMessage, onDemand } from './incoming.ts';
import { type Outbox, type OutgoingMessage, outbox } from './outgoing.ts';
import { announceConnection, noteActivity, Socket, TLSSocket } from './socket.ts';

type Route = Pick<Plan, 'secure' | 'host' | 'port' | 'settings'>;

/** What a transfer uses of its ClientRequest. */
interface ClientRequest extends OutgoingMessage {
  agent: Agent;
  method: string;
  path: string;
  res: IncomingMessage | null;
  aborted: boolean;
  reusedSocket: boolean;
}

interface Behaviour {
  timeout: number | undefined;
  joinsHeaders: boolean;
}

const reset = (message: string): Error => Object.assign(new Error(message), { code: 'ECONNRESET' });

function headersOf({ agent, [outbox]: { headers } }: ClientRequest): Plan['headers'] {
  const lines = [...headers].flatMap(([key, [name, value]]): Plan['headers'] => {
    if (!Array.isArray(value)) return [[name, `${value}`]];
    return key === 'cookie' ? [[name, value.join('; ')]] : value.map((each) => [name, `${each}`]);
  });
  const keepsAlive = agent.keepAlive || Number.isFinite(agent.maxSockets);
  if (!headers.has('connection')) lines.push(['Connection', keepsAlive ? 'keep-alive' : 'close']);
  return lines;
}

function lengthOf({ headers, length }: Outbox): number {
  const declared = Number(headers.get('content-length')?.[1]);
  if (headers.has('transfer-encoding')) return -1;
  return Number.isSafeInteger(declared) && declared >= 0 ? declared : (length ?? -1);
}

function fill(message: IncomingMessage, { version, status, reason, fields }: Head): IncomingMessage {
  const [httpVersionMajor, httpVersionMinor] = version.split('.').map(Number);
  const line = { httpVersion: version, httpVersionMajor, httpVersionMinor, statusCode: status, statusMessage: reason };
  return Object.assign(message, line, { rawHeaders: fields, upgrade: false });
}

export class Transfer {
  readonly socket: Socket;
  #request: ClientRequest;
  #box: Outbox;
  #route: Route;
  #behaviour: Behaviour;
  #leaveAgent: () => void;
  #exchange: Exchange | undefined;
  #referenced = true;
  #writing = false;
  #reading = false;
  /** Bytes past a declared Content-Length are not sent. */
  #unsent = 0;
  #over = false;

  constructor(request: ClientRequest, route: Route, behaviour: Behaviour) {
    this.#request = request;
    this.#box = request[outbox];
    this.#route = route;
    this.#behaviour = behaviour;
    this.socket = new (route.secure ? TLSSocket : Socket)({
      destroyed: (error) => this.#fail(error),
      setRef: (referenced) => {
        this.#referenced = referenced;
        this.#exchange?.setRef(referenced);
      },
    });
    this.#box.wake = () => nextTick(() => this.#send());
    const name = request.agent.getName({ host: route.host, port: route.port });
    this.#leaveAgent = takeTurn(request.agent, name, {
      socket: this.socket,
      start: () => nextTick(() => this.#begin()),
    });
  }

  /** Listeners run outside any promise, so that what they throw is an uncaught exception. */
  #later(step: () => void): void {
    nextTick(() => {
      if (this.#over) return;
      noteActivity(this.socket);
      step();
    });
  }

  #then<Result>(pending: Promise<Result>, step: (result: Result) => void): void {
    pending.then(
      (result) => this.#later(() => step(result)),
      (error: unknown) => this.#later(() => this.#broke(error as Failure)),
    );
  }

  #broke(error: Failure): void {
    const hungUp = error.code === 'ECONNRESET' && !error.syscall;
    this.socket.destroy(hungUp ? undefined : error);
  }

  #begin(): void {
    if (this.#over) return;
    const request = this.#request;
    request.socket = this.socket;
    if (this.#behaviour.timeout) this.socket.setTimeout(this.#behaviour.timeout);
    this.socket.once('timeout', () => request.emit('timeout'));
    this.socket.on('timeout', () => request.res?.emit('timeout'));
    request.emit('socket', this.socket);
    this.#send();
  }

  #open(): void {
    const request = this.#request;
    if (request.hasHeader('upgrade') && request.listenerCount('upgrade') > 0)
      unsupported("http.ClientRequest's 'upgrade' event");
    const { secure, settings } = this.#route;
    const named = secure ? `${request.getHeader('host') ?? ''}`.replace(/:\d+$/, '') : '';
    const serverName =
      settings.serverName ?? (named === this.#route.host || named[0] === '[' || isIP(named) ? '' : named);
    const length = lengthOf(this.#box);
    const plan = { method: request.method, target: request.path, headers: headersOf(request), length };
    // A body that the host has whole can be sent again, should a pooled connection prove dead.
    const isWhole = request.finished && length >= 0 && this.#box.queued >= length;
    const body = isWhole
      ? Buffer.concat(
          this.#box.queue.map(({ bytes }) => bytes),
          length,
        )
      : undefined;
    this.#unsent = isWhole ? 0 : length < 0 ? Number.POSITIVE_INFINITY : length;
    this.#exchange = new Exchange({ ...this.#route, ...plan, settings: { ...settings, serverName } }, body);
    this.#exchange.setRef(this.#referenced);
    const response = this.#exchange.response({
      connected: (reused, security) => this.#later(() => this.#connected(reused, security)),
      interim: (head) => this.#later(() => this.#interim(head)),
    });
    this.#then(response, (head) => this.#respond(head));
  }

  #connected(reused: boolean, security: Security | undefined): void {
    this.#request.reusedSocket = reused;
    if (this.socket.connecting) announceConnection(this.socket, this.#route.host, this.#route.port, security);
    this.#send();
  }

  #send(): void {
    const [request, box] = [this.#request, this.#box];
    if (this.#over || this.#writing || box.flushed || !box.headSent || !request.socket || request.writableCorked)
      return;
    if (!this.#exchange) {
      try {
        this.#open();
      } catch (error) {
        this.socket.destroy(error);
      }
    } else if (this.socket.connecting) return;
    else if (box.queue.length > 0) this.#write(this.#exchange);
    else if (request.finished) {
      this.#exchange.end();
      box.flushed = true;
      request.emit('finish');
    }
  }

  #write(exchange: Exchange): void {
    const box = this.#box;
    const batch = box.queue.splice(0);
    const size = box.queued;
    const bytes = Buffer.concat(
      batch.map((each) => each.bytes),
      Math.min(size, this.#unsent),
    );
    this.#unsent -= bytes.length;
    this.#writing = true;
    const written = exchange.write(bytes);
    this.#then(written, () => {
      // The host holds back the last of a body until it knows that no more follows.
      if (this.#unsent === 0) exchange.end();
      this.#writing = false;
      box.queued -= size;
      for (const { callback } of batch) callback?.(null);
      if (box.needsDrain && box.queued === 0) {
        box.needsDrain = false;
        if (!this.#request.finished) this.#request.emit('drain');
      }
      this.#send();
    });
  }

  #interim(head: Head): void {
    const { httpVersion, headers, rawHeaders, httpVersionMajor, httpVersionMinor } = fill(new IncomingMessage(), head);
    if (head.status === 100) this.#request.emit('continue');
    const status = { statusCode: head.status, statusMessage: head.reason };
    this.#request.emit('information', {
      ...status,
      httpVersion,
      httpVersionMajor,
      httpVersionMinor,
      headers,
      rawHeaders,
    });
  }

  #respond(head: Head): void {
    const request = this.#request;
    const response = fill(new IncomingMessage(this.socket), head);
    Object.assign(response, { req: request, joinDuplicateHeaders: this.#behaviour.joinsHeaders });
    response[onDemand] = () => this.#read(response);
    response.on('end', () => this.#complete());
    request.res = response;
    this.#read(response);
    if (!request.emit('response', response)) response.resume();
  }

  #read(response: IncomingMessage): void {
    const exchange = this.#exchange as Exchange;
    if (this.#reading || this.#over || response.complete) return;
    this.#reading = true;
    this.#then(exchange.read(), (bytes) => {
      const wantsMore = bytes.length === 0 || response.push(asBuffer(bytes));
      this.#reading = false;
      if (this.#over) return;
      if (exchange.trailers) {
        Object.assign(response, { complete: true, rawTrailers: exchange.trailers });
        response.push(null);
      } else if (wantsMore || response.readableLength < response.readableHighWaterMark) this.#read(response);
    });
  }

  /** Returns whether this was the first end to come. */
  #stop(): boolean {
    if (this.#over) return false;
    this.#over = true;
    this.#exchange?.close();
    noteActivity(this.socket, false);
    this.#leaveAgent();
    return true;
  }

  #emitClose(): void {
    this.#request.destroyed = true;
    this.#box.closed = true;
    this.#request.emit('close');
  }

  #complete(): void {
    if (!this.#stop()) return;
    this.#request.destroyed = true;
    nextTick(() => {
      this.#emitClose();
      if (this.#request.agent.keepAlive) this.socket.emit('free');
      else this.socket.destroy();
    });
  }

  #fail(error: unknown): void {
    if (!this.#stop()) return;
    const request = this.#request;
    const abandoned = request.aborted && !request.socket;
    // A socket takes a turn of the loop to close, by when a response that caused it has closed.
    (request.res?.destroyed ? setImmediate : nextTick)(() => {
      const response = request.res;
      if (error) request.emit('error', error);
      else if (!response && !abandoned) request.emit('error', reset('socket hang up'));
      if (response && !response.complete) response.destroy(reset('aborted'));
      this.#emitClose();
    });
  }
}
