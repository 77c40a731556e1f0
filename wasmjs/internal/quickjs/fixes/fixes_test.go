package fixes

import (
	"strings"
	"testing"

	reactor "github.com/aperturerobotics/go-quickjs-wasi-reactor"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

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
