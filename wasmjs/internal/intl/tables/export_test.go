package tables

import "strings"

// Keys returns all the keys of a table.
func (t *Table) Keys() []string { return strings.Split(string(Member(t.name+"/keys")), "\n") }

// Locales reads the whole of a table, and returns the locales that have a section in it.
func (t *Table) Locales() (locales []string) {
	key := t.Keys()[0]
	for name := range members() {
		if language, ok := strings.CutPrefix(name, t.name+"/"); ok {
			t.Get(language, key)
		}
	}
	for locale := range t.sections {
		t.Get(locale, key)
		locales = append(locales, locale)
	}
	return locales
}
