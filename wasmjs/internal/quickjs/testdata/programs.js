// Generates random programs and runs them. Each is a function that is called many times, first with tame arguments and
// then with wilder ones, while prototypes, globals and arrays change under it. That makes compiled code assume much and
// be wrong often. The caller defines `seeds`, and `exact` if the output may hold what differs between engines.

let state;
const random = (n) => {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return (state >>> 8) % n;
};
const pick = (list) => list[random(list.length)];
const words = (text) => text.trim().split(/\s+/);
const oneOf = (...choices) => pick(choices)();

const integers = words('0 1 2 3 5 7 31 32 255 256 -1 -2 65536 46341 2147483647 2147483646 -2147483648 1073741824');
const floats = words('.5 -.5 1.5 2.5 -0 NaN Infinity -Infinity 4294967296 4294967295 2147483648 1e21 9007199254740991');
const others = words(`'' 'a' 'ab' '7' 'é€' 'x' true false null undefined 3n [] ({}) long ints`);
const texts = words(`'a' 'x' '' 'abc' text text[1] '€'`);
const arrays = words('ints ints mixed u8 i8 u16 i16 i32 u32 f32 f64 clamped text');
const objects = words('p p q child plain this');
const keys = words('x x y z shared length');

// A leaf is short and has no effects, so compiled code takes it in. It may call those before it.
function generateLeaf(index) {
  const term = (depth) => {
    if (depth-- <= 0) return pick(words('m m n n 1 2.5 outer p.x ints[1] text.length G'));
    const inner = () => term(depth);
    return `(${oneOf(
      () => `${inner()} ${pick(words('+ - * & >>> % < === && || ??'))} ${inner()}`,
      () => `${inner()} ${pick(words('< >= === !='))} ${inner()} ? ${inner()} : ${inner()}`,
      () => `typeof m === '${pick(words('number string'))}' ? ${inner()} : ${pick(words('n text p !n typeof(n)'))}`,
      () => oneOf(() => `floor(${inner()})`, () => `${pick(arrays)}[${inner()} & 3]`, () => `m = ${inner()}, m`),
      () => (index === 3 ? 'this.y' : index ? `leaf${random(index)}(${inner()}, m)` : inner()),
    )})`;
  };
  const body = oneOf(() => `return ${term(2)};`, () => `const k = ${term(1)}; if (k > 2) return ${term(1)}; return k;`);
  return `function leaf${index}(m, n${pick(['', '', ' = 3'])}) { ${body} }`;
}

