package collation

import (
	"slices"
	"sort"
)

// consumed marks a combining mark that a contraction has taken from further on in a text.
const consumed rune = -1

// mostSkipped bounds the search for a contraction's next mark, which would otherwise take quadratic time on a long run
// of marks. Unicode's stream-safe format allows 30 in a row.
const mostSkipped = 256

// appendElements appends the collation elements of a normalized text from a place on. It may overwrite the text.
func (c *Collator) appendElements(out []element, text []rune, start int) []element {
	for i := start; i < len(text); {
		r := text[i]
		if r == consumed {
			i++
			continue
		}
		if c.Numeric && c.digit(r) >= 0 {
			out, i = c.appendNumber(out, text, i)
			continue
		}
		source, found := c.find(r)
		next := i + 1
		if found.inContext {
			found, next = c.match(source.contexts[r], text, i, found)
		}
		if !found.mapped {
			out = append(out, element{c.primary(c.root.unassigned) + uint32(r), commonWeight, commonWeight})
		}
		for _, e := range source.elements[found.start:][:found.length] {
			e.primary = c.primary(e.primary)
			out = append(out, e)
		}
		i = next
	}
	return out
}

func (c *Collator) find(r rune) (*order, span) {
	if found := c.tailoring.find(r); found != (span{}) {
		return c.tailoring, found
	}
	return c.root.order, c.root.find(r)
}

// primary returns the weight that is compared for a primary weight of the tables. Its top byte is the place of its
// script, and room is made for the unassigned code points, which have a weight each.
func (c *Collator) primary(weight uint32) uint32 {
	runs := c.tailoring.scriptRuns
	run := sort.Search(len(runs)/2, func(i int) bool { return uint32(runs[2*i]) > weight }) - 1
	if weight > c.root.unassigned {
		weight += 0x110000
	}
	return uint32(runs[2*run+1])<<24 | weight
}

// match finds the mapping for the character at text[at] in its context, and the place where the next one starts.
func (c *Collator) match(list []contextual, text []rune, at int, plain span) (span, int) {
	best := contextual{elements: plain}
	for _, m := range list {
		start, end := at-len(m.before), at+1+len(m.after)
		if start >= 0 && end <= len(text) && slices.Equal(text[start:at], m.before) &&
			slices.Equal(text[at+1:end], m.after) {
			best = m
			break
		}
	}

	// A contraction also takes in a later mark, unless a mark of the same class lies between.
	next, skipped := at+1+len(best.after), int32(0)
	for i := next; i < min(len(text), next+mostSkipped); i++ {
		if text[i] == consumed {
			continue
		}
		class := c.root.class(text[i])
		if class == 0 {
			break
		}
		longer := slices.IndexFunc(list, func(m contextual) bool {
			size := len(best.after)
			return len(m.after) == size+1 && m.after[size] == text[i] && slices.Equal(m.after[:size], best.after) &&
				slices.Equal(m.before, best.before)
		})
		if longer >= 0 && skipped < class {
			best, text[i] = list[longer], consumed
		} else {
			skipped = class
		}
	}
	return best.elements, next
}

// digit returns the value of a decimal digit of any script, or -1.
func (c *Collator) digit(r rune) rune {
	place, isZero := slices.BinarySearch(c.root.zeros, r)
	switch {
	case isZero:
		return 0
	case place > 0 && r-c.root.zeros[place-1] < 10:
		return r - c.root.zeros[place-1]
	}
	return -1
}

// appendNumber appends elements that order the digits from text[start] by their value, and returns where they end.
func (c *Collator) appendNumber(out []element, text []rune, start int) ([]element, int) {
	const mostDigits = 254 // ICU takes the rest for another number.
	for start+1 < len(text) && c.digit(text[start]) == 0 && c.digit(text[start+1]) >= 0 {
		start++
	}
	end := start
	for end < min(len(text), start+mostDigits) && c.digit(text[end]) >= 0 {
		end++
	}
	// What follows the first weight is only ever compared with the same part of another number.
	first := c.primary(c.root.numeric)
	out = append(out, element{first, commonWeight, commonWeight}, element{primary: first + uint32(end-start)})
	for _, r := range text[start:end] {
		out = append(out, element{primary: first + uint32(c.digit(r))})
	}
	return out, end
}

// dropPunctuation removes spaces and punctuation, along with their accents.
func (c *Collator) dropPunctuation(elements []element) []element {
	dropping := false
	return slices.DeleteFunc(elements, func(e element) bool {
		if e.primary != 0 {
			dropping = e.primary > mergeSeparator && e.primary < c.root.firstSymbol
		}
		return dropping
	})
}
