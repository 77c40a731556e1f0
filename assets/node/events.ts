import { AsyncResource } from './async_hooks.ts';
import { invalidArgType } from './internal/errors.ts';
import {
  captureRejectionSymbol,
  capturing,
  defaults,
  type EmitterOptions,
  EventEmitter,
  type EventName,
  errorMonitor,
  initEmitter,
  validateListenerLimit,
} from './internal/events/emitter.ts';
import { on, once } from './internal/events/waiting.ts';
import { validateAbortSignal, validateBoolean, validateFunction, validateString } from './internal/validators.ts';
import { type AbortSignal, onAbort } from './internal/web/abort.ts';
import { EventTarget, listenersOf, tableOf } from './internal/web/event-target.ts';

export type { EventName, Listener } from './internal/events/emitter.ts';
export { EventEmitter, errorMonitor, on, once };

type Source = EventEmitter | EventTarget;

function notASource(name: string, value: unknown): Error {
  return invalidArgType(name, 'an instance of EventEmitter or EventTarget', value);
}

function isEmitter(value: unknown, method: keyof EventEmitter): value is EventEmitter {
  return typeof (value as EventEmitter | undefined)?.[method] === 'function';
}

function addAbortListener(signal: AbortSignal, listener: () => void): Disposable {
  validateAbortSignal(signal ?? null, 'signal');
  validateFunction(listener, 'listener');
  let remove: (() => void) | undefined;
  if (signal.aborted) Promise.resolve().then(() => listener());
  else remove = onAbort(signal, listener);
  return Object.assign(Object.create(null), { [Symbol.dispose]: () => remove?.() });
}

function getEventListeners(source: Source, name: EventName): unknown[] {
  if (isEmitter(source, 'listeners')) return source.listeners(name);
  if (source instanceof EventTarget) return listenersOf(source, name as string);
  throw notASource('emitter', source);
}

function getMaxListeners(source: Source): number {
  if (isEmitter(source, 'getMaxListeners')) return source.getMaxListeners();
  if (source instanceof EventTarget) return tableOf(source).limit;
  throw notASource('emitter', source);
}

function listenerCount(source: Source, name: EventName): number {
  return isEmitter(source, 'listenerCount') ? source.listenerCount(name) : getEventListeners(source, name).length;
}

export function setMaxListeners(limit = defaults.maxListeners, ...sources: Source[]): void {
  validateListenerLimit(limit, 'setMaxListeners');
  if (sources.length === 0) defaults.maxListeners = limit;
  for (const source of sources) {
    if (source instanceof EventTarget) Object.assign(tableOf(source), { limit, warned: false });
    else if (isEmitter(source, 'setMaxListeners')) source.setMaxListeners(limit);
    else throw notASource('eventTargets', source);
  }
}

class EventEmitterAsyncResource extends EventEmitter {
  #resource: AsyncResource;

  constructor(options?: string | (EmitterOptions & { name?: string })) {
    const settings = typeof options === 'string' ? { name: options } : options;
    if (new.target === EventEmitterAsyncResource) validateString(settings?.name, 'options.name');
    super(settings);
    this.#resource = Object.assign(new AsyncResource(settings?.name || new.target.name), { eventEmitter: this });
  }

  override emit(name: EventName, ...args: unknown[]): boolean {
    return this.#resource.runInAsyncScope(() => super.emit(name, ...args)) as boolean;
  }

  emitDestroy(): void {
    this.#resource.emitDestroy();
  }

  get asyncId(): number {
    return this.#resource.asyncId();
  }

  get triggerAsyncId(): number {
    return this.#resource.triggerAsyncId();
  }

  get asyncResource(): AsyncResource {
    return this.#resource;
  }
}

const statics = {
  addAbortListener,
  once,
  on,
  getEventListeners,
  getMaxListeners,
  listenerCount,
  EventEmitter,
  usingDomains: false,
  captureRejectionSymbol,
  get captureRejections(): boolean {
    return EventEmitter.prototype[capturing];
  },
  set captureRejections(value: boolean) {
    validateBoolean(value, 'EventEmitter.captureRejections');
    EventEmitter.prototype[capturing] = value;
  },
  EventEmitterAsyncResource,
  errorMonitor,
  get defaultMaxListeners(): number {
    return defaults.maxListeners;
  },
  set defaultMaxListeners(limit: number) {
    validateListenerLimit(limit, 'defaultMaxListeners');
    defaults.maxListeners = limit;
  },
  setMaxListeners,
  init(this: EventEmitter, options?: EmitterOptions): void {
    initEmitter(this, options);
  },
};

export default Object.defineProperties(EventEmitter, Object.getOwnPropertyDescriptors(statics));
