// Readable.from, which reads an iterable.

import { Buffer } from '../buffer/buffer.ts';
import { invalidArgType } from '../errors.ts';
import { nextTick } from '../loop.ts';
import { nullChunk } from './errors.ts';
import { Readable, type ReadableOptions } from './readable.ts';
import { isThenable } from './status.ts';

type Source = Partial<AsyncIterable<unknown> & Iterable<unknown>>;

/** Calls `create` for a stream whose readable side gives the items of an iterable. */
export function streamOfIterable<S extends Readable>(
  create: (options: ReadableOptions<Readable>) => S,
  iterable: unknown,
  options?: object,
): S {
  if (typeof iterable === 'string' || iterable instanceof Buffer) {
    return create({
      objectMode: true,
      ...options,
      read() {
        this.push(iterable);
        this.push(null);
      },
    });
  }
  const source = iterable as Source | undefined;
  const isAsync = Boolean(source?.[Symbol.asyncIterator]);
  const open = isAsync ? source?.[Symbol.asyncIterator] : source?.[Symbol.iterator];
  if (!open) throw invalidArgType('iterable', 'an instance of Iterable', iterable);
  const iterator = (open as () => AsyncIterator<unknown> | Iterator<unknown>).call(source);
  const stream = create({ objectMode: true, highWaterMark: 1, ...options });
  let pumping = false;

  // With a plain iterator of plain values this never awaits, so it pushes within _read.
  async function pump(): Promise<void> {
    pumping = true;
    try {
      for (;;) {
        const step = (isAsync ? await iterator.next() : iterator.next()) as IteratorResult<unknown>;
        if (step.done) return void stream.push(null);
        const value = !isAsync && isThenable(step.value) ? await step.value : step.value;
        if (value === null) throw nullChunk();
        if (!stream.push(value)) break;
      }
      pumping = false;
    } catch (error) {
      stream.destroy(error);
    }
  }

  async function closeIterator(error: unknown): Promise<void> {
    if (error !== undefined && error !== null && typeof iterator.throw === 'function') {
      const step = await iterator.throw(error);
      await step.value;
      if (step.done) return;
    }
    if (typeof iterator.return === 'function') await (await iterator.return()).value;
  }

  stream._read = () => {
    if (!pumping) pump();
  };
  stream._destroy = (error, callback) => {
    closeIterator(error).then(
      () => nextTick(() => callback(error)),
      (failure) => nextTick(() => callback(failure || error)),
    );
  };
  return stream;
}

export function readableFrom(iterable: unknown, options?: ReadableOptions): Readable {
  return streamOfIterable((settings) => new Readable(settings), iterable, options);
}
