package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

func (f *function) dropShape(runtime, shape expr) {
	count := f.Let(shape.Load(0).Plus(-1))
	f.Store(shape, 0, count)
	f.If(count.Not(), func() { f.Do(f.Call("js_free_shape0", runtime, shape)) })
}

func (f *function) freeValues(runtime, start, end expr) {
	f.each(start, end, 8, func(at expr, _ label) { f.Free(runtime, f.Let(at.Load64(0))) })
}

// addObjects makes and frees the commonest values without a call.
func (b *builder) addObjects() {
	b.define("collect_cycles", "i:", collectCycles)
	b.front("JS_NewObjectFromShape", newObject)
	b.front("free_gc_object", freeObject)
	b.front("js_free_value_rt", func(f *function, p []expr) {
		address := f.Let(p[1].Low())
		f.If(p[1].HasTag(abi.TagObject), func() { f.dropObject(p[0], address) })
		f.require(p[1].HasTag(abi.TagString))
		f.refuse(formOf(address))
		f.release(p[0], address)
		f.Return()
	})
	b.front("js_create_from_ctor", func(f *function, p []expr) {
		prototype := f.Let(f.own(f.ordinary(p[1]), asm.Int(abi.AtomPrototype), 0).Load64(0))
		f.require(prototype.HasTag(abi.TagObject))
		f.Return(f.Call("JS_NewObjectProtoClass", p[0], prototype, p[2]))
	})
	b.front("js_object_toString", describeClass)
}

// dropObject frees an object whose count has fallen to zero, and then those that died with it. QuickJS queues them
// all, so that freeing never recurses, but the first has no need of that.
func (f *function) dropObject(runtime, object expr) {
	phase, dying := f.Let(runtime.Load8(abi.RuntimePhase)), f.Let(runtime.Plus(abi.RuntimeDying))
	f.If(phase.Is(abi.PhaseFreeing), func() {
		previous, next := f.Let(object.Load(abi.ObjectLink)), f.Let(object.Load(abi.ObjectLink+abi.ListNext))
		f.Store(previous, abi.ListNext, next)
		f.Store(next, 0, previous)
		first, link := f.Let(runtime.Load(abi.RuntimeDying+abi.ListNext)), f.Let(object.Plus(abi.ObjectLink))
		f.Store(object, abi.ObjectLink, dying)
		f.Store(object, abi.ObjectLink+abi.ListNext, first)
		f.Store(first, 0, link)
		f.Store(runtime, abi.RuntimeDying+abi.ListNext, link)
		f.Return()
	})
	f.refuse(phase.Or(object.Load(abi.ObjectWeakReferences)))
	f.Store8(runtime, abi.RuntimePhase, asm.Int(abi.PhaseFreeing))
	f.Do(f.Call("free_gc_object", runtime, object))
	first := runtime.Load(abi.RuntimeDying + abi.ListNext)
	f.If(first.Ne(dying), func() {
		f.While(first.Ne(dying), func() { f.Do(f.Call("free_gc_object", runtime, first.Plus(-abi.ObjectLink))) })
	})
	f.Store8(runtime, abi.RuntimePhase, zero)
	f.Return()
}

// describeClass is Object.prototype.toString, by which libraries tell types apart. Without a Symbol.toStringTag the
// result depends only on the class, so a table keeps it, as an atom that is quick to compare with a literal.
func describeClass(f *function, p []expr) {
	const classes, isNull, isUndefined = 64, 0, abi.ClassProxy
	realm, value, class, holder := p[0], p[1], f.Let(zero), f.Let(zero)
	f.IfElse(value.HasTag(abi.TagObject), func() {
		f.Set(holder, value.Low())
		f.Set(class, holder.Load16(abi.ObjectClass))
		f.require(class.Below(classes))
	}, func() {
		f.Set(class, asm.Select(isString(value), asm.Int(abi.ClassString), asm.Select(value.IsNumber(),
			asm.Int(abi.ClassNumber), asm.Select(value.HasTag(abi.TagBool), asm.Int(abi.ClassBoolean), zero))))
		f.IfElse(class, func() {
			prototype := f.Let(realm.Load(abi.ContextPrototypes).Item(class).Load(0))
			own, _ := f.findOwn(prototype, asm.Int(abi.AtomToStringTag))
			f.refuse(own)
			f.Set(holder, prototypeOf(prototype))
		}, func() {
			f.require(between(value.Tag(), abi.TagNull, abi.TagUndefined))
			f.Set(class, asm.Select(value.Eq(undefined), asm.Int(isUndefined), asm.Int(isNull)))
		})
	})
	f.lacks(holder, asm.Int(abi.AtomToStringTag))
	slot := f.Let(f.static(descriptions).Add(class.Left(2)))
	f.If(slot.Load(0).Not(), func() {
		made := f.Let(f.Call(general("js_object_toString"), p...))
		f.ReturnIf(made.Eq(exception), made)
		f.Store(slot, 0, f.Call("JS_ValueToAtomInternal", realm, made, zero))
		f.Free(runtimeOf(realm), made)
	})
	f.returnCopy(atomText(runtimeOf(realm), slot.Load(0)).Box(abi.TagString))
}

