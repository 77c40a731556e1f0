// The named keys of long arrays count when they are printed and compared.
import util from 'node:util';

{
  for (const make of [
    () => new Uint8Array(5000),
    () => Array(100001).fill(0),
    () => Buffer.alloc(5000),
    () => Object.assign([], { 200000: 1 }),
  ]) {
    const list = Object.assign(make(), { extra: 1 });
    console.log(
      util.inspect(list, { maxArrayLength: 2 }),
      list.length,
      util.isDeepStrictEqual(list, make()),
      util.isDeepStrictEqual(make(), make()),
    );
  }
}
