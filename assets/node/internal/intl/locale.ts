import { hasCollation } from './collator.ts';
import { hourCycles, usualHourCycle } from './date-options.ts';
import { columnsOf, sharedValue } from './locale-data.ts';
import { usualSystem } from './numbering.ts';
import { isIdentifier, Options } from './options.ts';
import { defineTag, incompatibleReceiver } from './service.ts';
import { baseName, formatTag, invalidTag, localeTags, maximized, parseTag, setKeyword, type Tag } from './tags.ts';

const weekdays = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];

function tagOf(locale: object, member: string): Tag {
  const tag = localeTags.get(locale);
  if (!tag) throw incompatibleReceiver(`Intl.Locale.prototype.${member}`, locale);
  return tag;
}

function applyOptions(given: Tag, options: Options): Tag {
  const subtag = (name: string, syntax: RegExp) => {
    const value = options.string(name);
    if (value !== undefined && !syntax.test(value)) throw invalidTag();
    return value;
  };
  const tag = parseTag(
    formatTag({
      ...given,
      language: subtag('language', /^(?:[a-z]{2,3}|[a-z]{5,8})$/i) ?? given.language,
      script: subtag('script', /^[a-z]{4}$/i) ?? given.script,
      region: subtag('region', /^(?:[a-z]{2}|\d{3})$/i) ?? given.region,
    }),
  );
  const keywords = {
    ca: options.string('calendar'),
    co: options.string('collation'),
    fw: options.string('firstDayOfWeek')?.replace(/^[0-7]$/, (day) => weekdays[Number(day)]),
    hc: options.choice('hourCycle', hourCycles),
    kf: options.choice('caseFirst', ['upper', 'lower', 'false']),
    kn: options.boolean('numeric')?.toString(),
    nu: options.string('numberingSystem'),
  };
  for (const [key, value] of Object.entries(keywords)) {
    if (value === undefined) continue;
    if (!isIdentifier(value)) throw invalidTag();
    setKeyword(tag, key, value.toLowerCase());
  }
  return tag;
}

/** Node takes a result of the same length to be no change. */
function changed(tag: Tag, change: (tag: Tag) => Tag): string {
  const result = change(tag);
  return formatTag(baseName(result).length === baseName(tag).replace(/^und/, '').length ? tag : result);
}

function minimized(tag: Tag): Tag {
  const { script, region } = tag;
  const full = maximized({
    ...tag,
    script: script === 'Zzzz' ? undefined : script,
    region: region === 'ZZ' ? undefined : region,
  });
  if (!full.script || !full.region) return tag;
  const shorter = [{}, { region: full.region }, { script: full.script }].map((kept) => ({
    ...full,
    script: undefined,
    region: undefined,
    ...kept,
  }));
  return shorter.find((trial) => baseName(maximized(trial)) === baseName(full)) ?? full;
}

/** Returns the region whose customs a tag asks for. */
function customaryRegion(tag: Tag): string {
  const override = /^([a-z]{2})[a-z\d]{1,4}$/.exec(tag.keywords.get('rg') ?? '')?.[1].toUpperCase();
  return override ?? tag.region ?? maximized(tag).region ?? '001';
}

function custom(tag: Tag, kind: string): string {
  return sharedValue('locales', `${kind}/${customaryRegion(tag)}`) ?? (sharedValue('locales', `${kind}/001`) as string);
}

/** Returns a keyword of the tag as a list, or else what its locale prefers. */
function preferences(tag: Tag, keyword: string, usual: (locale: string) => string[]): string[] {
  const value = tag.keywords.get(keyword);
  return value ? [value] : usual(baseName({ ...tag, variants: [] }));
}

const information: Record<string, (tag: Tag) => unknown> = {
  calendars: (tag) => preferences(tag, 'ca', () => custom(tag, 'calendars').split('\t')),
  collations: (tag) =>
    preferences(tag, 'co', (locale) =>
      columnsOf('locales', 'values/collation').filter((type) => hasCollation(locale, type)),
    ),
  hourCycles(tag) {
    const full = tag.language === 'und' ? maximized({ ...tag, keywords: new Map() }) : tag;
    return preferences(tag, 'hc', () => [usualHourCycle(`${full.language}-${customaryRegion(full)}`)]);
  },
  numberingSystems: (tag) => preferences(tag, 'nu', (locale) => [usualSystem(locale)]),
  textInfo(tag) {
    const script = tag.script ?? maximized(tag).script ?? '';
    return { direction: columnsOf('locales', 'rightToLeft').includes(script) ? 'rtl' : 'ltr' };
  },
  timeZones: (tag) => tag.region && columnsOf('zones', `region/${tag.region}`),
  weekInfo(tag) {
    const day = (name: string | undefined) => weekdays.lastIndexOf(name ?? '');
    const usual = tag.keywords.get('ca') === 'iso8601' ? 'mon' : custom(tag, 'firstDay');
    const chosen = day(tag.keywords.get('fw'));
    const weekend = new Set([day(custom(tag, 'weekendStart')), day(custom(tag, 'weekendEnd'))]);
    return { firstDay: chosen > 0 ? chosen : day(usual), weekend: [...weekend].sort() };
  },
};

const getters: Record<string, (tag: Tag) => unknown> = {
  language: (tag) => (tag.language === 'und' ? undefined : tag.language),
  script: (tag) => tag.script,
  region: (tag) => tag.region,
  baseName,
  calendar: (tag) => tag.keywords.get('ca'),
  caseFirst: (tag) => tag.keywords.get('kf'),
  collation: (tag) => tag.keywords.get('co'),
  firstDayOfWeek: (tag) => tag.keywords.get('fw'),
  hourCycle: (tag) => tag.keywords.get('hc'),
  numeric: (tag) => tag.keywords.get('kn') === '',
  numberingSystem: (tag) => tag.keywords.get('nu'),
  ...information,
};

export class Locale {
  constructor(tag: unknown, options: unknown = undefined) {
    const missing = "First argument to Intl.Locale constructor can't be empty or missing";
    if (typeof tag !== 'string' && Object(tag) !== tag) throw new TypeError(missing);
    if (tag === '') throw new RangeError(missing);
    localeTags.set(
      this,
      applyOptions(localeTags.get(tag as object) ?? parseTag(`${tag}`), new Options(options, 'locale')),
    );
  }

  toString(): string {
    return formatTag(tagOf(this, 'toString'));
  }

  maximize(): Locale {
    return new Locale(changed(tagOf(this, 'maximize'), maximized));
  }

  minimize(): Locale {
    return new Locale(changed(tagOf(this, 'minimize'), minimized));
  }
}

defineTag(Locale.prototype, 'Intl.Locale');
for (const [name, read] of Object.entries(getters)) {
  Object.defineProperty(Locale.prototype, name, {
    configurable: true,
    get(this: object) {
      return read(tagOf(this, name));
    },
  });
}
for (const [property, read] of Object.entries(information)) {
  const name = `get${property[0].toUpperCase()}${property.slice(1)}`;
  const { [name]: value } = {
    [name](this: object) {
      return read(tagOf(this, name));
    },
  };
  Object.defineProperty(Locale.prototype, name, { value, writable: true, configurable: true });
}
