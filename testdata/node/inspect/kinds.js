const { inspect } = require('util');
Error.stackTraceLimit = 0;
class Plain extends Error {}
class HttpError extends Error {
  constructor(message) {
    super(message, { cause: new TypeError('inner') });
    this.name = 'HttpError';
    this.status = 404;
  }
}
const revoked = Proxy.revocable({}, {});
revoked.revoke();
const values = [
  new Plain('x'), new HttpError('gone'), new AggregateError([new Error('a')], 'all'), new DOMException('a', 'AbortError'),
  new Proxy({ a: 1 }, {}), revoked.proxy, new ArrayBuffer(3), new DataView(new ArrayBuffer(2)), new WeakSet(),
  new Set([1]).entries(), new Map([[1, 2]]).keys(), [1].values(), (function* () {})(), (function () { return arguments; })(1),
  async () => {}, function* named() {}, HttpError, Map, Math, Object.create(Object.create(null)), Object.setPrototypeOf([1], null),
  { get a() { return 1; }, set b(_) {}, ['__proto__']: 1 }, new String('ab'), 'abc'.match(/(?<x>b)/), new Promise(() => {}),
  { nested: { [inspect.custom]: (depth) => `depth\n${depth}` } }, Array(120).fill(7), new (class Stack extends Array {})(2), new TextDecoder(),
];
for (const value of values) console.log(value);
console.log('%s %s %s %d %i %f %j %c|%%', { a: { b: 1 } }, new Date(0), [1, [2]], '0x1f', '12.9px', '1.5', { a: 1 }, '', 'rest');
console.table([{ a: 1, b: '日本' }, { a: { q: 1, w: 2, e: 3 }, c: [1, 2, 3, 4, 5] }, 3]);
console.table(new Map([[1, { a: 1 }]]));
console.group('group');
console.count();
console.dir({ a: { b: 1 } }, { depth: 0 });
console.groupEnd();
new console.Console(process.stdout).log('own', [1]);
