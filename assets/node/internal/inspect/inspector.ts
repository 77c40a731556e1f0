// The walk over a value: depth, cycles, proxies, custom inspection and properties.

import { natives } from '../natives.ts';
import { ordinaryProxies, ownKeys } from '../types.ts';
import { inColumns, layOut, layOutTightly } from './layout.ts';
import { builtInClasses, constructorName, type Identity, ownConstructor, tagOf, title } from './names.ts';
import { customInspect, type InspectOptions, type Resolved } from './options.ts';
import { escapeText, quote, showPrimitive } from './primitives.ts';
import { type Shape, shapeOf } from './shapes.ts';
import type { Walk } from './walk.ts';
import { stringWidth } from './width.ts';

type Inspect = (value: unknown, options?: InspectOptions) => string;

const { classOf, proxyDetails } = natives;
const bareKey = /^[a-zA-Z_][a-zA-Z_0-9]*$/;
const plainObject: Identity = { name: 'Object', tag: '' };
const plainArray: Identity = { name: 'Array', tag: '' };
const shownPrototypes = 3;
/** Past this much text nothing more is expanded, so that a huge graph still ends. */
const outputBudget = 2 ** 27;

const knownBareKeys = new Set<string>();

/** The same few keys recur, and a look-up is much quicker here than a regular expression. */
function isBareKey(key: string): boolean {
  if (knownBareKeys.has(key)) return true;
  if (!bareKey.test(key)) return false;
  if (knownBareKeys.size < 1000) knownBareKeys.add(key);
  return true;
}

/** The state of one call of inspect. */
export class Inspector implements Walk {
  readonly settings: Resolved;
  indent = 0;
  readonly #inspect: Inspect;
  readonly #ancestors: object[] = [];
  #references: Map<object, number> | undefined;
  #lastOpenedLevel = 0;

  constructor(settings: Resolved, inspect: Inspect) {
    this.settings = settings;
    this.#inspect = inspect;
  }

