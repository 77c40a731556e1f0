package tier

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const (
	// findProperty takes an activation, a value and an atom. It returns the address of the property, with its lowest
	// bit set unless that is a plain value. It returns zero if an exotic object is in the way.
	findProperty = "find_property"
	// findInherited is like findProperty, but also returns zero for what is not a plain value.
	findInherited = "find_plain_property"
	// getField is the part of GetField that searches the prototypes. Its cache may be zero.
	getField = "get_inherited_field"
	// findGlobal takes an activation and an atom, and returns the address of a plain, initialized global or zero.
	findGlobal = "find_global"
	// hasBuiltInLength takes an activation and a value, and says whether that is a string, an array, or a typed array
	// whose `length` is still the built-in getter.
	hasBuiltInLength = "has_built_in_length"
	fillCache        = "fill_cache"
)

// SharedCaches is how many caches the table at abi.SharedCaches has for reading, and then again for adding.
const SharedCaches = 512

// mostCachedProperties bounds the shapes that caches hold. An object must copy a shared shape in order to grow.
const mostCachedProperties = 128

// findOwn searches a shape's hash table. The index counts from 1, and is zero if the property is absent.
func findOwn(f *asm.Func, shape, atom expr) (index, flags expr) {
	shape = f.Let(shape)
	index = f.Let(shape.Add(shape.Load(abi.ShapeHashMask).And(atom).Xor(asm.Int(-1)).Left(2)).Load(0))
	word := f.Let(asm.Int(0))
	f.Block(func(found asm.Label) {
		// Most searches end at the first entry, which is tried outside the loop because a loop is metered.
		try := func() {
			f.BrIf(found, index.Not())
			entry := f.Let(shape.Item(index).Load64(abi.ShapeEntries - 8))
			f.Set(word, entry.Low())
			f.BrIf(found, entry.Tag().Eq(atom))
			f.Set(index, word.Mask(1<<abi.EntryFlagsShift-1))
		}
		try()
		f.BrIf(found, index.Not())
		f.Loop(func(again asm.Label) {
			try()
			f.Br(again)
		})
	})
	return index, word.Right(abi.EntryFlagsShift)
}

func propertyAt(object, index expr) expr {
	return object.Load(abi.ObjectProperties).Item(index).Plus(-8)
}

func isString(value expr) expr {
	return value.Tag().Plus(-abi.TagString).Below(abi.TagRope - abi.TagString + 1)
}

func isTypedArray(class expr) expr {
	return class.Plus(-abi.ClassFirstTypedArray).Below(abi.ClassDataView - abi.ClassFirstTypedArray)
}

// watch marks an object whose properties a cache is about to depend on.
func watch(f *asm.Func, object expr) {
	f.Store8(object, abi.ObjectFlags, object.Load8(abi.ObjectFlags).Or(asm.Int(abi.ObjectIsPrototype)))
}

// watchPrototypes advances the epoch in each function that can move, add, remove or redefine an object's properties.
func (b *builder) watchPrototypes() {
	for _, name := range []string{
		"add_property", "delete_property", "convert_fast_array_to_array", "JS_DefineProperty",
		"JS_SetPrototypeInternal",
	} {
		f := b.Edit(b.indexOf(name))
		body, object := f.Function.Body, f.Params[1]
		f.Function.Body = nil
		f.Block(func(skip asm.Label) {
			if object.Type == wasm.I64 {
				f.BrIf(skip, object.HasTag(abi.TagObject).Not())
				object = object.Low()
			}
			f.BrIf(skip, object.Load8(abi.ObjectFlags).Mask(abi.ObjectIsPrototype).Not())
			f.Set(b.Epoch, b.Epoch.Plus(2))
		})
		f.Emit(body...)
	}
}

func (b *builder) addPropertyHelpers() {
	b.addFindProperty()
	b.addFillCache()
	b.addGetField()
	b.addGetGlobal()
	b.addGetLength()
}

