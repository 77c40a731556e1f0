package tier

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// A loop over an iterator keeps three values on the stack: the iterator, its method `next`, and a catch marker.

// addForOfStart adds a helper that makes the built-in iterator over an array without searching for its methods.
func (b *builder) addForOfStart() {
	f := b.New(ForOfStart, "iii:i")
	activation, position, caches := f.Params[0], f.Params[1], f.Params[2]
	loop := f.Let(stackTop(activation, position).Plus(-8))
	f.Block(func(slow asm.Label) {
		source := f.Let(loop.Load64(0))
		f.BrIf(slow, objectIn(f, source, slow).Load16(abi.ObjectClass).IsNot(abi.ClassArray))
		const create = "js_create_array_iterator"
		method := b.builtInIn(f, f.Call(GetField, activation, source, caches), create, slow)
		kind := asm.Int(abi.IterateValues)
		f.BrIf(slow, method.Load16(abi.BuiltInMagic).Ne(kind))
		iterator := f.Let(f.Call(create, method.Load(abi.BuiltInRealm), source, asm.Int(0), asm.Int(0), kind))
		next := f.Let(f.Call(GetField, activation, iterator, caches.Plus(EntrySize)))
		f.If(next.Is(Miss), func() {
			release(f, iterator)
			f.Br(slow)
		})
		retain(f, next)
		f.Store(loop, 0, iterator)
		f.Store(loop, 8, next)
		f.Store(loop, 16, asm.Long(abi.TagCatchOffset<<32))
		release(f, source)
		f.Return(asm.Int(0))
	})
	f.Return(f.Call(Handler(abi.OpForOfStart), activation, position))
}

// addForOfNext adds a helper that steps the built-in iterator over an array's values by itself.
func (b *builder) addForOfNext() {
	f := b.New(ForOfNext, "iiii:i")
	activation, position, loop, top := f.Params[0], f.Params[1], f.Params[2], f.Params[3]
	f.Block(func(slow asm.Label) {
		b.builtInIn(f, loop.Load64(8), "js_array_iterator_next", slow)
		iterator := f.Let(loop.Load64(0))
		object := objectIn(f, iterator, slow)
		f.BrIf(slow, object.Load16(abi.ObjectClass).IsNot(abi.ClassArrayIterator))
		state := f.Let(object.Load(abi.ObjectOpaque))
		index, source := f.Let(state.Load(abi.IteratorPosition)), f.Let(state.Load64(abi.IteratorSource))
		f.BrIf(slow, state.Load(abi.IteratorKind).IsNot(abi.IterateValues))
		array := objectIn(f, source, slow)
		f.BrIf(slow, array.Load16(abi.ObjectClass).IsNot(abi.ClassArray))
		f.Block(func(ended asm.Label) {
			f.BrIf(ended, index.GeU(array.Load(abi.ArrayCount)))
			item := f.Let(array.Load(abi.ArrayData).Item(index).Load64(0))
			retain(f, item)
			f.Store(state, abi.IteratorPosition, index.Plus(1))
			f.Store(top, 8, asm.Long(abi.ValueFalse))
			f.Store(top, 0, item)
			f.Return(asm.Int(0))
		})
		denseArray(f, source, slow)
		f.Store(state, abi.IteratorSource, undefined)
		f.Store(loop, 0, undefined)
		f.Store(top, 8, asm.Long(abi.ValueTrue))
		f.Store(top, 0, undefined)
		release(f, source)
		release(f, iterator)
		f.Return(asm.Int(0))
	})
	f.Return(f.Call(Handler(abi.OpForOfNext), activation, position))
}
