package tier

import (
	"encoding/binary"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// Kinds is a set of kinds of value.
type Kinds uint8

// The kinds of value.
const (
	Int Kinds = 1 << iota
	Float
	Bool
	Nullish
	Object
	// String is a flat string, which a rope is not.
	String
	// OtherCounted is a rope, a symbol or a large BigInt.
	OtherCounted
	// OtherPlain is a small BigInt, or a marker such as that of an uninitialized variable.
	OtherPlain

	Number  = Int | Float
	Counted = Object | String | OtherCounted
	Any     = ^Kinds(0)
)

// Within reports whether every kind in k is allowed.
func (k Kinds) Within(allowed Kinds) bool { return k&^allowed == 0 }

// kindOfTag gives the kind of the values that have a tag.
func kindOfTag(tag int) Kinds {
	switch {
	case tag == abi.TagInt:
		return Int
	case tag == abi.TagFloat:
		return Float
	case tag == abi.TagBool:
		return Bool
	case tag == abi.TagNull, tag == abi.TagUndefined:
		return Nullish
	case tag == abi.TagObject:
		return Object
	case tag == abi.TagString:
		return String
	case tag < 0:
		return OtherCounted
	}
	return OtherPlain
}

// Feedback is what the stepper has seen at one instruction. It only ever grows.
type Feedback struct {
	// Top and Second are the topmost values of the stack before the instruction, whether or not it uses them. Top is
	// zero if the instruction has never run.
	Top, Second Kinds
	// Result is the topmost value afterwards, or the new value of a variable that was updated.
	Result Kinds
	// Old is the value that was overwritten.
	Old Kinds
	// Irregular is set if the inline form of the instruction would not have served, and Missed if the helper without
	// effects would not have either.
	Irregular, Missed bool
	// Detail is one more than an own property's index, or it is an object's class, a [BuiltIn] or a [Leaf]. It is
	// [Many] if it has varied, and zero if there has been none.
	Detail uint16
}

// Jumped reports whether a branch has been taken. It shares its flag with Irregular.
func (f Feedback) Jumped() bool { return f.Irregular }

// FellThrough reports whether a branch has been passed. It shares its flag with Missed.
func (f Feedback) FellThrough() bool { return f.Missed }

// Many is the Detail of an instruction that has seen several.
const Many = 0xffff

// BuiltIn is the Detail of a call of a C function. QuickJS tells the functions that share their code by a magic number.
func BuiltIn(slot, magic uint32) uint16 { return uint16(slot | magic<<magicShift) }

// SplitBuiltIn reverses [BuiltIn].
func SplitBuiltIn(detail uint16) (slot, magic uint32) {
	return uint32(detail) & (1<<magicShift - 1), uint32(detail) >> magicShift
}

const magicShift, firstLeaf = 14, 2 << 14

// These bound the number and the bytecode of the functions that a Detail can name.
const (
	MostLeaves    = 4096
	MostLeafBytes = 128
)

// Leaf is the Detail of a call of the short function that the host has given a number.
func Leaf(number int) uint16 { return uint16(firstLeaf + number) }

// SplitLeaf reverses [Leaf].
func SplitLeaf(detail uint16) (number int, ok bool) {
	return int(detail) - firstLeaf, detail >= firstLeaf && detail != Many
}

// The layout of a [Feedback] in memory.
const (
	feedbackTop       = 0
	feedbackSecond    = 1
	feedbackResult    = 2
	feedbackOld       = 3
	feedbackIrregular = 4
	feedbackMissed    = 5
	feedbackDetail    = 6
	FeedbackSize      = 8
)

// ReadFeedback returns the feedback for the instruction at an offset.
func ReadFeedback(all []byte, offset int) Feedback {
	b := all[offset*FeedbackSize:][:FeedbackSize]
	return Feedback{
		Top: Kinds(b[feedbackTop]), Second: Kinds(b[feedbackSecond]),
		Result: Kinds(b[feedbackResult]), Old: Kinds(b[feedbackOld]),
		Irregular: b[feedbackIrregular] != 0, Missed: b[feedbackMissed] != 0,
		Detail: binary.LittleEndian.Uint16(b[feedbackDetail:]),
	}
}
