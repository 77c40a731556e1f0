package fixes

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// A formulaCompiler turns arithmetic that is written in a small part of JavaScript into functions of the module, so
// that it can be read as arithmetic. Such code runs with no call to the host, and rounds alike on every processor,
// since WebAssembly never fuses operations.
//
// The source holds constants and functions. A function may use const, let, assignment, if and return; the operators
// + - * / and ?:; and, in conditions only, comparisons, &&, || and !. Every value is a double. It may call the
// functions in [intrinsic], those of the source, and those of the module, whose integers are converted. It may not
// recurse. A function that has the name of one in the module replaces it, and can still call it as `original`.
type formulaCompiler struct {
	*rewriter
	constants map[string]js.IExpr
	// originals holds the replaced functions, by name.
	originals map[string]uint32
	// current is the function being compiled, and locals gives the indices of its variables.
	current *wasm.Function
	locals  map[string]int64
	err     error
}

func (r *rewriter) compileFormulas(source string) error {
	tree, err := js.Parse(parse.NewInputString(source), js.Options{})
	if err != nil {
		return err
	}
	c := &formulaCompiler{rewriter: r, constants: map[string]js.IExpr{}, originals: map[string]uint32{}}
	declared := map[*js.FuncDecl]*wasm.Function{}
	var order []*js.FuncDecl
	for _, statement := range tree.List {
		switch s := statement.(type) {
		case *js.VarDecl:
			c.constants[s.List[0].Binding.String()] = s.List[0].Default
		case *js.FuncDecl:
			declared[s], order = c.declare(s), append(order, s)
		default:
			c.refuse(s)
		}
	}
	for _, declaration := range order {
		c.current, c.locals = declared[declaration], map[string]int64{}
		for i, parameter := range declaration.Params.List {
			c.locals[parameter.Binding.String()] = int64(i)
		}
		c.current.Body = c.statement(&declaration.Body)
		if len(c.Types[c.current.Type].Results) > 0 {
			c.current.Body = append(c.current.Body, op(wasm.Unreachable))
		}
	}
	return c.err
}

// declare returns the empty function that a declaration will fill.
func (c *formulaCompiler) declare(declaration *js.FuncDecl) *wasm.Function {
	name := declaration.Name.String()
	if f, err := c.function(name); err == nil {
		c.originals[name] = c.Add(&wasm.Function{Name: "original_" + name, Type: f.Type, Locals: f.Locals,
			Body: f.Body})
		f.Locals = nil
		return f
	}
	signature := wasm.Type{Params: doubles(len(declaration.Params.List))}
	if _, returns := declaration.Body.List[len(declaration.Body.List)-1].(*js.ReturnStmt); returns {
		signature.Results = doubles(1)
	}
	return c.Functions[c.Add(&wasm.Function{Name: name, Type: c.TypeIndex(signature)})]
}

func doubles(count int) []wasm.ValueType { return slices.Repeat([]wasm.ValueType{wasm.F64}, count) }

func (c *formulaCompiler) refuse(node js.INode) code {
	c.err = fmt.Errorf("a formula cannot use %s", node)
	return nil
}

func (c *formulaCompiler) statement(statement js.IStmt) (compiled code) {
	switch s := statement.(type) {
	case nil:
		return nil
	case *js.BlockStmt:
		for _, inner := range s.List {
			compiled = append(compiled, c.statement(inner)...)
		}
		return compiled
	case *js.VarDecl:
		value, local := c.expression(s.List[0].Default), c.AddLocal(c.current, wasm.F64)
		c.locals[s.List[0].Binding.String()] = local
		return append(value, set(local))
	case *js.ExprStmt:
		if assignment, ok := s.Value.(*js.BinaryExpr); ok && assignment.Op == js.EqToken {
			return append(c.expression(assignment.Y), set(c.locals[assignment.X.String()]))
		}
		return c.expression(s.Value)
	case *js.IfStmt:
		return choose(wasm.Void, c.expression(s.Cond), c.statement(s.Body), c.statement(s.Else))
	case *js.ReturnStmt:
		return slices.Concat(c.expression(s.Value), fromDouble(c.Types[c.current.Type].Results[0]),
			code{op(wasm.Return)})
	}
	return c.refuse(statement)
}

func choose(blockType int64, condition, then, otherwise code) code {
	return slices.Concat(condition, code{wasm.With(wasm.If, blockType)}, then, code{op(wasm.Else)}, otherwise,
		code{op(wasm.End)})
}

func fromDouble(to wasm.ValueType) code {
	if to == wasm.I32 {
		return code{op(wasm.I64TruncSatF64S), op(wasm.I32WrapI64)}
	}
	return nil
}

