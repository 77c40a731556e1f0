package wasm

// Void is the block type of a block that takes and leaves no value.
const Void = -0x40

// Instruction is one instruction with its immediates.
type Instruction struct {
	Op Opcode
	// Align is the logarithm of the alignment that a memory access promises.
	Align uint8
	// Lane is the lane that a vector instruction reads or writes.
	Lane uint8
	// Table is the table that the instruction works on. For table.copy it is the destination, and Value the source.
	Table uint32
	// Value is the index, label, block type, value type, memory offset or constant (a float's bits).
	Value int64
	// High is the upper half of a 128-bit immediate.
	High int64
	// Labels are those of a br_table, with the default last.
	Labels []uint32
}

// Op returns an instruction without an immediate.
func Op(op Opcode) Instruction { return Instruction{Op: op} }

// With returns an instruction with its immediate.
func With[N ~int | ~int64 | ~uint32](op Opcode, value N) Instruction {
	return Instruction{Op: op, Value: int64(value)}
}

// Zero returns the instruction that pushes the default value of type t.
func Zero(t ValueType) Instruction {
	switch t {
	case I32:
		return Op(I32Const)
	case I64:
		return Op(I64Const)
	case F32:
		return Op(F32Const)
	case F64:
		return Op(F64Const)
	case V128:
		return Op(V128Const)
	}
	return With(RefNull, int(t))
}

// BlockOf returns the block type that leaves one value of type t. A block type that is not negative is an index into
// Module.Types.
func BlockOf(t ValueType) int64 { return int64(t) - 0x80 }

// Opens reports whether op starts a construct that an end closes.
func (op Opcode) Opens() bool { return op == Block || op == Loop || op == If }

// CallsDirectly reports whether op calls the function whose index is the instruction's Value.
func (op Opcode) CallsDirectly() bool { return op == Call || op == ReturnCall }

// CallsIndirectly reports whether op calls through a table. The instruction's Value is then the index of a type.
func (op Opcode) CallsIndirectly() bool { return op == CallIndirect || op == ReturnCallIndirect }

// UsesTable reports whether the Table of an instruction has a meaning.
func (op Opcode) UsesTable() bool {
	kind := op.immediate()
	return kind == table || kind == indexAndTable || kind == twoTables
}

// AccessesMemory reports whether op is a load, a store or an atomic operation. Its Value is then an offset.
func (op Opcode) AccessesMemory() bool {
	kind := op.immediate()
	return kind == memoryArgument || kind == memoryAndLane
}

func (op Opcode) namesFunction() bool { return op.CallsDirectly() || op == RefFunc }

// immediate is the encoding of what follows an opcode.
type immediate uint8

const (
	unknown immediate = iota
	none
	unsigned
	signed32
	signed64
	blockType
	labels
	table
	indexAndTable
	twoTables
	memoryArgument
	memoryAndLane
	lane
	oneMemory
	twoMemories
	indexAndMemory
	heapType
	oneType
	fourBytes
	eightBytes
	sixteenBytes
)

func (op Opcode) immediate() immediate {
	switch op {
	case Unreachable, Nop, Else, End, Return, Drop, Select, RefIsNull:
		return none
	case Br, BrIf, Call, ReturnCall, LocalGet, LocalSet, LocalTee, GlobalGet, GlobalSet, RefFunc, DataDrop, ElemDrop:
		return unsigned
	case catchAll, throwRef:
		return none
	case catch, throw, rethrow, delegate:
		return unsigned
	case I32Const:
		return signed32
	case I64Const:
		return signed64
	case Block, Loop, If, try, tryTable:
		return blockType
	case BrTable:
		return labels
	case TableGet, TableSet, TableGrow, TableSize, TableFill:
		return table
	case CallIndirect, ReturnCallIndirect, TableInit:
		return indexAndTable
	case TableCopy:
		return twoTables
	case MemorySize, MemoryGrow, MemoryFill, AtomicFence: // A fence has a zero byte as well.
		return oneMemory
	case MemoryCopy:
		return twoMemories
	case MemoryInit:
		return indexAndMemory
	case RefNull:
		return heapType
	case TypedSelect:
		return oneType
	case F32Const:
		return fourBytes
	case F64Const:
		return eightBytes
	case V128Const, I8x16Shuffle:
		return sixteenBytes
	default:
		return op.immediateByRange()
	}
}

func (op Opcode) immediateByRange() immediate {
	within := func(first, last Opcode) bool { return op >= first && op <= last }
	switch {
	case within(I32Eqz, I64Extend32S), within(I32TruncSatF32S, I64TruncSatF64U):
		return none
	case within(I32Load, I64Store32), within(V128Load, V128Store), within(prefixVector+0x5c, prefixVector+0x5d),
		within(AtomicNotify, AtomicWait64), within(I32AtomicLoad, lastAtomic):
		return memoryArgument
	case within(prefixVector+0x15, prefixVector+0x22):
		return lane
	case within(prefixVector+0x54, prefixVector+0x5b):
		return memoryAndLane
	case within(prefixVector, prefixVector+0xff): // The runtime refuses the few numbers that are unassigned.
		return none
	}
	return unknown
}

