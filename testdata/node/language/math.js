// Every function of Math. Each line is a digest of the results for one kind of seeded input.
const { createHash } = require('node:crypto');
const count = Number(process.argv[2] ?? 1500);

let seed = 20240229;
const word = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0);
const fraction = () => word() / 2 ** 32 + word() / 2 ** 64;
const signed = (x) => (word() & 0x10000 ? x : -x);
const view = new DataView(new ArrayBuffer(8));
function fromWords(upper, lower) {
  view.setUint32(0, upper);
  view.setUint32(4, lower);
  return view.getFloat64(0);
}

// Near these, a function changes from one formula to another.
const borders = [
  2 ** -55, 2 ** -54, 2 ** -29, 2 ** -28, 2 ** -27, 2 ** -26, 0.3, Math.LN2 / 2, 1 - Math.SQRT1_2, Math.SQRT2 - 1, 0.5,
  0.69, Math.SQRT1_2, 0.78125, Math.PI / 4, 1, 1.5 * Math.LN2, 1.38, Math.SQRT2, 1.42, 2, 3, (3 * Math.PI) / 4, 22,
  708.4, 709.7822265625, 709.782712893384, 710.4758600739439, 745.1332191019411, 2 ** 19 * Math.PI, 2 ** 28, 2 ** 53,
];
const kinds = {
  unit: () => signed(fraction()),
  tens: () => signed(fraction() * 30),
  hundreds: () => signed(fraction() * 750),
  integers: () => signed(word() >>> (8 + (word() >>> 28))),
  scaled: () => signed((1 + fraction()) * 2 ** ((word() >>> 25) - 64)),
  bits: () => fromWords(word(), word()),
  subnormal: () => fromWords(word() >>> 12, word()),
  borders() {
    view.setFloat64(0, borders[(word() >>> 8) % borders.length]);
    return signed(fromWords(view.getUint32(0) + (word() >>> 29) - 4, word() & 0x30000 ? word() : 0));
  },
  nearOne: () => 1 + signed(fraction() * 2 ** -(word() >>> 26)),
  quarterTurns: () => signed((1 + (word() >>> 26)) * (Math.PI / 2) + signed(fraction() * 2 ** -(word() >>> 26))),
};

// These agree with Node bit for bit. The last digit of the others can differ, so they are compared rounded.
const exact = ['acos', 'asin', 'atan', 'cbrt', 'expm1', 'hypot', 'sqrt', 'tanh'];
const rounded = (compute) => (x, y) => {
  const result = compute(x, y);
  return result && Number(result.toPrecision(9));
};
const comparable = (name) => (exact.includes(name) ? Math[name] : rounded(Math[name]));

function digest(compute) {
  const results = Float64Array.from({ length: count }, compute).map((x) => (Number.isNaN(x) ? -7 : x));
  return createHash('md5').update(results).digest('hex').slice(0, 8);
}

const unary = 'acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh';
const special = [0, -0, 1, -1, 0.5, -0.5, 2, -2, 3, -3, 1e308, -1e308, 5e-324, NaN, Infinity, -Infinity];
const show = (numbers) => numbers.map((x) => (Object.is(x, -0) ? '-0' : x)).join(' ');
for (const name of unary.split(' ')) {
  const compute = comparable(name);
  console.log(name, Object.values(kinds).map((next) => digest(() => compute(next()))).join(' '));
  console.log(name, show(special.map(compute)));
}
const binary = { atan2: comparable('atan2'), hypot: Math.hypot, pow: comparable('pow'), '**': rounded((x, y) => x ** y) };
for (const [name, compute] of Object.entries(binary)) {
  for (const [kind, first] of Object.entries(kinds)) {
    const seconds = [kinds.unit, kinds.hundreds, kinds.integers, kinds.scaled];
    console.log(name, kind, seconds.map((second) => digest(() => compute(first(), second()))).join(' '));
  }
  for (const x of special) console.log(name, show(special.map((y) => compute(x, y))));
}
console.log('powers of ten', digest((_, i) => 10 ** ((i % 450) - 328)));
console.log('powers of two', digest((_, i) => 2 ** (i * 1.5 - 1080)));
console.log('powers of integers', digest((_, i) => ((i % 50) - 10) ** (Math.floor(i / 50) % 11)));
console.log('squares', digest(() => kinds.bits() ** 2), 'roots', digest(() => kinds.bits() ** 0.5));
console.log([Math.E, '3', null, undefined].map(comparable('log')));
