// console.table's columns and borders.

import { inspect, type InspectOptions } from '../inspect/inspect.ts';
import { stringWidth } from '../inspect/width.ts';
import { natives } from '../natives.ts';
import { isMap, isSet, isTypedArray } from '../types.ts';

type Column = [heading: string, cells: (string | undefined)[]];
type ShowCell = (value: unknown) => string;

function draw(columns: Column[]): string {
  const height = Math.max(...columns.map(([, cells]) => cells.length));
  const widths = columns.map(([heading, cells]) =>
    cells.reduce((widest, cell) => Math.max(widest, stringWidth(cell ?? '')), stringWidth(heading)),
  );
  const rule = (left: string, middle: string, right: string): string =>
    left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right;
  const row = (cells: string[]): string =>
    `│ ${cells.map((cell, i) => cell + ' '.repeat(widths[i] - stringWidth(cell))).join(' │ ')} │`;

  const lines = [rule('┌', '┬', '┐'), row(columns.map(([heading]) => heading)), rule('├', '┼', '┤')];
  for (let i = 0; i < height; i++) lines.push(row(columns.map(([, cells]) => cells[i] ?? '')));
  lines.push(rule('└', '┴', '┘'));
  return lines.join('\n');
}

function iterationColumns(entries: unknown[], arePairs: boolean, show: ShowCell): Column[] {
  const index: Column = ['(iteration index)', entries.map((_, i) => show(i))];
  if (!arePairs) return [index, ['Values', entries.map(show)]];
  const pairs = entries as unknown[][];
  return [index, ['Key', pairs.map((pair) => show(pair[0]))], ['Values', pairs.map((pair) => show(pair[1]))]];
}

function recordColumns(data: object, only: string[] | undefined, show: ShowCell): Column[] {
  const index = Object.keys(data);
  // This is an object and not a Map, so that numeric headings come first and in order, as in Node.
  const byKey: Record<string, Column[1]> = Object.create(null);
  const primitives: Column[1] = [];
  for (const [i, name] of index.entries()) {
    const item: unknown = Reflect.get(data, name);
    const isPrimitive = Object(item) !== item;
    if (isPrimitive && only === undefined) {
      primitives[i] = show(item);
      continue;
    }
    for (const key of only ?? Object.keys(item as object)) {
      byKey[key] ??= [];
      if (!isPrimitive && Object.hasOwn(item as object, key)) byKey[key][i] = show(Reflect.get(item as object, key));
    }
  }
  const columns: Column[] = [['(index)', index], ...Object.entries(byKey)];
  if (primitives.length > 0) columns.push(['Values', primitives]);
  return columns;
}

export function renderTable(data: object, only: string[] | undefined, options: InspectOptions | undefined): string {
  const show: ShowCell = (value) => {
    const isRecord = typeof value === 'object' && value !== null && !Array.isArray(value) && !isTypedArray(value);
    const depth = isRecord && Object.keys(value).length > 2 ? -1 : 0;
    return inspect(value, { depth, maxArrayLength: 3, breakLength: Infinity, ...options });
  };
  if (isMap(data) || isSet(data)) return draw(iterationColumns([...data], isMap(data), show));
  const kind = natives.classOf(data);
  if (kind === 'Map Iterator' || kind === 'Set Iterator') {
    const [entries, arePairs] = natives.previewEntries(data);
    if (kind === 'Set Iterator' && arePairs) return draw(iterationColumns(entries.flat(), false, show));
    return draw(iterationColumns(entries, arePairs, show));
  }
  return draw(recordColumns(data, only, show));
}
