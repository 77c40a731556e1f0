package bytecode

import (
	"bytes"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// Step is what a function was doing when it failed.
type Step struct {
	// Action is one of those in assets/node/internal/quickjs/messages/expressions.ts, or "" if unknown.
	Action   string
	Operands []Operand
}

// Operand is an input of a [Step].
type Operand struct {
	*Expression
	// Slot is its place in the frame's operand stack, or -1.
	Slot int
	// Released is set where a failing instruction may have freed the value in that slot.
	Released bool
}

// Finder remembers its last answer, for a loop that fails at one place. The zero Finder is ready.
type Finder struct {
	code     []byte
	position int
	step     Step
}

// MaxCode is the size of the largest function that is worth giving to [Finder.Find].
const MaxCode = 1 << 20

// Find describes the instruction that covers a position in a function's code, and says how much
// work that took.
func (f *Finder) Find(code []byte, position int) (step Step, work int) {
	work = len(code) / 256
	if position != f.position || !bytes.Equal(code, f.code) {
		w := walk{code: code, entries: map[int]*stack{}, other: &Expression{Kind: Other}}
		f.code, f.position, f.step = append(f.code[:0], code...), position, Step{}
		if in, s := w.find(position); s != nil {
			f.step = w.describe(in, s)
		}
		work += w.work
	}
	return f.step, work
}

// applyConstructs is the operand of abi.OpApply that stands for new.
const applyConstructs = 1

func (w *walk) describe(in Instruction, s *stack) Step {
	expressions, below := s.pop(in.Pops)
	step := func(action string, picks ...int) Step {
		step := Step{Action: action}
		for _, i := range picks {
			if i < len(expressions) {
				step.Operands = append(step.Operands, Operand{Expression: expressions[i], Slot: below.depth + i})
			}
		}
		return step
	}
	released := func(step Step) Step {
		for i := range step.Operands {
			step.Operands[i].Released = true
		}
		return step
	}
	withKey := func(step Step, key *Expression) Step {
		step.Operands = append(step.Operands, Operand{Expression: key, Slot: -1})
		return step
	}
	atom := &Expression{Kind: Text, Index: in.Index()}
	switch op := in.Op; {
	case op == abi.OpCall, op == abi.OpTailCall, op >= abi.OpCall0 && op <= abi.OpCall3:
		return step("call", 0)
	case op == abi.OpCallMethod, op == abi.OpTailCallMethod:
		return step("call", 1, 0)
	case op == abi.OpCallConstructor, op == abi.OpApply && in.Operand == applyConstructs:
		return step("construct", 0)
	case op == abi.OpApply:
		return step("call", 0, 1)
	case op == abi.OpEval:
		return step("eval", 1)
	case op == abi.OpGetField, op == abi.OpGetField2:
		return withKey(step("get", 0), atom)
	case op == abi.OpGetArrayEl, op == abi.OpGetArrayEl2, op == abi.OpGetPrivateField, op == abi.OpToPropkey2:
		return released(step("get", 0, 1))
	case op == abi.OpPutField:
		return withKey(released(step("set", 0)), atom)
	case op == abi.OpPutArrayEl:
		return released(step("set", 0, 1, 2))
	case op == abi.OpPutPrivateField:
		return released(step("set", 0, 2))
	case op == abi.OpPutVar:
		return withKey(step("setGlobal"), atom)
	case op == abi.OpCheckBrand:
		return step("usePrivate", 0, 1)
	case op == abi.OpDelete:
		return step("delete", 0, 1)
	case op == abi.OpIn:
		return step("in", 1, 0)
	case op == abi.OpPrivateIn:
		return step("in", 0, 1)
	case op == abi.OpInstanceof:
		return step("instanceof", 1)
	case op == abi.OpDefineClass, op == abi.OpDefineClassComputed:
		return released(step("extend", int(op-abi.OpDefineClass)))
	case op >= abi.OpMul && op <= abi.OpPow, op == abi.OpAddLoc:
		return step("compute")
	case op == abi.OpForAwaitOfStart:
		return step("loopAsync", 0)
	case op == abi.OpForOfStart:
		return step(w.useOfIterator(in), 0)
	case op == abi.OpAppend:
		return step(w.useOfSpread(in), 2)
	case op == abi.OpToObject:
		action, key := w.firstOfPattern(in)
		return withKey(step(action, 0), key)
	}
	return Step{}
}

func (w *walk) useOfIterator(start Instruction) string {
	switch Decode(w.code, start.End).Op {
	case abi.OpGoto, abi.OpGoto8, abi.OpGoto16:
		return "loop"
	case abi.OpDrop:
		return "delegate"
	}
	return "unpack"
}

// useOfSpread tells the last argument of a call by the call that follows it at once.
func (w *walk) useOfSpread(in Instruction) string {
	for range 4 {
		in = Decode(w.code, in.End)
		if in.Op == abi.OpApply {
			return "spreadArguments"
		}
		if in.Op != abi.OpUndefined && (in.Op < abi.OpDrop || in.Op > abi.OpRot5L) {
			break
		}
	}
	return "spread"
}

// firstOfPattern finds the first key of an object pattern. One with a default counts as a plain read.
func (w *walk) firstOfPattern(in Instruction) (action string, key *Expression) {
	for range 12 {
		switch in = Decode(w.code, in.End); in.Op {
		case abi.OpGetField, abi.OpGetField2, abi.OpGetLength:
			key = &Expression{Kind: Text, Index: in.Index()}
			if in.Op == abi.OpGetLength {
				key = compound(Keyword, "length")
			}
			if next := Decode(w.code, in.End); next.Op == abi.OpToObject || next.Op == abi.OpDup &&
				w.testsForUndefined(next.End) {
				return "get", key
			}
			return "destructure", key
		case 0, abi.OpDrop, abi.OpGetArrayEl, abi.OpGetArrayEl2, abi.OpCopyDataProperties, abi.OpToPropkey,
			abi.OpToPropkey2:
			return "destructure", w.other
		}
	}
	return "destructure", w.other
}

func (w *walk) testsForUndefined(at int) bool {
	op := Decode(w.code, at).Op
	return op == abi.OpIsUndefined || op == abi.OpUndefined
}
