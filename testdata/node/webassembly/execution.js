// Values, references, memories and traps, as they pass between a script and its modules.
function attempt(step) {
  try {
    console.log(step());
  } catch (error) {
    console.log(`${error.name}: ${error.message}`);
  }
}
const instantiate = (bytes, env) => new WebAssembly.Instance(new WebAssembly.Module(bytes), { env }).exports;

/*
(module
  (import "env" "several" (func $several (result i32 i64 f32 f64 externref)))
  (import "env" "vector" (func $vector (param v128)))
  (func (export "i32") (param i32) (result i32) (local.get 0))
  (func (export "i64") (param i64) (result i64) (local.get 0))
  (func (export "f32") (param f32) (result f32) (local.get 0))
  (func (export "f64") (param f64) (result f64) (local.get 0))
  (func (export "extern") (param externref) (result externref) (local.get 0))
  (func (export "func") (param funcref) (result funcref) (local.get 0))
  (func (export "v128") (param v128))
  (func (export "passVector") (call $vector (v128.const i64x2 1 2)))
  (func (export "several") (result i32 i64 f32 f64 externref) (call $several))
  (func (export "many") (param i32 f64 i32 f64 i64 f32 i32 f64 i32 f64 i32 f64 i32 f64 i64) (result i64 f64 i32)
    (local.get 14) (local.get 13) (local.get 0))
  (func (export "dot") (param i32) (result i32)
    (i32x4.extract_lane 1 (i32x4.dot_i16x8_s (i16x8.splat (local.get 0)) (v128.const i16x8 1 2 3 4 5 6 7 8))))
  (func $down (export "down") (param i32) (result i32)
    (if (result i32) (local.get 0) (then (return_call $down (i32.sub (local.get 0) (i32.const 1))))
      (else (i32.const 7)))))
*/
const values = Buffer.from(
  'AGFzbQEAAAABQwpgAAV/fn18b2ABewBgAX8Bf2ABfgF+YAF9AX1gAXwBfGABbwFvYAFwAXBgAABgD398f3x+fX98f3x/fH98fgN+fH8CHAIDZW52' +
  'B3NldmVyYWwAAANlbnYGdmVjdG9yAAEDDQwCAwQFBgcBCAAJAgIHWwwDaTMyAAIDaTY0AAMDZjMyAAQDZjY0AAUGZXh0ZXJuAAYEZnVuYwAHBHYx' +
  'MjgACApwYXNzVmVjdG9yAAkHc2V2ZXJhbAAKBG1hbnkACwNkb3QADARkb3duAA0KeAwEACAACwQAIAALBAAgAAsEACAACwQAIAALBAAgAAsCAAsW' +
  'AP0MAQAAAAAAAAACAAAAAAAAABABCwQAEAALCAAgDiANIAALHgAgAP0Q/QwBAAIAAwAEAAUABgAHAAgA/boB/RsBCxEAIAAEfyAAQQFrEg0FQQcL' +
  'Cw==',
  'base64',
);
let several;
const v = instantiate(values, { several: () => several, vector() {} });
const samples = [
  undefined, null, true, -0, 1.5, -(2 ** 31) - 1, 2 ** 53 + 2, 1e300, NaN, '12', [3], { valueOf: () => v.i32(9) },
  5n, -(2n ** 63n) - 1n, 2n ** 40n, 2n ** 200n + 3n,
];
for (const name of ['i32', 'i64', 'f32', 'f64']) {
  const outcome = (sample) => { try { return v[name](sample); } catch (error) { return error.name; } };
  console.log(name, samples.map(outcome).map((value) => (Object.is(value, -0) ? '-0' : value)).join(' '));
}
console.log(samples.every((sample) => Object.is(v.extern(sample), sample)), v.extern(0), v.extern(-0));
console.log(v.func(v.i32) === v.i32, v.func(null), v.dot(10), v.down(1e6));
console.log(v.many(1, 2, 3, 4, 5n, 6, 7, 8, 9, 10, 11, 12, 13, 14.5, 15n));
for (several of [[1, 2n, 0.1, 0.1, 'x'], new Set([1, 2n, 3, 4, null]), [1]]) attempt(v.several);
for (const step of [() => v.func(() => {}), () => v.i64(1), () => v.i32(1n), v.v128, v.passVector]) attempt(step);

