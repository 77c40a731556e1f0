// The table "names": what a locale calls currencies, time zones, languages, scripts, regions and calendars.

import { isZone, leaves, localeFile } from './cldr.ts';
import type { Texts } from './cldr-schema.ts';
import { type CurrencyBundle, zoneNames } from './formats.ts';
import { bundle, inherited, localesIn } from './icu.ts';
import { columns, type Entries, pluralForms, tableFiles, widths, withoutInherited } from './table.ts';

/** A locale's bundle in "lang/" or "region/": tables of names by code. */
type NameBundle = Record<string, Texts | undefined>;

/** Short names come from ICU, where a locale that changes a long name still inherits the short one. */
function* subtagEntries(
  locale: string,
  kind: string,
  file: 'languages' | 'scripts' | 'territories',
  folder: string,
  shortTable: string,
): Entries {
  const names = localeFile(locale, 'localenames', file)?.localeDisplayNames[file] ?? {};
  for (const code of new Set(Object.keys(names).map((key) => key.replace(/-(alt|menu)-.*/, '')))) {
    const short = inherited(folder, locale, (data: NameBundle) => data[shortTable]?.[code.replaceAll('-', '_')]);
    yield [`${kind}/${code}`, widths(names[code], short ?? names[code])];
  }
}

/** A currency for which a locale has only a symbol is named by its code. */
const codeAsName = (data: CurrencyBundle, code: string) =>
  data === bundle('curr/root') ? undefined : data.Currencies?.[code]?.[1];

function* nameEntries(locale: string): Entries {
  for (const [code, currency] of Object.entries(localeFile(locale, 'numbers', 'currencies').numbers.currencies)) {
    const name = currency.displayName ?? inherited('curr/', locale, (data: CurrencyBundle) => codeAsName(data, code));
    yield [`currency/${code}`, widths(name, pluralForms(currency, 'displayName') || name)];
  }

  yield* zoneNames(locale, 'long');
  const { zone } = localeFile(locale, 'dates', 'timeZoneNames').dates.timeZoneNames;
  for (const [id, { exemplarCity }] of leaves(zone, isZone)) {
    if (exemplarCity !== id.replace(/.*\//, '').replaceAll('_', ' ')) yield [`city/${id}`, exemplarCity];
  }

  yield* subtagEntries(locale, 'language', 'languages', 'lang/', 'Languages%short');
  yield* subtagEntries(locale, 'script', 'scripts', 'lang/', 'Scripts%short');
  yield* subtagEntries(locale, 'region', 'territories', 'region/', 'Countries%short');
  yield ['language/root', inherited('lang/', locale, (data: NameBundle) => data.Languages?.root)];
  const { localeDisplayPattern, types } = localeFile(locale, 'localenames', 'localeDisplayNames').localeDisplayNames;
  yield ['qualifiers', columns(localeDisplayPattern.localePattern, localeDisplayPattern.localeSeparator)];
  for (const [code, name] of Object.entries(types?.calendar ?? {})) {
    if (code !== 'core' && !code.includes('-alt-')) yield [`calendar/${code}`, name];
  }
}

export function nameFiles() {
  return tableFiles('names', localesIn(''), withoutInherited(nameEntries));
}