// collectCycles decides when the next search for cycles comes. Each visits the whole heap, so QuickJS's step of half
// its size is too short for a small heap, and for one that only grows. The host brings it forward near the limit.
func collectCycles(f *function, p []expr) {
	const shortestStep, longestStep = 4 << 20, 128 << 20
	runtime := p[0]
	before := f.Let(runtime.Load(abi.RuntimeAllocated))
	f.Do(f.Call("JS_RunGC", runtime))
	after := f.Let(runtime.Load(abi.RuntimeAllocated))
	foundLittle := before.Sub(after).Lt(before.Right(4))
	step := asm.Select(foundLittle, f.least(after, asm.Int(longestStep/2)).Left(1), zero)
	f.Store(runtime, abi.RuntimeCollectAt, after.Add(f.most(f.most(step, after.Right(1)), asm.Int(shortestStep))))
}

func newObject(f *function, p []expr) {
	realm, shape, class, initial := p[0], p[1], p[2], p[3]
	runtime := f.Let(runtimeOf(realm))
	f.If(runtime.Load(abi.RuntimeAllocated).Plus(abi.ObjectSize).GeU(runtime.Load(abi.RuntimeCollectAt)), func() {
		f.Do(f.Call("collect_cycles", runtime))
	})
	isArray := f.Let(class.Is(abi.ClassArray))
	f.IfElse(isArray, func() { f.require(shape.Eq(realm.Load(abi.ContextArrayShape)).Or(initial)) }, func() {
		f.If(class.IsNot(abi.ClassObject), func() {
			// The other classes start with something else than zeros, or are exotic.
			f.require(between(class, abi.ClassFunction, abi.ClassForInIterator).Or(class.Ge(asm.Int(abi.ClassMap))))
			f.refuse(classAt(runtime, class).Load(abi.ClassExotic))
		})
	})
	properties := f.allocate(runtime, shape.Load(abi.ShapeCapacity).Left(3))
	object := f.allocate(runtime, asm.Int(abi.ObjectSize))
	const arrayFlags = abi.ObjectIsExtensible | abi.ObjectIsExotic | abi.ObjectIsFastArray
	f.Store(properties, 0, asm.Long(0))
	f.If(initial, func() { f.Copy(properties, initial, shape.Load(abi.ShapeCount).Left(3)) })
	f.Store(object, abi.ArrayCount, asm.Long(0)) // That also clears abi.FunctionRecord.
	f.Store(object, abi.ObjectOpaque, asm.Long(0))
	f.Store(object, abi.ObjectWeakReferences, zero)
	f.Store(object, abi.ObjectProperties, properties)
	f.Store(object, abi.ObjectShape, shape)
	f.Store16(object, abi.ObjectClass, class)
	f.Store16(object, abi.ObjectFlags, asm.Select(isArray, asm.Int(arrayFlags), asm.Int(abi.ObjectIsExtensible)))
	f.Store(object, 0, one)
	last, link := f.Let(runtime.Load(abi.RuntimeObjects)), f.Let(object.Plus(abi.ObjectLink))
	f.Store(object, abi.ObjectLink, last)
	f.Store(object, abi.ObjectLink+abi.ListNext, runtime.Plus(abi.RuntimeObjects))
	f.Store(last, abi.ListNext, link)
	f.Store(runtime, abi.RuntimeObjects, link)
	f.Return(object.Box(abi.TagObject))
}

func freeObject(f *function, p []expr) {
	runtime, object := p[0], p[1]
	flags := f.Let(object.Load16(abi.ObjectFlags))
	f.refuse(flags.Mask(abi.ObjectKind).Or(runtime.Load8(abi.RuntimePhase).Is(abi.PhaseRemovingCycles)))
	f.refuse(object.Load(abi.ObjectWeakReferences))
	f.Store16(object, abi.ObjectFlags, flags.Or(asm.Int(abi.ObjectIsBeingFreed)))
	shape, properties := f.Let(object.Load(abi.ObjectShape)), f.Let(object.Load(abi.ObjectProperties))
	f.each(zero, shape.Load(abi.ShapeCount).Left(3), 8, func(offset expr, _ label) {
		property, flags := f.Let(properties.Add(offset)), f.Let(flagsAt(shape.Add(offset)))
		f.IfElse(flags.Mask(abi.PropertyKind), func() { f.Do(f.Call("free_property", runtime, property, flags)) },
			func() { f.Free(runtime, f.Let(property.Load64(0))) })
	})
	f.release(runtime, properties)
	f.dropShape(runtime, shape)
	f.Store(object, abi.ObjectShape, asm.Long(0))
	class := f.Let(object.Load16(abi.ObjectClass))
	f.IfElse(class.Is(abi.ClassArray), func() {
		data := f.Let(object.Load(abi.ArrayData))
		f.If(data, func() {
			f.freeValues(runtime, data, data.Item(object.Load(abi.ArrayCount)))
			f.release(runtime, f.Let(data.Sub(f.gapBefore(data))))
		})
	}, func() {
		f.If(class.IsNot(abi.ClassObject), func() {
			finalizer := f.Let(classAt(runtime, class).Load(abi.ClassFinalizer))
			f.If(finalizer, func() { f.Do(f.CallSlot("iI:", finalizer, runtime, object.Box(abi.TagObject))) })
		})
	})
	previous, next := f.Let(object.Load(abi.ObjectLink)), f.Let(object.Load(abi.ObjectLink+abi.ListNext))
	f.Store16(object, abi.ObjectClass, zero)
	f.Store(previous, abi.ListNext, next)
	f.Store(next, 0, previous)
	f.release(runtime, object)
	f.Return()
}

