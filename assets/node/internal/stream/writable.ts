// The Writable class. Its buffering is in writable-state.ts.

import { Buffer } from '../buffer/buffer.ts';
import { nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { captureRejectionSymbol } from '../events/emitter.ts';
import { nextTick } from '../loop.ts';
import { adoptMethods, initStream, Stream, type StreamOptions, viewToBuffer } from './base.ts';
import type { Callback } from './types.ts';
import { alreadyDestroyed, invalidChunk, notImplemented, nullChunk, streamError, unknownEncoding } from './errors.ts';
import { addAbortSignal, disposeStream } from './finished.ts';
import { constructStream, destroyStream, failStream, reviveStream } from './lifecycle.ts';
import type { ReadableState } from './readable-state.ts';
import { ignore, WritableState } from './writable-state.ts';

export interface WritableOptions<Self = Writable> extends StreamOptions<Self> {
  decodeStrings?: boolean;
  write?(this: Self, chunk: unknown, encoding: string, callback: Callback): void;
  writev?(this: Self, chunks: { chunk: unknown; encoding: string }[], callback: Callback): void;
  final?(this: Self, callback: Callback): void;
}

/** Returns whether the buffer has room for more, or the error for a stream that takes no more. */
function accept(
  stream: Writable,
  data: unknown,
  given: string | null | undefined,
  callback: Callback,
): boolean | Error {
  const state = stream._writableState;
  if (data === null) throw nullChunk();
  let chunk = data;
  let encoding = given || state.defaultEncoding;
  if (!state.objectMode) {
    if (given && given !== 'buffer' && !Buffer.isEncoding(given)) throw unknownEncoding(given);
    if (typeof data !== 'string') {
      if (!ArrayBuffer.isView(data)) throw invalidChunk(data);
      if (!(data instanceof Buffer)) chunk = viewToBuffer(data);
      encoding = 'buffer';
    } else if (state.decodeStrings) {
      chunk = Buffer.from(data, encoding);
      encoding = 'buffer';
    }
  }
  if (!state.ending && !state.destroyed) return state.submit(chunk, encoding, callback);
  return refuse(stream, callback);
}

function refuse(stream: Writable, callback: Callback): Error {
  const error = stream._writableState.ending ? streamError('ERR_STREAM_WRITE_AFTER_END') : alreadyDestroyed('write');
  nextTick(() => callback(error));
  failStream(stream, error, true);
  return error;
}

// Packages look at these getters before the constructor has run, hence the `?.`.
class WritableMethods extends Stream {
  declare _writableState: WritableState;
  declare _readableState?: ReadableState;

  override pipe<T>(_destination: T): T {
    failStream(this, streamError('ERR_STREAM_CANNOT_PIPE'));
    return undefined as T;
  }

  write(chunk: unknown, encoding?: string | Callback | null, callback?: Callback): boolean {
    if (typeof encoding === 'function') return accept(this, chunk, null, encoding) === true;
    return accept(this, chunk, encoding, typeof callback === 'function' ? callback : ignore) === true;
  }

  cork(): void {
    this._writableState.corked++;
  }

  uncork(): void {
    const state = this._writableState;
    if (state.corked === 0) return;
    state.corked--;
    if (!state.writing) state.flush();
    if (state.ending) state.tryFinish(true);
  }

  setDefaultEncoding(encoding: string): this {
    const name = typeof encoding === 'string' ? encoding.toLowerCase() : encoding;
    if (!Buffer.isEncoding(name)) throw unknownEncoding(name);
    this._writableState.defaultEncoding = name;
    return this;
  }

  _write(chunk: unknown, encoding: string, callback: Callback): void {
    if (!this._writev) throw notImplemented('_write()');
    this._writev([{ chunk, encoding }], callback);
  }

  _writev?(chunks: { chunk: unknown; encoding: string }[], callback: Callback): void;
  _final?(callback: Callback): void;
  _construct?(callback: Callback): void;

  end(chunk?: unknown, encoding?: string | Callback | null, callback?: Callback): this {
    const state = this._writableState;
    const done = [chunk, encoding, callback].find((each) => typeof each === 'function') as Callback | undefined;
    let error: unknown;
    if (chunk !== undefined && chunk !== null && typeof chunk !== 'function') {
      const outcome = accept(this, chunk, typeof encoding === 'function' ? null : encoding, ignore);
      if (typeof outcome !== 'boolean') error = outcome;
    }
    if (state.corked > 0) {
      state.corked = 1;
      this.uncork();
    }
    if (!error && !state.ending && !state.errored && !state.destroyed) {
      state.ending = true;
      state.tryFinish(true);
      state.ended = true;
    } else if (!error && done && state.finished) {
      error = nodeError(Error, 'ERR_STREAM_ALREADY_FINISHED', 'Cannot call end after a stream was finished');
    } else if (!error && done && state.destroyed) {
      error = alreadyDestroyed('end');
    }
    if (!done) return this;
    const outcome = error || state.errored;
    if (outcome || state.finished) nextTick(() => done(outcome));
    else state.afterEnd(done);
    return this;
  }

  destroy(error?: unknown, callback?: Callback): this {
    const state = this._writableState;
    if (!state.destroyed && state.hasWaiters) nextTick(() => state.rejectQueued());
    destroyStream(this, error, callback);
    return this;
  }

  _undestroy(): void {
    reviveStream(this);
  }

  _destroy(error: unknown, callback: Callback): void {
    callback(error);
  }

  get closed(): boolean {
    return this._writableState?.closed ?? false;
  }

  get destroyed(): boolean {
    return this._writableState?.destroyed ?? false;
  }

  set destroyed(value: boolean) {
    if (this._writableState) this._writableState.destroyed = value;
  }

  get errored(): unknown {
    return this._writableState?.errored ?? null;
  }

  get writable(): boolean {
    const state = this._writableState;
    return Boolean(state) && state.writable !== false && !state.ending && !state.destroyed && !state.errored;
  }

  set writable(value: boolean) {
    if (this._writableState) this._writableState.writable = Boolean(value);
  }

  get writableFinished(): boolean {
    return this._writableState?.finished ?? false;
  }

  get writableObjectMode(): boolean {
    return this._writableState?.objectMode ?? false;
  }

  get writableBuffer(): unknown[] {
    return this._writableState?.getBuffer();
  }

  get writableEnded(): boolean {
    return this._writableState?.ending ?? false;
  }

  get writableNeedDrain(): boolean {
    const state = this._writableState;
    return Boolean(state?.needDrain) && !state.destroyed && !state.ending;
  }

  get writableHighWaterMark(): number {
    return this._writableState?.highWaterMark;
  }

  get writableCorked(): number {
    return this._writableState?.corked ?? 0;
  }

  get writableLength(): number {
    return this._writableState?.length;
  }

  get writableAborted(): boolean {
    const state = this._writableState;
    return state.writable !== false && Boolean(state.destroyed || state.errored) && !state.finished;
  }

  [captureRejectionSymbol](error: unknown): void {
    this.destroy(error);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return disposeStream(this, this.writableFinished);
  }
}

export type Writable = WritableMethods;
export const Writable = callable('Writable', WritableMethods, (self, options?: WritableOptions) => {
  initStream(self, options, ['close', 'error', 'prefinish', 'finish', 'drain']);
  self._writableState = new WritableState(options, self);
  adoptMethods(self, options, ['write', 'writev', 'destroy', 'final', 'construct']);
  if (options?.signal) addAbortSignal(options.signal, self);
  constructStream(self, () => self._writableState.start());
});

Object.assign(Writable.prototype, { _writev: null });
Object.assign(Writable, { WritableState });

// A Duplex inherits from Readable, and must count as a Writable too.
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(this: unknown, value: unknown): boolean {
    if (Function.prototype[Symbol.hasInstance].call(this, value)) return true;
    return this === Writable && (value as Writable | undefined)?._writableState instanceof WritableState;
  },
});
