// The table "formats": how each locale writes numbers, dates, units, lists and relative times.

import { isZone, leaves, localeFile, supplemental } from './cldr.ts';
import type { DateField, Texts } from './cldr-schema.ts';
import { Alias, bundle, inherited, localesIn } from './icu.ts';
import {
  columns,
  type Entries,
  pairs,
  pluralCategories,
  pluralForms,
  tableFiles,
  widths,
  withoutInherited,
} from './table.ts';

/** A locale's bundle in "curr/". */
export interface CurrencyBundle {
  CurrencyUnitPatterns?: Texts;
  Currencies?: Record<string, [symbol: string, name: string, layout?: string[]]>;
}

type BundleNode = Alias | string | (string | string[])[] | Record<string, unknown>;

const isText = (node: unknown) => typeof node === 'string';

/** The parts of ICU's bundles that become one value each. ECMA-402 has no use for the rest. */
const bundleKeys = new RegExp(
  `^(${[
    'calendar/default',
    'calendar/[^/]+/(DateTimePatterns(%atTime)?|AmPmMarkers(Abbr|Narrow)?|appendItems|(available|interval)Formats)',
    'calendar/[^/]+/((monthNames|dayNames|monthPatterns)/[^/]+|eras|dayPeriod/format)/[^/%]+',
    'calendar/[^/]+/cyclicNameSets/years/format/abbreviated',
    'NumberElements/(default|minimumGroupingDigits)',
    'NumberElements/[^/]+/(symbols|miscPatterns/range|patterns/(decimal|percent|currency|accounting)Format)',
    'NumberElements/[^/]+/patterns(Short|Long)/(decimal|currency)Format',
  ].join('|')})$`,
);

/** Entries of those parts that no option can reach: variants, quarters, weeks, and some symbols. */
const unusedEntry = /%|^y*Q|^(yw|MMMMW)|^(list|perMille|superscriptingExponent)$/;

function bundleValue(node: BundleNode) {
  if (node instanceof Alias) return `→${node.path.replace('/LOCALE/', '')}`;
  if (isText(node)) return node;
  // A date pattern may come with the numbering system of its fields.
  if (Array.isArray(node)) return columns(...node.map((item) => (isText(item) ? item : item.join('\v'))));
  return pairs([...leaves(node, isText)].filter(([name]) => !unusedEntry.test(name)));
}

function* bundleEntries(locale: string): Entries {
  const { calendar, NumberElements } = bundle<Record<string, unknown>>(locale) ?? {};
  const isLeaf = (node: unknown, path: string): node is BundleNode => node instanceof Alias || bundleKeys.test(path);
  for (const [key, node] of leaves({ calendar, NumberElements }, isLeaf)) yield [key, bundleValue(node)];
}

const simpleUnits = Intl.supportedValuesOf('unit');

function* unitEntries(locale: string): Entries {
  const { units } = localeFile(locale, 'units', 'units');
  const all = [units.long, units.short, units.narrow];
  for (const name of Object.keys(units.long)) {
    const unit = name.slice(name.indexOf('-') + 1);
    if (!unit.split('-per-').every((simple) => simpleUnits.includes(simple))) continue;
    yield [`unit/${unit}`, widths(...all.map((width) => pluralForms(width[name], 'unitPattern')))];
    yield [`per/${unit}`, widths(...all.map((width) => width[name]?.perUnitPattern ?? '-'))];
  }
  yield ['per', widths(...all.map((width) => width.per.compoundUnitPattern))];
}

const fieldNames = 'era year quarter month week weekday day dayperiod hour minute second zone'.split(' ');

function* fieldEntries(locale: string): Entries {
  const { fields } = localeFile(locale, 'dates', 'dateFields').dates;
  for (const name of fieldNames) {
    const each = (read: (field: DateField) => string) =>
      widths(...['', '-short', '-narrow'].map((width) => read(fields[name + width])));
    const forms = (tense: string) =>
      each((field) => pluralForms(field[`relativeTime-type-${tense}`], 'relativeTimePattern'));
    const words = (field: DateField) => Object.entries(field).filter(([key]) => /^relative-type--?\d$/.test(key));
    const near = (field: DateField) =>
      ['-', ...words(field).map(([key, word]) => `${key.slice(14)}=${word}`)].join('\v');
    yield [`field/${name}`, each((field) => field.displayName)];
    yield [`future/${name}`, forms('future')];
    yield [`past/${name}`, forms('past')];
    yield [`near/${name}`, each(near)];
  }
}

function* listEntries(locale: string): Entries {
  const { listPatterns } = localeFile(locale, 'misc', 'listPatterns');
  for (const [type, name] of Object.entries({ conjunction: 'standard', disjunction: 'or', unit: 'unit' })) {
    const all = ['', '-short', '-narrow'].map((width) => listPatterns[`listPattern-type-${name}${width}`]);
    yield [`list/${type}`, widths(...all.map((list) => [list[2], list.start, list.middle, list.end].join('\v')))];
  }
}

const currenciesByRegion = supplemental('currencyData').currencyData.region;

/** Returns the currency that is in use in the region that a locale names. */
function localCurrency(locale: string) {
  const periods = (currenciesByRegion[locale.replace(/.*-/, '')] ?? []).flatMap((period) => Object.entries(period));
  return periods.find(([, { _to, _tender }]) => !_to && _tender !== 'false')?.[0];
}

function* currencyEntries(locale: string): Entries {
  const template = (category: string) =>
    inherited('curr/', locale, (data: CurrencyBundle) => data.CurrencyUnitPatterns?.[category]);
  const templates = Object.fromEntries(pluralCategories.map((name) => [`name-count-${name}`, template(name)]));
  yield ['currencyName', pluralForms(templates, 'name')];
  for (const [code, currency] of Object.entries(localeFile(locale, 'numbers', 'currencies').numbers.currencies)) {
    // A few currencies have their own pattern, decimal separator and group separator.
    const layout = inherited('curr/', locale, (data: CurrencyBundle) => data.Currencies?.[code])?.[2] ?? [];
    const symbol = currency.symbol === code ? '' : currency.symbol;
    yield [`currency/${code}`, columns(symbol, currency['symbol-alt-narrow'], ...layout)];
    if (code === localCurrency(locale)) yield ['localCurrency', columns(...layout)];
  }
}

/** Yields the names of one length for each zone and each metazone: standard, daylight and generic. */
export function* zoneNames(locale: string, length: 'long' | 'short'): Entries {
  const { zone, metazone } = localeFile(locale, 'dates', 'timeZoneNames').dates.timeZoneNames;
  for (const [id, names] of [...leaves(zone, isZone), ...Object.entries(metazone ?? {})]) {
    const { standard, daylight, generic } = names[length] ?? {};
    yield [`zone/${id}`, columns(...[standard, daylight, generic].map((name) => (name === '∅∅∅' ? '' : name)))];
  }
}

function* zoneEntries(locale: string): Entries {
  const names = localeFile(locale, 'dates', 'timeZoneNames').dates.timeZoneNames;
  yield ['zoneFormats', columns(names.gmtFormat, names.hourFormat, names.regionFormat, names.fallbackFormat)];
  yield* zoneNames(locale, 'short');
}

export function formatFiles() {
  const sources = [unitEntries, fieldEntries, listEntries, currencyEntries, zoneEntries];
  const own = withoutInherited((locale) => sources.flatMap((source) => [...source(locale)]));
  return tableFiles('formats', localesIn(''), (locale) => [...bundleEntries(locale), ...own(locale)]);
}
