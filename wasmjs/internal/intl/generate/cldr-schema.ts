// The shapes of the cldr-json files, as far as the generator reads them.

export type Texts = Record<string, string>;

/** Nested objects whose leaves have one type. */
export interface Tree<Leaf> {
  [name: string]: Leaf | Tree<Leaf>;
}

/** A file of cldr-bcp47: the types of each key of the extension "u". */
export interface Keywords {
  keyword: { u: Record<string, Record<string, { _alias?: string; _preferred?: string }>> };
}

export interface ScriptMetadata {
  scriptMetadata: Record<string, { rtl: string }>;
}

export interface DayPeriod {
  _at?: string;
  _from: string;
  _before: string;
}

export interface MetazonePeriod {
  usesMetazone: { _mzone: string; _from?: string; _to?: string };
}

type PluralRules = Record<`plurals-type-${string}`, Record<string, Texts>>;

/** The files of cldr-core/supplemental, by name. */
export interface SupplementalFiles {
  aliases: { metadata: { alias: Record<string, Record<string, { _replacement: string }>> } };
  calendarPreferenceData: { calendarPreferenceData: Record<string, string[]> };
  currencyData: {
    currencyData: {
      fractions: Record<string, { _digits: string }>;
      region: Record<string, Record<string, { _to?: string; _tender?: string }>[]>;
    };
  };
  dayPeriods: { dayPeriodRuleSet: Record<string, Record<string, DayPeriod>> };
  likelySubtags: { likelySubtags: Texts };
  metaZones: {
    metaZones: {
      metazoneInfo: { timezone: Tree<MetazonePeriod[]> };
      metazones: { mapZone: { _other: string; _territory: string; _type: string } }[];
    };
  };
  numberingSystems: { numberingSystems: Record<string, { _digits?: string }> };
  ordinals: PluralRules;
  pluralRanges: { plurals: Record<string, Texts> };
  plurals: PluralRules;
  primaryZones: { primaryZones: Texts };
  timeData: { timeData: Record<string, { _preferred: string }> };
  weekData: { weekData: Record<string, Texts> };
}

export interface DateField {
  displayName: string;
  [relativeTime: `relativeTime-type-${string}`]: Texts | undefined;
}

export interface ZoneNames {
  _type?: string;
  exemplarCity?: string;
  long?: Texts;
  short?: Texts;
}

interface TimeZoneNames {
  gmtFormat: string;
  hourFormat: string;
  regionFormat: string;
  fallbackFormat: string;
  zone?: Tree<ZoneNames>;
  metazone?: Record<string, ZoneNames>;
}

/** A locale may have none of the names of a kind. */
type SubtagNames = { localeDisplayNames: Record<string, Texts | undefined> } | undefined;

/** The files of one locale, by name. */
export interface LocaleFiles {
  currencies: { numbers: { currencies: Record<string, Texts> } };
  dateFields: { dates: { fields: Record<string, DateField> } };
  languages: SubtagNames;
  listPatterns: { listPatterns: Record<string, Texts> };
  localeDisplayNames: { localeDisplayNames: { localeDisplayPattern: Texts; types?: { calendar?: Texts } } };
  scripts: SubtagNames;
  territories: SubtagNames;
  timeZoneNames: { dates: { timeZoneNames: TimeZoneNames } };
  units: { units: Record<'long' | 'short' | 'narrow', Record<string, Texts>> };
}
