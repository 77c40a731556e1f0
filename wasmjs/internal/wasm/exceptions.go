package wasm

import (
	"slices"
	"strconv"
)

// Decoding rewrites exception handling, in its legacy form and its standard one, into code that has none. So no later
// pass meets it, and the runtime validates and runs an ordinary module.
//
// An exception is an external reference to whatever JavaScript would catch, and is thrown by an import that throws it.
// A call within a try goes through an import that makes the call and returns what it threw. A try becomes two blocks:
//
//	block $label  block $caught  BODY  br $label  end  HANDLERS  end

// These name the imports in Module.Helpers. The last three are followed by a space and the index of a tag.
const (
	// HelperInvoke takes a function's arguments and then its index. It returns the results, and an exception or null.
	HelperInvoke = "invoke"
	helperThrow  = "throw"
	helperCreate = "create"
	helperIs     = "is"
	helperUnpack = "unpack"
)

// The bits of the number that starts a clause of try_table.
const (
	clauseKeepsException = 1 << iota
	clauseCatchesAll
)

// clauseSize is how many of the Labels of a try_table each clause takes: its bits, its tag and its label.
const clauseSize = 3

type unwinder struct {
	*Module
	// room is as in progress.
	room int64
	// mayThrow has the original functions. types, helpers and stubs hold what has been added, by key.
	mayThrow       []bool
	types, helpers map[string]uint32
	stubs          map[indirectCall]uint32
	invoked        map[uint32]bool
	references     []Instruction

	// The rest is about the current function. level is how many constructs are open in out.
	function *Function
	out      []Instruction
	open     []scope
	level    int64
	// locals hold the exceptions, one for each depth of try.
	locals []int64
}

// indirectCall is a type and a table.
type indirectCall [2]uint32

// scope is a construct that is open in the original code.
type scope struct {
	// label is the level in the output that a branch to it goes to. The block $caught of a try is one further in.
	label int64
	// handler is the try that catches what is thrown here, as an index of unwinder.open, or zero.
	handler, tries int
	// isTry is cleared by catch_all, which leaves nothing to do at the end.
	isTry   bool
	clauses []uint32
}

func (m *Module) rewriteExceptions(room int64) error {
	u := &unwinder{
		Module: m, room: room, mayThrow: m.throwers(), types: map[string]uint32{}, helpers: map[string]uint32{},
		stubs: map[indirectCall]uint32{}, invoked: map[uint32]bool{},
	}
	for index, body := range m.Bodies() {
		u.function, u.out, u.open, u.locals = m.Functions[index], u.out[:0], append(u.open[:0], scope{}), nil
		for i := range body {
			if u.rewrite(&body[i]); int64(len(u.out))*instructionSize > u.room {
				return ErrTooLarge
			}
		}
		u.room += int64(len(u.function.packed))
		u.function.SetBody(u.out)
		u.room -= int64(len(u.function.packed))
	}
	// The host can call only the functions that can be named.
	m.Elements = append(m.Elements, Element{Mode: Declarative, Type: FuncRef, Items: u.references})
	return nil
}

// throwers finds the functions that can throw, or can reach an import or a table.
func (m *Module) throwers() []bool {
	found, callers := make([]bool, len(m.Functions)), make([][]uint32, len(m.Functions))
	var pending []uint32
	for index, f := range m.Functions {
		if f.IsImported() {
			pending = append(pending, uint32(index))
		}
	}
	for index, body := range m.Bodies() {
		throws := false
		for i := range body {
			if in := &body[i]; in.Op.CallsDirectly() {
				callers[in.Value] = append(callers[in.Value], index)
			} else if in.Op.CallsIndirectly() || in.Op == throw || in.Op == rethrow || in.Op == throwRef {
				throws = true
			}
		}
		if throws {
			pending = append(pending, index)
		}
	}
	for len(pending) > 0 {
		index := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !found[index] {
			found[index], pending = true, append(pending, callers[index]...)
		}
	}
	return found
}

func (u *unwinder) emit(code ...Instruction) {
	for _, in := range code {
		if u.out = append(u.out, in); in.Op.Opens() {
			u.level++
		} else if in.Op == End {
			u.level--
		}
	}
}

// outer returns the scope that a label of the original code names.
func (u *unwinder) outer(label int64) *scope { return &u.open[len(u.open)-1-int(label)] }

func (u *unwinder) branch(op Opcode, label int64) { u.emit(With(op, u.level-u.outer(label).label)) }

// exceptionOf gets or sets the local that holds what a try has caught.
func (u *unwinder) exceptionOf(s *scope, op Opcode) Instruction {
	for len(u.locals) < s.tries {
		u.locals = append(u.locals, u.AddLocal(u.function, ExternRef))
	}
	return With(op, u.locals[s.tries-1])
}

func (u *unwinder) rewrite(in *Instruction) {
	switch top := u.outer(0); in.Op {
	case Block, Loop, If:
		u.emit(*in)
		u.open = append(u.open, scope{label: u.level, handler: top.handler, tries: top.tries})
	case try, tryTable:
		u.openTry(in)
	case catch:
		u.endPart()
		u.beginCatch(uint32(in.Value))
	case catchAll:
		u.endPart()
		top.isTry = false
	case delegate:
		u.endTry(u.outer(in.Value + 1).handler)
	case End:
		if top.isTry {
			u.endTry(u.outer(1).handler)
		} else {
			u.emit(*in)
			u.open = u.open[:len(u.open)-1]
		}
	case Br, BrIf:
		u.branch(in.Op, in.Value)
	case BrTable:
		for i, label := range in.Labels {
			in.Labels[i] = uint32(u.level - u.outer(int64(label)).label)
		}
		u.emit(*in)
	case throw:
		u.emit(u.callForTag(helperCreate, uint32(in.Value), Type{u.Tags[in.Value], []ValueType{ExternRef}}))
		u.raise(top.handler)
	case rethrow:
		u.emit(u.exceptionOf(u.outer(in.Value), LocalGet))
		u.raise(top.handler)
	case throwRef:
		spare := &scope{tries: top.tries + 1}
		u.emit(u.exceptionOf(spare, LocalTee), Op(RefIsNull), With(If, Void), Op(Unreachable), Op(End),
			u.exceptionOf(spare, LocalGet))
		u.raise(top.handler)
	case Call, CallIndirect:
		u.call(in, top.handler)
	default:
		u.emit(*in)
	}
}

