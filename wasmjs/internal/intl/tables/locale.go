package tables

import (
	"cmp"
	"iter"
	"strings"
)

// prefixes yields a locale, and then what is left as each subtag is taken from its end.
func prefixes(locale string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := len(locale); end > 0 && yield(locale[:end]); {
			end = strings.LastIndexByte(locale[:end], '-')
		}
	}
}

// Closest returns the shared value whose key is a prefix and the longest part of a locale that has one.
func (t *Table) Closest(prefix, locale string) string {
	for name := range prefixes(locale) {
		if value := t.Shared(prefix + name); value != "" {
			return value
		}
	}
	return ""
}

// isInOtherScript reports whether a locale is a language with a script that is not its usual one.
func isInOtherScript(locale string) bool {
	language, script, _ := strings.Cut(locale, "-")
	return len(script) == 4 && !strings.Contains(Likely.Shared(language), "-"+script+"-")
}

// Region returns the region that a locale names, or else the one that it most likely means.
func Region(locale string) string {
	last := func(tag string) string { return tag[strings.LastIndexByte(tag, '-')+1:] }
	if subtag := last(locale); subtag != locale && len(subtag) < 4 {
		return subtag
	}
	return cmp.Or(last(Likely.Closest("", locale)), "001")
}

// HourLetter returns the letter, such as H or h, of the hours that a locale prefers.
func HourLetter(locale string) byte {
	language, _, _ := strings.Cut(locale, "-")
	region := Region(locale)
	return cmp.Or(Locales.Shared("hour/"+language+"-"+region), Locales.Shared("hour/"+region), "H")[0]
}
