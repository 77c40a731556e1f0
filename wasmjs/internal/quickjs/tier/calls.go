package tier

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const (
	// dispatch takes the interpreter's place, and has its parameters.
	dispatch = "dispatch_call"
	// ownArguments takes the address of a call's arguments and its site. It takes a reference to each argument that is
	// lent, and returns a site by which all of them are to be freed.
	ownArguments = "own_arguments"
	// These take the address of some values, and a bit for each that is to gain or to lose a reference.
	retainSome, releaseSome = "retain_some", "release_some"
	// copyArguments takes where to and where from, how many are given and how many are declared.
	copyArguments = "copy_arguments"
)

var undefined = asm.Long(abi.ValueUndefined)

// call holds the parameters of the interpreter.
type call struct{ realm, function, this, newTarget, count, passed, flags expr }

// invoke writes a call of any value, and returns the variable that holds the result. It runs own before a function
// that may assign to the arguments where they lie. It runs before once in any case, and gives it the function's address
// if that is known to be an object.
func (b *builder) invoke(f *asm.Func, c call, own func(), before func(object expr)) expr {
	result := f.Var(wasm.I64)
	f.Block(func(done asm.Label) {
		f.Block(func(interpret asm.Label) {
			f.BrIf(interpret, c.function.Tag().Plus(-abi.TagObject).Or(b.Interrupting).IsNot(0))
			object := f.Let(c.function.Low())
			record, class := f.Let(object.Load(abi.FunctionRecord)), f.Let(object.Load16(abi.ObjectClass))
			f.Block(func(other asm.Label) {
				f.BrIf(other, class.IsNot(abi.ClassFunction))
				f.If(record.Is(0), func() {
					f.Set(record, RecordOf(f.Let(object.Load(abi.FunctionBody))))
					f.BrIf(interpret, record.Is(0))
					f.Store(object, abi.FunctionRecord, record)
				})
				f.BrIf(interpret, record.Load(RecordIsResting).IsNot(0))
				b.activate(f, c, object, record, result, interpret, own, before)
				f.Br(done)
			})
			f.BrIf(interpret, class.IsNot(abi.ClassBuiltIn))
			before(object)
			callBuiltIn(f, c, object, result)
			f.Br(done)
		})
		before(expr{})
		own()
		f.Set(result, f.Call(abi.Interpreter, c.realm, c.function, c.this, c.newTarget, c.count, c.passed, c.flags))
	})
	return result
}

// callBuiltIn does what js_call_c_function would, in the same room, for the two usual kinds of C function.
func callBuiltIn(f *asm.Func, c call, object, result expr) {
	const at, mostFilled = abi.BuiltInStackFrame, 2
	stackPointer := asm.Global(abi.StackPointer)
	f.Block(func(done asm.Label) {
		f.Block(func(general asm.Label) {
			kind, declared := f.Let(object.Load8(abi.BuiltInKind)), f.Let(object.Load8(abi.BuiltInLength))
			realm, frame := f.Let(object.Load(abi.BuiltInRealm)), f.Let(stackPointer.Plus(-abi.BuiltInFrameSize))
			runtime := f.Let(realm.Load(abi.ContextRuntime))
			f.BrIf(general, kind.Gt(asm.Int(abi.FunctionWithMagic)))
			f.BrIf(general, frame.Sub(declared.Left(3)).Lt(runtime.Load(abi.RuntimeStackLimit)))
			arguments, count, bottom := f.Let(c.passed), f.Let(c.count), f.Let(frame)
			f.If(count.Lt(declared), func() {
				f.BrIf(general, declared.Gt(asm.Int(mostFilled)))
				f.Set(bottom, frame.Plus(-8*mostFilled))
				f.Store(bottom, 0, asm.Select(count, c.passed.Load64(0), undefined))
				f.Store(bottom, 8, undefined)
				f.Set(arguments, bottom)
				f.Set(count, declared)
			})
			previous := f.Let(runtime.Load(abi.RuntimeFrame))
			f.Set(stackPointer, bottom)
			f.Store(frame, at+abi.FramePrevious, previous)
			f.Store(frame, at+abi.FrameFunction, c.function)
			f.Store(frame, at+abi.FrameArguments, arguments)
			f.Store16(frame, at+abi.FrameArgumentCount, count)
			f.Store8(frame, at+abi.FrameIsStrict, asm.Int(0))
			f.Store(runtime, abi.RuntimeFrame, frame.Plus(at))
			pointer, magic := f.Let(object.Load(abi.BuiltInPointer)), object.Load16(abi.BuiltInMagic)
			f.Set(result, asm.Choose(kind.IsNot(0),
				f.CallSlot("iIiii:I", pointer, realm, c.this, c.count, arguments, magic.Left(16).Shr(asm.Int(16))),
				f.CallSlot("iIii:I", pointer, realm, c.this, c.count, arguments)))
			f.Store(runtime, abi.RuntimeFrame, previous)
			f.Set(stackPointer, frame.Plus(abi.BuiltInFrameSize))
			f.Br(done)
		})
		f.Set(result, f.Call("js_call_c_function", c.realm, c.function, c.this, c.count, c.passed, c.flags))
	})
}

