package svg

import (
	"math"
	"slices"
)

// stroker covers a line with a rectangle for each segment and a wedge for each join and cap. They all wind the same
// way, so the rasterizer draws their union.
type stroker struct {
	renderer  *renderer
	style     *style
	m         matrix
	radius    float64
	tolerance float64
	wedge     []point
}

func (r *renderer) stroke(outline path, s *style, m matrix, p paint) {
	before := identity
	if s.strokeIsFixed {
		before, m = scaling(1/r.scale, 1/r.scale).times(m), scaling(r.scale, r.scale)
	}
	k := stroker{renderer: r, style: s, m: m, radius: s.strokeWidth / 2, tolerance: flatness / m.scale()}
	var period float64
	for _, dash := range s.dashes {
		period += dash
	}
	// Dashes that are far smaller than a pixel look like a solid line.
	isDashed := period*m.scale() > 0.1 && slices.Min(s.dashes) >= 0
	var points []point
	for _, line := range outline {
		if len(line.points) < 2 {
			continue
		}
		points = points[:0]
		for _, at := range line.points {
			points = append(points, before.apply(at))
		}
		if line.closed {
			points = append(points, points[0])
		}
		r.work(len(points) + len(s.dashes))
		if points = slices.Compact(points); isDashed && len(points) > 1 {
			k.dash(points, period)
		} else {
			k.line(points, line.closed, point{1, 0})
		}
	}
	r.cover(false, p, s.strokeOpacity)
}

// dash strokes the parts of a line that the pattern selects.
func (k *stroker) dash(points []point, period float64) {
	dashes := k.style.dashes
	index, left := 0, dashes[0]
	advance := func() {
		k.renderer.work(20)
		index++
		left += dashes[index%len(dashes)]
	}
	// A list of odd length is repeated, so two periods always bring the pattern back.
	if offset := math.Mod(k.style.dashOffset, 2*period); offset != 0 {
		for left -= math.Mod(offset+2*period, 2*period); left <= 0; {
			advance()
		}
	}
	piece, direction := []point{points[0]}, point{}
	for i, to := range points[1:] {
		from := points[i]
		length := to.minus(from).length()
		direction = to.minus(from).unit()
		for ; left < length; advance() {
			at := from.plus(direction.times(left))
			if index%2 == 0 {
				k.line(slices.Compact(append(piece, at)), false, direction)
			}
			piece = append(piece[:0], at)
		}
		piece, left = append(piece, to), left-length
	}
	if index%2 == 0 {
		k.line(slices.Compact(piece), false, direction)
	}
}

// line strokes points of which no two neighbours are equal. direction turns the caps of a single point.
func (k *stroker) line(points []point, closed bool, direction point) {
	first := direction
	for i, to := range points[1:] {
		from, before := points[i], direction
		direction = to.minus(from).unit()
		k.segment(from, to, direction)
		if i == 0 {
			first = direction
		} else {
			k.join(from, before, direction)
		}
	}
	if closed && len(points) > 1 {
		k.join(points[0], direction, first)
	} else {
		k.cap(points[0], first.times(-1))
		k.cap(points[len(points)-1], direction)
	}
}

func (k *stroker) segment(from, to, direction point) {
	side := direction.normal().times(k.radius)
	k.renderer.polygon(k.m, from.minus(side), to.minus(side), to.plus(side), from.plus(side))
}

func (k *stroker) cap(at, outward point) {
	switch k.style.lineCap {
	case "round":
		k.sector(at, outward.normal().times(-k.radius), math.Pi)
	case "square":
		k.segment(at, at.plus(outward.times(k.radius)), outward)
	}
}

// join fills the gap on the outer side of a turn.
func (k *stroker) join(at, in, out point) {
	from, to := in.normal().times(-k.radius), out.normal().times(-k.radius)
	if in.cross(out) < 0 {
		from, to = to.times(-1), from.times(-1)
	}
	cosine, limit := min(max(in.dot(out), -1), 1), k.style.miterLimit
	switch {
	case k.style.lineJoin == "round":
		k.sector(at, from, math.Acos(cosine))
	case k.style.lineJoin != "bevel" && (1+cosine)*limit*limit >= 2:
		k.renderer.polygon(k.m, at, at.plus(from), at.plus(from.plus(to).times(1/(1+cosine))), at.plus(to))
	default:
		k.renderer.polygon(k.m, at, at.plus(from), at.plus(to))
	}
}

func (k *stroker) sector(centre, spoke point, sweep float64) {
	n := arcPieces(k.radius, sweep, k.tolerance)
	step := rotation(sweep / float64(n))
	k.wedge = append(k.wedge[:0], centre)
	for range n + 1 {
		k.wedge, spoke = append(k.wedge, centre.plus(spoke)), step.apply(spoke)
	}
	k.renderer.polygon(k.m, k.wedge...)
}
