package fixes

import (
	"errors"

	"github.com/jsandbox/jsandbox/wasmjs/internal/meter"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// findRecursive picks the functions that check the stack and pay for being called. Every cycle of calls has one.
func (r *rewriter) findRecursive() error {
	hubs := make([]uint32, len(tier.Callers))
	for i, name := range tier.Callers {
		var err error
		if hubs[i], err = r.Find(name); err != nil {
			return err
		}
	}
	r.recursive = meter.Recursive(r.Module, meter.Calls{Hubs: hubs})
	// The search cannot see compiled code, but every way into that leads through one of these.
	for _, hub := range hubs {
		r.recursive[hub] = true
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
	r.MemoryPages = (r.out.StackTop + asm.Padding) / wasm.PageSize
	r.Globals[abi.StackPointer].Initial = int64(r.out.StackTop)
	r.Exports = append(r.Exports,
		wasm.Export{Name: ExportStackPointer, Kind: wasm.ExportGlobal, Index: abi.StackPointer})

	meter.GuardStackPointer(r.Module, r.recursive, meter.StackPointer{
		Global: abi.StackPointer, Bottom: r.out.StackBottom, Overflow: r.addImport(ImportOverflow, wasm.Type{}),
	})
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
