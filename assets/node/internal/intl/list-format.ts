import { Facts, joinParts, type Part, pushPart, type Width, widths } from './facts.ts';
import { Negotiated } from './negotiate.ts';
import { Options } from './options.ts';
import { canonicalLocales } from './tags.ts';

/** Spanish changes "y" to "e" before an i sound, and "o" to "u" before an o sound. */
function spanishJoint(joint: string, next: string): string {
  if (joint === ' y ' && /^(?:i|hi(?![ae]))/i.test(next)) return ' e ';
  return joint === ' o ' && /^(?:h?o|8|11(?: |$))/i.test(next) ? ' u ' : joint;
}

export class ListFormat {
  readonly #resolved: { locale: string; type: string; style: Width };
  /** What joins a pair, and what comes after the first item, between the others and before the last. */
  readonly #joints: string[];

  constructor(locales: unknown, bag: unknown, caller: string) {
    const { base } = new Negotiated(canonicalLocales(locales));
    const options = new Options(bag, caller, true);
    options.checkMatcher();
    const type = options.choice('type', ['conjunction', 'disjunction', 'unit']) ?? 'conjunction';
    const style = options.choice('style', widths) ?? 'long';
    this.#resolved = { locale: base, type, style };
    const [pair, many] = new Facts(base, 'ListFormat').atWidth(`list.${type}`, style).split(' ; ');
    this.#joints = [pair, many].flatMap((template) => template.split('#').slice(1, -1));
  }

  format(list: unknown): string {
    return joinParts(this.formatToParts(list));
  }

  formatToParts(list: unknown): Part[] {
    const items: string[] = [];
    for (const item of (list === undefined ? [] : list) as Iterable<unknown>) {
      if (typeof item !== 'string') {
        throw new TypeError(
          `Iterable yielded ${Object(item) === item ? '#<Object>' : String(item)} which is not a string`,
        );
      }
      items.push(item);
    }
    const spanish = /^es\b/.test(this.#resolved.locale);
    const parts: Part[] = [];
    items.forEach((value, i) => {
      const last = i === items.length - 1;
      const joint = this.#joints[items.length === 2 ? 0 : last ? 3 : Math.min(i, 2)];
      if (i > 0) pushPart(parts, { type: 'literal', value: spanish && last ? spanishJoint(joint, value) : joint });
      if (value) parts.push({ type: 'element', value });
    });
    return parts;
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }
}
