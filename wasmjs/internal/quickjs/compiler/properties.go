package compiler

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// object guards that a value is an object, and returns its address.
func (c *compiler) object(v *value) expr {
	c.narrow(v, tier.Object)
	return c.low(v)
}

// field loads a part of an object's header, which only the engine's own code changes.
func (c *compiler) field(v *value, offset int) expr {
	key := field{v, offset}
	if _, ok := c.fields[key]; !ok {
		c.fields[key] = c.Let(c.object(v).Load(offset))
		c.learn(v, func(v *value) { c.field(v, offset) })
	}
	return c.fields[key]
}

func (c *compiler) guardClass(v *value, class uint16) {
	if v.class != class {
		c.guard(c.object(v).Load16(abi.ObjectClass).Is(int64(class)))
		v.class = class
		c.learn(v, func(v *value) { c.guardClass(v, class) })
	}
}

// isOne reports whether a Detail names one thing.
func isOne(detail uint16) bool { return detail != 0 && detail != tier.Many }

// ownProperty guards that an object has a property at an index, and returns the place of its value. Looking at the
// shape's entry, rather than comparing the shape, serves every shape that has the property there, and needs no cache.
func (c *compiler) ownProperty(v *value, atom uint32, index int, mask, flags int64) (base expr, offset int) {
	// The offsets below zero stand for what has been checked, rather than for fields.
	checked := field{v, -1 - index<<8 - int(mask)}
	if known, ok := c.fields[checked]; !ok || known.Code[0].Value != int64(int32(atom)) {
		shape := c.field(v, abi.ObjectShape)
		wanted := c.sharedEntry(Entry{Operand: atom, Flags: uint32(flags << abi.EntryFlagsShift)})
		entry := shape.Load64(abi.ShapeEntries + 8*index).Mask(mask<<abi.EntryFlagsShift | -1<<32)
		c.guard(entry.Eq(c.data.Load64(wanted + tier.EntryKey)))
		c.guard(shape.Load(abi.ShapeCount).Gt(asm.Int(index)))
		c.fields[checked] = asm.Int(atom)
		c.learn(v, func(v *value) { c.ownProperty(v, atom, index, mask, flags) })
	}
	return c.field(v, abi.ObjectProperties), 8 * index
}

// slot calls a helper that returns the address of a value to overwrite, and leaves if it has none. The helper may have
// added that value, so no guard may follow.
func (c *compiler) slot(helper string, args ...expr) expr {
	address := c.Let(c.helper(helper, wasm.I32, append([]expr{c.activation}, args...)...))
	c.guard(address.IsNot(0))
	c.reshaped()
	return address
}

// fieldSlot returns the place of a property that may be new.
func (c *compiler) fieldSlot(n *node, helper string) expr {
	cache := c.newEntry(Entry{Operand: n.Index(), Further: c.further(n)})
	return c.slot(helper, c.object(c.peek(2)), c.data.Plus(cache))
}

// further guesses how many more properties an object will get: the rest of a literal's, or of a run of assignments.
func (c *compiler) further(from *node) (count uint16) {
	const most, searchedBytes = 24, 1200
	for n := c.flow.at(from.End); n != nil && count < most && n.Start < from.End+searchedBytes; n = c.flow.at(n.End) {
		switch {
		case !n.included:
		case from.Op == abi.OpDefineField && n.depth-n.Pops+n.Pushes < from.depth-1, ends(n.Op) && n.depth == 0:
			return count
		case n.Op == from.Op && n.depth == from.depth && c.function.feedback(n.Start).Detail == 0:
			count++
		}
	}
	return count
}

// pure calls a helper without effects, and leaves if it cannot do the work.
func (c *compiler) pure(helper string, args ...expr) expr {
	result := c.Let(c.helper(helper, wasm.I64, append([]expr{c.activation}, args...)...))
	c.guard(result.IsNot(tier.Miss))
	return result
}

// cached returns the value of hit if a cache is fresh and is for the shape, and else that of the helper which fills it.
// Without a shape, the cache is for a global.
func (c *compiler) cached(cache int, shape, hit expr, helper string, args ...expr) *value {
	data, result := c.data, c.Var(wasm.I64)
	c.flushCheckpoint()
	c.Block(func(done asm.Label) {
		c.Block(func(miss asm.Label) {
			c.BrIf(miss, data.Load(cache+tier.EntryEpoch).Ne(epoch))
			if has(shape) {
				c.BrIf(miss, data.Load(cache+tier.EntryShape).Ne(shape))
			}
			c.Set(result, hit)
			c.Br(done)
		})
		c.Set(result, c.pure(helper, append(args, data.Plus(cache))...))
	})
	return &value{kinds: tier.Any, boxed: result}
}

