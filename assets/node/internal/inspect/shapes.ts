// What each kind of object shows: its braces, its contents and which of its keys.

import { natives } from '../natives.ts';
import { isBoxClass, isIndex, namedKeys, ownKeys, type TypedArray, typedArrayName, unbox } from '../types.ts';
import { plain } from './colors.ts';
import { errorText } from './error-text.ts';
import type { Walk } from './walk.ts';
import { layOut, layOutTightly } from './layout.ts';
import { functionTitle, type Identity, title } from './names.ts';
import { more, showPrimitive } from './primitives.ts';

export interface Shape {
  open: string;
  keys: (string | symbol)[];
  /** The text of the value itself. It is all that is shown when there are no keys. */
  base?: string;
  /** Lists what the object holds beside its properties. */
  contents?: (level: number) => string[];
  /** Set for what is shown in square brackets, and perhaps in columns. */
  list?: ArrayLike<unknown>;
}

/** Shows as many items as the settings allow, and counts the rest. */
function limited<Item>(items: Iterable<Item>, size: number, limit: number, show: (item: Item) => string): string[] {
  const parts: string[] = [];
  for (const item of items) {
    if (parts.length >= limit) break;
    parts.push(show(item));
  }
  if (size > parts.length) parts.push(more(size - parts.length, 'item'));
  return parts;
}

function arrayItems(array: unknown[], walk: Walk, level: number): string[] {
  const { maxArrayLength, stylize } = walk.settings;
  const parts: string[] = [];
  let present: number[] | undefined;
  let next = 0;
  let index = 0;
  while (index < array.length && parts.length < maxArrayLength) {
    const descriptor = Object.getOwnPropertyDescriptor(array, index);
    if (descriptor !== undefined) {
      parts.push(walk.showSlot(array, descriptor, level, 2));
      index++;
      continue;
    }
    present ??= Object.keys(array).filter(isIndex).map(Number);
    while (present[next] < index) next++;
    const holes = (present[next] ?? array.length) - index;
    parts.push(stylize(`<${holes} empty item${holes > 1 ? 's' : ''}>`, 'undefined'));
    index += holes;
  }
  if (index < array.length) parts.push(more(array.length - index, 'item'));
  return parts;
}

function arrayShape(array: unknown[], identity: Identity, walk: Walk): Shape {
  const ordinary = identity.name === 'Array' && identity.tag === '';
  return {
    open: ordinary ? '[' : `${title(identity, 'Array', `(${array.length})`)} [`,
    keys: namedKeys(array, walk.settings.showHidden),
    contents: array.length === 0 ? undefined : (level) => arrayItems(array, walk, level),
    list: array,
  };
}

const typedArrayPrototype: object = Object.getPrototypeOf(Uint8Array.prototype);

function typedArrayShape(array: TypedArray, kind: string, identity: Identity, walk: Walk): Shape {
  const { showHidden, maxArrayLength } = walk.settings;
  const length: number = Reflect.get(typedArrayPrototype, 'length', array);
  const contents = (level: number): string[] => {
    const values = length === 0 ? [] : Uint8Array.prototype.values.call(array);
    const parts = limited(values, length, maxArrayLength, (item) => walk.show(item, level));
    if (!showHidden) return parts;
    for (const key of ['BYTES_PER_ELEMENT', 'length', 'byteLength', 'byteOffset'] as const) {
      parts.push(`[${key}]: ${walk.show(array[key], level)}`);
    }
    const size = walk.show(array.buffer?.byteLength, level);
    parts.push(`[buffer]: ${natives.classOf(array.buffer)} { [byteLength]: ${size} }`);
    return parts;
  };
  return {
    open: `${title(identity, kind, `(${length})`)} [`,
    keys: namedKeys(array, showHidden),
    contents: length > 0 || showHidden ? contents : undefined,
    list: array,
  };
}

function collectionShape(value: object, kind: 'Map' | 'Set', identity: Identity, walk: Walk): Shape {
  const { showHidden, maxArrayLength } = walk.settings;
  const size: number = Reflect.get(kind === 'Map' ? Map.prototype : Set.prototype, 'size', value);
  const contents = (level: number): string[] => {
    const show = (item: unknown): string => walk.showIndented(item, level, 2);
    if (kind === 'Set') return limited(Set.prototype.values.call(value), size, maxArrayLength, show);
    const entries = Map.prototype.entries.call(value);
    return limited(entries, size, maxArrayLength, (entry) => `${show(entry[0])} => ${show(entry[1])}`);
  };
  return {
    open: `${title(identity, kind, `(${size})`)} {`,
    keys: ownKeys(value, showHidden),
    contents: size > 0 ? contents : undefined,
  };
}

function iteratorShape(iterator: object, kind: string, { tag }: Identity, walk: Walk): Shape {
  const { settings } = walk;
  const [entries, arePairs] = natives.previewEntries(iterator);
  const label = arePairs ? kind.replace('Iterator', 'Entries') : kind;
  const contents = (level: number): string[] =>
    limited(entries, entries.length, settings.maxArrayLength, (entry) => {
      if (!arePairs) return walk.showIndented(entry, level, 2);
      const parts = (entry as unknown[]).map((item) => walk.showIndented(item, level, 2));
      const pieces = { base: '', open: '[', close: ']', parts };
      if (settings.compact === true) return layOutTightly(pieces, settings, walk.indent + 2);
      return layOut(pieces, settings, walk.indent + 2, walk.isShallow(level - 1));
    });
  const open = tag === kind || tag === '' ? `[${label}] {` : `[${tag}] [${label}] {`;
  return { open, keys: ownKeys(iterator, settings.showHidden), contents };
}

