package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// These tell two of the methods of typed arrays from indexOf, whose function they share.
const magicIncludes, magicLastIndexOf = -1, 1

// addArrayRanges adds the methods that copy, fill or search a stretch of elements.
func (b *builder) addArrayRanges() {
	b.front("js_array_concat", concatenateArrays)
	b.front("js_array_fill", fillArray)
	b.define("find_element", "iiI:i", findElement)
	for _, name := range []string{"js_array_indexOf", "js_array_includes"} {
		b.front(name, func(f *function, p []expr) {
			array, count := f.whole(p[1])
			wanted, from := f.argument(p[2], p[3], 0), f.relative(f.integer(f.argument(p[2], p[3], 1), zero), count)
			// The two methods agree on these values, and only an integer and a string among them have other forms.
			f.require(between(wanted.Tag(), abi.TagObject, abi.TagUndefined).Or(wanted.HasTag(abi.TagString)))
			data := f.Let(array.Load(abi.ArrayData))
			found := f.Let(f.Call("find_element", data.Item(from), data.Item(count), wanted))
			if name == "js_array_includes" {
				f.Return(found.IsNot(0).Box(abi.TagBool))
			} else {
				f.Return(asm.Select(found, found.Sub(data).Right(3), asm.Int(-1)).Box(abi.TagInt))
			}
		})
	}
	b.front("js_typed_array_indexOf", func(f *function, p []expr) {
		f.try(func() { findLastSignedByte(f, p) })
		bytes, wanted := f.bytes(p[1]), f.argument(p[2], p[3], 0)
		f.require(f.magic().IsNot(magicLastIndexOf).And(wanted.Below(256)).And(bytes.length.IsNot(0)))
		from := f.relative(f.integer(f.argument(p[2], p[3], 1), zero), bytes.length)
		found := f.findUnit(bytes, f.Let(wanted.Low()), from, bytes.length)
		f.Return(asm.Select(f.magic().Is(magicIncludes), found.Ge(zero).Box(abi.TagBool), found.Box(abi.TagInt)))
	})
	b.front("js_typed_array_set", setFromNumbers)
}

// findLastSignedByte stands in for the original, which never finds a negative byte when it searches backwards.
func findLastSignedByte(f *function, p []expr) {
	array, wanted := f.object(p[1], abi.ClassInt8Array), f.argument(p[2], p[3], 0)
	f.If(wanted.IsFloat(), func() { f.Set(wanted, f.number(wanted.UnboxFloat())) })
	f.require(f.magic().Is(magicLastIndexOf).And(wanted.HasTag(abi.TagInt)).And(between(wanted.Low(), -128, -1)))
	count, from := f.Let(array.Load(abi.ArrayCount)), f.argument(p[2], p[3], 1)
	f.If(from.IsFloat(), func() { f.Set(from, from.UnboxFloat().Apply(wasm.I32TruncSatF64S, wasm.I32).Widen()) })
	f.require(count)
	at := f.integer(from, asm.Select(p[2].Gt(one), zero, count))
	f.Set(at, f.least(asm.Select(at.IsNegative(), at.Add(count), at), count.Plus(-1)))
	f.While(at.Ge(zero), func() {
		f.ReturnIf(array.Load(abi.ArrayData).Add(at).Load8(0).Eq(wanted.Low().Mask(0xff)), at.Widen())
		f.Set(at, at.Plus(-1))
	})
	f.Return(asm.Int(-1).Box(abi.TagInt))
}

// findElement returns the address of the first value between two addresses that equals another, or zero.
func findElement(f *function, p []expr) {
	wanted := p[2]
	search := func(alsoEquals func(other, at expr)) {
		f.each(p[0], p[1], 8, func(at expr, _ label) {
			other := f.Let(at.Load64(0))
			f.ReturnIf(other.Eq(wanted), at)
			alsoEquals(other, at)
		})
		f.Return(zero)
	}
	f.If(wanted.HasTag(abi.TagInt), func() {
		float := f.Let(wanted.Low().ToFloat())
		// Any value that is not a float reads as NaN.
		search(func(other, at expr) { f.ReturnIf(other.UnboxFloat().Eq(float), at) })
	})
	f.If(wanted.HasTag(abi.TagString), func() {
		length := f.Let(lengthOf(wanted.Low()))
		search(func(other, at expr) {
			f.If(isString(other), func() {
				f.If(lengthOf(other.Low()).Eq(length), func() {
					f.ReturnIf(f.Call("js_strict_eq2", other, wanted, zero), at)
				})
			})
		})
	})
	search(func(_, _ expr) {})
}

