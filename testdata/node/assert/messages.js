const assert = require('assert');
let seed = 20240229;
const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
const below = (n) => Math.floor(random() * n);
const pick = (list) => list[below(list.length)];
const times = (n, make) => Array.from({ length: n }, make);
function attempt(fn) {
  try {
    console.log(fn());
  } catch (error) {
    console.log(error.name, error.code, JSON.stringify(error.message));
  }
}
const value = (depth) =>
  depth === 0
    ? pick([0, 1, '1', NaN, null, 'hello world', 'hello wurld'])
    : pick([(x) => x, (x) => ({ ...x }), (x) => new Set(x), (x) => new Map(x.entries()), (x) => x[0]])(times(below(4), () => value(depth - 1)));
const methods = ['equal', 'strictEqual', 'deepEqual', 'deepStrictEqual', 'notDeepEqual', 'notDeepStrictEqual', 'partialDeepStrictEqual'];
for (let i = 0; i < 150; i++) attempt(() => assert[pick(methods)](value(i % 3), value(i % 3)));
const fail = () => {
  throw Object.assign(new TypeError('bad'), { code: 1 });
};
for (const expected of [TypeError, RangeError, /x/, { code: 2, message: /b/ }, () => 1, 'bad', {}]) attempt(() => assert.throws(fail, expected));
attempt(() => assert.doesNotThrow(fail));
attempt(() => assert.strictEqual(1, 2, 'own'));
attempt(() => assert.ok([1].includes(2)));
attempt(() => assert(1 > 2));
attempt(() => assert.match('a', /b/));
attempt(() => assert.deepStrictEqual(times(20, (_, i) => i), times(20, (_, i) => (i === 12 ? 0 : i))));
assert.rejects(async () => {}).catch((error) => console.log(error.message));
