package intl

import (
	"io/fs"
	"strings"
	"testing"
	"time"
)

// The comparisons with Node are in testdata/node/intl.

func TestEveryLocaleDescendsFromRoot(t *testing.T) {
	files, err := fs.Glob(factFiles, "facts/*.txt")
	if err != nil {
		t.Fatal(err)
	}
	var facts library
	for _, file := range files {
		text, err := factFiles.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for locale, own := range parseFacts(string(text)) {
			for key, value := range own.facts {
				if value == "" {
					t.Errorf("%s: %q has no value", locale, key)
				}
			}
			if _, ok := facts.fact(locale, "number.minusSign"); own.parent != "" && !ok {
				t.Errorf("%s, a child of %s, has no minus sign", locale, own.parent)
			}
		}
	}
}

func TestFactsAreInheritedAndDecoded(t *testing.T) {
	var facts library
	if got, _ := facts.fact("de-DE", "number.currency"); got != "#\u00a0¤" {
		t.Errorf("the German currency template is %q", got)
	}
	for _, locale := range []string{"xx", "de-XX", "../ops", ""} {
		if got, ok := facts.fact(locale, "numerals"); ok {
			t.Errorf("the locale %q has the numerals %q", locale, got)
		}
	}
}

func TestEveryZoneHasRules(t *testing.T) {
	for name, found := range newZones(&library{}).byName() {
		if _, err := time.LoadLocation(found.rules); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func open(t testing.TB, settings collatorSettings) *collator {
	t.Helper()
	settings.Usage, settings.Sensitivity = "sort", "variant"
	chosen, err := collatorRequest{settings, &settings.IgnorePunctuation}.resolve()
	if err != nil {
		t.Fatal(err)
	}
	return newCollator(chosen)
}

func TestDoubtfulCharactersAreRefusedOnlyWhenTheyDecide(t *testing.T) {
	c := open(t, collatorSettings{Locale: "en"})
	for _, pair := range [][2]string{{"a⌘", "b⌛"}, {"⌘a", "⌘b"}, {"⌘", "a"}, {"z", "龘"}} {
		if order, err := c.compare(pair[0], pair[1]); order != -1 || err != nil {
			t.Errorf("compare%q = %d, %v", pair, order, err)
		}
	}
	if _, err := c.compare("⌘", "🐼"); err == nil || !strings.Contains(err.Error(), "U+2318") {
		t.Errorf("two symbols gave %v, want an error that names the doubtful one", err)
	}
}

func TestAnOrderWithoutFactsIsUnsupported(t *testing.T) {
	for _, asked := range []collatorSettings{{Locale: "km"}, {Locale: "sk", Usage: "search"}, {Locale: "en", Collation: "emoji"}} {
		if _, err := (collatorRequest{collatorSettings: asked}).resolve(); err == nil || !strings.Contains(err.Error(), "'"+asked.Locale+"'") {
			t.Errorf("%+v gave %v, want an error that names the locale", asked, err)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("file10 Åa", "file9\x00é", uint8(0))
	f.Add("西安🦊", "\xffaå-y", uint8(7))
	f.Add("\x8a\x8af", "\x18de)\xe5", uint8(1))
	var all []*collator
	for _, locale := range []string{"en", "da", "lv", "zh", "ru"} {
		all = append(all, open(f, collatorSettings{Locale: locale}),
			open(f, collatorSettings{Locale: locale, Numeric: true, IgnorePunctuation: true, CaseFirst: "upper"}))
	}
	f.Fuzz(func(t *testing.T, a, b string, choice uint8) {
		c := all[int(choice)%len(all)]
		forward, err := c.compare(a, b)
		backward, otherErr := c.compare(b, a)
		if err == nil && otherErr == nil && forward != -backward {
			t.Errorf("%q and %q compare as %d one way and %d the other", a, b, forward, backward)
		}
	})
}

func FuzzPlural(f *testing.F) {
	f.Add("ru", "21", "50", 3)
	f.Add("he", "-x", "", -999)
	f.Fuzz(func(t *testing.T, lang, integer, fraction string, exponent int) {
		o := newOperands(integer, fraction, exponent)
		if formName(cardinal(lang, o)) == "" || formName(ordinal(lang, o)) == "" {
			t.Errorf("%+v has no category in %q", o, lang)
		}
	})
}

// A guest names the files, and the library serves all jobs, so no file may replace another's sections.
func TestNoTwoFactFilesShareASection(t *testing.T) {
	files, err := factFiles.ReadDir("facts")
	if err != nil {
		t.Fatal(err)
	}
	owners := map[string]string{}
	for _, file := range files {
		text, _ := factFiles.ReadFile("facts/" + file.Name())
		for section := range parseFacts(string(text)) {
			if owner, taken := owners[section]; taken {
				t.Errorf("[%s] is in both %s and %s", section, owner, file.Name())
			}
			owners[section] = file.Name()
		}
	}
}
