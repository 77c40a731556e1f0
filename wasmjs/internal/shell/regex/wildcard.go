package regex

import (
	"errors"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// Wildcard is a shell pattern, and how it is read.
type Wildcard struct {
	Pattern    string
	IgnoreCase bool
	// Extended allows groups such as @(a|b).
	Extended bool
	// Shortest makes each * match as little as it can.
	Shortest bool
}

const maxWildcard = 64 << 10

// Wildcard compiles a pattern between two pieces of Perl syntax. The result is valid until the next call.
func (c *Cache) Wildcard(b *proc.Budget, before string, w Wildcard, after string) *Regexp {
	var mode pattern.Mode
	if w.Extended {
		mode |= pattern.ExtendedOperators
	}
	if w.Shortest {
		mode |= pattern.Shortest
	}
	if len(w.Pattern) > maxWildcard {
		b.Lacks("a wildcard pattern of more than 64 KiB")
	}
	b.Burn(20 + 4*len(w.Pattern))
	source, err := pattern.Regexp(w.Pattern, mode)
	if _, negated := errors.AsType[*pattern.NegExtGlobError](err); negated {
		b.Lacks("!(...) as a part of a wildcard pattern")
	}
	options := Options{Dialect: Perl, IgnoreCase: w.IgnoreCase, Longest: !w.Shortest}
	if err == nil {
		if r, err := c.Compile(b, options, before+"(?:"+source+")"+after); err == nil {
			return r
		}
	}
	// A pattern that is not well formed stands for itself.
	r, err := c.Compile(b, options, before+regexp.QuoteMeta(w.Pattern)+after)
	if err != nil {
		b.Lacks("a wildcard pattern of this size")
	}
	return r
}

// Matches reports whether all of text matches a pattern. A slash or a leading dot is not special.
func (c *Cache) Matches(b *proc.Budget, w Wildcard, text string) bool {
	if inner, ok := strings.CutPrefix(w.Pattern, "!("); ok && w.Extended &&
		strings.IndexByte(inner, ')') == len(inner)-1 {
		w.Pattern = "@(" + inner
		return !c.Matches(b, w, text)
	}
	// Most patterns are a plain text with a star at one end, or none.
	suffix, anyStart := strings.CutPrefix(w.Pattern, "*")
	plain, anyEnd := strings.CutSuffix(suffix, "*")
	if b.Scan(len(text) + 4*len(plain) + 64); w.IgnoreCase || strings.ContainsAny(plain, `*?[\(`) {
		return c.Wildcard(b, `\A`, w, `\z`).Match(text)
	}
	switch {
	case anyStart && anyEnd:
		return strings.Contains(text, plain)
	case anyStart:
		return strings.HasSuffix(text, plain)
	case anyEnd:
		return strings.HasPrefix(text, plain)
	}
	return text == plain
}
