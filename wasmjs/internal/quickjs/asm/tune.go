package asm

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Padding is how many bytes must follow every address that tuned code uses, before the memory ends.
const Padding = wasm.PageSize

// Tune rewrites a function into the forms that wazero's compiler does best with. It changes nothing that the function
// computes, provided that the memory has its [Padding] and that nothing lives in its first kilobyte but what is reached
// by constant addresses.
func Tune(m *wasm.Module, f *wasm.Function) {
	f.Body = addElses(shareBoundsChecks(m, foldOffsets(m, f.Body)))
}

func isLoad(op wasm.Opcode) bool  { return op >= wasm.I32Load && op <= wasm.I64Load32U }
func isStore(op wasm.Opcode) bool { return op >= wasm.I32Store && op <= wasm.I64Store32 }

func isComparison(op wasm.Opcode) bool { return op >= wasm.I32Eqz && op <= wasm.F64Ge }

func isBinary(op wasm.Opcode) bool {
	return isComparison(op) && op != wasm.I32Eqz && op != wasm.I64Eqz ||
		op >= wasm.I32Add && op <= wasm.I32Rotr || op >= wasm.I64Add && op <= wasm.I64Rotr ||
		op >= wasm.F32Add && op <= wasm.F32Copysign || op >= wasm.F64Add && op <= wasm.F64Copysign
}

// effect returns how many values an instruction pops and pushes, unless it is one that changes the flow of control.
func effect(m *wasm.Module, in *wasm.Instruction) (pops, pushes int, ok bool) {
	switch op := in.Op; {
	case op == wasm.LocalGet, op == wasm.GlobalGet, op >= wasm.I32Const && op <= wasm.F64Const:
		return 0, 1, true
	case op == wasm.LocalSet, op == wasm.GlobalSet, op == wasm.Drop:
		return 1, 0, true
	case isStore(op):
		return 2, 0, true
	case isBinary(op):
		return 2, 1, true
	case op == wasm.Select:
		return 3, 1, true
	case op == wasm.LocalTee, isLoad(op), op >= wasm.I32Eqz && op <= wasm.I64Extend32S:
		return 1, 1, true
	case op == wasm.Call:
		t := m.Types[m.Functions[in.Value].Type]
		return len(t.Params), len(t.Results), true
	}
	return 0, 0, false
}

// addressOf returns the position of the instruction that gives an access its address, or -1.
func addressOf(m *wasm.Module, body []wasm.Instruction, access int) int {
	above := 0
	if isStore(body[access].Op) {
		above = 1
	} else if !isLoad(body[access].Op) {
		return -1
	}
	for at := access - 1; at >= 0; at-- {
		pops, pushes, ok := effect(m, &body[at])
		if !ok || pushes > 1 {
			break
		}
		if above < pushes {
			return at
		}
		above += pops - pushes
	}
	return -1
}

// foldOffsets moves a small constant that is added to an address into the access. The C compiler dares not, since the
// sum might wrap round, but then the access would be in the first kilobyte.
func foldOffsets(m *wasm.Module, body []wasm.Instruction) []wasm.Instruction {
	const small = 1024
	for i := range body {
		at := addressOf(m, body, i)
		if at < 2 || body[at].Op != wasm.I32Add || body[at-1].Op != wasm.I32Const {
			continue
		}
		if added := body[at-1].Value; added > 0 && added+body[i].Value < small {
			body[i].Value += added
			body[at-1], body[at] = wasm.Op(wasm.Nop), wasm.Op(wasm.Nop)
		}
	}
	kept := body[:0]
	for _, in := range body {
		if in.Op != wasm.Nop {
			kept = append(kept, in)
		}
	}
	return kept
}

// shareBoundsChecks makes one check serve all the fields of a structure. wazero checks an access, at the price of five
// instructions and a jump, unless it has checked a larger offset from the same value. So the first access through a
// local is preceded by a load, whose result is dropped, at the largest offset that will be used.
func shareBoundsChecks(m *wasm.Module, body []wasm.Instruction) []wasm.Instruction {
	const widest, furthest = 8, Padding / 2
	// own and ahead hold, for an instruction that pushes a local as an address, where its access ends and where the
	// furthest later one does.
	own, ahead := make([]int64, len(body)), make([]int64, len(body))
	reach := map[int64]int64{}
	for i := len(body) - 1; i >= 0; i-- {
		in := &body[i]
		if at := addressOf(m, body, i); at >= 0 && in.Value < furthest {
			own[at] = in.Value + widest
		}
		if own[i] != 0 && (in.Op == wasm.LocalGet || in.Op == wasm.LocalTee) {
			ahead[i], reach[in.Value] = reach[in.Value], max(reach[in.Value], own[i])
		}
		if in.Op == wasm.LocalSet || in.Op == wasm.LocalTee {
			delete(reach, in.Value)
		}
	}
	out := make([]wasm.Instruction, 0, len(body)*5/4)
	clear(reach)
	for i, in := range body {
		switch out = append(out, in); in.Op {
		case wasm.LocalSet, wasm.LocalTee:
			delete(reach, in.Value)
		case wasm.Loop, wasm.Else, wasm.End:
			clear(reach)
		default:
		}
		if ahead[i] == 0 || reach[in.Value] != 0 {
			continue
		}
		// Where paths meet, wazero gives the first and the second read of a local different names, unless it is set.
		if reach[in.Value] = ahead[i]; in.Op == wasm.LocalGet {
			out = append(out, wasm.With(wasm.LocalTee, in.Value))
		}
		if ahead[i] > own[i]-widest {
			out = append(out, wasm.With(wasm.I32Load8U, ahead[i]-1), wasm.Op(wasm.Drop),
				wasm.With(wasm.LocalGet, in.Value))
		}
	}
	return out
}

// addElses gives every if an else. After one that has none, wazero forgets all the bounds that it has checked.
func addElses(body []wasm.Instruction) []wasm.Instruction {
	out := make([]wasm.Instruction, 0, len(body)*9/8)
	var open []wasm.Opcode
	for _, in := range body {
		switch last := len(open) - 1; {
		case in.Op.Opens():
			open = append(open, in.Op)
		case in.Op == wasm.Else:
			open[last] = wasm.Else
		case in.Op == wasm.End:
			if open[last] == wasm.If {
				out = append(out, wasm.Op(wasm.Else))
			}
			open = open[:last]
		}
		out = append(out, in)
	}
	return out
}
