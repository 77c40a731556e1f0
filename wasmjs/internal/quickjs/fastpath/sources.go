package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// QuickJS gives each function a copy of its source, which includes that of the functions within it. A bundle is thus
// kept three or four times over, and that is most of its bytecode. While abi.SharedText is set, a function gets a
// reference in the place of the copy. The host keeps the whole text in a list before it loads such a function.
const (
	// A reference starts with a byte that UTF-8 never has.
	referenceMark                                  = 0xff
	referenceStart, referenceLength, referenceName = 4, 8, 12
	referenceSize                                  = 20
)

// The fields of an item of the list at abi.KeptTexts.
const (
	KeptNext  = 0
	KeptName  = 8
	KeptBytes = 16
)

func (f *function) requireReference(source expr) expr {
	source = f.Let(source)
	f.require(source)
	f.require(source.Load8(0).Is(referenceMark))
	return source
}

func (b *builder) addSources() {
	b.define("refer_to_source", "iii:i", func(f *function, p []expr) {
		start := f.Let(p[1].Sub(zero.Load(abi.SharedText)))
		f.ReturnIf(start.GeU(zero.Load(abi.SharedTextLength)), f.Call("js_strndup", p...))
		reference := f.allocate(f.Let(runtimeOf(p[0])), asm.Int(referenceSize))
		f.Store(reference, 0, asm.Int(referenceMark))
		f.Store(reference, referenceStart, start)
		f.Store(reference, referenceLength, p[2])
		f.Store(reference, referenceName, zero.Load64(abi.SharedTextName))
		f.Return(reference)
	})
	b.redirect("js_parse_function_decl2", "js_strndup", "refer_to_source")
	b.redirect("js_parse_class", "js_strndup", "refer_to_source")
	b.front("js_create_function", func(f *function, p []expr) {
		f.requireReference(p[1].Load(abi.DefinitionSource))
		f.Store(p[1], abi.DefinitionSourceLength, asm.Int(referenceSize))
	})
	b.front("js_function_toString", func(f *function, p []expr) {
		f.require(p[1].HasTag(abi.TagObject))
		class := f.Let(p[1].Low().Load16(abi.ObjectClass))
		f.require(class.Is(abi.ClassFunction).Or(class.Is(abi.ClassGeneratorFunction)).
			Or(class.Is(abi.ClassAsyncFunction)).Or(class.Is(abi.ClassAsyncGenerator)))
		reference := f.requireReference(p[1].Low().Load(abi.FunctionBody).Load(abi.BodySource))
		kept := f.Let(zero.Load(abi.KeptTexts))
		f.While(kept, func() {
			f.ReturnIf(kept.Load64(KeptName).Eq(reference.Load64(referenceName)), f.Call("JS_NewStringLen", p[0],
				kept.Plus(KeptBytes).Add(reference.Load(referenceStart)), reference.Load(referenceLength)))
			f.Set(kept, kept.Load(KeptNext))
		})
	})
}