// activate makes a frame of the same size as the interpreter would, and runs the call. It leaves a stack overflow for
// the interpreter to report.
func (b *builder) activate(f *asm.Func, c call, object, record, result expr, overflow asm.Label, own func(),
	before func(object expr),
) {
	stackPointer := asm.Global(abi.StackPointer)
	runtime, activation := f.Let(record.Load(RecordRuntime)), f.Let(stackPointer.Plus(-ActivationSize))
	size, given := f.Let(record.Load(RecordFrameSize)), f.Let(c.count)
	bottom, locals, arguments, owned := f.Var(wasm.I32), f.Var(wasm.I32), f.Let(c.passed), f.Var(wasm.I32)
	closure := f.Let(object.Load(abi.FunctionCaptured))
	// The interpreter copies the arguments if some are missing, or if the caller says so.
	declared, copies := record.Load(RecordArgumentCount), asm.Int(0)
	if _, isKnown := c.flags.Constant(); !isKnown {
		copies = f.Let(asm.Select(c.flags.Mask(abi.CallCopyArguments), declared, asm.Int(0)))
	}
	reserve := func(copied expr) {
		if n, ok := copied.Constant(); !ok || n != 0 {
			f.Set(size, size.Item(copied))
			f.Set(given, asm.Select(copied, copied, given))
		}
		f.BrIf(overflow, activation.Sub(size).Lt(runtime.Load(abi.RuntimeStackLimit)))
		f.Set(bottom, activation.Sub(size).Mask(-16))
		f.Set(locals, bottom.Item(copied))
		f.Set(owned, locals)
		f.Set(stackPointer, bottom)
		before(object)
	}
	// A function that leaves its arguments alone borrows them, and needs a copy only to fill in the missing ones.
	f.IfElse(c.count.Ge(record.Load(RecordPlainFrom)), func() { reserve(copies) }, func() {
		copied := f.Let(asm.Select(c.count.Lt(declared), declared, copies))
		writes := f.Let(record.Load(RecordPlainFrom).Is(WritesArguments))
		reserve(copied)
		f.IfElse(copied.Is(0), own, func() {
			f.Do(f.Call(copyArguments, bottom, c.passed, c.count, copied))
			f.Set(arguments, bottom)
			f.If(writes, func() {
				f.Do(f.Call(retainValues, bottom, locals))
				f.Set(owned, bottom)
			})
		})
	})

	const at = abi.InterpreterStackFrame
	previous, frame := f.Let(runtime.Load(abi.RuntimeFrame)), f.Let(activation.Plus(at))
	references := f.Let(record.Load64(RecordReferenceCount))
	f.Store(runtime, abi.RuntimeFrame, frame)
	c.keepIn(f, activation, frame, owned)
	f.Store(activation, activationRealm, record.Load64(RecordRealm)) // The body follows it in both.
	f.Store(activation, activationCode, record.Load(RecordCode))
	f.Store(activation, ActivationStack, locals.Add(record.Load(RecordLocalsSize)))
	f.Store(activation, at+abi.FramePrevious, previous)
	f.Store(activation, at+abi.FrameFunction, c.function)
	f.Store(activation, at+abi.FrameArguments, arguments)
	f.Store(activation, at+abi.FrameLocals, locals)
	f.Store(activation, at+abi.FrameReferences, locals.Add(record.Load(RecordValuesSize)).Widen()) // No position yet.
	f.Store(activation, at+abi.FrameReferenceSize, references)
	f.Store16(activation, at+abi.FrameArgumentCount, given)
	slot, data := f.Let(record.Load(RecordSlot)), f.Let(record.Load(RecordData))
	f.If(references.Low().IsNot(0), func() { f.Do(f.Call(clearReferences, activation)) })
	f.Block(func(done asm.Label) {
		f.Block(func(unfinished asm.Label) {
			f.Block(func(uncompiled asm.Label) {
				f.BrIf(uncompiled, slot.Is(0))
				f.Set(result, f.CallSlot(CodeSignature, slot, activation, data, locals, arguments, closure,
					asm.Int(Fresh), c.this, asm.Float(0)))
				f.BrIf(unfinished, result.Is(Unfinished))
				f.If(owned.Ne(locals), func() { f.Do(f.Call(ReleaseValues, owned, locals)) })
				f.Store(runtime, abi.RuntimeFrame, previous)
				f.Br(done)
			})
			f.Do(f.Call(StartCall, activation))
		})
		f.Set(result, f.Call(run, activation, record))
	})
	f.Set(stackPointer, activation.Plus(ActivationSize))
}

