package compiler

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// WebAssembly has no goto. The code keeps the order of the bytecode: a jump forward leaves a block that ends at its
// target, and the stretch from a jump back to its target becomes a loop. A loop can only be entered at its top, so
// whoever wants a place inside it, as an entry does, names that place in a variable that the top of the loop looks at.

// region is a loop, or the code from one label to the next.
type region struct {
	start, end int
	// parts is nil unless the region is a loop. Its first part starts where the loop does.
	parts []*region
	// inner are the offsets within a loop, other than its start, that are reached from outside.
	inner []int
	// before is the label that ends just before the region, and again that of a loop's top.
	before, again asm.Label
}

type structure struct {
	// open holds the whole function and the loops that are being written.
	open []*region
	// wanted is the variable that holds an inner offset of the loop that is being entered, or zero.
	wanted expr
	// emitted is the offset of the label that was written last.
	emitted int
	// at is the instruction that is being written, and flowsTo the one that takes over its state, if one does.
	at, flowsTo *node
	// arriving holds what all jumps so far to an offset agree on.
	arriving map[int]*knowledge
}

// regions groups the labels from start to end. The loop that starts at header is the one being divided.
func (c *compiler) regions(start, end, header int) (regions []*region) {
	for at := start; at < end; at++ {
		n := c.flow.nodes[at]
		if n == nil || !n.isLabel {
			continue
		}
		r := &region{start: at, end: at + 1}
		if n.loopEnd != 0 && at != header {
			// Loops that overlap are made to nest.
			for inside := at; inside < r.end; inside++ {
				if m := c.flow.nodes[inside]; m != nil && m.isLabel {
					r.end = max(r.end, m.loopEnd)
				}
			}
			r.parts, at = c.regions(at, r.end, at), r.end-1
		}
		regions = append(regions, r)
	}
	return regions
}

func (c *compiler) emitFunction() {
	c.wanted, c.arriving, c.emitted = c.Var(wasm.I32), map[int]*knowledge{}, -1
	whole := &region{start: -1, end: len(c.flow.nodes), parts: c.regions(0, len(c.flow.nodes), -1)}
	c.emitParts(whole, func() {
		// Position zero is the start of the call, unless a loop begins there.
		isLater := c.position.Gt(asm.Int(0))
		if c.flow.returnsToStart {
			isLater = c.position.Ge(asm.Int(0))
		}
		entries := slices.DeleteFunc(slices.Clone(c.flow.nodes), func(n *node) bool { return n == nil || !n.isEntry })
		if len(entries) == 0 {
			c.BrIf(c.leave, isLater)
		} else {
			c.If(isLater, func() {
				for _, n := range entries {
					c.branch(n.Start, c.position.Is(int64(tier.Position(n.Start, n.depth))))
				}
				c.Br(c.leave)
			})
		}
		if c.startCall(); !c.flow.includes(0) {
			c.Br(c.exit) // The checkpoint is still zero.
			return
		}
		c.arriving[0] = c.atStart()
		// A loop checks the fuel. The call has paid for a short function, and a long one pays here.
		if price := c.price(0, len(c.flow.nodes)); price > 4 {
			c.Set(Fuel, Fuel.Plus(-price))
		}
	})
	c.Unreachable()
}

// emitParts writes a sequence of regions, with enter before the first.
func (c *compiler) emitParts(parent *region, enter func()) {
	c.open = append(c.open, parent)
	for _, part := range slices.Backward(parent.parts) {
		part.before = c.Open(wasm.Block)
	}
	enter()
	for _, part := range parent.parts {
		c.Close()
		if part.parts == nil {
			c.emitRun(c.flow.nodes[part.start])
		} else {
			c.emitLoop(part)
		}
	}
	c.open = c.open[:len(c.open)-1]
}

