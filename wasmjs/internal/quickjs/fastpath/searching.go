package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// These words have the lowest or the highest bit of each unit set.
const (
	byteOnes, byteTops = 0x0101010101010101, ^0x7f7f7f7f7f7f7f7f
	wideOnes, wideTops = 0x0001000100010001, ^0x7fff7fff7fff7fff
)

// unitsBelow marks the units of a word that are less than those of limits. Only the lowest mark is sure to be right.
func unitsBelow(word, limits, tops expr) expr {
	return word.Sub(limits).And(word.Xor(asm.Long(-1))).And(tops)
}

// holdsAt tests whether a text has another at an index, where there is room for it.
func (f *function) holdsAt(t text, index expr, part text) expr {
	return f.Call("equal_units", t.at(index), t.wide, part.units, part.wide, part.length)
}

// addSearching adds comparisons and searches that look at eight bytes at a time.
func (b *builder) addSearching() {
	b.front("memcmp", func(f *function, p []expr) {
		x, y, count := p[0], p[1], p[2]
		f.forever(func(_, _ label) {
			differences := f.Let(x.Load64(0).Xor(y.Load64(0)))
			f.If(differences.IsNot(0), func() {
				at := f.Let(firstByte(differences))
				f.Return(asm.Select(at.LtU(count), x.Add(at).Load8(0).Sub(y.Add(at).Load8(0)), zero))
			})
			f.ReturnIf(count.Below(9), zero)
			f.Set(x, x.Plus(8))
			f.Set(y, y.Plus(8))
			f.Set(count, count.Plus(-8))
		})
	})
	b.define("equal_units", "iiiii:i", func(f *function, p []expr) {
		x, xWide, y, yWide, count := p[0], p[1], p[2], p[3], p[4]
		f.If(xWide.Eq(yWide), func() {
			bytes := f.Let(count.Shl(xWide))
			f.ReturnIf(bytes.Below(8), lowBytes(x.Load64(0).Xor(y.Load64(0)), bytes).Is(0))
			f.ReturnIf(x.Eq(y), one)
			f.Return(f.Call("memcmp", x, y, bytes).Not())
		})
		f.each(zero, count, 1, func(i expr, _ label) {
			f.ReturnIf(unitAt(x.Add(i.Shl(xWide)), xWide).Ne(unitAt(y.Add(i.Shl(yWide)), yWide)), zero)
		})
		f.Return(one)
	})
	b.front("js_strict_eq2", func(f *function, p []expr) {
		x, y := p[0], p[1]
		f.ReturnIf(x.Eq(y).And(x.IsNot(abi.ValueNaN)), one)
		f.ReturnIf(x.HasTag(abi.TagObject).Or(y.HasTag(abi.TagObject)).Or(x.Or(y).HasTag(abi.TagInt)), zero)
		f.require(x.HasTag(abi.TagString).And(y.HasTag(abi.TagString)))
		f.ReturnIf(lengthOf(x.Low()).Ne(lengthOf(y.Low())), zero)
		f.Return(f.holdsAt(f.textAt(x.Low()), zero, f.textAt(y.Low())))
	})
	b.front("string_indexof_char", func(f *function, p []expr) {
		t := f.textAt(p[0])
		f.Return(f.findUnit(t, p[1], p[2], t.length))
	})
	b.front("string_indexof", func(f *function, p []expr) {
		t, part, from := f.textAt(p[0]), f.textAt(p[1]), p[2]
		f.require(part.length)
		f.find(t, part, from, func(found expr) { f.Return(found) })
	})
}

// find searches for a part that is not empty, and moves from as it goes. Finish is given the index or -1, and must not
// run off its end.
func (f *function) find(t, part text, from expr, finish func(found expr)) {
	first, end := f.Let(part.unit(zero)), f.Let(t.length.Sub(part.length).Plus(1))
	lastIndex := f.Let(part.length.Plus(-1))
	last := f.Let(part.unit(lastIndex))
	f.forever(func(_, _ label) {
		found := f.findUnit(t, first, from, end)
		f.If(found.IsNegative().Or(lastIndex.Not()), func() { finish(found) })
		f.If(t.unit(found.Add(lastIndex)).Eq(last), func() {
			f.If(f.holdsAt(t, found, part), func() { finish(found) })
		})
		f.Set(from, found.Plus(1))
	})
}

// findUnit returns the first index of a unit from one index and before another, or -1.
func (f *function) findUnit(t text, unit, from, end expr) expr {
	found := f.Let(asm.Int(-1))
	f.Block(func(done label) {
		f.BrIf(done, from.Ge(end).Or(unit.Right(8).ShrU(t.wide.Left(3))))
		ones := f.Let(asm.Select(t.wide, asm.Long(wideOnes), asm.Long(byteOnes)))
		tops := f.Let(asm.Select(t.wide, asm.Long(wideTops), asm.Long(byteTops)))
		wanted, limit := f.Let(ones.Mul(unit.Widen())), f.Let(t.at(end))
		f.each(t.at(from), limit, 8, func(at expr, _ label) {
			marks := f.Let(unitsBelow(f.Let(at.Load64(0).Xor(wanted)), ones, tops))
			f.If(marks.IsNot(0), func() {
				address := f.Let(at.Add(firstByte(marks)))
				f.Set(found, asm.Select(address.LtU(limit), address.Sub(t.units).ShrU(t.wide), found))
				f.Br(done)
			})
		})
	})
	return found
}
