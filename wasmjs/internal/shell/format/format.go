// Package format is the text conventions of C and GNU that several commands share: printf's
// conversions, backslash escapes, numbers with units, file modes and times.
package format

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// Spec is one conversion of printf, such as %-8.2f.
type Spec struct {
	// Verb is 0 if the format ended first.
	Verb  byte
	Flags string
	// Precision is negative if none was given.
	Width, Precision int
}

// ParseSpec reads the conversion at the start of text, which follows a "%". star gives the value of each "*".
func ParseSpec(text string, star func() int) (spec Spec, rest string) {
	rest = strings.TrimLeft(text, "-+ #0'")
	spec.Flags, spec.Precision = text[:len(text)-len(rest)], -1
	number := func() (n int) {
		const largest = 1 << 40
		if strings.HasPrefix(rest, "*") && star != nil {
			rest = rest[1:]
			return max(min(star(), largest), -largest)
		}
		for ; rest != "" && IsDigit(rest[0]); rest = rest[1:] {
			n = min(n*10+int(rest[0]-'0'), largest)
		}
		return n
	}
	if spec.Width = number(); spec.Width < 0 {
		spec.Width, spec.Flags = -spec.Width, spec.Flags+"-"
	}
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		spec.Precision = number()
	}
	if rest != "" {
		spec.Verb, rest = rest[0], rest[1:]
	}
	return spec, rest
}

// SkipLength drops a length modifier, such as the l of %ld, which has been read as the verb.
func (s Spec) SkipLength(rest string) (Spec, string) {
	for strings.IndexByte("hlLjzt", s.Verb) >= 0 && rest != "" {
		s.Verb, rest = rest[0], rest[1:]
	}
	return s, rest
}

func (s Spec) has(flag byte) bool { return strings.IndexByte(s.Flags, flag) >= 0 }

// String appends text, cut to the precision and padded to the width.
func (s Spec) String(out *proc.Buffer, text string) {
	if s.Precision >= 0 && s.Precision < len(text) {
		text = text[:s.Precision]
	}
	s.pad(out, "", 0, text, false)
}

func (s Spec) pad(out *proc.Buffer, prefix string, zeros int, body string, mayZero bool) {
	out.Budget.Burn(10)
	gap := max(s.Width-len(prefix)-zeros-len(body), 0)
	left := s.has('-')
	if mayZero && !left && s.has('0') {
		zeros, gap = zeros+gap, 0
	}
	if !left {
		out.Repeat(' ', gap)
	}
	out.Add(prefix)
	out.Repeat('0', zeros)
	out.Add(body)
	if left {
		out.Repeat(' ', gap)
	}
}

func (s Spec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.has('+'):
		return "+"
	case s.has(' '):
		return " "
	}
	return ""
}

// Int appends n for one of the verbs d, i, u, o, x and X.
func (s Spec) Int(out *proc.Buffer, n int64) {
	magnitude, base, prefix := uint64(n), 10, ""
	switch s.Verb {
	case 'd', 'i':
		if prefix = s.sign(n < 0); n < 0 {
			magnitude = -magnitude
		}
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	}
	if s.has('#') && n != 0 && base != 10 {
		prefix = strings.TrimSuffix("0"+string(s.Verb), "o")
	}
	digits := strconv.FormatUint(magnitude, base)
	if s.Verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	if s.Precision == 0 && n == 0 {
		digits = ""
	}
	s.pad(out, prefix, max(s.Precision-len(digits), 0), digits, s.Precision < 0)
}

// Float appends f for one of the verbs e, f and g, or their capitals.
func (s Spec) Float(out *proc.Buffer, f float64) {
	precision, verb, finite := s.Precision, s.Verb|0x20, false
	if precision < 0 {
		precision = 6
	}
	defer out.Budget.Release(out.Budget.Mark())
	out.Budget.Hold(2*precision + 400)
	var body string
	switch {
	case math.IsInf(f, 0):
		body = "inf"
	case math.IsNaN(f):
		body = "nan"
	default:
		body, finite = strconv.FormatFloat(math.Abs(f), verb, precision, 64), true
	}
	if s.Verb != verb {
		body = strings.ToUpper(body)
	}
	s.pad(out, s.sign(math.Signbit(f) && !math.IsNaN(f)), 0, body, finite)
}

// IsDigit reports an ASCII digit.
func IsDigit(c byte) bool { return c-'0' < 10 }

// IsLetter reports an ASCII letter.
func IsLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// IsSpace reports ASCII white space.
func IsSpace(c byte) bool { return c == ' ' || c-'\t' < 5 }

