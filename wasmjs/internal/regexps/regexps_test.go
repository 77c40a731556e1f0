package regexps

import (
	"strings"
	"testing"
)

func TestLackingFeaturesAreToldFromMistakes(t *testing.T) {
	_, ofStrings := LowerSets([]byte(`[\p{RGI_Emoji}--a]`))
	_, nested := LowerSets([]byte(strings.Repeat("[", 1000)))
	for _, c := range []struct {
		pattern, reason string
		lacking         bool
	}{
		{"", ofStrings, true},
		{"", nested, true},
		{`(?i)a`, "invalid group", false},
		{`(?<a>x)(?<a>y)`, "duplicate group name", false},
	} {
		if feature, lacking := Lacking(c.pattern, c.reason); lacking != c.lacking || feature == "" {
			t.Errorf("Lacking(%q, %q) = %q, %v", c.pattern, c.reason, feature, lacking)
		}
	}
}

func FuzzLowerSets(f *testing.F) {
	for _, seed := range []string{`[\p{L}--[a-z]]`, `[[^\d]&&\P{Lu}]+`, `[\q{ab|c|}\u{1f600}\ud83d\ude00]`,
		"\xed\xa0\xbd\xed\xb8\x80", `[a-`, `\`, `[\`, `\p{`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, pattern []byte) {
		const messageRoom = 64
		lowered, reason := LowerSets(pattern)
		if len(lowered) > 32*len(pattern)+2*longestPattern || len(reason) >= messageRoom {
			t.Fatalf("%q became %q, with the reason %q", pattern, lowered, reason)
		}
	})
}

func FuzzLowerNewer(f *testing.F) {
	for _, seed := range []string{`(?i:a[b-c]\x41)^`, `(?<a>x)|(?<a>y)\k<a>\k<`, `(?m-s:.$`,
		"(?i:\xed\xa0\xbd\\", `)(?<`} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, pattern string, isUnicode bool) {
		const messageRoom = 64
		unchanged := func(atom string) (string, bool) { return atom, true }
		lowered, reason := LowerNewer(pattern, Modes{Unicode: isUnicode}, unchanged)
		if len(reason) >= messageRoom {
			t.Fatalf("%q gave the reason %q", pattern, reason)
		}
		// The engine calls this again if it refuses the result, so that must come to an end.
		if again, _ := LowerNewer(lowered.Pattern, Modes{Unicode: isUnicode}, unchanged); again.Pattern == pattern &&
			pattern != "" {
			t.Fatalf("%q comes back after %q", pattern, lowered.Pattern)
		}
	})
}
