package compiler

import (
	"math"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// A script cannot tell whether a whole number is stored as an integer or as a float, so compiled code need not choose
// as the interpreter would. It follows the feedback, since an integer is the faster index.

// exactBits is the size of the largest whole numbers that a double holds exactly.
const exactBits = 53

func fitsInt(wide expr) expr { return wide.Eq(wide.Low().WidenSigned()) }

// truncate returns a double as an integer, and a test of whether that is the same number, which it is not for -0.
func (c *compiler) truncate(float expr) (whole, isWhole expr) {
	whole = c.Let(float.Apply(wasm.I32TruncSatF64S, wasm.I32))
	return whole, whole.ToFloat().Bits().Eq(float.Bits())
}

// isNumeric reports whether what was seen is all numbers, or all booleans.
func isNumeric(seen tier.Kinds) bool { return seen.Within(tier.Number) || seen == tier.Bool }

// number narrows an operand to what was seen, which must be numeric.
func (c *compiler) number(v *value, seen tier.Kinds) *value {
	if seen == tier.Bool {
		c.narrow(v, tier.Bool)
		return c.newInt(c.low(v))
	}
	if seen == tier.Int && v.kinds != tier.Float {
		c.narrow(v, tier.Int)
	} else {
		c.narrow(v, tier.Number)
	}
	return v
}

// isInteger reports whether a value is a certain constant.
func (v *value) isInteger(n int64) bool {
	known, ok := v.low.Constant()
	return ok && known == n && v.kinds == tier.Int
}

// isWhole reports whether a number has the form that [compiler.wide] needs.
func (v *value) isWhole() bool { return v.kinds == tier.Int || has(v.wide) }

func (c *compiler) wide(v *value) (wide expr, bits int) {
	if v.kinds == tier.Int {
		return c.low(v).WidenSigned(), 32
	}
	return v.wide, v.wideBits
}

func (c *compiler) float(v *value) expr {
	switch {
	case has(v.float):
	case v.kinds == tier.Int:
		if n, ok := c.low(v).Constant(); ok {
			return asm.Float(float64(n))
		}
		v.float = c.Let(v.low.ToFloat())
	case has(v.wide):
		v.float = c.Let(v.wide.ToFloat())
	case v.kinds == tier.Float:
		v.float = c.Let(c.boxed(v).UnboxFloat())
	default:
		boxed := c.boxed(v)
		v.float = c.Let(asm.Choose(boxed.HasTag(abi.TagInt), boxed.Low().ToFloat(), boxed.UnboxFloat()))
	}
	return v.float
}

// int32 is the specification's ToInt32 of a number.
func (c *compiler) int32(v *value) expr {
	switch {
	case v.kinds == tier.Int:
		return c.low(v)
	case has(v.wide):
		return v.wide.Low()
	}
	wrap := func(float expr) expr {
		// Taking off the multiples of 2**32 is exact, and makes NaN of an infinity.
		multiples := float.Mul(asm.Float(0x1p-32)).Apply(wasm.F64Trunc, wasm.F64).Mul(asm.Float(0x1p32))
		isSmall := float.Apply(wasm.F64Abs, wasm.F64).Lt(asm.Float(0x1p63))
		return asm.Choose(isSmall, float, float.Sub(multiples)).Truncate().Low()
	}
	if has(v.float) || v.kinds == tier.Float {
		return c.Let(wrap(c.float(v)))
	}
	boxed := c.boxed(v)
	result := c.Let(boxed.Low())
	c.If(boxed.HasTag(abi.TagInt).Not(), func() { c.Set(result, wrap(c.Let(boxed.UnboxFloat()))) })
	return result
}

// newFloat returns a computed number, which is kept as a float if it has never been seen to be an integer.
func (c *compiler) newFloat(float expr, seen tier.Kinds) *value {
	v := &value{kinds: tier.Number, float: c.Let(float)}
	if seen == tier.Float {
		v.kinds = tier.Float
	}
	return v
}

func (c *compiler) newWide(wide expr, bits int, seen tier.Kinds) *value {
	v := &value{kinds: tier.Number, wide: c.Let(wide), wideBits: bits}
	if seen == tier.Int {
		c.narrow(v, tier.Int)
	}
	return v
}

func (c *compiler) sum(op abi.Op, a, b *value, seen tier.Kinds) *value {
	operate := expr.Add
	if op == abi.OpSub {
		operate = expr.Sub
	}
	if a.kinds == tier.Int && b.kinds == tier.Int && seen == tier.Int {
		if step, ok := c.low(b).Constant(); ok && step >= 0 {
			if op == abi.OpSub {
				c.guard(c.low(a).Ge(asm.Int(int32(math.MinInt32 + step))))
			} else {
				c.guard(c.low(a).Le(asm.Int(int32(math.MaxInt32 - step))))
			}
			return c.newInt(operate(a.low, b.low))
		}
	}
	if a.isWhole() && b.isWhole() {
		x, xBits := c.wide(a)
		y, yBits := c.wide(b)
		if bits := max(xBits, yBits) + 1; bits <= exactBits {
			return c.newWide(operate(x, y), bits, seen)
		}
	}
	return c.newFloat(operate(c.float(a), c.float(b)), seen)
}

func (c *compiler) product(a, b *value, seen tier.Kinds) *value {
	if a.kinds != tier.Int || b.kinds != tier.Int || seen != tier.Int {
		return c.newFloat(c.float(a).Mul(c.float(b)), seen)
	}
	x, y := c.low(a), c.low(b)
	product := c.newWide(x.WidenSigned().Mul(y.WidenSigned()), 64, tier.Int)
	if !isPositive(x) && !isPositive(y) {
		c.guard(product.low.IsNot(0).Or(x.Or(y).Ge(asm.Int(0)))) // Otherwise it is -0.
	}
	return product
}

func isPositive(e expr) bool {
	n, ok := e.Constant()
	return ok && n > 0
}

func (c *compiler) remainder(a, b *value, seen tier.Kinds) *value {
	if a.kinds != tier.Int || b.kinds != tier.Int || seen != tier.Int {
		return c.newFloat(c.helper(tier.Remainder, wasm.F64, c.float(a), c.float(b)), seen)
	}
	x, y := c.low(a), c.low(b)
	if !isPositive(y) {
		c.guard(y.IsNot(0))
	}
	rest := c.newInt(x.Rem(y))
	c.guard(rest.low.IsNot(0).Or(x.Ge(asm.Int(0)))) // Otherwise it is -0.
	return rest
}

var bitwise = map[abi.Op]func(a, b expr) expr{
	abi.OpShl: expr.Shl, abi.OpSar: expr.Shr, abi.OpAnd: expr.And, abi.OpXor: expr.Xor, abi.OpOr: expr.Or,
}

func (c *compiler) arithmetic(op abi.Op, seen tier.Feedback) bool {
	isUnary := op >= abi.OpNeg && op <= abi.OpPostInc || op == abi.OpNot
	switch {
	case isUnary && seen.Top.Within(tier.Number):
		c.unary(op, c.number(c.peek(1), seen.Top), seen.Result)
	case op >= abi.OpMul && op <= abi.OpOr && isNumeric(seen.Top) && isNumeric(seen.Second):
		c.replace(2, c.binary(op, c.number(c.peek(2), seen.Second), c.number(c.peek(1), seen.Top), seen.Result))
	case op == abi.OpPow && c.peek(1).isInteger(2) && seen.Second.Within(tier.Number):
		base := c.number(c.peek(2), seen.Second)
		c.replace(2, c.product(base, base, seen.Result))
	default:
		return false
	}
	return true
}

func (c *compiler) binary(op abi.Op, a, b *value, seen tier.Kinds) *value {
	switch op {
	case abi.OpAdd, abi.OpSub:
		return c.sum(op, a, b, seen)
	case abi.OpMul:
		return c.product(a, b, seen)
	case abi.OpDiv:
		return c.newFloat(c.float(a).Div(c.float(b)), seen)
	case abi.OpMod:
		return c.remainder(a, b, seen)
	case abi.OpShr:
		shift := c.int32(b)
		shifted := c.int32(a).ShrU(shift)
		if n, ok := shift.Constant(); ok && n%32 != 0 {
			return c.newInt(shifted)
		}
		return c.newWide(shifted.Widen(), 33, seen)
	default:
		return c.newInt(bitwise[op](c.int32(a), c.int32(b)))
	}
}

func (c *compiler) unary(op abi.Op, a *value, seen tier.Kinds) {
	switch op {
	case abi.OpNot:
		c.replace(1, c.newInt(c.int32(a).Xor(asm.Int(-1))))
	case abi.OpNeg:
		if a.kinds == tier.Int && seen == tier.Int {
			c.guard(c.low(a).Left(1).IsNot(0)) // Otherwise it is -0 or 2**31.
			c.replace(1, c.newInt(asm.Int(0).Sub(a.low)))
		} else {
			c.replace(1, c.newFloat(c.float(a).Apply(wasm.F64Neg, wasm.F64), seen))
		}
	case abi.OpInc:
		c.replace(1, c.sum(abi.OpAdd, a, integer(1), seen))
	case abi.OpDec:
		c.replace(1, c.sum(abi.OpSub, a, integer(1), seen))
	case abi.OpPostInc:
		c.push(c.sum(abi.OpAdd, a, integer(1), seen))
	case abi.OpPostDec:
		c.push(c.sum(abi.OpSub, a, integer(1), seen))
	default: // A plus leaves a number as it is.
	}
}
