// Package nodepeer gives benchmarks the real Node to measure themselves against. It times the node on PATH in the
// same run, so that a figure can be a ratio, which depends little on the machine.
package nodepeer

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// Path returns the node on PATH, and skips the benchmark if there is none.
func Path(b testing.TB) string {
	b.Helper()
	node, err := exec.LookPath("node")
	if err != nil {
		b.Skip("needs node on PATH")
	}
	return node
}

// StartMs is the median time of `node hello.mjs` in milliseconds. Only PATH is set, since other
// variables can double it.
func StartMs(b testing.TB) float64 {
	b.Helper()
	node, script := Path(b), filepath.Join(b.TempDir(), "hello.mjs")
	if err := os.WriteFile(script, []byte("console.log('hello')\n"), 0o600); err != nil {
		b.Fatal(err)
	}
	times := make([]time.Duration, 21)
	for i := range times {
		command := exec.CommandContext(b.Context(), node, script)
		command.Env = []string{"PATH=" + os.Getenv("PATH")}
		start := time.Now()
		if _, err := command.Output(); err != nil {
			b.Fatal(err)
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
