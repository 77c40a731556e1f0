package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// addPromises spares an await, and each new promise, most of the work on the two functions that could settle it.
func (b *builder) addPromises() {
	b.front("js_promise_resolve", resolvePlainValue)
	b.front("js_create_resolving_functions", createResolvers)
}

// resolvePlainValue makes a promise that is fulfilled from the start, if the value has no `then`.
func resolvePlainValue(f *function, p []expr) {
	realm, rejects, value := p[0], p[4], f.Let(p[3].Load64(0))
	f.require(p[1].Eq(realm.Load64(abi.ContextPromiseConstructor)).And(rejects.Not()))
	f.If(value.HasTag(abi.TagObject), func() {
		f.refuse(value.Low().Load16(abi.ObjectClass).Is(abi.ClassPromise))
		f.lacks(value.Low(), asm.Int(abi.AtomThen))
	})
	prototype := classPrototype(realm, abi.ClassPromise).Box(abi.TagObject)
	promise := f.Let(f.Call("JS_NewObjectProtoClass", realm, prototype, asm.Int(abi.ClassPromise)))
	f.ReturnIf(promise.Eq(exception), promise)
	state := f.allocate(f.Let(runtimeOf(realm)), asm.Int(abi.PromiseSize))
	f.Store(state, abi.PromiseState, asm.Int(abi.PromiseFulfilled))
	for _, list := range [...]int{abi.PromiseReactions, abi.PromiseReactions + 8} {
		f.Store(state, list, state.Plus(list))
		f.Store(state, list+abi.ListNext, state.Plus(list))
	}
	f.Store(state, abi.PromiseIsHandled, zero)
	f.Store(state, abi.PromiseResult, value)
	f.Dup(value)
	f.Store(promise.Low(), abi.ObjectOpaque, state)
	f.Return(promise)
}

// createResolvers gives the two functions the shape that QuickJS gave to the first pair.
func createResolvers(f *function, p []expr) {
	realm, pair, promise, runtime := p[0], p[1], p[2], f.Let(runtimeOf(p[0]))
	shape := f.Let(f.static(resolverShape).Load(0))
	f.If(shape.Not(), func() {
		f.ReturnIf(f.Call(general("js_create_resolving_functions"), p...), asm.Int(-1))
		f.Set(shape, pair.Load(0).Load(abi.ObjectShape))
		f.If(shape.Load8(abi.ShapeIsHashed), func() {
			f.Retain(shape)
			f.Store(f.static(resolverShape), 0, shape)
		})
		f.Return(zero)
	})
	f.require(shape.Load(abi.ShapePrototype).Eq(realm.Load(abi.ContextFunctionPrototype)))
	shared := f.allocate(runtime, asm.Int(abi.SharedResolutionSize))
	name := f.Let(atomText(runtime, asm.Int(abi.AtomEmpty)))
	f.Store(shared, 0, asm.Long(2)) // Two functions refer to it, and neither has been called.
	for i := range 2 {
		f.Retain(shape)
		made := f.Let(f.Call("JS_NewObjectFromShape", realm, shape, asm.Int(abi.ClassResolve+i), zero))
		f.If(made.Eq(exception), f.Unreachable) // Only a lack of memory could fail it.
		object, state := f.Let(made.Low()), f.allocate(runtime, asm.Int(abi.ResolverSize))
		f.Store(state, abi.ResolverPromise, promise)
		f.Store(state, abi.ResolverShared, shared)
		f.Dup(promise)
		f.Store(object, abi.ObjectOpaque, state)
		properties := f.Let(object.Load(abi.ObjectProperties))
		f.Store(properties, 0, asm.Long(1)) // These are its length and its name.
		f.Store(properties, 8, name.Box(abi.TagString))
		f.Retain(name)
		f.Store(pair, 8*i, made)
	}
	f.Return(zero)
}