func (b *builder) addFindProperty() {
	f := b.New(findProperty, "iIi:i")
	activation, value, atom := f.Params[0], f.Params[1], f.Params[2]
	object := f.Let(value.Low())
	f.If(value.HasTag(abi.TagObject).Not(), func() {
		class := f.Let(asm.Select(isString(value), asm.Int(abi.ClassString), asm.Select(value.IsNumber(),
			asm.Int(abi.ClassNumber), asm.Select(value.HasTag(abi.TagBool), asm.Int(abi.ClassBoolean), asm.Int(0)))))
		f.ReturnIf(class.Not().Or(atom.IsNegative()).Or(atom.Is(abi.AtomLength)), asm.Int(0))
		f.Set(object, activation.Load(activationRealm).Load(abi.ContextPrototypes).Item(class).Load(0))
		watch(f, object)
	})
	f.Loop(func(again asm.Label) {
		shape := f.Let(object.Load(abi.ObjectShape))
		index, flags := findOwn(f, shape, atom)
		f.ReturnIf(index, propertyAt(object, index).Or(flags.Mask(abi.PropertyKind).IsNot(0)))
		// Arrays and strings are exotic only in their indexes, and typed arrays also in the names NaN and Infinity.
		f.If(object.Load16(abi.ObjectFlags).Mask(abi.ObjectIsExotic), func() {
			class := f.Let(object.Load16(abi.ObjectClass))
			f.ReturnIf(atom.IsNegative(), asm.Int(0))
			f.If(class.IsNot(abi.ClassArray).And(class.IsNot(abi.ClassString)), func() {
				initial := f.Let(atomString(activation, atom).Load8(abi.StringData))
				f.ReturnIf(isTypedArray(class).Not().Or(initial.Below('a')), asm.Int(0))
			})
		})
		f.Set(object, shape.Load(abi.ShapePrototype))
		f.ReturnIf(object.Not(), asm.Int(abi.UndefinedSlot))
		watch(f, object)
		f.Br(again)
	})
	f.Unreachable()

	f = b.New(findInherited, "iIi:i")
	address := f.Let(f.Call(findProperty, f.Params...))
	f.Return(asm.Select(address.Mask(1), asm.Int(0), address))
}

func atomString(activation, atom expr) expr {
	return activation.Load(activationRealm).Load(abi.ContextRuntime).Load(abi.RuntimeAtoms).Add(atom.Left(2)).Load(0)
}

// hold stores a counted reference to a shape in a field of a cache.
func hold(f *asm.Func, cache expr, field int, shape expr) {
	previous := f.Let(cache.Load(field))
	f.Store(cache, field, shape)
	f.If(shape.GeU(asm.Int(StringShape+1)), func() { f.Retain(shape) })
	f.If(previous.GeU(asm.Int(StringShape+1)), func() {
		count := f.Let(previous.Load(0).Plus(-1))
		f.Store(previous, 0, count)
		f.If(count.Not(), func() { f.Do(f.Call("js_free_shape0", theRuntime, previous)) })
	})
}

// isDue counts a miss, and tests whether the cache should be filled again. One that serves many shapes seldom is.
func (b *builder) isDue(f *asm.Func, cache expr) expr {
	const patience = 16
	misses := f.Let(cache.Load16(entryMisses).Plus(1))
	f.Store16(cache, entryMisses, misses)
	return cache.Load(EntryEpoch).Ne(b.Epoch).Or(misses.Mask(patience - 1).Not())
}

// isShareable tests for a shape that never changes while a cache holds it, since QuickJS then copies it first.
func isShareable(shape expr) expr {
	return shape.Load(abi.ShapeCount).Below(mostCachedProperties).And(shape.Load8(abi.ShapeIsHashed).IsNot(0))
}

// addFillCache adds the function that remembers the address of a property which a value does not have itself.
func (b *builder) addFillCache() {
	f := b.New(fillCache, "Iii:")
	value, cache, address := f.Params[0], f.Params[1], f.Params[2]
	shape := f.Let(asm.Int(StringShape))
	f.If(isString(value).Not(), func() {
		f.ReturnIf(value.HasTag(abi.TagObject).Not())
		f.Set(shape, value.Low().Load(abi.ObjectShape))
		// A proxy has the shape of an empty object without a prototype.
		f.ReturnIf(isShareable(shape).Not().Or(shape.Load(abi.ShapePrototype).Not()))
	})
	f.Store(cache, EntryTarget, address)
	f.Store(cache, EntryEpoch, b.Epoch)
	hold(f, cache, EntryShape, shape)
}

