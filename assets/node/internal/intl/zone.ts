// Time zones: their names, and their offsets at a given time.

import { hostSync } from '../host.ts';
import { unsupported } from '../unsupported.ts';
import type { Facts } from './facts.ts';

const findZone = hostSync<[name: string], [id: string, family: string, since: number] | undefined>('intl.zone');
const zoneOffset = hostSync<[id: string, time: number], number>('intl.zoneOffset');
const isDaylightTime = hostSync<[id: string, time: number], boolean>('intl.isDaylightTime');
/** The value of process.env.TZ, or UTC. */
export const localZoneName = hostSync<[], string>('intl.localZone');

export interface Zone {
  id: string;
  /** The offset in seconds, if it never changes. */
  fixed?: number;
  /** The zones of a family share their names, as Paris and Rome share "Central European Time". */
  family: string;
  /** When the zone joined its family. */
  since: number;
}

/** Locales have no names for times before this, nor for those after the year 9999. */
const namedUntil = Date.UTC(9999, 11, 31, 23, 59);

export function parseZone(name: string): Zone | undefined {
  if (name === 'UTC') return { id: name, fixed: 0, family: name, since: -Infinity };
  const offset = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/.exec(name);
  if (offset) {
    const [, sign, hours, minutes = '00'] = offset;
    const size = Number(hours) * 3600 + Number(minutes) * 60;
    if (size === 0) return { id: '+00:00', fixed: 0, family: 'Greenwich', since: 0 };
    return { id: `${sign}${hours}:${minutes}`, fixed: sign === '-' ? -size : size, family: 'none', since: 0 };
  }
  const found = findZone(name);
  if (!found) return undefined;
  return found[0] === 'UTC' ? parseZone('UTC') : { id: found[0], family: found[1], since: Date.UTC(found[2], 0) };
}

export function localZone(): Zone {
  const name = localZoneName();
  return parseZone(name) ?? unsupported(`the time zone '${name}' in process.env.TZ`);
}

/** The seconds by which the zone is ahead of UTC. */
export function offsetAt(zone: Zone, time: number): number {
  return zone.fixed ?? zoneOffset(zone.id, time);
}

/** An offset such as "GMT+5:30" or, when long, "GMT+05:30". */
export function offsetName(facts: Facts, seconds: number, long: boolean): string {
  const size = Math.abs(seconds);
  const fields = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
  while (fields.length > (long ? 2 : 1) && fields.at(-1) === 0) fields.pop();
  const [ahead, behind, separator] = facts.list('zone.offset');
  const padded = fields.map((field, i) => `${field}`.padStart(i > 0 || long ? 2 : 1, '0'));
  const digits = facts.list('numerals')[1] ?? '0123456789';
  const clock = padded.join(separator).replace(/\d/g, (digit) => digits[Number(digit)]);
  return (seconds < 0 ? behind : ahead).replace('#', clock);
}

/** The name of the zone's family, or undefined where the locale gives an offset instead. */
export function familyName(facts: Facts, zone: Zone, time: number, long: boolean): string | undefined {
  if (zone.family === 'none') return undefined;
  const what = `the name of the time zone '${zone.id}'`;
  const names = long ? facts.list(`zone.long.${zone.family}`, what) : facts.findList(`zone.short.${zone.family}`);
  const name = names?.[zone.fixed === undefined && isDaylightTime(zone.id, time) ? 1 : 0] ?? '-';
  if (name === '?') facts.refuse(what);
  return name === '-' ? undefined : name;
}

/** The text of a pattern's zone field: z is a specific name, v a generic one, and O an offset. */
export function zoneName(facts: Facts, zone: Zone, time: number, field: string): string {
  const long = field.length > 1;
  const offset = () => offsetName(facts, offsetAt(zone, time), long);
  if (field[0] === 'O') return offset();
  const what = `the name of the time zone '${zone.id}'`;
  if (field[0] === 'v') {
    if (time < Date.UTC(2020, 0) || time >= namedUntil) facts.refuse(`${what} in that year`);
    return facts.list(`zone.generic.${zone.id}`, `${what} without its season`)[long ? 0 : 1];
  }
  if (zone.id !== 'UTC') {
    if (time < 0 && zone.family !== 'British' && zone.family !== 'Irish') return offset();
    if (time < zone.since || time >= namedUntil) facts.refuse(`${what} in that year`);
  }
  return familyName(facts, zone, time, long) ?? offset();
}
