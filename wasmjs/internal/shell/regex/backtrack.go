package regex

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// context is the kind of character on one side of a position.
type context uint8

const (
	edge context = iota
	newline
	wordChar
	otherChar
)

func contextOf(c rune) context {
	switch {
	case c == '\n':
		return newline
	case c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c):
		return wordChar
	}
	return otherChar
}

func contextAt(text string, at int) (before, after context) {
	if at > 0 {
		c, _ := utf8.DecodeLastRuneInString(text[:at])
		before = contextOf(c)
	}
	if at < len(text) {
		c, _ := utf8.DecodeRuneInString(text[at:])
		after = contextOf(c)
	}
	return before, after
}

func emptyHolds(op syntax.EmptyOp, before, after context) bool {
	boundary := (before == wordChar) != (after == wordChar)
	return (op&syntax.EmptyBeginText == 0 || before == edge) && (op&syntax.EmptyEndText == 0 || after == edge) &&
		(op&syntax.EmptyBeginLine == 0 || before <= newline) && (op&syntax.EmptyEndLine == 0 || after <= newline) &&
		(op&syntax.EmptyWordBoundary == 0 || boundary) && (op&syntax.EmptyNoWordBoundary == 0 || !boundary)
}

func wordCheckHolds(kind slotKind, before, after context) bool {
	switch kind {
	case wordStart:
		return before != wordChar && after == wordChar
	case wordEnd:
		return before == wordChar && after != wordChar
	case noWordBefore:
		return before != wordChar
	case noWordAfter:
		return after != wordChar
	}
	return true
}

// choice is something to come back to: pc at each character from high down to low, or else, if pc is
// negative, the old value low of the register ^pc.
type choice struct{ pc, low, high int }

type backtracker struct {
	*Regexp
	// registers has the bounds of each group. With back-references, it then has where each branch last ran.
	registers, best []int
	stack           []choice
	// branch numbers the instructions that branch. visited has a bit for each at each position from origin.
	branch           []int32
	branches, origin int
	visited          []uint64
	furthest         int
}

func (b *backtracker) prepare(r *Regexp) {
	b.Regexp, b.branch = r, make([]int32, len(r.program.Inst))
	for pc, inst := range r.program.Inst {
		if inst.Op == syntax.InstAlt || inst.Op == syntax.InstAltMatch {
			b.branch[pc] = int32(b.branches)
			b.branches++
		}
	}
	b.best, b.registers = make([]int, 2*len(r.Names)), make([]int, 2*len(r.Names))
	if r.references {
		b.registers = make([]int, len(b.best)+b.branches)
	}
}

func (b *backtracker) forget(origin int) {
	b.origin, b.furthest, b.visited = origin, origin, b.visited[:0]
}

