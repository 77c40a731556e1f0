package jsandbox_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

// BenchmarkWebAssembly compares the times that packages spend in their compiled modules, here and under Node.
func BenchmarkWebAssembly(b *testing.B) {
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		b.Skip("needs the real npm registry: set JSANDBOX_TEST_ALL=1")
	}
	code, err := os.ReadFile("testdata/cases/webassembly-work.js")
	if err != nil {
		b.Fatal(err)
	}
	installer, err := npm.New(npm.Options{CacheDir: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	defer installer.Close()
	s, err := jsandbox.New(jsandbox.Options{Route: job.RouteWasm, Installer: installer})
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	dependencies := []job.Dependency{
		{Name: "hash-wasm", Version: "4.13.0"}, {Name: "sql.js", Version: "1.17.0"},
		{Name: "tiktoken", Version: "1.0.22"}, {Name: "@resvg/resvg-wasm", Version: "2.6.2"},
		{Name: "@viz-js/viz", Version: "3.31.0"}, {Name: "xxhash-wasm", Version: "1.1.0"},
	}
	var ours, nodes map[string]float64
	for b.Loop() {
		printed, _, _ := underNode(b, string(code), dependencies...)
		result := mustSucceed(b, s, job.Job{
			Code: string(code), Dependencies: dependencies, Limits: jsandbox.Limits{Timeout: 5 * time.Minute},
		})
		if json.Unmarshal([]byte(printed), &nodes) != nil || json.Unmarshal([]byte(result.Stdout), &ours) != nil {
			b.Fatalf("Node printed %q, and the sandbox %q", printed, result.Stdout)
		}
	}
	var logs float64
	for name, took := range ours {
		b.ReportMetric(took/nodes[name], name+"/node")
		logs += math.Log(took / nodes[name])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(math.Exp(logs/float64(len(ours))), "mean/node")
}