// resume goes on with a generator or an async function that has a record. Its frame lies on the heap.
func (b *builder) resume(f *asm.Func, c call) {
	state, stackPointer := f.Let(c.function.Low()), asm.Global(abi.StackPointer)
	frame := f.Let(state.Plus(abi.SuspendedFrame))
	body := f.Let(frame.Load(abi.FrameFunction).Load(abi.FunctionBody))
	record := f.Let(RecordOf(body))
	f.If(record.IsNot(0).And(record.Load(RecordIsResting).Or(b.Interrupting).Not()), func() {
		activation, runtime := f.Let(stackPointer.Plus(-ActivationSize)), f.Let(record.Load(RecordRuntime))
		f.Set(stackPointer, activation)
		c.keepIn(f, activation, frame, frame.Load(abi.FrameArguments))
		f.Store(activation, ActivationStack, frame.Load(abi.FrameLocals).Add(record.Load(RecordLocalsSize)))
		top := f.Let(frame.Load(abi.FrameStackTop))
		f.Store(frame, abi.FrameStackTop, asm.Int(0)) // That tells the collector that the frame is running.
		f.Store(frame, abi.FramePrevious, runtime.Load(abi.RuntimeFrame))
		f.Store(runtime, abi.RuntimeFrame, frame)
		status := asm.Select(state.Load8(abi.SuspendedThrows), asm.Int(thrown), asm.Int(0))
		f.Return(f.Call(takeOver, activation, record, frame.Load(abi.FramePosition), top, status))
	})
	f.Return(f.Call(abi.Interpreter, c.realm, c.function, c.this, c.newTarget, c.count, c.passed, c.flags))
}

func (c call) keepIn(f *asm.Func, activation, frame, owned expr) {
	f.Store(activation, ActivationThis, c.this)
	f.Store(activation, activationNewTarget, c.newTarget)
	f.Store(activation, activationCaller, c.realm)
	f.Store(activation, activationCount, c.count)
	f.Store(activation, activationPassed, c.passed)
	f.Store(activation, ActivationFrame, frame)
	f.Store(activation, activationOwned, owned)
}

func (b *builder) addDispatcher(f *asm.Func) {
	p := f.Params
	given := call{p[0], p[1], p[2], p[3], p[4], p[5], p[6]}
	f.Block(func(resumes asm.Label) {
		f.BrIf(resumes, given.flags.Mask(abi.CallResume).IsNot(0))
		f.Return(b.invoke(f, given, func() {}, func(expr) {}))
	})
	b.resume(f, given)
}

// skipDispatcher lets the interpreter call itself for a function that has no record. It uses blocks rather than ifs,
// as the C compiler does, since the metering of the interpreter follows only those.
func (b *builder) skipDispatcher(dispatcher uint32) {
	f := b.Edit(b.indexOf(abi.Interpreter))
	body, result := f.Function.Body, f.Var(wasm.I64)
	var arguments []expr
	for _, param := range f.Params {
		arguments = append(arguments, f.Var(param.Type))
	}
	f.Function.Body = nil
	for _, in := range body {
		if in.Op != wasm.Call || in.Value != int64(dispatcher) {
			f.Emit(in)
			continue
		}
		for _, argument := range slices.Backward(arguments) {
			f.Set(argument, expr{})
		}
		f.Block(func(done asm.Label) {
			f.Block(func(other asm.Label) {
				object := objectIn(f, arguments[1], other)
				f.BrIf(other, object.Load16(abi.ObjectClass).IsNot(abi.ClassFunction))
				f.BrIf(other, object.Load(abi.FunctionBody).Load16(abi.BodyRecordHigh).IsNot(0))
				f.Set(result, f.CallIndex(f.Index, arguments...))
				f.Br(done)
			})
			f.Set(result, f.CallIndex(dispatcher, arguments...))
		})
		f.Emit(result.Code...)
	}
}

