package svg

import (
	"cmp"
	"fmt"
	"strings"
)

// enter reports whether an element may be drawn, which it may not within itself. If so, leave must follow.
func (r *renderer) enter(e *element) bool {
	if e.active {
		return false
	}
	if r.depth++; r.depth > deepest {
		r.fail(fmt.Errorf("its references are over %d deep", deepest))
	}
	e.active = true
	return true
}

func (r *renderer) leave(e *element) { e.active, r.depth = false, r.depth-1 }

// draw draws an element, given its parent's style and the map from its parent's units to pixels.
func (r *renderer) draw(e *element, parent style, m matrix) {
	switch r.work(10); e.name {
	case "svg", "g", "a", "switch", "use", "text", "image",
		"path", "rect", "circle", "ellipse", "line", "polyline", "polygon":
	case "foreignobject":
		r.omit("HTML in foreignObject")
		return
	default:
		return
	}
	if r.get(e, "display") == "none" || !r.enter(e) {
		return
	}
	defer r.leave(e)
	s := r.styleOf(e, parent)
	m = m.times(r.transformOf(e, &s))
	opacity := fraction(r.get(e, "opacity"), 1)
	clip, mask := r.follow(r.clipReference(e)), r.follow(r.get(e, "mask"))
	filter, mode := r.get(e, "filter"), r.blendModeOf(e)
	isFiltered := filter != "" && filter != "none" || e.name == "text" && s.textShadow != ""
	if r.clipping {
		opacity, mask, isFiltered, mode = 1, nil, false, nil
	}
	if r.bounds != nil || opacity == 1 && clip == nil && mask == nil && !isFiltered && mode == nil {
		r.drawContent(e, s, m)
		return
	}
	content := r.drawLayer(r.scissor, func() { r.drawContent(e, s, m) })
	if isFiltered {
		content = r.applyFilters(content, filter, e, &s, m)
	}
	if clip != nil && clip.name == "clippath" {
		r.applyDefinition(content, clip, r.get(clip, "clippathunits"), e, s, m)
	}
	if mask != nil && mask.name == "mask" {
		r.applyDefinition(content, mask, r.get(mask, "maskcontentunits"), e, s, m)
	}
	r.composite(content, opacity, mode)
}

func (r *renderer) blendModeOf(e *element) func(below, above float32) float32 {
	name := r.get(e, "mix-blend-mode")
	if name != "" && name != "normal" && blendModes[name] == nil {
		r.omit("the blend mode " + name)
	}
	return blendModes[name]
}

func (r *renderer) clipReference(e *element) string {
	value := r.get(e, "clip-path")
	if value != "" && value != "none" && !strings.HasPrefix(value, "url(") {
		r.omit("clipping to a shape of CSS")
		return ""
	}
	return value
}

func (r *renderer) transformOf(e *element, s *style) matrix {
	list := r.get(e, "transform")
	for _, name := range [...]string{"scale", "rotate", "translate"} {
		// An attribute of one of these names is no transform.
		if value := r.get(e, name); value != e.attribute(name) && value != "none" {
			list = name + "(" + value + ")" + strings.TrimSuffix(list, "none")
		}
	}
	m := r.transform(list, s)
	origin := r.get(e, "transform-origin")
	if m == identity || origin == "" {
		return m
	}
	frame := box{max: s.viewport}
	if kind := r.get(e, "transform-box"); kind != "" && kind != "view-box" {
		frame = r.extentOf(e, *s)
	}
	x, y, _ := strings.Cut(origin, " ")
	if x == "top" || x == "bottom" || y == "left" || y == "right" {
		x, y = y, x
	}
	return m.about(frame.min.plus(point{
		s.length(cmp.Or(places[x], x), frame.width()),
		s.length(cmp.Or(places[y], y), frame.height()),
	}))
}

