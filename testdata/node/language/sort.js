// The comparator is asked what V8 asks it, so that even an inconsistent one gives the same order.
let seed = 1;
const random = () => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0) / 2 ** 32;
const mix = (hash, n) => (Math.imul(hash, 31) + n) >>> 0;
const shapes = {
  random: () => Math.floor(random() * 1000),
  few: () => Math.floor(random() * 4),
  saw: (_, i) => i % 97,
  descending: (_, i) => -(i >> 1),
  blocks: (_, i) => ((i >> 4) * 7919) % 31 * 16 + (i & 15),
  nearly: (_, i) => (random() < 0.03 ? Math.floor(random() * 500) : i),
};
const comparators = {
  difference: (a, b) => a - b,
  neverEqual: (a, b) => (a > b ? 1 : -1),
  boolean: (a, b) => a > b,
  shuffle: () => random() - 0.5,
  biased: () => random() - 0.9,
};
for (const [shape, make] of Object.entries(shapes)) {
  for (const [name, compare] of Object.entries(comparators)) {
    const hashes = [2, 7, 63, 64, 150, 700].map((length) => {
      let asked = 0;
      const items = Array.from({ length }, (_, id) => ({ id, key: make(_, id) }));
      items.sort((a, b) => ((asked = mix(mix(asked, a.id), b.id)), compare(a.key, b.key)));
      return items.reduce((hash, item) => mix(hash, item.id), asked);
    });
    console.log(shape, name, ...hashes);
  }
}
console.log([3, , undefined, 1, 2].sort((a, b) => `${a - b}`), [2, 1].toSorted(() => NaN), ['b', 'a'].sort(() => ({ valueOf: () => -1 })));
const kept = [3, 2, 1];
for (const compare of [() => { throw new Error('no'); }, () => 1n]) {
  try { kept.sort(compare); } catch (error) { console.log(error.name, kept); }
}
console.log([[3, 1], [2, 0]].sort((a, b) => a.sort((x, y) => x - y)[0] - b.sort((x, y) => x - y)[0]));
