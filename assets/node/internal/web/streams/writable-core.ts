// The state and the algorithms of a writable stream and its writer.

import { Queue } from '../../events/queue.ts';
import type { WebStatus } from '../../stream/status.ts';
import { AbortController } from '../abort.ts';
import { invalidState } from '../interface.ts';
import { adopt, Latch, SizedQueue, type Sizing, StreamCore } from './common.ts';

export interface Sink {
  start(): unknown;
  write(chunk: unknown): Promise<unknown>;
  close(): Promise<unknown>;
  abort(reason: unknown): Promise<unknown>;
}

type Request = PromiseWithResolvers<void>;

export class WritableCore extends StreamCore implements WebStatus {
  /** 'erroring' lasts until the sink has finished what it is doing. */
  state: 'writable' | 'erroring' | 'errored' | 'closed' = 'writable';
  writer: WriterCore | undefined;
  backpressure: boolean;
  aborter = new AbortController();
  /** The WritableStream that scripts see. */
  facade: object | undefined;
  #sink: Sink;
  #sizing: Sizing;
  #queue = new SizedQueue();
  #writes = new Queue<Request>();
  #close: Request | undefined;
  #abort: (Request & { reason: unknown; tellSink: boolean }) | undefined;
  /** The sink is starting, writing or closing. */
  #busy = true;

  constructor(sink: Sink, sizing: Sizing) {
    super();
    this.#sink = sink;
    this.#sizing = sizing;
    this.backpressure = sizing.highWaterMark <= 0;
  }

  start(): void {
    adopt(this.#sink.start()).then(
      () => {
        this.#busy = false;
        this.#advance();
      },
      (error) => this.#sinkFailed(error),
    );
  }

  get closing(): boolean {
    return this.#close !== undefined;
  }

  get #over(): boolean {
    return this.state === 'closed' || this.state === 'errored';
  }

  get desiredSize(): number | null {
    if (this.state === 'writable') return this.#sizing.highWaterMark - this.#queue.total;
    return this.state === 'closed' ? 0 : null;
  }

  write(chunk: unknown): Promise<void> {
    let size = 1;
    try {
      if (this.state === 'writable' && !this.closing) size = this.#sizing.size.call(undefined, chunk);
    } catch (error) {
      this.fail(error);
    }
    if (this.state === 'errored') return Promise.reject(this.error);
    if (this.closing || this.state === 'closed') return Promise.reject(invalidState('WritableStream is closed'));
    if (this.state === 'erroring') return Promise.reject(this.error);
    const request = Promise.withResolvers<void>();
    this.#writes.push(request);
    try {
      this.#queue.push(chunk, size);
    } catch (error) {
      this.fail(error);
      return request.promise;
    }
    this.#reviewBackpressure();
    this.#advance();
    return request.promise;
  }

  close(): Promise<void> {
    if (this.#over) return Promise.reject(invalidState('WritableStream is closed'));
    if (this.closing) return Promise.reject(invalidState('Failure to close WritableStream'));
    this.#close = Promise.withResolvers();
    const { promise } = this.#close;
    if (this.backpressure && this.state === 'writable') this.writer?.ready.resolve();
    this.#advance();
    return promise;
  }

  abort(reason: unknown): Promise<void> {
    if (!this.#over) this.aborter.abort(reason);
    if (this.#over) return Promise.resolve();
    if (this.#abort) return this.#abort.promise;
    this.#abort = { ...Promise.withResolvers<void>(), reason, tellSink: this.state === 'writable' };
    const { promise } = this.#abort;
    this.fail(reason);
    return promise;
  }

  fail(error: unknown): void {
    if (this.state !== 'writable') return;
    this.state = 'erroring';
    this.error = error;
    this.writer?.ready.reject(error);
    this.#advance();
  }

  #sinkFailed(error: unknown): void {
    this.#busy = false;
    if (this.state === 'writable') this.fail(error);
    else this.#advance();
  }

  #reviewBackpressure(): void {
    if (this.closing || this.state !== 'writable') return;
    const full = this.#queue.total >= this.#sizing.highWaterMark;
    if (this.writer && full !== this.backpressure) {
      if (full) this.writer.ready = new Latch();
      else this.writer.ready.resolve();
    }
    this.backpressure = full;
  }

  #advance(): void {
    if (this.#busy || this.#over) return;
    if (this.state === 'erroring') this.#finishErroring();
    else if (this.#queue.length > 0) this.#writeNext();
    else if (this.#close) this.#closeSink(this.#close);
  }

  #writeNext(): void {
    const request = this.#writes.shift();
    this.#busy = true;
    this.#sink.write(this.#queue.first).then(
      () => {
        request.resolve();
        this.#busy = false;
        this.#queue.shift();
        this.#reviewBackpressure();
        this.#advance();
      },
      (error) => {
        request.reject(error);
        this.#sinkFailed(error);
      },
    );
  }

  #closeSink(request: Request): void {
    this.#busy = true;
    this.#sink.close().then(
      () => {
        request.resolve();
        this.#abort?.resolve();
        this.#abort = this.#close = this.error = undefined;
        this.state = 'closed';
        this.writer?.closed.resolve();
        this.end?.resolve();
      },
      (error) => {
        request.reject(error);
        this.#abort?.reject(error);
        this.#abort = this.#close = undefined;
        this.#sinkFailed(error);
      },
    );
  }

  #finishErroring(): void {
    const { error } = this;
    this.state = 'errored';
    this.#queue.clear();
    for (const request of this.#writes.takeAll()) request.reject(error);
    const announce = () => {
      this.#close?.reject(error);
      this.#close = undefined;
      this.writer?.closed.reject(error);
      this.end?.reject(error);
    };
    const abort = this.#abort;
    this.#abort = undefined;
    if (!abort?.tellSink) {
      abort?.reject(error);
      announce();
      return;
    }
    this.#sink.abort(abort.reason).then(
      () => {
        abort.resolve();
        announce();
      },
      (failure) => {
        abort.reject(failure);
        announce();
      },
    );
  }
}

function unbound(): Promise<never> {
  return Promise.reject(invalidState('Writer is not bound to a WritableStream'));
}

/** The lock on a stream. */
export class WriterCore {
  stream: WritableCore | undefined;
  ready = new Latch();
  closed: Latch;

  constructor(stream: WritableCore) {
    if (stream.writer) throw invalidState('WritableStream is locked');
    stream.writer = this;
    this.stream = stream;
    this.closed = stream.latch();
    if (stream.state === 'erroring' || stream.state === 'errored') this.ready.reject(stream.error);
    else if (stream.state === 'closed' || stream.closing || !stream.backpressure) this.ready.resolve();
  }

  write(chunk: unknown): Promise<void> {
    return this.stream?.write(chunk) ?? unbound();
  }

  close(): Promise<void> {
    return this.stream?.close() ?? unbound();
  }

  abort(reason: unknown): Promise<void> {
    return this.stream?.abort(reason) ?? unbound();
  }

  /** Closes, as the end of a pipe does: being closed already is fine, and having failed is that failure. */
  closeOrReport(): Promise<void> {
    const stream = this.stream as WritableCore;
    if (stream.closing || stream.state === 'closed') return Promise.resolve();
    return stream.state === 'errored' ? Promise.reject(stream.error) : stream.close();
  }

  release(): void {
    if (!this.stream) return;
    const error = invalidState('Writer has been released');
    this.ready.reject(error);
    this.closed.reject(error);
    this.stream.writer = undefined;
    this.stream = undefined;
  }
}
