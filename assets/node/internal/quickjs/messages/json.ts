// V8's messages for JSON.parse and JSON.stringify.

import { natives } from '../../natives.ts';
import { constructorName, isObject, isProxy, peek } from './values.ts';

/** What values that are not JSON become as strings. */
const wellKnown = ['undefined', 'NaN', 'Infinity', '[object Object]'];
const context = 10;

function excerpt(text: string, position: number): string {
  if (text.length <= 2 * context) return `"${text}"`;
  if (position < context) return `"${text.slice(0, position + context)}"...`;
  if (position < text.length - context) return `..."${text.slice(position - context, position + context)}"...`;
  return `..."${text.slice(position - context)}"`;
}

export function describeInvalidJSON(source: unknown): string | undefined {
  const text = String(source);
  const found = natives.findJSONError(text);
  if (!found) return undefined;
  const [problem, position, line, column] = found;
  const place = `at position ${position} (line ${line} column ${column})`;
  if (problem) return `${problem}${problem.endsWith('JSON') ? '' : ' in JSON'} ${place}`;
  if (position === text.length) return 'Unexpected end of JSON input';
  if (wellKnown.includes(text)) return `"${text}" is not valid JSON`;
  return `Unexpected token '${text[position]}', ${excerpt(text, position)} is not valid JSON`;
}

interface Link {
  key: string;
  object: object;
}

/** The links of the first cycle, from its start and back to it. Getters and toJSON are not followed. */
function findCycle(root: unknown): Link[] | undefined {
  const path: Link[] = [];
  const depths = new Map<object, number>();
  const left = -1;
  const visit = (key: string, object: unknown): Link[] | undefined => {
    if (!isObject(object) || typeof object === 'function' || isProxy(object) || peek(object, 'toJSON'))
      return undefined;
    const depth = depths.get(object);
    if (depth !== undefined) return depth === left ? undefined : [...path.slice(depth), { key, object }];
    depths.set(object, path.length);
    path.push({ key, object });
    for (const name of ArrayBuffer.isView(object) ? [] : Object.keys(object)) {
      const label = Array.isArray(object) ? `index ${name}` : name === '' ? '<anonymous>' : `property '${name}'`;
      const cycle = visit(label, peek(object, name));
      if (cycle) return cycle;
    }
    path.pop();
    depths.set(object, left);
    return undefined;
  };
  return visit('', root);
}

export function describeCycle(root: unknown): string {
  const cycle = findCycle(root);
  if (!cycle) return '';
  const named = ({ object }: Link): string => `object with constructor '${constructorName(object)}'`;
  const between = cycle.slice(1, -1).map((link) => `|     ${link.key} -> ${named(link)}`);
  if (between.length > 3) between.splice(2, between.length - 3, '|     ...');
  const lines = [
    `--> starting at ${named(cycle[0])}`,
    ...between,
    `--- ${cycle[cycle.length - 1].key} closes the circle`,
  ];
  return lines.map((line) => `\n    ${line}`).join('');
}
