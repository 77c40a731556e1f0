// Array.fromAsync gives Node's values, after Node's number of promise jobs.
async function measure(start) {
  let jobs = 0;
  let counting = true;
  const count = () => counting && Promise.resolve(jobs++).then(count);
  count();
  const result = await start().catch((error) => error.name);
  counting = false;
  return [jobs, result];
}
const sources = {
  empty: [],
  three: [1, Promise.resolve(2), 3],
  text: 'a😀',
  'array-like': { length: 2, 0: 1, 1: Promise.resolve(2) },
  asynchronous: {
    async *[Symbol.asyncIterator]() {
      yield* [1, 2];
    },
  },
};
const mappers = [undefined, (value, index) => [value, index].join(), () => null.x];
for (const [name, source] of Object.entries(sources)) {
  for (const mapper of mappers) console.log(name, ...(await measure(() => Array.fromAsync(source, mapper))));
}
class List extends Array {}
console.log(await List.fromAsync([1]), await Array.fromAsync.call(Object, [1]), await Array.fromAsync.call(() => {}, [1]));
console.log(await Array.fromAsync([1], function () { return this.n; }, { n: 5 }), Array.fromAsync.length);
for (const args of [[], [null], [[], 1]]) console.log(await Array.fromAsync(...args).catch((error) => error.name));
