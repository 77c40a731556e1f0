package fastpath

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// addLoading speeds up what a package of many files or many names spends its time on.
func (b *builder) addLoading() {
	b.indexModules()
	// QuickJS lets two atoms share a bucket on average, and each one that is passed is a miss of the processor's cache.
	// A small table stays as it is, since a short job pays for each page of it that it writes to.
	b.front("JS_ResizeAtomHash", func(f *function, p []expr) {
		const smallest, largest = 1 << 15, 1 << 22
		runtime, size := p[0], p[1]
		f.require(between(size, smallest, largest))
		outcome := f.Let(f.Call(general("JS_ResizeAtomHash"), runtime, size.Left(1)))
		f.If(outcome.Not(), func() { f.Store(runtime, abi.RuntimeAtomsToResize, size.Left(1)) })
		f.Return(outcome)
	})
	// Writing bytecode clears a table as long as that of all atoms, a word at a time, for each file.
	b.front("bc_atom_to_idx", func(f *function, p []expr) {
		writer := p[0]
		index, size := f.Let(p[2].Sub(writer.Load(abi.WriterFirstAtom))), f.Let(writer.Load(abi.WriterIndexCount))
		f.require(p[2].Ge(zero).And(index.Ge(size)))
		f.refuse(f.Call("js_realloc_array", writer.Load(0), writer.Plus(abi.WriterIndexes), asm.Int(4),
			writer.Plus(abi.WriterIndexCount), index.Plus(1)))
		f.Do(asm.Op(0, wasm.Op(wasm.MemoryFill), writer.Load(abi.WriterIndexes).Add(size.Left(2)), zero,
			writer.Load(abi.WriterIndexCount).Sub(size).Left(2)))
	})
}

// indexModules spares each import a search of the list of all modules. An entry of the index is picked by a name's
// atom, and holds the first module that ever had such a name, and its realm. An empty one proves that there is none.
func (b *builder) indexModules() {
	const module, realm, entrySize = 0, 4, 8
	entryOf := func(f *function, name expr) expr {
		return f.Let(f.static(moduleIndex).Item(name.Mask(wasm.PageSize/entrySize - 1)))
	}
	b.front("js_new_module_def", func(f *function, p []expr) {
		entry, made := entryOf(f, p[1]), f.Let(f.Call(general("js_new_module_def"), p...))
		f.If(made.IsNot(0).And(entry.Load(module).Not()), func() {
			f.Store(entry, module, made)
			f.Store(entry, realm, p[0])
		})
		f.Return(made)
	})
	b.front("js_free_module_def", func(f *function, p []expr) {
		entry := entryOf(f, p[1].Load(abi.ModuleName))
		f.If(entry.Load(module).Eq(p[1]), func() { f.Store(entry, realm, zero) })
	})
	// This returns the link from which to search a realm's list for a name.
	b.define("first_module_to_try", "ii:i", func(f *function, p []expr) {
		entry, list := entryOf(f, p[1]), f.Let(p[0].Plus(abi.ContextModules))
		known := f.Let(entry.Load(module))
		f.ReturnIf(known.Not(), list)
		f.ReturnIf(entry.Load(realm).Eq(p[0]).And(known.Load(abi.ModuleName).Eq(p[1])), known.Plus(abi.ModuleLink))
		f.Return(list.Load(abi.ListNext))
	})
	resolver := b.Functions[b.indexOf("js_host_resolve_imported_module")]
	named := slices.IndexFunc(resolver.Body, func(in wasm.Instruction) bool {
		return in.Op == wasm.Call && in.Value == b.indexOf("JS_NewAtomLen")
	})
	start := slices.IndexFunc(resolver.Body, func(in wasm.Instruction) bool {
		return in.Op == wasm.I32Load && in.Value == abi.ContextModules+abi.ListNext
	})
	if named < 0 || start < named || resolver.Body[named+1].Op != wasm.LocalTee {
		b.Fail("js_host_resolve_imported_module does not search as it did")
		return
	}
	resolver.Body = slices.Replace(resolver.Body, start, start+1,
		wasm.With(wasm.LocalGet, resolver.Body[named+1].Value), wasm.With(wasm.Call, b.indexOf("first_module_to_try")))
}
