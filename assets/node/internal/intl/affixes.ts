// The text on either side of a number's digits.

import { joinParts, type Part, pushPart } from './parts.ts';

export interface Affixes {
  before: Part[];
  after: Part[];
  prefix: string;
  suffix: string;
  /** Set when the words stand for the number too, as the French "mille" does. */
  replacesDigits: boolean;
}

const padded = /^([\s\u200e\u200f\u061c]*)(.*?)([\s\u200e\u200f\u061c]*)$/s;

/** Appends text of one type, less the spaces and direction marks at its ends, which are literals. */
export function pushTrimmed(parts: Part[], type: string, text: string): void {
  const [, lead, value, trail] = padded.exec(text) as RegExpExecArray;
  pushPart(parts, { type: 'literal', value: lead });
  pushPart(parts, { type, value });
  pushPart(parts, { type: 'literal', value: trail });
}

/**
 * Expands a template in which {0} is the number. Each character that `symbols` names becomes those
 * parts, and other text is of the type `wordType`.
 */
export function expand(template: string, wordType: string, symbols: Record<string, Part[]> = {}): Affixes {
  const [before, after] = template.split('{0}').map((side) => {
    const parts: Part[] = [];
    let words = '';
    for (const character of side) {
      if (!symbols[character]) {
        words += character;
        continue;
      }
      if (words) pushTrimmed(parts, wordType, words);
      words = '';
      for (const symbol of symbols[character]) pushTrimmed(parts, symbol.type, symbol.value);
    }
    if (words) pushTrimmed(parts, wordType, words);
    return parts;
  });
  return {
    before,
    after: after ?? [],
    prefix: joinParts(before),
    suffix: after ? joinParts(after) : '',
    replacesDigits: !after,
  };
}

/** Separates a currency that ends in a letter from the digit beside it: "CHF 5", but "$5". */
export function spaceCurrency(affixes: Affixes): Affixes {
  const space = { type: 'literal', value: '\u00a0' };
  const last = affixes.before.at(-1);
  const first = affixes.after[0];
  if (last?.type === 'currency' && /[^\p{S}\p{Z}]$/u.test(last.value)) {
    return { ...affixes, before: [...affixes.before, space], prefix: affixes.prefix + space.value };
  }
  if (first?.type === 'currency' && /^[^\p{S}\p{Z}]/u.test(first.value)) {
    return { ...affixes, after: [space, ...affixes.after], suffix: space.value + affixes.suffix };
  }
  return affixes;
}

export function surround(affixes: Affixes | undefined, inner: Part[]): Part[] {
  return affixes ? [...affixes.before, ...inner, ...affixes.after] : inner;
}
