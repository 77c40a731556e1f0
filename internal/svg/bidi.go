package svg

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"
)

// Labels need only the common part of writing from right to left: the order of words, numbers and brackets, and the
// joined forms of Arabic letters, which Unicode has as characters of their own.

func classOf(c rune) bidi.Class {
	properties, _ := bidi.LookupRune(c)
	return properties.Class()
}

func isRightToLeft(l letter) bool {
	return l.character > 0xff && (classOf(l.character) == bidi.R || classOf(l.character) == bidi.AL)
}

// arabicForms maps a letter, or lam and alef, to its forms: alone, final, and if it has them initial and medial.
var arabicForms = sync.OnceValue(func() map[string][]rune {
	forms := map[string][]rune{}
	for _, block := range [][2]rune{{0xfb50, 0xfbb1}, {0xfbfc, 0xfbff}, {0xfe81, 0xfefc}} {
		for c := block[0]; c <= block[1]; c++ {
			plain := norm.NFKC.String(string(c))
			forms[plain] = append(forms[plain], c)
		}
	}
	return forms
})

// joinArabic gives each letter the form for its place in its word. It drops vowel marks, which it could not position.
func (r *renderer) joinArabic(letters []letter) []letter {
	joined := letters[:0]
	var before []rune // the forms of the letter before
	for _, l := range letters {
		r.work(50)
		var forms []rune
		if isArabic := l.character >= 0x600 && l.character < 0x700; isArabic && unicode.Is(unicode.Mn, l.character) {
			continue
		} else if isArabic {
			forms = arabicForms()[string(l.character)]
		}
		if forms != nil && len(before) == 4 {
			previous := &joined[len(joined)-1]
			form := slices.Index(before, previous.character)
			if ligature := arabicForms()[norm.NFKC.String(string(before[0]))+string(l.character)]; ligature != nil {
				previous.character, before = ligature[form], nil
				continue
			}
			previous.character, l.character = before[form+2], forms[1]
		} else if forms != nil {
			l.character = forms[0]
		}
		joined, before = append(joined, l), forms
	}
	return joined
}

// The levels of Unicode's bidirectional algorithm that a label can have. Odd ones run from right to left.
const (
	levelUnknown = -1
	levelRTL     = 1
	levelInRTL   = 2
)

// setLevels says which way each letter of a chunk runs, and mirrors the brackets that run from right to left.
func (r *renderer) setLevels(chunk []letter) {
	base := 0
	if chunk[0].run.style.isRightToLeft {
		base = levelRTL
	}
	// leans is 1 where a letter counts as right-to-left for the spaces and punctuation beside it.
	leans, strong := make([]int, len(chunk)), base
	isDigit := func(i int) bool { return i >= 0 && i < len(chunk) && unicode.IsDigit(chunk[i].character) }
	for i := range chunk {
		r.work(100)
		l := &chunk[i]
		switch class := classOf(l.character); {
		case isRightToLeft(*l):
			l.level, strong = levelRTL, 1
		case class == bidi.L:
			l.level, strong = levelInRTL*base, 0
		case isDigit(i), class == bidi.ET && (isDigit(i-1) || isDigit(i+1)),
			(class == bidi.CS || class == bidi.ES) && isDigit(i-1) && isDigit(i+1):
			l.level = levelInRTL * max(base, strong)
		default:
			l.level = levelUnknown
		}
		leans[i] = strong
	}
	const brackets = "()[]{}"
	after, opened := base, base
	for i := len(chunk) - 1; i >= 0; i-- {
		if chunk[i].level != levelUnknown {
			after = leans[i]
		} else if leans[i] != after {
			leans[i] = base
		}
	}
	for i := range chunk {
		l, bracket := &chunk[i], strings.IndexRune(brackets, chunk[i].character)
		if bracket%2 == 0 {
			opened = leans[i]
		} else if bracket > 0 {
			leans[i] = opened
		}
		if l.level == levelUnknown {
			l.level = [2]int{levelInRTL * base, levelRTL}[leans[i]]
		}
		if bracket >= 0 && l.level == levelRTL {
			l.glyph, _ = r.glyphFor(rune(brackets[bracket^1]), &l.run.style)
		}
	}
}

// reorder puts a chunk's letters in the order in which they are seen.
func (r *renderer) reorder(chunk []letter) {
	if !chunk[0].run.style.isRightToLeft && !slices.ContainsFunc(chunk, isRightToLeft) {
		return
	}
	r.setLevels(chunk)
	x := chunk[0].at.x
	for level := levelInRTL; level >= levelRTL; level-- {
		for start, end := 0, 0; start < len(chunk); start = end + 1 {
			for end = start; end < len(chunk) && chunk[end].level >= level; end++ {
				r.work(50)
			}
			slices.Reverse(chunk[start:end])
		}
	}
	for i := range chunk {
		chunk[i].at.x, x = x, x+chunk[i].advance
	}
}
