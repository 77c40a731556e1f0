// Where the line breaks go, once the parts of an object are text.

import { withoutColors } from './colors.ts';
import type { Resolved } from './options.ts';
import { stringWidth } from './width.ts';

/** An object's text, before it is laid out: `base open parts close`. */
export interface Pieces {
  /** What stands for the value itself, such as "[Function: f]" or an error's stack. */
  base: string;
  open: string;
  close: string;
  parts: string[];
}

function fitsOneLine(parts: string[], taken: number, settings: Resolved): boolean {
  let length = taken + parts.length;
  for (let i = 0; i < parts.length && length <= settings.breakLength; i++) {
    length += settings.colors ? withoutColors(parts[i]).length : parts[i].length;
  }
  return length <= settings.breakLength;
}

/** The layout of `compact: true`, which keeps braces on the lines of their first and last parts. */
export function layOutTightly({ base, open, close, parts }: Pieces, settings: Resolved, indent: number): string {
  const lead = base === '' ? '' : ` ${base}`;
  if (!base.includes('\n') && parts.length * 2 <= settings.breakLength && fitsOneLine(parts, 0, settings)) {
    return `${open}${lead} ${parts.join(', ')} ${close}`;
  }
  const newline = `\n${' '.repeat(indent + 2)}`;
  const gap = base === '' && open.length === 1 ? ' ' : lead + newline;
  return `${open}${gap}${parts.join(`,${newline}`)} ${close}`;
}

/** The usual layout: all on one line if that is allowed and short enough, else a line for each part. */
export function layOut(pieces: Pieces, settings: Resolved, indent: number, mayJoin: boolean): string {
  const { base, open, close, parts } = pieces;
  const lead = base === '' ? open : `${base} ${open}`;
  const taken = parts.length + indent + open.length + base.length + 10;
  if (mayJoin && fitsOneLine(parts, taken, settings) && !base.includes('\n')) {
    const line = parts.join(', ');
    if (!line.includes('\n')) return `${lead} ${line} ${close}`;
  }
  const newline = `\n${' '.repeat(indent)}`;
  return `${lead}${newline}  ${parts.join(`,${newline}  `)}${newline}${close}`;
}

const separatorWidth = 2;
/** A character is about this many times taller than wide, and the block should look square. */
const characterAspect = 2.5;

function columnCount(widths: number[], partCount: number, settings: Resolved, indent: number): number {
  let total = 0;
  let widest = 0;
  for (let i = 0; i < widths.length; i++) {
    total += widths[i] + separatorWidth;
    if (widths[i] > widest) widest = widths[i];
  }
  const cell = widest + separatorWidth;
  const uneven = total / cell <= 5 && widest > 6;
  if (cell * 3 + indent >= settings.breakLength || uneven) return 1;
  const effectiveCell = Math.max(cell - 3 - Math.sqrt(cell - total / partCount), 1);
  return Math.min(
    Math.round(Math.sqrt(characterAspect * effectiveCell * widths.length) / effectiveCell),
    Math.floor((settings.breakLength - indent) / cell),
    Number(settings.compact) * 4,
    15,
  );
}

/** Arranges the short items of a long list in aligned columns and returns the rows, or else the same parts. */
export function inColumns(parts: string[], list: ArrayLike<unknown>, settings: Resolved, indent: number): string[] {
  // The "... more items" note keeps a line of its own.
  const count = settings.maxArrayLength < parts.length ? parts.length - 1 : parts.length;
  const widths: number[] = [];
  for (let i = 0; i < count; i++) widths.push(stringWidth(parts[i]));
  const columns = columnCount(widths, parts.length, settings, indent);
  if (!(columns > 1)) return parts;

  const columnWidths = new Array<number>(columns).fill(0);
  for (let i = 0; i < count; i++) {
    if (widths[i] > columnWidths[i % columns]) columnWidths[i % columns] = widths[i];
  }
  let numeric = true;
  for (let i = 0; i < parts.length && numeric; i++)
    numeric = typeof list[i] === 'number' || typeof list[i] === 'bigint';

  const rows: string[] = [];
  for (let first = 0; first < count; first += columns) {
    const last = Math.min(first + columns, count) - 1;
    let row = '';
    for (let i = first; i <= last; i++) {
      const padding = ' '.repeat(columnWidths[i - first] - widths[i]);
      if (numeric) row += i === last ? padding + parts[i] : `${padding}${parts[i]}, `;
      else row += i === last ? parts[i] : `${parts[i]}, ${padding}`;
    }
    rows.push(row);
  }
  if (count < parts.length) rows.push(parts[count]);
  return rows;
}
