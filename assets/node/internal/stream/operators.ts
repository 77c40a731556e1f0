// The array-like methods of Readable.

import { nodeError, outOfRange } from '../errors.ts';
import { Queue } from '../events/queue.ts';
import { abortError } from '../events/waiting.ts';
import { validateAbortSignal, validateFunction, validateInteger, validateObject } from '../validators.ts';
import { AbortController, type AbortSignal, onAbort } from '../web/abort.ts';
import { compose } from './compose.ts';
import type { Duplex } from './duplex.ts';
import { addAbortSignal, whenFinished } from './finished.ts';
import { readableFrom } from './from.ts';
import type { Readable } from './readable.ts';

interface Options {
  signal?: AbortSignal;
  concurrency?: number;
  highWaterMark?: number;
}

type Visitor = (chunk: unknown, options: { signal: AbortSignal }) => unknown;

const skipped = Symbol('skipped');
const exhausted = Symbol('exhausted');

function signalOf(options: Options | undefined): AbortSignal | undefined {
  if (options === undefined || options === null) return undefined;
  validateObject(options, 'options');
  validateAbortSignal(options.signal ?? undefined, 'options.signal');
  return options.signal ?? undefined;
}

function checkSignal(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal);
}

/**
 * Runs `visit` on up to `concurrency` chunks at once, and gives the results in the order of the chunks. The window has
 * a promise for each result that is not yet taken, from the moment at which its chunk is asked for.
 */
async function* visitInOrder(source: Readable, visit: Visitor, concurrency: number, room: number, signal: AbortSignal) {
  const chunks = source[Symbol.asyncIterator]();
  const window = new Queue<Promise<unknown>>();
  let state = 'idle' as 'idle' | 'reading' | 'over';
  let running = 0;

  async function nextResult(): Promise<unknown> {
    await undefined; // The reader of the previous result goes first, as it does in Node.
    const { done, value } = await chunks.next();
    if (done || state === 'over') return exhausted;
    checkSignal(signal);
    const result = visit(value, { signal });
    state = 'idle';
    running++;
    extend();
    const settled = await result;
    running--;
    extend();
    return settled;
  }

  function extend(): void {
    if (state !== 'idle' || running >= concurrency || window.length >= room) return;
    state = 'reading';
    const result = nextResult();
    window.push(result);
    result.catch(() => {
      state = 'over'; // The error is thrown when its turn comes.
    });
  }

  try {
    for (extend(); ; extend()) {
      const value = await window.first;
      if (value === exhausted) return;
      checkSignal(signal);
      if (value !== skipped) yield value;
      window.shift();
    }
  } finally {
    state = 'over';
    chunks.return().catch(() => {}); // It destroys the source, whose errors no longer have a reader.
  }
}

function mapped(source: Readable, visit: Visitor, options: Options | undefined): AsyncGenerator<unknown> {
  validateFunction(visit, 'fn');
  const signal = signalOf(options) ?? new AbortController().signal;
  const concurrency = Math.floor(options?.concurrency ?? 1);
  const ahead = Math.floor(options?.highWaterMark ?? concurrency - 1);
  validateInteger(concurrency, 'options.concurrency', 1);
  validateInteger(ahead, 'options.highWaterMark', 0);
  return visitInOrder(source, visit, concurrency, concurrency + ahead, signal);
}

function filtered(source: Readable, test: Visitor, options: Options | undefined): AsyncGenerator<unknown> {
  validateFunction(test, 'fn');
  return mapped(source, async (chunk, context) => ((await test(chunk, context)) ? chunk : skipped), options);
}

function toCount(value: unknown): number {
  const count = Number(value) || 0;
  if (count < 0) throw outOfRange('number', '>= 0', count);
  return count;
}

async function* flattened(values: AsyncIterable<unknown>): AsyncGenerator<unknown> {
  for await (const value of values) yield* value as AsyncIterable<unknown>;
}

async function* sliced(source: Readable, from: number, to: number, signal: AbortSignal | undefined) {
  checkSignal(signal);
  let index = 0;
  for await (const chunk of source) {
    checkSignal(signal);
    if (index >= from && index < to) yield chunk;
    if (++index >= to) return;
  }
}

export const operators = {
  compose(this: Readable, stream: unknown, options?: Options): Duplex {
    const signal = signalOf(options);
    const composed = compose(this, stream);
    return signal ? addAbortSignal(signal, composed) : composed;
  },

  drop(this: Readable, count: number, options?: Options): Readable {
    return readableFrom(sliced(this, toCount(count), Number.POSITIVE_INFINITY, signalOf(options)));
  },

  filter(this: Readable, test: Visitor, options?: Options): Readable {
    return readableFrom(filtered(this, test, options));
  },

  flatMap(this: Readable, visit: Visitor, options?: Options): Readable {
    return readableFrom(flattened(mapped(this, visit, options)));
  },

  map(this: Readable, visit: Visitor, options?: Options): Readable {
    return readableFrom(mapped(this, visit, options));
  },

  take(this: Readable, count: number, options?: Options): Readable {
    return readableFrom(sliced(this, 0, toCount(count), signalOf(options)));
  },

  async every(this: Readable, test: Visitor, options?: Options): Promise<boolean> {
    validateFunction(test, 'fn');
    return !(await operators.some.call(this, async (chunk, context) => !(await test(chunk, context)), options));
  },

  async forEach(this: Readable, visit: Visitor, options?: Options): Promise<void> {
    validateFunction(visit, 'fn');
    const discard: Visitor = async (chunk, context) => {
      await visit(chunk, context);
      return skipped;
    };
    for await (const _ of mapped(this, discard, options));
  },

  async reduce(this: Readable, reducer: unknown, initial?: unknown, options?: Options): Promise<unknown> {
    validateFunction(reducer, 'reducer');
    const signal = signalOf(options);
    if (signal?.aborted) {
      this.once('error', () => {});
      await whenFinished(this.destroy(abortError(signal)));
    }
    const controller = new AbortController();
    const ignoreSignal = signal && onAbort(signal, () => controller.abort());
    let total = initial;
    let started = arguments.length > 1;
    try {
      for await (const chunk of this) {
        checkSignal(signal);
        total = started ? await reducer(total, chunk, { signal: controller.signal }) : chunk;
        started = true;
      }
    } finally {
      ignoreSignal?.();
      controller.abort();
    }
    if (started) return total;
    throw nodeError(TypeError, 'ERR_MISSING_ARGS', 'Reduce of an empty stream requires an initial value');
  },

  async toArray(this: Readable, options?: Options): Promise<unknown[]> {
    const signal = signalOf(options);
    const chunks: unknown[] = [];
    for await (const chunk of this) {
      checkSignal(signal);
      chunks.push(chunk);
    }
    return chunks;
  },

  async some(this: Readable, test: Visitor, options?: Options): Promise<boolean> {
    for await (const _ of filtered(this, test, options)) return true;
    return false;
  },

  async find(this: Readable, test: Visitor, options?: Options): Promise<unknown> {
    for await (const chunk of filtered(this, test, options)) return chunk;
    return undefined;
  },
};
