package fixes

import (
	"bytes"
	"errors"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// These imports make regular expressions give V8's answers.
const (
	// ImportCompileSets stands in for lre_compile when a regular expression has the v flag.
	ImportCompileSets = "compile_sets"
	// ImportRejectRegExp stands in for JS_ThrowSyntaxError, and is also given the pattern.
	ImportRejectRegExp = "reject_regexp"
)

// divertRegExps lets the host translate patterns with the v flag, which QuickJS accepts and then
// ignores, and tell a mistake in a pattern from a feature that QuickJS lacks.
func (r *rewriter) divertRegExps() error {
	signature := wasm.Type{Params: words(7), Results: words(1)}
	compileSets := r.addImport(ImportCompileSets, signature)
	reject := r.addImport(ImportRejectRegExp, wasm.Type{Params: append(words(3), wasm.I64), Results: []byte{wasm.I64}})
	return errors.Join(
		r.wrapCalls("js_compile_regexp", "lre_compile", func(_ int, compile wasm.Instruction) code {
			const flags = 5
			return code{r.addHelper("compile_pattern", signature,
				code{get(flags), i32(abi.RegExpUnicodeSets), op(wasm.I32And), open(wasm.If)},
				parameters(7), code{call(compileSets), op(wasm.Return), op(wasm.End)},
				parameters(7), code{compile},
			)}
		}),
		r.wrapCalls("js_compile_regexp", "JS_ThrowSyntaxError", func(int, wasm.Instruction) code {
			const pattern = 1
			return code{get(pattern), call(reject)}
		}),
	)
}

// hideImpliedFlag keeps `unicode` false for a v pattern, which is compiled with both flags.
func (r *rewriter) hideImpliedFlag() error {
	return r.wrapCalls("js_regexp_get_flag", "lre_get_flags", func(_ int, getFlags wasm.Instruction) code {
		return code{getFlags, r.addHelper("visible_flags", wasm.Type{Params: words(1), Results: words(1)}, code{
			get(0), i32(^abi.RegExpUnicode), op(wasm.I32And), get(0), get(0), i32(abi.RegExpUnicodeSets),
			op(wasm.I32And), op(wasm.Select),
		})}
	})
}

// stepByCodePoints makes the methods that step over an empty match look for the v flag wherever they look for u.
func (r *rewriter) stepByCodePoints() error {
	getNamed, err := r.Find("JS_GetPropertyStr")
	name := bytes.Index(r.out.Data, []byte("unicodeSets\x00"))
	if err != nil || name < 0 {
		return errors.Join(err, errors.New("the v flag cannot be read"))
	}
	readProperty := func(_ int, getProperty wasm.Instruction) code {
		const realm, object, atom = 0, 1, 2
		return code{r.addHelper("get_either_flag", r.Types[r.Functions[getProperty.Value].Type],
			code{get(atom), i32(abi.AtomUnicode), op(wasm.I32Eq), open(wasm.If)},
			code{get(realm), get(object), i32(name), call(getNamed), op(wasm.I32WrapI64), i32(1), op(wasm.I32Eq),
				open(wasm.If)},
			code{wasm.With(wasm.I64Const, int64(abi.ValueTrue)), op(wasm.Return), op(wasm.End), op(wasm.End)},
			parameters(5), code{getProperty},
		)}
	}
	findLetter := func(_ int, indexOf wasm.Instruction) code {
		const flags, letter = 0, 1
		return code{r.addHelper("find_either_flag", wasm.Type{Params: words(3), Results: words(1)},
			code{get(letter), i32(int('u')), op(wasm.I32Eq), open(wasm.If)},
			code{get(flags), i32(int('v')), i32(0), indexOf, i32(0), op(wasm.I32GeS), open(wasm.If)},
			code{i32(0), op(wasm.Return), op(wasm.End), op(wasm.End)},
			parameters(3), code{indexOf},
		)}
	}
	return errors.Join(
		r.wrapCalls("js_regexp_Symbol_match", "JS_GetPropertyInternal", readProperty),
		r.wrapCalls("js_regexp_Symbol_replace", "JS_GetPropertyInternal", readProperty),
		r.wrapCalls("js_regexp_Symbol_matchAll", "string_indexof_char", findLetter),
		r.wrapCalls("js_regexp_Symbol_split", "string_indexof_char", findLetter),
	)
}
