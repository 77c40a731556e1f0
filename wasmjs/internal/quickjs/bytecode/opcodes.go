package bytecode

import (
	"encoding/binary"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// Shuffled gives what an instruction from abi.OpNip to abi.OpRot5L leaves of the values a, b, c...
func Shuffled(op abi.Op) string {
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
	return uint32(in.Operand) & uint32(uint64(1)<<(8*min(max(in.End-in.Start-1, 0), 4))-1)
}

// Target is the offset that a jump goes to.
func (in Instruction) Target() int { return in.Start + 1 + int(in.Operand) }

// IsThrow reports whether the last byte that a function ran is a throw statement.
func IsThrow(last byte) bool { return abi.Op(last) == abi.OpThrow }

// Space is where a variable lives.
type Space int

// The spaces, in the order of their opcodes.
const (
	Locals Space = iota
	Arguments
	// Captures are the variables of enclosing functions, and those of the module.
	Captures
)

// Action is what an instruction does with a variable.
type Action int

// The actions. The first three are in the order of their opcodes.
const (
	Get Action = iota
	// Put pops the new value, and Set leaves it on the stack.
	Put
	Set
	// Uninitialize starts the temporal dead zone of a `let` or a `const`.
	Uninitialize
	// Update is ++, -- or +=.
	Update
)

// Access describes an instruction that works on one variable.
type Access struct {
	Space  Space
	Action Action
	Index  int
	// Checked is set if the instruction throws for a variable that is not initialized.
	Checked bool
}

// Access reports false for other instructions, and for the rare ones that initialize `this`.
func (in Instruction) Access() (Access, bool) {
	index := int(in.Index())
	switch op := in.Op; {
	case op >= abi.OpGetLoc && op <= abi.OpSetVarRef:
		return Access{Space: Space(op-abi.OpGetLoc) / 3, Action: Action(op-abi.OpGetLoc) % 3, Index: index}, true
	case op >= abi.OpGetLoc0 && op <= abi.OpSetVarRef3:
		n := int(op - abi.OpGetLoc0)
		return Access{Space: Space(n / 12), Action: Action(n / 4 % 3), Index: n % 4}, true
	case op >= abi.OpGetLoc8 && op <= abi.OpSetLoc8:
		return Access{Action: Action(op - abi.OpGetLoc8), Index: index}, true
	case op == abi.OpGetLocCheck, op == abi.OpPutLocCheck:
		return Access{Action: Action(op - abi.OpGetLocCheck), Index: index, Checked: true}, true
	case op == abi.OpGetVarRefCheck, op == abi.OpPutVarRefCheck:
		return Access{Space: Captures, Action: Action(op - abi.OpGetVarRefCheck), Index: index, Checked: true}, true
	case op == abi.OpSetLocUninitialized:
		return Access{Action: Uninitialize, Index: index}, true
	case op >= abi.OpDecLoc && op <= abi.OpAddLoc:
		return Access{Action: Update, Index: index}, true
	}
	return Access{}, false
}

// IsBranch reports whether an opcode is a conditional jump.
func IsBranch(op abi.Op) bool {
	return op == abi.OpIfFalse || op == abi.OpIfTrue || op == abi.OpIfFalse8 || op == abi.OpIfTrue8
}

// IsGoto reports whether an opcode is an unconditional jump.
func IsGoto(op abi.Op) bool { return op == abi.OpGoto || op == abi.OpGoto8 || op == abi.OpGoto16 }
