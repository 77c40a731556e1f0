import { AsyncLocalStorage } from 'node:async_hooks';

const storage = new AsyncLocalStorage();
const query = (name) => ({
  name,
  then(resolve) {
    console.log(this.name, storage.getStore());
    setImmediate(() => resolve(storage.getStore()));
  },
});
for (const id of [1, 2]) {
  await storage.run(id, async () => {
    console.log(await query('awaited'));
    console.log(await (async () => query('returned'))());
    console.log(await Promise.all([query('all'), Promise.resolve().then(() => query('chained'))]));
    await Promise.resolve({ then() { throw new Error(`thrown ${storage.getStore()}`); } }).catch((error) => console.log(error.message));
  });
}
await query('outside');

// A handler's context ends with its job.
const unbound = Promise.withResolvers();
const done = unbound.promise.then(() => console.log('unbound', storage.getStore()));
storage.run(3, () => Promise.resolve().then(() => { unbound.resolve(); setImmediate(() => console.log('bound', storage.getStore())); }));
await done;
console.log('after', storage.getStore());
