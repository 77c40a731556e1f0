package tier

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// A slot is the place in the heap that an assignment writes to. The helpers here find one, or add one that holds
// undefined, and compiled code then does the assignment. Each has a twin for the stepper that only says whether it
// would succeed.

const (
	// findSlot and findSlotToDefine take an activation, the address of an object and an atom. They return the address
	// of a plain value that may be overwritten, or mayAdd, or zero.
	findSlot         = "find_slot"
	findSlotToDefine = "find_slot_to_define"
	mayAdd           = 1

	hasElementSlot = "has_element_slot"
	hasPushSlot    = "has_push_slot"
)

// WritableMask picks the flags of a property that must equal abi.PropertyWritable if a plain store is to set it.
const WritableMask = abi.PropertyKind | abi.PropertyIsLength | abi.PropertyWritable

const plainFlags = abi.PropertyConfigurable | abi.PropertyWritable | abi.PropertyEnumerable

func (b *builder) addSlotHelpers() {
	b.addFindSlot()
	b.addFieldSlot(FieldSlot, findSlot)
	b.addFieldSlot(DefinedSlot, findSlotToDefine)
	b.addElementSlot(ElementSlot, true)
	b.addElementSlot(hasElementSlot, false)
	b.addPushSlot(PushSlot, true)
	b.addPushSlot(hasPushSlot, false)
}

func (b *builder) addFindSlot() {
	f := b.New(findSlot, "iii:i")
	activation, receiver, atom := f.Params[0], f.Params[1], f.Params[2]
	object := f.Let(receiver)
	f.Block(func(fail asm.Label) {
		f.Block(func(absent asm.Label) {
			f.Loop(func(again asm.Label) {
				shape := f.Let(object.Load(abi.ObjectShape))
				index, flags := findOwn(f, shape, atom)
				f.If(index.IsNot(0), func() {
					f.BrIf(fail, flags.Mask(WritableMask).IsNot(abi.PropertyWritable))
					f.BrIf(absent, object.Ne(receiver))
					f.Return(propertyAt(object, index))
				})
				f.If(object.Load16(abi.ObjectFlags).Mask(abi.ObjectIsExotic).IsNot(0), func() {
					// An array is ordinary for a name that cannot be an index.
					f.BrIf(fail, object.Load16(abi.ObjectClass).IsNot(abi.ClassArray).Or(atom.IsNegative()))
					f.BrIf(fail, atomString(activation, atom).Load8(abi.StringData).Plus(-'0').Below(10))
				})
				f.Set(object, shape.Load(abi.ShapePrototype))
				f.BrIf(absent, object.Is(0))
				watch(f, object)
				f.Br(again)
			})
		})
		f.Return(receiver.Load16(abi.ObjectFlags).Mask(abi.ObjectIsExtensible).IsNot(0))
	})
	f.Return(asm.Int(0))

	f = b.New(findSlotToDefine, "iii:i")
	object, atom = f.Params[1], f.Params[2]
	index, flags := findOwn(f, object.Load(abi.ObjectShape), atom)
	f.ReturnIf(index.Is(0),
		object.Load16(abi.ObjectFlags).Mask(abi.ObjectIsExtensible|abi.ObjectIsExotic).Is(abi.ObjectIsExtensible))
	f.Return(asm.Select(flags.Is(plainFlags), propertyAt(object, index), asm.Int(0)))
}

// addProperty returns the slot of a new property.
func addProperty(f *asm.Func, activation, object, atom expr) expr {
	slot := f.Let(f.Call("add_property", activation.Load(activationRealm), object, atom, asm.Int(plainFlags)))
	f.If(slot.Is(0), f.Unreachable) // The host ends a job rather than refuse it memory.
	f.Store(slot, 0, undefined)
	return slot
}

