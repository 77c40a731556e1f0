import { atWidth, LocaleData, substitute, type Width, widths } from './locale-data.ts';
import { Negotiated } from './negotiate.ts';
import { definedOnly, isIdentifier, Options } from './options.ts';
import { baseName, canonicalLocales, formatTag, parseTag, type Tag } from './tags.ts';

const types = ['language', 'region', 'script', 'currency', 'calendar', 'dateTimeField'] as const;
const dateFields = 'era year quarter month weekOfYear weekday day dayPeriod hour minute second timeZoneName'.split(' ');

/** The codes that the tables spell differently. */
const tableKeys = new Map([
  ['weekOfYear', 'week'],
  ['dayPeriod', 'dayperiod'],
  ['timeZoneName', 'zone'],
  ['gregory', 'gregorian'],
  ['ethioaa', 'ethiopic-amete-alem'],
]);

/** Returns the code under which ICU has the name of a region that has been renamed. */
function renamedRegion(code: string): string {
  return /^(?:AN|BU|CS|DD|DY|FX|HV|NH|RH|SU|TP|UK|VD|YD|YU|ZR)$/.test(code)
    ? `${parseTag(`und-${code}`).region}`
    : code;
}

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
  readonly #data: LocaleData;
  readonly #style: Width;
  readonly #type: (typeof types)[number];
  readonly #fallback: string;
  readonly #languageDisplay: string;

  constructor(locales: unknown, bag: unknown, caller: string) {
    const { base } = new Negotiated(canonicalLocales(locales), 'dates');
    const options = new Options(bag, caller, true);
    options.checkMatcher();
    this.#style = options.choice('style', widths) ?? 'long';
    const type = options.choice('type', types);
    if (!type) throw new TypeError('invalid_argument');
    this.#type = type;
    this.#fallback = options.choice('fallback', ['code', 'none']) ?? 'code';
    this.#languageDisplay = options.choice('languageDisplay', ['dialect', 'standard']) ?? 'dialect';
    this.#data = new LocaleData(base, 'DisplayNames');
  }

  of(value: unknown): string | undefined {
    const code = `${value}`;
    switch (this.#type) {
      case 'language':
        return this.#language(parseLanguage(code));
      case 'region':
        check(/^(?:[a-z]{2}|\d{3})$/i.test(code));
        return this.#name('region', renamedRegion(code)) ?? this.#unnamed(code);
      case 'script':
        check(/^[a-z]{4}$/i.test(code));
        return this.#nameOrCode('script', code);
      case 'currency':
        check(/^[a-z]{3}$/i.test(code));
        return this.#data.name(`currency/${code.toUpperCase()}`)[0] ?? this.#unnamed(code);
      case 'calendar':
        check(isIdentifier(code));
        return this.#nameOrCode('calendar', tableKeys.get(code) ?? code);
      default:
        check(dateFields.includes(code));
        return atWidth(this.#data.format(`field/${tableKeys.get(code) ?? code}`), this.#style);
    }
  }

  #name(kind: string, code: string): string | undefined {
    return atWidth(this.#data.name(`${kind}/${code}`), this.#style) || undefined;
  }

  #unnamed(code: string): string | undefined {
    return this.#fallback === 'code' ? code : undefined;
  }

  #nameOrCode(kind: string, code: string): string | undefined {
    return this.#name(kind, code) ?? this.#unnamed(code);
  }

  #language(tag: Tag): string | undefined {
    const { language, script, region, variants } = tag;
    if (variants.length > 0) this.#data.unsupported(`the name of the variant '${variants[0]}'`);
    // A dialect has a name of its own, such as "British English".
    const isDialect = this.#languageDisplay === 'dialect' && (script || region);
    const dialect = isDialect && this.#name('language', baseName(tag));
    if (dialect) return dialect;
    const name = this.#nameOrCode('language', language === 'und' ? 'root' : language);
    const qualifiers = Object.entries({ script, region }).flatMap(([kind, code]) =>
      code ? [this.#nameOrCode(kind, code)] : [],
    );
    if (name === undefined || qualifiers.includes(undefined)) return undefined;
    if (qualifiers.length === 0) return name;
    const [template, separator] = this.#data.name('qualifiers');
    const [open, close, innerOpen, innerClose] = template.includes('（') ? '（）［］' : '()[]';
    const list = (qualifiers as string[]).reduce((first, second) => substitute(separator, first, second));
    return substitute(template, name, list.replaceAll(open, innerOpen).replaceAll(close, innerClose));
  }

  resolvedOptions(): object {
    return definedOnly({
      locale: this.#data.locale,
      style: this.#style,
      type: this.#type,
      fallback: this.#fallback,
      languageDisplay: this.#type === 'language' ? this.#languageDisplay : undefined,
    });
  }
}
