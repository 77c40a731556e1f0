package svg

import (
	"cmp"
	"image"
	"math"
	"slices"
	"strings"
)

// paint gives the colour at a position in pixels.
type paint interface{ at(point) rgba }

type solid struct{ rgba }

func (s solid) at(point) rgba { return s.rgba }

// withPaint calls use with the paint that a fill or a stroke names, unless that is none.
func (r *renderer) withPaint(value string, s *style, m matrix, extent box, use func(paint)) {
	if strings.HasPrefix(value, "url(") {
		switch server := r.follow(value); {
		case server == nil:
			_, value, _ = strings.Cut(value, ")")
			value = strings.TrimSpace(value)
		case server.name == "pattern":
			r.withPattern(r.template(server), s, m, extent, use)
			return
		default:
			if p := r.gradient(r.template(server), s, m, extent); p != nil {
				use(p)
			}
			return
		}
	}
	if value != "" && value != "none" {
		if c := r.color(value, s.color); c.a > 0 {
			use(solid{c})
		}
	}
}

// template is a gradient or a pattern, followed by those from which it takes what it lacks.
type template []*element

func (r *renderer) template(e *element) (t template) {
	const longest = 8
	for ; e != nil && len(t) < longest; e = r.follow(e.attribute("href")) {
		r.work(20 * len(e.attributes))
		t = append(t, e)
	}
	return t
}

func (t template) attribute(name, fallback string) string {
	for _, e := range t {
		if value := e.attribute(name); value != "" {
			return value
		}
	}
	return fallback
}

func (t template) content() *element {
	return t[max(0, slices.IndexFunc(t, func(e *element) bool { return len(e.children) > 0 }))]
}

// point reads two attributes, of which a percentage refers to whole.
func (t template) point(s *style, whole point, x, y, defaultX, defaultY string) point {
	return point{s.length(t.attribute(x, defaultX), whole.x), s.length(t.attribute(y, defaultY), whole.y)}
}

type stop struct {
	offset float64
	// color is without the stop's opacity, since SVG interpolates the two apart.
	color   rgba
	opacity float32
}

type gradient struct {
	stops  []stop
	spread string
	// offsetAt maps a position in pixels to one among the stops.
	offsetAt func(point) float64
}

func (r *renderer) stopsOf(e *element, user *style) []stop {
	if e.stops != nil {
		return e.stops
	}
	e.stops = []stop{}
	inherited, offset := r.styleInPlace(e, user), 0.0
	for _, child := range e.children {
		if child.name == "stop" {
			offset = max(offset, fraction(child.attribute("offset"), 0))
			c := r.color(cmp.Or(r.get(child, "stop-color"), "black"), r.styleOf(child, inherited).color)
			e.stops = append(e.stops, stop{offset, c, float32(fraction(r.get(child, "stop-opacity"), 1))})
		}
	}
	return e.stops
}

func (r *renderer) gradient(t template, s *style, m matrix, extent box) paint {
	g := gradient{stops: r.stopsOf(t.content(), s), spread: t.attribute("spreadmethod", "pad")}
	whole := s.viewport
	if t.attribute("gradientunits", "") != "userSpaceOnUse" {
		if m, whole = m.times(extent.units()), (point{1, 1}); !extent.hasArea() {
			return nil
		}
	}
	if len(g.stops) == 0 {
		return nil
	}
	toUser := m.times(r.transform(t.attribute("gradienttransform", ""), s)).inverse()
	if t[0].name == "lineargradient" {
		from := t.point(s, whole, "x1", "y1", "0", "0")
		axis := t.point(s, whole, "x2", "y2", "100%", "0").minus(from)
		g.offsetAt = func(p point) float64 { return toUser.apply(p).minus(from).dot(axis) / axis.dot(axis) }
		return g
	}
	centre := t.point(s, whole, "cx", "cy", "50%", "50%")
	focus := t.point(s, whole, "fx", "fy", t.attribute("cx", "50%"), t.attribute("cy", "50%"))
	radius := s.length(t.attribute("r", "50%"), whole.length()/math.Sqrt2)
	axis := centre.minus(focus)
	// The circle of offset t has its centre at focus + t*axis, and the radius t*radius.
	a := max(radius*radius-axis.dot(axis), 1e-6*radius*radius)
	g.offsetAt = func(p point) float64 {
		p = toUser.apply(p).minus(focus)
		b := p.dot(axis)
		return (math.Sqrt(b*b+a*p.dot(p)) - b) / a
	}
	return g
}

func (g gradient) at(p point) rgba {
	offset := g.offsetAt(p)
	switch g.spread {
	case "repeat":
		offset -= math.Floor(offset)
	case "reflect":
		offset = math.Abs(math.Remainder(offset, 2))
	}
	next, _ := slices.BinarySearchFunc(g.stops, offset, func(s stop, offset float64) int {
		if s.offset > offset {
			return 1
		}
		return -1
	})
	if next == 0 || next == len(g.stops) {
		end := g.stops[max(next-1, 0)]
		return end.color.times(end.opacity)
	}
	from, to := g.stops[next-1], g.stops[next]
	share := float32((offset - from.offset) / (to.offset - from.offset))
	return from.color.times(1 - share).plus(to.color.times(share)).times(from.opacity*(1-share) + to.opacity*share)
}

// withPattern draws one tile at the size that it will have, and repeats that.
func (r *renderer) withPattern(t template, s *style, m matrix, extent box, use func(paint)) {
	if !r.enter(t[0]) {
		return
	}
	defer r.leave(t[0])
	whole, units := s.viewport, identity
	if t.attribute("patternunits", "") != "userSpaceOnUse" {
		whole, units = point{1, 1}, extent.units()
	}
	corner := t.point(s, whole, "x", "y", "0", "0")
	tile := box{units.apply(corner), units.apply(corner.plus(t.point(s, whole, "width", "height", "0", "0")))}
	m = m.times(r.transform(t.attribute("patterntransform", ""), s))
	wanted := point{tile.width(), tile.height()}.times(m.scale())
	if !(wanted.x > 0 && wanted.y > 0) {
		return
	}
	size := image.Pt(int(math.Ceil(min(wanted.x, float64(r.raster.area.Dx())))),
		int(math.Ceil(min(wanted.y, float64(r.raster.area.Dy())))))
	toTile := scaling(float64(size.X)/tile.width(), float64(size.Y)/tile.height())
	inner := toTile
	if view, ok := r.viewBoxOf(t[0]); ok {
		inner = inner.times(fit(view, boxAt(0, 0, tile.width(), tile.height()), t.attribute("preserveaspectratio", "")))
	} else if t.attribute("patterncontentunits", "") == "objectBoundingBox" {
		inner = inner.times(scaling(extent.width(), extent.height()))
	}
	content := t.content()
	drawn := r.drawLayer(image.Rectangle{Max: size}, func() {
		r.drawChildren(content, r.styleInPlace(content, s), inner)
	})
	toTile = toTile.times(translation(-tile.min.x, -tile.min.y)).times(m.inverse())
	use(texture{pixels: drawn.RGBA, size: size, toPixels: toTile, repeats: true})
	r.recycle(drawn)
}
