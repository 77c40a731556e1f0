import { hostSync } from '../host.ts';
import { components, type DateSettings, type Purpose, readDateSettings } from './date-options.ts';
import { definedOnly } from './options.ts';
import { joinParts, type Part } from './parts.ts';

const datePattern = hostSync<[settings: string], string>('intl.datePattern');
const formatDate = hostSync<[settings: string, time: number], string>('intl.formatDate');
const dateParts = hostSync<[settings: string, time: number], Part[]>('intl.dateParts');
/** Gives null if the two times look alike. */
const rangeParts = hostSync<[settings: string, start: number, end: number], Part[] | null>('intl.dateRangeParts');

function toTime(value: unknown): number {
  const time = value === undefined ? Date.now() : Math.trunc(+(value as number));
  if (!(Math.abs(time) <= 8.64e15)) throw new RangeError('Invalid time value');
  return time;
}

function rangeEnds(start: unknown, end: unknown): [number, number] {
  if (start === undefined) throw new TypeError('Invalid startDate : undefined');
  if (end === undefined) throw new TypeError('Invalid endDate : undefined');
  return [toTime(start), toTime(end)];
}

/** Like V8, this looks in quoted text too: the Portuguese "MMMM 'de' y" is said to have a day. */
function optionsShownBy(pattern: string): object {
  const shown: Record<string, unknown> = {};
  for (const [option, spellings] of Object.entries(components)) {
    const fields = spellings.flatMap((spelling) => Object.entries(spelling));
    shown[option] = fields.find(([, field]) => pattern.includes(field))?.[0];
  }
  return { ...shown, fractionalSecondDigits: pattern.match(/S/g)?.slice(0, 3).length };
}

export class DateTimeFormat {
  readonly #settings: DateSettings;
  readonly #locale: string;
  /** The settings as JSON, by which the host knows the format. */
  readonly #key: string;

  constructor(locales: unknown, bag: unknown, caller: string, purpose: Purpose = 'format') {
    [this.#settings, this.#locale] = readDateSettings(locales, bag, caller, purpose);
    this.#key = JSON.stringify(this.#settings);
  }

  format(date: unknown): string {
    return formatDate(this.#key, toTime(date));
  }

  formatToParts(date: unknown): Part[] {
    return dateParts(this.#key, toTime(date));
  }

  formatRange(start: unknown, end: unknown): string {
    const ends = rangeEnds(start, end);
    const parts = rangeParts(this.#key, ...ends);
    return parts ? joinParts(parts) : this.format(ends[0]);
  }

  formatRangeToParts(start: unknown, end: unknown): Part[] {
    const ends = rangeEnds(start, end);
    return rangeParts(this.#key, ...ends) ?? this.formatToParts(ends[0]).map((part) => ({ ...part, source: 'shared' }));
  }

  resolvedOptions(): object {
    const { calendar, numberingSystem, timeZone, skeleton, hourCycle, dateStyle, timeStyle } = this.#settings;
    return definedOnly({
      locale: this.#locale,
      calendar,
      numberingSystem,
      timeZone: timeZone === 'Etc/UTC' || timeZone === 'Etc/GMT' ? 'UTC' : timeZone,
      ...((timeStyle || skeleton.includes('H')) && { hourCycle, hour12: hourCycle < 'h23' }),
      ...(skeleton && optionsShownBy(datePattern(this.#key))),
      dateStyle,
      timeStyle,
    });
  }
}
