package segment

import (
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/job"
	"golang.org/x/text/unicode/norm"
)

func isCJK(r rune) bool {
	isSoundMark := r == 'ー' || r == 'ｰ' || r == 'ﾞ' || r == 'ﾟ'
	// The two planes of ideographs have some that are newer than Go's tables.
	return isSoundMark || r>>17 == 1 || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func isKatakana(r rune) bool { return r >= 'ァ' && r <= 'ヾ' && r != '・' }

// normalize returns a text in the form NFKC, and for each of its characters the place in the original that it came
// from.
func normalize(text []rune) (normalized []rune, origins []int) {
	place := 0
	for rest := string(text); rest != ""; {
		size := norm.NFKC.NextBoundaryInString(rest, true)
		for _, r := range norm.NFKC.String(rest[:size]) {
			normalized, origins = append(normalized, r), append(origins, place)
		}
		place, rest = place+utf8.RuneCountInString(rest[:size]), rest[size:]
	}
	return normalized, origins
}

// cjkCandidates returns the words with which a text begins: those of the dictionary, and the first character alone.
func cjkCandidates(text []rune) []match {
	const highestCost = math.MaxUint8
	found := cjkWords().matches(text)
	if len(found) == 0 || found[0].length != 1 {
		found = append(found, match{1, highestCost})
	}
	return found
}

// divideCJK returns the boundaries between the words of a text, in the division whose words cost least in all.
func divideCJK(original []rune, meter Meter) (boundaries []int, err error) {
	if err := meter(lookupSteps * int64(len(original))); err != nil {
		return nil, err
	}
	text, origins := normalize(original)
	// best has, for each place, the length of the last word on the cheapest way there, and the cost of that way.
	best := make([]match, len(text)+1)
	for at := range text {
		if err := meter(lookupSteps); err != nil {
			return nil, err
		}
		// Node guesses at foreign words by rules that no standard or data file gives.
		if at > 0 && isKatakana(text[at-1]) && isKatakana(text[at]) {
			return nil, job.Errorf(job.CodeUnsupported, "Intl.Segmenter with words in katakana")
		}
		for _, word := range cjkCandidates(text[at:]) {
			if end := &best[at+word.length]; end.length == 0 || best[at].cost+word.cost < end.cost {
				*end = match{word.length, best[at].cost + word.cost}
			}
		}
	}
	for at := len(text); at > 0; {
		at -= best[at].length
		if origins[at] > 0 {
			boundaries = append(boundaries, origins[at])
		}
	}
	slices.Reverse(boundaries)
	return slices.Compact(boundaries), nil
}
