// Node's older classes can be called without `new`. This file gives ours the same form.

type Shape = abstract new (...args: never[]) => object;

/** The statics of a class, with a constructor that also works without `new`. */
export type Callable<S extends Shape, Args extends unknown[]> = Omit<S, 'prototype'> & {
  new (...args: Args): InstanceType<S>;
  (this: unknown, ...args: Args): InstanceType<S>;
  prototype: InstanceType<S>;
};

/**
 * Turns a class that has only methods into an old-style constructor, which `Parent.call(this)` and
 * `util.inherits` need. Its methods become enumerable, because packages mix them in with `for...in`.
 * `accepts` says whether a call without `new` is to set up its `this` rather than make an instance.
 */
export function callable<S extends Shape, Args extends unknown[]>(
  name: string,
  shape: S,
  setUp: (self: InstanceType<S>, ...args: Args) => void,
  accepts?: (self: unknown) => boolean,
): Callable<S, Args> {
  function make(this: unknown, ...args: Args): unknown {
    if (new.target === undefined && !(accepts ? accepts(this) : this instanceof make)) {
      return Reflect.construct(make, args);
    }
    setUp(this as InstanceType<S>, ...args);
    return undefined;
  }
  const prototype = shape.prototype as object;
  for (const key of Reflect.ownKeys(prototype)) {
    const isMethod = typeof Object.getOwnPropertyDescriptor(prototype, key)?.value === 'function';
    if (isMethod && key !== 'constructor') Object.defineProperty(prototype, key, { enumerable: true });
  }
  Object.defineProperty(prototype, 'constructor', { value: make });
  Object.defineProperties(make, { name: { value: name }, length: { value: Math.max(setUp.length - 1, 0) } });
  make.prototype = prototype;
  Object.setPrototypeOf(make, Object.getPrototypeOf(shape));
  return make as unknown as Callable<S, Args>;
}
