function attempt(run) {
  try {
    return run();
  } catch (error) {
    return `${error.name}: ${error.message}`;
  }
}
console.log(Intl, new Intl.NumberFormat(), Intl.DateTimeFormat, Intl.Collator() instanceof Intl.Collator);
console.log(Object.getOwnPropertyNames(Intl).map((name) => `${name}/${Intl[name].length}`).join());
class Money extends Intl.NumberFormat {}
console.log([1, 2.5].map(new Money('en', { style: 'currency', currency: 'usd' }).format));
console.log(new Intl.NumberFormat('en', { notation: 'compact', style: 'currency', currency: 'EUR' }).resolvedOptions());
console.log(new Intl.DateTimeFormat('en-GB', { weekday: 'short', hour: 'numeric', timeZone: 'asia/kolkata' }).resolvedOptions());
const nickels = { maximumFractionDigits: 2, minimumFractionDigits: 2, roundingIncrement: 5 };
console.log([1.024, 1.025, -1.075].map((n) => n.toLocaleString('en', nickels)));
for (const options of [{}, { style: 'currency', currency: 'EUR' }, { style: 'percent' }, { style: 'unit', unit: 'day', unitDisplay: 'long' }]) {
  console.log(['en', 'de'].flatMap((locale) => [[1, 5], [-5, 3], [3, 3]].map((ends) => new Intl.NumberFormat(locale, options).formatRange(...ends))));
}

// The cache behind toLocaleString must notice an options object that has changed.
const options = { maximumFractionDigits: 1 };
console.log(Math.PI.toLocaleString('en', options));
options.maximumFractionDigits = 4;
console.log(Math.PI.toLocaleString('en', options), Math.PI.toLocaleString('en', Object.create(options)));

const date = new Date(0);
const mistakes = [
  () => new Intl.NumberFormat('en', null),
  () => new Intl.NumberFormat([1]),
  () => (1).toLocaleString('en', { style: 'money' }),
  () => (1).toLocaleString('en', { style: 'currency' }),
  () => (1).toLocaleString('en', { style: 'currency', currency: '$' }),
  () => new Intl.NumberFormat('en', { style: 'unit', unit: 'parsec' }),
  () => new Intl.NumberFormat('en', { minimumFractionDigits: 3, maximumFractionDigits: 1 }),
  () => new Intl.NumberFormat().formatRange(1, NaN),
  () => Intl.NumberFormat.prototype.formatToParts.call({}),
  () => Intl.PluralRules(),
  () => date.toLocaleDateString('en', { timeStyle: 'full' }),
  () => date.toLocaleString('en', { dateStyle: 'full', year: 'numeric' }),
  () => date.toLocaleString('en', { month: 'big' }),
  () => date.toLocaleString('en', { timeZone: 'Mars/Olympus' }),
  () => new Date(NaN).toLocaleString(),
  () => new Intl.DateTimeFormat().format('2024-01-01'),
  () => new Intl.RelativeTimeFormat().format(1, 'decade'),
  () => new Intl.ListFormat().format([1]),
  () => new Intl.DisplayNames('en'),
  () => new Intl.DisplayNames('en', { type: 'region' }).of('USA'),
  () => new Intl.Locale(),
  () => Intl.supportedValuesOf('planet'),
];
for (const mistake of mistakes) console.log(attempt(mistake));
