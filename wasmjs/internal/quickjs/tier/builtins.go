package tier

import (
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// Variant names one of the functions that a C function stands for, by its magic number.
type Variant struct {
	Name  string
	Magic uint32
}

// PureBuiltIns maps C functions to the helpers that do their usual work without effects. Such a helper takes an
// activation, the receiver and the one argument, and returns a borrowed value or [Miss].
var PureBuiltIns = map[Variant]string{
	{Name: "js_array_isArray"}:         isArray,
	{Name: "js_string_charAt"}:         charAt,
	{Name: BuiltInCharCodeAt}:          charCodeAt,
	{Name: "js_string_codePointAt"}:    codePointAt,
	{Name: "js_object_hasOwnProperty"}: hasOwnProperty,
	{Name: BuiltInMapGet}:              mapGet,
	{Name: BuiltInMapHas}:              mapHas,
	{BuiltInMapHas, abi.MagicSet}:      setHas,
}

const (
	isArray, hasOwnProperty = helperPrefix + "is_array", helperPrefix + "has_own_property"
	charAt, charCodeAt      = helperPrefix + "char_at", helperPrefix + "char_code_at"
	codePointAt             = helperPrefix + "code_point_at"
	mapGet, mapHas, setHas  = helperPrefix + "map_get", helperPrefix + "map_has", helperPrefix + "set_has"
)

// The C functions that compiled code does inline, other than those of numbers.
const (
	BuiltInPush       = "js_array_push"
	BuiltInPop        = "js_array_pop"
	BuiltInCharCodeAt = "js_string_charCodeAt"
	BuiltInMapGet     = "js_map_get"
	BuiltInMapHas     = "js_map_has"
)

// These stand in [Engine.BuiltIns] for any function of Math that takes one double, or two.
const (
	BuiltInUnary  = "unary"
	BuiltInBinary = "binary"
)

// builtIns names the C functions that compiled code may do without a call, by their slots.
func (b *builder) builtIns() map[uint32]string {
	names := map[uint32]string{}
	for i, index := range b.Table {
		if f := b.Functions[index]; strings.HasPrefix(f.Name, "js_math_") {
			for name, signature := range map[string]string{BuiltInUnary: "F:F", BuiltInBinary: "FF:F"} {
				if b.Types[f.Type].Key() == asm.Signature(signature).Key() {
					names[uint32(i+1)] = name
				}
			}
		}
	}
	for _, name := range []string{
		"js_math_sqrt", "js_math_floor", "js_math_ceil", "js_math_trunc", "js_math_fabs", "js_math_fround",
		"js_math_round", "js_math_min_max", "js_math_imul", "js_math_clz32", BuiltInPush, BuiltInPop,
	} {
		names[b.slotOf(name)] = name
	}
	for variant := range PureBuiltIns {
		names[b.slotOf(variant.Name)] = variant.Name
	}
	return names
}

func boolean(test expr) expr { return test.Box(abi.TagBool) }

// addPure adds a helper whose body returns a result or branches to miss.
func (b *builder) addPure(name, signature string, body func(f *asm.Func, miss asm.Label)) {
	f := b.New(name, signature)
	f.Block(func(miss asm.Label) { body(f, miss) })
	f.Return(asm.Long(Miss))
}

// objectIn branches unless a value is an object, and returns its address.
func objectIn(f *asm.Func, value expr, other asm.Label) expr {
	f.BrIf(other, value.HasTag(abi.TagObject).Not())
	return f.Let(value.Low())
}

// builtInIn branches unless a value is a function whose work a certain C function does, and returns its address.
func (b *builder) builtInIn(f *asm.Func, value expr, name string, other asm.Label) expr {
	object := objectIn(f, f.Let(value), other)
	f.BrIf(other, object.Load16(abi.ObjectClass).IsNot(abi.ClassBuiltIn))
	f.BrIf(other, object.Load(abi.BuiltInPointer).IsNot(int64(b.slotOf(name))))
	return object
}

// flatten returns the address of a string, or of the flat string that a rope consists of once it has been read.
func flatten(f *asm.Func, activation, value expr) expr {
	text := f.Let(value.Low())
	f.If(value.HasTag(abi.TagRope), func() {
		right := f.Let(text.Load64(abi.RopeRight))
		f.If(right.HasTag(abi.TagRope).Or(right.Low().Load(abi.StringLength).Left(1)), func() {
			f.Retain(text) // QuickJS keeps the result only in a rope that is shared.
			flat := f.Let(f.Call("JS_ToString", activation.Load(activationRealm), value))
			f.If(flat.HasTag(abi.TagString).Not(), f.Unreachable) // The host ends a job rather than refuse it memory.
			releaseCounted(f, flat)
			releaseCounted(f, value)
		})
		left := f.Let(text.Load64(abi.RopeLeft))
		f.ReturnIf(left.HasTag(abi.TagString).Not(), asm.Long(Miss))
		f.Set(text, left.Low())
	})
	return text
}

// unitAt returns the code unit of the receiver at the index that is the argument, or what beyond returns.
func unitAt(f *asm.Func, miss asm.Label, beyond expr) expr {
	f.BrIf(miss, isString(f.Params[1]).And(f.Params[2].HasTag(abi.TagInt)).Not())
	text, index := flatten(f, f.Params[0], f.Params[1]), f.Let(f.Params[2].Low())
	f.ReturnIf(index.GeU(text.Load(abi.StringLength).Mask(1<<31-1)), beyond)
	return f.Let(CodeUnit(f, text, Units(f, text), index))
}

func (b *builder) addBuiltInHelpers() {
	b.addPure(isArray, "iII:I", func(f *asm.Func, miss asm.Label) {
		f.ReturnIf(f.Params[2].HasTag(abi.TagObject).Not(), asm.Long(abi.ValueFalse))
		class := f.Let(f.Params[2].Low().Load16(abi.ObjectClass))
		f.BrIf(miss, class.Is(abi.ClassProxy))
		f.Return(boolean(class.Is(abi.ClassArray)))
	})
	b.addPure(charAt, "iII:I", func(f *asm.Func, miss asm.Label) {
		unit := unitAt(f, miss, atomString(f.Params[0], asm.Int(abi.AtomEmpty)).Box(abi.TagString))
		f.Return(f.Call(character, f.Params[0], unit))
	})
	b.addPure(charCodeAt, "iII:I", func(f *asm.Func, miss asm.Label) {
		f.Return(unitAt(f, miss, asm.Long(abi.ValueNaN)).Widen())
	})
	b.addPure(codePointAt, "iII:I", func(f *asm.Func, miss asm.Label) {
		const leadSurrogates = 0xd800
		unit := unitAt(f, miss, undefined)
		f.BrIf(miss, unit.Mask(0xfc00).Is(leadSurrogates))
		f.Return(unit.Widen())
	})
	b.addPure(hasOwnProperty, "iII:I", func(f *asm.Func, miss asm.Label) {
		object, atom := objectIn(f, f.Params[1], miss), atomIn(f, f.Params[0], f.Params[2])
		f.BrIf(miss, atom.Not().Or(object.Load16(abi.ObjectFlags).Mask(abi.ObjectIsExotic)))
		index, _ := findOwn(f, object.Load(abi.ObjectShape), atom)
		f.Return(boolean(index.IsNot(0)))
	})
	lookUp := func(name string, class int64, result func(record expr) expr) {
		b.addPure(name, "iII:I", func(f *asm.Func, miss asm.Label) {
			object := objectIn(f, f.Params[1], miss)
			state := f.Let(object.Load(abi.ObjectOpaque))
			f.BrIf(miss, object.Load16(abi.ObjectClass).IsNot(class).Or(state.Not()))
			f.Return(result(f.Let(f.Call("find_record", state, f.Params[2]))))
		})
	}
	isFound := func(record expr) expr { return boolean(record.IsNot(0)) }
	lookUp(mapHas, abi.ClassMap, isFound)
	lookUp(setHas, abi.ClassMap+abi.MagicSet, isFound)
	lookUp(mapGet, abi.ClassMap, func(record expr) expr {
		return asm.Select(record, record.Load64(abi.RecordValue), undefined)
	})
	b.addPure(LastItem, "iI:I", func(f *asm.Func, miss asm.Label) {
		array := denseArray(f, f.Params[1], miss)
		count := f.Let(array.Load(abi.ArrayCount))
		f.BrIf(miss, count.Is(0))
		f.BrIf(miss, hasWritableLength(array.Load(abi.ObjectShape)).Not())
		f.Return(array.Load(abi.ArrayData).Item(count.Plus(-1)).Load64(0))
	})

	f := b.New(Unary, "iF:F")
	f.Return(f.CallSlot("F:F", f.Params[0], f.Params[1]))
	f = b.New(Binary, "iFF:F")
	f.Return(f.CallSlot("FF:F", f.Params[0], f.Params[1], f.Params[2]))
}

// addOperatorHelpers adds the helpers for `instanceof`, `in` and reading a private field.
func (b *builder) addOperatorHelpers() {
	b.addPure(InstanceOf, "iIIi:I", func(f *asm.Func, miss asm.Label) {
		activation, value, class := f.Params[0], f.Params[1], objectIn(f, f.Params[2], miss)
		f.BrIf(miss, class.Load16(abi.ObjectClass).Plus(-abi.ClassBuiltIn).GeU(asm.Int(2))) // Or ClassFunction.
		b.builtInIn(f, f.Call(GetField, activation, f.Params[2], f.Params[3]), "js_function_hasInstance", miss)
		f.ReturnIf(value.HasTag(abi.TagObject).Not(), asm.Long(abi.ValueFalse))
		index, flags := findOwn(f, class.Load(abi.ObjectShape), asm.Int(abi.AtomPrototype))
		f.BrIf(miss, index.Not().Or(flags.Mask(abi.PropertyKind)))
		prototype, object := objectIn(f, f.Let(propertyAt(class, index).Load64(0)), miss), f.Let(value.Low())
		f.Loop(func(again asm.Label) {
			f.BrIf(miss, object.Load16(abi.ObjectClass).Is(abi.ClassProxy))
			f.Set(object, object.Load(abi.ObjectShape).Load(abi.ShapePrototype))
			f.BrIf(again, object.IsNot(0).And(object.Ne(prototype)))
		})
		f.Return(boolean(object.IsNot(0)))
	})
	b.addPure(In, "iII:I", func(f *asm.Func, miss asm.Label) {
		activation, key, value := f.Params[0], f.Params[1], f.Params[2]
		objectIn(f, value, miss)
		atom := atomIn(f, activation, key)
		f.BrIf(miss, atom.Is(0))
		address := f.Let(f.Call(findInherited, activation, value, atom))
		f.BrIf(miss, address.Is(0))
		f.Return(boolean(address.IsNot(abi.UndefinedSlot)))
	})
	b.addPure(GetPrivate, "iII:I", func(f *asm.Func, miss asm.Label) {
		object, key := objectIn(f, f.Params[1], miss), f.Params[2]
		f.BrIf(miss, key.HasTag(abi.TagSymbol).Not())
		index, _ := findOwn(f, object.Load(abi.ObjectShape), f.Let(key.Low().Load(abi.StringNextAtom)))
		f.BrIf(miss, index.Is(0))
		f.Return(propertyAt(object, index).Load64(0))
	})
}
