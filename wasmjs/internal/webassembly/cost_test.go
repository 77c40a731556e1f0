package webassembly

import (
	"context"
	"maps"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// worstCase builds a function of one parameter that makes one part of the compiler slow.
type worstCase struct {
	// measured is a size that compiles in about a second. Thirty times as much must be refused.
	measured int
	build    func(m *wasm.Module, n int) code
}

func repeat(n int, part ...wasm.Instruction) code { return slices.Repeat(part, n) }

func each(n int, part func(i int) code) (all code) {
	for i := range n {
		all = append(all, part(i)...)
	}
	return all
}

func worstCases() map[string]worstCase {
	x, load, store, end := get(0), op(wasm.I32Load), op(wasm.I32Store), op(wasm.End)
	open := func(op wasm.Opcode) wasm.Instruction { return wasm.With(op, wasm.Void) }
	setLocals := func(m *wasm.Module, n int) code {
		m.Functions[0].Locals = slices.Repeat([]byte{wasm.I32}, n)
		return each(n, func(i int) code { return code{x, load, wasm.With(wasm.LocalSet, i+1)} })
	}
	useLocals := func(n int) code { return each(n, func(i int) code { return code{x, get(i + 1), store} }) }
	conditions := func(n int) code { return repeat(n, x, open(wasm.If), x, x, store, end) }
	loops := func(n int, inner ...code) code {
		return slices.Concat(repeat(n, open(wasm.Loop)), slices.Concat(inner...), repeat(n, x, op(wasm.BrIf), end))
	}
	return map[string]worstCase{
		"loads":      {40_000, func(_ *wasm.Module, n int) code { return repeat(n, x, load, op(wasm.LocalSet)) }},
		"conditions": {6000, func(_ *wasm.Module, n int) code { return conditions(n) }},
		"divisions": {40_000, func(_ *wasm.Module, n int) code {
			return repeat(n, x, x, op(wasm.I32DivS), op(wasm.LocalSet))
		}},
		"nesting": {6000, func(_ *wasm.Module, n int) code {
			return append(repeat(n, x, open(wasm.If)), repeat(n, end)...)
		}},
		"nested loops": {2000, func(_ *wasm.Module, n int) code { return loops(n) }},
		"checked addresses": {4000, func(_ *wasm.Module, n int) code {
			return repeat(n, open(wasm.Block), x, load, op(wasm.LocalTee), op(wasm.BrIf), end)
		}},
		"live locals": {800, func(m *wasm.Module, n int) code {
			return slices.Concat(setLocals(m, n), conditions(n), useLocals(n))
		}},
		"locals in loops": {120, func(m *wasm.Module, n int) code {
			return append(setLocals(m, n), loops(n, useLocals(n), setLocals(m, n))...)
		}},
		"live operands": {1500, func(_ *wasm.Module, n int) code {
			return slices.Concat(repeat(n, x, load), conditions(n), repeat(n-1, op(wasm.I32Add)), code{op(wasm.Call)})
		}},
		"globals": {1000, func(m *wasm.Module, n int) code {
			m.Globals = slices.Repeat([]wasm.Global{{Type: wasm.I32, Mutable: true}}, n)
			return repeat(n, x, op(wasm.Call))
		}},
		"branch table": {2000, func(m *wasm.Module, n int) code {
			return slices.Concat(setLocals(m, n/8), code{open(wasm.Block), x, op(wasm.BrIf)}, setLocals(m, n/8),
				code{x, {Op: wasm.BrTable, Labels: make([]uint32, n)}, end}, useLocals(n/8))
		}},
	}
}

func (c worstCase) module(n int) *wasm.Module {
	m := &wasm.Module{
		Types: []wasm.Type{{Params: []byte{wasm.I32}}}, Functions: []*wasm.Function{{}}, MemoryPages: 1,
		Exports: []wasm.Export{{Name: "f"}},
	}
	m.Functions[0].Body = c.build(m, n)
	return m
}

func TestWorstCasesAreRefused(t *testing.T) {
	const defaultMemory = 512 << 20
	for name, c := range worstCases() {
		if cost := estimate(c.module(30 * c.measured)); cost.Bytes <= defaultMemory && cost.Time <= longestCompile {
			t.Errorf("%s would be compiled: %+v", name, cost)
		}
	}
}

// BenchmarkCompileCost reports what compiling takes as a fraction of the estimate. Run it after upgrading wazero, and
// raise the weights in cost.go until no fraction is much over 1.
func BenchmarkCompileCost(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(25)) // The live heap is known only at each collection.
	cases := worstCases()
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		b.Run(name, func(b *testing.B) {
			m := cases[name].module(cases[name].measured)
			binary, estimated := m.Encode(), estimate(m)
			var peak uint64
			for b.Loop() {
				runtime.GC()
				done := make(chan error)
				go func() {
					_, err := newRuntime(nil).CompileModule(context.Background(), binary)
					done <- err
				}()
				peak = max(peak, peakHeapUntil(b, done))
			}
			b.ReportMetric(float64(peak)/float64(estimated.Bytes), "memory/estimate")
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/estimated.Time.Seconds(), "time/estimate")
		})
	}
}

func peakHeapUntil(b *testing.B, done <-chan error) (peak uint64) {
	b.Helper()
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for {
		select {
		case err := <-done:
			if err != nil {
				b.Fatal(err)
			}
			return peak
		case <-time.After(5 * time.Millisecond):
			metrics.Read(sample)
			peak = max(peak, sample[0].Value.Uint64())
		}
	}
}
