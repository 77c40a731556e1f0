// Package compiler translates a hot function from QuickJS's bytecode to WebAssembly that shares the engine's memory.
// Package tier describes the engine's side, and docs/engine.md gives the whole picture.
//
// The translation is one pass over the instructions that have run, guided by what the stepper saw at each. It keeps the
// operand stack in its head (values.go), so most instructions become a few machine instructions on unboxed numbers and
// borrowed references. Whatever it assumes, it checks with a guard. A guard that fails leaves for the stepper, which
// starts again from the last checkpoint, where the frame in memory was complete. Nothing between a checkpoint and a
// guard has an effect, so leaving needs no code but a branch. That matters because wazero takes about a microsecond to
// compile each byte.
//
// A simple loop does part of its work beforehand (loops.go), and a short function without effects takes the place of
// its calls (leaves.go). Atoms, constants and caches lie in a table in the job's own memory.
//
// The input comes from the guest's memory and may be anything. Wrong input can make code that corrupts that memory,
// which the guest could do anyway, but every loop in the code pays fuel, and all that it can call is the engine's.
package compiler

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Function is what the compiler is told of a function.
type Function struct {
	Code []byte
	// Captured has an item for each argument and then for each local, which says whether a closure can change it.
	Captured      []bool
	ArgumentCount int
	// Feedback has [tier.FeedbackSize] bytes for each byte of Code. If it is nil, the compiler assumes nothing.
	Feedback []byte
	// Suspends is set for a generator, an async function or a module, whose frame lies on the heap.
	Suspends bool
	// Refuted holds the assumptions that earlier code has found to be wrong.
	Refuted map[Guess]bool
	// Leaf finds a function by the number that the feedback has for it. If it is nil, every call is made.
	Leaf func(number int) (Leaf, bool)
	// StackLimit is the address below which a call throws a RangeError.
	StackLimit uint32
}

// WritesArguments reports whether a parameter can be assigned to.
func (f Function) WritesArguments() bool {
	for in := bytecode.Decode(f.Code, 0); in.End != 0; in = bytecode.Decode(f.Code, in.End) {
		access, _ := in.Access()
		if in.Op == abi.OpMakeArgRef || access.Space == bytecode.Arguments && access.Action != bytecode.Get {
			return true
		}
	}
	return slices.Contains(f.Captured[:f.ArgumentCount], true)
}

// Entry is one entry of a program's data.
type Entry struct {
	Kind EntryKind
	// Operand is an atom, the index of a constant, or a [Guess].
	Operand uint32
	// Flags is the low half of tier.EntryKey, and Further is tier.EntryFurther.
	Flags   uint32
	Further uint16
}

// EntryKind says how an entry starts out.
type EntryKind int

// The kinds of entry.
const (
	// Cache is an empty cache for an atom.
	Cache EntryKind = iota
	// Text is the string of an atom.
	Text
	// Constant is a value from the function's pool.
	Constant
	// Assumption is zero until the code finds a guess to be wrong.
	Assumption
)

// ErrUnsupported is the error for a function that must stay in the interpreter.
var ErrUnsupported = errors.New("the function cannot be compiled")

type (
	expr        = asm.Expr
	instruction = bytecode.Instruction
)

type compiler struct {
	*asm.Func
	function Function
	engine   tier.Engine
	flow     flow

	helpers map[string]uint32
	entries []Entry
	shared  map[Entry]int

	// activation and data are parameters. The other three are the addresses of the variables of each space.
	activation, data           expr
	locals, arguments, closure expr
	// position is where to start, and this is the receiver.
	position, this expr
	// checkpoint is the variable that holds the position to leave for, once the pending one has been put there.
	checkpoint, pending expr
	// exit stores the checkpoint and returns. Leave only returns, after a helper has stored the position.
	exit, leave asm.Label

	// plans holds the simple loops by their offsets, and loop the one that is being written.
	plans map[int]*plan
	loop  *loop
	// isStale is set if a pass has found out something about a loop that it should have known before.
	isStale bool
	// assumption is one more than the offset of the entry that a failing guard must set, or zero.
	assumption int
	// levels counts the leaves that are being written. inlinedCount is how many of their instructions the function has
	// taken in, and inlinedBefore how many it had before the outermost.
	levels, inlinedCount, inlinedBefore int

	structure
	state
}

// Compile translates a function. The only error is [ErrUnsupported].
func Compile(function Function, engine tier.Engine) (Program, error) {
	c := &compiler{function: function, engine: engine, plans: map[int]*plan{}}
	if !c.analyze() {
		return Program{}, ErrUnsupported
	}
	m := c.module()
	for _, p := range c.plans {
		c.isStale = c.isStale || !p.hasEffects && len(p.steps) > 0
	}
	for c.isStale {
		m = c.module()
	}
	c.limitNativeStack()
	return NewProgram(m.Module, c.entries), nil
}

