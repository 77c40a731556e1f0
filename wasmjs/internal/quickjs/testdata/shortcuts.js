// Each check runs until it is compiled, and then meets what its quick way must not get wrong.
const turns = 3000;
function check(name, action) {
  let result;
  try { result = action(); } catch (error) { result = error.name; }
  console.log(name, JSON.stringify(result));
}
/** Returns the distinct results of many calls, with a change after each third of them. */
function often(action, ...changes) {
  const seen = new Set();
  for (const change of [() => {}, ...changes]) {
    change();
    for (let i = 0; i < turns; i++) {
      try { seen.add(String(action(i))); } catch (error) { seen.add(error.name); }
    }
  }
  return [...seen];
}

check('a function that drops itself', () => {
  const holder = {}, make = (n) => function (throws) {
    holder.f = null;
    const filler = [() => 1, () => 2, {}];
    if (throws) throw new RangeError();
    return (n & 1) + filler.length;
  };
  const fresh = (n) => ({ f: make(n) }), held = (n) => { holder.f = make(n); return holder.f(n % 3 === 0); };
  return [often(held), often((n) => (0, fresh(n).f)(false))];
});
check('what is not a function', () => {
  const holder = { f: (n) => n & 1 };
  return often((n) => holder.f(n), ...['text' + turns, {}, 5, 2n ** 70n, Math.sign, parseInt, class {}, (() => 7).bind()]
    .map((value) => () => { holder.f = value; }));
});
check('arguments', () => {
  function writes(a, b) { a = [a, b]; return a.length + arguments.length; }
  const captures = (a, b) => () => a + b, reads = (a, b, c) => `${a}${b}${c}`, text = (n) => `t${n & 1}`;
  return often((n) => [
    writes(text(n)), writes(text(n), {}, [], text(n)), writes.call(null, 1, text(n)), captures(text(n))(),
    captures(text(n), text(n))(), reads(), reads(text(n), 1), reads.call(0, text(n), 2, 3), reads.apply(0, [1]),
  ]);
});
check('built-ins with few arguments', () => often((n) => [
  'abc'.slice(), 'abc'.slice(n & 1), 'a b'.split(), [1, 2].slice(1), parseInt('12'), Object.is(), Object.is(undefined),
  Reflect.set({}), Math.max(), String.fromCharCode(),
]));
check('properties of primitives', () => {
  const values = ['s', 1, 1.5, true, {}], key = ['ex', 'tra'].join('');
  const result = often((n) => [values[n % 5].extra, values[n % 5][key], values[n % 5].constructor.name],
    () => { Number.prototype.extra = 'number'; }, () => { Object.prototype.extra = 'object'; },
    () => Object.defineProperty(Boolean.prototype, 'extra', { get() { return +this; }, configurable: true }));
  for (const { prototype } of [Number, Object, Boolean]) delete prototype.extra;
  return result;
});
check('objects whose shape is their own', () => {
  const top = { a: 1 }, middle = Object.create(top), object = Object.assign(Object.create(middle), { x: 1, y: 2 });
  const keys = ['a', 'b'];
  delete object.x;
  return often((n) => [object.a, object.b, object[keys[n & 1]]], () => { top.a = 2; }, () => { middle.a = 3; },
    () => Object.defineProperty(top, 'b', { get() { return this.y; } }),
    () => Object.setPrototypeOf(middle, new Proxy({}, { get: (_, key) => key })), () => Object.setPrototypeOf(object, null));
});
check('keys that are added', () => {
  const base = {}, names = ['id', 'name', 'total', 'id'];
  let make = () => Object.create(base);
  return often(() => {
    const row = make();
    for (let i = 0; i < names.length; i++) row[names[i]] = i;
    return Object.entries(row);
  }, () => Object.defineProperty(base, 'name', { set(value) { this.set = value; } }),
  () => Object.defineProperty(base, 'total', { value: 0 }), () => { make = () => Object.preventExtensions({ id: 9 }); },
  () => { make = () => Object.freeze({ id: 9 }); }, () => { make = () => []; names[1] = 'length'; },
  () => { make = () => new Uint8Array(1); names[1] = 'Infinity'; });
});
check('ropes', () => {
  const rope = (unit) => 'a'.repeat(9000) + (unit.repeat(9000) + 'c'.repeat(9000));
  let text = rope('b');
  const places = [0, 9000, 26999, 27000, -1];
  return [(n) => text[places[n % 5]], (n) => text.charCodeAt(places[n % 5]), (n) => text.charAt(places[n % 5])].map(
    (read) => often(read, () => { text = rope('€'); }, () => { text = rope('d'); }, () => { text = 'flat'; }));
});
check('sums', () => {
  const values = ['', 'x', '€', 7, -0, 0.5, null, 'y'.repeat(9000) + 'z'.repeat(9000), { valueOf: () => 'v' }, Symbol(), 1n];
  return often((n) => String(values[n % 11] + values[(n / 11 | 0) % 11]).slice(-12));
});
check('short functions that join strings', () => {
  const label = (text) => '<' + text, made = (n) => ({ n }), kept = [];
  function fill() {
    for (let n = 0; n < 20 * turns; n++) kept[n & 3] = [made(n & 3), label('x'), made(4)];
  }
  fill();
  return kept;
});
check('classes by name', () => {
  class Tagged {}
  const values = [null, undefined, 1, 0.5, 's', true, 1n, Symbol(), [], {}, () => {}, /x/, new Date(0), new Error(), new Map(),
    Object(1), Object('s'), new Tagged(), new Proxy([], {}), Object.create(null), (function () { return arguments; })(), Math];
  const tagged = [Tagged, String, Number, Array, Object].map(({ prototype }) => prototype);
  const result = often((n) => `${n % 22}${Object.prototype.toString.call(values[n % 22])}`,
    ...tagged.map((prototype, i) => () => { prototype[Symbol.toStringTag] = `T${i}`; }));
  for (const prototype of tagged) delete prototype[Symbol.toStringTag];
  return result;
});
check('constructors', () => {
  function Made() { this.own = 1; }
  return often(() => [new Made().inherited, new Made() instanceof Made], () => { Made.prototype = { inherited: 2 }; },
    () => { Made.prototype = 3; });
});
check('setters and read-only properties above', () => {
  const base = {}, make = () => { const made = Object.create(base); made.a = 1; made.b = 2; return made; };
  return often(() => [Object.entries(make()), 'a' in make(), make().hasOwnProperty('a'), make().hasOwnProperty('toString')],
    () => Object.defineProperty(base, 'a', { set(value) { this.c = value; } }),
    () => Object.defineProperty(base, 'b', { value: 0 }));
});
check('maps and sets', () => {
  const key = {}, long = 'k'.repeat(9000), keys = [0, -0, 2 ** 32 / 2 ** 31, NaN, 'a', long + long, key, 1n, undefined, 'none'];
  const pairs = [0, 2, NaN, 'a', 'k'.repeat(18000), key, 1n, undefined].map((one, i) => [one, [i]]);
  let map = new Map(pairs), set = new Set(map.keys());
  const taken = (n) => { map.set('gone', [n & 1]); const value = map.get('gone'); map.delete('gone'); return [[7], value]; };
  return [often(taken), often((n) => [n % 10, map.get(keys[n % 10]), map.has(keys[n % 10]), set.has(keys[n % 10])],
    () => map.delete('a'), () => { set = map; }, () => { map = new WeakMap([[key, 'weak']]); },
    () => { set = Object.assign(new Set([0]), { has: Map.prototype.has }); }, () => { set = Object.create(Set.prototype); })];
});
check('remainders', () => {
  const values = [2 ** 40, 2 ** 63, 2 ** 53 + 2, 7, 1, 0.5, 2.5, 0, -0, -(2 ** 40), NaN, Infinity];
  return often((n) => { const rest = values[n % 12] % values[(n / 12 | 0) % 12]; return Object.is(rest, -0) ? '-0' : rest; });
});
check('the functions that settle a promise', () => often(() => {
  let pair;
  new Promise((...both) => { pair = both; });
  const described = pair.map((f) => JSON.stringify(Object.getOwnPropertyDescriptors(f)));
  pair[0].extra = delete pair[1].name;
  return described;
}));
(async () => {
  const order = [], thenable = { then: (resolve) => resolve('thenable') }, shadowed = Promise.resolve(1);
  class Derived extends Promise {}
  shadowed.constructor = Object;
  const values = [1, 'text', null, [], {}, () => {}, thenable, Object.create(thenable), new Proxy({}, {}), shadowed,
    Promise.resolve('inner'), Derived.resolve('derived'), { get then() { order.push('read'); } }];
  for (let turn = 0; turn < 2; turn++) {
    await Promise.all(values.flatMap((value, i) => [
      (async () => order.push(`${i}${typeof await value}`))(),
      Promise.resolve(value).then(() => order.push(`r${i}`), () => order.push('never')),
      new Promise((resolve, reject) => { resolve(value); reject(); resolve(); }).then(() => order.push(`n${i}`)),
    ])).catch((error) => order.push(error.name));
    Object.defineProperty(Array.prototype, 'then', { get() { order.push('array'); }, configurable: true });
  }
  delete Array.prototype.then;
  console.log('promises', order.join());
})().catch((error) => console.log('promises', error.name));
check('strings added in a function that is small enough to inline', () => {
  const join = (a, b) => a + b, holder = { name: 'x' };
  return often((i) => JSON.stringify([holder, join(holder.name, i & 1), join('<', join('a', 'b'))]));
});
