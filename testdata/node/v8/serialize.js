// v8.serialize writes the bytes that V8 writes, and v8.deserialize reads them or refuses as V8 does.
const v8 = require('node:v8');
const { inspect } = require('node:util');
const show = (value) => inspect(value, { depth: 6, breakLength: Infinity, compact: true });
function attempt(action) {
  try {
    return action();
  } catch (error) {
    return `${error.name} ${error.code}: ${error.message}`;
  }
}
const traceless = (error) => Object.assign(error, { stack: `${error}` });
const shared = { n: 1 };
const cyclic = { list: [] };
cyclic.list.push(cyclic);
const memory = new Uint8Array([1, 2, 3, 4, 5, 6, 7, 8]).buffer;
const resizable = new ArrayBuffer(4, { maxByteLength: 8 });
const full = new ArrayBuffer(4, { maxByteLength: 4 });
new Uint8Array(full).fill(9);
const values = [
  undefined, null, true, false, 0, -0, 1, -1, 63, -64, 64, 2 ** 31 - 1, -(2 ** 31), 2 ** 31, 0.1, NaN, -Infinity,
  0n, 1n, -255n, 2n ** 64n, -(2n ** 130n) + 7n, '', 'abc', 'é', '€', ['€', 'a€'], '\ud800', 'x'.repeat(200), '€'.repeat(70),
  {}, { a: 1, 2: 'two', '-1': 0, 4294967294: 1, 4294967295: 2 }, Object.create(null), JSON.parse('{"__proto__":1}'),
  new (class Point { x = 1; })(), { get a() { delete this.b; return 1; }, b: 2, [Symbol()]: 3 },
  [], [1, 2], [1, 2.5], [1, 'a', undefined], [1, , 3], Object.assign([1], { name: 'x' }), Object.assign([], { 1e6: 1 }),
  [shared, shared], cyclic, new Date(1e12), new Date(NaN), /a\/b/dgimsy, /x/u, /[a]/v,
  [Object(true), Object(false), Object(1), Object('s'), Object(5n)],
  new Map([[shared, [shared]], [1, 2]]), new Set([1, '1', shared]),
  traceless(new Error()), traceless(new TypeError('t', { cause: shared })), traceless(new AggregateError([], 'a')),
  memory, resizable, Buffer.alloc(2, 'hi'), new DataView(memory, 1, 2), [new Uint16Array(memory, 2, 2), new Int8Array(memory)],
  ...[Uint8ClampedArray, Int16Array, Int32Array, Uint32Array, Float16Array, Float32Array, Float64Array].map((T) => T.of(3)),
  BigInt64Array.of(-1n), BigUint64Array.of(1n), new Uint8Array(resizable), new Uint8Array(resizable, 0, 4),
  new Uint8Array(full), new DataView(full, 0, 4), new URL('http://a/'),
  () => 1, Symbol('s'), new WeakMap(), Promise.resolve(), new Proxy({}, {}), new SharedArrayBuffer(1), [].values(),
];
for (const value of values) {
  const forms = [v8.DefaultSerializer, v8.Serializer].map((Serializer) =>
    attempt(() => {
      const serializer = new Serializer();
      serializer.writeHeader();
      serializer.writeValue(value);
      const bytes = serializer.releaseBuffer();
      return `${bytes.toString('hex')} ${show(v8.deserialize(bytes))}`;
    }),
  );
  console.log([...new Set(forms)].join('\n  '));
}

// Forms that only other writers produce, and damaged input.
const inputs = '- 00 ff ff0c5f ff105f ff0d5f ff0f ff0f5302c3a9 ff0f55ffffffff0f ff0f3f010049_02 ff0f41022d4902240002 ff0f5e00';
for (const hex of [...inputs.split(' '), 'ff0f630161', 'ff0f6f7b01', 'ff0f41ffffffff0f', 'ff0f5222012800', 'ff0f6f5f5f7b01']) {
  console.log(hex, show(attempt(() => v8.deserialize(Buffer.from(hex.replace(/[-_]/g, ''), 'hex')))));
}
const whole = v8.serialize([cyclic, new Map([[1, new Set(['€'])]]), /a/, 5n, new Date(0), memory]);
console.log(new Set(Array.from(whole.subarray(2), (_, i) => attempt(() => v8.deserialize(whole.subarray(0, i + 2))))));
console.log(attempt(() => v8.deserialize('text')));

const serializer = new v8.Serializer();
serializer.writeHeader();
serializer.transferArrayBuffer(7, memory);
serializer.writeValue({ memory });
serializer.writeUint32(2 ** 32 - 1);
serializer.writeUint64(2 ** 31, 5);
serializer.writeDouble(-1.5);
serializer.writeRawBytes(Uint16Array.of(258));
const written = serializer.releaseBuffer();
const reader = new v8.Deserializer(written);
reader.transferArrayBuffer(7, resizable);
console.log(written, reader.readHeader(), reader.getWireFormatVersion(), reader.readValue().memory === resizable);
console.log(reader.readUint32(), reader.readUint64(), reader.readDouble(), reader.readRawBytes(2));
for (const read of ['readUint32', 'readUint64', 'readDouble', 'readRawBytes']) console.log(attempt(() => reader[read](1)));
