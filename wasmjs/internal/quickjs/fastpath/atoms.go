package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// stringAtom is the type of an atom that is not a symbol, and also what its hash starts from.
const stringAtom = 1

func atomType(address expr) expr { return address.Load(abi.StringKind).Right(abi.StringAtomShift) }

func atomText(runtime, atom expr) expr {
	return runtime.Load(abi.RuntimeAtoms).Add(atom.Left(2)).Load(0)
}

// hashOf returns the hash that a string has or would have as an atom. A plain string keeps it where an atom does, so
// whatever changes a string in place must clear those bits.
func (f *function) hashOf(address expr) expr {
	word := f.Let(address.Load(abi.StringKind))
	hash := f.Let(word.Mask(abi.StringHash))
	f.If(hash.Not().Or(word.IsNegative()), func() {
		f.Set(hash, f.Call("hash_string", address, asm.Int(stringAtom)).Mask(abi.StringHash))
		f.If(word.Right(abi.StringAtomShift).Not(), func() { f.Store(address, abi.StringKind, word.Or(hash)) })
	})
	return hash
}

// findAtom requires that a text is an atom already, and returns that without a reference. Indexes are not in the
// table. The text's address may be null.
func (f *function) findAtom(runtime expr, t text, hash expr) expr {
	bucket := hash.And(runtime.Load(abi.RuntimeAtomHashSize).Plus(-1))
	atom := f.Let(runtime.Load(abi.RuntimeAtomHash).Add(bucket.Left(2)).Load(0))
	f.forever(func(_, found label) {
		f.require(atom)
		other := f.Let(atomText(runtime, atom))
		f.If(other.Load(abi.StringKind).Eq(hash.Or(asm.Int(stringAtom<<abi.StringAtomShift))), func() {
			f.BrIf(found, other.Eq(t.address))
			f.If(lengthOf(other).Eq(t.length), func() {
				wide := other.Load(abi.StringLength).Right(31)
				f.BrIf(found, f.Call("equal_units", other.Plus(abi.StringData), wide, t.units, t.wide, t.length))
			})
		})
		f.Set(atom, other.Load(abi.StringNextAtom))
	})
	return atom
}

// atomOf requires a value to be a string that is an atom already.
func (f *function) atomOf(realm, value expr) expr {
	f.require(value.HasTag(abi.TagString))
	atom := f.Let(f.Call("existing_atom", runtimeOf(realm), value.Low()))
	f.require(atom)
	return atom
}

func (f *function) retainAtom(runtime, atom expr) {
	f.If(atom.Ge(asm.Int(abi.PredefinedAtoms)), func() { f.Retain(f.Let(atomText(runtime, atom))) })
}

func (b *builder) addAtoms() {
	b.attempt("existing_atom", "ii:i", zero, func(f *function, p []expr) {
		t := f.textAt(p[1])
		f.refuse(isDigit(t.unit(zero)))
		f.Return(f.findAtom(p[0], t, f.hashOf(t.address)))
	})
	b.front("__JS_AtomToValue", func(f *function, p []expr) {
		f.require(p[1].Gt(zero))
		address := f.Let(atomText(runtimeOf(p[0]), p[1]))
		f.require(atomType(address).Is(stringAtom))
		f.Retain(address)
		f.Return(address.Box(abi.TagString))
	})
	b.front("JS_ValueToAtomInternal", func(f *function, p []expr) {
		atom := f.atomOf(p[0], p[1])
		f.retainAtom(runtimeOf(p[0]), atom)
		f.Return(atom)
	})
}
