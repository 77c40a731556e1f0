package tables

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The generator records the checksums of its own files and of its output, so this needs neither Node nor CLDR.
func TestTheDataIsWhatTheGeneratorWrites(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if filepath.Ext(path) == ".bin" {
			return string(data)
		}
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	sources, err := filepath.Glob("../generate/*.[jt]s*")
	if err != nil {
		t.Fatal(err)
	}
	var sums strings.Builder
	for _, path := range append(sources, "tables.bin") {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256([]byte(read(path))), filepath.ToSlash(path))
	}
	if sums.String() != read("tables.sum") {
		t.Error("the generator or its output has changed: run go generate ./wasmjs/internal/intl/tables")
	}
}

func TestValuesAreInherited(t *testing.T) {
	for _, test := range []struct{ why, locale, key, want string }{
		{"from the language", "de-DE", "NumberElements/latn/patterns/percentFormat", "#,##0\u00a0%"},
		{"from a named parent", "en-AU", "list/conjunction", Formats.Get("en-001", "list/conjunction")},
		{"through an alias", "de", "NumberElements/deva/patterns/percentFormat", "#,##0\u00a0%"},
		{"from the longest known prefix", "mr-XX", "NumberElements/default", "deva"},
		{"not across scripts", "mr-Cyrl", "NumberElements/default", "latn"},
		{"from the root by an unknown language", "../keys", "NumberElements/default", "latn"},
		{"not if there is no such key", "de", "NumberElements/", ""},
	} {
		if got := Formats.Get(test.locale, test.key); got != test.want {
			t.Errorf("%s: %s of %s is %q, want %q", test.why, test.key, test.locale, got, test.want)
		}
	}
	symbols := Formats.Pairs("de-CH", "NumberElements/latn/symbols")
	if !slices.Contains(symbols, Pair{"decimal", "."}) || symbols.Get("percentSign") != "%" {
		t.Errorf("the symbols of de-CH are %q", symbols)
	}
}