// The table of transitions remembers which shape follows which when a property is added. Without it, the shapes on the
// way to an object's last one die at once, and every object that is built copies and hashes them all again.
const (
	transitionBits, transitionSize = 10, 16
	// An entry holds references to its two shapes, which makes QuickJS copy them rather than change them.
	transitionFrom, transitionAtom, transitionTo = 0, 4, 8
	// transitionMissed is the hash of the last miss. Only a repeated one is remembered, since a dictionary's never
	// recur.
	transitionMissed = 12
	mostTransitions  = 64
)

func (b *builder) addTransitions() {
	b.define("forget_transition", "ii:", func(f *function, p []expr) {
		runtime, entry := p[0], p[1]
		from, to := f.Let(entry.Load(transitionFrom)), f.Let(entry.Load(transitionTo))
		f.ReturnIf(from.Not())
		f.Store(entry, transitionFrom, zero)
		f.dropShape(runtime, from)
		f.dropShape(runtime, to)
	})
	// A shape keeps its prototype alive, so the table must not outlast a collection.
	b.front("JS_RunGC", func(f *function, p []expr) {
		f.each(f.static(transitions), f.static(transitions+transitionSize<<transitionBits), transitionSize,
			func(entry expr, _ label) { f.Do(f.Call("forget_transition", p[0], entry)) })
	})
	b.front("add_property", addProperty)
}

func addProperty(f *function, p []expr) {
	realm, object, atom, flags := p[0], p[1], p[2], p[3]
	// QuickJS can overlook an element of Object.prototype, and then lets arrays pass its setter by.
	f.If(atom.IsNegative(), func() {
		f.If(object.Eq(classPrototype(realm, abi.ClassObject)), func() {
			f.Store(realm, abi.ContextArrayFlags, realm.Load(abi.ContextArrayFlags).Mask(1<<31-1))
		})
	})
	f.refuse(object.Load8(abi.ObjectFlags).Mask(abi.ObjectIsPrototype))
	shape, runtime := f.Let(object.Load(abi.ObjectShape)), f.Let(runtimeOf(realm))
	count := f.Let(shape.Load(abi.ShapeCount))
	hash := f.Let(shape.Load(abi.ShapeHash).Add(atom).Mul(asm.Int(0x61c88647)))
	// Other flags lead to another entry, so they need not be compared.
	index := hash.Right(32 - transitionBits).Add(flags).Mask(1<<transitionBits - 1)
	entry := f.Let(f.static(transitions).Add(index.Mul(asm.Int(transitionSize))))
	f.If(entry.Load(transitionFrom).Eq(shape).And(entry.Load(transitionAtom).Eq(atom)), func() {
		next := f.Let(entry.Load(transitionTo))
		f.Store(shape, 0, shape.Load(0).Plus(-1))
		f.Return(f.changeShape(runtime, object, next, count).Item(count))
	})
	f.require(shape.Load8(abi.ShapeIsHashed).IsNot(0).And(count.Below(mostTransitions)))
	isRepeated := f.Let(entry.Load(transitionMissed).Eq(hash))
	f.Store(entry, transitionMissed, hash)
	f.require(isRepeated)
	f.Retain(shape)
	property := f.Let(f.Call(general("add_property"), p...))
	next := f.Let(object.Load(abi.ObjectShape))
	f.If(property.Not(), f.Unreachable) // Only a lack of memory could fail it.
	f.Retain(next)
	f.Do(f.Call("forget_transition", runtime, entry))
	f.Store(entry, transitionTo, next)
	f.Store(entry, transitionAtom, atom)
	f.Store(entry, transitionFrom, shape)
	f.Return(property)
}

// changeShape gives an object that has count properties a reference to a larger shape. It returns the properties.
func (f *function) changeShape(runtime, object, shape, count expr) expr {
	properties, bytes := f.Let(object.Load(abi.ObjectProperties)), f.Let(shape.Load(abi.ShapeCapacity).Left(3))
	f.Retain(shape)
	f.Store(object, abi.ObjectShape, shape)
	f.If(roomIn(properties).LtU(bytes), func() {
		grown := f.allocate(runtime, bytes)
		f.Copy(grown, properties, count.Left(3))
		f.release(runtime, properties)
		f.Store(object, abi.ObjectProperties, grown)
		f.Set(properties, grown)
	})
	return properties
}
