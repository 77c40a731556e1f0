// Node has no names for the months and eras of this calendar. Polyfills of Temporal ask for them all the same.
const time = { hour: 'numeric', minute: 'numeric', second: 'numeric' };
for (const locale of ['en-u-hc-h23', 'en-GB', 'de', 'ja', 'ar-EG']) {
  for (const options of [
    { era: 'short', year: 'numeric', month: 'numeric', day: 'numeric', ...time },
    { era: 'short', year: 'numeric', month: 'short', day: 'numeric' },
    { era: 'long' },
    { month: 'long' },
    { year: 'numeric', month: 'long' },
    { weekday: 'short', month: 'short', day: '2-digit' },
    { dateStyle: 'full' },
    { dateStyle: 'medium', timeStyle: 'short' },
  ]) {
    const format = new Intl.DateTimeFormat(locale, { calendar: 'iso8601', timeZone: 'Asia/Tokyo', ...options });
    const parts = format.formatToParts(1e12).map(({ type, value }) => `${type}:${value}`);
    console.log(JSON.stringify([format.format(-7e13), parts.join('|')]));
    if (options.day) console.log(JSON.stringify([format.formatRange(0, 1e9), format.formatRange(0, 1e10)]));
  }
}
