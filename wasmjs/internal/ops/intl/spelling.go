package intl

// Letters that the library ranks unlike Node are respelled, in decomposed text, as ones that it ranks as wanted.

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// spellers are built when first needed, and serve all jobs.
var spellers = sync.OnceValue(func() map[*section]func() *strings.Replacer {
	all := map[*section]func() *strings.Replacer{}
	for _, order := range orders() {
		all[order] = sync.OnceValue(func() *strings.Replacer { return newSpeller(order.facts) })
	}
	return all
})

// spellings has the replacement of each decomposed letter.
type spellings map[string]string

func newSpeller(facts map[string]string) *strings.Replacer {
	s := spellings{}
	for _, letter := range cmp.Or(facts["accented"], "ѓќїў") {
		head, tail := splitLetter(string(letter))
		s.add(head, tail, head, string(separator), false)
	}
	anyCase := facts["anyCase"] == "true"
	for _, group := range letterGroups(facts["follow"]) {
		for rank, letters := range group[1:] {
			equal := strings.Split(letters, "=")
			for _, letter := range equal {
				head, tail := splitLetter(letter)
				if len(equal) > 1 {
					head, tail = head+tail, ""
				}
				s.add(head, tail, group[0], string(heavy+1+rune(rank)), anyCase)
			}
		}
	}
	for _, group := range letterGroups(facts["variants"]) {
		for rank, letter := range group[1:] {
			accent := string([]rune(heavyAccents)[rank])
			s[norm.NFD.String(letter)] = s.of(group[0]) + accent
			if capital := strings.ToUpper(letter); capital != letter {
				s[norm.NFD.String(capital)] = s.of(strings.ToUpper(group[0])) + accent
			}
		}
	}
	s.addLongVowels(letterGroups(facts["lengthened"]))

	var pairs []string
	for _, letter := range slices.SortedFunc(maps.Keys(s), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, letter, s[letter])
	}
	return strings.NewReplacer(pairs...)
}

// heavyAccents outweigh the usual accents, each more than the one before.
const heavyAccents = "\u20d0\u20d1\u20d4\u20d5\u20d6"

// letterGroups reads groups of single characters, or of letters between commas.
func letterGroups(fact string) [][]string {
	var groups [][]string
	for group := range strings.FieldsSeq(fact) {
		between := ""
		if strings.Contains(group, ",") {
			between = ","
		}
		groups = append(groups, strings.Split(group, between))
	}
	return groups
}

func splitLetter(letter string) (head, tail string) {
	letter = norm.NFD.String(letter)
	_, size := utf8.DecodeRuneInString(letter)
	return letter[:size], letter[size:]
}

func (s spellings) of(letter string) string {
	letter = norm.NFD.String(letter)
	return cmp.Or(s[letter], letter)
}

// add spells a letter, in each of its cases, as base and mark. Its tail stays, to tell Ch from CH.
func (s spellings) add(head, tail, base, mark string, anyCase bool) {
	for _, tail := range []string{tail, strings.ToUpper(tail)} {
		s[strings.ToUpper(head)+tail] = strings.ToUpper(base) + mark + tail
		if anyCase {
			s[head+tail] = base + mark + tail
		}
	}
	s[head+tail] = base + mark + tail
}

// addLongVowels spells ー as the vowel before it. It is the least form of that vowel, so it takes the
// place of the small one, the small one that of the plain one, and the plain one that of the circled one.
func (s spellings) addLongVowels(groups [][]string) {
	const toKatakana, circledA = 'ア' - 'あ', '㋐'
	scripts := func(hiragana string) []string {
		r, _ := utf8.DecodeRuneInString(hiragana)
		return []string{hiragana, string(r + toKatakana)}
	}
	for i, group := range groups {
		for _, small := range scripts(group[0]) {
			s[small] = group[1]
		}
		for _, plain := range scripts(group[1]) {
			s[plain] = string(circledA + rune(i))
		}
	}
	for _, group := range groups {
		for _, hiragana := range group {
			for _, kana := range scripts(hiragana) {
				for _, voicing := range []string{"", "\u3099", "\u309a"} {
					s[kana+voicing+"ー"] = s.of(kana) + voicing + group[0]
				}
			}
		}
	}
}
