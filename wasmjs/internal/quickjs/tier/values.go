package tier

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

func (b *builder) addValueHelpers() {
	f := b.New(Release, "iI:")
	activation, value := f.Params[0], f.Params[1]
	address := f.Let(value.Low())
	count := f.Let(address.Load(0).Plus(-1))
	f.Store(address, 0, count)
	f.If(count.Le(asm.Int(0)), func() { f.Do(f.Call("js_free_value_rt", runtimeOf(activation), value)) })

	f = b.New(Round, "F:F")
	f.Return(f.Call("js_math_round", f.Params[0]))

	b.addIsTruthy()
	b.addStrictEqual()
	b.addTypeOf()
	b.addRemainder()
}

func (b *builder) addIsTruthy() {
	f := b.New(IsTruthy, "iI:i")
	activation, value := f.Params[0], f.Params[1]
	f.ReturnIf(value.Tag().Plus(-abi.TagObject).Below(abi.TagUndefined-abi.TagObject+1), value.Low().IsNot(0))
	f.ReturnIf(isString(value), value.Low().Load(abi.StringLength).Left(1).IsNot(0))
	f.Return(f.Call("JS_ToBool", activation.Load(activationRealm), value))
}

func (b *builder) addStrictEqual() {
	f := b.New(StrictEqual, "II:i")
	x, y := f.Params[0], f.Params[1]
	f.ReturnIf(x.Eq(y), x.IsNot(abi.ValueNaN))
	f.If(x.HasTag(abi.TagString).And(y.HasTag(abi.TagString)), func() {
		first, second := f.Let(x.Low()), f.Let(y.Low())
		f.ReturnIf(first.Load(abi.StringLength).Xor(second.Load(abi.StringLength)).Left(1), asm.Int(0))
		// Most strings differ in their first byte, which is the low byte of a wide unit too.
		areInline := first.Load(abi.StringKind).Or(second.Load(abi.StringKind)).Right(abi.StringKindShift).Mask(3).Not()
		differ := first.Load8(abi.StringData).Ne(second.Load8(abi.StringData))
		f.ReturnIf(areInline.And(differ).And(first.Load(abi.StringLength).Left(1).IsNot(0)), asm.Int(0))
	})
	// Only a number, a string or a BigInt can equal a value with other bits.
	hasOneForm := func(value expr) expr {
		return value.HasTag(abi.TagObject).Or(value.Tag().Plus(-abi.TagBool).Below(abi.TagUndefined - abi.TagBool + 1))
	}
	f.ReturnIf(hasOneForm(x).Or(hasOneForm(y)).Or(x.Or(y).HasTag(abi.TagInt)), asm.Int(0))
	f.Return(f.Call("js_strict_eq2", x, y, asm.Int(0)))
}

func (b *builder) addTypeOf() {
	f := b.New(TypeOf, "iI:I")
	activation, value := f.Params[0], f.Params[1]
	atom := f.Let(asm.Int(abi.AtomBigInt))
	for _, c := range []struct {
		holds expr
		atom  int
	}{
		{value.IsNumber(), abi.AtomNumber},
		{isString(value), abi.AtomString},
		{value.HasTag(abi.TagBool), abi.AtomBoolean},
		{value.HasTag(abi.TagNull), abi.AtomObject},
		{value.HasTag(abi.TagUndefined), abi.AtomUndefined},
		{value.HasTag(abi.TagSymbol), abi.AtomSymbol},
	} {
		f.Set(atom, asm.Select(c.holds, asm.Int(c.atom), atom))
	}
	f.If(value.HasTag(abi.TagObject), func() {
		isFunction := f.Call("JS_IsFunction", activation.Load(activationRealm), value)
		f.Set(atom, asm.Select(isFunction, asm.Int(abi.AtomFunction), asm.Int(abi.AtomObject)))
	})
	f.Return(atomString(activation, atom).Box(abi.TagString))
}

// addRemainder divides whole numbers as integers, since the C library's fmod takes a step for each bit.
func (b *builder) addRemainder() {
	f := b.New(Remainder, "FF:F")
	x, y := f.Params[0], f.Params[1]
	f.If(x.Gt(asm.Float(0)).And(x.Lt(asm.Float(0x1p63))).And(y.Ge(asm.Float(1))).And(y.Lt(asm.Float(0x1p63))), func() {
		dividend, divisor := f.Let(x.Truncate()), f.Let(y.Truncate())
		f.ReturnIf(dividend.ToFloat().Eq(x).And(divisor.ToFloat().Eq(y)), dividend.Rem(divisor).ToFloat())
	})
	f.Return(f.Call("fmod", x, y))
}
