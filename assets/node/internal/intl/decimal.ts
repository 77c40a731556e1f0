// Exact decimal numbers and their rounding.

/** The number 0.digits × 10^point. The digits have no zero at either end, so zero has none. */
export interface Decimal {
  negative: boolean;
  digits: string;
  point: number;
  special?: 'nan' | 'infinity';
}

export const roundingModes = [
  'ceil',
  'floor',
  'expand',
  'trunc',
  'halfCeil',
  'halfFloor',
  'halfExpand',
  'halfTrunc',
  'halfEven',
] as const;
export type RoundingMode = (typeof roundingModes)[number];

function trimmed(negative: boolean, digits: string, point: number): Decimal {
  let start = 0;
  let end = digits.length;
  while (digits[start] === '0') start++;
  while (end > start && digits[end - 1] === '0') end--;
  return { negative, digits: digits.slice(start, end), point: start === end ? 1 : point - start };
}

/** Reads digits with an optional point and exponent. */
function parseUnsigned(negative: boolean, text: string): Decimal {
  const e = text.indexOf('e');
  const exponent = e < 0 ? 0 : Number(text.slice(e + 1));
  const mantissa = e < 0 ? text : text.slice(0, e);
  const dot = mantissa.indexOf('.');
  if (dot < 0) return trimmed(negative, mantissa, mantissa.length + exponent);
  return trimmed(negative, mantissa.slice(0, dot) + mantissa.slice(dot + 1), dot + exponent);
}

/** A double counts as its shortest decimal form; a BigInt or a decimal string keeps every digit. */
export function toDecimal(value: unknown): Decimal {
  if (typeof value === 'number') {
    const negative = value < 0 || 1 / value < 0;
    if (Number.isFinite(value)) return parseUnsigned(negative, `${negative ? -value : value}`);
    return { negative, digits: '', point: 1, special: Number.isNaN(value) ? 'nan' : 'infinity' };
  }
  const primitive = Object(value) === value ? toPrimitive(value as object) : value;
  if (typeof primitive === 'bigint') return parseUnsigned(primitive < 0n, `${primitive < 0n ? -primitive : primitive}`);
  const number = +(primitive as number);
  if (typeof primitive !== 'string' || number === 0 || !Number.isFinite(number)) return toDecimal(number);
  const text = primitive.trim().toLowerCase();
  return /^0[xob]/.test(text) ? toDecimal(BigInt(text)) : parseUnsigned(number < 0, text.replace(/^[+-]/, ''));
}

function toPrimitive(value: object): unknown {
  const convert = (value as { [Symbol.toPrimitive]?: (hint: string) => unknown })[Symbol.toPrimitive];
  // Date's method is the language's ordinary conversion, and works on any object.
  return (convert ?? Date.prototype[Symbol.toPrimitive]).call(value, 'number');
}

export function shifted(value: Decimal, places: number): Decimal {
  return places === 0 || value.digits === '' ? value : { ...value, point: value.point + places };
}

/** Whether an inexact value goes away from zero. `half` is below, at or above zero as the rest is to a half. */
function roundsAway(mode: RoundingMode, negative: boolean, half: number, odd: boolean): boolean {
  if (mode[0] === 'h' && half !== 0) return half > 0;
  switch (mode) {
    case 'expand':
    case 'halfExpand':
      return true;
    case 'ceil':
    case 'halfCeil':
      return !negative;
    case 'floor':
    case 'halfFloor':
      return negative;
    default:
      return mode === 'halfEven' && odd;
  }
}

/** Rounds to a number of places after the point, which may be negative. */
export function round(value: Decimal, places: number, mode: RoundingMode): Decimal {
  const { negative, digits, point } = value;
  const keep = point + places;
  if (keep >= digits.length || digits === '') return value;
  const half = keep < 0 ? -1 : digits.charCodeAt(keep) - 53 || digits.length - keep - 1;
  if (!roundsAway(mode, negative, half, keep > 0 && digits.charCodeAt(keep - 1) % 2 === 1)) {
    return trimmed(negative, keep > 0 ? digits.slice(0, keep) : '', point);
  }
  let last = keep - 1;
  while (digits[last] === '9') last--;
  if (last < 0) return { negative, digits: '1', point: Math.max(point, -places) + 1 };
  return { negative, digits: digits.slice(0, last) + (digits.charCodeAt(last) - 47), point };
}

/** Rounds to a multiple of increment × 10^-places. */
export function roundToIncrement(value: Decimal, places: number, increment: number, mode: RoundingMode): Decimal {
  if (value.digits === '') return value;
  const scale = value.point + places - value.digits.length;
  const dividend = BigInt(value.digits) * 10n ** BigInt(Math.max(scale, 0));
  const divisor = BigInt(increment) * 10n ** BigInt(Math.max(-scale, 0));
  const rest = dividend % divisor;
  let steps = dividend / divisor;
  if (rest > 0n && roundsAway(mode, value.negative, Number(rest * 2n - divisor), steps % 2n === 1n)) steps++;
  const digits = `${steps * BigInt(increment)}`;
  return trimmed(value.negative, digits, digits.length - places);
}
