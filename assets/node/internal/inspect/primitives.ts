// Formats strings, numbers and the other primitive values for util.inspect.

import type { Stylize } from './colors.ts';
import type { Resolved } from './options.ts';

const mayNeedEscape = /[\x00-\x1f'\\\x7f-\x9f\ud800-\udfff]/;
const escapable = /[\x00-\x1f'\\\x7f-\x9f\ud800-\udfff]/gu;
const shortEscapes: Record<string, string | undefined> = {
  '\b': '\\b',
  '\t': '\\t',
  '\n': '\\n',
  '\f': '\\f',
  '\r': '\\r',
  '\\': '\\\\',
};

/** Escapes control characters and lone surrogates, and single quotes if asked. */
export function escapeText(text: string, singleQuotes: boolean): string {
  return text.replace(escapable, (character) => {
    if (character === "'") return singleQuotes ? "\\'" : character;
    const code = character.charCodeAt(0);
    if (code > 0xff) return `\\u${code.toString(16)}`;
    return shortEscapes[character] ?? `\\x${code.toString(16).toUpperCase().padStart(2, '0')}`;
  });
}

/** Quotes text with the first kind of quote that needs no escaping. */
export function quote(text: string): string {
  if (!mayNeedEscape.test(text)) return `'${text}'`;
  let mark = "'";
  if (text.includes("'")) {
    if (!text.includes('"')) mark = '"';
    else if (!text.includes('`') && !text.includes('${')) mark = '`';
  }
  return mark + escapeText(text, mark === "'") + mark;
}

/** "... 3 more items" */
export const more = (count: number, noun: string): string => `... ${count} more ${noun}${count > 1 ? 's' : ''}`;

function separateDigits(text: string): string {
  if (text.includes('e')) return text;
  const [whole, fraction] = text.split('.');
  const grouped = whole.replace(/\B(?=(\d{3})+$)/g, '_');
  return fraction === undefined ? grouped : `${grouped}.${fraction.replace(/\d{3}(?=\d)/g, '$&_')}`;
}

export function numberText(value: number | bigint, separators: boolean): string {
  if (value === 0) return 1 / value < 0 && !separators ? '-0' : '0';
  const text = separators ? separateDigits(`${value}`) : `${value}`;
  return typeof value === 'bigint' ? `${text}n` : text;
}

const longestUnsplitString = 16;

function showString(text: string, settings: Resolved, indent: number, stylize: Stylize): string {
  const excess = text.length - settings.maxStringLength;
  if (excess > 0) {
    return (
      showString(
        text.slice(0, Math.max(settings.maxStringLength, 0)),
        { ...settings, maxStringLength: Infinity },
        indent,
        stylize,
      ) + more(excess, 'character')
    );
  }
  const tooWide = text.length > longestUnsplitString && text.length > settings.breakLength - indent - 4;
  if (!tooWide || settings.compact === true || !text.includes('\n')) return stylize(quote(text), 'string');
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  return lines.map((line) => stylize(quote(line), 'string')).join(` +\n${' '.repeat(indent + 2)}`);
}

export function showPrimitive(value: unknown, settings: Resolved, indent: number, stylize: Stylize): string {
  if (typeof value === 'string') return showString(value, settings, indent, stylize);
  if (typeof value === 'number') return stylize(numberText(value, settings.numericSeparator), 'number');
  if (typeof value === 'bigint') return stylize(numberText(value, settings.numericSeparator), 'bigint');
  return stylize(String(value), value === null ? 'null' : typeof value);
}
