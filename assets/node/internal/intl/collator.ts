import { hostSync } from '../host.ts';
import { columnsOf, sharedValue } from './locale-data.ts';
import { Negotiated } from './negotiate.ts';
import { Options } from './options.ts';
import { canonicalLocales } from './tags.ts';

const openCollator = hostSync<[settings: string], number>('intl.collator');
export const compareStrings = hostSync<[handle: number, a: string, b: string], number>('intl.compare');

const caseOrders = ['upper', 'lower', 'false'];

/** Reports whether a locale has a collation that a script may ask for by name. */
export function hasCollation(locale: string, type: string): boolean {
  return !['default', 'standard', 'search'].includes(type) && columnsOf('collations', type, locale).length > 0;
}

export class Collator {
  readonly handle: number;
  readonly #resolved: object;

  constructor(locales: unknown, bag: unknown, caller: string) {
    const locale = new Negotiated(canonicalLocales(locales), 'collation');
    const { base } = locale;
    const options = new Options(bag, caller);
    const usage = options.choice('usage', ['sort', 'search']) ?? 'sort';
    options.checkMatcher();
    const typeKeyword = locale.keyword('co', (type) => hasCollation(base, type));
    const named = options.identifier('collation') ?? typeKeyword;
    const numericOption = options.boolean('numeric');
    const numericKeyword = locale.keyword('kn', (value) => value === '' || value === 'false');
    const numeric = numericOption ?? numericKeyword === '';
    const caseKeyword = locale.keyword('kf', (value) => caseOrders.includes(value));
    const chosenCase = options.choice('caseFirst', caseOrders) ?? caseKeyword;
    const sensitivity = options.choice('sensitivity', ['base', 'accent', 'case', 'variant']) ?? 'variant';

    const usual = columnsOf('collations', 'default', base)[0];
    const type = usage === 'search' ? usage : named && hasCollation(base, named) ? named : usual;
    const [, usualCase = 'false', usuallyIgnores] = columnsOf('collations', type, base);
    const ignorePunctuation = options.boolean('ignorePunctuation') ?? usuallyIgnores === 'true';
    const caseFirst = chosenCase ?? usualCase;
    const collation = type === usage || type === usual ? 'default' : type;

    // V8 keeps the keywords even if options override them, unless ICU has opened just the locale that it asked for.
    const isRenamed = sharedValue('locales', `renamedCollator/${base}`) !== undefined;
    const isExact = !isRenamed && (numericKeyword ?? caseKeyword) === undefined && !(type === usual && named === usual);
    locale.keep('co', !isExact ? typeKeyword : collation === 'default' ? undefined : type);
    locale.keep('kn', numericKeyword);
    locale.keep('kf', caseKeyword);
    this.#resolved = { locale: locale.name, usage, sensitivity, ignorePunctuation, collation, numeric, caseFirst };
    this.handle = openCollator(
      JSON.stringify({ locale: base, type, sensitivity, ignorePunctuation, numeric, caseFirst }),
    );
  }

  compare(a: unknown, b: unknown): number {
    return compareStrings(this.handle, `${a}`, `${b}`);
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }
}