// addFieldSlot adds a helper whose cache remembers which shape follows which when the property is new. QuickJS finds
// that by hashing, and copies a shape for nearly every object that it builds.
func (b *builder) addFieldSlot(name, find string) {
	const special = abi.ObjectIsExtensible | abi.ObjectIsPrototype
	slow := b.New(name[len(helperPrefix):]+"_uncached", "iii:i")
	f := b.New(name, "iii:i")
	object, cache := f.Params[1], f.Params[2]
	f.Block(func(miss asm.Label) {
		shape := f.Let(object.Load(abi.ObjectShape))
		f.BrIf(miss, cache.Load(EntryShape).Ne(shape))
		f.BrIf(miss, cache.Load(EntryEpoch).Ne(b.Epoch))
		// Objects of different classes can share a shape.
		f.BrIf(miss, object.Load(abi.ObjectFlags).Mask(special|-1<<16).Ne(cache.Load(entryHeader)))
		next := f.Let(cache.Load(EntryTarget))
		f.Retain(next)
		f.Store(shape, 0, shape.Load(0).Plus(-1)) // The cache holds another reference.
		f.Store(object, abi.ObjectShape, next)
		count, needed := f.Let(shape.Load(abi.ShapeCount)), f.Let(next.Load(abi.ShapeCapacity))
		f.If(needed.Ne(shape.Load(abi.ShapeCapacity)), func() {
			f.Do(f.Call(growProperties, object, count, needed, cache.Load16(EntryFurther)))
		})
		slot := f.Let(object.Load(abi.ObjectProperties).Item(count))
		f.Store(slot, 0, undefined)
		f.Return(slot)
	})
	f.Return(f.CallIndex(slow.Index, f.Params...))

	f = slow
	activation, object, cache := f.Params[0], f.Params[1], f.Params[2]
	atom := f.Let(cache.Load(EntryAtom))
	found := f.Let(f.Call(find, activation, object, atom))
	f.ReturnIf(found.IsNot(mayAdd), found)
	shape, header := f.Let(object.Load(abi.ObjectShape)), f.Let(object.Load(abi.ObjectFlags).Mask(special|-1<<16))
	fills := f.Let(isShareable(shape).And(header.Mask(abi.ObjectIsPrototype).Not()).And(b.isDue(f, cache)))
	f.If(fills, func() {
		hold(f, cache, EntryShape, shape)
		f.Store(cache, EntryEpoch, asm.Int(0))
	})
	slot := addProperty(f, activation, object, atom)
	f.Set(shape, object.Load(abi.ObjectShape))
	f.If(fills.And(isShareable(shape)), func() {
		hold(f, cache, EntryTarget, shape)
		f.Store(cache, entryHeader, header)
		f.Store(cache, EntryEpoch, b.Epoch)
	})
	f.Return(slot)
}

// growProperties takes an object, how many properties it has, how many it needs room for, and how many more are
// expected. The allocator's block is often large enough already.
const growProperties = "grow_properties"

func (b *builder) addGrowProperties() {
	f := b.New(growProperties, "iiii:")
	object, count, needed, further := f.Params[0], f.Params[1], f.Params[2], f.Params[3]
	old, runtime := f.Let(object.Load(abi.ObjectProperties)), f.Let(theRuntime)
	room := old.Plus(-abi.BlockHeader).Load(0).Mask(^abi.BlockFlags).Plus(-abi.BlockHeader)
	f.ReturnIf(room.GeU(needed.Left(3)))
	// A shape's capacity grows by half, so this is the capacity that the last of those properties will need.
	f.While(needed.Le(count.Add(further)), func() { f.Set(needed, needed.Add(needed.Right(1)).Add(needed.Below(2))) })
	grown := f.Let(f.Call("js_malloc_rt", runtime, needed.Left(3)))
	f.If(grown.Is(0), f.Unreachable) // The host ends a job rather than refuse it memory.
	f.Copy(grown, old, count.Left(3))
	f.Do(f.Call("js_free_rt", runtime, old))
	f.Store(object, abi.ObjectProperties, grown)
}

// appendTo writes the end of a helper, which returns the slot after the last element of a dense array.
func appendTo(f *asm.Func, activation, array expr, fail asm.Label, changes bool) {
	const dense = abi.ObjectIsExtensible | abi.ObjectIsFastArray
	shape, count := f.Let(array.Load(abi.ObjectShape)), f.Let(array.Load(abi.ArrayCount))
	realm, properties := f.Let(activation.Load(activationRealm)), f.Let(array.Load(abi.ObjectProperties))
	f.BrIf(fail, array.Load16(abi.ObjectFlags).Mask(dense).IsNot(dense))
	f.BrIf(fail, hasPlainPrototype(realm, shape).Not())
	f.BrIf(fail, hasWritableLength(shape).Not())
	length := f.Let(properties.Load64(0))
	f.BrIf(fail, length.HasTag(abi.TagInt).Not())
	if !changes {
		f.Return(asm.Int(1))
		return
	}
	grown := f.Let(count.Plus(1))
	f.Store(properties, 0, asm.Select(length.Low().Gt(count), length.Low(), grown))
	f.If(count.GeU(array.Load(abi.ArrayCapacity)), func() {
		f.If(f.Call("expand_fast_array", realm, array, grown).IsNot(0), f.Unreachable)
	})
	f.Store(array, abi.ArrayCount, grown)
	slot := f.Let(array.Load(abi.ArrayData).Item(count))
	f.Store(slot, 0, undefined)
	f.Return(slot)
}

