package fixes

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// closeOnRejection fixes the adapter through which `for await` and an async generator's `yield*` read a plain iterator.
// When a value is a promise that rejects, the loop ends without closing the adapter, so the specification has the
// adapter close the iterator itself (AsyncFromSyncIteratorContinuation). QuickJS does not, and `finally` never runs.
func (r *rewriter) closeOnRejection() error {
	const adapter = "js_async_from_sync_iterator_next"
	const realm, method, methodReturn = 0, 4, 1
	closeIterator, errClose := r.Find("JS_IteratorClose")
	newFunction, errNew := r.Find("JS_NewCFunctionData")
	free, errFree := r.Find("JS_FreeValue")
	rethrow, errRethrow := r.addCloseAndRethrow(closeIterator)
	f, err := r.function(adapter)
	if err := errors.Join(errClose, errNew, errFree, errRethrow, err); err != nil {
		return err
	}
	// The C compiler reuses the parameters, so what is needed later is kept in new locals.
	returning, iterator, done := r.AddLocal(f, wasm.I32), r.AddLocal(f, wasm.I64), r.AddLocal(f, wasm.I32)
	handlers, last, value := r.AddLocal(f, wasm.I32), r.AddLocal(f, wasm.I32), r.AddLocal(f, wasm.I64)
	count, arguments := r.AddLocal(f, wasm.I32), r.AddLocal(f, wasm.I32)
	f.Body = slices.Insert(f.Body, 0, get(method), i32(methodReturn), op(wasm.I32Eq), set(returning))
	ifOpen := code{get(returning), get(done), load(0), op(wasm.I32Or), op(wasm.I32Eqz), open(wasm.If)}
	const onRejected = 8 // The second of the two handlers.
	return errors.Join(
		r.wrapCalls(adapter, "JS_IteratorNext2", func(_ int, next wasm.Instruction) code {
			return code{
				set(done), set(arguments), set(count), set(value), tee(iterator),
				get(value), get(count), get(arguments), get(done), next,
			}
		}),
		// Reading a promise's constructor can throw.
		r.wrapCalls(adapter, "js_promise_resolve", func(_ int, resolve wasm.Instruction) code {
			return slices.Concat(
				code{resolve, tee(value), get(value), wasm.With(wasm.I64Const, abi.ValueException), op(wasm.I64Eq)},
				code{open(wasm.If)}, ifOpen,
				code{get(realm), get(iterator), i32(1), call(closeIterator), op(wasm.Drop), op(wasm.End), op(wasm.End)},
			)
		}),
		r.wrapCalls(adapter, "perform_promise_then", func(_ int, then wasm.Instruction) code {
			return slices.Concat(
				code{set(last), set(handlers)}, ifOpen,
				// The handler's own slot first holds the iterator, which the new function copies as its data.
				code{get(handlers), get(iterator), wasm.With(wasm.I64Store, onRejected), get(handlers)},
				code{get(realm), i32(rethrow), i32(1), i32(0), i32(1), get(handlers), i32(onRejected), op(wasm.I32Add)},
				code{call(newFunction), wasm.With(wasm.I64Store, onRejected), op(wasm.End)},
				code{get(handlers), get(last), then},
				code{get(realm), get(handlers), wasm.With(wasm.I64Load, onRejected), call(free)},
			)
		}),
	)
}

// addCloseAndRethrow adds a C function that throws its argument after closing the iterator in its data. It returns the
// function's table slot.
func (r *rewriter) addCloseAndRethrow(closeIterator uint32) (int, error) {
	const realm, arguments, data = 0, 3, 5
	throw, errThrow := r.Find("JS_Throw")
	duplicate, errDuplicate := r.Find("JS_DupValue")
	signature := wasm.Type{Params: append([]byte{wasm.I32, wasm.I64}, words(4)...), Results: []byte{wasm.I64}}
	handler := r.addHelper("close_and_rethrow", signature,
		code{get(realm), get(realm), get(arguments), wasm.With(wasm.I64Load, 0), call(duplicate), call(throw)},
		code{get(realm), get(data), wasm.With(wasm.I64Load, 0), i32(1), call(closeIterator), op(wasm.Drop)},
	)
	r.Table = append(r.Table, uint32(handler.Value))
	return len(r.Table), errors.Join(errThrow, errDuplicate)
}
