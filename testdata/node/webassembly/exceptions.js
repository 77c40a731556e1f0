// Exceptions, as they pass between a script and its modules, and within seeded random functions.
/*
(module
  (import "env" "call" (func $js (param i32) (result i32)))
  (import "env" "shared" (tag $shared (param i32 i64 f64)))
  (import "env" "js" (tag $jsTag (param externref)))
  (tag $own (export "own") (param i32))
  (table (export "table") 2 funcref) (elem (i32.const 0) $throw)
  (func $throw (export "throw") (param i32) (result i32) (throw $own (local.get 0)))
  (func (export "trap") (unreachable))
  (func (export "viaImport") (param i32) (result i32)
    (try (result i32) (do (call $js (local.get 0))) (catch $own) (catch $shared (drop) (drop))
      (catch_all (i32.const -1))))
  (func (export "viaTable") (param i32) (result i32)
    (try (result i32) (do (call_indirect (param i32) (result i32) (i32.const 7) (local.get 0))) (catch $own)))
  (func (export "value") (result externref)
    (try (result externref) (do (drop (call $js (i32.const 0))) (ref.null extern)) (catch $jsTag)))
  (func (export "throwValue") (param externref) (throw $jsTag (local.get 0)))
  (func (export "withParameters") (result i32 i32)
    (i32.const 1) (i32.const 2) (try (param i32) (result i32) (do (call $throw)) (catch $own)))
  (func $vector (param v128) (result v128) (drop (call $js (i32.const 0))) (local.get 0))
  (func (export "vector") (result i32)
    (try (result i32) (do (i32x4.extract_lane 3 (call $vector (v128.const i32x4 1 2 3 4)))) (catch $own)))
  (func $deep (export "deep") (param i32)
    (if (i32.eqz (local.get 0)) (then (throw $own (i32.const 9))))
    (try (do (call $deep (i32.sub (local.get 0) (i32.const 1)))) (catch_all (rethrow 0)))))
*/
const bytes = Buffer.from(
  'AGFzbQEAAAABKQlgAX8Bf2ADf358AGABbwBgAX8AYAAAYAABb2AAAn9/YAF7AXtgAAF/AiQDA2VudgRjYWxsAAADZW52BnNoYXJlZAQAAQNlbnYC' +
  'anMEAAIDCwoABAAABQIGBwgDBAQBcAACDQMBAAMHawsDb3duBAIFdGFibGUBAAV0aHJvdwABBHRyYXAAAgl2aWFJbXBvcnQAAwh2aWFUYWJsZQAE' +
  'BXZhbHVlAAUKdGhyb3dWYWx1ZQAGDndpdGhQYXJhbWV0ZXJzAAcGdmVjdG9yAAkEZGVlcAAKCQcBAEEACwEBCpUBCgYAIAAIAgsDAAALEgAGfyAA' +
  'EAAHAgcAGhoZQX8LCw4ABn9BByAAEQAABwILCw4ABm9BABAAGtBvBwELCwYAIAAIAQsNAEEBQQIGABABBwILCwkAQQAQABogAAseAAZ//QwBAAAA' +
  'AgAAAAMAAAAEAAAAEAj9GwMHAgsLGQAgAEUEQEEJCAILBkAgAEEBaxAKGQkACws=',
  'base64',
);
const { Exception, Instance, JSTag, Module, Tag } = WebAssembly;
const raise = (value) => {
  throw value;
};
const brief = (value) => (value instanceof Error ? `${value}` : value);
function attempt(step) {
  try {
    console.log(brief(step()));
  } catch (error) {
    console.log('threw', brief(error));
  }
}

const compiled = new Module(bytes);
const shared = new Tag({ parameters: ['i32', 'i64', 'f64'] });
let callback = () => 0;
const link = (env) => new Instance(compiled, { env: { call: () => callback(), shared, js: JSTag, ...env } }).exports;
const [a, b] = [link(), link()];
const made = new Exception(shared, [1.5, 2n, '3']);
console.log(Module.imports(compiled), Module.exports(compiled)[0], a.own, a.vector(), a.withParameters());
for (callback of [
  () => 1, () => a.throw(2), () => b.throw(3), () => raise(made), () => raise(null), () => raise('text'), a.trap,
  () => raise(new WebAssembly.RuntimeError('made by hand')), () => raise(new Exception(a.own, [4])),
]) {
  attempt(a.viaImport);
  attempt(a.value);
}
for (const step of [
  () => a.viaTable(0), () => a.viaTable(1), () => a.viaTable(2), () => (a.table.set(1, b.throw), a.viaTable(1)),
  () => a.throwValue('text'), () => a.deep(300), () => link({ shared: a.own }), () => link({ shared: a.table }),
  () => [0, 1, 2].map((i) => made.getArg(shared, i)), () => [made.is(shared), made.is(a.own), made.stack],
  () => made.getArg(shared, 3), () => made.getArg(a.own, 0), () => made.is(1), () => new Tag(), () => new Tag({}),
  () => new Tag({ parameters: ['x'] }), () => new Exception({}, []), () => new Exception(shared, []),
  () => new Exception(JSTag, [1]), () => typeof new Exception(a.own, [1], { traceStack: true }).stack,
]) {
  attempt(step);
}

