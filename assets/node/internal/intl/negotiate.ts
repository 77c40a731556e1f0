// Chooses the locale that Node would choose from those that a script asks for.

import { unsupported } from '../unsupported.ts';
import { sharedValue } from './locale-data.ts';
import { Options } from './options.ts';
import { baseName, canonicalLocales, defaultLocale, formatTag, parseTag, type Tag } from './tags.ts';

/** Node has a set of locales for each of these. The tables name a set by its initial. */
export type Catalog = 'collation' | 'dates' | 'lists' | 'numbers' | 'plurals' | 'segments';

/** Node's results for these locales do not follow from their data. */
const irregular = /^(?:uz-(?:Arab-)?AF|sr-Cyrl-ME)\b/;

function closestAvailable(tag: Tag, catalog: Catalog): string | undefined {
  for (const subtags = baseName(tag).split('-'); subtags.length > 0; subtags.pop()) {
    const name = subtags.join('-');
    if (sharedValue('locales', `available/${name}`)?.includes(catalog[0])) return name;
  }
  return undefined;
}

export class Negotiated {
  /** The locale without extensions. */
  readonly base: string = defaultLocale;
  readonly #requested: ReadonlyMap<string, string> | undefined;
  readonly #kept = new Map<string, string>();

  constructor(requested: readonly string[], catalog: Catalog) {
    for (const text of requested) {
      const tag = parseTag(text);
      const base = closestAvailable(tag, catalog);
      if (base === undefined) continue;
      if (tag.keywords.get('va') === 'posix' || irregular.test(base)) unsupported(`the locale '${text}' in Intl`);
      this.base = base;
      this.#requested = tag.keywords;
      break;
    }
  }

  /** Returns the value of one of the requested locale's keywords, if it is valid. */
  keyword<T extends string>(key: string, isValid: (value: T) => boolean): T | undefined {
    const value = this.#requested?.get(key) as T | undefined;
    return value !== undefined && isValid(value) ? value : undefined;
  }

  /** Returns the valid value of an option, or else of a keyword. A keyword stays in the name unless overridden. */
  setting<T extends string>(key: string, option: T | undefined, isValid: (value: T) => boolean): T | undefined {
    const keyword = this.keyword(key, isValid);
    const value = option !== undefined && isValid(option) ? option : keyword;
    if (option === undefined || option === keyword) this.keep(key, keyword);
    return value;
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
  const isOutdated = (text: string) => sharedValue('locales', `alias/language/${text}`) !== undefined;
  return requested.filter((text) => !isOutdated(text) && closestAvailable(parseTag(text), catalog) !== undefined);
}
