// Package bytecode reads QuickJS's bytecode. It decodes instructions, and it finds out what V8 says about an error and
// QuickJS does not: which expression of a function failed. It does that by running the code up to the failure on a
// stack of expressions in place of values. Its input comes from the guest, and may be anything.
package bytecode

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// Kind says what an [Expression] is. The names are those of assets/node/internal/quickjs/messages/expressions.ts.
type Kind string

// The kinds of expression.
const (
	Other     Kind = "other"
	Local     Kind = "local"    // Index is the variable's.
	Argument  Kind = "argument" // Likewise.
	Captured  Kind = "captured" // Likewise.
	Global    Kind = "global"   // Index is the atom of its name.
	Text      Kind = "text"     // Index is an atom.
	Integer   Kind = "integer"  // Index is the number.
	Constant  Kind = "constant" // Index is in the function's pool.
	Keyword   Kind = "keyword"  // Source is its source.
	Member    Kind = "member"   // Index is the key's atom, unless Source is the key.
	Part      Kind = "part"     // A Member read for a call or by a pattern.
	Element   Kind = "element"
	Call      Kind = "call" // A method's first argument follows the callee.
	New       Kind = "new"
	Awaited   Kind = "awaited"
	Operation Kind = "operation" // Source is the operator.
	Optional  Kind = "optional"  // What stands before "?.".
	Choice    Kind = "choice"
	Array     Kind = "array"
	RegExp    Kind = "regexp"
	Item      Kind = "item" // What an iteration gave.

	// These matter only while following the code.
	handler     Kind = "handler"
	decided     Kind = "decided" // The left side of Source, where it settled the result.
	isNullish   Kind = "isNullish"
	isUndefined Kind = "isUndefined"
)

// Expression is source code as far as bytecode shows it. Expressions may share operands.
type Expression struct {
	Kind     Kind
	Source   string
	Index    uint32
	Operands []*Expression
}

func (e *Expression) isUndefined() bool { return e.Kind == Keyword && e.Source == "undefined" }

func compound(kind Kind, source string, operands ...*Expression) *Expression {
	return &Expression{Kind: kind, Source: source, Operands: operands}
}

// stack holds the expressions of the operand stack. Branches share their lower parts.
type stack struct {
	top   *Expression
	below *stack
	depth int
}

func (s *stack) push(expressions ...*Expression) *stack {
	for _, e := range expressions {
		s = &stack{e, s, s.depth + 1}
	}
	return s
}

// pop returns the topmost expressions, lowest first. There must be so many.
func (s *stack) pop(count int) ([]*Expression, *stack) {
	popped := make([]*Expression, count)
	for i := count - 1; i >= 0; i-- {
		popped[i], s = s.top, s.below
	}
	return popped, s
}

// maxWork bounds the time and memory that one function may take.
const maxWork = 200_000

// walk follows every path through a function once, the earliest code first, so that both arms of
// a branch have arrived before their join is read.
type walk struct {
	code []byte
	// entries has the stack at each target of a jump, and nil once that was followed.
	entries map[int]*stack
	waiting []int
	other   *Expression
	work    int
}

// find returns the instruction that covers a position, and the stack before it or nil.
func (w *walk) find(position int) (Instruction, *stack) {
	w.jump(0, &stack{top: w.other})
	for len(w.waiting) > 0 {
		at := w.waiting[0]
		s := w.entries[at]
		w.waiting, w.entries[at] = w.waiting[1:], nil
		for s != nil {
			in := Decode(w.code, at)
			if w.work += 1 + in.Pops + in.Pushes; in.End == 0 || in.Pops > s.depth || w.work > maxWork {
				return in, nil
			}
			if in.Start <= position && position < in.End {
				return in, s
			}
			s, at = w.step(in, s), in.End
			if _, joins := w.entries[at]; joins && s != nil {
				w.jump(at, s)
				break
			}
		}
	}
	return Instruction{}, nil
}

