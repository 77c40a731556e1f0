package fixes

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

var errUnknownInterpreter = errors.New("the interpreter's dispatch does not have the expected shape")

// dispatch describes the loop in which the interpreter takes one opcode after another.
type dispatch struct {
	// loop is the position of its header.
	loop int
	// pc is the local that points to the opcode, and operands the one that points just past it.
	pc, operands int64
	// function is the local that points to the JSFunctionBytecode.
	function int64
}

// branchOnOpcode spares every opcode a load: the compiler looked the handler's number up in a
// constant table, and then branched on that.
func (r *rewriter) branchOnOpcode() error {
	f, err := r.function(abi.Interpreter)
	if err != nil {
		return err
	}
	at := indexOfOps(f.Body, wasm.LocalGet, wasm.I32Load8U, wasm.LocalTee,
		wasm.I32Const, wasm.I32Shl, wasm.I32Load, wasm.I32Const, wasm.I32Add, wasm.BrTable)
	if at < 0 {
		return errUnknownInterpreter
	}
	table, bias, labels := f.Body[at+5].Value, uint32(f.Body[at+6].Value), f.Body[at+8].Labels
	const opcodes = 256
	if table+4*opcodes > int64(len(r.out.Data)) {
		return errUnknownInterpreter
	}
	direct := make([]uint32, opcodes)
	for opcode := range direct {
		handler := binary.LittleEndian.Uint32(r.out.Data[table+4*int64(opcode):]) + bias
		direct[opcode] = labels[min(handler, uint32(len(labels)-1))]
	}
	f.Body = slices.Replace(f.Body, at+3, at+9, wasm.Instruction{Op: wasm.BrTable, Labels: direct})
	return nil
}

func findDispatch(body code) (d dispatch, err error) {
	fetch := indexOfOps(body, wasm.Block, wasm.LocalGet, wasm.I32Load8U, wasm.LocalTee, wasm.BrTable)
	if fetch < 0 {
		return d, errUnknownInterpreter
	}
	d.pc, d.operands, d.function = body[fetch+1].Value, -1, -1
	for i, in := range body[:fetch] {
		switch {
		case in.Op == wasm.Loop:
			d.loop = i
		case in.Op != wasm.LocalSet || i < 3:
		case body[i-3].Op == wasm.LocalGet && body[i-3].Value == d.pc && body[i-2].Value == 1 &&
			body[i-1].Op == wasm.I32Add:
			d.operands = in.Value
		case in.Value == d.pc && body[i-2].Op == wasm.LocalGet && body[i-1].Op == wasm.I32Load &&
			body[i-1].Value == abi.BodyCode:
			d.function = body[i-2].Value
		}
	}
	if d.operands < 0 || d.function < 0 || body[d.loop].Op != wasm.Loop || body[endOf(body, d.loop)-1].Op != wasm.Br {
		return d, errUnknownInterpreter
	}
	return d, nil
}

// distances holds, for some locals, a constant that they exceed the turn's first d.operands by at
// least. It is nil where code cannot be reached.
type distances map[int64]int64

func (a distances) meet(b distances) distances {
	if a == nil {
		return maps.Clone(b)
	}
	for local := range a {
		if other, ok := b[local]; ok {
			a[local] = min(a[local], other)
		} else if b != nil {
			delete(a, local)
		}
	}
	return a
}

// advancingBranches returns the positions in a turn of the loop where both of the interpreter's
// pointers have provably moved forward. Such turns need no fuel: they end at the memory's end.
func (d dispatch) advancingBranches(turn code) map[int]bool {
	advancing := map[int]bool{}
	known := distances{d.operands: 0}
	var atEnds []distances
	branch := func(label int64) {
		if target := len(atEnds) - 1 - int(label); target >= 0 {
			atEnds[target] = atEnds[target].meet(known)
		}
	}
	for i, in := range turn {
		switch in.Op {
		case wasm.Block:
			atEnds = append(atEnds, nil)
		case wasm.If:
			atEnds = append(atEnds, distances{}) // The compiler makes none, so nothing is lost.
		case wasm.Else:
			known = distances{}
		case wasm.Loop:
			atEnds = append(atEnds, nil)
			for _, inner := range turn[i:endOf(turn, i)] {
				if inner.Op == wasm.LocalSet || inner.Op == wasm.LocalTee {
					delete(known, inner.Value)
				}
			}
		case wasm.End:
			known, atEnds = atEnds[len(atEnds)-1].meet(known), atEnds[:len(atEnds)-1]
		case wasm.LocalSet, wasm.LocalTee:
			known.assign(in.Value, turn[:i])
		case wasm.BrIf:
			branch(in.Value)
		case wasm.Br:
			_, pcIsKnown := known[d.pc]
			advancing[i] = pcIsKnown && known[d.operands] > 0
			branch(in.Value)
			known = nil
		case wasm.BrTable:
			for _, label := range in.Labels {
				branch(int64(label))
			}
			known = nil
		case wasm.Return, wasm.Unreachable:
			known = nil
		default:
		}
	}
	return advancing
}

// assign follows a copy of a local, or its sum with a small constant, at the end of before.
func (a distances) assign(local int64, before code) {
	const longestInstruction = 16
	var added int64
	if n := len(before); n >= 3 && before[n-1].Op == wasm.I32Add && before[n-2].Op == wasm.I32Const {
		added, before = before[n-2].Value, before[:n-2]
	}
	if n := len(before); n > 0 && (before[n-1].Op == wasm.LocalGet || before[n-1].Op == wasm.LocalTee) {
		if distance, ok := a[before[n-1].Value]; ok && added >= 0 && added <= longestInstruction {
			a[local] = distance + added
			return
		}
	}
	delete(a, local)
}

// pollOnDemand replaces the countdown by which QuickJS polls for interrupts, on every jump and call,
// with a look at a global that the host sets.
func (r *rewriter) pollOnDemand() error {
	const expired, running = 0, 2
	interrupting := r.addExportedGlobal(ExportInterrupting)
	f, err := r.function(abi.Interpreter)
	if err != nil {
		return err
	}
	for from := 0; ; {
		at := indexOfOps(f.Body[from:], wasm.LocalGet, wasm.LocalGet, wasm.I32Load, wasm.LocalTee, wasm.I32Const,
			wasm.I32Add, wasm.I32Store)
		if at < 0 {
			return nil
		}
		if at += from; f.Body[at+2].Value == abi.ContextInterruptCounter &&
			f.Body[at+6].Value == abi.ContextInterruptCounter {
			f.Body = slices.Replace(f.Body, at, at+7,
				i32(expired), i32(running), wasm.With(wasm.GlobalGet, interrupting), op(wasm.Select),
				set(f.Body[at+3].Value))
			if test := f.Body[at+5:]; indexOfOps(test[:min(4, len(test))], wasm.LocalGet, wasm.I32Const, wasm.I32GtS,
				wasm.BrIf) == 0 {
				copy(test, code{wasm.With(wasm.GlobalGet, interrupting), op(wasm.I32Eqz), op(wasm.Nop)})
			}
		}
		from = at + 1
	}
}
