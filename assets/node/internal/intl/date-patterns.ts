// Finds the pattern that a locale uses for a set of fields. Both are written with the letters of Unicode's
// date patterns: the skeleton "yMMMd" asks for a year, a short month and a day, and English answers "MMM d, y".
//
// A locale lists patterns by shape, which is a skeleton with its widths left out. The listed skeleton
// nearest to the request wins, and the fields in which the two differ are then widened or narrowed.

import type { Facts } from './facts.ts';

/** A run of one letter, such as "MMM", for each field. The keys are those of `kindOf`. */
export type Skeleton = Partial<Record<string, string>>;

const dateKinds = ['G', 'y', 'M', 'd', 'E'];
const timeKinds = ['h', 'm', 's', 'B', 'z'];
const allKinds = [...dateKinds, ...timeKinds];
const sameKind: Record<string, string> = { L: 'M', c: 'E', H: 'h', k: 'h', K: 'h', O: 'z', v: 'z' };

/** Matches quoted text or a field. */
const patternToken = /'[^']*'|([a-zA-Z])\1*/g;

export function kindOf(field: string): string {
  return sameKind[field[0]] ?? field[0];
}

export function mapFields(pattern: string, change: (field: string) => string): string {
  return pattern.replace(patternToken, (token) => (token[0] === "'" ? token : change(token)));
}

/** The fields of a pattern, or of a skeleton's text. */
export function skeletonOf(pattern: string): Skeleton {
  const skeleton: Skeleton = {};
  for (const field of pattern.match(patternToken) ?? []) {
    if (field[0] === "'" || field[0] === 'a') continue;
    const letter = { L: 'M', c: 'E', K: 'h', k: 'H' }[field[0]] ?? field[0];
    skeleton[kindOf(field)] = letter === 'E' && field.length < 4 ? 'EEE' : letter.repeat(field.length);
  }
  return skeleton;
}

function only(skeleton: Skeleton, kinds: string[]): Skeleton | undefined {
  const present = kinds.filter((kind) => skeleton[kind]);
  return present.length > 0 ? Object.fromEntries(present.map((kind) => [kind, skeleton[kind]])) : undefined;
}

export function splitSkeleton(skeleton: Skeleton): [date: Skeleton | undefined, time: Skeleton | undefined] {
  return [only(skeleton, dateKinds), only(skeleton, timeKinds)];
}

function skeletonText(skeleton: Skeleton): string {
  return allKinds.map((kind) => skeleton[kind] ?? '').join('');
}

export function shapeOf(skeleton: Skeleton): string {
  let shape = '';
  for (const kind of allKinds) {
    const field = skeleton[kind];
    if (field) shape += kind === 'M' && field.length > 2 ? 'MMM' : kind === 'h' ? field[0] : kind;
  }
  return shape;
}

function distance(listed: Skeleton, wanted: Skeleton): number {
  let sum = 0;
  for (const kind of allKinds) if (listed[kind] !== wanted[kind]) sum++;
  return sum;
}

function adjust(pattern: string, listed: Skeleton, wanted: Skeleton): string {
  return mapFields(pattern, (field) => {
    const kind = kindOf(field);
    const asked = wanted[kind];
    if (!asked || asked === listed[kind]) return field;
    // Japanese and Chinese write even a long month as a number.
    if (kind === 'M' && field.length > 2 !== asked.length > 2) return field;
    return kind === 'z' ? asked : field[0].repeat(asked.length);
  });
}

/** Chooses among entries such as "yMMMd: MMM d, y". */
function nearestPattern(entries: string[] | undefined, wanted: Skeleton, view = (fields: Skeleton) => fields) {
  let best: { listed: Skeleton; pattern: string; gap: number } | undefined;
  for (const entry of entries ?? []) {
    const colon = entry.indexOf(': ');
    const listed = skeletonOf(entry.slice(0, colon));
    const gap = distance(listed, wanted);
    if (!best || gap < best.gap) best = { listed, pattern: entry.slice(colon + 2), gap };
    if (gap === 0) break;
  }
  // A dash says that the usual rule holds after all.
  if (!best || best.pattern === '-') return undefined;
  return best.gap === 0 ? best.pattern : adjust(best.pattern, view(best.listed), view(wanted));
}

/** Fills a template in which {1} is a date and {0} a time. */
export function combine(template: string, date: string, time: string): string {
  return template.replace(/\{([01])\}/g, (_, place) => (place === '1' ? date : time));
}

export function patternFor(facts: Facts, wanted: Skeleton): string {
  const listed = nearestPattern(facts.findList(`date.${shapeOf(wanted)}`), wanted);
  if (listed !== undefined) return listed;
  const [date, time] = splitSkeleton(wanted);
  if (!date || !time || skeletonText(date) === 'MMMMM')
    return facts.refuse(`this choice of fields (${skeletonText(wanted)})`);
  const month = date.M?.length;
  const joint = facts.list('date.joints')[month === 4 ? (date.E ? 0 : 1) : month === 3 ? 2 : 3];
  return combine(joint, patternFor(facts, date), patternFor(facts, time));
}

/** Ranges mostly ignore a request for two digits. */
function unpadded(skeleton: Skeleton): Skeleton {
  const { M, d, h, m, s } = skeleton;
  return { ...skeleton, M: M === 'MM' ? 'M' : M, d: d?.[0], h: h?.[0], m: m?.[0], s: s?.[0] };
}

/**
 * The pattern of a range whose ends first differ in the field `difference` (y, M, d, a, h, m or s).
 * Its fields show the start until one is repeated. A pattern with no repeat means that the ends look alike.
 */
export function rangePatternFor(facts: Facts, wanted: Skeleton, difference: string): string {
  const between = facts.text('range.joint', 'ranges');
  const [date, time] = splitSkeleton(wanted);
  let entries = facts.findList(`range.${shapeOf(wanted)}.${difference}`);
  if (date && time) entries = entries?.filter((entry) => entry.startsWith(`${skeletonText(wanted)}: `));
  const listed = nearestPattern(entries, wanted, unpadded);
  if (listed !== undefined) return listed;
  const order = 'yMdahms';
  const finest = [...order].findLast((kind) => wanted[kind]) ?? '';
  if (order.indexOf(difference) > order.indexOf(finest)) return '';
  const sameDay = order.indexOf(difference) > 2;
  if (date && time && sameDay) {
    return combine(facts.text('range.sameDay'), patternFor(facts, date), rangePatternFor(facts, time, difference));
  }
  const shown = date && time ? { ...unpadded(time), ...date } : unpadded(wanted);
  if (!sameDay && (time || wanted.d)) {
    for (const kind of order.slice(date ? order.indexOf(difference) : 0, 3)) shown[kind] ??= kind;
  }
  const whole = patternFor(facts, shown);
  return combine(between, whole, whole);
}
