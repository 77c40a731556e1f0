package matcher

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// instruction writes the instruction at an index and perhaps some that follow, and returns how many.
func (c *compiler) instruction(index int) int {
	in := c.code[index]
	if in.consumes() || isAssertion(in.op) {
		return c.simple(index, c.fail)
	}
	switch in.op {
	case abi.PatternGoto:
		c.jump(in.target)
	case abi.PatternSplitJump:
		c.choose(in.target, index+1, index+1)
	case abi.PatternSplitNext:
		c.choose(index+1, in.target, index+1)
	case abi.PatternSaveStart, abi.PatternSaveEnd, abi.PatternSaveReset:
		c.save(index)
	case abi.PatternPush:
		c.assign(c.work, c.openRegister(), asm.Int(in.word(0)))
	case abi.PatternPushPosition:
		c.assign(c.work, c.openRegister(), c.position)
	case abi.PatternLoop:
		counter := c.innermostRegister(false)
		c.assign(c.work, counter, c.work.Load(counter).Plus(-1))
		c.If(c.work.Load(counter), func() { c.jump(in.target) })
	case abi.PatternDrop:
		c.innermostRegister(true)
	case abi.PatternCheckAdvance:
		c.BrIf(c.fail, c.position.Eq(c.work.Load(c.innermostRegister(true))))
	case abi.PatternPrevious:
		c.BrIf(c.fail, c.position.Eq(c.text))
		c.stepBack(1)
	case abi.PatternReference:
		c.reference(int(in.operands[0]))
	case abi.PatternLookahead, abi.PatternNegativeLookahead:
		c.openLookahead(index)
	case abi.PatternMatch:
		c.match(index)
	case abi.PatternRepeat:
		c.repeat(index)
		return in.target - index
	default:
		c.failed = true
	}
	return 1
}

// choose tries one instruction and then another, but skips either if the next character rules it out.
func (c *compiler) choose(preferred, other, following int) {
	if first := c.first[preferred]; first != everything {
		c.If(c.isNext(first).Not(), func() { c.jump(other) })
	}
	if c.overlap(c.first[preferred], c.first[other]) {
		c.push(place{index: other}, c.position)
	}
	if preferred != following {
		c.jump(preferred)
	}
}

func (c *compiler) newRegisters(count int) int {
	c.registers += count
	return workRegisters + 4*(c.registers-count)
}

// openRegister stands for a push on the interpreter's stack, whose depth is known at each instruction.
func (c *compiler) openRegister() int {
	c.open = append(c.open, c.newRegisters(1))
	return c.open[len(c.open)-1]
}

func (c *compiler) innermostRegister(closes bool) int {
	if len(c.open) == 0 {
		c.failed = true
		return 0
	}
	register := c.open[len(c.open)-1]
	if closes {
		c.open = c.open[:len(c.open)-1]
	}
	return register
}

func (c *compiler) keepForUndo(base expr, offset int) {
	c.push(place{index: undo}, base.Load(offset), base.Plus(offset))
}

// assign stores a value that backtracking takes back.
func (c *compiler) assign(base expr, offset int, value expr) {
	c.keepForUndo(base, offset)
	c.Store(base, offset, value)
}

// written lists the offsets of the captures' bounds that an instruction sets.
func (c *compiler) written(in instruction) (offsets []int) {
	switch in.op {
	case abi.PatternSaveStart, abi.PatternSaveEnd:
		offsets = append(offsets, 8*int(in.operands[0])+4*int(in.op-abi.PatternSaveStart))
	case abi.PatternSaveReset:
		for group := int(in.operands[0]); group <= int(in.operands[1]); group++ {
			offsets = append(offsets, 8*group, 8*group+4)
		}
	}
	c.failed = c.failed || len(offsets) > 0 && offsets[len(offsets)-1] >= 8*c.captureCount
	return offsets
}

func (c *compiler) save(index int) {
	in, value := c.code[index], c.position
	if in.op == abi.PatternSaveReset {
		value = asm.Int(0)
	}
	// What every match sets once is sure to be set again after backtracking, and only a reference could look sooner.
	mustUndo := c.isOptional[index] || slices.ContainsFunc(c.code, func(in instruction) bool {
		return in.op == abi.PatternReference
	})
	for _, offset := range c.written(in) {
		if mustUndo {
			c.keepForUndo(c.captures, offset)
		}
		c.Store(c.captures, offset, value)
	}
	c.failed = c.failed || c.pushes*entrySize > StackSlack
}

func (c *compiler) reference(group int) {
	if c.failed = c.failed || c.pairs() || group >= c.captureCount; c.failed {
		return
	}
	from, to := c.captures.Load(8*group), c.captures.Load(8*group+4)
	c.If(from.IsNot(0).And(from.LtU(to)), func() {
		c.Set(c.count, to.Sub(from))
		c.BrIf(c.fail, c.end.Sub(c.position).LtU(c.count))
		same := c.helper(Repeats, wasm.I32, from, c.position, c.count, asm.Int(c.width), asm.Int(c.flags))
		c.BrIf(c.fail, same.Not())
		c.Set(c.position, c.position.Add(c.count))
	})
}

