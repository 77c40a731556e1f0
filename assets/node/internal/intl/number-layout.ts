// Lays a number out in three layers: its digits, the sign and symbols next to them, and the name of what it counts.

import { type Affixes, expand, pushTrimmed, spaceCurrency } from './affixes.ts';
import { type Decimal, shifted, toDecimal } from './decimal.ts';
import { LocaleData, pluralForm, substitute } from './locale-data.ts';
import { type CurrencyFormat, currencyFormat, currencyNames, unitTemplates } from './measures.ts';
import type { NumberSettings } from './number-options.ts';
import { type CompactStep, compactSteps, groupSizesOf, templatesOf } from './number-patterns.ts';
import { Numbering } from './numbering.ts';
import type { Part } from './parts.ts';
import { pluralCategory } from './plural-rules.ts';
import type { Rounded } from './precision.ts';

/** A number that is rounded and scaled for display. */
export interface Figure extends Rounded {
  /** The number before it was scaled and rounded. */
  exact: Decimal;
  exponent: number;
  sign: '' | '-' | '+';
  /** The pattern of a compact number, such as "0K". */
  compact: string | undefined;
}

export class NumberLayout {
  readonly data: LocaleData;
  readonly #numbering: Numbering;
  readonly #settings: NumberSettings;
  readonly #decimal: string;
  readonly #group: string;
  readonly #groupSizes: [first: number, others: number];
  /** The fewest digits that are grouped. */
  readonly #groupFrom: number;
  readonly #templates: string[];
  readonly #symbols: Record<string, Part[]> = {};
  readonly #steps: (CompactStep | undefined)[] | undefined;
  readonly #nameFor: ((category: string) => Affixes) | undefined;
  readonly #affixes = new Map<string, Affixes>();

  constructor(settings: NumberSettings, service: string, forRanges = false) {
    const { style, currency, currencyDisplay, currencySign, unit, unitDisplay = 'short' } = settings.measure;
    const data = new LocaleData(settings.locale.base, service);
    const numbering = new Numbering(data, settings.numberingSystem);
    const { symbols } = numbering;
    const compact = settings.notation === 'compact';
    this.data = data;
    this.#settings = settings;
    this.#numbering = numbering;

    // Except in ranges, Node takes "percent-per-day" for a plain percentage.
    const isPercent = unit === 'percent' || (!forRanges && unit?.startsWith('percent-'));
    let kind = 'decimal';
    const money: Partial<CurrencyFormat> = currency ? currencyFormat(data, currency, currencyDisplay) : {};
    if (currency && currencyDisplay === 'name') {
      // Node then writes the name into the middle of the digits.
      if (money.pattern) data.unsupported(`the name of the currency '${currency}'`);
      const names = currencyNames(data, currency);
      const templates = data.format('currencyName')[0];
      this.#nameFor = (category) =>
        expand(substitute(pluralForm(templates, category), '{0}', pluralForm(names, category)), 'currency');
    } else if (money.symbol) {
      kind = currencySign === 'accounting' && settings.signDisplay !== 'never' ? 'accounting' : 'currency';
    } else if (!compact && (style === 'percent' || (isPercent && unitDisplay !== 'long'))) {
      kind = 'percent';
      this.#symbols['%'] = [{ type: unit ? 'unit' : 'percentSign', value: symbols.percentSign }];
    } else if (style !== 'decimal') {
      const templates = unitTemplates(data, unit ?? 'percent', unitDisplay);
      this.#nameFor = (category) => expand(templates(category), 'unit');
    }
    this.#symbols['−'] = [{ type: 'minusSign', value: symbols.minusSign }];
    if (money.symbol) this.#symbols['¤'] = [{ type: 'currency', value: money.symbol }];
    const pattern = money.pattern ?? numbering.pattern(`patterns/${kind}Format`);
    this.#templates = templatesOf(pattern);
    this.#decimal = money.decimal ?? (currency && symbols.currencyDecimal) ?? symbols.decimal;
    this.#group = money.group ?? (currency && symbols.currencyGroup) ?? symbols.group;

    const { useGrouping } = settings;
    const sizes = groupSizesOf(pattern);
    const usualLeast = Number(data.format('NumberElements/minimumGroupingDigits')[0]);
    const least = useGrouping === 'always' ? 1 : Math.max(usualLeast, compact || useGrouping === 'min2' ? 2 : 1);
    this.#groupSizes = sizes ?? [3, 3];
    this.#groupFrom = useGrouping && (sizes || useGrouping === 'always') ? this.#groupSizes[0] + least : Infinity;
    if (compact) {
      const key = money.symbol && !this.#nameFor ? 'currencyFormat' : 'decimalFormat';
      const long = settings.compactDisplay === 'long' ? compactSteps(numbering.pairs(`patternsLong/${key}`)) : [];
      this.#steps = long.length > 0 ? long : compactSteps(numbering.pairs(`patternsShort/${key}`));
    }
  }

