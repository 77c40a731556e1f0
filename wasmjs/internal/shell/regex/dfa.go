package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is named by the offset of its row in the table. No state is 0, which marks a step not yet worked out.
const (
	rowSize    = 256
	startState = rowSize
	matchState = -1
	// maxDFASize is the memory at which all states are forgotten.
	maxDFASize = 4 << 20
	endOfText  = rune(-1)
)

// dfa builds its states as the text asks for them.
type dfa struct {
	*Regexp
	// table has the steps for ASCII, and wide those for other characters and the end of the text.
	table []int32
	wide  map[[2]int32]int32
	// keys describes each state: the kind of the previous character, and the instructions that are due.
	keys    []string
	byKey   map[string]int32
	used    int
	reached []uint32
	round   uint32
}

func (r *Regexp) automaton() *dfa {
	if r.dfa == nil {
		r.dfa = &dfa{Regexp: r, reached: make([]uint32, len(r.program.Inst))}
		r.dfa.reset()
	}
	return r.dfa
}

func (d *dfa) use(bytes int) {
	d.used += bytes
	d.keep(bytes)
}

func (d *dfa) reset() {
	d.use(-d.used)
	d.table, d.keys = make([]int32, rowSize), []string{""}
	d.wide, d.byKey = map[[2]int32]int32{}, map[string]int32{}
	d.state(string([]byte{byte(edge)}))
}

func (d *dfa) state(key string) int32 {
	state, ok := d.byKey[key]
	if !ok {
		d.use(6*rowSize + len(key))
		state = int32(len(d.table))
		d.table, d.keys, d.byKey[key] = append(d.table, make([]int32, rowSize)...), append(d.keys, key), state
	}
	return state
}

// search returns a position in the first line that matches, or -1. open says that the text's end ends a line.
func (d *dfa) search(text string, open bool) int {
	const stretch = 64 << 10
	state := int32(startState)
	for at := 0; at < len(text); {
		start, piece, table := at, text[:min(len(text), at+stretch)], d.table
		for ; at < len(piece); at++ {
			next := table[int(state)+int(piece[at])]
			if next <= 0 {
				break
			}
			state = next
		}
		if d.budget.Scan(5*(at-start) + 16); at == len(piece) {
			continue
		}
		c, size := utf8.DecodeRuneInString(text[at:])
		if state = d.step(state, c); state == matchState {
			return at
		}
		at += size
	}
	if open && d.step(state, endOfText) == matchState {
		return max(len(text)-1, 0)
	}
	return -1
}

func (d *dfa) step(state int32, c rune) int32 {
	narrow := c >= 0 && c < utf8.RuneSelf
	if narrow && d.table[state+c] != 0 {
		return d.table[state+c]
	}
	if next, ok := d.wide[[2]int32{state, c}]; ok {
		return next
	}
	key := d.keys[state/rowSize]
	if d.used > maxDFASize {
		d.reset()
		state = d.state(key)
	}
	next := d.follow(key, c)
	if narrow {
		d.table[state+c] = next
	} else {
		d.use(32)
		d.wide[[2]int32{state, c}] = next
	}
	return next
}

// follow runs the instructions of a state, and those that start a new match, on one character.
func (d *dfa) follow(key string, c rune) int32 {
	before, after := context(key[0]), contextOf(c)
	if c == endOfText || d.options.Lines && c == rune(d.options.LineEnd) {
		after = edge
	}
	pending, due := []uint32{uint32(d.program.Start)}, []uint32(nil)
	for rest := []byte(key[1:]); len(rest) > 0; rest = rest[4:] {
		pending = append(pending, binary.LittleEndian.Uint32(rest))
	}
	for d.round++; len(pending) > 0; {
		d.budget.Burn(4)
		pc := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; d.reached[pc] == d.round {
			continue
		}
		d.reached[pc] = d.round
		switch inst := &d.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matchState
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth:
			if inst.Op == syntax.InstNop ||
				inst.Op == syntax.InstCapture && wordCheckHolds(d.slots[inst.Arg/2].kind, before, after) ||
				inst.Op == syntax.InstEmptyWidth && emptyHolds(syntax.EmptyOp(inst.Arg), before, after) {
				pending = append(pending, inst.Out)
			}
		case syntax.InstFail:
		default:
			if after != edge && accepts(inst, c) {
				due = append(due, inst.Out)
			}
		}
	}
	slices.Sort(due)
	next := []byte{byte(after)}
	for _, pc := range slices.Compact(due) {
		next = binary.LittleEndian.AppendUint32(next, pc)
	}
	return d.state(string(next))
}
