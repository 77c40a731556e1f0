// The table "calendars": the eras of the Japanese calendar, and the months of those that follow the real moon.

import { bundle } from './icu.ts';
import { required } from './required.ts';
import { columns, sharedTableFiles } from './table.ts';

interface SupplementalData {
  calendarData: { japanese: { eras: Record<string, { start: number[] }> } };
}

const dayLength = 864e5;

/**
 * Lists the months between two Gregorian years. ICU computes them from astronomy, so they are read from what it prints.
 * The columns are the first day, the first year, and a letter for each month: s for 29 days and l for 30, in upper
 * case for a leap month.
 */
function lunarMonths(calendar: string, firstYear: number, lastYear: number) {
  const format = new Intl.DateTimeFormat('en', { calendar, timeZone: 'UTC' });
  const dateOf = (day: number) => {
    const parts = Object.fromEntries(format.formatToParts(day * dayLength).map(({ type, value }) => [type, value]));
    return { year: parts.relatedYear ?? parts.year, month: parts.month, day: parts.day };
  };
  let start = Date.UTC(firstYear, 0) / dayLength;
  while (dateOf(start).month !== '1' || dateOf(start).day !== '1') start--;
  let months = '';
  for (let day = start; day < Date.UTC(lastYear + 1, 0) / dayLength; ) {
    const length = dateOf(day + 29).day === '1' ? 29 : 30;
    if (dateOf(day + length).day !== '1') throw new Error(`the ${calendar} month at day ${day} has an odd length`);
    const letter = length === 29 ? 's' : 'l';
    months += dateOf(day).month.endsWith('bis') ? letter.toUpperCase() : letter;
    day += length;
  }
  return columns(start, dateOf(start).year, months);
}

export function calendarFiles() {
  const { calendarData } = required(bundle<SupplementalData>('supplementalData'), 'supplementalData');
  const eras = Object.values(calendarData.japanese.eras);
  return sharedTableFiles('calendars', [
    ['japanese', columns(...eras.map(({ start: [year, month, day] }) => year * 1e4 + month * 100 + day))],
    ['chinese', lunarMonths('chinese', 1900, 2100)],
    ['dangi', lunarMonths('dangi', 1900, 2100)],
    ['islamic', lunarMonths('islamic', 1900, 2100)],
    ['islamic-umalqura', lunarMonths('islamic-umalqura', 1880, 2180)],
  ]);
}
