package intl

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/clipperhouse/uax29/v2/sentences"
	"github.com/clipperhouse/uax29/v2/words"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

type splitter interface {
	Next() bool
	Value() string
}

// needsDictionary reports the scripts that are written without spaces, whose words Node looks up.
func needsDictionary(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao,
		unicode.Khmer, unicode.Myanmar, unicode.Tai_Le, unicode.New_Tai_Lue, unicode.Tai_Tham, unicode.Tai_Viet)
}

func isHangul(r rune) bool { return r >= 0xac00 && r <= 0xd7a3 }

func isWordLike(segment string) bool {
	return strings.HasPrefix(segment, "__") ||
		strings.ContainsFunc(segment, func(r rune) bool { return unicode.In(r, unicode.L, unicode.Nd, unicode.Nl) })
}

// mixesHangul reports a word that Node would split where its Korean part begins or ends.
func mixesHangul(segment string) bool {
	return strings.ContainsFunc(segment, isHangul) && strings.ContainsFunc(segment, func(r rune) bool { return !isHangul(r) })
}

// slowToSplit reports a line that could take the library seconds, with no way to stop it: from each
// space it looks back and ahead as far as the next letter.
func slowToSplit(text string) bool {
	const mostSteps = 16 << 20
	run, steps := 0, 0
	for _, r := range text {
		switch {
		case r == '\n':
			run, steps = 0, 0
		case unicode.IsLetter(r) && !unicode.Is(unicode.Other_Grapheme_Extend, r):
			run = 0
		default:
			run++
			if steps += run; steps > mostSteps {
				return true
			}
		}
	}
	return false
}

// segments gives a 32-bit number for each segment: twice its end in code units, plus one for a word.
func segments(c *hostcall.Call) (any, error) {
	text, granularity, locale := c.String(0), name(c, 1), name(c, 2)
	size := 6 * int64(len(text))
	if err := c.Reserve(size); err != nil {
		return nil, err
	}
	defer c.Release(size)
	var split splitter
	switch granularity {
	case "word":
		if strings.ContainsFunc(text, needsDictionary) {
			return nil, unsupported("Intl.Segmenter with words of Chinese, Japanese, Thai or another script without spaces")
		}
		split = words.FromString(text)
	case "sentence":
		if lang, _, _ := strings.Cut(locale, "-"); lang == "el" {
			return nil, unsupported("Intl.Segmenter with sentences of the locale '%s'", locale)
		}
		if slowToSplit(text) {
			return nil, unsupported("Intl.Segmenter with sentences that hold thousands of characters in a row but no letter")
		}
		split = sentences.FromString(text)
	default:
		split = graphemes.FromString(text)
	}
	ends, units := []byte{}, 0
	for split.Next() {
		segment := split.Value()
		if err := c.Burn(4 * int64(len(segment))); err != nil {
			return nil, err
		}
		for _, r := range segment {
			units += utf16.RuneLen(r)
		}
		entry := uint32(units) << 1
		if granularity == "word" && isWordLike(segment) {
			if mixesHangul(segment) {
				return nil, unsupported("Intl.Segmenter with a word that mixes Korean and other characters")
			}
			entry |= 1
		}
		ends = binary.LittleEndian.AppendUint32(ends, entry)
	}
	return ends, nil
}
