// Calls built-ins with seeded random arguments, and prints a digest of the results for each area and seed. The test
// defines `seeds` and `areas`. With globalThis.verbose set, it prints every result instead.
'use strict';
let state = 1, digest = 0;
const random = (n) => (state = (state * 48271) % 2147483647) % n;
const pick = (list) => list[random(list.length)];
const several = (most, make) => Array.from({ length: random(most + 1) }, make);

/** Describes a value without the built-ins that are being tested for what it may contain. */
function show(value, depth = 0) {
  if (typeof value === 'string') {
    let text = "'";
    for (let i = 0; i < value.length; i++) {
      const unit = value.charCodeAt(i);
      text += unit > 31 && unit < 127 ? value[i] : `<${unit}>`;
    }
    return text;
  }
  if (typeof value === 'function') return 'function';
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value);
  if (depth > 6 || value === Object.prototype) return '...';
  return `{${Reflect.ownKeys(value).map((key) => `${String(key)}:${show(value[key], depth + 1)}`)}}`;
}

function note(label, action) {
  let line;
  try { line = show(action()); } catch (error) { line = error.name; }
  if (globalThis.verbose) console.log(show(label), line);
  for (let i = 0; i < line.length; i++) digest = (Math.imul(digest, 31) + line.charCodeAt(i)) | 0;
}

const narrow = [...'aabbcAB01 _-,\n$é\xff\0'], wide = [...narrow, '€', '\u2028', '😀', '\ud83d', 'Σ', 'σ', '\u0161'];
const textOf = (letters, most) => several(most, () => pick(letters)).join('');
function text() {
  const plain = textOf(pick([narrow, narrow, wide, ['a', 'Z', '@', '[', '`', '{', ' ']]), pick([1, 3, 9, 20, 70]));
  switch (random(12)) {
    case 0: return `€${plain}`.slice(1);
    case 1: return plain.repeat(90).slice(3, -2);
    case 2: return plain.padEnd(9000, 'ab') + plain.padStart(5000, 'c');
    default: return plain;
  }
}
const position = () => pick([0, 1, 2, 3, 7, 8, 9, 40, 1500, -1, -2, -9, 2 ** 31 - 1, -(2 ** 31), 1.5, NaN, undefined, null, '2']);
const integer = () => pick([0, 1, 9, 10, -1, -10, 99, 100, 65536, 999999999, 1e9, 2 ** 31 - 1, -(2 ** 31), random(1e6)]);
const short = (value) => (value?.length > 200 ? [value.length, value.slice(0, 50), value.slice(-90)] : value);
const numeral = () => pick(['', '', '-', '+', ' ']) + textOf([...'0019'], pick([2, 8, 18])) +
  pick(['', '', '.', `.${textOf([...'0357'], pick([3, 17]))}`]) + pick(['', '', '', 'e2', 'E-400', 'e', 'x1', ' ', '_1', 'n']);
const key = () => pick(['a', 'b', 'c', 'id', 'é', '€', '', '0', '7', '-1', '1e3', '4294967294', '__proto__', 'toString', 'x"y', `k${random(90)}`]);

function data(depth = 0) {
  switch (random(depth > 2 ? 5 : 9)) {
    case 0: return integer();
    case 1: return pick([1.5, -0, 1e21, 1e-7, 0.1 + 0.2, 2 ** 53, NaN, -Infinity, true, false, null, undefined]);
    case 2: return textOf([...wide, '"', '\\', '/', '\t', '\x7f', '\x1b', '\b', '\ude00'], 12);
    case 3: return textOf(['a', 'b', ' '], 20);
    case 4: return random(9) ? key() : pick([new Date(0), () => 1, Symbol('s'), Object(1), [, 1], { get a() { return 2; } }, { toJSON: () => 3 }]);
    case 5: case 6: return several(5, () => data(depth + 1));
    default: return Object.fromEntries(several(6, () => [key(), data(depth + 1)]));
  }
}

