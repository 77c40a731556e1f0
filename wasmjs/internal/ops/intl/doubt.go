package intl

// The library's tables are of Unicode 6.2, and Node's are current. This file tells the characters on
// which the two are known to agree from the rest, whose order is unsupported where it matters.

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/unicode/norm"
)

// everydayLetters are ranges that hold in the root order, and in those of the script's own locales.
var everydayLetters = []rune{
	0x386, 0x3ce, // Greek
	0x400, 0x45f, 0x490, 0x491, // Cyrillic
	0x531, 0x556, 0x561, 0x587, // Armenian
	0x5d0, 0x5ea, // Hebrew
	0x621, 0x63a, 0x641, 0x64a, // Arabic
	0x901, 0x94d, 0x981, 0x9cd, 0xa02, 0xa4d, 0xa70, 0xa71, 0xa81, 0xacd, 0xb01, 0xb4d, // northern Indic
	0xb82, 0xbcd, 0xc01, 0xc03, 0xc05, 0xc33, 0xc35, 0xc39, 0xc3d, 0xc4d, 0xc82, 0xc83, 0xc85, 0xccd, // Tamil, Telugu, Kannada
	0xd02, 0xd03, 0xd05, 0xd39, 0xd3d, 0xd4d, 0xd7a, 0xd7e, 0xd82, 0xddf, // Malayalam, Sinhala
	0xe01, 0xe4c, // Thai
	0xe81, 0xe84, 0xe87, 0xe88, 0xe8a, 0xe8a, 0xe8d, 0xe8d, 0xe94, 0xe97, 0xe99, 0xe9f, 0xea1, 0xea7, 0xeaa, 0xeab, 0xead, 0xeb9, 0xebb, 0xecd, // Lao
	0xf40, 0xf69, 0xf72, 0xf72, 0xf74, 0xf74, 0xf7a, 0xf7d, 0xf90, 0xfb9, // Tibetan
	0x1000, 0x103f, // Myanmar
	0x10d0, 0x10f0, // Georgian
	0x1200, 0x135a, // Ethiopic
	0x13a0, 0x13f4, // Cherokee
	0x1780, 0x17d2, // Khmer
	0xac00, 0xd7a3, // Hangul
}

func within(r rune, bounds ...rune) bool {
	for i := 0; i < len(bounds); i += 2 {
		if bounds[i] <= r && r <= bounds[i+1] {
			return true
		}
	}
	return false
}

func isHan(r rune) bool { return r >= 0x2e80 && unicode.Is(unicode.Han, r) }

// inRows reports whether a national character set has an ideograph in its rows up to last.
func inRows(set encoding.Encoding, r rune, last byte) bool {
	code, err := set.NewEncoder().String(string(r))
	return err == nil && len(code) == 2 && code[0] >= 0xb0 && code[0] <= last && code[1] >= 0xa1
}

// isDoubtful reports a character outside those on which the library is known to agree with Node.
func (t *tailoring) isDoubtful(r rune) bool {
	root, own := t.isRoot, t.script != nil && unicode.Is(t.script, r)
	switch {
	case t.doubtful != "" && strings.ContainsRune(t.doubtful, unicode.ToLower(r)):
		return true
	case r < 0x80, strings.ContainsRune(t.trusted, unicode.ToLower(r)), isEmoji(r):
		return false
	case t.searching && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Thai, unicode.Lao, unicode.Hangul):
		return true
	case isHan(r):
		return !t.ranksHan(r)
	case t.script != nil && strings.ContainsRune("æÆœŒßµ™", r), !root && strings.ContainsRune("Ĳĳŉ", r),
		t.table == "de-u-co-phonebk" && strings.ContainsRune("æÆœŒ", r):
		return true
	case within(r, 0x80, 0x17f, 0x218, 0x21b, 0x259, 0x259, 0x2000, 0x2026, 0x202f, 0x202f, 0x20ac, 0x20ac,
		0x2122, 0x2122, 0xfe0e, 0xfe0f, 0xfeff, 0xfeff, 0x3000, 0x3002): // Latin and punctuation
		return false
	case within(r, 0x1a0, 0x1a1, 0x1af, 0x1b0, 0x1ea0, 0x1ef9): // Vietnamese
		return !root && t.table != "vi"
	case within(r, 0x3041, 0x3093, 0x30a1, 0x30f6, 0x30fb, 0x30fc, 0xff01, 0xff5e): // kana and wide forms
		return !root && t.table != "ja" && (t.script != unicode.Han || r < 0xff01)
	case within(r, 0x1cd, 0x1dc, 0x300, 0x30c, 0x31b, 0x31b, 0x323, 0x323, 0x327, 0x328): // accents
		return !root
	case within(r, everydayLetters...):
		return !root && !own
	}
	return true
}

// ranksHan reports the ideographs in common use, as the Chinese and Japanese character sets list them.
func (t *tailoring) ranksHan(r rune) bool {
	switch {
	case t.isRoot:
		return inRows(simplifiedchinese.GBK, r, 0xd7) || inRows(japanese.EUCJP, r, 0xcf)
	case t.table == "zh":
		return inRows(simplifiedchinese.GBK, r, 0xf7)
	case t.table == "zh-Hant":
		code, err := traditionalchinese.Big5.NewEncoder().String(string(r))
		return err == nil && code >= "\xa4\x40" && code <= "\xc6\x7e"
	case t.table == "ja":
		return inRows(japanese.EUCJP, r, 0xf4)
	}
	return false
}

// compareDoubtful answers only if the answer is the same wherever the doubtful characters rank.
// It tries them in both orders, as symbols, and those that may be letters also as the last of all.
func (c *collator) compareDoubtful(a, b string) (int, error) {
	a, b = norm.NFC.String(a), norm.NFC.String(b)
	var doubtful []rune
	for _, r := range append([]rune(a), []rune(b)...) {
		if c.isDoubtful(r) && !slices.Contains(doubtful, r) {
			// An accent, or a letter that a locale may join with its neighbour, has no rank of its own.
			joins := unicode.In(r, unicode.M, unicode.C) || unicode.ToLower(r) == 'ž'
			if doubtful = append(doubtful, r); len(doubtful) > 64 || joins {
				return 0, c.cannotRank(r)
			}
		}
	}
	var answers []int
	for trial := range 4 {
		stand := func(r rune) rune {
			place := rune(slices.Index(doubtful, r))
			switch {
			case place < 0:
				return r
			case trial%2 == 1:
				place = 63 - place
			}
			switch {
			case isPictograph(r) && trial < 2:
				return emojiAnchor - 64 + place
			case isPictograph(r):
				return emojiAnchor + 1 + place
			case trial < 2 && c.script == nil && isHan(r):
				return '\u3105' + place%32 // Bopomofo, which comes just before the ideographs.
			case trial < 2:
				return '\t'
			}
			return '\U0010FE00' + place
		}
		answers = append(answers, c.order(c.makeKey(strings.Map(stand, a)), c.makeKey(strings.Map(stand, b))))
	}
	if len(slices.Compact(answers)) > 1 {
		return 0, c.cannotRank(doubtful[0])
	}
	return answers[0], nil
}

func isPictograph(r rune) bool {
	return r >= 0x2300 && r <= 0x2bff && unicode.Is(unicode.So, r) && norm.NFKD.IsNormalString(string(r))
}

func (c *collator) cannotRank(r rune) error {
	return unsupported("the order of the character %U for the locale '%s' in Intl.Collator and localeCompare", r, c.settings.Locale)
}
