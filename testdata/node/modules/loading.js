import { mkdirSync, writeFileSync } from 'node:fs';
import Module, { builtinModules, createRequire, isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import * as pathNamespace from 'node:path';

const files = {
  'a.cjs': 'exports.early = 1; exports.b = require("./b.cjs"); exports.late = 2;',
  'b.cjs': 'exports.saw = Object.keys(require("./a.cjs"));',
  'counter.mjs': 'export let count = 0; export const bump = () => ++count; export default function named() {}',
  'patterns.mjs': 'export const [a, [b = 2], { c: [d] }, ...rest] = [1, [], { c: [4] }, 5], { e, ...others } = { e: 6, f: 7 }; const [hidden] = [0];',
  'x.mjs': 'import { y } from "./y.mjs"; export const x = "x" + y;',
  'y.mjs': 'import { x } from "./x.mjs"; let seen; try { seen = x; } catch (e) { seen = e.name; } export const y = seen;',
  'again.mjs': 'export * from "./counter.mjs"; export * as all from "./counter.mjs"; export { default as "a b" } from "./counter.mjs";',
  'waits.mjs': 'globalThis.waited = true; export const value = await Promise.resolve(1);',
  'throws.mjs': 'globalThis.runs = (globalThis.runs ?? 0) + 1; throw new RangeError("at load");',
  'throws.cjs': 'throw new RangeError("at load");',
  'broken.mjs': 'export const = 1;',
  'broken.cjs': 'const = 1;',
  'lacks.mjs': 'import { nope } from "./counter.mjs";',
  'lacks-file.mjs': 'import "./later.mjs"; export const ok = 1;',
  'data.json': '{ "a": [1] }',
  'bad.json': '{ a }',
  'json.mjs': 'import data from "./data.json" with { type: "json" }; export default data;',
  'meta.mjs': 'export default [import.meta.url.split("/").at(-1), import.meta.main, Object.keys(import.meta), this, typeof __dirname];',
  'typed.ts': 'export interface A { a: number } export const f = <T,>(x: T): T => x; export default f<number>(1) as number;',
  'typed.cts': 'const n: number = 1; module.exports = { n };',
  'marked.cjs': 'exports.__esModule = true; exports.default = 1; exports.named = 2;',
  'function.cjs': 'module.exports = function f() {}; module.exports.extra = 1; return; module.exports = 2;',
  'self.cjs': 'module.exports = [this === exports, module.loaded, require.main === module, arguments.length, Object.keys(module)];',
  'folder/package.json': '{ "main": "lib" }',
  'folder/lib/index.js': 'module.exports = "folder";',
  'own/package.json': '{ "name": "own", "type": "module", "exports": { ".": "./main.js" }, "imports": { "#dep": "./dep.js" } }',
  'own/main.js': 'export { default } from "#dep";',
  'own/dep.js': 'export default "dep";',
  'own/self.js': 'export { default } from "own";',
  'own/private.js': 'import "own/dep.js";',
  'notes.txt': 'module.exports = "text";',
  'with space.mjs': 'export default import.meta.url.split("/").at(-1);',
};
for (const [name, text] of Object.entries(files)) {
  mkdirSync(dirname(`m/${name}`), { recursive: true });
  writeFileSync(`m/${name}`, text);
}
const require = createRequire(import.meta.url);
const show = async (...probes) => {
  for (const probe of probes) {
    let result;
    try {
      result = await probe();
    } catch (error) {
      result = `throws ${error.name} ${error.code} ${error.code ? error.message.split("\n")[0].replaceAll(process.cwd(), "") : ""}`;
    }
    console.log(String(probe).slice(6, 70).replace(/\s+/g, " "), "=>", result);
  }
};
await show(
  () => require('./m/a.cjs'), () => import('./m/a.cjs'),
  async () => { const m = await import('./m/counter.mjs'); m.bump(); return [m, m === (await import('./m/counter.mjs')), (await import('./m/counter.mjs?v=2')).count]; },
  async () => { (await import('./m/counter.mjs')).count = 5; },
  () => require('./m/counter.mjs').count, () => import('./m/patterns.mjs'), () => import('./m/x.mjs'),
  async () => Object.keys(await import('./m/again.mjs')),
  () => require('./m/waits.mjs'), () => import('./m/waits.mjs'),
  () => import('./m/throws.mjs'), () => import('./m/throws.mjs'), () => require('./m/throws.mjs'), () => globalThis.runs,
  () => import('./m/throws.cjs'), () => require('./m/throws.cjs'),
  () => import('./m/broken.mjs'), () => import('./m/broken.cjs'), () => require('./m/broken.cjs'),
  () => import('./m/lacks.mjs').catch((error) => `${error.name}: ${error.message}`),
  () => import('./m/lacks.mjs'),
  () => import('./m/lacks-file.mjs'), () => import('./m/lacks-file.mjs'),
  () => import('./m/missing.mjs'), () => import('./m/counter'), () => import('./m/folder'), () => import('no-such-package'), () => import('node:nope'), () => import('./m/notes.txt'),
  () => require('./m/missing'), () => require('no-such-package'), () => require('node:nope'), () => require(''), () => require(1),
  () => import('./m/data.json'), () => import('./m/data.json', { with: { type: 'json' } }), () => import('./m/json.mjs'),
  () => require('./m/data'), () => require('./m/bad.json'), () => import('./m/bad.json', { with: { type: 'json' } }),
  () => import('./m/meta.mjs'), () => import('./m/typed.ts'), () => require('./m/typed.cts'), () => import('./m/marked.cjs'), () => import('./m/function.cjs'),
  () => require('./m/self.cjs'), () => require('./m/folder'), () => require('./m/notes.txt'),
  () => import('./m/own/self.js'), () => import('./m/own/private.js'), () => import('./m/with space.mjs'), () => import(new URL('m/with%20space.mjs', import.meta.url)),
  () => import('data:text/javascript,export default 1 + 1'), () => import('data:text/javascript,import { sep } from "node:path"; export default sep;'),
  () => import('https://example.invalid/x.js').catch((error) => error.code),
  () => { const id = require.resolve('./m/a.cjs'), first = require(id); delete require.cache[id]; return first === require(id); },
  () => [import.meta.main, import.meta.resolve('fs'), import.meta.resolve('./nope.js').endsWith('/nope.js'), require.resolve('fs'), require.resolve('node:fs')],
  () => [pathNamespace.default === require('path'), pathNamespace[Symbol.toStringTag], isBuiltin('node:test'), isBuiltin('test'), builtinModules.includes('fs/promises')],
  () => { const m = new Module('made'); m._compile('module.exports = 3', 'made.js'); return m.exports; },
  () => new Function('return import("node:os")')().then((os) => os.EOL),
);
