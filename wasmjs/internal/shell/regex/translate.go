package regex

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// What Go's syntax cannot say is written as an empty group, whose slot says what to check there.
type slot struct {
	kind slotKind
	// group is the pattern's own number of the group that is captured or referred to.
	group  int
	inner  *Regexp
	negate bool
}

type slotKind uint8

// The DFA can run the kinds before reference.
const (
	group slotKind = iota
	wordStart
	wordEnd
	noWordBefore
	noWordAfter
	reference
	ahead
	behind
	restart
	finalNewline
)

const (
	// maxWide bounds the Unicode classes of a pattern, which Go's parser is slow to build.
	maxWide   = 300
	wordClass = `\pL\pN_`
)

type translator struct {
	budget  *proc.Budget
	options Options
	slots   []slot
	names   []string
	wide    int
	out     []byte

	rest string
	// base is the number of groups in earlier patterns.
	base int
	// atom is where the item that a repeat would apply to starts in out, or -1. repeated says that it has one.
	atom     int
	repeated bool
	open     []int
}

type syntaxError struct{ error }

func fail(message string) { panic(syntaxError{errors.New(message)}) }

func (t *translator) write(text string) { t.out = append(t.out, text...) }

func (t *translator) item(text string) {
	t.atom, t.repeated = len(t.out), false
	t.write(text)
}

func (t *translator) mark(s slot) {
	t.slots = append(t.slots, s)
	t.item("()")
}

func (t *translator) translateAll(patterns []string) (source string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			invalid, ok := cause.(syntaxError)
			if !ok {
				panic(cause)
			}
			err = invalid.error
		}
	}()
	o := t.options
	when := func(condition bool, text string) {
		if condition {
			t.write(text)
		}
	}
	when(o.IgnoreCase, "(?i)")
	when(o.Multiline, "(?m)")
	when(o.Dialect != Perl && !o.Multiline, "(?s)")
	if when(o.Whole, `\A`); o.Word {
		t.mark(slot{kind: noWordBefore})
	}
	t.write("(?:")
	when(len(patterns) == 0, `[^\x00-\x{10FFFF}]`)
	for i, pattern := range patterns {
		when(i > 0, "|")
		t.write("(?:")
		t.rest, t.base, t.atom = pattern, len(t.names)-1, -1
		for t.rest != "" {
			if t.budget.Burn(5); len(t.out)+len(pattern) > maxPattern || t.wide > maxWide {
				return "", errTooBig
			}
			t.next()
		}
		if len(t.open) > 0 {
			fail(`Unmatched ( or \(`)
		}
		t.write(")")
	}
	if t.write(")"); o.Word {
		t.mark(slot{kind: noWordAfter})
	}
	when(o.Whole, `\z`)
	return string(t.out), nil
}

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) char() rune {
	c, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return c
}

func (t *translator) literal(c rune) { t.item(regexp.QuoteMeta(string(c))) }

func (t *translator) next() {
	c, dialect := t.char(), t.options.Dialect
	escaped := c == '\\' && dialect != Fixed
	if escaped {
		if t.rest == "" {
			fail("Trailing backslash")
		}
		c = t.char()
	}
	switch {
	case dialect == Fixed:
		t.literal(c)
	case strings.ContainsRune("(){|+?", c) && escaped == (dialect == Basic), c == '*' && !escaped:
		t.operator(c)
	case escaped && dialect == Perl:
		t.perlEscape(c)
	case escaped:
		t.escape(c)
	case c == '.':
		t.item(".")
	case c == '[':
		t.bracket()
	case c == '^' && (dialect != Basic || t.atom < 0):
		t.write("^")
		t.atom = -1
	case c == '$' && dialect == Perl && !t.options.Lines && !t.options.Multiline:
		t.mark(slot{kind: finalNewline})
	case c == '$' && (dialect != Basic || t.rest == "" || strings.HasPrefix(t.rest, `\)`) ||
		strings.HasPrefix(t.rest, `\|`)):
		t.item("$")
	default:
		t.literal(c)
	}
}

