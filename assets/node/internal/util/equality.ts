// Deep equality, in the three senses of assert: loose, strict and partial.

import { compareBytes } from '../buffer/encodings.ts';
import { sameCryptoKey } from '../crypto/web/crypto-key.ts';
import { natives } from '../natives.ts';
import {
  bytesOf,
  isBoxClass,
  isEnumerable,
  isIndex,
  isTypedArray,
  keyBrands,
  namedKeys,
  ownKeys,
  type TypedArray,
  unbox,
} from '../types.ts';

/** In 'partial' the second value need only be contained in the first. */
export type Mode = 'loose' | 'strict' | 'strictWithoutPrototypes' | 'partial';

type Fields = Record<string | symbol, unknown>;
type Entry = [key: unknown, value: unknown];

const objectTag = Object.prototype.toString;
export const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

function kindOf(value: object): string {
  if (Array.isArray(value)) return 'Array';
  const kind = natives.classOf(value);
  if (kind === 'Error' || value instanceof Error) return 'Error';
  return kind === 'Proxy' ? 'Object' : kind;
}

function sameClass(a: object, b: object): boolean {
  if (a.constructor !== undefined && !Object.hasOwn(a, 'constructor')) return a.constructor === b.constructor;
  return Object.getPrototypeOf(a) === Object.getPrototypeOf(b);
}

/** Whether each wanted item matches one of the given items, in the same order. */
function isSubsequence<Item>(
  given: ArrayLike<Item>,
  wanted: ArrayLike<Item>,
  match: (a: Item, b: Item) => boolean,
): boolean {
  let found = 0;
  for (let i = 0; found < wanted.length && given.length - i >= wanted.length - found; i++) {
    if (match(given[i], wanted[found])) found++;
  }
  return found === wanted.length;
}

class Comparison {
  readonly #mode: Mode;
  /** The pairs being compared further up, which are taken as equal when a cycle leads back to them. */
  readonly #left: object[] = [];
  readonly #right: object[] = [];

  constructor(mode: Mode) {
    this.#mode = mode;
  }

  equal(a: unknown, b: unknown): boolean {
    if (a === b) return a !== 0 || this.#mode === 'loose' || Object.is(a, b);
    if (!isObject(a) || !isObject(b)) {
      // biome-ignore lint/suspicious/noDoubleEquals: this is what loose means
      return Object.is(a, b) || (this.#mode === 'loose' && !isObject(a) && !isObject(b) && a == b);
    }
    if (this.#mode === 'strict' && !sameClass(a, b)) return false;
    const kind = kindOf(a);
    if (kind !== kindOf(b) || objectTag.call(a) !== objectTag.call(b)) return false;

    if (this.#left.includes(a) && this.#left.some((left, i) => left === a && this.#right[i] === b)) return true;
    this.#left.push(a);
    this.#right.push(b);
    const result = this.#sameContents(a, b, kind) && this.#sameProperties(a as Fields, b as Fields, kind);
    this.#left.pop();
    this.#right.pop();
    return result;
  }

  #sameSize(a: number, b: number): boolean {
    return this.#mode === 'partial' ? a >= b : a === b;
  }

  #sameContents(a: object, b: object, kind: string): boolean {
    switch (kind) {
      case 'Object':
        return this.#sameHiddenState(a as Fields, b as Fields);
      case 'Array':
        return this.#sameItems(a as unknown[], b as unknown[]);
      case 'Date':
        return Object.is(Date.prototype.getTime.call(a), Date.prototype.getTime.call(b));
      case 'RegExp':
        return (['source', 'flags', 'lastIndex'] as const).every((key) => (a as RegExp)[key] === (b as RegExp)[key]);
      case 'Error':
        return this.#sameError(a as Fields, b as Fields);
      case 'Set':
        return this.#sameMembers(a as Set<unknown>, b as Set<unknown>, false);
      case 'Map':
        return this.#sameMembers(a as Map<unknown, unknown>, b as Map<unknown, unknown>, true);
      case 'WeakMap':
      case 'WeakSet':
      case 'Promise':
        return false;
      case 'ArrayBuffer':
      case 'SharedArrayBuffer':
      case 'DataView':
        return this.#sameBytes(bytesOf(a as ArrayBuffer), bytesOf(b as ArrayBuffer));
    }
    if (isTypedArray(a)) {
      const other = b as TypedArray;
      if (this.#mode !== 'loose' || !kind.startsWith('Float')) return this.#sameBytes(bytesOf(a), bytesOf(other));
      return a.length === other.length && (a as Float64Array).every((item, i) => item === other[i]);
    }
    return !isBoxClass(kind) || Object.is(unbox(a, kind), unbox(b, kind));
  }

  /** URLs and keys hold what matters in private fields. */
  #sameHiddenState(a: Fields, b: Fields): boolean {
    if (a[Symbol.toStringTag] === undefined) return true;
    if (a[Symbol.toStringTag] === 'URL') return a.href === b.href;
    if (keyBrands.keyObjects.has(a)) return (a as unknown as { equals(other: object): boolean }).equals(b);
    return !keyBrands.cryptoKeys.has(a) || sameCryptoKey(a, b);
  }

  #sameBytes(a: Uint8Array, b: Uint8Array): boolean {
    if (a.length === b.length) return compareBytes(a, b) === 0;
    return this.#mode === 'partial' && isSubsequence(a, b, Object.is);
  }