// addCall adds the helpers by which compiled code makes a call.
func (b *builder) addCall() {
	f := b.New(Call, "iiiiII:I")
	activation, position, passed, site := f.Params[0], f.Params[1], f.Params[2], f.Params[3]
	callee, this := f.Params[4], f.Params[5]
	f.Store(activation, abi.InterpreterStackFrame+abi.FramePosition, programCounter(activation, position))
	c := call{
		f.Let(activation.Load(activationRealm)), callee, this, undefined, f.Let(site.Mask(siteCountMask)), passed,
		asm.Int(0),
	}
	const takesCallee = siteCallee<<siteOwned | siteCallee<<siteLent
	own := func() { f.Set(site, f.Call(ownArguments, passed, site)) }
	// An object's count has been checked to lie within the memory, and changing it by zero is quicker than a branch.
	result := b.invoke(f, c, own, func(object expr) {
		if object.Type == 0 {
			object = f.Let(CountOf(callee))
		}
		f.Store(object, 0, object.Load(0).Add(site.Mask(takesCallee).Is(takesCallee)))
	})
	f.Block(func(threw asm.Label) {
		f.BrIf(threw, result.Is(abi.ValueException))
		f.If(site.Mask(siteCallee<<siteOwned).IsNot(0), func() { releaseCounted(f, callee) }) // It was callable.
		f.If(site.Mask(siteThis<<siteOwned).IsNot(0), func() { release(f, this) })
		const first, unrolled = siteOwned + siteArguments, 2
		f.ReturnIf(site.Mask((1<<MostArguments-1)<<first).Is(0), result)
		for i := range unrolled {
			f.If(site.Mask(1<<(first+i)).IsNot(0), func() { release(f, f.Let(passed.Load64(8*i))) })
		}
		owned := f.Let(site.Right(first).Mask(1<<MostArguments - 1<<unrolled))
		f.If(owned.IsNot(0), func() { f.Do(f.Call(releaseSome, passed, owned)) })
		f.Return(result)
	})
	taken := site.Right(siteOwned).Mask(siteCallee)
	f.Do(f.Call(retainSome, passed.Plus(-8*siteArguments), site.Right(siteLent).And(taken.Xor(asm.Int(-1)))))
	f.Store(activation, ActivationPosition, position.Plus(thrown))
	f.Return(result)

	f = b.New(CallFromHeap, "iiiiII:I")
	f.Store(f.Params[0].Load(ActivationFrame), abi.FramePosition, programCounter(f.Params[0], f.Params[1]))
	f.Return(f.Call(Call, f.Params...))
}

func (b *builder) addArgumentHelpers() {
	some := func(name string, change func(*asm.Func, expr)) {
		f := b.New(name, "ii:")
		values, bits := f.Params[0], f.Params[1]
		f.While(bits.IsNot(0), func() {
			change(f, f.Let(values.Item(bits.Apply(wasm.I32Ctz, wasm.I32)).Load64(0)))
			f.Set(bits, bits.And(bits.Plus(-1)))
		})
	}
	some(retainSome, retain)
	some(releaseSome, release)

	f := b.New(ownArguments, "ii:i")
	passed, site := f.Params[0], f.Params[1]
	lent := f.Let(site.Right(siteLent + siteArguments))
	f.If(lent.IsNot(0), func() { f.Do(f.Call(retainSome, passed, lent)) })
	all := asm.Int(1).Shl(site.Mask(siteCountMask)).Plus(-1)
	f.Return(site.Mask(1<<(siteLent+siteArguments) - 1).Or(all.Left(siteOwned + siteArguments)))

	// Writing a few slots too many is harmless: the locals come later, and the activation starts with scratch space.
	f = b.New(copyArguments, "iiii:")
	to, from, given, declared := f.Params[0], f.Params[1], f.Params[2], f.Params[3]
	f.Loop(func(again asm.Label) {
		const unrolled = 4
		for i := range unrolled {
			f.Store(to, 8*i, asm.Select(given.Gt(asm.Int(i)), from.Load64(8*i), undefined))
		}
		for _, counter := range [...]expr{given, declared} {
			f.Set(counter, counter.Plus(-unrolled))
		}
		f.Set(to, to.Plus(8*unrolled))
		f.Set(from, asm.Select(given.Gt(asm.Int(0)), from.Plus(8*unrolled), from))
		f.BrIf(again, declared.Gt(asm.Int(0)))
	})
}
