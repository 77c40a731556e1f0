package compiler

import (
	"maps"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// A leaf is a short function without loops or effects, such as `(node) => node.kind === 80`. Its code takes the place
// of a call, and needs no frame: it cannot throw, and a guard that fails leaves for the caller's checkpoint, from where
// the stepper makes the real call. So no stack trace can miss it.

// Leaf is a function that may be written in the place of its calls.
type Leaf struct {
	Function
	// Record is the address by which the code recognises the function. No other function ever has it.
	Record uint32
	// Constants holds the bits of the first values of the function's pool.
	Constants []uint64
}

const (
	mostLeafVariables = 16
	// A call may take in so many instructions and levels of leaves, and a function so many instructions in all.
	mostPerCall, mostLevels, mostPerFunction = 120, 3, 2000
	// leafRoom is more of the C stack than those levels of real calls would take.
	leafRoom = 8 << 10
)

// IsLeaf reports whether a function may be a [Leaf]. Whether it is depends on its feedback too.
func (f Function) IsLeaf() bool {
	if f.Suspends || len(f.Code) > tier.MostLeafBytes || len(f.Captured) > mostLeafVariables ||
		slices.Contains(f.Captured, true) {
		return false
	}
	for at := 0; at < len(f.Code); {
		in := bytecode.Decode(f.Code, at)
		if in.End == 0 || !suitsLeaf(in) {
			return false
		}
		at = in.End
	}
	return true
}

func suitsLeaf(in instruction) bool {
	if access, ok := in.Access(); ok {
		return access.Action == bytecode.Get || access.Action != bytecode.Update && access.Space != bytecode.Captures
	}
	switch op := in.Op; op {
	case abi.OpPushI32, abi.OpPushConst, abi.OpPushConst8, abi.OpPushAtomValue, abi.OpPushEmptyString, abi.OpUndefined,
		abi.OpNull, abi.OpPushThis, abi.OpPushFalse, abi.OpPushTrue, abi.OpReturn, abi.OpReturnUndef, abi.OpGetLoc0Loc1,
		abi.OpGetVar, abi.OpGetVarUndef, abi.OpGetField, abi.OpGetField2, abi.OpGetPrivateField, abi.OpGetArrayEl,
		abi.OpGetArrayEl2, abi.OpGetLength, abi.OpToObject, abi.OpNot, abi.OpLnot, abi.OpTypeof:
		return true
	default:
		within := func(first, last abi.Op) bool { return op >= first && op <= last }
		return isCall(op) || (bytecode.IsBranch(op) || bytecode.IsGoto(op)) && in.Target() > in.Start ||
			within(abi.OpDrop, abi.OpRot5L) || within(abi.OpNeg, abi.OpPostInc) ||
			within(abi.OpMul, abi.OpIsUndefinedOrNull) || within(abi.OpNop, abi.OpPushI16) ||
			within(abi.OpIsUndefined, abi.OpTypeofIsFunction)
	}
}

// inlined is a call of a leaf that is being written.
type inlined struct {
	Leaf
	callee, this *value
	// variables holds the arguments and then the locals.
	variables []*value
	// branches counts the open ifs. A return within one leaves its value in home, and any other in result.
	branches int
	home     home
	result   *value
}

// inlineCall reports false, and leaves all as it was, unless the whole call can be done without effects.
func (c *compiler) inlineCall(in instruction, seen tier.Feedback) bool {
	number, isLeaf := tier.SplitLeaf(seen.Detail)
	if !isLeaf || c.function.Leaf == nil || c.levels == mostLevels {
		return false
	}
	leaf, ok := c.function.Leaf(number)
	if !ok || !leaf.IsLeaf() {
		return false
	}
	count := argumentCount(in)
	call := &inlined{Leaf: leaf, callee: c.peek(count + 1), this: undefined(), home: home{kinds: seen.Result}}
	if in.Pops == count+2 {
		call.this = c.peek(in.Pops)
	}
	for i := range leaf.Captured {
		if call.variables = append(call.variables, undefined()); i < min(count, leaf.ArgumentCount) {
			call.variables[i] = c.peek(count - i)
		}
	}
	if c.levels == 0 {
		c.flushCheckpoint()
		c.inlinedBefore = c.inlinedCount
	}
	undo := c.prepareUndo(call)
	c.guardLeaf(call.callee, leaf.Record)
	if c.levels == 0 {
		c.guardStack()
	}
	outer := c.stack
	c.stack, c.levels = nil, c.levels+1
	ok = c.follow(call, 0)
	if c.stack, c.levels = outer, c.levels-1; !ok {
		undo()
		return false
	}
	if call.result == nil {
		call.result = call.home.value()
	}
	c.replace(in.Pops, call.result)
	return true
}

func (c *compiler) guardLeaf(callee *value, record uint32) {
	if callee.record == record {
		return
	}
	c.guardClass(callee, abi.ClassFunction)
	c.guard(c.object(callee).Load(abi.FunctionRecord).Eq(asm.Int(record)))
	callee.record = record
	c.learn(callee, func(v *value) { c.guardLeaf(v, record) })
}

// guardStack leaves a call near the stack's limit to the stepper, so that recursion ends where it would have.
func (c *compiler) guardStack() {
	frame := c.locals
	if c.function.Suspends {
		frame = c.activation
	}
	c.guard(frame.GeU(asm.Int(c.function.StackLimit + leafRoom + 8*uint32(c.function.ArgumentCount))))
}

// remember returns a function that forgets what has been found out since of the values that a call can reach.
func (c *compiler) remember(call *inlined) (forget func()) {
	stack, variables, fields := slices.Clone(c.stack), slices.Clone(call.variables), maps.Clone(c.fields)
	known := map[*value]value{}
	for _, v := range slices.Concat(stack, variables, []*value{call.callee, call.this}) {
		for ; v != nil; v = v.typeOf {
			known[v] = *v
		}
	}
	return func() {
		c.stack, call.variables, c.fields = slices.Clone(stack), slices.Clone(variables), maps.Clone(fields)
		for v, before := range known {
			*v = before
		}
	}
}

// prepareUndo returns a function that also takes back the code that has been written since.
func (c *compiler) prepareUndo(call *inlined) (undo func()) {
	forget, written, entries, count, steps := c.remember(call), len(c.Function.Body), len(c.entries), c.inlinedCount, 0
	if c.loop != nil {
		steps = len(c.loop.steps)
	}
	return func() {
		forget()
		// A failure counts for a little, which bounds the work on a function that has thousands.
		c.Function.Body, c.entries, c.inlinedCount = c.Function.Body[:written], c.entries[:entries], count+1
		maps.DeleteFunc(c.shared, func(_ Entry, offset int) bool { return offset >= tier.EntrySize*entries })
		if c.loop != nil {
			c.loop.steps = c.loop.steps[:steps]
		}
	}
}

// follow writes every path from an offset to a return. Paths that meet are written twice, since they are short.
func (c *compiler) follow(call *inlined, at int) bool {
	for {
		in := bytecode.Decode(call.Code, at)
		c.inlinedCount++
		if in.End == 0 || !suitsLeaf(in) || in.Pops > len(c.stack) || !call.hasRun(at) ||
			c.inlinedCount > min(c.inlinedBefore+mostPerCall, mostPerFunction) {
			return false
		}
		switch seen := call.feedback(at); {
		case bytecode.IsGoto(in.Op):
			at = in.Target()
		case bytecode.IsBranch(in.Op):
			taken := c.isTaken(in.Op, seen)
			jumps, fallsThrough := seen.Jumped(), seen.FellThrough()
			if outcome, ok := taken.Constant(); ok {
				jumps, fallsThrough = outcome != 0, outcome == 0
			}
			if jumps && fallsThrough {
				return c.followBoth(call, in, taken)
			}
			if at = in.Target(); !jumps {
				at, taken = in.End, taken.Not()
			}
			c.guard(taken)
		case !c.inlineInLeaf(call, in, seen):
			return false
		case ends(in.Op):
			c.returnFrom(call, c.pop())
			return true
		default:
			at = in.End
		}
	}
}

func (c *compiler) followBoth(call *inlined, branch instruction, taken expr) bool {
	if !has(call.home.local) {
		call.home = c.newHome(call.home.kinds)
	}
	forget, ok := c.remember(call), true
	path := func(start int) func() {
		return func() {
			ok = ok && c.follow(call, start)
			forget()
		}
	}
	call.branches++
	c.IfElse(taken, path(branch.Target()), path(branch.End))
	call.branches--
	return ok
}

func (c *compiler) returnFrom(call *inlined, result *value) {
	if call.branches == 0 {
		call.result = result
	} else {
		c.Set(call.home.local, c.form(result, call.home))
	}
}

// inlineInLeaf writes an instruction other than a jump. One that ends the call leaves the result on the stack.
func (c *compiler) inlineInLeaf(call *inlined, in instruction, seen tier.Feedback) bool {
	if access, ok := in.Access(); ok {
		return c.accessInLeaf(call, access, seen)
	}
	switch op := in.Op; {
	case op == abi.OpReturn:
	case op == abi.OpReturnUndef:
		c.push(undefined())
	case op == abi.OpGetLoc0Loc1:
		seen.Result = tier.Any
		return c.accessInLeaf(call, bytecode.Access{}, seen) && c.accessInLeaf(call, bytecode.Access{Index: 1}, seen)
	case op == abi.OpPushThis:
		if seen.Irregular || call.this.kinds&tier.Object == 0 {
			return false
		}
		c.narrow(call.this, tier.Object)
		c.push(call.this)
	case op == abi.OpPushConst, op == abi.OpPushConst8:
		if seen.Result != tier.Int && seen.Result != tier.Float || int(in.Index()) >= len(call.Constants) {
			return false
		}
		c.push(constant(seen.Result, int64(call.Constants[in.Index()])))
	case isCall(op):
		return c.builtIn(in, seen) || c.inlineCall(in, seen)
	default:
		return c.inline(&node{instruction: in}, seen)
	}
	return true
}

func (c *compiler) accessInLeaf(call *inlined, access bytecode.Access, seen tier.Feedback) bool {
	index := access.Index
	if access.Space == bytecode.Locals {
		index += call.ArgumentCount
	}
	var v *value
	switch {
	case access.Space == bytecode.Captures:
		closure := c.field(call.callee, abi.FunctionCaptured)
		v = c.newBoxed(closure.Load(4 * index).Load(abi.CapturedValue).Load64(0))
	case index < len(call.variables):
		v = call.variables[index]
	default:
		return false
	}
	if access.Action == bytecode.Get {
		c.expect(v, seen.Result)
	}
	if access.Checked {
		c.checkInitialized(v)
	}
	switch access.Action {
	case bytecode.Get:
		c.push(v)
	case bytecode.Put:
		call.variables[index] = c.pop()
	case bytecode.Set:
		call.variables[index] = c.peek(1)
	default:
		call.variables[index] = constant(tier.OtherPlain, abi.ValueUninitialized)
	}
	return true
}

// home is a local that holds an integer, a boolean, any number as a double, or any value in its box.
type home struct {
	kinds tier.Kinds
	local expr
}

func (c *compiler) newHome(seen tier.Kinds) home {
	switch {
	case seen == tier.Int, seen == tier.Bool:
		return home{seen, c.Var(wasm.I32)}
	case seen.Within(tier.Number):
		return home{tier.Number, c.Var(wasm.F64)}
	}
	return home{tier.Any, c.Var(wasm.I64)}
}

// form guards that a value suits a home, and returns what the home is to hold.
func (c *compiler) form(v *value, h home) expr {
	switch h.kinds {
	case tier.Int:
		return c.index(v, tier.Int)
	case tier.Bool:
		c.narrow(v, tier.Bool)
		return c.low(v)
	case tier.Number:
		c.narrow(v, tier.Number)
		return c.float(v)
	default:
		return c.boxed(v)
	}
}

// value is valid until the home is set again.
func (h home) value() *value {
	switch h.local.Type {
	case wasm.I32:
		return &value{kinds: h.kinds, low: h.local}
	case wasm.F64:
		return &value{kinds: h.kinds, float: h.local}
	}
	return &value{kinds: h.kinds, boxed: h.local}
}
