// Node ends Date's toString and toTimeString with the name of the zone, which the engine leaves out.

import { Facts } from './facts.ts';
import { defineMethods } from './service.ts';
import { familyName, localZone, localZoneName, offsetAt, offsetName } from './zone.ts';

const lastSecond = 2 ** 31 * 1000;

/** For a time outside 1970 to 2038, V8 looks at a year between 2008 and 2035 that has the same calendar. */
function equivalentTime(time: number): number {
  if (time >= 0 && time < lastSecond) return time;
  const date = new Date(time);
  const [month, day, weekday] = [date.getUTCMonth(), date.getUTCDate(), date.getUTCDay()];
  const isLeap = (year: number) => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  for (let year = 2008; ; year++) {
    const candidate = new Date(time);
    candidate.setUTCFullYear(year, month, day);
    if (isLeap(year) === isLeap(date.getUTCFullYear()) && candidate.getUTCDay() === weekday) return candidate.getTime();
  }
}

function zoneSuffix(time: number): string {
  const name = localZoneName();
  if (name === 'UTC') return 'Coordinated Universal Time';
  if (name === 'GMT') return 'Greenwich Mean Time';
  const zone = localZone();
  const facts = new Facts('en', 'DateTimeFormat');
  const sample = equivalentTime(time);
  return familyName(facts, zone, sample, true) ?? offsetName(facts, offsetAt(zone, sample), true);
}

export function installDateStrings(): void {
  const { getTime } = Date.prototype;
  for (const name of ['toString', 'toTimeString'] as const) {
    const plain = Date.prototype[name];
    defineMethods(Date.prototype, {
      [name](this: Date): string {
        const time = getTime.call(this);
        return Number.isNaN(time) ? 'Invalid Date' : `${plain.call(this)} (${zoneSuffix(time)})`;
      },
    });
  }
}
