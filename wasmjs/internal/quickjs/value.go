package quickjs

import (
	"math"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// Value is a JSValue: a tag in the high half and a payload in the low, or a shifted float.
type Value uint64

// The values that need no freeing.
const (
	Null      Value = abi.ValueNull
	Undefined Value = abi.ValueUndefined
	// Exception stands for a thrown value, which [Instance.Catch] takes.
	Exception Value = abi.ValueException
)

func (v Value) tag() int32      { return int32(v >> 32) }
func (v Value) address() uint32 { return uint32(v) }
func (v Value) counted() bool   { return v.tag() < 0 && v.tag() >= abi.TagBigInt }

// IsObject reports whether v is an object or a function.
func (v Value) IsObject() bool { return v.tag() == abi.TagObject }

// Bool returns true or false.
func Bool(b bool) Value {
	if b {
		return abi.ValueTrue
	}
	return abi.ValueFalse
}

// Number returns a number, as an integer where it is one.
func Number(f float64) Value {
	if i := int32(f); float64(i) == f && (i != 0 || !math.Signbit(f)) {
		return Value(uint32(i))
	}
	bits := math.Float64bits(f)
	if math.IsNaN(f) {
		bits = 0x7ff8 << 48 // Any other NaN would read as a tag.
	}
	return Value(bits - abi.FloatOffset)
}

// AsBool returns the value of a boolean.
func (v Value) AsBool() (value, ok bool) { return v == Bool(true), v.tag() == abi.TagBool }

// AsNumber returns the value of a number.
func (v Value) AsNumber() (value float64, ok bool) {
	switch tag := v.tag(); {
	case tag == abi.TagInt:
		return float64(int32(v)), true
	case tag < abi.TagBigInt || tag >= abi.TagFloat:
		return math.Float64frombits(uint64(v) + abi.FloatOffset), true
	}
	return 0, false
}

// Dup returns another reference to v.
func (in *Instance) Dup(v Value) Value {
	if v.counted() {
		in.store32(v.address(), in.load32(v.address())+1)
	}
	return v
}

// Free gives up references.
func (in *Instance) Free(values ...Value) {
	for _, v := range values {
		if !v.counted() {
			continue
		}
		if count := in.load32(v.address()); count > 1 {
			in.store32(v.address(), count-1)
		} else {
			in.js(cFreeValue, uint64(v))
		}
	}
}

func (in *Instance) placeValues(values []Value) temporary {
	t := in.reserve(8 * len(values))
	for i, v := range values {
		in.store64(t.address+8*uint32(i), uint64(v))
	}
	return t
}

// NewArray takes over the references to its items.
func (in *Instance) NewArray(items ...Value) Value {
	array := in.js(cNewArray)
	for i, item := range items {
		in.js(cSetIndex, uint64(array), uint64(i), uint64(item))
	}
	return array
}

// NewObject returns an empty object.
func (in *Instance) NewObject() Value { return in.js(cNewObject) }

// NewFunction returns a function that calls Host.Native with id, which must fit in 15 bits.
func (in *Instance) NewFunction(name string, id int) Value {
	text := place(in, name)
	value := in.js(cNewFunction, in.slot(slotNative), text.pointer(), 0, abi.FunctionWithMagic, uint64(id))
	in.release(text)
	return value
}

// ParseJSON returns the value of a JSON text.
func (in *Instance) ParseJSON(json []byte) Value {
	text, name := place(in, json), place(in, "<host>")
	value := in.js(cParseJSON, text.pointer(), uint64(len(json)), name.pointer())
	in.release(name)
	in.release(text)
	return value
}

// Get returns a property.
func (in *Instance) Get(object Value, name string) Value {
	text := place(in, name)
	value := in.js(cGetProperty, uint64(object), text.pointer())
	in.release(text)
	return value
}

// Set sets a property, and takes over the reference to value.
func (in *Instance) Set(object Value, name string, value Value) {
	text := place(in, name)
	in.js(cSetProperty, uint64(object), text.pointer(), uint64(value))
	in.release(text)
}

// Call calls a function, and takes over the references to its arguments.
func (in *Instance) Call(function Value, args ...Value) Value {
	argv := in.placeValues(args)
	result := in.js(cCall, uint64(function), uint64(Undefined), uint64(len(args)), argv.pointer())
	in.release(argv)
	in.Free(args...)
	return result
}

// Throw takes over the reference to value, and returns [Exception].
func (in *Instance) Throw(value Value) Value { return in.js(cThrow, uint64(value)) }

// Catch takes the thrown value, even that of an interrupt.
func (in *Instance) Catch() Value {
	in.js(cResetUncatchable)
	return in.js(cGetException)
}
