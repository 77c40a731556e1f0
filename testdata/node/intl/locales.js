function attempt(run) {
  try {
    return run();
  } catch (error) {
    return `${error.name}: ${error.message}`;
  }
}
const tags = ['EN-us', 'zh-hant-tw', 'iw', 'sh', 'de-DD', 'en-u-nu-latn-ca-gregory-x-foo', 'ca-valencia', 'en-u-kn-true', 'es-419', 'en_US', 'e', ''];
for (const tag of tags) console.log(tag, attempt(() => Intl.getCanonicalLocales(tag)));
for (const tag of ['en', 'en-GB', 'zh', 'zh-TW', 'zh-Hant', 'sr-Latn', 'pt', 'ar-EG', 'he', 'ja-Jpan-JP', 'de-CH-u-hc-h12']) {
  const locale = new Intl.Locale(tag);
  console.log(tag, `${locale.maximize()} ${locale.minimize()}`, locale.getWeekInfo(), locale.getTextInfo(), locale.getCalendars());
}
const built = new Intl.Locale('ko', { script: 'kore', region: 'kr', hourCycle: 'h23', calendar: 'gregory', numeric: true });
console.log(String(built), built.baseName, built.hourCycle, built.numeric, built.collation, JSON.stringify(built));
console.log(Intl.NumberFormat.supportedLocalesOf(['xx', 'de-DE-u-nu-latn', 'tlh', 'en-ZZ']));
for (const Service of [Intl.NumberFormat, Intl.DateTimeFormat, Intl.Collator, Intl.PluralRules, Intl.ListFormat]) {
  console.log([undefined, 'xx', 'de-DE', 'en-ZZ', ['tlh', 'fr-BE'], built].map((locales) => new Service(locales).resolvedOptions().locale).join());
}
for (const key of ['calendar', 'collation', 'currency', 'numberingSystem', 'timeZone', 'unit']) {
  const values = Intl.supportedValuesOf(key);
  console.log(key, values.length, values[0], values.at(-1));
}
console.log('ıi'.toLocaleUpperCase('tr'), 'Iİ'.toLocaleLowerCase('tr-TR'), 'Straße'.toLocaleUpperCase(), 'άλφα'.toLocaleUpperCase('el'));
console.log([1234.5, new Date(0), null, 'x'].toLocaleString('de'), new Float64Array([1e3, 0.5]).toLocaleString('en', { style: 'percent' }));
console.log((123456789012345678901234567890n).toLocaleString('en-IN'), new Intl.NumberFormat().format('1234567890123456789012.3456'));
for (const locale of ['hi-IN', 'tr-TR', 'da-DK', 'nb-NO', 'no-NO', 'fi-FI', 'cs-CZ', 'uk-UA', 'he-IL', 'ar-EG', 'id-ID']) {
  console.log(locale, (-1234567.891).toLocaleString(locale, { style: 'currency', currency: 'EUR' }), new Date(1e12).toLocaleString(locale));
}
