// The state machine of the writable side: one write at a time, the rest queued, then _final and 'finish'.

import { Queue } from '../events/queue.ts';
import { nextTick } from '../loop.ts';
import { SideState, type StreamOptions } from './base.ts';
import { alreadyDestroyed, streamError } from './errors.ts';
import { failStream, type Destroyable, recordError } from './lifecycle.ts';
import type { Callback, ReadableFields } from './types.ts';

export interface QueuedWrite {
  chunk: unknown;
  encoding: string;
  callback: Callback;
}

/** What the state needs of its stream. */
interface Writable extends Destroyable {
  _readableState?: ReadableFields;
  _write(chunk: unknown, encoding: string, callback: Callback): void;
  _writev?(writes: QueuedWrite[], callback: Callback): void;
  _final?(callback: Callback): void;
}

type Options = StreamOptions<never> & { decodeStrings?: boolean };

export function ignore(): void {}

export class WritableState extends SideState {
  /** It is false for the disabled side of a duplex. */
  writable: boolean | undefined;
  decodeStrings: boolean;
  corked = 0;
  writing = false;
  needDrain = false;
  ending = false;
  ended = false;
  finalCalled = false;
  prefinished = false;
  finished = false;
  bufferProcessing = false;
  /** The number of callbacks that have not been called yet. 'finish' waits for them. */
  pendingcb = 0;
  writelen = 0;
  writecb: Callback | null = null;
  onwrite: Callback;
  #stream: Writable;
  #queue = new Queue<QueuedWrite>();
  #endCallbacks: Callback[] = [];
  /** Writes that completed at once and share a callback, to be acknowledged in a single tick. */
  #batch: { callback: Callback; count: number } | null = null;

  constructor(options: Options | undefined, stream: Writable, isDuplex = false) {
    super(options, isDuplex ? 'writable' : undefined);
    this.#stream = stream;
    this.decodeStrings = options?.decodeStrings !== false;
    this.onwrite = (error) => this.#written(error);
  }

  getBuffer(): QueuedWrite[] {
    return this.#queue.toArray();
  }

  get buffered(): QueuedWrite[] {
    return this.getBuffer();
  }

  get bufferedRequestCount(): number {
    return this.#queue.length;
  }

  /** Starts or queues a write, and returns whether the buffer has room for more. */
  submit(chunk: unknown, encoding: string, callback: Callback): boolean {
    const size = this.objectMode ? 1 : (chunk as string).length;
    this.pendingcb++;
    this.length += size;
    if (this.writing || this.corked > 0 || this.errored || !this.constructed) {
      this.#queue.push({ chunk, encoding, callback });
    } else {
      this.writelen = size;
      this.writecb = callback;
      this.writing = this.sync = true;
      this.#stream._write(chunk, encoding, this.onwrite);
      this.sync = false;
    }
    if (this.length >= this.highWaterMark && this.length > 0) {
      this.needDrain = true;
      return false;
    }
    return !this.errored && !this.destroyed;
  }

