package tier

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const (
	// dispatch takes the interpreter's place, and has its parameters.
	dispatch = "dispatch_call"
	run      = "run_activation"
	takeOver = "take_over"
	wantsOut = "wants_second_tier"
)

var undefined = asm.Long(abi.ValueUndefined)

// addRunner adds the function that takes a call to its end, through compiled code wherever that can be entered and
// through the stepper elsewhere.
func (b *builder) addRunner() {
	f := b.New(run, "ii:I")
	activation, record := f.Params[0], f.Params[1]
	position := activation.Load(ActivationPosition)
	f.Loop(func(again asm.Label) {
		f.If(position.Ge(asm.Int(0)), func() {
			// Only a handler can raise an interrupt.
			f.If(record.Load(RecordSlot).IsNot(0).And(b.Interrupting.Not()), func() {
				b.enterCode(f, activation, record)
				// Compiled code leaves a loop in order to refuel, which the metering of this loop then does.
				f.BrIf(again, position.Or(b.Fuel).IsNegative())
			})
			f.Do(f.Call(step, activation, record))
			f.If(record.Load(RecordBudget).IsNegative(), func() {
				f.Do(f.Call(ImportCompile, record, activation.Load(activationBody)))
			})
			f.Br(again)
		})
		f.If(position.Lt(asm.Int(Returned)), func() {
			f.Do(f.Call(unwind, activation, position))
			f.Br(again)
		})
	})
	frame, runtime := f.Let(activation.Load(ActivationFrame)), f.Let(runtimeOf(activation))
	f.IfElse(position.Ge(asm.Int(suspended)), func() {
		f.Store(frame, abi.FrameStackTop, stackTop(activation, position))
		f.Store(frame, abi.FramePosition, activation.Load(activationCode).Add(position.Mask(MaxCode)))
	}, func() { freeFrame(f, activation, frame, runtime) })
	f.Store(runtime, abi.RuntimeFrame, frame.Load(abi.FramePrevious))
	f.Return(activation.Load64(ActivationResult))
}

func (b *builder) enterCode(f *asm.Func, activation, record expr) {
	f.Do(f.CallSlot(CodeSignature, record.Load(RecordSlot), activation, record.Load(RecordData), asm.Float(0)))
}

func freeFrame(f *asm.Func, activation, frame, runtime expr) {
	f.If(frame.Load16(abi.FrameReferenceSize), func() { f.Do(f.Call("close_var_refs", runtime, frame)) })
	freeValues(f, runtime, activation.Load(activationOwned), stackTop(activation, activation.Load(ActivationPosition)))
}

func freeValues(f *asm.Func, runtime, start, end expr) {
	at, limit := f.Let(start), f.Let(end)
	f.While(at.LtU(limit), func() {
		value := f.Let(at.Load64(0))
		f.Set(at, at.Plus(8))
		f.Free(runtime, value)
	})
}

// call holds the parameters of the interpreter.
type call struct{ realm, function, this, newTarget, count, passed, flags expr }

// invoke writes a call of any value, and returns the variable that holds the result.
func (b *builder) invoke(f *asm.Func, c call) expr {
	result := f.Var(wasm.I64)
	f.Block(func(done asm.Label) {
		f.Block(func(interpret asm.Label) {
			f.BrIf(interpret, c.function.HasTag(abi.TagObject).Not().Or(b.Interrupting))
			object := f.Let(c.function.Low())
			body, class := f.Let(object.Load(abi.FunctionBody)), f.Let(object.Load16(abi.ObjectClass))
			f.If(class.Is(abi.ClassBuiltIn), func() {
				f.Set(result, f.Call("js_call_c_function", c.realm, c.function, c.this, c.count, c.passed, c.flags))
				f.Br(done)
			})
			f.BrIf(interpret, class.IsNot(abi.ClassFunction))
			record := f.Let(recordOf(body))
			f.BrIf(interpret, record.Not())
			b.activate(f, c, body, record, result, interpret)
			f.Br(done)
		})
		f.Set(result, f.Call(abi.Interpreter, c.realm, c.function, c.this, c.newTarget, c.count, c.passed, c.flags))
	})
	return result
}