function generate() {
  const wildness = pick([0, 0, 2, 10]);
  const kind = pick(['', '', '', '', 'generator', 'async']);
  let names = ['a', 'b', 'c', 'outer', 'G'];
  let labels = [];
  let count = 0;
  const variable = () => pick(names);
  const literal = () => `(${pick(random(40) < wildness ? others : random(8) ? integers : floats)})`;
  const index = (depth) => oneOf(() => random(4), () => `${number(depth)} & 3`, () => `${number(depth)} & 3`, variable);
  const key = () => oneOf(() => `'${pick(keys.slice(0, -1))}'`, () => 'names[calls & 3]', () => 'text');
  const place = (depth) =>
    oneOf(variable, variable, variable, () => `${pick(objects)}[${key()}]`,
      () => `${pick(objects)}.${pick(keys.slice(0, -1))}`, () => {
      return `${pick(arrays.slice(0, -1))}[${number(depth)} & ${wildness ? 7 : 3}]`;
    });
  const test = (depth) =>
    oneOf(
      () => `${number(depth)} ${pick(words('< <= > >= == != === !=='))} ${number(depth)}`,
      () => `${number(depth)} ${pick(words('== != === !=='))} ${pick(words('null undefined true p "a"'))}`,
      () => `typeof ${variable()} ${pick(['===', '!='])} '${pick(words('number undefined function object string'))}'`,
      () => `!${number(depth)}`,
      () => oneOf(() => `${pick(objects)} instanceof Point`, () => `${key()} in ${pick(objects)}`),
      () => oneOf(() => `Array.isArray(${pick(arrays)})`, () => `${pick(objects)}.hasOwnProperty(${key()})`),
      () => `${oneOf(key, () => `text[${index(depth)}]`)} ${pick(words('=== !== == < >='))} ${pick(texts)}`,
      () => `0 ${pick(words('< <= > >='))} ${pick(['text.length', `(${number(depth)} & 6)`])}`,
      () => number(depth),
    );
  function number(depth) {
    if (depth-- <= 0) return oneOf(variable, variable, literal);
    const inner = () => number(depth);
    const binary = () => `${inner()} ${pick(words('+ + - - * / % & | ^ << >> >>>'))} ${inner()}`;
    const leafCall = () => `${pick(words('leaf0 leaf1 leaf2 p.leaf'))}(${inner()}${random(6) ? `, ${inner()}` : ''})`;
    return `(${oneOf(
      binary, binary, binary, binary, variable,
      () => `${pick(words('- + ~'))} ${inner()}`,
      () => oneOf(() => `${place(depth)}${pick(['++', '--'])}`, () => `${pick(['++', '--'])}${place(depth)}`),
      () => `${place(depth)} ${pick(words('= = += -= ^= *= ||= ??='))} ${inner()}`,
      () => `${test(depth)} ? ${inner()} : ${inner()}`,
      () => `${inner()} ${pick(words('&& || ?? ,'))} ${inner()}`,
      () => `${pick(arrays)}[${index(depth)}]`,
      () => `${pick(objects)}${pick(['.', '.', '?.'])}${pick(keys)}`,
      () => `${pick(arrays)}.length`,
      () => `Math.${pick(words('sqrt floor ceil trunc abs round fround clz32 sign'))}(${inner()})`,
      () => `Math.${pick(words('min max imul'))}(${inner()}, ${inner()})`,
      () => `text.${pick(words('charCodeAt charCodeAt charAt codePointAt'))}(${index(depth)})`,
      () => oneOf(() => `${pick(objects)}[${key()}]`, () => `floor(${inner()})`, () => `box.swap(${inner()})`),
      () => oneOf(() => `stack.push(${inner()})`, () => 'stack.pop()', () => `swapped(${pick(objects)}, ${inner()})`),
      () => oneOf(() => `twice(${inner()})`, () => `${pick(objects)}.method(${inner()})`, () => `twice()`),
      () => oneOf(() => `new Point(${inner()}, ${inner()}).${pick(keys)}`, () => `track({ y: ${inner()}, x: 1 }).y`),
      () => oneOf(() => `(() => ${variable()}++)()`, () => `arguments[${random(3)}]`, () => `[${inner()}, 2][0]`),
      () => (kind === 'generator' ? `yield ${inner()}` : kind === 'async' ? `await ${inner()}` : inner()),
      () => (wildness ? test(depth) : inner()),
      leafCall, leafCall, leafCall,
      () => oneOf(() => `Math.${pick(['min', 'max'])}(${inner()}, ${inner()}, ${inner()})`, () => `${inner()} ** 2`),
      () => `${inner()} ${pick(words('+ - * |'))} (${inner()} < 2)`,
      () => `kinds[(calls + ${random(3)}) % 5].${pick(keys)}`,
    )})`;
  }
  function block(depth, declared = [], label = undefined) {
    const before = [names, labels];
    names = [...names, ...declared];
    if (label) labels = [...labels, label];
    const text = Array.from({ length: 1 + random(3) }, () => statement(depth - 1)).join('\n');
    [names, labels] = before;
    return `{\n${text}\n}`;
  }
  // These make loops that call nothing, whose variables stay in registers and whose checks are made beforehand.
  const tight = () =>
    oneOf(variable, () => 'sum', () => `${pick(arrays.slice(0, -1))}[i & 3]`, () => `${pick(objects)}.${pick('xy')}`);
  const operand = () => (random(3) ? tight() : `leaf${random(3)}(${tight()}, i)`);
  function statement(depth) {
    const name = `v${count++}`;
    const loop = (head, declared = []) => `${name}_: ${head} ${block(depth, declared, `${name}_`)}`;
    const simple = [
      () => `note(${number(3)});`,
      () => `${place(1)} = ${number(3)};`,
      () => `${variable()} += ${number(1)};`,
      () => {
        const text = `${pick(['let', 'var'])} ${name} = ${number(2)};`;
        names = [...names, name];
        return text;
      },
      () => `[${variable()}, ${variable()}] = [${number(1)}, ${number(1)}];`,
      () => `${pick(objects.slice(0, -1))} = track(${pick(['new Point(a, 1)', 'q', 'pair(b)'])});`,
      () => `mixed[${random(4)}] = ${pick(['track({})', 'p', 'text + 1', '1'])};`,
      () => `if (${test(1)}) ${labels.length ? `${pick(['break', 'continue'])} ${pick(labels)}` : 'note(0)'};`,
      () => `if (${test(1)} && !(calls % 5)) ${pick(['return', 'throw'])} ${number(1)};`,
      () => `later.push(() => ${variable()});`,
      () => `stack[stack.length + ${pick([0, 0, 0, -1, wildness])}] = ${pick(['track({})', 'a'])};`,
      () => `note(Object.keys({ y: ${number(1)}, ...${pick(objects)}, x: track({}), z: () => 1, w: 2 }));`,
      () => `for (let i = 0, sum = ${literal()}; i < 6; i++)
        ${tight()} += ${tight()} ${pick(words('+ * ^'))} ${operand()};`,
      () => `for (var ${name} = 0; ${name} < 5; ${name}++) if (${test(0)}) ${variable()} = ${number(1)};`,
    ];
    if (depth <= 0) return oneOf(...simple);
    return oneOf(
      ...simple,
      () => `if (${test(2)}) ${block(depth)} else ${block(depth)}`,
      () => loop(`for (let ${name} = 0, ${name}n = 0; ${name}n++ < ${1 + random(5)}; ${name}++)`, [name]),
      () => loop(`for (let ${name} = 0, ${name}n = 0; ${name}n++ < ${1 + random(5)}; ${name}++)`, [name]),
      () => loop(`for (let ${name} of ${pick(['ints', 'mixed', 'u8', 'items()', 'text'])})`, [name]),
      () => loop(`for (const ${name} in plain)`),
      () => `{ let ${name} = 0; do ${block(depth)} while (++${name} < 3 && ${test(1)}); }`,
      () => `try ${block(depth)} catch (error) { note(error); }`,
      () => `try ${block(depth)} finally ${block(depth)}`,
      () => `switch (${number(1)} & 3) { case 0: ${block(depth)} case 1: ${block(depth)} break; default: note(1); }`,
      () => `{ if (calls % 11 === 10) note(${name}); let ${name} = 1; }`,
    );
  }
  const head = { '': 'function', generator: 'function*', async: 'async function' }[kind];
  const body = Array.from({ length: 3 + random(4) }, () => statement(3)).join('\n');
  return `${head} (a, b, c) {${pick(['', '"use strict";'])}\n${body}\nreturn [a, b, c]; }`;
}

