// The EventEmitter class.

import { invalidArgType, nodeError, outOfRange } from '../errors.ts';
import { inspect } from '../inspect/inspect.ts';
import { nextTick } from '../loop.ts';
import { validateBoolean, validateNumber } from '../validators.ts';
import { callable } from './callable.ts';
import { currentProcess } from './process.ts';

export type EventName = string | symbol;
export type Listener = (...args: never[]) => unknown;
export interface EmitterOptions {
  captureRejections?: boolean;
}

type Stored = ((...args: unknown[]) => unknown) & { listener?: Listener };
/** Packages read `_events`, so it has Node's shape: a lone listener, or an array of several. */
type Entry = Stored | (Stored[] & { warned?: boolean }) | undefined;

export const errorMonitor: unique symbol = Symbol('events.errorMonitor');
export const captureRejectionSymbol: unique symbol = Symbol.for('nodejs.rejection');
export const capturing: unique symbol = Symbol('kCapture');
/** Whether `_events` came with its keys, whose order `eventNames` then keeps. */
const keepsKeys: unique symbol = Symbol('shapeMode');

/** The domain module fills this in once it is used. */
export const emitterHooks: { created?(emitter: object): void } = {};

export const defaults = { maxListeners: 10 };

export function validateListenerLimit(value: unknown, name: string): asserts value is number {
  validateNumber(value, name);
  if (!(value >= 0)) throw outOfRange(name, '>= 0', value);
}

export function warnOfLeak(message: string, details: object): void {
  currentProcess().emitWarning(Object.assign(new Error(message), { name: 'MaxListenersExceededWarning' }, details));
}

function checkListener(listener: unknown): void {
  if (typeof listener !== 'function') throw invalidArgType('listener', 'of type function', listener);
}

function toList(entry: Entry): Stored[] {
  if (entry === undefined) return [];
  return typeof entry === 'function' ? [entry] : entry.slice();
}

function add(emitter: Emitter, name: EventName, listener: Stored, first: boolean): void {
  checkListener(listener);
  if (emitter._events === undefined) {
    emitter._events = Object.create(null);
    emitter._eventsCount = 0;
  } else if (emitter._events.newListener !== undefined) {
    emitter.emit('newListener', name, listener.listener ?? listener);
  }
  const events = emitter._events;
  let entry = events[name];
  if (entry === undefined) {
    events[name] = listener;
    emitter._eventsCount++;
    return;
  }
  if (typeof entry === 'function') entry = events[name] = [entry];
  if (first) entry.unshift(listener);
  else entry.push(listener);

  const limit = emitter._maxListeners ?? defaults.maxListeners;
  if (limit > 0 && entry.length > limit && !entry.warned) {
    entry.warned = true;
    warnOfLeak(
      `Possible EventEmitter memory leak detected. ${entry.length} ${String(name)} listeners added to ` +
        `${inspect(emitter, { depth: -1 })}. MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`,
      { emitter, type: name, count: entry.length },
    );
  }
}

function forget(emitter: Emitter, name: EventName): void {
  emitter._eventsCount--;
  if (emitter[keepsKeys]) emitter._events[name] = undefined;
  else delete emitter._events[name];
}

function singleUse(emitter: Emitter, name: EventName, listener: Listener): Stored {
  checkListener(listener);
  let used = false;
  function onceWrapper(...args: unknown[]): unknown {
    if (used) return undefined;
    used = true;
    emitter.removeListener(name, wrapper);
    return (listener as Stored).apply(emitter, args);
  }
  const wrapper: Stored = onceWrapper.bind(undefined);
  wrapper.listener = listener;
  return wrapper;
}

function unhandled(value: unknown): unknown {
  if (value instanceof Error) return value;
  const error = nodeError(Error, 'ERR_UNHANDLED_ERROR', `Unhandled error. (${inspect(value)})`);
  return Object.assign(error, { context: value });
}

function routeRejection(emitter: Emitter, error: unknown, name: EventName, args: unknown[]): void {
  const handler = (emitter as { [captureRejectionSymbol]?: unknown })[captureRejectionSymbol];
  if (typeof handler === 'function') {
    handler.call(emitter, error, name, ...args);
    return;
  }
  // An 'error' listener that rejects must not come back here.
  const before = emitter[capturing];
  emitter[capturing] = false;
  try {
    emitter.emit('error', error);
  } finally {
    emitter[capturing] = before;
  }
}

function watchResult(emitter: Emitter, result: unknown, name: EventName, args: unknown[]): void {
  try {
    const then = (result as PromiseLike<unknown> | null)?.then;
    if (typeof then !== 'function') return;
    then.call(result, undefined, (error) => nextTick(() => routeRejection(emitter, error, name, args)));
  } catch (error) {
    emitter.emit('error', error);
  }
}

