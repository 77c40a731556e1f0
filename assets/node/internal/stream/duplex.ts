// The Duplex, Transform and PassThrough classes.

import { callable } from '../events/callable.ts';
import { nextTick } from '../loop.ts';
import { adoptMethods, initStream } from './base.ts';
import type { Callback } from './types.ts';
import { notImplemented } from './errors.ts';
import { addAbortSignal } from './finished.ts';
import { constructStream } from './lifecycle.ts';
import { Readable, type ReadableOptions } from './readable.ts';
import { ReadableState } from './readable-state.ts';
import { Writable, type WritableOptions } from './writable.ts';
import { WritableState } from './writable-state.ts';

export interface DuplexOptions<Self = Duplex> extends ReadableOptions<Self>, WritableOptions<Self> {
  allowHalfOpen?: boolean;
  readable?: boolean;
  writable?: boolean;
  readableObjectMode?: boolean;
  writableObjectMode?: boolean;
  readableHighWaterMark?: number;
  writableHighWaterMark?: number;
}

type WritableSide = Omit<Writable, keyof Readable | '_write' | '_final' | 'end'>;

// biome-ignore lint/correctness/noUnusedVariables: it merges with the class.
interface DuplexMethods extends WritableSide {
  _write(chunk: unknown, encoding: string, callback: Callback): void;
  _final?(callback: Callback): void;
  end(chunk?: unknown, encoding?: string | Callback | null, callback?: Callback): this;
}

// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the writable side is copied onto the prototype below.
class DuplexMethods extends Readable {
  declare allowHalfOpen: boolean;

  override get destroyed(): boolean {
    return Boolean(this._readableState?.destroyed && this._writableState?.destroyed);
  }

  override set destroyed(value: boolean) {
    if (this._readableState && this._writableState)
      this._readableState.destroyed = this._writableState.destroyed = value;
  }
}

for (const [name, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(Writable.prototype))) {
  if (name === 'destroy' || !(name in Readable.prototype)) {
    Object.defineProperty(DuplexMethods.prototype, name, descriptor);
  }
}

function initDuplex(self: Duplex, options?: DuplexOptions<never>): void {
  initStream(self, options, ['close', 'error', 'prefinish', 'finish', 'drain', 'data', 'end', 'readable']);
  self._readableState = new ReadableState(options, self, true);
  self._writableState = new WritableState(options, self as unknown as Writable, true);
  self.allowHalfOpen = options?.allowHalfOpen !== false;
  if (options?.readable === false) {
    Object.assign(self._readableState, { readable: false, ended: true, endEmitted: true });
  }
  if (options?.writable === false) {
    Object.assign(self._writableState, { writable: false, ending: true, ended: true, finished: true });
  }
  adoptMethods(self, options, ['read', 'write', 'writev', 'destroy', 'final', 'construct']);
  if (options?.signal) addAbortSignal(options.signal, self);
  constructStream(self, () => {
    self._readableState.start();
    self._writableState.start();
  });
}

export type Duplex = DuplexMethods;
export const Duplex = callable('Duplex', DuplexMethods, (self, options?: DuplexOptions) => initDuplex(self, options));

export type TransformCallback = (error?: unknown, data?: unknown) => void;

export interface TransformOptions<Self = Transform> extends DuplexOptions<Self> {
  transform?(this: Self, chunk: unknown, encoding: string, callback: TransformCallback): void;
  flush?(this: Self, callback: TransformCallback): void;
}

/** The callback of a write whose output filled the readable side. */
const heldWrite: unique symbol = Symbol('kCallback');

function flushAndEnd(stream: Transform, callback?: Callback): void {
  const end: TransformCallback = (error, data) => {
    if (error) return callback ? callback(error) : void stream.destroy(error);
    if (data !== undefined && data !== null) stream.push(data);
    stream.push(null);
    callback?.();
  };
  if (typeof stream._flush === 'function' && !stream.destroyed) stream._flush(end);
  else end();
}

class TransformMethods extends Duplex {
  declare [heldWrite]: Callback | null;

  _flush?(callback: TransformCallback): void;

  override _final(callback: Callback): void {
    flushAndEnd(this, callback);
  }

  _transform(_chunk: unknown, _encoding: string, _callback: TransformCallback): void {
    throw notImplemented('_transform()');
  }

  override _write(chunk: unknown, encoding: string, callback: Callback): void {
    const reader = this._readableState;
    const before = reader.length;
    this._transform(chunk, encoding, (error, data) => {
      if (error) return callback(error);
      if (data !== undefined && data !== null) this.push(data);
      // After push(null), the end has to be seen before the next write is.
      if (reader.ended) nextTick(callback);
      else if (this._writableState.ended || reader.length === before || reader.length < reader.highWaterMark)
        callback();
      else this[heldWrite] = callback;
    });
  }

  override _read(_size?: number): void {
    const callback = this[heldWrite];
    this[heldWrite] = null;
    callback?.();
  }
}

/** A subclass with a _final of its own is still flushed and ended. */
function prefinish(this: Transform): void {
  if (this._final !== TransformMethods.prototype._final) flushAndEnd(this);
}

export function initTransform(self: Transform, options?: TransformOptions<never>): void {
  // With no room on the readable side, the writable one must not buffer on its behalf.
  const unbuffered = (options?.highWaterMark ?? options?.readableHighWaterMark) === 0;
  const marks = { highWaterMark: undefined, readableHighWaterMark: 0 };
  initDuplex(
    self,
    unbuffered ? { ...options, ...marks, writableHighWaterMark: options?.writableHighWaterMark || 0 } : options,
  );
  self._readableState.sync = false;
  self[heldWrite] = null;
  adoptMethods(self, options, ['transform', 'flush']);
  self.on('prefinish', prefinish);
}

export type Transform = TransformMethods;
export const Transform = callable('Transform', TransformMethods, (self, options?: TransformOptions) =>
  initTransform(self, options),
);

class PassThroughMethods extends Transform {
  override _transform(chunk: unknown, _encoding: string, callback: TransformCallback): void {
    callback(null, chunk);
  }
}

export type PassThrough = PassThroughMethods;
export const PassThrough = callable('PassThrough', PassThroughMethods, (self, options?: TransformOptions) =>
  initTransform(self, options),
);

class DuplexSide extends Duplex {
  #other: DuplexSide = this;
  #afterRead: Callback | undefined;

  static pair(options?: DuplexOptions): [Duplex, Duplex] {
    const [left, right] = [new DuplexSide(options), new DuplexSide(options)];
    left.#other = right;
    right.#other = left;
    return [left, right];
  }

  override _read(): void {
    const callback = this.#afterRead;
    this.#afterRead = undefined;
    callback?.();
  }

  override _write(chunk: unknown, _encoding: string, callback: Callback): void {
    if ((chunk as string).length === 0) {
      nextTick(callback);
      return;
    }
    this.#other.push(chunk);
    this.#other.#afterRead = callback;
  }

  override _final(callback: Callback): void {
    this.#other.on('end', callback);
    this.#other.push(null);
  }
}

export function duplexPair(options?: DuplexOptions): [Duplex, Duplex] {
  return DuplexSide.pair(options);
}
