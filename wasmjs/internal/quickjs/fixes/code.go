package fixes

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

type code = []wasm.Instruction

// These are shorthands for the code that the passes write.

func get[N ~int | ~int64](local N) wasm.Instruction { return wasm.With(wasm.LocalGet, local) }
func set[N ~int | ~int64](local N) wasm.Instruction { return wasm.With(wasm.LocalSet, local) }
func tee[N ~int | ~int64](local N) wasm.Instruction { return wasm.With(wasm.LocalTee, local) }
func i32[N ~int | ~uint32](value N) wasm.Instruction {
	return wasm.With(wasm.I32Const, int64(int32(value)))
}
func load(offset int) wasm.Instruction      { return wasm.With(wasm.I32Load, offset) }
func store(offset int) wasm.Instruction     { return wasm.With(wasm.I32Store, offset) }
func call(function uint32) wasm.Instruction { return wasm.With(wasm.Call, function) }
func open(op wasm.Opcode) wasm.Instruction  { return wasm.With(op, wasm.Void) }
func op(op wasm.Opcode) wasm.Instruction    { return wasm.Op(op) }

// endOf returns the position of the end that closes the construct opened at start.
func endOf(body code, start int) int {
	depth := 0
	for i := start; ; i++ {
		if body[i].Op.Opens() {
			depth++
		} else if body[i].Op == wasm.End {
			if depth--; depth == 0 {
				return i
			}
		}
	}
}

// indexOfOps returns where the opcodes first stand in a row, or -1.
func indexOfOps(body code, ops ...wasm.Opcode) int {
	for i := 0; i+len(ops) <= len(body); i++ {
		if slices.EqualFunc(body[i:i+len(ops)], ops, func(in wasm.Instruction, op wasm.Opcode) bool {
			return in.Op == op
		}) {
			return i
		}
	}
	return -1
}

// wrapCalls replaces a function's calls of callee. The wrapper is told how many came before.
func (r *rewriter) wrapCalls(caller, callee string, wrap func(nth int, original wasm.Instruction) code) error {
	f, err := r.function(caller)
	if err != nil {
		return err
	}
	var body code
	found := 0
	for _, in := range f.Body {
		if in.Op == wasm.Call && r.Functions[in.Value].Name == callee {
			body = append(body, wrap(found, in)...)
			found++
		} else {
			body = append(body, in)
		}
	}
	if found == 0 {
		return fmt.Errorf("%s does not call %s", caller, callee)
	}
	f.Body = body
	return nil
}

func (r *rewriter) addHelper(name string, t wasm.Type, body ...code) wasm.Instruction {
	return call(r.Add(&wasm.Function{Name: name, Type: r.TypeIndex(t), Body: slices.Concat(body...)}))
}

func words(count int) []wasm.ValueType { return bytes.Repeat([]byte{wasm.I32}, count) }

func parameters(count int) (gets code) {
	for i := range count {
		gets = append(gets, get(i))
	}
	return gets
}

// write lets a pass add functions with package asm.
func (r *rewriter) write(functions func(*asm.Module)) error {
	m := &asm.Module{Module: r.Module}
	functions(m)
	return m.Err()
}

// prepend puts code at the start of a function.
func (r *rewriter) prepend(name string, parts ...code) error {
	f, err := r.function(name)
	if err == nil {
		f.Body = slices.Concat(append(parts, f.Body)...)
	}
	return err
}
