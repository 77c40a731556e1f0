package svg

import (
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"github.com/jsandbox/jsandbox/internal/fonts"
)

type family int

const (
	sans family = iota
	dejaVu
	monospace
	// serif is drawn in the sans-serif font, narrowed to the widths of Times, for which its boxes were measured.
	serif
)

// familyOf chooses the font for a list of families by the first of them that says what kind it is.
func familyOf(list string) family {
	const longest = 1 << 10
	for name := range strings.SplitSeq(strings.ToLower(list[:min(len(list), longest)]), ",") {
		has := func(word string) bool { return strings.Contains(name, word) }
		switch {
		case has("mono") || has("courier") || has("consolas") || has("menlo"):
			return monospace
		case has("dejavu") || has("verdana"):
			return dejaVu
		case has("sans") || has("arial") || has("helvetica"):
			return sans
		case has("serif") || has("times"):
			return serif
		}
	}
	return sans
}

// candidates lists the fonts in which to look for a character.
func (s *style) candidates() []fonts.Font {
	switch {
	case s.family == monospace:
		return []fonts.Font{fonts.Mono, fonts.DejaVu}
	case s.bold:
		return []fonts.Font{fonts.SansBold, fonts.DejaVu}
	case s.family == dejaVu:
		return []fonts.Font{fonts.DejaVu, fonts.Sans}
	}
	return []fonts.Font{fonts.Sans, fonts.DejaVu}
}

// typefaces holds the fonts that a drawing has used.
type typefaces struct {
	parsed map[fonts.Font]*sfnt.Font
	buffer sfnt.Buffer
}

// em is the size at which glyphs are loaded. The fonts have a grid of this many units, so nothing is rounded.
const em = fixed.Int26_6(2048)

// glyph is a character's shape in one font. Its measures are fractions of the font's size.
type glyph struct {
	font  *sfnt.Font
	index sfnt.GlyphIndex
	// thickens is set for bold text in a font that has no bold form.
	thickens bool
}

// glyphFor returns a character's glyph, or else the box that stands for a missing one.
func (r *renderer) glyphFor(character rune, s *style) (g glyph, found bool) {
	t := &r.typefaces
	for _, name := range s.candidates() {
		if t.parsed[name] == nil {
			parsed, err := sfnt.Parse(name.Bytes())
			r.fail(err)
			t.parsed[name] = parsed
		}
		g.font, g.thickens = t.parsed[name], s.bold && name != fonts.SansBold
		if g.index, _ = g.font.GlyphIndex(&t.buffer, character); g.index != 0 {
			return g, true
		}
	}
	return g, false
}

// The fonts are our own, and fail only to say that they have no such measure. Zero is then right.

func (t *typefaces) advance(g glyph) float64 {
	advance, _ := g.font.GlyphAdvance(&t.buffer, g.index, em, font.HintingNone)
	return float64(advance) / float64(em)
}

func (t *typefaces) kerning(first, second glyph) float64 {
	if first.font != second.font {
		return 0
	}
	kerning, _ := first.font.Kern(&t.buffer, first.index, second.index, em, font.HintingNone)
	return float64(kerning) / float64(em)
}

// trace draws a glyph, which m maps from a font size of one to the pen's units.
func (t *typefaces) trace(p *pen, g glyph, m matrix) {
	segments, _ := g.font.LoadGlyph(&t.buffer, g.index, em, nil)
	m = m.times(scaling(1/float64(em), 1/float64(em)))
	for i, segment := range segments {
		at := func(i int) point { return m.apply(point{float64(segment.Args[i].X), float64(segment.Args[i].Y)}) }
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			p.moveTo(at(0))
		case sfnt.SegmentOpLineTo:
			p.lineTo(at(0))
		case sfnt.SegmentOpQuadTo:
			p.quadraticTo(at(0), at(1))
		case sfnt.SegmentOpCubeTo:
			p.cubicTo(at(0), at(1), at(2))
		}
		if i+1 == len(segments) || segments[i+1].Op == sfnt.SegmentOpMoveTo {
			p.close()
		}
	}
}

// baselineDrop returns how far below a text's position its baseline lies, for the proportions of Arial.
func (s *style) baselineDrop() float64 {
	const ascent, descent, xHeight = 0.905, 0.212, 0.528
	switch s.baseline {
	case "middle":
		return s.fontSize * xHeight / 2
	case "central":
		return s.fontSize * (ascent - descent) / 2
	case "mathematical":
		return s.fontSize * ascent / 2
	case "hanging":
		return s.fontSize * ascent * 0.8
	case "text-before-edge", "before-edge", "text-top":
		return s.fontSize * ascent
	case "text-after-edge", "after-edge", "text-bottom", "ideographic":
		return -s.fontSize * descent
	}
	return 0
}
