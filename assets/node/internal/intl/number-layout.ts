// Lays a number out in three layers: its digits, the sign and symbols next to them, and the name of what it counts.

import { type Affixes, expand, pushTrimmed, spaceCurrency } from './affixes.ts';
import { type Decimal, shifted, toDecimal } from './decimal.ts';
import { Facts, type Numerals, numeralsOf, type Part, pluralForm } from './facts.ts';
import { currencyNames, currencySymbol, unitTemplates } from './measures.ts';
import type { NumberSettings } from './number-options.ts';
import { pluralCategory } from './plural-rules.ts';
import type { Rounded } from './precision.ts';

/** A number that is rounded and scaled for display. */
export interface Figure extends Rounded {
  exponent: number;
  sign: '' | '-' | '+';
  /** The template of a compact number, such as "#K". */
  compact: string | undefined;
}

/** From this power of ten on, compact numbers are divided by 10^exponent and use these plural forms. */
interface CompactStep {
  from: number;
  exponent: number;
  forms: string;
}

function parseSteps(entries: string[]): CompactStep[] {
  return entries.map((entry) => {
    const space = entry.indexOf(' ');
    const [from, exponent = from] = entry.slice(0, space).split('/').map(Number);
    return { from, exponent, forms: entry.slice(space + 1) };
  });
}

export class NumberLayout {
  readonly facts: Facts;
  readonly numerals: Numerals;
  readonly #settings: NumberSettings;
  readonly #decimal: string;
  readonly #group: string;
  readonly #groupSize: number;
  /** The fewest digits that are grouped. */
  readonly #groupFrom: number;
  readonly #templates: string[];
  readonly #symbols: Record<string, Part[]> = {};
  readonly #steps: CompactStep[] | undefined;
  readonly #nameFor: ((category: string) => Affixes) | undefined;
  readonly #affixes = new Map<string, Affixes>();

  constructor(settings: NumberSettings, service: string) {
    const { style, currency, currencyDisplay, currencySign, unit, unitDisplay = 'short' } = settings.measure;
    const facts = new Facts(settings.locale.base, service);
    const compact = settings.notation === 'compact';
    this.facts = facts;
    this.#settings = settings;
    this.numerals = numeralsOf(facts, settings.numberingSystem);

    let kind = 'decimal';
    if (currency && currencyDisplay === 'name') {
      const names = currencyNames(facts, currency);
      const template = facts.text('number.named');
      this.#nameFor = (category) =>
        expand(template, 'literal', { '¤': [{ type: 'currency', value: pluralForm(names, category) }] });
    } else if (currency) {
      kind = currencySign === 'accounting' && settings.signDisplay !== 'never' ? 'accounting' : 'currency';
      const narrow = currencyDisplay === 'narrowSymbol';
      const value = currencyDisplay === 'code' ? currency : currencySymbol(facts, currency, narrow);
      this.#symbols['¤'] = [{ type: 'currency', value }];
    } else if (!compact && (style === 'percent' || (unit === 'percent' && unitDisplay !== 'long'))) {
      kind = 'percent';
      this.#symbols['%'] = [{ type: unit ? 'unit' : 'percentSign', value: facts.text('number.percentSign') }];
    } else if (style !== 'decimal') {
      const templates = unitTemplates(facts, unit ?? 'percent', unitDisplay);
      this.#nameFor = (category) => expand(templates(category), 'unit');
    }
    if (currency && facts.findList('number.irregular')?.includes(currency)) facts.refuse(`the currency '${currency}'`);
    const own = (key: string) => (currency ? facts.findList(`${key}.${currency}`) : undefined);
    this.#templates = (this.#symbols['¤'] && own('number.currency')) ?? facts.list(`number.${kind}`);

    const money = currency ? (own('number.separators') ?? facts.findList('number.separators.money')) : undefined;
    [this.#decimal, this.#group] = money ?? facts.list('number.separators');
    const [size, least] = facts.findList(`number.grouping.${kind}`) ?? facts.list('number.grouping');
    const { useGrouping } = settings;
    this.#groupSize = Number(size);
    this.#groupFrom = !useGrouping ? Infinity : useGrouping === 'auto' ? Number(least) : useGrouping === 'min2' ? 5 : 4;
    if (compact) {
      const table = this.#symbols['¤'] ? 'currency' : settings.compactDisplay;
      this.#steps = parseSteps(facts.list(`compact.${table}`, 'compact notation'));
    }
  }

  #step(magnitude: number): CompactStep | undefined {
    return this.#steps?.findLast((step) => step.from <= magnitude);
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
    const figure: Figure = { value, integer, fraction, exponent, sign, compact: undefined };
    if (this.#steps && exponent !== 0) figure.compact = this.#compactTemplate(figure);
    return figure;
  }

  #compactTemplate({ value, integer, fraction, exponent }: Figure): string {
    const forms = this.#step(value.point - 1 + exponent)?.forms ?? '#';
    if (!forms.includes(' ; ')) return forms;
    const exactlyOne = value.digits === '1' && value.point === 1 && !fraction && !value.negative;
    if (exactlyOne && forms.startsWith('1: ')) return pluralForm(forms, '1');
    return pluralForm(forms, pluralCategory(this.facts.locale, false, integer, fraction, 0));
  }

