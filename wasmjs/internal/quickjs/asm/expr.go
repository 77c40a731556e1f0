// Package asm writes WebAssembly functions as Go code that reads somewhat like C: an [Expr] is a typed tree of
// instructions that leaves one value, and a [Func] collects statements and keeps track of labels. It also knows how
// QuickJS represents values, since all that we write works on them.
//
// An Expr is code, not a value. It is evaluated each time that it is used, so keep a costly one in a local with
// [Func.Let].
//
// The basic functions are marked noinline: they have thousands of callers, and copies would add 2 MB to the binary.
package asm

import (
	"math"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Expr is code that leaves one value of its Type, or nothing if that is zero.
type Expr struct {
	Type wasm.ValueType
	Code []wasm.Instruction
}

// Op applies an instruction to its operands.
//
//go:noinline
func Op(result wasm.ValueType, in wasm.Instruction, operands ...Expr) Expr {
	size := 1
	for _, operand := range operands {
		size += len(operand.Code)
	}
	code := make([]wasm.Instruction, 0, size)
	for _, operand := range operands {
		code = append(code, operand.Code...)
	}
	return Expr{result, append(code, in)}
}

// Int is a 32-bit constant.
//
//go:noinline
func Int[N ~int | ~int32 | ~uint32 | ~uint16 | ~uint8](n N) Expr {
	return Op(wasm.I32, wasm.With(wasm.I32Const, int64(int32(n))))
}

// Long is a 64-bit constant.
//
//go:noinline
func Long(n int64) Expr { return Op(wasm.I64, wasm.With(wasm.I64Const, n)) }

// Float is a constant double.
//
//go:noinline
func Float(f float64) Expr { return Op(wasm.F64, wasm.With(wasm.F64Const, int64(math.Float64bits(f)))) }

// Global is a 32-bit global variable.
//
//go:noinline
func Global(index uint32) Expr { return Op(wasm.I32, wasm.With(wasm.GlobalGet, index)) }

// Select evaluates all three of its operands.
//
//go:noinline
func Select(condition, then, otherwise Expr) Expr {
	return Op(then.Type, wasm.Op(wasm.Select), then, otherwise, condition)
}

// Choose evaluates only the operand that the condition picks.
func Choose(condition, then, otherwise Expr) Expr {
	return Expr{then.Type, slices.Concat(
		condition.Code, []wasm.Instruction{wasm.With(wasm.If, wasm.BlockOf(then.Type))},
		then.Code, []wasm.Instruction{wasm.Op(wasm.Else)},
		otherwise.Code, []wasm.Instruction{wasm.Op(wasm.End)},
	)}
}

// Constant returns the value of an integer constant.
func (a Expr) Constant() (value int64, ok bool) {
	if len(a.Code) != 1 || a.Code[0].Op != wasm.I32Const && a.Code[0].Op != wasm.I64Const {
		return 0, false
	}
	return a.Code[0].Value, true
}

// Apply applies an instruction that has one operand.
//
//go:noinline
func (a Expr) Apply(op wasm.Opcode, result wasm.ValueType) Expr { return Op(result, wasm.Op(op), a) }

//go:noinline
func (a Expr) like(n int64) Expr {
	if a.Type == wasm.I64 {
		return Long(n)
	}
	return Int(int32(n))
}

// byType holds an operator's opcodes for 32-bit integers, 64-bit integers and doubles.
type byType [3]wasm.Opcode

func (a Expr) arithmetic(ops byType, b Expr) Expr {
	return Op(a.Type, wasm.Op(ops[slices.Index([]wasm.ValueType{wasm.I32, wasm.I64, wasm.F64}, a.Type)]), a, b)
}

// comparison avoids an error in wazero 1.12, which compares an `and` with zero as if the zero always stood on the right
// and the order were signed.
func (a Expr) comparison(ops byType, b Expr) Expr {
	if n, ok := a.Constant(); ok && n == 0 {
		mirrors := map[wasm.Opcode]func(a, b Expr) Expr{
			wasm.I32LtS: Expr.Gt, wasm.I32GtS: Expr.Lt, wasm.I32LeS: Expr.Ge, wasm.I32GeS: Expr.Le,
			wasm.I32LtU: Expr.Ne, wasm.I32GeU: Expr.Eq,
		}
		if _, isConstant := b.Constant(); !isConstant && mirrors[ops[0]] != nil {
			return mirrors[ops[0]](b, a)
		}
	}
	return Expr{wasm.I32, a.arithmetic(ops, b).Code}
}
