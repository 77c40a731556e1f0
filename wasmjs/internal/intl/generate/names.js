// The table "names": what a locale calls currencies, time zones, languages, scripts, regions and calendars.

import { leaves, localeFile } from './cldr.js';
import { zoneNames } from './formats.js';
import { bundle, inherited, localesIn } from './icu.js';
import { columns, pluralForms, tableFiles, widths, withoutInherited } from './table.js';

/** Short names come from ICU, where a locale that changes a long name still inherits the short one. */
function* subtagEntries(locale, kind, file, folder, shortTable) {
  const names = localeFile(locale, 'localenames', file)?.localeDisplayNames[file] ?? {};
  for (const code of new Set(Object.keys(names).map((key) => key.replace(/-(alt|menu)-.*/, '')))) {
    const short = inherited(folder, locale, (data) => data[shortTable]?.[code.replaceAll('-', '_')]);
    yield [`${kind}/${code}`, widths(names[code], short ?? names[code])];
  }
}

/** A currency for which a locale has only a symbol is named by its code. */
const codeAsName = (data, code) => (data === bundle('curr/root') ? undefined : data.Currencies?.[code]?.[1]);

function* nameEntries(locale) {
  for (const [code, currency] of Object.entries(localeFile(locale, 'numbers', 'currencies').numbers.currencies)) {
    const name = currency.displayName ?? inherited('curr/', locale, (data) => codeAsName(data, code));
    yield [`currency/${code}`, widths(name, pluralForms(currency, 'displayName') || name)];
  }

  yield* zoneNames(locale, 'long');
  const { zone } = localeFile(locale, 'dates', 'timeZoneNames').dates.timeZoneNames;
  for (const [id, { exemplarCity }] of leaves(zone, (node) => node._type === 'zone')) {
    if (exemplarCity !== id.replace(/.*\//, '').replaceAll('_', ' ')) yield [`city/${id}`, exemplarCity];
  }

  yield* subtagEntries(locale, 'language', 'languages', 'lang/', 'Languages%short');
  yield* subtagEntries(locale, 'script', 'scripts', 'lang/', 'Scripts%short');
  yield* subtagEntries(locale, 'region', 'territories', 'region/', 'Countries%short');
  yield ['language/root', inherited('lang/', locale, (data) => data.Languages?.root)];
  const { localeDisplayPattern, types } = localeFile(locale, 'localenames', 'localeDisplayNames').localeDisplayNames;
  yield ['qualifiers', columns(localeDisplayPattern.localePattern, localeDisplayPattern.localeSeparator)];
  for (const [code, name] of Object.entries(types?.calendar ?? {})) {
    if (code !== 'core' && !code.includes('-alt-')) yield [`calendar/${code}`, name];
  }
}

export function nameFiles() {
  return tableFiles('names', localesIn(''), withoutInherited(nameEntries));
}
