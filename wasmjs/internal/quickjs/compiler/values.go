package compiler

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// value is a JavaScript value while it is being compiled. The stack and the variables share it by pointer, so what a
// guard proves for one holds for all. Its forms are constants or locals that are set once, and each is computed when it
// is first needed. That must never happen inside an if, since later code would take it for granted.
type value struct {
	kinds tier.Kinds
	// base and offset give the place in the frame that the value can be loaded from, if it has no form yet.
	base   *expr
	offset int

	boxed expr
	// low is an integer, a boolean, or the address of an object or a string.
	low expr
	// float is any number as a double.
	float expr
	// wide is a whole number of at most wideBits bits, as 64 bits. Sums of integers often overflow only to be cut back
	// to 32 bits, and in this form they need no conversion to a double and back.
	wide     expr
	wideBits int

	// class is that of the object, and builtIn the detail of its C function, if a guard has found them.
	class, builtIn uint16
	// record is that of the function, if a guard has found it.
	record        uint32
	isInitialized bool
	// atom is that of a literal string.
	atom uint32
	// typeOf is the operand of a typeof whose string has not been needed yet.
	typeOf *value
	// pin is set while a loop is planned, if the value is the same in every turn.
	pin *pin
}

func has(form expr) bool { return form.Type != 0 }

// state is what the compiler knows at the instruction that it is at.
type state struct {
	stack []*value
	// stored is the operand stack as it lies in the frame. Each of its slots owns a reference, and nothing else does.
	stored []*value
	// variables holds the arguments and then the locals. An item is nil if nothing is known.
	variables []*value
	// captures and fields hold what has been loaded from the heap since the last effect that could change it.
	captures map[int]*value
	fields   map[field]expr
	// isComplete is set if the frame was brought up to date by the last instruction.
	isComplete bool
}

// field is a part of an object's header.
type field struct {
	object *value
	offset int
}

// knowledge is what survives a jump: the kinds of the variables and of the stack.
type knowledge struct{ variables, stack []tier.Kinds }

func (k *knowledge) merge(other *knowledge) *knowledge {
	if other != nil {
		for i := range k.variables {
			k.variables[i] |= other.variables[i]
		}
		for i := range min(len(k.stack), len(other.stack)) {
			k.stack[i] |= other.stack[i]
		}
	}
	return k
}

func (c *compiler) unknown(depth int) *knowledge {
	anything := []tier.Kinds{tier.Any}
	return &knowledge{slices.Repeat(anything, len(c.function.Captured)), slices.Repeat(anything, depth)}
}

// atStart knows that the locals of a new call are undefined.
func (c *compiler) atStart() *knowledge {
	k := c.unknown(0)
	for i := c.function.ArgumentCount; i < len(k.variables); i++ {
		k.variables[i] = tier.Nullish
	}
	return k
}

func (c *compiler) known() *knowledge {
	k := c.unknown(len(c.stack))
	for i, v := range c.variables {
		if v != nil {
			k.variables[i] = v.kinds
		}
	}
	for i, v := range c.stack {
		k.stack[i] = v.kinds
	}
	return k
}

// resume forgets every form, and starts again from the frame.
func (c *compiler) resume(k *knowledge) {
	c.variables, c.stack = make([]*value, len(k.variables)), nil
	for i, kinds := range k.variables {
		if kinds != tier.Any {
			c.variable(i).kinds = kinds
		}
	}
	for _, kinds := range k.stack {
		c.pushStored(kinds)
	}
	c.stored, c.isComplete = slices.Clone(c.stack), true
	c.captures, c.fields = map[int]*value{}, map[field]expr{}
}

// afterEffects forgets what other code may have changed. A form that lives across a call is kept on wazero's stack,
// which is no faster than the frame, so those are forgotten too.
func (c *compiler) afterEffects() {
	k := c.known()
	for i, captured := range c.function.Captured {
		if captured {
			k.variables[i] = tier.Any
		}
	}
	if c.resume(k); c.loop != nil {
		c.reshaped()
		c.enterLabel()
	}
}

func (c *compiler) slotOffset(slot int) int { return 8 * (c.localCount() + slot) }

// pushStored pushes the value that lies in the next slot of the frame's stack.
func (c *compiler) pushStored(kinds tier.Kinds) {
	c.push(&value{kinds: kinds, base: &c.locals, offset: c.slotOffset(len(c.stack))})
}

func (c *compiler) push(values ...*value) { c.stack = append(c.stack, values...) }

func (c *compiler) pop() *value {
	v := c.peek(1)
	c.stack = c.stack[:len(c.stack)-1]
	return v
}

// peek returns the nth value from the top, counting from 1.
func (c *compiler) peek(nth int) *value { return c.stack[len(c.stack)-nth] }

// replace pops the operands of an instruction and pushes its result.
func (c *compiler) replace(operands int, result *value) {
	c.stack = append(c.stack[:len(c.stack)-operands], result)
}

func constant(kinds tier.Kinds, bits int64) *value {
	return &value{kinds: kinds, boxed: asm.Long(bits), low: asm.Int(int32(bits))}
}

func undefined() *value { return constant(tier.Nullish, abi.ValueUndefined) }

func integer(n int32) *value { return constant(tier.Int, int64(uint32(n))) }

func (c *compiler) newInt(low expr) *value { return &value{kinds: tier.Int, low: c.Let(low)} }

// newBool takes a test that reads only forms. It is evaluated where it is used, so that it can join its branch.
func newBool(test expr) *value { return &value{kinds: tier.Bool, low: test} }

// newBoxed returns a borrowed value of any kind.
func (c *compiler) newBoxed(boxed expr) *value { return &value{kinds: tier.Any, boxed: c.Let(boxed)} }

