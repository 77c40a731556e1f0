const { setTimeout: sleep, setImmediate: immediate, setInterval: every, scheduler } = require('node:timers/promises');
const { promisify } = require('node:util');
const scenes = {
  phases(log) {
    setTimeout(() => { log('timeout'); process.nextTick(log, 'tick in timeout'); Promise.resolve('job in timeout').then(log); setImmediate(log, 'immediate in timeout'); }, 1);
    setTimeout(log, 1, 'second timeout');
    for (const start = performance.now(); performance.now() < start + 2; );
    queueMicrotask(() => { log('microtask'); process.nextTick(log, 'tick in microtask'); queueMicrotask(() => log('inner microtask')); });
    process.nextTick(() => { log('tick'); process.nextTick(log, 'inner tick'); });
  },
  immediates(log) {
    setImmediate(() => { log(1); setImmediate(log, 4); process.nextTick(log, 2); clearImmediate(cleared); });
    const cleared = setImmediate(log, 'cleared');
    setImmediate(log, 3);
  },
  delays(log) { for (const delay of [1, 0, undefined, '1', 1.9, null, '8', 12]) setTimeout(log, delay, String(delay)); },
  jobs(log) {
    const count = async () => { for (let i = 0; i < 9; i++) log(await i); };
    count();
    (async () => Promise.resolve('returned promise'))().then(log);
    (async () => await Promise.resolve('awaited'))().then(log);
    (async () => await { then: (resolve) => resolve('thenable') })().then(log);
    Promise.resolve('finally').finally(() => {}).then(log);
    Promise.reject('rejected finally').finally(() => {}).catch(log);
    Promise.all(['all', Promise.resolve()]).then(log);
    Promise.allSettled([Promise.reject()]).then(() => log('settled'));
    Promise.any([Promise.reject(), 'any']).then(log);
    Promise.race([new Promise(() => {}), 'race']).then(log);
    Promise.try(() => 'try').then(log);
    Array.fromAsync((async function* () { yield 'fromGenerator'; })(), (x) => x).then(log);
  },
  generators(log) {
    (async () => { for (let i = 0; i < 14; i++) log(await i); })();
    async function* inner() { yield 'a'; return 'b'; }
    async function* outer() { yield yield* inner(); yield* ['c']; }
    const it = outer();
    for (let i = 0; i < 4; i++) it.next().then(({ value }) => log(`got ${value}`));
    inner().return('early').then(({ value }) => log(value));
    const started = inner();
    started.next();
    started.return('started').then(({ value }) => log(value));
    inner().throw('thrown').catch(log);
  },
  interval(log) {
    let n = 0;
    const { promise, resolve } = Promise.withResolvers();
    const timer = setInterval(function () { log(`${++n} ${this === timer}`); if (n === 3) resolve(clearInterval(+timer)); }, 1);
    return promise;
  },
  async promises(log) {
    log(await sleep(1, 'slept'), await immediate('at once'), await scheduler.wait(1), await promisify(setTimeout)(1, 'promisified'));
    let n = 0;
    for await (const value of every(1, 'beat')) if (log(value) && ++n === 2) break;
    await sleep(1e6, 0, { signal: AbortSignal.timeout(1) }).catch((error) => log(error.name, error.code, error.message, error.cause.name));
    await sleep('1').catch((error) => log(error.code));
    await Promise.any([Promise.reject(1)]).catch((error) => log(error.name, error.message, error.errors));
  },
  async rejections(log) {
    process.on('unhandledRejection', (reason) => log(`unhandled ${reason}`));
    process.on('rejectionHandled', () => log('handled late'));
    const soon = Promise.reject('soon'), late = Promise.reject('late');
    process.nextTick(() => soon.catch(() => {}));
    Promise.reject('chained').then(() => {});
    Promise.all([Promise.reject('first'), Promise.reject('second')]);
    (async () => { try { await Promise.reject('caught'); } catch {} })();
    (async () => { throw 'async'; })();
    log(await immediate('immediate'));
    late.catch(() => log('catch'));
  },
  exceptions(log) {
    process.on('uncaughtException', (error, origin) => log(`${error.message} ${origin}`));
    process.nextTick(() => { throw new Error('tick'); });
    queueMicrotask(() => { throw new Error('microtask'); });
    queueMicrotask(() => log('next microtask'));
    setTimeout(() => { throw new Error('timer'); }, 3);
    setTimeout(log, 3, 'next timer');
  },
};
(async () => {
  for (const [name, scene] of Object.entries(scenes)) {
    const seen = [];
    await new Promise((resolve) => setImmediate(() => resolve(scene((...values) => seen.push(values.join(' '))))));
    await sleep(25);
    await immediate();
    await immediate();
    console.log(`${name}: ${seen.join(', ')}`);
  }
  const timer = setTimeout(() => console.log('never'), 1e6).unref();
  console.log(typeof timer, timer.constructor.name, timer.hasRef(), timer.refresh() === timer, typeof +timer);
  process.once('beforeExit', (code) => setTimeout(() => console.log('revived', code)));
  process.on('exit', (code) => { console.log('exit', code); setTimeout(() => console.log('never')); Promise.resolve().then(() => console.log('job at exit')); });
})();
