package compiler

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
)

// randomFunction has instructions in an order that QuickJS would never emit, and feedback that contradicts itself. Its
// jumps mostly go to instructions with the same depth of stack, so that it gets past the analysis.
func randomFunction(random *rand.Rand, allows func(abi.Op) bool) Function {
	var code []byte
	var jumps []bytecode.Instruction
	starts, depthAfter, depth := map[int][]int{}, map[int]int{}, 0
	for len(code) < 60 {
		op := abi.Op(random.IntN(int(abi.OpCount)))
		if random.IntN(8) == 0 {
			op = []abi.Op{abi.OpIfTrue8, abi.OpIfTrue8, abi.OpCall1}[random.IntN(3)]
		}
		next := append(append(code, byte(op), byte(random.IntN(3))), make([]byte, 9)...)
		in := bytecode.Decode(next, len(code))
		if !allows(op) || in.Pops > depth || !Supports(next[in.Start:in.End]) || ends(op) && !bytecode.IsGoto(op) {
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
		f.Feedback = append(f.Feedback, kinds(), kinds(), kinds(), kinds(), flag(), flag())
		detail := uint16(random.IntN(36))
		if random.IntN(3) == 0 {
			detail = tier.Leaf(0)
		}
		f.Feedback = binary.LittleEndian.AppendUint16(f.Feedback, detail)
	}
	return f
}

// randomLeaf is the start of a random function, whose branches have gone both ways and lead to its end.
func randomLeaf(random *rand.Rand) Leaf {
	f := randomFunction(random, func(op abi.Op) bool { return op == abi.OpIfTrue8 || suitsLeaf(instruction{Op: op}) })
	end := 0
	for range 1 + random.IntN(8) {
		end = bytecode.Decode(f.Code, end).End
	}
	f.Code = append(f.Code[:end], byte(abi.OpReturn), byte(abi.OpReturnUndef))
	for in := bytecode.Decode(f.Code, 0); in.End != 0; in = bytecode.Decode(f.Code, in.End) {
		if in.Op == abi.OpIfTrue8 {
			f.Code[in.Start+1] = byte(end + random.IntN(2) - in.Start - 1)
			copy(f.Feedback[in.Start*tier.FeedbackSize+4:], []byte{1, 1})
		}
	}
	return Leaf{Function: f, Record: 8, Constants: []uint64{1, 2}}
}

// The input comes from the guest. Whatever it is, the compiler must refuse it or write a valid module.
func FuzzCompile(f *testing.F) {
	for seed := range uint64(10) {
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
			function := randomFunction(random, func(abi.Op) bool { return true })
			function.Leaf = func(int) (Leaf, bool) { return randomLeaf(random), true }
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
