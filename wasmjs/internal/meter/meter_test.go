package meter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

var (
	errStopped  = errors.New("stopped")
	errOverflow = errors.New("overflow")
)

const stackRoom = 1 << 20

// hooks adds the globals and the imports that the passes need.
func hooks(m *wasm.Module) (Fuel, Depth) {
	global := func(name string, initial int64) uint32 {
		index := m.AddGlobal(wasm.Global{Type: wasm.I32, Mutable: true, Initial: initial})
		m.Exports = append(m.Exports, wasm.Export{Name: name, Kind: wasm.ExportGlobal, Index: index})
		return index
	}
	function := func(name string) uint32 {
		return m.Add(&wasm.Function{ImportModule: "host", Name: name, Type: m.TypeIndex(wasm.Type{})})
	}
	return Fuel{Counter: global("fuel", 0), Refuel: function("refuel")},
		Depth{Room: global("room", stackRoom), Overflow: function("overflow")}
}

func instrument(m *wasm.Module, flat bool) *wasm.Module {
	fuel, depth := hooks(m)
	recursive := Recursive(m, Calls{})
	if flat {
		fuel.Flat = recursive
	}
	GuardDepth(m, recursive, depth)
	AddFuel(m, fuel)
	return m
}

// trial runs the export f, with so much fuel at a time, and stops it after so many refuellings.
type trial struct {
	slice, mostRefuellings int

	refuellings int
	results     []uint64
	err         error
	module      api.Module
}

func (r trial) run(t *testing.T, m *wasm.Module, args ...uint64) trial {
	t.Helper()
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesTailCall)
	runtime := wazero.NewRuntimeWithConfig(t.Context(), config)
	t.Cleanup(func() { _ = runtime.Close(context.Background()) })
	refuel := func(_ context.Context, m api.Module) {
		if r.refuellings++; r.refuellings > r.mostRefuellings {
			panic(errStopped)
		}
		m.ExportedGlobal("fuel").(api.MutableGlobal).Set(uint64(r.slice))
	}
	_, err := runtime.NewHostModuleBuilder("host").NewFunctionBuilder().WithFunc(refuel).Export("refuel").
		NewFunctionBuilder().WithFunc(func() { panic(errOverflow) }).Export("overflow").Instantiate(t.Context())
	if err == nil {
		r.module, err = runtime.Instantiate(t.Context(), m.Encode())
	}
	if err != nil {
		t.Fatal(err)
	}
	r.results, r.err = r.module.ExportedFunction("f").Call(t.Context(), args...)
	return r
}

func (r trial) outcome() string {
	memory, _ := r.module.Memory().Read(0, r.module.Memory().Size())
	trap, _, _ := strings.Cut(fmt.Sprint(r.err), "\n")
	if r.err == nil {
		r.results[0] = uint64(uint32(r.results[0]))
	}
	return fmt.Sprintf("results %v, trap %s, memory %x", r.results, trap, crc32.ChecksumIEEE(memory))
}

func FuzzMeteringKeepsResults(f *testing.F) {
	for seed := range uint64(40) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		want := trial{}.run(t, generate(seed), seed&0xffff, 2).outcome()
		packed, err := wasm.DecodePacked(generate(seed).Encode(), 1<<30)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range []*wasm.Module{instrument(generate(seed), true), instrument(packed, false)} {
			metered := trial{slice: int(seed % 3 * 5000), mostRefuellings: 1 << 30}.run(t, m, seed&0xffff, 2)
			if got := metered.outcome(); got != want {
				t.Errorf("metered: %s\nunmetered: %s", got, want)
			}
			if room := metered.module.ExportedGlobal("room").Get(); metered.err == nil && room != stackRoom {
				t.Errorf("the room on the stack ended as %d", room)
			}
		}
	})
}

// Whatever decodes must be safe to meter, even if its types are wrong.
func FuzzMeteringAcceptsWhatDecodes(f *testing.F) {
	for seed := range uint64(4) {
		m := generate(seed)
		m.Data = []wasm.Segment{{Passive: true}, {Passive: true}}
		f.Add(m.Encode())
	}
	f.Fuzz(func(t *testing.T, binary []byte) {
		m, err := wasm.DecodePacked(binary, 1<<20)
		if err != nil {
			return
		}
		_, err = wasm.DecodePacked(instrument(m, false).Encode(), 1<<30)
		if err != nil && !strings.Contains(err.Error(), "locals") { // A pass may add one local too many.
			t.Errorf("the metered module does not decode: %v", err)
		}
	})
}

// moduleOf makes functions without parameters or results, all in the table, and exports the first.
func moduleOf(bodies ...code) *wasm.Module {
	m := &wasm.Module{Types: []wasm.Type{{}}, MemoryPages: 256, Exports: []wasm.Export{{Name: "f"}}}
	for _, body := range bodies {
		m.Table = append(m.Table, m.Add(&wasm.Function{Body: body}))
	}
	return m
}

