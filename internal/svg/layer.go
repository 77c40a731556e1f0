package svg

import "image"

// layer is a picture with a record of where it is not clear.
type layer struct {
	*image.RGBA
	dirty image.Rectangle
}

// at returns the colour of a pixel, which may lie outside the picture.
func (l *layer) at(x, y int) rgba {
	if !image.Pt(x, y).In(l.dirty) {
		return rgba{}
	}
	return colorOf(l.Pix[l.PixOffset(x, y):])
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

// blendModes mix one channel of what lies below with that of what is laid over it.
var blendModes = map[string]func(below, above float32) float32{
	"multiply": func(below, above float32) float32 { return below * above },
	"screen":   func(below, above float32) float32 { return below + above - below*above },
	"darken":   func(below, above float32) float32 { return min(below, above) },
	"lighten":  func(below, above float32) float32 { return max(below, above) },
}

// composite lays a layer over the target, and recycles it. mode is one of blendModes, or nil.
func (r *renderer) composite(content *layer, opacity float64, mode func(below, above float32) float32) {
	r.eachRow(content, r.target, func(row, target []byte) {
		for i := 0; i < len(row); i += 4 {
			if row[i+3] == 0 {
				continue
			}
			c := colorOf(row[i:]).times(float32(opacity))
			if mode != nil {
				below, above := colorOf(target[i:]).straight(), c.straight()
				mixed := rgba{mode(below.r, above.r), mode(below.g, above.g), mode(below.b, above.b), 1}
				c = mixed.times(c.a * below.a).plus(c.times(1 - below.a))
			}
			blend(target[i:], c)
		}
	})
	r.target.dirty = r.target.dirty.Union(content.dirty)
	r.recycle(content)
}
