// The shape of the WebAssembly global, and what its functions say to bad arguments.
function attempt(step) {
  try {
    console.log(step());
  } catch (error) {
    console.log(`${error.name}: ${error.message}`);
  }
}
const { Module, Instance, Memory, Table, Global, CompileError, LinkError, RuntimeError } = WebAssembly;
/*
(module
  (import "env" "f" (func $f (param i32) (result i32)))
  (import "env" "g" (global i32))
  (import "" "t" (table 2 8 funcref))
  (import "env" "m" (memory 1 4))
  (import "env" "big" (global (mut i64)))
  (export "f" (func $f)) (export "t" (table 0)) (export "m" (memory 0)) (export "big" (global 1))
  (func (export "twice") (export "again") (param i32 f64) (result i32) (call $f (global.get 0))))
*/
const sample = Buffer.from(
  'AGFzbQEAAAABDAJgAX8Bf2ACf3wBfwIvBQNlbnYBZgAAA2VudgFnA38AAAF0AXABAggDZW52AW0CAQEEA2VudgNiaWcDfgEDAgEBByMGAWYAAAF0' +
  'AQABbQIAA2JpZwMBBXR3aWNlAAEFYWdhaW4AAQoIAQYAIwAQAAs=',
  'base64',
);
const custom = (name, ...bytes) => [0, 1 + name.length + bytes.length, name.length, ...Buffer.from(name), ...bytes];
const module = new Module(Buffer.from([...sample, ...custom('a', 1, 2), ...custom('name', 9), ...custom('a')]));
const good = () => ({
  env: {
    f: (n) => 2 * n, g: 21, m: new Memory({ initial: 1, maximum: 2 }), big: new Global({ value: 'i64', mutable: true }),
  },
  '': { t: new Table({ element: 'anyfunc', initial: 2, maximum: 8 }) },
});
const imports = good();
const instance = new Instance(module, imports);
const { exports } = instance;

console.log(WebAssembly, String(WebAssembly));
for (const type of [Module, Instance, Memory, Table, Global, CompileError]) {
  console.log(type.name, type.length, Object.keys(type), Object.keys(type.prototype));
}
console.log(Module.imports(module), Module.exports(module), Module.customSections(module, 'a'));
console.log(module, instance, exports, Object.getPrototypeOf(exports));
console.log(exports.twice(), exports.twice.length, exports.twice.name, exports.twice === exports.again);
console.log(exports.m === imports.env.m, exports.t === imports[''].t, exports.big === imports.env.big);
console.log(exports.f === imports.env.f, exports.f(4), exports.f.name);
console.log(Object.hasOwn(exports.f, "prototype"));
class Mine extends Memory {}
console.log(new Mine({ initial: 0 }) instanceof Mine, new Mine({ initial: 0 }).buffer.byteLength);
for (const type of [CompileError, LinkError, RuntimeError]) {
  const error = new type('why', { cause: 1 });
  console.log(String(error), error.cause, error instanceof Error, type('x') instanceof type);
  console.log(error.stack.split('\n')[0]);
}

const changes = [
  { f: 1 }, { f: exports.twice }, { g: '1' }, { g: 1n }, { g: new Global({ value: 'f32' }) },
  { g: new Global({ value: 'i32', mutable: true }) }, { g: new Global({ value: 'i32' }, 4) }, { big: 1n }, { m: {} },
  { m: new Memory({ initial: 0, maximum: 1 }) },
  { m: new Memory({ initial: 1, maximum: 5 }) }, { m: new Memory({ initial: 1, maximum: 2, shared: true }) },
  { t: [] }, { t: new Table({ element: 'externref', initial: 2, maximum: 2 }) },
];
// V8 describes these in ways of its own, so only the class is compared.
const misfits = [{ initial: 1, maximum: 2 }, { initial: 2 }, { initial: 2, maximum: 9 }]
  .map((limits) => ({ t: new Table({ element: 'anyfunc', ...limits }) }))
  .concat({ m: new Memory({ initial: 1 }) });
for (const change of [...changes, ...misfits]) {
  const given = good();
  Object.assign(given['t' in change ? '' : 'env'], change);
  if (changes.includes(change)) attempt(() => new Instance(module, given).exports.twice());
  else console.log(await WebAssembly.instantiate(module, given).catch((error) => error.name));
}

