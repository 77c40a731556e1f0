// util's wrappers around functions.

import process from '../../process.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { formatList } from '../inspect/format.ts';
import { nextTick } from '../loop.ts';
import { isPromise } from '../types.ts';
import { validateFunction, validateString } from '../validators.ts';

type Callable = (this: unknown, ...args: unknown[]) => unknown;

const customPromisify: unique symbol = Symbol.for('nodejs.util.promisify.custom');

/** On a function whose callback gets several results, their names: promisify then resolves to an object. */
export const resultNames = Symbol('result names');

function markPromisified<Fn extends object>(fn: Fn): Fn {
  return Object.defineProperty(fn, customPromisify, { value: fn, configurable: true });
}

export function promisify(original: unknown): Callable {
  validateFunction(original, 'original');
  const custom: unknown = Reflect.get(original, customPromisify);
  if (custom) {
    validateFunction(custom, 'util.promisify.custom');
    return markPromisified(custom);
  }
  const names: string[] | undefined = Reflect.get(original, resultNames);
  function promisified(this: unknown, ...args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const returned = (original as Callable).call(this, ...args, (error: unknown, ...results: unknown[]) => {
        if (error) reject(error);
        else if (names === undefined || results.length < 2) resolve(results[0]);
        else resolve(Object.fromEntries(names.map((name, i) => [name, results[i]])));
      });
      if (isPromise(returned)) {
        const message = 'Calling promisify on a function that returns a Promise is likely a mistake.';
        process.emitWarning(message, 'DeprecationWarning', 'DEP0174');
      }
    });
  }
  Object.setPrototypeOf(promisified, Object.getPrototypeOf(original));
  return Object.defineProperties(markPromisified(promisified), Object.getOwnPropertyDescriptors(original));
}
promisify.custom = customPromisify;

function asTruthy(reason: unknown): unknown {
  if (reason) return reason;
  return Object.assign(nodeError(Error, 'ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value'), {
    reason,
  });
}

export function callbackify(original: unknown): Callable {
  validateFunction(original, 'original');
  function callbackified(this: unknown, ...args: unknown[]): void {
    const callback = args.pop();
    validateFunction(callback, 'last argument');
    ((original as Callable).apply(this, args) as Promise<unknown>).then(
      (result) => nextTick(() => callback.call(this, null, result)),
      (reason) => nextTick(() => callback.call(this, asTruthy(reason))),
    );
  }
  const descriptors = Object.getOwnPropertyDescriptors(original);
  if (typeof descriptors.length?.value === 'number') descriptors.length.value++;
  if (typeof descriptors.name?.value === 'string') descriptors.name.value += 'Callbackified';
  return Object.defineProperties(callbackified, descriptors);
}

const warnedCodes = new Set<string>();

export function deprecate<Fn extends (...args: never[]) => unknown>(
  fn: Fn,
  message: string,
  code?: string,
  { modifyPrototype = true } = {},
): Fn {
  if (code !== undefined) validateString(code, 'code');
  let warned = false;
  function deprecated(this: unknown, ...args: unknown[]): unknown {
    if (!warned && !Reflect.get(process, 'noDeprecation')) {
      warned = true;
      if (code === undefined || !warnedCodes.has(code)) process.emitWarning(message, 'DeprecationWarning', code);
      if (code !== undefined) warnedCodes.add(code);
    }
    return new.target ? Reflect.construct(fn, args, new.target) : Reflect.apply(fn, this, args);
  }
  if (modifyPrototype) {
    Object.setPrototypeOf(deprecated, fn);
    if (fn.prototype) deprecated.prototype = fn.prototype;
    Object.defineProperty(deprecated, 'length', { value: fn.length });
  }
  return deprecated as unknown as Fn;
}

export function inherits(child: { prototype: object }, parent: { prototype: object }): void {
  if (child === undefined || child === null) throw invalidArgType('ctor', 'of type function', child);
  if (parent === undefined || parent === null) throw invalidArgType('superCtor', 'of type function', parent);
  if (parent.prototype === undefined) throw invalidArgType('superCtor.prototype', 'of type object', undefined);
  Object.defineProperty(child, 'super_', { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

function isDebugged(section: string): boolean {
  return (process.env.NODE_DEBUG ?? '').split(',').some((pattern) => {
    const source = pattern.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*');
    return pattern !== '' && new RegExp(`^${source}$`, 'i').test(section);
  });
}

export function debuglog(section: string, onFirstUse?: (log: Callable) => void): Callable {
  let enabled: boolean | undefined;
  let used = false;
  const isEnabled = (): boolean => {
    enabled ??= isDebugged(section);
    return enabled;
  };
  const logger = (...args: unknown[]): void => {
    if (!used) {
      used = true;
      if (typeof onFirstUse === 'function') onFirstUse(logger);
    }
    if (isEnabled()) process.stderr.write(`${section.toUpperCase()} ${process.pid}: ${formatList(args)}\n`);
  };
  return Object.defineProperty(logger, 'enabled', { get: isEnabled, enumerable: true, configurable: true });
}
