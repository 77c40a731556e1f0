package svg

import (
	"cmp"
	"math"
	"sort"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// run is the part of a text that one element holds.
type run struct {
	style style
	// rise is how far baseline-shift lifts it.
	rise float64
	// track is the path of the textPath around it, if any.
	track *track
	// length is the value of textLength. The letters are moved apart to reach it, or stretched.
	length    float64
	stretches bool
}

// letter is a character with its place.
type letter struct {
	character rune
	run       *run
	// given has the values of the attributes in placements, and isGiven says which of them it has.
	given   [len(placements)]float64
	isGiven [len(placements)]bool

	glyph   glyph
	at      point
	advance float64
	// width scales the glyph across, and level is as in bidi.go.
	width float64
	level int
}

var placements = [...]string{"x", "y", "dx", "dy", "rotate"}

// These are the indexes of placements.
const (
	placeX = iota
	placeY
	placeDX
	placeDY
	placeRotate
)

const letterSize = 256

func (r *renderer) drawText(e *element, s style, m matrix) {
	if s.isVertical {
		m, s.baseline = m.times(rotation(math.Pi/2)), cmp.Or(s.baseline, "central")
	}
	letters := r.collect(nil, e, &run{style: s}, m)
	held := letterSize * len(letters)
	letters = r.joinArabic(letters)
	if n := len(letters) - 1; n >= 0 && letters[n].character == ' ' && !letters[n].run.style.keepsSpaces {
		letters = letters[:n]
	}
	r.layOut(letters)
	extent := nowhere
	for _, l := range letters {
		size := l.run.style.fontSize
		extent.add(l.at.minus(point{0, 0.9 * size}))
		extent.add(l.at.plus(point{l.advance, 0.2 * size}))
	}
	if r.bounds != nil && extent.hasArea() {
		extent.outline().extend(r.bounds, m)
	}
	for len(letters) > 0 {
		p, current := r.newPen(m), letters[0].run
		for ; len(letters) > 0 && letters[0].run == current; letters = letters[1:] {
			r.traceLetter(p, &letters[0])
		}
		current.style.fillsEvenOdd = false
		r.paintPath(p.path, &current.style, m, extent)
		p.release()
	}
	r.hold(-held)
}

// collect appends the characters within an element, with white space collapsed.
func (r *renderer) collect(letters []letter, e *element, current *run, m matrix) []letter {
	first := len(letters)
	for _, child := range e.children {
		if r.work(10); child.name == "" {
			letters = r.appendLetters(letters, child.text, current)
		} else if inner := r.runOf(child, current, m); inner != nil {
			letters = r.collect(letters, child, inner, m)
		}
	}
	s := &current.style
	if length := e.attribute("textlength"); length != "" {
		current.length = s.length(length, s.viewport.x)
		current.stretches = e.attribute("lengthadjust") == "spacingAndGlyphs"
	}
	for which, name := range placements {
		values, sign := r.lengths(s, e.attribute(name), [2]float64{s.viewport.x, s.viewport.y}[which%2]), 1.0
		if s.isVertical && which != placeRotate { // The text is laid out in axes that are turned by a quarter.
			which, sign = which^1, float64(which%2*2-1)
		}
		for i := 0; len(values) > 0 && first+i < len(letters) && (i < len(values) || which == placeRotate); i++ {
			if l := &letters[first+i]; !l.isGiven[which] {
				l.given[which], l.isGiven[which] = sign*values[min(i, len(values)-1)], true
			}
		}
	}
	return letters
}

// runOf returns nil for an element that adds no text.
func (r *renderer) runOf(e *element, outer *run, m matrix) *run {
	if e.name != "tspan" && e.name != "textpath" && e.name != "a" || r.get(e, "display") == "none" {
		return nil
	}
	inner := &run{style: r.styleOf(e, outer.style), rise: outer.rise, track: outer.track}
	opacity := fraction(r.get(e, "opacity"), 1)
	inner.style.fillOpacity *= opacity
	inner.style.strokeOpacity *= opacity
	shift := r.get(e, "baseline-shift")
	shift = cmp.Or(map[string]string{"super": "35%", "sub": "-20%"}[shift], shift)
	inner.rise += inner.style.length(shift, outer.style.fontSize)
	if e.name == "textpath" {
		if inner.track = r.trackOf(e, &inner.style, m); inner.track == nil {
			return nil
		}
	}
	return inner
}

func (r *renderer) appendLetters(letters []letter, text string, current *run) []letter {
	if len(text) <= longestExpression { // The fonts cannot place an accent that comes apart from its letter.
		text = norm.NFC.String(text)
	}
	r.hold(letterSize * len(text))
	before := len(letters)
	for _, c := range text {
		r.work(50)
		startsWord := len(letters) == 0 || letters[len(letters)-1].character == ' '
		switch {
		case c == ' ' || c == '\t' || c == '\n' || c == '\r':
			if c = ' '; !current.style.keepsSpaces && startsWord {
				continue
			}
		case c > 0xff && unicode.In(c, unicode.Cf, unicode.Variation_Selector):
			continue
		case current.style.letterCase == "uppercase", current.style.letterCase == "capitalize" && startsWord:
			c = unicode.ToUpper(c)
		case current.style.letterCase == "lowercase":
			c = unicode.ToLower(c)
		}
		letters = append(letters, letter{character: c, run: current})
	}
	r.hold(letterSize * (len(letters) - before - len(text)))
	return letters
}

// layOut places the letters. Each absolute position starts a chunk, which is aligned as a whole.
func (r *renderer) layOut(letters []letter) {
	var at point
	chunk := 0
	for i := range letters {
		r.work(200)
		l, s := &letters[i], &letters[i].run.style
		var found bool
		if l.glyph, found = r.glyphFor(l.character, s); !found {
			r.omit("characters that the fonts lack, such as Chinese and emoji, which show as boxes")
		}
		changesTrack := i > 0 && l.run.track != letters[i-1].run.track
		if l.isGiven[placeX] || l.isGiven[placeY] || changesTrack {
			r.align(letters[chunk:i])
			chunk = i
		} else if i > 0 {
			at.x += r.typefaces.kerning(letters[i-1].glyph, l.glyph) * s.fontSize
		}
		if changesTrack {
			at = point{}
		}
		if l.isGiven[placeX] {
			at.x = l.given[placeX]
		}
		if l.isGiven[placeY] && l.run.track == nil {
			at.y = l.given[placeY]
		}
		at = at.plus(point{l.given[placeDX], l.given[placeDY]})
		l.at = point{at.x, at.y + s.baselineDrop() - l.run.rise}
		if l.width = 1; s.family == serif {
			l.width = 0.9
		}
		if l.advance = r.typefaces.advance(l.glyph)*s.fontSize*l.width + s.letterSpacing; l.character == ' ' {
			l.advance += s.wordSpacing
		}
		at.x += l.advance
	}
	r.align(letters[chunk:])
}

func (r *renderer) align(chunk []letter) {
	if len(chunk) == 0 {
		return
	}
	first, start := chunk[0].run, chunk[0].at.x
	r.reorder(chunk)
	end := chunk[len(chunk)-1]
	natural := end.at.x + end.advance - start
	length, stretch, gap := natural, 1.0, 0.0
	switch {
	case first.length <= 0 || natural <= 0:
	case first.stretches:
		length, stretch = first.length, first.length/natural
	case len(chunk) > 1:
		length, gap = first.length, (first.length-natural)/float64(len(chunk)-1)
	}
	var shift float64
	if anchor := first.style.anchor; anchor == "middle" {
		shift = length / 2
	} else if (anchor == "end") != first.style.isRightToLeft {
		shift = length
	}
	for i := range chunk {
		l := &chunk[i]
		l.at.x = start - shift + (l.at.x-start)*stretch + float64(i)*gap
		l.advance, l.width = l.advance*stretch, l.width*stretch
	}
}

func (r *renderer) traceLetter(p *pen, l *letter) {
	r.work(500)
	s, place := &l.run.style, translation(l.at.x, l.at.y)
	if track := l.run.track; track != nil {
		middle, ok := track.frameAt(l.at.x + l.advance/2)
		if !ok {
			return
		}
		place = middle.times(translation(-l.advance/2, l.at.y))
	}
	place = place.times(rotation(l.given[placeRotate] * math.Pi / 180)).times(scaling(s.fontSize, s.fontSize))
	if s.decoration == "underline" || s.decoration == "line-through" {
		const thickness = 0.07
		top := map[string]float64{"underline": 0.1, "line-through": -0.3}[s.decoration]
		for i, corner := range rect(0, top, l.advance/s.fontSize, thickness)[0].points {
			if i == 0 {
				p.moveTo(place.apply(corner))
			}
			p.lineTo(place.apply(corner))
		}
		p.close()
	}
	if s.italic {
		const slant = -0.21
		place = place.times(matrix{a: 1, c: slant, d: 1})
	}
	place = place.times(scaling(l.width, 1))
	if r.typefaces.trace(p, l.glyph, place); l.glyph.thickens {
		const extraWidth = 0.05
		r.typefaces.trace(p, l.glyph, place.times(translation(extraWidth, 0)))
	}
}

// track is a path along which text runs.
type track struct {
	segments []trackSegment
	// start is where the text begins, as a distance along the path.
	start float64
}

type trackSegment struct {
	from, direction point
	// begins and ends are distances along the path.
	begins, ends float64
}

func (r *renderer) trackOf(e *element, s *style, m matrix) *track {
	shape := r.follow(e.attribute("href"))
	if shape == nil {
		return nil
	}
	const segmentSize = 96
	p, moved := r.newPen(m), r.transform(r.get(shape, "transform"), s)
	r.outline(p, shape, s)
	var t track
	var length float64
	for _, line := range p.path {
		r.hold(segmentSize * len(line.points))
		for i, to := range line.points[1:] {
			from := moved.apply(line.points[i])
			step := moved.apply(to).minus(from)
			t.segments = append(t.segments, trackSegment{from, step.unit(), length, length + step.length()})
			length += step.length()
		}
	}
	p.release()
	t.start = s.length(e.attribute("startoffset"), length)
	return &t
}

// frameAt returns the transform to a place along the track, unless that is past either end.
func (t *track) frameAt(distance float64) (_ matrix, ok bool) {
	distance += t.start
	i := sort.Search(len(t.segments), func(i int) bool { return t.segments[i].ends > distance })
	if distance < 0 || i == len(t.segments) {
		return identity, false
	}
	s := t.segments[i]
	at := s.from.plus(s.direction.times(distance - s.begins))
	return translation(at.x, at.y).times(rotation(s.direction.angle())), true
}
