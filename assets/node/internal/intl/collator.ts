import { hostSync } from '../host.ts';
import { Negotiated } from './negotiate.ts';
import { Options } from './options.ts';
import { canonicalLocales } from './tags.ts';

interface Settings {
  locale: string;
  usage: string;
  sensitivity: string;
  ignorePunctuation: boolean | undefined;
  collation: string | undefined;
  numeric: boolean;
  caseFirst: string | undefined;
}

/** The settings with the locale's own choices filled in. */
interface Opened extends Settings {
  handle: number;
  hasCollation: boolean;
}

const openCollator = hostSync<[settings: string], Opened>('intl.collator');
export const compareStrings = hostSync<[handle: number, a: string, b: string], number>('intl.compare');

const caseOrders = ['upper', 'lower', 'false'];

export class Collator {
  readonly handle: number;
  readonly #resolved: Settings;

  constructor(locales: unknown, bag: unknown, caller: string) {
    const locale = new Negotiated(canonicalLocales(locales), 'collation');
    const options = new Options(bag, caller);
    const usage = options.choice('usage', ['sort', 'search']) ?? 'sort';
    options.checkMatcher();
    const collation = locale.setting('co', options.identifier('collation'));
    const numeric = options.boolean('numeric');
    const asked: Settings = {
      locale: locale.base,
      usage,
      collation,
      numeric: locale.setting('kn', numeric === undefined ? undefined : numeric ? '' : 'false', ['', 'false']) === '',
      caseFirst: locale.setting('kf', options.choice('caseFirst', caseOrders), caseOrders),
      sensitivity: options.choice('sensitivity', ['base', 'accent', 'case', 'variant']) ?? 'variant',
      ignorePunctuation: options.boolean('ignorePunctuation'),
    };
    const { handle, hasCollation, ...settled } = openCollator(JSON.stringify(asked));
    locale.keep('co', hasCollation ? collation : undefined);
    this.handle = handle;
    this.#resolved = { ...settled, locale: locale.name };
  }

  compare(a: unknown, b: unknown): number {
    return compareStrings(this.handle, `${a}`, `${b}`);
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }
}
