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
		{`(?i:a)`, "invalid group", true},
		{`(?-s:.)`, "invalid group", true},
		{`(?i)a`, "invalid group", false},
		{`(?<a>x)|(?<a>y)`, "duplicate group name", true},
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
		if len(lowered) > 32*len(pattern) || len(reason) >= messageRoom {
			t.Fatalf("%q became %q, with the reason %q", pattern, lowered, reason)
		}
	})
}
