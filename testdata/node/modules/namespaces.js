// Namespaces as they are printed, and the headings of the errors of resolution.
import fs from 'node:fs';
import util from 'node:util';
import { createRequire } from 'node:module';
const require = createRequire(import.meta.url);

{
  fs.writeFileSync('e.mjs', 'export const a = 1; export default function f() {}');
  const m = await import('./e.mjs');
  console.log(m, util.types.isModuleNamespaceObject(m));
  fs.writeFileSync('n.mjs', '');
  console.log(await import('./n.mjs'));
}
{
  console.log(require('./e.mjs'), require('./n.mjs'), require('./e.mjs').__esModule);
}
{
  for (const s of ['./nope.js', 'node:zz', 'other:a'])
    await import(s).catch((e) => console.log(String(e).slice(0, 45)));
}
