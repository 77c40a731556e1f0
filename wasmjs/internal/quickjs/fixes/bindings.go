package fixes

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// exportArrayPatterns fixes `export const [a, b] = pair`, whose names QuickJS declares but does not export.
func (r *rewriter) exportArrayPatterns() error {
	addExport, err := r.Find("add_export_entry2")
	if err != nil {
		return err
	}
	const inObjectPattern, isExported = 0, 6
	return r.wrapCalls("js_parse_destructuring_element", "js_define_var", func(nth int, define wasm.Instruction) code {
		if nth == inObjectPattern {
			return code{define}
		}
		const parser, name, exported = 0, 1, 3
		return code{get(isExported), r.addHelper("define_and_export", wasm.Type{Params: words(4), Results: words(1)},
			parameters(3), code{define, open(wasm.If), i32(-1), op(wasm.Return), op(wasm.End)},
			code{get(exported), op(wasm.I32Eqz), open(wasm.If), i32(0), op(wasm.Return), op(wasm.End)},
			code{get(parser), load(abi.ParserRealm), get(parser), get(parser), load(abi.ParserFunction),
				load(abi.DefinitionModule)},
			code{get(name), get(name), i32(0), call(addExport), op(wasm.I32Eqz)},
		)}
	})
}

// renewLoopVariables makes `continue` leave the scope of `for (let ...;;)`, as the end of the body
// does. Otherwise closures made in that turn share their variables with the next.
func (r *rewriter) renewLoopVariables() error {
	f, err := r.function("js_parse_statement_or_decl")
	if err != nil {
		return err
	}
	// Only this kind of loop closes scopes here, down to the one around it. It next notes its own scope for `continue`.
	closing := slices.IndexFunc(f.Body, func(in wasm.Instruction) bool {
		return in.Op == wasm.Call && r.Functions[in.Value].Name == "close_scopes"
	})
	at := closing + 1 + indexOfOps(f.Body[closing+1:], wasm.LocalTee, wasm.I32Load, wasm.I32Store)
	if closing < 1 || f.Body[closing-1].Op != wasm.LocalGet || f.Body[at+1].Value != abi.DefinitionScope {
		return errors.New("js_parse_statement_or_decl does not have the expected shape")
	}
	f.Body = slices.Replace(f.Body, at+1, at+2, op(wasm.Drop), f.Body[closing-1])
	return nil
}

// renewBlockVariables detaches a block's variables from earlier closures when a loop enters it
// again. QuickJS does that on the way out, which an exception skips.
func (r *rewriter) renewBlockVariables() error {
	e, err := r.emitterIn("push_scope")
	if err != nil {
		return err
	}
	function := code{get(0), load(abi.ParserFunction)}
	e.f.Body = slices.Concat(
		function, code{open(wasm.If)}, function, code{load(abi.DefinitionInnermost), open(wasm.If)},
		e.ops(abi.OpLeaveScope), function, function,
		code{load(abi.DefinitionScopeCount), call(e.u16), op(wasm.End), op(wasm.End)},
		e.f.Body,
	)
	return nil
}
