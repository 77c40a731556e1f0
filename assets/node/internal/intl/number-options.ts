// Reads the options of a NumberFormat, in the order that the specification gives.

import { type Width, widths } from './locale-data.ts';
import { currencyDigits, isUnit } from './measures.ts';
import { Negotiated } from './negotiate.ts';
import { chooseNumberingSystem } from './numbering.ts';
import { Options } from './options.ts';
import { Precision } from './precision.ts';
import { canonicalLocales } from './tags.ts';

interface Measure {
  style: 'decimal' | 'percent' | 'currency' | 'unit';
  currency?: string;
  currencyDisplay?: string;
  currencySign?: string;
  unit?: string;
  unitDisplay?: Width;
}

export interface NumberSettings {
  locale: Negotiated;
  numberingSystem: string;
  measure: Measure;
  precision: Precision;
  useGrouping: string | false;
  notation: 'standard' | 'scientific' | 'engineering' | 'compact';
  compactDisplay: string | undefined;
  signDisplay: 'auto' | 'never' | 'always' | 'exceptZero' | 'negative';
}

function readMeasure(options: Options): Measure {
  const style = options.choice('style', ['decimal', 'percent', 'currency', 'unit']) ?? 'decimal';
  const currency = options.string('currency');
  if (currency === undefined) {
    if (style === 'currency') throw new TypeError('Currency code is required with currency style.');
  } else if (!/^[a-z]{3}$/i.test(currency)) {
    throw new RangeError(`Invalid currency code : ${currency}`);
  }
  const currencyDisplay = options.choice('currencyDisplay', ['code', 'symbol', 'narrowSymbol', 'name']) ?? 'symbol';
  const currencySign = options.choice('currencySign', ['standard', 'accounting']) ?? 'standard';
  const unit = options.string('unit');
  if (unit === undefined) {
    if (style === 'unit') throw new TypeError(`Invalid unit argument for ${options.caller}() ''`);
  } else if (!isUnit(unit)) {
    throw new RangeError(`Invalid unit argument for ${options.caller}() '${unit}'`);
  }
  const unitDisplay = options.choice('unitDisplay', widths) ?? 'short';
  if (style === 'currency') return { style, currency: currency?.toUpperCase(), currencyDisplay, currencySign };
  return style === 'unit' ? { style, unit, unitDisplay } : { style };
}

function readGrouping(options: Options, usual: string): string | false {
  const value = options.raw('useGrouping');
  if (value === undefined) return usual;
  if (value === true) return 'always';
  if (!value) return false;
  const text = `${value}`;
  if (text === 'true' || text === 'false') return usual;
  if (!['min2', 'auto', 'always'].includes(text)) throw options.outOfRange('useGrouping', text);
  return text;
}

export function readNumberSettings(locales: unknown, bag: unknown, caller: string): NumberSettings {
  const locale = new Negotiated(canonicalLocales(locales), 'numbers');
  const options = new Options(bag, caller);
  options.checkMatcher();
  const numberingSystem = chooseNumberingSystem(locale, options.identifier('numberingSystem'));
  const measure = readMeasure(options);
  const notation = options.choice('notation', ['standard', 'scientific', 'engineering', 'compact']) ?? 'standard';
  const compact = notation === 'compact';
  let places: [number, number] = [0, measure.style === 'percent' ? 0 : 3];
  if (measure.currency && notation === 'standard') {
    const digits = currencyDigits(measure.currency);
    places = [digits, digits];
  }
  const precision = new Precision(options, places, compact);
  const compactDisplay = options.choice('compactDisplay', ['short', 'long']) ?? 'short';
  return {
    locale,
    numberingSystem,
    measure,
    precision,
    notation,
    compactDisplay: compact ? compactDisplay : undefined,
    useGrouping: readGrouping(options, compact ? 'min2' : 'auto'),
    signDisplay: options.choice('signDisplay', ['auto', 'never', 'always', 'exceptZero', 'negative']) ?? 'auto',
  };
}
