// Every language that Node has rules for.
const letters = [...'abcdefghijklmnopqrstuvwxyz'];
const candidates = [...letters.flatMap((a) => letters.map((b) => a + b)), 'pt-PT', 'fil', 'ceb', 'kok', 'sat', 'vec', 'bho', 'sgs', 'blo', 'lij', 'scn'];
const numbers = [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 20, 21, 22, 23, 42, 80, 101, 111, 805, 1000, 21000, 40000, 1e5, 1e6, 10000001, 0.1, 0.5, 1.1, 1.5, 2.11];
for (const locale of Intl.PluralRules.supportedLocalesOf(candidates)) {
  const row = ['cardinal', 'ordinal'].map((type) => {
    const rules = new Intl.PluralRules(locale, { type });
    const tried = type === 'ordinal' ? numbers.filter(Number.isInteger) : numbers;
    return `${tried.map((n) => rules.select(n)[1]).join('')} ${rules.resolvedOptions().pluralCategories}`;
  });
  console.log(locale, ...row);
}
console.log(new Intl.PluralRules('en', { minimumFractionDigits: 1 }).select(1), new Intl.PluralRules().select(1.0004));
console.log(new Intl.PluralRules('ru').selectRange(1, 2), new Intl.PluralRules('en').selectRange(0, 1));
console.log(new Intl.PluralRules('en-GB', { type: 'ordinal' }).resolvedOptions());
