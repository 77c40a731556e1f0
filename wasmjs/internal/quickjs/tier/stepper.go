package tier

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// step names the stepper. It takes an activation and a record, and runs until the call stops or jumps back, or the
// record's budget is spent.
const step = "step"

// kindOf looks up a value's tag in two constants, which have a byte for each tag.
func kindOf(f *asm.Func, value expr) expr {
	var table [2]int64
	for i := range 16 {
		table[i/8] |= int64(kindOfTag(abi.TagBigInt+i)) << (i % 8 * 8)
	}
	index := f.Let(value.Tag().Plus(-abi.TagBigInt))
	kind := asm.Select(index.Below(8), asm.Long(table[0]), asm.Long(table[1])).ShrU(index.Left(3).Widen()).Low()
	return asm.Select(index.Below(16), kind.Mask(0xff),
		asm.Select(index.Is(abi.TagShortBigInt-abi.TagBigInt), asm.Int(OtherPlain), asm.Int(Float)))
}

func (b *builder) addStepper() {
	observers := b.addObservers()
	f := b.New(step, "ii:")
	activation, record := f.Params[0], f.Params[1]
	f.Loop(func(again asm.Label) {
		position := f.Let(activation.Load(ActivationPosition))
		offset, top := f.Let(position.Mask(MaxCode)), f.Let(stackTop(activation, position))
		pc, feedback := f.Let(activation.Load(activationCode).Add(offset)),
			f.Let(record.Item(offset).Plus(RecordFeedback))
		operands := f.Let(top.Plus(-16))
		seen := kindOf(f, f.Let(operands.Load64(8))).Or(kindOf(f, f.Let(operands.Load64(0))).Left(8))
		f.Store16(feedback, feedbackTop, feedback.Load16(feedbackTop).Or(seen))
		f.Store(record, RecordBudget, record.Load(RecordBudget).Plus(-1))

		handled := f.Open(wasm.Block)
		labels := make([]asm.Label, abi.OpCount, abi.OpCount+1)
		for op := range labels {
			labels[len(labels)-1-op] = f.Open(wasm.Block)
		}
		f.Switch(pc.Load8(0), append(labels, labels[abi.OpInvalid]))
		for op := range abi.OpCount {
			f.Close()
			if name, ok := observers[op]; ok {
				f.Do(f.Call(name, activation, feedback, pc, top))
			}
			access, isAccess := bytecode.Decode([]byte{byte(op), 0, 0}, 0).Access()
			if isAccess && access.Action != bytecode.Get {
				f.Do(f.Call("note_kind", feedback.Plus(feedbackOld), variableAt(activation, pc, op, access).Load64(0)))
			}
			f.Do(f.Call(Handler(op), activation, position))
			if bytecode.IsBranch(op) {
				fell := activation.Load(ActivationPosition).Mask(MaxCode).Eq(offset.Plus(int(op.Form().Size)))
				f.Store8(feedback.Add(asm.Select(fell, asm.Int(feedbackMissed), asm.Int(feedbackIrregular))), 0,
					asm.Int(1))
			}
			if access.Action == bytecode.Update {
				f.Do(f.Call("note_kind", feedback.Plus(feedbackResult),
					variableAt(activation, pc, op, access).Load64(0)))
				f.BrIf(again, activation.Load(ActivationPosition).Ge(asm.Int(0)))
			}
			f.Br(handled)
		}
		f.Close()

		f.Set(position, activation.Load(ActivationPosition))
		f.ReturnIf(position.IsNegative())
		result := kindOf(f, f.Let(stackTop(activation, position).Plus(-8).Load64(0)))
		f.Store8(feedback, feedbackResult, feedback.Load8(feedbackResult).Or(result))
		f.BrIf(again, position.Mask(MaxCode).Gt(offset).And(record.Load(RecordBudget).Ge(asm.Int(0))))
	})
}

// variableAt returns the address of the variable that the instruction at pc works on.
func variableAt(activation, pc expr, op abi.Op, access bytecode.Access) expr {
	index := [...]expr{asm.Int(access.Index), pc.Load8(1), pc.Load16(1)}[op.Form().Size-1]
	frame := activation.Load(ActivationFrame)
	switch access.Space {
	case bytecode.Locals:
		return frame.Load(abi.FrameLocals).Item(index)
	case bytecode.Arguments:
		return frame.Load(abi.FrameArguments).Item(index)
	default:
		captured := frame.Load(abi.FrameFunction).Load(abi.FunctionCaptured)
		return captured.Add(index.Left(2)).Load(0).Load(abi.CapturedValue)
	}
}