// Every expression, label and tag has one i32. Function 0 is an import that records its argument, and sometimes throws.
let seed = 1;
const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
const leb = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...leb(n >>> 7)]);
const list = (items) => [...leb(items.length), ...items.flat()];
const section = (id, ...items) => [id, ...list(list(items))];
const pick = (items) => items[random(items.length)];

// labels has the kinds of the open constructs, the innermost first.
function expression(depth, labels, callable, isLegacy) {
  const inner = (...kinds) => expression(depth - 1, [...kinds, ...labels], callable, isLegacy);
  const label = (isWanted) => pick(labels.flatMap((kind, i) => (isWanted(kind) ? [i] : [])));
  const plain = () => label((kind) => kind !== 'reference');
  if (depth === 0) return [0x41, random(60)];
  const common = [
    () => [...inner(), ...inner(), 0x6a], () => [...inner(), 0x10, 0], () => [...inner(), 0x10, random(callable)],
    () => [...inner(), 0x08, random(2)], () => [...inner(), 0x41, random(2), 0x0d, plain()],
    () => [...inner(), 0x41, random(2), 0x0e, 1, plain(), plain()], () => [0x02, 0x7f, ...inner('block'), 0x0b],
  ];
  const legacy = [
    () => [0x06, 0x7f, ...inner('try'), 0x07, random(2), ...inner('catch'), 0x6a, 0x0b],
    () => [0x06, 0x7f, ...inner('try'), 0x07, 0, 0x10, 0, 0x07, 1, 0x19, ...inner('catch'), 0x0b],
    () => [0x06, 0x7f, ...inner('try'), 0x18, plain()], () => [0x06, 0x7f, ...inner('try'), 0x0b],
    () => (labels.includes('catch') ? [0x09, label((kind) => kind === 'catch')] : inner()),
  ];
  const standard = [
    () => [0x1f, 0x7f, 2, 0, random(2), plain(), 0, random(2), plain(), ...inner('try'), 0x0b],
    // These catch a reference, with or without the value, and throw it again after a call.
    () => [0x02, 0x7f, 0x02, 0x69, 0x1f, 0x7f, 1, 3, 0, ...inner('try', 'reference', 'block'), 0x0b, 0x0c, 1, 0x0b,
      0x41, 1, 0x10, 0, 0x1a, 0x0a, 0x0b],
    () => [0x02, 0x7f, 0x02, 2, 0x1f, 0x7f, 1, 1, random(2), 0, ...inner('try', 'reference', 'block'), 0x0b, 0x0c, 1,
      0x0b, 0x0a, 0x0b],
  ];
  return pick([...common, ...(isLegacy ? legacy : standard)])();
}

for (const isLegacy of [true, false]) {
  const count = 60;
  const indexes = Array.from({ length: count }, (_, i) => i + 1);
  const binary = [
    [0, 97, 115, 109, 1, 0, 0, 0],
    section(1, [0x60, 1, 0x7f, 1, 0x7f], [0x60, 1, 0x7f, 0], [0x60, 0, 2, 0x7f, 0x69].with(4, isLegacy ? 0x7f : 0x69)),
    section(2, [1, 97, 1, 97, 0, 0]), section(3, ...indexes.map(() => 0)), section(13, [0, 1], [0, 1]),
    section(7, [1, 97, 4, 0], [1, 98, 4, 1], ...indexes.map((i) => [...list([...Buffer.from(`${i}`)]), 0, i])),
    section(10, ...indexes.map((i) => list([0, ...expression(5, ['function'], Math.min(i, 12), isLegacy), 0x0b]))),
  ];
  let trace = 0;
  const record = (n) => ((trace = (trace * 31 + n) % 9973) % 5 ? n + 1 : raise('js'));
  const { exports } = new Instance(new Module(new Uint8Array(binary.flat())), { a: { a: record } });
  const outcomes = indexes.map((i) => {
    try {
      return exports[i](0);
    } catch (error) {
      const tag = ['a', 'b'].find((name) => error.is?.(exports[name]));
      return tag ? tag + error.getArg(exports[tag], 0) : `${error}`;
    }
  });
  console.log(trace, outcomes.join(' '));
}