func (u *unwinder) openTry(in *Instruction) {
	caught := With(Block, Void)
	if in.Value >= 0 {
		caught.Value = int64(u.typeIndex(Type{Params: u.Types[in.Value].Params}))
	}
	u.open = append(u.open, scope{
		label: u.level + 1, handler: len(u.open), tries: u.outer(0).tries + 1, isTry: true, clauses: in.Labels,
	})
	u.emit(With(Block, in.Value), caught)
}

// endPart ends the body of the innermost try, or one of its handlers.
func (u *unwinder) endPart() {
	u.branch(Br, 0)
	u.emit(Op(End))
	u.outer(0).handler = u.outer(1).handler
}

// beginCatch opens an if that runs with the exception's values, if it has this tag.
func (u *unwinder) beginCatch(tag uint32) {
	exception, reference := u.exceptionOf(u.outer(0), LocalGet), []ValueType{ExternRef}
	u.emit(exception, u.callForTag(helperIs, tag, Type{reference, []ValueType{I32}}), With(If, Void),
		exception, u.callForTag(helperUnpack, tag, Type{reference, u.Tags[tag]}))
}

// endTry passes on to another handler what the innermost try has not caught.
func (u *unwinder) endTry(handler int) {
	u.endPart()
	exception := u.exceptionOf(u.outer(0), LocalGet)
	for clause := range slices.Chunk(u.outer(0).clauses, clauseSize) {
		if clause[0]&clauseCatchesAll == 0 {
			u.beginCatch(clause[1])
		} else {
			u.emit(With(Block, Void))
		}
		if clause[0]&clauseKeepsException != 0 {
			u.emit(exception)
		}
		u.branch(Br, int64(clause[2])+1)
		u.emit(Op(End))
	}
	u.emit(exception)
	u.raise(handler)
	u.emit(Op(End))
	u.open = u.open[:len(u.open)-1]
}

// raise throws the exception that is on the stack.
func (u *unwinder) raise(handler int) {
	if s := &u.open[handler]; handler > 0 {
		u.emit(u.exceptionOf(s, LocalSet), With(Br, u.level-s.label-1))
	} else {
		u.emit(u.callHelper(helperThrow, "", Type{Params: []ValueType{ExternRef}}), Op(Unreachable))
	}
}

func (u *unwinder) call(in *Instruction, handler int) {
	if handler == 0 || in.Op == Call && !u.mayThrow[in.Value] {
		u.emit(*in)
		return
	}
	callee := uint32(in.Value)
	if in.Op == CallIndirect {
		callee = u.stub(in)
	}
	if !u.invoked[callee] {
		u.invoked[callee], u.references = true, append(u.references, With(RefFunc, callee))
	}
	s, index := &u.open[handler], u.Functions[callee].Type
	key := strconv.Itoa(int(index))
	var t Type
	if _, known := u.helpers[HelperInvoke+key]; !known {
		t = u.Types[index]
		t = Type{append(slices.Clip(t.Params), I32), append(slices.Clip(t.Results), ExternRef)}
	}
	u.emit(With(I32Const, callee), u.callHelper(HelperInvoke, key, t), u.exceptionOf(s, LocalTee), Op(RefIsNull),
		Op(I32Eqz), With(BrIf, u.level-s.label-1))
}

// stub returns a function that makes an indirect call.
func (u *unwinder) stub(in *Instruction) uint32 {
	key := indirectCall{uint32(in.Value), in.Table}
	if _, ok := u.stubs[key]; !ok {
		t := u.Types[in.Value]
		t.Params = append(slices.Clip(t.Params), I32)
		f := &Function{Type: u.typeIndex(t)}
		for local := range t.Params {
			f.Body = append(f.Body, With(LocalGet, local))
		}
		f.Body = append(f.Body, *in)
		u.stubs[key], u.room = u.Add(f), u.room-functionSize-int64(cap(f.Body))*instructionSize
	}
	return u.stubs[key]
}

func (u *unwinder) callForTag(name string, tag uint32, t Type) Instruction {
	return u.callHelper(name+" "+strconv.Itoa(int(tag)), "", t)
}

// callHelper calls an import. The key tells apart those of one name, and t is needed only the first time.
func (u *unwinder) callHelper(name, key string, t Type) Instruction {
	index, ok := u.helpers[name+key]
	if !ok {
		origin := Origin{"exceptions", name}
		index = u.Add(&Function{ImportModule: origin.Module, Name: name, Type: u.typeIndex(t)})
		u.helpers[name+key], u.Helpers = index, append(u.Helpers, Import{origin, ExportFunction, index})
		u.room -= 2 * functionSize
	}
	return With(Call, index)
}

func (u *unwinder) typeIndex(t Type) uint32 {
	key := t.Key()
	if _, ok := u.types[key]; !ok {
		u.types[key], u.Types = uint32(len(u.Types)), append(u.Types, t)
		u.room -= functionSize + 2*int64(len(key))
	}
	return u.types[key]
}
