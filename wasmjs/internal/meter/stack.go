package meter

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// StackPointer configures [GuardStackPointer].
type StackPointer struct {
	// Global is the i32 that points into a stack that grows down in the module's memory, as clang's does.
	Global uint32
	// Bottom is the address below which Overflow is called. The frames between two guarded functions lie below it.
	Bottom uint32
	// Overflow is a function without parameters or results that must not return.
	Overflow uint32
}

// GuardStackPointer makes each of the functions check the stack pointer when it is entered.
func GuardStackPointer(m *wasm.Module, functions Functions, stack StackPointer) {
	guard := code{
		wasm.With(wasm.GlobalGet, stack.Global), i32(int64(stack.Bottom)), op(wasm.I32LtS),
		open(wasm.If), call(stack.Overflow), op(wasm.Unreachable), op(wasm.End),
	}
	for index, body := range m.Bodies() {
		if functions[index] {
			m.Functions[index].SetBody(slices.Concat(guard, body))
		}
	}
}

// Depth configures [GuardDepth].
type Depth struct {
	// Room is the mutable i32 global that holds how many more bytes of the runtime's stack may be used. A trap leaves
	// it too low, so the host must then restore it.
	Room uint32
	// Overflow is a function without parameters or results that must not return.
	Overflow uint32
}

// GuardDepth makes each of the functions take the size of its frame from Depth.Room while it runs.
//
// The size is an estimate, since only the runtime's compiler knows the real one. It makes a recursion end early, and at
// the same depth on every machine. A function can be built to have a larger frame, so the runtime's own limit on its
// stack is still needed.
func GuardDepth(m *wasm.Module, functions Functions, depth Depth) {
	blockTypes := map[string]int64{"": wasm.Void}
	var out code
	for index, body := range m.Bodies() {
		if !functions[index] {
			continue
		}
		f := m.Functions[index]
		t := m.Types[f.Type]
		if _, ok := blockTypes[string(t.Results)]; !ok {
			blockTypes[string(t.Results)] = int64(len(m.Types))
			m.Types = append(m.Types, wasm.Type{Results: t.Results})
		}
		const fixed, bytesPerLocal, instructionsPerByte = 96, 8, 4
		frame := i32(int64(fixed + bytesPerLocal*(len(t.Params)+len(f.Locals)) + len(body)/instructionsPerByte))

		// The new block takes the place of the function's own label, so no branch has to change.
		out = append(subtract(out[:0], depth.Room, frame), open(wasm.If), call(depth.Overflow), op(wasm.Unreachable),
			op(wasm.End), wasm.With(wasm.Block, blockTypes[string(t.Results)]))
		for _, in := range body {
			if in.Op == wasm.Return || in.Op == wasm.ReturnCall || in.Op == wasm.ReturnCallIndirect {
				out = add(out, depth.Room, frame)
			}
			out = append(out, in)
		}
		out = add(append(out, op(wasm.End)), depth.Room, frame)
		f.SetBody(out)
	}
}
