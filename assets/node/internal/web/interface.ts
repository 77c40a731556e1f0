// What the classes of the web platform have in common.

import { nodeError } from '../errors.ts';
import { inspect } from '../inspect/inspect.ts';
import { customInspect } from '../inspect/options.ts';

/** Passed to the constructors that scripts may not call. */
export const internalUse: unique symbol = Symbol('internal');

export function checkInternalUse(token: unknown): void {
  if (token !== internalUse) throw nodeError(TypeError, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');
}

export function invalidState(message: string, Base: new (message: string) => Error = TypeError): Error {
  return nodeError(Base, 'ERR_INVALID_STATE', `Invalid state: ${message}`);
}

export function missingArguments(...names: string[]): Error {
  const list = names.map((name) => `"${name}"`).join(' and ');
  return nodeError(
    TypeError,
    'ERR_MISSING_ARGS',
    `The ${list} argument${names.length > 1 ? 's' : ''} must be specified`,
  );
}

export function domException(message: string, name: string): Error {
  const { DOMException } = globalThis as unknown as { DOMException: new (message: string, name: string) => Error };
  return new DOMException(message, name);
}

/** Gives a class its tag and enumerable members, and has `inspect` show the fields that `shown` returns. */
export function defineInterface<T extends object>(
  type: { prototype: T; name: string },
  shown?: (self: T) => object,
): void {
  const { prototype } = type;
  for (const key of Object.getOwnPropertyNames(prototype)) {
    if (key !== 'constructor') Object.defineProperty(prototype, key, { enumerable: true });
  }
  Object.defineProperty(prototype, Symbol.toStringTag, { value: type.name, configurable: true });
  if (!shown) return;
  function show(this: T, depth: number, options: { depth?: number | null }): unknown {
    if (depth < 0) return this;
    const remaining = typeof options.depth === 'number' ? options.depth - 1 : null;
    return `${this.constructor.name} ${inspect(shown?.(this), { ...options, depth: remaining })}`;
  }
  Object.defineProperty(prototype, customInspect, {
    value: show,
    writable: true,
    configurable: true,
  });
}
