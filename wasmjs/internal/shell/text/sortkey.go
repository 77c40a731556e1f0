package text

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// sortKey is a part of a line, and how it is ordered. Its fields count from 1, and a last field of 0 is the line's end.
type sortKey struct {
	bounds [2]struct {
		field, char int
		skipBlanks  bool
	}
	order                           byte
	reverse, ignoreCase, dictionary bool
}

func parseKey(p *proc.Process, text, global string) (key sortKey) {
	letters := ""
	for i, bound := range strings.SplitN(text, ",", 2) {
		position := strings.TrimRight(bound, orderLetters)
		field, char, dotted := strings.Cut(position, ".")
		b := &key.bounds[i]
		if b.field, b.skipBlanks = p.Int(field), strings.Contains(bound, "b"); dotted {
			b.char = p.Int(char)
		}
		if letters += bound[len(position):]; b.field == 0 {
			p.Fatal("field number is zero: invalid field specification '%s'", text)
		}
	}
	if letters == "" {
		letters = global
		skip := strings.Contains(global, "b")
		key.bounds[0].skipBlanks, key.bounds[1].skipBlanks = skip, skip
	}
	if i := strings.IndexAny(letters, "ghMnRV"); i >= 0 {
		key.order = letters[i]
	}
	key.reverse, key.ignoreCase = strings.Contains(letters, "r"), strings.Contains(letters, "f")
	key.dictionary = strings.Contains(letters, "d")
	return key
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func skipBlanks(line string, at int) int {
	for at < len(line) && isBlank(line[at]) {
		at++
	}
	return at
}

func fieldEnd(line string, at int, separator string) int {
	if separator != "" {
		if i := strings.IndexByte(line[at:], separator[0]); i >= 0 {
			return at + i
		}
		return len(line)
	}
	for at = skipBlanks(line, at); at < len(line) && !isBlank(line[at]); {
		at++
	}
	return at
}

func (k *sortKey) of(p *proc.Process, line, separator string) string {
	edges := [2]int{0, len(line)}
	for i, b := range &k.bounds {
		if b.field == 0 {
			break
		}
		at := 0
		for field := 1; field < b.field && at < len(line); field++ {
			p.Burn(1)
			at = min(fieldEnd(line, at, separator)+len(separator), len(line))
		}
		if i == 1 && b.char == 0 {
			edges[i] = fieldEnd(line, at, separator)
			break
		}
		if b.skipBlanks {
			at = skipBlanks(line, at)
		}
		edges[i] = min(at+max(b.char-1+i, 0), len(line))
	}
	return line[edges[0]:max(edges[0], edges[1])]
}

func (k *sortKey) fold(c byte) byte {
	if k.ignoreCase && format.IsLetter(c) {
		return c &^ 0x20
	}
	return c
}

func (k *sortKey) skipIgnored(text string) string {
	for k.dictionary && text != "" && !format.IsLetter(text[0]) && !format.IsDigit(text[0]) && !isBlank(text[0]) {
		text = text[1:]
	}
	return text
}

func (k *sortKey) number(text string) float64 {
	text = text[skipBlanks(text, 0):]
	switch k.order {
	case 'M':
		months := []string{"JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"}
		return float64(slices.Index(months, strings.ToUpper(text[:min(len(text), 3)])))
	case 'n':
		_, _, _, rest := splitDecimal(text)
		text = text[:len(text)-len(rest)]
	default:
		if text = text[:format.NumberLength(text)]; text == "" {
			return math.Inf(-1)
		}
	}
	if text == "" {
		return 0
	}
	f, _ := strconv.ParseFloat(text, 64)
	return f
}

// splitDecimal reads a number of any length, without the zeros that do not count.
func splitDecimal(text string) (sign int, whole, fraction, rest string) {
	digits := func() string {
		i := 0
		for i < len(rest) && format.IsDigit(rest[i]) {
			i++
		}
		found := rest[:i]
		rest = rest[i:]
		return found
	}
	if sign, rest = 1, text[skipBlanks(text, 0):]; strings.HasPrefix(rest, "-") {
		sign, rest = -1, rest[1:]
	}
	if whole = strings.TrimLeft(digits(), "0"); strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		fraction = strings.TrimRight(digits(), "0")
	}
	if whole == "" && fraction == "" {
		sign = 0
	}
	return sign, whole, fraction, rest
}

func compareDecimals(a, b string) int {
	signA, wholeA, fractionA, _ := splitDecimal(a)
	signB, wholeB, fractionB, _ := splitDecimal(b)
	return cmp.Or(cmp.Compare(signA, signB), signA*cmp.Or(
		cmp.Compare(len(wholeA), len(wholeB)), strings.Compare(wholeA, wholeB), strings.Compare(fractionA, fractionB)))
}

func unitOf(text string) int {
	sign, _, _, rest := splitDecimal(text)
	if rest == "" {
		return 0
	}
	return sign * (strings.Index("KMGTPEZY", strings.Replace(rest[:1], "k", "K", 1)) + 1)
}
