package asm

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// These work on a JSValue. Most use it more than once, so it should be a variable.

// Tag is the high half of a value.
func (a Expr) Tag() Expr { return a.Right(32).Low() }

// HasTag tests for any tag but [abi.TagFloat].
func (a Expr) HasTag(tag int64) Expr { return a.Tag().Is(tag) }

// IsCounted tests whether a value has a reference count.
func (a Expr) IsCounted() Expr { return a.Tag().GeU(Int(abi.TagBigInt)) }

// IsNumber tests for an integer or a float.
func (a Expr) IsNumber() Expr { return a.HasTag(abi.TagInt).Or(a.IsFloat()) }

// IsFloat tests for a number that is not stored as an integer.
func (a Expr) IsFloat() Expr {
	return a.Tag().Plus(-abi.TagBigInt).GeU(Int(abi.TagFloat - abi.TagBigInt))
}

// UnboxFloat is the double in a value for which [Expr.IsFloat] holds.
func (a Expr) UnboxFloat() Expr { return a.Add(Long(abi.FloatOffset)).FromBits() }

// BoxFloat is the value of a double.
func (a Expr) BoxFloat() Expr {
	return Select(a.Eq(a), a.Bits().Sub(Long(abi.FloatOffset)), Long(abi.ValueNaN))
}

// Box is the value of an integer or an address, with a tag.
func (a Expr) Box(tag int64) Expr {
	if n, ok := a.Constant(); ok {
		return Long(tag<<32 | int64(uint32(n)))
	}
	if tag == abi.TagInt {
		return a.Widen()
	}
	return a.Widen().Or(Long(tag << 32))
}

// Retain adds to the reference count at an address.
func (f *Func) Retain(address Expr) { f.Store(address, 0, address.Load(0).Plus(1)) }

// Dup takes a reference to a value.
func (f *Func) Dup(value Expr) {
	f.If(value.IsCounted(), func() { f.Retain(f.Let(value.Low())) })
}

// Free gives up a reference to a value.
func (f *Func) Free(runtime, value Expr) {
	f.If(value.IsCounted(), func() {
		address := f.Let(value.Low())
		count := f.Let(address.Load(0).Plus(-1))
		f.Store(address, 0, count)
		f.If(count.Le(Int(0)), func() { f.Do(f.Call("js_free_value_rt", runtime, value)) })
	})
}
