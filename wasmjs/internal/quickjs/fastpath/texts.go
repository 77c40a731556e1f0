package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// longestText bounds the strings that fast paths make, well below the engine's own limit.
const longestText = 1 << 28

// text is a flat string whose fields are in variables. Wide is 1 if its code units take 16 bits, and otherwise 0.
type text struct{ address, units, length, wide expr }

func (t text) at(index expr) expr { return t.units.Add(index.Shl(t.wide)) }

func (t text) unit(index expr) expr { return unitAt(t.at(index), t.wide) }

func (t text) value() expr { return t.address.Box(abi.TagString) }

func unitAt(address, wide expr) expr {
	if n, ok := wide.Constant(); ok {
		return [...]expr{address.Load8(0), address.Load16(0)}[n]
	}
	return address.Load16(0).And(asm.Select(wide, asm.Int(0xffff), asm.Int(0xff)))
}

func lengthOf(address expr) expr { return address.Load(abi.StringLength).Mask(1<<31 - 1) }

// formOf is zero for a string that holds its own code units and is not an atom.
func formOf(address expr) expr { return address.Load(abi.StringKind).Right(abi.StringKindShift) }

func isString(value expr) expr { return between(value.Tag(), abi.TagString, abi.TagRope) }

func (f *function) textAt(address expr) text {
	address = f.Let(address)
	word, kind := f.Let(address.Load(abi.StringLength)), f.Let(formOf(address).Mask(3))
	units := f.Let(address.Plus(abi.StringData))
	f.If(kind, func() {
		f.Set(units, address.Load(abi.StringData).Add(
			asm.Select(kind.Is(abi.StringSlice), address.Load(abi.SliceStart).Plus(abi.StringData), zero)))
	})
	return text{address, units, f.Let(word.Mask(1<<31 - 1)), f.Let(word.Right(31))}
}

// flat requires a string. A rope passes once QuickJS has flattened it, which leaves it all on the left.
func (f *function) flat(value expr) expr {
	value = f.Let(value)
	f.If(value.HasTag(abi.TagString).Not(), func() {
		f.require(value.HasTag(abi.TagRope))
		f.refuse(lengthOf(value.Low().Load(abi.RopeRight)))
		f.Set(value, value.Low().Load64(abi.RopeLeft))
		f.require(value.HasTag(abi.TagString))
	})
	return value.Low()
}

func (f *function) text(value expr) text { return f.textAt(f.flat(value)) }

// newText makes a string with room for so many units. Its caller writes them, and then calls finish.
func (f *function) newText(realm, room, wide expr) text {
	address := f.allocate(f.Let(runtimeOf(realm)), room.Shl(wide).Plus(abi.StringData+1))
	f.Store(address, abi.StringKind, asm.Long(0))
	f.Store(address, 0, one)
	return text{address, address.Plus(abi.StringData), room, wide}
}

// finish sets a string's length, and ends it with a zero byte for C.
func (f *function) finish(t text, length expr) {
	f.Store(t.address, abi.StringLength, length.Or(t.wide.Left(31)))
	f.If(t.wide.Not(), func() { f.Store8(t.units.Add(length), 0, zero) })
}

// copyUnits widens the units if it must.
func (f *function) copyUnits(to, toWide expr, from text) {
	f.IfElse(toWide.Eq(from.wide), func() { f.Copy(to, from.units, from.length.Shl(from.wide)) },
		func() { f.Do(f.Call("widen_units", to, from.units, from.length)) })
}

// lowBytes keeps fewer than eight bytes of a word.
func lowBytes(word, count expr) expr {
	return word.And(asm.Long(1).Shl(count.Left(3).Widen()).Plus(-1))
}

// firstByte is the position of the lowest byte of a word that is not zero.
func firstByte(word expr) expr { return word.Apply(wasm.I64Ctz, wasm.I64).Low().Right(3) }

func (f *function) substring(realm expr, t text, from, to expr) expr {
	return f.Call("js_sub_string", realm, t.address, from, to)
}

