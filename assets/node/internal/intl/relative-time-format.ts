import { atWidth, LocaleData, pluralForm, type Width, widths } from './locale-data.ts';
import { Negotiated } from './negotiate.ts';
import { NumberFormat } from './number-format.ts';
import { chooseNumberingSystem } from './numbering.ts';
import { Options } from './options.ts';
import { joinParts, type Part, pushPart } from './parts.ts';
import { canonicalLocales } from './tags.ts';

const units = ['second', 'minute', 'hour', 'day', 'week', 'month', 'quarter', 'year'];

export class RelativeTimeFormat {
  readonly #resolved: { locale: string; style: Width; numeric: string; numberingSystem: string };
  readonly #data: LocaleData;
  readonly #numbers: NumberFormat;

  constructor(locales: unknown, bag: unknown, caller: string) {
    const locale = new Negotiated(canonicalLocales(locales), 'dates');
    const options = new Options(bag, caller);
    options.checkMatcher();
    const numberingSystem = chooseNumberingSystem(locale, options.identifier('numberingSystem'));
    const style = options.choice('style', widths) ?? 'long';
    const numeric = options.choice('numeric', ['always', 'auto']) ?? 'always';
    this.#data = new LocaleData(locale.base, 'RelativeTimeFormat');
    this.#resolved = { locale: locale.name, style, numeric, numberingSystem };
    this.#numbers = new NumberFormat(locale.base, { numberingSystem, roundingMode: 'halfEven' }, caller);
  }

  format(value: unknown, unit: unknown): string {
    return joinParts(this.#parts(value, unit, 'format'));
  }

  formatToParts(value: unknown, unit: unknown): Part[] {
    return this.#parts(value, unit, 'formatToParts');
  }

  #parts(value: unknown, unitName: unknown, method: string): Part[] {
    const amount = +(value as number);
    const given = `${unitName}`;
    const unit = given.replace(/s$/, '');
    const caller = `Intl.RelativeTimeFormat.prototype.${method}()`;
    if (!Number.isFinite(amount)) throw new RangeError(`Value need to be finite number for ${caller}`);
    if (!units.includes(unit)) throw new RangeError(`Invalid unit argument for ${caller} '${given}'`);
    const { style, numeric } = this.#resolved;
    const phrases = (kind: string) => atWidth(this.#data.format(`${kind}/${unit}`), style) as string;

    // Node takes a value within half a hundredth of a whole number for that number.
    const hundredths = Math.sign(amount) * Math.round(Math.abs(amount) * 100);
    if (numeric === 'auto' && hundredths % 100 === 0) {
      const word = pluralForm(phrases('near'), `${hundredths / 100}`);
      if (word !== '-') return [{ type: 'literal', value: word }];
    }
    const size = Math.abs(amount);
    const forms = phrases(amount < 0 || Object.is(amount, -0) ? 'past' : 'future');
    const [before, after] = pluralForm(forms, this.#numbers.category(size)).split('{0}');
    const parts: Part[] = [];
    pushPart(parts, { type: 'literal', value: before });
    if (after === undefined) return parts;
    for (const part of this.#numbers.formatToParts(size)) parts.push({ ...part, unit });
    pushPart(parts, { type: 'literal', value: after });
    return parts;
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }
}