func (w *walk) jump(target int, s *stack) {
	switch earlier, known := w.entries[target]; {
	case !known:
		i, _ := slices.BinarySearch(w.waiting, target)
		w.work += len(w.waiting) / 64
		w.waiting, w.entries[target] = slices.Insert(w.waiting, i, target), s
	case earlier != nil && earlier.depth > 0 && earlier.top != s.top:
		w.entries[target] = earlier.below.push(joined(earlier.top, s.top))
	}
}

// joined is the value where two paths meet.
func joined(first, second *Expression) *Expression {
	switch {
	case first.Kind == decided && second.Kind == decided:
		return compound(decided, second.Source,
			compound(Operation, first.Source, first.Operands[0], second.Operands[0]))
	case first.Kind == decided:
		return compound(Operation, first.Source, first.Operands[0], second)
	case first.Kind == Optional:
		return compound(Operation, "??", first.Operands[0], second)
	case first.isUndefined(): // An optional chain was cut short.
		return second
	}
	return compound(Choice, "")
}

// step returns the stack after an instruction, or nil if the next is not reached from it.
func (w *walk) step(in Instruction, before *stack) *stack {
	operands, s := before.pop(in.Pops)
	switch in.Op {
	case abi.OpTailCall, abi.OpTailCallMethod, abi.OpReturn, abi.OpReturnUndef, abi.OpReturnAsync, abi.OpThrow,
		abi.OpThrowError, abi.OpRet:
		return nil
	case abi.OpGoto, abi.OpGoto8, abi.OpGoto16:
		w.jump(in.Target(), s)
		return nil
	case abi.OpIfFalse, abi.OpIfFalse8, abi.OpIfTrue, abi.OpIfTrue8:
		return w.branch(in, before.top, s)
	case abi.OpCatch:
		w.jump(in.Target(), s.push(w.other))
		return s.push(compound(handler, ""))
	case abi.OpGosub:
		w.jump(in.Target(), s.push(w.other))
		return s
	case abi.OpNipCatch:
		for s = before; s.depth > 0; s = s.below {
			if w.work++; s.top.Kind == handler {
				return s.below.push(before.top)
			}
		}
		return nil
	}
	// Five are the most that results looks at.
	for len(operands) < 5 {
		operands = append(operands, w.other)
	}
	results := w.results(in, operands)
	for i := range in.Pushes {
		if i < len(results) {
			s = s.push(results[i])
		} else {
			s = s.push(w.other)
		}
	}
	return s
}

func (w *walk) branch(in Instruction, condition *Expression, s *stack) *stack {
	taken, whenTrue := s, in.Op == abi.OpIfTrue || in.Op == abi.OpIfTrue8
	switch {
	case s.depth == 0:
	case condition == s.top && whenTrue:
		taken = s.below.push(compound(decided, "||", s.top))
	case condition == s.top:
		taken = s.below.push(compound(decided, "&&", s.top))
	case condition.Kind == isNullish && condition.Operands[0] == s.top && !whenTrue:
		taken = s.below.push(compound(Optional, "", s.top))
	case condition.Kind == isUndefined && condition.Operands[0].isUndefined() && whenTrue:
		s = nil // A pattern's initial value is compiled as the default for a constant undefined.
	}
	w.jump(in.Target(), taken)
	return s
}

// results returns the first of the expressions that an instruction pushes.
func (w *walk) results(in Instruction, operands []*Expression) []*Expression {
	first, second := operands[0], operands[1]
	switch op := in.Op; {
	case op >= abi.OpNip && op <= abi.OpRot5L:
		var results []*Expression
		for _, letter := range Shuffled(op) {
			results = append(results, operands[letter-'a'])
		}
		return results
	case op == abi.OpToPropkey, op == abi.OpToPropkey2, op == abi.OpToObject, op == abi.OpCheckBrand:
		return operands
	case op == abi.OpGetField2:
		return []*Expression{first, {Kind: Part, Index: in.Index(), Operands: operands[:1]}}
	case op == abi.OpGetArrayEl2:
		return []*Expression{first, compound(Element, "", first, second)}
	case op == abi.OpGetLoc0Loc1:
		return []*Expression{{Kind: Local}, {Kind: Local, Index: 1}}
	case op == abi.OpForOfStart, op == abi.OpForAwaitOfStart:
		return []*Expression{w.other, w.other, compound(handler, "")}
	case op == abi.OpForOfNext:
		return append(operands[:3], compound(Item, ""))
	}
	if e := leaf(in); e != nil {
		return []*Expression{e}
	}
	if e := combined(in, operands); e != nil {
		return []*Expression{e}
	}
	return nil
}

