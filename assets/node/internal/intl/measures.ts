// The currencies and units that a number may count.

import { atWidth, type LocaleData, pluralForm, sharedValue, substitute, type Width } from './locale-data.ts';

export const simpleUnits = (
  'acre bit byte celsius centimeter day degree fahrenheit fluid-ounce foot gallon gigabit gigabyte gram hectare ' +
  'hour inch kilobit kilobyte kilogram kilometer liter megabit megabyte meter microsecond mile mile-scandinavian ' +
  'milliliter millimeter millisecond minute month nanosecond ounce percent petabyte pound second stone terabit ' +
  'terabyte week yard year'
).split(' ');

export function isUnit(unit: string): boolean {
  const pair = unit.split('-per-');
  return pair.length <= 2 && pair.every((simple) => simpleUnits.includes(simple));
}

/** Returns the text around a quantity, such as "{0} meters", for each plural category. */
export function unitTemplates(data: LocaleData, unit: string, width: Width): (category: string) => string {
  const find = (key: string) => atWidth(data.format(key), width) as string;
  const whole = find(`unit/${unit}`);
  if (whole) return (category) => pluralForm(whole, category);
  const [numerator, denominator] = unit.split('-per-');
  let per = find(`per/${denominator}`);
  if (per === '-') {
    const name = pluralForm(find(`unit/${denominator}`), 'one').replace('{0}', '');
    per = substitute(find('per'), '{0}', name.trim());
  }
  return (category) => substitute(per, pluralForm(find(`unit/${numerator}`), category));
}

export function currencyDigits(currency: string): number {
  return Number(sharedValue('locales', `currencyDigits/${currency}`) ?? 2);
}

/** How a locale writes a currency. A few currencies have their own pattern or separators, and Node uses those of
 * the locale's own currency for all others too. */
export interface CurrencyFormat {
  symbol: string;
  pattern: string | undefined;
  decimal: string | undefined;
  group: string | undefined;
}

export function currencyFormat(data: LocaleData, currency: string, display: string | undefined): CurrencyFormat {
  const [usual, narrow, ...own] = data.format(`currency/${currency}`).map((text) => text || undefined);
  const [pattern, decimal, group] =
    own.length > 0 ? own : data.format('localCurrency').map((text) => text || undefined);
  const symbol = display === 'code' ? undefined : display === 'narrowSymbol' ? (narrow ?? usual) : usual;
  return { symbol: symbol ?? currency, pattern, decimal, group };
}

/** Returns the plural forms of a currency's name. A code that the locale does not know stands for itself. */
export function currencyNames(data: LocaleData, currency: string): string {
  return data.name(`currency/${currency}`).at(-1) ?? currency;
}
