package svg

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

const defaultFontSize = 16

// style has the properties that an element passes on to its children.
type style struct {
	// viewport is the size that percentages refer to.
	viewport point
	visible  bool
	color    rgba

	// fill and stroke are as they were written. So are those of the marked shape, for a marker's content.
	fill, stroke, contextFill, contextStroke string
	fillOpacity, strokeOpacity               float64
	fillsEvenOdd, clipsEvenOdd, strokesFirst bool

	strokeWidth, miterLimit, dashOffset float64
	lineCap, lineJoin                   string
	dashes                              []float64
	// strokeIsFixed says that transforms do not scale the stroke. It is not inherited.
	strokeIsFixed bool
	// markers are for the start, the middle and the end.
	markers [3]*element

	family                                   family
	fontSize, letterSpacing, wordSpacing     float64
	bold, italic, keepsSpaces, isPixelated   bool
	anchor, baseline, decoration, letterCase string
	isRightToLeft, isVertical                bool
	textShadow                               string
}

func initialStyle(viewport point) style {
	return style{
		viewport: viewport, visible: true, color: rgba{a: 1}, fill: "black", stroke: "none", fillOpacity: 1,
		strokeOpacity: 1, strokeWidth: 1, miterLimit: 4, fontSize: defaultFontSize,
	}
}

// diagonal is what a percentage with no direction refers to.
func (s *style) diagonal() float64 { return s.viewport.length() / math.Sqrt2 }

func (s *style) scaleDashes(factor float64) {
	s.dashes, s.dashOffset = slices.Clone(s.dashes), s.dashOffset*factor
	for i := range s.dashes {
		s.dashes[i] *= factor
	}
}

// styleOf returns an element's style, given its parent's.
func (r *renderer) styleOf(e *element, s style) style {
	r.work(200)
	declared, parentSize := r.cascade(e), s.fontSize
	s.strokeIsFixed = false
	// The font comes first, since other lengths may be in its units.
	for _, d := range declared {
		switch d.name {
		case "font":
			s.setFont(r.substitute(e, d.value), parentSize)
		case "font-size", "font-family", "font-weight", "font-style":
			s.setFontPart(d.name, r.substitute(e, d.value), parentSize)
		}
	}
	for _, d := range declared {
		if d.name == "d" || d.name == "href" {
			continue // They may be long.
		}
		if value := r.substitute(e, d.value); value != "" && value != "inherit" {
			r.setProperty(&s, d.name, value)
		}
	}
	return s
}

// styleInPlace returns the style of a definition, which inherits from where it stands and not from its user.
func (r *renderer) styleInPlace(e *element, user *style) style {
	if e == nil {
		s := initialStyle(user.viewport)
		s.contextFill, s.contextStroke = user.fill, user.stroke
		return s
	}
	return r.styleOf(e, r.styleInPlace(e.parent, user))
}

func (r *renderer) setProperty(s *style, name, value string) {
	switch name {
	case "visibility":
		s.visible = value == "visible"
	case "color":
		if c, ok := r.parseColor(value, s.color); ok {
			s.color = c
		}
	case "fill":
		s.fill = r.paintValue(s, value, s.fill)
	case "stroke":
		s.stroke = r.paintValue(s, value, s.stroke)
	case "fill-opacity":
		s.fillOpacity = fraction(value, s.fillOpacity)
	case "stroke-opacity":
		s.strokeOpacity = fraction(value, s.strokeOpacity)
	case "fill-rule":
		s.fillsEvenOdd = value == "evenodd"
	case "clip-rule":
		s.clipsEvenOdd = value == "evenodd"
	case "paint-order":
		s.strokesFirst = strings.HasPrefix(strings.TrimPrefix(value, "markers "), "stroke")
	case "stroke-width":
		s.strokeWidth = s.length(value, s.diagonal())
	case "stroke-miterlimit":
		s.miterLimit = s.length(value, 0)
	case "stroke-dashoffset":
		s.dashOffset = s.length(value, s.diagonal())
	case "stroke-dasharray":
		s.dashes = r.lengths(s, value, s.diagonal())
	case "stroke-linecap":
		s.lineCap = value
	case "stroke-linejoin":
		s.lineJoin = value
	case "vector-effect":
		s.strokeIsFixed = value == "non-scaling-stroke"
	case "marker":
		s.markers = [3]*element{r.follow(value), r.follow(value), r.follow(value)}
	case "marker-start", "marker-mid", "marker-end":
		s.markers[slices.Index([]string{"marker-start", "marker-mid", "marker-end"}, name)] = r.follow(value)
	case "image-rendering":
		s.isPixelated = value == "pixelated" || value == "crisp-edges" || value == "optimizeSpeed"
	default:
		s.setTextProperty(name, value)
	}
}

