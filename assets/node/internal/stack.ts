// Gives errors V8's form of stack, and the engine's own errors V8's messages.

import type { CallSite } from './call-site.ts';
import { natives } from './natives.ts';
import { nameOfBuiltIn } from './quickjs/messages/built-in-names.ts';
import { translateError } from './quickjs/messages/translate.ts';
import { isObject } from './quickjs/messages/values.ts';

interface StackSettings {
  new (): Error;
  prepareStackTrace?: unknown;
  stackTraceLimit: unknown;
  captureStackTrace(holder: object, above: unknown): void;
}

/** The files that were compiled inside CommonJS's wrapper, which shares their first line. */
export const wrappedFiles = new Set<string>();
export const { wrapperStart } = natives.constants;

/** Frames that the engine records beyond the limit, to make up for those that V8 would not show. */
const spareFrames = 4;

const errorToString = Error.prototype.toString;
const isAncestor = Object.prototype.isPrototypeOf;
const { hasOwn } = Object;
const { defineProperty, deleteProperty, getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
const hostFunctions = new Set<unknown>(Object.values(natives));
const errorConstructors = new WeakSet<object>();

function prototypeMadeBy(site: CallSite): PropertyDescriptor | undefined {
  const called = site.getFunction();
  return isObject(called) ? getOwnPropertyDescriptor(called, 'prototype') : undefined;
}

/** Only a class is known to have been called with new. */
const isConstructing = (site: CallSite): boolean => prototypeMadeBy(site)?.writable === false;

function describeSite(site: CallSite): string {
  const own = site.getFunctionName() ?? '';
  const file = site.getFileName();
  const name = isConstructing(site) ? `new ${own || '<anonymous>'}` : own[0] === '<' ? '' : own;
  if (site.isNative() || file === null) {
    const qualified = nameOfBuiltIn(site.getFunction());
    const shown = qualified?.includes('.') ? qualified.replace('.prototype', '') : name;
    return shown ? `${shown} (<anonymous>)` : '<anonymous>';
  }
  const line = site.getLineNumber();
  const wrapped = wrappedFiles.has(file);
  const column = Math.max(site.getColumnNumber() - (wrapped && line === 1 ? wrapperStart.length : 0), 1);
  const place = `${file[0] === '/' && !wrapped ? 'file://' : ''}${file}:${line}:${column}`;
  return name ? `${name} (${place})` : place;
}

function formatStack(error: object, sites: CallSite[]): string {
  let stack = 'Error';
  try {
    stack = errorToString.call(error);
  } catch {
    // A name or a message that cannot be read must not cause the frames to be lost.
  }
  for (const site of sites) stack += `\n    at ${describeSite(site)}`;
  return stack;
}

/** V8 starts an error's stack at the `new`, not within the constructors of its classes. */
function withoutConstructors(error: object, sites: CallSite[]): CallSite[] {
  const first = sites.findIndex((site) => {
    const prototype = prototypeMadeBy(site)?.value;
    return !(isAncestor.call(Error.prototype, prototype) && isAncestor.call(prototype, error));
  });
  return first < 0 ? [] : sites.slice(first);
}

/** The engine gives the place in a text that `JSON.parse` or `eval` refused as a frame. */
const isShown = (site: CallSite): boolean =>
  !hostFunctions.has(site.getFunction()) && !(site.getFunction() === null && site.getFileName() === '<input>');

let isFormatting = false;

/** Its constructor returns the given object, which lets a subclass put private fields on any object. */
class ReturnOverride {
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: that is its purpose.
    return object;
  }
}

/** As in Node, a stack is written when it is first read, so it shows a name set in a constructor. */
class Trace extends ReturnOverride {
  #pending: (() => unknown) | undefined;
  #stack: unknown;

