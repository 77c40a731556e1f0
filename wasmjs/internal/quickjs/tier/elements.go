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

// isPlainArray tests for a dense array whose missing elements are undefined, since no prototype has any.
func isPlainArray(activation, object expr) expr {
	realm := activation.Load(activationRealm)
	prototype := realm.Load(abi.ContextPrototypes).Load(8 * abi.ClassArray)
	return object.Load(abi.ObjectShape).Load(abi.ShapePrototype).Eq(prototype).
		And(realm.Load(abi.ContextArrayFlags).IsNegative()).
		And(object.Load16(abi.ObjectFlags).Mask(abi.ObjectIsFastArray).IsNot(0))
}

func (b *builder) addElementHelpers() {
	b.addCharacter()
	b.addGetElement()
	b.addForOfNext()
}

func unitsOf(f *asm.Func, text expr) expr {
	kind := f.Let(text.Load(abi.StringKind).Right(abi.StringKindShift).Mask(3))
	return f.Let(asm.Choose(kind.Not(), text.Plus(abi.StringData), text.Load(abi.StringData).Add(
		asm.Select(kind.Is(abi.StringSlice), text.Load(abi.SliceStart).Plus(abi.StringData), asm.Int(0)))))
}

func (b *builder) addCharacter() {
	f := b.New(CodeUnit, "ii:i")
	text, index := f.Params[0], f.Params[1]
	isWide := f.Let(text.Load(abi.StringLength).Right(31))
	f.Return(unitsOf(f, text).Add(index.Shl(isWide)).Load16(0).And(asm.Select(isWide, asm.Int(0xffff), asm.Int(0xff))))

	// The table owns the strings, so that indexing a string allocates nothing.
	f = b.New("character", "ii:I")
	activation, unit := f.Params[0], f.Params[1]
	f.ReturnIf(unit.GeU(asm.Int(Characters)), asm.Long(Miss))
	slot := f.Let(asm.Int(0).Load(abi.CharacterTable).Add(unit.Left(2)))
	f.If(slot.Load(0).Not(), func() {
		f.Store8(activation, 0, unit)
		f.Store(slot, 0, f.Call("js_new_string8_len", activation.Load(activationRealm), activation, asm.Int(1)).Low())
	})
	f.Return(slot.Load(0).Box(abi.TagString))
}

func (b *builder) addGetElement() {
	f := b.New(GetElement, "iII:I")
	activation, value, key := f.Params[0], f.Params[1], f.Params[2]
	index, object, miss := indexIn(f, key), f.Let(value.Low()), asm.Long(Miss)
	f.ReturnIf(index.IsNegative(), miss)
	inherited := func(holder expr) expr {
		address := f.Let(f.Call(findInherited, activation, holder, atomOfIndex(index)))
		return asm.Select(address, address.Load64(0), miss)
	}
	f.If(value.HasTag(abi.TagString), func() {
		f.If(index.GeU(object.Load(abi.StringLength).Mask(1<<31-1)), func() {
			// Parsers read past the end. String.prototype is an empty string, so only its shape can have the index.
			prototype := f.Let(activation.Load(activationRealm).Load(abi.ContextPrototypes).Load(8 * abi.ClassString))
			own, _ := findOwn(f, prototype.Load(abi.ObjectShape), f.Let(atomOfIndex(index)))
			parent := f.Let(prototype.Load(abi.ObjectShape).Load(abi.ShapePrototype))
			f.ReturnIf(own.Or(parent.Not()), miss)
			f.Return(inherited(parent.Box(abi.TagObject)))
		})
		f.Return(f.Call("character", activation, f.Call(CodeUnit, object, index)))
	})
	f.ReturnIf(value.HasTag(abi.TagObject).Not(), miss)
	count, class := f.Let(object.Load(abi.ArrayCount)), f.Let(object.Load16(abi.ObjectClass))
	f.If(class.Is(abi.ClassArray), func() {
		f.ReturnIf(index.LtU(count), object.Load(abi.ArrayData).Item(index).Load64(0))
		f.ReturnIf(isPlainArray(activation, object), undefined)
	})
	f.If(holdsNumbers(class), func() {
		found := f.Call("js_get_fast_array_element", activation.Load(activationRealm), object, index, activation)
		f.Return(asm.Choose(found, activation.Load64(0), undefined))
	})
	f.Return(inherited(value))
}

// addForOfNext adds a helper that steps the built-in iterator over an array's values by itself.
func (b *builder) addForOfNext() {
	f := b.New(ForOfNext, "iii:i")
	activation, position, above := f.Params[0], f.Params[1], f.Params[2]
	top := f.Let(stackTop(activation, position))
	f.Block(func(slow asm.Label) {
		objectOf := func(value expr, class int64) expr {
			value = f.Let(value)
			f.BrIf(slow, value.HasTag(abi.TagObject).Not())
			object := f.Let(value.Low())
			f.BrIf(slow, object.Load16(abi.ObjectClass).IsNot(class))
			return object
		}
		loop := f.Let(top.Sub(above.Plus(3).Left(3)))
		next := objectOf(loop.Load64(8), abi.ClassBuiltIn)
		f.BrIf(slow, next.Load(abi.BuiltInPointer).IsNot(int64(b.slotOf("js_array_iterator_next"))))
		state := f.Let(objectOf(loop.Load64(0), abi.ClassArrayIterator).Load(abi.ObjectOpaque))
		index := f.Let(state.Load(abi.IteratorPosition))
		f.BrIf(slow, state.Load(abi.IteratorKind).IsNot(abi.IterateValues))
		array := objectOf(state.Load64(abi.IteratorSource), abi.ClassArray)
		f.BrIf(slow, index.GeU(array.Load(abi.ArrayCount)))
		item := f.Let(array.Load(abi.ArrayData).Item(index).Load64(0))
		f.Dup(item)
		f.Store(state, abi.IteratorPosition, index.Plus(1))
		f.Store(top, 8, asm.Long(abi.ValueFalse))
		f.Store(top, 0, item)
		f.Return(asm.Int(0))
	})
	f.Return(f.Call(Handler(abi.OpForOfNext), activation, position))
}