// NumberLength returns the length of the decimal number, with any sign and exponent, that starts text.
func NumberLength(text string) int {
	i := 0
	skip := func(chars string) bool {
		found := i < len(text) && strings.IndexByte(chars, text[i]) >= 0
		if found {
			i++
		}
		return found
	}
	digits := func() int {
		start := i
		for i < len(text) && IsDigit(text[i]) {
			i++
		}
		return i - start
	}
	skip("+-")
	count := digits()
	if skip(".") {
		count += digits()
	}
	if count == 0 {
		return 0
	}
	end := i
	if skip("eE") {
		if skip("+-"); digits() > 0 {
			end = i
		}
	}
	return end
}

// Dialect says which backslash escapes a command knows.
type Dialect int

// The dialects.
const (
	Printf Dialect = iota // \101 is octal
	Echo                  // \0101 is octal, and \c ends the output
	Either                // as Echo, and \101 is octal too: printf's %b
	Dollar                // as Printf, and \cX is a control character: the shell's $'...'
)

// Escape decodes the escape at the start of text, which follows a backslash. stop reports a \c.
func Escape(text string, dialect Dialect) (decoded, rest string, stop bool) {
	if text == "" {
		return `\`, "", false
	}
	c, rest := text[0], text[1:]
	number := func(base, most int) (n int, found bool) {
		for ; most > 0 && rest != ""; most-- {
			digit, err := strconv.ParseUint(rest[:1], base, 8)
			if err != nil {
				break
			}
			n, found, rest = n*base+int(digit), true, rest[1:]
		}
		return n, found
	}
	asEcho := dialect == Echo || dialect == Either
	switch i := strings.IndexByte(`abeEfnrtv\`, c); {
	case i >= 0:
		return "\a\b\x1b\x1b\f\n\r\t\v\\"[i : i+1], rest, false
	case !asEcho && strings.IndexByte(`'"?`, c) >= 0:
		return text[:1], rest, false
	case c == 'c' && asEcho:
		return "", "", true
	case c == 'c' && dialect == Dollar && rest != "":
		return string([]byte{rest[0] & 0x1f}), rest[1:], false
	case c == '0' || c-'0' < 8 && dialect != Echo:
		if c != '0' || !asEcho {
			rest = text
		}
		n, _ := number(8, 3)
		return string([]byte{byte(n)}), rest, false
	case c == 'x':
		if n, found := number(16, 2); found {
			return string([]byte{byte(n)}), rest, false
		}
	case c == 'u' || c == 'U':
		if n, found := number(16, map[byte]int{'u': 4, 'U': 8}[c]); found {
			return string(rune(min(n, utf8.MaxRune+1))), rest, false
		}
	}
	return `\`, text, false
}

// Unescape decodes all the escapes of text. stop reports a \c, at which the result ends.
func Unescape(b *proc.Budget, text string, dialect Dialect) (decoded string, stop bool) {
	if !strings.Contains(text, `\`) {
		return text, false
	}
	out := proc.Buffer{Budget: b}
	for found := true; found && !stop; {
		var plain string
		b.Burn(5)
		plain, text, found = strings.Cut(text, `\`)
		if out.Add(plain); found {
			plain, text, stop = Escape(text, dialect)
			out.Add(plain)
		}
	}
	return out.Take(), stop
}

// MapCase changes the case of text a piece at a time, so that it can be stopped. The result is held.
func MapCase(b *proc.Budget, text string, change func(rune) rune) string {
	out := proc.Buffer{Budget: b}
	out.Grow(len(text))
	for text != "" {
		b.Burn(1)
		r, size := utf8.DecodeRuneInString(text)
		if changed := change(r); changed != r {
			out.Grow(utf8.RuneLen(changed))
			out.Bytes = utf8.AppendRune(out.Bytes, changed)
		} else {
			out.Add(text[:size])
		}
		text = text[size:]
	}
	return out.Take()
}

// Offset returns where the character of the given index starts, or the length of text if it has fewer.
func Offset(b *proc.Budget, text string, index int) int {
	offset, _ := skipCharacters(b, text, index)
	return offset
}

// Length returns the number of characters of text.
func Length(b *proc.Budget, text string) int {
	_, count := skipCharacters(b, text, len(text))
	return count
}

func skipCharacters(b *proc.Budget, text string, most int) (offset, count int) {
	for count < most && offset < len(text) {
		start := offset
		for end := min(len(text), offset+64<<10); count < most && offset < end; count++ {
			size := 1
			if text[offset] >= utf8.RuneSelf {
				_, size = utf8.DecodeRuneInString(text[offset:])
			}
			offset += size
		}
		b.Scan(2 * (offset - start))
	}
	return offset, count
}
