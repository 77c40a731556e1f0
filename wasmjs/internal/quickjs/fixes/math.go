package fixes

import (
	"math"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// ImportHypot is Math.hypot. It takes the realm, and the count and address of the arguments.
const ImportHypot = "hypot"

func f64(value float64) wasm.Instruction {
	return wasm.With(wasm.F64Const, int64(math.Float64bits(value)))
}

// replaceHypot lets the host compute Math.hypot, which then rounds as in Node.
func (r *rewriter) replaceHypot() error {
	const realm, count, arguments = 0, 2, 3
	hypot := r.addImport(ImportHypot, wasm.Type{Params: words(3), Results: []byte{wasm.I64}})
	return r.replace("js_math_hypot", nil, get(realm), get(count), get(arguments), call(hypot))
}

// shortenPowers makes x ** 2 equal x * x, and x ** 0.5 equal the square root, as they are in Node.
func (r *rewriter) shortenPowers() error {
	const x, y = 0, 1
	return r.prepend("pow",
		code{get(y), f64(2), op(wasm.F64Eq), open(wasm.If)},
		code{get(x), get(x), op(wasm.F64Mul), op(wasm.Return), op(wasm.End)},
		code{get(y), f64(0.5), op(wasm.F64Eq), get(x), f64(0), op(wasm.F64Gt), op(wasm.I32And), open(wasm.If)},
		code{get(x), op(wasm.F64Sqrt), op(wasm.Return), op(wasm.End)},
	)
}

// boundAcosh gives NaN below 1, where the C library returns a number for some large negative arguments.
func (r *rewriter) boundAcosh() error {
	return r.prepend("acosh",
		code{get(0), f64(1), op(wasm.F64Lt), open(wasm.If), f64(math.NaN()), op(wasm.Return), op(wasm.End)})
}

func (r *rewriter) prepend(name string, parts ...code) error {
	f, err := r.function(name)
	if err == nil {
		f.Body = slices.Concat(append(parts, f.Body)...)
	}
	return err
}
