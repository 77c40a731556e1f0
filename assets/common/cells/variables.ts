// The variables that outlive a cell. internal/source/cell.go turns declarations into calls of these functions,
// followed by plain assignments.
//
// A variable is a property of the global object, which both engines read quickly. But a cell's `const URL` must not
// replace the URL that packages use. Such names go in `shadows`, which only cells see, through a with statement.
// That slows all the code in it, so a cell that names only constants among them gets local copies in its place.

const { defineProperty, getOwnPropertyDescriptor, hasOwn } = Object;

/** Packages look for these to tell where they run, or each module has its own. */
const neverGlobal = new Set(
  'window document self location define Deno Bun require module exports __filename __dirname'.split(' '),
);
const withShadows = 'with(__cell.shadows)';

export const shadows: Record<string, unknown> = Object.create(null);
const shadowed = new Set<string>();
const globals = new Set<string>();
/** The names that a cell has used through the global object, which therefore never refuses them a value. */
const loose = new Set<string>();
/** The names that wait for their first value, with what they were before. */
const uninitialized = new Map<string, PropertyDescriptor | undefined>();

/** The constants that have a value, but whose declaration has not ended. */
const unsealed = new Set<string>();

/** A cell's local copy of a shadow. */
interface Copy {
  get(): unknown;
  set(value: unknown): void;
}

const constantShadows = new Set<string>();
/** The copies of each name, the latest cell's last. */
const copies = new Map<string, Copy[]>();
/** The names of which the present cell has copies. */
let copied = new Set<string>();

const holderOf = (name: string): object => (shadowed.has(name) ? shadows : globalThis);

function define(name: string, descriptor: PropertyDescriptor): void {
  defineProperty(holderOf(name), name, { ...descriptor, enumerable: false, configurable: true });
}

function initialize(name: string, descriptor: PropertyDescriptor): void {
  uninitialized.delete(name);
  define(name, descriptor);
  const followers = copies.get(name);
  if (followers === undefined) return;
  const value = shadows[name];
  for (const copy of followers) copy.set(value);
  // What was a constant is a variable now, whose changes the copies have to follow.
  if (descriptor.writable)
    define(name, { get: () => value, set: (value) => initialize(name, { value, writable: true }) });
}

function mentions(code: string, name: string): boolean {
  const isPart = (at: number): boolean => /[\w$]/.test(code[at] ?? '');
  for (let at = code.indexOf(name); at >= 0; at = code.indexOf(name, at + 1)) {
    if (!isPart(at - 1) && !isPart(at + name.length)) return true;
  }
  return false;
}

