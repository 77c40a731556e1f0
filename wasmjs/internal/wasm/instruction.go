package wasm

// Opcode is an instruction's byte, or 0xfc00 plus the number of a prefixed one.
type Opcode uint16

// The opcodes that the rewriter names.
const (
	Unreachable   Opcode = 0x00
	Nop           Opcode = 0x01
	Block         Opcode = 0x02
	Loop          Opcode = 0x03
	If            Opcode = 0x04
	Else          Opcode = 0x05
	End           Opcode = 0x0b
	Br            Opcode = 0x0c
	BrIf          Opcode = 0x0d
	BrTable       Opcode = 0x0e
	Return        Opcode = 0x0f
	Call          Opcode = 0x10
	CallIndirect  Opcode = 0x11
	Drop          Opcode = 0x1a
	Select        Opcode = 0x1b
	LocalGet      Opcode = 0x20
	LocalSet      Opcode = 0x21
	LocalTee      Opcode = 0x22
	GlobalGet     Opcode = 0x23
	GlobalSet     Opcode = 0x24
	I32Load       Opcode = 0x28
	I64Load       Opcode = 0x29
	I32Load8U     Opcode = 0x2d
	I32Store      Opcode = 0x36
	I64Store      Opcode = 0x37
	I64Store32    Opcode = 0x3e
	MemorySize    Opcode = 0x3f
	MemoryGrow    Opcode = 0x40
	I32Const      Opcode = 0x41
	I64Const      Opcode = 0x42
	F32Const      Opcode = 0x43
	F64Const      Opcode = 0x44
	I32Eqz        Opcode = 0x45
	I32Eq         Opcode = 0x46
	I32Ne         Opcode = 0x47
	I32LtS        Opcode = 0x48
	I32LtU        Opcode = 0x49
	I32GtS        Opcode = 0x4a
	I32GtU        Opcode = 0x4b
	I32LeU        Opcode = 0x4d
	I32GeS        Opcode = 0x4e
	I32GeU        Opcode = 0x4f
	I32Add        Opcode = 0x6a
	I32Sub        Opcode = 0x6b
	I32Mul        Opcode = 0x6c
	I32And        Opcode = 0x71
	I32Or         Opcode = 0x72
	I32Shl        Opcode = 0x74
	I32ShrU       Opcode = 0x76
	I32WrapI64    Opcode = 0xa7
	I64ExtendI32U Opcode = 0xad
	lastNumeric   Opcode = 0xc4
	prefixed      Opcode = 0xfc00
	MemoryCopy    Opcode = prefixed + 10
	MemoryFill    Opcode = prefixed + 11
)

// Void is the block type of a block that leaves no value.
const Void = -0x40

// Instruction is one instruction with its immediates.
type Instruction struct {
	Op Opcode
	// Value is the index, label, block type, memory offset or constant (a float's bits).
	Value int64
	// Labels are those of a br_table, the default last.
	Labels []uint32
}

// Op returns an instruction without an immediate.
func Op(op Opcode) Instruction { return Instruction{Op: op} }

// With returns an instruction with its immediate.
func With[N ~int | ~int64 | ~uint32](op Opcode, value N) Instruction {
	return Instruction{Op: op, Value: int64(value)}
}

// BlockOf returns the block type that leaves one value of type t.
func BlockOf(t ValueType) int64 { return int64(t) - 0x80 }

// Opens reports whether op starts a construct that an end closes.
func (op Opcode) Opens() bool { return op == Block || op == Loop || op == If }

type immediate int

const (
	unknown immediate = iota
	none
	unsigned
	signed
	labels
	typeAndTable
	memoryArgument
	oneMemory
	twoMemories
	fourBytes
	eightBytes
)

func (op Opcode) immediate() immediate {
	switch {
	case op.Opens(), op == I32Const, op == I64Const:
		return signed
	case op == Br, op == BrIf, op == Call, op >= LocalGet && op <= GlobalSet:
		return unsigned
	case op == BrTable:
		return labels
	case op == CallIndirect:
		return typeAndTable
	case op >= I32Load && op <= I64Store32:
		return memoryArgument
	case op == MemorySize, op == MemoryGrow, op == MemoryFill:
		return oneMemory
	case op == MemoryCopy:
		return twoMemories
	case op == F32Const:
		return fourBytes
	case op == F64Const:
		return eightBytes
	case op <= Nop, op == Else, op == End, op == Return, op == Drop, op == Select,
		op >= I32Eqz && op <= lastNumeric, op >= prefixed && op <= prefixed+7:
		return none
	}
	return unknown
}
