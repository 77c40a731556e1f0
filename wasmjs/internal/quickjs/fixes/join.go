package fixes

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const i64Equal wasm.Opcode = 0x51

// breakJoinCycles makes an array that holds itself read as empty there, as it does in V8.
func (r *rewriter) breakJoinCycles() error {
	const realm, array, link = 0, 1, 5
	const linkArray, linkOuter, linkSize = 0, 8, 16
	newString, err := r.Find("JS_NewStringLen")
	if err != nil {
		return err
	}
	f, err := r.function("js_array_join")
	if err != nil {
		return err
	}
	join := r.Add(&wasm.Function{Name: "js_array_join_inner", Type: f.Type, Locals: f.Locals, Body: f.Body})
	innermost := code{i32(0), load(abi.InnermostJoin)}
	f.Locals, f.Body = words(1), slices.Concat(
		innermost, code{
			set(link), open(wasm.Loop), get(link), open(wasm.If),
			get(link), wasm.With(wasm.I64Load, linkArray), get(array), op(i64Equal),
			open(wasm.If), get(realm), get(link), i32(0), call(newString), op(wasm.Return), op(wasm.End),
			get(link), load(linkOuter), set(link), wasm.With(wasm.Br, 1),
			op(wasm.End), op(wasm.End),

			wasm.With(wasm.GlobalGet, abi.StackPointer), i32(linkSize), op(wasm.I32Sub), tee(link),
			wasm.With(wasm.GlobalSet, abi.StackPointer),
			get(link), get(array), wasm.With(wasm.I64Store, linkArray),
			get(link),
		}, innermost, code{store(linkOuter), i32(0), get(link), store(abi.InnermostJoin)},
		parameters(link), code{
			call(join),
			i32(0), get(link), load(linkOuter), store(abi.InnermostJoin),
			get(link), i32(linkSize), op(wasm.I32Add), wasm.With(wasm.GlobalSet, abi.StackPointer),
		},
	)
	return nil
}
