// What the operators of Readable call, in which order, and what becomes of their source.
const { Readable, PassThrough } = require('node:stream');

const turns = async (count) => {
  while (count-- > 0) await new Promise(setImmediate);
};
let seed = 3;
const random = (limit) => ((seed = (Math.imul(seed, 1103515245) + 12345) >>> 0) >>> 8) % limit;

async function trial(options, { failAt, breakAt, abortAt, sourceFailsAt, sourceTurns = 0, readerTurns = 0 }) {
  const log = [];
  const delays = Array.from({ length: 8 }, () => 1 + random(5));
  const source = Readable.from(
    (async function* () {
      for (let i = 0; i < 8; i++) {
        await turns(sourceTurns);
        if (i === sourceFailsAt) throw new Error('source');
        yield i;
      }
    })(),
  );
  const controller = new AbortController();
  const visit = async (i) => {
    log.push(`+${i}`);
    await turns(delays[i]);
    if (i === abortAt) controller.abort();
    if (i === failAt) throw new Error('visit');
    return i;
  };
  try {
    for await (const i of source.map(visit, { ...options, signal: controller.signal })) {
      log.push(`=${i}`);
      if (i === breakAt) break;
      await turns(readerTurns);
    }
  } catch (error) {
    log.push(error.message);
  }
  await turns(30);
  return `${log.join(' ')} destroyed=${source.destroyed}`;
}

(async () => {
  const plans = [{}, { readerTurns: 7 }, { sourceTurns: 7 }, { failAt: 3 }, { breakAt: 2 }, { abortAt: 4 }, { sourceFailsAt: 5, sourceTurns: 7 }];
  for (const options of [{}, { concurrency: 2 }, { concurrency: 3, highWaterMark: 0 }, { concurrency: 2, highWaterMark: 5 }]) {
    for (const plan of plans) console.log(JSON.stringify({ ...options, ...plan }), await trial(options, plan));
  }

  const log = [];
  const logged = (name, compute) => (x) => (log.push(name + x), compute(x));
  const chain = Readable.from([1, 2, 3, 4, 5]).map(logged('m', (x) => x * 3)).filter(logged('f', (x) => x % 2));
  await chain.flatMap(logged('p', (x) => [x, -x])).forEach(logged('e', Number));
  console.log(log.join(' '));
  console.log(await Readable.from([1, 2]).map(() => JSON.parse('')).toArray().catch((error) => error.name));

  // A result does not wait for a chunk that may never come.
  const open = new PassThrough({ objectMode: true });
  open.write(7);
  console.log(await open.find((x) => x === 7, { concurrency: 4 }));
})();
