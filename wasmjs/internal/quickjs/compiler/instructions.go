package compiler

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// translate writes one instruction, and reports whether the next can follow it.
func (c *compiler) translate(n *node) bool {
	seen := c.function.feedback(n.Start)
	switch op := n.Op; {
	case bytecode.IsGoto(op):
		c.goOn(n.Target())
		return false
	case bytecode.IsBranch(op):
		return c.conditional(n, seen)
	case op == abi.OpGosub:
		c.push(integer(int32(n.End)))
		c.commit(nil)
		c.jump(n.Target(), always)
	case op == abi.OpRet:
		c.leaveFinally(n)
	case op == abi.OpReturnUndef:
		c.push(undefined())
		c.returnTop()
	case op == abi.OpReturn:
		c.returnTop()
	case isCall(op) && c.call(n, seen):
		if !ends(op) {
			return true
		}
		c.returnTop()
	case c.inline(n, seen), c.shortcut(n, seen):
		return true
	default:
		if c.handle(n); !ends(op) && !suspends(op) {
			return true
		}
	}
	c.Unreachable()
	return false
}

// inline writes an instruction without its handler if it can. Otherwise it changes nothing but what is known.
func (c *compiler) inline(n *node, seen tier.Feedback) bool {
	if access, ok := n.Access(); ok {
		return c.access(n, access, seen)
	}
	return c.pushConstant(n, seen) || c.shuffle(n) || c.test(n, seen) || c.arithmetic(n.Op, seen) ||
		c.property(n, seen) || c.element(n, seen) || c.other(n, seen)
}

// handle calls an instruction's handler.
func (c *compiler) handle(n *node) {
	c.callOut(n, tier.Handler(n.Op))
	switch access, isAccess := n.Access(); {
	case n.Op == abi.OpNipCatch:
		// Only the stack itself says for sure how deep the marker was.
		expected := tier.Position(n.End, len(c.stack))
		c.BrIf(c.leave, c.activation.Load(tier.ActivationPosition).IsNot(int64(expected)))
	case isAccess && access.Space != bytecode.Captures:
		c.variables[c.indexOf(access)] = nil
	case n.Op == abi.OpPutLocCheckInit:
		clear(c.variables)
		if c.loop != nil {
			c.enterLabel()
		}
	}
}

// callOut runs an instruction in the engine, on the stack in the frame.
func (c *compiler) callOut(n *node, helper string, extra ...expr) {
	c.commit(nil)
	args := append([]expr{c.activation, asm.Int(tier.Position(n.Start, len(c.stack)))}, extra...)
	c.BrIf(c.leave, c.helper(helper, wasm.I32, args...))

	kept, depth := len(c.stack)-n.Pops, len(c.stack)-n.Pops+n.Pushes
	switch n.Op {
	case abi.OpNipCatch:
		depth = c.flow.at(n.End).depth
		kept = depth - 1
	case abi.OpForOfNext:
		kept = 0 // It clears an iterator that has ended, which may lie deeper.
	case abi.OpDefineField, abi.OpSetName:
		kept++
	default:
	}
	c.stack = c.stack[:min(kept, len(c.stack))]
	for len(c.stack) < depth {
		c.pushStored(tier.Any)
	}
	if kinds, ok := results[n.Op]; ok {
		c.peek(1).kinds = kinds
	}
	c.afterEffects()
}

// results holds the kind of the topmost result of the instructions for which that is certain and useful.
var results = map[abi.Op]tier.Kinds{
	abi.OpObject: tier.Object, abi.OpArrayFrom: tier.Object, abi.OpFclosure: tier.Object, abi.OpFclosure8: tier.Object,
	abi.OpForOfNext: tier.Bool, abi.OpForInNext: tier.Bool, abi.OpInstanceof: tier.Bool, abi.OpIn: tier.Bool,
	abi.OpLt: tier.Bool, abi.OpLte: tier.Bool, abi.OpGt: tier.Bool, abi.OpGte: tier.Bool,
	abi.OpEq: tier.Bool, abi.OpNeq: tier.Bool,
}

// isTaken pops the operand of a branch, and tests it.
func (c *compiler) isTaken(op abi.Op, seen tier.Feedback) expr {
	truthy := c.truthy(c.pop(), seen.Top)
	if op == abi.OpIfFalse || op == abi.OpIfFalse8 {
		return truthy.Not()
	}
	return truthy
}

// conditional makes a guard of a branch that has only gone one way, so that the code runs on with all that it knows.
func (c *compiler) conditional(n *node, seen tier.Feedback) bool {
	taken := c.isTaken(n.Op, seen)
	jumps, fallsThrough := c.edges(n)
	if outcome, ok := taken.Constant(); ok {
		jumps, fallsThrough = jumps && outcome != 0, outcome == 0
	}
	switch {
	case !jumps:
		c.guard(taken.Not())
	case !fallsThrough:
		c.guard(taken)
		c.goOn(n.Target())
		return false
	default:
		c.commit(nil)
		c.jump(n.Target(), taken)
	}
	return true
}

