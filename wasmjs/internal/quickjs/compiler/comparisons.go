package compiler

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// truthy returns an expression that is not zero for a truthy value.
func (c *compiler) truthy(v *value, seen tier.Kinds) expr {
	switch {
	case v.kinds.Within(simple):
	case v.kinds.Within(tier.Number):
		return c.float(v).Apply(wasm.F64Abs, wasm.F64).Gt(asm.Float(0))
	case seen == tier.Int || seen == tier.Bool:
		c.narrow(v, seen)
	case seen.Within(simple):
		c.narrow(v, simple)
	default:
		return c.Let(c.helper(tier.IsTruthy, wasm.I32, c.activation, c.boxed(v)))
	}
	return c.low(v)
}

var comparisons = map[abi.Op]func(a, b expr) expr{
	abi.OpLt: expr.Lt, abi.OpLte: expr.Le, abi.OpGt: expr.Gt, abi.OpGte: expr.Ge,
	abi.OpEq: expr.Eq, abi.OpNeq: expr.Ne, abi.OpStrictEq: expr.Eq, abi.OpStrictNeq: expr.Ne,
}

// test writes the instructions that give a boolean, and typeof.
func (c *compiler) test(n *node, seen tier.Feedback) bool {
	typeOf := func() expr { return c.helper(tier.TypeOf, wasm.I64, c.activation, c.boxed(c.peek(1))) }
	switch n.Op {
	case abi.OpLnot:
		c.replace(1, newBool(c.truthy(c.peek(1), seen.Top).Not()))
	case abi.OpIsUndefinedOrNull:
		c.replace(1, newBool(c.is(c.peek(1), tier.Nullish)))
	case abi.OpIsUndefined, abi.OpTypeofIsUndefined:
		c.replace(1, newBool(c.tag(c.peek(1)).Is(abi.TagUndefined)))
	case abi.OpIsNull:
		c.replace(1, newBool(c.tag(c.peek(1)).Is(abi.TagNull)))
	case abi.OpTypeof:
		c.replace(1, &value{kinds: tier.String, boxed: c.Let(typeOf())})
	case abi.OpTypeofIsFunction:
		c.replace(1, newBool(c.Let(typeOf().Eq(c.data.Load64(c.sharedEntry(Entry{Text, abi.AtomFunction}))))))
	default:
		return comparisons[n.Op] != nil && c.compare(n.Op, c.peek(2), c.peek(1), seen)
	}
	return true
}

func (c *compiler) compare(op abi.Op, a, b *value, seen tier.Feedback) bool {
	var result expr
	switch {
	case (seen.Top | seen.Second).Within(tier.Number):
		c.number(a, seen.Second)
		if c.number(b, seen.Top); a.kinds == tier.Int && b.kinds == tier.Int {
			result = comparisons[op](c.low(a), c.low(b))
		} else {
			result = comparisons[op](c.float(a), c.float(b))
		}
	case op == abi.OpStrictEq, op == abi.OpStrictNeq:
		if result = c.strictEqual(a, b, seen); op == abi.OpStrictNeq {
			result = result.Not()
		}
	case op == abi.OpEq, op == abi.OpNeq:
		if result = c.looseEqual(a, b, seen); !has(result) {
			return false
		}
		if op == abi.OpNeq {
			result = result.Not()
		}
	default:
		return false
	}
	c.replace(2, newBool(result))
	return true
}

// strictEqual compares the bits where one operand is of a kind that has only one form.
func (c *compiler) strictEqual(a, b *value, seen tier.Feedback) expr {
	const oneForm = tier.Object | tier.Bool | tier.Nullish
	switch {
	case a.kinds.Within(oneForm), b.kinds.Within(oneForm):
	case seen.Top == tier.Object:
		c.narrow(b, tier.Object)
	case seen.Second == tier.Object:
		c.narrow(a, tier.Object)
	default:
		return c.Let(c.helper(tier.StrictEqual, wasm.I32, c.boxed(a), c.boxed(b)))
	}
	return c.boxed(a).Eq(c.boxed(b))
}

// looseEqual returns no expression if a conversion may be needed.
func (c *compiler) looseEqual(a, b *value, seen tier.Feedback) expr {
	switch {
	case b.kinds == tier.Nullish:
		return c.is(a, tier.Nullish)
	case a.kinds == tier.Nullish:
		return c.is(b, tier.Nullish)
	case seen.Top == seen.Second && (seen.Top == tier.String || seen.Top == tier.Object || seen.Top == tier.Bool):
		c.narrow(a, seen.Top)
		c.narrow(b, seen.Top)
		return c.strictEqual(a, b, seen)
	}
	return expr{}
}
