package fixes

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// recordLastMatch serves RegExp.$1 and its kin, which QuickJS lacks. Few scripts read them and every match must pay
// for them, so a match records only the pattern, the text and the place. The getters run it again.
func (r *rewriter) recordLastMatch() error {
	var record uint32
	problems := []error{r.write(func(m *asm.Module) {
		// It takes the result of lre_exec, which it passes on, and that call's captures, text and width.
		f := m.New("record_last_match", "iiiiiII:i")
		outcome, captures, text, isWide := f.Params[0], f.Params[1], f.Params[2], f.Params[3]
		realm, regexp, input := f.Params[4], f.Params[5], f.Params[6]
		f.ReturnIf(outcome.IsNot(1), outcome)
		f.Store(asm.Int(0), abi.LastMatchIndex, captures.Load(0).Sub(text).ShrU(isWide))
		hold := func(address int, value asm.Expr) {
			previous := f.Let(asm.Int(0).Load64(address))
			f.If(previous.Ne(value), func() {
				f.Dup(value)
				f.Store(asm.Int(0), address, value)
				f.Free(realm.Load(abi.ContextRuntime), previous)
			})
		}
		hold(abi.LastMatchRegExp, regexp)
		hold(abi.LastMatchInput, input)
		f.Return(outcome)
		record = f.Index
	})}
	for _, caller := range []string{"js_regexp_exec", "JS_RegExpDelete"} {
		problems = append(problems, r.recordMatchesIn(caller, record))
	}
	return errors.Join(problems...)
}

func (r *rewriter) recordMatchesIn(caller string, record uint32) error {
	f, err := r.function(caller)
	if err != nil {
		return err
	}
	const realm, receiver = 0, 1
	regexp, input := r.AddLocal(f, wasm.I64), r.AddLocal(f, wasm.I64)
	f.Body = append(code{get(receiver), set(regexp)}, f.Body...) // The C compiler reuses the parameter.
	var saved [7]int64
	var save, restore code
	for i := range saved {
		saved[i] = r.AddLocal(f, wasm.I32)
		save, restore = append(code{set(saved[i])}, save...), append(restore, get(saved[i]))
	}
	const captures, text, isWide = 0, 2, 5 // Parameters of lre_exec.
	return errors.Join(
		r.wrapCalls(caller, "JS_ToStringInternal", func(_ int, toString wasm.Instruction) code {
			return code{toString, tee(input)}
		}),
		r.wrapCalls(caller, "lre_exec", func(_ int, match wasm.Instruction) code {
			return slices.Concat(save, restore, code{
				match, get(saved[captures]), get(saved[text]), get(saved[isWide]),
				get(realm), get(regexp), get(input), call(record),
			})
		}),
	)
}
