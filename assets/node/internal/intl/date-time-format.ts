import { calendarPieces } from './calendars.ts';
import { compilePattern, type Moment, momentAt, type Piece } from './date-fields.ts';
import { components, type DateSettings, type Purpose, readDateSettings } from './date-options.ts';
import { rangePatternFor, type Skeleton, skeletonOf, splitSkeleton } from './date-patterns.ts';
import { joinParts, type Part } from './facts.ts';
import { definedOnly } from './options.ts';

const lettersOf: Record<string, string> = { E: 'Ec', M: 'ML', h: 'HhkK', z: 'zOv' };

function toTime(value: unknown): number {
  const time = value === undefined ? Date.now() : Math.trunc(+(value as number));
  if (!(Math.abs(time) <= 8.64e15)) throw new RangeError('Invalid time value');
  return time;
}

/** The largest field in which two moments differ. */
function greatestDifference(from: Moment, to: Moment): string | undefined {
  const [a, b] = [from, to].map(({ year, wall }) => {
    const hour = wall.getUTCHours();
    return [year, wall.getUTCMonth(), wall.getUTCDate(), hour < 12, hour, wall.getUTCMinutes(), wall.getUTCSeconds()];
  });
  return 'yMdahms'[a.findIndex((field, i) => field !== b[i])];
}

/** Whether the tables cover ranges of these fields. */
function hasRanges(skeleton: Skeleton, { facts, timeStyle, hourCycle }: DateSettings): boolean {
  const [date, time] = splitSkeleton(skeleton);
  if (skeleton.G || skeleton.B || skeleton.S || (skeleton.z ?? 'z') !== 'z' || (time && !time.h)) return false;
  if (hourCycle === 'h11' || hourCycle === 'h24' || (hourCycle === 'h12' && facts.locale.startsWith('ja')))
    return false;
  if (date && time?.s && !timeStyle && (date.M === 'MMMMM' || !/^en(?:-US)?$/.test(facts.locale))) return false;
  return !(date?.E || (date && time)) || Boolean(date.M && date.d);
}

export class DateTimeFormat {
  readonly #settings: DateSettings;
  readonly #pieces: Piece[];
  readonly #ranges = new Map<string, Piece[]>();

  constructor(locales: unknown, bag: unknown, caller: string, purpose: Purpose = 'format') {
    this.#settings = readDateSettings(locales, bag, caller, purpose);
    const { calendar, facts, pattern } = this.#settings;
    this.#pieces = calendar === 'gregory' ? compilePattern(facts, pattern) : calendarPieces(calendar, facts, pattern);
  }

  format(date: unknown): string {
    const moment = momentAt(toTime(date), this.#settings.zone);
    let text = '';
    for (const piece of this.#pieces) text += piece.write(moment);
    // V8 turns the narrow space before AM and PM into a plain one here, but not in parts or ranges.
    return text.replaceAll('\u202f', ' ');
  }

  formatToParts(date: unknown): Part[] {
    const moment = momentAt(toTime(date), this.#settings.zone);
    return this.#pieces.map((piece) => ({ type: piece.type, value: piece.write(moment) }));
  }

  formatRange(start: unknown, end: unknown): string {
    const parts = this.formatRangeToParts(start, end);
    const text = joinParts(parts);
    return parts.every((part) => part.source === 'shared') ? text.replaceAll('\u202f', ' ') : text;
  }

  #rangePieces(difference: string): Piece[] {
    const { facts, pattern } = this.#settings;
    let pieces = this.#ranges.get(difference);
    if (!pieces) {
      const skeleton = skeletonOf(pattern);
      if (!hasRanges(skeleton, this.#settings)) facts.refuse('a range of these fields');
      pieces = compilePattern(facts, rangePatternFor(facts, skeleton, difference));
      this.#ranges.set(difference, pieces);
    }
    return pieces;
  }

  formatRangeToParts(start: unknown, end: unknown): Part[] {
    if (start === undefined || end === undefined) throw new TypeError('Invalid time value');
    const { calendar, facts, zone, pattern } = this.#settings;
    if (calendar !== 'gregory') facts.refuse(`a range in the calendar '${calendar}'`);
    const [from, to] = [toTime(start), toTime(end)].map((time) => momentAt(time, zone));
    if (from.year < 1583 || to.year < 1583) facts.refuse('a range before the year 1583');
    const difference = greatestDifference(from, to) ?? (skeletonOf(pattern).S && from.time !== to.time ? 's' : '');
    const pieces = difference ? this.#rangePieces(difference) : [];

    // The fields that appear twice make up the two ends, along with whatever lies among them.
    const types = pieces.map((piece) => piece.type);
    const firsts: number[] = [];
    const seconds: number[] = [];
    types.forEach((type, i) => {
      if (type === 'literal' || types.indexOf(type) === i) return;
      firsts.push(types.indexOf(type));
      seconds.push(i);
    });
    if (seconds.length === 0) return this.formatToParts(from.time).map((part) => ({ ...part, source: 'shared' }));
    const among = (places: number[], i: number) => i >= Math.min(...places) && i <= Math.max(...places);
    return pieces.map((piece, i) => ({
      type: piece.type,
      value: piece.write(i < seconds[0] ? from : to),
      source: among(firsts, i) ? 'startRange' : among(seconds, i) ? 'endRange' : 'shared',
    }));
  }

  resolvedOptions(): object {
    const { locale, calendar, facts, numberingSystem, zone, hourCycle, dateStyle, timeStyle, pattern } = this.#settings;
    if (calendar !== 'gregory') facts.refuse(`the resolved options of the calendar '${calendar}'`);
    const resolved: Record<string, unknown> = {
      locale: locale.name,
      calendar,
      numberingSystem,
      timeZone: zone.id,
      hourCycle,
      hour12: hourCycle && (hourCycle === 'h11' || hourCycle === 'h12'),
    };
    for (const [option, kind, fields] of dateStyle || timeStyle ? [] : components) {
      // Like V8, this looks in quoted text too: the Portuguese "MMMM 'de' y" is said to have a day.
      const found = [...(lettersOf[kind] ?? kind)]
        .map((letter) => pattern.match(new RegExp(letter === 'c' ? 'c{3,}' : `${letter}+`, 'g')))
        .find(Boolean);
      if (!found) continue;
      const field = skeletonOf(found.sort().at(-1) as string)[kind]?.replaceAll('H', 'h');
      resolved[option] = kind === 'S' ? field?.length : Object.keys(fields).find((value) => fields[value] === field);
    }
    return definedOnly({ ...resolved, dateStyle, timeStyle });
  }
}
