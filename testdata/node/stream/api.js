const stream = require('node:stream');
const consumers = require('node:stream/consumers');
const util = require('node:util');
const { Readable, Writable, Duplex, Transform, PassThrough, promises: { pipeline, finished } } = stream;
const upper = () => new Transform({ transform: (c, _, done) => done(null, String(c).toUpperCase()) });
const collect = (into) => new Writable({ objectMode: true, write(c, _, done) { into.push(c); done(); } });
const numbers = () => Readable.from([1, 2, 3, 4, 5]);
const closed = (s) => new Promise((resolve, reject) => s.on('error', reject).on('close', resolve));

const cases = {
  exports: () => Object.keys(stream).join(),
  kinds: () => [new Duplex() instanceof Writable, new PassThrough() instanceof stream, Readable() instanceof Readable],
  operators: () => numbers().filter((n) => n % 2).map(async (n) => n * 2, { concurrency: 2 }).flatMap((n) => [n, -n]).drop(1).take(3).toArray(),
  async folds() {
    return [await numbers().reduce((a, b) => a + b), await numbers().some((n) => n > 4), await numbers().every((n) => n > 4), await numbers().find((n) => n > 2)];
  },
  async laziness() {
    const seen = [];
    await numbers().map((n) => { seen.push(`m${n}`); return n; }).filter((n) => seen.push(`f${n}`)).forEach((n) => seen.push(`e${n}`));
    return seen.join();
  },
  emptyReduce: () => Readable.from([]).reduce((a) => a),
  failingMap: () => numbers().map(() => { throw new Error('in map'); }).toArray(),
  nullValue: () => Readable.from([null]).toArray(),
  notIterable: () => Readable.from(1),
  compose: () => stream.compose(upper(), async function* (s) { for await (const c of s) yield `${c}!`; }).end('a').toArray(),
  composeMethod: () => Readable.from(['a', 'b']).compose(upper()).toArray(),
  async composeSink() {
    const got = [];
    await pipeline(Readable.from(['a']), stream.compose(upper(), async (s) => { for await (const c of s) got.push(`${c}`); }));
    return got;
  },
  composeFailure: () => stream.compose(upper(), async function* () { throw new Error('inner'); }).end('a').toArray(),
  duplexFrom: async () => [await Duplex.from(Promise.resolve('p')).toArray(), await Duplex.from({ readable: numbers() }).toArray(), await Duplex.from('s').toArray()],
  async pair() {
    const [a, b] = stream.duplexPair();
    a.end('ping');
    return consumers.text(b);
  },
  pipelineValue: () => pipeline(['a', 'b'], upper(), async (s) => (await Array.fromAsync(s)).join('')),
  pipelineAbort() {
    const controller = new AbortController();
    setImmediate(() => controller.abort());
    return pipeline(new Readable({ read() {} }), collect([]), { signal: controller.signal });
  },
  pipelineAborted: () => pipeline(numbers(), collect([]), { signal: AbortSignal.abort() }),
  async pipelineOpen() {
    const sink = collect([]);
    await pipeline(numbers(), sink, { end: false });
    return sink.writableEnded;
  },
  async pipelineStdout() { await pipeline(Readable.from(['to stdout\n']), process.stdout, { end: false }); },
  pipelineShort: () => pipeline(numbers()),
  pipelineNoCallback: () => stream.pipeline(numbers(), collect([])),
  pipelineBadStage: () => pipeline(numbers(), () => 1, collect([])),
  promisified: () => util.promisify(stream.pipeline)(numbers(), collect([])),
  premature: () => finished(new PassThrough().destroy()),
  signal: () => stream.addAbortSignal(AbortSignal.abort(), new PassThrough()).toArray(),
  noRead: () => new Readable().toArray(),
  noWrite: () => new Writable().write('a'),
  badChunk: () => new PassThrough().write({}),
  nullChunk: () => new PassThrough().write(null),
  badEncoding: () => new PassThrough().write('a', 'nope'),
  badMark: () => new Readable({ highWaterMark: -1 }),
  afterEnd() { const s = new PassThrough().end(); s.write('a'); return closed(s); },
  async splitCharacter() {
    const s = new PassThrough({ encoding: 'utf8' });
    for (const byte of Buffer.from('é€')) s.write(Buffer.of(byte));
    return s.end().toArray();
  },
  async oldStyle() {
    function Counter() { Readable.call(this, { objectMode: true }); this.n = 0; }
    util.inherits(Counter, Readable);
    Counter.prototype._read = function () { this.push(this.n < 2 ? this.n++ : null); };
    const legacy = new stream.Stream();
    setImmediate(() => { legacy.emit('data', 'old'); legacy.emit('end'); });
    return [await consumers.text(legacy.pipe(new PassThrough())), await new Counter().toArray()];
  },
  consumers: async () => [await consumers.json(Readable.from(['{"a"', Buffer.from(':1}')])), await consumers.buffer(Readable.from('x')), await consumers.blob(Readable.from('x'))],
  toWeb: () => Array.fromAsync(Readable.toWeb(Readable.from([Buffer.from('a')], { objectMode: false }))),
  fromWeb: () => Readable.fromWeb(new Blob(['a', 'b']).stream()).toArray().then(Buffer.concat),
  async writableWeb() {
    const got = [];
    await ReadableStream.from([1, 2]).pipeTo(Writable.toWeb(collect(got)));
    await pipeline(numbers(), Writable.fromWeb(new WritableStream({ write(n) { got.push(n); } }), { objectMode: true }));
    await pipeline(ReadableStream.from([6]), new TransformStream(), new WritableStream({ write(n) { got.push(n); } }));
    return got.join();
  },
  duplexWeb: () => consumers.text(ReadableStream.from(['a']).pipeThrough(Duplex.toWeb(upper()))),
  async status() {
    const s = numbers();
    const ask = () => [stream.isReadable(s), stream.isDisturbed(s), stream.isErrored(s), s.destroyed, s.readableAborted];
    const before = ask();
    for await (const _ of s.iterator({ destroyOnReturn: false })) break;
    const during = ask();
    await s[Symbol.asyncDispose]();
    return [before, during, ask()].join(' ');
  },
  endedWhileWriting: () => new Promise((resolve) => {
    const s = new (require('stream').Writable)({ write(_, __, done) { this.end(); done(); } });
    s.on('finish', () => resolve('finished')).write('a');
  }),
};

(async () => {
  for (const [name, run] of Object.entries(cases)) {
    try { console.log(name, await run()); } catch (e) { console.log(name, 'threw', e.name, e.code, e.message); }
  }
})();
