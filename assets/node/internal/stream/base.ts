// What the readable and the writable side share: options, state, and the class at the root.

import { Buffer } from '../buffer/buffer.ts';
import { invalidArgValue } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { type EmitterOptions, EventEmitter, initEmitter } from '../events/emitter.ts';
import { validateInteger } from '../validators.ts';
import type { AbortSignal } from '../web/abort.ts';
import { unknownEncoding } from './errors.ts';
import type { AnyStream, Callback } from './types.ts';

export interface StreamOptions<Self> extends EmitterOptions {
  objectMode?: boolean;
  highWaterMark?: number;
  defaultEncoding?: string;
  emitClose?: boolean;
  autoDestroy?: boolean;
  signal?: AbortSignal;
  construct?(this: Self, callback: Callback): void;
  destroy?(this: Self, error: unknown, callback: Callback): void;
}

const defaultMarks = { bytes: 64 * 1024, objects: 16 };

export function getDefaultHighWaterMark(objectMode?: boolean): number {
  return objectMode ? defaultMarks.objects : defaultMarks.bytes;
}

export function setDefaultHighWaterMark(objectMode: boolean, value: number): void {
  validateInteger(value, 'value', 0);
  defaultMarks[objectMode ? 'objects' : 'bytes'] = value;
}

/** The fields have the names that packages read from `_readableState` and `_writableState`. */
export class SideState {
  objectMode: boolean;
  highWaterMark: number;
  defaultEncoding: string;
  emitClose: boolean;
  autoDestroy: boolean;
  /** Bytes, or objects, that are buffered. */
  length = 0;
  /** True while the stream's own _read or _write is on the stack. */
  sync = true;
  constructed = true;
  destroyed = false;
  errored: unknown = null;
  errorEmitted = false;
  closed = false;
  closeEmitted = false;
  /** A destroy that waits for _construct to finish. */
  pendingDestroy: Callback | undefined;

  /** `side` names the options that apply to only this half of a duplex. */
  constructor(options: StreamOptions<never> | undefined, side?: 'readable' | 'writable') {
    const given = (options ?? {}) as Record<string, unknown>;
    this.objectMode = Boolean(given.objectMode || (side && given[`${side}ObjectMode`]));
    const markName = side && given.highWaterMark == null ? `${side}HighWaterMark` : 'highWaterMark';
    const mark = given[markName] ?? getDefaultHighWaterMark(this.objectMode);
    if (!Number.isInteger(mark) || (mark as number) < 0) throw invalidArgValue(`options.${markName}`, mark);
    this.highWaterMark = mark as number;
    this.defaultEncoding = options?.defaultEncoding ?? 'utf8';
    if (this.defaultEncoding !== 'utf8' && !Buffer.isEncoding(this.defaultEncoding)) {
      throw unknownEncoding(this.defaultEncoding);
    }
    this.emitClose = given.emitClose !== false;
    this.autoDestroy = given.autoDestroy !== false;
  }
}

/** Installs the options that stand for methods: `read` becomes `_read`. */
export function adoptMethods(stream: object, options: object | undefined, names: string[]): void {
  if (!options) return;
  for (const name of names) {
    const method = (options as Record<string, unknown>)[name];
    if (typeof method === 'function') (stream as Record<string, unknown>)[`_${name}`] = method;
  }
}

/** Sets up the emitter of a stream with its usual events in place, which fixes the order of `eventNames`. */
export function initStream(stream: EventEmitter, options: EmitterOptions | undefined, events: string[]): void {
  if (!Object.hasOwn(stream, '_events')) {
    stream._events = {};
    for (const name of events) stream._events[name] = undefined;
  }
  initEmitter(stream, options);
}

export function viewToBuffer(view: ArrayBufferView): Buffer {
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength);
}

export function listenFirst(emitter: EventEmitter, name: string, listener: (error: unknown) => void): void {
  if (typeof emitter.prependListener === 'function') emitter.prependListener(name, listener);
  else emitter.on(name, listener);
}

class LegacyStream extends EventEmitter {
  /** The pipe of streams that only emit 'data' and 'end'. */
  pipe<T extends object>(destination: T, options?: { end?: boolean }): T {
    const source = this as unknown as AnyStream;
    const target = destination as unknown as AnyStream;
    const links: [AnyStream, string, (value: unknown) => void][] = [];
    const unlink = () => {
      for (const [emitter, name, listener] of links) emitter.removeListener(name, listener);
    };
    let ended = false;
    const endWith = (method: 'end' | 'destroy') => () => {
      if (!ended) target[method]?.();
      ended = true;
    };
    links.push(
      [source, 'data', (chunk) => target.writable && target.write?.(chunk) === false && source.pause?.()],
      [target, 'drain', () => source.readable && source.resume?.()],
    );
    if (!target._isStdio && options?.end !== false) {
      links.push([source, 'end', endWith('end')], [source, 'close', endWith('destroy')]);
    }
    links.push([source, 'end', unlink], [source, 'close', unlink], [target, 'close', unlink]);
    for (const [emitter, name, listener] of links) emitter.on(name, listener);
    for (const emitter of [source, target]) {
      const fail = (error: unknown) => {
        unlink();
        if (emitter.listenerCount('error') === 0) emitter.emit('error', error);
      };
      links.push([emitter, 'error', fail]);
      listenFirst(emitter, 'error', fail);
    }
    target.emit('pipe', source);
    return destination;
  }
}

export type Stream = LegacyStream;
export const Stream = callable('Stream', LegacyStream, initEmitter, (self) => Object(self) === self);
