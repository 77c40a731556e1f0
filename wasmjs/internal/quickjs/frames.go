package quickjs

import (
	"encoding/binary"

	"github.com/jsandbox/jsandbox/wasmjs/internal/jsonerror"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

func (in *Instance) load16(address uint32) uint32 {
	return uint32(binary.LittleEndian.Uint16(in.view(address, 2)))
}

func (in *Instance) hasBytecode(function Value) bool {
	class := in.class(function)
	return class == abi.ClassFunction || class == abi.ClassGeneratorFunction ||
		class == abi.ClassAsyncFunction || class == abi.ClassAsyncGenerator
}

// HomeObject returns the object that a method was defined on, where the engine has kept it.
func (in *Instance) HomeObject(method Value) Value {
	if in.hasBytecode(method) {
		if home := in.load32(method.address() + abi.FunctionHome); home != 0 {
			return in.Dup(method&^Value(method.address()) | Value(home))
		}
	}
	return Undefined
}

// Frame is a call that is under way. It is valid until the host returns to the guest.
type Frame struct {
	in       *Instance
	address  uint32
	function Value
	// body is zero unless the function is written in JavaScript.
	body uint32
	// inner is the function that this one called, unless this one is the first to be asked about.
	inner Value
}

// FrameBelow returns the caller of the innermost call of a function, or so many callers further out.
func (in *Instance) FrameBelow(function Value, further int) (Frame, bool) {
	const searched = 32
	address, remaining, inner := in.load32(in.roots.Runtime+abi.RuntimeFrame), -1, Undefined
	for i := 0; i < searched && address != 0; i++ {
		running := Value(in.load64(address + abi.FrameFunction))
		switch {
		case remaining == 0:
			f := Frame{in: in, address: address, function: running, inner: inner}
			if in.hasBytecode(running) {
				f.body = in.load32(running.address() + abi.FunctionBody)
			}
			return f, true
		case remaining > 0:
			remaining, inner = remaining-1, running
		case running == function:
			remaining = further
		}
		address = in.load32(address + abi.FramePrevious)
	}
	return Frame{}, false
}

// held returns a reference to the value at an address, or undefined for the engine's own markers.
func (f Frame) held(address uint32) Value {
	v := Value(f.in.load64(address))
	if _, isNumber := v.AsNumber(); isNumber {
		return v
	}
	switch v.tag() {
	case abi.TagBigInt, abi.TagSymbol, abi.TagString, abi.TagRope, abi.TagObject, abi.TagBool, abi.TagNull,
		abi.TagShortBigInt:
		return f.in.Dup(v)
	}
	return Undefined
}

// Function returns the function that was called.
func (f Frame) Function() Value { return f.held(f.address + abi.FrameFunction) }

// Arguments returns an array of the first arguments of a built-in function, or else undefined.
func (f Frame) Arguments() Value {
	if f.in.class(f.function) != abi.ClassBuiltIn {
		return Undefined
	}
	values := make([]Value, min(f.in.load16(f.address+abi.FrameArgumentCount), maxNativeArguments))
	for i := range values {
		values[i] = f.held(f.in.load32(f.address+abi.FrameArguments) + 8*uint32(i))
	}
	return f.in.NewArray(values...)
}

// code returns the function's bytecode and the position of the last byte that was read of it.
func (f Frame) code() (code []byte, position uint32) {
	if f.body == 0 {
		return nil, 0
	}
	start := f.in.load32(f.body + abi.BodyCode)
	code, position = f.in.view(start, f.in.load32(f.body+abi.BodyCodeLength)),
		f.in.load32(f.address+abi.FramePosition)-start-1
	if position >= uint32(len(code)) {
		return nil, 0
	}
	return code, position
}

// IsThrowing reports whether the function is at a throw statement.
func (f Frame) IsThrowing() bool {
	code, position := f.code()
	return code != nil && bytecode.IsThrow(code[position])
}

// Step returns what a function written in JavaScript is doing, as the Step of
// assets/node/internal/quickjs/messages/expressions.ts, and burns fuel for the search.
func (f Frame) Step() Value {
	const fuelPerWork = 4
	code, position := f.code()
	if code == nil || len(code) > bytecode.MaxCode {
		return f.in.NewArray()
	}
	step, work := f.in.finder.Find(code, int(position))
	f.in.SetFuel(f.in.Fuel() - int32(work*fuelPerWork))
	values := []Value{f.in.NewString(step.Action)}
	slotOf := func(operand bytecode.Operand) uint32 {
		return f.in.load32(f.address+abi.FrameLocals) + 8*(f.in.load16(f.body+abi.BodyLocalCount)+uint32(operand.Slot))
	}
	// A frame's position is exact when it fails. One that called out may not have stored it, so its
	// operands are trusted only if the first is the function that is running.
	exact := f.inner == Undefined || len(step.Operands) > 0 && Value(f.in.load64(slotOf(step.Operands[0]))) == f.inner
	for _, operand := range step.Operands {
		budget := 200
		known, value := false, Undefined
		if operand.Slot >= 0 {
			slot := slotOf(operand)
			// Where the value may be gone, only a number or null can be trusted.
			if v := Value(f.in.load64(slot)); exact && !operand.Released || !v.counted() && v != Undefined &&
				v != Exception {
				known, value = true, f.held(slot)
			}
		}
		values = append(values, f.in.NewArray(f.expression(operand.Expression, &budget), Bool(known), value))
	}
	return f.in.NewArray(values...)
}

// expression returns an array of the kind, the name, the value and the operands.
func (f Frame) expression(e *bytecode.Expression, budget *int) Value {
	in, kind, name, value := f.in, string(e.Kind), Undefined, Undefined
	if *budget--; *budget < 0 {
		return in.NewArray(in.NewString(string(bytecode.Other)))
	}
	variable := func(index uint32) uint32 {
		return in.load32(in.load32(f.body+abi.BodyVariables) + abi.VariableSize*index)
	}
	var atom uint32
	switch e.Kind {
	case bytecode.Argument:
		kind, atom, value = "variable", variable(e.Index), f.held(in.load32(f.address+abi.FrameArguments)+8*e.Index)
	case bytecode.Local:
		kind, atom = "variable", variable(in.load16(f.body+abi.BodyArgumentCount)+e.Index)
		value = f.held(in.load32(f.address+abi.FrameLocals) + 8*e.Index)
	case bytecode.Captured:
		kind, atom = "variable", in.load32(in.load32(f.body+abi.BodyCaptures)+abi.CaptureSize*e.Index+abi.CaptureName)
		reference := in.load32(in.load32(f.function.address()+abi.FunctionCaptured) + 4*e.Index)
		value = f.held(in.load32(reference + abi.CapturedValue))
	case bytecode.Integer:
		kind, value = "literal", Number(float64(int32(e.Index)))
	case bytecode.Constant:
		kind, value = "literal", f.held(in.load32(f.body+abi.BodyConstants)+8*e.Index)
	case bytecode.Text:
		kind, value = "literal", in.js(cAtomToString, uint64(e.Index))
	default:
		atom = e.Index
	}
	if e.Source != "" {
		name = in.NewString(e.Source)
	} else if atom != 0 {
		name = in.js(cAtomToString, uint64(atom))
	}
	values := []Value{in.NewString(kind), name, value}
	for _, operand := range e.Operands {
		if values = append(values, f.expression(operand, budget)); *budget < 0 {
			break
		}
	}
	return in.NewArray(values...)
}

// JSONError scans a string where it lies, and burns fuel for that. It returns nil for valid JSON.
func (in *Instance) JSONError(text Value) (found *jsonerror.Error) {
	in.WithUnits(text, func(s units.String) {
		in.SetFuel(in.Fuel() - int32(len(s.Bytes)/8))
		found = jsonerror.Find(jsonerror.Units{Bytes: s.Bytes, Wide: s.Wide})
	})
	return found
}
