package matcher

import (
	"encoding/binary"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// ResetCaptures makes each turn of a loop forget what the last turn captured, as the standard says. QuickJS does that
// only before the first, so /(?:(a)|(b))*/ keeps both groups after "ab". It returns nil if nothing needs to change.
func ResetCaptures(bytecode []byte) []byte {
	p, ok := decode(bytecode, 5*mostInstructions)
	if !ok {
		return nil
	}
	resets := map[int][]byte{}
	for end, back := range p.code {
		if !back.hasTarget() || back.target > end {
			continue
		}
		start := back.target
		if p.code[start].hasTarget() && p.code[start].target > end { // That is the choice to leave the loop.
			start++
		}
		if first, last, isNeeded := capturesIn(p.code[start:end], start); isNeeded {
			resets[start] = append(resets[start], byte(abi.PatternSaveReset), first, last)
		}
	}
	if len(resets) == 0 {
		return nil
	}
	out, offsets := slices.Clone(bytecode[:p.code[0].offset]), make([]int, len(p.code))
	for i, in := range p.code {
		offsets[i] = len(out)
		out = append(append(append(out, resets[i]...), byte(in.op)), in.operands...)
	}
	for i, in := range p.code {
		if operand := offsets[i] + len(resets[i]) + 1; in.hasTarget() {
			binary.LittleEndian.PutUint32(out[operand:], uint32(offsets[in.target]-operand-len(in.operands)))
		}
	}
	binary.LittleEndian.PutUint32(out[abi.PatternCodeLength:], uint32(len(out)-abi.PatternCode))
	return out
}

// capturesIn returns the groups within a loop's body, and whether a turn might pass one by or refer to it early.
func capturesIn(body []instruction, start int) (first, last byte, isNeeded bool) {
	first, skipped, hasReference := 255, 0, false
	for i, in := range body {
		switch {
		case in.op == abi.PatternSaveStart:
			first, last = min(first, in.operands[0]), max(last, in.operands[0])
			isNeeded = isNeeded || start+i < skipped
		case in.op == abi.PatternReference || in.op == abi.PatternBackwardReference:
			hasReference = true
		case in.hasTarget():
			skipped = max(skipped, in.target)
		}
	}
	return first, last, isNeeded || hasReference && first <= last
}