  category(figure: Figure): string {
    if (figure.value.special) return 'other';
    if (figure.compact && /^(?:pl|ru)/.test(this.facts.locale)) {
      this.facts.refuse('a name after a compact number');
    }
    return pluralCategory(this.facts.locale, false, figure.integer, figure.fraction, figure.exponent);
  }

  /** The sign, the currency or percent symbol and the compact suffix. */
  symbols({ sign, compact, value }: Figure, approximate = false, spaced = !value.special): Affixes {
    const key = compact || approximate || !spaced ? `${sign}${approximate}${spaced}${compact}` : sign;
    let affixes = this.#affixes.get(key);
    if (affixes) return affixes;
    const signs: Part[] = [];
    if (approximate) signs.push({ type: 'approximatelySign', value: this.facts.text('number.about', 'ranges') });
    if (sign) {
      const type = sign === '-' ? 'minusSign' : 'plusSign';
      signs.push({ type, value: this.facts.text(`number.${type}`) });
    }
    const [plain, negative] = compact ? [compact] : this.#templates;
    let template = plain;
    if (negative && (sign === '-' || (signs.length > 0 && negative.includes('±')))) template = negative;
    else if (signs.length > 0) template = `±${plain}`;
    affixes = expand(template, compact ? 'compact' : 'literal', { ...this.#symbols, '±': signs });
    if (spaced && this.#symbols['¤']) affixes = spaceCurrency(affixes);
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
    const size = this.#groupSize;
    let end = integer.length - 3;
    let text = separator + integer.slice(end);
    for (; end > size; end -= size) text = separator + integer.slice(end - size, end) + text;
    return integer.slice(0, end) + text;
  }

  get hasExponent(): boolean {
    return this.#settings.notation === 'scientific' || this.#settings.notation === 'engineering';
  }

  /** The same text as that of digitParts, sooner, for a finite number without an exponent. */
  digitText({ integer, fraction }: Figure): string {
    const text = this.#grouped(integer, this.#group) + (fraction && this.#decimal + fraction);
    return this.numerals.write ? this.numerals.write(text) : text;
  }

  /** A short cut for the commonest options. What it returns gives undefined for the numbers that it cannot do. */
  plainFormatter(): ((value: number) => string | undefined) | undefined {
    const { precision, notation, signDisplay, measure } = this.#settings;
    const places = precision.plainPlaces;
    if (!places || notation !== 'standard' || signDisplay !== 'auto' || measure.style === 'percent') return undefined;
    if (this.#nameFor || this.numerals.write) return undefined;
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
    if (value.special) return [{ type: value.special, value: this.facts.text(`number.${value.special}`) }];
    const write = this.numerals.write ?? String;
    const parts: Part[] = [];
    for (const group of this.#grouped(integer, ',').split(',')) {
      if (parts.length > 0) parts.push({ type: 'group', value: this.#group });
      parts.push({ type: 'integer', value: write(group) });
    }
    if (fraction) parts.push({ type: 'decimal', value: this.#decimal }, { type: 'fraction', value: write(fraction) });
    if (this.hasExponent) {
      parts.push({ type: 'exponentSeparator', value: this.facts.text('number.exponent') });
      if (exponent < 0) pushTrimmed(parts, 'exponentMinusSign', this.facts.text('number.minusSign'));
      parts.push({ type: 'exponentInteger', value: write(`${Math.abs(exponent)}`) });
    }
    return parts;
  }
}
