// Package regexps gives QuickJS the parts of V8's regular expressions that it lacks. It translates a pattern with the v
// flag into one with the u flag, in which set operations become lookaheads. It also tells a mistake in a pattern from a
// feature that only V8 has.
package regexps

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// These bound the work, which cannot be interrupted.
const (
	longestPattern = 32 << 10
	deepestClass   = 32
	mostStrings    = 512
)

// These are V8's messages for mistakes in a class.
const (
	unterminated     = "Unterminated character class"
	invalidCharacter = "Invalid character in character class"
	invalidOperation = "Invalid set operation in character class"
	invalidEscape    = "Invalid escape"
)

// set is what a class matches.
type set struct {
	// members is the inside of a plain class, and others are expressions that match one character.
	members []byte
	others  []string
	// strings are those whose length is not one, each character written as an escape.
	strings []string
}

// character returns an expression for the set's single characters. It can match in only one way,
// so that a repeated class does not backtrack more than a plain one.
func (s set) character() string {
	plain := "[" + string(s.members) + "]"
	switch {
	case len(s.others) == 0:
		return plain
	case len(s.others) == 1 && len(s.members) == 0:
		return s.others[0]
	}
	return "(?:(?=" + plain + "|" + strings.Join(s.others, "|") + ")[^])"
}

