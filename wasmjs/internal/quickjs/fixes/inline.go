package fixes

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// inline copies small, hot helpers into their callers. A call costs far more under wazero, which
// keeps no register across it, than the C compiler assumed.
func (r *rewriter) inline() error {
	for _, name := range []string{
		"push_state", "string_buffer_putc", "string_buffer_putc8", "string_getc",
		"js_def_malloc_shortcut", "js_def_free_shortcut", "js_realloc_rt",
	} {
		index, err := r.Find(name)
		if err != nil {
			return err
		}
		for _, f := range r.Functions {
			// The interpreter's native frame would grow, and with it what each level of recursion costs.
			if f != r.Functions[index] && f.Name != abi.Interpreter {
				r.inlineInto(f, index)
			}
		}
	}
	return nil
}

func (r *rewriter) inlineInto(f *wasm.Function, index uint32) {
	var copied code
	for i := len(f.Body) - 1; i >= 0; i-- {
		if f.Body[i].Op == wasm.Call && f.Body[i].Value == int64(index) {
			if copied == nil {
				copied = r.copyOf(r.Functions[index], f)
			}
			f.Body = slices.Replace(f.Body, i, i+1, copied...)
		}
	}
}

// copyOf returns code that does what a call of callee does, in new locals of caller.
func (r *rewriter) copyOf(callee, caller *wasm.Function) (out code) {
	t := r.Types[callee.Type]
	var locals []int64
	for _, local := range slices.Concat(t.Params, callee.Locals) {
		locals = append(locals, r.AddLocal(caller, local))
	}
	for i := range slices.Backward(t.Params) {
		out = append(out, set(locals[i]))
	}
	zeros := map[wasm.ValueType]wasm.Opcode{wasm.I32: wasm.I32Const, wasm.I64: wasm.I64Const, wasm.F32: wasm.F32Const,
		wasm.F64: wasm.F64Const}
	for i, local := range callee.Locals {
		out = append(out, op(zeros[local]), set(locals[len(t.Params)+i]))
	}
	block := open(wasm.Block)
	if len(t.Results) > 0 {
		block.Value = wasm.BlockOf(t.Results[0])
	}
	out = append(out, block)
	depth := 0
	for _, in := range callee.Body {
		switch {
		case in.Op.Opens():
			depth++
		case in.Op == wasm.End:
			depth--
		case in.Op == wasm.Return:
			in = wasm.With(wasm.Br, depth)
		case in.Op >= wasm.LocalGet && in.Op <= wasm.LocalTee:
			in.Value = locals[in.Value]
		}
		out = append(out, in)
	}
	return append(out, op(wasm.End))
}

// tune comes after every pass that looks for the C compiler's own forms.
func (r *rewriter) tune() error {
	for _, f := range r.Functions {
		asm.Tune(r.Module, f)
	}
	return nil
}