var places = map[string]string{"": "50%", "left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}

// drawContent draws an element without its transform, opacity, clip and mask.
func (r *renderer) drawContent(e *element, s style, m matrix) {
	switch e.name {
	case "g", "a":
		r.drawChildren(e, s, m)
	case "svg":
		if e.parent == nil {
			r.drawViewport(e, s, m, box{max: s.viewport})
		} else {
			corner := r.position(e, &s, "x", "y")
			r.drawViewport(e, s, m, box{corner, corner.plus(r.portSize(&s, e))})
		}
	case "switch":
		for _, child := range e.children {
			if r.work(10); child.name != "foreignobject" && child.name != "title" && child.name != "desc" {
				r.draw(child, s, m)
				break
			}
		}
	case "use":
		r.drawUse(e, s, m)
	case "text":
		r.drawText(e, s, m)
	case "image":
		r.drawImage(e, &s, m)
	default:
		r.drawShape(e, &s, m)
	}
}

func (r *renderer) drawChildren(e *element, s style, m matrix) {
	for _, child := range e.children {
		r.draw(child, s, m)
	}
}

// portSize returns the first width and height that these elements give.
func (r *renderer) portSize(s *style, elements ...*element) point {
	var width, height string
	for _, e := range elements {
		width, height = cmp.Or(width, r.get(e, "width")), cmp.Or(height, r.get(e, "height"))
	}
	return point{s.length(cmp.Or(width, "100%"), s.viewport.x), s.length(cmp.Or(height, "100%"), s.viewport.y)}
}

func (r *renderer) drawUse(e *element, s style, m matrix) {
	used, at := r.follow(e.attribute("href")), r.position(e, &s, "x", "y")
	m = m.times(translation(at.x, at.y))
	switch {
	case used == nil:
	case used.name != "symbol" && used.name != "svg":
		r.draw(used, s, m)
	case r.enter(used):
		r.drawViewport(used, r.styleOf(used, s), m, box{max: r.portSize(&s, e, used)})
		r.leave(used)
	}
}

// drawViewport draws the children of an svg, a symbol or a marker within a rectangle.
func (r *renderer) drawViewport(e *element, s style, m matrix, port box) {
	if !port.hasArea() {
		return
	}
	inner := m.times(translation(port.min.x, port.min.y))
	s.viewport = point{port.width(), port.height()}
	if view, ok := r.viewBoxOf(e); ok {
		inner = m.times(fit(view, port, r.get(e, "preserveaspectratio")))
		s.viewport = point{view.width(), view.height()}
	}
	if overflow := r.get(e, "overflow"); e.parent == nil || overflow == "visible" || overflow == "auto" {
		r.drawChildren(e, s, inner)
	} else {
		r.drawWithin(port, m, func() { r.drawChildren(e, s, inner) })
	}
}

// drawWithin clips a drawing to a rectangle.
func (r *renderer) drawWithin(port box, m matrix, draw func()) {
	if r.bounds != nil {
		draw()
		return
	}
	content := r.drawLayer(r.scissor, draw)
	r.restrict(content, false, func() { r.fill(port.outline(), m, false, solid{rgba{a: 1}}, 1) })
	r.composite(content, 1, nil)
}

// applyDefinition restricts the layer of the element e to a clip path or a mask.
func (r *renderer) applyDefinition(content *layer, definition *element, units string, e *element, s style, m matrix) {
	if !r.enter(definition) {
		return
	}
	defer r.leave(definition)
	isClip, own := definition.name == "clippath", r.styleInPlace(definition, &s)
	inner := m.times(r.transformOf(definition, &own))
	if units == "objectBoundingBox" {
		inner = inner.times(r.extentOf(e, s).units())
	}
	r.restrict(content, !isClip && r.get(definition, "mask-type") != "alpha", func() {
		before := r.clipping
		r.clipping = isClip
		r.drawChildren(definition, own, inner)
		r.clipping = before
	})
	if next := r.follow(r.clipReference(definition)); next != nil && next.name == "clippath" {
		r.applyDefinition(content, next, r.get(next, "clippathunits"), e, s, m)
	}
}

// extentOf returns the box around an element's content, in its own units.
func (r *renderer) extentOf(e *element, s style) box {
	before, extent := r.bounds, nowhere
	r.bounds = &extent
	r.drawContent(e, s, identity)
	r.bounds = before
	return extent
}
