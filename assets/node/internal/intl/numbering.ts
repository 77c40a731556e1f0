// Numbering systems, and the symbols and patterns that a locale has for each.

import { columnsOf, type LocaleData, type Pairs, pairsOf, sharedValue } from './locale-data.ts';
import type { Negotiated } from './negotiate.ts';

export function usualSystem(locale: string): string {
  return columnsOf('formats', 'NumberElements/default', locale)[0];
}

/** Returns the system that an option or the locale's keyword names, if it has digits, or else the locale's own. */
export function chooseNumberingSystem(locale: Negotiated, option: string | undefined, forDates = false): string {
  const hasDigits = (system: string) => sharedValue('locales', `digits/${system}`) !== undefined;
  const chosen = locale.setting('nu', option, hasDigits);
  // Except for dates, even an unknown system in the option overrides the keyword.
  return chosen && (forDates || (option ?? chosen) === chosen) ? chosen : usualSystem(locale.base);
}

/** Whatever a locale lacks for a numbering system, it takes from the Latin one. */
export class Numbering {
  readonly symbols: Record<string, string>;
  /** Writes ASCII digits in the system. It is undefined if those are the system's digits. */
  readonly write: ((digits: string) => string) | undefined;
  readonly #data: LocaleData;
  readonly #system: string;

  constructor(data: LocaleData, system: string) {
    this.#data = data;
    this.#system = system;
    this.symbols = this.pairs('symbols') as Record<string, string>;
    if (system === 'latn') return;
    const digits = [...(sharedValue('locales', `digits/${system}`) as string)];
    this.write = (text) => text.replace(/\d/g, (digit) => digits[Number(digit)]);
  }

  pattern(key: string): string {
    const inSystem = (system: string) => this.#data.format(`NumberElements/${system}/${key}`)[0];
    return inSystem(this.#system) ?? inSystem('latn');
  }

  pairs(key: string): Pairs {
    const inSystem = (system: string) => pairsOf('formats', `NumberElements/${system}/${key}`, this.#data.locale);
    const own = inSystem(this.#system);
    if (this.#system === 'latn') return own;
    // Compact patterns come from one system or the other, but symbols are taken one by one.
    return key === 'symbols' || Object.keys(own).length === 0 ? { ...inSystem('latn'), ...own } : own;
  }
}