// module is one pass over the function.
func (c *compiler) module() *asm.Module {
	c.helpers, c.entries, c.shared = map[string]uint32{}, nil, map[Entry]int{}
	c.structure, c.state, c.pending, c.isStale = structure{}, state{}, expr{}, false
	c.inlinedCount = 0
	m := NewModule()
	c.Func = m.New("compiled", tier.CodeSignature)
	const usualPerInstruction = 16
	c.Function.Body = make([]wasm.Instruction, 0, usualPerInstruction*CountRun(c.function.Feedback))
	c.body()
	return m
}

func (c *compiler) localCount() int { return len(c.function.Captured) - c.function.ArgumentCount }

func (c *compiler) body() {
	p := c.Params
	c.activation, c.data, c.locals, c.arguments, c.closure = p[0], p[1], p[2], p[3], p[4]
	c.position, c.this, c.checkpoint = p[5], p[6], c.Var(wasm.I32)
	c.leave = c.Open(wasm.Block)
	c.exit = c.Open(wasm.Block)
	c.emitFunction()
	c.Close()
	c.Store(c.activation, tier.ActivationPosition, c.checkpoint)
	c.Close()
	c.Return(asm.Long(tier.Unfinished))
}

// startCall sets the locals to undefined. They still are if the call comes from the interpreter.
func (c *compiler) startCall() {
	const mostInline = 16
	if c.localCount() > mostInline {
		c.If(c.position.Is(tier.Fresh), func() { c.Do(c.helper(tier.StartCall, 0, c.activation)) })
		return
	}
	bits := c.Let(asm.Long(abi.ValueUndefined))
	for i := range c.localCount() {
		c.Store(c.locals, 8*i, bits)
	}
}

// limitNativeStack keeps a large function from overflowing wazero's stack, which a script could not catch, before the
// engine's own. A frame of the interpreter's size is always provided for. Larger frames share a little more room, and
// when that is taken, deeper calls run in the stepper.
func (c *compiler) limitNativeStack() {
	const providedFor, room, bytesPerLocal = 4 << 10, 4 << 20, 8
	frame := bytesPerLocal * len(c.Function.Locals)
	if frame <= providedFor {
		return
	}
	body, used := c.Function.Body, asm.Int(0).Load(abi.NativeStackUsed)
	c.Function.Body = nil
	c.If(used.Gt(asm.Int(room)), func() {
		c.If(c.position.Is(tier.Fresh), func() { c.Do(c.helper(tier.StartCall, 0, c.activation)) })
		c.Return(asm.Long(tier.Unfinished))
	})
	c.Store(asm.Int(0), abi.NativeStackUsed, used.Plus(frame))
	for _, in := range body {
		if in.Op == wasm.Return {
			c.Store(asm.Int(0), abi.NativeStackUsed, used.Plus(-frame))
		}
		c.Emit(in)
	}
}

// helper calls a function of the engine.
func (c *compiler) helper(name string, result wasm.ValueType, args ...expr) expr {
	if _, ok := c.helpers[name]; !ok {
		c.helpers[name] = Import(c.Module, name, result, args)
	}
	return c.CallIndex(c.helpers[name], args...)
}

// newEntry returns the offset of an entry that belongs to one instruction.
func (c *compiler) newEntry(entry Entry) int {
	c.entries = append(c.entries, entry)
	return tier.EntrySize * (len(c.entries) - 1)
}

// sharedEntry returns the offset of an entry that is only read.
func (c *compiler) sharedEntry(entry Entry) int {
	if _, ok := c.shared[entry]; !ok {
		c.shared[entry] = c.newEntry(entry)
	}
	return c.shared[entry]
}

// feedback returns what was seen at an offset. What has not been seen yet, because a call was still running, may be
// anything.
func (f Function) feedback(offset int) tier.Feedback {
	seen := tier.Feedback{Top: tier.Any, Second: tier.Any, Irregular: true, Missed: true, Detail: tier.Many}
	if f.Feedback != nil {
		seen = tier.ReadFeedback(f.Feedback, offset)
	}
	for _, kinds := range [...]*tier.Kinds{&seen.Second, &seen.Result, &seen.Old} {
		if *kinds == 0 {
			*kinds = tier.Any
		}
	}
	return seen
}

func (f Function) hasRun(offset int) bool { return f.feedback(offset).Top != 0 }
