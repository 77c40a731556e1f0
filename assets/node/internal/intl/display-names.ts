import { hostSync } from '../host.ts';
import { Facts, findFact, type Width, widths } from './facts.ts';
import { isKnownCurrency } from './measures.ts';
import { Negotiated } from './negotiate.ts';
import { definedOnly, isIdentifier, Options } from './options.ts';
import { baseName, canonicalLocales, formatTag, parseTag, type Tag } from './tags.ts';

const libraryName = hostSync<[language: string, kind: string, code: string], string>('intl.displayName');

const types = ['language', 'region', 'script', 'currency', 'calendar', 'dateTimeField'] as const;
const dateFields = 'era year quarter month weekOfYear weekday day dayPeriod hour minute second timeZoneName'.split(' ');

function check(valid: boolean): void {
  if (!valid) throw new RangeError('invalid_argument');
}

function parseLanguage(code: string): Tag {
  let tag: Tag | undefined;
  try {
    tag = parseTag(code);
  } catch {
    check(false);
  }
  check(formatTag(tag as Tag) === baseName(tag as Tag));
  return tag as Tag;
}

export class DisplayNames {
  readonly #facts: Facts;
  readonly #style: Width;
  readonly #type: (typeof types)[number];
  readonly #fallback: string;
  readonly #languageDisplay: string;

  constructor(locales: unknown, bag: unknown, caller: string) {
    const { base } = new Negotiated(canonicalLocales(locales));
    const options = new Options(bag, caller, true);
    options.checkMatcher();
    this.#style = options.choice('style', widths) ?? 'long';
    const type = options.choice('type', types);
    if (!type) throw new TypeError('invalid_argument');
    this.#type = type;
    this.#fallback = options.choice('fallback', ['code', 'none']) ?? 'code';
    this.#languageDisplay = options.choice('languageDisplay', ['dialect', 'standard']) ?? 'dialect';
    this.#facts = new Facts(base, 'DisplayNames');
  }

  of(value: unknown): string | undefined {
    const code = `${value}`;
    const facts = this.#facts;
    facts.list('names.qualifiers');
    const what = `the ${this.#type} '${code}'`;
    switch (this.#type) {
      case 'language':
        return this.#language(parseLanguage(code));
      case 'region':
        check(/^(?:[a-z]{2}|\d{3})$/i.test(code));
        return /[a-z]/.test(code) ? this.#unnamed(code) : this.#subtag('region', code);
      case 'script':
        check(/^[a-z]{4}$/i.test(code));
        return this.#subtag('script', code);
      case 'currency': {
        check(/^[a-z]{3}$/i.test(code));
        const currency = code.toUpperCase();
        if (!isKnownCurrency(currency)) return this.#unnamed(currency);
        return facts.text(`name.${currency}`, what);
      }
      case 'calendar':
        check(isIdentifier(code));
        return facts.atWidth(`calendar.${code}`, this.#style, what);
      default:
        check(dateFields.includes(code));
        return facts.atWidth(`field.${code}`, this.#style, what);
    }
  }

  #unnamed(code: string): string | undefined {
    return this.#fallback === 'code' ? code : undefined;
  }

  /** The tables hold the names that the host's library lacks or has in an older form; a dash is no name. */
  #subtag(kind: string, code: string): string | undefined {
    const facts = this.#facts;
    const key = `${kind}.${code}`;
    if (code.length > 2 && !findFact('named', kind)?.split(' | ').includes(code)) facts.refuse(`the ${kind} '${code}'`);
    const name = facts.findList(key)
      ? facts.atWidth(key, this.#style)
      : libraryName(facts.locale.slice(0, 2), kind, code);
    return name === '' || name === '-' ? this.#unnamed(code) : name;
  }

  #language(tag: Tag): string | undefined {
    const facts = this.#facts;
    if (tag.variants.length > 0) facts.refuse(`the language '${baseName(tag)}'`);
    const { script, region } = tag;
    const dialect = `language.${baseName(tag)}`;
    if ((script || region) && this.#languageDisplay === 'dialect' && facts.findList(dialect)) {
      return facts.atWidth(dialect, this.#style);
    }
    const name = this.#subtag('language', tag.language);
    const qualifiers = [script && this.#subtag('script', script), region && this.#subtag('region', region)];
    if (name === undefined || (script && !qualifiers[0]) || (region && !qualifiers[1])) return undefined;
    if (!script && !region) return name;
    const [template, separator] = facts.list('names.qualifiers');
    const [open, close, innerOpen, innerClose] = template.includes('（') ? '（）［］' : '()[]';
    const list = qualifiers.filter(Boolean).join(separator).replaceAll(open, innerOpen).replaceAll(close, innerClose);
    return name + template.replace('#', list);
  }

  resolvedOptions(): object {
    return definedOnly({
      locale: this.#facts.locale,
      style: this.#style,
      type: this.#type,
      fallback: this.#fallback,
      languageDisplay: this.#type === 'language' ? this.#languageDisplay : undefined,
    });
  }
}
