// Atomics, which the engine is built without. A script has one thread, so plain reads and writes are atomic.

import { clearTimeout, setTimeout, type Timeout } from '../../timers.ts';
import { now } from '../clock.ts';
import { hostSync } from '../host.ts';
import { natives } from '../natives.ts';
import { defineMethods } from './methods.ts';

const sleep = hostSync<[milliseconds: number], void>('process.sleep');

/** This type stands for every integer array. The operators used here work on BigInts alike. */
type Cells = Int32Array;

const toInteger = (value: unknown): number => Math.trunc(value as number) || 0;

function locate(cells: Cells, given: unknown, waitable = false): number {
  const kind = natives.classOf(cells);
  if (waitable ? kind !== 'Int32Array' && kind !== 'BigInt64Array' : !/(Int|Uint)\d+Array$/.test(kind)) {
    const name = ArrayBuffer.isView(cells) ? `[object ${kind}]` : String(cells);
    throw new TypeError(`${name} is not an ${waitable ? 'int32 or BigInt64' : 'integer'} typed array.`);
  }
  const index = toInteger(given);
  if (index < 0 || index >= cells.length) throw new RangeError('Invalid atomic access index');
  return index;
}

/** The value as the array would hold it. */
const narrowed = (cells: Cells, value: unknown): number => cells.slice(0, 1).fill(value as number)[0];

function update(cells: Cells, given: unknown, value: unknown, combine: (old: number, value: number) => number): number {
  const index = locate(cells, given);
  const change = narrowed(cells, value);
  const old = cells[index];
  cells[index] = combine(old, change);
  return old;
}

function beginWait(cells: Cells, given: unknown, expected: unknown, timeout: unknown) {
  const index = locate(cells, given, true);
  if (!(cells.buffer instanceof SharedArrayBuffer)) {
    throw new TypeError(`[object ${natives.classOf(cells)}] is not a shared typed array.`);
  }
  const delay = Number.isNaN(Number(timeout)) ? Number.POSITIVE_INFINITY : Math.max(0, Number(timeout));
  return { index, delay, equal: cells[index] === narrowed(cells, expected) };
}

interface Waiter {
  buffer: ArrayBufferLike;
  offset: number;
  timer?: Timeout;
  resolve(outcome: string): void;
}

const waiters = new Set<Waiter>();
const offsetOf = (cells: Cells, index: number): number => cells.byteOffset + index * cells.BYTES_PER_ELEMENT;

function wake(waiter: Waiter, outcome: string): void {
  waiters.delete(waiter);
  clearTimeout(waiter.timer);
  waiter.resolve(outcome);
}

export const atomics = Object.defineProperty({}, Symbol.toStringTag, { value: 'Atomics', configurable: true });

defineMethods(atomics, {
  load: (cells: Cells, index: number) => cells[locate(cells, index)],
  store(cells: Cells, index: number, value: number) {
    update(cells, index, value, (_, stored) => stored);
    return typeof cells[0] === 'bigint' ? BigInt(value) : toInteger(value);
  },
  add: (cells: Cells, index: number, value: number) => update(cells, index, value, (a, b) => a + b),
  sub: (cells: Cells, index: number, value: number) => update(cells, index, value, (a, b) => a - b),
  and: (cells: Cells, index: number, value: number) => update(cells, index, value, (a, b) => a & b),
  or: (cells: Cells, index: number, value: number) => update(cells, index, value, (a, b) => a | b),
  xor: (cells: Cells, index: number, value: number) => update(cells, index, value, (a, b) => a ^ b),
  exchange: (cells: Cells, index: number, value: number) => update(cells, index, value, (_, b) => b),
  compareExchange: (cells: Cells, index: number, expected: number, value: number) =>
    update(cells, index, value, (old, replacement) => (old === narrowed(cells, expected) ? replacement : old)),
  isLockFree: (size: number): boolean => [1, 2, 4, 8].includes(toInteger(size)),
  pause(): void {},

  wait(cells: Cells, index: number, expected: number, timeout?: number): string {
    const { delay, equal } = beginWait(cells, index, expected, timeout);
    if (!equal) return 'not-equal';
    for (const end = now() + delay; now() < end; ) sleep(end - now());
    return 'timed-out';
  },

  waitAsync(cells: Cells, given: number, expected: number, timeout?: number) {
    const { index, delay, equal } = beginWait(cells, given, expected, timeout);
    if (!equal || delay === 0) return { async: false, value: equal ? 'timed-out' : 'not-equal' };
    const { promise, resolve } = Promise.withResolvers<string>();
    const waiter: Waiter = { buffer: cells.buffer, offset: offsetOf(cells, index), resolve };
    // As in Node, waiting does not keep the script alive.
    if (delay < 2 ** 31) waiter.timer = setTimeout(() => wake(waiter, 'timed-out'), delay).unref();
    waiters.add(waiter);
    return { async: true, value: promise };
  },

  notify(cells: Cells, index: number, count = Number.POSITIVE_INFINITY): number {
    const offset = offsetOf(cells, locate(cells, index, true));
    const waiting = [...waiters].filter((waiter) => waiter.buffer === cells.buffer && waiter.offset === offset);
    const woken = waiting.slice(0, Math.max(0, toInteger(count)));
    for (const waiter of woken) wake(waiter, 'ok');
    return woken.length;
  },
});
