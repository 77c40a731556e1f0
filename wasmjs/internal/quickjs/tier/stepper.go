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

// An observer takes an activation, the feedback, the instruction's address and the top of the stack. It notes all that
// could make the instruction's compiled form leave, so that compiling again always learns from an exit.
const observerSignature = "iiii:"

type observer struct {
	*asm.Func
	activation, feedback, pc, top expr
}

func (b *builder) newObserver(name string) observer {
	f := b.New(name, observerSignature)
	return observer{f, f.Params[0], f.Params[1], f.Params[2], f.Params[3]}
}

// operand returns the nth value from the top of the stack, counting from 1.
func (o observer) operand(nth int) expr { return o.Let(o.top.Plus(-8 * nth).Load64(0)) }

func (o observer) flagIf(field int, condition expr) {
	o.If(condition, func() { o.Store8(o.feedback, field, asm.Int(1)) })
}

func (o observer) detail(detail expr) { o.Do(o.Call("note_detail", o.feedback, detail)) }

func (o observer) old(value expr) { o.Do(o.Call("note_kind", o.feedback.Plus(feedbackOld), value)) }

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

func (b *builder) addObservers() map[abi.Op]string {
	f := b.New("note_kind", "iI:")
	f.Store8(f.Params[0], 0, f.Params[0].Load8(0).Or(kindOf(f, f.Params[1])))

	f = b.New("note_detail", "ii:")
	feedback, detail := f.Params[0], f.Params[1]
	known := f.Let(feedback.Load16(feedbackDetail))
	f.Store16(feedback, feedbackDetail, asm.Select(known.Not().Or(known.Eq(detail)), detail, asm.Int(Many)))

	observers := map[abi.Op]string{}
	add := func(name string, observe func(observer), ops ...abi.Op) {
		observe(b.newObserver(name))
		for _, op := range ops {
			observers[op] = name
		}
	}
	add("observe_get_field", observeGetField, abi.OpGetField, abi.OpGetField2)
	add("observe_put_field", observePutField, abi.OpPutField)
	add("observe_get_length", observeGetLength, abi.OpGetLength)
	add("observe_get_global", observeGetGlobal, abi.OpGetVar, abi.OpGetVarUndef)
	add("observe_get_element", observeGetElement, abi.OpGetArrayEl, abi.OpGetArrayEl2)
	add("observe_put_element", observePutElement, abi.OpPutArrayEl)
	add("observe_call", observeCall, abi.OpCallMethod, abi.OpTailCallMethod)
	add("observe_this", observeThis, abi.OpPushThis)
	return observers
}

// maxInlineIndex bounds the indexes of the properties that compiled code reads inline.
const maxInlineIndex = 1 << 10

// observeOwn notes the index of an own property whose flags are as wanted, and returns its address or zero.
func (o observer) observeOwn(value expr, mask, wanted int64) expr {
	address := o.Let(asm.Int(0))
	o.If(value.HasTag(abi.TagObject), func() {
		object := o.Let(value.Low())
		index, flags := findOwn(o.Func, object.Load(abi.ObjectShape), o.Let(o.pc.Load(1)))
		o.If(index.Plus(-1).Below(maxInlineIndex).And(flags.Mask(mask).Is(wanted)), func() {
			o.detail(index)
			o.Set(address, propertyAt(object, index))
		})
	})
	o.flagIf(feedbackIrregular, address.Not())
	return address
}

func observeGetField(o observer) {
	value := o.operand(1)
	o.ReturnIf(o.observeOwn(value, abi.PropertyKind, 0))
	o.flagIf(feedbackMissed, o.Call(findInherited, o.activation, value, o.pc.Load(1)).Not())
}

func observePutField(o observer) {
	address := o.observeOwn(o.operand(2), WritableMask, abi.PropertyWritable)
	o.If(address, func() { o.old(address.Load64(0)) })
}

func observeGetGlobal(o observer) {
	o.flagIf(feedbackMissed, o.Call(findGlobal, o.activation, o.pc.Load(1)).Not())
}

func observeGetLength(o observer) {
	value := o.operand(1)
	o.If(value.HasTag(abi.TagObject), func() { o.detail(value.Low().Load16(abi.ObjectClass)) })
	o.flagIf(feedbackMissed, o.Call(GetLength, o.activation, value, asm.Int(0)).Is(Miss))
	o.flagIf(feedbackIrregular, o.Call(hasBuiltInLength, o.activation, value).Not())
}

// observeIndex notes the class of an array that has an element at a key, and returns that element's index or -1.
func (o observer) observeIndex(value, key expr) expr {
	index := o.Let(asm.Int(-1))
	o.If(value.HasTag(abi.TagObject), func() {
		object, wanted := o.Let(value.Low()), indexIn(o.Func, key)
		class := o.Let(object.Load16(abi.ObjectClass))
		o.If(class.Is(abi.ClassArray).Or(holdsNumbers(class)).And(wanted.LtU(object.Load(abi.ArrayCount))), func() {
			o.detail(class)
			o.Set(index, wanted)
		})
	})
	o.flagIf(feedbackIrregular, index.IsNegative())
	return index
}

func observeGetElement(o observer) {
	value, key := o.operand(2), o.operand(1)
	o.observeIndex(value, key)
	o.flagIf(feedbackMissed, o.Call(GetElement, o.activation, value, key).Is(Miss))
}

func observePutElement(o observer) {
	value := o.operand(3)
	index := o.observeIndex(value, o.operand(2))
	o.ReturnIf(index.IsNegative())
	o.If(value.Low().Load16(abi.ObjectClass).Is(abi.ClassArray), func() {
		o.old(value.Low().Load(abi.ArrayData).Item(index).Load64(0))
	})
}

func observeThis(o observer) {
	o.flagIf(feedbackIrregular, o.activation.Load64(ActivationThis).HasTag(abi.TagObject).Not())
}

// observeCall also notes the receiver as Old. Compiled code does only the calls with at most two arguments inline.
func observeCall(o observer) {
	first := o.Let(o.top.Sub(o.pc.Load16(1).Plus(2).Left(3)))
	callee, detail := o.Let(first.Load64(8)), o.Let(asm.Int(Many))
	o.old(first.Load64(0))
	o.If(callee.HasTag(abi.TagObject), func() {
		magic := o.Let(callee.Low().Load16(abi.BuiltInMagic))
		o.If(callee.Low().Load16(abi.ObjectClass).Is(abi.ClassBuiltIn).And(magic.Below(2)), func() {
			o.Set(detail, callee.Low().Load(abi.BuiltInPointer).Or(magic.Left(magicShift)))
		})
	})
	o.detail(detail)
}
