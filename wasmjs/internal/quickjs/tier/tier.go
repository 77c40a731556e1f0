package tier

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

type expr = asm.Expr

// Globals are the engine's exported globals.
type Globals struct{ Fuel, Interrupting, Epoch expr }

type builder struct {
	*asm.Module
	Globals
	interpreter *wasm.Function
}

// Add adds the handlers, the stepper and the helpers, and routes every call of the interpreter through a dispatcher.
// Loop is the position of the interpreter's main loop. The module must already have the tier's imports.
func Add(m *asm.Module, interpreter *wasm.Function, loop int, globals Globals) Engine {
	b := &builder{m, globals, interpreter}
	dispatcher := b.New(dispatch, "iIIIiii:I")
	b.redirect(abi.Interpreter, dispatcher.Index)
	b.enlargeFrame()
	b.watchPrototypes()
	b.addShortcuts()
	b.addHandlers(loop)
	b.skipDispatcher(dispatcher.Index)

	b.addValueHelpers()
	b.addAtomOfKey()
	b.addPropertyHelpers()
	b.addElementHelpers()
	b.addGrowProperties()
	b.addSlotHelpers()
	b.addBuiltInHelpers()
	b.addOperatorHelpers()
	b.addConcatenate()
	b.addForOfStart()
	b.addForOfNext()

	b.addStepper()
	b.addFrameHelpers()
	b.addRunner()
	b.addHandOver()
	b.addArgumentHelpers()
	b.addDispatcher(dispatcher)
	b.addCall()
	return Engine{BuiltIns: b.builtIns()}
}

// indexOf returns the index of a function. If there is none, the module's Err says so.
func (b *builder) indexOf(name string) uint32 { return uint32(b.Call(name).Code[0].Value) }

// slotOf returns the value of a C pointer to a function.
func (b *builder) slotOf(name string) uint32 {
	return uint32(slices.Index(b.Table, b.indexOf(name)) + 1)
}

func (b *builder) redirect(name string, to uint32) {
	from := int64(b.indexOf(name))
	for _, f := range b.Functions {
		for i := range f.Body {
			if in := &f.Body[i]; in.Op == wasm.Call && in.Value == from {
				in.Value = int64(to)
			}
		}
	}
}

// enlargeFrame makes the interpreter's frame as large as an activation. A call then takes the same room in both tiers,
// so recursion ends at the same depth, and the interpreter can hand over a call where it lies.
func (b *builder) enlargeFrame() {
	body := b.interpreter.Body
	for _, in := range [...]*wasm.Instruction{&body[1], &body[len(body)-4]} {
		if in.Op != wasm.I32Const || in.Value != abi.InterpreterFrameSize {
			b.Fail("the interpreter does not take and return its frame where it did")
		}
		in.Value = ActivationSize
	}
}

func stackTop(activation, position expr) expr {
	return activation.Load(ActivationStack).Add(position.Right(depthShift - 3).Mask(MaxDepth << 3))
}

func positionOf(activation, pc, top expr) expr {
	depth := top.Sub(activation.Load(ActivationStack)).Left(depthShift - 3)
	return pc.Sub(activation.Load(activationCode)).Or(depth)
}

func programCounter(activation, position expr) expr {
	return activation.Load(activationCode).Add(position.Mask(MaxCode))
}

var theRuntime = asm.Int(0).Load(abi.TheRuntime)

// CountOf returns the address of a value's reference count. A value that has none gets a dummy, which spares a branch.
func CountOf(value asm.Expr) asm.Expr {
	return asm.Select(value.IsCounted(), value.Low(), asm.Int(abi.UncountedSlot))
}

func retain(f *asm.Func, value expr) { f.Retain(f.Let(CountOf(value))) }

func release(f *asm.Func, value expr) { f.If(value.IsCounted(), func() { releaseCounted(f, value) }) }

func releaseCounted(f *asm.Func, value expr) {
	address := f.Let(value.Low())
	count := f.Let(address.Load(0).Plus(-1))
	f.Store(address, 0, count)
	f.If(count.Le(asm.Int(0)), func() { f.Do(f.Call("js_free_value_rt", theRuntime, value)) })
}

// RecordOf returns the record of a JSFunctionBytecode, or zero.
func RecordOf(body asm.Expr) asm.Expr {
	return body.Load16(abi.BodyRecordLow).Or(body.Load16(abi.BodyRecordHigh).Left(16))
}