  static #accessors: PropertyDescriptor = {
    configurable: true,
    enumerable: false,
    get(this: unknown) {
      let holder = this;
      while (isObject(holder) && !(#stack in holder))
        holder = natives.proxyDetails(holder)[0] ?? getPrototypeOf(holder);
      if (!isObject(holder) || !(#stack in holder)) return undefined;
      const pending = holder.#pending;
      if (pending) {
        holder.#pending = undefined;
        holder.#stack = pending();
      }
      return holder.#stack;
    },
    set(this: object, value: unknown) {
      if (#stack in this) {
        this.#pending = undefined;
        this.#stack = value;
      } else {
        defineProperty(this, 'stack', { value, writable: true, configurable: true });
      }
    },
  };

  static attach(holder: object, write: () => unknown): void {
    Object.defineProperty(holder, 'stack', Trace.#accessors);
    (#stack in holder ? holder : new Trace(holder)).#pending = write;
  }
}

/** V8 defines the stack first, which shows in the order of an error's keys. */
function moveLast(error: object, key: string): void {
  const property = getOwnPropertyDescriptor(error, key);
  if (property && deleteProperty(error, key)) defineProperty(error, key, property);
}

/** Adds the methods of V8's call sites that the engine's lack. */
function completeCallSites(_error: object, [site]: CallSite[]): void {
  const no = (): boolean => false;
  const nothing = (): undefined => undefined;
  Object.assign(Object.getPrototypeOf(site), {
    ...{ isEval: no, isAsync: no, isPromiseAll: no, isToplevel: () => true },
    ...{ getThis: nothing, getEvalOrigin: nothing, getTypeName: () => null, getMethodName: () => null },
    isConstructor(this: CallSite) {
      return isConstructing(this);
    },
    getScriptNameOrSourceURL(this: CallSite) {
      return this.getFileName();
    },
    toString(this: CallSite) {
      return describeSite(this);
    },
  });
}

/** Takes over the stacks and the messages of a realm's errors. */
export function installStackTraces(global: Record<PropertyKey, unknown>): void {
  const errors = global.Error as StackSettings;
  const { captureStackTrace: captureInEngine } = errors;
  const setEngineLimit = getOwnPropertyDescriptor(errors, 'stackTraceLimit')?.set as (limit: number) => void;
  const probe: { sites?: CallSite[] } = {};
  let limit: unknown;

  function attach(holder: object, recorded: CallSite[], isNew: boolean): void {
    const most = limit;
    Trace.attach(holder, () => {
      if (typeof most !== 'number') return undefined;
      const sites = (isNew ? withoutConstructors(holder, recorded) : recorded)
        .filter(isShown)
        .slice(0, Math.max(most, 0));
      const custom = errors.prepareStackTrace;
      if (typeof custom !== 'function' || custom === formatStack || isFormatting) return formatStack(holder, sites);
      isFormatting = true;
      try {
        return custom.call(errors, holder, sites);
      } finally {
        isFormatting = false;
      }
    });
  }

  /** The engine calls this for a new error and for whatever is thrown, in every frame until it has a result. */
  function onError(error: object, sites: CallSite[]): null {
    if (error === probe) probe.sites = sites;
    const kind = natives.classOf(error);
    if ((kind !== 'Error' && kind !== 'DOMException') || hasOwn(error, 'stack')) return null;
    const active = natives.activeFunction(onError, 0);
    const isNew = errorConstructors.has(active as object);
    if (kind === 'Error' && !isNew && active !== null) translateError(error as Error, onError, sites[0]);
    // The engine's only AggregateError is that of Promise.any, which has no frames in V8.
    attach(error, !isNew && hasOwn(error, 'errors') ? [] : sites, isNew || kind !== 'Error');
    moveLast(error, 'message');
    moveLast(error, 'cause');
    moveLast(error, 'errors');
    return null;
  }

  const { captureStackTrace } = {
    captureStackTrace(holder: unknown, above: unknown): void {
      if (!isObject(holder)) throw new TypeError('invalid_argument');
      captureInEngine(probe, typeof above === 'function' ? above : captureStackTrace);
      const { sites = [] } = probe;
      probe.sites = undefined;
      // If `above` is not running, the engine skips nothing and V8 everything.
      attach(holder, sites[0]?.getFunction() === captureStackTrace ? [] : sites, false);
    },
  };

  function setLimit(value: unknown): void {
    limit = value;
    setEngineLimit.call(errors, (typeof value === 'number' && value > 0 ? value : 0) + spareFrames);
  }

  for (const kind of [
    '',
    'Aggregate',
    'Eval',
    'Internal',
    'Range',
    'Reference',
    'Suppressed',
    'Syntax',
    'Type',
    'URI',
  ]) {
    if (isObject(global[`${kind}Error`])) errorConstructors.add(global[`${kind}Error`] as object);
  }
  errors.prepareStackTrace = completeCallSites;
  void new errors().stack;

  // The engine keeps our hook. Scripts get a plain property for their own prepareStackTrace.
  errors.prepareStackTrace = onError;
  setLimit(10);
  Object.defineProperties(errors, {
    prepareStackTrace: { value: formatStack, writable: true, configurable: true },
    captureStackTrace: { value: captureStackTrace },
    stackTraceLimit: { get: () => limit, set: setLimit, enumerable: true },
  });
}

installStackTraces(globalThis);
