let seed = 7;
const random = () => {
  seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
  return (seed >>> 8) / 2 ** 24;
};
const pick = (items) => items[Math.floor(random() * items.length)];
const maybe = (chance, items) => (random() < chance ? pick(items) : undefined);
function attempt(run) {
  try {
    return run();
  } catch (error) {
    return `${error.name}: ${error.message}`;
  }
}
const locales = 'en-US en-GB en-AU en-CA en-IN de-DE de-CH fr-FR fr-CA es-ES es-MX it pt-BR pt-PT nl sv pl ru ja ko zh-CN zh-TW'.split(' ');
const widths = ['long', 'short', 'narrow'];
const edges = [0, -0, 1, -1, 2, 5, 0.5, 1.5, 2.5, 1.005, 9.995, 999.5, 1000, 999999, 1e6, 1e21, 1e-7, NaN, -Infinity];
const powers = [1e-3, 1, 10, 1e3, 1e4, 1e6, 1e9, 1e13];
const modes = ['ceil', 'floor', 'expand', 'trunc', 'halfCeil', 'halfFloor', 'halfTrunc', 'halfEven'];

for (let i = 0; i < 500; i++) {
  const locale = pick(locales);
  const value = maybe(0.3, edges) ?? (random() - 0.3) * pick(powers);
  const style = pick(['decimal', 'percent', 'currency', 'currency', 'unit']);
  const named = style !== 'decimal' && (locale === 'pl' || locale === 'ru');
  const options = {
    style,
    currency: pick(['USD', 'EUR', 'GBP', 'JPY', 'CHF', 'INR', 'BRL']),
    currencyDisplay: maybe(0.4, ['code', 'name', 'narrowSymbol']),
    currencySign: maybe(0.2, ['accounting']),
    unit: pick(['meter', 'kilometer-per-hour', 'celsius', 'megabyte-per-second', 'pound', 'day', 'percent', 'liter']),
    unitDisplay: pick(widths),
    notation: named ? undefined : maybe(0.4, ['compact', 'compact', 'scientific', 'engineering']),
    compactDisplay: maybe(0.4, ['long']),
    signDisplay: maybe(0.2, ['always', 'never', 'exceptZero', 'negative']),
    useGrouping: maybe(0.1, [true, false, 'min2']),
    minimumIntegerDigits: maybe(0.05, [2, 5]),
    minimumFractionDigits: maybe(0.2, [0, 1, 2]),
    maximumFractionDigits: maybe(0.3, [1, 2, 5]),
    maximumSignificantDigits: maybe(0.1, [1, 3, 5]),
    roundingMode: maybe(0.2, modes),
    roundingPriority: maybe(0.05, ['morePrecision', 'lessPrecision']),
    trailingZeroDisplay: maybe(0.05, ['stripIfInteger']),
  };
  const shown = attempt(() => {
    const format = new Intl.NumberFormat(locale, options);
    return `${format.format(value)} ${format.formatToParts(value).map((part) => part.type.slice(0, 2)).join('')}`;
  });
  console.log(locale, value, shown);
}
