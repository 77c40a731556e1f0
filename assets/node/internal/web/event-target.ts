// The Event, CustomEvent and EventTarget classes.

import { now } from '../clock.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { defaults, warnOfLeak } from '../events/emitter.ts';
import { inspect } from '../inspect/inspect.ts';
import { nextTick } from '../loop.ts';
import { validateAbortSignal, validateObject } from '../validators.ts';
import { defineInterface, missingArguments } from './interface.ts';

export interface EventInit {
  bubbles?: boolean;
  cancelable?: boolean;
  composed?: boolean;
}

interface EventState extends Required<EventInit> {
  type: string;
  timeStamp: number;
  target: EventTarget | null;
  dispatching: boolean;
  prevented: boolean;
  passive: boolean;
  trusted: boolean;
  bubbleCancelled: boolean;
  stopped: boolean;
}

let stateOf: (event: Event) => EventState;

export class Event {
  #state: EventState;

  static {
    stateOf = (event) => event.#state;
  }

  constructor(type: string, init: EventInit | null = null) {
    if (arguments.length === 0) throw missingArguments('type');
    if (init !== null && typeof init !== 'function') validateObject(init, 'options');
    this.#state = {
      type: `${type}`,
      bubbles: Boolean(init?.bubbles),
      cancelable: Boolean(init?.cancelable),
      composed: Boolean(init?.composed),
      timeStamp: now(),
      target: null,
      dispatching: false,
      prevented: false,
      passive: false,
      trusted: false,
      bubbleCancelled: false,
      stopped: false,
    };
  }

  initEvent(type: string, bubbles = false, cancelable = false): void {
    if (arguments.length === 0) throw missingArguments('type');
    if (this.#state.dispatching) return;
    Object.assign(this.#state, { type: `${type}`, bubbles: Boolean(bubbles), cancelable: Boolean(cancelable) });
  }

  stopImmediatePropagation(): void {
    this.#state.bubbleCancelled = true;
    this.#state.stopped = true;
  }

  preventDefault(): void {
    if (this.#state.cancelable && !this.#state.passive) this.#state.prevented = true;
  }

  get target(): EventTarget | null {
    return this.#state.target;
  }

  get currentTarget(): EventTarget | null {
    return this.#state.dispatching ? this.#state.target : null;
  }

  get srcElement(): EventTarget | null {
    return this.#state.target;
  }

  get type(): string {
    return this.#state.type;
  }

  get cancelable(): boolean {
    return this.#state.cancelable;
  }

  get defaultPrevented(): boolean {
    return this.#state.prevented;
  }

  get timeStamp(): number {
    return this.#state.timeStamp;
  }

  composedPath(): unknown[] {
    return this.#state.dispatching ? [this.#state.target] : [];
  }

  get returnValue(): boolean {
    return !this.#state.prevented;
  }

  get bubbles(): boolean {
    return this.#state.bubbles;
  }

  get composed(): boolean {
    return this.#state.composed;
  }

  get eventPhase(): number {
    return this.#state.dispatching ? phases.AT_TARGET : phases.NONE;
  }

  get cancelBubble(): boolean {
    return this.#state.bubbleCancelled;
  }

  set cancelBubble(value: boolean) {
    if (value) this.#state.bubbleCancelled = true;
  }

  stopPropagation(): void {
    this.#state.bubbleCancelled = true;
  }

  get isTrusted(): boolean {
    return this.#state.trusted;
  }
}

const phases = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };
for (const [name, value] of Object.entries(phases)) Object.defineProperty(Event, name, { value, enumerable: true });

export class CustomEvent extends Event {
  #detail: unknown;

  constructor(type: string, init: (EventInit & { detail?: unknown }) | null = null) {
    if (arguments.length === 0) throw missingArguments('type');
    super(type, init);
    this.#detail = init?.detail ?? null;
  }

  get detail(): unknown {
    return this.#detail;
  }
}

/** An event that the platform itself raises. */
export function trustedEvent(type: string): Event {
  const event = new Event(type);
  stateOf(event).trusted = true;
  return event;
}

type Callback = ((event: never) => unknown) | { handleEvent?(event: Event): unknown };

/** An option for our own listeners, which a script's stopImmediatePropagation must not silence. */
export const unstoppable: unique symbol = Symbol('unstoppable');

interface ListenerOptions {
  capture?: boolean;
  once?: boolean;
  passive?: boolean;
  signal?: EventTarget & { readonly aborted: boolean };
  [unstoppable]?: boolean;
}

interface Registration {
  callback: Callback;
  capture: boolean;
  once: boolean;
  passive: boolean;
  unstoppable: boolean;
}

interface Table {
  byType: Map<string, Set<Registration>>;
  limit: number;
  warned: boolean;
}

export let tableOf: (target: EventTarget) => Table;

export function listenersOf(target: EventTarget, type: string): unknown[] {
  return [...(tableOf(target).byType.get(type) ?? [])].map((each) => each.callback);
}

function find(registrations: Set<Registration>, callback: unknown, capture: boolean): Registration | undefined {
  for (const each of registrations) if (each.callback === callback && each.capture === capture) return each;
  return undefined;
}

function isCallback(callback: unknown): callback is Callback {
  if (callback === null || callback === undefined) return false;
  if (Object(callback) !== callback) throw invalidArgType('listener', 'an instance of EventListener', callback);
  return true;
}

function throwLater(error: unknown): void {
  nextTick(() => {
    throw error;
  });
}

function invoke(callback: Callback, target: EventTarget, event: Event): void {
  try {
    const result =
      typeof callback === 'function' ? callback.call(target, event as never) : callback.handleEvent?.(event);
    const then = (result as PromiseLike<unknown> | undefined)?.then;
    if (typeof then === 'function') then.call(result, undefined, throwLater);
  } catch (error) {
    throwLater(error);
  }
}

export class EventTarget {
  #table: Table = { byType: new Map(), limit: defaults.maxListeners, warned: false };

  static {
    tableOf = (target) => target.#table;
  }

  addEventListener(type: string, callback: Callback | null, options: ListenerOptions | boolean | null = null): void {
    if (arguments.length < 2) throw missingArguments('type', 'listener');
    const settings = typeof options === 'boolean' ? { capture: options } : (options ?? {});
    if (typeof settings !== 'function') validateObject(settings, 'options');
    const { signal } = settings;
    validateAbortSignal(signal, 'options.signal');
    if (!isCallback(callback) || signal?.aborted) return;

    const table = this.#table;
    const name = `${type}`;
    const capture = Boolean(settings.capture);
    const registrations = table.byType.get(name) ?? new Set();
    if (find(registrations, callback, capture)) return;
    table.byType.set(name, registrations);
    registrations.add({
      callback,
      capture,
      once: Boolean(settings.once),
      passive: Boolean(settings.passive),
      unstoppable: Boolean(settings[unstoppable]),
    });
    signal?.addEventListener('abort', () => this.removeEventListener(name, callback, { capture }), {
      once: true,
      [unstoppable]: true,
    });

    const count = registrations.size;
    if (table.limit > 0 && count > table.limit && !table.warned) {
      table.warned = true;
      warnOfLeak(
        `Possible EventTarget memory leak detected. ${count} ${name} listeners added to ` +
          `${inspect(this, { depth: -1 })}. MaxListeners is ${table.limit}. ` +
          'Use events.setMaxListeners() to increase limit',
        { target: this, type: name, count },
      );
    }
  }

  removeEventListener(type: string, callback: Callback | null, options: ListenerOptions | boolean | null = null): void {
    if (arguments.length < 2) throw missingArguments('type', 'listener');
    const registrations = this.#table.byType.get(`${type}`);
    if (!isCallback(callback) || !registrations) return;
    const found = find(registrations, callback, typeof options === 'boolean' ? options : options?.capture === true);
    if (found) registrations.delete(found);
  }

  dispatchEvent(event: Event): boolean {
    if (arguments.length === 0) throw missingArguments('event');
    if (!(event instanceof Event)) throw invalidArgType('event', 'an instance of Event', event);
    const state = stateOf(event);
    if (state.dispatching) {
      throw nodeError(Error, 'ERR_EVENT_RECURSION', `The event "${state.type}" is already being dispatched`);
    }
    state.target = this;
    state.dispatching = true;
    const registrations = this.#table.byType.get(state.type);
    if (registrations) {
      // As in Node, a listener that is added meanwhile is called too, unless the last one added it.
      const remaining = registrations.values();
      for (let next = remaining.next(); !next.done; ) {
        const each = next.value;
        next = remaining.next();
        if (!registrations.has(each) || (state.stopped && !each.unstoppable)) continue;
        if (each.once) registrations.delete(each);
        state.passive = each.passive;
        invoke(each.callback, this, event);
      }
    }
    state.passive = false;
    state.dispatching = false;
    return !state.prevented;
  }
}

/** Defines `on<type>` on a prototype. The handler keeps the place among the listeners that it first had. */
export function defineEventHandler(prototype: EventTarget, type: string): void {
  const handlers = new WeakMap<EventTarget, unknown>();
  Object.defineProperty(prototype, `on${type}`, {
    enumerable: true,
    configurable: true,
    get(this: EventTarget): unknown {
      return handlers.get(this) ?? null;
    },
    set(this: EventTarget, handler: unknown): void {
      if (!handlers.has(this)) {
        this.addEventListener(type, (event: Event) => {
          const current = handlers.get(this);
          return typeof current === 'function' ? current.call(this, event) : undefined;
        });
      }
      handlers.set(this, handler);
    },
  });
}

defineInterface(Event, ({ type, defaultPrevented, cancelable, timeStamp }) => ({
  type,
  defaultPrevented,
  cancelable,
  timeStamp,
}));
defineInterface(CustomEvent);
defineInterface(EventTarget, () => ({}));