// leaveFinally goes back to whichever gosub pushed the offset on top of the stack.
func (c *compiler) leaveFinally(n *node) {
	c.commit(nil)
	c.markCheckpoint(n.Start)
	c.flushCheckpoint()
	offset := c.boxed(c.pop())
	for _, target := range c.flow.finallyReturns {
		if c.flow.includes(target) && c.flow.at(target).depth == len(c.stack) {
			c.branch(target, offset.Is(int64(target)))
		}
	}
	c.Br(c.exit)
}

func (c *compiler) pushConstant(n *node, seen tier.Feedback) bool {
	// What an instruction has pushed once, it always pushes.
	fromData := func(entry Entry) *value {
		return c.invariant(pinKey{ofInstruction, n.Start}, nil, func(*value) *value {
			v := &value{kinds: seen.Result, base: &c.data, offset: c.sharedEntry(entry) + tier.EntryValue}
			if entry.Kind == Text {
				v.atom = entry.Operand
			}
			return v
		})
	}
	const isInteger = 1 << 31 // Such an atom has no string.
	switch op := n.Op; {
	case op >= abi.OpPushMinus1 && op <= abi.OpPush7:
		c.push(integer(int32(op) - int32(abi.OpPush0)))
	case op == abi.OpPushI8, op == abi.OpPushI16, op == abi.OpPushI32:
		c.push(integer(n.Operand))
	case op == abi.OpUndefined:
		c.push(undefined())
	case op == abi.OpNull:
		c.push(constant(tier.Nullish, abi.ValueNull))
	case op == abi.OpPushFalse:
		c.push(constant(tier.Bool, abi.ValueFalse))
	case op == abi.OpPushTrue:
		c.push(constant(tier.Bool, abi.ValueTrue))
	case op == abi.OpCatch:
		c.push(constant(tier.OtherPlain, abi.TagCatchOffset<<32|int64(n.Target())))
	case op == abi.OpPushConst, op == abi.OpPushConst8:
		c.push(fromData(Entry{Kind: Constant, Operand: n.Index()}))
	case op == abi.OpPushEmptyString:
		c.push(fromData(Entry{Kind: Text, Operand: abi.AtomEmpty}))
	case op == abi.OpPushAtomValue && seen.Result == tier.String && n.Index()&isInteger == 0:
		c.push(fromData(Entry{Kind: Text, Operand: n.Index()}))
	default:
		return false
	}
	return true
}

func (c *compiler) shuffle(n *node) bool {
	if n.Op < abi.OpDrop || n.Op > abi.OpRot5L {
		return false
	}
	rest := len(c.stack) - n.Pops
	operands := slices.Clone(c.stack[rest:])
	if c.stack = c.stack[:rest]; n.Op != abi.OpDrop {
		for _, letter := range bytecode.Shuffled(n.Op) {
			c.push(operands[letter-'a'])
		}
	}
	return true
}

func (c *compiler) other(n *node, seen tier.Feedback) bool {
	// isKey narrows the top of the stack to what needs no conversion to be a key.
	isKey := func() bool {
		if seen.Top == tier.Int || seen.Top == tier.String {
			c.narrow(c.peek(1), seen.Top)
		}
		return c.peek(1).kinds.Within(tier.Int | tier.String)
	}
	switch op := n.Op; {
	case op == abi.OpNop:
	case op == abi.OpGetLoc0Loc1:
		c.push(c.read(bytecode.Access{}, tier.Any), c.read(bytecode.Access{Index: 1}, tier.Any))
	case op == abi.OpPushThis && seen.Result == tier.Object && !seen.Irregular:
		this := c.newBoxed(c.this)
		c.narrow(this, tier.Object)
		c.push(this)
	case (op == abi.OpToObject || op == abi.OpCheckObject) && seen.Top == tier.Object:
		c.narrow(c.peek(1), tier.Object)
	case op == abi.OpToPropkey:
		return isKey()
	case op == abi.OpToPropkey2 && seen.Second == tier.Object && isKey():
		c.narrow(c.peek(2), tier.Object)
	default:
		return false
	}
	return true
}

// shortcut calls a helper in the place of an instruction's handler. That needs a frame, so it is not for a leaf.
func (c *compiler) shortcut(n *node, seen tier.Feedback) bool {
	switch op, top := n.Op, c.slotOffset(len(c.stack)); {
	case op == abi.OpAdd && (seen.Top|seen.Second)&tier.String != 0:
		c.callOut(n, tier.Concatenate, c.locals.Plus(top-2*8))
	case op == abi.OpForOfStart && seen.Top == tier.Object:
		caches := c.newEntry(Entry{Operand: abi.AtomIterator})
		c.newEntry(Entry{Operand: abi.AtomNext})
		c.callOut(n, tier.ForOfStart, c.data.Plus(caches))
	case op == abi.OpForOfNext && int(n.Index())+3 <= len(c.stack):
		c.callOut(n, tier.ForOfNext, c.locals.Plus(top-8*(int(n.Index())+3)), c.locals.Plus(top))
	default:
		return false
	}
	return true
}
