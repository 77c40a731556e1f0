const vm = require('node:vm');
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
show(
  () => { const box = { x: 2 }; vm.createContext(box); return [vm.runInContext('x += 40; var y = 17; let z = 1; function f() {} w = 3; x', box), Object.entries(box).sort(), vm.runInContext('z + y', box)]; },
  () => vm.runInNewContext('[typeof require, typeof process, typeof console, typeof setTimeout, typeof URL, typeof Atomics, typeof Intl, typeof WebAssembly].join()'),
  () => { const made = vm.runInNewContext('({ list: [1], date: new Date(0), map: new Map([[1, 2]]) })'); return [made, made.list instanceof Array, Array.isArray(made.list)]; },
  () => vm.runInNewContext('while (true);', {}, { timeout: 5 }),
  () => vm.runInNewContext('try { while (true); } catch {}', {}, { timeout: 5 }),
  () => { try { vm.runInNewContext('missing'); } catch (error) { return [error.name, error.message, error instanceof Error]; } },
  () => { try { vm.runInNewContext('throw new Error("x")', {}, { filename: 'mine.js', lineOffset: 10 }); } catch (error) { return /at mine\.js:\d+/.exec(error.stack)?.[0]; } },
  () => new vm.Script('let let'),
  () => { const script = new vm.Script('count++'); const box = vm.createContext({ count: 0 }); script.runInContext(box); script.runInContext(box); return [box, script]; },
  () => { globalThis.shared = 1; const local = 1; return vm.runInThisContext('shared + typeof local'); },
  () => vm.compileFunction('return a + b + c', ['a', 'b'], { contextExtensions: [{ c: 3 }] })(1, 2),
  async () => { const box = { setTimeout }; await vm.runInNewContext('(async () => { await new Promise((r) => setTimeout(r)); globalThis.result = 5; })()', box); return box.result; },
  () => { const box = vm.createContext({}); const read = vm.runInContext('var n = 0; () => [++n, typeof later].join()', box); box.later = 1; return read(); },
  () => { const box = vm.createContext({ n: 1 }); vm.runInContext('var n; function bump() { n++; }', box); box.bump(); box.n *= 10; box.bump(); return box.n; },
  () => { const box = { module: { exports: {} } }; vm.runInNewContext('module.exports = { a: this === globalThis }', box); return box.module.exports; },
  () => vm.runInNewContext('a + b', Object.create({ a: 1 }, { b: { value: 2 } })),
  () => vm.runInNewContext('Object.keys(globalThis).join()', { a: 1 }),
  () => vm.runInNewContext('"use strict"; a = 2', Object.freeze({ a: 1 })),
  () => vm.runInNewContext('[BigInt.asUintN(64, -1n), [1, 2].values().take(1).toArray(), (1234.5).toLocaleString(), typeof Math.sumPrecise].join()'),
  () => [vm.isContext({}), vm.isContext(vm.createContext())], () => vm.runInContext('1', {}),
);
