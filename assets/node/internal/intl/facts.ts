// What a locale calls things and how it lays them out. The tables are on the host, which reads each on first use.

import { hostSync } from '../host.ts';
import { unsupported } from '../unsupported.ts';

/** The value of a key in a locale or its ancestors. */
export const findFact = hostSync<[locale: string, key: string], string | undefined>('intl.fact');

/** One piece of formatted text, as formatToParts gives it. */
export interface Part {
  type: string;
  value: string;
  source?: string;
  unit?: string;
}

export function joinParts(parts: readonly Part[]): string {
  let text = '';
  for (const part of parts) text += part.value;
  return text;
}

/** Appends a part, running neighbouring literals together. */
export function pushPart(parts: Part[], part: Part): void {
  if (part.value === '') return;
  const last = parts[parts.length - 1];
  if (part.type === 'literal' && last?.type === 'literal' && last.source === part.source && last.unit === part.unit) {
    parts[parts.length - 1] = { ...last, value: last.value + part.value };
  } else {
    parts.push(part);
  }
}

/** Chooses from plural forms such as "one: # day ; # days". The last serves every other category. */
export function pluralForm(forms: string, category: string): string {
  const all = forms.split(' ; ');
  const label = `${category}: `;
  return all.find((form) => form.startsWith(label))?.slice(label.length) ?? all[all.length - 1];
}

/** The column of each width, in facts that have three. */
const widthColumn = { long: 0, short: 1, narrow: 2 };
export type Width = keyof typeof widthColumn;
export const widths: readonly Width[] = ['long', 'short', 'narrow'];

/** The facts of one locale, as one service sees them. Whatever is missing is unsupported. */
export class Facts {
  readonly locale: string;
  readonly #service: string;
  readonly #lists = new Map<string, string[] | undefined>();

  constructor(locale: string, service: string) {
    this.locale = locale;
    this.#service = service;
  }

  refuse(what?: string): never {
    return unsupported(`${what ? `${what} for ` : ''}the locale '${this.locale}' in Intl.${this.#service}`);
  }

  findList(key: string): string[] | undefined {
    if (!this.#lists.has(key)) this.#lists.set(key, findFact(this.locale, key)?.split(' | '));
    return this.#lists.get(key);
  }

  list(key: string, what?: string): string[] {
    return this.findList(key) ?? this.refuse(what);
  }

  text(key: string, what?: string): string {
    return this.list(key, what)[0];
  }

  /** One of three columns. A table leaves out those at the end that repeat the one before. */
  atWidth(key: string, width: Width, what?: string): string {
    const columns = this.list(key, what);
    return columns[Math.min(widthColumn[width], columns.length - 1)];
  }
}

/** The locale's numbering system, and the means to write ASCII digits in it. */
export interface Numerals {
  system: string;
  write: ((digits: string) => string) | undefined;
}

export function numeralsOf(facts: Facts, requested: string | undefined): Numerals {
  const [system, digits] = facts.list('numerals');
  if (requested !== undefined && requested !== system) facts.refuse(`the numbering system '${requested}'`);
  return { system, write: digits ? (text) => text.replace(/\d/g, (digit) => digits[Number(digit)]) : undefined };
}
