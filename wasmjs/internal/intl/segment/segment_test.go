package segment

import "testing"

// The comparison with Node is TestIntlBesideNode, in the root package.

func FuzzSplit(f *testing.F) {
	f.Add("Mr. Smith's 3.14 👩‍💻. Next", uint8(2))
	f.Add("ｶﾞ㍿東京都に行きました", uint8(1))
	f.Add("กรุงเทพฯเด็กๆฯๆ\u0e31", uint8(0))
	f.Fuzz(func(t *testing.T, input string, choice uint8) {
		text, granularity := []rune(input), [...]string{"grapheme", "word", "sentence"}[choice%3]
		segments, err := Split(text, granularity, "en", func(int64) error { return nil })
		if err != nil {
			t.Skip(err)
		}
		start := 0
		for _, s := range segments {
			if s.End <= start {
				t.Fatalf("%q has an empty segment: %v", input, segments)
			}
			start = s.End
		}
		if start != len(text) {
			t.Errorf("the segments of %q end at %d", input, start)
		}
	})
}
