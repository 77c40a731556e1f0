package asm

import (
	"errors"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Signature reads a type such as "iI:F", whose parameters stand before the colon. The letter i is a 32-bit integer,
// I is a 64-bit one, and F is a double.
func Signature(letters string) wasm.Type {
	types := func(letters string) (list []wasm.ValueType) {
		for _, letter := range letters {
			list = append(list, []wasm.ValueType{wasm.I32, wasm.I64, wasm.F64}[strings.IndexRune("iIF", letter)])
		}
		return list
	}
	params, results, _ := strings.Cut(letters, ":")
	return wasm.Type{Params: types(params), Results: types(results)}
}

// Module adds functions to a module. It collects the names that it fails to find, so that code which calls many
// functions needs to check only [Module.Err].
type Module struct {
	*wasm.Module
	problems []error
}

// Err lists the functions that were called and do not exist, and other problems.
func (m *Module) Err() error { return errors.Join(m.problems...) }

// Fail adds a problem to [Module.Err].
func (m *Module) Fail(problem string) { m.problems = append(m.problems, errors.New(problem)) }

// Call calls the function that has this name.
func (m *Module) Call(name string, args ...Expr) Expr {
	index, err := m.Find(name)
	if err != nil {
		m.problems = append(m.problems, err)
		return Int(0)
	}
	return m.CallIndex(index, args...)
}

// CallIndex calls the function that has this index.
//
//go:noinline
func (m *Module) CallIndex(index uint32, args ...Expr) Expr {
	return Op(resultOf(m.Types[m.Functions[index].Type]), wasm.With(wasm.Call, index), args...)
}

// CallSlot calls through the table.
func (m *Module) CallSlot(signature string, slot Expr, args ...Expr) Expr {
	t := Signature(signature)
	return Op(resultOf(t), wasm.With(wasm.CallIndirect, m.TypeIndex(t)), append(args, slot)...)
}

func resultOf(t wasm.Type) wasm.ValueType {
	if len(t.Results) == 0 {
		return 0
	}
	return t.Results[0]
}

// Func is a function that is being written.
type Func struct {
	*Module
	Function *wasm.Function
	Index    uint32
	// Params are the function's parameters, which are variables too.
	Params []Expr
	depth  int
}

// New adds an empty function. Write its body through the result.
func (m *Module) New(name, signature string) *Func {
	return m.Edit(m.Add(&wasm.Function{Name: name, Type: m.TypeIndex(Signature(signature))}))
}

// Edit returns a Func that appends to a function's body.
func (m *Module) Edit(index uint32) *Func {
	f := &Func{Module: m, Function: m.Functions[index], Index: index}
	for i, t := range m.Types[f.Function.Type].Params {
		f.Params = append(f.Params, Op(t, wasm.With(wasm.LocalGet, i)))
	}
	return f
}

// Emit appends instructions.
//
//go:noinline
func (f *Func) Emit(code ...wasm.Instruction) { f.Function.Body = append(f.Function.Body, code...) }

func (f *Func) apply(in wasm.Instruction, operands ...Expr) {
	for _, operand := range operands {
		f.Emit(operand.Code...)
	}
	f.Emit(in)
}

// Do evaluates an expression for its effects.
func (f *Func) Do(e Expr) {
	if f.Emit(e.Code...); e.Type != 0 {
		f.Emit(wasm.Op(wasm.Drop))
	}
}

// Var declares a variable, which is zero when the function starts.
//
//go:noinline
func (f *Func) Var(t wasm.ValueType) Expr {
	return Op(t, wasm.With(wasm.LocalGet, f.AddLocal(f.Function, t)))
}

// Let declares a variable and assigns to it.
//
//go:noinline
func (f *Func) Let(value Expr) Expr {
	variable := f.Var(value.Type)
	f.Set(variable, value)
	return variable
}

// Set assigns to a parameter, to the result of [Func.Var] or [Func.Let], or to a [Global].
func (f *Func) Set(variable, value Expr) {
	op := wasm.LocalSet
	if variable.Code[0].Op == wasm.GlobalGet {
		op = wasm.GlobalSet
	}
	f.apply(wasm.With(op, variable.Code[0].Value), value)
}

// Store writes a value, in as many bits as its type has, at an offset from an address.
func (f *Func) Store(address Expr, offset int, value Expr) {
	op := wasm.I32Store
	if value.Type == wasm.I64 {
		op = wasm.I64Store
	}
	f.apply(wasm.With(op, offset), address, value)
}

// Store8 writes the low byte of 32 bits.
//
//go:noinline
func (f *Func) Store8(address Expr, offset int, value Expr) {
	f.apply(wasm.With(wasm.I32Store8, offset), address, value)
}

// Store16 writes the low half of 32 bits.
//
//go:noinline
func (f *Func) Store16(address Expr, offset int, value Expr) {
	f.apply(wasm.With(wasm.I32Store16, offset), address, value)
}

// Copy moves bytes. The two ranges may overlap.
//
//go:noinline
func (f *Func) Copy(to, from, length Expr) { f.apply(wasm.Op(wasm.MemoryCopy), to, from, length) }

// Label is the end of a block or the start of a loop.
type Label int

// Open starts a block or a loop, which [Func.Close] ends.
//
//go:noinline
func (f *Func) Open(op wasm.Opcode) Label {
	f.Emit(wasm.With(op, wasm.Void))
	f.depth++
	return Label(f.depth)
}

// Close ends the innermost construct.
//
//go:noinline
func (f *Func) Close() {
	f.depth--
	f.Emit(wasm.Op(wasm.End))
}

// Block runs body, which may skip to its end.
func (f *Func) Block(body func(end Label)) {
	body(f.Open(wasm.Block))
	f.Close()
}

// Loop runs body once, and again whenever that branches to its start.
func (f *Func) Loop(body func(again Label)) {
	body(f.Open(wasm.Loop))
	f.Close()
}

// While runs body for as long as the condition holds.
func (f *Func) While(condition Expr, body func()) {
	f.Loop(func(again Label) {
		f.If(condition, func() {
			body()
			f.Br(again)
		})
	})
}

// If runs then if the condition is not zero.
func (f *Func) If(condition Expr, then func()) { f.IfElse(condition, then, nil) }

// IfElse runs one of two bodies.
func (f *Func) IfElse(condition Expr, then, otherwise func()) {
	f.Emit(condition.Code...)
	f.Open(wasm.If)
	if then(); otherwise != nil {
		f.Emit(wasm.Op(wasm.Else))
		otherwise()
	}
	f.Close()
}

// Br branches.
//
//go:noinline
func (f *Func) Br(to Label) { f.Emit(wasm.With(wasm.Br, f.depth-int(to))) }

// BrIf branches if the condition is not zero.
func (f *Func) BrIf(to Label, condition Expr) {
	f.apply(wasm.With(wasm.BrIf, f.depth-int(to)), condition)
}

// Switch branches to the label at an index, or to the last label if there is none.
func (f *Func) Switch(index Expr, labels []Label) {
	in := wasm.Op(wasm.BrTable)
	for _, to := range labels {
		in.Labels = append(in.Labels, uint32(f.depth-int(to)))
	}
	f.apply(in, index)
}

// Return leaves the function.
//
//go:noinline
func (f *Func) Return(result ...Expr) { f.apply(wasm.Op(wasm.Return), result...) }

// ReturnIf leaves the function if the condition is not zero.
func (f *Func) ReturnIf(condition Expr, result ...Expr) {
	f.If(condition, func() { f.Return(result...) })
}

// Unreachable marks a place that execution never gets to, such as the end of an endless loop.
func (f *Func) Unreachable() { f.Emit(wasm.Op(wasm.Unreachable)) }
