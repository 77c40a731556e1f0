// The engine's lazy iterator helpers throw when they close a source that has no return method, and
// the iterators of arrays, maps and sets have none. This file gives such a source one.

import { defineMethods } from './methods.ts';

type Source = Iterator<unknown> & Partial<Iterable<unknown>>;
type Helper = (this: unknown, argument: unknown) => unknown;

const finish = () => ({ value: undefined, done: true });

function closable(source: Source): unknown {
  if (Object(source) !== source || source.return != null) return source;
  const { next } = source;
  return typeof next === 'function' ? { next: next.bind(source), return: finish } : source;
}

function withClosableResults(mapper: unknown): unknown {
  if (typeof mapper !== 'function') return mapper;
  return (value: unknown, index: number) => {
    const inner = mapper(value, index) as Source;
    return Object(inner) === inner ? closable((inner[Symbol.iterator]?.() ?? inner) as Source) : inner;
  };
}

export function fixIteratorHelpers(prototype: IteratorObject<unknown>): void {
  for (const name of ['map', 'filter', 'take', 'drop', 'flatMap'] as const) {
    const helper = prototype[name] as Helper;
    defineMethods(prototype, {
      [name](this: Source, argument: unknown): unknown {
        return helper.call(closable(this), name === 'flatMap' ? withClosableResults(argument) : argument);
      },
    });
  }
}
