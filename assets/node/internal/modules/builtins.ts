// The table in which `require` finds Node's built-in modules.

import { natives } from '../natives.ts';
import { unsupportedObject } from '../unsupported.ts';

/** Node's modules by name, without "node:". It is filled last, when all of them are loaded. */
export const builtins = new Map<string, object>();

const needsPrefix = new Set(natives.constants.modules.prefixed);

/** Node's functions are plain ones, and packages do write `new Buffer.alloc(1)` or `new fs.createReadStream(file)`. */
function allowNewOnFunctions(owner: object): void {
  for (const { value } of Object.values(Object.getOwnPropertyDescriptors(owner))) {
    if (natives.classOf(value) === 'Function') natives.allowNew(value);
  }
}

/** The old names under which parts of Node's modules can still be required. */
function addLegacyNames(): void {
  const stream = lateBuiltin<Record<string, object>>('stream');
  for (const name of natives.constants.modules.legacy) {
    const className = Object.keys(stream).find((key) => name === `_stream_${key.toLowerCase()}`);
    builtins.set(name, className === undefined ? unsupportedObject(name) : stream[className]);
  }
}

export function registerBuiltins(modules: Map<string, object>): void {
  for (const [name, exports] of modules) {
    builtins.set(name, exports);
    allowNewOnFunctions(exports);
  }
  allowNewOnFunctions(lateBuiltin<{ Buffer: object }>('buffer').Buffer);
  addLegacyNames();
}

export function findBuiltin(specifier: string): object | undefined {
  if (specifier.startsWith('node:')) return builtins.get(specifier.slice(5));
  return needsPrefix.has(specifier) ? undefined : builtins.get(specifier);
}

export const builtinNames = (): string[] => [
  ...[...builtins.keys()].filter((name) => !needsPrefix.has(name)).sort(),
  ...[...needsPrefix].map((name) => `node:${name}`),
];

/** Returns a built-in module at run time, for a caller that the module itself imports. */
export const lateBuiltin = <Exports>(name: string): Exports => builtins.get(name) as Exports;