func (b *builder) hits(cache, shape expr) expr {
	return cache.Load(EntryEpoch).Eq(b.Epoch).And(cache.Load(EntryShape).Eq(shape))
}

// returnInherited searches the prototypes of an object that lacks a property itself, for where no cache can help. It
// goes on if it meets anything but ordinary objects and a plain value.
func returnInherited(f *asm.Func, from, atom expr) {
	object := f.Let(from)
	f.Block(func(unusual asm.Label) {
		f.Loop(func(again asm.Label) {
			f.BrIf(unusual, object.Load16(abi.ObjectFlags).Mask(abi.ObjectIsExotic).IsNot(0))
			f.Set(object, object.Load(abi.ObjectShape).Load(abi.ShapePrototype))
			f.ReturnIf(object.Is(0), undefined)
			index, flags := findOwn(f, object.Load(abi.ObjectShape), atom)
			f.BrIf(again, index.Is(0))
			f.ReturnIf(flags.Mask(abi.PropertyKind).Is(0), propertyAt(object, index).Load64(0))
		})
	})
}

// addGetField adds a helper that has no cache for an object's own properties, since finding those is no more work.
func (b *builder) addGetField() {
	f := b.New(getField, "iIii:I")
	activation, value, atom, cache := f.Params[0], f.Params[1], f.Params[2], f.Params[3]
	address := f.Let(f.Call(findProperty, activation, value, atom))
	f.If(address.Not().Or(address.Mask(1)), func() {
		// A module's namespace holds references to its variables.
		f.Block(func(miss asm.Label) {
			index, flags := findOwn(f, objectIn(f, value, miss).Load(abi.ObjectShape), atom)
			f.BrIf(miss, index.Not().Or(flags.Mask(abi.PropertyKind).IsNot(abi.PropertyReference)))
			found := f.Let(address.Plus(-1).Load(0).Load(abi.CapturedValue).Load64(0))
			f.ReturnIf(found.HasTag(abi.TagUninitialized).Not(), found)
		})
		f.Return(asm.Long(Miss))
	})
	f.If(cache.IsNot(0), func() { f.Do(f.Call(fillCache, value, cache, address)) })
	f.Return(address.Load64(0))

	f = b.New(GetField, "iIi:I")
	activation, value, cache = f.Params[0], f.Params[1], f.Params[2]
	atom = f.Let(cache.Load(EntryAtom))
	f.Block(func(search asm.Label) {
		f.Block(func(hit asm.Label) {
			f.Block(func(primitive asm.Label) {
				object := objectIn(f, value, primitive)
				shape := f.Let(object.Load(abi.ObjectShape))
				f.BrIf(hit, b.hits(cache, shape))
				index, flags := findOwn(f, shape, atom)
				f.If(index.Is(0), func() {
					f.BrIf(search, isShareable(shape).And(shape.Load(abi.ShapePrototype).IsNot(0)))
					returnInherited(f, object, atom)
					f.Br(search)
				})
				f.BrIf(search, flags.Mask(abi.PropertyKind).IsNot(0))
				f.Return(propertyAt(object, index).Load64(0))
			})
			f.BrIf(search, isString(value).And(b.hits(cache, asm.Int(StringShape))).Not())
		})
		f.Return(cache.Load(EntryTarget).Load64(0))
	})
	f.ReturnIf(b.isDue(f, cache), f.Call(getField, activation, value, atom, cache))
	f.ReturnIf(value.HasTag(abi.TagObject).Not(), f.Call(getField, activation, value, atom, asm.Int(0)))

	// A place that meets many shapes, as a call of a method on the nodes of a tree does, shares a table of caches.
	shape := f.Let(value.Low().Load(abi.ObjectShape))
	index := shape.Right(4).Xor(atom).Mask(SharedCaches - 1)
	f.Set(cache, asm.Int(0).Load(abi.SharedCaches).Add(index.Mul(asm.Int(EntrySize))))
	f.ReturnIf(b.hits(cache, shape).And(cache.Load(EntryAtom).Eq(atom)), cache.Load(EntryTarget).Load64(0))
	f.Store(cache, EntryAtom, atom)
	f.Store(cache, EntryEpoch, asm.Int(0))
	f.Return(f.Call(getField, activation, value, atom, cache))
}

