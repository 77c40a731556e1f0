package quickjs

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"
	"time"
)

// patronHost compares the memory of each compilation with its loan.
type patronHost struct {
	*tierHost
	watching sync.WaitGroup
	lent     int64
	worst    float64
}

func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func (h *patronHost) Lend(bytes int64, done <-chan struct{}) {
	h.watching.Wait()
	runtime.GC()
	before := liveHeap()
	h.lent = max(h.lent, bytes)
	h.watching.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Millisecond):
				h.worst = max(h.worst, float64(liveHeap()-before)/float64(bytes))
			}
		}
	})
}

func (h *patronHost) Await(<-chan struct{}) { h.watching.Wait() }

// BenchmarkCompilerMemory reports wazero's memory as a fraction of what a job is charged. Run it after upgrading
// wazero, and raise the weights in tiering.go until no fraction is much over 1.
func BenchmarkCompilerMemory(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(5)) // The live heap is known only at each collection.
	loop := func(statement string, count int) string {
		return `const o = { a: 0, b: 0, c: { d: Math.sign }, e: [1, 2] };
			(function (o) { for (let n = 0; n < 20000; n++) { ` + strings.Repeat(statement, count) + ` } })(o)`
	}
	const branchy = "if (n & 1) o.b += o.c.d(n) * o.e[n & 1]; else o.a = o.e.at(o.b | 0);"
	for name, code := range map[string]string{
		"small": loop(branchy, 5), "large": loop(branchy, 100),
		"loops":   loop("for (var k = 0; k < 2; k++) o.b ^= k;", 150),
		"pattern": "/" + strings.Repeat("(?:a[bc]+|d*?e)", 40) + "x/.test('z'.repeat(3e6))",
	} {
		b.Run(name, func(b *testing.B) {
			patron := &patronHost{}
			for b.Loop() {
				run := runIn(b, CompileHot, plentyOfFuel, code, func(h *tierHost) {
					patron.tierHost, h.outer = h, patron
				})
				if run.err != nil || run.compiled == 0 {
					b.Fatalf("got %+v", run)
				}
			}
			patron.watching.Wait()
			b.ReportMetric(patron.worst, "memory/estimate")
			b.ReportMetric(float64(patron.lent>>10), "KB-lent")
		})
	}
}
