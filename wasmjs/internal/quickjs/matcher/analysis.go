package matcher

import (
	"math"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// set says what may stand at a position: each of the first 256 code units, any higher one, or the end of the text.
type set struct {
	low         [4]uint64
	high, atEnd bool
}

var everything = set{[4]uint64{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}, true, true}

func (s set) has(unit int) bool { return s.low[unit/64]>>(unit%64)&1 != 0 }

func (s set) with(units ...int) set {
	for _, unit := range units {
		s.low[unit/64] |= 1 << (unit % 64)
	}
	return s
}

func (s set) or(t set) set {
	for i := range s.low {
		s.low[i] |= t.low[i]
	}
	return set{s.low, s.high || t.high, s.atEnd || t.atEnd}
}

func (s set) and(t set) set {
	for i := range s.low {
		s.low[i] &= t.low[i]
	}
	return set{s.low, s.high && t.high, s.atEnd && t.atEnd}
}

var lineBreaks = set{}.with('\n', '\r')

// analysis is what is known of each instruction, by its index.
type analysis struct {
	program
	// width is the base 2 logarithm of the size of a code unit.
	width int
	// accepts is for the instructions that consume a character.
	accepts []set
	// first holds all that may be next if matching from an instruction is to succeed.
	first []set
	// isOptional marks the instructions that a match may pass by, repeat, or take back.
	isOptional []bool
}

// pairs reports whether a character may take two units.
func (a *analysis) pairs() bool { return a.width == 1 && a.has(abi.RegExpUnicode) }

func (a *analysis) folds(in instruction) bool {
	return a.has(abi.RegExpIgnoreCase) && (in.isLiteral() || in.hasRanges())
}

// overlap reports whether some text could be in both sets.
func (a *analysis) overlap(s, t set) bool {
	both := s.and(t)
	both.high = both.high && a.width == 1
	return both != set{}
}

func analyze(p program, width int, canonical func(rune) rune) *analysis {
	count := len(p.code)
	a := &analysis{p, width, make([]set, count), make([]set, count+1), make([]bool, count)}
	for i, in := range p.code {
		if in.consumes() {
			a.accepts[i] = a.accepted(in, canonical)
		}
		if in.hasTarget() {
			for j := min(i, in.target); j < max(i, in.target); j++ {
				a.isOptional[j] = true
			}
		}
	}
	// The sets only grow, and each round carries them through one more level of loops.
	const mostRounds = 32
	for round, changed := 0, true; changed; round++ {
		changed = false
		for i := range slices.Backward(p.code) {
			grown := a.firstAt(i)
			if round >= mostRounds {
				grown = everything
			}
			a.first[i], changed = grown, changed || grown != a.first[i]
		}
	}
	return a
}

func (a *analysis) accepted(in instruction, canonical func(rune) rune) (s set) {
	ranges := in.ranges()
	for unit := range 256 {
		c := rune(unit)
		if a.folds(in) {
			c = canonical(c)
		}
		if Contains(ranges, c) {
			s = s.with(unit)
		}
	}
	s.high = a.folds(in) || len(ranges) > 0 && ranges[len(ranges)-1].High > 255
	return s
}

func (a *analysis) firstAt(i int) set {
	in := a.code[i]
	next, target := a.first[i+1], a.first[in.target]
	switch in.op {
	case abi.PatternMatch, abi.PatternPrevious, abi.PatternReference, abi.PatternBackwardReference:
		return everything
	case abi.PatternLineEnd:
		if a.has(abi.RegExpMultiline) {
			return next.and(set{lineBreaks.low, true, true})
		}
		return next.and(set{atEnd: true})
	case abi.PatternGoto, abi.PatternNegativeLookahead:
		return target
	case abi.PatternSplitJump, abi.PatternSplitNext, abi.PatternLoop:
		return next.or(target)
	case abi.PatternLookahead:
		return next.and(target)
	case abi.PatternRepeat:
		if in.word(1) == 0 {
			return next.or(target)
		}
	}
	if in.consumes() {
		return a.accepts[i]
	}
	return next
}

const unbounded = math.MaxInt32

// distanceTo returns the most characters that a match can consume before it passes an anchor, which it must.
func (a *analysis) distanceTo(anchor abi.PatternOp) int {
	if a.has(abi.RegExpMultiline) {
		return unbounded
	}
	distances := slices.Repeat([]int{unbounded}, len(a.code)+1) // A backward jump finds this.
	for i, in := range slices.Backward(a.code) {
		distance := distances[i+1]
		switch in.op {
		case anchor:
			distance = 0
		case abi.PatternMatch, abi.PatternPrevious, abi.PatternReference, abi.PatternBackwardReference:
			distance = unbounded
		case abi.PatternGoto, abi.PatternNegativeLookahead:
			distance = distances[in.target]
		case abi.PatternLookahead:
			distance = min(distance, distances[in.target])
		case abi.PatternSplitJump, abi.PatternSplitNext, abi.PatternLoop:
			distance = max(distance, distances[in.target])
		case abi.PatternRepeat:
			distance = distances[in.target] + max(in.word(2), 0)*max(in.word(3), 1)
		}
		if in.consumes() {
			distance++
		}
		distances[i] = min(distance, unbounded)
	}
	return distances[0]
}
