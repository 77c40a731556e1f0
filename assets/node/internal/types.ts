// Type checks that use the engine's own class of a value, so that no prototype or toStringTag affects them.

import { natives } from './natives.ts';

const { classOf } = natives;

export type TypedArray =
  | Uint8Array
  | Uint8ClampedArray
  | Uint16Array
  | Uint32Array
  | Int8Array
  | Int16Array
  | Int32Array
  | Float16Array
  | Float32Array
  | Float64Array
  | BigInt64Array
  | BigUint64Array;

const tagGetter = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Uint8Array.prototype), Symbol.toStringTag)
  ?.get as (this: unknown) => string | undefined;

/** 'Uint8Array' and the like, or undefined for anything else. It does not leave the engine, so it is cheap. */
export const typedArrayName: (value: unknown) => string | undefined = Function.prototype.call.bind(tagGetter);

export const isTypedArray = (value: unknown): value is TypedArray => typedArrayName(value) !== undefined;
export const isUint8Array = (value: unknown): value is Uint8Array => typedArrayName(value) === 'Uint8Array';
export const isDataView = (value: unknown): value is DataView => ArrayBuffer.isView(value) && !isTypedArray(value);
export const isPromise = (value: unknown): value is Promise<unknown> => classOf(value) === 'Promise';
export const isRegExp = (value: unknown): value is RegExp => classOf(value) === 'RegExp';
export const isMap = (value: unknown): value is Map<unknown, unknown> => classOf(value) === 'Map';
export const isSet = (value: unknown): value is Set<unknown> => classOf(value) === 'Set';

export function isAnyArrayBuffer(value: unknown): value is ArrayBufferLike {
  const kind = classOf(value);
  return kind === 'ArrayBuffer' || kind === 'SharedArrayBuffer';
}

export function isNativeError(value: unknown): value is Error {
  const kind = classOf(value);
  return kind === 'Error' || kind === 'DOMException';
}

/** A real error, or anything that inherits from one. */
export const isError = (value: unknown): value is Error => value instanceof Error || isNativeError(value);

const boxes: Record<string, () => unknown> = Object.setPrototypeOf(
  {
    Number: Number.prototype.valueOf,
    String: String.prototype.valueOf,
    Boolean: Boolean.prototype.valueOf,
    BigInt: BigInt.prototype.valueOf,
    Symbol: Symbol.prototype.valueOf,
  },
  null,
);

export const isBoxClass = (kind: string): boolean => kind in boxes;

/** The primitive inside a boxed value of that class. */
export const unbox = (value: object, kind: string): unknown => boxes[kind].call(value);

/** The bytes of a view or a buffer, shared with it. */
export function bytesOf(source: ArrayBufferView | ArrayBufferLike): Uint8Array {
  if (isUint8Array(source)) return source;
  if (source.byteLength === 0) return new Uint8Array(0); // A detached buffer takes no view.
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  return new Uint8Array(source);
}

export const isEnumerable: (value: object, key: PropertyKey) => boolean = Function.prototype.call.bind(
  Object.prototype.propertyIsEnumerable,
);

/** Own keys, strings before symbols. */
export function ownKeys(value: object, hidden = false): (string | symbol)[] {
  if (hidden) return Reflect.ownKeys(value);
  const keys: (string | symbol)[] = Object.keys(value);
  const symbols = Object.getOwnPropertySymbols(value);
  for (let i = 0; i < symbols.length; i++) if (isEnumerable(value, symbols[i])) keys.push(symbols[i]);
  return keys;
}

export const isIndex = (key: string | symbol): boolean =>
  typeof key === 'string' && String(Number(key) >>> 0) === key && key !== '4294967295';

const listKeys = Reflect.ownKeys;

/** The own keys of an array, a typed array or a boxed string that are not indices. */
export function namedKeys(list: ArrayLike<unknown>, hidden = false): (string | symbol)[] {
  const keys = natives.withoutItems(listKeys, list);
  let first = keys.length;
  while (first > 0 && !isIndex(keys[first - 1])) first--;
  return keys.slice(first).filter((key) => hidden || isEnumerable(list, key));
}

/** The key objects of the crypto modules, which add theirs here so that util.types need not import them. */
export const keyBrands = { keyObjects: new WeakSet<object>(), cryptoKeys: new WeakSet<object>() };

/** The proxies that are ordinary objects in Node: process.env, and the global objects of vm contexts. */
export const ordinaryProxies = new WeakSet<object>();

/** The class by which an object is cloned. */
export function classToClone(value: object): string {
  const kind = classOf(value);
  return kind === 'Proxy' && ordinaryProxies.has(value) ? 'Object' : kind;
}
