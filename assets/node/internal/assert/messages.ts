// The messages of failed assertions, with their diffs.

import { inspect } from '../inspect/inspect.ts';
import { type Edit, editScript, exactMatch } from '../util/diff.ts';
import { isObject } from '../util/equality.ts';

const headings: Record<string, string | undefined> = {
  deepStrictEqual: 'Expected values to be strictly deep-equal:',
  partialDeepStrictEqual: 'Expected values to be partially and strictly deep-equal:',
  strictEqual: 'Expected values to be strictly equal:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
};
const legend = '\n+ actual - expected';
const shortValues = 12;
const terminalWidth = 80;
const contextLines = 5;
const mostLines = 50;

function bothByReference(a: unknown, b: unknown): boolean {
  return (isObject(a) && isObject(b)) || (typeof a === 'function' && typeof b === 'function');
}

function show(value: unknown): string {
  const options = {
    compact: false,
    customInspect: false,
    depth: 1000,
    maxArrayLength: Infinity,
    sorted: true,
    getters: true,
  };
  return inspect(value, { ...options, showHidden: false, showProxy: false });
}

/** Two errors always differ in their stacks, which is not what the reader is looking for. */
function withoutStack(error: Error): object {
  const copy: object = Object.assign(Object.create(Object.getPrototypeOf(error)), error);
  Object.defineProperty(copy, 'message', { value: error.message });
  return Object.hasOwn(error, 'cause')
    ? Object.defineProperty(copy, 'cause', {
        value: error.cause instanceof Error ? withoutStack(error.cause) : error.cause,
      })
    : copy;
}

function showBoth(actual: unknown, expected: unknown): [string, string] {
  if (actual instanceof Error && expected instanceof Error)
    return [show(withoutStack(actual)), show(withoutStack(expected))];
  return [show(actual), show(expected)];
}

/** A line is the same whether or not it is the last of its object. */
function matchDespiteComma(a: string, b: string): string | undefined {
  if (a === b || a === `${b},`) return a;
  return `${a},` === b ? b : undefined;
}

function printEdits(edits: Edit[]): { text: string; skipped: boolean } {
  const lines: string[] = [];
  let shared: string[] = [];
  let skipped = false;
  for (const [side, line] of edits) {
    if (side === 0) {
      shared.push(`  ${line}`);
      continue;
    }
    if (shared.length > contextLines + 2) {
      shared.splice(contextLines, shared.length - contextLines - 1, '...');
      skipped = true;
    }
    lines.push(...shared, `${side === 1 ? '+' : '-'} ${line}`);
    shared = [];
  }
  return { text: [...lines, ...shared.slice(0, contextLines)].join('\n').trimEnd(), skipped };
}

function oneLineDiff(actual: unknown, expected: unknown, a: string, b: string): string {
  const quotes = (typeof actual === 'string' ? 2 : 0) + (typeof expected === 'string' ? 2 : 0);
  if (a.length + b.length - quotes <= shortValues && (actual !== 0 || expected !== 0)) return `\n\n${a} !== ${b}`;
  const text = `${legend}\n\n+ ${a}\n- ${b}`;
  if (quotes === 2 || a.length + b.length > terminalWidth) return text;
  const at = a.split('').findIndex((character, i) => character !== b[i]);
  return at < 3 ? text : `${text}\n${' '.repeat(at + 2)}^`;
}

/** The message of a failed test of strict equality. A script's own message replaces only the heading. */
export function diffMessage(
  actual: unknown,
  expected: unknown,
  operator: string,
  custom: string,
  full: boolean,
): string {
  const byReference = operator === 'strictEqual' && bothByReference(actual, expected);
  const heading =
    custom || (byReference ? 'Expected "actual" to be reference-equal to "expected":' : headings[operator]);
  const [a, b] = showBoth(actual, expected);
  const [linesA, linesB] = [a.split('\n'), b.split('\n')];
  if (linesA.length === 1 && linesB.length === 1 && !(isObject(actual) && isObject(expected))) {
    return `${heading}${oneLineDiff(actual, expected, a, b)}\n`;
  }
  if (a === b) {
    const cut = linesA.length > mostLines && !full;
    const body = cut ? `\n... Skipped lines\n${linesA.slice(0, mostLines).join('\n')}\n...}` : `\n${a}`;
    return `${custom || 'Values have same structure but are not reference-equal:'}\n${body}\n`;
  }
  const { text, skipped } = printEdits(editScript(linesA, linesB, isObject(actual) ? matchDespiteComma : exactMatch));
  return `${heading}${legend}${skipped ? '\n... Skipped lines' : ''}\n\n${text}\n`;
}

function unequalMessage(actual: unknown, operator: string, full: boolean): string {
  const byReference = operator === 'notStrictEqual' && bothByReference(actual, actual);
  const heading = byReference ? 'Expected "actual" not to be reference-equal to "expected":' : headings[operator];
  const lines = showBoth(actual, actual)[0].split('\n');
  if (lines.length === 1) return `${heading}${lines[0].length > 5 ? '\n\n' : ' '}${lines[0]}`;
  if (lines.length > mostLines && !full) lines.splice(mostLines - 4, Infinity, '...');
  return `${heading}\n\n${lines.join('\n')}\n`;
}

export const hasDiff = (operator: unknown): boolean =>
  operator === 'strictEqual' || operator === 'deepStrictEqual' || operator === 'partialDeepStrictEqual';

/** The message for a comparison that came without one. */
export function generatedMessage(actual: unknown, expected: unknown, operator: string, full: boolean): string {
  if (hasDiff(operator)) return diffMessage(actual, expected, operator, '', full);
  if (operator === 'notStrictEqual' || operator === 'notDeepStrictEqual') return unequalMessage(actual, operator, full);
  const cut = (text: string, limit: number): string =>
    text.length > limit && !full ? `${text.slice(0, limit - 3)}...` : text;
  const [wholeA, wholeB] = showBoth(actual, expected);
  if (operator === 'notDeepEqual' && wholeA === wholeB) {
    return cut(`Expected "actual" not to be loosely deep-equal to:\n\n${wholeA}`, 1024);
  }
  const [a, b] = [cut(wholeA, 512), cut(wholeB, 512)];
  if (operator !== 'deepEqual' && operator !== 'notDeepEqual') return `${a} ${operator} ${b}`;
  const not = operator === 'deepEqual' ? '' : 'not ';
  return `Expected values ${not}to be loosely deep-equal:\n\n${a}\n\nshould ${not}loosely deep-equal\n\n${b}`;
}
