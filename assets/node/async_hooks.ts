import { bindToContext, type Context, context, enterContext, runInContext } from './internal/context.ts';
import { unsupportedFunctions, unsupportedObject } from './internal/unsupported.ts';
import { validateFunction, validateString } from './internal/validators.ts';

type Callback = (...args: unknown[]) => unknown;

export class AsyncLocalStorage<Store> {
  #defaultValue: Store | undefined;
  #name: string;

  constructor(options: { defaultValue?: Store; name?: string } = {}) {
    this.#defaultValue = options.defaultValue;
    this.#name = `${options.name ?? ''}`;
  }

  static bind(callback: Callback): Callback {
    validateFunction(callback, 'fn');
    return bindToContext(callback);
  }

  static snapshot(): (callback: Callback, ...args: unknown[]) => unknown {
    return bindToContext((callback: Callback, ...args: unknown[]) => callback(...args));
  }

  get name(): string {
    return this.#name;
  }

  getStore(): Store | undefined {
    return context?.has(this) ? (context.get(this) as Store) : this.#defaultValue;
  }

  run(store: Store | undefined, callback: Callback, ...args: unknown[]): unknown {
    return runInContext(new Map(context).set(this, store), () => callback(...args));
  }

  exit(callback: Callback, ...args: unknown[]): unknown {
    return this.run(undefined, callback, ...args);
  }

  enterWith(store: Store): void {
    enterContext(new Map(context).set(this, store));
  }

  withScope(store: Store): Disposable & { dispose(): void } {
    const outer = this.getStore() as Store;
    const dispose = (): void => this.enterWith(outer);
    this.enterWith(store);
    return { dispose, [Symbol.dispose]: dispose };
  }

  disable(): void {
    const without = new Map(context);
    if (without.delete(this)) enterContext(without);
  }
}

let lastId = 1;

export class AsyncResource {
  #context: Context = context;
  #id = ++lastId;
  #trigger: number;

  constructor(type: string, options?: number | { triggerAsyncId?: number }) {
    validateString(type, 'type');
    this.#trigger = (typeof options === 'number' ? options : options?.triggerAsyncId) ?? 0;
  }

  static bind(callback: Callback, type?: string, self?: unknown): Callback {
    return new AsyncResource(type ?? 'bound-anonymous-fn').bind(callback, self);
  }

  runInAsyncScope<Result>(callback: (...args: never[]) => Result, self?: unknown, ...args: unknown[]): Result {
    return runInContext(this.#context, () => Reflect.apply(callback, self, args));
  }

  bind(callback: Callback, self?: unknown): Callback {
    validateFunction(callback, 'fn');
    const resource = this;
    function bound(this: unknown, ...args: unknown[]): unknown {
      return resource.runInAsyncScope(callback, self ?? this, ...args);
    }
    return Object.defineProperty(bound, 'length', { value: callback.length });
  }

  emitDestroy(): this {
    return this;
  }

  asyncId(): number {
    return this.#id;
  }

  triggerAsyncId(): number {
    return this.#trigger;
  }
}

export default {
  AsyncLocalStorage,
  ...unsupportedFunctions('async_hooks', [
    'createHook',
    'executionAsyncId',
    'triggerAsyncId',
    'executionAsyncResource',
  ]),
  asyncWrapProviders: unsupportedObject('async_hooks.asyncWrapProviders'),
  AsyncResource,
};
