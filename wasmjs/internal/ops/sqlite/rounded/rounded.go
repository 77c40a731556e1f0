// Package rounded has elementary functions that return the float64 nearest to the true value.
//
// Those of a C library nearly always do, and those of package math often do not: pow(27, 1.0/3) is under 3 there. Each
// function here sums its power series with about 100 bits (wide.go), and rounds once. Package math still supplies the
// special cases, and first guesses.
package rounded

import "math"

// Each constant is the nearest float64, and what Go's exact constant arithmetic finds to be left.
var (
	ln2    = wide{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}
	ln10   = wide{math.Ln10, math.Ln10 - 0x1.26bb1bbb55516p+1}
	halfPi = wide{math.Pi / 2, math.Pi/2 - 0x1.921fb54442d18p+0}
)

// isOrdinary reports whether x is far from zero and from infinity, so that no step overflows or underflows.
func isOrdinary(x float64) bool { return math.Abs(x) > 1e-290 && math.Abs(x) < 1e290 }

// settle returns the exact value if the estimate is an ordinary number, and else the estimate.
func settle(estimate float64, exact func() wide) float64 {
	if isOrdinary(estimate) {
		if value := exact().high; isOrdinary(value) {
			return value
		}
	}
	return estimate
}

// series sums first, and the terms that each are the one before times x and a fraction.
func series(first, x wide, fraction func(n float64) (above, below float64)) wide {
	sum, term := first, first
	for n := 1.0; math.Abs(term.high) > 0x1p-80*math.Abs(sum.high); n++ {
		above, below := fraction(n)
		term = term.times(x).times(wide{above, 0}).over(wide{below, 0})
		sum = sum.plus(term)
	}
	return sum
}

func exp(x wide) wide {
	twos := math.Round(x.high / math.Ln2)
	rest := series(one, x.minus(ln2.times(wide{twos, 0})), func(n float64) (_, _ float64) { return 1, n })
	return wide{math.Ldexp(rest.high, int(twos)), math.Ldexp(rest.low, int(twos))}
}

func log(x float64) wide {
	mantissa, twos := math.Frexp(x)
	if mantissa < math.Sqrt2/2 {
		mantissa, twos = 2*mantissa, twos-1
	}
	// The logarithm of m is twice the inverse hyperbolic tangent of (m-1)/(m+1).
	s := sum(mantissa, -1).over(sum(mantissa, 1))
	rest := series(s.plus(s), s.times(s), func(n float64) (_, _ float64) { return 2*n - 1, 2*n + 1 })
	return rest.plus(ln2.times(wide{float64(twos), 0}))
}

// Exp returns e to the power x.
func Exp(x float64) float64 { return settle(math.Exp(x), func() wide { return exp(wide{x, 0}) }) }

// Log returns the natural logarithm.
func Log(x float64) float64 { return settle(math.Log(x), func() wide { return log(x) }) }

// Log2 returns the binary logarithm.
func Log2(x float64) float64 { return settle(math.Log(x), func() wide { return log(x).over(ln2) }) }

// Log10 returns the decimal logarithm.
func Log10(x float64) float64 { return settle(math.Log(x), func() wide { return log(x).over(ln10) }) }

// Pow returns x to the power y.
func Pow(x, y float64) float64 {
	estimate := math.Pow(x, y)
	if y == 2 || math.Abs(estimate) == 1 && (y == 0 || math.Abs(x) == 1) {
		return estimate
	}
	return settle(estimate, func() wide {
		return exp(log(math.Abs(x)).times(wide{y, 0})).times(wide{math.Copysign(1, estimate), 0})
	})
}

// sincos returns zeros for an angle so large that the digits of pi which it has are too few.
func sincos(x float64) (sin, cos wide) {
	const restOfHalfPi = math.Pi/2 - 0x1.921fb54442d18p+0 - 0x1.1a62633145c07p-54
	if math.Abs(x) > 1e12 {
		return sin, cos
	}
	quarters := math.Round(x / halfPi.high)
	angle := wide{x, 0}.minus(product(quarters, halfPi.high)).minus(product(quarters, halfPi.low)).
		minus(product(quarters, restOfHalfPi))
	square := angle.times(angle)
	sin = series(angle, square, func(n float64) (_, _ float64) { return -1, 2 * n * (2*n + 1) })
	cos = series(one, square, func(n float64) (_, _ float64) { return -1, 2 * n * (2*n - 1) })
	for range int64(quarters) & 3 {
		sin, cos = cos, wide{}.minus(sin)
	}
	return sin, cos
}

// Sin returns the sine.
func Sin(x float64) float64 {
	return settle(math.Sin(x), func() wide { sin, _ := sincos(x); return sin })
}

// Cos returns the cosine.
func Cos(x float64) float64 {
	return settle(math.Cos(x), func() wide { _, cos := sincos(x); return cos })
}

// Tan returns the tangent.
func Tan(x float64) float64 {
	return settle(math.Tan(x), func() wide { return wide.over(sincos(x)) })
}

// angleOf turns an estimate of a point's angle by the small angle that is left between the two.
func angleOf(y, x wide) float64 {
	estimate := math.Atan2(y.high, x.high)
	return settle(estimate, func() wide {
		sin, cos := sincos(estimate)
		return y.times(cos).minus(x.times(sin)).over(x.times(cos).plus(y.times(sin))).plus(wide{estimate, 0})
	})
}

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 { return angleOf(wide{y, 0}, wide{x, 0}) }

// Atan returns the inverse tangent.
func Atan(x float64) float64 { return Atan2(x, 1) }

// Asin returns the inverse sine.
func Asin(x float64) float64 { return angleOf(wide{x, 0}, one.minus(product(x, x)).root()) }

// Acos returns the inverse cosine.
func Acos(x float64) float64 { return angleOf(one.minus(product(x, x)).root(), wide{x, 0}) }