func hasWritableLength(shape expr) expr {
	return shape.Load(abi.ShapeEntries).Mask(abi.PropertyWritable << abi.EntryFlagsShift).IsNot(0)
}

// returnNamedSlot serves a key that is a name, if the object has it or if it has been added to such an object before.
// The shared cache is given to FieldSlot only then, since the keys of a dictionary never recur.
func (b *builder) returnNamedSlot(f *asm.Func, activation, object, atom expr) {
	shape := f.Let(object.Load(abi.ObjectShape))
	index, flags := findOwn(f, shape, atom)
	f.ReturnIf(index.IsNot(0),
		asm.Select(flags.Mask(WritableMask).Is(abi.PropertyWritable), propertyAt(object, index), asm.Int(0)))
	place := shape.Load(abi.ShapeHash).Right(16).Xor(atom).Mask(SharedCaches - 1).Plus(SharedCaches)
	cache := f.Let(asm.Int(0).Load(abi.SharedCaches).Add(place.Mul(asm.Int(EntrySize))))
	f.If(cache.Load(EntryAtom).Eq(atom), func() {
		// The shape that the cache lets go of may be all that holds the atom.
		realm := f.Let(activation.Load(activationRealm))
		isHeld := f.Let(atom.Ge(asm.Int(abi.PredefinedAtoms)).And(cache.Load(EntryShape).Ne(shape).
			Or(cache.Load(EntryEpoch).Ne(b.Epoch))))
		f.If(isHeld, func() { f.Retain(f.Let(atomString(activation, atom))) })
		slot := f.Let(f.Call(FieldSlot, activation, object, cache))
		f.If(isHeld, func() { f.Do(f.Call("JS_FreeAtom", realm, atom)) })
		f.Return(slot)
	})
	f.Store(cache, EntryAtom, atom)
	f.Store(cache, EntryEpoch, asm.Int(0))
}

func (b *builder) addElementSlot(name string, changes bool) {
	f := b.New(name, "iII:i")
	activation, value, key := f.Params[0], f.Params[1], f.Params[2]
	f.Block(func(fail asm.Label) {
		f.BrIf(fail, value.HasTag(abi.TagObject).Not())
		object, index := f.Let(value.Low()), indexIn(f, key)
		atom := f.Let(atomOfIndex(index))
		f.IfElse(index.IsNegative(), func() {
			f.Set(atom, atomIn(f, activation, key))
			f.BrIf(fail, atom.Is(0))
			if changes {
				b.returnNamedSlot(f, activation, object, atom)
			}
		}, func() {
			f.If(object.Load16(abi.ObjectClass).Is(abi.ClassArray), func() {
				count := f.Let(object.Load(abi.ArrayCount))
				f.ReturnIf(index.LtU(count), object.Load(abi.ArrayData).Item(index))
				f.If(index.Eq(count).And(object.Load16(abi.ObjectFlags).Mask(abi.ObjectIsFastArray).IsNot(0)), func() {
					appendTo(f, activation, object, fail, changes)
				})
			})
		})
		found := f.Let(f.Call(findSlot, activation, object, atom))
		if changes {
			f.If(found.Is(mayAdd), func() { f.Return(addProperty(f, activation, object, atom)) })
		}
		f.Return(found)
	})
	f.Return(asm.Int(0))
}

// denseArray branches unless a value is an array that has an element at every index below its length.
func denseArray(f *asm.Func, value expr, fail asm.Label) expr {
	f.BrIf(fail, value.HasTag(abi.TagObject).Not())
	array := f.Let(value.Low())
	f.BrIf(fail, array.Load16(abi.ObjectClass).IsNot(abi.ClassArray))
	f.BrIf(fail, array.Load(abi.ObjectProperties).Load64(0).Ne(array.Load(abi.ArrayCount).Widen()))
	return array
}

func (b *builder) addPushSlot(name string, changes bool) {
	f := b.New(name, "iI:i")
	f.Block(func(fail asm.Label) { appendTo(f, f.Params[0], denseArray(f, f.Params[1], fail), fail, changes) })
	f.Return(asm.Int(0))
}
