// Package fastpath gives QuickJS's built-ins quick ways through their usual cases, and removes their wrong growth
// rates.
//
// A fast path is WebAssembly, written with package asm, that takes the name and the place of one of the engine's C
// functions. It checks that its arguments are plain: a flat string, a dense array, an unchanged prototype. If not, it
// calls the original before it has done anything that a script could notice. So every error, getter and conversion is
// still the engine's own, and a fast path only has to be right for what it accepts.
package fastpath

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

type (
	expr  = asm.Expr
	label = asm.Label
)

// The fast paths keep their state in pages of their own, at these offsets. It is part of the snapshot.
const (
	// scratch serves one function at a time, which must not run JavaScript meanwhile.
	scratch       = 0
	jsonState     = 128
	matchState    = 192
	resolverShape = 256
	descriptions  = 512
	characters    = 1 << 10
	captures      = 2 << 10
	patternCache  = 4 << 10
	jsonAncestors = 7 << 10
	transitions   = 8 << 10
	registers     = 24 << 10
	backtracking  = 32 << 10
	moduleIndex   = wasm.PageSize
	pages         = 2
)

var (
	zero, one = asm.Int(0), asm.Int(1)
	undefined = asm.Long(abi.ValueUndefined)
	exception = asm.Long(abi.ValueException)
)

type builder struct {
	*asm.Module
	host    string
	fuel    expr
	page    int
	natives []Native
}

// Add adds the fast paths, and the memory that they use. Host is the module that imports come from, and fuel is the
// global that counts down.
func Add(m *asm.Module, host string, fuel asm.Expr) []Native {
	b := &builder{Module: m, host: host, fuel: fuel, page: int(m.MemoryPages) * wasm.PageSize}
	m.MemoryPages += pages
	for _, add := range []func(){
		b.addAllocation, b.addTexts, b.addSearching, b.addNumbers, b.addConcatenation, b.addAtoms, b.addTransitions,
		b.addObjects, b.addArrayStorage, b.addArrayMethods, b.addProperties, b.addListing, b.addStringMethods,
		b.addMaps, b.addJSONParse, b.addJSONStringify, b.addMatching, b.addRegExpMethods, b.addReplace,
		b.addIteration, b.addArrayRanges, b.addLoading, b.addSources, b.addPromises, b.addNatives,
	} {
		add()
	}
	return b.natives
}

func (b *builder) indexOf(name string) int64 { return b.Call(name).Code[0].Value }

// function is one that is being written.
type function struct {
	*asm.Func
	page int
	// giveUp is where [function.require] leads.
	giveUp label
}

// define adds a function. Its body must not run off its end if it has a result.
func (b *builder) define(name, signature string, body func(f *function, p []expr)) {
	f := &function{Func: b.New(name, signature), page: b.page}
	if body(f, f.Params); len(asm.Signature(signature).Results) > 0 {
		f.Unreachable()
	}
}

// attempt adds a function that returns failure when a requirement does not hold.
func (b *builder) attempt(name, signature string, failure expr, body func(f *function, p []expr)) {
	b.define(name, signature, func(f *function, p []expr) {
		f.try(func() { body(f, p) })
		f.Return(failure)
	})
}

// general names the original of a function that has a fast path.
func general(name string) string { return name + "_general" }

// front puts a fast path before a function. The original runs when a requirement fails or the body runs off its end.
func (b *builder) front(name string, body func(f *function, p []expr)) {
	index, err := b.Find(name)
	if err != nil {
		b.Fail(err.Error())
		return
	}
	named := b.Functions[index]
	original := b.Add(&wasm.Function{Name: general(name), Type: named.Type, Locals: named.Locals, Body: named.Body})
	named.Locals, named.Body = nil, nil
	f := &function{Func: b.Edit(index), page: b.page}
	f.try(func() { body(f, f.Params) })
	f.Emit(b.CallIndex(original, f.Params...).Code...)
}

