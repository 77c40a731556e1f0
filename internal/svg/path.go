package svg

import (
	"math"
	"strings"
)

// path is an outline whose curves have been flattened.
type path []polyline

type polyline struct {
	points []point
	closed bool
	// vertices are the indexes of the points that the source named, where markers go. The first is left out.
	vertices []int
}

func rect(x, y, width, height float64) path {
	return path{{points: []point{{x, y}, {x + width, y}, {x + width, y + height}, {x, y + height}}, closed: true}}
}

func (b box) outline() path { return rect(b.min.x, b.min.y, b.width(), b.height()) }

func (p path) length() (sum float64) {
	for _, line := range p {
		for i, to := range line.points[1:] {
			sum += to.minus(line.points[i]).length()
		}
		if line.closed {
			sum += line.points[0].minus(line.points[len(line.points)-1]).length()
		}
	}
	return sum
}

func (p path) bounds(m matrix) box {
	b := nowhere
	p.extend(&b, m)
	return b
}

func (p path) extend(b *box, m matrix) {
	for _, line := range p {
		for _, at := range line.points {
			b.add(m.apply(at))
		}
	}
}

// flatness is by how many pixels a polygon may miss its curve.
const flatness = 0.05

// pen builds a path. Its user releases it when the path is no longer needed.
type pen struct {
	renderer *renderer
	path     path
	// tolerance is flatness in user units.
	tolerance float64
	at        point
	// held is the memory that is reserved, and room is how much of that is unused.
	held, room int
}

// newPen returns a pen for a path that m will map to pixels.
func (r *renderer) newPen(m matrix) *pen { return &pen{renderer: r, tolerance: flatness / m.scale()} }

func (p *pen) use(bytes int) {
	const step = 64 << 10
	if p.room -= bytes; p.room < -step {
		p.renderer.hold(-p.room)
		p.held, p.room = p.held-p.room, 0
	}
	p.renderer.work(bytes)
}

func (p *pen) release() {
	if p.held > 0 {
		p.renderer.hold(-p.held)
	}
}

func (p *pen) moveTo(to point) {
	p.use(192)
	p.path, p.at = append(p.path, polyline{points: append(make([]point, 0, 4), to)}), to
}

// through adds a point that is no vertex.
func (p *pen) through(to point) {
	if len(p.path) == 0 || p.path[len(p.path)-1].closed {
		p.moveTo(p.at)
	}
	p.use(48)
	line := &p.path[len(p.path)-1]
	line.points, p.at = append(line.points, to), to
}

func (p *pen) lineTo(to point) {
	p.through(to)
	line := &p.path[len(p.path)-1]
	line.vertices = append(line.vertices, len(line.points)-1)
}

func (p *pen) close() {
	if len(p.path) > 0 {
		p.lineTo(p.path[len(p.path)-1].points[0])
		p.path[len(p.path)-1].closed = true
	}
}

// pieces bounds an estimate of how many lines a curve needs.
func pieces(estimate float64) int {
	const most = 512
	if !(estimate > 1) {
		return 1
	}
	return int(math.Ceil(min(estimate, most)))
}

func (p *pen) quadraticTo(control, to point) {
	p.cubicTo(p.at.toward(control, 2.0/3), to.toward(control, 2.0/3), to)
}

func (p *pen) cubicTo(first, second, to point) {
	from := p.at
	bend := max(from.plus(second).minus(first.times(2)).length(), first.plus(to).minus(second.times(2)).length())
	n := pieces(math.Sqrt(0.75 * bend / p.tolerance))
	for i := 1; i < n; i++ {
		t := float64(i) / float64(n)
		u := 1 - t
		p.through(from.times(u * u * u).plus(first.times(3 * u * u * t)).plus(second.times(3 * u * t * t)).
			plus(to.times(t * t * t)))
	}
	p.lineTo(to)
}

// arcPieces is how many lines an arc needs.
func arcPieces(radius, sweep, tolerance float64) int {
	return pieces(math.Abs(sweep) * max(math.Sqrt(radius/(8*tolerance)), 1))
}