// activate makes the same frame as the interpreter would, and runs the call. It leaves a stack overflow for the
// interpreter to report.
func (b *builder) activate(f *asm.Func, c call, body, record, result expr, overflow asm.Label) {
	stackPointer := asm.Global(abi.StackPointer)
	realm := f.Let(body.Load(abi.BodyRealm))
	runtime, activation := f.Let(realm.Load(abi.ContextRuntime)), f.Let(stackPointer.Plus(-ActivationSize))
	declared, localCount := f.Let(body.Load16(abi.BodyArgumentCount)), f.Let(body.Load16(abi.BodyLocalCount))
	references := f.Let(body.Load16(abi.BodyReferenceCount))
	copied := f.Let(asm.Select(c.count.Lt(declared).Or(c.flags.Mask(abi.CallCopyArguments)), declared, asm.Int(0)))
	values := f.Let(copied.Add(localCount).Add(body.Load16(abi.BodyStackSize)))
	size := f.Let(values.Left(3).Add(references.Left(2)))
	previous := f.Let(runtime.Load(abi.RuntimeFrame))
	f.BrIf(overflow, activation.Sub(size).Lt(runtime.Load(abi.RuntimeStackLimit)))
	owned := f.Let(activation.Sub(size.Plus(15).Mask(-16)))
	locals := f.Let(owned.Item(copied))
	stack, frame := f.Let(locals.Item(localCount)), activation.Plus(abi.InterpreterStackFrame)
	f.Set(stackPointer, owned)

	c.keepIn(f, activation, body, frame, owned)
	f.Store(activation, ActivationPosition, asm.Int(0))
	f.Store(activation, activationCode, body.Load(abi.BodyCode))
	f.Store(activation, ActivationStack, stack)
	f.Store(activation, activationRealm, realm)
	const at = abi.InterpreterStackFrame
	f.Store(activation, at+abi.FramePrevious, previous)
	f.Store(activation, at+abi.FrameFunction, c.function)
	f.Store(activation, at+abi.FrameArguments, asm.Select(copied, owned, c.passed))
	f.Store(activation, at+abi.FrameLocals, locals)
	f.Store(activation, at+abi.FrameReferences, owned.Item(values))
	f.Store(activation, at+abi.FramePosition, asm.Int(0))
	f.Store16(activation, at+abi.FrameReferenceSize, references)
	f.Store16(activation, at+abi.FrameArgumentCount, asm.Select(copied, declared, c.count))
	f.Store8(activation, at+abi.FrameIsStrict, body.Load8(abi.BodyFlags).Mask(abi.BodyIsStrict))
	f.Store(runtime, abi.RuntimeFrame, frame)

	next := f.Let(owned)
	f.If(copied, func() {
		from, end := f.Let(c.passed), f.Let(owned.Item(asm.Select(c.count.Lt(declared), c.count, declared)))
		f.While(next.LtU(end), func() {
			value := f.Let(from.Load64(0))
			f.Dup(value)
			f.Store(next, 0, value)
			f.Set(next, next.Plus(8))
			f.Set(from, from.Plus(8))
		})
	})
	// Writing a few slots too many is harmless: the activation starts with scratch space.
	f.While(next.LtU(stack), func() {
		const unrolled = 4
		for i := unrolled - 1; i >= 0; i-- {
			f.Store(next, 8*i, undefined)
		}
		f.Set(next, next.Plus(8*unrolled))
	})
	f.If(references, func() {
		f.Set(next, owned.Item(values))
		f.While(next.LtU(activation), func() {
			f.Store(next, 0, asm.Long(0))
			f.Set(next, next.Plus(8))
		})
	})

	f.If(record.Load(RecordSlot), func() { b.enterCode(f, activation, record) })
	f.IfElse(activation.Load(ActivationPosition).Right(statusShift).Is(Returned>>statusShift&7), func() {
		freeFrame(f, activation, f.Let(frame), runtime)
		f.Store(runtime, abi.RuntimeFrame, activation.Load(at+abi.FramePrevious))
		f.Set(result, activation.Load64(ActivationResult))
	}, func() { f.Set(result, f.Call(run, activation, record)) })
	f.Set(stackPointer, activation.Plus(ActivationSize))
}

// resume goes on with a generator or an async function that has a record. Its frame lies on the heap.
func (b *builder) resume(f *asm.Func, c call) {
	state, stackPointer := f.Let(c.function.Low()), asm.Global(abi.StackPointer)
	frame := f.Let(state.Plus(abi.SuspendedFrame))
	body := f.Let(frame.Load(abi.FrameFunction).Load(abi.FunctionBody))
	f.If(recordOf(body).IsNot(0).And(b.Interrupting.Not()), func() {
		activation, runtime := f.Let(stackPointer.Plus(-ActivationSize)), f.Let(c.realm.Load(abi.ContextRuntime))
		f.Set(stackPointer, activation)
		c.keepIn(f, activation, body, frame, frame.Load(abi.FrameArguments))
		f.Store(activation, ActivationStack, frame.Load(abi.FrameLocals).Item(body.Load16(abi.BodyLocalCount)))
		top := f.Let(frame.Load(abi.FrameStackTop))
		f.Store(frame, abi.FrameStackTop, asm.Int(0)) // That tells the collector that the frame is running.
		f.Store(frame, abi.FramePrevious, runtime.Load(abi.RuntimeFrame))
		f.Store(runtime, abi.RuntimeFrame, frame)
		status := asm.Select(state.Load8(abi.SuspendedThrows), asm.Int(thrown), asm.Int(0))
		f.Return(f.Call(takeOver, activation, frame.Load(abi.FramePosition), top, status))
	})
}

