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
	f.Body = shareBoundsChecks(m, addElses(fuseBranches(m.Types[f.Type], foldOffsets(m, f.Body))))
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

// addElses gives every if an else. After one that has none, wazero forgets all the bounds that it has checked. Where
// the if makes a call, its body becomes the else: paths that meet take their registers from the first, and a call
// leaves none.
func addElses(body []wasm.Instruction) []wasm.Instruction {
	isLone, calls := map[int]bool{}, map[int]bool{}
	open := []int{-1}
	for i, in := range body {
		switch last := len(open) - 1; {
		case in.Op.Opens():
			open, isLone[i] = append(open, i), in.Op == wasm.If
		case in.Op == wasm.Else:
			isLone[open[last]] = false
		case in.Op == wasm.End:
			isLone[i], calls[open[last-1]] = isLone[open[last]], calls[open[last-1]] || calls[open[last]]
			if calls[open[last]] && isLone[i] && opposite(body[open[last]-1].Op) != 0 {
				isLone[i] = false
			}
			open = open[:last]
		case in.Op == wasm.Call, in.Op == wasm.CallIndirect:
			calls[open[last]] = true
		}
	}
	out := make([]wasm.Instruction, 0, len(body)*9/8)
	for i, in := range body {
		switch {
		case in.Op == wasm.If && isLone[i] && calls[i] && opposite(body[i-1].Op) != 0:
			out[len(out)-1].Op = opposite(body[i-1].Op)
			out = append(out, in, wasm.Op(wasm.Else))
		case in.Op == wasm.End && isLone[i]:
			out = append(out, wasm.Op(wasm.Else), in)
		default:
			out = append(out, in)
		}
	}
	return out
}
