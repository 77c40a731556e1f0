const bytes = (...chunks) => new ReadableStream({ type: 'bytes', start(c) { for (const b of chunks) c.enqueue(Uint8Array.from(b)); c.close(); } });
const all = (stream) => Array.fromAsync(stream);

const cases = {
  exports: () => Object.keys(require('node:stream/web')).join(),
  shown: () => [new ReadableStream().getReader(), new WritableStream().getWriter(), new TransformStream(), new TextDecoderStream(), new CountQueuingStrategy({ highWaterMark: 2 })],
  results: async () => { const r = ReadableStream.from([1]).getReader(); const i = ReadableStream.from([1]).values(); return [await r.read(), await r.read(), await i.next(), await i.next()]; },
  locked() { const s = new ReadableStream(); s.getReader(); s.getReader(); },
  lockedCancel() { const s = new ReadableStream(); s.getReader(); return s.cancel(); },
  lockedPipe() { const s = new ReadableStream(); s.getReader(); return s.pipeTo(new WritableStream()); },
  released() { const r = new ReadableStream().getReader(); const read = r.read(); r.releaseLock(); return read; },
  detached() { const r = new ReadableStream().getReader(); r.releaseLock(); return r.read(); },
  async leftLoop() { const s = ReadableStream.from([1, 2]); for await (const _ of s) break; return s.locked; },
  closedTwice: () => new ReadableStream({ start(c) { c.close(); c.enqueue(1); } }),
  badType: () => new ReadableStream({ type: 'x' }),
  badMark: () => new ReadableStream({}, { highWaterMark: -1 }),
  badFrom: () => ReadableStream.from(1),
  badTarget: () => new ReadableStream().pipeTo({}),
  notBytes: () => new ReadableStream().getReader({ mode: 'byob' }),
  errored: () => all(new ReadableStream({ pull(c) { c.error(new RangeError('source')); } })),
  async afterClose() { const w = new WritableStream().getWriter(); await w.close(); return w.write(1); },
  async aborted() { const w = new WritableStream().getWriter(); await w.abort(new Error('why')); return w.write(1); },
  pipeAborted: () => new ReadableStream().pipeTo(new WritableStream(), { signal: AbortSignal.abort() }),
  terminate: () => all(ReadableStream.from([1, 2, 3]).pipeThrough(new TransformStream({ transform(n, c) { c.enqueue(n); if (n === 2) c.terminate(); } }))),
  async teeCancel() {
    let reason;
    const [a, b] = new ReadableStream({ cancel(r) { reason = r; } }).tee();
    await Promise.all([a.cancel('a'), b.cancel('b')]);
    return reason;
  },
  sized() {
    let size;
    new ReadableStream({ start(c) { c.enqueue(new Uint8Array(3)); size = c.desiredSize; } }, new ByteLengthQueuingStrategy({ highWaterMark: 8 }));
    return size;
  },
  async byob() {
    const reader = bytes([1, 2, 3], [4, 5, 6, 7]).getReader({ mode: 'byob' });
    const first = new Uint8Array(2);
    return [await reader.read(first), first.length, await reader.read(new Uint16Array(4)), await reader.read(new Uint8Array(4)), await reader.read(new Uint8Array(4))];
  },
  async respond() {
    let n = 0;
    const source = { type: 'bytes', autoAllocateChunkSize: 4, pull(c) {
      if (n === 3) { c.close(); c.byobRequest.respond(0); return; }
      c.byobRequest.view[0] = ++n;
      c.byobRequest.respond(1);
    } };
    const stream = new ReadableStream(source);
    const reader = stream.getReader({ mode: 'byob' });
    const first = await reader.read(new Uint8Array(8), { min: 2 });
    reader.releaseLock();
    return [first, await all(stream)];
  },
  teeBytes: () => Promise.all(bytes([1], [2]).tee().map(all)),
  text: () => all(ReadableStream.from(['a\ud83d', '\ude00', '\ud83d']).pipeThrough(new TextEncoderStream()).pipeThrough(new TextDecoderStream())),
  async blob() {
    const blob = new Blob(['hé', new Uint8Array([33]), new Blob(['x']), 12], { type: 'Text/Plain' });
    return [blob, await blob.text(), await blob.slice(1, -2, 'a/b').bytes(), blob.slice(4, 2), await all(blob.stream()), await new Blob(['\ufeffa']).text(), `${blob}`];
  },
  badBlob: () => new Blob('text'),
  file: () => [new File(['a'], 'a.txt', { type: 'text/plain', lastModified: 5 }), new File([], 'b') instanceof Blob],
  badFile: () => new File([]),
};

(async () => {
  for (const [name, run] of Object.entries(cases)) {
    try { console.log(name, await run()); } catch (e) { console.log(name, 'threw', e.name, e.code, e.message); }
  }
})();
