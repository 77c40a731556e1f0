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
	}
	return c.fields[key]
}

func (c *compiler) guardClass(v *value, class uint16) {
	if v.class != class {
		v.class = class
		c.guard(c.object(v).Load16(abi.ObjectClass).Is(int64(class)))
	}
}

// isOne reports whether a Detail names one thing.
func isOne(detail uint16) bool { return detail != 0 && detail != tier.Many }

// ownProperty guards that an object has a property at an index, and returns the place of its value. Looking at the
// shape's entry, rather than comparing the shape, serves every shape that has the property there, and needs no cache.
func (c *compiler) ownProperty(v *value, atom uint32, index int, mask, flags int64) (base expr, offset int) {
	shape := c.field(v, abi.ObjectShape)
	entry := abi.ShapeEntries + 8*index
	wanted := c.data.Load(c.sharedEntry(Entry{Cache, atom}) + tier.EntryAtom)
	c.guard(shape.Load(entry + abi.EntryAtom).Eq(wanted))
	c.guard(shape.Load(entry).Mask(mask << abi.EntryFlagsShift).Is(flags << abi.EntryFlagsShift))
	c.guard(shape.Load(abi.ShapeCount).Gt(asm.Int(index)))
	return c.field(v, abi.ObjectProperties), 8 * index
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
	c.Block(func(done asm.Label) {
		c.Block(func(miss asm.Label) {
			c.BrIf(miss, data.Load(cache+tier.EntryEpoch).Ne(c.epoch))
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
	var result *value
	switch op := n.Op; {
	case op == abi.OpPutField && !seen.Irregular && isOne(seen.Detail):
		base, offset := c.ownProperty(c.peek(2), atom, int(seen.Detail-1), tier.WritableMask, abi.PropertyWritable)
		c.assign(base, offset, 2, seen.Old)
		return true
	case op == abi.OpPutField:
		c.callOut(n, tier.PutField, n.Start, c.data.Plus(c.newEntry(Entry{Cache, atom})))
		return true
	case op == abi.OpDefineField:
		c.callOut(n, tier.DefineField, n.Start, c.data.Plus(c.newEntry(Entry{Cache, atom})))
		return true
	case seen.Missed:
		return false
	case op == abi.OpGetField, op == abi.OpGetField2:
		result = c.getField(c.peek(1), atom, seen)
	case op == abi.OpGetLength:
		result = c.getLength(c.peek(1), seen)
	case op == abi.OpGetVar, op == abi.OpGetVarUndef:
		cache := c.newEntry(Entry{Cache, atom})
		result = c.cached(cache, expr{}, c.target(cache), tier.GetGlobal)
	default:
		return false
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
	cache := c.newEntry(Entry{Cache, atom})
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
