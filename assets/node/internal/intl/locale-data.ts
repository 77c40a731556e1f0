// Reads the locale data, which is on the host. The generator in wasmjs/internal/intl/generate has a file for each
// table, which shows its keys.

import { hostSync } from '../host.ts';
import { unsupported } from '../unsupported.ts';

type Table = 'formats' | 'names' | 'collations' | 'locales' | 'likely' | 'plurals' | 'zones';
export type Pairs = Partial<Record<string, string>>;

const lookup = hostSync<[table: Table, locale: string, key: string], string | undefined>('intl.lookup');
const lookupPairs = hostSync<[table: Table, locale: string, key: string], Pairs>('intl.lookupPairs');

/** Returns the columns of a value, or none if the key is missing. */
export function columnsOf(table: Table, key: string, locale = 'root'): string[] {
  return lookup(table, locale, key)?.split('\t') ?? [];
}

/** Returns a value that is the same for all locales. */
export function sharedValue(table: Table, key: string): string | undefined {
  return lookup(table, 'root', key);
}

/** Returns the named columns of a value. */
export function pairsOf(table: Table, key: string, locale = 'root'): Pairs {
  return lookupPairs(table, locale, key);
}

/** Chooses from plural forms. The first serves every category that none of the others names. */
export function pluralForm(forms: string, category: string): string {
  const all = forms.split('\v');
  const label = `${category}=`;
  return all.find((form) => form.startsWith(label))?.slice(label.length) ?? all[0];
}

/** Puts text in the places {0} and {1} of a template. */
export function substitute(template: string, ...values: string[]): string {
  return template.replace(/\{([01])\}/g, (_, place) => values[Number(place)]);
}

export type Width = 'long' | 'short' | 'narrow';
export const widths: readonly Width[] = ['long', 'short', 'narrow'];

/** Chooses among the columns for the three widths. A table leaves out those at the end that repeat the one before. */
export function atWidth(columns: string[], width: Width): string | undefined {
  return columns[Math.min(widths.indexOf(width), columns.length - 1)];
}

/** The data of one locale, for one service such as NumberFormat. */
export class LocaleData {
  readonly locale: string;
  readonly #service: string;
  readonly #formats = new Map<string, string[]>();

  constructor(locale: string, service: string) {
    this.locale = locale;
    this.#service = service;
  }

  unsupported(feature: string): never {
    return unsupported(`${feature} for the locale '${this.locale}' in Intl.${this.#service}`);
  }

  format(key: string): string[] {
    let columns = this.#formats.get(key);
    if (!columns) {
      columns = columnsOf('formats', key, this.locale);
      this.#formats.set(key, columns);
    }
    return columns;
  }

  /** Returns a name of a currency, a language or the like. */
  name(key: string): string[] {
    return columnsOf('names', key, this.locale);
  }
}
