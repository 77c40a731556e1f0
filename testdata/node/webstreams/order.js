// The order in which sources, transformers, sinks and their users are called.
let seen = [];
const note = (...words) => void seen.push(words.join(':'));
const counter = (count, strategy) => {
  let n = 0;
  return new ReadableStream({
    start() { note('start'); },
    pull(c) { note('pull', c.desiredSize); if (n < count) c.enqueue(n++); else c.close(); },
    cancel(reason) { note('cancel', reason); },
  }, strategy);
};
const filled = () => new ReadableStream({ start(c) { for (const n of [1, 2, 3]) c.enqueue(n); c.close(); } });
const doubler = (failAt) => new TransformStream({
  transform(n, c) { note('transform', n); if (n === failAt) throw new Error('T'); c.enqueue(n * 2); },
  flush(c) { note('flush'); c.enqueue('last'); },
});
const sink = (failAt, strategy) => new WritableStream({
  write(n) { note('write', n); if (n === failAt) throw new Error('W'); },
  close() { note('close'); },
  abort(reason) { note('abort', reason); },
}, strategy);
const ticks = async (promise) => {
  let [n, done] = [0, false];
  promise.then(() => { done = true; });
  while (!done && n < 99) { await null; n++; }
  note(n);
};

const cases = {
  async reader() {
    const reader = counter(3).getReader();
    for (let r; !(r = await reader.read()).done;) note('got', r.value);
  },
  async iterate() { for await (const n of counter(4, { highWaterMark: 2 })) note('got', n); },
  async leave() { for await (const n of counter(9)) { note('got', n); if (n === 1) break; } },
  async from() { for await (const n of ReadableStream.from((function* () { note('a'); yield 1; note('b'); yield 2; })())) note(n); },
  pipe: () => counter(3).pipeTo(sink()),
  pipeRoomy: () => counter(5).pipeTo(sink(-1, { highWaterMark: 3 })),
  through: () => counter(3).pipeThrough(doubler()).pipeTo(sink()),
  throughFilled: () => filled().pipeThrough(doubler()).pipeThrough(doubler()).pipeTo(sink()),
  async throughIterate() { for await (const n of filled().pipeThrough(doubler())) note('got', n); },
  async throughReader() {
    const reader = counter(3).pipeThrough(doubler()).getReader();
    for (let r; !(r = await reader.read()).done;) note('got', r.value);
  },
  sinkFails: () => counter(9).pipeTo(sink(1)),
  transformFails: () => counter(9).pipeThrough(doubler(1)).pipeTo(sink()),
  tee: () => Promise.all(counter(2).tee().map(async (branch, i) => { for await (const n of branch) note(i, n); })),
  async writer() {
    const writer = sink(-1, { highWaterMark: 2 }).getWriter();
    for (const n of [1, 2, 3]) { await writer.ready; note(writer.desiredSize); writer.write(n).then(() => note('wrote', n)); }
    await writer.close();
  },
  async ticks() {
    await ticks(filled().getReader().read());
    await ticks(counter(1).getReader().read());
    await ticks(filled().values().next());
    await ticks(counter(1).cancel());
    await ticks(sink().getWriter().write(1));
    await ticks(sink().close());
    await ticks(sink().abort());
    await ticks(filled().pipeTo(sink()));
    await ticks(counter(0).pipeTo(sink()));
    await ticks(Array.fromAsync(filled()));
    await ticks(Array.fromAsync(counter(3)));
    await ticks(doubler().writable.close());
  },
};

(async () => {
  for (const [name, run] of Object.entries(cases)) {
    seen = [];
    await run().then(() => note('done'), (e) => note('failed', e.message));
    await new Promise(setImmediate);
    console.log(name, seen.join(' '));
  }
})();
