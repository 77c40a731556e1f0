package compiler

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
)

// node is what is known of one instruction before any code is written.
type node struct {
	instruction
	// depth is that of the operand stack before the instruction.
	depth   int
	catches *catch
	reached bool
	// included is set if the instruction is compiled, because it can be reached and has run.
	included bool
	// isLabel is set if control can arrive other than from the instruction before. An entry is a label at which the
	// stepper can hand a call back, and there nothing is known of any value.
	isLabel, isEntry bool
	// loopEnd is the end of the last instruction that jumps back to this one, or zero.
	loopEnd int
}

// catch is a marker on the operand stack at which an exception stops.
type catch struct {
	slot  int
	outer *catch
}

type flow struct {
	// nodes is indexed by offset, and is nil within an instruction.
	nodes []*node
	// finallyReturns are the offsets that a finally block may return to.
	finallyReturns []int
	// returnsToStart is set if there is a jump to the first instruction.
	returnsToStart bool
}

func (f *flow) at(offset int) *node {
	if offset < 0 || offset >= len(f.nodes) {
		return nil
	}
	return f.nodes[offset]
}

func (f *flow) includes(offset int) bool { return f.at(offset) != nil && f.at(offset).included }

// Supports reports whether a function's instructions are all known to the compiler. Those of the `with` statement are
// not, and they also serve the variables that eval may declare.
func Supports(code []byte) bool {
	for at := 0; at < len(code); {
		in := bytecode.Decode(code, at)
		if in.End == 0 || in.Op >= abi.OpWithGetVar && in.Op <= abi.OpWithGetRefUndef {
			return false
		}
		at = in.End
	}
	return len(code) > 0 && len(code) <= tier.MaxCode
}

// MeanRun returns how many instructions a function has for each jump or call.
func MeanRun(code []byte) int {
	instructions, runs := 0, 1
	for in := bytecode.Decode(code, 0); in.End != 0; in = bytecode.Decode(code, in.End) {
		if instructions++; isCall(in.Op) || bytecode.IsGoto(in.Op) || bytecode.IsBranch(in.Op) {
			runs++
		}
	}
	return instructions / runs
}

// CountRun returns how many of a function's instructions have run, which is what compiling it costs.
func CountRun(feedback []byte) (count int) {
	for offset := range len(feedback) / tier.FeedbackSize {
		if tier.ReadFeedback(feedback, offset).Top != 0 {
			count++
		}
	}
	return count
}

func suspends(op abi.Op) bool { return op >= abi.OpInitialYield && op <= abi.OpAwait }

// ends reports whether the next instruction is never reached from this one.
func ends(op abi.Op) bool {
	switch op {
	case abi.OpTailCall, abi.OpTailCallMethod, abi.OpReturn, abi.OpReturnUndef, abi.OpReturnAsync, abi.OpThrow,
		abi.OpThrowError, abi.OpRet, abi.OpInvalid:
		return true
	default:
		return bytecode.IsGoto(op)
	}
}

// analyze reports false unless the bytecode is well formed.
func (c *compiler) analyze() bool {
	code := c.function.Code
	if !Supports(code) || c.localCount() < 0 {
		return false
	}
	c.flow.nodes = make([]*node, len(code))
	for at := 0; at < len(code); at = c.flow.nodes[at].End {
		c.flow.nodes[at] = &node{instruction: bytecode.Decode(code, at)}
	}
	if !c.flow.findDepths() {
		return false
	}
	for _, n := range c.flow.nodes {
		if n == nil || !n.reached || !c.function.hasRun(n.Start) {
			continue
		}
		n.included = true
		access, isAccess := n.Access()
		if n.Op == abi.OpGetLoc0Loc1 {
			access, isAccess = bytecode.Access{Index: 1}, true
		}
		if isAccess {
			counts := [...]int{c.localCount(), c.function.ArgumentCount, 1 << 16}
			if access.Index >= counts[access.Space] {
				return false
			}
		}
	}
	c.findLabels()
	return true
}

// findDepths follows every path, and checks that all agree on the depth of the stack.
func (f *flow) findDepths() bool {
	var pending []*node
	ok := true
	reach := func(offset, depth int, catches *catch) {
		f.returnsToStart = f.returnsToStart || offset == 0 && f.nodes[0].reached
		switch n := f.at(offset); {
		case n == nil, depth > tier.MaxDepth, n.reached && n.depth != depth:
			ok = false
		case !n.reached:
			n.reached, n.depth, n.catches = true, depth, catches
			pending = append(pending, n)
		}
	}
	for reach(0, 0, nil); ok && len(pending) > 0; {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if n.depth < n.Pops {
			return false
		}
		depth, catches := n.depth-n.Pops+n.Pushes, n.catches
		switch op := n.Op; {
		case op == abi.OpCatch:
			reach(n.Target(), depth, catches)
			catches = &catch{n.depth, catches}
		case op == abi.OpForOfStart, op == abi.OpForAwaitOfStart:
			catches = &catch{depth - 1, catches}
		case op == abi.OpNipCatch:
			if catches == nil {
				return false
			}
			depth, catches = catches.slot+1, catches.outer
		case op == abi.OpDrop, op == abi.OpNip, op == abi.OpNip1, op == abi.OpIteratorClose:
			if catches != nil && catches.slot >= n.depth-n.Pops {
				catches = catches.outer
			}
		case op == abi.OpGosub:
			reach(n.Target(), depth+1, catches)
		case bytecode.IsGoto(op), bytecode.IsBranch(op):
			reach(n.Target(), depth, catches)
		}
		if !ends(n.Op) {
			reach(n.End, depth, catches)
		}
	}
	return ok
}

// edges returns which ways a branch has gone.
func (c *compiler) edges(n *node) (jumps, fallsThrough bool) {
	seen := c.function.feedback(n.Start)
	return seen.Jumped() && c.flow.includes(n.Target()), seen.FellThrough() && c.flow.includes(n.End)
}

func (c *compiler) findLabels() {
	f := &c.flow
	mark := func(offset int, isEntry bool) {
		if f.includes(offset) {
			n := f.at(offset)
			n.isLabel, n.isEntry = true, n.isEntry || isEntry
		}
	}
	mark(0, false)
	for _, n := range f.nodes {
		switch {
		case n == nil || !n.included:
		case bytecode.IsBranch(n.Op) && !c.function.feedback(n.Start).Jumped():
		case bytecode.IsGoto(n.Op), bytecode.IsBranch(n.Op), n.Op == abi.OpGosub:
			isBack := n.Target() <= n.Start
			if mark(n.Target(), isBack); isBack {
				f.at(n.Target()).loopEnd = n.End
			}
			if n.Op == abi.OpGosub {
				// The finally block usually stands after this instruction, so its return is a jump back.
				f.finallyReturns = append(f.finallyReturns, n.End)
				mark(n.End, true)
			}
		case n.Op == abi.OpRet:
			for _, offset := range f.finallyReturns {
				if f.includes(offset) && f.at(offset).depth == n.depth-1 {
					f.at(offset).loopEnd = n.End
				}
			}
		case n.Op == abi.OpCatch:
			mark(n.Target(), true)
		}
		// A profile that starts in a resumed call has not seen the instruction that suspended it.
		if n != nil && n.reached && suspends(n.Op) {
			mark(n.End, true)
		}
	}
}
