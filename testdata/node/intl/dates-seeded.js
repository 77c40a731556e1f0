let seed = 11;
const random = () => {
  seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
  return (seed >>> 8) / 2 ** 24;
};
const pick = (items) => items[Math.floor(random() * items.length)];
const maybe = (chance, items) => (random() < chance ? pick(items) : undefined);
const locales = 'en-US en-GB en-AU en-CA en-IN de-DE de-CH fr-FR fr-CA es-ES es-MX it pt-BR pt-PT nl sv pl ru ja ko zh-CN zh-TW'.split(' ');
const widths = ['long', 'short', 'narrow'];
const digits = ['numeric', '2-digit'];
const styles = ['full', 'long', 'medium', 'short'];
const zones = ['UTC', 'America/New_York', 'Europe/London', 'Europe/Berlin', 'Asia/Tokyo', 'Asia/Kolkata', 'Australia/Sydney', '-03:30'];
const instant = () => Math.floor(1e12 + random() * 8e11);
const dateFields = () => ({
  weekday: maybe(0.3, widths),
  year: maybe(0.7, digits),
  month: pick([...digits, ...widths]),
  day: pick(digits),
});
const timeFields = () => ({
  hour: pick(digits),
  minute: pick(digits),
  second: maybe(0.4, digits),
  hour12: maybe(0.3, [true, false]),
  timeZoneName: maybe(0.3, ['short', 'long', 'shortOffset', 'longOffset']),
});
const kinds = [
  dateFields,
  timeFields,
  () => ({ ...dateFields(), ...timeFields() }),
  () => ({ dateStyle: maybe(0.7, styles), timeStyle: maybe(0.7, styles) }),
];

for (let i = 0; i < 300; i++) {
  const locale = pick(locales);
  const format = new Intl.DateTimeFormat(locale, { timeZone: pick(zones), ...pick(kinds)() });
  const time = instant();
  console.log(locale, format.format(time), format.formatToParts(time).map((part) => part.type[0]).join(''));
}

const rangeKinds = [
  dateFields,
  () => ({ hour: 'numeric', minute: '2-digit' }),
  () => ({ dateStyle: pick(styles), timeStyle: maybe(0.5, ['short']) }),
];
for (let i = 0; i < 120; i++) {
  const locale = pick(locales.slice(0, -1));
  const format = new Intl.DateTimeFormat(locale, pick(rangeKinds)());
  const start = instant();
  const end = start + pick([1e3, 6e5, 1e7, 4e7, 2e8, 4e9, 4e10]);
  console.log(locale, format.formatRange(start, end), format.formatRangeToParts(start, end).map((part) => part.source[1]).join(''));
}
