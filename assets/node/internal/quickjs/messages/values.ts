// How V8's messages show values. Nothing here runs a script's code.

import { natives } from '../../natives.ts';

const functionToString = Function.prototype.toString;

export const isObject = (value: unknown): value is object => Object(value) === value;
export const isNullish = (value: unknown): value is null | undefined => value === undefined || value === null;
export const isProxy = (value: unknown): boolean => natives.classOf(value) === 'Proxy';

/** Reads a property, or gives `hidden` where that would take a getter or a trap. */
export function peek(value: unknown, key: PropertyKey, hidden?: unknown): unknown {
  for (let at = isNullish(value) ? null : Object(value); at; at = Object.getPrototypeOf(at)) {
    if (isProxy(at)) return hidden;
    const property = Object.getOwnPropertyDescriptor(at, key);
    if (property) return property.get ? hidden : property.value;
  }
  return undefined;
}

export function constructorName(value: unknown): string {
  const name = peek(peek(value, 'constructor'), 'name');
  return typeof name === 'string' && name !== '' ? name : 'Object';
}

export function show(value: unknown): string {
  if (!isObject(value)) return String(value);
  if (isProxy(value)) return show(natives.proxyDetails(value)[0]);
  if (typeof value === 'function') {
    const text = functionToString.call(value).replace(/\{\s+\[native code\]\s+\}$/, '{ [native code] }');
    return text.length > 128 ? `${text.slice(0, 111)}...<omitted>...${text.slice(-2)}` : text;
  }
  const kind = natives.classOf(value);
  if (kind === 'Error') return [peek(value, 'name'), peek(value, 'message')].filter(isText).join(': ');
  if (peek(value, 'toString') === Object.prototype.toString) return `#<${constructorName(value)}>`;
  const tag = peek(value, Symbol.toStringTag);
  return `[object ${isText(tag) ? tag : kind}]`;
}

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

/** For a value whose expression V8 cannot find: `number 5`, `object null`. */
export function showWithType(value: unknown): string {
  if (typeof value === 'string') return `string "${value.length > 100 ? `${value.slice(0, 100)}<...>` : value}"`;
  const isSpelled = value === null || typeof value === 'number' || typeof value === 'boolean';
  return isSpelled ? `${typeof value} ${value}` : typeof value;
}
