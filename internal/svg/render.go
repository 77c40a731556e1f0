package svg

import (
	"cmp"
	"fmt"
	"image"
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
	if r.clipping {
		opacity, mask = 1, nil
	}
	if r.bounds != nil || opacity == 1 && clip == nil && mask == nil {
		r.drawContent(e, s, m)
		return
	}
	content := r.drawLayer(r.scissor, func() { r.drawContent(e, s, m) })
	if clip != nil && clip.name == "clippath" {
		r.applyDefinition(content, clip, r.get(clip, "clippathunits"), e, s, m)
	}
	if mask != nil && mask.name == "mask" {
		r.applyDefinition(content, mask, r.get(mask, "maskcontentunits"), e, s, m)
	}
	r.composite(content, opacity)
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
	m := r.transform(r.get(e, "transform"), s)
	origin := r.get(e, "transform-origin")
	if m == identity || origin == "" {
		return m
	}
	frame := box{max: s.viewport}
	if r.get(e, "transform-box") == "fill-box" {
		frame = r.extentOf(e, *s)
	}
	x, y, _ := strings.Cut(origin, " ")
	if x == "top" || x == "bottom" || y == "left" || y == "right" {
		x, y = y, x
	}
	keywords := strings.NewReplacer("left", "0", "top", "0", "center", "50%", "right", "100%", "bottom", "100%")
	return m.about(frame.min.plus(point{
		s.length(keywords.Replace(cmp.Or(x, "center")), frame.width()),
		s.length(keywords.Replace(cmp.Or(y, "center")), frame.height()),
	}))
}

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
	r.composite(content, 1)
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

// layer is a picture with a record of where it is not clear.
type layer struct {
	*image.RGBA
	dirty image.Rectangle
}

func (r *renderer) newLayer() *layer {
	if n := len(r.spare); n > 0 {
		l := r.spare[n-1]
		r.spare = r.spare[:n-1]
		return l
	}
	r.hold(4 * r.raster.area.Dx() * r.raster.area.Dy())
	return &layer{RGBA: image.NewRGBA(r.raster.area)}
}

// drawLayer draws on a clear layer, which the caller recycles.
func (r *renderer) drawLayer(scissor image.Rectangle, draw func()) *layer {
	target, outer, l := r.target, r.scissor, r.newLayer()
	r.target, r.scissor = l, scissor
	draw()
	r.target, r.scissor = target, outer
	return l
}

// eachRow visits the pixels of two layers where the first is dirty.
func (r *renderer) eachRow(first, second *layer, visit func(first, second []byte)) {
	area := first.dirty
	for y := area.Min.Y; y < area.Max.Y; y++ {
		from, to := first.PixOffset(area.Min.X, y), first.PixOffset(area.Max.X, y)
		r.work(to - from)
		visit(first.Pix[from:to], second.Pix[from:to])
	}
}

func (r *renderer) recycle(l *layer) {
	r.eachRow(l, l, func(row, _ []byte) { clear(row) })
	l.dirty = image.Rectangle{}
	r.spare = append(r.spare, l)
}

// restrict keeps as much of each pixel of a layer as a drawing has opacity there, or brightness.
func (r *renderer) restrict(content *layer, byBrightness bool, draw func()) {
	mask := r.drawLayer(content.dirty, draw)
	r.eachRow(content, mask, func(row, mask []byte) {
		for i := 0; i < len(row); i += 4 {
			keep := uint32(mask[i+3])
			if byBrightness {
				keep = (54*uint32(mask[i]) + 183*uint32(mask[i+1]) + 19*uint32(mask[i+2])) >> 8
			}
			for j := i; keep < 255 && j < i+4; j++ {
				row[j] = byte((uint32(row[j])*keep + 127) / 255)
			}
		}
	})
	r.recycle(mask)
}

// composite lays a layer over the target, and recycles it.
func (r *renderer) composite(content *layer, opacity float64) {
	r.eachRow(content, r.target, func(row, target []byte) {
		for i := 0; i < len(row); i += 4 {
			if row[i+3] != 0 {
				blend(target[i:], colorOf(row[i:]).times(float32(opacity)))
			}
		}
	})
	r.target.dirty = r.target.dirty.Union(content.dirty)
	r.recycle(content)
}
