// The names of time zones. Their rules are on the host.

import { hostSync } from '../host.ts';

const findZone = hostSync<[name: string], string | undefined>('intl.zone');

/** Returns the value of process.env.TZ, or UTC. */
export const localZone = hostSync<[], string>('intl.localZone');

/** Returns the ID of the zone that has a name, or the usual form of an offset such as "+0530". */
export function zoneID(name: string): string | undefined {
  const offset = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/.exec(name);
  if (offset) {
    const [, sign, hours, minutes = '00'] = offset;
    return `${hours + minutes === '0000' ? '+' : sign}${hours}:${minutes}`;
  }
  // V8 takes these spellings of Greenwich time for UTC, but no others.
  return /^(?:(?:Etc\/)?GMT|GMT[+-]?0)$/i.test(name) ? 'Etc/UTC' : findZone(name);
}

export function localZoneID(): string | undefined {
  const name = localZone();
  return name === 'GMT' ? '+00:00' : zoneID(name);
}
