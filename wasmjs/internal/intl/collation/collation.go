// Package collation compares texts in the order of a locale, by the Unicode Collation Algorithm (Unicode Technical
// Standard 10) with CLDR's tailorings. Its tables come from the ICU release that Node has, so the order is Node's.
//
// A text is normalized, and mapped to collation elements by the locale's tailoring or else by the root order. Two lists
// of elements are compared by their primary weights, then by their secondary ones, and then by their tertiary ones.
package collation

import (
	"cmp"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
)

// Settings are the options of an Intl.Collator.
type Settings struct {
	Locale string `json:"locale"`
	// Type is a collation such as "phonebk" or "search". The locale's usual one stands in for one that it lacks.
	Type string `json:"type"`
	// Sensitivity is "base", "accent", "case" or "variant".
	Sensitivity string `json:"sensitivity"`
	// CaseFirst is "upper", "lower" or "false".
	CaseFirst         string `json:"caseFirst"`
	Numeric           bool   `json:"numeric"`
	IgnorePunctuation bool   `json:"ignorePunctuation"`
}

// mergeSeparator is the primary weight of U+FFFE, which joins fields that are to be compared one after the other.
const mergeSeparator = 1

// Collator compares texts. It must not be shared between goroutines.
type Collator struct {
	Settings
	root      *rootOrder
	tailoring *order
	// backwards tells that the last accent weighs most, as in Canadian French.
	backwards bool
	// ascii has the primary weight of each ASCII character that has exactly one, whatever its neighbours are.
	ascii [128]uint32

	normalized []rune
	elements   [2][]element
}

// New returns a collator.
func New(settings Settings) *Collator {
	describe := func(kind string) string { return tables.Collations.Get(settings.Locale, kind) }
	row := tables.Columns(describe(settings.Type), 4)
	if row[3] == "" {
		row = tables.Columns(cmp.Or(describe(describe("default")), describe("standard")), 4)
	}
	c := &Collator{Settings: settings, root: root(), tailoring: tailoring(row[0]), backwards: row[3] == "true"}
	for r := range rune(len(c.ascii)) {
		elements := c.weigh(0, []rune{r}, 0)
		if _, found := c.find(r); len(elements) == 1 && !found.inContext {
			c.ascii[r] = elements[0].primary
		}
	}
	return c
}

// weigh returns the elements of a text from a place on, in the buffer of one side of the comparison.
func (c *Collator) weigh(side int, text []rune, start int) []element {
	const longestPrefix = 4
	c.normalized = c.root.appendNFD(c.normalized[:0], text[max(0, start-longestPrefix):start])
	prefix := len(c.normalized)
	c.normalized = c.root.appendNFD(c.normalized, text[start:])
	c.elements[side] = c.appendElements(c.elements[side][:0], c.normalized, prefix)
	if c.IgnorePunctuation {
		return c.dropPunctuation(c.elements[side])
	}
	return c.elements[side]
}

// dependsOnPrevious reports whether the character at a place can be weighed together with the one before.
func (c *Collator) dependsOnPrevious(text []rune, at int) bool {
	if at == len(text) {
		return false
	}
	r := text[at]
	if decomposed := c.root.decompositions[r]; decomposed != nil {
		r = decomposed[0]
	}
	// In a tailored order, ICU overlooks that digits other than ASCII ones can be in the middle of a number.
	inNumber := c.Numeric && c.digit(r) >= 0 && (r <= '9' || len(c.tailoring.elements) == 0)
	isSecondUnit := r >= 0xdc00 && r <= 0xdfff
	return inNumber || isSecondUnit || c.root.continuing[firstUnit(r)] || c.tailoring.continuing[firstUnit(r)]
}

// sharedStart returns the length of the start of two texts that has no bearing on their order.
func (c *Collator) sharedStart(a, b []rune) (size int) {
	for size < min(len(a), len(b)) && a[size] == b[size] {
		size++
	}
	for size > 0 && (c.dependsOnPrevious(a, size) || c.dependsOnPrevious(b, size)) {
		size--
	}
	return size
}

// CompareASCII settles most comparisons quickly, by the first letters that differ. It returns zero if it cannot.
func (c *Collator) CompareASCII(a, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i]|b[i] >= 0x80 {
			break
		}
		x, y := c.ascii[a[i]], c.ascii[b[i]]
		if x == 0 || y == 0 {
			break
		}
		if x != y {
			return cmp.Compare(x, y)
		}
	}
	return 0
}

// MostMemoryPerByte bounds the memory that [Collator.Compare] needs for each byte of UTF-8. One Arabic ligature of
// three bytes has 18 elements.
const MostMemoryPerByte = 64

// Compare returns -1, 0 or 1 as a comes before b, with it, or after it. The texts may hold lone surrogates.
func (c *Collator) Compare(a, b []rune) int {
	const mostKept = 1024
	start := c.sharedStart(a, b)
	x, y := c.weigh(0, a, start), c.weigh(1, b, start)
	if cap(x)+cap(y)+cap(c.normalized) > mostKept {
		c.normalized, c.elements = nil, [2][]element{}
	}
	if order := compareLevel(x, y, primaryOf); order != 0 || c.Sensitivity == "base" {
		return order
	}
	if c.Sensitivity == "case" {
		return compareLevel(x, y, c.caseOf)
	}
	if c.backwards {
		reverseAccents(x)
		reverseAccents(y)
	}
	if order := compareLevel(x, y, secondaryOf); order != 0 || c.Sensitivity == "accent" {
		return order
	}
	return compareLevel(x, y, c.tertiaryOf)
}

// compareLevel compares the weights of one level, less those that are zero.
func compareLevel(x, y []element, weight func(element) uint32) int {
	for {
		var a, b uint32
		for ; a == 0 && len(x) > 0; x = x[1:] {
			a = weight(x[0])
		}
		for ; b == 0 && len(y) > 0; y = y[1:] {
			b = weight(y[0])
		}
		if a != b || a == 0 {
			return cmp.Compare(a, b)
		}
	}
}

func primaryOf(e element) uint32 { return e.primary }

func secondaryOf(e element) uint32 { return uint32(e.secondary) }

// caseOf weighs the case of a letter alone: small, mixed or capital.
func (c *Collator) caseOf(e element) uint32 {
	switch {
	case e.primary == 0 || e.tertiary == 0:
		return 0
	case c.CaseFirst == "upper":
		return 4 - uint32(e.tertiary>>14)
	}
	return 1 + uint32(e.tertiary>>14)
}

func (c *Collator) tertiaryOf(e element) uint32 {
	const caseBits, separatorWeight = 0xc000, 0x100
	switch {
	case c.CaseFirst != "upper" && c.CaseFirst != "lower":
		return uint32(e.tertiary &^ caseBits)
	case c.CaseFirst == "lower" || e.tertiary <= separatorWeight:
		return uint32(e.tertiary)
	case e.secondary == 0:
		return uint32(e.tertiary) + 0x4000 // An element with only a tertiary weight stays after all others.
	}
	return uint32(e.tertiary ^ caseBits)
}

// reverseAccents reverses the secondary weights within each field, and leaves the other weights in place.
func reverseAccents(elements []element) {
	for len(elements) > 0 {
		size := slices.IndexFunc(elements, func(e element) bool { return e.primary == mergeSeparator })
		if size < 0 {
			size = len(elements)
		}
		for i, j := 0, size-1; i < j; i, j = i+1, j-1 {
			elements[i].secondary, elements[j].secondary = elements[j].secondary, elements[i].secondary
		}
		elements = elements[min(size+1, len(elements)):]
	}
}
