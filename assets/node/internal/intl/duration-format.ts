import { listJoiner } from './list-format.ts';
import { columnsOf, type Width, widths } from './locale-data.ts';
import { Negotiated } from './negotiate.ts';
import { NumberFormat } from './number-format.ts';
import { chooseNumberingSystem } from './numbering.ts';
import { definedOnly, Options } from './options.ts';
import { joinParts, type Part } from './parts.ts';
import { canonicalLocales } from './tags.ts';

const units = 'years months weeks days hours minutes seconds milliseconds microseconds nanoseconds'.split(' ');
const [hours, minutes, seconds] = [4, 5, 6];

interface UnitOptions {
  /** A width, or 'numeric' or '2-digit' for a field of a clock, or 'fraction' for digits of the unit before. */
  style: string;
  display: string;
}

const isClock = (style: string | undefined) => style === 'numeric' || style === '2-digit';

function readUnit(options: Options, place: number, base: string, previous: string | undefined): UnitOptions {
  const unit = units[place];
  const allowed = [
    ...widths,
    ...(place >= hours ? ['numeric'] : []),
    ...(place >= hours && place <= seconds ? ['2-digit'] : []),
  ];
  const follows = isClock(previous) || previous === 'fraction';
  let style = options.choice(unit, allowed);
  let display = 'always';
  if (style === undefined) {
    const numeric = base === 'digital' ? place >= hours : follows;
    style = numeric ? 'numeric' : base === 'digital' ? 'short' : base;
    if (!numeric || place > seconds) display = 'auto';
  }
  if (style === 'numeric' && place > seconds) [style, display] = ['fraction', 'auto'];
  display = options.choice(`${unit}Display`, ['auto', 'always']) ?? display;
  const fits = style === 'fraction' ? display === 'auto' : previous !== 'fraction' && (!follows || isClock(style));
  if (!fits) throw new RangeError('Invalid object : #<Object>');
  return { style: follows && place <= seconds ? '2-digit' : style, display };
}

function readDuration(duration: unknown): number[] {
  if (typeof duration === 'string') throw new RangeError(`Invalid object : ${duration}`);
  const given = units.map((unit) => (Object(duration) as Record<string, unknown>)[unit]);
  if (given.every((value) => value === undefined)) throw new TypeError('Invalid argument for Temporal');
  const values = given.map((value) => (value === undefined ? 0 : +(value as number) + 0));
  if (!values.every(Number.isInteger)) throw new RangeError('Invalid time value for Temporal');
  const inSeconds = values[3] * 86400 + values[hours] * 3600 + values[minutes] * 60 + values[seconds];
  const tooLarge = values.slice(0, 3).some((value) => Math.abs(value) >= 2 ** 32) || Math.abs(inSeconds) >= 2 ** 53;
  if (tooLarge || (values.some((value) => value < 0) && values.some((value) => value > 0))) {
    throw new RangeError('Invalid object : #<Object>');
  }
  return values;
}

export class DurationFormat {
  readonly #locale: Negotiated;
  readonly #numberingSystem: string;
  readonly #separator: string;
  readonly #style: Width | 'digital';
  readonly #units: UnitOptions[] = [];
  readonly #fractionalDigits: number | undefined;

  constructor(locales: unknown, bag: unknown, caller: string) {
    this.#locale = new Negotiated(canonicalLocales(locales), 'numbers');
    const options = new Options(bag, caller, true);
    options.checkMatcher();
    this.#numberingSystem = chooseNumberingSystem(this.#locale, options.identifier('numberingSystem'));
    this.#style = options.choice('style', [...widths, 'digital']) ?? 'short';
    for (const place of units.keys())
      this.#units.push(readUnit(options, place, this.#style, this.#units.at(-1)?.style));
    this.#fractionalDigits = options.integer('fractionalDigits', 0, 9);
    // V8 looks only at the nearest symbols, and does not inherit the separator.
    const symbols = columnsOf('formats', `NumberElements/${this.#numberingSystem}/symbols`, this.#locale.base);
    this.#separator = symbols.find((symbol) => symbol.startsWith('timeSeparator='))?.at(-1) ?? ':';
  }

  format(duration: unknown): string {
    return joinParts(this.formatToParts(duration));
  }

  /** Returns the size of a unit, with any smaller units that are shown as its fraction. V8 adds them in this order. */
  #amount(values: number[], place: number): number {
    const last = this.#units[place + 1]?.style === 'fraction' ? units.length - 1 : place;
    let amount = 0;
    for (let next = last; next >= place; next--) amount += Math.abs(values[next]) / 1000 ** (next - place);
    return amount;
  }

  #number(amount: number, place: number): Part[] {
    const { style } = this.#units[place];
    const unit = units[place].slice(0, -1);
    const options = {
      numberingSystem: this.#numberingSystem,
      ...(isClock(style)
        ? { useGrouping: false, minimumIntegerDigits: style === '2-digit' ? 2 : 1 }
        : { style: 'unit', unit, unitDisplay: style }),
      ...(this.#units[place + 1]?.style === 'fraction' && {
        minimumFractionDigits: this.#fractionalDigits ?? 0,
        maximumFractionDigits: this.#fractionalDigits ?? 9,
        roundingMode: 'trunc',
      }),
    };
    const format = new NumberFormat(this.#locale.base, options, 'Intl.DurationFormat', 'DurationFormat');
    return format.formatToParts(amount).map((part) => ({ ...part, unit }));
  }

  formatToParts(duration: unknown): Part[] {
    const values = readDuration(duration);
    const amounts = values.map((_, place) => this.#amount(values, place));
    const shown = this.#units.map(
      ({ style, display }, place) => style !== 'fraction' && (display === 'always' || amounts[place] !== 0),
    );
    if (shown[hours] && shown[seconds] && isClock(this.#units[hours].style)) shown[minutes] = true;
    const sign = values.some((value) => value < 0) ? -1 : 1;
    const items: Part[][] = [];
    for (const [place, { style }] of this.#units.entries()) {
      if (!shown[place]) continue;
      const parts = this.#number((items.length === 0 ? sign : 1) * amounts[place], place);
      const inClock = place === seconds ? isClock(style) : place === minutes && isClock(this.#units[hours].style);
      if (inClock && items.length > 0)
        items[items.length - 1].push({ type: 'literal', value: this.#separator }, ...parts);
      else items.push(parts);
    }
    const style = this.#style === 'digital' ? 'short' : this.#style;
    const join = listJoiner(this.#locale.base, 'unit', style);
    let next = 0;
    return join(items.map(joinParts)).flatMap((part) => (part.type === 'element' ? items[next++] : part));
  }

  resolvedOptions(): object {
    const perUnit = this.#units.flatMap(({ style, display }, place) => [
      [units[place], style === 'fraction' ? 'numeric' : style],
      [`${units[place]}Display`, display],
    ]);
    return definedOnly({
      locale: this.#locale.name,
      numberingSystem: this.#numberingSystem,
      style: this.#style,
      ...Object.fromEntries(perUnit),
      fractionalDigits: this.#fractionalDigits,
    });
  }
}
