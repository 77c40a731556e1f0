package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// requireNoInheritedElements requires that a new element of an array meets no setter.
func (f *function) requireNoInheritedElements(realm, array expr) {
	isStandard := realm.Load(abi.ContextArrayFlags).IsNegative()
	f.require(isStandard.And(prototypeOf(array).Eq(classPrototype(realm, abi.ClassArray))))
}

func (b *builder) addArrayMethods() {
	b.attempt("has_plain_species", "ii:i", zero, func(f *function, p []expr) {
		realm, array := p[0], p[1]
		prototype := f.Let(prototypeOf(array))
		f.require(prototype.Eq(classPrototype(realm, abi.ClassArray)))
		own, _ := f.findOwn(array, asm.Int(abi.AtomConstructor))
		f.refuse(own)
		f.requireSpecies(prototype, realm.Load64(abi.ContextArrayConstructor))
		f.Return(one)
	})
	b.front("JS_ArraySpeciesCreate", func(f *function, p []expr) {
		realm, source, length := p[0], f.object(p[1], abi.ClassArray), p[2]
		f.require(length.Below(longestArray))
		f.require(f.Call("has_plain_species", realm, source))
		array := f.newArray(realm, f.least(length.Low(), source.Load(abi.ArrayCount)))
		f.Store(array.Load(abi.ObjectProperties), 0, length)
		f.Return(array.Box(abi.TagObject))
	})
	b.front("js_get_length64", func(f *function, p []expr) {
		length := f.Let(f.object(p[2], abi.ClassArray).Load(abi.ObjectProperties).Load64(0))
		f.require(length.HasTag(abi.TagInt))
		f.Store(p[1], 0, length)
		f.Return(zero)
	})
	b.front("JS_TryGetPropertyInt64", func(f *function, p []expr) {
		array, index := f.object(p[1], abi.ClassArray), p[2]
		f.require(index.LtU(array.Load(abi.ArrayCount).Widen()))
		value := f.Let(array.Load(abi.ArrayData).Item(index.Low()).Load64(0))
		f.Dup(value)
		f.Store(p[3], 0, value)
		f.Return(one)
	})
	b.front("js_array_pop", popOrShift)
	b.front("js_array_push", pushOrUnshift)
	b.front("js_array_slice", sliceOrSplice)
	b.front("js_array_join", func(f *function, p []expr) {
		realm, isLocal := p[0], p[4]
		f.refuse(isLocal)
		array, count := f.dense(p[1])
		separator := f.argument(p[2], p[3], 0)
		f.If(separator.Eq(undefined), func() {
			f.Set(separator, f.Call("character_text", realm, asm.Int(',')))
			f.Free(runtimeOf(realm), separator) // Its table keeps it alive.
		})
		joined := f.Let(f.Call("join_texts", realm, zero, array.Load(abi.ArrayData), count, f.flat(separator),
			asm.Int(longestText)))
		f.ReturnIf(joined.Ne(undefined), joined)
	})
}

func popOrShift(f *function, p []expr) {
	array, count := f.dense(p[1])
	isShift, data := p[4], f.Let(array.Load(abi.ArrayData))
	f.ReturnIf(count.Not(), undefined)
	value := f.Let(data.Item(asm.Select(isShift, zero, count.Plus(-1))).Load64(0))
	f.If(isShift, func() { f.moveStart(array, f.gapBefore(data), one) })
	f.setCount(array, count.Plus(-1))
	f.Return(value)
}

func pushOrUnshift(f *function, p []expr) {
	realm, added, arguments, isUnshift := p[0], p[2], p[3], p[4]
	// QuickJS pushes behind the holes at the end of a fast array, and then takes what the memory held for elements.
	holed := f.object(p[1], abi.ClassArray)
	hasHoles := holed.Load(abi.ObjectProperties).Load64(0).Ne(holed.Load(abi.ArrayCount).Widen())
	f.If(hasHoles.And(holed.Load16(abi.ObjectFlags).Mask(abi.ObjectIsFastArray).IsNot(0)), func() {
		f.ReturnIf(f.Call("convert_fast_array_to_array", realm, holed), exception)
	})
	array, count := f.dense(p[1])
	f.requireNoInheritedElements(realm, array)
	f.If(isUnshift.Not(), func() {
		f.require(added.Is(1))
		value := f.Let(arguments.Load64(0))
		f.Dup(value)
		f.push(realm, array, value)
		f.Return(count.Plus(1).Widen())
	})
	f.Do(f.Call("resize_places", realm, array, zero, zero, added))
	f.copyValues(array.Load(abi.ArrayData), arguments, added)
	f.Return(count.Add(added).Widen())
}

func sliceOrSplice(f *function, p []expr) {
	realm, given, arguments, isSplice := p[0], p[2], p[3], p[4]
	array, count := f.dense(p[1])
	data := array.Load(abi.ArrayData)
	f.require(f.Call("has_plain_species", realm, array))
	start := f.relative(f.integer(f.argument(given, arguments, 0), zero), count)
	second := f.argument(given, arguments, 1)
	f.If(isSplice.Not(), func() {
		taken := f.most(f.relative(f.integer(second, count), count).Sub(start), zero)
		result := f.newArray(realm, taken)
		f.copyValues(result.Load(abi.ArrayData), data.Item(start), taken)
		f.setCount(result, taken)
		f.Return(result.Box(abi.TagObject))
	})
	f.requireNoInheritedElements(realm, array)
	removed := f.within(f.integer(second, asm.Select(given.Is(1), count, zero)), count.Sub(start))
	added := f.most(given.Plus(-2), zero)
	result := f.newArray(realm, removed)
	f.Copy(result.Load(abi.ArrayData), data.Item(start), removed.Left(3))
	f.setCount(result, removed)
	f.Do(f.Call("resize_places", realm, array, start, removed, added))
	f.copyValues(data.Item(start), arguments.Plus(16), added)
	f.Return(result.Box(abi.TagObject))
}
