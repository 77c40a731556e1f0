package fixes

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// QuickJS compiles `for await` with the exits of a plain `for of`: it does not await return(), and
// calls it even when the iterator has ended or failed. This pass teaches its compiler to emit the
// specification's AsyncIteratorClose, so that every kind of code is served and no source is touched.
//
// Within a loop, the operand stack holds the iterator, its next method and a catch offset.

// bytecode is one of QuickJS's opcodes.
type bytecode int

const (
	opUndefined       bytecode = 6
	opDrop            bytecode = 14
	opNip             bytecode = 15
	opDup             bytecode = 17
	opDup3            bytecode = 20
	opSwap            bytecode = 27
	opRotateRight     bytecode = 30
	opCallMethod      bytecode = 36
	opThrow           bytecode = 48
	opGetMethod       bytecode = 65
	opIfFalse         bytecode = 104
	opIfTrue          bytecode = 105
	opGoto            bytecode = 106
	opCatch           bytecode = 107
	opNipCatch        bytecode = 110
	opCheckObject     bytecode = 111
	opForAwaitStart   bytecode = 127
	opGetValueAndDone bytecode = 130
	opIteratorClose   bytecode = 131
	opAwait           bytecode = 138
	opIsNullish       bytecode = 175
	opLeaveScope      bytecode = 186
)

// Fields of the parser, of the function being compiled, and of a statement that `break` can leave.
const (
	parserFunction = 84

	functionFlags     = 36
	functionInnermost = 280
	kindMask          = 0xff << 21
	asyncGenerator    = 3 << 21

	statementFlags = 28
	hasIterator    = 1
	// statementScope is -1 in a loop, and is read only for `using`. It is given the mark instead.
	statementScope = 32
	forAwaitMark   = -2
)

var errUnknownCompiler = errors.New("the bytecode compiler does not have the expected shape")

// emitter writes code that makes QuickJS emit bytecode, for a function whose first parameter is the parser.
type emitter struct {
	*rewriter
	f                                          *wasm.Function
	opcode, u16, atom, jumpTo, mark, makeLabel uint32
}

func (r *rewriter) emitterIn(name string) (e emitter, err error) {
	e.rewriter = r
	for callee, index := range map[string]*uint32{
		"emit_op": &e.opcode, "emit_u16": &e.u16, "emit_atom": &e.atom,
		"emit_goto": &e.jumpTo, "emit_label": &e.mark, "new_label": &e.makeLabel,
	} {
		if *index, err = r.Find(callee); err != nil {
			return e, err
		}
	}
	e.f, err = r.function(name)
	return e, err
}

func (e emitter) ops(opcodes ...bytecode) (emitted code) {
	for _, opcode := range opcodes {
		emitted = append(emitted, get(0), load(parserFunction), i32(opcode), call(e.opcode))
	}
	return emitted
}

// label is a local that holds the number of a label in the bytecode.
type label int64

func (e emitter) newLabel() label { return label(e.AddLocal(e.f, wasm.I32)) }

func (e emitter) allot(labels ...label) (emitted code) {
	for _, l := range labels {
		emitted = append(emitted, get(0), call(e.makeLabel), set(l))
	}
	return emitted
}

func (e emitter) jump(opcode bytecode, to label) code {
	return code{get(0), i32(opcode), get(to), call(e.jumpTo), op(wasm.Drop)}
}

func (e emitter) place(l label) code { return code{get(0), get(l), call(e.mark)} }

// closeIterator takes an iterator off the stack, and awaits its return method if it has one.
func (e emitter) closeIterator() code {
	const atomReturn = 6
	absent, end := e.newLabel(), e.newLabel()
	return slices.Concat(
		e.allot(absent, end),
		e.ops(opGetMethod), code{get(0), i32(atomReturn), call(e.atom)},
		e.ops(opDup, opIsNullish), e.jump(opIfTrue, absent),
		e.ops(opCallMethod), code{get(0), load(parserFunction), i32(0), call(e.u16)},
		e.ops(opAwait, opCheckObject), e.jump(opGoto, end),
		e.place(absent), e.ops(opDrop),
		e.place(end), e.ops(opDrop),
	)
}

// after adds code that follows the emission of an opcode.
func (e emitter) after(opcode bytecode, added ...code) error {
	at, err := e.emissionOf(opcode)
	if err == nil {
		e.f.Body = slices.Insert(e.f.Body, at+2, slices.Concat(added...)...)
	}
	return err
}

// before adds code that precedes the emission of an opcode.
func (e emitter) before(opcode bytecode, added ...code) error {
	at, err := e.emissionOf(opcode)
	if err == nil {
		e.f.Body = slices.Insert(e.f.Body, at, slices.Concat(added...)...)
	}
	return err
}

