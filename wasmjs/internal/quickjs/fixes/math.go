package fixes

import (
	"math"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// The imports by which Math rounds more like V8.
const (
	// ImportHypot is Math.hypot. It takes the realm, and the count and address of the arguments.
	ImportHypot = "hypot"
	// ImportLog is the natural logarithm.
	ImportLog = "natural_log"
)

func f64(value float64) wasm.Instruction {
	return wasm.With(wasm.F64Const, int64(math.Float64bits(value)))
}

// replaceHypot lets the host compute Math.hypot, which then rounds as in Node.
func (r *rewriter) replaceHypot() error {
	const realm, count, arguments = 0, 2, 3
	hypot := r.addImport(ImportHypot, wasm.Type{Params: words(3), Results: []byte{wasm.I64}})
	return r.replace("js_math_hypot", nil, get(realm), get(count), get(arguments), call(hypot))
}

// replaceLog uses Go's logarithm, whose last digit differs from V8's a quarter as often as the C library's.
func (r *rewriter) replaceLog() error {
	log := r.addImport(ImportLog, wasm.Type{Params: []byte{wasm.F64}, Results: []byte{wasm.F64}})
	return r.replace("js_math_log", nil, get(0), call(log))
}

// replaceTanh picks, of two identities, the one that rounds as V8 does for that argument.
func (r *rewriter) replaceTanh() error {
	const x, size, t = 0, 1, 2
	expm1, err := r.Find("expm1")
	if err != nil {
		return err
	}
	return r.replace("js_math_tanh", []wasm.ValueType{wasm.F64, wasm.F64},
		get(x), op(wasm.F64Abs), tee(size), f64(0x1p-28), op(wasm.F64Lt),
		open(wasm.If), get(x), op(wasm.Return), op(wasm.End),
		get(size), f64(1), op(wasm.F64Lt), wasm.With(wasm.If, wasm.BlockOf(wasm.F64)),
		get(size), f64(-2), op(wasm.F64Mul), call(expm1), tee(t), get(t), f64(2), op(wasm.F64Add), op(wasm.F64Div),
		op(wasm.Else),
		f64(1), f64(2), get(size), f64(2), op(wasm.F64Mul), call(expm1),
		f64(2), op(wasm.F64Add), op(wasm.F64Div), op(wasm.F64Sub),
		op(wasm.End), get(x), op(wasm.F64Copysign),
	)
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