// paintValue returns a fill or a stroke. As in a browser, a mistake leaves the one that was there.
func (r *renderer) paintValue(s *style, value, before string) string {
	switch {
	case value == "context-fill":
		return s.contextFill
	case value == "context-stroke":
		return s.contextStroke
	case value == "none" || strings.HasPrefix(value, "url("):
		return value
	}
	if _, ok := r.parseColor(value, s.color); !ok {
		r.omit("the colour " + value)
		return before
	}
	return value
}

func (s *style) setTextProperty(name, value string) {
	switch name {
	case "text-anchor":
		s.anchor = value
	case "dominant-baseline", "alignment-baseline":
		s.baseline = value
	case "letter-spacing":
		s.letterSpacing = s.length(value, s.fontSize)
	case "word-spacing":
		s.wordSpacing = s.length(value, s.fontSize)
	case "text-decoration", "text-decoration-line":
		s.decoration, _, _ = strings.Cut(value, " ")
	case "text-shadow":
		s.textShadow = strings.TrimSuffix(value, "none")
	case "direction":
		s.isRightToLeft = value == "rtl"
	case "writing-mode":
		s.isVertical = strings.HasPrefix(value, "tb") || strings.HasPrefix(value, "vertical")
	case "text-transform":
		s.letterCase = value
	case "space", "white-space":
		s.keepsSpaces = value == "preserve" || value == "pre" || value == "pre-wrap"
	}
}

func (s *style) setFontPart(name, value string, parentSize float64) {
	if value == "" || value == "inherit" {
		return
	}
	switch name {
	case "font-family":
		s.family = familyOf(value)
	case "font-weight":
		s.bold = strings.HasPrefix(strings.ToLower(value), "bold") || s.length(value, 0) >= 600
	case "font-style":
		s.italic = value != "normal"
	case "font-size":
		named := []string{"xx-small", "x-small", "small", "medium", "large", "x-large", "xx-large"}
		parent := style{fontSize: parentSize}
		switch i := slices.Index(named, value); {
		case i >= 0:
			s.fontSize = []float64{9, 10, 13, 16, 18, 24, 32}[i]
		case value == "smaller":
			s.fontSize = parentSize / 1.2
		case value == "larger":
			s.fontSize = parentSize * 1.2
		case value[0] <= '9' || strings.HasPrefix(value, "calc("):
			s.fontSize = max(0, parent.length(value, parentSize))
		}
	}
}

// fontShorthand matches the keywords, the size and the families of the property font.
var fontShorthand = regexp.MustCompile(`^(.*?)([\d.]+(?:[a-z]+|%))(?:\s*/\s*\S+)?\s*(.*)`)

func (s *style) setFont(value string, parentSize float64) {
	const longest = 1 << 10
	parts := fontShorthand.FindStringSubmatch(value[:min(len(value), longest)])
	if parts == nil {
		return
	}
	s.bold, s.italic = false, false
	for word := range strings.FieldsSeq(parts[1]) {
		if word == "italic" || word == "oblique" {
			s.italic = true
		} else if !s.bold {
			s.setFontPart("font-weight", word, parentSize)
		}
	}
	s.setFontPart("font-size", parts[2], parentSize)
	s.setFontPart("font-family", parts[3], parentSize)
}
