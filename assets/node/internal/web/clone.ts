// structuredClone, after the HTML standard's serialisation steps, but without an intermediate serialised form.

import { cloneKey } from '../crypto/key-object.ts';
import { nodeError } from '../errors.ts';
import { natives } from '../natives.ts';
import { classToClone, isBoxClass, isTypedArray, keyBrands, type TypedArray, unbox } from '../types.ts';
import { unsupported } from '../unsupported.ts';
import { Blob, File } from './blob.ts';
import { DOMException } from './dom-exception.ts';
import { missingArguments } from './interface.ts';

/**
 * An object that can be in a transfer list has this method. It returns the new object, and a function that completes
 * the transfer.
 */
export const transferSteps: unique symbol = Symbol('transfer steps');

type Fields = Record<string, unknown>;
type ViewClass = new (buffer: ArrayBufferLike, byteOffset: number, length: number) => object;

const errorClasses = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const viewClasses = new Map<string, ViewClass>(
  [
    Int8Array,
    Uint8Array,
    Uint8ClampedArray,
    Int16Array,
    Uint16Array,
    Int32Array,
    Uint32Array,
    Float16Array,
    Float32Array,
    Float64Array,
    BigInt64Array,
    BigUint64Array,
    DataView,
  ].map((type) => [type.name, type as ViewClass]),
);
// Platform objects, known by their tags so that this file need not import them all.
const transferOnly = new Set(['MessagePort', 'ReadableStream', 'WritableStream', 'TransformStream']);
const unserializable = new Set(['URL', 'URLSearchParams', 'Headers', 'Request', 'Response', 'FormData']);

const markedUncloneable = new WeakSet<object>();
const markedUntransferable = new WeakSet<object>();

export function markAsUncloneable(value: unknown): void {
  if (Object(value) === value) markedUncloneable.add(value as object);
}

export function markAsUntransferable(value: unknown): void {
  if (Object(value) === value) markedUntransferable.add(value as object);
}

export const isMarkedAsUntransferable = (value: unknown): boolean => markedUntransferable.has(value as object);

const cloneError = (message: string): Error => new DOMException(message, 'DataCloneError');
const tagOf = (value: object): string => Reflect.get(value, Symbol.toStringTag);

/** What V8 says of a value that has no copy. `kind` is the engine's class of an object. */
export function uncloneableMessage(value: unknown, kind: string): string {
  if (typeof value !== 'object') return `${String(value)} could not be cloned.`;
  const name = kind === 'Proxy' ? (Array.isArray(value) ? '[object Array]' : '#<Object>') : `#<${kind}>`;
  return `${/Iterator|Generator|Module/.test(kind) ? `[object ${kind}]` : name} could not be cloned.`;
}

const uncloneable = (value: unknown, kind: string): Error => cloneError(uncloneableMessage(value, kind));

function hide(target: object, key: string, value: unknown): void {
  Object.defineProperty(target, key, { value, writable: true, configurable: true });
}

class Cloner {
  /** The copy of each object met so far, which keeps shared parts shared and ends cycles. */
  readonly copies = new Map<unknown, object>();

  copy(value: unknown): unknown {
    if (typeof value === 'function' || typeof value === 'symbol') throw uncloneable(value, '');
    if (typeof value !== 'object' || value === null) return value;
    const known = this.copies.get(value);
    if (known !== undefined) return known;
    const kind = classToClone(value);
    if (kind === 'Object' && markedUncloneable.has(value)) throw cloneError('Cannot clone object of unsupported type.');
    const platform = kind === 'Object' && Symbol.toStringTag in value ? platformCopy(value) : undefined;
    const copy = platform ?? this.#shell(value, kind);
    this.copies.set(value, copy);
    if (platform === undefined) this.#fill(copy, value, kind);
    return copy;
  }