func (c *compiler) emitLoop(loop *region) {
	for _, n := range c.flow.nodes[loop.start+1 : loop.end] {
		if n != nil && (n.isEntry || c.arriving[n.Start] != nil) {
			loop.inner = append(loop.inner, n.Start)
		}
	}
	c.prepareLoop(loop)
	loop.again = c.Open(wasm.Loop)
	c.emitParts(loop, func() {
		if loop.inner == nil {
			return
		}
		wanted := c.Let(c.wanted)
		c.If(wanted, func() {
			for _, offset := range loop.inner {
				c.branch(offset, wanted.Is(int64(offset)))
			}
		})
	})
	c.Close()
	c.loop = nil
}

// branch goes to a label if the condition is not zero.
func (c *compiler) branch(target int, condition expr) {
	label, ok := c.route(target)
	if !ok {
		// Only bytecode that QuickJS would never make has such a jump.
		c.If(condition, c.Unreachable)
	} else if _, always := condition.Constant(); always {
		c.Br(label)
	} else {
		c.BrIf(label, condition)
	}
}

// route returns the label to branch to for an offset, and says in c.wanted where to go from there.
func (c *compiler) route(target int) (asm.Label, bool) {
	for _, parent := range slices.Backward(c.open) {
		if parent.start == target {
			if parent.inner != nil {
				c.Set(c.wanted, asm.Int(0))
			}
			return parent.again, true
		}
		for _, part := range parent.parts {
			if target < part.start || target >= part.end {
				continue
			}
			if part.parts != nil && target == part.start {
				c.Set(c.wanted, asm.Int(0))
			} else if part.parts != nil {
				c.Set(c.wanted, asm.Int(target))
			}
			return part.before, target > c.emitted
		}
	}
	return 0, false
}

// jump goes to an instruction with the frame complete. It leaves for the stepper if that has never run.
func (c *compiler) jump(target int, condition expr) {
	if !c.flow.includes(target) {
		c.Set(c.checkpoint, asm.Int(tier.Position(target, len(c.stack))))
		c.BrIf(c.exit, condition) // The frame is complete, so the next instruction makes a new checkpoint.
		return
	}
	c.arriving[target] = c.known().merge(c.arriving[target])
	c.branch(target, condition)
}

var always = asm.Int(1)

// price is the fuel for the instructions between two offsets. A unit is worth about as much time as the interpreter's.
func (c *compiler) price(start, end int) int {
	const instructionsPerUnit, most = 12, 2000
	count := 0
	for _, n := range c.flow.nodes[start:end] {
		if n == nil || !n.included {
			continue
		}
		if count++; isCall(n.Op) {
			count += instructionsPerUnit // It may be a leaf.
		}
	}
	return min(1+count/instructionsPerUnit, most)
}

// goOn continues at an instruction. If that is the next to be written and nothing else leads there, all that is known
// goes along.
func (c *compiler) goOn(target int) {
	next := c.at.End
	for next < target && !c.flow.includes(next) {
		next++
	}
	if n := c.flow.at(target); next == target && n.included && !n.isEntry && c.arriving[target] == nil {
		c.flowsTo = n
		return
	}
	c.commit(nil)
	if c.jump(target, always); !c.flow.includes(target) {
		c.Unreachable()
	}
}

// emitRun writes the instructions from a label up to the next, or up to the first that does not go on.
func (c *compiler) emitRun(n *node) {
	c.emitted = n.Start
	switch {
	case n == c.flowsTo:
	case n.isEntry:
		c.resume(c.unknown(n.depth))
	case c.arriving[n.Start] != nil:
		c.resume(c.arriving[n.Start])
	default:
		return
	}
	if c.loop != nil && n != c.flowsTo {
		c.enterLabel()
	}
	if n.loopEnd != 0 {
		// Leaving the loop in order to refuel keeps it free of calls, so that its values stay in registers.
		c.markCheckpoint(n.Start)
		left := c.Let(Fuel.Plus(-c.price(n.Start, n.loopEnd)))
		c.Set(Fuel, left)
		c.guard(left.Ge(interrupting.Left(30)))
	}
	for ; ; n = c.flowsTo {
		c.at, c.flowsTo = n, nil
		if c.markCheckpoint(n.Start); c.translate(n) {
			c.goOn(n.End)
		}
		if c.flowsTo == nil || c.flowsTo.isLabel {
			return
		}
	}
}