  show(value: unknown, level: number): string {
    if (typeof value === 'object' ? value === null : typeof value !== 'function') {
      return showPrimitive(value, this.settings, this.indent, this.settings.stylize);
    }
    // Looking through a proxy must not call its traps.
    let target = value as object;
    let kind = classOf(target);
    while (kind === 'Proxy' && !ordinaryProxies.has(target)) {
      const [inner, handler] = proxyDetails(target);
      if (inner === null) return this.settings.stylize('<Revoked Proxy>', 'special');
      if (this.settings.showProxy) return this.#showProxy(inner, handler, level);
      target = inner;
      kind = classOf(target);
    }
    if (this.settings.customInspect) {
      const custom = this.#showCustom(target, value, level);
      if (custom !== undefined) return custom;
    }
    if (this.#ancestors.includes(target)) return this.#showCircular(target);
    return this.#showObject(target, kind === 'Proxy' ? 'Object' : kind, level);
  }

  showIndented(value: unknown, level: number, by: number): string {
    this.indent += by;
    const text = this.show(value, level);
    this.indent -= by;
    return text;
  }

  showInside(owner: object, value: unknown, by: number): string {
    this.#ancestors.push(owner);
    const text = this.showIndented(value, Number.NaN, by);
    this.#ancestors.pop();
    return text;
  }

  indented(text: string): string {
    return this.indent === 0 ? text : text.replaceAll('\n', `\n${' '.repeat(this.indent)}`);
  }

  isShallow(level: number): boolean {
    const { compact } = this.settings;
    return typeof compact === 'number' && compact >= 1 && this.#lastOpenedLevel - level < compact;
  }

  showSlot(owner: object, descriptor: PropertyDescriptor, level: number, by: number): string {
    const { value, get, set } = descriptor;
    if (value !== undefined) return this.showIndented(value, level, by);
    const { stylize, getters } = this.settings;
    if (get === undefined)
      return set === undefined ? stylize('undefined', 'undefined') : stylize('[Setter]', 'special');
    const label = set === undefined ? 'Getter' : 'Getter/Setter';
    if (getters !== true && getters !== (set === undefined ? 'get' : 'set')) return stylize(`[${label}]`, 'special');
    let text: string;
    try {
      const result: unknown = get.call(owner);
      text = this.showIndented(result, level, 2);
      if (typeof result === 'object' && result !== null) return `${stylize(`[${label}]`, 'special')} ${text}`;
    } catch (error) {
      text = `<Inspection threw (${this.showIndented(error, level, 2)})>`;
    }
    return `${stylize(`[${label}:`, 'special')} ${text}${stylize(']', 'special')}`;
  }

  #isTooDeep(level: number): boolean {
    return this.settings.depth !== null && level > this.settings.depth;
  }

  #showCustom(target: object, receiver: unknown, level: number): string | undefined {
    const custom: unknown = (target as Record<symbol, unknown>)[customInspect];
    if (typeof custom !== 'function' || custom === this.#inspect) return undefined;
    // A class's method is meant for its instances, not for the prototype that holds it.
    if (Object.getOwnPropertyDescriptor(target, 'constructor')?.value?.prototype === target) return undefined;
    const depth = this.settings.depth === null ? null : this.settings.depth - level;
    const result: unknown = custom.call(receiver, depth, { ...this.settings }, this.#inspect);
    if (result === receiver) return undefined;
    return typeof result === 'string' ? this.indented(result) : this.show(result, level);
  }

  #showCircular(value: object): string {
    this.#references ??= new Map();
    if (!this.#references.has(value)) this.#references.set(value, this.#references.size + 1);
    return this.settings.stylize(`[Circular *${this.#references.get(value)}]`, 'special');
  }

  #showProxy(target: object, handler: object | null, level: number): string {
    if (this.#isTooDeep(level)) return this.settings.stylize('Proxy [Array]', 'special');
    const parts = [this.showIndented(target, level + 1, 2), this.showIndented(handler, level + 1, 2)];
    const pieces = { base: '', open: 'Proxy [', close: ']', parts };
    if (this.settings.compact === true) return layOutTightly(pieces, this.settings, this.indent);
    return layOut(pieces, this.settings, this.indent, this.isShallow(level + 1));
  }

  #identify(value: object, kind: string, level: number): Identity {
    const prototype: object | null = Object.getPrototypeOf(value);
    if (!(Symbol.toStringTag in value) && !Object.hasOwn(value, 'constructor')) {
      if (prototype === Object.prototype) return plainObject;
      if (prototype === Array.prototype) return plainArray;
    }
    let name = constructorName(value) ?? null;
    if (name === null && prototype !== null) {
      const inherited = this.#isTooDeep(level)
        ? 'Complex prototype'
        : this.#inspect(prototype, { ...this.settings, customInspect: false, depth: -1 });
      name = `${kind} <${inherited}>`;
    }
    const tag = tagOf(value, this.settings.showHidden);
    return { name, tag: tag === name ? '' : tag };
  }

  #showObject(value: object, kind: string, level: number): string {
    const { settings } = this;
    const identity = this.#identify(value, kind, level);
    const shape = shapeOf(value, kind, identity, this);
    const inherited = settings.showHidden && !this.#isTooDeep(level) ? this.#inheritedParts(value, level) : undefined;
    if (shape.keys.length === 0 && shape.contents === undefined && !inherited?.length) {
      return shape.base ?? shape.open + (shape.list === undefined ? '}' : ']');
    }
    if (this.#isTooDeep(level)) {
      if (kind === 'RegExp' && shape.base !== undefined) return settings.stylize(shape.base, 'regexp');
      const name = title(identity, kind);
      return settings.stylize(identity.name === null ? name : `[${name}]`, 'special');
    }

    const indent = this.indent;
    this.#ancestors.push(value);
    this.#lastOpenedLevel = level;
    let parts: string[];
    try {
      parts = shape.contents === undefined ? [] : shape.contents(level + 1);
      const { keys } = shape;
      const by = settings.compact === true && shape.list === undefined ? 3 : 2;
      for (let i = 0; i < keys.length; i++) parts.push(this.#showProperty(value, value, keys[i], level + 1, by));
    } catch (error) {
      if (!(error instanceof RangeError && error.message.includes('call stack size'))) throw error;
      this.indent = indent;
      const name = title(identity, kind);
      return settings.stylize(
        `[${name}: Inspection interrupted prematurely. Maximum call stack size exceeded.]`,
        'special',
      );
    } finally {
      this.#ancestors.pop();
    }
    if (inherited !== undefined) parts.push(...inherited);
    if (settings.sorted) parts = this.#sorted(parts, shape);
    const text = this.#assemble(value, shape, parts, level);
    if (text.length > outputBudget) settings.depth = -1;
    return text;
  }

  #sorted(parts: string[], shape: Shape): string[] {
    const compare = typeof this.settings.sorted === 'function' ? this.settings.sorted : undefined;
    const fixed = shape.list === undefined ? 0 : parts.length - shape.keys.length;
    return [...parts.slice(0, fixed), ...parts.slice(fixed).sort(compare)];
  }

