package compiler

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// canInline reports whether the calls that were seen are ones that [compiler.builtIn] does.
func canInline(v tier.Variant, isMethod bool, count int, seen tier.Feedback) bool {
	switch name := v.Name; {
	case v == tier.Variant{Name: tier.BuiltInPush}, tier.PureBuiltIns[v] != "":
		return isMethod && count == 1 && !seen.Missed
	case name == "", v.Magic > 1, v.Magic == 1 && name != "js_math_min_max":
		return false
	case name == tier.BuiltInPop:
		return isMethod && count == 0 && !seen.Missed
	case name == "js_math_min_max" && count == 3:
		return isMethod && (seen.Top | seen.Second).Within(tier.Number) && !seen.Missed
	case name == "js_math_min_max", name == "js_math_imul", name == tier.BuiltInBinary:
		return count == 2 && (seen.Top | seen.Second).Within(tier.Number)
	}
	return count == 1 && seen.Top.Within(tier.Number)
}

// builtIn does the work of a small C function inline. The guard is on the C function itself, so it holds under any
// name, and fails once the script has put another function in its place.
func (c *compiler) builtIn(n instruction, seen tier.Feedback) bool {
	slot, magic := tier.SplitBuiltIn(seen.Detail)
	name, count := c.engine.BuiltIns[slot], argumentCount(n)
	variant, hasEffects := tier.Variant{Name: name, Magic: magic}, name == tier.BuiltInPush || name == tier.BuiltInPop
	if !canInline(variant, n.Pops == count+2, count, seen) || hasEffects && c.levels > 0 {
		return false
	}
	c.guardBuiltIn(c.peek(count+1), seen.Detail)
	var result *value
	switch helper := tier.PureBuiltIns[variant]; {
	case name == tier.BuiltInCharCodeAt && seen.Old == tier.String && seen.Top == tier.Int:
		result = c.charCodeAt(c.peek(3), c.index(c.peek(1), tier.Int), seen.Result)
	case helper != "":
		result = &value{kinds: tier.Any, boxed: c.pure(helper, c.boxed(c.peek(3)), c.boxed(c.peek(1)))}
		c.expect(result, seen.Result)
	case name == tier.BuiltInPush:
		c.pushItem()
		return true
	case name == tier.BuiltInPop:
		c.popItem(seen.Result)
		return true
	case count == 3:
		first := tier.Int
		if seen.Irregular {
			first = tier.Number
		}
		result = c.mathOfTwo(name, seen, c.number(c.peek(2), seen.Second), c.number(c.peek(1), seen.Top))
		result = c.mathOfTwo(name, seen, c.number(c.peek(3), first), result)
	case count == 2:
		result = c.mathOfTwo(name, seen, c.number(c.peek(2), seen.Second), c.number(c.peek(1), seen.Top))
	default:
		result = c.math(name, slot, c.number(c.peek(1), seen.Top), seen.Result)
	}
	c.replace(n.Pops, result)
	return true
}

func (c *compiler) guardBuiltIn(callee *value, detail uint16) {
	if callee.builtIn == detail {
		return
	}
	slot, magic := tier.SplitBuiltIn(detail)
	c.guardClass(callee, abi.ClassBuiltIn)
	c.guard(c.object(callee).Load(abi.BuiltInPointer).Is(int64(slot)))
	switch c.engine.BuiltIns[slot] {
	case "js_math_min_max", tier.BuiltInPush, tier.BuiltInPop, tier.BuiltInMapGet, tier.BuiltInMapHas:
		c.guard(c.object(callee).Load16(abi.BuiltInMagic).Is(int64(magic))) // These serve several functions each.
	}
	callee.builtIn = detail
	c.learn(callee, func(v *value) { c.guardBuiltIn(v, detail) })
}

func (c *compiler) pushItem() {
	array, item := c.peek(3), c.peek(1)
	slot := c.slot(tier.PushSlot, c.boxed(array))
	c.replace(3, c.newInt(c.low(array).Load(abi.ArrayCount)))
	c.commit(func() { c.Store(slot, 0, item.boxed) }, item)
}

