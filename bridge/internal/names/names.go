// Package names holds the rules by which the names of servers and tools are spelled and matched.
// assets/tools/names.ts applies the same rules inside a script.
package names

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isAlphanumeric(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// Fold drops case and ASCII punctuation, so that read_file, read-file and readFile are equal.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && !isAlphanumeric(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Match returns the indexes of the items that wanted names: the first exact match, or else all
// that match when folded.
func Match[T any](items []T, name func(T) string, wanted string) []int {
	for i, item := range items {
		if name(item) == wanted {
			return []int{i}
		}
	}
	var matches []int
	folded := Fold(wanted)
	for i, item := range items {
		if Fold(name(item)) == folded {
			matches = append(matches, i)
		}
	}
	return matches
}

func underscore(name, kept string) string {
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) || strings.ContainsRune(kept, r) {
			return r
		}
		return '_'
	}, name)
}

// Identifier makes a JavaScript name of any text. It may be a reserved word.
func Identifier(name string) string {
	name = underscore(name, "")
	if name == "" || unicode.IsDigit(rune(name[0])) {
		return "_" + name
	}
	return name
}

// Camel is Identifier in camelCase.
func Camel(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !isAlphanumeric(r) })
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return Identifier(strings.Join(words, ""))
}

// ID is a tool's name among those of all servers.
func ID(server, tool string) string {
	id := underscore(server+"_"+tool, "-")
	return id[:min(len(id), 64)]
}

// IsReserved reports a word that cannot name a variable in a module.
func IsReserved(word string) bool {
	const reserved = " arguments await break case catch class const continue debugger default delete do else" +
		" enum eval export extends false finally for function if implements import in instanceof interface let" +
		" new null package private protected public return static super switch this throw true try typeof" +
		" undefined var void while with yield "
	return strings.Contains(reserved, " "+word+" ")
}

// List joins names for a message, and leaves out the rest of a long list.
func List(all []string) string {
	const most = 50
	switch {
	case len(all) == 0:
		return "none"
	case len(all) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(all[:most], ", "), len(all)-most)
	}
	return strings.Join(all, ", ")
}
