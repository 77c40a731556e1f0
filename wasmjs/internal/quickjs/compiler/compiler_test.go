package compiler

import (
	"math/rand/v2"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
)

// randomFunction has instructions in an order that QuickJS would never emit, and feedback that contradicts itself. Its
// jumps mostly go to instructions with the same depth of stack, so that it gets past the analysis.
func randomFunction(random *rand.Rand) Function {
	var code []byte
	var jumps []bytecode.Instruction
	starts, depthAfter, depth := map[int][]int{}, map[int]int{}, 0
	for len(code) < 60 {
		op := abi.Op(random.IntN(int(abi.OpCount)))
		if random.IntN(8) == 0 {
			op = abi.OpIfTrue8
		}
		next := append(append(code, byte(op), byte(random.IntN(3))), make([]byte, 9)...)
		in := bytecode.Decode(next, len(code))
		if in.Pops > depth || !Supports(next[in.Start:in.End]) || ends(op) && !bytecode.IsGoto(op) {
			continue
		}
		starts[depth] = append(starts[depth], in.Start)
		code, depth = next[:in.End], depth-in.Pops+in.Pushes
		if op == abi.OpIfTrue8 || op == abi.OpGoto8 {
			jumps, depthAfter[in.Start] = append(jumps, in), depth
		}
	}
	starts[depth] = append(starts[depth], len(code))
	for _, in := range jumps {
		targets := starts[depthAfter[in.Start]]
		code[in.Start+1] = byte(targets[random.IntN(len(targets))] - in.Start - 1)
	}
	f := Function{Code: append(code, byte(abi.OpReturnUndef)), Captured: make([]bool, 8), ArgumentCount: 4}
	for range f.Code {
		kinds := func() byte { return []byte{1, 1, 1, 2, 3, 4, 8, 16, 16, 32, 255}[random.IntN(11)] }
		flag := func() byte { return byte(random.IntN(4) / 3) }
		f.Feedback = append(f.Feedback, kinds(), kinds(), kinds(), kinds(), flag(), flag(), byte(random.IntN(36)), 0)
	}
	return f
}

// The input comes from the guest. Whatever it is, the compiler must refuse it or write a valid module.
func FuzzCompile(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(seed)
	}
	engine := tier.Engine{BuiltIns: map[uint32]string{
		1: "js_math_sqrt", 2: "js_math_min_max", 3: "js_string_charCodeAt", 4: "js_math_floor", 5: "js_math_imul",
	}}
	f.Fuzz(func(t *testing.T, seed uint64) {
		runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
		defer runtime.Close(t.Context())
		random, accepted := rand.New(rand.NewPCG(seed, 0)), 0
		for range 200 {
			function := randomFunction(random)
			program, err := Compile(function, engine)
			if err != nil {
				continue
			}
			accepted++
			if _, err := runtime.CompileModule(t.Context(), Link([]Program{program, program})); err != nil {
				t.Fatalf("%x: %v", function.Code, err)
			}
		}
		if accepted == 0 {
			t.Error("no function got past the analysis")
		}
	})
}