function pattern(flags, newer) {
  // Against the standard, V8 accepts some names that are repeated within an alternative, and forgets a modifier in
  // some alternatives. So neither is made.
  let groups = 0, named = 0, modified = 0;
  const atoms = [...'aaabbcAB01 ,é€σ.', '\\d', '\\w', '\\s', '\\W', '\\S', '\\n', '[ab]', '[^a]', '[a-c1_é]', '[^,\\n]', '[^]', 'ab', 'abc', '[€σ]'];
  if (flags.includes('u')) atoms.push('😀', '\\p{L}', '[\\p{Lu}😀\\d]');
  const quantifier = () => pick(['*', '+', '?', '{2}', '{1,3}', '{0,2}', '{2,}']) + pick(['', '', '?']);
  const choices = (depth) => [0, ...several(modified ? 0 : random(2) * 2, () => 0)].map(() => sequence(depth)).join('|');
  function sequence(depth) {
    if (depth === 0) named = 0;
    return [0, ...several(2, () => 0)].map(() => term(depth)).join('');
  }
  function term(depth) {
    const kind = random(depth > 1 ? 8 : 14);
    if (kind < 4) return pick(atoms);
    if (kind < 7) return pick(atoms) + quantifier();
    if (kind === 7) return groups > 0 && !newer && random(2) ? `(?:\\${1 + random(groups)})` : pick(['^', '$', '\\b', '\\B']);
    if (kind === 8) return `${pick(['(?=', '(?!', '(?<=', '(?<!'])}${choices(depth + 1)})`;
    let opening = newer && random(2) ? pick(['(?i:', '(?-i:', '(?m:', '(?s:', '(?is-m:', '(?-s:']) : pick(['(', '(', '(?:']);
    if (opening === '(' && ++groups && !random(newer ? 2 : 12)) opening = `(?<${newer ? `n${named++}` : `g${groups}`}>`;
    const outer = modified;
    modified ||= /^..[-ims]/.test(opening);
    const body = choices(depth + 1);
    modified = outer;
    return `${opening}${body})${random(2) ? quantifier() : ''}`;
  }
  return choices(0);
}

