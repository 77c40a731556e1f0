// The host generates an ES module for each built-in or CommonJS module that is imported. Those modules import this
// file.

import { mainScript } from '../main-script.ts';
import { natives } from '../natives.ts';
import { builtins, lateBuiltin } from './builtins.ts';
import { Module } from './commonjs.ts';
import { dirnameOf } from './search.ts';

export { deliver } from './commonjs.ts';

export const load = (name: string): unknown => Module._load(name, undefined);

export function pick(exports: Record<string, unknown> | null | undefined, name: string): unknown {
  try {
    return Object.hasOwn(exports ?? {}, name) ? exports?.[name] : undefined;
  } catch {
    return undefined; // Node ignores a getter that throws.
  }
}

const refreshers: (() => void)[] = [];

/** Fills the bindings of a built-in module's facade, now and whenever a script asks. */
export function follow(refresh: () => void): void {
  refreshers.push(refresh);
  refresh();
}

export function syncBuiltinESMExports(): void {
  for (const refresh of refreshers) refresh();
}

/** The source of the ES module that stands for a built-in one. */
export function builtinFacade(name: string): string {
  const keys = Object.keys(builtins.get(name) ?? {}).filter((key) => key !== 'default');
  const declared = keys.map((key, i) => `let e${i}; export { e${i} as ${JSON.stringify(key)} };`).join('');
  const assigned = keys.map((key, i) => `e${i} = m[${JSON.stringify(key)}];`).join('');
  const importer = 'import { follow, load } from "node:internal/node/internal/modules/interop.ts";';
  return `${importer} const m = load("node:${name}"); export default m; ${declared} follow(() => {${assigned}});`;
}

function fileURL(file: string): string {
  if (/^[\w/.@-]*$/.test(file)) return `file://${file}`;
  return lateBuiltin<{ pathToFileURL(path: string): { href: string } }>('url').pathToFileURL(file).href;
}

export function initImportMeta(meta: object, file: string, query: string): void {
  function resolve(specifier: string): string {
    if (/^(\.{0,2}\/|[a-z]+:\/\/)/.test(specifier)) {
      const { URL } = lateBuiltin<{ URL: new (url: string, base: string) => { href: string } }>('url');
      return new URL(specifier, fileURL(file)).href;
    }
    const name = natives.resolve(specifier, file, true);
    return name[0] === '/' ? fileURL(name) : name;
  }
  if (file.startsWith('data:')) {
    Object.assign(meta, { main: false, resolve, url: file });
    return;
  }
  const main = file === mainScript.path;
  Object.assign(meta, { dirname: dirnameOf(file), filename: file, main, resolve, url: fileURL(file) + query });
}
