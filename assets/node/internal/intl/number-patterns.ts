// Reads CLDR's number patterns, such as "¤#,##0.00;(¤#,##0.00)" and the compact "00K".

import type { Pairs } from './locale-data.ts';

/**
 * Returns templates for positive and perhaps negative numbers. In them {0} is the digits, ± is the number's sign, and
 * − is a minus sign that is always shown.
 */
export function templatesOf(pattern: string): string[] {
  return pattern.split(';').map((half, isNegative) =>
    half.replace(/'([^']*)'|[#0][#0,.]*(?<!\.)|-/g, (token, quoted) => {
      if (quoted !== undefined) return quoted || "'";
      return token !== '-' ? '{0}' : isNegative ? '±' : '−';
    }),
  );
}

/** Returns the size of the lowest group of digits, and that of the others. */
export function groupSizesOf(pattern: string): [first: number, others: number] | undefined {
  const groups = (/[#0][#0,]*/.exec(pattern) as string[])[0].split(',').slice(1).reverse();
  return groups.length === 0 ? undefined : [groups[0].length, (groups[1] ?? groups[0]).length];
}

/** Compact numbers of one magnitude are divided by 10^exponent, and have a pattern for each plural category. */
export interface CompactStep {
  exponent: number;
  patterns: Pairs;
}

/** Returns the step for each power of ten, from pairs such as "10000/one" and "00K". */
export function compactSteps(pairs: Pairs): (CompactStep | undefined)[] {
  const steps: CompactStep[] = [];
  for (const [name, pattern = ''] of Object.entries(pairs)) {
    const [size, category] = name.split('/');
    steps[size.length - 1] ??= { exponent: 0, patterns: {} };
    const step = steps[size.length - 1];
    step.patterns[category] = pattern;
    // A bare 0 says that numbers of this size are written in full.
    const zeros = pattern === '0' ? undefined : /0+/.exec(pattern)?.[0];
    if (zeros) step.exponent ||= size.length - zeros.length;
  }
  return steps;
}
