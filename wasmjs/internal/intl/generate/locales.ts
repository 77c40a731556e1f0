// The tables that describe locales and regions, and are the same for all of them: "locales", "likely" and "plurals".

import { readJSON, supplemental } from './cldr.ts';
import type { DayPeriod, Keywords, ScriptMetadata } from './cldr-schema.ts';
import { localesIn } from './icu.ts';
import { columns, type Entries, pairs, sharedTableFiles } from './table.ts';

type Service = new (locale: string) => { resolvedOptions(): { locale: string } };

/** Each service has its own set of locales in Node. The letters are those of negotiate.ts. */
const catalogs: Record<string, Service> = {
  c: Intl.Collator,
  d: Intl.DateTimeFormat,
  l: Intl.ListFormat,
  n: Intl.NumberFormat,
  p: Intl.PluralRules,
  s: Intl.Segmenter,
};

function* availableEntries(): Entries {
  const known = [...localesIn(''), ...localesIn('coll/'), ...Object.keys(plurals('plurals', 'cardinal'))];
  for (const locale of new Set([...known, ...known.map((name) => name.replace(/-[A-Z][a-z]{3}\b/, ''))])) {
    if (/^root|TRADITIONAL|-NY$/.test(locale)) continue;
    const has = (Service: Service) => new Service(locale).resolvedOptions().locale === locale;
    const letters = Object.entries(catalogs).filter(([, Service]) => has(Service));
    yield [`available/${locale}`, letters.map(([letter]) => letter).join('')];
    // V8 names a collator's type in its locale only if ICU has that locale under the same name.
    const showsType = () => new Intl.Collator(locale, { collation: 'eor' }).resolvedOptions().locale.endsWith('eor');
    if (has(Intl.Collator) && !showsType()) yield [`renamedCollator/${locale}`, 'true'];
  }
}

function* aliasEntries(): Entries {
  const { alias } = supplemental('aliases').metadata;
  for (const kind of ['language', 'script', 'territory', 'variant', 'subdivision']) {
    for (const [code, { _replacement }] of Object.entries(alias[`${kind}Alias`])) {
      yield [`alias/${kind}/${code}`, _replacement];
    }
  }
  for (const file of ['calendar', 'collation', 'measure', 'timezone']) {
    for (const [key, types] of Object.entries(readJSON<Keywords>(`cldr-bcp47/bcp47/${file}`).keyword.u)) {
      for (const [type, { _alias = '', _preferred }] of Object.entries(types)) {
        const names = [type, ..._alias.toLowerCase().split(' ')].filter((name) => /^(-?[a-z\d]{3,8})+$/.test(name));
        const usual = _preferred ?? type;
        for (const name of names) if (name !== usual && !types[name]?._alias) yield [`alias/${key}/${name}`, usual];
        if (_preferred) yield [`alias/${key}/${type}`, _preferred];
      }
    }
  }
}

function* regionEntries(): Entries {
  const { weekData } = supplemental('weekData');
  for (const kind of ['firstDay', 'weekendStart', 'weekendEnd', 'minDays']) {
    for (const [region, day] of Object.entries(weekData[kind])) yield [`${kind}/${region}`, day];
  }
  for (const [region, { _preferred }] of Object.entries(supplemental('timeData').timeData)) {
    yield [`hour/${region}`, _preferred];
  }
  for (const [region, calendars] of Object.entries(supplemental('calendarPreferenceData').calendarPreferenceData)) {
    yield [`calendars/${region}`, columns(...calendars).replace('gregorian', 'gregory')];
  }
}

function* otherEntries(): Entries {
  for (const [code, { _digits }] of Object.entries(supplemental('currencyData').currencyData.fractions)) {
    if (_digits !== '2') yield [`currencyDigits/${code}`, _digits];
  }
  for (const [system, { _digits }] of Object.entries(supplemental('numberingSystems').numberingSystems)) {
    yield [`digits/${system}`, _digits];
  }
  for (const [locale, periods] of Object.entries(supplemental('dayPeriods').dayPeriodRuleSet)) {
    const hours = ({ _at, _from, _before }: DayPeriod) =>
      (_at ? [_at] : [_from, _before]).map(Number.parseFloat).join('-');
    yield [`dayPeriods/${locale}`, pairs(Object.entries(periods).map(([name, rule]) => [name, hours(rule)]))];
  }
  const scripts = Object.entries(readJSON<ScriptMetadata>('cldr-core/scriptMetadata').scriptMetadata);
  yield ['rightToLeft', columns(...scripts.flatMap(([script, { rtl }]) => (rtl === 'YES' ? script : [])))];
  for (const key of ['calendar', 'collation', 'currency', 'numberingSystem'] as const) {
    yield [`values/${key}`, columns(...Intl.supportedValuesOf(key))];
  }
}

const plurals = (file: 'plurals' | 'ordinals', type: string) => supplemental(file)[`plurals-type-${type}`];

function* pluralEntries(): Entries {
  for (const [file, type] of [
    ['plurals', 'cardinal'],
    ['ordinals', 'ordinal'],
  ] as const) {
    for (const [locale, rules] of Object.entries(plurals(file, type))) {
      const withoutSamples = ([name, rule]: string[]) => [
        name.replace('pluralRule-count-', ''),
        rule.split('@')[0].trim(),
      ];
      yield [`${type}/${locale}`, pairs(Object.entries(rules).map(withoutSamples))];
    }
  }
  for (const [locale, ranges] of Object.entries(supplemental('pluralRanges').plurals)) {
    const shorten = ([name, category]: string[]) => [name.replace(/pluralRange-start-|-end/g, ''), category];
    yield [`range/${locale}`, pairs(Object.entries(ranges).map(shorten))];
  }
}

/** A likely tag leaves out its language where that is the key's. */
function* likelyEntries(): Entries {
  for (const [tag, likely] of Object.entries(supplemental('likelySubtags').likelySubtags)) {
    yield [tag, likely.replace(new RegExp(`^${tag.split('-')[0]}-`), '-')];
  }
}

export function localeFiles() {
  return {
    ...sharedTableFiles('locales', [...availableEntries(), ...aliasEntries(), ...regionEntries(), ...otherEntries()]),
    ...sharedTableFiles('likely', [...likelyEntries()]),
    ...sharedTableFiles('plurals', [...pluralEntries()]),
  };
}