  #sameItems(a: unknown[], b: unknown[]): boolean {
    if (!this.#sameSize(a.length, b.length)) return false;
    if (this.#mode === 'partial') return isSubsequence(a.flat(0), b.flat(0), (x, y) => this.equal(x, y));
    for (let i = 0; i < a.length; i++) {
      const item = a[i];
      if ((item !== b[i] || item === 0) && !this.equal(item, b[i])) return false;
      if (item === undefined && !(i in a && i in b)) return this.#sameSparseItems(a, b);
    }
    return true;
  }

  #sameSparseItems(a: unknown[], b: unknown[]): boolean {
    const indices = Object.keys(a).filter(isIndex).map(Number);
    return (
      indices.length === Object.keys(b).filter(isIndex).length && indices.every((i) => i in b && this.equal(a[i], b[i]))
    );
  }

  #sameError(a: Fields, b: Fields): boolean {
    const partial = this.#mode === 'partial';
    for (const key of ['message', 'name', 'cause', 'errors']) {
      const unstated = partial && (b[key] === undefined || (key === 'message' && b[key] === ''));
      if (!unstated && !isEnumerable(b, key) && !this.equal(a[key], b[key])) return false;
    }
    return Object.hasOwn(b, 'cause') ? Object.hasOwn(a, 'cause') : partial || !Object.hasOwn(a, 'cause');
  }

  #sameMembers<Members extends Set<unknown> | Map<unknown, unknown>>(
    a: Members,
    b: Members,
    hasValues: boolean,
  ): boolean {
    if (!this.#sameSize(a.size, b.size)) return false;
    // Members that both hold under the very same key need no search.
    const wanted = [...b.entries()].filter(([key, value]) => !this.#holds(a, key, value, hasValues));
    if (wanted.length === 0) return true;
    if (this.#mode !== 'loose' && wanted.some(([key]) => !isObject(key))) return false;
    const unmatched = new Set(wanted.map(([key]) => key));
    const spare: Entry[] = [...a.entries()].filter(([key]) => !b.has(key) || unmatched.has(key));
    // The search starts from the end that was nearer last time, which suits members in the same or the reverse order.
    let fromEnd = false;
    return wanted.every(([key, value]) => {
      const matches = (entry: Entry) => this.equal(entry[0], key) && (!hasValues || this.equal(entry[1], value));
      const at = fromEnd ? spare.findLastIndex(matches) : spare.findIndex(matches);
      fromEnd = this.#mode.startsWith('strict') && 2 * at > spare.length;
      return at !== -1 && spare.splice(at, 1).length === 1;
    });
  }

  #holds(members: Set<unknown> | Map<unknown, unknown>, key: unknown, value: unknown, hasValues: boolean): boolean {
    return members.has(key) && (!hasValues || this.equal((members as Map<unknown, unknown>).get(key), value));
  }

  #keysOf(value: object, kind: string): (string | symbol)[] {
    const keys = kind === 'Array' || isTypedArray(value) ? namedKeys(value as unknown[]) : ownKeys(value);
    return this.#mode === 'loose' ? keys.filter((key) => typeof key === 'string') : keys;
  }

  #sameProperties(a: Fields, b: Fields, kind: string): boolean {
    const keys = this.#keysOf(b, kind);
    if (this.#mode !== 'partial' && keys.length !== this.#keysOf(a, kind).length) return false;
    for (let i = 0; i < keys.length; i++) {
      if (!isEnumerable(a, keys[i]) || !this.equal(a[keys[i]], b[keys[i]])) return false;
    }
    return true;
  }
}

export function deepEqual(actual: unknown, expected: unknown, mode: Mode): boolean {
  return new Comparison(mode).equal(actual, expected);
}