const throughGlobal = /\bglobal(?:This)?[\s)]*(?:\??\.|\[['"])([\w$]+)|\bassign\(\s*global(?:This)?\s*,([^)]*)/g;

/** Models write `const rows = load(); globalThis.rows = rows` to be sure that it stays, which Node allows. */
function loosen(code: string): void {
  if (!code.includes('global')) return;
  for (const [, member, members] of code.matchAll(throughGlobal)) {
    for (const name of (member ?? members).split(/[^\w$]+/)) {
      if (!globals.has(name) || loose.has(name)) continue;
      loose.add(name);
      if (hasOwn(globalThis, name)) define(name, { value: Reflect.get(globalThis, name), writable: true });
    }
  }
}

/** Decides where a cell's new names go, and returns its code with a way to see the shadows that it names. */
export function place(code: string, declares: string[], constants: Set<string>): string {
  for (const name of declares) {
    if (!globals.has(name) && !shadowed.has(name))
      (name in globalThis || neverGlobal.has(name) ? shadowed : globals).add(name);
    if (shadowed.has(name) && constants.has(name)) constantShadows.add(name);
    else constantShadows.delete(name);
  }
  // What comes before the directive is the host's, and names module and require.
  const own = code.slice(code.indexOf('"use strict"'));
  loosen(own);
  const named = [...shadowed].filter((name) => mentions(own, name));
  copied = new Set();
  if (!named.every((name) => constantShadows.has(name))) return code;
  copied = new Set(named);
  const ending = named.map((name) => `;var ${name};__cell.follow("${name}",()=>${name},(__value)=>{${name}=__value})`);
  return code.replace(withShadows, ' '.repeat(withShadows.length)) + ending.join('');
}

/** Keeps a cell's copy up to date. A shadow whose declaration has failed hides nothing. */
export function follow(name: string, get: Copy['get'], set: Copy['set']): void {
  const followers = copies.get(name) ?? [];
  followers.push({ get, set });
  copies.set(name, followers);
  set(name in shadows ? shadows[name] : (get() ?? Reflect.get(globalThis, name)));
}

/** Is called after a declaration of constants. */
export function share(...names: string[]): void {
  for (const name of names) {
    if (copied.has(name)) shadows[name] = copies.get(name)?.at(-1)?.get();
    seal(name);
  }
}

function seal(name: string): void {
  if (unsealed.delete(name)) define(name, { value: Reflect.get(globalThis, name), writable: false });
}

/** Reports whether the caller's caller is a cell. */
const isCalledByCell = (): boolean => /\/cell-\d+\.js:/.test(String(new Error().stack).split('\n')[3] ?? '');

/**
 * Until the next assignment initializes it, a name keeps its old value, so `const rows = rows.slice(1)` works.
 * Meanwhile a package may read and write the global of that name, as lodash does in `const _ = require('lodash')`.
 */
function awaitValue(name: string, writable: boolean, problem: string): void {
  const before = uninitialized.has(name) ? uninitialized.get(name) : getOwnPropertyDescriptor(holderOf(name), name);
  if (writable && before?.writable && !uninitialized.has(name)) return;
  define(name, {
    get() {
      if (before === undefined && isCalledByCell()) throw new ReferenceError(problem);
      return before?.get ? before.get() : before?.value;
    },
    set(value) {
      if (!writable && !shadowed.has(name)) unsealed.add(name);
      initialize(name, { value, writable: writable || unsealed.has(name) });
    },
  });
  uninitialized.set(name, before);
}

export function declare(kind: 'let' | 'const', ...names: string[]): void {
  for (const name of names) {
    if (loose.has(name)) hoist(name);
    else awaitValue(name, kind === 'let', `Cannot access '${name}' before initialization`);
  }
}

/** Declares vars. One that exists keeps its value. */
export function hoist(...names: string[]): void {
  for (const name of names) initialize(name, { value: Reflect.get(holderOf(name), name), writable: true });
}

/** Lets a top-level assignment create a variable, as it does at Node's prompt. */
export function allow(name: string): void {
  if (copied.has(name) && name in shadows) refuseAssignment(); // A copy would not.
  if (name in globalThis || shadowed.has(name) || neverGlobal.has(name)) return;
  globals.add(name);
  awaitValue(name, true, `${name} is not defined`);
}

/** Binds what an import statement names. An exported name of null stands for the namespace. */
export function bind(
  namespace: Record<string, unknown>,
  specifier: string,
  names: [local: string, exported: string | null][],
): void {
  for (const [local, exported] of names) {
    if (exported !== null && !(exported in namespace)) {
      throw new SyntaxError(`The requested module '${specifier}' does not provide an export named '${exported}'`);
    }
    const writable = loose.has(local);
    if (exported === null) initialize(local, { value: namespace, writable });
    else if (writable) initialize(local, { value: namespace[exported], writable });
    else initialize(local, { get: () => namespace[exported], set: refuseAssignment });
  }
}

const readOnlyMessage = /^Cannot assign to read only property '(.+)' of object '(?:#<Object>|\[object \w+\])'$/;
const constantMessage = 'Assignment to constant variable.';

function refuseAssignment(): never {
  throw new TypeError(constantMessage);
}

/** Gives the message for an assignment to a const, which the engines take for a read-only property. */
export function explain(message: string): string {
  const name = readOnlyMessage.exec(message)?.[1];
  const isConstant = name !== undefined && (globals.has(name) || shadowed.has(name)) && hasOwn(holderOf(name), name);
  return isConstant && getOwnPropertyDescriptor(holderOf(name), name)?.writable === false ? constantMessage : message;
}

/** Takes back the declarations whose initializers did not finish. */
export function abandonDeclarations(): void {
  for (const [name, before] of uninitialized) {
    if (before) initialize(name, before);
    else Reflect.deleteProperty(holderOf(name), name);
  }
  uninitialized.clear();
  for (const name of unsealed) seal(name);
}
