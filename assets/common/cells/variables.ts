// The variables that outlive a cell. internal/source/cell.go turns declarations into calls of these functions,
// followed by plain assignments.
//
// A variable is a property of the global object, which both engines read quickly. But a cell's `const URL` must not
// replace the URL that packages use. Such names go in `shadows`, which only cells see, through a with statement.

const { defineProperty, getOwnPropertyDescriptor, hasOwn } = Object;

/** Packages look for these to tell where they run, or each module has its own. */
const neverGlobal = 'window document self location define Deno Bun require module exports __filename __dirname';

export const shadows: Record<string, unknown> = Object.create(null);
const shadowed = new Set<string>();
const globals = new Set<string>();
/** The names that wait for their first value, with what they were before. */
const uninitialized = new Map<string, PropertyDescriptor | undefined>();

const holderOf = (name: string): object => (shadowed.has(name) ? shadows : globalThis);

function initialize(name: string, descriptor: PropertyDescriptor): void {
  uninitialized.delete(name);
  defineProperty(holderOf(name), name, { ...descriptor, enumerable: false, configurable: true });
}

/** Decides where new names go, and reports whether the code needs to see `shadows`. */
export function place(names: string[], code: string): boolean {
  for (const name of names) {
    if (globals.has(name) || shadowed.has(name)) continue;
    (name in globalThis || neverGlobal.split(' ').includes(name) ? shadowed : globals).add(name);
  }
  for (const name of shadowed) if (code.includes(name)) return true;
  return false;
}

/** Until the next assignment initializes it, a name keeps its old value, so `const rows = rows.slice(1)` works. */
function awaitValue(name: string, writable: boolean, problem: string): void {
  const before = uninitialized.has(name) ? uninitialized.get(name) : getOwnPropertyDescriptor(holderOf(name), name);
  if (writable && before?.writable && !uninitialized.has(name)) return;
  initialize(name, {
    get() {
      if (before === undefined) throw new ReferenceError(problem);
      return before.get ? before.get() : before.value;
    },
    set: (value) => initialize(name, { value, writable }),
  });
  uninitialized.set(name, before);
}

export function declare(kind: 'let' | 'const', ...names: string[]): void {
  for (const name of names) awaitValue(name, kind === 'let', `Cannot access '${name}' before initialization`);
}

/** Declares vars. One that exists keeps its value. */
export function hoist(...names: string[]): void {
  for (const name of names) initialize(name, { value: Reflect.get(holderOf(name), name), writable: true });
}

/** Lets a top-level assignment create a variable, as it does at Node's prompt. */
export function allow(name: string): void {
  if (name in globalThis || shadowed.has(name) || neverGlobal.split(' ').includes(name)) return;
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
    if (exported === null) initialize(local, { value: namespace, writable: false });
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
}
