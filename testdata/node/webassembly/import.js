// A .wasm file as an ES module.
import fs from 'node:fs';

/*
(module
  (import "./helper.mjs" "double" (func $double (param i32) (result i32)))
  (memory (export "memory") 1) (global (export "size") i32 (i32.const 4))
  (func (export "quadruple") (export "a name") (param i32) (result i32) (call $double (call $double (local.get 0)))))
*/
const counter = Buffer.from(
  'AGFzbQEAAAABBgFgAX8BfwIXAQwuL2hlbHBlci5tanMGZG91YmxlAAADAgEABQMBAAEGBgF/AEEECwcmBAZtZW1vcnkCAARzaXplAwAJcXVhZHJ1' +
  'cGxlAAEGYSBuYW1lAAEKCgEIACAAEAAQAAs=',
  'base64',
);
fs.writeFileSync('counter.wasm', counter);
fs.writeFileSync('broken.wasm', counter.subarray(0, 20));
fs.writeFileSync('helper.mjs', 'export const double = (n) => 2 * n;');
const namespace = await import('./counter.wasm');
console.log(Object.keys(namespace), namespace.quadruple(3), namespace.size, namespace.memory);
console.log(await import('./broken.wasm').catch((error) => error.name));
