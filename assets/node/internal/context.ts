// The asynchronous context behind AsyncLocalStorage. It costs nothing until a script enters one.

import { natives } from './natives.ts';

/** Maps each AsyncLocalStorage to its store. A context is never changed, only replaced. */
export type Context = ReadonlyMap<object, unknown> | undefined;

export let context: Context;

/** Returns the context that was left. */
export function enterContext(next: Context): Context {
  const left = context;
  if ((next === undefined) !== (left === undefined)) natives.interceptReactions(next !== undefined);
  context = next;
  return left;
}

export function runInContext<Result>(inner: Context, run: () => Result): Result {
  const outer = enterContext(inner);
  try {
    return run();
  } finally {
    enterContext(outer);
  }
}

export function bindToContext<Args extends unknown[], Result>(callback: (...args: Args) => Result) {
  const bound = context;
  return function (this: unknown, ...args: Args): Result {
    return runInContext(bound, () => callback.apply(this, args));
  };
}

/**
 * Binds a task of the event loop, or the handler of a promise job. The context lasts until the loop leaves it. So the
 * handlers of an uncaught error still see it, and so does a thenable that a promise's handler returns.
 */
export function bindTask(handler: (...args: unknown[]) => unknown) {
  const bound = context;
  return function (this: unknown, ...args: unknown[]): unknown {
    enterContext(bound);
    return handler.apply(this, args);
  };
}
