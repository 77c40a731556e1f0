package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

const (
	plainFlags = abi.PropertyConfigurable | abi.PropertyWritable | abi.PropertyEnumerable
	// writableMask picks the flags that must equal abi.PropertyWritable if a plain store is to set a property.
	writableMask = abi.PropertyKind | abi.PropertyIsLength | abi.PropertyWritable
)

// flagsAt and atomAt take the address of a shape plus eight times the index of a property.
func flagsAt(entry expr) expr { return entry.Load(abi.ShapeEntries).Right(abi.EntryFlagsShift) }
func atomAt(entry expr) expr  { return entry.Load(abi.ShapeEntries + abi.EntryAtom) }

func prototypeOf(object expr) expr { return object.Load(abi.ObjectShape).Load(abi.ShapePrototype) }

func classPrototype(realm expr, class int) expr {
	return realm.Load(abi.ContextPrototypes).Load(8 * class)
}

func isExotic(object expr) expr { return object.Load16(abi.ObjectFlags).Mask(abi.ObjectIsExotic) }

func isExtensible(object expr) expr {
	return object.Load16(abi.ObjectFlags).Mask(abi.ObjectIsExtensible)
}

// findOwn returns the address of a property that an object's shape lists, or zero, and its flags.
func (f *function) findOwn(object, atom expr) (property, flags expr) {
	shape := f.Let(object.Load(abi.ObjectShape))
	index := f.Let(shape.Add(shape.Load(abi.ShapeHashMask).And(atom).Xor(asm.Int(-1)).Left(2)).Load(0))
	property, word := f.Let(zero), f.Let(zero)
	f.forever(func(_, done label) {
		f.BrIf(done, index.Not())
		entry := f.Let(shape.Item(index).Load64(abi.ShapeEntries - 8))
		f.Set(word, entry.Low())
		f.If(entry.Tag().Eq(atom), func() {
			f.Set(property, object.Load(abi.ObjectProperties).Item(index).Plus(-8))
			f.Br(done)
		})
		f.Set(index, word.Mask(1<<abi.EntryFlagsShift-1))
	})
	return property, word.Right(abi.EntryFlagsShift)
}

// own requires an object to have a property of a kind, and returns its address.
func (f *function) own(object, atom expr, kind int64) expr {
	property, flags := f.findOwn(object, atom)
	f.require(property.IsNot(0).And(flags.Mask(abi.PropertyKind).Is(kind)))
	return property
}

// lacks requires that an object and its prototypes are plain and do not have a property that is not an index.
func (f *function) lacks(object, atom expr) {
	holder := f.Let(object)
	f.While(holder, func() {
		f.refuse(isExotic(holder).IsNot(0).And(holder.Load16(abi.ObjectClass).IsNot(abi.ClassArray)))
		property, _ := f.findOwn(holder, atom)
		f.refuse(property)
		f.Set(holder, prototypeOf(holder))
	})
}

// isBuiltIn tests whether an object is a C function. A null pointer is not.
func (f *function) isBuiltIn(object expr, name string) expr {
	return object.Load(abi.BuiltInPointer).Is(f.slotOf(name)).And(object.Load16(abi.ObjectClass).Is(abi.ClassBuiltIn))
}

// requireSpecies requires that a prototype names a constructor whose species is still itself.
func (f *function) requireSpecies(prototype, constructor expr) {
	constructor = f.Let(constructor)
	f.require(f.own(prototype, asm.Int(abi.AtomConstructor), 0).Load64(0).Eq(constructor))
	getter := f.own(f.Let(constructor.Low()), asm.Int(abi.AtomSpecies), abi.PropertyAccessor).Load(0)
	f.require(f.isBuiltIn(f.Let(getter), "js_get_this"))
}

// ordinary requires an object all of whose properties are in its shape.
func (f *function) ordinary(value expr) expr {
	f.require(value.HasTag(abi.TagObject))
	object := f.Let(value.Low())
	f.refuse(isExotic(object))
	return object
}

// add gives an object a new property, which takes over the value.
func (f *function) add(realm, object, atom, flags, value expr) {
	property := f.Let(f.Call("add_property", realm, object, atom, flags))
	f.If(property.Not(), f.Unreachable) // Only a lack of memory could fail it.
	f.Store(property, 0, value)
}

func (b *builder) addProperties() {
	b.front("JS_GetPropertyValue", func(f *function, p []expr) {
		realm, key := p[0], p[2]
		f.If(key.HasTag(abi.TagInt), func() { returnElement(f, realm, p[1], f.Let(key.Low())) })
		f.require(key.HasTag(abi.TagString))
		object := f.ordinary(p[1])
		value := f.Let(f.own(object, f.atomOf(realm, key), 0).Load64(0))
		f.Dup(value)
		f.Free(runtimeOf(realm), key)
		f.Return(value)
	})
	b.define("make_dense", "ii:", func(f *function, p []expr) { f.try(func() { makeDense(f, p) }) })
	b.front("JS_SetPropertyValue", func(f *function, p []expr) {
		realm, key, value := p[0], p[2], p[3]
		f.try(func() { setInSparseArray(f, p) })
		f.require(key.HasTag(abi.TagString))
		object := f.ordinary(p[1])
		atom := f.atomOf(realm, key)
		property, flags := f.findOwn(object, atom)
		f.IfElse(property, func() {
			f.require(flags.Mask(writableMask).Is(abi.PropertyWritable))
			old := f.Let(property.Load64(0))
			f.Store(property, 0, value)
			f.Free(runtimeOf(realm), old)
		}, func() {
			f.require(isExtensible(object))
			f.lacks(prototypeOf(object), atom)
			f.add(realm, object, atom, asm.Int(plainFlags), value)
		})
		f.Free(runtimeOf(realm), key)
		f.Return(one)
	})
	// The interpreter calls this to add a property, since it overwrites one by itself.
	b.front("JS_SetPropertyInternal2", func(f *function, p []expr) {
		object, atom := f.ordinary(p[1]), p[2]
		f.require(p[1].Eq(p[4]).And(atom.Gt(zero)).And(p[5].Mask(^abi.DefineThrows).Not()))
		f.require(isExtensible(object))
		f.lacks(object, atom)
		f.add(p[0], object, atom, asm.Int(plainFlags), p[3])
		f.Return(one)
	})
	b.addPresence()
	b.addDefinitions()
}

