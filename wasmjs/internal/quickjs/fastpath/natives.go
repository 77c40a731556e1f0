package fastpath

import (
	"encoding/binary"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// Native is a function for the Node layer that does a small job without a call of the host, which takes half a
// microsecond. It returns undefined unless its arguments are plain. assets/node/internal/natives.ts describes each.
type Native struct {
	Name string
	// Slot is the value of a C pointer to it, and Length is how many arguments it reads.
	Slot, Length uint32
}

// longestASCII bounds the work that is lost when a text turns out not to be ASCII.
const longestASCII = 64 << 10

func (b *builder) native(name string, length int, body func(f *function, arguments []expr)) {
	b.attempt("native_"+name, "iIii:I", undefined, func(f *function, p []expr) {
		var arguments []expr
		for i := range length {
			arguments = append(arguments, f.Let(p[3].Load64(8*i)))
		}
		body(f, arguments)
	})
	b.Table = append(b.Table, uint32(b.indexOf("native_"+name)))
	b.natives = append(b.natives, Native{name, uint32(len(b.Table)), uint32(length)})
}

// bytes requires a Uint8Array, and describes it as a text. One that is detached or out of bounds is empty.
func (f *function) bytes(value expr) text {
	array := f.object(value, abi.ClassUint8Array)
	return text{array, f.Let(array.Load(abi.ArrayData)), f.Let(array.Load(abi.ArrayCount)), zero}
}

// offset requires a small whole number that is not negative. Compiled code may have left it a float.
func (f *function) offset(value expr) expr {
	f.If(value.IsFloat(), func() { f.Set(value, f.number(value.UnboxFloat())) })
	f.require(value.Below(1 << 31))
	return f.Let(value.Low())
}

// window requires a Uint8Array and the bounds of a part of it that is not empty. The end may lie beyond it.
func (f *function) window(arguments []expr) text {
	whole := f.bytes(arguments[0])
	start, end := f.offset(arguments[1]), f.least(f.offset(arguments[2]), whole.length)
	f.require(start.Lt(end))
	return text{whole.address, f.Let(whole.at(start)), f.Let(end.Sub(start)), zero}
}

func (f *function) requireMutable(array expr) {
	f.refuse(array.Load(abi.ObjectOpaque).Load(abi.ViewBuffer).Load(abi.ObjectOpaque).Load8(abi.BufferIsImmutable))
}

func (f *function) requireASCII(t text) {
	f.require(t.wide.Not().And(t.length.Below(longestASCII)))
	last := f.Let(t.units.Add(t.length.Mask(-8)))
	all := f.Let(lowBytes(last.Load64(0), t.length.Mask(7)))
	f.each(t.units, last, 8, func(at expr, _ label) { f.Set(all, all.Or(at.Load64(0))) })
	f.require(all.Mask(byteTops).Is(0))
}

func (b *builder) addNatives() {
	b.native("classOf", 1, classOf)
	b.native("viewOfBytes", 4, viewOfBytes)
	b.native("compareByRanks", 3, compareByRanks)
	b.native("readASCII", 3, func(f *function, a []expr) {
		part := f.window(a)
		f.requireASCII(part)
		f.Return(f.Call("copy_text", f.realm(), part.units, part.length, zero))
	})
	b.native("writeASCII", 4, func(f *function, a []expr) {
		part, t := f.window(a), f.text(a[3])
		f.requireMutable(part.address)
		t.length = f.least(t.length, part.length)
		f.requireASCII(t)
		f.Copy(part.units, t.units, t.length)
		f.Return(t.length.Widen())
	})
	b.native("measureASCII", 1, func(f *function, a []expr) {
		t := f.text(a[0])
		f.requireASCII(t)
		f.Return(t.length.Widen())
	})
	b.native("encodeASCII", 1, func(f *function, a []expr) {
		t := f.text(a[0])
		f.requireASCII(t)
		f.Return(f.Call("JS_NewUint8ArrayCopy", f.realm(), t.units, t.length))
	})
	b.native("compareShortBytes", 2, func(f *function, a []expr) {
		x, y := f.bytes(a[0]), f.bytes(a[1])
		shared := f.least(x.length, y.length)
		f.require(shared.Below(longestASCII))
		order := f.Let(f.Call("memcmp", x.units, y.units, shared))
		f.Set(order, asm.Select(order, order, x.length.Sub(y.length)))
		f.Return(order.Gt(zero).Sub(order.IsNegative()).Box(abi.TagInt))
	})
	b.native("findShortBytes", 3, func(f *function, a []expr) {
		const longestNeedle = 256 // A search may compare all of it at each place.
		haystack, needle := f.bytes(a[0]), f.bytes(a[1])
		f.require(between(needle.length, 1, longestNeedle))
		f.find(haystack, needle, f.offset(a[2]), func(found expr) { f.Return(found.Box(abi.TagInt)) })
	})
}

func classOf(f *function, a []expr) {
	atom := f.Let(asm.Int(abi.AtomEmpty))
	f.If(a[0].HasTag(abi.TagObject), func() {
		class := f.Let(a[0].Low().Load16(abi.ObjectClass))
		// QuickJS calls both of these Object.
		for i, name := range []string{"Module", "Proxy"} {
			f.If(class.Is([]int64{abi.ClassModule, abi.ClassProxy}[i]), func() {
				word := binary.LittleEndian.Uint64([]byte(name + "\x00\x00\x00"))
				f.Store(f.static(scratch), 0, asm.Long(int64(word)))
				f.Return(f.Call("copy_text", f.realm(), f.static(scratch), asm.Int(len(name)), zero))
			})
		}
		f.Set(atom, classAt(runtimeOf(f.realm()), class).Load(abi.ClassName))
	})
	f.returnCopy(atomText(runtimeOf(f.realm()), atom).Box(abi.TagString))
}

func viewOfBytes(f *function, a []expr) {
	part := f.window(a)
	f.require(a[3].HasTag(abi.TagObject))
	view := f.Let(part.address.Load(abi.ObjectOpaque))
	buffer := f.Let(view.Load(abi.ViewBuffer))
	made := f.Let(f.Call("JS_NewObjectProtoClass", f.realm(), a[3], asm.Int(abi.ClassUint8Array)))
	f.ReturnIf(made.Eq(exception), made)
	f.Retain(buffer)
	offset := view.Load(abi.ViewOffset).Add(a[1].Low())
	failed := f.Call("typed_array_init", f.realm(), made, buffer.Box(abi.TagObject), offset.Widen(),
		part.length.Widen(), zero)
	f.If(failed, f.Unreachable) // Only a lack of memory could fail it.
	f.Return(made)
}

// compareByRanks orders two texts by the ranks of their characters and, if those are all equal, by the first character
// that differs: the higher code comes first. It gives up at a character that has no rank.
func compareByRanks(f *function, a []expr) {
	x, y, ranks, tie := f.text(a[0]), f.text(a[1]), f.bytes(a[2]), f.Let(zero)
	// The end of a text has the rank zero. One character past the shorter text decides.
	rankAt := func(t text, index expr) (rank, unit expr) {
		rank, unit = f.Let(zero), f.Let(zero)
		f.If(index.LtU(t.length), func() {
			f.Set(unit, t.unit(index))
			f.require(unit.LtU(ranks.length))
			f.Set(rank, ranks.at(unit).Load8(0))
			f.require(rank)
		})
		return rank, unit
	}
	sign := func(n expr) expr { return n.Gt(zero).Sub(n.IsNegative()).Box(abi.TagInt) }
	f.each(zero, f.most(x.length, y.length), 1, func(i expr, _ label) {
		xRank, xUnit := rankAt(x, i)
		yRank, yUnit := rankAt(y, i)
		f.ReturnIf(xRank.Ne(yRank), sign(xRank.Sub(yRank)))
		f.Set(tie, asm.Select(tie, tie, yUnit.Sub(xUnit)))
	})
	f.Return(sign(tie))
}
