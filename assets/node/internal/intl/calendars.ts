// The calendars that follow from the Gregorian one by plain arithmetic, for numeric dates in American English.

import type { Moment, Piece } from './date-fields.ts';
import type { Facts } from './facts.ts';

interface CalendarDate {
  era: string;
  year: number;
  month: number;
  day: number;
}

/** Gives undefined for a moment that the rule does not cover. */
type Calendar = (moment: Moment) => CalendarDate | undefined;

/** Each era's initial and its first day, as yyyymmdd. */
const japaneseEras = Object.entries({ R: 20190501, H: 19890108, S: 19261225, T: 19120730 });

const renumbered = ({ wall }: Moment, era: string, year: number): CalendarDate => ({
  era,
  year,
  month: wall.getUTCMonth() + 1,
  day: wall.getUTCDate(),
});

const isLeap = (year: number): boolean => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);

/** The year begins on the 81st day of the Gregorian one, and has its long months first. */
function indian({ year, wall }: Moment): CalendarDate {
  const newYear = new Date(wall).setUTCMonth(0, 1);
  let day = Math.round((wall.getTime() - newYear) / 864e5) - 80;
  const began = day < 0 ? year - 1 : year;
  if (day < 0) day += isLeap(began) ? 366 : 365;
  const lengths = [isLeap(began) ? 31 : 30, 31, 31, 31, 31, 31, 30, 30, 30, 30, 30, 30];
  let month = 0;
  while (day >= lengths[month]) day -= lengths[month++];
  return { era: 'Śaka', year: began - 78, month: month + 1, day: day + 1 };
}

function japanese(moment: Moment): CalendarDate | undefined {
  const today = moment.year * 1e4 + (moment.wall.getUTCMonth() + 1) * 100 + moment.wall.getUTCDate();
  const era = japaneseEras.find(([, first]) => today >= first);
  return era && renumbered(moment, era[0], moment.year - Math.floor(era[1] / 1e4) + 1);
}

const calendars = new Map<string, Calendar>([
  ['buddhist', (moment) => (moment.year > 1582 ? renumbered(moment, 'BE', moment.year + 543) : undefined)],
  ['roc', (moment) => (moment.year > 1911 ? renumbered(moment, 'Minguo', moment.year - 1911) : undefined)],
  ['indian', indian],
  ['japanese', japanese],
]);

/** The pieces of a date in the named calendar, where the Gregorian one would have this pattern. */
export function calendarPieces(name: string, facts: Facts, pattern: string): Piece[] {
  const calendar = /^en(?:-US)?$/.test(facts.locale) && pattern === 'M/d/y' ? calendars.get(name) : undefined;
  if (calendar === undefined) return facts.refuse(`the calendar '${name}'`);
  const field = (type: keyof CalendarDate): Piece => ({
    type,
    write: (moment) => `${(calendar(moment) ?? facts.refuse(`so early a date in the calendar '${name}'`))[type]}`,
  });
  const literal = (text: string): Piece => ({ type: 'literal', write: () => text });
  return [field('month'), literal('/'), field('day'), literal('/'), field('year'), literal(' '), field('era')];
}
