package collation

import "testing"

// The comparison with Node is TestIntlBesideNode, in the root package.

func FuzzCompare(f *testing.F) {
	f.Add("file10 Åa", "file9\x00é", uint8(0))
	f.Add("西安🦊", "\xffaå-y", uint8(7))
	f.Add("и\u0323\u0306", "か\u3099ー\ufffe", uint8(10))
	f.Add("ab", "aB", uint8(2))
	var all []*Collator
	for _, locale := range []string{"en", "da", "fr-CA", "zh", "ru", "ja"} {
		all = append(all, New(Settings{Locale: locale}),
			New(Settings{Locale: locale, Numeric: true, IgnorePunctuation: true, CaseFirst: "upper"}))
	}
	f.Fuzz(func(t *testing.T, a, b string, choice uint8) {
		c := all[int(choice)%len(all)]
		order := c.Compare([]rune(a), []rune(b))
		if backward := c.Compare([]rune(b), []rune(a)); order != -backward {
			t.Errorf("%q and %q compare as %d one way and %d the other", a, b, order, backward)
		}
		if quick := c.CompareASCII(a, b); quick != 0 && quick != order {
			t.Errorf("%q and %q compare as %d, but as %d on the fast path", a, b, order, quick)
		}
	})
}
