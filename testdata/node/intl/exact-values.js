// Values that depend on having Node's own data, and not data that is merely like it.

for (const tag of ['io-Latn-ZZ', 'en-Latn-ZZ', 'en-Zzzz-US', 'es-Zzzz-419', 'und-Latn-ZZ', 'und-Cher-US']) {
  console.log(tag, `${new Intl.Locale(tag).maximize()} ${new Intl.Locale(tag).minimize()}`);
}

const accented = [...'\u0300\u0301\u0302\u0303\u0308\u030a\u0323\u0327\u0328\u0335'].flatMap((mark) =>
  ['', '\u0301', '\u0323'].map((second) => `o${mark}${second}`.normalize()),
);
for (const locale of ['en', 'fr-CA', 'vi', 'sv']) {
  console.log(locale, [...accented, 'ø', 'œ', 'ơ'].sort(new Intl.Collator(locale).compare).join(' '));
}

for (const zone of ['Europe/Amsterdam', 'Europe/Oslo', 'America/New_York', 'Africa/Monrovia', 'Asia/Kolkata']) {
  process.env.TZ = zone;
  for (const year of [1800, 1930, 1965, 2100]) {
    const date = new Date(Date.UTC(year, 6));
    console.log(zone, `${date}`, date.getTimezoneOffset(), date.getSeconds(), new Date(year, 6).toISOString());
  }
}

const words = new Intl.Segmenter('zh', { granularity: 'word' });
console.log([...words.segment('我们在北京大学学习中文。三ヶ月前に東京都へ行きました')].map((s) => s.segment).join('|'));