func (c call) keepIn(f *asm.Func, activation, body, frame, owned expr) {
	f.Store(activation, activationBody, body)
	f.Store(activation, ActivationThis, c.this)
	f.Store(activation, activationNewTarget, c.newTarget)
	f.Store(activation, activationCaller, c.realm)
	f.Store(activation, activationCount, c.count)
	f.Store(activation, activationPassed, c.passed)
	f.Store(activation, ActivationFrame, frame)
	f.Store(activation, activationOwned, owned)
}

func (b *builder) addCalls(dispatcher *asm.Func) {
	p := dispatcher.Params
	given := call{p[0], p[1], p[2], p[3], p[4], p[5], p[6]}
	dispatcher.If(given.flags.Mask(abi.CallResume), func() { b.resume(dispatcher, given) })
	dispatcher.Return(b.invoke(dispatcher, given))

	for below, name := range [...]string{Call, CallMethod} {
		f := b.New(name, "iii:i")
		activation, position, count := f.Params[0], f.Params[1], f.Params[2]
		realm := f.Let(activation.Load(activationRealm))
		f.Store(activation.Load(ActivationFrame), abi.FramePosition,
			activation.Load(activationCode).Add(position.Mask(MaxCode)))
		first := f.Let(stackTop(activation, position).Sub(count.Plus(below + 1).Left(3)))
		c := call{realm, f.Let(first.Load64(8 * below)), undefined, undefined, count, first.Plus(8*below + 8),
			asm.Int(0)}
		if name == CallMethod {
			c.this = f.Let(first.Load64(0))
		}
		result := b.invoke(f, c)
		f.If(result.Is(abi.ValueException), func() {
			f.Store(activation, ActivationPosition, position.Plus(thrown))
			f.Return(asm.Int(1))
		})
		freeValues(f, runtimeOf(activation), first, c.passed.Item(count))
		f.Store(first, 0, result)
		f.Return(asm.Int(0))
	}
}

// addHandOver adds the functions that the code from [HandOver] calls.
func (b *builder) addHandOver() {
	f := b.New(wantsOut, "i:i")
	body := f.Params[0]
	f.If(b.Fuel.IsNegative().Or(recordOf(body).Not()), func() { f.Do(f.Call(ImportSample, body)) })
	f.Return(recordOf(body))

	f = b.New(takeOver, "iiii:I")
	activation, pc, top, status := f.Params[0], f.Params[1], f.Params[2], f.Params[3]
	body = f.Let(activation.Load(activationBody))
	f.Store(activation, activationCode, body.Load(abi.BodyCode))
	f.Store(activation, activationRealm, body.Load(abi.BodyRealm))
	f.Store(activation, ActivationPosition, positionOf(activation, pc, top).Add(status))
	result := f.Let(f.Call(run, activation, recordOf(body)))
	f.Set(asm.Global(abi.StackPointer), activation.Plus(ActivationSize))
	f.Return(result)
}

// HandOver returns code for the interpreter to run between two opcodes. Wanted says whether the running function has a
// record, or is to get one at once. Leave refuels if it must, and then finishes the call in the second tier if it can.
func HandOver(m *asm.Module) (wanted expr, leave []wasm.Instruction) {
	local := func(index int) expr { return asm.Op(wasm.I32, wasm.With(wasm.LocalGet, index)) }
	value := func(index int) expr { return asm.Op(wasm.I64, wasm.With(wasm.LocalGet, index)) }
	body, activation := local(abi.LocalBody), local(abi.LocalCFrame)
	f := &asm.Func{Module: m, Function: &wasm.Function{}}
	f.If(f.Call(wantsOut, body), func() {
		call{
			realm: local(abi.LocalCallerRealm), this: value(abi.LocalThis), newTarget: value(abi.LocalNewTarget),
			count: local(abi.LocalArgumentCount), passed: local(abi.LocalPassed),
		}.keepIn(f, activation, body, local(abi.LocalFrame), local(abi.LocalOwned))
		f.Store(activation, ActivationStack, local(abi.LocalStack))
		f.Return(f.Call(takeOver, activation, local(abi.LocalPC), local(abi.LocalStackTop), asm.Int(0)))
	})
	return body.Load16(abi.BodyRecordHigh).Or(asm.Int(0).Load(abi.CompileEagerly)), f.Function.Body
}
