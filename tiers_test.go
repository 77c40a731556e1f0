package jsandbox_test

import (
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// The other tests run under the usual mix of the tiers. docs/engine.md tells how to force one on all of them.
func TestCasesPassInEachTier(t *testing.T) {
	cases, fuel := readCases(t, "testdata/cases/node.jsonl"), map[string]int64{}
	if testing.Short() {
		cases = cases[:10]
	}
	for _, mode := range []string{"never", "always"} {
		t.Setenv("JSANDBOX_COMPILE", mode)
		s := newSandbox(t, jsandbox.Options{Route: job.RouteWasm})
		for _, c := range cases {
			t.Run(mode+"/"+c.Area+"/"+c.Name, func(t *testing.T) {
				result, err := s.Run(t.Context(), job.Job{Code: c.Code, Value: job.IgnoreValue})
				if err != nil {
					t.Fatal(err)
				}
				c.check(t, result)
				fuel[mode] += result.Fuel
			})
		}
	}
	if fuel["always"] > 0 && fuel["always"] == fuel["never"] {
		t.Error("both modes burned the same fuel, so neither was forced")
	}
}
