package tier

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

const (
	// atomOfKey takes an activation and a value. It returns the atom of a string or a symbol, borrowed, or else zero.
	atomOfKey = "atom_of_key"
	// numberOfAtom takes the runtime and the address of a string that is an atom.
	numberOfAtom = "number_of_atom"
)

// AtomHints is how many atoms the table at abi.AtomHints has room for.
const AtomHints = 512

func atomType(text expr) expr { return text.Load(abi.StringKind).Right(abi.StringAtomShift) }

// IsAtom tests whether the string at an address is the only one of its text that passes this test.
func IsAtom(text asm.Expr) asm.Expr { return atomType(text).Is(abi.StringIsAtom) }

// isShort tests for a string of 1 to 16 bytes that lie within it.
func isShort(text expr) expr {
	return text.Load(abi.StringLength).Plus(-1).Below(16).And(
		text.Load(abi.StringKind).Right(abi.StringKindShift).Mask(3).Is(abi.StringInline))
}

// haveSameBytes compares two short strings of one length.
func haveSameBytes(f *asm.Func, a, b expr) expr {
	length := f.Let(a.Load(abi.StringLength))
	differ := func(offset int) expr { return a.Load64(abi.StringData + offset).Xor(b.Load64(abi.StringData + offset)) }
	// A shift counts modulo 64, so this one drops the bytes beyond the end from whichever word is the last.
	beyond := f.Let(asm.Int(0).Sub(length).Left(3).Widen())
	return asm.Select(length.Below(9), differ(0).Shl(beyond), differ(0).Or(differ(8).Shl(beyond))).Is(0)
}

func (b *builder) addNumberOfAtom() {
	f := b.New(numberOfAtom, "ii:i")
	runtime, text := f.Params[0], f.Params[1]
	f.ReturnIf(atomType(text).Is(abi.StringIsSymbol), text.Load(abi.StringNextAtom))
	bucket := text.Load(abi.StringKind).Mask(1<<abi.StringKindShift - 1).
		And(runtime.Load(abi.RuntimeAtomHashSize).Plus(-1))
	atom := f.Let(runtime.Load(abi.RuntimeAtomHash).Add(bucket.Left(2)).Load(0))
	atoms := f.Let(runtime.Load(abi.RuntimeAtoms))
	f.Loop(func(again asm.Label) {
		found := f.Let(atoms.Add(atom.Left(2)).Load(0))
		f.ReturnIf(found.Eq(text), atom)
		f.Set(atom, found.Load(abi.StringNextAtom))
		f.Br(again)
	})
	f.Unreachable()
}

// isInterned tests for a symbol, or for a string that is its own atom.
func isInterned(f *asm.Func, key expr) expr {
	is := f.Let(key.HasTag(abi.TagSymbol))
	f.If(key.HasTag(abi.TagString), func() { f.Set(is, IsAtom(key.Low())) })
	return is
}

func hintFor(text expr) expr {
	return asm.Int(0).Load(abi.AtomHints).Add(text.Right(4).Mask(AtomHints - 1).Left(2))
}

// atomIn is a call of atomOfKey, which it spares a key that is the very string of its hint.
func atomIn(f *asm.Func, activation, key expr) expr {
	text := f.Let(key.Low())
	atom := f.Let(hintFor(text).Load(0))
	f.Block(func(found asm.Label) {
		f.Block(func(search asm.Label) {
			f.BrIf(search, key.HasTag(abi.TagString).Not())
			f.BrIf(search, theRuntime.Load(abi.RuntimeAtoms).Add(atom.Left(2)).Load(0).Ne(text))
			f.BrIf(found, IsAtom(text))
		})
		f.Set(atom, f.Call(atomOfKey, activation, key))
	})
	return atom
}

// addAtomOfKey spares a string that is used as a key again and again from being hashed each time. A hint is checked
// against the string's text, so it does not matter what has been freed since it was noted.
func (b *builder) addAtomOfKey() {
	f := b.New(atomOfKey, "iI:i")
	activation, key := f.Params[0], f.Params[1]
	zero := f.Let(asm.Int(0))
	text, runtime := f.Let(key.Low()), f.Let(zero.Load(abi.TheRuntime))
	hint := f.Let(hintFor(text))
	f.If(isInterned(f, key), func() {
		atom := f.Let(f.Call(numberOfAtom, runtime, text))
		f.Store(hint, 0, atom)
		f.Return(atom)
	})
	f.ReturnIf(key.HasTag(abi.TagString).Not(), zero)
	atom := f.Let(hint.Load(0))
	f.Block(func(wrong asm.Label) {
		known := f.Let(runtime.Load(abi.RuntimeAtoms).Add(atom.Left(2)).Load(0))
		f.BrIf(wrong, known.Mask(1).IsNot(0)) // The atom is free.
		f.BrIf(wrong, known.Load(abi.StringLength).Ne(text.Load(abi.StringLength)))
		f.ReturnIf(IsAtom(known).And(isShort(known)).And(isShort(text)).And(haveSameBytes(f, known, text)), atom)
	})
	realm := f.Let(activation.Load(activationRealm))
	f.Set(atom, f.Call("JS_ValueToAtomInternal", realm, key, zero))
	f.ReturnIf(atom.Le(zero), atom)
	isLast := f.Let(atomString(activation, atom).Load(0).Is(1).And(atom.Ge(asm.Int(abi.PredefinedAtoms))))
	f.Do(f.Call("JS_FreeAtom", realm, atom))
	f.Store(hint, 0, atom)
	f.Return(asm.Select(isLast, zero, atom))
}
