package fixes

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

func (r *rewriter) indexOfCall(body code, callee string) int {
	return slices.IndexFunc(body, func(in wasm.Instruction) bool {
		return in.Op == wasm.Call && r.Functions[in.Value].Name == callee
	})
}

// drainGeneratorQueues fixes an async generator that has ended while several calls of next() wait, as when a pool of
// workers shares one. QuickJS answers one call and leaves the promises of the others pending for ever.
func (r *rewriter) drainGeneratorQueues() error {
	const resolve, settle = "js_async_generator_resolve", "js_async_generator_resolve_or_reject"
	errShape := errors.New("the queue of async generators does not have the expected shape")
	resume, errResume := r.Find("js_async_generator_resume_next")
	onReturned, err := r.function("js_async_generator_resolve_function")
	if err := errors.Join(errResume, err); err != nil {
		return err
	}
	// A block holds a loop over the queue, and the loop holds a block for one turn. After answering for an ended
	// generator, QuickJS leaves the outer block. It must leave only the inner one, two labels further in.
	body := r.Functions[resume].Body
	for _, answer := range []string{resolve, settle} {
		at := r.indexOfCall(body, answer)
		if at < 0 || body[at+1].Op != wasm.Br || indexOfOps(body, wasm.Loop, wasm.Block) < 0 {
			return errShape
		}
		body[at+1].Value -= 2
	}
	// Nor does it return to the queue once it has awaited the argument of return(). The first local is the generator.
	const realm, generator = 0, 6
	if at := r.indexOfCall(onReturned.Body, "js_async_generator_resume_next"); at < 1 ||
		onReturned.Body[at-1].Value != generator {
		return errShape
	}
	return r.wrapCalls(onReturned.Name, settle, func(_ int, answer wasm.Instruction) code {
		return code{answer, get(realm), get(generator), call(resume)}
	})
}

// skipDelegatedAwait removes a tick from return() on an async generator that waits in `yield*`. QuickJS awaits the
// value that the inner iterator returned. The specification awaits only where that iterator has no return method.
func (r *rewriter) skipDelegatedAwait() error {
	// The second parameter of emit_return says whether there is a value. This new state is for one already awaited.
	const hasValue, awaitedValue, asyncGenerator = 1, 2, 3
	returns, errReturns := r.function("emit_return")
	e, err := r.emitterIn("js_parse_assign_expr2")
	if err := errors.Join(errReturns, err); err != nil {
		return err
	}
	test := indexOfOps(returns.Body, wasm.I32Const, wasm.I32Ne, wasm.BrIf)
	// The first return that this function emits is that of `yield*`, and the last label before it is for no method.
	emit := r.indexOfCall(e.f.Body, "emit_return")
	noMethod := emit
	for noMethod > 0 && (e.f.Body[noMethod].Op != wasm.Call || e.f.Body[noMethod].Value != int64(e.mark)) {
		noMethod--
	}
	if test < 0 || returns.Body[test].Value != asyncGenerator || noMethod < 2 || e.f.Body[emit-1].Op != wasm.I32Const {
		return errUnknownCompiler
	}
	awaited := r.AddLocal(returns, wasm.I32)
	returns.Body = slices.Insert(returns.Body, test+2, get(awaited), op(wasm.I32Or))
	returns.Body = slices.Insert(returns.Body, 0, get(hasValue), i32(awaitedValue), op(wasm.I32Eq), set(awaited))

	e.f.Body[emit-1].Value = awaitedValue
	joined := e.newLabel()
	e.f.Body = slices.Replace(e.f.Body, noMethod, noMethod+1, slices.Concat(
		e.allot(joined), e.jump(abi.OpGoto, joined), code{e.f.Body[noMethod]},
		code{get(0), load(abi.ParserFunction), load(abi.DefinitionFlags), i32(abi.DefinitionKind), op(wasm.I32And)},
		code{i32(abi.DefinitionAsyncGenerator), op(wasm.I32Eq), open(wasm.If)}, e.ops(abi.OpAwait), code{op(wasm.End)},
		e.place(joined),
	)...)
	return nil
}

// forwardRejectedReturn fixes return() with a promise that rejects, on an async generator that waits in `yield*`. The
// reason must go to the inner iterator's throw method. QuickJS throws it in the outer generator.
func (r *rewriter) forwardRejectedReturn() error {
	e, err := r.emitterIn("js_parse_assign_expr2")
	if err != nil {
		return err
	}
	// QuickJS compares the kind of resumption, jumps to its code for throw(), and otherwise awaits the argument.
	comparison, err := e.emissionOf(abi.OpStrictEq)
	if err != nil {
		return err
	}
	rest := e.f.Body[comparison:]
	jump := r.indexOfCall(rest, "emit_goto")
	await := slices.IndexFunc(rest, func(in wasm.Instruction) bool {
		return in.Op == wasm.I32Const && in.Value == int64(abi.OpAwait)
	})
	if jump < 0 || await < jump || rest[jump+1].Op != wasm.LocalSet {
		return errUnknownCompiler
	}
	// A copy of the argument is awaited above the catch offset. The result or the reason then takes its place.
	onThrow, rejected, fulfilled := label(rest[jump+1].Value), e.newLabel(), e.newLabel()
	e.f.Body = slices.Insert(e.f.Body, comparison+await+2, slices.Concat(
		e.ops(abi.OpNipCatch, abi.OpNip), e.jump(abi.OpGoto, fulfilled),
		e.place(rejected), e.ops(abi.OpNip), e.jump(abi.OpGoto, onThrow),
		e.place(fulfilled),
	)...)
	e.f.Body = slices.Insert(e.f.Body, comparison+await, slices.Concat(
		e.allot(rejected, fulfilled), e.jump(abi.OpCatch, rejected), e.ops(abi.OpDup2, abi.OpDrop),
	)...)
	return nil
}
