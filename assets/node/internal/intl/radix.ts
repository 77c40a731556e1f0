// The language leaves the last digits of toString(radix) open for fractions and large numbers,
// and the engine's differ from Node's, which come of plain floating-point arithmetic.

import { defineMethods } from './service.ts';

const symbols = '0123456789abcdefghijklmnopqrstuvwxyz';
const float = new Float64Array(1);
const bits = new BigUint64Array(float.buffer);

function halfGapAbove(value: number): number {
  float[0] = value;
  bits[0]++;
  return Math.max((float[0] - value) / 2, Number.MIN_VALUE);
}

/** The digits that tell a number's fraction from its neighbours', and whether rounding carried out of them. */
function fractionDigits(value: number, radix: number): [digits: number[], carry: number] {
  const digits: number[] = [];
  let rest = value % 1;
  for (let margin = halfGapAbove(value); rest >= margin; ) {
    rest *= radix;
    margin *= radix;
    const digit = Math.floor(rest);
    digits.push(digit);
    rest -= digit;
    if ((rest > 0.5 || (rest === 0.5 && digit % 2 === 1)) && rest + margin > 1) {
      while (digits.at(-1) === radix - 1) digits.pop();
      if (digits.length === 0) return [digits, 1];
      digits[digits.length - 1]++;
      break;
    }
  }
  return [digits, 0];
}

function inRadix(value: number, radix: number): string {
  const [digits, carry] = fractionDigits(value, radix);
  let text = digits.length > 0 ? '.' : '';
  for (const digit of digits) text += symbols[digit];
  let whole = Math.floor(value) + carry;
  for (; whole / radix >= 2 ** 53; whole /= radix) text = `0${text}`;
  do {
    const digit = whole % radix;
    text = symbols[Math.floor(digit)] + text;
    whole = (whole - digit) / radix;
  } while (whole > 0);
  return text;
}

export function installRadixStrings(): void {
  const { toString: plain, valueOf: unwrap } = Number.prototype;
  const { isSafeInteger } = Number;
  defineMethods(Number.prototype, {
    toString(this: number, radix: unknown): string {
      if (radix === undefined || isSafeInteger(this)) return plain.call(this, radix as number);
      const value = unwrap.call(this);
      const base = Math.trunc(+(radix as number));
      if (base === 10 || !(base >= 2 && base <= 36) || !Number.isFinite(value)) return plain.call(value, base);
      return (value < 0 ? '-' : '') + inRadix(Math.abs(value), base);
    },
  });
}
