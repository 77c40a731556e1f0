// Turns a date pattern into functions that write each of its pieces.

import { type Facts, numeralsOf } from './facts.ts';
import { offsetAt, type Zone, zoneName } from './zone.ts';

/** An instant, and what a calendar and a clock in some zone show at it. */
export interface Moment {
  time: number;
  zone: Zone;
  year: number;
  /** A date whose UTC fields, other than its year, are the local ones. */
  wall: Date;
}

export interface Piece {
  type: string;
  write(moment: Moment): string;
}

const fourCenturies = 146097 * 864e5;

export function momentAt(time: number, zone: Zone): Moment {
  const local = time + offsetAt(zone, time) * 1000;
  // An offset can take the wall clock out of Date's range, but the calendar repeats every 400 years.
  const cycles = Math.abs(local) > 8.64e15 ? Math.sign(local) : 0;
  const wall = new Date(local - cycles * fourCenturies);
  return { time, zone, year: wall.getUTCFullYear() + cycles * 400, wall };
}

/** The text of a period such as "in the morning", from entries that each begin with their first hour. */
function dayPeriod(facts: Facts, width: string, pattern: string): Piece['write'] {
  const entries = facts.list(`periods.${width}`, 'day periods').map((entry) => entry.split(': '));
  const noon = entries.find(([start]) => start === 'noon')?.[1];
  const shown = pattern.replace(/'[^']*'/g, '');
  return ({ wall }) => {
    const hour = wall.getUTCHours();
    const past = (shown.includes('m') && wall.getUTCMinutes() > 0) || (shown.includes('s') && wall.getUTCSeconds() > 0);
    if (noon && hour === 12 && !past) return noon;
    return (entries.findLast(([start]) => Number(start) <= hour) as string[])[1];
  };
}

function fieldPiece(facts: Facts, field: string, pattern: string): Piece {
  const size = field.length;
  const width = size === 4 ? 'long' : size === 5 ? 'narrow' : 'short';
  const number = (type: string, read: (moment: Moment) => number): Piece => {
    const { write } = numeralsOf(facts, undefined);
    const digits = (moment: Moment) => `${read(moment)}`.padStart(size, '0');
    return { type, write: write ? (moment) => write(digits(moment)) : digits };
  };
  const named = (type: string, key: string, read: (moment: Moment) => number): Piece => {
    const alone = field[0] === 'L' || field[0] === 'c' ? facts.findList(`${key}.alone`) : undefined;
    const names = alone ?? facts.list(key);
    return { type, write: (moment) => names[read(moment)] };
  };
  switch (field[0]) {
    case 'G':
      return named('era', `eras.${width}`, ({ year }) => (year > 0 ? 1 : 0));
    case 'y':
      return number('year', ({ year }) => (year > 0 ? year : 1 - year) % (size === 2 ? 100 : Infinity));
    case 'M':
    case 'L':
      if (size <= 2) return number('month', ({ wall }) => wall.getUTCMonth() + 1);
      return named('month', `months.${width}`, ({ wall }) => wall.getUTCMonth());
    case 'd':
      return number('day', ({ wall }) => wall.getUTCDate());
    case 'E':
    case 'c':
      return named('weekday', `weekdays.${width}`, ({ wall }) => wall.getUTCDay());
    case 'a':
      return named('dayPeriod', size === 4 ? 'periods.halves.long' : 'periods.halves', ({ wall }) =>
        wall.getUTCHours() < 12 ? 0 : 1,
      );
    case 'B':
      return { type: 'dayPeriod', write: dayPeriod(facts, width, pattern) };
    case 'h':
      return number('hour', ({ wall }) => wall.getUTCHours() % 12 || 12);
    case 'K':
      return number('hour', ({ wall }) => wall.getUTCHours() % 12);
    case 'H':
      return number('hour', ({ wall }) => wall.getUTCHours());
    case 'k':
      return number('hour', ({ wall }) => wall.getUTCHours() || 24);
    case 'm':
      return number('minute', ({ wall }) => wall.getUTCMinutes());
    case 's':
      return number('second', ({ wall }) => wall.getUTCSeconds());
    case 'S':
      return number('fractionalSecond', ({ wall }) => Math.floor(wall.getUTCMilliseconds() / 10 ** (3 - size)));
    default:
      return { type: 'timeZoneName', write: ({ zone, time }) => zoneName(facts, zone, time, field) };
  }
}

export function compilePattern(facts: Facts, pattern: string): Piece[] {
  const tokens = pattern.match(/([a-zA-Z])\1*|(?:'[^']*'|[^a-zA-Z'])+/g) ?? [];
  return tokens.map((token) => {
    if (/^[a-zA-Z]/.test(token)) return fieldPiece(facts, token, pattern);
    const text = token.replaceAll("'", '');
    return { type: 'literal', write: () => text };
  });
}
