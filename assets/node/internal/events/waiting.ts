// Events as promises and as async iterators.

import { AbortError, invalidArgType } from '../errors.ts';
import { validateAbortSignal, validateInteger, validateObject } from '../validators.ts';
import { type AbortSignal, onAbort } from '../web/abort.ts';
import type { EventTarget } from '../web/event-target.ts';
import type { EventEmitter, EventName } from './emitter.ts';
import { Queue } from './queue.ts';

type Source = Partial<EventEmitter> & Partial<EventTarget> & { pause?(): void; resume?(): void };
type Handler = (...args: unknown[]) => void;

export interface IterateOptions {
  signal?: AbortSignal;
  close?: EventName[];
  highWaterMark?: number;
  lowWaterMark?: number;
  highWatermark?: number;
  lowWatermark?: number;
}

export function abortError(signal: AbortSignal | undefined): AbortError {
  return new AbortError(undefined, { cause: signal?.reason });
}

/** Listeners, on either kind of source, that are all removed together. */
class Subscriptions {
  #undo: (() => void)[] = [];

  add(source: Source, name: EventName, handler: Handler, once = false): void {
    if (typeof source?.on === 'function') {
      if (once) source.once?.(name, handler);
      else source.on(name, handler);
      this.#undo.push(() => source.removeListener?.(name, handler));
    } else if (typeof source?.addEventListener === 'function') {
      source.addEventListener(name as string, handler);
      this.#undo.push(() => source.removeEventListener?.(name as string, handler));
    } else {
      throw invalidArgType('emitter', 'an instance of EventEmitter', source);
    }
  }

  addFailures(source: Source, name: EventName, signal: AbortSignal | undefined, fail: Handler): void {
    if (name !== 'error' && typeof source.on === 'function') this.add(source, 'error', fail);
    if (signal) this.#undo.push(onAbort(signal, () => fail(abortError(signal))));
  }

  clear(): void {
    for (const undo of this.#undo.splice(0)) undo();
  }
}

function checkedSignal(options: { signal?: AbortSignal }): AbortSignal | undefined {
  validateObject(options, 'options');
  validateAbortSignal(options.signal, 'options.signal');
  if (options.signal?.aborted) throw abortError(options.signal);
  return options.signal;
}

export async function once(source: Source, name: EventName, options = {}): Promise<unknown[]> {
  const signal = checkedSignal(options);
  return new Promise((resolve, reject) => {
    const subscriptions = new Subscriptions();
    const arrive: Handler = (...args) => {
      subscriptions.clear();
      resolve(args);
    };
    subscriptions.add(source, name, arrive, true);
    subscriptions.addFailures(source, name, signal, (error) => {
      subscriptions.clear();
      reject(error);
    });
  });
}

export const asyncIteratorPrototype: object = Object.getPrototypeOf(
  Object.getPrototypeOf(async function* () {}).prototype,
);

/** Iterates over what `pick` makes of each event's arguments. */
export function iterateEvents<T>(
  source: Source,
  name: EventName,
  options: IterateOptions,
  pick: (args: unknown[]) => T,
): AsyncIterableIterator<T> {
  const signal = checkedSignal(options);
  const high = options.highWaterMark ?? options.highWatermark ?? Number.MAX_SAFE_INTEGER;
  const low = options.lowWaterMark ?? options.lowWatermark ?? 1;
  validateInteger(high, 'options.highWaterMark', 1);
  validateInteger(low, 'options.lowWaterMark', 1);

  const backlog = new Queue<T>();
  const waiting = new Queue<PromiseWithResolvers<IteratorResult<T>>>();
  const subscriptions = new Subscriptions();
  let failure: { error: unknown } | undefined;
  let over = false;
  let paused = false;

  function finish(): Promise<IteratorResult<T>> {
    subscriptions.clear();
    over = true;
    while (waiting.length > 0) waiting.shift().resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: true });
  }

  function fail(error: unknown): void {
    if (waiting.length > 0) waiting.shift().reject(error);
    else failure = { error };
    finish();
  }

  subscriptions.add(source, name, (...args) => {
    if (waiting.length > 0) return waiting.shift().resolve({ value: pick(args), done: false });
    backlog.push(pick(args));
    if (paused || backlog.length <= high) return;
    paused = true;
    source.pause?.();
  });
  subscriptions.addFailures(source, name, signal, fail);
  for (const closing of options.close ?? []) subscriptions.add(source, closing, () => void finish());

  const iterator = {
    next(): Promise<IteratorResult<T>> {
      if (backlog.length > 0) {
        const value = backlog.shift();
        if (paused && backlog.length < low) {
          paused = false;
          if (!over) source.resume?.();
        }
        return Promise.resolve({ value, done: false });
      }
      if (failure) {
        const { error } = failure;
        failure = undefined;
        return Promise.reject(error);
      }
      if (over) return finish();
      const request = Promise.withResolvers<IteratorResult<T>>();
      waiting.push(request);
      return request.promise;
    },
    return: finish,
    throw(error: unknown): void {
      if (!(error instanceof Error)) throw invalidArgType('EventEmitter.AsyncIterator', 'an instance of Error', error);
      fail(error);
    },
  };
  return Object.setPrototypeOf(iterator, asyncIteratorPrototype);
}

export function on(source: Source, name: EventName, options: IterateOptions = {}): AsyncIterableIterator<unknown[]> {
  return iterateEvents(source, name, options, (args) => args);
}
