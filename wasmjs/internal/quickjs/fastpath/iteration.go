package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// addIteration speeds up the built-in iterators, on which spreading, Array.from and the collections' constructors rest.
// The end of an iteration is left to the original.
func (b *builder) addIteration() {
	b.iterator("js_array_iterator_next", abi.ClassArrayIterator, func(f *function, state, index expr) {
		array, kind := f.object(f.Let(state.Load64(abi.IteratorSource)), abi.ClassArray), state.Load(abi.IteratorKind)
		f.require(index.LtU(array.Load(abi.ArrayCount)))
		f.advance(state, index)
		f.ReturnIf(kind.Is(abi.IterateKeys), index.Widen())
		item := f.Let(array.Load(abi.ArrayData).Item(index).Load64(0))
		f.Dup(item)
		f.ReturnIf(kind.Is(abi.IterateValues), item)
		f.Return(f.newPair(f.realm(), index.Widen(), item))
	})
	b.iterator("js_string_iterator_next", abi.ClassStringIterator, func(f *function, state, index expr) {
		t := f.text(state.Load64(abi.IteratorSource))
		f.require(index.LtU(t.length))
		f.refuse(isSurrogate(t.unit(index)))
		f.advance(state, index)
		f.Return(f.Call("copy_text", f.realm(), t.at(index), one, t.wide))
	})
	// Both make an array of some values. The second takes over their references.
	for _, name := range []string{"js_create_array", "JS_NewArrayFrom"} {
		b.front(name, func(f *function, p []expr) {
			realm, count, values := p[0], p[1], p[2]
			f.require(count.Below(longestArray))
			array := f.newArray(realm, count)
			if name == "js_create_array" {
				f.copyValues(array.Load(abi.ArrayData), values, count)
			} else {
				f.Copy(array.Load(abi.ArrayData), values, count.Left(3))
			}
			f.setCount(array, count)
			f.Return(array.Box(abi.TagObject))
		})
	}
}

func (b *builder) iterator(name string, class int64, body func(f *function, state, index expr)) {
	b.front(name, func(f *function, p []expr) {
		state := f.Let(f.object(p[1], class).Load(abi.ObjectOpaque))
		f.require(state)
		body(f, state, f.Let(state.Load(abi.IteratorPosition)))
	})
}

// advance moves an iterator past an index, and tells its caller that it is not done.
func (f *function) advance(state, index expr) {
	f.Store(state, abi.IteratorPosition, index.Plus(1))
	f.Store(f.Params[4], 0, zero)
}

// newPair returns an array that takes over two values.
func (f *function) newPair(realm, first, second expr) expr {
	pair := f.newArray(realm, asm.Int(2))
	data := f.Let(pair.Load(abi.ArrayData))
	f.Store(data, 8, second)
	f.Store(data, 0, first)
	f.setCount(pair, asm.Int(2))
	return pair.Box(abi.TagObject)
}
