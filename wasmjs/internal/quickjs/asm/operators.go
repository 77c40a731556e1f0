package asm

import "github.com/jsandbox/jsandbox/wasmjs/internal/wasm"

// Add is a + b.
func (a Expr) Add(b Expr) Expr { return a.arithmetic(byType{wasm.I32Add, wasm.I64Add, wasm.F64Add}, b) }

// Sub is a - b.
func (a Expr) Sub(b Expr) Expr { return a.arithmetic(byType{wasm.I32Sub, wasm.I64Sub, wasm.F64Sub}, b) }

// Mul is a * b.
func (a Expr) Mul(b Expr) Expr { return a.arithmetic(byType{wasm.I32Mul, wasm.I64Mul, wasm.F64Mul}, b) }

// Div is a / b.
func (a Expr) Div(b Expr) Expr {
	return a.arithmetic(byType{wasm.I32DivS, wasm.I64DivS, wasm.F64Div}, b)
}

// Rem is a % b, for integers.
func (a Expr) Rem(b Expr) Expr { return a.arithmetic(byType{wasm.I32RemS, wasm.I64RemS}, b) }

// And is a & b.
func (a Expr) And(b Expr) Expr { return a.arithmetic(byType{wasm.I32And, wasm.I64And}, b) }

// Or is a | b.
func (a Expr) Or(b Expr) Expr { return a.arithmetic(byType{wasm.I32Or, wasm.I64Or}, b) }

// Xor is a ^ b.
func (a Expr) Xor(b Expr) Expr { return a.arithmetic(byType{wasm.I32Xor, wasm.I64Xor}, b) }

// Shl is a << b.
func (a Expr) Shl(b Expr) Expr { return a.arithmetic(byType{wasm.I32Shl, wasm.I64Shl}, b) }

// Shr is a >> b.
func (a Expr) Shr(b Expr) Expr { return a.arithmetic(byType{wasm.I32ShrS, wasm.I64ShrS}, b) }

// ShrU is a >>> b.
func (a Expr) ShrU(b Expr) Expr { return a.arithmetic(byType{wasm.I32ShrU, wasm.I64ShrU}, b) }

// Eq is a == b.
func (a Expr) Eq(b Expr) Expr { return a.comparison(byType{wasm.I32Eq, wasm.I64Eq, wasm.F64Eq}, b) }

// Ne is a != b.
func (a Expr) Ne(b Expr) Expr { return a.comparison(byType{wasm.I32Ne, wasm.I64Ne, wasm.F64Ne}, b) }

// Lt is a < b.
func (a Expr) Lt(b Expr) Expr { return a.comparison(byType{wasm.I32LtS, wasm.I64LtS, wasm.F64Lt}, b) }

// Gt is a > b.
func (a Expr) Gt(b Expr) Expr { return a.comparison(byType{wasm.I32GtS, wasm.I64GtS, wasm.F64Gt}, b) }

// Le is a <= b.
func (a Expr) Le(b Expr) Expr { return a.comparison(byType{wasm.I32LeS, wasm.I64LeS, wasm.F64Le}, b) }

// Ge is a >= b.
func (a Expr) Ge(b Expr) Expr { return a.comparison(byType{wasm.I32GeS, wasm.I64GeS, wasm.F64Ge}, b) }

// LtU is a < b, without signs.
func (a Expr) LtU(b Expr) Expr { return a.comparison(byType{wasm.I32LtU, wasm.I64LtU}, b) }

// GeU is a >= b, without signs.
func (a Expr) GeU(b Expr) Expr { return a.comparison(byType{wasm.I32GeU, wasm.I64GeU}, b) }

// Plus adds a constant.
func (a Expr) Plus(n int) Expr {
	if n == 0 {
		return a
	}
	return a.Add(a.like(int64(n)))
}

// Mask keeps some bits.
func (a Expr) Mask(bits int64) Expr { return a.And(a.like(bits)) }

// Left shifts by a constant.
func (a Expr) Left(bits int) Expr { return a.Shl(a.like(int64(bits))) }

// Right shifts by a constant, without a sign.
func (a Expr) Right(bits int) Expr { return a.ShrU(a.like(int64(bits))) }