func (b *backtracker) find(text string, from int) []int {
	b.forget(from)
	for at := from; at <= len(text); {
		start := at
		for at < len(text) && !b.first[text[at]] && !b.anchored {
			at++
		}
		if b.budget.Scan(2 * (at - start)); at > b.furthest {
			b.forget(at)
		}
		if b.run(text, at, -1) {
			return b.best
		}
		if b.anchored {
			break
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		at += max(size, 1)
	}
	return nil
}

// seen reports whether a branch has run at a position, and notes that it has now.
func (b *backtracker) seen(pc, at int) bool {
	if b.references {
		// What follows depends on the groups, so only a loop that has consumed nothing is cut short.
		register := len(b.best) + int(b.branch[pc])
		if b.registers[register] == at {
			return true
		}
		b.set(register, at)
		return false
	}
	bit := (at-b.origin)*b.branches + int(b.branch[pc])
	if word, had := bit>>6, len(b.visited); word >= had {
		if room := cap(b.visited); word >= room {
			b.keep(8 * (2*word + 8 - room))
			b.visited = append(make([]uint64, 0, 2*word+8), b.visited...)
		}
		b.budget.Scan(8 * (word + 1 - had))
		b.visited = b.visited[:word+1]
		clear(b.visited[had:])
	}
	b.furthest = max(b.furthest, at)
	seen := b.visited[bit>>6]&(1<<(bit&63)) != 0
	b.visited[bit>>6] |= 1 << (bit & 63)
	return seen
}

func (b *backtracker) push(c choice) {
	if room := cap(b.stack); len(b.stack) == room {
		b.keep(24 * (room + 16))
		b.stack = slices.Grow(b.stack, room+16)
	}
	b.stack = append(b.stack, c)
}

func (b *backtracker) set(register, value int) {
	b.push(choice{pc: ^register, low: b.registers[register]})
	b.registers[register] = value
}

// previous returns where the character before a position starts.
func previous(text string, at int) int {
	if at == 0 || text[at-1] < utf8.RuneSelf {
		return at - 1
	}
	_, size := utf8.DecodeLastRuneInString(text[:at])
	return at - size
}

// run looks for a match that starts at start, and ends at end unless that is negative.
func (b *backtracker) run(text string, start, end int) (matched bool) {
	for i := range b.registers {
		b.registers[i] = -1
	}
	b.budget.Scan(8 * len(b.registers))
	b.registers[0], b.stack = start, b.stack[:0]
	longest := b.options.Dialect != Perl || b.options.Longest
	for pc, at := b.program.Start, start; ; {
		b.budget.Burn(1)
		inst, ok := &b.program.Inst[pc], true
		switch inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			if ok = !b.seen(pc, at); !ok {
				break
			}
			// The choices that a loop such as .* leaves behind share one entry.
			top := len(b.stack) - 1
			if top >= 0 && b.stack[top].pc == int(inst.Arg) && b.stack[top].high == previous(text, at) {
				b.stack[top].high = at
			} else {
				b.push(choice{int(inst.Arg), at, at})
			}
		case syntax.InstCapture:
			if s := &b.slots[inst.Arg/2]; s.kind == group {
				b.set(2*s.group+int(inst.Arg%2), at)
			} else if inst.Arg%2 == 0 {
				at, ok = b.check(s, text, at)
			}
		case syntax.InstEmptyWidth:
			before, after := contextAt(text, at)
			ok = emptyHolds(syntax.EmptyOp(inst.Arg), before, after)
		case syntax.InstNop:
		case syntax.InstFail:
			ok = false
		case syntax.InstMatch:
			if ok = false; (end < 0 || at == end) && (!matched || at > b.best[1]) {
				b.budget.Scan(8 * copy(b.best, b.registers))
				if b.best[1], matched = at, true; !longest || at == len(text) {
					return true
				}
			}
		default:
			if ok = at < len(text); ok {
				c, size := rune(text[at]), 1
				if c >= utf8.RuneSelf {
					c, size = utf8.DecodeRuneInString(text[at:])
				}
				ok, at = accepts(inst, c), at+size
			}
		}
		for pc = int(inst.Out); !ok; {
			if len(b.stack) == 0 {
				return matched
			}
			top := &b.stack[len(b.stack)-1]
			if ok = top.pc >= 0; ok {
				pc, at = top.pc, top.high
			} else {
				b.registers[^top.pc] = top.low
			}
			if top.high = previous(text, top.high); !ok || top.high < top.low {
				b.stack = b.stack[:len(b.stack)-1]
			}
		}
	}
}

// maxBehind is how many bytes look-behind can see.
const maxBehind = 1024

func (b *backtracker) check(s *slot, text string, at int) (next int, ok bool) {
	switch s.kind {
	case reference:
		start, end := b.registers[2*s.group], b.registers[2*s.group+1]
		if next = at + end - start; start < 0 || end < start || next > len(text) {
			return at, false
		}
		b.budget.Scan(end - start)
		return next, text[start:end] == text[at:next] ||
			b.options.IgnoreCase && strings.EqualFold(text[start:end], text[at:next])
	case ahead:
		s.inner.backtracker.forget(at)
		return at, s.inner.backtracker.run(text, at, -1) != s.negate
	case behind:
		for start := at; start >= max(at-maxBehind, 0) && !ok; start-- {
			if start == at || s.inner.first[text[start]] && utf8.RuneStart(text[start]) {
				s.inner.backtracker.forget(start)
				ok = s.inner.backtracker.run(text, start, at)
			}
			b.budget.Scan(4)
		}
		return at, ok != s.negate
	case restart:
		b.set(0, at)
		return at, true
	case finalNewline:
		return at, text[at:] == "" || text[at:] == "\n"
	}
	before, after := contextAt(text, at)
	return at, wordCheckHolds(s.kind, before, after)
}
