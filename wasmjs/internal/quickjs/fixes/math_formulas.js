// The formulas by which Math gives V8's last digit. math_compiler.go compiles them into the engine, and says which
// part of JavaScript they may use.
//
// This file is a port. Its methods, constants and order of operations are those of Sun's fdlibm, as V8 has it. The
// engine's C library uses other methods for some functions, and groups its sums differently for others. Every operation
// rounds, so the grouping below is part of the result, and so is the exact point at which one formula gives way to the
// next. Those points are given as the upper 32 bits of a double, which is how the methods define them.
//
// fdlibm: Copyright (C) 1993, 2004 by Sun Microsystems, Inc. All rights reserved. Developed at SunSoft, a Sun
// Microsystems, Inc. business. Permission to use, copy, modify, and distribute this software is freely granted,
// provided that this notice is preserved.

// Each of these is split in two, so that the first part times a small integer is exact.
const ln2Head = 6.93147180369123816490e-1;
const ln2Tail = 1.90821492927058770002e-10;
const log10Of2Head = 3.01029995663611771306e-1;
const log10Of2Tail = 3.69423907715893078616e-13;
const log2OfEHead = 1.44269504072144627571;
const log2OfETail = 1.67517131648865118353e-10;

const ln2 = 0.6931471805599453;
const halfPi = 1.5707963267948966;
const infinity = 1 / 0;
const nan = 0 / 0;

// Below this size, a function whose series starts with x rounds to x.
const negligible = 1 / 0x10000000;

/** The power of two of a number's leading bit. It is -1023 for zero and for subnormal numbers. */
function exponent(x) {
  return trunc(upperBits(x) / 0x100000) - 1023;
}

/** The first 20 bits after the leading one. */
function fractionBits(x) {
  return upperBits(x) - (exponent(x) + 1023) * 0x100000;
}

/** Keeps 21 significant bits, so that products of the result are exact. */
function head(x) {
  return copysign(fromUpperBits(upperBits(x)), x);
}

// Exponentials. With x = k ln 2 + r, exp(x) is 2^k exp(r), and exp(r) comes from a rational approximation.

function exp(x) {
  if (!(x <= 709.782712893384)) return x * infinity;
  if (x < -745.1332191019411) return 0;
  if (abs(x) < negligible) return 1 + x;
  if (x === 1) return 2.718281828459045;
  const size = upperBits(x);
  const k = size <= 0x3fd62e42 ? 0 : trunc(1.4426950408889634 * x + copysign(0.5, x));
  const high = x - k * ln2Head;
  const low = k * ln2Tail;
  const r = high - low;
  const z = r * r;
  const rest = 6.61375632143793436117e-5 + z * (-1.65339022054652515390e-6 + z * 4.13813679705723846039e-8);
  const c = r - z * (1.66666666666666019037e-1 + z * (-2.77777777770155933842e-3 + z * rest));
  return scalbn(1 - (low - (r * c) / (2 - c) - high), k);
}

/** Half of exp(size), where exp(size) itself may overflow. */
function halfExp(size) {
  if (size < 709.7822265625) return 0.5 * exp(size);
  const root = exp(0.5 * size);
  return 0.5 * root * root;
}

function cosh(x) {
  const size = abs(x);
  if (upperBits(x) < 0x3fd62e43) {
    const t = expm1(size);
    return 1 + (t * t) / (1 + t + (1 + t));
  }
  if (!(size < 22)) return halfExp(size);
  const grown = exp(size);
  return 0.5 * grown + 0.5 / grown;
}

function sinh(x) {
  const size = abs(x);
  if (size < negligible) return x;
  if (!(size < 22)) return copysign(halfExp(size), x);
  const t = expm1(size);
  return copysign(0.5, x) * (size < 1 ? 2 * t - (t * t) / (t + 1) : t + t / (t + 1));
}

function tanh(x) {
  const size = abs(x);
  if (size < negligible) return x;
  if (!(size < 1)) return copysign(1 - 2 / (expm1(2 * size) + 2), x);
  const t = expm1(-2 * size);
  return copysign(t / (t + 2), x);
}

// Logarithms. With x = 2^k (1 + f) and s = f / (2 + f), ln x is k ln 2 + 2s + s R(s^2), where R is a polynomial.

const r1 = 6.666666666666735130e-1;
const r2 = 3.999999999940941908e-1;
const r3 = 2.857142874366239149e-1;
const r4 = 2.222219843214978396e-1;
const r5 = 1.818357216161805012e-1;
const r6 = 1.531383769920937332e-1;
const r7 = 1.479819860511658591e-1;

/** R, summed by its odd and its even terms. */
function logSeries(z) {
  const w = z * z;
  return z * (r1 + w * (r3 + w * (r5 + w * r7))) + w * (r2 + w * (r4 + w * r6));
}

