// Package matcher compiles the bytecode of a hot regular expression to WebAssembly.
//
// The code backtracks in the same order as QuickJS's interpreter, and so finds the same match. It is quicker because it
// knows which characters can come next at each instruction. That lets it skip the positions where no match can start,
// and avoid most entries on its stack. It depends only on the bytecode and on the width of the text.
package matcher

import (
	"encoding/binary"
	"errors"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// Signature is that of compiled code. It takes the captures, the bytecode, the addresses of the text, of the first
// position to try and of the end, a realm, and the work area. It returns what lre_exec would. The double is not used,
// and makes the signature unlike any of C's.
const Signature = "iiiiiiiF:i"

// The work area describes the stack for backtracking, and holds the counters of loops.
const (
	WorkStack = 0
	// WorkLimit lies StackSlack bytes before the end of the stack. Only a backward jump checks it.
	WorkLimit     = 4
	workRegisters = 16
	WorkSize      = 8 << 10
	StackSlack    = 16 << 10
)

// The engine exports these helpers. Their prefix is that of the second tier's.
const (
	// Pause takes a realm, refuels, and says whether the script is being interrupted.
	Pause = "tier_pause_match"
	// Grow takes a realm, the work area and the top of the stack, and returns the new top or zero.
	Grow = "tier_grow_backtracking"
	// InRanges takes the address of an instruction with ranges, and a character.
	InRanges = "tier_in_ranges"
	// Canonical is lre_canonicalize.
	Canonical = "tier_canonical"
	// Repeats takes the addresses of a capture and of some text, a number of bytes, their width, and the flags.
	Repeats = "tier_repeats_capture"
)

// ErrUnsupported is for a pattern that stays interpreted.
var ErrUnsupported = errors.New("the pattern cannot be compiled")

// mostInstructions bounds a compilation, which cannot be interrupted.
const mostInstructions = 2000

// Range is inclusive.
type Range struct{ Low, High rune }

type instruction struct {
	op abi.PatternOp
	// offset counts from the start of the header.
	offset int
	// operands are the bytes after the opcode.
	operands []byte
	// target is the index of the instruction that this jumps to, or that follows its body.
	target int
}

func (in instruction) word(index int) int {
	return int(int32(binary.LittleEndian.Uint32(in.operands[4*index:])))
}

func (in instruction) hasTarget() bool {
	switch in.op {
	case abi.PatternGoto, abi.PatternSplitJump, abi.PatternSplitNext, abi.PatternLoop, abi.PatternLookahead,
		abi.PatternNegativeLookahead, abi.PatternRepeat:
		return true
	}
	return false
}

func (in instruction) isLiteral() bool { return in.op <= abi.PatternChar32 }

func (in instruction) hasRanges() bool {
	return in.op == abi.PatternRange16 || in.op == abi.PatternRange32
}

// consumes reports whether the instruction matches one character.
func (in instruction) consumes() bool { return in.op <= abi.PatternAny || in.hasRanges() }

func littleEndian(bytes []byte) rune {
	var padded [4]byte
	copy(padded[:], bytes)
	return rune(min(binary.LittleEndian.Uint32(padded[:]), lastCharacter+1))
}

const lastCharacter = 0x10ffff

// ranges lists what an instruction that consumes accepts, before case is considered.
func (in instruction) ranges() (list []Range) {
	switch {
	case in.isLiteral():
		return []Range{{littleEndian(in.operands), littleEndian(in.operands)}}
	case in.op == abi.PatternDot:
		return []Range{{0, '\n' - 1}, {'\n' + 1, '\r' - 1}, {'\r' + 1, 0x2027}, {0x202a, lastCharacter}}
	case in.op == abi.PatternAny:
		return []Range{{0, lastCharacter}}
	}
	size := 2 << (in.op - abi.PatternRange16)
	for rest := in.operands[2:]; len(rest) > 0; rest = rest[2*size:] {
		high := min(littleEndian(rest[size:2*size]), lastCharacter)
		if size == 2 && high == 0xffff {
			high = lastCharacter
		}
		list = append(list, Range{littleEndian(rest[:size]), high})
	}
	return list
}

// program is decoded bytecode. It starts where the match at one position does.
type program struct {
	flags, captureCount int
	code                []instruction
}

func (p program) has(flag int) bool { return p.flags&flag != 0 }

// decode treats the bytecode as hostile, since it comes from the guest's memory.
func decode(bytecode []byte, most int) (p program, ok bool) {
	if len(bytecode) < abi.PatternCode {
		return p, false
	}
	p.flags, p.captureCount = int(binary.LittleEndian.Uint16(bytecode)), int(bytecode[abi.PatternCaptureCount])
	offset, indexes := abi.PatternCode+abi.PatternStateSize, map[int]int{}
	if !p.has(abi.RegExpSticky) {
		offset += abi.PatternSearchSize
	}
	for offset < len(bytecode) && len(p.code) < most {
		in := instruction{op: abi.PatternOp(bytecode[offset]), offset: offset}
		if in.op == 0 || int(in.op) >= len(abi.PatternOpSizes) {
			return p, false
		}
		end := offset + int(abi.PatternOpSizes[in.op])
		if in.hasRanges() && end <= len(bytecode) {
			end += int(binary.LittleEndian.Uint16(bytecode[offset+1:])) * 4 << (in.op - abi.PatternRange16)
		}
		if end > len(bytecode) {
			return p, false
		}
		if in.operands = bytecode[offset+1 : end]; in.hasTarget() {
			in.target = end + in.word(0)
		}
		indexes[offset], p.code, offset = len(p.code), append(p.code, in), end
	}
	for i, in := range p.code {
		if p.code[i].target, ok = indexes[in.target]; !ok && in.hasTarget() {
			return p, false
		}
	}
	return p, offset == len(bytecode) && len(p.code) > 0 && p.code[len(p.code)-1].op == abi.PatternMatch
}

// OneCharacter returns what a pattern accepts, before case is considered, if it is no more than a character or a class.
func OneCharacter(bytecode []byte) (accepted []Range, ok bool) {
	p, ok := decode(bytecode, mostInstructions)
	if !ok || len(p.code) != 4 || !p.code[1].consumes() {
		return nil, false
	}
	return p.code[1].ranges(), true
}

// Contains searches sorted ranges.
func Contains(ranges []Range, c rune) bool {
	for len(ranges) > 0 {
		switch middle := len(ranges) / 2; {
		case c < ranges[middle].Low:
			ranges = ranges[:middle]
		case c > ranges[middle].High:
			ranges = ranges[middle+1:]
		default:
			return true
		}
	}
	return false
}