const memory = new Memory({ initial: 1, maximum: 2 });
const table = new Table({ element: 'anyfunc', initial: 1, maximum: 2 });
for (const step of [
  () => new Module(), () => new Module(new Uint8Array()), () => new Module([0]), () => Module.imports({}),
  () => Module.customSections(module), () => WebAssembly.validate('x'), () => WebAssembly.validate(new ArrayBuffer(0)),
  () => new Instance({}), () => new Instance(module), () => new Instance(module, 1), () => new Instance(module, {}),
  () => new Memory(), () => new Memory({}), () => new Memory({ initial: -1 }), () => new Memory({ initial: 70000 }),
  () => new Memory({ initial: 2, maximum: 1 }), () => new Memory({ initial: 1, shared: true }),
  () => new Memory({ initial: '1.9' }).buffer.byteLength, () => memory.grow(), () => memory.grow(-1),
  () => memory.grow(2), () => memory.grow(2 ** 32), () => Memory.prototype.buffer, () => Memory.prototype.grow(1),
  () => memory.buffer.transfer(), () => new ArrayBuffer(3).transfer(2).byteLength,
  () => new Table({ element: 'i32', initial: 1 }), () => new Table({ element: 'anyfunc' }),
  () => new Table({ element: 'anyfunc', initial: 2e7 }), () => new Table({ element: 'anyfunc', initial: 1 }, () => {}),
  () => new Table({ element: 'anyfunc', initial: 1 }, exports.f).get(0) === exports.f,
  () => new Table({ element: 'externref', initial: 1 }).get(0), () => table.get(1), () => table.get(),
  () => table.grow(2),
  () => table.set(1, 5), () => table.set(0, () => {}), () => table.set(0, undefined), () => table.set(0),
  () => table.grow(1, {}), () => Table.prototype.length,
  () => new Global(), () => new Global({ value: 'v128' }), () => new Global({ value: 'i64' }, 1),
  () => new Global({ value: 'i32' }, 1n), () => new Global({ value: 'i32' }, 2 ** 31 + 0.5).value,
  () => new Global({ value: 'f32' }, 0.1).value, () => new Global({ value: 'f64' }).value,
  () => new Global({ value: 'i64' }, '18446744073709551615').value, () => new Global({ value: 'externref' }).value,
  () => new Global({ value: 'anyfunc' }).value, () => new Global({ value: 'anyfunc' }, 1),
  () => { new Global({ value: 'i32' }).value = 1; }, () => Global.prototype.value, () => Instance.prototype.exports,
]) attempt(step);

// The reason for a CompileError is the validator's own, so only its class and its start are compared.
const invalid = [sample.subarray(0, 40), sample.subarray(1), Buffer.from(sample).fill(0x7d, 15, 16)];
for (const bytes of invalid) {
  const error = await WebAssembly.compile(bytes).catch((e) => e);
  console.log(WebAssembly.validate(bytes), error instanceof CompileError, error.message.split(' ')[0]);
}

const respond = (type, init) => new Response(sample, { headers: { 'content-type': type }, ...init });
for (const step of [
  () => WebAssembly.compile(), () => WebAssembly.instantiate('x'), () => WebAssembly.instantiate(sample, 1),
  () => WebAssembly.instantiate(sample), () => WebAssembly.instantiate(module, { env: {} }),
  () => WebAssembly.instantiate(module, good()), () => WebAssembly.instantiate(new Uint8Array(sample).buffer, good()),
  () => WebAssembly.compileStreaming(Promise.resolve(respond('application/wasm'))),
  () => WebAssembly.instantiateStreaming(respond('application/wasm'), good()),
  () => WebAssembly.compileStreaming(respond('text/html')), () => WebAssembly.compileStreaming(sample),
  () => WebAssembly.compileStreaming(respond('application/wasm', { status: 404 })),
]) await step().then(console.log, (error) => console.log(`${error.name} ${error.code}: ${error.message}`));

const changing = Buffer.from(sample);
const compiled = WebAssembly.compile(changing).then(() => console.log('compiled from the bytes as they were'));
changing.fill(0);
Promise.resolve().then().then().then().then(() => console.log('promise jobs come first'));
await compiled;