// leaf returns the variable or literal that an instruction pushes, or nil. Assignments count too,
// since the compiler fuses one with a read of the same variable that follows it.
func leaf(in Instruction) *Expression {
	indexed := func(kind Kind) *Expression { return &Expression{Kind: kind, Index: in.Index()} }
	if access, ok := in.Access(); ok {
		return &Expression{Kind: [...]Kind{Local, Argument, Captured}[access.Space], Index: uint32(access.Index)}
	}
	if in.Op >= abi.OpPushMinus1 && in.Op <= abi.OpPush7 {
		return &Expression{Kind: Integer, Index: uint32(in.Op-abi.OpPushMinus1) - 1}
	}
	switch in.Op {
	case abi.OpGetVar, abi.OpGetVarUndef:
		return indexed(Global)
	case abi.OpPushAtomValue:
		return indexed(Text)
	case abi.OpPushConst, abi.OpPushConst8:
		return indexed(Constant)
	case abi.OpPushI8, abi.OpPushI16, abi.OpPushI32:
		return &Expression{Kind: Integer, Index: uint32(in.Operand)}
	case abi.OpUndefined, abi.OpNull, abi.OpPushThis, abi.OpPushFalse, abi.OpPushTrue, abi.OpObject:
		return compound(Keyword, [...]string{"undefined", "null", "this", "false", "true", "{}"}[in.Op-abi.OpUndefined])
	case abi.OpPushEmptyString:
		return compound(Keyword, `""`)
	}
	return nil
}

// combined returns what an instruction makes of its operands, or nil.
func combined(in Instruction, operands []*Expression) *Expression {
	first, second := operands[0], operands[1]
	switch op := in.Op; {
	case op == abi.OpStrictEq && second.isUndefined(), op == abi.OpIsUndefined:
		return compound(isUndefined, "", first)
	case op >= abi.OpMul && op <= abi.OpStrictNeq:
		return compound(Operation, binaryOperator(op), first, second)
	case op == abi.OpCall, op >= abi.OpCall0 && op <= abi.OpCall3, op == abi.OpApply && in.Operand != applyConstructs:
		return compound(Call, "", first)
	}
	switch in.Op {
	case abi.OpCallMethod:
		return compound(Call, "", second, operands[2])
	case abi.OpCallConstructor:
		return compound(New, "", first)
	case abi.OpGetField:
		return &Expression{Kind: Member, Index: in.Index(), Operands: operands[:1]}
	case abi.OpGetLength:
		return compound(Member, "length", first)
	case abi.OpGetArrayEl, abi.OpGetPrivateField:
		return compound(Element, "", first, second)
	case abi.OpArrayFrom:
		return compound(Array, "", operands[:in.Pops]...)
	case abi.OpRegexp:
		return compound(RegExp, "", first)
	case abi.OpAwait:
		return compound(Awaited, "")
	case abi.OpIsUndefinedOrNull:
		return compound(isNullish, "", first)
	case abi.OpNeg, abi.OpPlus:
		return compound(Operation, "-+"[in.Op-abi.OpNeg:][:1], first)
	case abi.OpNot, abi.OpLnot, abi.OpTypeof:
		return compound(Operation, [...]string{"~", "!", "typeof "}[in.Op-abi.OpNot], first)
	}
	return nil
}
