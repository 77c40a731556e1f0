// The digit options that NumberFormat and PluralRules share.

import { type Decimal, type RoundingMode, round, roundingModes, roundToIncrement } from './decimal.ts';
import { integerInRange, type Options } from './options.ts';

const increments = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];

type Bounds = [min: number, max: number];

/** A rounded number, and its digits as they are to be shown. */
export interface Rounded {
  value: Decimal;
  integer: string;
  fraction: string;
}

function fractionBounds(least: unknown, most: unknown, defaults: Bounds): Bounds {
  const min = integerInRange('minimumFractionDigits', least, 0, 100);
  const max = integerInRange('maximumFractionDigits', most, 0, 100);
  if (max === undefined) return [min ?? defaults[0], Math.max(defaults[1], min ?? 0)];
  if (min !== undefined && min > max) throw new RangeError('maximumFractionDigits value is out of range.');
  return [min ?? Math.min(defaults[0], max), max];
}

export class Precision {
  readonly #integerDigits: number;
  readonly #fraction: Bounds | undefined;
  readonly #significant: Bounds | undefined;
  readonly #increment: number;
  readonly #mode: RoundingMode;
  readonly #priority: string;
  readonly #trailingZeros: string;

  constructor(options: Options, defaults: Bounds, compact: boolean) {
    this.#integerDigits = options.integer('minimumIntegerDigits', 1, 21) ?? 1;
    const minFraction = options.raw('minimumFractionDigits');
    const maxFraction = options.raw('maximumFractionDigits');
    const minSignificant = options.raw('minimumSignificantDigits');
    const maxSignificant = options.raw('maximumSignificantDigits');
    this.#increment = options.integer('roundingIncrement', 1, 5000) ?? 1;
    if (!increments.includes(this.#increment)) throw new RangeError('roundingIncrement value is out of range.');
    this.#mode = options.choice('roundingMode', roundingModes) ?? 'halfExpand';
    this.#priority = options.choice('roundingPriority', ['auto', 'morePrecision', 'lessPrecision']) ?? 'auto';
    this.#trailingZeros = options.choice('trailingZeroDisplay', ['auto', 'stripIfInteger']) ?? 'auto';

    const hasSignificant = minSignificant !== undefined || maxSignificant !== undefined;
    const hasFraction = minFraction !== undefined || maxFraction !== undefined;
    const both = this.#priority !== 'auto';
    if (both || hasSignificant) {
      const min = integerInRange('minimumSignificantDigits', minSignificant, 1, 21) ?? 1;
      this.#significant = [min, integerInRange('maximumSignificantDigits', maxSignificant, min, 21) ?? 21];
    }
    if (both || (!hasSignificant && (hasFraction || !compact))) {
      this.#fraction = fractionBounds(minFraction, maxFraction, defaults);
    } else if (!hasSignificant) {
      this.#fraction = [0, 0];
      this.#significant = [1, 2];
      this.#priority = 'morePrecision';
    }
    if (this.#increment === 1) return;
    if (this.#significant || !this.#fraction) throw new TypeError('RoundingType is not fractionDigits');
    if (this.#fraction[0] !== this.#fraction[1]) throw new RangeError('maximumFractionDigits value is out of range.');
  }

  /** The fewest and the most decimal places, if nothing else is asked for. */
  get plainPlaces(): Bounds | undefined {
    const usual = this.#integerDigits === 1 && this.#increment === 1 && this.#mode === 'halfExpand';
    return usual && !this.#significant && this.#trailingZeros === 'auto' ? this.#fraction : undefined;
  }

  apply(exact: Decimal): Rounded {
    const significant = this.#significant;
    const [minPlaces, maxPlaces] = this.#fraction ?? [0, 0];
    let value: Decimal;
    let places = minPlaces;
    if (significant) {
      const significantPlaces = significant[1] - exact.point;
      const wins = (point: number) =>
        !this.#fraction || significant[1] - point >= maxPlaces === (this.#priority === 'morePrecision');
      value = round(exact, wins(exact.point) ? significantPlaces : maxPlaces, this.#mode);
      if (wins(value.digits ? value.point : exact.point)) places = significant[0] - value.point;
    } else if (this.#increment === 1) {
      value = round(exact, maxPlaces, this.#mode);
    } else {
      value = roundToIncrement(exact, maxPlaces, this.#increment, this.#mode);
    }
    const { digits, point } = value;
    let integer = point > 0 ? digits.slice(0, point) : '';
    if (integer.length < point) integer = integer.padEnd(point, '0');
    if (integer.length < this.#integerDigits) integer = integer.padStart(this.#integerDigits, '0');
    let fraction = point < 0 ? '0'.repeat(-point) + digits : digits.slice(point);
    if (fraction.length < places && (fraction || this.#trailingZeros === 'auto')) {
      fraction = fraction.padEnd(places, '0');
    }
    return { value, integer, fraction };
  }

  resolvedDigits(): object {
    return {
      minimumIntegerDigits: this.#integerDigits,
      minimumFractionDigits: this.#fraction?.[0],
      maximumFractionDigits: this.#fraction?.[1],
      minimumSignificantDigits: this.#significant?.[0],
      maximumSignificantDigits: this.#significant?.[1],
    };
  }

  resolvedRounding(): object {
    return {
      roundingIncrement: this.#increment,
      roundingMode: this.#mode,
      roundingPriority: this.#trailingZeros === 'auto' ? this.#priority : 'auto',
      trailingZeroDisplay: this.#trailingZeros,
    };
  }
}
