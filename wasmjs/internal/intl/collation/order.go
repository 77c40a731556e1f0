package collation

import (
	"cmp"
	"slices"
	"sync"
	"unicode/utf16"

	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
)

// element is a collation element. Its primary weight tells letters apart, the secondary one accents, and the tertiary
// one variants. The top two bits of the tertiary weight give the letter's case.
type element struct {
	primary             uint32
	secondary, tertiary uint16
}

// commonWeight is the secondary and tertiary weight of a plain small letter.
const commonWeight = 0x500

// span is a run of an order's elements. In the index of an order, the zero value means that there is no mapping.
type span struct {
	start  uint32
	length uint8
	mapped bool
	// inContext tells that the character has other mappings, which depend on its neighbours.
	inContext bool
}

// contextual is a mapping that applies only after a prefix, or that takes in the characters that follow.
type contextual struct {
	before, after []rune
	elements      span
}

// order is the root order, or what a locale changes in it.
type order struct {
	elements []element
	index    map[rune]*[256]span
	// contexts lists the longest prefixes first, and for each prefix the longest contractions first.
	contexts map[rune][]contextual
	// continuing has the [firstUnit] of each character that can continue a contraction, and in the root order also of
	// each combining mark.
	continuing map[rune]bool
	// scriptRuns has pairs of a primary weight and the place of the weights from there on.
	scriptRuns []int32
}

// firstUnit returns the first UTF-16 code unit of a character, which is all that ICU looks at to tell whether two texts
// can be compared from that character on.
func firstUnit(r rune) rune {
	if r > 0xffff {
		r, _ = utf16.EncodeRune(r)
	}
	return r
}

func (o *order) find(r rune) span {
	if page := o.index[r>>8]; page != nil {
		return page[r&0xff]
	}
	return span{}
}

// cutText takes a count, and that many code points, from the start of a list.
func cutText(list []int32) (text, rest []rune) {
	return slices.Clone(list[1 : 1+list[0]]), list[1+list[0]:]
}

// readOrder reads the first five lists of an order's file: the gaps between the code points of its mappings; for each
// mapping its number of elements, its prefix and its contraction; the gaps between the primary weights of all elements;
// their secondary weights; and their tertiary weights.
func readOrder(file *tables.Lists) *order {
	points, shapes, primaries, secondaries, tertiaries := file.NextSums(), file.Next(), file.NextSums(), file.Next(),
		file.Next()
	o := &order{
		elements: make([]element, len(primaries)), index: map[rune]*[256]span{}, contexts: map[rune][]contextual{},
		continuing: map[rune]bool{},
	}
	for i, primary := range primaries {
		o.elements[i] = element{uint32(primary), uint16(secondaries[i]), uint16(tertiaries[i])}
	}
	start := uint32(0)
	for _, point := range points {
		next := contextual{elements: span{start: start, length: uint8(shapes[0]), mapped: true}}
		start += uint32(shapes[0])
		next.before, shapes = cutText(shapes[1:])
		next.after, shapes = cutText(shapes)
		o.add(point, next)
	}
	for _, list := range o.contexts {
		slices.SortFunc(list, func(a, b contextual) int {
			return cmp.Or(len(b.before)-len(a.before), len(b.after)-len(a.after))
		})
	}
	return o
}

func (o *order) add(point rune, mapping contextual) {
	page := o.index[point>>8]
	if page == nil {
		page = new([256]span)
		o.index[point>>8] = page
	}
	for _, r := range mapping.after {
		o.continuing[firstUnit(r)] = true
	}
	entry := &page[point&0xff]
	if len(mapping.before)+len(mapping.after) > 0 {
		entry.inContext, o.contexts[point] = true, append(o.contexts[point], mapping)
		return
	}
	mapping.elements.inContext = entry.inContext
	*entry = mapping.elements
}

// rootOrder is the order that all locales start from, with the character data that they share.
type rootOrder struct {
	*order
	normalizer
	// These are the first primary weights of symbols, of numbers in numeric order, and of unassigned code points.
	firstSymbol, numeric, unassigned uint32
	// zeros has the first of each run of ten decimal digits.
	zeros []rune
}

var root = sync.OnceValue(func() *rootOrder {
	file := tables.Lists(tables.Member("order/root"))
	o, landmarks, zeros := readOrder(&file), file.Next(), file.Next()
	n := newNormalizer(file.Next(), file.Next())
	for mark := range n.classes {
		o.continuing[firstUnit(mark)] = true
	}
	return &rootOrder{
		order: o, zeros: zeros, normalizer: n,
		firstSymbol: uint32(landmarks[0]), numeric: uint32(landmarks[1]), unassigned: uint32(landmarks[2]),
	}
})

// tailorings holds the orders that have been read, by name.
var tailorings sync.Map

func tailoring(name string) *order {
	if found, ok := tailorings.Load(name); ok {
		return found.(*order)
	}
	file := tables.Lists(tables.Member("order/" + name))
	o := readOrder(&file)
	o.scriptRuns = file.Next()
	tailorings.Store(name, o)
	return o
}
