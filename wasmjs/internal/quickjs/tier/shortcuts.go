package tier

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// These shortcuts serve the interpreter too, and so use nothing that the host sets up for the second tier.

// addShortcuts must come before the handlers are cut out of the interpreter.
func (b *builder) addShortcuts() {
	b.addNumberOfAtom()
	b.shortenKeys()
	b.shortenClosures()
	b.noteRecords()
	b.shortenDefinitions()
	b.spareBuiltInsTheLimit()
}

// front gives a function a new body, which can call the old one.
func (b *builder) front(name string) (f *asm.Func, original expr) {
	f = b.Edit(b.indexOf(name))
	inner := *f.Function
	inner.Name += "_in_full"
	f.Function.Locals, f.Function.Body = nil, nil
	return f, f.CallIndex(b.Add(&inner), f.Params...)
}

// shortenKeys skips the conversions of a key that is an atom already.
func (b *builder) shortenKeys() {
	f, original := b.front("JS_ValueToAtomInternal")
	realm, key := f.Params[0], f.Params[1]
	f.ReturnIf(isInterned(f, key).Not(), original)
	atom := f.Let(f.Call(numberOfAtom, realm.Load(abi.ContextRuntime), key.Low()))
	f.If(atom.Ge(asm.Int(abi.PredefinedAtoms)), func() { f.Retain(f.Let(key.Low())) })
	f.Return(atom)
}

// shortenClosures gives a new function its last shape at once, where QuickJS defines each property in turn.
func (b *builder) shortenClosures() {
	f, original := b.front("js_closure")
	realm, body := f.Params[0], f.Let(f.Params[1].Low())
	flags, name := f.Let(body.Load8(abi.BodyFlags)), f.Let(body.Load(abi.BodyName))
	f.ReturnIf(flags.Mask(abi.BodyKind).IsNot(0).Or(name.IsNegative()), original)
	hasPrototype := f.Let(flags.Mask(abi.BodyHasPrototype).IsNot(0))
	known := f.Let(hasPrototype.Left(2))
	shape := f.Let(known.Load(abi.FunctionShapes))
	f.If(shape.Is(0), func() {
		made := f.Let(original)
		f.If(made.HasTag(abi.TagObject), func() {
			f.Set(shape, made.Low().Load(abi.ObjectShape))
			f.If(shape.Load8(abi.ShapeIsHashed), func() {
				f.Retain(shape)
				f.Store(known, abi.FunctionShapes, shape)
			})
		})
		f.Return(made)
	})
	atoms := f.Let(realm.Load(abi.ContextRuntime).Load(abi.RuntimeAtoms))
	text := f.Let(atoms.Add(asm.Select(name, name, asm.Int(abi.AtomEmpty)).Left(2)).Load(0))
	prototype := realm.Load(abi.ContextPrototypes).Load(8 * abi.ClassFunction)
	f.ReturnIf(shape.Load(abi.ShapePrototype).Ne(prototype).Or(IsAtom(text).Not()), original)

	f.Retain(shape)
	made := f.Let(f.Call("JS_NewObjectFromShape", realm, shape, asm.Int(abi.ClassFunction), asm.Int(0)))
	f.If(made.HasTag(abi.TagObject).Not(), f.Unreachable) // The host ends a job rather than refuse it memory.
	object := f.Let(made.Low())
	properties := f.Let(object.Load(abi.ObjectProperties))
	f.Retain(text)
	f.Store(properties, 0, body.Load16(abi.BodyLength).Widen())
	f.Store(properties, 8, text.Box(abi.TagString))
	f.If(hasPrototype, func() {
		// The prototype is made when it is first read. Until then its slot holds the realm to make it in.
		f.Retain(realm)
		f.Store(properties, 16, realm.Widen())
		f.Store16(object, abi.ObjectFlags, object.Load16(abi.ObjectFlags).Or(asm.Int(abi.ObjectIsConstructor)))
	})
	f.Return(f.Call("js_closure2", realm, made, body, f.Params[2], f.Params[3]))
}

// noteRecords gives a new function the record of its bytecode. An older one gets it when it is next called.
func (b *builder) noteRecords() {
	f := b.Edit(b.indexOf("js_closure2"))
	body := f.Function.Body
	f.Function.Body = nil
	f.Store(f.Params[1].Low(), abi.FunctionRecord, RecordOf(f.Params[2]))
	f.Emit(body...)
}

// shortenDefinitions serves the interpreter's commonest calls of JS_DefineProperty: a new property in a literal, and a
// name for a new function.
func (b *builder) shortenDefinitions() {
	general := b.indexOf("JS_DefineProperty")
	f := b.New("define_quickly", "iIiIIIi:i")
	realm, target, atom, value, wanted := f.Params[0], f.Params[1], f.Params[2], f.Params[3], f.Params[6]
	f.Block(func(other asm.Label) {
		f.BrIf(other, target.HasTag(abi.TagObject).Not())
		object := f.Let(target.Low())
		f.BrIf(other, object.Load16(abi.ObjectFlags).Mask(abi.ObjectIsExtensible|abi.ObjectIsExotic).
			IsNot(abi.ObjectIsExtensible))
		index, flags := findOwn(f, object.Load(abi.ObjectShape), atom)
		f.If(index.Is(0), func() {
			f.BrIf(other, wanted.IsNot(abi.DefineField))
			slot := f.Let(f.Call("add_property", realm, object, atom, asm.Int(plainFlags)))
			f.ReturnIf(slot.Is(0), asm.Int(-1))
			retain(f, value)
			f.Store(slot, 0, value)
			f.Return(asm.Int(1))
		})
		f.BrIf(other, wanted.IsNot(abi.DefineName).Or(flags.IsNot(abi.PropertyConfigurable)))
		slot := f.Let(propertyAt(object, index))
		old := f.Let(slot.Load64(0))
		retain(f, value)
		f.Store(slot, 0, value)
		f.Free(realm.Load(abi.ContextRuntime), old)
		f.Return(asm.Int(1))
	})
	f.Return(f.CallIndex(general, f.Params...))
	for i, in := range b.interpreter.Body {
		if in.Op == wasm.Call && in.Value == int64(general) {
			b.interpreter.Body[i].Value = int64(f.Index)
		}
	}
}

// spareBuiltInsTheLimit lets a built-in function start a little below the stack's limit. One that JavaScript calls then
// never overflows by itself, so recursion ends at the same call whether or not compiled code does that function inline.
func (b *builder) spareBuiltInsTheLimit() {
	const spare = 512
	f := b.Functions[b.indexOf("js_call_c_function")]
	for i := 2; i < len(f.Body); i++ {
		if f.Body[i].Op == wasm.I32Load && f.Body[i-1].Op == wasm.I32Add && f.Body[i-2].Op == wasm.I32Const &&
			f.Body[i-2].Value == abi.RuntimeStackLimit {
			lower := code{wasm.With(wasm.I32Const, spare), wasm.Op(wasm.I32Sub)}
			f.Body = append(append(f.Body[:i+1:i+1], lower...), f.Body[i+1:]...)
			return
		}
	}
	b.Fail("js_call_c_function does not check the stack where it did")
}
