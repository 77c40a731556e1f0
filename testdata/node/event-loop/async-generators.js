// Seeded sequences of next, return and throw on async generators. Each promise must settle as it does in Node, after
// the same number of promise jobs.
let seed = 7;
const below = (limit) => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) >>> 8) % limit;
const endless = (extra) => ({ [Symbol.asyncIterator]: () => ({ next: async () => ({ value: 0 }), ...extra }) });
const generators = {
  async *empty() {},
  async *plain() { yield 1; yield Promise.resolve(2); return 3; },
  async *failing() { yield 1; throw 'thrown'; },
  async *rejecting() { yield Promise.reject('rejected'); yield 2; },
  async *guarded() { try { yield 1; yield 2; } finally { await null; yield 'finally'; } },
  async *catching() { for (;;) try { yield 1; } catch (error) { yield `caught ${error}`; } },
  async *overArray() { return yield* [1, Promise.resolve(2)]; },
  async *overPlain() { yield* (function* () { try { yield 1; } finally { yield 2; } })(); },
  async *overAsync() { try { yield* generators.guarded(); } finally { await null; } },
  async *overBare() { yield* endless(); },
  async *overClosable() { yield* endless({ return: (value) => ({ value, done: true }) }); },
  async *looping() { for await (const item of generators.plain()) yield item; },
};
const calls = [
  (it) => it.next(), (it) => it.next(), (it) => it.next(), (it) => it.return('returned'),
  (it) => it.return(Promise.resolve('promised')), (it) => it.return(Promise.reject('refused')), (it) => it.throw('sent'),
];
for (const [name, start] of Object.entries(generators)) {
  for (let round = 0; round < 12; round++) {
    const iterator = start();
    const log = [];
    let job;
    for (job = 0; job < 60; job++) {
      for (let count = job % 9 === 0 && job < 20 ? below(4) : 0; count > 0; count--) {
        const which = below(calls.length);
        // V8 departs from the specification when such a reason meets an iterator that has no throw method.
        if (which === 5 && /overArray|overBare|overClosable/.test(name)) continue;
        calls[which](iterator).then(
          ({ value, done }) => log.push(`${which}@${job}:${value}${done ? '.' : ''}`),
          (error) => log.push(`${which}@${job}!${error.name ?? error}`),
        );
      }
      await null;
    }
    console.log(name, log.join(' '));
  }
}

const shared = generators.plain();
const worker = async () => (await Array.fromAsync({ [Symbol.asyncIterator]: () => shared })).length;
console.log(await Promise.all(Array.from({ length: 8 }, worker)));
const ended = generators.plain();
console.log((await Promise.all(Array.from({ length: 20000 }, () => ended.next()))).length);
