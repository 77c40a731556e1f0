// The engine's Array.fromAsync reads a plain iterator directly and does not await an iterator's end, so its promise
// settles earlier than the specification says. This one leaves both to `for await`.

import { defineMethods } from './methods.ts';

type Mapper = (value: unknown, index: number) => unknown;
type Source = Partial<Iterable<unknown> & AsyncIterable<unknown>>;

function isConstructor(value: unknown): value is new () => object {
  try {
    Reflect.construct(Object, [], value as new () => object);
    return true;
  } catch {
    return false;
  }
}

export function fixArrayFromAsync(array: ArrayConstructor): void {
  const original = array.fromAsync as (...args: unknown[]) => Promise<unknown>;

  async function collect(kind: unknown, source: AsyncIterable<unknown>, mapper?: Mapper, receiver?: unknown) {
    const result = isConstructor(kind) ? new kind() : new array();
    let length = 0;
    for await (const item of source) {
      const value = mapper === undefined ? item : await mapper.call(receiver, item, length);
      Object.defineProperty(result, length++, { value, writable: true, enumerable: true, configurable: true });
    }
    return Object.assign(result, { length });
  }

  defineMethods(array, {
    fromAsync(items: Source, ...rest: [mapper?: Mapper, receiver?: unknown]): Promise<unknown> {
      const isIterable = [Symbol.asyncIterator, Symbol.iterator].some((key) => key in Object(items));
      const isValid = rest[0] === undefined || typeof rest[0] === 'function';
      if (!isIterable || !isValid) return original.call(this, items, ...rest);
      return collect(this, items as AsyncIterable<unknown>, ...rest);
    },
  });
}