  #written(error: unknown): void {
    const callback = this.writecb;
    if (callback === null) {
      failStream(this.#stream, streamError('ERR_MULTIPLE_CALLBACK'));
      return;
    }
    const { sync } = this;
    this.writing = false;
    this.writecb = null;
    this.length -= this.writelen;
    this.writelen = 0;
    if (error) {
      recordError(this.#stream, error);
      if (sync) nextTick(() => this.#writeFailed(error, callback));
      else this.#writeFailed(error, callback);
      return;
    }
    if (this.#queue.length > 0) this.flush();
    if (!sync) {
      this.#acknowledge(callback, 1);
    } else if (this.#batch?.callback === callback) {
      this.#batch.count++;
    } else if (callback !== ignore || (!this.#batch && (this.objectMode || (this.needDrain && this.length === 0)))) {
      this.#acknowledgeLater(callback);
    } else {
      // No callback is waiting, so the most common kind of write needs no tick.
      this.pendingcb--;
      if (this.ending && !this.bufferProcessing) this.tryFinish(true);
    }
  }

  #acknowledgeLater(callback: Callback): void {
    const batch = { callback, count: 1 };
    this.#batch = batch;
    nextTick(() => {
      this.#batch = null;
      this.#acknowledge(callback, batch.count);
    });
  }

  #acknowledge(callback: Callback, count: number): void {
    if (this.needDrain && this.length === 0 && !this.ending && !this.destroyed) {
      this.needDrain = false;
      this.#stream.emit('drain');
    }
    for (let i = 0; i < count; i++) {
      this.pendingcb--;
      callback(null);
    }
    if (this.destroyed) this.rejectQueued();
    if (this.ending) this.tryFinish(true);
  }

  #writeFailed(error: unknown, callback: Callback): void {
    this.pendingcb--;
    callback(error);
    this.rejectQueued();
    failStream(this.#stream, error);
  }

  get hasWaiters(): boolean {
    return this.#queue.length > 0 || this.#endCallbacks.length > 0;
  }

  /** Calls the callbacks of the queued writes, and those of end(), with an error. */
  rejectQueued(): void {
    if (this.writing) return;
    for (const { chunk, callback } of this.#queue.takeAll()) {
      this.length -= this.objectMode ? 1 : (chunk as string).length;
      callback(this.errored ?? alreadyDestroyed('write'));
    }
    if (this.#endCallbacks.length > 0) this.#answerEnd(this.errored ?? alreadyDestroyed('end'));
  }

  /** Writes what is queued, if nothing holds it back. */
  flush(): void {
    const queue = this.#queue;
    if (queue.length === 0 || this.corked > 0 || this.bufferProcessing || this.destroyed || !this.constructed) return;
    const stream = this.#stream;
    this.bufferProcessing = true;
    if (queue.length > 1 && stream._writev) {
      const writes = queue.takeAll();
      const callbacks = writes.map((write) => write.callback).filter((callback) => callback !== ignore);
      const answerAll: Callback = (error) => {
        for (const callback of callbacks) callback(error);
      };
      this.pendingcb -= writes.length - 1;
      Object.assign(writes, { allBuffers: writes.every((write) => write.encoding === 'buffer') });
      this.#begin(this.length, callbacks.length > 0 ? answerAll : ignore);
      stream._writev(writes, this.onwrite);
      this.sync = false;
    } else {
      do {
        const { chunk, encoding, callback } = queue.shift();
        this.#begin(this.objectMode ? 1 : (chunk as string).length, callback);
        if (this.destroyed) this.onwrite(alreadyDestroyed('write'));
        else stream._write(chunk, encoding, this.onwrite);
        this.sync = false;
      } while (queue.length > 0 && !this.writing);
    }
    this.bufferProcessing = false;
  }

  #begin(size: number, callback: Callback): void {
    this.writelen = size;
    this.writecb = callback;
    this.writing = this.sync = true;
  }

  /** Continues once _construct has called back. */
  start(): void {
    if (!this.writing) this.flush();
    if (this.ending) this.tryFinish(false);
  }

  afterEnd(callback: Callback): void {
    this.#endCallbacks.push(callback);
  }

  #answerEnd(error: unknown): void {
    for (const callback of this.#endCallbacks.splice(0)) callback(error);
  }

  get #mayFinish(): boolean {
    const idle = this.length === 0 && this.#queue.length === 0 && !this.writing;
    const broken = this.destroyed || this.errored || this.errorEmitted || this.closeEmitted;
    return this.ending && this.constructed && idle && !broken && !this.finished;
  }

  tryFinish(later: boolean): void {
    if (!this.#mayFinish) return;
    if (!this.prefinished && !this.finalCalled) this.#runFinal();
    if (this.pendingcb !== 0) return;
    if (later) {
      this.pendingcb++;
      nextTick(() => {
        if (this.#mayFinish) this.#finish();
        else this.pendingcb--;
      });
    } else if (this.#mayFinish) {
      this.pendingcb++;
      this.#finish();
    }
  }

  #runFinal(): void {
    const stream = this.#stream;
    this.finalCalled = true;
    if (typeof stream._final !== 'function') {
      this.prefinished = true;
      stream.emit('prefinish');
      return;
    }
    let answered = false;
    const answer: Callback = (error) => {
      if (answered) return failStream(stream, error ?? streamError('ERR_MULTIPLE_CALLBACK'));
      answered = true;
      this.pendingcb--;
      if (error) {
        this.#answerEnd(error);
        failStream(stream, error, this.sync);
      } else if (this.#mayFinish) {
        this.prefinished = true;
        stream.emit('prefinish');
        this.pendingcb++;
        nextTick(() => this.#finish());
      }
    };
    this.sync = true;
    this.pendingcb++;
    try {
      stream._final(answer);
    } catch (error) {
      answer(error);
    }
    this.sync = false;
  }

  #finish(): void {
    const stream = this.#stream;
    this.pendingcb--;
    this.finished = true;
    this.#answerEnd(null);
    stream.emit('finish');
    const reader = stream._readableState;
    const readingOver = !reader || (reader.autoDestroy && (reader.endEmitted || reader.readable === false));
    if (this.autoDestroy && readingOver) stream.destroy();
  }
}
