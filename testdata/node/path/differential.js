const path = require('node:path');

let seed = 7;
const random = (n) => {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
};
const pick = (list) => list[random(list.length)];
const make = (starts, parts, separators) =>
  pick(starts) + Array.from({ length: random(4) }, () => pick(parts) + pick(separators)).join('') + pick(['', ...parts]);
const names = ['a', 'b', 'B', '..', '.', 'c.txt', '.rc', 'x.tar.gz', 'é f', 'dot.'];
const flavours = {
  posix: ['/base/dir', () => make(['', '', '/', '//', './'], names, ['/', '/', '//'])],
  win32: ['C:\\base', () => make(['', '\\', 'C:\\', 'c:/', 'C:', '\\\\host\\share\\'], names, ['\\', '/', '\\\\'])],
};
for (const [name, [base, next]] of Object.entries(flavours)) {
  const p = path[name];
  for (let i = 0; i < 110; i++) {
    const [a, b] = [next(), next()];
    const [from, to] = [p.resolve(base, a), p.resolve(base, b)];
    const single = [p.normalize(a), p.dirname(a), p.basename(a), p.basename(a, '.txt'), p.extname(a), p.isAbsolute(a)];
    const double = [p.join(a, b), p.resolve(base, a, b), p.relative(from, to), p.toNamespacedPath(to)];
    console.log([a, b, ...single, ...Object.values(p.parse(a)), p.format(p.parse(a)), ...double].join('|'));
  }
}
