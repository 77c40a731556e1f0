// A context's variables and its sandbox's properties are the same at every moment.
const vm = require('node:vm');

function run(...scripts) {
  const box = typeof scripts[0] === 'string' ? {} : scripts.shift();
  Object.defineProperty(box, 'peek', { value: (name) => box[name], configurable: true });
  Object.defineProperty(box, 'poke', { value: (name, value) => (box[name] = value), configurable: true });
  vm.createContext(box);
  const results = scripts.map((code) => {
    try {
      return JSON.stringify(vm.runInContext(code, box));
    } catch (error) {
      return error.name === 'TypeError' ? error.name : `${error.name}: ${error.message}`;
    }
  });
  console.log(scripts.join(' | '), '\n ', results.join(' | '), box);
}

run('var a = 1; const seen = [peek("a")]; a = 2; [...seen, peek("a")]');
run('var a = 1; poke("a", 5); a');
run('b = 1; var a = 2; function c() {} d = 3; var e;', 'Object.keys(globalThis)');
run({ z: 1, y: 2 }, 'var x = 3; w = 4; Object.keys(this)', 'var list = []; for (var key in this) list.push(key); list');
run('const early = [peek("f") === f, typeof peek("g")]; function f() {} { function g() {} } early', 'function f() { return 2; } f()');
run('let a = 1; const b = 2; class C {} [peek("a"), peek("b"), "a" in this]', 'a + b');
run('missing', 'typeof missing', '"use strict"; missing = 1', 'missing++', 'this.missing');
run({ nothing: undefined }, 'nothing', '"use strict"; nothing = 1', 'var declared; declared');
run({ a: 1 }, 'delete a', 'typeof a', 'var b = 1; delete b', 'c = 1; delete c', 'eval("var d = 1"); delete d');
run({ a: 1 }, 'var a; a', 'var a = a + 1; a');
run('this === globalThis', '(function () { return this; })() === this', 'Function("return this")() === this');
run('Object.defineProperty(this, "a", { value: 1, enumerable: true }); a = 2; a', '"use strict"; a = 3');
run('Object.defineProperty(this, "a", { get: () => 7, configurable: true }); [a, peek("a")]');
run(Object.defineProperty({}, 'a', { value: 1 }), 'a = 2; a', 'Object.getOwnPropertyDescriptor(this, "a")');
run({ set a(value) { this.b = value * 2; }, get a() { return this.b; } }, 'a = 2; [a, b]');
run(Object.create({ inherited: 1 }), 'inherited', 'inherited = 2');
run({ Math: 1 }, 'Math', 'JSON = 2; peek("JSON")', 'undefined = 1; undefined');
run('this[0] = 1; this[Symbol.for("s")] = 2; [peek(0), peek(Symbol.for("s"))]');
run('Object.create(this).a = 1; typeof a', 'Object.assign(this, { b: 1 }); b', '({ ...this })');
run('var { a, b: [c] } = { a: 1, b: [2] }; for (var i = 0; i < 3; i++); with ({}) var w = 4; [a, c, i, w]');
run('try { var a = 1; null.x; } finally { a = 2; }');
run('Object.freeze(this)');
run('var x = 1; y = 2', 'let x = 3', 'let y = 4; y', 'let Math = 5; Math', 'var y');
run('/(a)/.test("a"); RegExp.$1', 'Object.prototype.toString.call(this)');
console.log(vm.runInNewContext('this', { a: 1 }), require('node:util').types.isProxy(vm.runInNewContext('this')));

const forwarding = new Proxy({}, { defineProperty: Reflect.defineProperty });
console.log(Reflect.defineProperty(forwarding, 'a', { value: 1, writable: true, configurable: false }));

const box = vm.createContext({});
box.self = box;
console.log(vm.runInContext('self === globalThis', box));
const count = vm.runInContext('var n = 0; () => ++n', box);
count();
console.log(box.n);
box.n = 10;
console.log(count(), box.n);
vm.runInContext('Promise.resolve().then(() => { later = n; }), 0', box);
setTimeout(() => console.log(box.later));
