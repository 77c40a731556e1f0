// The Readable class. Its buffering is in readable-state.ts.

import { StringDecoder } from '../../string_decoder.ts';
import { callable } from '../events/callable.ts';
import { captureRejectionSymbol, EventEmitter, type EventName, type Listener } from '../events/emitter.ts';
import { nextTick } from '../loop.ts';
import { validateObject } from '../validators.ts';
import { adoptMethods, initStream, Stream, type StreamOptions } from './base.ts';
import { combineErrors, notImplemented } from './errors.ts';
import { addAbortSignal, disposeStream, finished } from './finished.ts';
import { constructStream, destroyAny, destroyStream, failStream, reviveStream } from './lifecycle.ts';
import { connect, disconnect } from './pipe.ts';
import { ReadableState } from './readable-state.ts';
import type { AnyStream, Callback } from './types.ts';

export interface ReadableOptions<Self = Readable> extends StreamOptions<Self> {
  encoding?: string | null;
  read?(this: Self, size: number): void;
}

async function* chunksOf(stream: Readable, destroyOnReturn: boolean): AsyncGenerator<unknown, void> {
  let wake: (() => void) | undefined;
  const onChange = () => {
    wake?.();
    wake = undefined;
  };
  // Undefined while the stream is open, null after a clean end.
  let outcome: unknown;
  stream.on('readable', onChange);
  const stopWatching = finished(stream, { writable: false }, (error) => {
    outcome = error ? combineErrors(outcome, error) : null;
    onChange();
  });
  try {
    for (;;) {
      const chunk = stream.destroyed ? null : stream.read();
      if (chunk !== null) yield chunk;
      else if (outcome) throw outcome;
      else if (outcome === null) return;
      else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
  } catch (error) {
    outcome = combineErrors(outcome, error);
    throw outcome;
  } finally {
    if ((outcome || destroyOnReturn) && (outcome === undefined || stream._readableState.autoDestroy)) {
      destroyAny(stream, null);
    } else {
      stream.off('readable', onChange);
      stopWatching();
    }
  }
}

function iterate(source: Readable, destroyOnReturn: boolean): AsyncGenerator<unknown, void> {
  const stream = typeof source.read === 'function' ? source : wrapOldStream(source);
  const chunks = chunksOf(stream, destroyOnReturn);
  return Object.assign(chunks, { stream });
}

export function wrapOldStream(source: AnyStream, options?: ReadableOptions): Readable {
  return new Readable({
    objectMode: source.readableObjectMode ?? (source as { objectMode?: boolean }).objectMode ?? true,
    ...options,
    destroy(error, callback) {
      destroyAny(source, error);
      callback(error);
    },
  }).wrap(source);
}

// Packages look at these getters before the constructor has run, hence the `?.`.
class ReadableMethods extends Stream {
  declare _readableState: ReadableState;

  _construct?(callback: Callback): void;

  destroy(error?: unknown, callback?: Callback): this {
    destroyStream(this, error, callback);
    return this;
  }

  _undestroy(): void {
    reviveStream(this);
  }

  _destroy(error: unknown, callback: Callback): void {
    callback(error);
  }

  push(chunk: unknown, encoding?: string): boolean {
    return this._readableState.append(chunk, encoding);
  }

  unshift(chunk: unknown, encoding?: string): boolean {
    return this._readableState.prepend(chunk, encoding);
  }

  isPaused(): boolean {
    return this._readableState.paused === true || this._readableState.flowing === false;
  }

  setEncoding(encoding?: string): this {
    const state = this._readableState;
    const decoder = new StringDecoder(encoding);
    state.decoder = decoder;
    state.encoding = decoder.encoding;
    const text = state.buffer
      .takeAll()
      .map((chunk) => decoder.write(chunk as Uint8Array))
      .join('');
    if (text !== '') state.buffer.push(text);
    state.length = state.objectMode ? state.buffer.length : text.length;
    return this;
  }

  read(size?: number): unknown {
    if (size === undefined) return this._readableState.read(Number.NaN);
    return this._readableState.read(Number.isInteger(size) ? size : Number.parseInt(String(size), 10));
  }

  _read(_size: number): void {
    throw notImplemented('_read()');
  }

  override pipe<T extends object>(destination: T, options?: { end?: boolean }): T {
    connect(this, destination as unknown as AnyStream, options?.end !== false);
    return destination;
  }

  unpipe(destination?: object): this {
    disconnect(this, destination as AnyStream | undefined);
    return this;
  }

  override addListener(name: EventName, listener: Listener): this {
    EventEmitter.prototype.on.call(this, name, listener);
    const state = this._readableState;
    if (name === 'data') {
      state.readableListening = this.listenerCount('readable') > 0;
      if (state.flowing !== false) this.resume();
    } else if (name === 'readable' && !state.endEmitted && !state.readableListening) {
      state.readableListening = state.needReadable = true;
      state.flowing = state.emittedReadable = false;
      if (state.length > 0) state.announce();
      else if (!state.reading) nextTick(() => this.read(0));
    }
    return this;
  }

  override removeListener(name: EventName, listener: Listener): this {
    EventEmitter.prototype.removeListener.call(this, name, listener);
    if (name === 'readable') nextTick(() => this._readableState.reviewMode());
    return this;
  }

  override removeAllListeners(...args: [name?: EventName]): this {
    EventEmitter.prototype.removeAllListeners.apply(this, args);
    if (args[0] === 'readable' || args[0] === undefined) nextTick(() => this._readableState.reviewMode());
    return this;
  }

  resume(): this {
    const state = this._readableState;
    if (state.destroyed) return this;
    if (!state.flowing) {
      // A 'readable' listener keeps control of the flow.
      state.flowing = !state.readableListening;
      state.scheduleResume();
    }
    state.paused = false;
    return this;
  }

  pause(): this {
    const state = this._readableState;
    if (state.destroyed) return this;
    if (state.flowing !== false) {
      state.flowing = false;
      this.emit('pause');
    }
    state.paused = true;
    return this;
  }

  wrap(source: AnyStream): this {
    let held = false;
    source.on('data', (chunk: unknown) => {
      if (this.push(chunk) || !source.pause) return;
      held = true;
      source.pause();
    });
    source.on('end', () => this.push(null));
    source.on('error', (error: unknown) => failStream(this, error));
    source.on('close', () => this.destroy());
    source.on('destroy', () => this.destroy());
    this._read = () => {
      if (!held) return;
      held = false;
      source.resume?.();
    };
    const self = this as Record<string, unknown>;
    for (const [name, member] of Object.entries(source)) {
      if (self[name] === undefined && typeof member === 'function') self[name] = member.bind(source);
    }
    return this;
  }

  iterator(options: { destroyOnReturn?: boolean } = {}): AsyncGenerator<unknown, void> {
    validateObject(options, 'options');
    return iterate(this, options.destroyOnReturn !== false);
  }

  get readable(): boolean {
    const state = this._readableState;
    return Boolean(state) && state.readable !== false && !state.destroyed && !state.errorEmitted && !state.endEmitted;
  }

  set readable(value: boolean) {
    if (this._readableState) this._readableState.readable = Boolean(value);
  }

  get readableDidRead(): boolean {
    return this._readableState.dataEmitted;
  }

  get readableAborted(): boolean {
    const state = this._readableState;
    return state.readable !== false && Boolean(state.destroyed || state.errored) && !state.endEmitted;
  }

  get readableHighWaterMark(): number {
    return this._readableState.highWaterMark;
  }

  get readableBuffer(): unknown[] {
    return this._readableState?.buffer.toArray();
  }

  get readableFlowing(): boolean | null {
    return this._readableState.flowing;
  }

  set readableFlowing(value: boolean | null) {
    if (this._readableState) this._readableState.flowing = value;
  }

  get readableLength(): number {
    return this._readableState.length;
  }

  get readableObjectMode(): boolean {
    return this._readableState?.objectMode ?? false;
  }

  get readableEncoding(): string | null {
    return this._readableState?.encoding ?? null;
  }

  get errored(): unknown {
    return this._readableState?.errored ?? null;
  }

  get closed(): boolean {
    return this._readableState?.closed ?? false;
  }

  get destroyed(): boolean {
    return this._readableState?.destroyed ?? false;
  }

  set destroyed(value: boolean) {
    if (this._readableState) this._readableState.destroyed = value;
  }

  get readableEnded(): boolean {
    return this._readableState?.endEmitted ?? false;
  }

  [captureRejectionSymbol](error: unknown): void {
    this.destroy(error);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return disposeStream(this, this.readableEnded);
  }

  [Symbol.asyncIterator](): AsyncGenerator<unknown, void> {
    return iterate(this, true);
  }
}

export type Readable = ReadableMethods;
export const Readable = callable('Readable', ReadableMethods, (self, options?: ReadableOptions) => {
  initStream(self, options, ['close', 'error', 'data', 'end', 'readable']);
  self._readableState = new ReadableState(options, self);
  adoptMethods(self, options, ['read', 'destroy', 'construct']);
  if (options?.signal) addAbortSignal(options.signal, self);
  constructStream(self, () => self._readableState.start());
});

Readable.prototype.on = Readable.prototype.addListener;
Readable.prototype.off = Readable.prototype.removeListener;
Object.assign(Readable, { ReadableState });