// openLookahead notes the height of the stack. When the body matches, the stack is cut back to that height, so the
// entries that restore the body's captures must lie below it.
func (c *compiler) openLookahead(index int) {
	in := c.code[index]
	if c.failed = c.failed || in.target <= index+1; c.failed {
		return
	}
	var offsets []int
	for _, inner := range c.code[index+1 : in.target] {
		offsets = append(offsets, c.written(inner)...)
		c.failed = c.failed || len(offsets)*entrySize > StackSlack
		if c.failed {
			return
		}
	}
	slices.Sort(offsets)
	for _, offset := range slices.Compact(offsets) {
		c.keepForUndo(c.captures, offset)
	}
	register := c.newRegisters(2)
	c.lookaheads[in.target-1] = [2]int{index, register}
	c.Store(c.work, register+4, c.position)
	c.Store(c.work, register, c.top.Sub(c.work.Load(WorkStack)))
	if in.op == abi.PatternNegativeLookahead {
		c.push(place{index: in.target}, c.position)
	}
	c.failed = c.failed || c.pushes*entrySize > StackSlack
}

func (c *compiler) match(index int) {
	lookahead, ok := c.lookaheads[index]
	if !ok {
		c.Return(asm.Int(abi.MatchFound))
		return
	}
	c.Set(c.top, c.work.Load(WorkStack).Add(c.work.Load(lookahead[1])))
	if c.code[lookahead[0]].op == abi.PatternNegativeLookahead {
		c.Br(c.fail)
	} else {
		c.Set(c.position, c.work.Load(lookahead[1]+4))
	}
}

// givesBack reports whether a greedy loop may have to give back a turn: whether what follows can start as a turn does.
func (c *compiler) givesBack(index int) bool {
	in := c.code[index]
	return in.word(1) != in.word(2) && c.overlap(c.first[index+1], c.first[in.target])
}

// repeat takes as many turns as it can. One entry on the stack then stands for all the turns that may be given back,
// and c.extra is the position after those that may not.
func (c *compiler) repeat(index int) {
	const longestTurn = 256
	in := c.code[index]
	least, most, characters := in.word(1), in.word(2), in.word(3)
	if c.failed = c.failed || in.target < index+3 || least < 0 || most < least || characters < 1 ||
		characters > longestTurn || slices.Contains(c.isTarget[index+1:in.target], true); c.failed {
		return
	}
	c.Set(c.extra, c.position)
	isOneUnit := in.target == index+3 && c.code[index+1].consumes() && (!c.pairs() || !c.accepts[index+1].high)
	if isOneUnit && least < 1<<29 {
		limit := c.end
		if most < 1<<30 {
			bytes := asm.Int(most << c.width)
			limit = c.Let(asm.Select(bytes.LtU(c.end.Sub(c.position)), c.position.Add(bytes), c.end))
		}
		c.scan(limit, func() expr { return c.accept(index + 1) })
		if least > 0 {
			c.Set(c.extra, c.extra.Plus(least<<c.width))
			c.BrIf(c.fail, c.position.LtU(c.extra))
		}
	} else {
		c.takeTurns(index, least, most)
	}
	if !c.givesBack(index) {
		return
	}
	// The place is entered from the stack with a position that has failed. Falling into it has not.
	c.Set(c.number, asm.Int(-1))
	c.arrive(place{index, true})
	c.If(c.number.Ge(asm.Int(0)), func() { c.stepBack(characters) })
	if following := c.first[in.target]; following != everything {
		c.Loop(func(again asm.Label) {
			c.If(c.isNext(following).Not(), func() {
				c.BrIf(c.fail, c.extra.GeU(c.position))
				c.stepBack(characters)
				c.charge(asm.Int(1))
				c.Br(again)
			})
		})
	}
	c.If(c.extra.LtU(c.position), func() { c.push(place{index, true}, c.position, c.extra) })
}

func (c *compiler) takeTurns(index, least, most int) {
	turns, reached := c.Let(asm.Int(0)), c.Let(c.position)
	c.Block(func(done asm.Label) {
		c.Loop(func(again asm.Label) {
			c.BrIf(done, turns.Is(int64(most)))
			for i := index + 1; i < c.code[index].target-1 && !c.failed; {
				if c.failed = !c.code[i].consumes() && !isAssertion(c.code[i].op); !c.failed {
					i += c.simple(i, done)
				}
			}
			c.Set(reached, c.position)
			c.Set(turns, turns.Plus(1))
			c.Set(c.extra, asm.Select(turns.Is(int64(least)), c.position, c.extra))
			c.charge(asm.Int(1))
			c.Br(again)
		})
	})
	c.Set(c.position, reached)
	c.BrIf(c.fail, turns.Lt(asm.Int(least)))
}