/** The k that brings a positive number within a factor of about the square root of two from 2^k. */
function nearestPower(x) {
  if (exponent(x) === -1023) return nearestNormalPower(scalbn(x, 54)) - 54;
  return nearestNormalPower(x);
}

function nearestNormalPower(x) {
  return trunc((upperBits(x) + 0x95f64) / 0x100000) - 1023;
}

/** Any logarithm of a number that is not positive and finite. */
function logOutsideDomain(x) {
  if (x === 0) return -infinity;
  return x < 0 ? nan : x;
}

function log(x) {
  if (!(x > 0 && x < infinity)) return logOutsideDomain(x);
  const k = nearestPower(x);
  const scaled = scalbn(x, -k);
  const f = scaled - 1;
  const bits = fractionBits(scaled);
  if (bits === 0 || bits >= 0xffffe) return k * ln2Head - (f * f * (0.5 - (1 / 3) * f) - k * ln2Tail - f);
  const s = f / (2 + f);
  const series = logSeries(s * s);
  if (bits < 0x6147a || bits > 0x6b851) return k * ln2Head - (s * (f - series) - k * ln2Tail - f);
  const halfSquare = 0.5 * f * f;
  return k * ln2Head - (halfSquare - (s * (halfSquare + series) + k * ln2Tail) - f);
}

function log2(x) {
  if (!(x > 0 && x < infinity)) return logOutsideDomain(x);
  const k = nearestPower(x);
  const f = scalbn(x, -k) - 1;
  const s = f / (2 + f);
  const halfSquare = 0.5 * f * f;
  const high = head(f - halfSquare);
  const low = f - high - halfSquare + s * (halfSquare + logSeries(s * s));
  const leading = high * log2OfEHead;
  const sum = k + leading;
  return (low + high) * log2OfETail + low * log2OfEHead + (k - sum + leading) + sum;
}

function log10(x) {
  if (!(x > 0 && x < infinity)) return logOutsideDomain(x);
  // The power is rounded towards zero, so that the two logarithms have one sign and cannot cancel.
  const below = exponent(x) === -1023 ? exponent(scalbn(x, 54)) - 54 : exponent(x);
  const k = below < 0 ? below + 1 : below;
  return k * log10Of2Tail + 0.4342944819032518 * log(scalbn(x, -k)) + k * log10Of2Head;
}

/** ln(2^k (1 + f)), plus a correction for what was lost in forming that number. */
function correctedLog(k, f, correction) {
  const s = f / (2 + f);
  const z = s * s;
  const series = z * (r1 + z * (r2 + z * (r3 + z * (r4 + z * (r5 + z * (r6 + z * r7))))));
  const halfSquare = 0.5 * f * f;
  return k * ln2Head - (halfSquare - (s * (halfSquare + series) + (k * ln2Tail + correction)) - f);
}

function log1p(x) {
  if (!(x > -1 && x < infinity)) return logOutsideDomain(1 + x);
  const size = upperBits(x);
  if (size < 0x3e200000) return x - x * x * 0.5;
  if (size < (x > 0 ? 0x3fda827a : 0x3fd2bec5)) return correctedLog(0, x, 0);
  const sum = size < 0x43400000 ? 1 + x : x;
  const bits = fractionBits(sum);
  const k = exponent(sum) + (bits < 0x6a09e ? 0 : 1);
  const f = scalbn(sum, -k) - 1;
  const lost = exponent(sum) > 0 ? 1 - (sum - x) : x - (sum - 1);
  const correction = k === 0 || size >= 0x43400000 ? 0 : lost / sum;
  if (bits !== 0 && bits <= 0xffffc) return correctedLog(k, f, correction);
  return k * ln2Head - (0.5 * f * f * (1 - (2 / 3) * f) - (k * ln2Tail + correction) - f);
}

function acosh(x) {
  if (!(x >= 1)) return nan;
  if (upperBits(x) >= 0x41b00000) return log(x) + ln2;
  if (upperBits(x) > 0x40000000) return log(2 * x - 1 / (x + sqrt(x * x - 1)));
  const t = x - 1;
  return log1p(t + sqrt(2 * t + t * t));
}

function asinh(x) {
  const size = abs(x);
  const square = x * x;
  if (size < negligible) return x;
  if (upperBits(x) > 0x41b00000) return copysign(log(size) + ln2, x);
  if (upperBits(x) > 0x40000000) return copysign(log(2 * size + 1 / (sqrt(square + 1) + size)), x);
  return copysign(log1p(size + square / (1 + sqrt(1 + square))), x);
}

function atanh(x) {
  return abs(x) < negligible ? x : original(x);
}

// Angles. The C library's sin, cos and tan call the four functions below. The first takes whole quarter turns off the
// angle, which leaves x + y, where y is what x cannot hold. The others approximate within an eighth of a turn.

