package svg

import (
	"image"
	"math"
)

// rasterizer finds how much of each pixel a set of polygons covers. Each edge adds to the cells that it crosses the
// signed area that lies to its right, so that the running sum along a row is the coverage. The time that it takes grows
// with the edges' lengths alone, however often they cross.
type rasterizer struct {
	area image.Rectangle
	// cells has stride values for each row. They are all zero between two fills.
	cells  []float32
	stride int
	// spans has the range of each row's cells that edges have touched, and top and bottom that of the rows.
	spans       []span
	top, bottom int
}

type span struct{ from, to int }

func (r *renderer) newRasterizer(area image.Rectangle) rasterizer {
	stride := area.Dx() + 2
	r.hold((4*stride + 16) * area.Dy())
	return rasterizer{
		area: area, cells: make([]float32, stride*area.Dy()), stride: stride, spans: make([]span, area.Dy()),
		top: area.Dy(),
	}
}

// polygon adds the edges of a polygon, which m maps to pixels.
func (r *renderer) polygon(m matrix, points ...point) {
	for _, p := range points {
		if p = m.apply(p); !(math.Abs(p.x)+math.Abs(p.y) < farthest) {
			return
		}
	}
	from := m.apply(points[len(points)-1])
	for _, p := range points {
		to := m.apply(p)
		r.work(10 + r.raster.edge(from, to, r.scissor))
		from = to
	}
}

// edge adds the part of an edge that lies in the scissor's rows, and returns the work that it took.
func (z *rasterizer) edge(from, to point, scissor image.Rectangle) (work int) {
	direction := 1.0
	if from.y > to.y {
		from, to, direction = to, from, -1
	}
	top, bottom := max(from.y, float64(scissor.Min.Y)), min(to.y, float64(scissor.Max.Y))
	if bottom-top < 1e-9 {
		return 0
	}
	slope := (to.x - from.x) / (to.y - from.y)
	left, right := float64(scissor.Min.X), float64(scissor.Max.X)
	x, row := from.x+(top-from.y)*slope, int(top)
	z.top = min(z.top, row)
	for y := top; y < bottom; row++ {
		next := min(float64(row+1), bottom)
		end := x + (next-y)*slope
		work += z.cross(row, min(x, end), max(x, end), (next-y)*direction, left, right)
		x, y = end, next
	}
	z.bottom = max(z.bottom, row)
	return work
}

// cross adds an edge that runs between two values of x within one row, over a signed height. What lies outside left and
// right counts as if it lay on them.
func (z *rasterizer) cross(row int, low, high, height, left, right float64) (work int) {
	cells := z.cells[row*z.stride:][:z.stride]
	add := func(x, share float64) {
		cell := int(x)
		beyond := (x - float64(cell)) * share
		cells[cell] += float32(share - beyond)
		cells[cell+1] += float32(beyond)
	}
	from, to := min(max(low, left), right), min(max(high, left), right)
	if to-from < 1e-9 {
		add(from, height)
	} else {
		rate := height / (high - low)
		add(from, (from-low)*rate)
		add(to, (high-to)*rate)
		for x := from; x < to; {
			next := min(math.Floor(x)+1, to)
			add((x+next)/2, (next-x)*rate)
			x = next
		}
	}
	s, touched := &z.spans[row], span{int(from), int(to) + 2}
	if s.to == 0 {
		*s = touched
	} else {
		*s = span{min(s.from, touched.from), max(s.to, touched.to)}
	}
	return 2 + touched.to - touched.from
}

// fill paints the inside of a path.
func (r *renderer) fill(outline path, m matrix, evenOdd bool, p paint, opacity float64) {
	for _, line := range outline {
		r.polygon(m, line.points...)
	}
	r.cover(evenOdd, p, opacity)
}

// cover paints what the polygons so far cover, and forgets them.
func (r *renderer) cover(evenOdd bool, p paint, opacity float64) {
	const faintest = 1.0 / 512
	z := &r.raster
	uniform, isUniform := p.(solid)
	for y := z.top; y < z.bottom; y++ {
		s := z.spans[y]
		cells, pixels := z.cells[y*z.stride:][:z.stride], r.target.Pix[y*r.target.Stride:]
		end := min(s.to, r.scissor.Max.X)
		var sum float32
		for x := s.from; x < end; x++ {
			sum += cells[x]
			coverage := max(sum, -sum)
			if coverage > 1 && evenOdd {
				coverage = float32(math.Abs(math.Remainder(float64(coverage), 2)))
			}
			if coverage < faintest {
				continue
			}
			c := uniform.rgba
			if !isUniform {
				c = p.at(point{float64(x) + 0.5, float64(y) + 0.5})
			}
			blend(pixels[4*x:], c.times(min(coverage, 1)*float32(opacity)))
		}
		clear(cells[s.from:s.to])
		z.spans[y] = span{}
		if s.from < end {
			r.target.dirty = r.target.dirty.Union(image.Rect(s.from, y, end, y+1))
		}
		r.work(4 * (1 + s.to - s.from))
	}
	z.top, z.bottom = z.area.Dy(), 0
}

// blend lays a colour over the first pixel of a row.
func blend(pixel []byte, c rgba) {
	pixel, rest := pixel[:4], 1-c.a
	pixel[0] = byte(min(c.r*255+float32(pixel[0])*rest+0.5, 255))
	pixel[1] = byte(min(c.g*255+float32(pixel[1])*rest+0.5, 255))
	pixel[2] = byte(min(c.b*255+float32(pixel[2])*rest+0.5, 255))
	pixel[3] = byte(min(c.a*255+float32(pixel[3])*rest+0.5, 255))
}

func colorOf(pixel []byte) rgba {
	return rgba{float32(pixel[0]), float32(pixel[1]), float32(pixel[2]), float32(pixel[3])}.times(1.0 / 255)
}
