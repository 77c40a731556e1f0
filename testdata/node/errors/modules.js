// Errors in files of every format, and in linking them.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import vm from 'node:vm';

const require = createRequire(import.meta.url);
const files = {
  'lib.mjs': 'export const a = 1; export default 2;',
  'twin.mjs': 'export const a = 2;',
  'both.mjs': "export * from './lib.mjs'; export * from './twin.mjs';",
  'lib.cjs': 'Object.assign(module.exports, { hidden: 1 });',
  'named.mjs': "import { b } from './lib.mjs';",
  'default.mjs': "import twin from './twin.mjs';",
  'ambiguous.mjs': "import { a } from './both.mjs';",
  'common.mjs': "import { hidden } from './lib.cjs';",
  'builtin.mjs': "import { readFileAsync } from 'node:fs';",
  'bare.mjs': "import { nope } from 'path';",
  'assign.mjs': "import { a } from './lib.mjs'; a = 2;",
  'namespace.mjs': "import * as lib from './lib.mjs'; lib.a = 2;",
  'extend.mjs': "import * as lib from './lib.mjs'; lib.z = 2;",
  'call.mjs': "import * as lib from './lib.mjs'; lib();",
  'twice.mjs': 'export const a = 1; const b = 2; export { b as a };',
  'absent.mjs': 'export { nothing };',
  'await.mjs': 'function f() { await 1; }',
  'await.cjs': 'function f() {\n  const x = await g();\n}',
  'paren.cjs': 'console.log("é",\n  [1, 2].map((x) => x);',
  'pattern.cjs': 'const a = 4 / 2 / 1, b = /[(]/;\nconst c = /(a/gi;',
  'token.cjs': 'const a = 1 const b = 2;',
  'call.cjs': "const lib = require('./lib.cjs'); lib.run();",
  'require.cjs': "require('./lib.cjs')();",
  'sloppy.cjs': 'function f(a) { eval("var b = 1"); with (a) { b = 2; } return arguments.map(String); } f({});',
  'types.mts': 'interface A { run?(): void }\nconst a: A = {};\n(a as any).run!();',
};
for (const [name, text] of Object.entries(files)) writeFileSync(name, text);
for (const name of Object.keys(files).slice(4)) {
  try {
    await (name.endsWith('.cjs') ? require(`./${name}`) : import(`./${name}`));
  } catch (error) {
    console.log(name, String(error));
  }
}
for (const code of ['const a = {}; a.b()', 'null.x', 'a b', 'const c = 1; c = 2', 'JSON.parse("[1,")', 'throw new TypeError("not a function")']) {
  try {
    vm.runInNewContext(code);
  } catch (error) {
    console.log(String(error));
  }
}
