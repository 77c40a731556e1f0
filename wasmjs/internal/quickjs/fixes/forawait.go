package fixes

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// QuickJS compiles `for await` with the exits of a plain `for of`: it does not await return(), and
// calls it even when the iterator has ended or failed. This pass teaches its compiler to emit the
// specification's AsyncIteratorClose, so that it applies to all code and no source is rewritten.
//
// Within a loop, the operand stack holds the iterator, its next method and a catch offset.

// forAwaitMark tells a `for await` from other loops. It stands in abi.StatementScope, which is otherwise -1 in a loop
// and is read only for `using`.
const forAwaitMark = -2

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

func (e emitter) ops(opcodes ...abi.Op) (emitted code) {
	for _, opcode := range opcodes {
		emitted = append(emitted, get(0), load(abi.ParserFunction), i32(int(opcode)), call(e.opcode))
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

func (e emitter) jump(opcode abi.Op, to label) code {
	return code{get(0), i32(int(opcode)), get(to), call(e.jumpTo), op(wasm.Drop)}
}

func (e emitter) place(l label) code { return code{get(0), get(l), call(e.mark)} }

// closeIterator takes an iterator off the stack, and awaits its return method if it has one.
func (e emitter) closeIterator() code {
	absent, end := e.newLabel(), e.newLabel()
	return slices.Concat(
		e.allot(absent, end),
		e.ops(abi.OpGetField2), code{get(0), i32(abi.AtomReturn), call(e.atom)},
		e.ops(abi.OpDup, abi.OpIsUndefinedOrNull), e.jump(abi.OpIfTrue, absent),
		e.ops(abi.OpCallMethod), code{get(0), load(abi.ParserFunction), i32(0), call(e.u16)},
		e.ops(abi.OpAwait, abi.OpCheckObject), e.jump(abi.OpGoto, end),
		e.place(absent), e.ops(abi.OpDrop),
		e.place(end), e.ops(abi.OpDrop),
	)
}

// after adds code that follows the emission of an opcode.
func (e emitter) after(opcode abi.Op, added ...code) error {
	at, err := e.emissionOf(opcode)
	if err == nil {
		e.f.Body = slices.Insert(e.f.Body, at+2, slices.Concat(added...)...)
	}
	return err
}

// before adds code that precedes the emission of an opcode.
func (e emitter) before(opcode abi.Op, added ...code) error {
	at, err := e.emissionOf(opcode)
	if err == nil {
		e.f.Body = slices.Insert(e.f.Body, at, slices.Concat(added...)...)
	}
	return err
}

func (e emitter) emissionOf(opcode abi.Op) (int, error) {
	for i, in := range e.f.Body[:len(e.f.Body)-1] {
		if next := e.f.Body[i+1]; in.Op == wasm.I32Const && in.Value == int64(opcode) && next.Op == wasm.Call &&
			next.Value == int64(e.opcode) {
			return i, nil
		}
	}
	return 0, errUnknownCompiler
}

// awaitIteratorClose fixes the loop itself: its end, its own break, and exceptions.
func (r *rewriter) awaitIteratorClose() error {
	e, err := r.emitterIn("js_parse_for_in_of")
	if err != nil {
		return err
	}
	const isAsync = 2 // The parameter.
	thrown, ignored, failed, fetched, more, end := e.newLabel(), e.newLabel(), e.newLabel(), e.newLabel(),
		e.newLabel(), e.newLabel()
	// The edits go from last to first, so that each search finds QuickJS's own emission and not an added one.
	return errors.Join(
		e.before(abi.OpIteratorClose,
			code{get(isAsync), open(wasm.If)},
			e.ops(abi.OpDrop, abi.OpDrop), e.closeIterator(), e.jump(abi.OpGoto, end),
			// The body's exception wins over any from return().
			e.place(thrown), e.ops(abi.OpRot3R), e.jump(abi.OpCatch, ignored),
			e.ops(abi.OpDup3, abi.OpDrop, abi.OpDrop), e.closeIterator(), e.ops(abi.OpDrop, abi.OpUndefined),
			e.place(ignored), e.ops(abi.OpDrop, abi.OpDrop, abi.OpDrop, abi.OpThrow),
			e.place(end), e.nothingToClose(),
			code{op(wasm.End)},
		),
		// An iterator that has ended is not closed.
		e.after(abi.OpIteratorGetValueDone,
			e.ops(abi.OpDup), e.jump(abi.OpIfFalse, more),
			e.ops(abi.OpDrop, abi.OpDrop, abi.OpDrop, abi.OpDrop, abi.OpDrop), e.jump(abi.OpGoto, end),
			e.place(more),
		),
		// Nor is one whose next() fails, which therefore runs under a catch of its own.
		e.before(abi.OpIteratorGetValueDone,
			e.ops(abi.OpCheckObject, abi.OpNipCatch, abi.OpNip, abi.OpNip), e.jump(abi.OpGoto, fetched),
			e.place(failed), e.ops(abi.OpNip, abi.OpNip, abi.OpNip, abi.OpThrow),
			e.place(fetched),
		),
		e.after(abi.OpDup3, e.ops(abi.OpDrop), e.jump(abi.OpCatch, failed), e.ops(abi.OpDup3)),
		e.after(abi.OpForAwaitOfStart,
			e.allot(thrown, ignored, failed, fetched, more, end),
			e.ops(abi.OpDrop), e.jump(abi.OpCatch, thrown),
			code{get(0), load(abi.ParserFunction), load(abi.DefinitionInnermost), i32(forAwaitMark),
				store(abi.StatementScope)},
		),
	)
}

// nothingToClose fills a loop's three slots so that the close which QuickJS emits next does nothing.
func (e emitter) nothingToClose() code {
	return e.ops(abi.OpUndefined, abi.OpUndefined, abi.OpUndefined)
}

// awaitOuterBreaks fixes a break or continue that passes through a loop on its way out.
func (r *rewriter) awaitOuterBreaks() error {
	e, err := r.emitterIn("emit_break")
	if err != nil {
		return err
	}
	return e.onLeaving(e.ops(abi.OpDrop, abi.OpDrop), e.closeIterator(), e.nothingToClose())
}

// awaitReturns fixes return, which has put its value in place of the catch offset. In an async
// generator QuickJS does await.
func (r *rewriter) awaitReturns() error {
	e, err := r.emitterIn("emit_return")
	if err != nil {
		return err
	}
	return e.onLeaving(
		code{get(0), load(abi.ParserFunction), load(abi.DefinitionFlags), i32(abi.DefinitionKind), op(wasm.I32And),
			i32(abi.DefinitionAsyncGenerator), op(wasm.I32Ne), open(wasm.If)},
		e.ops(abi.OpRot3R, abi.OpDrop), e.closeIterator(),
		e.ops(abi.OpUndefined, abi.OpSwap, abi.OpUndefined, abi.OpSwap),
		code{op(wasm.End)},
	)
}

// onLeaving adds code, for a `for await` alone, where the function has found that a statement has an iterator.
func (e emitter) onLeaving(added ...code) error {
	for at, in := range e.f.Body {
		if in.Op != wasm.I32Load8U || in.Value != abi.StatementFlags || e.f.Body[at-1].Op != wasm.LocalGet {
			continue
		}
		rest := e.f.Body[at+1 : min(at+6, len(e.f.Body))]
		test := indexOfOps(rest, wasm.I32Const, wasm.I32And, wasm.I32Eqz, wasm.BrIf)
		if test < 0 || rest[test].Value != abi.StatementHasIterator {
			continue
		}
		ifMarked := code{e.f.Body[at-1], load(abi.StatementScope), i32(forAwaitMark), op(wasm.I32Eq), open(wasm.If)}
		e.f.Body = slices.Insert(e.f.Body, at+test+5,
			slices.Concat(ifMarked, slices.Concat(added...), code{op(wasm.End)})...)
		return nil
	}
	return errUnknownCompiler
}
