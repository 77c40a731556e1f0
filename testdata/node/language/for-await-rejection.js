// A plain iterator is closed when `for await` or `yield*` finds that one of its values rejects.
const source = (log, result, close) => ({
  [Symbol.iterator]: () => ({ next: () => result, throw: () => result, return: close && (() => close(log)) }),
});
const rejected = () => Promise.reject(new Error('value'));
const closing = (log) => (log.push('closed'), {});
const failing = (log) => {
  log.push('closed');
  throw new Error('return');
};
const unreadable = () => Object.defineProperty(Promise.resolve(), 'constructor', { get: () => failing([]) });
function* guarded(log) {
  try {
    yield 1;
    yield rejected();
    log.push('resumed');
  } finally {
    log.push('finally');
  }
}

const sources = {
  generator: guarded,
  iterator: (log) => source(log, { value: rejected() }, closing),
  'failing return': (log) => source(log, { value: rejected() }, failing),
  'no return': (log) => source(log, { value: rejected() }),
  'already done': (log) => source(log, { value: rejected(), done: true }, closing),
  'unreadable promise': (log) => source(log, { value: unreadable() }, closing),
};
async function loop(items, log) {
  for await (const item of items) log.push(item);
}
async function* delegate(items) {
  yield* items;
}
for (const [name, create] of Object.entries(sources)) {
  for (const wrap of [(items) => items, delegate]) {
    const log = [];
    await loop(wrap(create(log)), log).catch((error) => log.push(error.message));
    console.log(name, log);
  }
}

const log = [];
await Array.fromAsync(guarded(log)).catch((error) => log.push(error.message));
console.log(log);
