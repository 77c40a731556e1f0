package fixes

import (
	"math"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// The imports by which Math rounds as it does in V8.
const (
	// ImportHypot is Math.hypot. It takes the realm, and the count and address of the arguments.
	ImportHypot = "hypot"
	// ImportLog is the natural logarithm.
	ImportLog = "natural_log"
)

const f64Less wasm.Opcode = 0x63

func f64(value float64) wasm.Instruction {
	return wasm.With(wasm.F64Const, int64(math.Float64bits(value)))
}

// replaceLog uses Go's logarithm, whose last digit differs from V8's a quarter as often as the C library's.
func (r *rewriter) replaceLog() error {
	log := r.addImport(ImportLog, wasm.Type{Params: []byte{wasm.F64}, Results: []byte{wasm.F64}})
	return r.replace("js_math_log", nil, get(0), call(log))
}

func (r *rewriter) replaceHypot() error {
	const realm, count, arguments = 0, 2, 3
	hypot := r.addImport(ImportHypot, wasm.Type{Params: words(3), Results: []byte{wasm.I64}})
	return r.replace("js_math_hypot", nil, get(realm), get(count), get(arguments), call(hypot))
}

// replaceTanh picks, of two identities, the one that rounds as V8 does for that argument.
func (r *rewriter) replaceTanh() error {
	const abs, negate, add, subtract, multiply, divide, copySign = 0x99, 0x9a, 0xa0, 0xa1, 0xa2, 0xa3, 0xa6
	const x, size, t = 0, 1, 2
	expm1, err := r.Find("expm1")
	if err != nil {
		return err
	}
	return r.replace("js_math_tanh", []wasm.ValueType{wasm.F64, wasm.F64},
		get(x), op(abs), tee(size), f64(0x1p-28), op(f64Less), open(wasm.If), get(x), op(wasm.Return), op(wasm.End),
		get(size), f64(1), op(f64Less), wasm.With(wasm.If, wasm.BlockOf(wasm.F64)),
		get(size), f64(-2), op(multiply), call(expm1), tee(t), op(negate), get(t), f64(2), op(add), op(divide),
		op(wasm.Else),
		f64(1), f64(2), get(size), f64(2), op(multiply), call(expm1), f64(2), op(add), op(divide), op(subtract),
		op(wasm.End), get(x), op(copySign),
	)
}
