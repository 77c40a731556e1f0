package fixes

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"errors"
	"math"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// The imports by which Math rounds as it does in V8.
const (
	// ImportHypot is Math.hypot. It takes the realm, and the count and address of the arguments.
	ImportHypot = "hypot"
	// ImportPower takes a positive base, an exponent, and the addresses of the C library's tables of logarithms and of
	// powers of two. It needs fused multiplication and addition, which WebAssembly lacks.
	ImportPower = "power"
)

//go:embed math_formulas.js
var mathFormulas string

func f64(value float64) wasm.Instruction {
	return wasm.With(wasm.F64Const, int64(math.Float64bits(value)))
}

// matchMath makes every function of Math, and the ** operator, give the last digit that Node gives on x64.
func (r *rewriter) matchMath() error {
	const realm, count, arguments = 0, 2, 3
	hypot := r.addImport(ImportHypot, wasm.Type{Params: words(3), Results: []byte{wasm.I64}})
	return errors.Join(
		r.replace("js_math_hypot", nil, get(realm), get(count), get(arguments), call(hypot)),
		r.addFusedPower(),
		r.compileFormulas(mathFormulas),
	)
}

// addFusedPower finds the tables of the C library's pow by their first numbers: ln 2 in two parts, and 128 / ln 2.
func (r *rewriter) addFusedPower() error {
	logarithms := r.findDoubles(0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45, -0.5)
	powers := r.findDoubles(0x1.71547652b82fep7, 0x1.8p52)
	if logarithms < 0 || powers < 0 {
		return errors.New("the tables of pow are missing")
	}
	power := r.addImport(ImportPower, wasm.Type{Params: append(doubles(2), words(2)...), Results: doubles(1)})
	r.addHelper("fused_power", wasm.Type{Params: doubles(2), Results: doubles(1)},
		parameters(2), code{i32(logarithms), i32(powers), call(power)})
	return nil
}

func (r *rewriter) findDoubles(numbers ...float64) int {
	encoded, _ := binary.Append(nil, binary.LittleEndian, numbers)
	return bytes.Index(r.out.Data, encoded)
}
