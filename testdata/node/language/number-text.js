// Every way from a number to text, on all powers of two, their neighbours, and seeded random doubles.
const { createHash } = require('node:crypto');
const util = require('node:util');
const count = Number(process.argv[2] ?? 1000);

let seed = 1066;
const word = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0);
const view = new DataView(new ArrayBuffer(8));
function neighbour(x, steps) {
  view.setFloat64(0, x);
  view.setBigInt64(0, view.getBigInt64(0) + BigInt(steps));
  return view.getFloat64(0);
}
function anyDouble() {
  view.setUint32(0, word());
  view.setUint32(4, word());
  return view.getFloat64(0);
}

const powers = Array.from({ length: 2098 }, (_, i) => 2 ** (i - 1074));
const tens = Array.from({ length: 632 }, (_, i) => Number(`1e${i - 323}`));
const sets = {
  powers,
  neighbours: [...powers.filter((_, i) => i % 4 === 0), ...tens].flatMap((x) => [neighbour(x, -1), -neighbour(x, 1)]),
  tens,
  random: Array.from({ length: count }, anyDouble),
  everyday: Array.from({ length: count }, () => (word() - 2 ** 31) / tens[323 + (word() >>> 28)]),
  ties: Array.from({ length: count }, () => (word() >>> 18) / 2 ** (word() >>> 29)),
};
const ways = {
  String,
  template: (x) => `${x}`,
  sum: (x) => `${'' + x}${x + ''}`,
  join: (x) => [x].join() + new Float64Array([x]),
  key: (x) => Object.keys({ [x]: 0 })[0],
  json: (x) => JSON.stringify([x]),
  format: (x) => util.format('%s %d', x, x),
  exponential: (x) => x.toExponential(),
  'exponential digits': (x, i) => x.toExponential(i % 25),
  precision: (x, i) => x.toPrecision((i % 100) + 1),
  fixed: (x, i) => x.toFixed(i % 7 === 0 ? i % 101 : i % 5),
  radix: (x, i) => (Math.abs(x) < 1e30 && Math.abs(x) > 1e-30 ? x.toString((i % 35) + 2) : ''),
  locale: (x, i) => (i % 8 === 0 ? x.toLocaleString('en-US', { maximumSignificantDigits: 21 }) : ''),
  'read back': (x) => [Number(`${x}`), parseFloat(`${x}`), JSON.parse(JSON.stringify(x))].map((y) => x === y),
};
for (const [way, print] of Object.entries(ways)) {
  const digest = (numbers) => createHash('md5').update(numbers.map(print).join(' ')).digest('hex').slice(0, 8);
  console.log(way, Object.values(sets).map(digest).join(' '));
}
console.log(2 ** -24, 2 ** 89, 1e21, 1e-7, 123456789012345680000, 0.000001, -0, 5e-324, (-0).toExponential());
console.log((100).toExponential(), (2 ** 53).toExponential(), (0.5).toExponential(), NaN.toExponential());
