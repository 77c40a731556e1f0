import { surround } from './affixes.ts';
import { type Decimal, toDecimal } from './decimal.ts';
import { joinParts, type Part, pushPart } from './facts.ts';
import { type Figure, NumberLayout } from './number-layout.ts';
import { type NumberSettings, readNumberSettings } from './number-options.ts';
import { definedOnly } from './options.ts';
import { rangeCategory } from './plural-rules.ts';

function merged(parts: Part[]): Part[] {
  const result: Part[] = [];
  for (const part of parts) pushPart(result, { ...part });
  return result;
}

function from(source: string, parts: Part[]): Part[] {
  return parts.map((part) => ({ ...part, source: part.source ?? source }));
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
    if (figure.value.special || layout.hasExponent || symbols.replacesDigits) return joinParts(this.#parts(figure));
    const text = symbols.prefix + layout.digitText(figure) + symbols.suffix;
    const name = layout.name(() => layout.category(figure));
    if (!name) return text;
    return name.replacesDigits ? name.prefix : name.prefix + text + name.suffix;
  }

  formatToParts(value: unknown): Part[] {
    return merged(this.#parts(this.#layout.figure(toDecimal(value))));
  }

  /** The plural category of a number as this formatter shows it. */
  category(value: number): string {
    return this.#layout.category(this.#layout.figure(toDecimal(value)));
  }

  #withSymbols(figure: Figure, approximate = false): Part[] {
    const symbols = this.#layout.symbols(figure, approximate);
    return surround(symbols, symbols.replacesDigits ? [] : this.#layout.digitParts(figure));
  }

  #parts(figure: Figure, approximate = false): Part[] {
    const name = this.#layout.name(() => this.#layout.category(figure));
    return surround(name, name?.replacesDigits ? [] : this.#withSymbols(figure, approximate));
  }

  formatRange(start: unknown, end: unknown): string {
    return joinParts(this.#range(start, end));
  }

  formatRangeToParts(start: unknown, end: unknown): Part[] {
    const parts = this.#range(start, end);
    // Node miscounts the space that it puts after a shared currency code, and gives the wrong sources.
    const first = parts.findIndex((part) => part.source === 'startRange');
    if (parts[first - 2]?.type === 'currency') this.#layout.facts.refuse('the parts of a range of this currency');
    return parts;
  }

  #range(start: unknown, end: unknown): Part[] {
    const layout = this.#layout;
    const [first, last] = rangeEnds(start, end).map((exact) => layout.figure(exact));
    const [symbols, lastSymbols] = [first, last].map((figure) => layout.symbols(figure, false, false));
    const [digits, lastDigits] = [first, last].map((figure) => layout.digitParts(figure));
    if (last.value.special && layout.facts.locale.startsWith('ar')) layout.facts.refuse('an endless range');
    if (symbols.replacesDigits || lastSymbols.replacesDigits) layout.facts.refuse('a range that ends in a word');
    const sameSymbols = symbols.prefix === lastSymbols.prefix && symbols.suffix === lastSymbols.suffix;
    if (first.value.digits === '' && last.value.digits === '' && !first.value.special && !Object.is(start, end)) {
      layout.facts.refuse('a range from zero to zero');
    }
    if (sameSymbols && first.value.negative === last.value.negative && joinParts(digits) === joinParts(lastDigits)) {
      return merged(from('shared', this.#parts(first, true)));
    }

    // Symbols that both ends have are written once, unless they are a single character.
    const symbolCount = [...(symbols.prefix + symbols.suffix)].length;
    const shared = sameSymbols && symbolCount > 1;
    let dash = layout.facts.text('number.range', 'ranges');
    if ((layout.hasExponent && !first.value.special) || (!shared && symbolCount > 0))
      dash = dash.replace(/^(?! )/, ' ').replace(/(?<! )$/, ' ');
    const range = [
      ...from('startRange', shared ? digits : this.#withSymbols(first)),
      { type: 'literal', value: dash },
      ...from('endRange', shared ? lastDigits : this.#withSymbols(last)),
    ].map((part, i, all) =>
      part.type === 'literal' && (all[i - 1]?.value === dash || all[i + 1]?.value === dash)
        ? { ...part, source: 'shared' }
        : part,
    );
    const name = layout.name(() => rangeCategory(layout.facts, layout.category(first), layout.category(last)));
    const inflected =
      !/^en\b/.test(layout.facts.locale) &&
      (first.compact ?? last.compact ?? (first.value.negative && layout.category(last) === 'one'));
    if (name && (inflected || (name.prefix && shared))) layout.facts.refuse('this range with a name');
    return merged(from('shared', surround(name, surround(shared ? layout.symbols(first) : undefined, range))));
  }

  resolvedOptions(): object {
    const { locale, measure, precision, useGrouping, notation, compactDisplay, signDisplay } = this.#settings;
    return definedOnly({
      locale: locale.name,
      numberingSystem: this.#layout.numerals.system,
      ...measure,
      ...(measure.currency && signDisplay === 'never' && { currencySign: 'standard' }),
      ...precision.resolvedDigits(),
      useGrouping,
      notation,
      compactDisplay,
      signDisplay,
      ...precision.resolvedRounding(),
    });
  }
}
