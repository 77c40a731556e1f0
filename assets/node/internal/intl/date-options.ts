// Reads the options of a DateTimeFormat and settles on a pattern.

import { combine, kindOf, mapFields, patternFor, type Skeleton } from './date-patterns.ts';
import { Facts, numeralsOf } from './facts.ts';
import { Negotiated } from './negotiate.ts';
import { Options } from './options.ts';
import { canonicalLocales } from './tags.ts';
import { localZone, parseZone, type Zone } from './zone.ts';

const textual = (letter: string) => ({ long: letter.repeat(4), short: letter.repeat(3), narrow: letter.repeat(5) });
const numeric = (letter: string) => ({ numeric: letter, '2-digit': letter + letter });

/** Each option, its kind of field, and the field for each of its values. */
export const components: [option: string, kind: string, fields: Record<string, string>][] = [
  ['weekday', 'E', textual('E')],
  ['era', 'G', { ...textual('G'), short: 'G' }],
  ['year', 'y', numeric('y')],
  ['month', 'M', { ...numeric('M'), ...textual('M') }],
  ['day', 'd', numeric('d')],
  ['dayPeriod', 'B', { ...textual('B'), short: 'B' }],
  ['hour', 'h', numeric('h')],
  ['minute', 'm', numeric('m')],
  ['second', 's', numeric('s')],
  ['fractionalSecondDigits', 'S', { 1: 'S', 2: 'SS', 3: 'SSS' }],
  [
    'timeZoneName',
    'z',
    { short: 'z', long: 'zzzz', shortOffset: 'O', longOffset: 'OOOO', shortGeneric: 'v', longGeneric: 'vvvv' },
  ],
];

export const hourCycles = ['h11', 'h12', 'h23', 'h24'] as const;
type HourCycle = (typeof hourCycles)[number];
const hourLetters = { h11: 'K', h12: 'h', h23: 'H', h24: 'k' };
const styles = ['full', 'long', 'medium', 'short'];

/** Which fields the caller needs at least one of, and which it shows when none is given. */
export type Purpose = 'format' | 'date' | 'time' | 'both';

export interface DateSettings {
  locale: Negotiated;
  facts: Facts;
  calendar: string;
  numberingSystem: string;
  zone: Zone;
  /** Set only when hours are shown. */
  hourCycle: HourCycle | undefined;
  dateStyle: string | undefined;
  timeStyle: string | undefined;
  pattern: string;
}

function readZone(options: Options): Zone {
  const name = options.string('timeZone');
  const zone = name === undefined ? localZone() : parseZone(name);
  if (!zone) throw new RangeError(`Invalid time zone specified: ${name}`);
  return zone;
}

function readSkeleton(options: Options): Skeleton {
  const skeleton: Skeleton = {};
  for (const [option, kind, fields] of components) {
    if (options.raw(option) === undefined) continue;
    const value = kind === 'S' ? options.integer(option, 1, 3) : options.choice(option, Object.keys(fields));
    skeleton[kind] = fields[`${value}`];
  }
  return skeleton;
}

function addDefaults(skeleton: Skeleton, purpose: Purpose): void {
  const hasDate = skeleton.E || skeleton.y || skeleton.M || skeleton.d;
  const hasTime = skeleton.B || skeleton.h || skeleton.m || skeleton.s || skeleton.S;
  if ((purpose !== 'time' && hasDate) || (purpose !== 'date' && hasTime)) return;
  for (const kind of { format: 'yMd', date: 'yMd', time: 'hms', both: 'yMdhms' }[purpose]) skeleton[kind] = kind;
}

function componentPattern(facts: Facts, skeleton: Skeleton, twelveHours: boolean): string {
  const { S: fraction, ...wanted } = skeleton;
  if (!twelveHours && wanted.h) {
    wanted.h = wanted.h.toUpperCase();
    wanted.B = undefined;
  }
  if (!fraction) return patternFor(facts, wanted);
  if (!wanted.s) return Object.keys(wanted).length === 0 ? fraction : facts.refuse('fractions without seconds');
  if (wanted.E && !wanted.d) facts.refuse('fractions with a weekday but no day');
  const point = facts.list('number.separators')[0];
  return mapFields(patternFor(facts, wanted), (field) => (field[0] === 's' ? field + point + fraction : field));
}

function stylePattern(facts: Facts, date: string | undefined, time: string | undefined, twelveHours: boolean): string {
  const datePattern = date && facts.list('style.date')[styles.indexOf(date)];
  if (!time) return datePattern as string;
  const clock = twelveHours ? 12 : 24;
  const timePattern = facts.list(`style.time${clock}`)[styles.indexOf(time)];
  if (!date || !datePattern) return timePattern;
  const own = facts.findList(`style.${date}${clock}`)?.[styles.indexOf(time)] ?? '-';
  return own === '-' ? combine(facts.list('style.joints')[styles.indexOf(date)], datePattern, timePattern) : own;
}

export function readDateSettings(locales: unknown, bag: unknown, caller: string, purpose: Purpose): DateSettings {
  const locale = new Negotiated(canonicalLocales(locales));
  const options = new Options(bag, caller);
  options.checkMatcher();
  const calendar = locale.setting('ca', options.identifier('calendar'));
  const system = locale.setting('nu', options.identifier('numberingSystem'));
  const hour12 = options.boolean('hour12');
  const chosenCycle = options.choice('hourCycle', hourCycles);
  const zone = readZone(options);
  const skeleton = readSkeleton(options);
  options.choice('formatMatcher', ['basic', 'best fit']);
  const dateStyle = options.choice('dateStyle', styles);
  const timeStyle = options.choice('timeStyle', styles);
  const styled = dateStyle ?? timeStyle;
  if (styled && Object.keys(skeleton).length > 0) throw new TypeError('Invalid option : option');
  if (purpose === 'date' && timeStyle) throw new TypeError('Invalid option : timeStyle');
  if (purpose === 'time' && dateStyle) throw new TypeError('Invalid option : dateStyle');
  if (!styled) addDefaults(skeleton, purpose);

  const facts = new Facts(locale.base, 'DateTimeFormat');
  const [usualCycle, twelveCycle] = facts.list('date.hourCycles') as HourCycle[];
  const forced = hour12 === undefined ? chosenCycle : hour12 ? twelveCycle : 'h23';
  const cycle = locale.setting('hc', forced, hourCycles) ?? usualCycle;
  // In other locales these two cycles lead Node to other patterns.
  if ((cycle === 'h24' || cycle === 'h11') && (skeleton.h || timeStyle) && !/^en(?:-US|-GB)?$/.test(locale.base)) {
    facts.refuse(`the hour cycle '${cycle}'`);
  }
  const twelve = cycle === 'h11' || cycle === 'h12';
  const pattern = styled
    ? stylePattern(facts, dateStyle, timeStyle, twelve)
    : componentPattern(facts, skeleton, twelve);
  return {
    locale,
    facts,
    calendar: calendar ?? 'gregory',
    numberingSystem: numeralsOf(facts, system).system,
    zone,
    hourCycle: skeleton.h || timeStyle ? cycle : undefined,
    dateStyle,
    timeStyle,
    pattern: mapFields(pattern, (field) => (kindOf(field) === 'h' ? hourLetters[cycle].repeat(field.length) : field)),
  };
}
