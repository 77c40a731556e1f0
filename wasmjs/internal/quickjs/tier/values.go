package tier

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

func (b *builder) addValueHelpers() {
	f := b.New(Free, "I:")
	f.Do(f.Call("js_free_value_rt", theRuntime, f.Params[0]))

	f = b.New(Release, "I:")
	releaseCounted(f, f.Params[0])

	b.addIsTruthy()
	b.addStrictEqual()
	b.addOrder()
	b.addTypeOf()
	b.addRemainder()
}

// addConcatenate spares two strings, or a string and an integer, the conversions. Short ones cannot make it throw.
func (b *builder) addConcatenate() {
	f := b.New(Concatenate, "iii:i")
	activation, position, operands := f.Params[0], f.Params[1], f.Params[2]
	x, y := f.Let(operands.Load64(0)), f.Let(operands.Load64(8))
	f.Block(func(slow asm.Label) {
		f.BrIf(slow, x.Or(y).HasTag(abi.TagInt))
		for _, operand := range [...]expr{x, y} {
			f.If(operand.HasTag(abi.TagInt).Not(), func() {
				f.BrIf(slow, isString(operand).Not())
				f.BrIf(slow, operand.Low().Load(abi.StringLength).Mask(0x7f<<24).IsNot(0))
			})
		}
		result := f.Let(f.Call("JS_ConcatString", activation.Load(activationRealm), x, y))
		f.If(result.Is(abi.ValueException), f.Unreachable) // The host ends a job rather than refuse it memory.
		f.Store(operands, 0, result)
		f.Return(asm.Int(0))
	})
	f.Return(f.Call(Handler(abi.OpAdd), activation, position))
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
		f.ReturnIf(IsAtom(first).And(IsAtom(second)), asm.Int(0))
		f.If(isShort(first).And(isShort(second)), func() { f.Return(haveSameBytes(f, first, second)) })
	})
	// Only a number, a string or a BigInt can equal a value with other bits.
	hasOneForm := func(value expr) expr {
		return value.HasTag(abi.TagObject).Or(value.Tag().Plus(-abi.TagBool).Below(abi.TagUndefined - abi.TagBool + 1))
	}
	f.ReturnIf(hasOneForm(x).Or(hasOneForm(y)).Or(x.Or(y).HasTag(abi.TagInt)), asm.Int(0))
	f.Return(f.Call("js_strict_eq2", x, y, asm.Int(0)))
}

func (b *builder) addOrder() {
	f := b.New(Order, "ii:i")
	x, y := f.Params[0], f.Params[1]
	xLength, yLength := f.Let(x.Load(abi.StringLength).Mask(1<<31-1)), f.Let(y.Load(abi.StringLength).Mask(1<<31-1))
	xUnits, yUnits := Units(f, x), Units(f, y)
	index, shorter := f.Let(asm.Int(0)), f.Let(asm.Select(xLength.Lt(yLength), xLength, yLength))
	f.While(index.Lt(shorter), func() {
		difference := f.Let(CodeUnit(f, x, xUnits, index).Sub(CodeUnit(f, y, yUnits, index)))
		f.ReturnIf(difference.IsNot(0), difference)
		f.Set(index, index.Plus(1))
	})
	f.Return(xLength.Sub(yLength))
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

func (b *builder) addRemainder() {
	f := b.New(Remainder, "FF:F")
	f.Return(f.Call("fmod", f.Params...))
}
