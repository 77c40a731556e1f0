// Finds the name under which inspect shows an object: its constructor and its tag.

import { isEnumerable } from '../types.ts';

export interface Identity {
  /** The constructor's name, or null for an object without a prototype. */
  name: string | null;
  /** Symbol.toStringTag, or '' if it would add nothing. */
  tag: string;
}

/** The language's own classes, whose prototypes are not worth showing. */
export const builtInClasses: ReadonlySet<string> = new Set(
  `Object Function Array Number Boolean String Symbol BigInt Date Promise RegExp Error AggregateError EvalError
  RangeError ReferenceError SyntaxError TypeError URIError SuppressedError ArrayBuffer SharedArrayBuffer DataView
  Uint8Array Int8Array Uint16Array Int16Array Uint32Array Int32Array Float16Array Float32Array Float64Array
  Uint8ClampedArray BigUint64Array BigInt64Array Map Set WeakMap WeakSet WeakRef FinalizationRegistry Proxy
  Iterator`.split(/\s+/),
);

export function ownConstructor(holder: object): { name: string } | undefined {
  const candidate: unknown = Object.getOwnPropertyDescriptor(holder, 'constructor')?.value;
  return typeof candidate === 'function' ? candidate : undefined;
}

function isInstance(value: object, candidate: object): boolean {
  try {
    return value instanceof (candidate as ObjectConstructor);
  } catch {
    return false;
  }
}

/** The name of the nearest named constructor that the value is an instance of. */
export function constructorName(value: object): string | undefined {
  for (let holder: object | null = value; holder !== null; holder = Object.getPrototypeOf(holder)) {
    // V8's built-in iterators do not count as instances of Iterator here: there, its constructor is an accessor.
    if (holder === Iterator.prototype) continue;
    const candidate = ownConstructor(holder);
    if (candidate !== undefined && candidate.name !== '' && isInstance(value, candidate)) return String(candidate.name);
  }
  return undefined;
}

export function tagOf(value: object, showHidden: boolean): string {
  try {
    const tag: unknown = Reflect.get(value, Symbol.toStringTag);
    if (typeof tag !== 'string') return '';
    const listed = showHidden ? Object.hasOwn(value, Symbol.toStringTag) : isEnumerable(value, Symbol.toStringTag);
    return listed ? '' : tag;
  } catch {
    return '';
  }
}

/** "Foo(2) [Tag]", or "[Map(2): null prototype]" with `kind` standing in for the missing name. */
export function title({ name, tag }: Identity, kind: string, size = ''): string {
  const start = name === null ? `[${kind}${size}: null prototype]` : name + size;
  if (tag === '') return start;
  if (name === null) return tag === kind ? start : `${start} [${tag}]`;
  // A tag that is a whole word of the name says nothing new.
  const at = name.indexOf(tag);
  const next = name[at + tag.length];
  return at !== -1 && (next === undefined || next !== next.toLowerCase()) ? start : `${start} [${tag}]`;
}

const functionSource = Function.prototype.toString;

function isClass(value: object): boolean {
  // Only a class has a read-only prototype among functions with source, and this test avoids copying the source.
  if (Object.getOwnPropertyDescriptor(value, 'prototype')?.writable !== false) return false;
  return functionSource.call(value).startsWith('class');
}

export function functionTitle(value: { name: unknown }, { name, tag }: Identity, kind: string): string {
  const shownTag = tag !== '' && tag !== name ? ` [${tag}]` : '';
  if (isClass(value)) {
    const ownName = (Object.hasOwn(value, 'name') && value.name) || '(anonymous)';
    if (name === null) return `[class ${String(ownName)}${shownTag} extends [null prototype]]`;
    const parent = Object.getPrototypeOf(value).name;
    const constructorLabel = name === 'Function' ? '' : ` [${name}]`;
    return `[class ${String(ownName)}${constructorLabel}${shownTag}${parent ? ` extends ${parent}` : ''}]`;
  }
  const type = kind.endsWith('Function') && /^(Async|Generator)/.test(kind) ? kind : 'Function';
  const ownName = value.name === '' ? ' (anonymous)' : `: ${String(value.name)}`;
  const constructorLabel = name === null || name === type ? '' : ` ${name}`;
  return `[${type}${name === null ? ' (null prototype)' : ''}${ownName}]${constructorLabel}${shownTag}`;
}