// arc follows the unit circle as m maps it, short of the arc's two ends.
func (p *pen) arc(m matrix, start, sweep float64) {
	n := arcPieces(m.scale(), sweep, p.tolerance)
	for i := 1; i < n; i++ {
		sin, cos := math.Sincos(start + sweep*float64(i)/float64(n))
		p.through(m.apply(point{cos, sin}))
	}
}

// arcTo draws the arc of path data. It finds the centre in the space where the ellipse is the unit circle.
func (p *pen) arcTo(radii point, degrees float64, large, clockwise bool, to point) {
	if radii.x != 0 && radii.y != 0 && to != p.at {
		ellipse := rotation(degrees * math.Pi / 180).times(scaling(math.Abs(radii.x), math.Abs(radii.y)))
		half := ellipse.inverse().apply(to.minus(p.at).times(0.5))
		if length := half.length(); length > 1 {
			ellipse, half = ellipse.times(scaling(length, length)), half.unit()
		}
		centre := half.unit().normal().times(math.Sqrt(max(0, 1-half.dot(half))))
		sweep := 2 * math.Asin(min(1, half.length()))
		if large {
			sweep = 2*math.Pi - sweep
		}
		if !clockwise {
			sweep = -sweep
		}
		if large == clockwise {
			centre = centre.times(-1)
		}
		middle := p.at.toward(to, 0.5)
		circle := translation(middle.x, middle.y).times(ellipse).times(translation(centre.x, centre.y))
		p.arc(circle, half.plus(centre).times(-1).angle(), sweep)
	}
	p.lineTo(to)
}

// trace draws path data, up to its first mistake.
func (p *pen) trace(data string) {
	const commands, arities = "mlhvcsqtaz", "2211644270"
	p.renderer.work(len(data))
	var command, previous byte
	var control point // the last one of the previous command
	for text := scanner(data); ; previous = command | 0x20 {
		if text.skip(); len(text) == 0 {
			return
		}
		switch letter := text[0] | 0x20; {
		case letter >= 'a' && letter <= 'z':
			command, text = text[0], text[1:]
		case previous == 'm':
			command-- // More pairs are lines.
		case previous == 'z':
			return
		}
		kind, index := command|0x20, strings.IndexByte(commands, command|0x20)
		var v [7]float64
		if index < 0 || previous == 0 && kind != 'm' || !text.arguments(v[:arities[index]-'0']) {
			return
		}
		var origin point
		if command == kind {
			origin = p.at
		}
		at := func(i int) point { return origin.plus(point{v[i], v[i+1]}) }
		mirrored := p.at
		if kind == 's' && (previous == 'c' || previous == 's') || kind == 't' && (previous == 'q' || previous == 't') {
			mirrored = p.at.times(2).minus(control)
		}
		switch kind {
		case 'm':
			p.moveTo(at(0))
		case 'l':
			p.lineTo(at(0))
		case 'h':
			p.lineTo(point{origin.x + v[0], p.at.y})
		case 'v':
			p.lineTo(point{p.at.x, origin.y + v[0]})
		case 'c':
			control = at(2)
			p.cubicTo(at(0), control, at(4))
		case 's':
			control = at(0)
			p.cubicTo(mirrored, control, at(2))
		case 'q':
			control = at(0)
			p.quadraticTo(control, at(2))
		case 't':
			control = mirrored
			p.quadraticTo(control, at(0))
		case 'a':
			p.arcTo(point{v[0], v[1]}, v[2], v[3] != 0, v[4] != 0, at(5))
		default:
			p.close()
		}
	}
}

// arguments reads those of one command. An arc's two flags are single digits, which need no separator.
func (s *scanner) arguments(into []float64) bool {
	if len(into) < 7 {
		return s.numbers(into) == len(into)
	}
	if s.numbers(into[:3]) < 3 {
		return false
	}
	for i := 3; i < 5; i++ {
		if s.skip(); len(*s) == 0 || (*s)[0]|1 != '1' {
			return false
		}
		into[i], *s = float64((*s)[0]-'0'), (*s)[1:]
	}
	return s.numbers(into[5:]) == 2
}
