// Wraps an implementation in a constructor that looks like a built-in one: no own properties on
// instances, checked receivers, and methods that are not enumerable.

import { cached } from './cache.ts';
import { type Catalog, supportedLocales } from './negotiate.ts';

interface Service<T> {
  name: string;
  create: new (locales: unknown, options: unknown, caller: string) => T;
  /** The methods of the implementation that scripts may call. */
  methods: readonly (keyof T & string)[];
  /** A method that is a getter of a bound function. The three services that have one may be called without new. */
  bound?: keyof T & string;
  catalog?: Catalog;
  length?: number;
  /** What an implementation depends on besides its arguments. Equal ones are shared, so they must not change. */
  context?: () => string;
}

type Method = (...args: unknown[]) => unknown;

function defineHidden(target: object, key: PropertyKey, value: unknown): void {
  Object.defineProperty(target, key, { value, writable: true, configurable: true });
}

export function defineMethods(target: object, methods: object): void {
  for (const key of Reflect.ownKeys(methods)) defineHidden(target, key, Reflect.get(methods, key));
}

export function defineTag(target: object, value: string): void {
  Object.defineProperty(target, Symbol.toStringTag, { value, configurable: true });
}

export function incompatibleReceiver(method: string, receiver: unknown): TypeError {
  const shown = Object(receiver) === receiver ? '#<Object>' : String(receiver);
  return new TypeError(`Method ${method} called on incompatible receiver ${shown}`);
}

export function defineService<T extends object>(service: Service<T>): object {
  const { name, create, bound, catalog = 'dates' } = service;
  const fullName = `Intl.${name}`;
  const implementations = new WeakMap<object, T>();
  const implement = cached((locales, options) => new create(locales, options, fullName));
  const unwrap = (receiver: object, method: string): T => {
    const implementation = implementations.get(receiver);
    if (!implementation) throw incompatibleReceiver(`${fullName}.prototype.${method}`, receiver);
    return implementation;
  };

  function Constructor(this: object, locales: unknown, options: unknown): object {
    if (!new.target && !bound) throw new TypeError(`Constructor ${fullName} requires 'new'`);
    const instance: object = new.target ? this : Object.create(Constructor.prototype);
    implementations.set(instance, implement(locales, options, service.context?.()));
    return instance;
  }
  Object.defineProperties(Constructor, {
    name: { value: name },
    length: { value: service.length ?? 0 },
    prototype: { writable: false },
  });
  defineMethods(Constructor, {
    supportedLocalesOf: (locales: unknown, options: unknown = undefined) =>
      supportedLocales(locales, options, catalog, `${fullName}.supportedLocalesOf`),
  });

  for (const key of service.methods) {
    const method = create.prototype[key] as Method;
    const wrapper = {
      [key](this: object, first: unknown, second: unknown) {
        return method.call(unwrap(this, key), first, second);
      },
    }[key];
    defineHidden(Constructor.prototype, key, Object.defineProperty(wrapper, 'length', { value: method.length }));
  }
  if (bound) {
    const functions = new WeakMap<object, Method>();
    Object.defineProperty(Constructor.prototype, bound, {
      configurable: true,
      get(this: object) {
        let method = functions.get(this);
        if (!method) {
          const implementation = unwrap(this, bound);
          method = Object.defineProperty((implementation[bound] as Method).bind(implementation), 'name', { value: '' });
          functions.set(this, method);
        }
        return method;
      },
    });
  }
  defineTag(Constructor.prototype, fullName);
  return Constructor;
}