// returnElement requires an index within a dense array, or within a flat string.
func returnElement(f *function, realm, from, index expr) {
	f.If(from.HasTag(abi.TagString), func() {
		t := f.textAt(from.Low())
		f.require(index.LtU(t.length))
		f.Return(f.Call("copy_text", realm, t.at(index), one, t.wide))
	})
	array := f.object(from, abi.ClassArray)
	f.require(index.LtU(array.Load(abi.ArrayCount)))
	f.returnCopy(array.Load(abi.ArrayData).Item(index).Load64(0))
}

// addPresence tells whether an ordinary object has a plain property. Reading a descriptor asks that six times.
func (b *builder) addPresence() {
	b.front("JS_HasProperty", func(f *function, p []expr) {
		holder := f.ordinary(p[1])
		f.Loop(func(again label) {
			property, flags := f.findOwn(holder, p[2])
			f.If(property, func() {
				f.refuse(flags.Mask(abi.PropertyKind))
				f.Return(one)
			})
			f.Set(holder, prototypeOf(holder))
			f.ReturnIf(holder.Not(), zero)
			f.BrIf(again, isExotic(holder).Not())
		})
	})
	b.front("js_object_hasOwnProperty", func(f *function, p []expr) {
		property, flags := f.findOwn(f.ordinary(p[1]), f.atomOf(p[0], f.Let(p[3].Load64(0))))
		f.ReturnIf(property.Not(), asm.Long(abi.ValueFalse))
		f.refuse(flags.Mask(abi.PropertyKind))
		f.Return(asm.Long(abi.ValueTrue))
	})
}

// addDefinitions speeds up the definition of a new property or of an array's next element.
func (b *builder) addDefinitions() {
	// requireNext requires that defining an element only appends it.
	requireNext := func(f *function, value, index, flags expr) expr {
		array := f.object(value, abi.ClassArray)
		f.require(isGrowable(array).And(array.Load(abi.ArrayCount).Eq(index)))
		f.require(flags.Mask(^(abi.DefineValue | abi.DefineThrows)).Is(plainFlags).And(hasWritableLength(array)))
		return array
	}
	appendNext := func(f *function, array, value, flags expr) {
		count, length := f.Let(array.Load(abi.ArrayCount)), f.Let(array.Load(abi.ObjectProperties))
		f.ReturnIf(count.GeU(array.Load(abi.ArrayCapacity)),
			f.Call("add_fast_array_element", f.realm(), array, value, flags))
		f.Store(array.Load(abi.ArrayData).Item(count), 0, value)
		f.Store(array, abi.ArrayCount, count.Plus(1))
		f.If(length.Load64(0).Eq(count.Widen()), func() { f.Store(length, 0, count.Plus(1)) })
		f.Return(one)
	}
	define := func(f *function, p []expr, flags expr, takeValue func()) {
		realm, target, atom, value := p[0], p[1], p[2], p[3]
		f.If(atom.IsNegative(), func() {
			array := requireNext(f, target, atom.Mask(1<<31-1), flags)
			takeValue()
			appendNext(f, array, value, flags)
		})
		f.require(flags.Mask(^(plainFlags | abi.DefineThrows)).Is(abi.DefineValue))
		object := f.ordinary(target)
		property, _ := f.findOwn(object, atom)
		f.refuse(property.Or(isExtensible(object).Not()))
		takeValue()
		f.add(realm, object, atom, flags.Mask(plainFlags), value)
		f.Return(one)
	}
	b.front("JS_DefineProperty", func(f *function, p []expr) {
		f.require(p[6].Mask(abi.DefineValue).Is(abi.DefineValue))
		define(f, p, p[6], func() { f.Dup(p[3]) })
	})
	b.front("JS_DefinePropertyValue", func(f *function, p []expr) {
		define(f, p, f.Let(p[4].Or(asm.Int(abi.DefineValue))), func() {})
	})
	// A small index has the same 64 bits as a C integer and as a value.
	for _, name := range []string{"JS_DefinePropertyValueInt64", "JS_DefinePropertyValueValue"} {
		b.front(name, func(f *function, p []expr) {
			f.require(p[2].HasTag(abi.TagInt))
			appendNext(f, requireNext(f, p[1], p[2].Low(), p[4]), p[3], p[4])
		})
	}
	b.front("JS_DefinePropertyValueUint32", func(f *function, p []expr) {
		appendNext(f, requireNext(f, p[1], p[2], p[4]), p[3], p[4])
	})
}
