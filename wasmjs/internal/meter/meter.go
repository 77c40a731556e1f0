// Package meter changes a WebAssembly module so that its host can bound the time and the stack that it uses.
//
// [AddFuel] makes the code count down a global as it works, and call the host when the count is negative. The host then
// applies its deadline and lets Go schedule, which Go cannot do by itself within machine code that it did not compile.
// The count depends only on the path that the code takes, so equal runs stop at the same point.
//
// [GuardDepth] and [GuardStackPointer] stop a recursion before it has used up the runtime's stack, or a stack that the
// module keeps in its own memory. Both guard only the functions that [Recursive] finds.
//
// The caller adds the globals and the imports that the passes use, and so decides what they are called and who shares
// them. Every pass takes time linear in the size of the module, and needs only that the module has decoded.
package meter

import "github.com/jsandbox/jsandbox/wasmjs/internal/wasm"

type code = []wasm.Instruction

// These are shorthands for the code that the passes write.

func get(local int64) wasm.Instruction      { return wasm.With(wasm.LocalGet, local) }
func set(local int64) wasm.Instruction      { return wasm.With(wasm.LocalSet, local) }
func i32(value int64) wasm.Instruction      { return wasm.With(wasm.I32Const, int64(int32(value))) }
func call(function uint32) wasm.Instruction { return wasm.With(wasm.Call, function) }
func open(op wasm.Opcode) wasm.Instruction  { return wasm.With(op, wasm.Void) }
func op(op wasm.Opcode) wasm.Instruction    { return wasm.Op(op) }

func isCall(op wasm.Opcode) bool { return op.CallsDirectly() || op.CallsIndirectly() }

// subtract takes an amount from a global, and leaves on the stack whether the global is now negative.
func subtract(out code, global uint32, amount ...wasm.Instruction) code {
	out = append(append(out, wasm.With(wasm.GlobalGet, global)), amount...)
	return append(out, op(wasm.I32Sub), wasm.With(wasm.GlobalSet, global),
		wasm.With(wasm.GlobalGet, global), i32(0), op(wasm.I32LtS))
}

func add(out code, global uint32, amount ...wasm.Instruction) code {
	out = append(append(out, wasm.With(wasm.GlobalGet, global)), amount...)
	return append(out, op(wasm.I32Add), wasm.With(wasm.GlobalSet, global))
}