/*
(module
  (import "env" "back" (func $back (param i32) (result i32)))
  (type $unary (func (param i32) (result i32)))
  (memory 1) (table 3 funcref) (elem (i32.const 0) $sum $stop)
  (func $stop (export "stop") unreachable)
  (func (export "div") (param i32 i32) (result i32) (i32.div_s (local.get 0) (local.get 1)))
  (func (export "rem") (param i64) (result i64) (i64.rem_u (i64.const 1) (local.get 0)))
  (func (export "trunc") (param f64) (result i32) (i32.trunc_f64_s (local.get 0)))
  (func (export "fill") (param i32) (memory.fill (i32.const 1) (i32.const 1) (local.get 0)))
  (func (export "indirect") (param i32) (result i32) (call_indirect (type $unary) (i32.const 4) (local.get 0)))
  (func (export "get") (param i32) (result funcref) (table.get 0 (local.get 0)))
  (func (export "back") (param i32) (result i32) (call $back (local.get 0)))
  (func $sum (export "sum") (param i32) (result i32)
    (if (result i32) (local.get 0) (then (i32.add (local.get 0) (call $sum (i32.sub (local.get 0) (i32.const 1)))))
      (else (i32.const 0)))))
*/
const traps = Buffer.from(
  'AGFzbQEAAAABIgdgAX8Bf2AAAGACf38Bf2ABfgF+YAF8AX9gAX8AYAF/AXACDAEDZW52BGJhY2sAAAMKCQECAwQFAAYAAAQEAXAAAwUDAQABB0EJ' +
  'BHN0b3AAAQNkaXYAAgNyZW0AAwV0cnVuYwAEBGZpbGwABQhpbmRpcmVjdAAGA2dldAAHBGJhY2sACANzdW0ACQkIAQBBAAsCCQEKVAkDAAALBwAg' +
  'ACABbQsHAEIBIACCCwUAIACqCwsAQQFBASAA/AsACwkAQQQgABEAAAsGACAAJQALBgAgABAACxQAIAAEfyAAIABBAWsQCWoFQQALCw==',
  'base64',
);
let back = (n) => (n === 0 ? 0 : 1 + t.back(n - 1));
const t = instantiate(traps, { back: (n) => back(n) });
for (const step of [
  t.stop, () => t.div(1, 0), () => t.div(-(2 ** 31), -1), () => t.rem(0n), () => t.trunc(1e10), () => t.trunc(NaN),
  () => t.fill(65536), () => t.fill(-1), () => t.indirect(0), () => t.indirect(1), () => t.indirect(2),
  () => t.indirect(3), () => t.get(3), () => t.get(0) === t.sum, () => t.sum(-1), () => t.sum(8000), () => t.back(300),
  () => t.back(-1), () => t.back(3),
]) attempt(step);
back = () => { throw 'a string'; };
try { t.back(0); } catch (thrown) { console.log(thrown); }
back = () => { try { t.stop(); } catch { return t.sum(4); } };
console.log(t.back(0));

/*
(module
  (import "env" "look" (func $look))
  (memory (export "memory") 1)
  (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0)))
  (func (export "around") (result i32)
    (i32.store (i32.const 8) (i32.const 5)) (call $look)
    (i32.add (i32.load (i32.const 8)) (i32.load (i32.const 3000000)))))
*/
const growing = Buffer.from(
  'AGFzbQEAAAABDQNgAABgAX8Bf2AAAX8CDAEDZW52BGxvb2sAAAMDAgECBQMBAAEHGgMGbWVtb3J5AgAEZ3JvdwABBmFyb3VuZAACCiICBgAgAEAA' +
  'CxkAQQhBBTYCABAAQQgoAgBBwI23ASgCAGoL',
  'base64',
);
const [a, b] = [0, 1].map(() => instantiate(growing, {
  look() {
    a.memory.grow(50);
    new Int32Array(a.memory.buffer)[750000] = 37;
  },
}));
console.log(a.around(), a.grow(65536), a.grow(-1));
const ballast = [];
for (let round = 0; round < 12; round++) { // Each memory has something behind it when it grows.
  for (const [mark, { memory, grow }] of [a, b].entries()) {
    const old = memory.buffer;
    const start = grow(round * 8) * 65536;
    const fresh = new Uint8Array(memory.buffer, start);
    if (!old.detached || fresh.includes(1) || fresh.includes(2)) console.log('wrong after round', round);
    fresh.fill(mark + 1);
    ballast.push(new Uint8Array(300_000).fill(9));
  }
}
const { createHash } = await import('node:crypto');
for (const { memory } of [a, b]) console.log(createHash('md5').update(new DataView(memory.buffer)).digest('hex'));

/*
(module
  (import "env" "memory" (memory 1 100 shared))
  (func (export "add") (param i32) (result i32) (i32.atomic.rmw.add (local.get 0) (i32.const 5)))
  (func (export "wait") (param i32 i32) (result i32)
    (memory.atomic.wait32 offset=4 (local.get 0) (local.get 1) (i64.const 1000)))
  (func (export "notify") (param i32) (result i32) (memory.atomic.notify (local.get 0) (i32.const 1))))
*/
const atomic = Buffer.from(
  'AGFzbQEAAAABDAJgAX8Bf2ACf38BfwIQAQNlbnYGbWVtb3J5AgMBZAMEAwABAAcXAwNhZGQAAAR3YWl0AAEGbm90aWZ5AAIKJQMKACAAQQX+HgIA' +
  'Cw0AIAAgAULoB/4BAgQLCgAgAEEB/gACAAs=',
  'base64',
);
const shared = new WebAssembly.Memory({ initial: 1, maximum: 100, shared: true });
const s = instantiate(atomic, { memory: shared });
const before = shared.buffer;
ballast.push(new Uint8Array(4e6));
console.log(shared.grow(40), s.add(4), before instanceof SharedArrayBuffer);
console.log(before.byteLength, shared.buffer.byteLength);
console.log(new Int32Array(before)[1], Atomics.load(new Int32Array(shared.buffer), 1), s.wait(0, 5), s.wait(0, 6));
for (const step of [() => s.notify(4), () => s.add(1), () => s.wait(-4, 0)]) attempt(step);