  /** The copy of an object, still without the other values that it holds. */
  #shell(value: object, kind: string): object {
    switch (kind) {
      case 'Object':
        return {};
      case 'Array':
        return [];
      case 'Map':
        return new Map();
      case 'Set':
        return new Set();
      case 'Date':
        return new Date(Date.prototype.getTime.call(value));
      case 'RegExp':
        return new RegExp(value as RegExp);
      case 'Error':
        return new (errorClasses.find((type) => type.name === (value as Error).name) ?? Error)();
      case 'DOMException':
        return new DOMException((value as Error).message, (value as Error).name);
      case 'ArrayBuffer':
        return copyMemory(value as ArrayBuffer);
      case 'SharedArrayBuffer':
        return value;
    }
    if (isBoxClass(kind) && kind !== 'Symbol') return Object(unbox(value, kind));
    const View = viewClasses.get(kind);
    if (View === undefined) throw uncloneable(value, kind);
    const view = value as TypedArray | DataView;
    return new View(
      this.copy(view.buffer) as ArrayBuffer,
      view.byteOffset,
      isTypedArray(view) ? view.length : view.byteLength,
    );
  }

  #fill(copy: object, value: object, kind: string): void {
    if (kind === 'Object' || kind === 'Array') {
      this.#copyFields(copy as Fields, value as Fields);
      if (kind === 'Array') (copy as unknown[]).length = (value as unknown[]).length;
    } else if (kind === 'Map') {
      for (const [key, item] of [...Map.prototype.entries.call(value)])
        (copy as Map<unknown, unknown>).set(this.copy(key), this.copy(item));
    } else if (kind === 'Set') {
      for (const item of [...Set.prototype.values.call(value)]) (copy as Set<unknown>).add(this.copy(item));
    } else if (kind === 'Error' || kind === 'DOMException') {
      const { stack, message, cause } = value as Error;
      hide(copy, 'stack', typeof stack === 'string' ? stack : undefined);
      if (Object.hasOwn(value, 'message')) hide(copy, 'message', String(message));
      if (Object.hasOwn(value, 'cause')) hide(copy, 'cause', this.copy(cause));
    }
  }

  #copyFields(copy: Fields, source: Fields): void {
    const keys = Object.keys(source);
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i];
      const item = source[key];
      const value = typeof item === 'number' || typeof item === 'string' ? item : this.copy(item);
      if (key === '__proto__')
        Object.defineProperty(copy, key, { value, writable: true, enumerable: true, configurable: true });
      else copy[key] = value;
    }
  }
}

function copyMemory(buffer: ArrayBuffer): ArrayBuffer {
  if (buffer.detached) throw cloneError('An ArrayBuffer is detached and could not be cloned.');
  const copy = new ArrayBuffer(
    buffer.byteLength,
    buffer.resizable ? { maxByteLength: buffer.maxByteLength } : undefined,
  );
  new Uint8Array(copy).set(new Uint8Array(buffer));
  return copy;
}

/** Node clones a module and a shared memory, and refuses the other objects. None may pass for a plain object. */
export function refuseWebAssembly(value: object): void {
  const kind = /^WebAssembly\.(\w+)$/.exec(String(tagOf(value)))?.[1];
  if (kind === undefined) return;
  const isShared = kind === 'Memory' && natives.classOf(Reflect.get(value, 'buffer')) === 'SharedArrayBuffer';
  if (kind === 'Module' || isShared) unsupported(`cloning a WebAssembly.${kind}`);
  throw uncloneable(value, kind);
}

function platformCopy(value: object): object | undefined {
  if (value instanceof File)
    return new File([value], value.name, { type: value.type, lastModified: value.lastModified });
  if (value instanceof Blob) return value.slice(0, value.size, value.type);
  if (keyBrands.keyObjects.has(value) || keyBrands.cryptoKeys.has(value)) return cloneKey(value);
  refuseWebAssembly(value);
  if (transferOnly.has(tagOf(value)))
    throw cloneError('Object that needs transfer was found in message but not listed in transferList');
  if (unserializable.has(tagOf(value))) throw cloneError('Cannot clone object of unsupported type.');
  return undefined;
}

function checkTransferable(item: unknown, earlier: Set<unknown>): void {
  if (Object(item) !== item) throw nodeError(TypeError, 'ERR_INVALID_ARG_TYPE', 'Value is not an object');
  if (isMarkedAsUntransferable(item)) throw cloneError('Cannot transfer object of unsupported type.');
  const isMemory = natives.classOf(item) === 'ArrayBuffer';
  if (!isMemory && !(transferSteps in (item as object))) {
    const tag = tagOf(item as object);
    if (transferOnly.has(tag) || tag === 'AbortSignal') unsupported(`transferring a ${tag}`);
    throw cloneError('Found invalid value in transferList.');
  }
  if (earlier.has(item))
    throw cloneError(`Transfer list contains duplicate ${isMemory ? 'ArrayBuffer' : 'MessagePort'}`);
}

/** Copies a value. What is in `transfer` is detached only once the copy has succeeded. */
export function cloneWithTransfer(
  value: unknown,
  transfer: Iterable<unknown>,
): { value: unknown; transferred: unknown[] } {
  const cloner = new Cloner();
  const items = new Set<object>();
  for (const item of transfer) {
    checkTransferable(item, items);
    items.add(item as object);
  }
  const commits = Array.from(items, (item) => {
    if (!(transferSteps in item)) {
      cloner.copy(item);
      return () => (item as ArrayBuffer).transfer(0);
    }
    const [successor, commit] = (item[transferSteps] as () => [object, () => void])();
    cloner.copies.set(item, successor);
    return commit;
  });
  const copy = cloner.copy(value);
  for (const commit of commits) commit();
  return { value: copy, transferred: Array.from(items, (item) => cloner.copies.get(item)) };
}

export function structuredClone<Value>(
  ...args: [value: Value, options?: { transfer?: Iterable<unknown> } | null]
): Value {
  if ((args as unknown[]).length === 0) throw missingArguments('value');
  return cloneWithTransfer(args[0], args[1]?.transfer ?? []).value as Value;
}
