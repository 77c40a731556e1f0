package compiler

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

func isCall(op abi.Op) bool {
	return op >= abi.OpCall && op <= abi.OpTailCallMethod || op >= abi.OpCall0 && op <= abi.OpCall3
}

// argumentCount leaves out the function, and the receiver of a method.
func argumentCount(call instruction) int {
	if call.Op == abi.OpCallMethod || call.Op == abi.OpTailCallMethod {
		return call.Pops - 2
	}
	return call.Pops - 1
}

// call reports false for a call with so many arguments that it needs its handler.
func (c *compiler) call(n *node, seen tier.Feedback) bool {
	count := argumentCount(n.instruction)
	if count > tier.MostArguments {
		return false
	}
	if c.builtIn(n.instruction, seen) || c.inlineCall(n.instruction, seen) {
		return true
	}
	var owned, lent uint32
	var lending []*value
	first := len(c.stack) - count
	for slot := len(c.stack) - n.Pops; slot < len(c.stack); slot++ {
		v, bit := c.stack[slot], uint32(1)<<(slot-first+2)
		isNew := occurrences(c.stack, v)-occurrences(c.stored, v) > occurrences(lending, v)
		switch {
		case v.kinds&tier.Counted == 0:
		case isNew && c.isHeld(v):
			lent, lending = lent|bit, append(lending, v)
		case isNew && slot == first-1 && !c.willRelease():
			owned, lent, lending = owned|bit, lent|bit, append(lending, v)
		default:
			owned |= bit
		}
	}
	callee, this := c.boxed(c.peek(count+1)), asm.Long(abi.ValueUndefined)
	if n.Pops == count+2 {
		this = c.boxed(c.peek(count + 2))
	}
	c.settle(nil, nil, lending)
	helper := tier.Call
	if c.function.Suspends {
		helper = tier.CallFromHeap
	}
	result := c.Let(c.helper(helper, wasm.I64, c.activation, asm.Int(tier.Position(n.End, len(c.stack))),
		c.locals.Plus(c.slotOffset(first)), asm.Int(tier.Site(count, owned, lent)), callee, this))
	c.BrIf(c.leave, result.Is(abi.ValueException))
	c.stack = c.stack[:len(c.stack)-n.Pops]
	c.Store(c.locals, c.slotOffset(len(c.stack)), result)
	c.pushStored(tier.Any)
	c.afterEffects()
	c.peek(1).boxed = result
	return true
}

func occurrences(values []*value, v *value) (count int) {
	for _, other := range values {
		if other == v {
			count++
		}
	}
	return count
}

// willRelease reports whether bringing the frame up to date may free something, and with it what is borrowed from that.
func (c *compiler) willRelease() bool {
	return slices.ContainsFunc(c.stored, func(v *value) bool {
		return v.kinds&tier.Counted != 0 && occurrences(c.stored, v) > occurrences(c.stack, v)
	})
}

// isHeld reports whether a value is sure to outlive a call, because it is a constant or is in a variable that only this
// function can change. Such an operand is lent to the call, which saves counting it.
func (c *compiler) isHeld(v *value) bool {
	at := slices.Index(c.variables, v)
	return v.base == &c.data || at >= 0 && !c.function.Captured[at]
}

// returnTop frees the locals and returns, unless closures or the operand stack make that a task for the engine.
func (c *compiler) returnTop() {
	result := c.pop()
	if len(c.stack) > 0 || c.function.Suspends || slices.Contains(c.function.Captured, true) {
		c.commit(func() { c.Store(c.activation, tier.ActivationResult, result.boxed) }, result)
		c.Store(c.activation, tier.ActivationPosition, asm.Int(tier.Position(0, len(c.stack))+tier.Returned))
		c.Br(c.leave)
		return
	}
	var counted []int
	for i := c.function.ArgumentCount; i < len(c.variables); i++ {
		if c.variable(i).kinds&tier.Counted != 0 {
			counted = append(counted, i)
		}
	}
	const mostInline = 2
	if len(counted) <= mostInline {
		// The locals end like slots of the stack, so one that is returned keeps its reference.
		for _, i := range counted {
			c.stored = append(c.stored, c.variable(i))
		}
		c.commit(nil, result)
	} else {
		c.commit(nil, result)
		_, start := c.placeOf(counted[0])
		_, last := c.placeOf(counted[len(counted)-1])
		c.Do(c.helper(tier.ReleaseValues, 0, c.locals.Plus(start), c.locals.Plus(last+8)))
	}
	c.Return(result.boxed)
}
