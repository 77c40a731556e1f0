// The state and the algorithms of a readable stream, its readers and its default controller.

import { Queue } from '../../events/queue.ts';
import type { WebStatus } from '../../stream/status.ts';
import { invalidState } from '../interface.ts';
import { adopt, ignore, type Latch, SizedQueue, type Sizing, StreamCore } from './common.ts';

/** A read that waits. At the end, a read into a buffer gets that buffer back. */
export interface ReadRequest {
  chunk(value: unknown): void;
  close(value?: unknown): void;
  error(error: unknown): void;
}

export interface Source {
  start?(): unknown;
  pull(): Promise<unknown>;
  cancel(reason: unknown): Promise<unknown>;
}

export class ReadableCore extends StreamCore implements WebStatus {
  state: 'readable' | 'closed' | 'errored' = 'readable';
  disturbed = false;
  reader: ReaderCore | undefined;
  controllerCore!: ControllerCore;
  /** The ReadableStream that scripts see. */
  facade: object | undefined;

  get waitingReads(): number {
    return this.reader?.requests.length ?? 0;
  }

  nextRequest(): ReadRequest {
    return (this.reader as ReaderCore).requests.shift();
  }

  close(): void {
    this.state = 'closed';
    this.end?.resolve();
    this.reader?.closed.resolve();
    if (this.reader?.byob === false) for (const request of this.reader.requests.takeAll()) request.close();
  }

  fail(error: unknown): void {
    if (this.state !== 'readable') return;
    this.controllerCore.discard();
    this.state = 'errored';
    this.error = error;
    this.end?.reject(error);
    this.reader?.failAll(error, error);
  }

  cancel(reason: unknown): Promise<void> {
    this.disturbed = true;
    if (this.state === 'closed') return Promise.resolve();
    if (this.state === 'errored') return Promise.reject(this.error);
    this.close();
    for (const request of this.reader?.requests.takeAll() ?? []) request.close();
    this.controllerCore.discard();
    return this.controllerCore.source.cancel(reason).then(ignore);
  }
}

/** The lock on a stream, and the reads that wait under it. */
export class ReaderCore {
  stream: ReadableCore | undefined;
  byob: boolean;
  closed: Latch;
  requests = new Queue<ReadRequest>();

  constructor(stream: ReadableCore, byob = false) {
    if (stream.reader) throw invalidState('ReadableStream is locked');
    stream.reader = this;
    this.stream = stream;
    this.byob = byob;
    this.closed = stream.latch();
  }

  read(request: ReadRequest): void {
    const stream = this.stream as ReadableCore;
    stream.disturbed = true;
    if (stream.state === 'closed') request.close();
    else if (stream.state === 'errored') request.error(stream.error);
    else stream.controllerCore.read(request);
  }

  failAll(closedWith: unknown, readsWith: unknown): void {
    this.closed.reject(closedWith);
    for (const request of this.requests.takeAll()) request.error(readsWith);
  }

  release(): void {
    const { stream } = this;
    if (!stream) return;
    stream.controllerCore.release();
    stream.reader = undefined;
    this.stream = undefined;
    this.failAll(invalidState('Reader released'), this.requests.length > 0 && invalidState('Releasing reader'));
  }
}

/** The state behind a public controller: the queue, and the decision when to pull from the source. */
export abstract class ControllerCore {
  stream: ReadableCore;
  source: Source;
  highWaterMark: number;
  closeRequested = false;
  #started = false;
  #pulling = false;
  #pullAgain = false;

  constructor(stream: ReadableCore, source: Source, highWaterMark: number) {
    this.stream = stream;
    this.source = source;
    this.highWaterMark = highWaterMark;
    stream.controllerCore = this;
  }

  abstract get queuedSize(): number;
  abstract read(request: ReadRequest): void;
  abstract enqueue(chunk: unknown): void;
  abstract close(): void;
  abstract discard(): void;

  release(): void {}

  start(): void {
    adopt(this.source.start?.()).then(
      () => {
        this.#started = true;
        this.pullIfNeeded();
      },
      (error) => this.stream.fail(error),
    );
  }

  get open(): boolean {
    return !this.closeRequested && this.stream.state === 'readable';
  }

  get desiredSize(): number | null {
    if (this.stream.state === 'readable') return this.highWaterMark - this.queuedSize;
    return this.stream.state === 'closed' ? 0 : null;
  }

  get wantsMore(): boolean {
    return this.open && this.#started && (this.stream.waitingReads > 0 || this.highWaterMark > this.queuedSize);
  }

  pullIfNeeded(): void {
    if (!this.wantsMore) return;
    if (this.#pulling) {
      this.#pullAgain = true;
      return;
    }
    this.#pulling = true;
    this.source.pull().then(
      () => {
        this.#pulling = false;
        if (!this.#pullAgain) return;
        this.#pullAgain = false;
        this.pullIfNeeded();
      },
      (error) => this.stream.fail(error),
    );
  }

  /** Is called after a chunk was taken from the queue. */
  protected refill(): void {
    if (this.closeRequested && this.empty) this.stream.close();
    else this.pullIfNeeded();
  }

  abstract get empty(): boolean;
}

export class DefaultControllerCore extends ControllerCore {
  #queue = new SizedQueue();
  #size: Sizing['size'];

  constructor(stream: ReadableCore, source: Source, sizing: Sizing) {
    super(stream, source, sizing.highWaterMark);
    this.#size = sizing.size;
  }

  get queuedSize(): number {
    return this.#queue.total;
  }

  get empty(): boolean {
    return this.#queue.length === 0;
  }

  read(request: ReadRequest): void {
    if (this.empty) {
      this.stream.reader?.requests.push(request);
      this.pullIfNeeded();
      return;
    }
    const chunk = this.#queue.shift();
    this.refill();
    request.chunk(chunk);
  }

  /** Hands over queued chunks while the consumer takes them, and only then pulls from the source. */
  drainInto(take: (chunk: unknown) => void, welcome: () => boolean): void {
    while (!this.empty && welcome()) take(this.#queue.shift());
    if (this.stream.state === 'readable') this.refill();
  }

  enqueue(chunk: unknown): void {
    if (!this.open) return;
    if (this.stream.waitingReads > 0) {
      this.stream.nextRequest().chunk(chunk);
    } else {
      try {
        this.#queue.push(chunk, this.#size.call(undefined, chunk));
      } catch (error) {
        this.stream.fail(error);
        throw error;
      }
    }
    this.pullIfNeeded();
  }

  close(): void {
    if (!this.open) return;
    this.closeRequested = true;
    if (this.empty) this.stream.close();
  }

  discard(): void {
    this.#queue.clear();
  }
}