// Is compares with a constant.
func (a Expr) Is(n int64) Expr { return a.Eq(a.like(n)) }

// IsNot compares with a constant.
func (a Expr) IsNot(n int64) Expr { return a.Ne(a.like(n)) }

// Below compares with a constant, without signs.
func (a Expr) Below(n int64) Expr { return a.LtU(a.like(n)) }

// IsNegative compares an integer with zero.
func (a Expr) IsNegative() Expr { return a.Lt(a.like(0)) }

// opposite returns the comparison of integers that holds whenever another does not, or else zero.
func opposite(op wasm.Opcode) wasm.Opcode {
	for _, pair := range [...][2]wasm.Opcode{
		{wasm.I32Eq, wasm.I32Ne}, {wasm.I32LtS, wasm.I32GeS},
		{wasm.I32LtU, wasm.I32GeU}, {wasm.I32GtS, wasm.I32LeS},
		{wasm.I64Eq, wasm.I64Ne}, {wasm.I64LtS, wasm.I64GeS},
		{wasm.I64LtU, wasm.I64GeU}, {wasm.I64GtS, wasm.I64LeS},
	} {
		if op == pair[0] || op == pair[1] {
			return pair[0] ^ pair[1] ^ op
		}
	}
	return 0
}

// Not is 1 if a 32-bit integer is zero. It turns a comparison of integers round, which spares an instruction.
func (a Expr) Not() Expr {
	if n, ok := a.Constant(); ok {
		return Int(1 - min(int(uint32(n)), 1))
	}
	last := len(a.Code) - 1
	if a.Code[last].Op == wasm.I32Eqz {
		return Expr{wasm.I32, a.Code[:last]}.IsNot(0)
	}
	if op := opposite(a.Code[last].Op); op != 0 {
		return Op(wasm.I32, wasm.Op(op), Expr{Code: a.Code[:last]})
	}
	return a.Apply(wasm.I32Eqz, wasm.I32)
}

// Low is the low half of 64 bits.
func (a Expr) Low() Expr { return a.Apply(wasm.I32WrapI64, wasm.I32) }

// Widen extends 32 bits with zeros.
func (a Expr) Widen() Expr { return a.Apply(wasm.I64ExtendI32U, wasm.I64) }

// WidenSigned extends 32 bits with their sign.
func (a Expr) WidenSigned() Expr { return a.Apply(wasm.I64ExtendI32S, wasm.I64) }

// ToFloat converts a signed integer.
func (a Expr) ToFloat() Expr {
	if a.Type == wasm.I64 {
		return a.Apply(wasm.F64ConvertI64S, wasm.F64)
	}
	return a.Apply(wasm.F64ConvertI32S, wasm.F64)
}

// Truncate converts a double to the nearest 64-bit integer towards zero, and NaN to zero.
func (a Expr) Truncate() Expr { return a.Apply(wasm.I64TruncSatF64S, wasm.I64) }

// Bits is the representation of a double.
func (a Expr) Bits() Expr { return a.Apply(wasm.I64ReinterpretF64, wasm.I64) }

// FromBits is the double that 64 bits represent.
func (a Expr) FromBits() Expr { return a.Apply(wasm.F64ReinterpretI64, wasm.F64) }

// Load reads 32 bits at an offset from the address a.
//
//go:noinline
func (a Expr) Load(offset int) Expr { return Op(wasm.I32, wasm.With(wasm.I32Load, offset), a) }

// Load8 reads a byte without a sign.
//
//go:noinline
func (a Expr) Load8(offset int) Expr { return Op(wasm.I32, wasm.With(wasm.I32Load8U, offset), a) }

// Load16 reads 16 bits without a sign.
//
//go:noinline
func (a Expr) Load16(offset int) Expr { return Op(wasm.I32, wasm.With(wasm.I32Load16U, offset), a) }

// Load64 reads 64 bits.
//
//go:noinline
func (a Expr) Load64(offset int) Expr { return Op(wasm.I64, wasm.With(wasm.I64Load, offset), a) }

// Item is the address of a value in the array of values at a.
func (a Expr) Item(index Expr) Expr { return a.Add(index.Left(3)) }
