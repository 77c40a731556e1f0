package compiler

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
)

// Every assignment is written to the frame at once. A store is cheap, and it keeps the variables right for whoever
// else looks: a closure, the stepper after an exit, or the code that describes an error.

// indexOf returns the index in c.variables of an argument or a local.
func (c *compiler) indexOf(access bytecode.Access) int {
	if access.Space == bytecode.Arguments {
		return access.Index
	}
	return c.function.ArgumentCount + access.Index
}

func (c *compiler) placeOf(index int) (base *expr, offset int) {
	if index < c.function.ArgumentCount {
		return &c.arguments, 8 * index
	}
	return &c.locals, 8 * (index - c.function.ArgumentCount)
}

func (c *compiler) variable(index int) *value {
	if c.variables[index] == nil {
		v := &value{kinds: tier.Any}
		v.base, v.offset = c.placeOf(index)
		c.variables[index] = v
	}
	return c.variables[index]
}

func (c *compiler) captureAddress(index int) expr {
	return c.invariant(pinKey{ofAddress, index}, nil, func(*value) *value {
		return c.newInt(c.closure.Load(4 * index).Load(abi.CapturedValue))
	}).low
}

// read returns a variable's value. Seen is what it has been found to hold.
func (c *compiler) read(access bytecode.Access, seen tier.Kinds) *value {
	l, index := c.loop, access.Index
	if access.Space != bytecode.Captures {
		index = c.indexOf(access)
		if key := (pinKey{ofVariable, index}); l != nil && !l.written[key] && l.current[key] == nil {
			return c.invariant(key, nil, func(*value) *value { return c.variable(index) })
		}
		return c.variable(index)
	}
	if c.captures[index] != nil {
		return c.captures[index]
	}
	if key := (pinKey{ofCapture, index}); l != nil && !l.written[key] && l.keepsCapture(seen) {
		c.captures[index] = c.invariant(key, nil, func(*value) *value {
			v := c.newBoxed(c.closure.Load(4 * index).Load(abi.CapturedValue).Load64(0))
			c.expect(v, seen)
			return v
		})
	} else {
		c.captures[index] = c.newBoxed(c.captureAddress(index).Load64(0))
	}
	return c.captures[index]
}

// checkInitialized leaves it to the stepper to throw for a variable in its temporal dead zone.
func (c *compiler) checkInitialized(v *value) {
	if v.kinds&tier.OtherPlain != 0 && !v.isInitialized {
		c.guard(c.tag(v).IsNot(abi.TagUninitialized))
		v.isInitialized = true
		c.learn(v, c.checkInitialized)
	}
}

func (c *compiler) access(n *node, access bytecode.Access, seen tier.Feedback) bool {
	switch access.Action {
	case bytecode.Get:
		v := c.read(access, seen.Result)
		if c.expect(v, seen.Result); access.Checked {
			c.checkInitialized(v)
		}
		c.push(v)
	case bytecode.Put:
		c.write(access, c.pop(), seen.Old)
	case bytecode.Set:
		c.write(access, c.peek(1), seen.Old)
	case bytecode.Uninitialize:
		c.write(access, constant(tier.OtherPlain, abi.ValueUninitialized), seen.Old)
	case bytecode.Update:
		op, operand, operandSeen := abi.OpAdd, integer(1), tier.Int
		if n.Op == abi.OpDecLoc {
			op = abi.OpSub
		}
		if n.Op == abi.OpAddLoc {
			operand, operandSeen = c.peek(1), seen.Top
		}
		if !seen.Old.Within(tier.Number) || !isNumeric(operandSeen) {
			return false
		}
		sum := c.sum(op, c.number(c.read(access, seen.Old), seen.Old), c.number(operand, operandSeen), seen.Result)
		c.stack = c.stack[:len(c.stack)-n.Pops]
		c.write(access, sum, seen.Old)
	}
	return true
}

// overwritten prepares for the release of a value that is about to be overwritten.
func (c *compiler) overwritten(old *value, seen tier.Kinds) {
	if old.kinds&tier.Counted == 0 {
		return
	}
	if seen&tier.Counted == 0 && !old.kinds.Within(tier.Counted) {
		c.narrow(old, ^tier.Counted)
	} else {
		c.boxed(old)
	}
}

func (c *compiler) write(access bytecode.Access, v *value, oldSeen tier.Kinds) {
	var address expr
	var offset int
	var old *value
	if access.Space == bytecode.Captures {
		address = c.captureAddress(access.Index)
		if old = c.captures[access.Index]; old == nil {
			old = c.newBoxed(address.Load64(0))
		}
	} else {
		var base *expr
		base, offset = c.placeOf(c.indexOf(access))
		address, old = *base, c.variable(c.indexOf(access))
	}
	if c.overwritten(old, oldSeen); access.Checked {
		c.checkInitialized(old)
	}
	if c.loop != nil && access.Space != bytecode.Captures {
		if h, ok := c.loop.homes[c.indexOf(access)]; ok {
			c.Set(h.local, c.form(v, h))
			if h.kinds != tier.Int && v.isComputed() {
				v = &value{kinds: tier.Number, float: v.float, boxed: c.Let(v.float.BoxFloat())} // That is quicker.
			}
		}
	}
	c.commit(func() {
		c.Store(address, offset, v.boxed)
		c.release(old)
	}, v)
	if access.Space == bytecode.Captures {
		clear(c.captures) // Two imports can be one variable.
		c.captures[access.Index] = v
	} else {
		c.variables[c.indexOf(access)] = v
	}
}
