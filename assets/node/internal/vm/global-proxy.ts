// The global object of a context. As in Node, a variable is looked for first on the object that the script gave to
// createContext (the sandbox), and then on the realm's own global object. A change is made to both.

import { ordinaryProxies } from '../types.ts';

type Bag = Record<PropertyKey, unknown>;

const { defineProperty, deleteProperty, getOwnPropertyDescriptor: describe, ownKeys, set } = Reflect;

const isAccessor = (descriptor: PropertyDescriptor | undefined): boolean =>
  descriptor !== undefined && ('get' in descriptor || 'set' in descriptor);

/** The engine declares a `var` with a descriptor that has no value; see vm.go among the engine's fixes. */
const declaresVariable = (descriptor: PropertyDescriptor): boolean =>
  Object.keys(descriptor).every((field) => field === 'configurable' && descriptor.configurable);

const declaresFunction = ({ value, writable, enumerable, configurable }: PropertyDescriptor): boolean =>
  typeof value === 'function' && writable === true && enumerable === true && configurable === false;

export function createGlobalProxy(global: Bag, sandbox: Bag): Bag {
  const handler: ProxyHandler<Bag> = {
    has: (_, key) => key in sandbox || key in global,

    get(_, key) {
      const value = key in sandbox && !isConstant(key) ? sandbox[key] : Reflect.get(global, key, proxy);
      return value === sandbox ? proxy : value;
    },

    set(_, key, value, receiver) {
      if (receiver !== proxy) return set(global, key, value, receiver);
      const shared = describe(sandbox, key);
      if (shared?.writable === false || describe(global, key)?.writable === false) return false;
      if (typeof key === 'string' || key in sandbox || key in global) set(sandbox, key, value);
      return isAccessor(shared) || set(global, key, value);
    },

    defineProperty(_, key, descriptor) {
      if (declaresVariable(descriptor)) {
        const declared = { value: undefined, writable: true, enumerable: true, ...descriptor };
        return Object.hasOwn(global, key) || Object.hasOwn(sandbox, key) || defineProperty(global, key, declared);
      }
      if (declaresFunction(descriptor)) set(sandbox, key, descriptor.value);
      else if (!isConstant(key)) defineProperty(sandbox, key, descriptor);
      return defineProperty(global, key, descriptor);
    },

    deleteProperty: (_, key) => deleteProperty(sandbox, key) && deleteProperty(global, key),

    getOwnPropertyDescriptor(_, key) {
      const shared = describe(sandbox, key);
      if (shared === undefined) return describe(global, key);
      if (shared.configurable && describe(global, key)?.configurable !== false) return shared;
      // A proxy must report a property that cannot be configured just as its target has it.
      defineProperty(global, key, { ...shared, configurable: false });
      return describe(global, key);
    },

    ownKeys: () => [...new Set([...ownKeys(global), ...ownKeys(sandbox)])],
    preventExtensions: () => false,
  };

  function isConstant(key: PropertyKey): boolean {
    const own = describe(global, key);
    return own?.writable === false && !own.configurable;
  }

  const proxy = new Proxy(global, handler);
  global.globalThis = proxy;
  ordinaryProxies.add(proxy);
  return proxy;
}