func (c *compiler) target(cache int) expr { return c.data.Load(cache + tier.EntryTarget).Load64(0) }

func (c *compiler) property(n *node, seen tier.Feedback) bool {
	atom := n.Index()
	var from *value
	var load func(*value) *value
	switch op := n.Op; {
	case op == abi.OpPutField && !seen.Irregular && isOne(seen.Detail):
		base, offset := c.ownProperty(c.peek(2), atom, int(seen.Detail-1), tier.WritableMask, abi.PropertyWritable)
		c.assign(base, offset, 2, seen.Old)
		return true
	case seen.Missed:
		return false
	case op == abi.OpPutField:
		c.assign(c.fieldSlot(n, tier.FieldSlot), 0, 2, tier.Any)
		return true
	case op == abi.OpDefineField:
		c.assign(c.fieldSlot(n, tier.DefinedSlot), 0, 1, tier.Any)
		return true
	case op == abi.OpGetField, op == abi.OpGetField2:
		from, load = c.peek(1), func(v *value) *value { return c.getField(v, atom, seen) }
	case op == abi.OpGetLength:
		atom, from, load = abi.AtomLength, c.peek(1), func(v *value) *value { return c.getLength(v, seen) }
	case op == abi.OpGetVar, op == abi.OpGetVarUndef:
		load = func(*value) *value {
			cache := c.newEntry(Entry{Operand: atom})
			return c.cached(cache, expr{}, c.target(cache), tier.GetGlobal)
		}
	default:
		return false
	}
	var result *value
	if c.loop != nil && c.loop.keeps(atom, seen) {
		result = c.invariant(pinKey{ofInstruction, n.Start}, from, load)
	} else {
		result = load(from)
	}
	c.expect(result, seen.Result)
	c.replace(1-(n.Pushes-n.Pops), result)
	return true
}

// assign pops an instruction's operands, and moves the topmost into a slot of the heap.
func (c *compiler) assign(base expr, offset, operands int, oldSeen tier.Kinds) {
	old, v := c.newBoxed(base.Load64(offset)), c.peek(1)
	c.overwritten(old, oldSeen)
	c.stack = c.stack[:len(c.stack)-operands]
	c.commit(func() {
		c.Store(base, offset, v.boxed)
		c.release(old)
	}, v)
}

func (c *compiler) getField(v *value, atom uint32, seen tier.Feedback) *value {
	if !seen.Irregular && isOne(seen.Detail) {
		base, offset := c.ownProperty(v, atom, int(seen.Detail-1), abi.PropertyKind, 0)
		return c.newBoxed(base.Load64(offset))
	}
	cache := c.newEntry(Entry{Operand: atom})
	switch {
	case seen.Detail == 0 && seen.Top == tier.Object:
		return c.cached(cache, c.field(v, abi.ObjectShape), c.target(cache), tier.GetField, c.boxed(v))
	case seen.Top == tier.String:
		c.narrow(v, tier.String)
		return c.cached(cache, asm.Int(tier.StringShape), c.target(cache), tier.GetField, c.boxed(v))
	}
	return &value{kinds: tier.Any, boxed: c.pure(tier.GetField, c.boxed(v), c.data.Plus(cache))}
}

func (c *compiler) stringLength(v *value) expr {
	c.narrow(v, tier.String)
	return c.low(v).Load(abi.StringLength).Mask(1<<31 - 1)
}

func (c *compiler) getLength(v *value, seen tier.Feedback) *value {
	switch {
	case seen.Top == tier.String:
		return c.newInt(c.stringLength(v))
	case seen.Top != tier.Object || seen.Irregular || !isOne(seen.Detail):
		return &value{kinds: tier.Any, boxed: c.pure(tier.GetLength, c.boxed(v), c.data.Plus(c.newEntry(Entry{})))}
	case seen.Detail == abi.ClassArray:
		c.guardClass(v, abi.ClassArray)
		return c.newBoxed(c.field(v, abi.ObjectProperties).Load64(0))
	}
	c.guardClass(v, seen.Detail)
	count := c.field(v, abi.ArrayCount).Widen()
	return c.cached(c.newEntry(Entry{}), c.field(v, abi.ObjectShape), count, tier.GetLength, c.boxed(v))
}
