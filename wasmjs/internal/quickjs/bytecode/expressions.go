// Package bytecode finds out what V8 says about an error and QuickJS does not: which expression of
// a function failed, and where a JSON text goes wrong. Its inputs come from the guest, and may be anything.
package bytecode

import "slices"

// Kind says what an [Expression] is. The names are those of assets/node/internal/wording/expressions.ts.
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
	Keyword   Kind = "keyword"  // Word is its source.
	Member    Kind = "member"   // Index is the key's atom, unless Word is the key.
	Part      Kind = "part"     // A Member read for a call or by a pattern.
	Element   Kind = "element"
	Call      Kind = "call" // A method's first argument follows the callee.
	New       Kind = "new"
	Awaited   Kind = "awaited"
	Operation Kind = "operation" // Word is the operator.
	Optional  Kind = "optional"  // What stands before "?.".
	Choice    Kind = "choice"
	Array     Kind = "array"
	RegExp    Kind = "regexp"
	Item      Kind = "item" // What an iteration gave.

	// These matter only while following the code.
	handler     Kind = "handler"
	decided     Kind = "decided" // The left side of Word, where it settled the result.
	isNullish   Kind = "isNullish"
	isUndefined Kind = "isUndefined"
)

// Expression is source code as far as bytecode shows it. Expressions may share operands.
type Expression struct {
	Kind     Kind
	Word     string
	Index    uint32
	Operands []*Expression
}

func (e *Expression) isUndefined() bool { return e.Kind == Keyword && e.Word == "undefined" }

func compound(kind Kind, word string, operands ...*Expression) *Expression {
	return &Expression{Kind: kind, Word: word, Operands: operands}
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
	function
	// entries has the stack at each target of a jump, and nil once that was followed.
	entries map[int]*stack
	waiting []int
	other   *Expression
	work    int
}

// find returns the instruction that covers a position, and the stack before it or nil.
func (w *walk) find(position int) (instruction, *stack) {
	w.jump(0, &stack{top: w.other})
	for len(w.waiting) > 0 {
		at := w.waiting[0]
		s := w.entries[at]
		w.waiting, w.entries[at] = w.waiting[1:], nil
		for s != nil {
			in := w.at(at)
			if w.work += 1 + in.pops + in.pushes; in.end == 0 || in.pops > s.depth || w.work > maxWork {
				return in, nil
			}
			if in.start <= position && position < in.end {
				return in, s
			}
			s, at = w.step(in, s), in.end
			if _, joins := w.entries[at]; joins && s != nil {
				w.jump(at, s)
				break
			}
		}
	}
	return instruction{}, nil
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
		return compound(decided, second.Word, compound(Operation, first.Word, first.Operands[0], second.Operands[0]))
	case first.Kind == decided:
		return compound(Operation, first.Word, first.Operands[0], second)
	case first.Kind == Optional:
		return compound(Operation, "??", first.Operands[0], second)
	case first.isUndefined(): // An optional chain was cut short.
		return second
	}
	return compound(Choice, "")
}

// step returns the stack after an instruction, or nil if the next is not reached from it.
func (w *walk) step(in instruction, before *stack) *stack {
	operands, s := before.pop(in.pops)
	switch in.op {
	case opTailCall, opTailCallMethod, opReturn, opReturnUndefined, opReturnAsync, opThrow, opThrowError, opLeaveFinally:
		return nil
	case opGoto, opGoto8, opGoto16:
		w.jump(in.target(), s)
		return nil
	case opIfFalse, opIfFalse8, opIfTrue, opIfTrue8:
		return w.branch(in, before.top, s)
	case opCatch:
		w.jump(in.target(), s.push(w.other))
		return s.push(compound(handler, ""))
	case opEnterFinally:
		w.jump(in.target(), s.push(w.other))
		return s
	case opLeaveCatch:
		for s = before; s.depth > 0; s = s.below {
			if w.work++; s.top.Kind == handler {
				return s.below.push(before.top)
			}
		}
		return nil
	}
	// Five are the most that results looks at, whatever the guest has made of the engine's table.
	for len(operands) < 5 {
		operands = append(operands, w.other)
	}
	results := w.results(in, operands)
	for i := range in.pushes {
		if i < len(results) {
			s = s.push(results[i])
		} else {
			s = s.push(w.other)
		}
	}
	return s
}

