// Seeded random uses of streams. Each prints a digest of everything it saw, with the tick it saw it in.
const { Readable, Writable, Transform, PassThrough, pipeline, finished } = require('node:stream');
let seed = 0;
const random = (n) => { seed = (Math.imul(seed, 1103515245) + 12345) >>> 0; return (seed >>> 16) % n; };
const pick = (...values) => values[random(values.length)];
const immediate = () => new Promise(setImmediate);

async function scenario(number) {
  seed = number * 7919;
  const seen = [];
  let tick = 0;
  const note = (...words) => seen.push(`${tick}:${words.map((w) => (w instanceof Error ? (w.code ?? w.message) : String(w))).join(',')}`);
  const count = () => { if (++tick < 30) process.nextTick(count); };
  process.nextTick(count);
  const pace = () => pick((f) => f(), (f) => f(), process.nextTick, queueMicrotask);
  const watch = (name, stream) => {
    for (const event of ['end', 'finish', 'close', 'error', 'drain', 'pause', 'resume', 'unpipe']) {
      stream.on(event, (e) => note(name, event, event === 'error' ? e : ''));
    }
    if (random(3) === 0) finished(stream, (e) => note(name, 'finished', e));
    return stream;
  };
  const common = (name) => {
    const wait = pace();
    return {
      highWaterMark: pick(1, 2, 5, 100), objectMode: random(3) === 0, autoDestroy: random(8) > 0,
      ...(random(5) === 0 && { construct(done) { note(name, 'construct'); wait(done); } }),
      ...(random(4) === 0 && { destroy(e, done) { note(name, 'destroy', e); wait(() => done(e)); } }),
    };
  };
  const source = () => {
    let left = random(5);
    if (random(4) === 0) return watch('r', Readable.from(['a', 'bc', 'd'].slice(0, left)));
    const [wait, fails] = [pace(), random(7) === 0];
    return watch('r', new Readable({ ...common('r'), encoding: pick(undefined, undefined, 'utf8'), read() {
      note('read');
      wait(() => (left-- > 0 ? note(this.push(`c${left}`)) : fails ? this.destroy(new Error('R')) : this.push(null)));
    } }));
  };
  const sink = () => {
    let failAt = pick(-1, -1, -1, -1, 0, 2);
    const wait = pace();
    return watch('w', new Writable({ ...common('w'),
      write(chunk, _, done) { note('write', chunk); const e = failAt-- === 0 ? new Error('W') : null; wait(() => done(e)); },
      ...(random(3) === 0 && { writev(chunks, done) { note('writev', chunks.length); wait(done); } }),
      ...(random(3) === 0 && { final(done) { note('final'); wait(done); } }),
    }));
  };
  const middle = () => {
    if (random(3) === 0) return watch('p', new PassThrough(common('p')));
    let failAt = pick(-1, -1, -1, -1, 1);
    const wait = pace();
    return watch('t', new Transform({ ...common('t'),
      transform(chunk, _, done) { note('transform', chunk); const e = failAt-- === 0 ? new Error('T') : null; wait(() => done(e, `<${chunk}>`)); },
      ...(random(2) === 0 && { flush(done) { note('flush'); wait(() => done(null, '!')); } }),
    }));
  };
  const perform = (actions) => {
    for (let i = 0; i < 7; i++) pace()(pick(...actions));
  };
  const writes = (w) => [
    () => note(w.write('xy')), () => note(w.write('z', (e) => note('written', e))), () => note(w.write('abc')),
    () => w.cork(), () => w.uncork(), () => note(w.writableLength, w.writable, w.writableNeedDrain),
    pick(() => w.end(), () => w.end('e', (e) => note('ended', e)), () => w.destroy(), () => w.destroy(new Error('D'))),
  ];
  const reads = (r) => [
    () => note(r.read()), () => note(r.read(3)), () => r.pause(), () => r.resume(),
    () => r.on('data', (c) => note('data', c)), () => r.once('readable', () => note('readable', r.read())),
    () => note(r.readableLength, r.readableFlowing, r.isPaused()), pick(() => r.unshift('u'), () => r.destroy(), () => {}),
  ];
  const done = (e) => note('done', e);
  [
    () => source().pipe(sink()),
    () => source().pipe(middle()).pipe(sink()),
    () => pipeline(source(), middle(), sink(), done),
    () => perform(writes(sink())),
    () => perform(reads(source())),
    () => { const m = middle(); perform([...writes(m), ...reads(m)]); },
    () => { const r = source(); r.pipe(sink()); r.pipe(sink()); },
    () => pipeline(source(), async function* (chunks) { for await (const c of chunks) yield `[${c}]`; }, sink(), done),
    async () => { try { for await (const c of source()) { note(c); if (random(4) === 0) break; } done(); } catch (e) { done(e); } },
  ][number % 9]();
  await immediate();
  const text = seen.join(' ');
  let digest = 0;
  for (let i = 0; i < text.length; i++) digest = (Math.imul(digest, 31) + text.charCodeAt(i)) >>> 0;
  console.log(number, process.env.VERBOSE ? text : digest.toString(36));
}

(async () => {
  for (let i = 0; i < (process.env.VERBOSE ? 3000 : 180); i++) {
    await immediate();
    await scenario(i);
  }
})();
