// High dynamic range histograms: values are counted in buckets that keep a number of significant figures.

import { clearInterval, setInterval } from '../../timers.ts';
import { now } from '../clock.ts';
import { invalidArgType, outOfRange } from '../errors.ts';
import { customInspect, type InspectOptions, inspectAs } from '../inspect/inspect.ts';
import { validateInteger, validateNumber, validateObject } from '../validators.ts';

interface Range {
  lowest?: number | bigint;
  highest?: number | bigint;
  figures?: number;
}

const bitLength = (value: number): number => (value < 1 ? 0 : Math.floor(value).toString(2).length);

class Counts {
  /** How many values fell in the bucket that starts at each key. */
  readonly buckets = new Map<number, number>();
  total = 0;
  exceeds = 0;
  readonly #highest: number;
  readonly #precisionBits: number;
  readonly #unitBits: number;

  constructor(lowest: number, highest: number, figures: number) {
    this.#highest = highest;
    this.#precisionBits = Math.ceil(Math.log2(2 * 10 ** figures));
    this.#unitBits = bitLength(lowest) - 1;
  }

  width(value: number): number {
    return 2 ** Math.max(bitLength(value) - this.#precisionBits, this.#unitBits);
  }

  add(value: number, count: number): void {
    if (value > this.#highest) {
      this.exceeds += count;
      return;
    }
    const start = value - (value % this.width(value));
    this.buckets.set(start, (this.buckets.get(start) ?? 0) + count);
    this.total += count;
  }

  sorted(): [start: number, count: number][] {
    return [...this.buckets].sort((a, b) => a[0] - b[0]);
  }

  /** The average of a function of the values, each taken as the middle of its bucket. */
  average(of: (value: number) => number): number {
    let sum = 0;
    for (const [start, count] of this.sorted()) sum += of(start + Math.floor(this.width(start) / 2)) * count;
    return sum / this.total;
  }

  /** The start of the bucket that holds the value of that rank. */
  atRank(rank: number): number {
    let seen = 0;
    for (const [start, count] of this.sorted()) {
      seen += count;
      if (seen >= rank) return start;
    }
    return 0;
  }

  end(start: number): number {
    return start + this.width(start) - 1;
  }
}

let countsOf: (histogram: Histogram) => Counts;

class Histogram {
  readonly #counts: Counts;

  static {
    countsOf = (histogram) => histogram.#counts;
  }

  constructor(counts: Counts) {
    this.#counts = counts;
  }

  get count(): number {
    return this.#counts.total;
  }

  get min(): number {
    return this.count === 0 ? 2 ** 63 : this.#counts.atRank(1);
  }

  get max(): number {
    return this.count === 0 ? 0 : this.#counts.end(this.#counts.atRank(this.count));
  }

  get mean(): number {
    return this.#counts.average((value) => value);
  }

  get exceeds(): number {
    return this.#counts.exceeds;
  }

  get stddev(): number {
    const { mean } = this;
    return Math.sqrt(this.#counts.average((value) => (value - mean) ** 2));
  }

  percentile(percentile: number): number {
    validateNumber(percentile, 'percentile');
    if (!(percentile > 0 && percentile <= 100)) throw outOfRange('percentile', '> 0 && <= 100', percentile);
    return this.#counts.end(this.#counts.atRank(Math.max(Math.round((percentile / 100) * this.count), 1)));
  }

  percentileBigInt(percentile: number): bigint {
    return BigInt(this.percentile(percentile));
  }

  /** The 0th, 50th, 75th... percentiles, halving the distance to 100 until the last value is reached. */
  get percentiles(): Map<number, number> {
    const result = new Map<number, number>();
    const last = this.#counts.atRank(this.count);
    for (let percentile = 0; this.count > 0; percentile += (100 - percentile) / 2) {
      const start = this.#counts.atRank(Math.max((percentile / 100) * this.count, 1));
      result.set(percentile, start);
      if (start === last) break;
    }
    return result.set(100, last);
  }

  get percentilesBigInt(): Map<number, bigint> {
    return new Map(Array.from(this.percentiles, ([percentile, value]) => [percentile, BigInt(value)]));
  }

  reset(): void {
    this.#counts.buckets.clear();
    this.#counts.total = 0;
    this.#counts.exceeds = 0;
  }

  toJSON(): object {
    const { count, min, max, mean, exceeds, stddev } = this;
    return { count, min, max, mean, exceeds, stddev, percentiles: Object.fromEntries(this.percentiles) };
  }

  [customInspect](depth: number, options: InspectOptions): string {
    const { min, max, mean, exceeds, stddev, count, percentiles } = this;
    return inspectAs('Histogram', { min, max, mean, exceeds, stddev, count, percentiles }, depth, options);
  }
}

for (const name of ['count', 'min', 'max', 'exceeds'] as const) {
  Object.defineProperty(Histogram.prototype, `${name}BigInt`, {
    get(this: Histogram): bigint {
      return this[name] === 2 ** 63 ? 2n ** 63n - 1n : BigInt(this[name]);
    },
    configurable: true,
  });
}

export const nanoseconds = (ms: number): number => Math.max(Math.round(ms * 1e6), 1);

export class RecordableHistogram extends Histogram {
  #previous: number | undefined;

  record(value: number | bigint): void {
    if (typeof value !== 'bigint') validateInteger(value, 'val', 1);
    countsOf(this).add(Number(value), 1);
  }

  recordDelta(): void {
    const time = now();
    if (this.#previous !== undefined) this.record(nanoseconds(time - this.#previous));
    this.#previous = time;
  }

  add(other: RecordableHistogram): void {
    if (!(other instanceof RecordableHistogram))
      throw invalidArgType('other', 'an instance of RecordableHistogram', other);
    for (const [start, count] of countsOf(other).sorted()) countsOf(this).add(start, count);
  }
}

class ELDHistogram extends Histogram {
  readonly #resolution: number;
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(resolution: number) {
    super(new Counts(1000, Number.MAX_SAFE_INTEGER, 3));
    this.#resolution = resolution;
  }

  enable(): boolean {
    if (this.#timer !== undefined) return false;
    let previous: number | undefined;
    this.#timer = setInterval(() => {
      const time = now();
      if (previous !== undefined) countsOf(this).add(nanoseconds(time - previous), 1);
      previous = time;
    }, this.#resolution);
    this.#timer.unref();
    return true;
  }

  disable(): boolean {
    if (this.#timer === undefined) return false;
    clearInterval(this.#timer);
    this.#timer = undefined;
    return true;
  }
}

export function createHistogram(options: Range = {}): RecordableHistogram {
  validateObject(options, 'options');
  const { lowest = 1, highest = Number.MAX_SAFE_INTEGER, figures = 3 } = options;
  if (typeof lowest !== 'bigint') validateInteger(lowest, 'options.lowest', 1);
  if (typeof highest !== 'bigint') validateInteger(highest, 'options.highest', 2 * Number(lowest));
  validateInteger(figures, 'options.figures', 1, 5);
  return new RecordableHistogram(new Counts(Number(lowest), Number(highest), figures));
}

export function monitorEventLoopDelay(options: { resolution?: number } = {}): ELDHistogram {
  validateObject(options, 'options');
  const { resolution = 10 } = options;
  validateInteger(resolution, 'options.resolution', 1);
  return new ELDHistogram(resolution);
}
