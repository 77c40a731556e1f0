package intl

import (
	"cmp"
	_ "embed"
	"strings"
	"sync"
	"unicode"
)

// tailoring is how a locale's order is made from one of the library's tables. collation.txt
// describes the fields.
type tailoring struct {
	isRoot    bool
	searching bool
	table     string
	script    *unicode.RangeTable
	backwards bool
	speller   *strings.Replacer
	trusted   string
	doubtful  string
}

// collationFacts stay out of the library, whose sections have the same names.
//
//go:embed collation.txt
var collationFacts string

var orders = sync.OnceValue(func() map[string]*section { return parseFacts(collationFacts) })

// findOrder gives the facts of the closest locale that has the variant, which is empty or such as "/phonebk".
func findOrder(locale, variant string) (*section, bool) {
	for {
		if found, ok := orders()[locale+variant]; ok {
			return found, true
		}
		end := strings.LastIndexByte(locale, '-')
		if _, hasOwnOrder := orders()[locale]; hasOwnOrder || end < 0 {
			return nil, false
		}
		locale = locale[:end]
	}
}

func newTailoring(locale string, order *section) tailoring {
	lang, _, _ := strings.Cut(locale, "-")
	facts := order.facts
	return tailoring{
		isRoot: order == orders()["root"], table: cmp.Or(facts["table"], lang), script: unicode.Scripts[facts["script"]],
		backwards: facts["accents"] == "backwards", speller: spellers()[order](),
		trusted: facts["trusted"], doubtful: facts["doubtful"],
	}
}

// separator has no weight, but keeps its neighbours from forming one letter.
const separator rune = 0

// heavy is the first of some characters that outweigh every letter, but for those of the Chinese table.
const heavy = '\U0010FF00'

// scriptMark is what must precede a letter for the locale's own script to come before the others.
func (t *tailoring) scriptMark(r rune) string {
	if t.script == nil || !unicode.IsLetter(r) {
		return ""
	}
	switch own := unicode.Is(t.script, r); {
	case own && t.script == unicode.Han:
		return "9" + string(heavy)
	case !own && t.script != unicode.Han:
		return string(heavy)
	}
	return ""
}

// emojiAnchor is a box drawing, which like emoji comes between punctuation and currencies.
const emojiAnchor = '\u2560'

// emojiRank gives the place of an emoji among the others, or -1. The library knows only the oldest.
func emojiRank(r rune) rune {
	rank := rune(0)
	for _, run := range [...][2]rune{
		{0x2600, 0x262f}, {0x2638, 0x2667}, {0x2690, 0x26fd}, {0x1f1e6, 0x1f1ff}, {0x2701, 0x2767}, {0x2b50, 0x2b55},
		{0x1f300, 0x1f5ff}, {0x1f90c, 0x1f9ff}, {0x1fa70, 0x1faf8}, {0x1f600, 0x1f6fc}, {0x1f7e0, 0x1f7f0},
	} {
		if run[0] <= r && r <= run[1] {
			return rank + r - run[0]
		}
		rank += run[1] - run[0] + 1
	}
	return -1
}