func concatenateArrays(f *function, p []expr) {
	realm, arguments := p[0], p[3]
	first, _ := f.whole(p[1])
	f.require(f.Call("has_plain_species", realm, first))
	// visit starts one place before the arguments, which stands for the receiver.
	visit := func(onArray func(array, count expr), onOther func(value expr)) {
		f.each(zero, p[2].Plus(1), 1, func(i expr, next label) {
			value := f.Let(asm.Select(i, arguments.Item(i.Sub(i.IsNot(0))).Load64(0), p[1]))
			f.If(value.HasTag(abi.TagObject), func() {
				f.If(value.Low().Load16(abi.ObjectClass).Is(abi.ClassArray), func() {
					onArray(f.whole(value))
					f.Br(next)
				})
			})
			onOther(value)
		})
	}
	total := f.Let(zero)
	count := func(object, added expr) {
		f.lacks(object, asm.Int(abi.AtomIsConcatSpreadable))
		f.Set(total, total.Add(added))
		f.require(total.Below(longestArray))
	}
	visit(count, func(value expr) { count(asm.Select(value.HasTag(abi.TagObject), value.Low(), zero), one) })
	result := f.newArray(realm, total)
	to := f.Let(result.Load(abi.ArrayData))
	visit(func(array, count expr) {
		f.copyValues(to, array.Load(abi.ArrayData), count)
		f.Set(to, to.Item(count))
	}, func(value expr) {
		f.Dup(value)
		f.Store(to, 0, value)
		f.Set(to, to.Plus(8))
	})
	f.setCount(result, total)
	f.Return(result.Box(abi.TagObject))
}

// fillArray also takes an array with holes at its end, as `new Array(n)` has.
func fillArray(f *function, p []expr) {
	realm, array, value := p[0], f.object(p[1], abi.ClassArray), f.argument(p[2], p[3], 0)
	length, count := f.Let(array.Load(abi.ObjectProperties).Load64(0)), f.Let(array.Load(abi.ArrayCount))
	f.require(isGrowable(array).And(length.Below(longestArray)))
	f.requireNoInheritedElements(realm, array)
	start := f.relative(f.integer(f.argument(p[2], p[3], 1), zero), length.Low())
	end := f.relative(f.integer(f.argument(p[2], p[3], 2), length.Low()), length.Low())
	f.require(start.Le(count).And(start.Lt(end)))
	f.If(end.Gt(array.Load(abi.ArrayCapacity)), func() {
		f.If(f.Call("expand_fast_array", realm, array, end), f.Unreachable)
	})
	data := f.Let(array.Load(abi.ArrayData))
	f.If(value.IsCounted(), func() { f.Store(value.Low(), 0, value.Low().Load(0).Add(end.Sub(start))) })
	f.freeValues(f.Let(runtimeOf(realm)), data.Item(start), data.Item(f.least(end, count)))
	f.each(data.Item(start), data.Item(end), 8, func(at expr, _ label) { f.Store(at, 0, value) })
	f.Store(array, abi.ArrayCount, f.most(end, count))
	f.returnCopy(p[1])
}

// setFromNumbers copies an array of numbers into a typed array of integers or doubles. If it meets another value, the
// original starts again, and writes the same elements before it.
func setFromNumbers(f *function, p []expr) {
	source, count := f.whole(f.argument(p[2], p[3], 0))
	f.require(p[1].HasTag(abi.TagObject))
	target, offset := f.Let(p[1].Low()), f.integer(f.argument(p[2], p[3], 1), zero)
	class := f.Let(target.Load16(abi.ObjectClass))
	isFloat := class.Is(abi.ClassFloat64Array)
	f.require(isFloat.Or(between(class, abi.ClassInt8Array, abi.ClassUint32Array)))
	f.requireMutable(target)
	f.require(count.IsNot(0).And(offset.Ge(zero)).And(count.Le(target.Load(abi.ArrayCount).Sub(offset))))
	shift := f.Let(asm.Select(isFloat, asm.Int(3), class.Plus(-abi.ClassInt8Array).Right(1)))
	for size, store := range []func(expr, int, expr){f.Store8, f.Store16, f.Store, f.Store} {
		f.If(shift.Is(int64(size)), func() {
			from, to := f.Let(source.Load(abi.ArrayData)), f.Let(target.Load(abi.ArrayData).Add(offset.Left(size)))
			f.each(from, from.Item(count), 8, func(at expr, _ label) {
				value := f.Let(at.Load64(0))
				if isInteger := value.HasTag(abi.TagInt); size < 3 {
					f.require(isInteger)
					store(to, 0, value.Low())
				} else {
					f.require(value.IsNumber())
					store(to, 0, asm.Select(isInteger, value.Low().ToFloat(), value.UnboxFloat()).Bits())
				}
				f.Set(to, to.Plus(1<<size))
			})
		})
	}
	f.Return(undefined)
}