function matchWith(newer) {
  const flags = ['g', 'i', 'm', 's', 'u'].filter(() => !random(3)).join('') + pick(['', '', '', '', '', 'y', 'd']);
  const source = pattern(flags, newer);
  let regexp;
  note([source, flags], () => (regexp = new RegExp(source, flags)).flags);
  // V8 can stop between the halves of a pair, against the standard.
  const letters = pick([narrow, /\\B|\(\?<?!/.test(source) ? wide.filter((letter) => letter !== '😀') : wide]);
  for (let i = 0; regexp && i < 6; i++) {
    const input = textOf(letters, 12), template = textOf([...'$$$$&`\'012x€'], pick([0, 5, 5]));
    const use = pick([
      () => regexp.exec(input), () => regexp.exec(input), () => regexp.test(input), () => input.match(regexp),
      () => input.split(regexp), () => input.replace(regexp, template), () => input.search(regexp),
      () => input.replace(regexp, (...given) => show(given) + regexp.test('')),
      () => [...input.matchAll(new RegExp(regexp, `g${flags.replace('g', '')}`))],
    ]);
    regexp.lastIndex = input.includes('😀') ? 0 : pick([0, 0, 0, 1, 3, 99]);
    note([source, flags, input, template, regexp.lastIndex, `${use}`], () => [use(), regexp.lastIndex]);
  }
}

const checks = {
  patterns: () => matchWith(false),
  newerPatterns: () => matchWith(true),
  strings() {
    const subject = text(), part = random(2) ? subject.substr(random(30), random(12)) : textOf(wide, 2);
    for (const method of ['slice', 'substring', 'charAt']) {
      const given = several(2, position);
      note([method, short(subject), given], () => short(subject[method](...given)));
    }
    for (const method of ['indexOf', 'lastIndexOf', 'includes', 'startsWith', 'endsWith']) {
      const given = [part, ...several(1, position)];
      note([method, short(subject), given], () => subject[method](...given));
    }
    for (const method of ['trim', 'trimStart', 'trimEnd', 'toLowerCase', 'toUpperCase']) {
      note([method, short(subject)], () => short(subject[method]()));
    }
    note(['split', short(subject), part], () => short(subject.split(part).map(short)));
    note(['compare', short(subject), part], () => [subject < part, subject === subject.slice(0, -1) + part]);
    const pieces = several(5, () => pick([integer, () => textOf(wide, 9), () => textOf(narrow, 90), position])());
    note(['join', pieces], () => [pieces.join(), pieces.join(part), part.concat(...pieces), pieces[0] + part]);
    const written = numeral();
    note(['number', written], () => [+written, parseFloat(written), parseInt(written), parseInt(written, 10)]);
  },
  appending() {
    // Strings that share a buffer must not see each other's appends.
    const kept = [''], seen = new Map(), letters = pick([narrow, narrow, wide]);
    for (let i = 0; i < 60; i++) {
      const base = random(5) ? kept.at(-1) : pick(kept), piece = textOf(random(30) ? letters : wide, pick([3, 20, 60]));
      kept.push(pick([() => base + piece, () => base + piece + i, () => `${base}${piece}`, () => base.slice(2) + piece])());
      if (!random(4)) seen.set(pick(kept), i);
    }
    const byName = Object.fromEntries(kept.map((value, i) => [`:${value}`, i]));
    for (const value of kept.filter(() => !random(9))) {
      const copy = [...value].join('');
      note('appended', () => [value, seen.get(copy), byName[`:${copy}`], copy === value]);
    }
  },
  arrays() {
    const array = several(pick([3, 40]), (_, i) => `${i}`), item = () => pick([integer, () => ({}), key])();
    for (let i = 0; i < 40; i++) {
      const [method, ...given] = pick([
        () => ['shift'], () => ['shift'], () => ['pop'], () => ['push', item()], () => ['push', ...several(9, item)],
        () => ['unshift', item()], () => ['unshift', ...several(9, item)], () => ['slice', ...several(2, position)],
        () => ['splice', ...several(2, position)], () => ['splice', random(20), random(3), ...several(4, item)],
        () => ['map', (x) => [x]], () => ['filter', (x) => typeof x === 'string'], () => ['concat', [1]],
      ])();
      note([method, given], () => short(array[method](...given)));
      if (!random(150)) note('change', pick([() => delete array[1], () => (array.length += 2), () => Object.freeze(array), () => (array.length >>= 1)]));
    }
    note('array', () => array);
  },
  ranges() {
    const shared = {}, item = () => pick([0, -0, 1, 0.5 + 0.5, 1.5, NaN, 300, -1, 'ab', ['a', 'b'].join(''), '€b'.slice(1), 'b', true, null, undefined, shared, 1n]);
    const list = () => pick([
      () => several(12, item), () => several(12, item), () => several(12, integer), () => Object.freeze(several(3, item)),
      () => new Array(random(9)), () => Object.assign(several(3, item), { length: 5 }), () => [1, , 2],
      () => Object.assign(several(3, item), { [Symbol.isConcatSpreadable]: false }),
    ])();
    const array = list(), given = [item(), ...several(2, position)];
    note(['search', array, given], () => [array.indexOf(...given), array.includes(...given)]);
    const others = several(3, () => pick([list, item, () => ({ length: 1, 0: 'x', [Symbol.isConcatSpreadable]: true })])());
    note(['concat', array, others], () => array.concat(...others));
    note(['spread', array], () => [[0, ...array, ...`${textOf(wide, 5)}`], Array.from(array.entries()), [...array.keys()], [...new Set(array)]]);
    const typed = new (pick([Uint8Array, Uint8Array, Int8Array, Uint8ClampedArray, Int16Array, Uint32Array, Float32Array, Float64Array]))(20).subarray(random(9));
    note(['set', array, given], () => typed.set(array, given[1]));
    note(['typed', given], () => [typed, typed.indexOf(...given), typed.includes(...given), typed.lastIndexOf(given[0])]);
    note(['fill', array, given], () => array.fill(...given));
    note('changed while read', () => Array.from(array, (value, i) => (i === 1 ? array.shift() : value)));
  },
  holes() {
    const length = pick([3, 9, 30]), array = random(3) ? new Array(length) : [];
    const order = Array.from({ length }, (_, i) => [random(3) ? -i : random(99), i]).sort((a, b) => a[0] - b[0]);
    for (const [, i] of order) {
      note('store', () => (array[i] = { i }));
      if (!random(60)) note('change', pick([
        () => (array.name = 1), () => delete array[i], () => Object.defineProperty(array, i, { writable: false }),
        () => Object.defineProperty(array, 'length', { writable: false }), () => Object.preventExtensions(array), () => Object.create(array),
      ]));
    }
    note('filled', () => [array, Object.getOwnPropertyDescriptors(array)]);
    note('used', () => [array.shift(), array.push(1), (array[array.length + 1] = 2), (array[array.length - 2] = 3), array]);
  },
  copies() {
    const seen = [], plain = () => Object.fromEntries(several(5, () => [random(9) ? pick([...'abcde']) : key(), data(3)]));
    const make = () => pick([
      plain, plain, plain, () => Object.freeze(plain()), () => Object.assign(Object.create(plain()), { z: 1 }),
      () => ({ ...plain(), [Symbol.for('s')]: 1 }), () => Object.defineProperty(plain(), 'a', { value: 0, enumerable: false }),
      () => ({ a: 1, get b() { return seen.push('got'); }, set b(value) { seen.push(Object.keys(this)); } }),
      () => Object.create({ set c(value) { seen.push(Object.keys(this)); } }),
    ])();
    const target = make(), source = make();
    note('spread', () => ({ b: 0, ...source, ...target }));
    note('rest', () => { const { a, c, ...rest } = source; return rest; });
    note('assign', () => Object.assign(target, source));
    note('for...in', () => { for (const name in target) seen.push(name, delete target.c); return [target, seen]; });
  },
  maps() {
    const map = new Map(), set = new Set(), objects = [{}, [], Symbol.iterator], long = 'ab'.repeat(5000);
    const any = () => pick([
      integer, key, () => random(9) / 2 + 0.5, () => pick([0, -0, NaN, null, undefined, true]), () => pick(objects),
      () => BigInt(random(3)) << pick([0n, 70n]), () => long + long.slice(random(3)), () => `€${key()}`.slice(1),
    ])();
    for (let i = 0; i < 60; i++) {
      const value = any();
      note('map', () => [map.get(value), set.has(value), random(4) ? map.set(value, i).size + set.add(value).size : map.delete(value)]);
    }
    note('keys', () => [...set.union(new Set(map.keys()))].map((value) => (typeof value === 'string' ? value.length : value)));
  },
  objects() {
    const object = pick([() => ({}), () => ({}), () => Object.create(null), () => Object.create(Object.freeze({ a: 1 })), () => new (class { #hidden = 1; c = 2; })()])();
    for (let i = random(14); i > 0; i--) {
      const name = [...key()].join('');
      if (!random(12)) delete object[name];
      else if (!random(20)) Reflect.defineProperty(object, pick([name, Symbol.for('s')]), { value: i, enumerable: !random(2), configurable: true });
      else note(['set', name], () => (object[name] = i));
      note(['get', name], () => [object[name], name in object]);
    }
    const copy = { ...object };
    copy.added = 1;
    note('object', () => [Object.keys(object), Object.values(object), Object.entries(object), copy, { ...object, a: 0 }, object]);
  },
  json() {
    const value = data(), indent = pick([undefined, undefined, 2, 0, 20, '\t']), written = JSON.stringify(value, null, indent) ?? '';
    note('stringify', () => written);
    const at = random(written.length + 1), inserted = pick([...'"\\,:]}0-.e \n', '\\u00e9', '\\ud83d', '\\x', 'null']);
    for (const source of [written, written.slice(0, at), written.slice(0, at) + inserted + written.slice(at), `[${numeral()}]`]) {
      note(['parse', source], () => JSON.parse(source));
    }
  },
};

for (const area of areas ?? Object.keys(checks)) {
  for (const seed of seeds) {
    [state, digest] = [seed * 7919 + 1, 0];
    for (let i = 0; i < 20; i++) checks[area]();
    console.log(area, seed, digest);
  }
}
