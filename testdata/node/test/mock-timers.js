const { mock } = require('node:test');
const timers = require('node:timers');
const promises = require('node:timers/promises');
const clock = mock.timers;
const real = [setTimeout, Date, promises.setTimeout, AbortSignal.timeout];
const cases = {
  'not enabled': () => clock.tick(),
  'enabled twice': () => [clock.enable(), clock.enable()],
  'unknown api': () => clock.enable({ apis: ['x'] }),
  'bad start': () => clock.enable({ now: 'a' }),
  'negative step': () => [clock.enable(), clock.tick(-1)],
  date(log) {
    clock.enable({ apis: ['Date'], now: new Date(1000) });
    clock.tick(500);
    log(Date.now(), new Date(), new Date(5), Date(), new Date() instanceof Date, Date.UTC(1970, 0), Date.isMock);
    clock.setTime(7);
    log(Date.now(), setTimeout === real[0]);
  },
  order(log) {
    clock.enable();
    const note = (name) => log(`${name}@${Date.now()}`);
    setTimeout(note, 20, 'second');
    timers.setTimeout(note, 10, 'first');
    setTimeout(() => setTimeout(note, 5, 'nested'), 20);
    const interval = setInterval(note, 40, 'interval');
    setImmediate(note, 'immediate');
    clearTimeout(setTimeout(note, 1, 'cleared'));
    clearImmediate(setImmediate(note, 'cleared'));
    for (const step of [0, 100, 5, 15]) clock.tick(step);
    clearInterval(interval);
    clock.tick(100);
  },
  'interval that ends itself'(log) {
    clock.enable();
    let count = 0;
    const interval = setInterval(() => ++count === 3 && clearInterval(interval), 10).unref();
    clock.tick(1000);
    log(count);
  },
  'run all'(log) {
    clock.enable();
    setInterval(log, 30, 'interval');
    setTimeout(log, 100, 'last');
    clock.runAll();
    log(Date.now());
  },
  async promises(log) {
    clock.enable();
    const controller = new AbortController();
    const waits = [promises.setTimeout(10, 'slept'), promises.setImmediate('now'), promises.scheduler.wait(5)];
    const aborted = promises.setTimeout(99, 0, { signal: controller.signal }).catch((error) => error.code);
    const signal = AbortSignal.timeout(10);
    const ticks = promises.setInterval(4, 'tick');
    const next = ticks.next();
    clock.tick(10);
    controller.abort();
    log(await Promise.all([...waits, aborted]), signal.reason.name, (await next).value);
    await ticks.return();
  },
  property(log) {
    const settings = { level: 1 };
    const { mock: controls } = mock.property(settings, 'level', 2);
    log(settings.level);
    settings.level = 3;
    controls.mockImplementationOnce(9);
    log(settings.level, settings.level, controls.accesses.map(({ type, value }) => type + value));
    controls.restore();
    log(settings);
  },
  'missing property': () => mock.property({}, 'a'),
};
(async () => {
  for (const [name, body] of Object.entries(cases)) {
    const lines = [];
    try {
      await body((...values) => lines.push(...values));
    } catch (error) {
      lines.push(error.code, error.message);
    }
    mock.reset();
    console.log(name, lines);
  }
  console.log([setTimeout, Date, promises.setTimeout, AbortSignal.timeout].map((each, i) => each === real[i]));
})();
