// What readable, writable and transform streams share. They follow the WHATWG Streams standard; each
// has a core that holds the state, behind a public class that only checks its arguments.

import { invalidArgValue, nodeError } from '../../errors.ts';
import { Queue } from '../../events/queue.ts';
import { inspect } from '../../inspect/inspect.ts';
import { validateFunction, validateObject } from '../../validators.ts';

export interface Strategy {
  highWaterMark?: number;
  size?(chunk: never): number;
}

/** A strategy, checked and with its defaults. */
export interface Sizing {
  highWaterMark: number;
  size(chunk: unknown): number;
}

export function ignore(): void {}

function countOne(): number {
  return 1;
}

function invalidRange(name: string, value: unknown): Error {
  return nodeError(RangeError, 'ERR_INVALID_ARG_VALUE', invalidArgValue(name, value).message);
}

export function sizingOf(strategy: Strategy | null | undefined, defaultMark: number): Sizing {
  if (strategy !== undefined && strategy !== null) validateObject(strategy, 'strategy');
  const size = strategy?.size ?? countOne;
  validateFunction(size, 'strategy.size');
  const highWaterMark = strategy?.highWaterMark === undefined ? defaultMark : Number(strategy.highWaterMark);
  if (!(highWaterMark >= 0)) throw invalidRange('strategy.highWaterMark', strategy?.highWaterMark);
  return { highWaterMark, size };
}

export type Step = (...args: unknown[]) => Promise<unknown>;

/** A method of a script's source, sink or transformer, read once. */
export function methodOf(
  owner: object,
  ownerName: string,
  name: string,
): ((...args: unknown[]) => unknown) | undefined {
  const method = (owner as Record<string, unknown>)[name];
  if (method === undefined) return undefined;
  validateFunction(method, `${ownerName}.${name}`);
  return (...args) => method.apply(owner, args);
}

/** Reads a method in the same way, and wraps it to return a promise whatever the method does. */
export function stepOf(owner: object, ownerName: string, name: string): Step {
  const method = methodOf(owner, ownerName, name);
  return async (...args) => method?.(...args);
}

/** A new promise for a value, which a promise takes longer to pass through than it would Promise.resolve. */
export function adopt<T>(value: T): Promise<Awaited<T>> {
  return new Promise((resolve) => resolve(value as Awaited<T>));
}

export function soon(task: () => void): void {
  Promise.resolve().then(task);
}

/** A promise such as `closed` or `ready`: nobody has to handle it, and it can fail after it has succeeded. */
export class Latch {
  pending = true;
  #current = Promise.withResolvers<void>();

  get promise(): Promise<void> {
    return this.#current.promise;
  }

  resolve(): this {
    this.pending = false;
    this.#current.resolve();
    return this;
  }

  reject(error: unknown): this {
    if (!this.pending) this.#current = Promise.withResolvers();
    this.pending = false;
    this.#current.promise.catch(ignore);
    this.#current.reject(error);
    return this;
  }
}

/** What readable and writable streams share: a state that ends as 'closed' or 'errored', and promises of that end. */
export abstract class StreamCore {
  abstract state: string;
  error: unknown;
  /** It exists once somebody has asked for it, and the subclass settles it. */
  protected end: Latch | undefined;

  whenClosed(): Promise<void> {
    this.end ??= this.latch();
    return this.end.promise;
  }

  /** A promise of the end that is already in the stream's state. */
  latch(): Latch {
    const latch = new Latch();
    if (this.state === 'closed') latch.resolve();
    else if (this.state === 'errored') latch.reject(this.error);
    return latch;
  }
}

export class SizedQueue {
  total = 0;
  #entries = new Queue<{ value: unknown; size: number }>();

  get length(): number {
    return this.#entries.length;
  }

  get first(): unknown {
    return this.#entries.first.value;
  }

  push(value: unknown, given: number): void {
    const size = Number(given);
    if (!(size >= 0) || size === Number.POSITIVE_INFINITY) throw invalidRange('size', given);
    this.#entries.push({ value, size });
    this.total += size;
  }

  shift(): unknown {
    const { value, size } = this.#entries.shift();
    this.total = Math.max(this.total - size, 0);
    return value;
  }

  clear(): void {
    this.#entries.takeAll();
    this.total = 0;
  }
}

export function notIterable(value: unknown): Error {
  return nodeError(TypeError, 'ERR_ARG_NOT_ITERABLE', `${inspect(value, { depth: 0 })} must be iterable`);
}