func (t *translator) operator(c rune) {
	switch c {
	case '(':
		t.openGroup()
	case ')':
		if len(t.open) > 0 {
			t.write(")")
			t.atom, t.repeated, t.open = t.open[len(t.open)-1], false, t.open[:len(t.open)-1]
		} else if t.options.Dialect == Extended {
			t.literal(c)
		} else {
			fail(`Unmatched ) or \)`)
		}
	case '|':
		t.write("|")
		t.atom = -1
	case '{':
		after := strings.TrimLeft(t.rest, "0123456789,")
		bounds, closer := t.rest[:len(t.rest)-len(after)], "}"
		if t.options.Dialect == Basic {
			closer = `\}`
		}
		if bounds != "" && strings.Count(bounds, ",") < 2 && strings.HasPrefix(after, closer) && t.atom >= 0 {
			if t.rest = after[len(closer):]; bounds[0] == ',' {
				bounds = "0" + bounds
			}
			t.repeat("{" + bounds + "}")
		} else if t.options.Dialect == Basic && t.atom >= 0 {
			fail(`Invalid content of \{\}`)
		} else {
			t.literal(c)
		}
	default:
		if t.atom >= 0 {
			t.repeat(string(c))
		} else if t.options.Dialect == Basic || t.options.Awk {
			t.literal(c)
		} else if t.options.Dialect == Perl {
			fail("quantifier does not follow a repeatable item")
		}
	}
}

func (t *translator) repeat(operator string) {
	if t.repeated && t.options.Dialect == Perl {
		if operator != "?" {
			t.budget.Lacks("a possessive quantifier in a regular expression")
		}
	} else if t.repeated {
		t.budget.Scan(len(t.out))
		t.out = append(slices.Insert(t.out, t.atom, []byte("(?:")...), ')')
	}
	t.write(operator)
	t.repeated = true
}

func (t *translator) openGroup() {
	name := ""
	if t.options.Dialect == Perl && t.take("?") {
		for prefix, s := range map[string]slot{
			"=": {kind: ahead}, "!": {kind: ahead, negate: true}, "<=": {kind: behind},
			"<!": {kind: behind, negate: true},
		} {
			if t.take(prefix) {
				t.lookAround(s)
				return
			}
		}
		if !t.take("<") && !t.take("P<") {
			t.flagGroup()
			return
		}
		name, t.rest, _ = strings.Cut(t.rest, ">")
	}
	t.slots = append(t.slots, slot{group: len(t.names)})
	t.names, t.open, t.atom = append(t.names, name), append(t.open, len(t.out)), -1
	t.write("(")
}

// flagGroup passes on the start of a group such as (?:x), (?i:x) or (?i).
func (t *translator) flagGroup() {
	after := strings.TrimLeft(t.rest, "imsU-")
	if after == "" || after[0] != ':' && after[0] != ')' {
		t.budget.Lacks("(?" + t.rest[:min(len(t.rest), 2)] + " in a regular expression")
	}
	flags := t.rest[:len(t.rest)-len(after)+1]
	if after[0] == ':' {
		t.open = append(t.open, len(t.out))
	}
	if on, _, _ := strings.Cut(flags, "-"); strings.Contains(on, "m") {
		t.options.Multiline = true
	} else if strings.Contains(on, "i") {
		t.options.IgnoreCase = true
	}
	t.write("(?" + flags)
	t.rest, t.atom = after[1:], -1
}

