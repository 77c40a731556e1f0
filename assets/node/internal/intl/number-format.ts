import { surround } from './affixes.ts';
import { type Decimal, toDecimal } from './decimal.ts';
import { type Figure, NumberLayout } from './number-layout.ts';
import { type NumberSettings, readNumberSettings } from './number-options.ts';
import { usualSystem } from './numbering.ts';
import { definedOnly } from './options.ts';
import { joinParts, type Part } from './parts.ts';
import { rangeCategory } from './plural-rules.ts';

/** Joins neighbouring literals. One that reaches beyond an end of a range belongs to neither end. */
function merged(parts: Part[]): Part[] {
  const result: Part[] = [];
  for (const part of parts) {
    const last = result.at(-1);
    if (last?.type !== 'literal' || part.type !== 'literal') result.push({ ...part });
    else Object.assign(last, { value: last.value + part.value }, last.source !== part.source && { source: 'shared' });
  }
  return result;
}

function from(source: string, parts: Part[]): Part[] {
  return parts.map((part) => ({ ...part, source: part.source ?? source }));
}

function withSymbols(layout: NumberLayout, figure: Figure, approximate = false): Part[] {
  const symbols = layout.symbols(figure, approximate);
  return surround(symbols, symbols.replacesDigits ? [] : layout.digitParts(figure));
}

function partsOf(layout: NumberLayout, figure: Figure, approximate = false): Part[] {
  const name = layout.name(() => layout.category(figure));
  return surround(name, name?.replacesDigits ? [] : withSymbols(layout, figure, approximate));
}

function rangeEnds(start: unknown, end: unknown): Decimal[] {
  if (start === undefined) throw new TypeError('Invalid start : undefined');
  if (end === undefined) throw new TypeError('Invalid end : undefined');
  const ends = [toDecimal(start), toDecimal(end)];
  if (ends[0].special === 'nan') throw new RangeError('Invalid start : NaN');
  if (ends[1].special === 'nan') throw new RangeError('Invalid end : NaN');
  return ends;
}

export class NumberFormat {
  readonly #settings: NumberSettings;
  readonly #layout: NumberLayout;
  #rangeLayout: NumberLayout | undefined;
  readonly #plain: ((value: number) => string | undefined) | undefined;

  constructor(locales: unknown, bag: unknown, caller: string, service = 'NumberFormat') {
    this.#settings = readNumberSettings(locales, bag, caller);
    this.#layout = new NumberLayout(this.#settings, service);
    this.#plain = this.#layout.plainFormatter();
  }

  format(value: unknown): string {
    return (typeof value === 'number' ? this.#plain?.(value) : undefined) ?? this.#text(value);
  }

  #text(value: unknown): string {
    const layout = this.#layout;
    const figure = layout.figure(toDecimal(value));
    const symbols = layout.symbols(figure);
    if (figure.value.special || layout.hasExponent || symbols.replacesDigits) return joinParts(partsOf(layout, figure));
    const text = symbols.prefix + layout.digitText(figure) + symbols.suffix;
    const name = layout.name(() => layout.category(figure));
    if (!name) return text;
    return name.replacesDigits ? name.prefix : name.prefix + text + name.suffix;
  }

  formatToParts(value: unknown): Part[] {
    return merged(partsOf(this.#layout, this.#layout.figure(toDecimal(value))));
  }

  /** The plural category of a number as this formatter shows it. */
  category(value: number): string {
    return this.#layout.category(this.#layout.figure(toDecimal(value)));
  }

  formatRange(start: unknown, end: unknown): string {
    return joinParts(this.#range(start, end));
  }

  formatRangeToParts(start: unknown, end: unknown): Part[] {
    const parts = this.#range(start, end);
    // Node miscounts the space that it puts after a shared currency code, and gives the wrong sources.
    const first = parts.findIndex((part) => part.source === 'startRange');
    if (parts[first - 2]?.type === 'currency') this.#layout.data.unsupported('the parts of a range of this currency');
    // It also takes a word for infinity for an integer.
    return parts.map((part) => (part.type === 'infinity' && part.value !== '∞' ? { ...part, type: 'integer' } : part));
  }

  /** Node's ranges overlook an option that asks for Latin digits. */
  #newRangeLayout(): NumberLayout {
    const { locale, numberingSystem: chosen } = this.#settings;
    const numberingSystem = chosen === 'latn' && !locale.name.includes('-nu-') ? usualSystem(locale.base) : chosen;
    return new NumberLayout({ ...this.#settings, numberingSystem }, 'NumberFormat', true);
  }

  #range(start: unknown, end: unknown): Part[] {
    this.#rangeLayout ??= this.#newRangeLayout();
    const layout = this.#rangeLayout;
    const [first, last] = rangeEnds(start, end).map((exact) => layout.figure(exact));
    const [symbols, lastSymbols] = [first, last].map((figure) => layout.symbols(figure, false, false));
    const [digits, lastDigits] = [first, last].map((figure) => layout.digitParts(figure));
    const sameSymbols = symbols.prefix === lastSymbols.prefix && symbols.suffix === lastSymbols.suffix;
    if (sameSymbols && first.value.negative === last.value.negative && joinParts(digits) === joinParts(lastDigits)) {
      return merged(from('shared', partsOf(layout, first, true)));
    }

    // Symbols that both ends have are written once, unless they are a single character.
    const symbolCount = [...(symbols.prefix + symbols.suffix)].length;
    const shared = sameSymbols && symbolCount > 1;
    let dash = layout.rangeSeparator;
    if ((layout.hasExponent && !first.value.special) || (!shared && symbolCount > 0))
      dash = dash.replace(/^(?! )/, ' ').replace(/(?<! )$/, ' ');
    const range = [
      ...from('startRange', shared ? digits : withSymbols(layout, first)),
      { type: 'literal', value: dash },
      ...from('endRange', shared ? lastDigits : withSymbols(layout, last)),
    ];
    const name = layout.name(() => rangeCategory(layout.data.locale, layout.category(first), layout.category(last)));
    // Node puts the shared symbols first, even before a name that precedes the number.
    const { before = [], after = [] } = shared ? layout.symbols(first) : {};
    return merged(from('shared', [...before, ...(name?.before ?? []), ...range, ...after, ...(name?.after ?? [])]));
  }

  resolvedOptions(): object {
    const { locale, measure, precision, useGrouping, notation, compactDisplay, signDisplay } = this.#settings;
    return definedOnly({
      locale: locale.name,
      numberingSystem: this.#settings.numberingSystem,
      ...measure,
      ...(measure.currency && signDisplay === 'never' && { currencySign: 'standard' }),
      ...precision.resolvedDigits(),
      useGrouping,
      notation,
      compactDisplay,
      signDisplay,
      ...precision.resolvedRounding(),
      // V8 looks for this option as "/w" in a text that has "unit/week" before it.
      ...(measure.unit?.startsWith('week') && { trailingZeroDisplay: 'auto' }),
    });
  }
}
