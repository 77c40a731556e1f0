package asm

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// construct is a block, a loop, an if or the whole function, as [fuseBranches] sees it.
type construct struct {
	op     wasm.Opcode
	isVoid bool
	// landings is how many of the conditional branches to a block get a block of their own, and landed how many have.
	landings, landed int
	// level is how many constructs are open in the output, once this one is.
	level int
}

// followsComparison reports whether the instruction at a position is a conditional branch on a comparison.
func followsComparison(body []wasm.Instruction, at int) bool {
	return body[at].Op == wasm.BrIf && at > 0 && isComparison(body[at-1].Op)
}

// countLandings returns, for each construct's position, how many conditional branches on a comparison go to it.
func countLandings(body []wasm.Instruction) map[int]int {
	counts, open := map[int]int{}, []int{-1}
	for i, in := range body {
		switch {
		case in.Op.Opens():
			open = append(open, i)
		case in.Op == wasm.End:
			open = open[:len(open)-1]
		case followsComparison(body, i):
			counts[open[len(open)-1-int(in.Value)]]++
		}
	}
	return counts
}

// fuseBranches lets wazero join each comparison to its branch, which it does only if nothing else leads to the branch's
// target. A branch to the end of a block therefore gets a block of its own to land in. Those follow the body, so a
// branch that is not taken costs no jump:
//
//	block $after  block $original  block $second  block $first
//	  body  br $original
//	end  br $after  end  br $after  end  end
//
// The landings reach $after first, as the branches did, since wazero keeps the registers of the first path that meets.
// A branch to the top of a loop is usually taken, and becomes an if.
func fuseBranches(t wasm.Type, body []wasm.Instruction) []wasm.Instruction {
	counts, out := countLandings(body), make([]wasm.Instruction, 0, len(body)*5/4)
	open, level := []construct{{op: wasm.If, isVoid: len(t.Results) == 0}}, 0
	target := func(label int64) *construct { return &open[len(open)-1-int(label)] }
	for i, in := range body {
		switch {
		case in.Op.Opens():
			c := construct{op: in.Op, isVoid: in.Value == wasm.Void, level: level + 1}
			if c.op == wasm.Block && c.isVoid && counts[i] > 0 {
				c.landings, c.level = counts[i], level+2
				out = append(out, slices.Repeat([]wasm.Instruction{in}, 1+c.landings)...)
			}
			open, level = append(open, c), c.level+c.landings
		case in.Op == wasm.End:
			c := *target(0)
			if open, level = open[:len(open)-1], c.level-1; c.landings > 0 {
				out = append(out, wasm.With(wasm.Br, c.landings))
				for inside := c.landings - 1; inside >= 0; inside-- {
					out = append(out, in, wasm.With(wasm.Br, inside+1))
				}
				out, level = append(out, in), level-1
			}
		case followsComparison(body, i) && target(in.Value).landings > 0:
			c := target(in.Value)
			in.Value = int64(level - (c.level + c.landings - c.landed))
			c.landed++
		case in.Op == wasm.BrIf && target(in.Value).isVoid &&
			(target(in.Value).op == wasm.Loop || followsComparison(body, i)):
			out = append(out, wasm.With(wasm.If, wasm.Void), wasm.With(wasm.Br, level+1-target(in.Value).level))
			in = wasm.Op(wasm.End)
		case in.Op == wasm.Br, in.Op == wasm.BrIf:
			in.Value = int64(level - target(in.Value).level)
		case in.Op == wasm.BrTable:
			in.Labels = slices.Clone(in.Labels)
			for j, label := range in.Labels {
				in.Labels[j] = uint32(level - target(int64(label)).level)
			}
		}
		out = append(out, in)
	}
	return out
}
