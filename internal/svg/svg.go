// Package svg draws the static SVG of charts and diagrams: shapes, text, gradients, patterns, clips, masks, markers,
// shadows, embedded images and style sheets.
//
// The document is a script's, so it may be hostile. Nothing here opens a file or a connection, each loop counts its
// work and looks at the deadline, and memory is reserved before it is used. What the picture leaves out is listed
// beside it.
//
// The XML becomes a tree (document.go), to which CSS adds declarations (css.go, selector.go). render.go walks the tree
// with the inherited style (style.go). Shapes and glyphs are flattened to polygons (path.go, shapes.go, text.go), as
// are strokes (stroke.go), and raster.go fills those with a paint (paint.go). Opacity, clips and filters (filter.go)
// work on whole layers (layer.go).
package svg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"golang.org/x/image/font/sfnt"

	"github.com/jsandbox/jsandbox/internal/fonts"
)

// Options bound a drawing.
type Options struct {
	// LongestSide bounds the picture, in pixels. A small drawing is enlarged up to twice, so that its labels are sharp.
	LongestSide int
	// Reserve is asked before memory is used. Its error ends the drawing.
	Reserve func(bytes int64) error
}

// Drawing is a rendered document.
type Drawing struct {
	// Image is opaque: white lies behind the document.
	Image *image.RGBA
	// Omitted names what a browser would draw and Image lacks.
	Omitted []string
	// Defects says why a browser would not open the document, if it would not.
	Defects []string
}

// renderer is the state of one drawing.
type renderer struct {
	Drawing
	ctx     context.Context
	reserve func(bytes int64) error
	// untilCheck is the work that may be done before the next look at ctx.
	untilCheck int

	byID  map[string]*element
	rules []*rule
	// lastFrames holds the declarations at the end of each of the @keyframes.
	lastFrames map[string][]declaration
	// depth counts the elements that are being drawn within one another.
	depth int

	// scale is the size of a CSS pixel in the picture.
	scale  float64
	raster rasterizer
	// target is the layer being drawn on, and spare holds those that are clear and unused.
	target *layer
	spare  []*layer
	// scissor is the part of target that drawing may change.
	scissor image.Rectangle
	// bounds, if not nil, collects the extent of what would be drawn, and nothing is drawn.
	bounds *box
	// clipping is set while the shapes of a clip path are drawn, whose paint does not matter.
	clipping bool

	typefaces typefaces
	colors    map[string]rgba
}

// halt is the panic that ends a drawing.
type halt struct{ error }

// Draw renders an SVG document. Its errors are those of ctx and Options.Reserve, or say what is wrong with the source.
func Draw(ctx context.Context, source []byte, options Options) (drawing *Drawing, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			halted, ok := recovered.(halt)
			if err = halted.error; !ok {
				err = fmt.Errorf("%w: %v", errFailed, recovered)
			}
		}
	}()
	r := &renderer{ctx: ctx, reserve: options.Reserve, colors: map[string]rgba{}}
	r.lastFrames = map[string][]declaration{}
	r.typefaces.parsed = map[fonts.Font]*sfnt.Font{}
	r.drawDocument(r.parse(source), float64(options.LongestSide))
	return &r.Drawing, nil
}

var errFailed = errors.New("the renderer failed")

func (r *renderer) drawDocument(root *element, longestSide float64) {
	width, height := r.sizeOf(root)
	scale := min(2, longestSide/max(width, height))
	r.scissor = image.Rect(0, 0, max(1, int(math.Round(width*scale))), max(1, int(math.Round(height*scale))))
	r.scale, r.raster = scale, r.newRasterizer(r.scissor)
	r.target = r.newLayer()
	r.Image = r.target.RGBA

	s := initialStyle(point{width, height})
	page := rect(0, 0, float64(r.scissor.Dx()), float64(r.scissor.Dy()))
	r.fill(page, identity, false, solid{rgba{1, 1, 1, 1}}, 1)
	for _, property := range []string{"background", "background-color"} {
		if value := r.get(root, property); value != "" && value != "none" {
			r.fill(page, identity, false, solid{r.color(value, s.color)}, 1)
		}
	}
	r.draw(root, s, scaling(scale, scale))
}

// sizeOf returns a root's size in CSS pixels.
func (r *renderer) sizeOf(root *element) (width, height float64) {
	s := initialStyle(point{})
	side := func(name string) float64 {
		return cmp.Or(s.length(r.get(root, name), 0), s.length(root.attribute(name), 0)) // CSS may say "auto".
	}
	width, height = side("width"), side("height")
	view, hasView := r.viewBoxOf(root)
	switch {
	case width > 0 && height > 0:
	case hasView && width > 0:
		height = width * view.height() / view.width()
	case hasView && height > 0:
		width = height * view.width() / view.height()
	case hasView:
		// A browser would stretch it over the window.
		enlargement := max(1, 400/max(view.width(), view.height()))
		width, height = view.width()*enlargement, view.height()*enlargement
	default:
		content := r.extentOf(root, r.styleOf(root, initialStyle(point{800, 600})))
		if width <= 0 {
			width = max(content.max.x+max(0, content.min.x), 300)
		}
		if height <= 0 {
			height = max(content.max.y+max(0, content.min.y), 150)
		}
	}
	if !(width > 0 && height > 0 && width+height < farthest) {
		r.fail(errors.New("its size is out of range"))
	}
	return width, height
}

func (*renderer) fail(err error) {
	if err != nil {
		panic(halt{err})
	}
}

// work counts steps of a few nanoseconds, such as pixels or bytes.
func (r *renderer) work(steps int) {
	const stepsPerCheck = 1 << 15
	if r.untilCheck -= steps; r.untilCheck < 0 {
		r.untilCheck = stepsPerCheck
		r.fail(context.Cause(r.ctx))
	}
}

// hold reserves memory for the rest of the drawing, or with a negative amount gives some back.
func (r *renderer) hold(bytes int) { r.fail(r.reserve(int64(bytes))) }

func (r *renderer) omit(what string) {
	const most, longest = 8, 80
	if what = fmt.Sprintf("%.*s", longest, what); len(r.Omitted) < most && !slices.Contains(r.Omitted, what) {
		r.Omitted = append(r.Omitted, what)
	}
}