  get rangeSeparator(): string {
    return this.#numbering.pattern('miscPatterns/range').split(/\{[01]\}/)[1];
  }

  #step(magnitude: number): CompactStep | undefined {
    return this.#steps?.[Math.min(magnitude, this.#steps.length - 1)];
  }

  #exponent(magnitude: number): number {
    const { notation } = this.#settings;
    if (notation === 'compact') return this.#step(magnitude)?.exponent ?? 0;
    return notation === 'scientific' ? magnitude : Math.floor(magnitude / 3) * 3;
  }

  figure(input: Decimal): Figure {
    const { precision, notation, signDisplay, measure } = this.#settings;
    const exact = measure.style === 'percent' ? shifted(input, 2) : input;
    const scaled = notation !== 'standard' && exact.digits !== '';
    let exponent = scaled ? this.#exponent(exact.point - 1) : 0;
    let rounded = exact.special
      ? { value: exact, integer: '', fraction: '' }
      : precision.apply(shifted(exact, -exponent));
    if (scaled && rounded.value.digits && rounded.value.point + exponent > exact.point) {
      // Rounding carried into the next power of ten, which may have another exponent: 999,999 is 1M.
      exponent = this.#exponent(exact.point);
      rounded = precision.apply(shifted(exact, -exponent));
    }
    const { value, integer, fraction } = rounded;
    let sign: Figure['sign'] = value.negative ? '-' : '';
    if (signDisplay !== 'auto') {
      const zero = value.digits === '' && value.special !== 'infinity';
      if (signDisplay === 'never' || (zero && signDisplay !== 'always')) sign = '';
      else if (!value.negative && signDisplay !== 'negative') sign = '+';
    }
    const figure: Figure = { value, integer, fraction, exact, exponent, sign, compact: undefined };
    if (this.#steps && !value.special) figure.compact = this.#compactPattern(figure);
    return figure;
  }

  #compactPattern({ value, integer, fraction, exponent }: Figure): string | undefined {
    const patterns = this.#step(value.point - 1 + exponent)?.patterns;
    if (!patterns) return undefined;
    const exactlyOne = value.digits === '1' && value.point === 1 && !value.negative;
    const category = pluralCategory(this.data.locale, false, integer, fraction, 0);
    const pattern = (exactlyOne ? patterns[1] : undefined) ?? patterns[category] ?? patterns.other;
    return pattern === '0' ? undefined : pattern;
  }

  category(figure: Figure): string {
    if (figure.value.special) return 'other';
    // Node chooses the form of a name by the whole number, and not by the digits that a compact one shows.
    const { integer, fraction } = this.#steps ? this.#settings.precision.apply(figure.exact) : figure;
    return pluralCategory(this.data.locale, false, integer, fraction, this.#steps ? 0 : figure.exponent);
  }

  /** The sign, the currency or percent symbol and the compact suffix. */
  symbols({ sign, compact, value }: Figure, approximate = false, spaced = !value.special): Affixes {
    const key = compact || approximate || !spaced ? `${sign}${approximate}${spaced}${compact}` : sign;
    let affixes = this.#affixes.get(key);
    if (affixes) return affixes;
    const signs: Part[] = [];
    if (approximate) signs.push({ type: 'approximatelySign', value: this.#numbering.symbols.approximatelySign });
    if (sign) {
      const type = sign === '-' ? 'minusSign' : 'plusSign';
      signs.push({ type, value: this.#numbering.symbols[type] });
    }
    const [plain, negative] = compact ? templatesOf(compact) : this.#templates;
    let template = plain;
    if (negative && (sign === '-' || (signs.length > 0 && negative.includes('±')))) template = negative;
    else if (signs.length > 0) template = `±${plain}`;
    affixes = expand(template, compact ? 'compact' : 'literal', { ...this.#symbols, '±': signs });
    // Chinese numerals do not count as digits.
    if (spaced && this.#symbols['¤'] && this.#settings.numberingSystem !== 'hanidec') affixes = spaceCurrency(affixes);
    this.#affixes.set(key, affixes);
    return affixes;
  }

  /** The name of the unit or currency, if it is spelled out. */
  name(category: () => string): Affixes | undefined {
    if (!this.#nameFor) return undefined;
    const key = category();
    if (!this.#affixes.has(key)) this.#affixes.set(key, this.#nameFor(key));
    return this.#affixes.get(key);
  }

  #grouped(integer: string, separator: string): string {
    if (integer.length < this.#groupFrom) return integer;
    const size = this.#groupSizes[1];
    let end = integer.length - this.#groupSizes[0];
    let text = separator + integer.slice(end);
    for (; end > size; end -= size) text = separator + integer.slice(end - size, end) + text;
    return integer.slice(0, end) + text;
  }

  get hasExponent(): boolean {
    return this.#settings.notation === 'scientific' || this.#settings.notation === 'engineering';
  }

  /** Returns the text of digitParts more quickly, for a finite number without an exponent. */
  digitText({ integer, fraction }: Figure): string {
    const text = this.#grouped(integer, this.#group) + (fraction && this.#decimal + fraction);
    return this.#numbering.write ? this.#numbering.write(text) : text;
  }

  /** Returns a fast path for the most common options. That gives undefined for the numbers that it cannot format. */
  plainFormatter(): ((value: number) => string | undefined) | undefined {
    const { precision, notation, signDisplay, measure } = this.#settings;
    const places = precision.plainPlaces;
    if (!places || notation !== 'standard' || signDisplay !== 'auto' || measure.style === 'percent') return undefined;
    if (this.#nameFor || this.#numbering.write) return undefined;
    const [min, max] = places;
    const [positive, negative] = [1, -1].map((sample) => this.symbols(this.figure(toDecimal(sample))));
    const point = this.#decimal;
    return (value) => {
      const size = value < 0 ? -value : value;
      if (!(size >= 1e-6 && size < 1e15)) return undefined;
      let text = `${size}`;
      let dot = text.indexOf('.');
      if (dot >= 0 && text.length - dot - 1 > max) {
        // toFixed rounds the exact value, which only for a tie is not the same as rounding the shortest form.
        if (text.length - dot - 2 === max && text.endsWith('5')) return undefined;
        text = size.toFixed(max);
        dot = text.indexOf('.');
      }
      let end = text.length;
      while (dot >= 0 && text[end - 1] === '0') end--;
      let fraction = dot < 0 ? '' : text.slice(dot + 1, end);
      if (fraction.length < min) fraction = fraction.padEnd(min, '0');
      const { prefix, suffix } = value < 0 ? negative : positive;
      return (
        prefix +
        this.#grouped(dot < 0 ? text : text.slice(0, dot), this.#group) +
        (fraction && point + fraction) +
        suffix
      );
    };
  }

  digitParts({ value, integer, fraction, exponent }: Figure): Part[] {
    if (value.special) return [{ type: value.special, value: this.#numbering.symbols[value.special] }];
    const write = this.#numbering.write ?? String;
    const parts: Part[] = [];
    for (const group of this.#grouped(integer, ',').split(',')) {
      if (parts.length > 0) parts.push({ type: 'group', value: this.#group });
      parts.push({ type: 'integer', value: write(group) });
    }
    if (fraction) parts.push({ type: 'decimal', value: this.#decimal }, { type: 'fraction', value: write(fraction) });
    if (this.hasExponent) {
      parts.push({ type: 'exponentSeparator', value: this.#numbering.symbols.exponential });
      if (exponent < 0) pushTrimmed(parts, 'exponentMinusSign', this.#numbering.symbols.minusSign);
      const digits = write(`${Math.abs(exponent)}`);
      // Node garbles an exponent of several digits that each take two code units.
      if (digits.length > 2 && digits >= '\ud800' && digits < '\udc00') this.data.unsupported('so large an exponent');
      parts.push({ type: 'exponentInteger', value: digits });
    }
    return parts;
  }
}
