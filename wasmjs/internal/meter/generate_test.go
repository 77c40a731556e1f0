package meter

import (
	"math/rand/v2"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// generator writes a random module that always ends. Every function has the signature (hash, depth) to (hash, i64).
type generator struct {
	*rand.Rand
	*wasm.Module
	function *wasm.Function
	// exits says, for each open construct, whether a branch with no values may go to it.
	exits []bool
}

const (
	hash, levels     = 0, 1
	generatedPages   = 16
	generatedCount   = 4
	deepestConstruct = 4
)

func generate(seed uint64) *wasm.Module {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), Module: &wasm.Module{MemoryPages: generatedPages}}
	signature := g.TypeIndex(wasm.Type{Params: []byte{wasm.I32, wasm.I32}, Results: []byte{wasm.I32, wasm.I64}})
	pattern := make([]byte, generatedPages*wasm.PageSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(pattern)
	g.Data = []wasm.Segment{{Bytes: pattern}, {Passive: true, Bytes: pattern[:4096]}}
	for range generatedCount {
		g.function = &wasm.Function{Type: signature}
		g.function.Body = append(g.statements(), get(hash), wasm.With(wasm.I64Const, 7))
		g.Table = append(g.Table, g.Add(g.function))
	}
	g.Exports = []wasm.Export{{Name: "f"}}
	return g.Module
}

func (g *generator) statements() (out code) {
	for range 1 + g.IntN(3) {
		out = append(out, get(hash), i32(31), op(wasm.I32Mul), i32(g.Int64()), op(wasm.I32Add), set(hash))
		kinds := []func() code{g.branch, g.branchTable, g.leave, g.recurse, g.bulk, g.vector}
		if len(g.exits) < deepestConstruct {
			kinds = append(kinds, g.block, g.conditional, g.loop, g.loop, g.loopWithValue)
		}
		out = append(out, kinds[g.IntN(len(kinds))]()...)
	}
	return out
}

func (g *generator) inside(exit bool) code {
	g.exits = append(g.exits, exit)
	defer func() { g.exits = g.exits[:len(g.exits)-1] }()
	return g.statements()
}

func bits(shift, mask int64) code {
	return code{get(hash), i32(shift), op(wasm.I32ShrU), i32(mask), op(wasm.I32And)}
}

func (g *generator) block() code {
	return slices.Concat(code{open(wasm.Block)}, g.inside(true), code{op(wasm.End)})
}

func (g *generator) conditional() code {
	return slices.Concat(bits(9, 1), code{open(wasm.If)}, g.inside(true),
		code{op(wasm.Else)}, g.inside(true), code{op(wasm.End)})
}

func again(counter int64) code {
	return code{get(counter), i32(1), op(wasm.I32Sub), set(counter), get(counter), wasm.With(wasm.BrIf, 0)}
}

func (g *generator) loop() code {
	counter := g.AddLocal(g.function, wasm.I32)
	return slices.Concat(code{i32(1 + g.Int64N(3)), set(counter), open(wasm.Loop)}, g.inside(false), again(counter),
		code{op(wasm.End)})
}

func (g *generator) loopWithValue() code {
	counter := g.AddLocal(g.function, wasm.I32)
	t := g.TypeIndex(wasm.Type{Params: []byte{wasm.I32}, Results: []byte{wasm.I32}})
	return slices.Concat(code{i32(2), set(counter), get(hash), wasm.With(wasm.Loop, t)}, g.inside(false),
		code{get(hash), op(wasm.I32Add)}, again(counter), code{op(wasm.End), set(hash)})
}

func (g *generator) labels() (labels []uint32) {
	for label := range g.exits {
		if g.exits[len(g.exits)-1-label] {
			labels = append(labels, uint32(label))
		}
	}
	return labels
}

func (g *generator) branch() code {
	labels := g.labels()
	if len(labels) == 0 {
		return nil
	}
	return append(bits(5, 1), wasm.With(wasm.BrIf, labels[g.IntN(len(labels))]))
}

func (g *generator) branchTable() code {
	labels := []uint32{0}
	for _, label := range g.labels() {
		labels = append(labels, label+1)
	}
	return slices.Concat(code{open(wasm.Block)}, bits(7, 3), code{{Op: wasm.BrTable, Labels: labels}, op(wasm.End)})
}

// leave ends the function now and then, by a return or by a branch to the function's own label.
func (g *generator) leave() code {
	way := []wasm.Instruction{op(wasm.Return), wasm.With(wasm.Br, len(g.exits)+1)}[g.IntN(2)]
	return append(bits(11, 7), op(wasm.I32Eqz), open(wasm.If), get(hash), op(wasm.I64Const), way, op(wasm.End))
}

func (g *generator) recurse() code {
	target := g.Int64N(generatedCount)
	how := []code{
		{wasm.With(wasm.Call, target)}, {i32(target + 1), op(wasm.CallIndirect)},
		{wasm.With(wasm.ReturnCall, target)}, {i32(target + 1), op(wasm.ReturnCallIndirect)},
	}[g.IntN(4)]
	return slices.Concat(code{get(levels), open(wasm.If), get(hash), get(levels), i32(1), op(wasm.I32Sub)}, how,
		code{op(wasm.I32WrapI64), op(wasm.I32Xor), set(hash), op(wasm.End)})
}

// bulk ranges often overlap and span several pieces, and a few lie outside the memory.
func (g *generator) bulk() code {
	operands := slices.Concat(bits(3, 1<<18-1), bits(8, 1<<18-1), code{i32(g.Int64N(800_000))})
	switch g.IntN(4) {
	case 0:
		return slices.Concat(bits(3, 1<<18-1), bits(2, 1023), bits(4, 2047), code{wasm.With(wasm.MemoryInit, 1)})
	case 1:
		return append(operands, op(wasm.MemoryFill))
	}
	return append(operands, op(wasm.MemoryCopy))
}

func (g *generator) vector() code {
	const extractLane, addLanes = wasm.V128Load + 0x1b, wasm.V128Load + 0xae
	constant := wasm.Instruction{Op: wasm.V128Const, Value: g.Int64(), High: g.Int64()}
	return append(bits(1, 1<<19-1), wasm.With(wasm.V128Load, 3), constant, op(addLanes),
		wasm.Instruction{Op: extractLane, Lane: uint8(g.IntN(4))}, get(hash), op(wasm.I32Xor), set(hash))
}
