package jsandbox_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/nodepeer"
)

func mustOpen(b *testing.B, box *jsandbox.Sandbox, options jsandbox.SessionOptions, code string) *jsandbox.Session {
	b.Helper()
	options.Stateful = true
	session, err := box.OpenSession(b.Context(), options)
	if err != nil {
		b.Fatal(err)
	}
	mustRunCell(b, session, code)
	return session
}

func mustRunCell(b *testing.B, session *jsandbox.Session, code string) {
	b.Helper()
	if result, err := session.Run(b.Context(), jsandbox.Job{Code: code}); err != nil || result.Error != nil {
		b.Fatalf("%+v, %v", result, err)
	}
}

// fillHeap is a cell that makes about so many megabytes of rows.
func fillHeap(megabytes int) string {
	return fmt.Sprintf(`const rows = Array.from({ length: %d }, (_, id) => ({ id, text: String(id).padEnd(900, '.') }));
		let n = 0`, megabytes*1000)
}

// reportMedianMs repeats work for as long as the benchmark lasts. Its result, if any, is called untimed.
func reportMedianMs(b *testing.B, work func() (cleanUp func() error)) float64 {
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		cleanUp := work()
		if times = append(times, time.Since(start)); cleanUp != nil {
			_ = cleanUp()
		}
	}
	slices.Sort(times)
	median := times[len(times)/2].Seconds() * 1000
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median, "p50-ms")
	return median
}

// BenchmarkCell times a cell that does next to nothing, and one that reads every row.
func BenchmarkCell(b *testing.B) {
	for _, megabytes := range []int{0, 100, 400} {
		b.Run(fmt.Sprintf("%d MB", megabytes), func(b *testing.B) {
			session := mustOpen(b, sandbox, jsandbox.SessionOptions{}, fillHeap(megabytes))
			defer session.Close()
			for name, code := range map[string]string{
				"trivial": `++n`, "every row": `rows.reduce((sum, row) => sum + row.text.length, 0)`,
			} {
				b.Run(name, func(b *testing.B) {
					reportMedianMs(b, func() func() error {
						mustRunCell(b, session, code)
						return nil
					})
				})
			}
		})
	}
}

// BenchmarkFork times the fork of a 100 MB heap together with the copy's first cell.
func BenchmarkFork(b *testing.B) {
	original := mustOpen(b, sandbox, jsandbox.SessionOptions{}, fillHeap(100))
	defer original.Close()
	median := reportMedianMs(b, func() func() error {
		return mustOpen(b, sandbox, jsandbox.SessionOptions{From: original.ID()}, `rows.at(-1).id`).Close
	})
	b.ReportMetric(median/nodepeer.StartMs(b), "node-starts")
}

// BenchmarkIdleSessions reports what 1,000 sessions add to the process, each with a megabyte of its own.
func BenchmarkIdleSessions(b *testing.B) {
	const count = 1000
	box := newSandbox(b, jsandbox.Options{MaxSessions: count})
	mustSucceed(b, box, jsandbox.Job{Code: "1"})
	for b.Loop() {
		before, sessions := privateMemory(b), make([]*jsandbox.Session, count)
		for i := range sessions {
			sessions[i] = mustOpen(b, box, jsandbox.SessionOptions{}, fillHeap(1))
		}
		b.ReportMetric((privateMemory(b)-before)/1e6, "MB")
		start := time.Now()
		for _, session := range sessions {
			mustRunCell(b, session, `if (rows[999].id !== 999) throw new Error('lost')`)
		}
		b.ReportMetric(time.Since(start).Seconds()*1000/count, "wake-ms")
		for _, session := range sessions {
			_ = session.Close()
		}
	}
	b.ReportMetric(0, "ns/op")
}
