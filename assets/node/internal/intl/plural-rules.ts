import { hostSync } from '../host.ts';
import { toDecimal } from './decimal.ts';
import { pairsOf } from './locale-data.ts';
import { Negotiated } from './negotiate.ts';
import { definedOnly, Options } from './options.ts';
import { Precision } from './precision.ts';
import { canonicalLocales } from './tags.ts';

/** The category of a number as it is shown: its digits before and after the point, and any compact exponent. */
export const pluralCategory = hostSync<
  [locale: string, ordinal: boolean, integer: string, fraction: string, exponent: number],
  string
>('intl.plural');
const pluralCategories = hostSync<[locale: string, ordinal: boolean], string[]>('intl.pluralCategories');

/** Returns the category of a range whose ends have two categories. */
export function rangeCategory(locale: string, start: string, end: string): string {
  return pairsOf('plurals', `range/${locale.split('-')[0]}`)[`${start}-${end}`] ?? 'other';
}

export class PluralRules {
  readonly #locale: string;
  readonly #ordinal: boolean;
  readonly #precision: Precision;

  constructor(locales: unknown, bag: unknown, caller: string) {
    const requested = canonicalLocales(locales);
    const options = new Options(bag, caller);
    options.checkMatcher();
    this.#ordinal = options.choice('type', ['cardinal', 'ordinal']) === 'ordinal';
    this.#precision = new Precision(options, [0, 3], false);
    this.#locale = new Negotiated(requested, 'plurals').base;
  }

  select(value: unknown): string {
    const exact = toDecimal(+(value as number));
    if (exact.special) return 'other';
    const { integer, fraction } = this.#precision.apply(exact);
    return pluralCategory(this.#locale, this.#ordinal, integer, fraction, 0);
  }

  selectRange(start: unknown, end: unknown): string {
    if (start === undefined) throw new TypeError('Invalid startRange : undefined');
    if (end === undefined) throw new TypeError('Invalid endRange : undefined');
    const [from, to] = [+(start as number), +(end as number)];
    if (Number.isNaN(from)) throw new RangeError('Invalid startRange : NaN');
    if (Number.isNaN(to)) throw new RangeError('Invalid endRange : NaN');
    return rangeCategory(this.#locale, this.select(from), this.select(to));
  }

  resolvedOptions(): object {
    return definedOnly({
      locale: this.#locale,
      type: this.#ordinal ? 'ordinal' : 'cardinal',
      ...this.#precision.resolvedDigits(),
      pluralCategories: pluralCategories(this.#locale, this.#ordinal),
      ...this.#precision.resolvedRounding(),
    });
  }
}