// redirect makes a function call another in place of callee.
func (b *builder) redirect(caller, callee, to string) {
	body, old, found := b.Functions[b.indexOf(caller)].Body, b.indexOf(callee), false
	for i, in := range body {
		if in.Op == wasm.Call && in.Value == old {
			body[i].Value, found = b.indexOf(to), true
		}
	}
	if !found {
		b.Fail(caller + " does not call " + callee)
	}
}

// try runs body until a requirement fails.
func (f *function) try(body func()) {
	outer := f.giveUp
	f.Block(func(end label) {
		f.giveUp = end
		body()
	})
	f.giveUp = outer
}

func (f *function) require(condition expr) { f.BrIf(f.giveUp, condition.Not()) }

func (f *function) refuse(condition expr) { f.BrIf(f.giveUp, condition) }

// each runs body for the addresses or numbers from start up to end. Body may skip to the next.
func (f *function) each(start, end expr, step int, body func(at expr, next label)) {
	at, limit := f.Let(start), f.Let(end)
	f.While(at.LtU(limit), func() {
		f.Block(func(next label) { body(at, next) })
		f.Set(at, at.Plus(step))
	})
}

// forever runs body until it branches to done.
func (f *function) forever(body func(again, done label)) {
	f.Block(func(done label) {
		f.Loop(func(again label) {
			body(again, done)
			f.Br(again)
		})
	})
}

// static is an address in the page of the fast paths.
func (f *function) static(offset int) expr { return asm.Int(f.page + offset) }

// onStack takes room from the C stack while body runs, which must run to its end.
func (f *function) onStack(size expr, body func(room expr)) {
	pointer := asm.Global(abi.StackPointer)
	before := f.Let(pointer)
	room := f.Let(before.Sub(size).Mask(-16))
	f.Set(pointer, room)
	body(room)
	f.Set(pointer, before)
}

// slotOf returns the value of a C pointer to a function.
func (f *function) slotOf(name string) int64 {
	return int64(slices.Index(f.Table, uint32(f.Call(name).Code[0].Value)) + 1)
}

// argument returns one of a built-in's arguments, which may be missing.
func (f *function) argument(count, arguments expr, index int) expr {
	return f.Let(asm.Select(count.Gt(asm.Int(index)), arguments.Load64(8*index), undefined))
}

// integer requires a value to be one, or else undefined, which stands for absent.
func (f *function) integer(value, absent expr) expr {
	f.require(value.HasTag(abi.TagInt).Or(value.Eq(undefined)))
	return f.Let(asm.Select(value.Eq(undefined), absent, value.Low()))
}

// object requires a value to be an object of a class, and returns its address.
func (f *function) object(value expr, class int64) expr {
	f.require(value.HasTag(abi.TagObject))
	object := f.Let(value.Low())
	f.require(object.Load16(abi.ObjectClass).Is(class))
	return object
}

func (f *function) returnCopy(value expr) {
	value = f.Let(value)
	f.Dup(value)
	f.Return(value)
}

func (f *function) least(a, b expr) expr {
	a, b = f.Let(a), f.Let(b)
	return f.Let(asm.Select(a.Lt(b), a, b))
}

func (f *function) most(a, b expr) expr {
	a, b = f.Let(a), f.Let(b)
	return f.Let(asm.Select(a.Gt(b), a, b))
}

// within clamps a position to a length.
func (f *function) within(position, length expr) expr { return f.least(f.most(position, zero), length) }

// relative is like within, but a negative position counts from the end.
func (f *function) relative(position, length expr) expr {
	return f.within(asm.Select(position.IsNegative(), position.Add(length), position), length)
}

func runtimeOf(realm expr) expr { return realm.Load(abi.ContextRuntime) }

func classAt(runtime, class expr) expr {
	return runtime.Load(abi.RuntimeClasses).Add(class.Mul(asm.Int(abi.ClassSize)))
}

func between(n expr, low, high int) expr { return n.Plus(-low).Below(int64(high - low + 1)) }

func isSurrogate(unit expr) expr { return between(unit, 0xd800, 0xdfff) }

func isDigit(unit expr) expr { return between(unit, '0', '9') }
