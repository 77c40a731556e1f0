package dates

import (
	"math"
	"testing"
	"time"
	_ "time/tzdata"
)

func newYork(t testing.TB) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// The comparison with Node is in testdata/node/dates.
func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"2024-03-10":            "2024-03-10T00:00:00Z",
		"2024-02-30":            "2024-03-01T00:00:00Z",
		"2024-03-10T02:30":      "2024-03-10T07:30:00Z", // skipped by the change to summer time
		"2024-11-03T01:30":      "2024-11-03T05:30:00Z", // repeated by the change back
		"Jan 5, 2024 10:00 PM":  "2024-01-06T03:00:00Z",
		"12/25/24 8:00 GMT+530": "2024-12-25T02:30:00Z",
		"25/12/2024":            "",
		"January 5th, 2024":     "",
	} {
		got := ""
		if instant := Parse(text, newYork(t)); !math.IsNaN(instant) {
			got = time.UnixMilli(int64(instant)).UTC().Format(time.RFC3339)
		}
		if got != want {
			t.Errorf("Parse(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"2024-03-10T02:30:00.5+01:00", "Tue, 5 Mar 99 1::2.3 pm PST (x(y)", "-271821-04-20",
		"1:2:3:4:5\x00"} {
		f.Add(seed)
	}
	zone := newYork(f)
	f.Fuzz(func(t *testing.T, text string) {
		if got := Parse(text, zone); !math.IsNaN(got) && (got != math.Trunc(got) || math.Abs(got) > 8.64e15) {
			t.Errorf("Parse(%q) = %v, which is not a time", text, got)
		}
	})
}
