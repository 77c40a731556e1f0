// The shortest edit script between two lists, by Myers's greedy algorithm.

import { invalidArgType } from '../errors.ts';
import { validateString } from '../validators.ts';

/** 1 for what only the first list has, -1 for what only the second has, 0 for what they share. */
export type Edit = [side: -1 | 0 | 1, text: string];

/** Returns the text that two items share, or undefined if they differ. */
type Match = (a: string, b: string) => string | undefined;

/** For one number of edits, how far along the first list each diagonal reaches. Index 0 is the lowest diagonal. */
type Frontier = Int32Array;

/** Whether the best way to this slot takes an item of the second list, from the diagonal above. */
function comesFromAbove(previous: Frontier, slot: number): boolean {
  return slot === 0 || (slot < previous.length && previous[slot - 1] < previous[slot]);
}

function explore(a: ArrayLike<string>, b: ArrayLike<string>, match: Match): Frontier[] {
  const frontiers: Frontier[] = [];
  let previous: Frontier = new Int32Array(1);
  for (let edits = 0; ; edits++) {
    const frontier = new Int32Array(edits + 1);
    frontiers.push(frontier);
    for (let slot = 0; slot <= edits; slot++) {
      let x = comesFromAbove(previous, slot) ? previous[slot] : previous[slot - 1] + 1;
      let y = x - (2 * slot - edits);
      for (; x < a.length && y < b.length && match(a[x], b[y]) !== undefined; y++) x++;
      frontier[slot] = x;
      if (x >= a.length && y >= b.length) return frontiers;
    }
    previous = frontier;
  }
}

export function editScript(a: ArrayLike<string>, b: ArrayLike<string>, match: Match): Edit[] {
  const frontiers = explore(a, b, match);
  const script: Edit[] = [];
  let x = a.length;
  let y = b.length;
  for (let edits = frontiers.length - 1; edits > 0; edits--) {
    const previous = frontiers[edits - 1];
    const slot = (x - y + edits) / 2;
    const above = comesFromAbove(previous, slot);
    const start = above ? previous[slot] : previous[slot - 1] + 1;
    while (x > start) script.push([0, match(a[--x], b[--y]) as string]);
    script.push(above ? [-1, b[--y]] : [1, a[--x]]);
  }
  while (x > 0) script.push([0, match(a[--x], b[--y]) as string]);
  return script.reverse();
}

export const exactMatch: Match = (a, b) => (a === b ? a : undefined);

function validateText(value: unknown, name: string): void {
  if (Array.isArray(value)) for (const [i, item] of value.entries()) validateString(item, `${name}[${i}]`);
  else if (typeof value !== 'string') throw invalidArgType(name, 'of type string', value);
}

export function diff(actual: string | string[], expected: string | string[]): Edit[] {
  if (actual === expected) return [];
  validateText(actual, 'actual');
  validateText(expected, 'expected');
  return editScript(actual, expected, exactMatch);
}
