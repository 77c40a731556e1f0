package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// An array's elements may start some way into their block, so that removing or adding the first takes constant time.
// The size of that gap is then stored where the block's header would be. A real header says that its block is in use,
// and a multiple of eight does not. Whatever frees or reallocates elements must close the gap first.

// longestArray keeps the sizes of the blocks that fast paths allocate from overflowing.
const longestArray = 1 << 26

func (f *function) gapBefore(data expr) expr {
	header := f.Let(headerOf(data))
	return f.Let(asm.Select(header.Mask(abi.BlockInUse), zero, header))
}

// moveStart moves the start of an array's elements by some places, which must stay within their block.
func (f *function) moveStart(array, gap, places expr) {
	data := f.Let(array.Load(abi.ArrayData).Item(places))
	gap = f.Let(gap.Item(places))
	f.Store(array, abi.ArrayData, data)
	f.Store(array, abi.ArrayCapacity, array.Load(abi.ArrayCapacity).Sub(places))
	f.If(gap, func() { f.Store(data.Plus(-abi.BlockHeader), 0, gap) })
}

func isGrowable(array expr) expr {
	const wanted = abi.ObjectIsExtensible | abi.ObjectIsFastArray
	return array.Load16(abi.ObjectFlags).Mask(wanted | abi.ObjectIsPrototype).Is(wanted)
}

// hasWritableLength looks at the first property, which is an array's length or a regular expression's lastIndex.
func hasWritableLength(object expr) expr {
	return flagsAt(object.Load(abi.ObjectShape)).Mask(abi.PropertyWritable).IsNot(0)
}

// whole requires an array that has no holes. A sparse one counts no elements, and so passes only if it is empty.
func (f *function) whole(value expr) (array, count expr) {
	array = f.object(value, abi.ClassArray)
	count = f.Let(array.Load(abi.ArrayCount))
	f.require(array.Load(abi.ObjectProperties).Load64(0).Eq(count.Widen()).And(count.Below(longestArray)))
	return array, count
}

// dense requires an array that has no holes and may be changed.
func (f *function) dense(value expr) (array, count expr) {
	array, count = f.whole(value)
	f.require(isGrowable(array).And(hasWritableLength(array)))
	return array, count
}

func (f *function) setCount(array, count expr) {
	f.Store(array, abi.ArrayCount, count)
	f.Store(array.Load(abi.ObjectProperties), 0, count.Widen())
}

// newArray returns the address of an empty array with room for some elements.
func (f *function) newArray(realm, room expr) expr { return f.Let(f.Call("new_array", realm, room)) }

// push appends to a dense array, which takes over the value.
func (f *function) push(realm, array, value expr) {
	value = f.Let(value)
	count := f.Let(array.Load(abi.ArrayCount))
	f.If(count.GeU(array.Load(abi.ArrayCapacity)), func() {
		f.If(f.Call("expand_fast_array", realm, array, count.Plus(1)), f.Unreachable)
	})
	f.Store(array.Load(abi.ArrayData).Item(count), 0, value)
	f.setCount(array, count.Plus(1))
}

// copyValues copies values, and takes references to them.
func (f *function) copyValues(to, from, count expr) {
	to, from = f.Let(to), f.Let(from)
	f.each(zero, count.Left(3), 8, func(offset expr, _ label) {
		value := f.Let(from.Add(offset).Load64(0))
		f.Dup(value)
		f.Store(to.Add(offset), 0, value)
	})
}

func (f *function) allocateElements(realm, array, room expr) {
	bytes := f.Let(room.Left(3))
	data := f.allocate(f.Let(runtimeOf(realm)), bytes)
	f.Store(array, abi.ArrayData, data)
	f.Store(array, abi.ArrayCapacity, sizeFor(bytes).Plus(-abi.BlockHeader).Right(3))
}

func (b *builder) addArrayStorage() {
	b.define("new_array", "ii:i", func(f *function, p []expr) {
		array := f.Let(f.Call("JS_NewArray", p[0]).Low())
		f.If(p[1], func() { f.allocateElements(p[0], array, p[1]) })
		f.Return(array)
	})
	b.attempt("close_gap", "i:i", zero, func(f *function, p []expr) {
		array := p[0]
		data := f.Let(array.Load(abi.ArrayData))
		f.require(array.Load16(abi.ObjectClass).Is(abi.ClassArray).And(data.IsNot(0)))
		gap := f.gapBefore(data)
		f.require(gap)
		f.Copy(data.Sub(gap), data, array.Load(abi.ArrayCount).Left(3))
		f.moveStart(array, gap, f.Let(zero.Sub(gap.Right(3))))
		f.Return(one)
	})
	b.front("js_array_finalizer", func(f *function, p []expr) { f.Do(f.Call("close_gap", p[1].Low())) })
	b.front("convert_fast_array_to_array", func(f *function, p []expr) { f.Do(f.Call("close_gap", p[1])) })
	b.front("expand_fast_array", func(f *function, p []expr) {
		const firstRoom, doublingEnds = 3, 63
		realm, array, needed := p[0], p[1], p[2]
		capacity := array.Load(abi.ArrayCapacity)
		f.If(array.Load(abi.ArrayData).Not(), func() {
			f.require(needed.Below(longestArray))
			f.allocateElements(realm, array, f.most(needed, asm.Int(firstRoom)))
			f.Return(zero)
		})
		// A queue stays in its block only if that leaves enough room to pay for the move.
		f.If(f.Call("close_gap", array), func() { f.ReturnIf(needed.Add(needed.Right(2)).LtU(capacity), zero) })
		f.require(needed.Below(doublingEnds))
		f.Set(needed, f.most(needed, f.least(capacity.Left(1).Plus(1), asm.Int(doublingEnds))))
	})
	b.addResize()
}

// addResize adds the function that turns some places of a dense array into more or fewer, whose values are for its
// caller to deal with. It takes a realm, the array, the first place, and the old and the new number of places. It moves
// the shorter side.
func (b *builder) addResize() {
	b.define("resize_places", "iiiii:", func(f *function, p []expr) {
		realm, array, start, removed, added := p[0], p[1], p[2], p[3], p[4]
		count, growth := f.Let(array.Load(abi.ArrayCount)), f.Let(added.Sub(removed))
		after, data := f.Let(count.Sub(start).Sub(removed)), array.Load(abi.ArrayData)
		f.ReturnIf(growth.Not())
		f.IfElse(start.Lt(after), func() {
			gap := f.gapBefore(data)
			f.If(gap.Right(3).Lt(growth), func() {
				old, front := f.Let(data), f.Let(growth.Add(count.Right(1)))
				behind := f.least(array.Load(abi.ArrayCapacity), count.Add(count.Right(1)))
				f.allocateElements(realm, array, front.Add(behind))
				f.moveStart(array, zero, front)
				f.Copy(data, old, count.Left(3))
				f.release(f.Let(runtimeOf(realm)), f.Let(old.Sub(gap)))
				f.Set(gap, front.Left(3))
			})
			f.If(start, func() { f.Copy(data.Sub(growth.Left(3)), data, start.Left(3)) })
			f.moveStart(array, gap, f.Let(zero.Sub(growth)))
		}, func() {
			f.If(count.Add(growth).Gt(array.Load(abi.ArrayCapacity)), func() {
				f.If(f.Call("expand_fast_array", realm, array, count.Add(growth)), f.Unreachable)
			})
			f.If(after, func() { f.Copy(data.Item(start.Add(added)), data.Item(start.Add(removed)), after.Left(3)) })
		})
		f.setCount(array, count.Add(growth))
	})
}
