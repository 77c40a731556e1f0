const { inspect } = require('util');
let seed = 20240229;
const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
const below = (n) => Math.floor(random() * n);
const pick = (list) => list[below(list.length)];
const times = (n, make) => Array.from({ length: n }, make);
class Point {}
const words = ['a', 'two words', "it's", '日本語', '👍🏽', 'é', 'line one is long enough\nline two '.repeat(3), '\x1b\ud800', ''];
const leaf = () => pick([below(1000), -0, random(), 12n, pick(words), null, undefined, true, Symbol('s'), new Date(0), /x/g, Point, leaf, new Number(1)]);
function value(depth) {
  if (depth === 0 || random() < 0.25) return leaf();
  const items = times(below(5), () => value(depth - 1));
  const pairs = items.map((item, i) => [pick(['id', 'a-b', 'longer_name', Symbol('k'), i]), item]);
  const record = (base) => Object.assign(base, Object.fromEntries(pairs));
  return pick([
    () => items,
    () => record({}),
    () => record(new Point()),
    () => record(Object.create(null)),
    () => record([1, , , 2]),
    () => new Map(pairs),
    () => new Set(items),
    () => new Map(pairs).entries(),
    () => Promise.resolve(items),
    () => times(below(40), () => below(10 ** below(6))),
    () => times(below(20), () => pick(words.slice(0, 6))),
    () => new Int16Array(below(12)),
    () => ((self) => Object.assign(self, { self }))(record({})),
  ])();
}
const settings = [{}, {}, {}, { depth: 0 }, { depth: null }, { compact: true }, { compact: false }, { compact: 1 }, { colors: true }, { sorted: true }, { breakLength: 40 }, { maxArrayLength: 7, maxStringLength: 4 }, { numericSeparator: true }];
for (let i = 0; i < 140; i++) console.log(inspect(value(3), pick(settings)));
