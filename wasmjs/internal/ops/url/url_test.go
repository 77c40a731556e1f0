package url

import (
	"strings"
	"testing"
)

func TestOnlyQuadraticPartsAreBounded(t *testing.T) {
	long := strings.Repeat("x/", maxStructure)
	for start, want := range map[string]bool{
		"http://": true, "http://a/": true, "data:/": true, "data:\t/": true,
		"http://a/?": false, "http://a/#": false, "data:image/png;base64,": false,
	} {
		if got := tooLong(start + long); got != want {
			t.Errorf("tooLong(%q...) = %v", start, got)
		}
	}
}

func FuzzPercentDecode(f *testing.F) {
	for _, seed := range []string{"", "%", "%4", "%41", "%zz%E9é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(percentDecode(text)) > len(text) {
			t.Errorf("%q grew", text)
		}
		if got := string(percentDecode(strings.ReplaceAll(text, "%", "%25"))); got != text {
			t.Errorf("%q came back as %q", text, got)
		}
	})
}