function bufferContents(buffer: ArrayBuffer, walk: Walk): string {
  const { stylize, maxArrayLength } = walk.settings;
  if (buffer.detached) return stylize('(detached)', 'special');
  const bytes = new Uint8Array(buffer);
  const shown = bytes.subarray(0, Math.max(maxArrayLength, 0));
  const hex = Array.from(shown, (byte) => byte.toString(16).padStart(2, '0')).join(' ');
  const rest = bytes.length > shown.length ? ` ${more(bytes.length - shown.length, 'byte')}` : '';
  return `${stylize('[Uint8Contents]', 'special')}: <${hex}${rest}>`;
}

function promiseContents(promise: Promise<unknown>, walk: Walk, level: number): string {
  const { stylize } = walk.settings;
  const [state, result] = natives.promiseDetails(promise);
  if (state === 0) return stylize('<pending>', 'special');
  const text = walk.showIndented(result, level, 2);
  return state === 2 ? `${stylize('<rejected>', 'special')} ${text}` : text;
}

function boxShape(box: object, kind: string, { name, tag }: Identity, walk: Walk): Shape {
  const { settings } = walk;
  const keys = kind === 'String' ? namedKeys(box as unknown[], settings.showHidden) : ownKeys(box, settings.showHidden);
  const constructorLabel = name === kind ? '' : ` (${name ?? 'null prototype'})`;
  const primitive = showPrimitive(unbox(box, kind), settings, walk.indent, plain);
  const base = `[${kind}${constructorLabel}: ${primitive}]${tag !== '' && tag !== name ? ` [${tag}]` : ''}`;
  return { open: '{', keys, base: keys.length === 0 ? settings.stylize(base, kind.toLowerCase()) : base };
}

function dateText(date: Date): string {
  return Number.isNaN(Date.prototype.getTime.call(date)) ? 'Invalid Date' : Date.prototype.toISOString.call(date);
}

/** Decides how to show an object. `kind` is the engine's class for it. */
export function shapeOf(value: object, kind: string, identity: Identity, walk: Walk): Shape {
  const { showHidden, stylize } = walk.settings;
  // A collection that has lost its iterator to another prototype is shown as a plain object.
  if (identity.name === null || Symbol.iterator in value) {
    if (kind === 'Array') return arrayShape(value as unknown[], identity, walk);
    if (kind === 'Map' || kind === 'Set') return collectionShape(value, kind, identity, walk);
    if (kind === 'Map Iterator' || kind === 'Set Iterator') return iteratorShape(value, kind, identity, walk);
    if (typedArrayName(value) !== undefined) return typedArrayShape(value as TypedArray, kind, identity, walk);
  }
  if (isBoxClass(kind)) return boxShape(value, kind, identity, walk);

  const keys = ownKeys(value, showHidden);
  const standalone = (base: string, style: string): Shape => ({
    open: '{',
    keys,
    base: keys.length === 0 ? stylize(base, style) : base,
  });
  if (typeof value === 'function') return standalone(functionTitle(value, identity, kind), 'special');
  if (identity.name === 'Object') {
    if (kind === 'Arguments') return { open: '[Arguments] {', keys };
    return { open: identity.tag === '' ? '{' : `${title(identity, 'Object')} {`, keys };
  }
  if (kind === 'Error' || value instanceof Error) {
    return { open: '{', keys, base: errorText(value as Error, identity, keys, walk) };
  }

  if (identity.name === 'URL' && 'href' in value) return { open: '{', keys, base: String(value.href) };

  const heading = title(identity, kind === 'Proxy' || !/^[A-Z]\w+$/.test(kind) ? 'Object' : kind);
  const open = `${heading} {`;
  const lead = heading === kind ? '' : `${heading} `;
  const slots = (names: string[], level: number): string[] =>
    names.map((name) => `[${stylize(name, 'string')}]: ${walk.showIndented(Reflect.get(value, name), level, 2)}`);
  switch (kind) {
    case 'RegExp':
      return standalone(lead + String(new RegExp(value as RegExp)), 'regexp');
    case 'Date':
      return standalone(lead + dateText(value as Date), 'date');
    case 'ArrayBuffer':
    case 'SharedArrayBuffer':
      return {
        open,
        keys,
        contents: (level) => [bufferContents(value as ArrayBuffer, walk), ...slots(['byteLength'], level)],
      };
    case 'DataView':
      return { open, keys, contents: (level) => slots(['byteLength', 'byteOffset', 'buffer'], level) };
    case 'Promise':
      return { open, keys, contents: (level) => [promiseContents(value as Promise<unknown>, walk, level)] };
    case 'WeakSet':
    case 'WeakMap':
      return { open, keys, contents: () => [stylize('<items unknown>', 'special')] };
    case 'Module':
      return { open, keys, contents: keys.length === 0 ? () => [] : undefined };
    default:
      return { open, keys };
  }
}
