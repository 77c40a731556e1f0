package tier

import (
	"maps"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// An observer takes an activation, the feedback, the instruction's address and the top of the stack. It notes all that
// could make the instruction's compiled form leave, so that compiling again always learns from an exit.
const observerSignature = "iiii:"

type observer struct {
	*asm.Func
	activation, feedback, pc, top, epoch expr
}

func (b *builder) newObserver(name string) observer {
	f := b.New(name, observerSignature)
	return observer{f, f.Params[0], f.Params[1], f.Params[2], f.Params[3], b.Epoch}
}

// operand returns the nth value from the top of the stack, counting from 1.
func (o observer) operand(nth int) expr { return o.Let(o.top.Plus(-8 * nth).Load64(0)) }

func (o observer) flagIf(field int, condition expr) {
	o.If(condition, func() { o.Store8(o.feedback, field, asm.Int(1)) })
}

func (o observer) missIfPure(helper string, args ...expr) {
	o.flagIf(feedbackMissed, o.Call(helper, append([]expr{o.activation}, args...)...).Is(Miss))
}

func (o observer) detail(detail expr) { o.Do(o.Call("note_detail", o.feedback, detail)) }

func (o observer) old(value expr) { o.Do(o.Call("note_kind", o.feedback.Plus(feedbackOld), value)) }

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
	add("observe_define_field", observeDefineField, abi.OpDefineField)
	add("observe_instanceof", observeInstanceOf, abi.OpInstanceof)
	add("observe_in", func(o observer) { o.missIfPure(In, o.operand(2), o.operand(1)) }, abi.OpIn)
	add("observe_private", func(o observer) { o.missIfPure(GetPrivate, o.operand(2), o.operand(1)) },
		abi.OpGetPrivateField)
	add("observe_method", b.observeMethod, abi.OpCallMethod, abi.OpTailCallMethod)
	add("observe_call", func(o observer) { o.observeCallee(o.pc.Load16(1)) }, abi.OpCall, abi.OpTailCall)
	add("observe_short_call", func(o observer) { o.observeCallee(o.pc.Load8(0).Plus(-int(abi.OpCall0))) },
		abi.OpCall0, abi.OpCall1, abi.OpCall2, abi.OpCall3)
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
	o.missIfPure(getField, value, o.pc.Load(1), asm.Int(0))
}

func observePutField(o observer) {
	address := o.observeOwn(o.operand(2), WritableMask, abi.PropertyWritable)
	o.IfElse(address, func() { o.old(address.Load64(0)) }, func() { o.observeSlot(findSlot) })
}

func observeDefineField(o observer) { o.observeSlot(findSlotToDefine) }

func (o observer) observeSlot(find string) {
	value := o.operand(2)
	o.flagIf(feedbackMissed, asm.Choose(value.HasTag(abi.TagObject),
		o.Call(find, o.activation, value.Low(), o.pc.Load(1)).Not(), asm.Int(1)))
}

// observeInstanceOf lends the helper a cache that is never filled, in the activation's scratch space.
func observeInstanceOf(o observer) {
	cache := o.activation
	o.Store(cache, EntryShape, asm.Int(0))
	o.Store(cache, EntryEpoch, o.epoch)
	o.Store(cache, EntryAtom, asm.Int(abi.AtomHasInstance))
	o.Store16(cache, entryMisses, asm.Int(0))
	o.missIfPure(InstanceOf, o.operand(2), o.operand(1), cache)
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
	o.missIfPure(GetElement, value, key)
}

func observePutElement(o observer) {
	value := o.operand(3)
	index := o.observeIndex(value, o.operand(2))
	o.flagIf(feedbackMissed, o.Call(hasElementSlot, o.activation, value, o.operand(2)).Not())
	o.ReturnIf(index.IsNegative())
	o.If(value.Low().Load16(abi.ObjectClass).Is(abi.ClassArray), func() {
		o.old(value.Low().Load(abi.ArrayData).Item(index).Load64(0))
	})
}

func observeThis(o observer) {
	o.flagIf(feedbackIrregular, o.activation.Load64(ActivationThis).HasTag(abi.TagObject).Not())
}

// observeCallee notes which C function or leaf is called with so many arguments, and returns the detail.
func (o observer) observeCallee(count expr) expr {
	callee, detail := o.Let(o.top.Sub(count.Plus(1).Left(3)).Load64(0)), o.Let(asm.Int(Many))
	o.If(callee.HasTag(abi.TagObject), func() {
		magic := o.Let(callee.Low().Load16(abi.BuiltInMagic))
		o.If(callee.Low().Load16(abi.ObjectClass).Is(abi.ClassBuiltIn).And(magic.Below(2)), func() {
			o.Set(detail, callee.Low().Load(abi.BuiltInPointer).Or(magic.Left(magicShift)))
		})
		o.If(callee.Low().Load16(abi.ObjectClass).Is(abi.ClassFunction), func() {
			o.observeLeaf(o.Let(callee.Low().Load(abi.FunctionBody)), detail)
		})
	})
	o.detail(detail)
	return detail
}

// observeLeaf asks the host about a function at most once for each place that calls it.
func (o observer) observeLeaf(body, detail expr) {
	known := o.Let(o.feedback.Load16(feedbackDetail))
	o.If(known.Or(RecordOf(body)).Not().And(body.Load(abi.BodyCodeLength).Below(MostLeafBytes+1)), func() {
		o.Do(o.Call(ImportCallee, body))
	})
	record := o.Let(RecordOf(body))
	o.If(record.IsNot(0).And(known.IsNot(Many)), func() {
		o.Set(detail, record.Load(RecordDetail))
		o.Store(record, RecordIsResting, record.Load(RecordIsResting).Mask(^Dozing))
	})
}

// observeMethod also notes the receiver as Old, and in the flags whether the first of three arguments is a number.
func (b *builder) observeMethod(o observer) {
	count := o.Let(o.pc.Load16(1))
	receiver, detail := o.Let(o.top.Sub(count.Plus(2).Left(3)).Load64(0)), o.observeCallee(count)
	o.old(receiver)
	o.If(count.Is(3), func() {
		first := o.operand(3)
		o.flagIf(feedbackIrregular, first.HasTag(abi.TagInt).Not())
		o.flagIf(feedbackMissed, first.IsNumber().Not())
	})
	o.ReturnIf(detail.Is(Many).Or(count.GeU(asm.Int(2))))
	when := func(v Variant, observe func()) { o.If(detail.Is(int64(BuiltIn(b.slotOf(v.Name), v.Magic))), observe) }
	when(Variant{Name: BuiltInPush}, func() {
		o.flagIf(feedbackMissed, o.Call(hasPushSlot, o.activation, receiver).Not())
	})
	when(Variant{Name: BuiltInPop}, func() { o.missIfPure(LastItem, receiver) })
	byHelper := func(a, b Variant) int { return strings.Compare(PureBuiltIns[a], PureBuiltIns[b]) }
	for _, v := range slices.SortedFunc(maps.Keys(PureBuiltIns), byHelper) {
		when(v, func() { o.missIfPure(PureBuiltIns[v], receiver, o.operand(1)) })
	}
}
