package rounded

import "math"

// wide is the sum of two numbers, of which high is the float64 nearest to it.
type wide struct{ high, low float64 }

var one = wide{1, 0}

// sum and product are exact.

func sum(a, b float64) wide {
	high := a + b
	fromB := high - a
	return wide{high, (a - (high - fromB)) + (b - fromB)}
}

func product(a, b float64) wide {
	high := float64(a * b) // The conversion keeps it from being fused with a later sum.
	return wide{high, math.FMA(a, b, -high)}
}

func (a wide) plus(b wide) wide {
	s := sum(a.high, b.high)
	return sum(s.high, s.low+a.low+b.low)
}

func (a wide) minus(b wide) wide { return a.plus(wide{-b.high, -b.low}) }

func (a wide) times(b wide) wide {
	p := product(a.high, b.high)
	return sum(p.high, p.low+a.high*b.low+a.low*b.high)
}

func (a wide) over(b wide) wide {
	quotient := a.high / b.high
	return sum(quotient, a.minus(b.times(wide{quotient, 0})).high/b.high)
}

func (a wide) root() wide {
	root := math.Sqrt(a.high)
	if root == 0 {
		return wide{}
	}
	return sum(root, a.minus(product(root, root)).high/(2*root))
}
