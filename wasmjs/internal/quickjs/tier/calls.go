package tier

import (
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
	// retainSome takes the address of some values, and a bit for each that is to gain a reference.
	retainSome = "retain_some"
	// copyArguments takes where to and where from, how many are given and how many are declared.
	copyArguments = "copy_arguments"
)

var undefined = asm.Long(abi.ValueUndefined)

// call holds the parameters of the interpreter.
type call struct{ realm, function, this, newTarget, count, passed, flags expr }

// invoke writes a call of any value, and returns the variable that holds the result. It runs own before a function
// that may assign to the arguments where they lie.
func (b *builder) invoke(f *asm.Func, c call, own func()) expr {
	result := f.Var(wasm.I64)
	f.Block(func(done asm.Label) {
		f.Block(func(interpret asm.Label) {
			f.BrIf(interpret, c.function.Tag().Plus(-abi.TagObject).Or(b.Interrupting).IsNot(0))
			object := f.Let(c.function.Low())
			body, class := f.Let(object.Load(abi.FunctionBody)), f.Let(object.Load16(abi.ObjectClass))
			f.Block(func(other asm.Label) {
				f.BrIf(other, class.IsNot(abi.ClassFunction))
				record := f.Let(RecordOf(body))
				f.BrIf(interpret, record.Is(0))
				f.BrIf(interpret, record.Load(RecordIsResting).IsNot(0))
				if own != nil {
					f.If(record.Load(RecordWritesArguments).IsNot(0), own)
				}
				b.activate(f, c, object, record, result, interpret)
				f.Br(done)
			})
			f.BrIf(interpret, class.IsNot(abi.ClassBuiltIn))
			f.Set(result, f.Call("js_call_c_function", c.realm, c.function, c.this, c.count, c.passed, c.flags))
			f.Br(done)
		})
		if own != nil {
			own()
		}
		f.Set(result, f.Call(abi.Interpreter, c.realm, c.function, c.this, c.newTarget, c.count, c.passed, c.flags))
	})
	return result
}

// activate makes a frame of the same size as the interpreter would, and runs the call. It leaves a stack overflow for
// the interpreter to report.
func (b *builder) activate(f *asm.Func, c call, object, record, result expr, overflow asm.Label) {
	stackPointer := asm.Global(abi.StackPointer)
	runtime, activation := f.Let(record.Load(RecordRuntime)), f.Let(stackPointer.Plus(-ActivationSize))
	declared := f.Let(record.Load(RecordArgumentCount))
	copied := f.Let(asm.Select(c.count.Lt(declared).Or(c.flags.Mask(abi.CallCopyArguments)), declared, asm.Int(0)))
	size := f.Let(record.Load(RecordFrameSize).Item(copied))
	f.BrIf(overflow, activation.Sub(size).Lt(runtime.Load(abi.RuntimeStackLimit)))
	bottom := f.Let(activation.Sub(size.Plus(15).Mask(-16)))
	locals, previous := f.Let(bottom.Item(copied)), f.Let(runtime.Load(abi.RuntimeFrame))
	f.Set(stackPointer, bottom)

	// A function that leaves its arguments alone borrows them, and needs a copy only to fill in the missing ones.
	owns := f.Let(asm.Select(record.Load(RecordWritesArguments), copied, asm.Int(0)))
	isCopied := f.Let(c.count.Lt(declared).Or(owns))
	arguments, frame := f.Let(asm.Select(isCopied, bottom, c.passed)), f.Let(activation.Plus(abi.InterpreterStackFrame))
	c.keepIn(f, activation, frame, asm.Select(owns, bottom, locals))
	f.Store(activation, activationRealm, record.Load64(RecordRealm)) // The body follows it in both.
	f.Store(activation, activationCode, record.Load(RecordCode))
	f.Store(activation, ActivationStack, locals.Add(record.Load(RecordLocalsSize)))
	const at = abi.InterpreterStackFrame
	f.Store(activation, at+abi.FramePrevious, previous)
	f.Store(activation, at+abi.FrameFunction, c.function)
	f.Store(activation, at+abi.FrameArguments, arguments)
	f.Store(activation, at+abi.FrameLocals, locals)
	f.Store(activation, at+abi.FrameReferences, locals.Add(record.Load(RecordValuesSize)))
	f.Store(activation, at+abi.FramePosition, asm.Int(0))
	f.Store16(activation, at+abi.FrameReferenceSize, record.Load(RecordReferenceCount))
	f.Store16(activation, at+abi.FrameArgumentCount, asm.Select(copied, declared, c.count))
	f.Store8(activation, at+abi.FrameIsStrict, record.Load(RecordIsStrict))
	f.Store(runtime, abi.RuntimeFrame, frame)
	closure := f.Let(object.Load(abi.FunctionCaptured))

	f.If(isCopied.IsNot(0), func() {
		f.Do(f.Call(copyArguments, bottom, c.passed, c.count, declared))
		f.If(owns.IsNot(0), func() { f.Do(f.Call(retainValues, bottom, locals)) })
	})
	f.If(record.Load(RecordReferenceCount).IsNot(0), func() { f.Do(f.Call(clearReferences, activation)) })
	f.Block(func(done asm.Label) {
		f.Block(func(unfinished asm.Label) {
			f.Block(func(uncompiled asm.Label) {
				slot := f.Let(record.Load(RecordSlot))
				f.BrIf(uncompiled, slot.Is(0))
				f.Set(result, f.CallSlot(CodeSignature, slot, activation, record.Load(RecordData), locals, arguments,
					closure, asm.Int(Fresh), c.this, asm.Float(0)))
				f.BrIf(unfinished, result.Is(Unfinished))
				f.If(owns.IsNot(0), func() { f.Do(f.Call(ReleaseValues, bottom, locals)) })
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
		f.Return(b.invoke(f, given, nil))
	})
	b.resume(f, given)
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
	result := b.invoke(f, c, func() { f.Set(site, f.Call(ownArguments, passed, site)) })
	f.Block(func(threw asm.Label) {
		f.BrIf(threw, result.Is(abi.ValueException))
		f.If(site.Mask(siteCallee<<siteOwned).IsNot(0), func() { release(f, callee) })
		f.If(site.Mask(siteThis<<siteOwned).IsNot(0), func() { release(f, this) })
		owned := f.Let(site.Right(siteOwned + siteArguments).Mask(1<<MostArguments - 1))
		f.If(owned.IsNot(0), func() {
			f.Loop(func(again asm.Label) {
				release(f, f.Let(passed.Item(owned.Apply(wasm.I32Ctz, wasm.I32)).Load64(0)))
				f.Set(owned, owned.And(owned.Plus(-1)))
				f.BrIf(again, owned.IsNot(0))
			})
		})
		f.Return(result)
	})
	f.Do(f.Call(retainSome, passed.Plus(-8*siteArguments), site.Right(siteLent)))
	f.Store(activation, ActivationPosition, position.Plus(thrown))
	f.Return(result)

	f = b.New(CallFromHeap, "iiiiII:I")
	f.Store(f.Params[0].Load(ActivationFrame), abi.FramePosition, programCounter(f.Params[0], f.Params[1]))
	f.Return(f.Call(Call, f.Params...))
}

func (b *builder) addArgumentHelpers() {
	f := b.New(retainSome, "ii:")
	values, bits := f.Params[0], f.Params[1]
	f.While(bits.IsNot(0), func() {
		retain(f, f.Let(values.Item(bits.Apply(wasm.I32Ctz, wasm.I32)).Load64(0)))
		f.Set(bits, bits.And(bits.Plus(-1)))
	})

	f = b.New(ownArguments, "ii:i")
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
