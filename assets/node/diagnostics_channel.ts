import { invalidArgType } from './internal/errors.ts';
import { nextTick } from './internal/loop.ts';
import { unsupported } from './internal/unsupported.ts';
import { validateFunction } from './internal/validators.ts';

type Name = string | symbol;
type Subscriber = (message: unknown, name: Name) => void;
type Callable = (this: unknown, ...args: unknown[]) => unknown;
type Context = { result?: unknown; error?: unknown };

interface Store {
  run(value: unknown, fn: () => unknown): unknown;
}

/** The channels on which Node publishes, and this engine does not. Those of a module that signals can stay quiet. */
const builtIn = /^(?:(?:console|undici)[.:]|tracing:(?:module|net)\.|(?:child_process|worker_threads)$)/;
const channels = new Map<Name, Channel>();

function throwLater(error: unknown): void {
  nextTick(() => {
    throw error;
  });
}

class Channel {
  readonly name: Name;
  #subscribers: readonly Subscriber[] = [];
  readonly #stores = new Map<Store, ((message: unknown) => unknown) | undefined>();

  constructor(name: Name) {
    this.name = name;
    channels.set(name, this);
  }

  get hasSubscribers(): boolean {
    return this.#subscribers.length > 0 || this.#stores.size > 0;
  }

  subscribe(subscriber: Subscriber): void {
    validateFunction(subscriber, 'subscription');
    if (typeof this.name === 'string' && builtIn.test(this.name)) unsupported(`the diagnostics channel '${this.name}'`);
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  unsubscribe(subscriber: Subscriber): boolean {
    const at = this.#subscribers.indexOf(subscriber);
    if (at !== -1) this.#subscribers = this.#subscribers.toSpliced(at, 1);
    return at !== -1;
  }

  bindStore(store: Store, transform?: (message: unknown) => unknown): void {
    this.#stores.set(store, transform);
  }

  unbindStore(store: Store): boolean {
    return this.#stores.delete(store);
  }

  publish(message: unknown): void {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        throwLater(error);
      }
    }
  }

  runStores(message: unknown, fn: Callable, thisArg?: unknown, ...args: unknown[]): unknown {
    let run = (): unknown => {
      this.publish(message);
      return fn.apply(thisArg, args);
    };
    for (const [store, transform] of this.#stores) {
      const inner = run;
      try {
        const value = transform === undefined ? message : transform(message);
        run = () => store.run(value, inner);
      } catch (error) {
        throwLater(error);
      }
    }
    return run();
  }
}

function channel(name: Name): Channel {
  if (typeof name !== 'string' && typeof name !== 'symbol')
    throw invalidArgType('channel', 'one of type string or symbol', name);
  return channels.get(name) ?? new Channel(name);
}

const phases = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'] as const;
type Phases<Value> = Record<(typeof phases)[number], Value>;

class TracingChannel {
  declare readonly start: Channel;
  declare readonly end: Channel;
  declare readonly asyncStart: Channel;
  declare readonly asyncEnd: Channel;
  declare readonly error: Channel;

  constructor(source: string | Phases<Channel>) {
    if (typeof source !== 'string' && (typeof source !== 'object' || source === null)) {
      throw invalidArgType('nameOrChannels', 'of type string or an instance of TracingChannel or Object', source);
    }
    for (const phase of phases) {
      const value = typeof source === 'string' ? channel(`tracing:${source}:${phase}`) : source[phase];
      if (!(value instanceof Channel)) throw invalidArgType(`nameOrChannels.${phase}`, 'an instance of Channel', value);
      Object.defineProperty(this, phase, { value });
    }
  }

  get hasSubscribers(): boolean {
    return phases.some((phase) => this[phase].hasSubscribers);
  }

  subscribe(subscribers: Partial<Phases<Subscriber>>): void {
    for (const phase of phases) if (subscribers[phase]) this[phase].subscribe(subscribers[phase]);
  }

  unsubscribe(subscribers: Partial<Phases<Subscriber>>): boolean {
    return phases.map((phase) => !subscribers[phase] || this[phase].unsubscribe(subscribers[phase])).every(Boolean);
  }

  traceSync(fn: Callable, context: Context = {}, thisArg?: unknown, ...args: unknown[]): unknown {
    if (!this.hasSubscribers) return fn.apply(thisArg, args);
    return this.#trace(context, () => {
      context.result = fn.apply(thisArg, args);
      return context.result;
    });
  }

  tracePromise(fn: Callable, context: Context = {}, thisArg?: unknown, ...args: unknown[]): unknown {
    if (!this.hasSubscribers) return fn.apply(thisArg, args);
    const settle = (failed: boolean, value: unknown): unknown => {
      if (failed) this.#fail(context, value);
      else context.result = value;
      this.asyncStart.publish(context);
      this.asyncEnd.publish(context);
      return failed ? Promise.reject(value) : value;
    };
    return this.#trace(context, () =>
      Promise.resolve(fn.apply(thisArg, args)).then(
        (result) => settle(false, result),
        (error) => settle(true, error),
      ),
    );
  }

  traceCallback(fn: Callable, position = -1, context: Context = {}, thisArg?: unknown, ...args: unknown[]): unknown {
    if (!this.hasSubscribers) return fn.apply(thisArg, args);
    const callback = args.at(position);
    validateFunction(callback, 'callback');
    const tracing = this;
    function traced(this: unknown, ...results: unknown[]): unknown {
      if (results[0]) tracing.#fail(context, results[0]);
      else context.result = results[1];
      return tracing.asyncStart.runStores(context, () => {
        try {
          return (callback as Callable).apply(this, results);
        } finally {
          tracing.asyncEnd.publish(context);
        }
      });
    }
    return this.#trace(context, () => fn.apply(thisArg, args.with(position, traced)));
  }

  #fail(context: Context, error: unknown): void {
    context.error = error;
    this.error.publish(context);
  }

  #trace(context: Context, run: () => unknown): unknown {
    return this.start.runStores(context, () => {
      try {
        return run();
      } catch (error) {
        this.#fail(context, error);
        throw error;
      } finally {
        this.end.publish(context);
      }
    });
  }
}

export default {
  channel,
  hasSubscribers: (name: Name): boolean => channels.get(name)?.hasSubscribers ?? false,
  subscribe: (name: Name, subscriber: Subscriber): void => channel(name).subscribe(subscriber),
  tracingChannel: (source: string | Phases<Channel>): TracingChannel => new TracingChannel(source),
  unsubscribe: (name: Name, subscriber: Subscriber): boolean => channel(name).unsubscribe(subscriber),
  Channel,
};
