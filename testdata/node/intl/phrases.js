const locales = 'en-US en-GB en-AU en-CA en-IN de-DE de-CH fr-FR fr-CA es-ES es-MX it pt-BR pt-PT nl sv pl ru ja ko zh-CN zh-TW'.split(' ');
const widths = ['long', 'short', 'narrow'];
for (const locale of locales) {
  for (const style of widths) {
    const relative = new Intl.RelativeTimeFormat(locale, { style, numeric: 'auto' });
    const times = [[-1, 'day'], [2, 'days'], [0, 'second'], [-5, 'hour'], [21, 'year'], [1.5, 'week'], [-1234, 'minute']];
    const lists = ['conjunction', 'disjunction', 'unit'].map((type) => new Intl.ListFormat(locale, { style, type }).format(['uno', 'isla', 'ocho']));
    const duration = new Intl.DurationFormat(locale, { style }).format({ days: 1, hours: 2, minutes: 30 });
    console.log(locale, [...times.map((time) => relative.format(...time)), ...lists, duration].join(' | '));
  }
  if (locale === 'zh-TW') continue;
  const names = (type, codes) => codes.map((code) => new Intl.DisplayNames(locale, { type }).of(code));
  console.log(
    [
      names('region', ['US', 'TR', 'CZ', 'MK', '419', 'QQ']),
      names('language', ['de', 'en-GB', 'fr-BE', 'zh-Hant-TW', 'xx']),
      names('script', ['Cyrl']),
      names('currency', ['EUR', 'jpy']),
      names('dateTimeField', ['year']),
    ].join(' | '),
  );
}
console.log(new Intl.RelativeTimeFormat().formatToParts(-1234.5, 'day'), new Intl.ListFormat().formatToParts(new Set('abc')));
console.log(new Intl.DurationFormat('en', { style: 'digital' }).formatToParts({ hours: -1, seconds: -3, milliseconds: -40 }));
console.log(new Intl.DurationFormat('en', { minutes: 'numeric' }).resolvedOptions());
