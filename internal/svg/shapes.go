package svg

import (
	"cmp"
	"math"
	"slices"
)

// across and down read a length of an element whose percentage is of the viewport's width or height.
func (r *renderer) across(e *element, s *style, name string) float64 {
	return s.length(r.get(e, name), s.viewport.x)
}

func (r *renderer) down(e *element, s *style, name string) float64 {
	return s.length(r.get(e, name), s.viewport.y)
}

func (r *renderer) position(e *element, s *style, x, y string) point {
	return point{r.across(e, s, x), r.down(e, s, y)}
}

// outline traces a path or a basic shape.
func (r *renderer) outline(p *pen, e *element, s *style) {
	switch e.name {
	case "path":
		p.trace(e.attribute("d"))
	case "line":
		p.moveTo(r.position(e, s, "x1", "y1"))
		p.lineTo(r.position(e, s, "x2", "y2"))
	case "polyline", "polygon":
		if p.trace("M" + e.attribute("points")); e.name == "polygon" {
			p.close()
		}
	case "circle":
		radius := s.length(r.get(e, "r"), s.diagonal())
		p.ellipse(r.position(e, s, "cx", "cy"), point{radius, radius})
	case "ellipse":
		p.ellipse(r.position(e, s, "cx", "cy"), r.radii(e, s))
	case "rect":
		corner, size := r.position(e, s, "x", "y"), r.position(e, s, "width", "height")
		p.roundedRect(box{corner, corner.plus(size)}, r.radii(e, s))
	}
}

func (r *renderer) radii(e *element, s *style) point {
	x, y := r.get(e, "rx"), r.get(e, "ry")
	return point{s.length(cmp.Or(x, y), s.viewport.x), s.length(cmp.Or(y, x), s.viewport.y)}
}

func (p *pen) ellipse(centre, radii point) {
	if radii.x > 0 && radii.y > 0 {
		p.moveTo(point{centre.x + radii.x, centre.y})
		p.arc(matrix{radii.x, 0, 0, radii.y, centre.x, centre.y}, 0, 2*math.Pi)
		p.close()
	}
}

func (p *pen) roundedRect(b box, radii point) {
	if !b.hasArea() {
		return
	}
	if radii.x <= 0 || radii.y <= 0 {
		p.path = b.outline()
		return
	}
	x, y := min(radii.x, b.width()/2), min(radii.y, b.height()/2)
	p.moveTo(point{b.min.x + x, b.min.y})
	for _, corner := range [][2]point{
		{{b.max.x - x, b.min.y}, {b.max.x, b.min.y + y}}, {{b.max.x, b.max.y - y}, {b.max.x - x, b.max.y}},
		{{b.min.x + x, b.max.y}, {b.min.x, b.max.y - y}}, {{b.min.x, b.min.y + y}, {b.min.x + x, b.min.y}},
	} {
		p.lineTo(corner[0])
		p.arcTo(point{x, y}, 0, false, true, corner[1])
	}
	p.close()
}

func (r *renderer) drawShape(e *element, s *style, m matrix) {
	p := r.newPen(m)
	r.outline(p, e, s)
	if declared := s.length(e.attribute("pathlength"), 0); declared > 0 {
		s.scaleDashes(p.path.length() / declared)
	}
	r.paintPath(p.path, s, m, p.path.bounds(identity))
	hasVertices := slices.Contains([]string{"path", "line", "polyline", "polygon"}, e.name)
	if hasVertices && s.markers != [3]*element{} && s.visible && r.bounds == nil && !r.clipping {
		r.drawMarkers(p.path, s, m)
	}
	p.release()
}

// paintPath fills and strokes. extent is the box that gradients and patterns refer to.
func (r *renderer) paintPath(outline path, s *style, m matrix, extent box) {
	switch {
	case r.bounds != nil:
		outline.extend(r.bounds, m)
		return
	case !s.visible || len(outline) == 0:
		return
	case r.clipping:
		r.fill(outline, m, s.clipsEvenOdd, solid{rgba{a: 1}}, 1)
		return
	}
	fill := func() {
		r.withPaint(s.fill, s, m, extent, func(p paint) { r.fill(outline, m, s.fillsEvenOdd, p, s.fillOpacity) })
	}
	if !s.strokesFirst {
		fill()
	}
	if s.strokeWidth > 0 {
		r.withPaint(s.stroke, s, m, extent, func(p paint) { r.stroke(outline, s, m, p) })
	}
	if s.strokesFirst {
		fill()
	}
}

func (r *renderer) drawMarkers(outline path, s *style, m matrix) {
	const start, middle, end = 0, 1, 2
	for n, line := range outline {
		for _, i := range slices.Concat([]int{0}, line.vertices) {
			at, angle := line.points[i], line.directionAt(i)
			isFirst, isLast := n == 0 && i == 0, n == len(outline)-1 && i == len(line.points)-1
			for which, applies := range [3]bool{start: isFirst, middle: !isFirst && !isLast, end: isLast} {
				if marker := s.markers[which]; applies && marker != nil {
					r.drawMarker(marker, s, m.times(translation(at.x, at.y)), angle, which == start)
				}
			}
		}
	}
}

// directionAt returns the angle that halves those at which the line reaches and leaves a point.
func (line polyline) directionAt(i int) float64 {
	var sum point
	if i > 0 && line.points[i] != line.points[i-1] {
		sum = line.points[i].minus(line.points[i-1]).unit()
	}
	if i+1 < len(line.points) && line.points[i] != line.points[i+1] {
		sum = sum.plus(line.points[i+1].minus(line.points[i]).unit())
	}
	return sum.angle()
}

func (r *renderer) drawMarker(marker *element, marked *style, m matrix, angle float64, isStart bool) {
	if marker.name != "marker" || !r.enter(marker) {
		return
	}
	defer r.leave(marker)
	s := r.styleInPlace(marker, marked)
	switch orient := r.get(marker, "orient"); {
	case orient == "auto-start-reverse" && isStart:
		angle += math.Pi
	case orient != "auto" && orient != "auto-start-reverse":
		angle = s.length(orient, 0) * math.Pi / 180
	}
	if m = m.times(rotation(angle)); r.get(marker, "markerunits") != "userSpaceOnUse" {
		m = m.times(scaling(marked.strokeWidth, marked.strokeWidth))
	}
	port := boxAt(0, 0, s.length(cmp.Or(r.get(marker, "markerwidth"), "3"), s.viewport.x),
		s.length(cmp.Or(r.get(marker, "markerheight"), "3"), s.viewport.y))
	reference := r.position(marker, &s, "refx", "refy")
	if view, ok := r.viewBoxOf(marker); ok {
		reference = fit(view, port, r.get(marker, "preserveaspectratio")).apply(reference)
	}
	r.drawViewport(marker, s, m.times(translation(-reference.x, -reference.y)), port)
}
