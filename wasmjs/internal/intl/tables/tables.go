// Package tables holds the locale data behind Intl. The data originates in Unicode's CLDR and in the IANA time zone
// database, in the versions that Node has. The program in ../generate writes it, and nobody edits it.
//
// The file tables.bin is a line with the name and size of each member, followed by the members, each compressed with
// Brotli. A member with several names has commas between them. A member is decompressed when a script first needs it,
// and then serves all jobs. No job is charged for it, since the data is fixed: BenchmarkAllData gives its whole size.
//
// A [Table] has one member that lists its keys in order. The others each hold some languages, and have a name for each.
// There a form feed ends the section of each locale. The first line of a section names the locale and its parent. Each
// other line is a value, after the number of places by which its key follows the previous line's key. A tab separates
// the columns of a value. The value ∅ hides an inherited one, and a value of the root locale that starts with → names
// the key to use in its place.
package tables

//go:generate npm ci --prefix ../generate --no-audit --no-fund
//go:generate node ../generate/main.ts

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
)

//go:embed tables.bin
var archive string

var members = sync.OnceValue(func() map[string]string {
	index, rest, _ := strings.Cut(archive, "\n")
	found := map[string]string{}
	for entry := range slices.Chunk(strings.Fields(index), 2) {
		size := Int(entry[1])
		for name := range strings.SplitSeq(entry[0], ",") {
			found[name] = rest[:size]
		}
		rest = rest[size:]
	}
	return found
})

// Member returns the contents of a member of the archive, which must exist.
func Member(name string) []byte {
	data, err := io.ReadAll(brotli.NewReader(strings.NewReader(members()[name])))
	if err != nil {
		panic(fmt.Sprintf("the built-in table %s is damaged: %v", name, err))
	}
	return data
}

// Int reads a number of a table. An empty column is zero.
func Int(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// Table maps a locale and a key to a value. It may be shared between goroutines.
type Table struct {
	name string

	mu   sync.Mutex
	keys []string
	// sections has those of the members that have been read, by locale. Each language has one under its own name.
	sections map[string]*section
}

// The generator's files of the same names describe the keys of each table.
var (
	Formats    = &Table{name: "formats"}
	Names      = &Table{name: "names"}
	Collations = &Table{name: "collations"}
	Locales    = &Table{name: "locales"}
	Likely     = &Table{name: "likely"}
	Plurals    = &Table{name: "plurals"}
	Zones      = &Table{name: "zones"}
	Calendars  = &Table{name: "calendars"}
)

// Named returns the table that has a name, or nil.
func Named(name string) *Table {
	for _, t := range []*Table{Formats, Names, Collations, Locales, Likely, Plurals, Zones, Calendars} {
		if t.name == name {
			return t
		}
	}
	return nil
}

// section holds the values that a locale does not inherit.
type section struct {
	parent string
	lines  string
	// index is made from lines on first use. It is a list because a map would take more memory than the text.
	index []indexEntry
}

// indexEntry has a place in the table's list of keys, and the offset of that key's value in a section's lines.
type indexEntry struct{ key, offset int32 }

func (s *section) value(key int) string {
	if s.index == nil {
		s.index = make([]indexEntry, 0, strings.Count(s.lines, "\n")+1)
		place, offset := 0, 0
		for line := range strings.Lines(s.lines) {
			gap, _, _ := strings.Cut(line, " ")
			place += Int(gap)
			s.index = append(s.index, indexEntry{int32(place), int32(offset + len(gap) + 1)})
			offset += len(line)
		}
	}
	at, found := slices.BinarySearchFunc(s.index, key, func(e indexEntry, key int) int { return int(e.key) - key })
	if !found {
		return ""
	}
	value, _, _ := strings.Cut(s.lines[s.index[at].offset:], "\n")
	return value
}

// has reports whether the table covers a locale's language.
func (t *Table) has(locale string) bool {
	language, _, _ := strings.Cut(locale, "-")
	return language != "keys" && members()[t.name+"/"+language] != ""
}

// section returns the section of a locale, or else of its longest prefix that has one, or else of the root locale.
// A language's data is of no use for another script than its own.
func (t *Table) section(locale string) *section {
	if !t.has(locale) {
		locale = "root"
	}
	language, _, _ := strings.Cut(locale, "-")
	if t.sections[language] == nil {
		for text := range strings.SplitSeq(string(Member(t.name+"/"+language)), "\f") {
			head, lines, _ := strings.Cut(text, "\n")
			name, parent, _ := strings.Cut(head, " ")
			t.sections[name] = &section{parent: parent, lines: lines}
		}
	}
	for name := range prefixes(locale) {
		if found := t.sections[name]; found != nil {
			return found
		}
		if isInOtherScript(name) {
			break
		}
	}
	return t.section("root")
}

// own returns the values of a key in a locale and each of its ancestors.
func (t *Table) own(locale, key string) (values []string) {
	place, found := slices.BinarySearch(t.keys, key)
	locale = cmp.Or(locale, "root")
	for found && locale != "" {
		s := t.section(locale)
		if value := s.value(place); value != "" {
			values = append(values, value)
		}
		locale = s.parent
	}
	return values
}

const aliasMark = "→"

// alias returns the key that stands in for a key, or for a prefix of it, when a locale has no value for it.
func (t *Table) alias(key string) string {
	for end := len(key); end > 0; end = strings.LastIndexByte(key[:end], '/') {
		if values := t.own("root", key[:end]); len(values) > 0 && strings.HasPrefix(values[0], aliasMark) {
			return values[0][len(aliasMark):] + key[end:]
		}
	}
	return ""
}

// all returns every value that a locale has or inherits for a key, the nearest first.
func (t *Table) all(locale, key string) (values []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.keys == nil {
		t.keys, t.sections = strings.Split(string(Member(t.name+"/keys")), "\n"), map[string]*section{}
	}
	for ; key != ""; key = t.alias(key) {
		values = append(values, t.own(locale, key)...)
	}
	return slices.DeleteFunc(values, func(value string) bool { return strings.HasPrefix(value, aliasMark) })
}

// Get returns the value of a key for a locale, or "" if there is none.
func (t *Table) Get(locale, key string) string {
	if values := t.all(locale, key); len(values) > 0 && values[0] != "∅" {
		return values[0]
	}
	return ""
}

// Shared returns a value that does not depend on the locale, or "" if there is none.
func (t *Table) Shared(key string) string { return t.Get("root", key) }

// Columns splits a value into at least count columns.
func Columns(value string, count int) []string {
	var columns []string
	if value != "" {
		columns = strings.Split(value, "\t")
	}
	return append(columns, make([]string, max(0, count-len(columns)))...)
}

// Pair is a column of the form "name=value".
type Pair struct{ Name, Value string }

// Pairs is a list in which the names differ.
type Pairs []Pair

// Get returns the value that has a name, or "".
func (p Pairs) Get(name string) string {
	for _, pair := range p {
		if pair.Name == name {
			return pair.Value
		}
	}
	return ""
}

// Pairs returns the columns of values that are inherited one by one, the locale's own first.
func (t *Table) Pairs(locale string, keys ...string) (pairs Pairs) {
	seen := map[string]bool{}
	for _, key := range keys {
		for _, value := range t.all(locale, key) {
			for column := range strings.SplitSeq(value, "\t") {
				if name, value, _ := strings.Cut(column, "="); !seen[name] {
					seen[name] = true
					pairs = append(pairs, Pair{name, value})
				}
			}
		}
	}
	return pairs
}
