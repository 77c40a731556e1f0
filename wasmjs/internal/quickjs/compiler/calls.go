package compiler

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

func (c *compiler) call(n *node, seen tier.Feedback) {
	switch {
	case n.Op != abi.OpCallMethod && n.Op != abi.OpTailCallMethod:
		c.callOut(n, tier.Call, n.End, asm.Int(n.Pops-1))
	case !c.builtIn(n.Pops-2, seen):
		c.callOut(n, tier.CallMethod, n.End, asm.Int(n.Pops-2))
	}
}

var roundings = map[string]wasm.Opcode{
	"js_math_floor": wasm.F64Floor, "js_math_ceil": wasm.F64Ceil, "js_math_trunc": wasm.F64Trunc,
}

// builtIn does the work of a small C function inline. The guard is on the C function itself, so it holds under any
// name, and fails once the script has put another function in its place.
func (c *compiler) builtIn(count int, seen tier.Feedback) bool {
	slot, magic := tier.SplitBuiltIn(seen.Detail)
	name, wanted := c.engine.BuiltIns[slot], 1
	if name == "js_math_min_max" || name == "js_math_imul" {
		wanted = 2
	}
	if name == "" || count != wanted || !seen.Top.Within(tier.Number) || count == 2 &&
		!seen.Second.Within(tier.Number) {
		return false
	}
	if name == "js_string_charCodeAt" && (seen.Old != tier.String || seen.Top != tier.Int) {
		return false
	}
	callee := c.peek(count + 1)
	c.guardClass(callee, abi.ClassBuiltIn)
	c.guard(c.object(callee).Load(abi.BuiltInPointer).Is(int64(slot)))

	var result *value
	switch last := c.number(c.peek(1), seen.Top); name {
	case "js_string_charCodeAt":
		result = c.charCodeAt(c.peek(3), c.index(last, tier.Int), seen.Result)
	case "js_math_imul":
		result = c.newInt(c.int32(c.number(c.peek(2), seen.Second)).Mul(c.int32(last)))
	case "js_math_min_max":
		c.guard(c.object(callee).Load16(abi.BuiltInMagic).Is(int64(magic)))
		result = c.extreme(c.number(c.peek(2), seen.Second), last, magic != 0, seen.Result)
	default:
		result = c.math(name, last, seen.Result)
	}
	c.replace(count+2, result)
	return true
}

func (c *compiler) charCodeAt(text *value, index expr, seen tier.Kinds) *value {
	length := c.stringLength(text)
	isInside, unit := index.LtU(length), c.helper(tier.CodeUnit, wasm.I32, c.low(text), index)
	if seen == tier.Int {
		c.guard(isInside)
		return c.newInt(unit)
	}
	return &value{kinds: tier.Number, boxed: c.Let(asm.Choose(isInside, unit.Widen(), asm.Long(abi.ValueNaN)))}
}

func (c *compiler) extreme(a, b *value, isMax bool, seen tier.Kinds) *value {
	op, wins := wasm.F64Min, expr.Lt
	if isMax {
		op, wins = wasm.F64Max, expr.Gt
	}
	if a.kinds == tier.Int && b.kinds == tier.Int {
		return c.newInt(asm.Select(wins(c.low(a), c.low(b)), a.low, b.low))
	}
	return c.newFloat(asm.Op(wasm.F64, wasm.Op(op), c.float(a), c.float(b)), seen)
}

func (c *compiler) math(name string, x *value, seen tier.Kinds) *value {
	switch {
	case name == "js_math_sqrt":
		// A whole root is rare, and not worth looking for.
		return c.newFloat(c.float(x).Apply(wasm.F64Sqrt, wasm.F64), seen&tier.Float)
	case name == "js_math_fabs" && x.kinds == tier.Int:
		return c.newWide(asm.Select(c.low(x).IsNegative(), asm.Int(0).Sub(x.low), x.low).Widen(), 33, seen)
	case name == "js_math_fabs":
		return c.newFloat(c.float(x).Apply(wasm.F64Abs, wasm.F64), seen)
	case x.isWhole():
		return x
	case name == "js_math_round":
		return c.newFloat(c.helper(tier.Round, wasm.F64, c.float(x)), seen)
	}
	return c.newFloat(c.float(x).Apply(roundings[name], wasm.F64), seen)
}
