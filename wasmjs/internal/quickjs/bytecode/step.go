package bytecode

import "bytes"

// Step is what a function was doing when it failed.
type Step struct {
	// Action is one of those in assets/node/internal/wording/expressions.ts, or "" if unknown.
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
// work that took. The table is the engine's, of [TableSize] bytes.
func (f *Finder) Find(code, table []byte, position int) (step Step, work int) {
	work = len(code) / 256
	if position != f.position || !bytes.Equal(code, f.code) {
		w := walk{function: function{code, table}, entries: map[int]*stack{}, other: &Expression{Kind: Other}}
		f.code, f.position, f.step = append(f.code[:0], code...), position, Step{}
		if in, s := w.find(position); s != nil {
			f.step = w.describe(in, s)
		}
		work += w.work
	}
	return f.step, work
}

// applyConstructs is the operand of opApply that stands for new.
const applyConstructs = 1

func (w *walk) describe(in instruction, s *stack) Step {
	expressions, below := s.pop(in.pops)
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
	atom := &Expression{Kind: Text, Index: in.index()}
	switch op := in.op; {
	case op == opCall, op == opTailCall, op >= opCall0 && op <= opCall3:
		return step("call", 0)
	case op == opCallMethod, op == opTailCallMethod:
		return step("call", 1, 0)
	case op == opConstruct, op == opApply && in.operand == applyConstructs:
		return step("construct", 0)
	case op == opApply:
		return step("call", 0, 1)
	case op == opEval:
		return step("eval", 1)
	case op == opGetField, op == opGetFieldKeeping:
		return withKey(step("get", 0), atom)
	case op == opGetIndex, op == opGetIndexKeeping, op == opGetPrivate, op == opToKeyOfObject:
		return released(step("get", 0, 1))
	case op == opPutField:
		return withKey(released(step("set", 0)), atom)
	case op == opPutIndex:
		return released(step("set", 0, 1, 2))
	case op == opPutPrivate:
		return released(step("set", 0, 2))
	case op == opPutGlobal:
		return withKey(step("setGlobal"), atom)
	case op == opCheckBrand:
		return step("usePrivate", 0, 1)
	case op == opDelete:
		return step("delete", 0, 1)
	case op == opIn:
		return step("in", 1, 0)
	case op == opPrivateIn:
		return step("in", 0, 1)
	case op == opInstanceOf:
		return step("instanceof", 1)
	case op == opDefineClass, op == opDefineNamedClass:
		return released(step("extend", int(op-opDefineClass)))
	case op >= opMultiply && op <= opPower, op == opAddToLocal:
		return step("compute")
	case op == opForAwait:
		return step("loopAsync", 0)
	case op == opForOf:
		return step(w.useOfIterator(in), 0)
	case op == opAppend:
		return step(w.useOfSpread(in), 2)
	case op == opToObject:
		action, key := w.firstOfPattern(in)
		return withKey(step(action, 0), key)
	}
	return Step{}
}

func (w *walk) useOfIterator(start instruction) string {
	switch w.at(start.end).op {
	case opGoto, opGoto8, opGoto16:
		return "loop"
	case opDrop:
		return "delegate"
	}
	return "unpack"
}

// useOfSpread tells the last argument of a call by the call that follows it at once.
func (w *walk) useOfSpread(in instruction) string {
	for range 4 {
		in = w.at(in.end)
		if in.op == opApply {
			return "spreadArguments"
		}
		if in.op != opUndefined && (in.op < opDrop || in.op > opLastShuffle) {
			break
		}
	}
	return "spread"
}

// firstOfPattern finds the first key of an object pattern. One with a default counts as a plain read.
func (w *walk) firstOfPattern(in instruction) (action string, key *Expression) {
	for range 12 {
		switch in = w.at(in.end); in.op {
		case opGetField, opGetFieldKeeping, opGetLength:
			key = &Expression{Kind: Text, Index: in.index()}
			if in.op == opGetLength {
				key = compound(Keyword, "length")
			}
			if next := w.at(in.end); next.op == opToObject || next.op == opDup && w.testsForUndefined(next.end) {
				return "get", key
			}
			return "destructure", key
		case 0, opDrop, opGetIndex, opGetIndexKeeping, opCopyProperties, opToKey, opToKeyOfObject:
			return "destructure", w.other
		}
	}
	return "destructure", w.other
}

func (w *walk) testsForUndefined(at int) bool {
	op := w.at(at).op
	return op == opIsUndefined || op == opUndefined
}
