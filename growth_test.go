package jsandbox_test

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/jsandbox/jsandbox"
)

// Fuel stands in for time, since it is the same on every run. Ten times the input may take a little more than ten times
// the fuel, because of sorting and longer numerals. A quadratic case takes nearly a hundred times.
func TestBuiltInsGrowWithTheirInput(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("skipped: it is slow, and starts no goroutines")
	}
	const n, mostGrowth = 600, 20
	script, err := os.ReadFile("testdata/cases/growth.js")
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`(?m)^  (?:async )?(\w+)\(n\) {`).FindAllSubmatch(script, -1) {
		fuel := func(size int) int64 {
			result := run(t, jsandbox.Job{Code: fmt.Sprintf("%s\nvoid cases.%s(%d);", script, match[1], size)})
			if result.Error != nil {
				t.Errorf("%s: %v", match[1], result.Error)
			}
			return result.Fuel
		}
		if base, small, large := fuel(0), fuel(n), fuel(10*n); large-base > mostGrowth*(small-base) {
			t.Errorf("%s takes %d fuel for %d, and %d for ten times as much", match[1], small-base, n, large-base)
		}
	}
}
