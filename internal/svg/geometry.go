package svg

import "math"

// farthest bounds the coordinates that are drawn. A comparison with it is false for NaN too.
const farthest = 1e12

type point struct{ x, y float64 }

func (p point) plus(q point) point              { return point{p.x + q.x, p.y + q.y} }
func (p point) minus(q point) point             { return point{p.x - q.x, p.y - q.y} }
func (p point) times(k float64) point           { return point{p.x * k, p.y * k} }
func (p point) dot(q point) float64             { return p.x*q.x + p.y*q.y }
func (p point) cross(q point) float64           { return p.x*q.y - p.y*q.x }
func (p point) length() float64                 { return math.Sqrt(p.dot(p)) }
func (p point) angle() float64                  { return math.Atan2(p.y, p.x) }
func (p point) toward(q point, t float64) point { return p.plus(q.minus(p).times(t)) }

// unit returns the vector of length one in p's direction. That of zero points right.
func (p point) unit() point {
	if length := p.length(); length > 0 {
		return p.times(1 / length)
	}
	return point{1, 0}
}

// normal turns a vector by a quarter.
func (p point) normal() point { return point{-p.y, p.x} }

// matrix is an affine transform, in the order of SVG's matrix().
type matrix struct{ a, b, c, d, e, f float64 }

var identity = matrix{a: 1, d: 1}

func translation(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }
func scaling(x, y float64) matrix     { return matrix{a: x, d: y} }

func rotation(radians float64) matrix {
	sin, cos := math.Sincos(radians)
	return matrix{cos, sin, -sin, cos, 0, 0}
}

// times returns the transform that applies n and then m.
func (m matrix) times(n matrix) matrix {
	origin := m.apply(point{n.e, n.f})
	return matrix{m.a*n.a + m.c*n.b, m.b*n.a + m.d*n.b, m.a*n.c + m.c*n.d, m.b*n.c + m.d*n.d, origin.x, origin.y}
}

func (m matrix) about(origin point) matrix {
	return translation(origin.x, origin.y).times(m).times(translation(-origin.x, -origin.y))
}

func (m matrix) apply(p point) point { return point{m.a*p.x + m.c*p.y + m.e, m.b*p.x + m.d*p.y + m.f} }

func (m matrix) inverse() matrix {
	k := 1 / (m.a*m.d - m.b*m.c)
	return matrix{m.d * k, -m.b * k, -m.c * k, m.a * k, (m.c*m.f - m.d*m.e) * k, (m.b*m.e - m.a*m.f) * k}
}

// scale is about the most by which it stretches a length.
func (m matrix) scale() float64 { return max(point{m.a, m.b}.length(), point{m.c, m.d}.length()) }

type box struct{ min, max point }

// nowhere is the box around no points.
var nowhere = box{point{farthest, farthest}, point{-farthest, -farthest}}

func boxAt(x, y, width, height float64) box { return box{point{x, y}, point{x + width, y + height}} }

func (b box) width() float64  { return b.max.x - b.min.x }
func (b box) height() float64 { return b.max.y - b.min.y }
func (b box) hasArea() bool   { return b.width() > 0 && b.height() > 0 }

func (b *box) add(p point) {
	b.min, b.max = point{min(b.min.x, p.x), min(b.min.y, p.y)}, point{max(b.max.x, p.x), max(b.max.y, p.y)}
}

// units maps the unit square onto the box.
func (b box) units() matrix { return matrix{b.width(), 0, 0, b.height(), b.min.x, b.min.y} }