class Emitter {
  declare _events: Record<EventName, Entry>;
  declare _eventsCount: number;
  declare _maxListeners: number | undefined;
  declare [capturing]: boolean;
  declare [keepsKeys]: boolean;
  declare on: (name: EventName, listener: Listener) => this;
  declare off: (name: EventName, listener: Listener) => this;

  setMaxListeners(limit: number): this {
    validateListenerLimit(limit, 'setMaxListeners');
    this._maxListeners = limit;
    return this;
  }

  getMaxListeners(): number {
    return this._maxListeners ?? defaults.maxListeners;
  }

  emit(name: EventName, ...args: unknown[]): boolean {
    const events = this._events;
    if (name === 'error') {
      if (events?.[errorMonitor] !== undefined) this.emit(errorMonitor, ...args);
      if (events?.error === undefined) throw unhandled(args[0]);
    }
    const entry = events?.[name];
    if (entry === undefined) return false;
    if (typeof entry === 'function') {
      const result = entry.apply(this, args);
      if (result !== undefined && this[capturing]) watchResult(this, result, name, args);
      return true;
    }
    const listeners = entry.slice();
    for (let i = 0; i < listeners.length; i++) {
      const result = listeners[i].apply(this, args);
      if (result !== undefined && this[capturing]) watchResult(this, result, name, args);
    }
    return true;
  }

  addListener(name: EventName, listener: Listener): this {
    add(this, name, listener as Stored, false);
    return this;
  }

  prependListener(name: EventName, listener: Listener): this {
    add(this, name, listener as Stored, true);
    return this;
  }

  once(name: EventName, listener: Listener): this {
    this.on(name, singleUse(this, name, listener));
    return this;
  }

  prependOnceListener(name: EventName, listener: Listener): this {
    this.prependListener(name, singleUse(this, name, listener));
    return this;
  }

  removeListener(name: EventName, listener: Listener): this {
    checkListener(listener);
    const events = this._events;
    const entry = events?.[name];
    if (entry === undefined) return this;
    let reported = listener;
    if (typeof entry === 'function') {
      if (entry !== listener && entry.listener !== listener) return this;
      reported = entry.listener ?? listener;
      forget(this, name);
    } else {
      const index = entry.findLastIndex((each) => each === listener || each.listener === listener);
      if (index < 0) return this;
      entry.splice(index, 1);
      if (entry.length === 1) events[name] = entry[0];
    }
    if (events.removeListener !== undefined) this.emit('removeListener', name, reported);
    return this;
  }

  removeAllListeners(name?: EventName): this {
    const events = this._events;
    if (events === undefined) return this;
    const observed = events.removeListener !== undefined;
    if (arguments.length === 0) {
      if (observed) {
        for (const each of Reflect.ownKeys(events)) if (each !== 'removeListener') this.removeAllListeners(each);
        this.removeAllListeners('removeListener');
      }
      this._events = Object.create(null);
      this._eventsCount = 0;
      this[keepsKeys] = false;
    } else if (observed) {
      for (const each of toList(events[name as EventName]).reverse()) this.removeListener(name as EventName, each);
    } else if (events[name as EventName] !== undefined) {
      forget(this, name as EventName);
    }
    return this;
  }

  listeners(name: EventName): Listener[] {
    return toList(this._events?.[name]).map((each) => each.listener ?? each);
  }

  rawListeners(name: EventName): Listener[] {
    return toList(this._events?.[name]);
  }

  listenerCount(name: EventName, listener?: Listener): number {
    const entry = this._events?.[name];
    if (entry === undefined) return 0;
    if (listener === undefined || listener === null) return typeof entry === 'function' ? 1 : entry.length;
    return toList(entry).filter((each) => each === listener || each.listener === listener).length;
  }

  eventNames(): EventName[] {
    const events = this._events;
    return events === undefined ? [] : Reflect.ownKeys(events).filter((name) => events[name] !== undefined);
  }
}

export function initEmitter(self: Emitter, options?: EmitterOptions): void {
  emitterHooks.created?.(self);
  const ownsTable = self._events !== undefined && self._events !== Object.getPrototypeOf(self)?._events;
  if (!ownsTable) {
    self._events = Object.create(null);
    self._eventsCount = 0;
  }
  self._maxListeners = self._maxListeners || undefined;
  self[keepsKeys] = ownsTable;
  if (options?.captureRejections) validateBoolean(options.captureRejections, 'options.captureRejections');
  self[capturing] = options?.captureRejections || Emitter.prototype[capturing];
}

export type EventEmitter = Emitter;
export const EventEmitter = callable('EventEmitter', Emitter, initEmitter, (self) => Object(self) === self);

Object.assign(Emitter.prototype, {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,
  on: Emitter.prototype.addListener,
  off: Emitter.prototype.removeListener,
});
Object.defineProperty(Emitter.prototype, capturing, { value: false, writable: true });
