package fixes

import (
	"errors"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// findRecurring marks a set of functions that every cycle of calls passes through. An indirect
// call counts as a call of each function in the table that has its type.
func (r *rewriter) findRecurring() error {
	byType := map[int64][]uint32{}
	for _, index := range r.Table {
		t := int64(r.TypeIndex(r.Types[r.Functions[index].Type]))
		byType[t] = append(byType[t], index)
	}
	const unseen, onPath, done = 0, 1, 2
	state := make([]byte, len(r.Functions))
	r.recurring = map[int]bool{}
	var visit func(index uint32)
	visit = func(index uint32) {
		if state[index] == onPath {
			r.recurring[int(index)] = true
		}
		if state[index] != unseen {
			return
		}
		state[index] = onPath
		for _, in := range r.Functions[index].Body {
			switch in.Op {
			case wasm.Call:
				visit(uint32(in.Value))
			case wasm.CallIndirect:
				for _, target := range byType[int64(r.TypeIndex(r.Types[in.Value]))] {
					visit(target)
				}
			}
		}
		state[index] = done
	}
	// Most cycles pass through the interpreter, so starting there marks fewer others.
	interpreter, err := r.Find(abi.Interpreter)
	if err != nil {
		return err
	}
	visit(interpreter)
	for index := range r.Functions {
		visit(uint32(index))
	}
	return nil
}

// moveStack puts a larger stack above the initial memory, where the allocator never looks, and
// guards its bottom. QuickJS's own checks, which throw a RangeError, act well above this guard.
func (r *rewriter) moveStack() error {
	if len(r.Globals) == 0 || !r.Globals[abi.StackPointer].Mutable {
		return errors.New("the module has no stack pointer")
	}
	// The frames between two guarded functions fit in the spare pages.
	const sparePages = 2
	r.out.StackBottom = (r.MemoryPages + sparePages) * wasm.PageSize
	r.out.StackTop = r.out.StackBottom + r.plan.StackSize
	r.MemoryPages = r.out.StackTop / wasm.PageSize
	r.Globals[abi.StackPointer].Initial = int64(r.out.StackTop)
	r.Exports = append(r.Exports,
		wasm.Export{Name: ExportStackPointer, Kind: wasm.ExportGlobal, Index: abi.StackPointer})

	overflow := r.addImport(ImportOverflow, wasm.Type{})
	for index := range r.recurring {
		f := r.Functions[index]
		f.Body = append(code{
			wasm.With(wasm.GlobalGet, abi.StackPointer), i32(r.out.StackBottom), op(wasm.I32LtS),
			open(wasm.If), call(overflow), op(wasm.Unreachable), op(wasm.End),
		}, f.Body...)
	}
	return nil
}

// makeRoomForTraces lowers QuickJS's own stack limit while it describes an error's stack. The Node
// layer does that in JavaScript, which could otherwise not run for the error of a stack overflow.
func (r *rewriter) makeRoomForTraces() error {
	const room = 64 << 10
	f, err := r.function("build_backtrace")
	if err != nil {
		return err
	}
	inner := r.Add(&wasm.Function{Name: "build_backtrace_inner", Type: f.Type, Locals: f.Locals, Body: f.Body})
	moveLimit := func(by int) code {
		return code{get(0), load(abi.ContextRuntime), get(0), load(abi.ContextRuntime), load(abi.RuntimeStackLimit),
			i32(by), op(wasm.I32Add), store(abi.RuntimeStackLimit)}
	}
	f.Locals, f.Body = nil, moveLimit(-room)
	for i := range r.Types[f.Type].Params {
		f.Body = append(f.Body, get(i))
	}
	f.Body = append(append(f.Body, call(inner)), moveLimit(room)...)
	return nil
}
