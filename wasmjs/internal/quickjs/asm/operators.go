package asm

import "github.com/jsandbox/jsandbox/wasmjs/internal/wasm"

// Add is a + b.
func (a Expr) Add(b Expr) Expr { return a.arithmetic(byType{0x6a, 0x7c, 0xa0}, b) }

// Sub is a - b.
func (a Expr) Sub(b Expr) Expr { return a.arithmetic(byType{0x6b, 0x7d, 0xa1}, b) }

// Mul is a * b.
func (a Expr) Mul(b Expr) Expr { return a.arithmetic(byType{0x6c, 0x7e, 0xa2}, b) }

// Div is a / b.
func (a Expr) Div(b Expr) Expr { return a.arithmetic(byType{0x6d, 0x7f, 0xa3}, b) }

// Rem is a % b, for integers.
func (a Expr) Rem(b Expr) Expr { return a.arithmetic(byType{0x6f, 0x81}, b) }

// And is a & b.
func (a Expr) And(b Expr) Expr { return a.arithmetic(byType{0x71, 0x83}, b) }

// Or is a | b.
func (a Expr) Or(b Expr) Expr { return a.arithmetic(byType{0x72, 0x84}, b) }

// Xor is a ^ b.
func (a Expr) Xor(b Expr) Expr { return a.arithmetic(byType{0x73, 0x85}, b) }

// Shl is a << b.
func (a Expr) Shl(b Expr) Expr { return a.arithmetic(byType{0x74, 0x86}, b) }

// Shr is a >> b.
func (a Expr) Shr(b Expr) Expr { return a.arithmetic(byType{0x75, 0x87}, b) }

// ShrU is a >>> b.
func (a Expr) ShrU(b Expr) Expr { return a.arithmetic(byType{0x76, 0x88}, b) }

// Eq is a == b.
func (a Expr) Eq(b Expr) Expr { return a.comparison(byType{0x46, 0x51, 0x61}, b) }

// Ne is a != b.
func (a Expr) Ne(b Expr) Expr { return a.comparison(byType{0x47, 0x52, 0x62}, b) }

// Lt is a < b.
func (a Expr) Lt(b Expr) Expr { return a.comparison(byType{0x48, 0x53, 0x63}, b) }

// Gt is a > b.
func (a Expr) Gt(b Expr) Expr { return a.comparison(byType{0x4a, 0x55, 0x64}, b) }

// Le is a <= b.
func (a Expr) Le(b Expr) Expr { return a.comparison(byType{0x4c, 0x57, 0x65}, b) }

// Ge is a >= b.
func (a Expr) Ge(b Expr) Expr { return a.comparison(byType{0x4e, 0x59, 0x66}, b) }

// LtU is a < b, without signs.
func (a Expr) LtU(b Expr) Expr { return a.comparison(byType{0x49, 0x54}, b) }

// GeU is a >= b, without signs.
func (a Expr) GeU(b Expr) Expr { return a.comparison(byType{0x4f, 0x5a}, b) }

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

// Not is 1 if a 32-bit integer is zero. It turns a comparison of integers round, which spares an instruction.
func (a Expr) Not() Expr {
	opposites := [...][2]wasm.Opcode{
		{0x46, 0x47}, {0x48, 0x4e}, {0x49, 0x4f}, {0x4a, 0x4c}, {0x51, 0x52}, {0x53, 0x59}, {0x54, 0x5a}, {0x55, 0x57},
	}
	last := len(a.Code) - 1
	for _, pair := range opposites {
		for i, op := range pair {
			if a.Code[last].Op == op {
				return Op(wasm.I32, wasm.Op(pair[1-i]), Expr{Code: a.Code[:last]})
			}
		}
	}
	return a.Apply(wasm.I32Eqz, wasm.I32)
}

// Low is the low half of 64 bits.
func (a Expr) Low() Expr { return a.Apply(wasm.I32WrapI64, wasm.I32) }

// Widen extends 32 bits with zeros.
func (a Expr) Widen() Expr { return a.Apply(wasm.I64ExtendI32U, wasm.I64) }

// WidenSigned extends 32 bits with their sign.
func (a Expr) WidenSigned() Expr { return a.Apply(0xac, wasm.I64) }

// ToFloat converts a signed integer.
func (a Expr) ToFloat() Expr {
	if a.Type == wasm.I64 {
		return a.Apply(0xb9, wasm.F64)
	}
	return a.Apply(0xb7, wasm.F64)
}

// Truncate converts a double to the nearest 64-bit integer towards zero, and NaN to zero.
func (a Expr) Truncate() Expr { return a.Apply(0xfc06, wasm.I64) }

// Bits is the representation of a double.
func (a Expr) Bits() Expr { return a.Apply(0xbd, wasm.I64) }

// FromBits is the double that 64 bits represent.
func (a Expr) FromBits() Expr { return a.Apply(0xbf, wasm.F64) }

// Load reads 32 bits at an offset from the address a.
func (a Expr) Load(offset int) Expr { return Op(wasm.I32, wasm.With(wasm.I32Load, offset), a) }

// Load8 reads a byte without a sign.
func (a Expr) Load8(offset int) Expr { return Op(wasm.I32, wasm.With(wasm.I32Load8U, offset), a) }

// Load16 reads 16 bits without a sign.
func (a Expr) Load16(offset int) Expr { return Op(wasm.I32, wasm.With(0x2f, offset), a) }

// Load64 reads 64 bits.
func (a Expr) Load64(offset int) Expr { return Op(wasm.I64, wasm.With(wasm.I64Load, offset), a) }

// Item is the address of a value in the array of values at a.
func (a Expr) Item(index Expr) Expr { return a.Add(index.Left(3)) }
