package wasm

// Opcode is an instruction's byte. For a prefixed instruction, it is the prefix times 256 plus the number after it.
type Opcode uint16

// The prefixes. Vector and atomic instructions have names only where a pass needs one.
const (
	prefixMisc   Opcode = 0xfc00
	prefixVector Opcode = 0xfd00
	prefixAtomic Opcode = 0xfe00
)

// Control, variable and reference instructions.
const (
	Unreachable        Opcode = 0x00
	Nop                Opcode = 0x01
	Block              Opcode = 0x02
	Loop               Opcode = 0x03
	If                 Opcode = 0x04
	Else               Opcode = 0x05
	End                Opcode = 0x0b
	Br                 Opcode = 0x0c
	BrIf               Opcode = 0x0d
	BrTable            Opcode = 0x0e
	Return             Opcode = 0x0f
	Call               Opcode = 0x10
	CallIndirect       Opcode = 0x11
	ReturnCall         Opcode = 0x12
	ReturnCallIndirect Opcode = 0x13
	Drop               Opcode = 0x1a
	Select             Opcode = 0x1b
	TypedSelect        Opcode = 0x1c
	LocalGet           Opcode = 0x20
	LocalSet           Opcode = 0x21
	LocalTee           Opcode = 0x22
	GlobalGet          Opcode = 0x23
	GlobalSet          Opcode = 0x24
	TableGet           Opcode = 0x25
	TableSet           Opcode = 0x26
	RefNull            Opcode = 0xd0
	RefIsNull          Opcode = 0xd1
	RefFunc            Opcode = 0xd2
)

// These never outlast decoding: see exceptions.go.
const (
	try      Opcode = 0x06
	catch    Opcode = 0x07
	throw    Opcode = 0x08
	rethrow  Opcode = 0x09
	throwRef Opcode = 0x0a
	delegate Opcode = 0x18
	catchAll Opcode = 0x19
	tryTable Opcode = 0x1f
)

// Memory instructions and constants.
const (
	I32Load Opcode = 0x28 + iota
	I64Load
	F32Load
	F64Load
	I32Load8S
	I32Load8U
	I32Load16S
	I32Load16U
	I64Load8S
	I64Load8U
	I64Load16S
	I64Load16U
	I64Load32S
	I64Load32U
	I32Store
	I64Store
	F32Store
	F64Store
	I32Store8
	I32Store16
	I64Store8
	I64Store16
	I64Store32
	MemorySize
	MemoryGrow
	I32Const
	I64Const
	F32Const
	F64Const
)

// Comparisons.
const (
	I32Eqz Opcode = 0x45 + iota
	I32Eq
	I32Ne
	I32LtS
	I32LtU
	I32GtS
	I32GtU
	I32LeS
	I32LeU
	I32GeS
	I32GeU
	I64Eqz
	I64Eq
	I64Ne
	I64LtS
	I64LtU
	I64GtS
	I64GtU
	I64LeS
	I64LeU
	I64GeS
	I64GeU
	F32Eq
	F32Ne
	F32Lt
	F32Gt
	F32Le
	F32Ge
	F64Eq
	F64Ne
	F64Lt
	F64Gt
	F64Le
	F64Ge
)

// Arithmetic.
const (
	I32Clz Opcode = 0x67 + iota
	I32Ctz
	I32Popcnt
	I32Add
	I32Sub
	I32Mul
	I32DivS
	I32DivU
	I32RemS
	I32RemU
	I32And
	I32Or
	I32Xor
	I32Shl
	I32ShrS
	I32ShrU
	I32Rotl
	I32Rotr
	I64Clz
	I64Ctz
	I64Popcnt
	I64Add
	I64Sub
	I64Mul
	I64DivS
	I64DivU
	I64RemS
	I64RemU
	I64And
	I64Or
	I64Xor
	I64Shl
	I64ShrS
	I64ShrU
	I64Rotl
	I64Rotr
	F32Abs
	F32Neg
	F32Ceil
	F32Floor
	F32Trunc
	F32Nearest
	F32Sqrt
	F32Add
	F32Sub
	F32Mul
	F32Div
	F32Min
	F32Max
	F32Copysign
	F64Abs
	F64Neg
	F64Ceil
	F64Floor
	F64Trunc
	F64Nearest
	F64Sqrt
	F64Add
	F64Sub
	F64Mul
	F64Div
	F64Min
	F64Max
	F64Copysign
)

// Conversions.
const (
	I32WrapI64 Opcode = 0xa7 + iota
	I32TruncF32S
	I32TruncF32U
	I32TruncF64S
	I32TruncF64U
	I64ExtendI32S
	I64ExtendI32U
	I64TruncF32S
	I64TruncF32U
	I64TruncF64S
	I64TruncF64U
	F32ConvertI32S
	F32ConvertI32U
	F32ConvertI64S
	F32ConvertI64U
	F32DemoteF64
	F64ConvertI32S
	F64ConvertI32U
	F64ConvertI64S
	F64ConvertI64U
	F64PromoteF32
	I32ReinterpretF32
	I64ReinterpretF64
	F32ReinterpretI32
	F64ReinterpretI64
	I32Extend8S
	I32Extend16S
	I64Extend8S
	I64Extend16S
	I64Extend32S
)

// Saturating conversions, and bulk instructions on memories and tables.
const (
	I32TruncSatF32S Opcode = prefixMisc + iota
	I32TruncSatF32U
	I32TruncSatF64S
	I32TruncSatF64U
	I64TruncSatF32S
	I64TruncSatF32U
	I64TruncSatF64S
	I64TruncSatF64U
	MemoryInit
	DataDrop
	MemoryCopy
	MemoryFill
	TableInit
	ElemDrop
	TableCopy
	TableGrow
	TableSize
	TableFill
)

// Vector and atomic instructions.
const (
	V128Load      = prefixVector
	V128Store     = prefixVector + 0x0b
	V128Const     = prefixVector + 0x0c
	I8x16Shuffle  = prefixVector + 0x0d
	AtomicNotify  = prefixAtomic
	AtomicWait32  = prefixAtomic + 0x01
	AtomicWait64  = prefixAtomic + 0x02
	AtomicFence   = prefixAtomic + 0x03
	I32AtomicLoad = prefixAtomic + 0x10
	I64AtomicLoad = prefixAtomic + 0x11
	lastAtomic    = prefixAtomic + 0x4e
)