// toDouble takes integers as unsigned, since some are addresses. Formulas read no negative ones.
func toDouble(from wasm.ValueType) code {
	if from == wasm.I32 {
		return code{op(wasm.F64ConvertI32U)}
	}
	return nil
}

func (c *formulaCompiler) expression(expression js.IExpr) code {
	switch e := expression.(type) {
	case *js.GroupExpr:
		return c.expression(e.X)
	case *js.LiteralExpr:
		if integer, err := strconv.ParseUint(e.String(), 0, 32); err == nil {
			return code{f64(float64(integer))}
		} else if number, err := strconv.ParseFloat(e.String(), 64); err == nil {
			return code{f64(number)}
		}
	case *js.Var:
		if local, ok := c.locals[e.String()]; ok {
			types := slices.Concat(c.Types[c.current.Type].Params, c.current.Locals)
			return append(code{get(local)}, toDouble(types[local])...)
		} else if constant, ok := c.constants[e.String()]; ok {
			return c.expression(constant)
		}
	case *js.UnaryExpr:
		if opcode, ok := map[js.TokenType]wasm.Opcode{js.NegToken: wasm.F64Neg, js.NotToken: wasm.I32Eqz}[e.Op]; ok {
			return append(c.expression(e.X), op(opcode))
		}
	case *js.BinaryExpr:
		if opcode, ok := binaryOpcodes()[e.Op]; ok {
			return slices.Concat(c.expression(e.X), c.expression(e.Y), code{op(opcode)})
		}
	case *js.CondExpr:
		return choose(wasm.BlockOf(wasm.F64), c.expression(e.Cond), c.expression(e.X), c.expression(e.Y))
	case *js.CallExpr:
		return c.call(e)
	}
	return c.refuse(expression)
}

// binaryOpcodes has && and || evaluate both sides, which have no effects.
func binaryOpcodes() map[js.TokenType]wasm.Opcode {
	return map[js.TokenType]wasm.Opcode{
		js.AddToken: wasm.F64Add, js.SubToken: wasm.F64Sub, js.MulToken: wasm.F64Mul, js.DivToken: wasm.F64Div,
		js.LtToken: wasm.F64Lt, js.LtEqToken: wasm.F64Le, js.GtToken: wasm.F64Gt, js.GtEqToken: wasm.F64Ge,
		js.EqEqEqToken: wasm.F64Eq, js.NotEqEqToken: wasm.F64Ne, js.AndToken: wasm.I32And, js.OrToken: wasm.I32Or,
	}
}

// intrinsic returns the parameters and the code of a function that is compiled in place, or no code.
func intrinsic(name string) (parameters []wasm.ValueType, body code) {
	shift := wasm.With(wasm.I64Const, 32)
	switch name {
	case "abs":
		return doubles(1), code{op(wasm.F64Abs)}
	case "sqrt":
		return doubles(1), code{op(wasm.F64Sqrt)}
	case "trunc":
		return doubles(1), code{op(wasm.F64Trunc)}
	case "copysign":
		return doubles(2), code{op(wasm.F64Copysign)}
	case "upperBits": // The upper half of a double, without its sign.
		return doubles(1), code{
			op(wasm.F64Abs), op(wasm.I64ReinterpretF64), shift, op(wasm.I64ShrU), op(wasm.F64ConvertI64S),
		}
	case "fromUpperBits":
		return doubles(1), code{op(wasm.I64TruncSatF64S), shift, op(wasm.I64Shl), op(wasm.F64ReinterpretI64)}
	case "store":
		return []wasm.ValueType{wasm.I32, wasm.F64}, code{wasm.With(wasm.F64Store, 0)}
	}
	return nil, nil
}

func (c *formulaCompiler) call(e *js.CallExpr) (compiled code) {
	name := e.X.String()
	parameters, body := intrinsic(name)
	if body == nil {
		index, err := c.Find(name)
		if original, ok := c.originals[c.current.Name]; ok && name == "original" {
			index, err = original, nil
		}
		if err != nil {
			return c.refuse(e)
		}
		signature := c.Types[c.Functions[index].Type]
		parameters, body = signature.Params, code{call(index)}
		if slices.Equal(signature.Results, words(1)) {
			body = append(body, op(wasm.F64ConvertI32S))
		}
	}
	if len(parameters) != len(e.Args.List) {
		return c.refuse(e)
	}
	for i, argument := range e.Args.List {
		compiled = slices.Concat(compiled, c.expression(argument.Value), fromDouble(parameters[i]))
	}
	return append(compiled, body...)
}