  #assemble(value: object, shape: Shape, parts: string[], level: number): string {
    const { settings } = this;
    const pieces = { base: shape.base ?? '', open: shape.open, close: shape.list === undefined ? '}' : ']', parts };
    const reference = this.#references?.get(value);
    if (reference !== undefined) {
      const mark = settings.stylize(`<ref *${reference}>`, 'special');
      if (settings.compact === true) pieces.open = `${mark} ${pieces.open}`;
      else pieces.base = pieces.base === '' ? mark : `${mark} ${pieces.base}`;
    }
    if (settings.compact === true) return layOutTightly(pieces, settings, this.indent);
    if (shape.list !== undefined && parts.length > 6 && Number(settings.compact) >= 1) {
      pieces.parts = inColumns(parts, shape.list, settings, this.indent);
    }
    return layOut(pieces, settings, this.indent, pieces.parts.length === parts.length && this.isShallow(level));
  }

  #showProperty(holder: object, owner: object, key: string | symbol, level: number, by: number): string {
    const { stylize, breakLength } = this.settings;
    let descriptor: PropertyDescriptor;
    try {
      descriptor = Object.getOwnPropertyDescriptor(holder, key) ?? { enumerable: true };
    } catch {
      // Only a module's export that is not yet initialised throws when its descriptor is read.
      return `${stylize(String(key), 'name')}: ${stylize('<uninitialized>', 'special')}`;
    }
    let name: string;
    if (typeof key === 'symbol') name = stylize(escapeText(key.toString(), true), 'symbol');
    else if (key === '__proto__') name = "['__proto__']";
    else name = isBareKey(key) ? stylize(key, 'name') : stylize(quote(key), 'string');
    if (!descriptor.enumerable) name = `[${name}]`;
    const text = this.showSlot(owner, descriptor, level, by);
    const ownLine = by === 3 && descriptor.value !== undefined && stringWidth(text) > breakLength;
    return ownLine ? `${name}:\n${' '.repeat(this.indent + by)}${text}` : `${name}: ${text}`;
  }

  /** The properties, other than methods, that the nearest of a script's own prototypes add. */
  #inheritedParts(value: object, level: number): string[] {
    const parts: string[] = [];
    const shadowed = new Set<string | symbol>(['constructor', ...ownKeys(value, true)]);
    let holder: object | null = Object.getPrototypeOf(value);
    this.#ancestors.push(value);
    for (let i = 0; i < shownPrototypes && holder !== null; i++, holder = Object.getPrototypeOf(holder)) {
      if (builtInClasses.has(ownConstructor(holder)?.name ?? '')) break;
      for (const key of ownKeys(holder, true)) {
        if (shadowed.has(key)) continue;
        shadowed.add(key);
        if (typeof Object.getOwnPropertyDescriptor(holder, key)?.value === 'function') continue;
        const text = this.#showProperty(holder, value, key, level, 2);
        parts.push(this.settings.colors ? `\x1b[2m${text}\x1b[22m` : text);
      }
    }
    this.#ancestors.pop();
    return parts;
  }
}
