package fixes

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	reactor "github.com/aperturerobotics/go-quickjs-wasi-reactor"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// randomBlock makes code of nested loops and branches that updates the locals 0 and 1, and always ends.
func randomBlock(random *rand.Rand, f *wasm.Function, exits []bool) (out code) {
	for range 1 + random.IntN(3) {
		out = append(out, get(0), i32(31), op(wasm.I32Mul), get(1), op(wasm.I32Add), set(0))
		switch choice := random.IntN(4); {
		case choice == 0 && len(exits) < 6:
			out = append(append(append(out, open(wasm.Block)), randomBlock(random, f, append(exits, true))...),
				op(wasm.End))
		case choice == 1 && len(exits) < 6:
			f.Locals = append(f.Locals, wasm.I32)
			counter := len(f.Locals) + 1
			out = append(append(out, i32(1+random.IntN(5)), set(counter), open(wasm.Loop)),
				randomBlock(random, f, append(exits, false))...)
			out = append(out, get(counter), i32(1), op(wasm.I32Sub), tee(counter), wasm.With(wasm.BrIf, 0),
				op(wasm.End))
		case len(exits) > 0:
			if label := random.IntN(len(exits)); exits[len(exits)-1-label] {
				out = append(out, get(0), i32(4), op(wasm.I32And), wasm.With(wasm.BrIf, label))
			}
		}
	}
	return out
}

// runTiny runs a function of two integers, with one unit of fuel at a time, and counts the refuellings.
func runTiny(t *testing.T, f *wasm.Function, metered bool, mostRefuellings int) (result uint64, refuellings int,
	err error) {
	t.Helper()
	r := &rewriter{Module: &wasm.Module{MemoryPages: 1}}
	f.Type = r.TypeIndex(wasm.Type{Params: []byte{wasm.I32, wasm.I32}, Results: []byte{wasm.I32}})
	r.Exports = []wasm.Export{{Name: "f", Index: r.Add(f)}}
	if metered {
		if err := r.meter(); err != nil {
			t.Fatal(err)
		}
	}
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(t.Context())
	_, err = runtime.NewHostModuleBuilder(HostModule).NewFunctionBuilder().WithFunc(func(_ context.Context,
		m api.Module) {
		if refuellings++; refuellings > mostRefuellings {
			panic(errStopped)
		}
		m.ExportedGlobal(ExportFuel).(api.MutableGlobal).Set(1)
	}).Export(ImportRefuel).Instantiate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	module, err := runtime.Instantiate(t.Context(), r.Encode())
	if err != nil {
		t.Fatal(err)
	}
	results, err := module.ExportedFunction("f").Call(t.Context(), 1, 7)
	if err != nil {
		return 0, refuellings, err
	}
	return results[0], refuellings, nil
}

var errStopped = errors.New("stopped")

func FuzzMeteringKeepsResults(f *testing.F) {
	for seed := range uint64(60) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		var results [2]uint64
		for i, metered := range []bool{false, true} {
			function := &wasm.Function{}
			function.Body = append(randomBlock(rand.New(rand.NewPCG(seed, 1)), function, nil), get(0))
			var err error
			if results[i], _, err = runTiny(t, function, metered, 1<<30); err != nil {
				t.Fatal(err)
			}
		}
		if results[0] != results[1] {
			t.Errorf("metering changed the result from %d to %d", results[0], results[1])
		}
	})
}

func TestEndlessLoopReachesTheHost(t *testing.T) {
	endless := &wasm.Function{Body: code{open(wasm.Loop), wasm.With(wasm.Br, 0), op(wasm.End), get(0)}}
	if _, _, err := runTiny(t, endless, true, 10); !errors.Is(err, errStopped) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyProvenAdvancesGoFree(t *testing.T) {
	const pc, operands, other = 0, 1, 2
	advance := code{get(operands), set(pc), get(operands), i32(1), op(wasm.I32Add), set(operands)}
	for name, c := range map[string]struct {
		turn code
		free bool
	}{
		"next opcode":    {advance, true},
		"standing still": {code{get(operands), set(pc)}, false},
		"backwards":      {code{get(operands), set(pc), get(operands), i32(-1), op(wasm.I32Add), set(operands)}, false},
		"jump": {code{get(operands), get(other), op(wasm.I32Add), tee(pc), i32(1), op(wasm.I32Add),
			set(operands)}, false},
		"one arm jumps": {append(code{open(wasm.Block), get(other), wasm.With(wasm.BrIf, 0), get(other),
			set(operands), op(wasm.End)}, advance...), false},
		"in inner loop": {append(code{open(wasm.Loop), get(other), wasm.With(wasm.BrIf, 0), get(other),
			set(operands), op(wasm.End)}, advance...), false},
	} {
		turn := append(c.turn[:len(c.turn):len(c.turn)], wasm.With(wasm.Br, 0))
		if free := (dispatch{pc: pc, operands: operands}).advancingBranches(turn)[len(turn)-1]; free != c.free {
			t.Errorf("%s: free is %v", name, free)
		}
	}
}

func TestRewrittenModuleImportsOnlyTheHost(t *testing.T) {
	out, err := Rewrite(reactor.QuickJSWASM, Plan{Entries: []string{"malloc"}, StackSize: wasm.PageSize})
	if err != nil {
		t.Fatal(err)
	}
	module, err := wasm.Decode(out.Binary)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range module.Functions {
		if f.ImportModule != "" && f.ImportModule != HostModule {
			t.Errorf("it imports %s.%s", f.ImportModule, f.Name)
		}
	}
	// An instance is reset through the exported globals, so no other may be mutable.
	exported := map[uint32]bool{}
	for _, export := range module.Exports {
		exported[export.Index] = exported[export.Index] || export.Kind == wasm.ExportGlobal
	}
	for index, global := range module.Globals {
		if global.Mutable && !exported[uint32(index)] {
			t.Errorf("global %d is mutable and hidden", index)
		}
	}
	if _, err := Rewrite(reactor.QuickJSWASM, Plan{Entries: []string{"absent"}}); err == nil {
		t.Error("an unknown entry was accepted")
	}
}

func TestAnotherBuildIsRefusedWithAllThatMoved(t *testing.T) {
	module, err := wasm.Decode(reactor.QuickJSWASM)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range module.Functions {
		switch f.Name {
		case "js_eq_slow", "js_parse_statement_or_decl", "js_math_random":
			f.Body = code{op(wasm.Unreachable)}
		case "set_date_fields":
			f.Name = "set_fields_of_date"
		}
	}
	_, err = Rewrite(module.Encode(), Plan{StackSize: wasm.PageSize})
	for _, want := range []string{
		"abi.Digest", "JSContext.random_state", "no function set_date_fields",
		"js_eq_slow does not have the expected shape",
		"js_parse_statement_or_decl",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}
