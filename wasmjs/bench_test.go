package wasmjs

import (
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/cachedir"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

// BenchmarkMetering interprets each workload of compute.js with and without fuel, in turns, and reports
// the geometric mean of the ratios of their best times.
func BenchmarkMetering(b *testing.B) {
	script, err := os.ReadFile("../testdata/cases/compute.js")
	if err != nil {
		b.Fatal(err)
	}
	definitions, _, _ := strings.Cut(string(script), "const times")
	workloads := strings.Fields("calls sieve float objects json regex sort strings")
	var engines [2]*Engine
	for i := range engines {
		engines[i] = New(Options{CacheDir: cachedir.Default(), unmetered: i == 1, tiering: quickjs.CompileNever})
		defer engines[i].Close()
		if err := engines[i].Warm(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
	best := make([][2]time.Duration, len(workloads))
	for b.Loop() {
		for round := range 3 * 2 * len(workloads) {
			workload, engine := round/2%len(workloads), round%2
			attempt := newAttempt(b)
			attempt.Program = &source.Program{Code: definitions + "workloads." + workloads[workload] + "()"}
			start := time.Now()
			if outcome := engines[engine].layer.Run(b.Context(), attempt); outcome.Stopped != nil ||
				outcome.Thrown != nil {
				b.Fatal(outcome.Stopped, outcome.Thrown)
			}
			if took, kept := time.Since(start), &best[workload][engine]; *kept == 0 || took < *kept {
				*kept = took
			}
		}
	}
	var logs float64
	for _, times := range best {
		logs += math.Log(float64(times[0]) / float64(times[1]))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(math.Exp(logs/float64(len(best))), "metered/unmetered")
}
