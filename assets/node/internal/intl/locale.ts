import { hostSync } from '../host.ts';
import { unsupported } from '../unsupported.ts';
import { hourCycles } from './date-options.ts';
import { findFact } from './facts.ts';
import { isIdentifier, Options } from './options.ts';
import { defineTag, incompatibleReceiver } from './service.ts';
import { baseName, formatTag, invalidTag, localeTags, parseTag, setKeyword, type Tag } from './tags.ts';

const likelySubtags = hostSync<[tag: string], [script: string, region: string]>('intl.likelySubtags');

const weekdays = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
const rightToLeft = ['Adlm', 'Arab', 'Hebr', 'Mand', 'Nkoo', 'Rohg', 'Samr', 'Syrc', 'Thaa'];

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

/** Adds the script and the region that the tag most likely means. */
function maximized(tag: Tag): Tag {
  if (tag.language !== 'und' && tag.script && tag.region) return tag;
  const name = baseName({ ...tag, variants: [] });
  const known = findFact('available', tag.language)?.split(' | ')[0].split(' ');
  const suffix = name.slice(tag.language.length + 1);
  if (!known || known[0] === '-' || (suffix && !known.includes(suffix) && !findFact('likely', name))) {
    unsupported(`the likely subtags of '${name}' in Intl.Locale`);
  }
  const [script, region] = findFact('likely', name)?.split('-') ?? likelySubtags(name);
  return { ...tag, script, region };
}

function minimized(tag: Tag): Tag {
  const full = maximized(tag);
  const bare = { ...full, script: undefined, region: undefined };
  const usual = maximized(bare);
  if (usual.script === full.script && usual.region === full.region) return bare;
  const withRegion = { ...bare, region: full.region };
  if (maximized(withRegion).script === full.script) return withRegion;
  const withScript = { ...bare, script: full.script };
  return maximized(withScript).region === full.region ? withScript : full;
}

/** The value whose list in a table has the locale's region, or else the table's default. */
function regional(tag: Tag, table: string): string {
  if (tag.keywords.has('rg')) unsupported("the keyword 'rg' in Intl.Locale");
  const region = tag.region ?? (maximized(tag).region as string);
  const entries = (findFact('regions', table) as string).split(' | ').map((entry) => entry.split(': '));
  return (entries.find(([, regions]) => regions?.split(' ').includes(region)) ?? entries[0])[0];
}

/** A keyword of the tag, or else a fact of its locale. */
function preference(tag: Tag, keyword: string, fact: string, member: string): string[] {
  const value = tag.keywords.get(keyword) ?? findFact(baseName(tag), fact)?.split(' | ')[0];
  return [value ?? unsupported(`the locale '${baseName(tag)}' in Intl.Locale's ${member}`)];
}

const information: Record<string, (tag: Tag) => unknown> = {
  calendars: (tag) => (tag.keywords.get('ca') ?? regional(tag, 'calendars')).split(' '),
  collations: () => unsupported("Intl.Locale's collations"),
  hourCycles: (tag) => preference(tag, 'hc', 'date.hourCycles', 'hourCycles'),
  numberingSystems: (tag) => preference(tag, 'nu', 'numerals', 'numberingSystems'),
  textInfo: (tag) => ({ direction: rightToLeft.includes(tag.script ?? `${maximized(tag).script}`) ? 'rtl' : 'ltr' }),
  timeZones: (tag) => tag.region && unsupported("Intl.Locale's timeZones"),
  weekInfo(tag) {
    const chosen = weekdays.lastIndexOf(tag.keywords.get('fw') ?? '');
    if (tag.keywords.get('ca') === 'iso8601') unsupported("the calendar 'iso8601' in Intl.Locale's weekInfo");
    return {
      firstDay: chosen > 0 ? chosen : Number(regional(tag, 'firstDay')),
      weekend: regional(tag, 'weekend').split(' ').map(Number),
    };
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
    return new Locale(formatTag(maximized(tagOf(this, 'maximize'))));
  }

  minimize(): Locale {
    return new Locale(formatTag(minimized(tagOf(this, 'minimize'))));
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
