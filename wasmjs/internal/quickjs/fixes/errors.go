package fixes

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const undefinedValue int64 = abi.ValueUndefined

// traceAggregateErrors gives Promise.any's error a stack, and so lets the Node layer give it a message.
func (r *rewriter) traceAggregateErrors() error {
	const realm, value = 0, 1
	f, err := r.function("js_aggregate_error_constructor")
	if err != nil {
		return err
	}
	trace, err := r.Find("build_backtrace")
	if err != nil {
		return err
	}
	construct := r.Add(&wasm.Function{Name: "untraced_aggregate_error", Type: f.Type, Locals: f.Locals, Body: f.Body})
	f.Locals, f.Body = nil, code{
		get(realm), get(value), call(construct), set(value),
		get(realm), get(value), wasm.With(wasm.I64Const, undefinedValue), i32(0), i32(0), i32(0), i32(0), call(trace),
		get(value),
	}
	return nil
}

// pointAtToken places a syntax error at the token that the parser refused. QuickJS gives the line
// that its scanner has reached, and a column that it seldom updates.
func (r *rewriter) pointAtToken() error {
	f, err := r.function("js_parse_error")
	if err != nil {
		return err
	}
	const parser, lineStart = 0, 1
	column := r.Add(&wasm.Function{
		Name: "token_column", Type: r.TypeIndex(wasm.Type{Params: []byte{wasm.I32}, Results: []byte{wasm.I32}}),
		Locals: []byte{wasm.I32},
		Body: code{
			get(parser), load(abi.ParserTokenStart), set(lineStart),
			open(wasm.Block), open(wasm.Loop),
			get(lineStart), get(parser), load(abi.ParserTextStart), op(wasm.I32LeU), wasm.With(wasm.BrIf, 1),
			get(lineStart), i32(1), op(wasm.I32Sub), wasm.With(wasm.I32Load8U, 0), i32(int('\n')), op(wasm.I32Eq),
			wasm.With(wasm.BrIf, 1),
			get(lineStart), i32(1), op(wasm.I32Sub), set(lineStart), wasm.With(wasm.Br, 0),
			op(wasm.End), op(wasm.End),
			get(parser), load(abi.ParserTokenStart), get(lineStart), op(wasm.I32Sub), i32(1), op(wasm.I32Add),
		},
	})
	at := indexOfOps(f.Body, wasm.I32Load, wasm.LocalGet, wasm.I32Load, wasm.LocalGet, wasm.Call)
	if at < 0 || f.Body[at].Value != abi.ParserScannerLine || f.Body[at+2].Value != abi.ParserScannerColumn {
		return errors.New("js_parse_error does not pass on the scanner's position")
	}
	f.Body[at], f.Body[at+2] = load(abi.ParserTokenLine), call(column)
	return nil
}

// handleModuleFailures fixes the report of a module that throws. QuickJS runs it as an async function and passes
// on the error, but leaves that function's own promise to be reported as an unhandled rejection.
func (r *rewriter) handleModuleFailures() error {
	const realm, promise, handled = 0, 1, 1
	f, err := r.function("js_execute_sync_module")
	if err != nil {
		return err
	}
	state, err := r.Find("JS_PromiseState")
	if err != nil {
		return err
	}
	at := slices.IndexFunc(f.Body, func(in wasm.Instruction) bool {
		return in.Op == wasm.Call && r.Functions[in.Value].Name == "js_async_function_call"
	})
	if at < 0 {
		return errors.New("js_execute_sync_module does not call js_async_function_call")
	}
	tracker := r.TypeIndex(wasm.Type{Params: []byte{wasm.I32, wasm.I64, wasm.I64, wasm.I32, wasm.I32}})
	markHandled := r.Add(&wasm.Function{
		Name: "mark_handled", Type: r.TypeIndex(wasm.Type{Params: []byte{wasm.I32, wasm.I64}}),
		Body: code{
			get(realm), get(promise), call(state), i32(abi.PromiseRejected), op(wasm.I32Eq), open(wasm.If),
			get(realm), get(promise), wasm.With(wasm.I64Const, undefinedValue), i32(handled), i32(0),
			get(realm), load(abi.ContextRuntime), load(abi.RuntimeRejectionTracker),
			wasm.With(wasm.CallIndirect, tracker),
			op(wasm.End),
		},
	})
	result := r.AddLocal(f, wasm.I64)
	f.Body = slices.Insert(f.Body, at+1, tee(result), get(realm), get(result), call(markHandled))
	return nil
}
