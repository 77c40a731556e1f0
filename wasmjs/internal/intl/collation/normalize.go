package collation

import (
	"cmp"
	"slices"
)

// normalizer puts text into Unicode's form NFD. It has its own tables because those of golang.org/x/text follow the
// Unicode version of the Go release, and not that of the collation data.
type normalizer struct {
	decompositions map[rune][]rune
	// classes ranks the combining marks by their canonical combining class. Other characters have zero.
	classes map[rune]int32
}

func newNormalizer(decompositions, classes []int32) normalizer {
	n := normalizer{map[rune][]rune{}, map[rune]int32{}}
	for len(decompositions) > 0 {
		composed := decompositions[0]
		n.decompositions[composed], decompositions = cutText(decompositions[1:])
	}
	for pair := range slices.Chunk(classes, 2) {
		n.classes[pair[0]] = pair[1]
	}
	return n
}

func (n *normalizer) class(r rune) int32 {
	if r < 0x300 {
		return 0
	}
	return n.classes[r]
}

// appendNFD appends the normalized form of a text.
func (n *normalizer) appendNFD(out, text []rune) []rune {
	const firstSyllable, lastSyllable, vowels, finals = 0xac00, 0xd7a3, 21, 28
	for _, r := range text {
		switch {
		case r < 0xc0:
			out = append(out, r)
		case r >= firstSyllable && r <= lastSyllable:
			r -= firstSyllable
			out = append(out, 0x1100+r/finals/vowels, 0x1161+r/finals%vowels)
			if r%finals != 0 {
				out = append(out, 0x11a7+r%finals)
			}
		case n.decompositions[r] != nil:
			out = append(out, n.decompositions[r]...)
		default:
			out = append(out, r)
		}
	}
	for start := 0; start < len(out); start++ {
		end := start
		for end < len(out) && n.class(out[end]) != 0 {
			end++
		}
		if end-start > 1 {
			slices.SortStableFunc(out[start:end], func(a, b rune) int { return cmp.Compare(n.class(a), n.class(b)) })
		}
		start = end
	}
	return out
}
