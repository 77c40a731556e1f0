package asm

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// check says that the address in a local has been checked by the instruction at a position.
type check struct {
	local int64
	at    int
}

// meeting collects the paths that lead to the end of a construct.
type meeting struct {
	op    wasm.Opcode
	paths int
	// common holds the checks that all of those paths have made, and before those that were made before an if.
	common, before []check
}

func (m *meeting) add(checks []check) {
	if m.paths++; m.paths == 1 {
		m.common = slices.Clone(checks)
		return
	}
	m.common = slices.DeleteFunc(m.common, func(c check) bool { return !slices.Contains(checks, c) })
}

// uses describes how a function's locals serve as addresses.
type uses struct {
	// end holds, for an instruction that pushes a local as an address, an offset beyond its access.
	end []int64
	// isRepeated marks such an instruction if another follows before the local is set.
	isRepeated []bool
	// furthest and last hold, for each local, the greatest of those ends and the position of the last use.
	furthest map[int64]int64
	last     map[int64]int
}

func findUses(m *wasm.Module, body []wasm.Instruction) uses {
	const widest, furthest = 8, Padding / 2
	u := uses{make([]int64, len(body)), make([]bool, len(body)), map[int64]int64{}, map[int64]int{}}
	isAhead := map[int64]bool{}
	for i := len(body) - 1; i >= 0; i-- {
		in := &body[i]
		if at := addressOf(m, body, i); at >= 0 && in.Value < furthest &&
			(body[at].Op == wasm.LocalGet || body[at].Op == wasm.LocalTee) {
			u.end[at] = in.Value + widest
		}
		if u.end[i] != 0 {
			u.isRepeated[i], isAhead[in.Value] = isAhead[in.Value], true
			u.furthest[in.Value], u.last[in.Value] = max(u.furthest[in.Value], u.end[i]), max(u.last[in.Value], i)
		}
		if in.Op == wasm.LocalSet || in.Op == wasm.LocalTee {
			delete(isAhead, in.Value)
		}
	}
	return u
}

// shareBoundsChecks makes one check serve all the fields of a structure. wazero checks an access, at the price of five
// instructions and a jump, unless it has checked a larger offset from the same value. So the first access through a
// local is preceded by a load, whose result is dropped, at the largest offset that the local is ever used with.
//
// Where paths meet, wazero gives a local a new name unless it is read and set again at once, and what it has checked
// goes with the name. At the top of a loop every local gets a new name, and nothing can prevent that.
func shareBoundsChecks(m *wasm.Module, body []wasm.Instruction) []wasm.Instruction {
	// mostChecks keeps the pass linear. The oldest check is forgotten first.
	const mostChecks = 12
	u, out := findUses(m, body), make([]wasm.Instruction, 0, len(body)*5/4)
	open, isLive := []meeting{{op: wasm.Block}}, true
	var checks []check
	reach := func(label int64) {
		if isLive {
			open[len(open)-1-int(label)].add(checks)
		}
	}
	for i, in := range body {
		isOfLocal := func(c check) bool { return c.local == in.Value }
		switch out = append(out, in); in.Op {
		case wasm.LocalSet, wasm.LocalTee:
			checks = slices.DeleteFunc(checks, isOfLocal)
		case wasm.Block:
			open = append(open, meeting{op: in.Op})
		case wasm.If:
			open = append(open, meeting{op: in.Op, before: slices.Clone(checks)})
		case wasm.Loop:
			open, checks = append(open, meeting{op: in.Op}), checks[:0]
		case wasm.Else:
			reach(0)
			checks, isLive = open[len(open)-1].before, true
		case wasm.End:
			reach(0)
			ended := open[len(open)-1]
			if open = open[:len(open)-1]; ended.op == wasm.Loop {
				continue
			}
			checks = slices.DeleteFunc(ended.common, func(c check) bool { return u.last[c.local] < i })
			if isLive = ended.paths > 0; ended.paths > 1 {
				for _, c := range checks {
					out = append(out, wasm.With(wasm.LocalGet, c.local), wasm.With(wasm.LocalSet, c.local))
				}
			}
		case wasm.BrIf:
			reach(in.Value)
		case wasm.Br:
			reach(in.Value)
			isLive = false
		case wasm.BrTable:
			for _, label := range in.Labels {
				reach(int64(label))
			}
			isLive = false
		case wasm.Return, wasm.Unreachable:
			isLive = false
		default:
		}
		if !u.isRepeated[i] || slices.ContainsFunc(checks, isOfLocal) {
			continue
		}
		if len(checks) == mostChecks {
			checks = slices.Delete(checks, 0, 1)
		}
		if checks = append(checks, check{in.Value, i}); in.Op == wasm.LocalGet {
			out = append(out, wasm.With(wasm.LocalTee, in.Value))
		}
		out = append(out, wasm.With(wasm.I32Load8U, u.furthest[in.Value]-1), wasm.Op(wasm.Drop),
			wasm.With(wasm.LocalGet, in.Value))
	}
	return out
}
