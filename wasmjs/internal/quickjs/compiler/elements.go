package compiler

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// accesses holds the instructions that read and write an element of each class of array.
var accesses = map[uint16]struct{ load, store wasm.Opcode }{
	abi.ClassArray:             {wasm.I64Load, wasm.I64Store},
	abi.ClassUint8ClampedArray: {wasm.I32Load8U, wasm.I32Store8},
	abi.ClassInt8Array:         {wasm.I32Load8S, wasm.I32Store8},
	abi.ClassUint8Array:        {wasm.I32Load8U, wasm.I32Store8},
	abi.ClassInt16Array:        {wasm.I32Load16S, wasm.I32Store16},
	abi.ClassUint16Array:       {wasm.I32Load16U, wasm.I32Store16},
	abi.ClassInt32Array:        {wasm.I32Load, wasm.I32Store},
	abi.ClassUint32Array:       {wasm.I64Load32U, wasm.I32Store},
	abi.ClassFloat32Array:      {wasm.F32Load, wasm.F32Store},
	abi.ClassFloat64Array:      {wasm.F64Load, wasm.F64Store},
}

func (c *compiler) element(n *node, seen tier.Feedback) bool {
	class := seen.Detail
	_, isInline := accesses[class]
	isInline = isInline && !seen.Irregular
	var result *value
	switch op := n.Op; {
	case op == abi.OpPutArrayEl && isInline && class == abi.ClassArray:
		c.assign(c.elementAddress(c.peek(3), c.peek(2), seen.Second, class), 0, 3, seen.Old)
		return true
	case op == abi.OpPutArrayEl && isInline && seen.Top.Within(tier.Number):
		c.putNumber(c.elementAddress(c.peek(3), c.peek(2), seen.Second, class), c.number(c.peek(1), seen.Top), class)
		return true
	case seen.Missed:
		return false
	case op == abi.OpPutArrayEl:
		c.assign(c.slot(tier.ElementSlot, c.boxed(c.peek(3)), c.boxed(c.peek(2))), 0, 3, tier.Any)
		return true
	case op == abi.OpGetPrivateField:
		result = &value{kinds: tier.Any, boxed: c.pure(tier.GetPrivate, c.boxed(c.peek(2)), c.boxed(c.peek(1)))}
	case op != abi.OpGetArrayEl && op != abi.OpGetArrayEl2:
		return false
	case isInline:
		result = c.getElement(c.elementAddress(c.peek(2), c.peek(1), seen.Top, class), class, seen.Result)
	case seen.Second|seen.Result == tier.String && seen.Top == tier.Int:
		result = c.character(c.peek(2), c.index(c.peek(1), tier.Int))
	default:
		result = &value{kinds: tier.Any, boxed: c.pure(tier.GetElement, c.boxed(c.peek(2)), c.boxed(c.peek(1)))}
	}
	c.expect(result, seen.Result)
	c.replace(3-n.Pushes, result)
	return true
}

// character takes a string from the table of those of one character. The stepper adds one that is missing.
func (c *compiler) character(text *value, index expr) *value {
	unit := c.low(c.charCodeAt(text, index, tier.Int))
	c.guard(unit.Below(tier.Characters))
	found := c.Let(asm.Int(0).Load(abi.CharacterTable).Add(unit.Left(2)).Load(0))
	c.guard(found.IsNot(0))
	return &value{kinds: tier.String, low: found, boxed: c.Let(found.Box(abi.TagString))}
}

// index guards that a key is an integer, even if it is stored as a float.
func (c *compiler) index(key *value, seen tier.Kinds) expr {
	if seen != tier.Int && !key.isComputed() || key.kinds == tier.Float || key.kinds == tier.Number && has(key.float) &&
		!has(key.wide) {
		if c.narrow(key, tier.Number); key.kinds != tier.Int {
			whole, isWhole := c.truncate(c.float(key))
			c.guard(isWhole)
			return whole
		}
	}
	c.narrow(key, tier.Int)
	return c.low(key)
}

// elementAddress guards that an array has an element. One that is sparse or detached has a count of zero.
func (c *compiler) elementAddress(array, key *value, keySeen tier.Kinds, class uint16) expr {
	index := c.index(key, keySeen)
	c.guardClass(array, class)
	c.guard(index.LtU(c.field(array, abi.ArrayCount)))
	if class == abi.ClassArray {
		return c.Let(c.field(array, abi.ArrayData).Item(index))
	}
	if shift := int(abi.ElementShifts[class-abi.ClassFirstTypedArray]); shift > 0 {
		index = index.Left(shift)
	}
	return c.Let(c.field(array, abi.ArrayData).Add(index))
}

func (c *compiler) getElement(address expr, class uint16, seen tier.Kinds) *value {
	load := func(t wasm.ValueType) expr { return asm.Op(t, wasm.Op(accesses[class].load), address) }
	switch class {
	case abi.ClassArray:
		return c.newBoxed(load(wasm.I64))
	case abi.ClassUint32Array:
		return c.newWide(load(wasm.I64), 33, seen)
	case abi.ClassFloat32Array:
		return c.newFloat(load(wasm.F32).Apply(wasm.F64PromoteF32, wasm.F64), seen)
	case abi.ClassFloat64Array:
		return c.newFloat(load(wasm.F64), seen)
	}
	return c.newInt(load(wasm.I32))
}

func (c *compiler) putNumber(address expr, v *value, class uint16) {
	var bits expr
	switch class {
	case abi.ClassFloat64Array:
		bits = c.float(v)
	case abi.ClassFloat32Array:
		bits = c.float(v).Apply(wasm.F32DemoteF64, wasm.F32)
	case abi.ClassUint8ClampedArray:
		var whole expr
		if v.kinds == tier.Int {
			whole = c.low(v)
		} else {
			whole = c.Let(c.float(v).Apply(wasm.F64Nearest, wasm.F64).Apply(wasm.I32TruncSatF64S, wasm.I32))
		}
		bits = asm.Select(whole.Below(256), whole, asm.Select(whole.IsNegative(), asm.Int(0), asm.Int(255)))
	default:
		bits = c.int32(v)
	}
	c.stack = c.stack[:len(c.stack)-3]
	c.commit(func() { c.Do(asm.Op(0, wasm.Op(accesses[class].store), address, bits)) })
}