const world = (code) => `
  ${[0, 1, 2, 3].map(generateLeaf).join('\n')}
  let outer = 1, calls = 0, text = 'abc';
  const long = 'l'.repeat(300) + 'r'.repeat(9000), later = [];
  function Point(x, y) { this.x = x; this.y = y; }
  function method(n) { return (this.x = n); }
  Object.assign(Point.prototype, { method, shared: 4, leaf: leaf3 });
  let twice = (n) => n + n;
  const pair = (x) => ({ y: 2, x, method, leaf: leaf1 });
  let p = new Point(1, 2), q = new Point(3, 4.5), child = Object.create(p), plain = { x: 1, y: 2, method };
  const kinds = [0, 1, 2, 3, 4].map((x) => ({ __proto__: { __proto__: Point.prototype, x } }));
  let ints = [1, 2, 3, 4], mixed = [1, 0.5, 3, 4];
  const [u8, i8, u16, i16, i32, u32, f32, f64, clamped] = [Uint8Array, Int8Array, Uint16Array, Int16Array, Int32Array,
    Uint32Array, Float32Array, Float64Array, Uint8ClampedArray].map((Kind) => Kind.of(1, -2, 300, 2 ** 31));
  function* items() { try { yield 1; yield 2.5; } finally { note('closed'); } }
  const Math = Object.create(globalThis.Math), names = ['x', 'y'.repeat(1), 'sha' + 'red'.slice(0), Symbol.for('s')];
  let { floor } = Math, stack = [];
  const box = new (class { #held = 0; swap(n) { const old = this.#held; this.#held = n; return old; } })();
  function swapped(o, n, m) {
    if (calls & 1) [o, m] = [n, o]; else n = track({});
    return typeof o === 'object' ? 1 : o;
  }
  const changes = [
    () => (Point.prototype.shared = 'new'),
    () => delete Point.prototype.shared,
    () => (Point.prototype.z = 9),
    () => Object.defineProperty(Point.prototype, 'y', { set(v) { note(v); }, get: () => 8, configurable: true }),
    () => Object.defineProperty(Point.prototype, 'x', { value: 6, writable: false, configurable: true }),
    () => Object.setPrototypeOf(Point.prototype, { z: 5, length: 2 }),
    () => Object.setPrototypeOf(child, plain),
    () => Object.freeze(q),
    () => delete p.x,
    () => (pick(kinds).__proto__.shared = calls),
    () => (plain = new Proxy(plain, {})),
    () => (Math.floor = Math.ceil),
    () => (Math.min = Math.max),
    () => (floor = Math.abs),
    () => ([leaf0, Point.prototype.leaf] = [twice, leaf2]),
    () => (stack.push = stack.unshift),
    () => (stack = pick([Object.preventExtensions([1]), new Array(2)])),
    () => (stack = Object.defineProperty([1], 'length', { writable: false })),
    () => Object.defineProperty(Point, Symbol.hasInstance, { value: () => calls & 1, configurable: true }),
    () => (mixed[Symbol.iterator] = items),
    () => (twice = (n = 3) => (n = [n]).length),
    () => (ints.length = 2),
    () => delete ints[1],
    () => Object.setPrototypeOf(ints, [7, 7, 7, 7, 7, 7, 7, 7]),
    () => Object.freeze(mixed),
    () => Object.defineProperty(u8, 'length', { value: 1 }),
    () => Object.setPrototypeOf(i16, { length: 9 }),
    () => i32.buffer.byteLength && i32.buffer.transfer(),
    () => (text = pick(['€uro', '', 'xy'.repeat(300).slice(1, 7)])),
    () => Object.defineProperty(globalThis, 'G', { get: () => 2, set(v) { note(v); }, configurable: true }),
  ];
  return {
    run: (${code}),
    next(wild) { calls++; if (wild && !random(4)) pick(changes)(); return pick([p, q]); },
    dump: () => [outer, G, p.x, q.y, ...later.splice(0).slice(0, 3).map((f) => f()), ints[0], mixed[1], mixed[3],
      ...[u8, i8, u16, i16, i32, u32, f32, f64, clamped].flatMap((array) => [array[0], array[1], array[2], array[3]])],
    // Strings would otherwise double in length with every call.
    trim(cut) {
      [outer, G] = [cut(outer), cut(G)];
      box.swap(1);
      if (stack.length > 9) stack = [];
      for (const o of [p, q, child, plain]) o[names[3]] = 1;
      for (const o of [p, q, child, plain, ints, mixed, stack]) for (const key of Object.keys(o)) o[key] = cut(o[key]);
    },
  };`;

