// The table "zones": the names of time zones, their rules, and the metazones whose names they share.

import { leaves, readJSON, supplemental } from './cldr.ts';
import type { Keywords, MetazonePeriod } from './cldr-schema.ts';
import { bundle } from './icu.ts';
import { required } from './required.ts';
import { columns, type Entries, sharedTableFiles } from './table.ts';

/** A zone's transitions. Times that do not fit in 32 bits come in halves. */
interface Zone {
  transPre32?: number[];
  trans?: number[];
  transPost32?: number[];
  typeOffsets: number[];
  typeMap?: Buffer;
  finalRule?: string;
  finalRaw: number;
  finalYear: number;
}

interface ZoneInfo {
  Names: string[];
  /** A number is the index of the zone for which this one is another name. */
  Zones: (Zone | number)[];
  Rules: Record<string, number[]>;
  Regions: string[];
}

const { Names, Zones, Rules, Regions } = required(bundle<ZoneInfo>('zoneinfo64'), 'zoneinfo64');

function clock(seconds: number) {
  const size = Math.abs(seconds);
  return `${seconds < 0 ? '-' : ''}${Math.floor(size / 3600)}:${Math.floor(size / 60) % 60}:${size % 60}`;
}

/** Writes the yearly change that ends a time with the offset `before`, as the TZ variable of POSIX does. */
function posixChange([month, day, weekday, time, mode]: number[], standard: number, before: number) {
  const wall = time + [0, before - standard, before][mode];
  // ICU says "the Friday on or after the 23rd". POSIX can only say "26 hours into the fourth Thursday".
  const isLast = -day === new Date(Date.UTC(2001, month + 1, 0)).getUTCDate();
  const earliest = day > 0 ? day : -day - 6;
  const [week, shift] = isLast ? [5, 0] : [Math.ceil(earliest / 7), (earliest - 1) % 7];
  return `M${month + 1}.${week}.${(-weekday - 1 - shift + 7) % 7}/${clock(wall + shift * 86400)}`;
}

function posixRule(rule: number[], standard: number) {
  const daylight = standard + rule[10];
  const changes = [posixChange(rule, standard, standard), posixChange(rule.slice(5), standard, daylight)];
  return `STD${clock(-standard)}DST${clock(-daylight)},${changes.join(',')}`;
}

/** Returns a zone's offsets, the seconds between its transitions, their offsets, and its rule for later years. */
function rules(zone: Zone) {
  const wide = (halves: number[] = []) =>
    halves.flatMap((high, i) => (i % 2 ? [] : high * 2 ** 32 + (halves[i + 1] >>> 0)));
  const times = [...wide(zone.transPre32), ...(zone.trans ?? []), ...wide(zone.transPost32)];
  const types = [...(zone.typeMap ?? [])];
  if (zone.finalRule) {
    // The rule takes over at the last transition, so there must be one when its first year begins.
    const start = Date.UTC(zone.finalYear, 0) / 1000;
    if (times.every((time) => time < start)) {
      times.push(start);
      types.push(types.at(-1) ?? 0);
    }
  }
  const gaps = times.map((time, i) => time - (times[i - 1] ?? 0));
  const later = zone.finalRule && posixRule(Rules[zone.finalRule], zone.finalRaw);
  return columns(zone.typeOffsets.join(' '), gaps.join(' '), types.join(' '), later);
}

function* ruleEntries(): Entries {
  const canonical = new Map<string, string>();
  for (const { _alias = '' } of Object.values(readJSON<Keywords>('cldr-bcp47/bcp47/timezone').keyword.u.tz)) {
    for (const name of _alias.split(' ')) canonical.set(name, _alias.split(' ')[0]);
  }
  const target = (index: number) => (typeof Zones[index] === 'number' ? Zones[index] : index);
  const { primaryZones } = supplemental('primaryZones');
  const idOf = (name: string, index: number) => canonical.get(name) ?? canonical.get(Names[target(index)]) ?? name;
  const ids = Names.filter((name, index) => idOf(name, index) === name && name !== 'Etc/Unknown');
  const regionOf = (id: string) => Regions[Names.indexOf(id)];

  for (const [index, name] of Names.entries()) {
    const id = idOf(name, index);
    if (id === 'Etc/Unknown') continue;
    const region = regionOf(id) === '001' ? '' : regionOf(id);
    const isPrimary = primaryZones[region] === id || ids.filter((other) => regionOf(other) === region).length === 1;
    yield [`zone/${name.toLowerCase()}`, columns(name, id, target(index), region, isPrimary ? 'primary' : '')];
    if (typeof Zones[index] !== 'number') yield [`rules/${index}`, rules(Zones[index])];
  }
  for (const [region, zones] of Map.groupBy(ids, regionOf)) yield [`region/${region}`, columns(...zones)];
  yield ['ids', columns(...Intl.supportedValuesOf('timeZone'))];
}

function* metazoneEntries(): Entries {
  const { metazoneInfo, metazones } = supplemental('metaZones').metaZones;
  const seconds = (time: string) => Date.parse(`${time}Z`) / 1000;
  for (const [id, periods] of leaves<MetazonePeriod[]>(metazoneInfo.timezone, Array.isArray)) {
    const period = ({
      usesMetazone: { _mzone, _from = '1970-01-01 00:00', _to = '9999-12-31 23:59' },
    }: MetazonePeriod) => `${_mzone} ${seconds(_from)} ${seconds(_to)}`;
    yield [`metazones/${id}`, columns(...periods.map(period))];
  }
  for (const { mapZone } of metazones) yield [`reference/${mapZone._other}/${mapZone._territory}`, mapZone._type];
}

export const zoneFiles = () => sharedTableFiles('zones', [...ruleEntries(), ...metazoneEntries()]);
