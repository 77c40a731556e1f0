// Chooses the locale that Node would choose. Whether there are facts for it is for each service to find out.

import { findFact } from './facts.ts';
import { Options } from './options.ts';
import { baseName, canonicalLocales, defaultLocale, formatTag, parseTag, type Tag } from './tags.ts';

/** Node has one set of locales for the formatters, one for collation and one for plural rules. */
export type Catalog = 'formats' | 'collation' | 'plurals';
const catalogColumn = { formats: 0, collation: 1, plurals: 2 };

function closestAvailable(tag: Tag, catalog: Catalog): string | undefined {
  const suffixes = findFact('available', tag.language)?.split(' | ')[catalogColumn[catalog]].split(' ');
  if (!suffixes || suffixes[0] === '-') return undefined;
  const subtags = baseName(tag).split('-');
  while (subtags.length > 1 && !suffixes.includes(subtags.slice(1).join('-'))) subtags.pop();
  return subtags.join('-');
}

export class Negotiated {
  /** The locale without extensions. */
  readonly base: string = defaultLocale;
  readonly #requested: ReadonlyMap<string, string> | undefined;
  readonly #kept = new Map<string, string>();

  constructor(requested: readonly string[], catalog: Catalog = 'formats') {
    for (const text of requested) {
      const tag = parseTag(text);
      const base = closestAvailable(tag, catalog);
      if (base === undefined) continue;
      this.base = base;
      this.#requested = tag.keywords;
      break;
    }
  }

  /** The setting that an option or else a keyword asks for. A keyword stays in the name unless it is overridden. */
  setting<T extends string>(key: string, option: T | undefined, allowed?: readonly T[]): T | undefined {
    const keyword = this.#requested?.get(key) as T | undefined;
    if (keyword === undefined || (allowed && !allowed.includes(keyword))) return option;
    if (option === undefined || option === keyword) this.#kept.set(key, keyword);
    return option ?? keyword;
  }

  /** Puts a keyword in the name, or without a value takes it out. */
  keep(key: string, value: string | undefined): void {
    if (value === undefined) this.#kept.delete(key);
    else this.#kept.set(key, value);
  }

  /** The locale as resolvedOptions gives it. */
  get name(): string {
    return this.#kept.size === 0 ? this.base : formatTag({ ...parseTag(this.base), keywords: this.#kept });
  }
}

export function supportedLocales(locales: unknown, bag: unknown, catalog: Catalog, caller: string): string[] {
  const requested = canonicalLocales(locales);
  new Options(bag, caller).checkMatcher();
  const isOutdated = (text: string) => findFact('aliases', text) !== undefined;
  return requested.filter((text) => !isOutdated(text) && closestAvailable(parseTag(text), catalog) !== undefined);
}
