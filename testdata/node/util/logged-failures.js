// Failures that scripts print whole.
import assert from 'node:assert';

{
  await Promise.any([
    Promise.reject(1),
    (async () => {
      throw 2;
    })(),
  ]).catch((e) => console.log(e));
  try {
    await Promise.any([Promise.reject(1)]);
  } catch (e) {
    console.log(e);
  }
  try {
    await Promise.any([]);
  } catch (e) {
    console.log(e);
  }
}
{
  for (const [actual, expected] of [
    [0.1 + 0.2, 0.3],
    [12345678, 1234567],
    [1234567, 12345678],
    [1234567890123n, 1234567890124n],
    ['1234567890', 1234567890],
  ])
    try {
      assert.strictEqual(actual, expected);
    } catch (e) {
      console.log(e.message);
    }
}
{
  for (const f of [
    () => assert.equal('a', 'b'),
    () => assert.strictEqual('hello world foo', 'hello there foo'),
    () => assert.strictEqual('a\nb\nc', 'a\nx\nc'),
    () => assert.deepEqual([1], [2]),
    () => assert.notStrictEqual(1, 1),
    () => assert.throws(() => {}),
    () =>
      assert.throws(
        () => {
          throw new Error('a');
        },
        { message: 'b' },
      ),
    () =>
      assert.throws(() => {
        throw new Error('a');
      }, TypeError),
    () =>
      assert.throws(() => {
        throw new Error('a');
      }, /b/),
    () => assert.match('a', /b/),
    () => assert.fail(),
    () => assert.ifError('x'),
    () => assert.strictEqual({}, {}),
    () => assert.strictEqual(0.1 + 0.2, 0.3, 'msg'),
    () => assert.deepStrictEqual(new Map([[1, 2]]), new Map([[1, 3]]), 'custom'),
    () => assert.partialDeepStrictEqual({ a: 1 }, { b: 1 }),
    () => assert.deepStrictEqual(Object.create(null), {}),
    () =>
      assert.doesNotThrow(() => {
        throw new Error('x');
      }),
  ])
    try {
      f();
    } catch (e) {
      console.log(e.message);
    }
}
{
  for (const f of [
    () => Buffer.from(1),
    () => Buffer.alloc(-1),
    () => Buffer.alloc(2).readUInt32BE(0),
    () => Buffer.alloc(2).writeUInt8(300),
    () => Buffer.from('a', 'utf9'),
    () => Buffer.concat(['a']),
    () => Buffer.from(undefined),
    () => atob('é'),
    () => btoa('€'),
    () => Buffer.alloc(8).writeBigInt64BE(1),
  ])
    try {
      f();
    } catch (e) {
      console.log(e.name, e.code, e.message);
    }
}
{
  try {
    new TextDecoder('utf-8', { fatal: true }).decode(Uint8Array.of(255));
  } catch (e) {
    console.log(String(e), e.code);
  }
}
