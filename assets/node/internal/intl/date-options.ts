// Reads the options of a DateTimeFormat, in the order that the specification gives.

import { hostSync } from '../host.ts';
import { columnsOf } from './locale-data.ts';
import { Negotiated } from './negotiate.ts';
import { chooseNumberingSystem } from './numbering.ts';
import { Options } from './options.ts';
import { canonicalLocales } from './tags.ts';
import { localZoneID, zoneID } from './zone.ts';

const hourLetter = hostSync<[locale: string], string>('intl.hourLetter');

const textual = (letter: string) => ({ narrow: letter.repeat(5), long: letter.repeat(4), short: letter.repeat(3) });
const numeric = (letter: string) => ({ '2-digit': letter + letter, numeric: letter });
const month = (letter: string) => ({ ...textual(letter), ...numeric(letter) });

/** Each option, with the field of a pattern for each of its values. Patterns can also have the other spellings. */
export const components: Record<string, Record<string, string>[]> = {
  weekday: [textual('E'), textual('c')],
  era: [textual('G')],
  year: [numeric('y')],
  month: [month('M'), month('L')],
  day: [numeric('d')],
  dayPeriod: [...'Bb'].map((letter) => ({ ...textual(letter), short: letter })),
  hour: [...'HhkK'].map(numeric),
  minute: [numeric('m')],
  second: [numeric('s')],
  fractionalSecondDigits: [{ 1: 'S', 2: 'SS', 3: 'SSS' }],
  timeZoneName: [
    { long: 'zzzz', short: 'z', longOffset: 'OOOO', shortOffset: 'O', longGeneric: 'vvvv', shortGeneric: 'v' },
  ],
};

export const hourCycles = ['h11', 'h12', 'h23', 'h24'];
const styles = ['full', 'long', 'medium', 'short'];

export function usualHourCycle(locale: string): string {
  return hourCycles['KhHk'.indexOf(hourLetter(locale))];
}

/** Which fields the caller needs at least one of, and which it shows when none is given. */
export type Purpose = 'format' | 'date' | 'time' | 'both';

/** What the host needs to know of a format. The Go package datetime describes the fields. */
export interface DateSettings {
  locale: string;
  calendar: string;
  numberingSystem: string;
  timeZone: string;
  skeleton: string;
  dateStyle: string | undefined;
  timeStyle: string | undefined;
  hourCycle: string;
  localeHourCycle: string | undefined;
}

function readZone(options: Options): string {
  const name = options.string('timeZone');
  const id = name === undefined ? localZoneID() : zoneID(name);
  if (!id) throw new RangeError(`Invalid time zone specified: ${name}`);
  return id;
}

function readSkeleton(options: Options): string {
  let skeleton = '';
  for (const [option, [fields]] of Object.entries(components)) {
    const value = fields[1] ? options.integer(option, 1, 3) : options.choice(option, Object.keys(fields));
    if (value !== undefined) skeleton += fields[value];
  }
  return skeleton;
}

function defaultFields(skeleton: string, purpose: Purpose): string {
  if ((purpose !== 'time' && /[EyMd]/.test(skeleton)) || (purpose !== 'date' && /[BHmsS]/.test(skeleton))) return '';
  return { format: 'yMd', date: 'yMd', time: 'Hms', both: 'yMdHms' }[purpose];
}

function chooseCalendar(locale: Negotiated, option: string | undefined): string {
  const isKnown = (name: string) => columnsOf('locales', 'values/calendar').includes(name);
  const chosen = locale.setting('ca', option, isKnown) ?? columnsOf('formats', 'calendar/default', locale.base)[0];
  return chosen === 'gregorian' ? 'gregory' : chosen;
}

function cycleFor(hour12: boolean, usual: string, locale: string): string {
  if (hour12 === usual < 'h23') return usual;
  return !hour12 ? 'h23' : locale.endsWith('-JP') ? 'h11' : 'h12';
}

/** Returns the settings, and the name of the locale as resolvedOptions gives it. */
export function readDateSettings(
  locales: unknown,
  bag: unknown,
  caller: string,
  purpose: Purpose,
): [settings: DateSettings, name: string] {
  const locale = new Negotiated(canonicalLocales(locales), 'dates');
  const options = new Options(bag, caller);
  options.checkMatcher();
  const calendar = chooseCalendar(locale, options.identifier('calendar'));
  const numberingSystem = chooseNumberingSystem(locale, options.identifier('numberingSystem'), true);
  const hour12 = options.boolean('hour12');
  const chosenCycle = options.choice('hourCycle', hourCycles);
  const timeZone = readZone(options);
  let skeleton = readSkeleton(options);
  options.choice('formatMatcher', ['basic', 'best fit']);
  const dateStyle = options.choice('dateStyle', styles);
  const timeStyle = options.choice('timeStyle', styles);
  if ((dateStyle || timeStyle) && skeleton) throw new TypeError('Invalid option : option');
  if (purpose === 'date' && timeStyle) throw new TypeError('Invalid option : timeStyle');
  if (purpose === 'time' && dateStyle) throw new TypeError('Invalid option : dateStyle');
  if (!dateStyle && !timeStyle) skeleton += defaultFields(skeleton, purpose);

  const localeHourCycle = locale.keyword('hc', (cycle) => hourCycles.includes(cycle));
  const usual = localeHourCycle ?? usualHourCycle(locale.base);
  const hourCycle = hour12 === undefined ? (chosenCycle ?? usual) : cycleFor(hour12, usual, locale.base);
  const isShown = timeStyle !== undefined || skeleton.includes('H');
  if ((hour12 ?? chosenCycle) === undefined || (isShown && hourCycle === usual)) locale.keep('hc', localeHourCycle);
  const style = { skeleton, dateStyle, timeStyle, hourCycle, localeHourCycle };
  return [{ locale: locale.base, calendar, numberingSystem, timeZone, ...style }, locale.name];
}