func (w *walk) branch(in instruction, condition *Expression, s *stack) *stack {
	taken, whenTrue := s, in.op == opIfTrue || in.op == opIfTrue8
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
	w.jump(in.target(), taken)
	return s
}

// results returns the first of the expressions that an instruction pushes.
func (w *walk) results(in instruction, operands []*Expression) []*Expression {
	first, second := operands[0], operands[1]
	switch op := in.op; {
	case op >= opNip && op <= opLastShuffle:
		var results []*Expression
		for _, letter := range shuffled(op) {
			results = append(results, operands[letter-'a'])
		}
		return results
	case op == opToKey, op == opToKeyOfObject, op == opToObject, op == opCheckBrand:
		return operands
	case op == opGetFieldKeeping:
		return []*Expression{first, {Kind: Part, Index: in.index(), Operands: operands[:1]}}
	case op == opGetIndexKeeping:
		return []*Expression{first, compound(Element, "", first, second)}
	case op == opGetTwoLocals:
		return []*Expression{{Kind: Local}, {Kind: Local, Index: 1}}
	case op == opForOf, op == opForAwait:
		return []*Expression{w.other, w.other, compound(handler, "")}
	case op == opForOfNext:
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
func leaf(in instruction) *Expression {
	variables := [...]Kind{Local, Argument, Captured}
	indexed := func(kind Kind) *Expression { return &Expression{Kind: kind, Index: in.index()} }
	switch op := in.op; {
	case op >= opGetLocal && op <= opSetCaptured:
		return indexed(variables[(op-opGetLocal)/3])
	case op >= opGetLocal0 && op <= opSetCaptured3:
		return &Expression{Kind: variables[(op-opGetLocal0)/12], Index: uint32(op-opGetLocal0) % 4}
	case op >= opPushMinusOne && op <= opPushSeven:
		return &Expression{Kind: Integer, Index: uint32(op-opPushMinusOne) - 1}
	}
	switch in.op {
	case opGetLocalChecked, opGetLocal8, opSetLocal8:
		return indexed(Local)
	case opGetCapturedCheck:
		return indexed(Captured)
	case opGetGlobal, opGetGlobalIfAny:
		return indexed(Global)
	case opPushAtom:
		return indexed(Text)
	case opPushConstant, opPushConstant8:
		return indexed(Constant)
	case opPushInt8, opPushInt16, opPushInt32:
		return &Expression{Kind: Integer, Index: uint32(in.operand)}
	case opUndefined, opNull, opPushThis, opFalse, opTrue, opObject:
		return compound(Keyword, [...]string{"undefined", "null", "this", "false", "true", "{}"}[in.op-opUndefined])
	case opPushEmptyString:
		return compound(Keyword, `""`)
	}
	return nil
}

// combined returns what an instruction makes of its operands, or nil.
func combined(in instruction, operands []*Expression) *Expression {
	first, second := operands[0], operands[1]
	switch op := in.op; {
	case op == opStrictEqual && second.isUndefined(), op == opIsUndefined:
		return compound(isUndefined, "", first)
	case op >= opMultiply && op <= opStrictUnequal:
		return compound(Operation, binaryOperator(op), first, second)
	case op == opCall, op >= opCall0 && op <= opCall3, op == opApply && in.operand != applyConstructs:
		return compound(Call, "", first)
	}
	switch in.op {
	case opCallMethod:
		return compound(Call, "", second, operands[2])
	case opConstruct:
		return compound(New, "", first)
	case opGetField:
		return &Expression{Kind: Member, Index: in.index(), Operands: operands[:1]}
	case opGetLength:
		return compound(Member, "length", first)
	case opGetIndex, opGetPrivate:
		return compound(Element, "", first, second)
	case opArrayFrom:
		return compound(Array, "", operands[:in.pops]...)
	case opRegExp:
		return compound(RegExp, "", first)
	case opAwait:
		return compound(Awaited, "")
	case opIsNullish:
		return compound(isNullish, "", first)
	case opNegate, opPlus:
		return compound(Operation, "-+"[in.op-opNegate:][:1], first)
	case opComplement, opNot, opTypeOf:
		return compound(Operation, [...]string{"~", "!", "typeof "}[in.op-opComplement], first)
	}
	return nil
}
