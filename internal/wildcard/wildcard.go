// Package wildcard matches names against the patterns that settings take: those of tools, images,
// packages, variables and hosts.
//
// The syntax is that of [path.Match]: * is any text, ? is any character, [a-z] is a class, and a
// backslash escapes the next character. These names are not paths, so * and ? match a slash too.
package wildcard

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// hideSlashes replaces the one character that path.Match treats specially with one that no name has.
func hideSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }

// Match reports whether name fits pattern. Every pattern matches its own text, even a malformed
// one, so that a name with brackets, such as an IPv6 address, can be written as it is.
func Match(pattern, name string) bool {
	matched, _ := path.Match(hideSlashes(pattern), hideSlashes(name))
	return matched || pattern == name
}

// MatchAny reports whether name fits one of the patterns.
func MatchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, name) })
}

// Check returns an error for the first malformed pattern.
func Check(patterns ...string) error {
	for _, pattern := range patterns {
		if _, err := path.Match(hideSlashes(pattern), ""); err != nil {
			return fmt.Errorf("the pattern %q is malformed", pattern)
		}
	}
	return nil
}