func (b *builder) addTexts() {
	b.define("widen_units", "iii:", func(f *function, p []expr) {
		f.each(zero, p[2], 1, func(i expr, _ label) { f.Store16(p[0].Add(i.Left(1)), 0, p[1].Add(i).Load8(0)) })
	})
	// A table owns the strings of one character.
	b.define("character_text", "ii:I", func(f *function, p []expr) {
		slot := f.Let(f.static(characters).Add(p[1].Left(2)))
		f.If(slot.Load(0).Not(), func() {
			t := f.newText(p[0], one, zero)
			f.Store8(t.units, 0, p[1])
			f.finish(t, one)
			f.Store(slot, 0, t.address)
		})
		address := f.Let(slot.Load(0))
		f.Retain(address)
		f.Return(address.Box(abi.TagString))
	})
	b.addCopyText()
	b.front("js_sub_string", func(f *function, p []expr) {
		t, count := f.textAt(p[1]), f.Let(p[3].Sub(p[2]))
		f.require(count.Plus(-1).LtU(asm.Int(abi.LongestCopied).ShrU(t.wide)).And(count.Ne(t.length)))
		f.Return(f.Call("copy_text", p[0], t.at(p[2]), count, t.wide))
	})
	// QuickJS never frees the parent of a slice that has become an atom.
	b.front("__JS_NewAtom", func(f *function, p []expr) {
		runtime, address := p[0], p[1]
		f.require(address)
		f.require(formOf(address).Is(abi.StringSlice))
		t := f.textAt(address)
		copied := f.allocate(runtime, t.length.Shl(t.wide).Plus(abi.StringData+1))
		f.Store(copied, abi.StringKind, asm.Long(0))
		f.Store(copied, 0, one)
		f.Copy(copied.Plus(abi.StringData), t.units, t.length.Shl(t.wide))
		f.finish(text{copied, copied.Plus(abi.StringData), t.length, t.wide}, t.length)
		f.Free(runtime, f.Let(t.value()))
		f.Set(address, copied)
	})
	b.define("append_units", "iiii:", func(f *function, p []expr) {
		builder, units, count, wide := p[0], p[1], p[2], p[3]
		f.ReturnIf(count.Not())
		length := f.Let(builder.Load(abi.BuilderLength))
		fits := length.Add(count).Le(builder.Load(abi.BuilderRoom))
		f.If(fits.And(builder.Load(abi.BuilderIsWide).Eq(wide)), func() {
			f.Store(builder, abi.BuilderLength, length.Add(count))
			f.Copy(builder.Load(abi.BuilderString).Plus(abi.StringData).Add(length.Shl(wide)), units, count.Shl(wide))
			f.Return()
		})
		f.IfElse(wide, func() { f.Do(f.Call("string_buffer_write16", builder, units, count)) },
			func() { f.Do(f.Call("string_buffer_write8", builder, units, count)) })
	})
}

// addCopyText adds the function that makes a string of some units, in 8 bits each if they fit. A block's room after a
// string's header is a multiple of eight bytes, so whole words may be written.
func (b *builder) addCopyText() {
	b.define("copy_text", "iiii:I", func(f *function, p []expr) {
		realm, units, count, wide := p[0], p[1], p[2], p[3]
		f.If(count.Is(1), func() {
			unit := f.Let(unitAt(units, wide))
			f.ReturnIf(unit.Below(256), f.Call("character_text", realm, unit))
		})
		stayWide := f.Let(zero)
		f.If(wide, func() {
			bytes := f.Let(count.Left(1))
			last := f.Let(units.Add(bytes.Mask(-8)))
			all := f.Let(lowBytes(last.Load64(0), bytes.Mask(7)))
			f.each(units, last, 8, func(at expr, _ label) { f.Set(all, all.Or(at.Load64(0))) })
			f.Set(stayWide, all.Mask(^0x00ff00ff00ff00ff).IsNot(0))
		})
		t := f.newText(realm, count, stayWide)
		f.Block(func(copied label) {
			f.If(wide.Ne(stayWide), func() {
				f.each(zero, count, 4, func(i expr, _ label) {
					word := f.Let(units.Add(i.Left(1)).Load64(0).Mask(0x00ff00ff00ff00ff))
					f.Set(word, word.Or(word.Right(8)).Mask(0x0000ffff0000ffff))
					f.Store(t.units.Add(i), 0, word.Or(word.Right(16)).Low())
				})
				f.Br(copied)
			})
			f.If(count.Shl(wide).Below(8), func() {
				f.Store(t.address, abi.StringData, units.Load64(0))
				f.Br(copied)
			})
			f.Copy(t.units, units, count.Shl(wide))
		})
		f.finish(t, count)
		f.Return(t.value())
	})
}

// startBuilder prepares one of QuickJS's StringBuffers. It remembers a failure, which string_buffer_end then returns.
func (f *function) startBuilder(builder, realm, room expr) {
	t := f.newText(realm, room, zero)
	f.Store(t.address, abi.StringLength, zero)
	f.Store(builder, abi.BuilderFailed, zero)
	f.Store(builder, abi.BuilderRealm, realm)
	f.Store(builder, abi.BuilderString, t.address)
	f.Store(builder, abi.BuilderLength, zero)
	f.Store(builder, abi.BuilderRoom, room)
	f.Store(builder, abi.BuilderIsWide, zero)
}

func (f *function) appendPart(builder expr, t text, from, to expr) {
	f.Do(f.Call("append_units", builder, t.at(from), to.Sub(from), t.wide))
}

// appendOwned appends a flat string, and frees it.
func (f *function) appendOwned(builder, value expr) {
	t := f.textAt(value.Low())
	f.Do(f.Call("append_units", builder, t.units, t.length, t.wide))
	f.Free(runtimeOf(builder.Load(abi.BuilderRealm)), value)
}