func (b *builder) addGetGlobal() {
	f := b.New(findGlobal, "ii:i")
	activation, atom := f.Params[0], f.Params[1]
	// A global `let` hides a property of the global object.
	for _, field := range [...]int{abi.ContextGlobalLexicals, abi.ContextGlobal} {
		object := f.Let(activation.Load(activationRealm).Load(field))
		watch(f, object)
		index, flags := findOwn(f, object.Load(abi.ObjectShape), atom)
		f.If(index, func() {
			address := f.Let(propertyAt(object, index))
			isUnfit := flags.Mask(abi.PropertyKind).Or(address.Load64(0).HasTag(abi.TagUninitialized))
			f.Return(asm.Select(isUnfit, asm.Int(0), address))
		})
	}
	f.Return(asm.Int(0))

	f = b.New(GetGlobal, "ii:I")
	cache := f.Params[1]
	address := f.Let(f.Call(findGlobal, f.Params[0], cache.Load(EntryAtom)))
	f.ReturnIf(address.Not(), asm.Long(Miss))
	f.Store(cache, EntryTarget, address)
	f.Store(cache, EntryEpoch, b.Epoch)
	f.Return(address.Load64(0))
}

// addGetLength adds a helper whose cache, if it is given one, remembers the shape of a typed array.
func (b *builder) addGetLength() {
	f := b.New(hasBuiltInLength, "iI:i")
	activation, value := f.Params[0], f.Params[1]
	f.ReturnIf(value.HasTag(abi.TagObject).Not(), isString(value))
	class := f.Let(value.Low().Load16(abi.ObjectClass))
	f.ReturnIf(isTypedArray(class).Not(), class.Is(abi.ClassArray))
	address := f.Let(f.Call(findProperty, activation, value, asm.Int(abi.AtomLength)))
	f.ReturnIf(address.Mask(1).Not(), asm.Int(0))
	// An accessor starts with the address of its getter. The other kinds point to what cannot pass for this function.
	getter := f.Let(address.Plus(-1).Load(0))
	f.Return(getter.Load(abi.BuiltInPointer).Is(int64(b.slotOf("js_typed_array_get_length"))).
		And(getter.Load16(abi.ObjectClass).Is(abi.ClassBuiltIn)))

	f = b.New(GetLength, "iIi:I")
	activation, value, cache := f.Params[0], f.Params[1], f.Params[2]
	object := f.Let(value.Low())
	f.ReturnIf(isString(value), object.Load(abi.StringLength).Mask(1<<31-1).Widen())
	f.ReturnIf(value.HasTag(abi.TagObject).Not(), asm.Long(Miss))
	class = f.Let(object.Load16(abi.ObjectClass))
	f.ReturnIf(class.Is(abi.ClassArray), object.Load(abi.ObjectProperties).Load64(0))
	f.If(isTypedArray(class), func() {
		count := object.Load(abi.ArrayCount).Widen()
		f.ReturnIf(b.hits(cache, object.Load(abi.ObjectShape)), count)
		f.If(f.Call(hasBuiltInLength, activation, value), func() {
			f.If(cache, func() { f.Do(f.Call(fillCache, value, cache, asm.Int(0))) })
			f.Return(count)
		})
	})
	address = f.Let(f.Call(findInherited, activation, value, asm.Int(abi.AtomLength)))
	f.Return(asm.Select(address, address.Load64(0), asm.Long(Miss)))
}