func (e emitter) emissionOf(opcode bytecode) (int, error) {
	for i, in := range e.f.Body[:len(e.f.Body)-1] {
		if next := e.f.Body[i+1]; in.Op == wasm.I32Const && in.Value == int64(opcode) && next.Op == wasm.Call && next.Value == int64(e.opcode) {
			return i, nil
		}
	}
	return 0, errUnknownCompiler
}

// awaitIteratorClose mends the loop itself: its end, its own break, and exceptions.
func (r *rewriter) awaitIteratorClose() error {
	e, err := r.emitterIn("js_parse_for_in_of")
	if err != nil {
		return err
	}
	const isAsync = 2 // The parameter.
	thrown, ignored, failed, fetched, more, end := e.newLabel(), e.newLabel(), e.newLabel(), e.newLabel(), e.newLabel(), e.newLabel()
	// Later places come first, so that each search finds QuickJS's own emission and not an added one.
	return errors.Join(
		e.before(opIteratorClose,
			code{get(isAsync), open(wasm.If)},
			e.ops(opDrop, opDrop), e.closeIterator(), e.jump(opGoto, end),
			// The body's exception wins over any from return().
			e.place(thrown), e.ops(opRotateRight), e.jump(opCatch, ignored),
			e.ops(opDup3, opDrop, opDrop), e.closeIterator(), e.ops(opDrop, opUndefined),
			e.place(ignored), e.ops(opDrop, opDrop, opDrop, opThrow),
			e.place(end), e.nothingToClose(),
			code{op(wasm.End)},
		),
		// An iterator that has ended is not closed.
		e.after(opGetValueAndDone,
			e.ops(opDup), e.jump(opIfFalse, more),
			e.ops(opDrop, opDrop, opDrop, opDrop, opDrop), e.jump(opGoto, end),
			e.place(more),
		),
		// Nor is one whose next() fails, which therefore runs under a catch of its own.
		e.before(opGetValueAndDone,
			e.ops(opCheckObject, opNipCatch, opNip, opNip), e.jump(opGoto, fetched),
			e.place(failed), e.ops(opNip, opNip, opNip, opThrow),
			e.place(fetched),
		),
		e.after(opDup3, e.ops(opDrop), e.jump(opCatch, failed), e.ops(opDup3)),
		e.after(opForAwaitStart,
			e.allot(thrown, ignored, failed, fetched, more, end),
			e.ops(opDrop), e.jump(opCatch, thrown),
			code{get(0), load(parserFunction), load(functionInnermost), i32(forAwaitMark), store(statementScope)},
		),
	)
}

// nothingToClose fills a loop's three slots so that the close which QuickJS emits next does nothing.
func (e emitter) nothingToClose() code { return e.ops(opUndefined, opUndefined, opUndefined) }

// awaitOuterBreaks mends a break or continue that passes through a loop on its way out.
func (r *rewriter) awaitOuterBreaks() error {
	e, err := r.emitterIn("emit_break")
	if err != nil {
		return err
	}
	return e.onLeaving(e.ops(opDrop, opDrop), e.closeIterator(), e.nothingToClose())
}

// awaitReturns mends return, which has put its value in place of the catch offset. In an async
// generator QuickJS does await.
func (r *rewriter) awaitReturns() error {
	e, err := r.emitterIn("emit_return")
	if err != nil {
		return err
	}
	return e.onLeaving(
		code{get(0), load(parserFunction), load(functionFlags), i32(kindMask), op(wasm.I32And), i32(asyncGenerator), op(wasm.I32Ne), open(wasm.If)},
		e.ops(opRotateRight, opDrop), e.closeIterator(), e.ops(opUndefined, opSwap, opUndefined, opSwap),
		code{op(wasm.End)},
	)
}

// onLeaving adds code, for a `for await` alone, where the function has found that a statement has an iterator.
func (e emitter) onLeaving(added ...code) error {
	for at, in := range e.f.Body {
		if in.Op != wasm.I32Load8U || in.Value != statementFlags || e.f.Body[at-1].Op != wasm.LocalGet {
			continue
		}
		rest := e.f.Body[at+1 : min(at+6, len(e.f.Body))]
		test := indexOfOps(rest, wasm.I32Const, wasm.I32And, wasm.I32Eqz, wasm.BrIf)
		if test < 0 || rest[test].Value != hasIterator {
			continue
		}
		ifMarked := code{e.f.Body[at-1], load(statementScope), i32(forAwaitMark), op(wasm.I32Eq), open(wasm.If)}
		e.f.Body = slices.Insert(e.f.Body, at+test+5, slices.Concat(ifMarked, slices.Concat(added...), code{op(wasm.End)})...)
		return nil
	}
	return errUnknownCompiler
}
