// Creates the realm of a vm context: a second set of the language's built-ins, adjusted as the main one is.

import { fixRealm, type Realm } from '../language/built-ins.ts';
import { natives } from '../natives.ts';
import { installStackTraces } from '../stack.ts';
import { unsupportedObject } from '../unsupported.ts';
import { createGlobalProxy } from './global-proxy.ts';

type Bag = Record<PropertyKey, unknown>;

const main = globalThis as Bag;

/** The engine's own methods know no locales, so each realm borrows those of the main one. */
function shareLocaleMethods(global: Bag): void {
  for (const name of ['Number', 'BigInt', 'Date', 'String', 'Array']) {
    const [from, to] = [main, global].map((owner) => (owner[name] as { prototype: Bag }).prototype);
    for (const key of Object.getOwnPropertyNames(from)) {
      if (/^toLocale|^localeCompare$/.test(key)) to[key] = from[key];
    }
  }
}

export interface CodeGeneration {
  strings?: boolean;
  wasm?: boolean;
}

/** Replaces eval and the four constructors of functions, which are all the ways from a text to code. */
function forbidCodeFromStrings(realm: number, global: Bag): void {
  const Failure = global.EvalError as ErrorConstructor;
  const refuse = (): never => {
    throw new Failure('Code generation from strings disallowed for this context');
  };
  const samples = '[() => {}, async () => {}, function* () {}, async function* () {}]';
  const plain = global.Function;
  for (const sample of natives.evaluate(realm, samples, '', 0) as object[]) {
    const guarded = new Proxy(sample.constructor, { apply: refuse, construct: refuse });
    if (sample.constructor === plain) global.Function = guarded;
    else Object.setPrototypeOf(sample.constructor, global.Function as object);
    Object.defineProperty(Object.getPrototypeOf(sample), 'constructor', { value: guarded });
  }
  global.eval = new Proxy(global.eval as () => void, { apply: refuse });
}

/** Returns the realm's number and its global object. Its variables live on the sandbox, if one is given. */
export function createRealm(sandbox?: object, allowed?: CodeGeneration): [realm: number, global: object] {
  const [realm, global] = natives.newRealm();
  installStackTraces(global);
  for (const name of ['InternalError', 'queueMicrotask', 'performance', 'atob', 'btoa', 'DOMException']) {
    delete global[name];
  }
  delete global[Symbol.toStringTag];
  // V8 gives each context a console that writes only to a debugger.
  const silent = ['log', 'info', 'warn', 'error', 'debug', 'dir', 'table', 'trace'].map((name) => [name, () => {}]);
  const WebAssembly = allowed?.wasm === false ? unsupportedObject('in this vm context, WebAssembly') : main.WebAssembly;
  const shared = { console: Object.fromEntries(silent), Intl: main.Intl, WebAssembly };
  for (const [name, value] of Object.entries(shared)) {
    Object.defineProperty(global, name, { value, writable: true, configurable: true });
  }
  shareLocaleMethods(global);
  fixRealm(global as unknown as Realm);
  if (allowed?.strings === false) forbidCodeFromStrings(realm, global);
  if (sandbox !== undefined) natives.setGlobal(realm, createGlobalProxy(global, sandbox as Bag));
  return [realm, global];
}