// A quarter turn in three parts of 33 bits, each with all that follows it.
const quarter1 = 1.57079632673412561417;
const after1 = 6.07710050650619224932e-11;
const quarter2 = 6.07710050630396597660e-11;
const after2 = 2.02226624879595063154e-21;
const quarter3 = 2.02226624871116645580e-21;
const after3 = 8.47842766036889956997e-32;

/** Stores high - low, with the angle's sign, as two doubles. */
function storeRemainder(address, angle, high, low) {
  const sign = copysign(1, angle);
  store(address, sign * (high - low));
  store(address + 8, sign * (high - (high - low) - low));
}

function __rem_pio2(angle, address) {
  const size = upperBits(angle);
  if (size > 0x413921fb) return original(angle, address);
  const turns = size < 0x4002d97c ? 1 : trunc(abs(angle) * 0.6366197723675814 + 0.5);
  let high = abs(angle) - turns * quarter1;
  let low = turns * after1;
  // Near a multiple of a quarter turn the leading bits cancel, and further parts must supply others.
  const mayCancel = turns >= 32 || size === upperBits(turns * halfPi) ? 1 : 0;
  if (size === 0x3ff921fb) {
    high = high - quarter2;
    low = after2;
  } else if (mayCancel === 1 && exponent(angle) - exponent(high - low) > 16) {
    low = turns * after2 - lostIn(high, turns * quarter2);
    high = high - turns * quarter2;
    if (exponent(angle) - exponent(high - low) > 49) {
      low = turns * after3 - lostIn(high, turns * quarter3);
      high = high - turns * quarter3;
    }
  }
  storeRemainder(address, angle, high, low);
  return copysign(turns, angle);
}

/** The rounding error of a - b. */
function lostIn(a, b) {
  return a - (a - b) - b;
}

function __sin(x, y, isReduced) {
  if (abs(x) < 2 * negligible) return x;
  const first = -1.66666666666666324348e-1;
  const z = x * x;
  const cube = z * x;
  const last = 2.75573137070700676789e-6 + z * (-2.50507602534068634195e-8 + z * 1.58969099521155010221e-10);
  const rest = 8.33333333332248946124e-3 + z * (-1.98412698298579493134e-4 + z * last);
  if (isReduced === 0) return x + cube * (first + z * rest);
  return x - (z * (0.5 * y - cube * rest) - y - cube * first);
}

function __cos(x, y) {
  if (abs(x) < 2 * negligible) return 1;
  const z = x * x;
  const last = -2.75573143513906633035e-7 + z * (2.08757232129817482790e-9 + z * -1.13596475577881948265e-11);
  const later = 2.48015872894767294178e-5 + z * last;
  const rest = z * (4.16666666666666019037e-2 + z * (-1.38888888888741095749e-3 + z * later));
  // Part of x^2 / 2 is taken from 1 first, where that is exact.
  const size = upperBits(x);
  const part = size < 0x3fd33333 ? 0 : size > 0x3fe90000 ? 0.28125 : head(abs(x)) / 4;
  return 1 - part - (0.5 * z - part - (z * rest - x * y));
}

function __tan(x, y, isOddTurn) {
  if (abs(x) >= negligible) return original(x, y, isOddTurn);
  if (isOddTurn === 0) return x;
  // This is -1 / (x + y), with one step of refinement.
  const inverse = -1 / (x + y);
  const divisor = head(x + y);
  const guess = head(inverse);
  return guess + inverse * (1 + guess * divisor + guess * (y - (divisor - x)));
}

function atan2(y, x) {
  const isSteep = x !== 0 && abs(y) < infinity && upperBits(y) - upperBits(x) >= 61 * 0x100000 ? 1 : 0;
  return isSteep === 1 ? copysign(halfPi, y) : original(y, x);
}

// Powers. V8 has two short cuts of its own, and otherwise calls the system's pow.

function pow(x, y) {
  if (y === 2) return x * x;
  if (y === 0.5) return x === -infinity ? infinity : sqrt(x + 0);
  const isWhole = y === trunc(y) ? 1 : 0;
  // A small integer power of an integer is exact, so every library gives the same.
  if (x === 2 && isWhole === 1) return original(x, y);
  if (x === trunc(x) && isWhole === 1 && y >= 0 && y * (exponent(x) + 1) <= 53) return original(x, y);
  const hasOrdinaryBase = abs(x) < infinity && abs(x) !== 1 && (x > 0 || (x < 0 && isWhole === 1)) ? 1 : 0;
  if (hasOrdinaryBase === 0 || exponent(y) < -65 || exponent(y) > 62) return original(x, y);
  const size = fused_power(abs(x), y);
  return x < 0 && y / 2 !== trunc(y / 2) ? -size : size;
}
