// The toLocale* methods of the built-in types, and localeCompare.

import { hostSync } from '../host.ts';
import { natives } from '../natives.ts';
import { cached } from './cache.ts';
import { Collator, compareStrings } from './collator.ts';
import type { Purpose } from './date-options.ts';
import { DateTimeFormat } from './date-time-format.ts';
import { NumberFormat } from './number-format.ts';
import { defineMethods } from './service.ts';
import { canonicalLocales } from './tags.ts';
import { localZone } from './zone.ts';

const changeCase = hostSync<[text: string, language: string, upper: boolean], string>('intl.changeCase');

function numberMethod(prototype: { valueOf(): unknown }, caller: string): void {
  const formatter = cached((locales, options) => new NumberFormat(locales, options, caller));
  const unwrap = prototype.valueOf;
  defineMethods(prototype, {
    toLocaleString(this: unknown, locales: unknown = undefined, options?: unknown): string {
      const value = unwrap.call(this);
      return formatter(locales, options).format(value);
    },
  });
}

function dateMethod(name: string, purpose: Purpose): void {
  const caller = `Date.prototype.${name}`;
  const formatter = cached((locales, options) => new DateTimeFormat(locales, options, caller, purpose));
  const { getTime } = Date.prototype;
  defineMethods(Date.prototype, {
    [name](this: Date, locales: unknown = undefined, options?: unknown): string {
      const time = getTime.call(this);
      return Number.isNaN(time) ? 'Invalid Date' : formatter(locales, options, localZone()).format(time);
    },
  });
}

function thisString(value: unknown, method: string): string {
  if (value === undefined || value === null) {
    throw new TypeError(`String.prototype.${method} called on null or undefined`);
  }
  return `${value}`;
}

function caseMethod(name: string, upper: boolean): void {
  const usual = upper ? String.prototype.toUpperCase : String.prototype.toLowerCase;
  const languageOf = cached((locales) => canonicalLocales(locales)[0]?.split('-')[0] ?? '');
  defineMethods(String.prototype, {
    [name](this: unknown, locales: unknown = undefined): string {
      const text = thisString(this, name);
      const language = languageOf(locales, undefined);
      return ['tr', 'az', 'lt', 'el'].includes(language) ? changeCase(text, language, upper) : usual.call(text);
    },
  });
}

/** The places of ASCII's characters in the default locale's order. Those that it ignores get none. */
function asciiRanks(): Uint8Array {
  const order = '\t\n\v\f\r _-,;:!?.\'"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz';
  return Uint8Array.from({ length: 128 }, (_, code) => order.indexOf(String.fromCharCode(code).toLowerCase()) + 1);
}

function compareMethod(): void {
  const ranks = asciiRanks();
  const collator = cached(
    (locales, options) => new Collator(locales, options, 'String.prototype.localeCompare').handle,
  );
  let usual: number | undefined;
  defineMethods(String.prototype, {
    localeCompare(this: unknown, that: unknown, locales: unknown = undefined, options?: unknown): number {
      const a = typeof this === 'string' ? this : thisString(this, 'localeCompare');
      const b = typeof that === 'string' ? that : `${that}`;
      if (locales !== undefined || options !== undefined) return compareStrings(collator(locales, options), a, b);
      const order = natives.compareByRanks(a, b, ranks);
      if (order !== undefined) return order;
      usual ??= collator(undefined, undefined);
      return compareStrings(usual, a, b);
    },
  });
}

/** The engine's own methods do not pass their arguments on to the elements. */
function listMethod(prototype: object): void {
  const inProgress = new Set<unknown>();
  defineMethods(prototype, {
    toLocaleString(this: ArrayLike<unknown>, locales: unknown = undefined, options?: unknown): string {
      if (inProgress.has(this)) return '';
      inProgress.add(this);
      try {
        let text = '';
        for (let i = 0, { length } = this; i < length; i++) {
          const item = this[i] as { toLocaleString(locales: unknown, options: unknown): string } | null | undefined;
          if (i > 0) text += ',';
          if (item !== undefined && item !== null) text += `${item.toLocaleString(locales, options)}`;
        }
        return text;
      } finally {
        inProgress.delete(this);
      }
    },
  });
}

export function installLocaleMethods(): void {
  numberMethod(Number.prototype, 'Number.prototype.toLocaleString');
  numberMethod(BigInt.prototype, 'BigInt.prototype.toLocaleString');
  dateMethod('toLocaleString', 'both');
  dateMethod('toLocaleDateString', 'date');
  dateMethod('toLocaleTimeString', 'time');
  caseMethod('toLocaleUpperCase', true);
  caseMethod('toLocaleLowerCase', false);
  compareMethod();
  listMethod(Array.prototype);
  listMethod(Object.getPrototypeOf(Uint8Array.prototype));
}
