package compiler

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
)

// commit brings the frame's operand stack up to date, and runs effect, which takes over a reference to each of the
// given values. No guard may follow within the same instruction.
//
// This is the only place where counts change, and they change only by the difference between the old stack and the new.
// A value that was pushed and popped in between is never counted at all. Counts rise first and fall last, since one
// value may be all that keeps another alive.
func (c *compiler) commit(effect func(), given ...*value) { c.settle(effect, given, nil) }

// settle is commit, but takes no reference for the values of the stack that are spared.
func (c *compiler) settle(effect func(), given, spared []*value) {
	change, all := map[*value]int{}, slices.Concat(c.stack, given, c.stored, spared)
	for i, v := range all {
		if i < len(c.stack)+len(given) {
			change[v]++
		} else {
			change[v]--
		}
	}
	moved := func(slot int) bool { return slot >= len(c.stored) || c.stored[slot] != c.stack[slot] }
	var released []*value
	for i, v := range all {
		difference := change[v]
		if change[v] = 0; v.kinds&tier.Counted == 0 {
			difference = 0
		}
		if difference != 0 || i < len(c.stack) && moved(i) || i >= len(c.stack) && i < len(c.stack)+len(given) {
			c.boxed(v) // It is loaded before any slot is overwritten.
		}
		if difference > 0 {
			c.retain(v, difference)
		}
		for ; difference < 0; difference++ {
			released = append(released, v)
		}
	}
	for slot, v := range c.stack {
		if moved(slot) {
			c.Store(c.locals, c.slotOffset(slot), v.boxed)
		}
	}
	if effect != nil {
		effect()
	}
	for _, v := range released {
		c.release(v)
	}
	c.stored, c.isComplete = slices.Clone(c.stack), true
}

func (c *compiler) retain(v *value, count int) {
	address := c.low(v)
	if !v.kinds.Within(tier.Counted) {
		address = c.Let(tier.CountOf(v.boxed))
	}
	c.Store(address, 0, address.Load(0).Plus(count))
}

// release gives up a reference to a value that has been loaded.
func (c *compiler) release(v *value) {
	switch {
	case v.kinds.Within(tier.Counted):
		address := c.low(v)
		left := c.Let(address.Load(0).Plus(-1))
		c.Store(address, 0, left)
		c.If(left.Le(asm.Int(0)), func() { c.Do(c.helper(tier.Free, 0, v.boxed)) })
	case v.kinds&tier.Counted != 0:
		c.If(v.boxed.IsCounted(), func() { c.Do(c.helper(tier.Release, 0, v.boxed)) })
	}
}
