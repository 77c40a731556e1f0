package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// exactDigits is how many decimal digits a double always holds exactly. Dividing such a number by a power of ten, which
// is exact too, rounds only once and so gives the nearest double.
const exactDigits = 15

func magnitudeOf(n expr) expr { return asm.Select(n.IsNegative(), zero.Sub(n), n) }

// integerLength counts the characters of an integer.
func (f *function) integerLength(n expr) expr {
	length, size, power := f.Let(n.Right(31).Plus(1)), f.Let(magnitudeOf(n).Widen()), f.Let(asm.Long(10))
	f.While(size.GeU(power), func() {
		f.Set(length, length.Plus(1))
		f.Set(power, power.Mul(asm.Long(10)))
	})
	return length
}

// writeInteger writes an integer's characters backwards, from the address of their end.
func (f *function) writeInteger(end, wide, n expr) {
	const tenthFactor, tenthShift = 0xcccccccd, 35
	at, rest := f.Let(end), f.Let(magnitudeOf(n))
	put := func(unit expr) {
		f.Set(at, at.Sub(wide.Plus(1)))
		f.Store8(at.Add(wide), 0, zero)
		f.Store8(at, 0, unit)
	}
	f.Loop(func(again label) {
		tenth := f.Let(rest.Widen().Mul(asm.Long(tenthFactor)).Right(tenthShift).Low())
		put(rest.Sub(tenth.Mul(asm.Int(10))).Plus('0'))
		f.Set(rest, tenth)
		f.BrIf(again, rest)
	})
	f.If(n.IsNegative(), func() { put(asm.Int('-')) })
}

// number is the value of a double, which is stored as an integer if it can be.
func (f *function) number(float expr) expr {
	float = f.Let(float)
	whole := f.Let(float.Apply(wasm.I32TruncSatF64S, wasm.I32))
	return f.Let(asm.Select(whole.ToFloat().Bits().Eq(float.Bits()), whole.Box(abi.TagInt), float.BoxFloat()))
}

// decimal reads digits with an optional sign and fraction, and moves at past them. Its value is right only if it has
// at most exactDigits. Peek gives the unit at an address.
func (f *function) decimal(at expr, step int, peek, allowFraction expr) (value, digits expr) {
	isNegative, whole, scale := f.Let(peek.Is('-')), f.Let(asm.Long(0)), f.Let(asm.Long(1))
	digits = f.Let(zero)
	f.Set(at, at.Add(isNegative.Mul(asm.Int(step))))
	read := func(isFraction bool) {
		digit := f.Let(peek.Plus(-'0'))
		f.require(digit.Below(10))
		f.Loop(func(again label) {
			f.Set(whole, whole.Mul(asm.Long(10)).Add(digit.Widen()))
			if isFraction {
				f.Set(scale, scale.Mul(asm.Long(10)))
			}
			f.Set(digits, digits.Plus(1))
			f.Set(at, at.Plus(step))
			f.Set(digit, peek.Plus(-'0'))
			f.BrIf(again, digit.Below(10))
		})
	}
	read(false)
	size := f.Let(whole.ToFloat())
	f.If(peek.Is('.').And(allowFraction), func() {
		f.Set(at, at.Plus(step))
		read(true)
		f.Set(size, whole.ToFloat().Div(scale.ToFloat()))
	})
	return f.number(asm.Select(isNegative, size.Apply(wasm.F64Neg, wasm.F64), size)), digits
}

func (b *builder) addNumbers() {
	b.define("integer_text", "ii:I", func(f *function, p []expr) {
		realm, n := p[0], p[1]
		f.ReturnIf(n.Below(10), f.Call("character_text", realm, n.Plus('0')))
		t := f.newText(realm, f.integerLength(n), zero)
		f.writeInteger(t.units.Add(t.length), zero, n)
		f.finish(t, t.length)
		f.Return(t.value())
	})
	// The C library's fmod takes a step for each bit, so whole numbers are divided as integers.
	b.front("fmod", func(f *function, p []expr) {
		x, y, limit := p[0], p[1], asm.Float(0x1p63)
		f.require(x.Gt(asm.Float(0)).And(x.Lt(limit)).And(y.Ge(asm.Float(1))).And(y.Lt(limit)))
		dividend, divisor := f.Let(x.Truncate()), f.Let(y.Truncate())
		f.ReturnIf(dividend.ToFloat().Eq(x).And(divisor.ToFloat().Eq(y)), dividend.Rem(divisor).ToFloat())
	})
	b.front("JS_ToStringInternal", func(f *function, p []expr) {
		f.ReturnIf(p[1].HasTag(abi.TagInt), f.Call("integer_text", p[0], p[1].Low()))
		address := f.Let(f.flat(p[1]))
		f.Retain(address)
		f.Return(address.Box(abi.TagString))
	})
	b.front("js_atof", func(f *function, p []expr) {
		at, end, radix, flags := f.Let(p[1]), p[2], p[3], p[4]
		f.require(radix.Not().Or(radix.Is(10)))
		f.require(flags.Not().Or(flags.Is(abi.ParseNumber)).Or(flags.Is(abi.ParseInteger)))
		value, digits := f.decimal(at, 1, at.Load8(0), flags.IsNot(abi.ParseInteger))
		// A letter may start an exponent, or name a radix.
		f.refuse(digits.Gt(asm.Int(exactDigits)).Or(between(at.Load8(0).Or(asm.Int(0x20)), 'a', 'z')))
		f.If(end, func() { f.Store(end, 0, at) })
		f.Return(value)
	})
}
