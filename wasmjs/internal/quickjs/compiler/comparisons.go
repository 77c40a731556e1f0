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
		if seen == tier.String {
			return c.Let(c.stringLength(v))
		}
		result, isSimple := c.Let(c.boxed(v).Low()), c.is(v, simple)
		c.If(isSimple.Not(), func() { c.Set(result, c.helper(tier.IsTruthy, wasm.I32, c.activation, v.boxed)) })
		return result
	}
	return c.low(v)
}

var comparisons = map[abi.Op]func(a, b expr) expr{
	abi.OpLt: expr.Lt, abi.OpLte: expr.Le, abi.OpGt: expr.Gt, abi.OpGte: expr.Ge,
	abi.OpEq: expr.Eq, abi.OpNeq: expr.Ne, abi.OpStrictEq: expr.Eq, abi.OpStrictNeq: expr.Ne,
}

// test writes the instructions that give a boolean, and typeof.
func (c *compiler) test(n *node, seen tier.Feedback) bool {
	operator := func(helper string, cache ...expr) {
		operands := append([]expr{c.boxed(c.peek(2)), c.boxed(c.peek(1))}, cache...)
		c.replace(2, &value{kinds: tier.Bool, boxed: c.pure(helper, operands...)})
	}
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
		c.replace(1, &value{kinds: tier.String, typeOf: c.peek(1)})
	case abi.OpTypeofIsFunction:
		c.replace(1, newBool(c.hasType(c.peek(1), abi.AtomFunction)))
	case abi.OpInstanceof:
		if seen.Missed {
			return false
		}
		operator(tier.InstanceOf, c.data.Plus(c.newEntry(Entry{Operand: abi.AtomHasInstance})))
	case abi.OpIn:
		if seen.Missed {
			return false
		}
		operator(tier.In)
	default:
		return comparisons[n.Op] != nil && c.compare(n.Op, c.peek(2), c.peek(1), seen)
	}
	return true
}

// hasType tests whether typeof would give the string of an atom.
func (c *compiler) hasType(v *value, atom uint32) expr {
	switch atom {
	case abi.AtomNumber:
		return c.is(v, tier.Number)
	case abi.AtomBoolean:
		return c.is(v, tier.Bool)
	case abi.AtomString:
		return c.tag(v).Plus(-abi.TagString).Below(abi.TagRope - abi.TagString + 1)
	}
	wanted := c.data.Load(c.sharedEntry(Entry{Kind: Text, Operand: atom}) + tier.EntryValue)
	return c.Let(c.helper(tier.TypeOf, wasm.I64, c.activation, c.boxed(v)).Low().Eq(wanted))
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
	case seen.Top|seen.Second == tier.String:
		c.narrow(a, tier.String)
		c.narrow(b, tier.String)
		result = comparisons[op](c.Let(c.helper(tier.Order, wasm.I32, c.low(a), c.low(b))), asm.Int(0))
	default:
		return false
	}
	c.replace(2, newBool(result))
	return true
}

// strictEqual compares the bits where one operand is of a kind that has only one form.
func (c *compiler) strictEqual(a, b *value, seen tier.Feedback) expr {
	const oneForm = tier.Object | tier.Bool | tier.Nullish
	if a.atom != 0 || b.typeOf != nil {
		a, b, seen.Second, seen.Top = b, a, seen.Top, seen.Second
	}
	switch {
	case a.typeOf != nil && b.atom != 0:
		return c.hasType(a.typeOf, b.atom)
	case a.kinds.Within(oneForm), b.kinds.Within(oneForm):
	case seen.Top == tier.Object:
		c.narrow(b, tier.Object)
	case seen.Second == tier.Object:
		c.narrow(a, tier.Object)
	case (seen.Top | seen.Second).Within(simple):
		c.narrow(a, simple)
		c.narrow(b, simple)
	case seen.Second|seen.Top == tier.String:
		// Most strings that are compared are atoms, or differ in length.
		lengths, areAtoms := c.stringLength(a).Xor(c.stringLength(b)), tier.IsAtom(c.low(a))
		if b.atom == 0 {
			areAtoms = areAtoms.And(tier.IsAtom(c.low(b)))
		}
		result, isUnsure := c.Let(a.low.Eq(b.low)), lengths.Or(areAtoms).Is(0)
		x, y := c.boxed(a), c.boxed(b)
		c.If(isUnsure, func() { c.Set(result, c.helper(tier.StrictEqual, wasm.I32, x, y)) })
		return result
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
