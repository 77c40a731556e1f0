package intl

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/collate"
	"golang.org/x/text/unicode/norm"
)

// collator compares by the library's sort keys. What the library lacks or gets wrong (numbers,
// punctuation and the order of scripts) is done by rewriting the texts first.
type collator struct {
	settings collatorSettings
	tailoring
	keys   *collate.Collator
	buffer collate.Buffer
	// known holds the keys of short texts, since sorting meets each text many times.
	known map[string]sortKey
	// size is about what known takes, and reserved the most of it that the job has been charged.
	size, reserved int64
	// ascii has the primary weight of each printable character, where those alone decide.
	ascii []uint32
}

const (
	maxKnownSize   = 4 << 20
	maxKnownLength = 128
)

// sortKey holds the weights of a text's letters, its accents, and its cases and variants.
type sortKey struct {
	levels [3][]byte
	// doubtful is set when the text has a character that the library may rank unlike Node.
	doubtful bool
}

func (c *collator) compare(a, b string) (int, error) {
	if a == b {
		return 0, nil
	}
	if order := c.compareASCII(a, b); order != 0 {
		return order, nil
	}
	x, y := c.key(a), c.key(b)
	if x.doubtful || y.doubtful {
		return c.compareDoubtful(a, b)
	}
	return c.order(x, y), nil
}

// weighASCII prepares compareASCII, unless the locale or the options make it unsound.
func (c *collator) weighASCII() {
	if !c.isRoot || c.settings.Numeric || c.settings.IgnorePunctuation {
		return
	}
	c.ascii = make([]uint32, 256)
	for r := ' '; r <= '~'; r++ {
		c.buffer.Reset()
		c.ascii[r] = uint32(binary.BigEndian.Uint16(c.keys.KeyFromString(&c.buffer, string(r))))
	}
}

// compareASCII settles most comparisons without keys, by the first letters that differ. It gives zero if it cannot.
func (c *collator) compareASCII(a, b string) int {
	if c.ascii == nil {
		return 0
	}
	for i := range min(len(a), len(b)) {
		x, y := c.ascii[a[i]], c.ascii[b[i]]
		if x == 0 || y == 0 {
			return 0
		}
		if x != y {
			return cmp.Compare(x, y)
		}
	}
	return 0
}

func (c *collator) order(x, y sortKey) int {
	order := bytes.Compare(x.levels[0], y.levels[0])
	if order == 0 && (c.settings.Sensitivity == "accent" || c.settings.Sensitivity == "variant") {
		order = bytes.Compare(x.levels[1], y.levels[1])
	}
	if order == 0 && (c.settings.Sensitivity == "case" || c.settings.Sensitivity == "variant") {
		order = bytes.Compare(x.levels[2], y.levels[2])
	}
	return order
}

func (c *collator) key(text string) sortKey {
	key, ok := c.known[text]
	if ok {
		return key
	}
	key = c.makeKey(text)
	if len(text) <= maxKnownLength {
		if c.known == nil || c.size > maxKnownSize {
			c.known, c.size = map[string]sortKey{}, 0
		}
		c.size += int64(160 + 2*len(text) + 3*len(key.levels[0]))
		c.known[strings.Clone(text)] = key
	}
	return key
}

func (c *collator) makeKey(text string) sortKey {
	key := sortKey{doubtful: strings.ContainsFunc(text, c.isDoubtful)}
	text = c.rewrite(c.speller.Replace(norm.NFD.String(text)))
	c.buffer.Reset()
	rest := bytes.Clone(c.keys.KeyFromString(&c.buffer, text))
	// A primary weight has two bytes, or three if its top bit is set; a secondary one has two.
	// Two zero bytes end each level.
	for level := range 2 {
		size := 0
		for size+1 < len(rest) && (rest[size] != 0 || rest[size+1] != 0) {
			if level == 0 && rest[size] >= 0x80 {
				size++
			}
			size += 2
		}
		key.levels[level], rest = rest[:size], rest[min(size+2, len(rest)):]
	}
	key.levels[2] = rest
	if c.backwards {
		slices.Reverse(key.levels[1])
		for weight := range slices.Chunk(key.levels[1], 2) {
			slices.Reverse(weight)
		}
	}
	if c.settings.Sensitivity == "case" {
		key.levels[2] = c.casePattern(text)
	} else if c.settings.CaseFirst == "upper" {
		key.levels[2] = append(append(c.casePattern(text), 0), rest...)
	}
	return key
}

// casePattern has a weight for the case of each letter. A ligature counts as two.
func (c *collator) casePattern(text string) []byte {
	var pattern []byte
	for _, r := range norm.NFKD.String(text) {
		if !unicode.IsLetter(r) {
			continue
		}
		weight := byte(1)
		if unicode.IsUpper(r) != (c.settings.CaseFirst == "upper") {
			weight = 2
		}
		pattern = append(pattern, weight)
		if strings.ContainsRune("ßæÆœŒ", r) {
			pattern = append(pattern, weight)
		}
	}
	return pattern
}

func isEmoji(r rune) bool { return r >= 0x2600 && emojiRank(r) >= 0 }

func isASCIIDigit(r rune) bool { return '0' <= r && r <= '9' }

func (c *collator) rewrite(text string) string {
	if !c.settings.Numeric && !c.settings.IgnorePunctuation && c.script == nil && !strings.ContainsFunc(text, isEmoji) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case c.settings.Numeric && isASCIIDigit(r):
			// With its length in front, a number sorts by value.
			size = len(text) - len(strings.TrimLeftFunc(text, isASCIIDigit))
			digits := strings.TrimLeft(text[:size], "0")
			fmt.Fprintf(&out, "%03d%s", len(digits), digits)
		case c.settings.IgnorePunctuation && (unicode.IsPunct(r) || unicode.IsSpace(r)):
			out.WriteRune(separator)
		case isEmoji(r):
			out.WriteString(string([]rune{emojiAnchor, heavy + emojiRank(r)/128, heavy + emojiRank(r)%128}))
		default:
			out.WriteString(c.scriptMark(r))
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}