// lookAround compiles the content of the group that has just opened as an expression of its own.
func (t *translator) lookAround(s slot) {
	end, inBracket := 0, false
	for depth := 1; ; end++ {
		if end >= len(t.rest) {
			fail(`Unmatched ( or \(`)
		}
		switch c := t.rest[end]; {
		case c == '\\':
			end++
		case inBracket || c == '[':
			inBracket = c != ']'
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
		if depth > 20 {
			panic(syntaxError{errTooBig})
		}
		if depth == 0 {
			break
		}
	}
	options := t.options
	options.Word, options.Whole = false, false
	inner, err := Compile(t.budget, options, t.rest[:end])
	if err != nil {
		panic(syntaxError{err})
	}
	if len(inner.Names) > 1 {
		t.budget.Lacks("a capturing group inside look-around in a regular expression")
	}
	s.inner, t.rest = inner, t.rest[end+1:]
	t.mark(s)
}

func (t *translator) escape(c rune) {
	switch {
	case c >= '1' && c <= '9' && !t.options.Awk:
		number := t.base + int(c-'0')
		if number >= len(t.names) {
			if t.options.Dialect == Perl {
				t.budget.Lacks("a reference to a group outside look-around, or to a later one, in a regular expression")
			}
			fail("Invalid back reference")
		}
		t.mark(slot{kind: reference, group: number})
	case c == '<':
		t.mark(slot{kind: wordStart})
	case c == '>':
		t.mark(slot{kind: wordEnd})
	case c == 'w' || c == 'W':
		t.wide++
		t.item(map[rune]string{'w': "[", 'W': "[^"}[c] + wordClass + "]")
	case strings.ContainsRune("sSbB`'", c):
		t.item(map[rune]string{
			's': `[[:space:]]`, 'S': `[^[:space:]]`, 'b': `\b`, 'B': `\B`, '`': `\A`, '\'': `\z`,
		}[c])
	default:
		t.literal(t.control(c))
	}
}

// control returns the character that a backslash before c stands for.
func (t *translator) control(c rune) rune {
	if t.options.Escapes && (strings.ContainsRune("afnrtvx", c) || t.options.Awk && c >= '0' && c <= '7') {
		window := string(c) + t.rest[:min(len(t.rest), 2)]
		if decoded, rest, _ := format.Escape(window, format.Printf); len(rest) < len(window) {
			t.rest = t.rest[len(window)-len(rest)-1:]
			return rune(decoded[0])
		}
	}
	return c
}

func (t *translator) perlEscape(c rune) {
	switch {
	case c == 'K':
		t.mark(slot{kind: restart})
	case c == 'Z':
		t.mark(slot{kind: finalNewline})
	case c == 'Q':
		var quoted string
		quoted, t.rest, _ = strings.Cut(t.rest, `\E`)
		t.item(regexp.QuoteMeta(quoted))
	case c >= '1' && c <= '9':
		t.escape(c)
	case c == 'h':
		t.item(`[ \t]`)
	case c == 'R':
		t.item(`(?:\r\n|\n|\r)`)
	case c == 'w' && !t.options.Lines, c == 'W' && !t.options.Lines:
		t.escape(c)
	default:
		t.item(t.perlClassEscape(c))
	}
}

func (t *translator) perlClassEscape(c rune) string {
	switch {
	case c == 'e':
		return `\x1b`
	case c >= utf8.RuneSelf || !format.IsLetter(byte(c)) && !format.IsDigit(byte(c)):
		return fmt.Sprintf(`\x{%x}`, c)
	case c == 'p' || c == 'P' || c == 'x':
		length := map[rune]int{'p': 1, 'P': 1, 'x': 2}[c]
		if strings.HasPrefix(t.rest, "{") {
			length = strings.IndexByte(t.rest, '}') + 1
		}
		name := t.rest[:min(length, len(t.rest))]
		if strings.ContainsAny(name, `()[]\`) {
			fail("invalid escape")
		}
		t.rest = t.rest[len(name):]
		t.wide++
		return `\` + string(c) + name
	}
	return `\` + string(c)
}

var wideClasses = map[string]string{"alpha": `\pL`, "alnum": `\pL\p{Nd}`, "upper": `\p{Lu}`, "lower": `\p{Ll}`,
	"print": `\x20-\x7e\xa0-\x{10FFFF}`, "graph": `\x21-\x7e\xa1-\x{10FFFF}`}

func (t *translator) bracket() {
	if t.item("["); t.take("^") {
		t.write("^")
	}
	for first := true; ; first = false {
		if t.budget.Burn(20); t.rest == "" {
			fail("Unmatched [, [^, [:, [., or [=")
		}
		if !first && t.take("]") {
			t.write("]")
			return
		}
		if strings.HasPrefix(t.rest, "[:") {
			if name, _, ok := strings.Cut(t.rest[2:min(len(t.rest), 12)], ":]"); ok {
				if t.rest = t.rest[len(name)+4:]; wideClasses[name] != "" {
					t.write(wideClasses[name])
					t.wide++
				} else if slices.Contains(strings.Fields("digit space blank punct cntrl xdigit ascii word"), name) {
					t.write("[:" + name + ":]")
				} else {
					fail("Invalid character class name")
				}
				continue
			}
		}
		if t.bracketChar() && len(t.rest) > 1 && t.rest[1] != ']' && t.take("-") {
			if t.write("-"); t.rest[0] >= utf8.RuneSelf {
				t.wide++
			}
			t.bracketChar()
		}
	}
}

// bracketChar writes one member of a bracket, and reports whether a range may start at it.
func (t *translator) bracketChar() bool {
	c := t.char()
	if c == '\\' && t.rest != "" {
		switch o := t.options; {
		case o.Dialect == Perl:
			c = t.char()
			t.write(t.perlClassEscape(c))
			return !strings.ContainsRune("dDwWsSpP", c)
		case o.Awk || o.Escapes && strings.IndexByte(`afnrtvx`, t.rest[0]) >= 0:
			c = t.control(t.char())
		}
	}
	t.write(fmt.Sprintf(`\x{%x}`, c))
	return true
}
