package fixes

import (
	"fmt"
	"math"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// ImportFormatNumber takes the address of a buffer, a finite number other than zero, and whether the text must have
// an exponent. It writes the number's shortest decimal text and a zero byte, and returns the text's length.
const ImportFormatNumber = "format_number"

// printShortest has the host print fractions and large numbers. QuickJS tries only the nearest text of each length,
// and so misses a shorter one that lies in the wider gap above a power of two. All of its printing is in js_dtoa.
func (r *rewriter) printShortest() error {
	const buffer, number, radix, flags = 0, 1, 2, 4
	const exponential, signedZero = 1 << 2, 1 << 4 // Any other flag asks for a fixed count of digits.
	format := r.addImport(ImportFormatNumber,
		wasm.Type{Params: []byte{wasm.I32, wasm.F64, wasm.I32}, Results: words(1)})
	return r.prepend("js_dtoa", code{
		get(radix), i32(10), op(wasm.I32Eq),
		get(flags), i32(^(exponential | signedZero)), op(wasm.I32And), op(wasm.I32Eqz), op(wasm.I32And),
		get(number), op(wasm.F64Abs), f64(math.Inf(1)), op(wasm.F64Lt), op(wasm.I32And),
		// QuickJS is right and quick for integers below 2^53.
		get(number), get(number), op(wasm.F64Trunc), op(wasm.F64Ne),
		get(number), op(wasm.F64Abs), f64(1 << 53), op(wasm.F64Ge), op(wasm.I32Or), op(wasm.I32And),
		open(wasm.If),
		get(buffer), get(number), get(flags), i32(exponential), op(wasm.I32And), call(format), op(wasm.Return),
		op(wasm.End),
	})
}

// allowLargerBigInts raises the most bits that a BigInt may have from 2^20 to V8's 2^30. The C compiler has put that
// limit into each function that makes one, as a count of bits or of 32-bit limbs, give or take a few.
func (r *rewriter) allowLargerBigInts() error {
	const oldBits, newBits, oldLimbs, newLimbs = 1 << 20, 1 << 30, 1 << 15, 1 << 25
	// A longer text would overflow the parser's estimate of its bits.
	const oldDigits, newDigits = oldBits + 1, 1 << 26
	for name, expected := range map[string]int{
		"js_bigint_new": 1, "js_bigint_to_string1": 1, "js_binary_arith_slow": 2, "js_binary_logic_slow": 1,
		"js_bigint_shl": 1, "js_atof": 2, "js_bigint_add": 1, "js_bigint_mul": 1, "js_bigint_divrem": 3,
		"js_bigint_not": 1, "js_not_slow": 1, "js_bigint_asUintN": 1,
	} {
		f, err := r.function(name)
		if err != nil {
			return err
		}
		found := 0
		for i := range f.Body {
			switch in := &f.Body[i]; {
			case in.Op != wasm.I32Const && in.Op != wasm.I64Const:
				continue
			case in.Value == oldDigits && name == "js_atof":
				in.Value = newDigits
			case in.Value == oldBits, in.Value == oldBits+1:
				in.Value += newBits - oldBits
			case in.Value == oldLimbs-1, in.Value == oldLimbs+1:
				in.Value += newLimbs - oldLimbs
			default:
				continue
			}
			found++
		}
		if found != expected {
			return fmt.Errorf("%s checks a BigInt's size %d times, not %d", name, found, expected)
		}
	}
	return nil
}