func (r *reader) opcode() Opcode {
	const relaxedVectors, afterRelaxedVectors = 0x100, 0x114
	op := Opcode(r.byte())
	if prefix := op << 8; prefix >= prefixMisc && prefix <= prefixAtomic {
		number := r.unsigned()
		if prefix == prefixVector && number >= relaxedVectors && number < afterRelaxedVectors {
			r.lack(relaxedSIMD)
		} else if number > 0xff {
			r.fail("invalid opcode %#x %#x", uint16(op), number)
		}
		return prefix + Opcode(number&0xff)
	}
	return op
}

func (r *reader) instruction() Instruction {
	in := Instruction{Op: r.opcode()}
	switch kind := in.Op.immediate(); kind {
	case none:
	case unsigned:
		in.Value = int64(r.unsigned())
	case signed32:
		in.Value = r.signed(32)
	case signed64:
		in.Value = r.signed(64)
	case blockType:
		if in.Value = r.signed(33); in.Value < 0 && in.Value != Void {
			in.Value = BlockOf(r.checkValueType(byte(max(in.Value, Void) + 0x80)))
		}
		if in.Op == tryTable {
			in.Labels = r.clauses()
		}
	case labels:
		in.Labels = make([]uint32, r.count("branch targets", maxBranchTargets)+1)
		for i := range in.Labels {
			in.Labels[i] = r.unsigned()
		}
	case table:
		in.Table = r.unsigned()
	case indexAndTable:
		in.Value, in.Table = int64(r.unsigned()), r.unsigned()
	case twoTables:
		in.Table, in.Value = r.unsigned(), int64(r.unsigned())
	case memoryArgument, memoryAndLane:
		in.Align, in.Value = r.alignment(), int64(r.unsigned())
		if kind == memoryAndLane {
			in.Lane = r.byte()
		}
	case lane:
		in.Lane = r.byte()
	case oneMemory:
		r.memoryIndex()
	case twoMemories:
		r.memoryIndex()
		r.memoryIndex()
	case indexAndMemory:
		in.Value = int64(r.unsigned())
		r.memoryIndex()
	case heapType:
		in.Value = int64(r.heapType())
	case oneType:
		if r.unsigned() != 1 {
			r.fail("a select must have one type")
		}
		in.Value = int64(r.valueType())
	case fourBytes:
		in.Value = r.fixed(4)
	case eightBytes:
		in.Value = r.fixed(8)
	case sixteenBytes:
		in.Value, in.High = r.fixed(8), r.fixed(8)
	case unknown:
		if proposal := proposalOfOpcode(in.Op); proposal != "" {
			r.lack(proposal)
		}
		r.fail("invalid opcode %#x", uint16(in.Op))
	}
	return in
}

func (r *reader) clauses() (all []uint32) {
	for range r.count("handlers", maxBranchTargets) {
		bits, tag := uint32(r.byte()), uint32(0)
		if bits > clauseCatchesAll|clauseKeepsException {
			r.fail("invalid kind of handler %d", bits)
		} else if bits&clauseCatchesAll == 0 {
			tag = r.unsigned()
		}
		all = append(all, bits, tag, r.unsigned())
	}
	return all
}

func (w *writer) instruction(in *Instruction) {
	if in.Op >= prefixMisc {
		w.byte(byte(in.Op >> 8))
		w.unsigned(uint32(in.Op & 0xff))
	} else {
		w.byte(byte(in.Op))
	}
	switch kind := in.Op.immediate(); kind {
	case unsigned:
		w.unsigned(uint32(in.Value))
	case signed32:
		w.signed(int64(int32(in.Value)))
	case signed64, blockType:
		w.signed(in.Value)
	case labels:
		w.unsigned(uint32(len(in.Labels) - 1))
		w.unsigned(in.Labels...)
	case table:
		w.unsigned(in.Table)
	case indexAndTable:
		w.unsigned(uint32(in.Value), in.Table)
	case twoTables:
		w.unsigned(in.Table, uint32(in.Value))
	case memoryArgument, memoryAndLane:
		w.unsigned(uint32(in.Align), uint32(in.Value))
		if kind == memoryAndLane {
			w.byte(in.Lane)
		}
	case lane:
		w.byte(in.Lane)
	case oneMemory:
		w.byte(0)
	case twoMemories:
		w.byte(0, 0)
	case indexAndMemory:
		w.unsigned(uint32(in.Value), 0)
	case heapType:
		w.byte(byte(in.Value))
	case oneType:
		w.byte(1, byte(in.Value))
	case fourBytes:
		w.fixed(in.Value, 4)
	case eightBytes:
		w.fixed(in.Value, 8)
	case sixteenBytes:
		w.fixed(in.Value, 8)
		w.fixed(in.High, 8)
	case none, unknown:
	}
}
