package tier

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Characters is how many strings the table at abi.CharacterTable has room for.
const Characters = 256

// holdsNumbers tests for the classes of typed array whose elements compiled code reads and writes inline.
func holdsNumbers(class expr) expr {
	return isTypedArray(class).And(class.Plus(-abi.ClassBigInt64Array).GeU(
		asm.Int(abi.ClassFloat32Array - abi.ClassBigInt64Array)))
}

// indexIn returns the integer that a value is, or -1.
func indexIn(f *asm.Func, key expr) expr {
	index := f.Let(asm.Select(key.HasTag(abi.TagInt), key.Low(), asm.Int(-1)))
	f.If(key.IsFloat(), func() {
		float := f.Let(key.UnboxFloat())
		whole := f.Let(float.Apply(wasm.I32TruncSatF64S, wasm.I32))
		f.Set(index, asm.Select(whole.ToFloat().Bits().Eq(float.Bits()), whole, index))
	})
	return index
}

func atomOfIndex(index expr) expr { return index.Or(asm.Int(-1 << 31)) }

// hasPlainPrototype tests for the shape of an array whose missing elements are undefined, since no prototype has any.
func hasPlainPrototype(realm, shape expr) expr {
	prototype := realm.Load(abi.ContextPrototypes).Load(8 * abi.ClassArray)
	return shape.Load(abi.ShapePrototype).Eq(prototype).And(realm.Load(abi.ContextArrayFlags).IsNegative())
}

func (b *builder) addElementHelpers() {
	b.addCharacter()
	b.addGetElement()
}

// Units returns a variable that holds the address of a string's code units.
func Units(f *asm.Func, text asm.Expr) asm.Expr {
	kind := f.Let(text.Load(abi.StringKind).Right(abi.StringKindShift).Mask(3))
	return f.Let(asm.Select(kind, text.Load(abi.StringData).Add(
		asm.Select(kind.Is(abi.StringSlice), text.Load(abi.SliceStart).Plus(abi.StringData), asm.Int(0))),
		text.Plus(abi.StringData)))
}

// CodeUnit reads a string at an index within it.
func CodeUnit(f *asm.Func, text, units, index asm.Expr) asm.Expr {
	isWide := f.Let(text.Load(abi.StringLength).Right(31))
	return units.Add(index.Shl(isWide)).Load16(0).And(asm.Select(isWide, asm.Int(0xffff), asm.Int(0xff)))
}

// character takes an activation and a code unit, and returns a borrowed string or [Miss].
const character = "character"

// addCharacter adds a table that owns the strings, so that indexing a string allocates nothing. They are atoms where
// they can be, and so are compared with a literal by their addresses.
func (b *builder) addCharacter() {
	f := b.New(character, "ii:I")
	activation, unit := f.Params[0], f.Params[1]
	f.ReturnIf(unit.GeU(asm.Int(Characters)), asm.Long(Miss))
	slot := f.Let(asm.Int(0).Load(abi.CharacterTable).Add(unit.Left(2)))
	f.If(slot.Load(0).Is(0), func() {
		f.Store8(activation, 0, unit)
		text := f.Let(f.Call("js_new_string8_len", activation.Load(activationRealm), activation, asm.Int(1)))
		atom := f.Let(f.Call(atomOfKey, activation, text))
		f.If(atom.Gt(asm.Int(0)), func() {
			interned := f.Let(atomString(activation, atom))
			f.Retain(interned)
			release(f, text)
			f.Set(text, interned.Widen())
		})
		f.Store(slot, 0, text.Low())
	})
	f.Return(slot.Load(0).Box(abi.TagString))
}

func (b *builder) addGetElement() {
	f := b.New(GetElement, "iII:I")
	activation, value, key := f.Params[0], f.Params[1], f.Params[2]
	index, object, miss := indexIn(f, key), f.Let(value.Low()), asm.Long(Miss)
	inherited := func(holder, atom expr) expr { return f.Call(getField, activation, holder, atom, asm.Int(0)) }
	f.If(index.IsNegative(), func() {
		atom := atomIn(f, activation, key)
		f.ReturnIf(atom.Is(0), miss)
		f.If(value.HasTag(abi.TagObject), func() {
			own, flags := findOwn(f, object.Load(abi.ObjectShape), atom)
			f.IfElse(own.IsNot(0), func() {
				f.ReturnIf(flags.Mask(abi.PropertyKind).Is(0), propertyAt(object, own).Load64(0))
			}, func() { returnInherited(f, object, atom) })
		})
		f.Return(inherited(value, atom))
	})
	f.If(isString(value), func() {
		f.If(index.GeU(object.Load(abi.StringLength).Mask(1<<31-1)), func() {
			// Parsers read past the end. String.prototype is an empty string, so only its shape can have the index.
			prototype := f.Let(activation.Load(activationRealm).Load(abi.ContextPrototypes).Load(8 * abi.ClassString))
			own, _ := findOwn(f, prototype.Load(abi.ObjectShape), f.Let(atomOfIndex(index)))
			parent := f.Let(prototype.Load(abi.ObjectShape).Load(abi.ShapePrototype))
			f.ReturnIf(own.Or(parent.Not()), miss)
			f.Return(inherited(parent.Box(abi.TagObject), atomOfIndex(index)))
		})
		f.ReturnIf(value.HasTag(abi.TagRope), f.Call(character, activation, f.Call("string_rope_get", value, index)))
		f.Return(f.Call(character, activation, CodeUnit(f, object, Units(f, object), index)))
	})
	f.ReturnIf(value.HasTag(abi.TagObject).Not(), miss)
	count, class := f.Let(object.Load(abi.ArrayCount)), f.Let(object.Load16(abi.ObjectClass))
	f.If(class.Is(abi.ClassArray).Or(class.Is(abi.ClassArguments)), func() {
		f.If(object.Load16(abi.ObjectFlags).Mask(abi.ObjectIsFastArray), func() {
			f.ReturnIf(index.LtU(count), object.Load(abi.ArrayData).Item(index).Load64(0))
			realm := f.Let(activation.Load(activationRealm))
			f.ReturnIf(hasPlainPrototype(realm, object.Load(abi.ObjectShape)), undefined)
		})
	})
	f.If(holdsNumbers(class), func() {
		found := f.Call("js_get_fast_array_element", activation.Load(activationRealm), object, index, activation)
		f.Return(asm.Choose(found, activation.Load64(0), undefined))
	})
	f.Return(inherited(value, atomOfIndex(index)))
}
