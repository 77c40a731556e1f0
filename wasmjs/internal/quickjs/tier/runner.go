package tier

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const (
	// run takes an activation and a record, and returns the call's result.
	run      = "run_activation"
	takeOver = "take_over"
	wantsOut = "wants_second_tier"
	// retainValues takes the start and the end of some values.
	retainValues = "retain_values"
	// clearReferences takes the activation of a new call, whose frame lies within it.
	clearReferences = "clear_references"
)

// addRunner adds the function that takes a call to its end, through compiled code wherever that can be entered and
// through the stepper elsewhere.
func (b *builder) addRunner() {
	f := b.New(run, "ii:I")
	activation, record := f.Params[0], f.Params[1]
	position := activation.Load(ActivationPosition)
	frame, result := f.Let(activation.Load(ActivationFrame)), f.Var(wasm.I64)
	leave := func() {
		f.Store(record.Load(RecordRuntime), abi.RuntimeFrame, frame.Load(abi.FramePrevious))
		f.Return(result)
	}
	f.Loop(func(again asm.Label) {
		f.If(position.Ge(asm.Int(0)), func() {
			// Only a handler can raise an interrupt.
			f.If(record.Load(RecordSlot).IsNot(0).And(b.Interrupting.Not()), func() {
				f.Set(result, f.CallSlot(CodeSignature, record.Load(RecordSlot), activation, record.Load(RecordData),
					frame.Load(abi.FrameLocals), frame.Load(abi.FrameArguments),
					frame.Load(abi.FrameFunction).Load(abi.FunctionCaptured), position,
					activation.Load64(ActivationThis), asm.Float(0)))
				f.If(result.IsNot(Unfinished), func() {
					f.Do(f.Call(ReleaseValues, activation.Load(activationOwned), frame.Load(abi.FrameLocals)))
					leave()
				})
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
	f.IfElse(position.Ge(asm.Int(suspended)), func() {
		f.Store(frame, abi.FrameStackTop, stackTop(activation, position))
		f.Store(frame, abi.FramePosition, programCounter(activation, position))
	}, func() {
		f.If(frame.Load16(abi.FrameReferenceSize), func() {
			f.Do(f.Call("close_var_refs", record.Load(RecordRuntime), frame))
		})
		f.Do(f.Call(ReleaseValues, activation.Load(activationOwned), stackTop(activation, position)))
	})
	f.Set(result, activation.Load64(ActivationResult))
	leave()
}

func (b *builder) addFrameHelpers() {
	each := func(name string, change func(*asm.Func, expr)) {
		f := b.New(name, "ii:")
		at, end := f.Params[0], f.Params[1]
		f.While(at.LtU(end), func() {
			const unrolled = 4
			for i := range unrolled {
				if i > 0 {
					f.ReturnIf(at.Plus(8 * i).GeU(end))
				}
				change(f, f.Let(at.Load64(8*i)))
			}
			f.Set(at, at.Plus(8*unrolled))
		})
	}
	each(retainValues, retain)
	each(ReleaseValues, release)

	// Writing a few slots too many is harmless: the activation starts with scratch space.
	fill := func(f *asm.Func, start, end, value expr, unrolled int) {
		at, limit := f.Let(start), f.Let(end)
		f.Loop(func(again asm.Label) {
			for i := range unrolled {
				f.Store(at, 8*i, value)
			}
			f.Set(at, at.Plus(8*unrolled))
			f.BrIf(again, at.LtU(limit))
		})
	}
	const frame = abi.InterpreterStackFrame
	f := b.New(clearReferences, "i:")
	fill(f, f.Params[0].Load(frame+abi.FrameReferences), f.Params[0], asm.Long(0), 4)

	f = b.New(StartCall, "i:")
	activation := f.Params[0]
	fill(f, activation.Load(frame+abi.FrameLocals), activation.Load(ActivationStack), undefined, 8)
	f.If(activation.Load16(frame+abi.FrameReferenceSize), func() { f.Do(f.Call(clearReferences, activation)) })
	f.Store(activation, ActivationPosition, asm.Int(0))
}

// addHandOver adds the functions that the code from [HandOver] calls.
func (b *builder) addHandOver() {
	f := b.New(wantsOut, "i:i")
	body := f.Params[0]
	f.If(b.Fuel.IsNegative().Or(RecordOf(body).Not()), func() { f.Do(f.Call(ImportSample, body)) })
	record := f.Let(RecordOf(body))
	f.Return(record.IsNot(0).And(record.Load(RecordIsResting).Not()))

	f = b.New(takeOver, "iiiii:I")
	activation, record, pc, top, status := f.Params[0], f.Params[1], f.Params[2], f.Params[3], f.Params[4]
	f.Store(activation, activationCode, record.Load(RecordCode))
	f.Store(activation, activationRealm, record.Load64(RecordRealm))
	f.Store(activation, ActivationPosition, positionOf(activation, pc, top).Add(status))
	result := f.Let(f.Call(run, activation, record))
	f.Set(asm.Global(abi.StackPointer), activation.Plus(ActivationSize))
	f.Return(result)
}

// HandOver returns code for the interpreter to run between two opcodes. Wanted says whether the running function has a
// record, or is to get one at once. Leave refuels if it must, and then finishes the call in the second tier if it can.
func HandOver(m *asm.Module) (wanted asm.Expr, leave []wasm.Instruction) {
	local := func(index int) expr { return asm.Op(wasm.I32, wasm.With(wasm.LocalGet, index)) }
	value := func(index int) expr { return asm.Op(wasm.I64, wasm.With(wasm.LocalGet, index)) }
	body, activation := local(abi.LocalBody), local(abi.LocalCFrame)
	f := &asm.Func{Module: m, Function: &wasm.Function{}}
	f.If(f.Call(wantsOut, body), func() {
		call{
			realm: local(abi.LocalCallerRealm), this: value(abi.LocalThis), newTarget: value(abi.LocalNewTarget),
			count: local(abi.LocalArgumentCount), passed: local(abi.LocalPassed),
		}.keepIn(f, activation, local(abi.LocalFrame), local(abi.LocalOwned))
		f.Store(activation, ActivationStack, local(abi.LocalStack))
		f.Return(f.Call(takeOver, activation, RecordOf(body), local(abi.LocalPC), local(abi.LocalStackTop), asm.Int(0)))
	})
	return body.Load16(abi.BodyRecordHigh).Or(asm.Int(0).Load(abi.CompileEagerly)), f.Function.Body
}
