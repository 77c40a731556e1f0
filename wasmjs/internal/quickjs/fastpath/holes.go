package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// QuickJS keeps an array that was filled out of order as a hash table for good. We make it dense again when its last
// hole is filled, since tables are often filled backwards and then read many times.

// setInSparseArray has the parameters of JS_SetPropertyValue.
func setInSparseArray(f *function, p []expr) {
	f.require(p[2].HasTag(abi.TagInt))
	array := f.object(p[1], abi.ClassArray)
	f.refuse(array.Load16(abi.ObjectFlags).Mask(abi.ObjectIsFastArray))
	// Its shape lists its length too, so these are equal when it has one hole.
	count, length := array.Load(abi.ObjectShape).Load(abi.ShapeCount), array.Load(abi.ObjectProperties).Load64(0)
	before := f.Let(count)
	f.require(length.Eq(before.Widen()).And(p[2].LtU(length)))
	outcome := f.Let(f.Call(general("JS_SetPropertyValue"), p...))
	f.If(count.Eq(before.Plus(1)).And(length.Eq(before.Widen())), func() { f.Do(f.Call("make_dense", p[0], array)) })
	f.Return(outcome)
}

// makeDense takes a realm and an array that has as many properties as it would with no holes.
func makeDense(f *function, p []expr) {
	const shortest, state = 8, abi.ObjectIsExtensible | abi.ObjectIsFastArray | abi.ObjectIsPrototype
	realm, array := p[0], p[1]
	shape, properties := f.Let(array.Load(abi.ObjectShape)), f.Let(array.Load(abi.ObjectProperties))
	count, flags := f.Let(properties.Load(0)), f.Let(array.Load16(abi.ObjectFlags))
	f.require(flags.Mask(state).Is(abi.ObjectIsExtensible).And(hasWritableLength(array)))
	f.require(between(count, shortest, longestArray))
	f.requireNoInheritedElements(realm, array)
	// An array whose first half is in order may keep getting a hole at its end, and moving it each time would not pay.
	middle := f.Let(count.Right(1))
	isInOrder := func(index expr) expr { return atomAt(shape.Item(index.Plus(1))).Mask(1<<31 - 1).Eq(index) }
	f.refuse(isInOrder(middle).And(isInOrder(middle.Plus(-1))))
	eachElement := func(body func(entry, property expr)) {
		f.each(asm.Int(8), count.Plus(1).Left(3), 8, func(offset expr, _ label) {
			body(f.Let(shape.Add(offset)), properties.Add(offset))
		})
	}
	eachElement(func(entry, _ expr) { f.require(atomAt(entry).IsNegative().And(flagsAt(entry).Is(plainFlags))) })
	f.allocateElements(realm, array, count)
	data := f.Let(array.Load(abi.ArrayData))
	eachElement(func(entry, property expr) { f.Store(data.Item(atomAt(entry)), 0, property.Load64(0)) })
	runtime, usual := f.Let(runtimeOf(realm)), f.Let(realm.Load(abi.ContextArrayShape))
	f.Retain(usual)
	f.Store(array, abi.ObjectShape, usual)
	f.Store(array, abi.ObjectProperties, f.allocate(runtime, usual.Load(abi.ShapeCapacity).Left(3)))
	f.Store16(array, abi.ObjectFlags, flags.Or(asm.Int(abi.ObjectIsFastArray)))
	f.setCount(array, count)
	f.release(runtime, properties)
	f.dropShape(runtime, shape)
}