/*
(module
  (import "env" "log" (func $log (param i32)))
  (memory (export "memory") 1) (table (export "table") 4 funcref) (table $things (export "things") 1 externref)
  (global (export "count") (mut i32) (i32.const 100)) (global (export "base") i32 (i32.const 2))
  (global (export "chosen") funcref (ref.func $hidden))
  (global $kept (mut externref) (ref.null extern))
  (elem $later func $hidden $log)
  (func $hidden (result i32) (i32.const 11))
  (func (export "run") (param i32) (result i32) (call_indirect (result i32) (local.get 0)))
  (func (export "load") (table.init 0 $later (i32.const 0) (i32.const 0) (i32.const 2)) (elem.drop $later))
  (func (export "reference") (result funcref) (ref.func $hidden))
  (func (export "swap") (param externref) (result externref) (global.get $kept) (global.set $kept (local.get 0)))
  (func (export "push") (param externref) (result i32) (table.grow $things (local.get 0) (i32.const 1))))
*/
const library = Buffer.from(
  'AGFzbQEAAAABHwdgAX8AYAABf2ABfwF/YAAAYAABcGABbwFvYAFvAX8CCwEDZW52A2xvZwAAAwcGAQIDBAUGBAcCcAAEbwABBQMBAAEGFgR/AUHk' +
  'AAt/AEECC3AA0gELbwHQbwsHWgsGbWVtb3J5AgAFdGFibGUBAAZ0aGluZ3MBAQVjb3VudAMABGJhc2UDAQZjaG9zZW4DAgNydW4AAgRsb2FkAAMJ' +
  'cmVmZXJlbmNlAAQEc3dhcAAFBHB1c2gABgkGAQEAAgEACjYGBABBCwsHACAAEQEACw8AQQBBAEEC/AwAAPwNAAsEANIBCwgAIwMgACQDCwkAIABB' +
  'AfwPAQs=',
  'base64',
);
/*
(module
  (import "env" "memory" (memory 1)) (import "env" "table" (table 1 funcref))
  (import "env" "count" (global $count (mut i32))) (import "env" "base" (global $base i32))
  (import "env" "run" (func $run (param i32) (result i32)))
  (global (export "next") i32 (i32.add (global.get $base) (i32.const 1)))
  (data (global.get $base) "hi") (elem (global.get $base) $tick)
  (func $tick (export "tick") (result i32)
    (global.set $count (i32.add (global.get $count) (i32.const 1))) (global.get $count))
  (func $start (drop (call $run (global.get $base)))) (start $start) (export "run" (func $run)))
*/
const plugin = Buffer.from(
  'AGFzbQEAAAABDQNgAX8Bf2AAAX9gAAACQAUDZW52Bm1lbW9yeQIAAQNlbnYFdGFibGUBcAABA2VudgVjb3VudAN/AQNlbnYEYmFzZQN/AANlbnYD' +
  'cnVuAAADAwIBAgYJAX8AIwFBAWoLBxUDBG5leHQDAgR0aWNrAAEDcnVuAAAIAQIJBwEAIwELAQEKFQILACMAQQFqJAAjAAsHACMBEAAaCwsIAQAj' +
  'AQsCaGk=',
  'base64',
);
const l = instantiate(library, { log: console.log });
const p = instantiate(plugin, l);
console.log(l.count.value, l.run(2), p.next.value, l.table.get(2) === p.tick, p.run === l.run);
console.log(new Uint8Array(l.memory.buffer, 0, 5), l.reference() === l.chosen.value, l.chosen.value.name);
l.load();
console.log(l.table.get(0) === l.reference(), l.table.get(1)(42), l.table.get(1).name);
attempt(() => instantiate(plugin, { ...l, base: 3 }).next.value + l.run(3));
/* (module (memory 1) (data (i32.const 65535) "hi")) */
const outside = Buffer.from(
  'AGFzbQEAAAAFAwEAAQsKAQBB//8DCwJoaQ==',
  'base64',
);
/* (module (func $start unreachable) (start $start)) */
const failing = Buffer.from(
  'AGFzbQEAAAABBAFgAAADAgEACAEACgUBAwAACw==',
  'base64',
);
for (const step of [l.load, () => instantiate(plugin, { ...l, base: 4 }), () => instantiate(outside),
  () => instantiate(failing)]) {
  try { step(); } catch (error) { console.log(error.name); }
}

// External references outlive many others that come and go.
l.swap({ in: 'a global' });
console.log(l.push({ in: 'a table' }), l.things.length, l.things.get(0));
for (let i = 0; i < 10_000; i++) v.extern({ i });
console.log(l.swap(null), l.things.get(1));