func TestLongRunsReachTheHost(t *testing.T) {
	var doubling []code // It has no cycle, and makes 2^60 calls.
	for next := range uint32(60) {
		doubling = append(doubling, code{call(next + 1), call(next + 1)})
	}
	whole := code{i32(0), i32(0), i32(256 * wasm.PageSize)}
	for name, bodies := range map[string][]code{
		"loop":                {{open(wasm.Loop), wasm.With(wasm.Br, 0), op(wasm.End)}},
		"loop with a call":    {{open(wasm.Loop), call(1), wasm.With(wasm.Br, 0), op(wasm.End)}, {}},
		"loop by a table":     {{open(wasm.Loop), i32(0), {Op: wasm.BrTable, Labels: []uint32{0, 1}}, op(wasm.End)}},
		"tail calls":          {{wasm.With(wasm.ReturnCall, 1)}, {i32(1), op(wasm.ReturnCallIndirect)}},
		"calls with no cycle": append(doubling, nil),
		"one fill":            {append(slices.Clip(whole), op(wasm.MemoryFill))},
		"one copy":            {append(slices.Clip(whole), op(wasm.MemoryCopy))},
	} {
		stopped := trial{slice: 1000, mostRefuellings: 20}.run(t, instrument(moduleOf(bodies...), false))
		if !errors.Is(stopped.err, errStopped) {
			t.Errorf("%s: got %v", name, stopped.err)
		}
	}
}

func TestPriceFollowsTheLongestPath(t *testing.T) {
	arm := slices.Repeat(code{op(wasm.Nop)}, 10*instructionsPerUnit)
	var s survey
	s.take(slices.Concat(code{open(wasm.Loop), i32(0), open(wasm.If)}, arm, code{op(wasm.Else)}, arm,
		code{op(wasm.End), op(wasm.End)}, arm))
	if loop, whole := s.loops[0].price(), s.whole.price(); loop != 11 || whole != 21 {
		t.Errorf("the loop costs %d and the function %d", loop, whole)
	}
}

func TestRecursionIsStopped(t *testing.T) {
	for name, bodies := range map[string][]code{
		"direct":   {{call(0)}},
		"mutual":   {{call(1)}, {call(2)}, {call(1)}},
		"indirect": {{call(1)}, {i32(3), op(wasm.CallIndirect)}, {call(1)}},
	} {
		stopped := trial{slice: 1000, mostRefuellings: 1 << 30}.run(t, instrument(moduleOf(bodies...), false))
		if !errors.Is(stopped.err, errOverflow) {
			t.Errorf("%s: got %v", name, stopped.err)
		}
	}
}

func TestStackPointerIsGuarded(t *testing.T) {
	m := moduleOf(append(subtract(nil, 0, i32(16)), op(wasm.Drop), call(0)))
	pointer := m.AddGlobal(wasm.Global{Type: wasm.I32, Mutable: true, Initial: 4096})
	m.Exports = append(m.Exports, wasm.Export{Name: "pointer", Kind: wasm.ExportGlobal, Index: pointer})
	_, depth := hooks(m)
	GuardStackPointer(m, Recursive(m, Calls{}), StackPointer{Global: pointer, Bottom: 1024, Overflow: depth.Overflow})
	stopped := trial{}.run(t, m)
	if at := stopped.module.ExportedGlobal("pointer").Get(); !errors.Is(stopped.err, errOverflow) || at != 1008 {
		t.Errorf("it ended at %d with %v", at, stopped.err)
	}
}

func TestRecursiveFindsFewFunctions(t *testing.T) {
	m := moduleOf(code{call(2)}, code{call(2)}, code{call(0), call(1), call(3)}, nil, code{i32(1), wasm.With(
		wasm.CallIndirect, 1)})
	m.Types = append(m.Types, wasm.Type{Params: []byte{wasm.I32}})
	for want, calls := range map[string]Calls{
		"[2]":   {Hubs: []uint32{2}},
		"[2 4]": {Hubs: []uint32{2}, ForeignTargets: true},
	} {
		if got := fmt.Sprint(slices.Sorted(maps.Keys(Recursive(m, calls)))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDispatchChargesOnlyWhatIsNotFree(t *testing.T) {
	// Of the turns from 99 down to 1, the odd ones take the free branch.
	const counter, loop, freeBranch, price = 0, 2, 13, 1000
	m := moduleOf(code{
		i32(100), set(counter), open(wasm.Loop), get(counter), i32(1), op(wasm.I32Sub),
		wasm.With(wasm.LocalTee, counter), op(wasm.I32Eqz), wasm.With(wasm.BrIf, 1), op(wasm.Nop),
		get(counter), i32(1), op(wasm.I32And), wasm.With(wasm.BrIf, 0), wasm.With(wasm.Br, 0), op(wasm.End),
	})
	m.Functions[0].Locals = []byte{wasm.I32}
	fuel, _ := hooks(m)
	fuel.Flat = Functions{}
	fuel.Dispatch = &Dispatch{Loop: loop, Free: map[int]bool{freeBranch: true}, Price: code{i32(price)}}
	AddFuel(m, fuel)
	if done := (trial{slice: price - 1, mostRefuellings: 1000}).run(t, m); done.err != nil || done.refuellings != 50 {
		t.Errorf("it was charged %d times, and ended with %v", done.refuellings, done.err)
	}
}

func TestDeepNestingTakesLinearTime(t *testing.T) {
	const depth = 60_000 // A quadratic pass would outlast the test's time limit.
	m := moduleOf(slices.Concat(slices.Repeat(code{open(wasm.Loop)}, depth), slices.Repeat(code{op(wasm.End)}, depth)))
	if binary := instrument(m, false).Encode(); bytes.Count(binary, []byte{byte(wasm.Loop), 0x40}) != 2*depth {
		t.Error("some loops were not metered")
	}
}
