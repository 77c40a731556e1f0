// Node ends Date's toString and toTimeString with the name of the zone, which the engine leaves out.

import { hostSync } from '../host.ts';
import { defineMethods } from './service.ts';
import { localZone } from './zone.ts';

const zoneName = hostSync<[zone: string, time: number], string>('intl.localZoneName');

const lastSecond = 2 ** 31 * 1000;

/** For a time outside 1970 to 2038, V8 looks at a year between 2008 and 2035 that has the same calendar. */
function equivalentTime(time: number): number {
  if (time >= 0 && time < lastSecond) return time;
  const date = new Date(time);
  const year = date.getUTCFullYear();
  const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const firstWeekday = new Date(new Date(0).setUTCFullYear(year)).getUTCDay();
  // Both 1956 and 1967 began on a Sunday, and every twelve years the year begins a day later.
  const similar = (isLeap ? 1956 : 1967) + firstWeekday * 12;
  return date.setUTCFullYear(2008 + ((similar + 3 * 28 - 2008) % 28));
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
