package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// A string that keeps being appended to becomes a slice of a buffer: a hidden string with spare room. Appending to the
// slice that ends where the buffer does writes in that room, and gives a longer slice. Earlier slices never see those
// units. So appending takes constant time, as with a rope, but the result is flat and can be read at once.
const (
	// appendsField counts the concatenations that have led to a plain string. A buffer has isBuffer there.
	appendsField, isBuffer = abi.StringNextAtom, -1
	// A string moves to a buffer when it is longer than shortText and has had so many appends.
	shortText, appendsForBuffer = 128, 4
	// Beyond these lengths, a rope copies less or wastes less room.
	longestAppended, longestBuffered = 4 << 10, 8 << 20
	longestCopiedText                = 2 << 10
)

func (b *builder) addConcatenation() {
	b.addAppendToBuffer()
	b.front("JS_ConcatString", concatenate)
	// QuickJS appends in place to a string that nothing else refers to, even if that is an atom.
	b.front("JS_ConcatString2", func(f *function, p []expr) {
		left := f.Let(p[1].Low())
		f.require(left.Load(0).Is(1))
		f.If(formOf(left).Not(), func() {
			f.Store(left, abi.StringKind, zero)
			f.Br(f.giveUp)
		})
		f.Retain(left)
		result := f.Let(f.Call(general("JS_ConcatString2"), p...))
		f.Free(runtimeOf(p[0]), p[1])
		f.Return(result)
	})
	b.addJoinTexts()
	// Template literals call this too.
	b.front("js_string_concat", func(f *function, p []expr) {
		realm, result, count, arguments := p[0], p[1], p[2], p[3]
		f.require(isString(result).And(count.Gt(zero)))
		f.If(result.HasTag(abi.TagString), func() {
			joined := f.Let(f.Call("join_texts", realm, result.Low(), arguments, count, zero, asm.Int(shortText)))
			f.ReturnIf(joined.Ne(undefined), joined)
		})
		f.Dup(result)
		f.each(arguments, arguments.Item(count), 8, func(at expr, _ label) {
			part := f.Let(at.Load64(0))
			f.Dup(part)
			f.Set(result, f.Call("JS_ConcatString", realm, result, part))
			f.ReturnIf(result.Eq(exception), result)
		})
		f.Return(result)
	})
}

// concatenate has the parameters of JS_ConcatString, and owns both operands.
func concatenate(f *function, p []expr) {
	realm, runtime := p[0], f.Let(runtimeOf(p[0]))
	for _, operand := range p[1:] {
		f.If(operand.HasTag(abi.TagInt), func() { f.Set(operand, f.Call("integer_text", realm, operand.Low())) })
	}
	f.require(p[1].HasTag(abi.TagString).And(p[2].HasTag(abi.TagString)))
	left, right := f.textAt(p[1].Low()), f.textAt(p[2].Low())
	keep := func(kept, dropped expr) {
		f.Free(runtime, dropped)
		f.Return(kept)
	}
	f.If(right.length.Not(), func() { keep(p[1], p[2]) })
	f.If(left.length.Not(), func() { keep(p[2], p[1]) })
	total, wide := f.Let(left.length.Add(right.length)), f.Let(left.wide.Or(right.wide))
	f.require(right.length.Below(longestAppended).And(total.Below(longestBuffered)))
	form := f.Let(formOf(left.address))
	appends := f.Let(asm.Select(form, zero, left.address.Load(appendsField)))
	f.If(form.Not().And(left.address.Load(0).Is(1)).And(left.wide.Eq(wide)), func() {
		f.If(total.Shl(wide).Plus(abi.StringData).LtU(roomIn(left.address)), func() {
			f.copyUnits(left.at(left.length), wide, right)
			f.finish(left, total)
			f.Store(left.address, abi.StringKind, zero)
			keep(p[1], p[2])
		})
	})
	result := f.Let(undefined)
	f.If(total.Gt(asm.Int(shortText)).And(form.Is(abi.StringSlice).Or(appends.Ge(asm.Int(appendsForBuffer)))), func() {
		f.Set(result, f.Call("append_to_buffer", realm, left.address, right.address))
	})
	f.If(result.Eq(undefined), func() {
		f.require(total.Below(longestCopiedText))
		t := f.newText(realm, total, wide)
		f.copyUnits(t.units, wide, left)
		f.copyUnits(t.at(left.length), wide, right)
		f.finish(t, total)
		f.Store(t.address, appendsField, appends.Plus(1))
		f.Set(result, t.value())
	})
	f.Free(runtime, p[1])
	keep(result, p[2])
}

