import { atWidth, columnsOf, type Width, widths } from './locale-data.ts';
import { Negotiated } from './negotiate.ts';
import { Options } from './options.ts';
import { joinParts, type Part, pushPart } from './parts.ts';
import { canonicalLocales } from './tags.ts';

/** Changes the word before a list's last item in the two languages where it depends on that item. */
function lastConnector(locale: string, word: string, item: string): string {
  if (/^es\b/.test(locale)) {
    // Spanish changes "y" to "e" before an i sound, and "o" to "u" before an o sound.
    if (word === ' y ' && /^(?:i|hi(?![ae]))/i.test(item)) return ' e ';
    if (word === ' o ' && /^(?:h?o|8|11(?: |$))/i.test(item)) return ' u ';
  }
  // Hebrew puts a hyphen between its "and" and a word in another script.
  return /^he\b/.test(locale) && word === ' ו' && /^\P{Script=Hebrew}/u.test(item) ? ' ו-' : word;
}

/** Returns the function that joins items into a list of a type and a style. */
export function listJoiner(locale: string, type: string, style: Width): (items: string[]) => Part[] {
  // Each template has the text before, between and after two items. They are for a pair, and for the start, the middle
  // and the end of a longer list.
  const texts = atWidth(columnsOf('formats', `list/${type}`, locale), style) as string;
  const templates = texts.split('\v').map((template) => template.split(/\{[01]\}/));
  return (items) => {
    const last = items.length - 1;
    const templateOf = (i: number) => templates[last === 1 ? 0 : i === last ? 3 : Math.min(i, 2)];
    const parts: Part[] = [];
    const addText = (value: string) => pushPart(parts, { type: 'literal', value });
    // A template holds all the items before its own.
    for (let i = last; i > 0; i--) addText(templateOf(i)[0]);
    items.forEach((value, i) => {
      const [, word, after] = i > 0 ? templateOf(i) : ['', '', ''];
      addText(i === last ? lastConnector(locale, word, value) : word);
      pushPart(parts, { type: 'element', value });
      addText(after);
    });
    return parts;
  };
}

export class ListFormat {
  readonly #resolved: { locale: string; type: string; style: Width };
  readonly #join: (items: string[]) => Part[];

  constructor(locales: unknown, bag: unknown, caller: string) {
    const { base } = new Negotiated(canonicalLocales(locales), 'lists');
    const options = new Options(bag, caller, true);
    options.checkMatcher();
    const type = options.choice('type', ['conjunction', 'disjunction', 'unit']) ?? 'conjunction';
    const style = options.choice('style', widths) ?? 'long';
    this.#resolved = { locale: base, type, style };
    this.#join = listJoiner(base, type, style);
  }

  format(list: unknown): string {
    return joinParts(this.formatToParts(list));
  }

  formatToParts(list: unknown): Part[] {
    const items: string[] = [];
    for (const item of (list === undefined ? [] : list) as Iterable<unknown>) {
      if (typeof item !== 'string') {
        throw new TypeError(
          `Iterable yielded ${Object(item) === item ? '#<Object>' : String(item)} which is not a string`,
        );
      }
      items.push(item);
    }
    return this.#join(items);
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }
}