function show(value) {
  if (value instanceof Error) return exact ? value.stack.split('\n', 3).join() : value.name;
  if (typeof value === 'string') return `${value.length}:${value.slice(0, 20)}`;
  if (Array.isArray(value)) return `[${Array.prototype.slice.call(value, 0, 60).map(show)}]`;
  return Object.is(value, -0) ? '-0' : Object(value) === value ? typeof value : `${typeof value} ${value}`;
}

async function exercise(code, note, track) {
  delete globalThis.G;
  globalThis.G = 1;
  const source = world(code);
  if (globalThis.verbose) console.log(source);
  const program = new Function('note', 'track', 'pick', 'random', source)(note, track, pick, random);
  for (let call = 0; call < 40; call++) {
    const pool = call < 12 ? integers.slice(0, 8) : call < 20 ? integers : call < 30 ? floats : others.slice(0, -2);
    const args = [0, 1, 2].map(() => (0, eval)(pick(random(3) ? integers.slice(0, 8) : pool)));
    try {
      const result = program.run.apply(program.next(call > 15), args.slice(0, call % 9 === 8 ? 2 : 3));
      if (result?.[Symbol.toStringTag] === 'Generator') {
        for (let i = 0; i < 9; i++) note(i === 7 ? result[pick(['throw', 'return'])](i).value : result.next(i).value);
      } else note(await result);
      note(program.dump());
    } catch (error) {
      note(error);
    }
    program.trim((value) => (typeof value === 'string' || typeof value === 'bigint' ? 1 : value));
  }
}

(async () => {
  for (const seed of seeds) {
    state = seed;
    const code = generate();
    let hash = 0;
    const tracked = [];
    const note = (value) => {
      const text = show(value);
      if (globalThis.verbose) console.log(text);
      for (const char of text) hash = (Math.imul(hash, 31) + char.charCodeAt(0)) | 0;
      // The engine frees an object with its last reference, so a count that is off shows here.
      if (exact) hash = (hash + tracked.slice(-8).filter((weak) => weak.deref()).length) | 0;
    };
    await exercise(code, note, (object) => (exact && tracked.push(new WeakRef(object)), object));
    console.log(seed, hash);
  }
})();
