// The currencies and units that a number may count.

import { type Facts, findFact, pluralForm, type Width } from './facts.ts';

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

/** The text around a quantity, such as "# meters", for each plural category. */
export function unitTemplates(facts: Facts, unit: string, width: Width): (category: string) => string {
  const what = `the unit '${unit}'`;
  const [numerator, denominator] = unit.split('-per-');
  // Node drops the denominator of these.
  if (numerator === 'percent' && denominator && width !== 'long') facts.refuse(what);
  const whole = denominator === undefined || facts.findList(`unit.${unit}`) !== undefined;
  const forms = facts.atWidth(`unit.${whole ? unit : numerator}`, width, what);
  const per = whole ? '#' : facts.atWidth(`per.${denominator}`, width, what);
  return (category) => per.replace('#', () => pluralForm(forms, category));
}

export function currencyDigits(currency: string): number {
  return Number(findFact('currencies', `digits.${currency}`) ?? 2);
}

export function isKnownCurrency(currency: string): boolean {
  return findFact('en', `name.${currency}`) !== undefined;
}

export function currencySymbol(facts: Facts, currency: string, narrow: boolean): string {
  const symbols = facts.findList(`symbol.${currency}`) ?? [currency];
  return narrow ? symbols[symbols.length - 1] : symbols[0];
}

/** The plural forms of a currency's name. A code that no locale knows stands for itself. */
export function currencyNames(facts: Facts, currency: string): string {
  if (!isKnownCurrency(currency)) return currency;
  return facts.list(`name.${currency}`, `the name of the currency '${currency}'`).at(-1) as string;
}
