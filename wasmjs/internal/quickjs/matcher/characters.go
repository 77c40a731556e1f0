package matcher

import (
	"math"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

func between(n expr, low, high rune) expr {
	if low == high {
		return n.Is(int64(low))
	}
	return n.Plus(-int(low)).Below(int64(high - low + 1))
}

func anyOf(n expr, ranges []Range) expr {
	if len(ranges) == 0 {
		return asm.Int(0)
	}
	test := between(n, ranges[0].Low, ranges[0].High)
	for _, r := range ranges[1:] {
		test = test.Or(between(n, r.Low, r.High))
	}
	return test
}

// runs lists the stretches of low units that are in a set, or that are not.
func (s set) runs(inside bool) (list []Range) {
	for unit := range rune(256) {
		switch last := len(list) - 1; {
		case s.has(int(unit)) != inside:
		case last >= 0 && list[last].High == unit-1:
			list[last].High = unit
		default:
			list = append(list, Range{unit, unit})
		}
	}
	return list
}

// holdsLow tests a unit below 256, with comparisons or with the set's bits as constants.
func (s set) holdsLow(unit expr) expr {
	const mostCompared = 2
	inside, outside := s.runs(true), s.runs(false)
	switch {
	case len(inside) <= min(len(outside), mostCompared):
		return anyOf(unit, inside)
	case len(outside) <= mostCompared:
		return anyOf(unit, outside).Not()
	}
	half := func(low, high uint64) expr {
		if low == high {
			return asm.Long(int64(low))
		}
		return asm.Select(unit.Mask(64), asm.Long(int64(high)), asm.Long(int64(low)))
	}
	word := asm.Select(unit.Mask(128), half(s.low[2], s.low[3]), half(s.low[0], s.low[1]))
	return word.ShrU(unit.Widen()).Low().Mask(1)
}

func truth(b bool) expr {
	if b {
		return asm.Int(1)
	}
	return asm.Int(0)
}

// holds tests any unit. High is the test for those from 256 on.
func (c *compiler) holds(s set, unit, high expr) expr {
	if c.width == 0 {
		return s.holdsLow(unit)
	}
	if _, isConstant := high.Constant(); isConstant {
		return asm.Select(unit.Below(256), s.holdsLow(unit), high)
	}
	return asm.Choose(unit.Below(256), s.holdsLow(unit), high)
}

func (c *compiler) unitAt(address expr) expr {
	if c.width == 0 {
		return address.Load8(0)
	}
	return address.Load16(0)
}

func (c *compiler) step() int { return 1 << c.width }

// isNext tests whether what stands at the position is in a set. Reading just past the end is harmless.
func (c *compiler) isNext(s set) expr {
	if s.low == [4]uint64{} && (!s.high || c.width == 0) {
		return c.position.GeU(c.end).And(truth(s.atEnd))
	}
	c.Set(c.unit, c.unitAt(c.position))
	holds := c.holds(s, c.unit, truth(s.high))
	if s.atEnd {
		return holds.Or(c.position.GeU(c.end))
	}
	return holds.And(c.position.LtU(c.end))
}

// accept tests the character in c.unit as an instruction would.
func (c *compiler) accept(index int) expr {
	const mostCompared = 3
	in, character := c.code[index], c.unit
	ranges := in.ranges()
	if c.folds(in) && c.width == 1 {
		character = c.helper(Canonical, wasm.I32, c.unit, truth(c.has(abi.RegExpUnicode)))
	}
	for !c.folds(in) && len(ranges) > 0 && ranges[0].High < 256 {
		ranges = ranges[1:]
	}
	var high expr
	switch {
	case c.width == 0:
	case !c.folds(in) && len(ranges) == 1 && ranges[0].Low <= 256 && ranges[0].High >= lastCharacter:
		high = asm.Int(1)
	case !in.hasRanges() || !c.folds(in) && len(ranges) <= mostCompared:
		high = anyOf(character, ranges)
	default:
		high = c.helper(InRanges, wasm.I32, c.bytecode.Plus(in.offset), character)
	}
	return c.holds(c.accepts[index], c.unit, high)
}

func isLead(unit expr) expr  { return unit.Mask(0xfc00).Is(0xd800) }
func isTrail(unit expr) expr { return unit.Mask(0xfc00).Is(0xdc00) }

// read puts the next character in c.unit, and moves past it.
func (c *compiler) read() {
	c.Set(c.unit, c.unitAt(c.position))
	c.Set(c.position, c.position.Plus(c.step()))
	if c.pairs() {
		trail := c.position.Load16(0)
		c.If(isLead(c.unit), func() {
			c.If(isTrail(trail).And(c.position.LtU(c.end)), func() {
				c.Set(c.unit, c.unit.Left(10).Add(trail).Plus(0x10000-0xd800<<10-0xdc00))
				c.Set(c.position, c.position.Plus(2))
			})
		})
	}
}

// stepBack moves back by characters, of which there must be enough.
func (c *compiler) stepBack(characters int) {
	if !c.pairs() {
		c.Set(c.position, c.position.Plus(-characters*c.step()))
		return
	}
	for range characters {
		c.Set(c.position, c.position.Plus(-2))
		isPair := isTrail(c.position.Load16(0)).And(isLead(c.position.Plus(-2).Load16(0)))
		c.Set(c.position, c.position.Sub(isPair.And(c.text.LtU(c.position)).Left(1)))
	}
}

// isExact reports whether an instruction matches only one unit, whatever surrounds it.
func (c *compiler) isExact(in instruction) bool {
	if !in.isLiteral() || c.folds(in) {
		return false
	}
	unit := littleEndian(in.operands)
	return unit < 0x100 || c.width == 1 && unit < 0xd800
}

// simple writes the instructions from index on that have no choices, and goes to failure if they do not match. It stops
// at a label, and returns how many it took.
func (c *compiler) simple(index int, failure asm.Label) int {
	var word, count int64
	for ; c.isExact(c.code[index+int(count)]) && count < 8>>c.width; count++ {
		if count > 0 && c.isTarget[index+int(count)] {
			break
		}
		word |= int64(littleEndian(c.code[index+int(count)].operands)) << (count << (3 + c.width))
	}
	if bytes := int(count) << c.width; count > 1 {
		differs := c.position.Load64(0).Mask(int64(uint64(math.MaxUint64) >> (64 - 8*bytes))).IsNot(word)
		c.BrIf(failure, differs.Or(c.end.LtU(c.position.Plus(bytes))))
		c.Set(c.position, c.position.Plus(bytes))
		return int(count)
	}
	if c.code[index].consumes() {
		c.BrIf(failure, c.position.GeU(c.end))
		c.read()
		c.BrIf(failure, c.accept(index).Not())
	} else {
		c.BrIf(failure, c.assertion(c.code[index].op).Not())
	}
	return 1
}

func isAssertion(op abi.PatternOp) bool {
	return op == abi.PatternLineStart || op == abi.PatternLineEnd || op == abi.PatternBoundary ||
		op == abi.PatternNotBoundary
}

func (c *compiler) assertion(op abi.PatternOp) expr {
	atStart, atEnd := c.position.Eq(c.text), c.position.GeU(c.end)
	previous := c.unitAt(c.position.Plus(-c.step()))
	if op == abi.PatternLineStart || op == abi.PatternLineEnd {
		atEdge, beside := atStart, previous
		if op == abi.PatternLineEnd {
			atEdge, beside = atEnd, c.unitAt(c.position)
		}
		if !c.has(abi.RegExpMultiline) {
			return atEdge
		}
		c.Set(c.unit, beside)
		return atEdge.Or(anyOf(c.unit, []Range{{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}}))
	}
	word := set{low: [4]uint64{0x03ff << 48, 0x07fffffe87fffffe}} // The digits, the letters and the underscore.
	c.Set(c.unit, previous)
	c.Set(c.count, c.holds(word, c.unit, truth(false)).And(atStart.Not()))
	return c.isNext(word).Xor(c.count).Is(int64(abi.PatternNotBoundary - op))
}
