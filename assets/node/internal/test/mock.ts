// The mocks of node:test: functions, methods and properties.

import { invalidArgValue } from '../errors.ts';
import { validateFunction, validateObject } from '../validators.ts';
import { mockProperty } from './mock-property.ts';
import { MockTimers } from './mock-timers.ts';

type Callable = (this: unknown, ...args: unknown[]) => unknown;

interface MockOptions {
  times?: number;
  getter?: boolean;
  setter?: boolean;
}

/** Returns a view of the target whose property `mock` holds the controls. */
function withControls<Target extends object>(target: Target, controls: object, traps?: ProxyHandler<Target>): Target {
  return new Proxy(target, {
    ...traps,
    get: (_, key, receiver) => (key === 'mock' ? controls : Reflect.get(target, key, receiver)),
  });
}

/** Creates a mock of `original`. `putBack` undoes the mocking of a method. */
function createMock(original: Callable, replacement: Callable, times: number, putBack?: () => void) {
  let calls: object[] = [];
  let implementation = replacement;
  const once = new Map<number, Callable>();
  const controls = {
    get calls(): object[] {
      return [...calls];
    },
    callCount: (): number => calls.length,
    mockImplementation(next: Callable): void {
      validateFunction(next, 'implementation');
      implementation = next;
    },
    mockImplementationOnce(next: Callable, onCall = calls.length): void {
      validateFunction(next, 'implementation');
      once.set(onCall, next);
    },
    resetCalls(): void {
      calls = [];
    },
    restore(): void {
      if (putBack === undefined) implementation = original;
      else putBack();
    },
  };
  function invoke(self: unknown, args: unknown[], target?: Callable): unknown {
    const fn = once.get(calls.length) ?? implementation;
    once.delete(calls.length);
    if (calls.length + 1 === times) controls.restore();
    let result: unknown;
    let error: unknown;
    try {
      result = target === undefined ? Reflect.apply(fn, self, args) : Reflect.construct(fn, args, target);
      return result;
    } catch (thrown) {
      error = thrown;
      throw thrown;
    } finally {
      const call = {
        arguments: args,
        error,
        result,
        stack: new Error(),
        target: target && original,
        this: target ? result : self,
      };
      calls.push(Object.setPrototypeOf(call, null));
    }
  }
  const mocked = withControls(original, controls, {
    apply: (_, self, args) => invoke(self, args),
    construct: (_, args, target) => invoke(undefined, args, target as Callable) as object,
  });
  return { mocked, controls };
}

function findProperty(object: object | null, key: PropertyKey): PropertyDescriptor | undefined {
  if (object === null) return undefined;
  return Object.getOwnPropertyDescriptor(object, key) ?? findProperty(Object.getPrototypeOf(object), key);
}

/** Splits the arguments of a call in which functions come first and may be left out before the options. */
function splitArguments(args: unknown[]): [functions: Callable[], options: MockOptions] {
  const functions = args.filter((arg) => typeof arg === 'function') as Callable[];
  return [functions, (args.find((arg) => typeof arg === 'object') ?? {}) as MockOptions];
}

export class MockTracker {
  #mocks: { restore(): void }[] = [];
  #timers: MockTimers | undefined;

  fn(...args: unknown[]): Callable {
    const [[original = function (): void {}, replacement = original], { times = Infinity }] = splitArguments(args);
    const { mocked, controls } = createMock(original, replacement, times);
    this.#mocks.push(controls);
    return mocked;
  }

  method(object: object, key: PropertyKey, ...args: unknown[]): Callable {
    const [[replacement], { times = Infinity, getter, setter }] = splitArguments(args);
    const slot = getter ? 'get' : setter ? 'set' : 'value';
    const descriptor = findProperty(object, key) ?? {};
    const original: Callable = descriptor[slot];
    if (typeof original !== 'function') throw invalidArgValue('methodName', original, 'must be a method');
    const putBack = (): unknown => Object.defineProperty(object, key, descriptor);
    const { mocked, controls } = createMock(original, replacement ?? original, times, putBack);
    Object.defineProperty(object, key, { ...descriptor, [slot]: mocked });
    this.#mocks.push(controls);
    return mocked;
  }

  getter(object: object, key: PropertyKey, ...args: unknown[]): Callable {
    const [[replacement], options] = splitArguments(args);
    return this.method(object, key, replacement, { ...options, getter: true });
  }

  setter(object: object, key: PropertyKey, ...args: unknown[]): Callable {
    const [[replacement], options] = splitArguments(args);
    return this.method(object, key, replacement, { ...options, setter: true });
  }

  property(object: object, key: PropertyKey, ...value: [unknown?]): object {
    validateObject(object, 'object');
    const controls = mockProperty(object, key, ...value);
    this.#mocks.push(controls);
    return withControls(object, controls);
  }

  get timers(): MockTimers {
    this.#timers ??= new MockTimers();
    return this.#timers;
  }

  restoreAll(): void {
    for (const mock of this.#mocks.toReversed()) mock.restore();
  }

  reset(): void {
    this.restoreAll();
    this.#timers?.reset();
    this.#mocks = [];
  }
}
