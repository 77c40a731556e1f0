// Each way of leaving a loop, against a counter of promise jobs.
let log, tick;
async function trace(name, run) {
  log = [];
  tick = 0;
  const clock = (async () => { for (; tick < 60; tick++) await null; })();
  await run().then((value) => note(`gave ${value}`), (error) => note(`threw ${error.name ?? error}`));
  await clock;
  console.log(`${name}: ${log.join(', ')}`);
}
const note = (text) => log.push(`${text}@${tick}`);
const custom = (close, next) => () => {
  let n = 0;
  return { [Symbol.asyncIterator]: () => ({ next: next ?? (async () => ({ value: ++n, done: n > 2 })), return: close }) };
};
const sources = {
  async *generator() { try { yield 1; yield 2; } finally { await null; await null; note('cleanup'); } },
  *plain() { try { yield Promise.resolve(1); yield 2; } finally { note('cleanup'); } },
  array: () => [1, Promise.resolve(2)],
  noReturn: custom(undefined),
  closes: custom(async () => (note('return'), {})),
  rejects: custom(() => Promise.reject('in return')),
  throws: custom(() => { throw 'in return'; }),
  primitive: custom(async () => 5),
  nextFails: custom(async () => (note('return'), {}), () => Promise.reject('in next')),
  nextPrimitive: custom(async () => (note('return'), {}), async () => 5),
};
const exits = {
  async end(source) { for await (const x of source()) note(x); },
  async break(source) { for await (const x of source()) { note(x); break; } note('after'); },
  async continue(source) { for await (const x of source()) { if (x === 1) continue; note(x); } },
  async return(source) { for await (const x of source()) return x; },
  async bare(source) { for await (const x of source()) return; },
  async throw(source) { try { for await (const x of source()) throw `body ${x}`; } finally { note('finally'); } },
  async binding(source) { for await (const [x] of source()) note(x); },
  async labelled(source) {
    outer: for (const i of [1, 2]) {
      for await (const x of source()) for await (const y of source()) for (const z of [0]) {
        try { if (i === 1) continue outer; break outer; } finally { note(x + y + z); }
      }
    }
    block: { for await (var v of source()) break block; }
    return v;
  },
  async nested(source) {
    for await (const x of source()) try { for await (const y of source()) switch (y) { case 1: return x + y; } } catch (e) { note('caught'); }
  },
  async inGenerator(source) {
    async function* wrap() { for await (const x of source()) { yield x; break; } note('after'); for await (const x of source()) yield x; }
    let count = 0;
    for await (const x of wrap()) if (note(x) && ++count === 2) break;
  },
};
for (const [exit, run] of Object.entries(exits)) {
  for (const [name, source] of Object.entries(sources)) await trace(`${exit} ${name}`, () => run(source));
}

async function* slow() { try { yield 1; } finally { await new Promise((resolve) => setTimeout(resolve, 1)); console.log('cleanup'); } }
for await (const x of slow()) break;
console.log('after the top-level loop');
await new (async () => {}).constructor('source', 'for await (const x of source()) return x')(slow);
console.log('after the constructed function');
