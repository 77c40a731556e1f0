package webassembly

import "github.com/jsandbox/jsandbox/wasmjs/internal/wasm"

func (l *lowering) lowerBodies() {
	var out code
	for index, body := range l.Bodies() {
		out = out[:0]
		afterAnd := false
		for at := range body {
			in, previous := &body[at], &body[max(at-1, 0)]
			out = l.lowerInstruction(out, in, previous)
			switch {
			case in.Op == wasm.I32And || in.Op == wasm.I64And:
				afterAnd = true
			case in.Op == wasm.If || in.Op == wasm.BrIf || in.Op == wasm.Call:
				afterAnd = false // wazero fuses nothing across these.
			case afterAnd && mayBeFusedWrongly(in, previous):
				out = append(out, op(wasm.I32Eqz), op(wasm.I32Eqz))
			}
		}
		l.Functions[index].SetBody(out)
	}
}

func (l *lowering) lowerInstruction(out code, in, previous *wasm.Instruction) code {
	mark := func(site int) code { return append(out, i32(site), wasm.With(wasm.GlobalSet, l.site), *in) }
	switch in.Op {
	case wasm.I32DivS, wasm.I32DivU, wasm.I64DivS, wasm.I64DivU:
		if !isSafeDivisor(previous) {
			return mark(siteDivision)
		}
	case wasm.I32RemS, wasm.I32RemU, wasm.I64RemS, wasm.I64RemU:
		if !isSafeDivisor(previous) {
			return mark(siteRemainder)
		}
	case wasm.I32TruncF32S, wasm.I32TruncF32U, wasm.I32TruncF64S, wasm.I32TruncF64U,
		wasm.I64TruncF32S, wasm.I64TruncF32U, wasm.I64TruncF64S, wasm.I64TruncF64U:
		return mark(siteConversion)
	case wasm.TableGet, wasm.TableSet, wasm.TableFill, wasm.TableCopy, wasm.TableInit:
		return mark(siteTable)
	case wasm.CallIndirect, wasm.ReturnCallIndirect:
		return append(out, wasm.With(wasm.GlobalSet, l.site), wasm.With(wasm.GlobalGet, l.site), *in)
	case wasm.RefFunc:
		return append(out, i32(l.SlotOf[uint32(in.Value)]), wasm.Instruction{Op: wasm.TableGet, Table: l.slots})
	case wasm.MemoryGrow:
		return append(out, l.callHelper(in.Op))
	case wasm.TableGrow: // The host passes on the number of new elements, or one that is sure to fail.
		return append(out, i32(in.Table), l.callHelper(in.Op), *in)
	case wasm.AtomicWait32, wasm.AtomicWait64, wasm.AtomicNotify:
		return append(out, wasm.With(wasm.I64Const, in.Value), l.callHelper(in.Op))
	default:
	}
	return append(out, *in)
}

// mayBeFusedWrongly reports a comparison that must not feed a branch directly if an `and` may be one of its operands.
// wazero 1.12 fuses the three when the other operand is zero, as if the zero stood on the right and the order were
// signed.
func mayBeFusedWrongly(in, previous *wasm.Instruction) bool {
	first := wasm.I32LtS
	if in.Op >= wasm.I64LtS {
		first = wasm.I64LtS
	}
	if in.Op < first || in.Op > first+(wasm.I32GeU-wasm.I32LtS) {
		return false
	}
	isSigned := (in.Op-first)%2 == 0
	return previous.Op != wasm.I32Const && previous.Op != wasm.I64Const || previous.Value == 0 && !isSigned
}

func isSafeDivisor(in *wasm.Instruction) bool {
	return (in.Op == wasm.I32Const || in.Op == wasm.I64Const) && in.Value != 0 && in.Value != -1
}

var (
	growMemoryType = wasm.Type{Params: []byte{wasm.I32}, Results: []byte{wasm.I32}}
	growTableType  = wasm.Type{Params: []byte{wasm.I32, wasm.I32}, Results: []byte{wasm.I32}}
	// waitType takes whether the value is the expected one, and the timeout.
	waitType = wasm.Type{Params: []byte{wasm.I32, wasm.I64}, Results: []byte{wasm.I32}}
)

func (l *lowering) callHelper(replaced wasm.Opcode) wasm.Instruction {
	if _, ok := l.helpers[replaced]; !ok {
		l.helpers[replaced] = l.addHelper(replaced)
	}
	return wasm.With(wasm.Call, l.helpers[replaced])
}

// addHelper adds the function for an instruction. Those for atomics take the instruction's offset last. With one
// thread, nobody is there to notify, and a wait ends only by its timeout.
func (l *lowering) addHelper(replaced wasm.Opcode) uint32 {
	define := func(body code, params ...wasm.ValueType) uint32 {
		// An address of more than 32 bits becomes one that is out of bounds.
		sum := code{get(0), op(wasm.I64ExtendI32U), get(len(params) - 1), op(wasm.I64Add)}
		address := append(append(append(sum, op(wasm.I32WrapI64), i32(-8)), sum...),
			wasm.With(wasm.I64Const, int64(1)<<32), op(wasm.I64LtU), op(wasm.Select))
		t := l.TypeIndex(wasm.Type{Params: params, Results: []byte{wasm.I32}})
		return l.Add(&wasm.Function{Type: t, Body: append(address, body...)})
	}
	wait := func(load wasm.Instruction, equal wasm.Opcode, t wasm.ValueType) uint32 {
		if _, ok := l.helpers[wasm.Nop]; !ok { // Both waits share one import.
			l.helpers[wasm.Nop] = l.importHost(importWait, l.TypeIndex(waitType))
		}
		body := code{load, get(1), op(equal), get(2), wasm.With(wasm.Call, l.helpers[wasm.Nop])}
		return define(body, wasm.I32, t, wasm.I64, wasm.I64)
	}
	load32 := wasm.Instruction{Op: wasm.I32AtomicLoad, Align: 2}
	switch replaced {
	case wasm.MemoryGrow:
		return l.importHost(importGrowMemory, l.TypeIndex(growMemoryType))
	case wasm.TableGrow:
		return l.importHost(importGrowTable, l.TypeIndex(growTableType))
	case wasm.AtomicWait32:
		return wait(load32, wasm.I32Eq, wasm.I32)
	case wasm.AtomicWait64:
		return wait(wasm.Instruction{Op: wasm.I64AtomicLoad, Align: 3}, wasm.I64Eq, wasm.I64)
	default:
		return define(code{load32, op(wasm.Drop), i32(0)}, wasm.I32, wasm.I32, wasm.I64)
	}
}
