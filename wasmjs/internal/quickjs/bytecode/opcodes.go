package bytecode

import (
	"encoding/binary"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// shuffled gives what an instruction from abi.OpNip to abi.OpRot5L leaves of the values a, b, c...
func shuffled(op abi.Op) string {
	return [...]string{
		"b", "bc", "aa", "aab", "abab", "abcabc", "bab", "cabc", "dabcd", "bac", "cabd", "dabce",
		"ba", "cdab", "bca", "cab", "bcda", "bcdea",
	}[op-abi.OpNip]
}

func binaryOperator(op abi.Op) string {
	return [...]string{
		"*", "/", "%", "+", "-", "<<", ">>", ">>>", "&", "^", "|", "**",
		"<", "<=", ">", ">=", "instanceof", "in", "==", "!=", "===", "!==",
	}[op-abi.OpMul]
}

// Instruction is one decoded instruction.
type Instruction struct {
	Op abi.Op
	// Start and End are offsets in the function's code. End is zero where there is no valid instruction.
	Start, End int
	// Pops includes the arguments of a call.
	Pops, Pushes int
	// Operand is the first immediate, sign-extended.
	Operand int32
}

// Decode returns the instruction at an offset.
func Decode(code []byte, start int) Instruction {
	if start < 0 || start >= len(code) {
		return Instruction{}
	}
	op := abi.Op(code[start])
	form := op.Form()
	in := Instruction{Op: op, Start: start, End: start + int(form.Size), Pops: int(form.Pops), Pushes: int(form.Pushes)}
	if in.End <= start || in.End > len(code) {
		return Instruction{}
	}
	switch immediates := code[start+1 : in.End]; {
	case len(immediates) >= 4 && op != abi.OpEval:
		in.Operand = int32(binary.LittleEndian.Uint32(immediates))
	case len(immediates) >= 2:
		in.Operand = int32(int16(binary.LittleEndian.Uint16(immediates)))
	case len(immediates) == 1:
		in.Operand = int32(int8(immediates[0]))
	}
	switch {
	case op >= abi.OpCallConstructor && op <= abi.OpArrayFrom, op == abi.OpEval:
		in.Pops += int(uint16(in.Operand))
	case op >= abi.OpCall0 && op <= abi.OpCall3:
		in.Pops += int(op - abi.OpCall0)
	}
	return in
}

// Index is the operand of an instruction that names a variable, a constant or an atom.
func (in Instruction) Index() uint32 {
	return uint32(in.Operand) & uint32(uint64(1)<<(8*min(in.End-in.Start-1, 4))-1)
}

// Target is the offset that a jump goes to.
func (in Instruction) Target() int { return in.Start + 1 + int(in.Operand) }

// IsThrow reports whether the last byte that a function ran is a throw statement.
func IsThrow(last byte) bool { return abi.Op(last) == abi.OpThrow }