// expression tries longer strings first.
func (s set) expression() string {
	if len(s.strings) == 0 {
		return s.character()
	}
	choices := slices.Clone(s.strings)
	slices.SortFunc(choices, func(a, b string) int {
		return cmp.Or(strings.Count(b, `\`)-strings.Count(a, `\`), strings.Compare(a, b))
	})
	choices, last := slices.Compact(choices), ""
	if choices[len(choices)-1] == "" {
		choices, last = choices[:len(choices)-1], "|"
	}
	return "(?:" + strings.Join(append(choices, s.character()), "|") + last + ")"
}

func (s set) union(other set) set {
	return set{append(s.members, other.members...), append(s.others, other.others...),
		append(s.strings, other.strings...)}
}

// reader reads a pattern. After a failure nothing is left to read, so that all loops stop.
type reader struct {
	rest    string
	reason  string
	depth   int
	strings int
}

// LowerSets turns a pattern for the v flag into one for the u flag, or gives a reason for [Lacking].
// Surrogates in the pattern are encoded one by one.
func LowerSets(pattern []byte) (lowered, reason string) {
	if len(pattern) > longestPattern {
		return "", lackingPrefix + "a very long pattern with the v flag"
	}
	r := reader{rest: string(pattern)}
	var out strings.Builder
	for r.rest != "" {
		switch {
		case r.eat("["):
			out.WriteString(r.class().expression())
		case r.eat(emojiProperty):
			if out.WriteString(emojiPattern()); out.Len() > longestPattern {
				r.fail(lackingPrefix + "a very long pattern with the v flag")
			}
		case r.at(`\p{`):
			out.WriteString(r.property())
		case r.eat(`\`):
			out.WriteByte('\\')
			fallthrough
		default:
			if r.rest == "" {
				break
			}
			if c := r.codePoint(); utf16.IsSurrogate(c) {
				out.WriteString(escape(c))
			} else {
				out.WriteRune(c)
			}
		}
	}
	return out.String(), r.reason
}

func escape(c rune) string { return fmt.Sprintf(`\u{%x}`, c) }

func (r *reader) fail(reason string) { r.reason, r.rest = cmp.Or(r.reason, reason), "" }

func (r *reader) at(prefix string) bool { return strings.HasPrefix(r.rest, prefix) }

func (r *reader) eat(prefix string) (ok bool) {
	r.rest, ok = strings.CutPrefix(r.rest, prefix)
	return ok
}

// surrogate decodes one at the start of text, or returns zero.
func surrogate(text string) rune {
	if len(text) < 3 || text[0] != 0xed || text[1] < 0xa0 {
		return 0
	}
	return 0xd000 | rune(text[1]&0x3f)<<6 | rune(text[2]&0x3f)
}

func (r *reader) codePoint() rune {
	c, size := utf8.DecodeRuneInString(r.rest)
	if first := surrogate(r.rest); first != 0 {
		if c, size = utf16.DecodeRune(first, surrogate(r.rest[3:])), 6; c == utf8.RuneError {
			c, size = first, 3
		}
	}
	r.rest = r.rest[size:]
	return c
}

// property reads \p{...} or \P{...}.
func (r *reader) property() string {
	text, rest, closed := strings.Cut(r.rest, "}")
	r.rest = rest
	name := text[len(`\p{`):]
	switch {
	case !closed:
		r.fail("Invalid property name")
	case strings.HasPrefix(name, "RGI_") || name == "Basic_Emoji" || name == "Emoji_Keycap_Sequence":
		r.fail(lackingPrefix + `\p{` + name[:min(len(name), 40)] + "}")
	}
	return text + "}"
}

// class reads what follows an opening bracket.
func (r *reader) class() (s set) {
	if r.depth++; r.depth > deepestClass {
		r.fail(lackingPrefix + "deeply nested classes")
	}
	negated := r.eat("^")
	for first := true; r.rest != "" && !r.at("]"); first = false {
		operand, isRange := r.operand()
		if s = s.union(operand); first && !isRange && (r.at("--") || r.at("&&")) {
			s = r.operation(s, r.rest[:2])
		}
	}
	if !r.eat("]") {
		r.fail(unterminated)
	}
	r.depth--
	switch {
	case !negated:
		return s
	case len(s.strings) > 0:
		r.fail("Negated character class may contain strings")
	case len(s.others) == 0:
		return set{others: []string{"[^" + string(s.members) + "]"}}
	}
	return set{others: []string{"(?:(?!" + s.character() + ")[^])"}}
}

// operation reads the rest of a subtraction or an intersection.
func (r *reader) operation(first set, operator string) set {
	intersects, test := operator == "&&", "(?!"
	if intersects {
		test = "(?="
	}
	var tests strings.Builder
	for r.eat(operator) {
		other, isRange := r.operand()
		if isRange {
			r.fail(invalidOperation)
		}
		tests.WriteString(test + other.character() + ")")
		first.strings = slices.DeleteFunc(first.strings, func(s string) bool {
			return slices.Contains(other.strings, s) != intersects
		})
	}
	if r.rest != "" && !r.at("]") {
		r.fail(invalidOperation)
	}
	return set{others: []string{"(?:" + tests.String() + first.character() + ")"}, strings: first.strings}
}

func (r *reader) operand() (s set, isRange bool) {
	switch {
	case r.eat("["):
		return r.class(), false
	case r.eat(`\q{`):
		return r.alternatives(), false
	case r.at(`\p{`):
		return set{members: []byte(r.property())}, false
	case r.at(`\P{`): // The complement is taken after folding case, as it is for a class.
		return set{others: []string{`[^\p` + r.property()[2:] + "]"}}, false
	case len(r.rest) > 1 && r.rest[0] == '\\' && strings.Contains("dswDSW", r.rest[1:2]):
		s.members, r.rest = []byte(r.rest[:2]), r.rest[2:]
		return s, false
	}
	s.members = []byte(escape(r.character()))
	if isRange = !r.at("--") && r.eat("-"); isRange {
		s.members = append(s.members, "-"+escape(r.character())...)
	}
	return s, isRange
}

// alternatives reads what follows \q{.
func (r *reader) alternatives() (s set) {
	for more := true; more; more = r.eat("|") {
		var characters []string
		for r.rest != "" && !r.at("|") && !r.at("}") {
			characters = append(characters, escape(r.character()))
		}
		if len(characters) == 1 {
			s.members = append(s.members, characters[0]...)
		} else if s.strings, r.strings = append(s.strings, strings.Join(characters, "")),
			r.strings+1; r.strings > mostStrings {
			r.fail(lackingPrefix + "a class of very many strings")
		}
	}
	if !r.eat("}") {
		r.fail(invalidEscape)
	}
	return s
}

func (r *reader) character() rune {
	switch {
	case r.rest == "":
		r.fail(unterminated)
	case r.eat(`\`):
		return r.escaped()
	case strings.Contains("()[]{}/-|", r.rest[:1]):
		r.fail(invalidCharacter)
	case len(r.rest) > 1 && r.rest[0] == r.rest[1] && strings.Contains("&!#$%*+,.:;<=>?@^`~", r.rest[:1]):
		r.fail(invalidOperation)
	}
	return r.codePoint()
}

// escaped reads what follows a backslash within a class.
func (r *reader) escaped() rune {
	c := r.codePoint()
	if i := strings.IndexRune("bfnrtv0", c); i >= 0 {
		return rune("\b\f\n\r\t\v\x00"[i])
	}
	switch {
	case c == 'c' && r.rest != "" && r.rest[0]|0x20 >= 'a' && r.rest[0]|0x20 <= 'z':
		return r.codePoint() % 32
	case c == 'x':
		return r.hexadecimal(2)
	case c == 'u' && r.eat("{"):
		c = r.hexadecimal(strings.IndexByte(r.rest, '}'))
		r.eat("}")
	case c == 'u':
		c = r.hexadecimal(4)
		if ahead := *r; ahead.eat(`\u`) {
			if pair := utf16.DecodeRune(c, ahead.hexadecimal(4)); pair != utf8.RuneError {
				*r, c = ahead, pair
			}
		}
	case !strings.ContainsRune(`^$\.*+?()[]{}|/&-!#%,:;<=>@~`+"`", c):
		r.fail(invalidEscape)
	}
	return c
}

func (r *reader) hexadecimal(digits int) rune {
	if digits >= 0 && digits <= len(r.rest) {
		if value, err := strconv.ParseUint(r.rest[:digits], 16, 21); err == nil {
			r.rest = r.rest[digits:]
			return rune(value)
		}
	}
	r.fail(invalidEscape)
	return 0
}
