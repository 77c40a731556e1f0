package svg

import (
	"encoding/base64"
	"image"
	"math"
	"strings"

	"github.com/jsandbox/jsandbox/internal/bitmap"
)

// texture paints with the top left part of a bitmap.
type texture struct {
	pixels *image.RGBA
	size   image.Point
	// toPixels maps a position in the picture to one in the bitmap.
	toPixels           matrix
	repeats, pixelated bool
}

func (t texture) at(p point) rgba {
	p = t.toPixels.apply(p)
	if !(math.Abs(p.x)+math.Abs(p.y) < math.MaxInt32/2) {
		return rgba{}
	}
	if t.pixelated {
		return t.pixel(int(p.x), int(p.y))
	}
	left, top := math.Floor(p.x-0.5), math.Floor(p.y-0.5)
	x, y, across, down := int(left), int(top), float32(p.x-0.5-left), float32(p.y-0.5-top)
	row := func(y int) rgba { return t.pixel(x, y).times(1 - across).plus(t.pixel(x+1, y).times(across)) }
	return row(y).times(1 - down).plus(row(y + 1).times(down))
}

func (t texture) pixel(x, y int) rgba {
	if t.repeats {
		x, y = (x%t.size.X+t.size.X)%t.size.X, (y%t.size.Y+t.size.Y)%t.size.Y
	}
	return colorOf(t.pixels.Pix[t.pixels.PixOffset(min(max(x, 0), t.size.X-1), min(max(y, 0), t.size.Y-1)):])
}

// embedded is what an image element holds. Without pixels, it could not be read.
type embedded struct {
	pixels *image.RGBA
	// size is that of the original, of which pixels may be a smaller copy.
	size point
}

// decode reads a data URL. No other kind is followed.
func (r *renderer) decode(url string) *embedded {
	if !strings.HasPrefix(url, "data:") {
		r.omit("references to other files")
		return &embedded{}
	}
	_, encoded, _ := strings.Cut(url, ";base64,")
	r.hold(2 * len(encoded))
	data, _ := base64.StdEncoding.DecodeString(strings.ReplaceAll(encoded, " ", "")) // A part will not decode either.
	original, err := bitmap.Decode(r.ctx, data, r.reserve)
	if r.work(math.MaxInt32); err != nil {
		r.omit("an embedded image that is damaged, too large, or not a PNG, JPEG, GIF or WebP")
		return &embedded{}
	}
	const longestSide = 2048
	pixels, err := bitmap.Shrink(r.ctx, original, longestSide, r.reserve)
	r.fail(err)
	return &embedded{pixels, point{float64(original.Bounds().Dx()), float64(original.Bounds().Dy())}}
}

func (r *renderer) drawImage(e *element, s *style, m matrix) {
	if e.image == nil {
		e.image = r.decode(e.attribute("href"))
	}
	pixels, natural := e.image.pixels, e.image.size
	if pixels == nil || !s.visible {
		return
	}
	corner, size := r.position(e, s, "x", "y"), r.position(e, s, "width", "height")
	switch {
	case size == point{}:
		size = natural
	case size.x == 0:
		size.x = size.y * natural.x / natural.y
	case size.y == 0:
		size.y = size.x * natural.y / natural.x
	}
	port, whole := box{corner, corner.plus(size)}, boxAt(0, 0, float64(pixels.Rect.Dx()), float64(pixels.Rect.Dy()))
	if r.bounds != nil {
		port.outline().extend(r.bounds, m)
		return
	}
	placed := m.times(fit(whole, port, r.get(e, "preserveaspectratio")))
	source := texture{pixels: pixels, size: pixels.Rect.Size(), toPixels: placed.inverse(), pixelated: s.isPixelated}
	r.drawWithin(port, m, func() { r.fill(whole.outline(), placed, false, source, 1) })
}
