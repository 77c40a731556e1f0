package svg

import (
	"math"
	"sort"
	"strings"
	"unicode"
)

// run is the part of a text that one element holds.
type run struct {
	style style
	// rise is how far baseline-shift lifts it.
	rise float64
	// track is the path of the textPath around it, if any.
	track *track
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
	letters := r.collect(nil, e, &run{style: s}, m)
	held := letterSize * len(letters)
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
	for which, name := range placements {
		values := r.lengths(s, e.attribute(name), [2]float64{s.viewport.x, s.viewport.y}[which%2])
		for i := 0; len(values) > 0 && first+i < len(letters) && (i < len(values) || which == placeRotate); i++ {
			if l := &letters[first+i]; !l.isGiven[which] {
				l.given[which], l.isGiven[which] = values[min(i, len(values)-1)], true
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
	shift := strings.NewReplacer("super", "35%", "sub", "-20%").Replace(r.get(e, "baseline-shift"))
	inner.rise += inner.style.length(shift, outer.style.fontSize)
	if e.name == "textpath" {
		if inner.track = r.trackOf(e, &inner.style, m); inner.track == nil {
			return nil
		}
	}
	return inner
}

func (r *renderer) appendLetters(letters []letter, text string, current *run) []letter {
	r.hold(letterSize * len(text))
	before := len(letters)
	for _, c := range text {
		r.work(50)
		switch {
		case c == ' ' || c == '\t' || c == '\n' || c == '\r':
			if c = ' '; !current.style.keepsSpaces && (len(letters) == 0 || letters[len(letters)-1].character == ' ') {
				continue
			}
		case c > 0xff && unicode.In(c, unicode.Cf, unicode.Variation_Selector):
			continue
		case c > 0xff && unicode.In(c, unicode.Arabic, unicode.Hebrew):
			r.omit("the order and joining of Arabic and Hebrew letters")
		case current.style.letterCase == "uppercase":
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
			align(letters[chunk:i])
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
		if l.advance = r.typefaces.advance(l.glyph)*s.fontSize + s.letterSpacing; l.character == ' ' {
			l.advance += s.wordSpacing
		}
		at.x += l.advance
	}
	align(letters[chunk:])
}

func align(chunk []letter) {
	if len(chunk) == 0 {
		return
	}
	end := chunk[len(chunk)-1]
	shift := end.at.x + end.advance - chunk[0].at.x
	switch chunk[0].run.style.anchor {
	case "middle":
		shift /= 2
	case "end":
	default:
		return
	}
	for i := range chunk {
		chunk[i].at.x -= shift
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
	r.typefaces.trace(p, l.glyph, place)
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