// addAppendToBuffer adds a function that borrows two strings. It returns undefined if the first is a slice that does
// not end a buffer.
func (b *builder) addAppendToBuffer() {
	b.attempt("append_to_buffer", "iii:I", undefined, func(f *function, p []expr) {
		realm, left, right := p[0], f.textAt(p[1]), f.textAt(p[2])
		total, wide := f.Let(left.length.Add(right.length)), f.Let(left.wide.Or(right.wide))
		buffer, start := f.Let(zero), f.Let(zero)
		f.Block(func(ready label) {
			f.If(formOf(left.address), func() {
				f.Set(buffer, left.address.Load(abi.StringData))
				f.require(buffer.Load(appendsField).Is(isBuffer))
				f.Set(start, left.address.Load(abi.SliceStart))
				f.require(start.ShrU(left.wide).Add(left.length).Eq(lengthOf(buffer)))
				fits := start.Add(total.Shl(wide)).Plus(abi.StringData).LtU(roomIn(buffer))
				f.If(fits.And(left.wide.Eq(wide)), func() {
					f.Retain(buffer)
					f.Br(ready)
				})
				// A buffer is copied only once, however many strings are made from its last slice.
				f.Store(buffer, appendsField, zero)
			})
			grown := f.newText(realm, f.Let(total.Add(total.Right(1))), wide)
			f.copyUnits(grown.units, wide, left)
			f.Store(grown.address, abi.StringLength, left.length.Or(wide.Left(31)))
			f.Store(grown.address, appendsField, asm.Int(isBuffer))
			f.Set(buffer, grown.address)
			f.Set(start, zero)
		})
		f.copyUnits(buffer.Plus(abi.StringData).Add(start).Add(left.length.Shl(wide)), wide, right)
		f.Store(buffer, abi.StringLength, buffer.Load(abi.StringLength).Add(right.length))
		slice := f.allocate(f.Let(runtimeOf(realm)), asm.Int(abi.SliceSize))
		f.Store(slice, abi.SliceStart, start)
		f.Store(slice, abi.StringData, buffer)
		f.Store(slice, abi.StringKind, asm.Long(abi.StringSlice<<abi.StringKindShift))
		f.Store(slice, abi.StringLength, total.Or(wide.Left(31)))
		f.Store(slice, 0, one)
		f.Return(slice.Box(abi.TagString))
	})
}

// addJoinTexts adds a function that joins flat strings and integers in one allocation. It takes a realm, a string to
// start with, the values and their number, a separator, and the most units to make. Either string may be null. It
// returns undefined if it cannot.
func (b *builder) addJoinTexts() {
	b.attempt("join_texts", "iiiiii:I", undefined, func(f *function, p []expr) {
		realm, head, values, separator, limit := p[0], p[1], p[2], p[4], p[5]
		end, total, wide := f.Let(values.Item(p[3])), f.Let(zero), f.Let(zero)
		visit := func(onText, onInteger func(expr)) {
			f.If(head, func() { onText(head) })
			f.each(values, end, 8, func(at expr, _ label) {
				f.If(separator.IsNot(0).And(at.Ne(values)), func() { onText(separator) })
				value := f.Let(at.Load64(0))
				f.IfElse(value.HasTag(abi.TagInt), func() { onInteger(f.Let(value.Low())) },
					func() { onText(f.Let(f.flat(value))) })
			})
		}
		visit(func(address expr) {
			f.Set(wide, wide.Or(address.Load(abi.StringLength).Right(31)))
			f.Set(total, total.Add(lengthOf(address)))
			f.require(total.LtU(limit))
		}, func(n expr) {
			f.Set(total, total.Add(f.integerLength(n)))
			f.require(total.LtU(limit))
		})
		f.require(total)
		t := f.newText(realm, total, wide)
		to := f.Let(t.units)
		visit(func(address expr) {
			part := f.textAt(address)
			f.IfElse(part.length.Is(1).And(wide.Not()), func() { f.Store8(to, 0, part.units.Load8(0)) }, func() {
				f.If(part.length, func() { f.copyUnits(to, wide, part) })
			})
			f.Set(to, to.Add(part.length.Shl(wide)))
		}, func(n expr) {
			f.Set(to, to.Add(f.integerLength(n).Shl(wide)))
			f.writeInteger(to, wide, n)
		})
		f.finish(t, total)
		f.Return(t.value())
	})
}