// isComputed reports a number whose tag is still to be decided: it will be an integer if it can.
func (v *value) isComputed() bool { return !has(v.boxed) && v.base == nil && v.kinds == tier.Number }

func (c *compiler) boxed(v *value) expr {
	if has(v.boxed) {
		return v.boxed
	}
	switch {
	case v.base != nil:
		v.boxed = c.Let(v.base.Load64(v.offset))
	case v.typeOf != nil:
		v.boxed, v.typeOf = c.Let(c.helper(tier.TypeOf, wasm.I64, c.activation, c.boxed(v.typeOf))), nil
	case v.kinds == tier.Int:
		v.boxed = c.Let(v.low.Box(abi.TagInt))
	case v.kinds == tier.Bool:
		v.boxed = c.Let(v.low.Box(abi.TagBool))
	case has(v.wide):
		asFloat := v.wide.ToFloat().Bits().Sub(asm.Long(abi.FloatOffset))
		v.boxed = c.Let(asm.Select(fitsInt(v.wide), v.wide.Low().Widen(), asFloat))
	case v.kinds == tier.Float:
		v.boxed = c.Let(v.float.BoxFloat())
	default:
		whole, isWhole := c.truncate(v.float)
		v.boxed = c.Let(asm.Select(isWhole, whole.Widen(), v.float.BoxFloat()))
	}
	return v.boxed
}

func (c *compiler) low(v *value) expr {
	switch {
	case has(v.low):
	case !has(v.boxed) && v.base != nil && (v.kinds == tier.Int || v.kinds == tier.Bool):
		v.low, v.base = c.Let(v.base.Load(v.offset)), nil
	default:
		v.low = c.Let(c.boxed(v).Low())
	}
	return v.low
}

func (c *compiler) tag(v *value) expr {
	if !has(v.boxed) && v.base != nil {
		return c.Let(v.base.Load(v.offset + 4))
	}
	return c.boxed(v).Tag()
}

// guard leaves for the last checkpoint unless the condition holds.
func (c *compiler) guard(condition expr) {
	if n, ok := condition.Constant(); ok && n != 0 {
		return
	}
	if c.flushCheckpoint(); c.assumption == 0 {
		c.BrIf(c.exit, condition.Not())
		return
	}
	c.If(condition.Not(), func() {
		c.Store(c.data, c.assumption-1, asm.Int(1))
		c.Br(c.exit)
	})
}

// tags holds the range of tags of each set of kinds that has one.
var tags = map[tier.Kinds][2]int{
	tier.Int:     {abi.TagInt, abi.TagInt},
	tier.Bool:    {abi.TagBool, abi.TagBool},
	tier.Nullish: {abi.TagNull, abi.TagUndefined},
	tier.Object:  {abi.TagObject, abi.TagObject},
	tier.String:  {abi.TagString, abi.TagString},
	simple:       {abi.TagObject, abi.TagUndefined},
}

// simple are the kinds that are truthy unless their low half is zero.
const simple = tier.Object | tier.Int | tier.Bool | tier.Nullish

// is tests for a set of kinds that is in tags, or for a number, or for a value without a count.
func (c *compiler) is(v *value, kinds tier.Kinds) expr {
	switch {
	case v.kinds.Within(kinds):
		return asm.Int(1)
	case v.kinds&kinds == 0:
		return asm.Int(0)
	case kinds == tier.Number:
		return c.boxed(v).IsNumber()
	case kinds == ^tier.Counted:
		return c.tag(v).Below(abi.TagBigInt)
	}
	first, last := tags[kinds][0], tags[kinds][1]
	if first == last {
		return c.tag(v).Is(int64(first))
	}
	return c.tag(v).Plus(-first).Below(int64(last - first + 1))
}

// narrow guards that a value is of some kinds, which [compiler.is] must be able to test for.
func (c *compiler) narrow(v *value, kinds tier.Kinds) {
	switch {
	case v.kinds.Within(kinds):
		return
	case v.kinds&kinds == 0:
		// The feedback contradicts what is known, so what follows is never run. It must still be well typed.
		c.guard(asm.Int(0))
		*v = value{kinds: kinds, boxed: c.Let(asm.Long(0))}
		return
	case v.isComputed() && has(v.wide):
		c.guard(fitsInt(v.wide))
		v.low = c.Let(v.wide.Low())
	case v.isComputed():
		whole, isWhole := c.truncate(v.float)
		c.guard(isWhole)
		v.low = whole
	default:
		c.guard(c.is(v, kinds))
	}
	v.kinds &= kinds
	c.learn(v, func(v *value) { c.narrow(v, kinds) })
}

// expect narrows a value that was just loaded, where the feedback promises that this saves work later.
func (c *compiler) expect(v *value, seen tier.Kinds) {
	switch {
	case v.kinds.Within(tier.Number), v.kinds&seen == 0:
	case seen == tier.Int, seen == tier.Bool, seen == tier.Object:
		c.narrow(v, seen)
	case seen.Within(^tier.Counted):
		c.narrow(v, ^tier.Counted)
	}
}

// markCheckpoint makes an instruction the place to leave for, if the frame is complete before it.
func (c *compiler) markCheckpoint(offset int) {
	if c.isComplete {
		c.pending, c.isComplete = asm.Int(tier.Position(offset, len(c.stack))), false
	}
}

// flushCheckpoint must come before any way to the exit, and outside any if.
func (c *compiler) flushCheckpoint() {
	if has(c.pending) {
		c.Set(c.checkpoint, c.pending)
		c.pending = expr{}
	}
}
