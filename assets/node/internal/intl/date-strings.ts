// Node ends Date's toString and toTimeString with the name of the zone, which the engine leaves out.

import { hostSync } from '../host.ts';
import { defineMethods } from './service.ts';
import { localZone } from './zone.ts';

const zoneName = hostSync<[zone: string, time: number], string>('intl.localZoneName');

const lastSecond = 2 ** 31 * 1000;

/**
 * For a time outside 1970 to 2038, Node names the season of the same day in a year from 2008 on that has the same
 * calendar: a leap year, or else the year before one.
 */
function equivalentTime(time: number): number {
  if (time >= 0 && time < lastSecond) return time;
  const date = new Date(time);
  const dayOf = (year: number, month: number, day: number) => new Date(new Date(0).setUTCFullYear(year, month, day));
  const year = date.getUTCFullYear();
  // The first year that a Date can hold has no January, but the calendar repeats every 400 years.
  const firstWeekday = (of: number) => dayOf(of % 400, 0, 1).getUTCDay();
  let similar = dayOf(year % 400, 1, 29).getUTCMonth() === 1 ? 2008 : 2011;
  while (firstWeekday(similar) !== firstWeekday(year)) similar += 4;
  return date.setUTCFullYear(similar);
}

function zoneSuffix(time: number): string {
  const zone = localZone();
  return zone === 'UTC' ? 'Coordinated Universal Time' : zoneName(zone, equivalentTime(time));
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
