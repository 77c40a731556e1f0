// Web IDL's conversions and iterators, with the error messages of Node's fetch.

import { inspect } from '../inspect/inspect.ts';
import { defineInterface } from '../web/interface.ts';

/** Node's messages about options begin with this in place of the caller's name. */
const noCaller = 'undefined';

export function requireArguments(given: number, needed: number, caller: string): void {
  if (given >= needed) return;
  const count = `${needed} argument${needed === 1 ? '' : 's'}`;
  throw new TypeError(`${caller}: ${count} required, but${given ? ' only' : ''} ${given} found.`);
}

export function toByteString(value: unknown, caller: string, name: string): string {
  if (typeof value === 'symbol') {
    throw new TypeError(`${caller}: ${name} is a symbol, which cannot be converted to a ByteString.`);
  }
  const text = `${value}`;
  const index = text.search(/[\u0100-\uffff]/);
  if (index < 0) return text;
  throw new TypeError(
    `Cannot convert argument to a ByteString because the character at index ${index} ` +
      `has a value of ${text.charCodeAt(index)} which is greater than 255.`,
  );
}

export function toDictionary<T extends object>(value: T | null | undefined): Partial<T> {
  if (value === undefined || value === null) return {};
  if (Object(value) === value) return value;
  throw new TypeError(`${noCaller}: Expected ${String(value)} to be one of: Null, Undefined, Object.`);
}

export function toChoice(value: unknown, choices: readonly string[]): string {
  const text = `${value}`;
  if (choices.includes(text)) return text;
  throw new TypeError(`${noCaller}: ${text} is not an accepted type. Expected one of ${choices.join(', ')}.`);
}

/** Like defineInterface, but nested objects are shown at the full depth, under the interface's own name. */
export function defineFetchInterface<T extends object>(
  type: { prototype: T; name: string },
  shown: (self: T) => object,
) {
  defineInterface(type);
  function show(this: T, _depth: number, options: object): string {
    return `${type.name} ${inspect(shown(this), options).replace(/^\[Object: null prototype\] /, '')}`;
  }
  const descriptor = { value: show, writable: true, configurable: true };
  Object.defineProperty(type.prototype, Symbol.for('nodejs.util.inspect.custom'), descriptor);
}

export interface PairIterable<Value> extends Iterable<[string, Value]> {
  keys(): IterableIterator<string>;
  values(): IterableIterator<Value>;
  entries(): IterableIterator<[string, Value]>;
  forEach(callback: (value: Value, key: string, owner: this) => void, thisArg?: unknown): void;
}

/** Adds the members of `iterable<key, value>`. Its iterators see changes that are made as they go. */
export function definePairIterable<T extends object, Value>(
  type: { prototype: T; name: string },
  pairsOf: (self: T) => readonly (readonly [string, Value])[],
): void {
  type Pick = (pair: readonly [string, Value]) => unknown;
  class PairIterator {
    #owner: T;
    #pick: Pick;
    #index = 0;

    constructor(owner: T, pick: Pick) {
      this.#owner = owner;
      this.#pick = pick;
    }

    next(): IteratorResult<unknown> {
      const pair = pairsOf(this.#owner)[this.#index];
      if (pair === undefined) return { value: undefined, done: true };
      this.#index++;
      return { value: this.#pick(pair), done: false };
    }
  }
  Object.setPrototypeOf(PairIterator.prototype, Iterator.prototype);
  Reflect.deleteProperty(PairIterator.prototype, 'constructor');
  Object.defineProperty(PairIterator.prototype, Symbol.toStringTag, {
    value: `${type.name} Iterator`,
    configurable: true,
  });
  const members = {
    keys(this: T) {
      return new PairIterator(this, (pair) => pair[0]);
    },
    values(this: T) {
      return new PairIterator(this, (pair) => pair[1]);
    },
    entries(this: T) {
      return new PairIterator(this, (pair) => [pair[0], pair[1]]);
    },
    forEach(this: T, callback: (value: Value, key: string, owner: T) => void, thisArg: unknown = globalThis) {
      requireArguments(arguments.length, 1, `${type.name}.forEach`);
      if (typeof callback !== 'function') {
        throw new TypeError(`Failed to execute 'forEach' on '${type.name}': parameter 1 is not of type 'Function'.`);
      }
      for (let i = 0; i < pairsOf(this).length; i++) {
        const [key, value] = pairsOf(this)[i];
        callback.call(thisArg, value, key, this);
      }
    },
  };
  Object.assign(type.prototype, members);
  Object.defineProperty(type.prototype, Symbol.iterator, {
    value: members.entries,
    writable: true,
    configurable: true,
  });
}