func (c *compiler) popItem(seen tier.Kinds) {
	array := c.peek(2)
	item := &value{kinds: tier.Any, boxed: c.pure(tier.LastItem, c.boxed(array))}
	c.expect(item, seen)
	count := c.Let(c.low(array).Load(abi.ArrayCount).Plus(-1))
	c.Store(array.low, abi.ArrayCount, count)
	c.Store(array.low.Load(abi.ObjectProperties), 0, count)
	c.reshaped()
	// The array's reference passes to the stack, as if the item had lain there.
	c.replace(2, item)
	c.settle(nil, nil, []*value{item})
}

func (c *compiler) charCodeAt(text *value, index expr, seen tier.Kinds) *value {
	length := c.stringLength(text)
	isInside, units := index.LtU(length), c.units(text)
	if seen == tier.Int {
		c.guard(isInside)
		return c.newInt(tier.CodeUnit(c.Func, c.low(text), units, index))
	}
	unit := tier.CodeUnit(c.Func, c.low(text), units, asm.Select(isInside, index, asm.Int(0)))
	return &value{kinds: tier.Number, boxed: c.Let(asm.Select(isInside, unit.Widen(), asm.Long(abi.ValueNaN)))}
}

// units returns the address of a string's code units.
func (c *compiler) units(text *value) expr {
	key := field{text, abi.StringData}
	if _, ok := c.fields[key]; !ok {
		c.narrow(text, tier.String)
		c.fields[key] = tier.Units(c.Func, c.low(text))
		c.learn(text, func(v *value) { c.units(v) })
	}
	return c.fields[key]
}

func (c *compiler) mathOfTwo(name string, seen tier.Feedback, a, b *value) *value {
	slot, isMax := tier.SplitBuiltIn(seen.Detail)
	op, wins := wasm.F64Min, expr.Lt
	if isMax != 0 {
		op, wins = wasm.F64Max, expr.Gt
	}
	switch {
	case name == "js_math_imul":
		return c.newInt(c.int32(a).Mul(c.int32(b)))
	case name == tier.BuiltInBinary:
		return c.newFloat(c.helper(tier.Binary, wasm.F64, asm.Int(slot), c.float(a), c.float(b)), seen.Result)
	case a.kinds == tier.Int && b.kinds == tier.Int:
		return c.newInt(asm.Select(wins(c.low(a), c.low(b)), a.low, b.low))
	}
	return c.newFloat(asm.Op(wasm.F64, wasm.Op(op), c.float(a), c.float(b)), seen.Result)
}

var roundings = map[string]wasm.Opcode{
	"js_math_floor": wasm.F64Floor, "js_math_ceil": wasm.F64Ceil, "js_math_trunc": wasm.F64Trunc,
}

func (c *compiler) math(name string, slot uint32, x *value, seen tier.Kinds) *value {
	switch rounding, rounds := roundings[name]; {
	case name == "js_math_sqrt":
		// A whole root is rare, and not worth looking for.
		return c.newFloat(c.float(x).Apply(wasm.F64Sqrt, wasm.F64), seen&tier.Float)
	case name == "js_math_fabs" && x.kinds == tier.Int:
		return c.newWide(asm.Select(c.low(x).IsNegative(), asm.Int(0).Sub(x.low), x.low).Widen(), 33, seen)
	case name == "js_math_fabs":
		return c.newFloat(c.float(x).Apply(wasm.F64Abs, wasm.F64), seen)
	case name == "js_math_fround":
		return c.newFloat(c.float(x).Apply(wasm.F32DemoteF64, wasm.F32).Apply(wasm.F64PromoteF32, wasm.F64), seen)
	case name == "js_math_clz32":
		return c.newInt(c.int32(x).Apply(wasm.I32Clz, wasm.I32))
	case x.isWhole() && (rounds || name == "js_math_round"):
		return x
	case rounds:
		return c.newFloat(c.float(x).Apply(rounding, wasm.F64), seen)
	}
	return c.newFloat(c.helper(tier.Unary, wasm.F64, asm.Int(slot), c.float(x)), seen)
}
