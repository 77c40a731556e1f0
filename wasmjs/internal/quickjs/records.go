package quickjs

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/compiler"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
)

// This file writes the structures that package tier defines into the engine's memory.

func (in *Instance) recordOf(body uint32) uint32 {
	return in.load16(body+abi.BodyRecordHigh)<<16 | in.load16(body+abi.BodyRecordLow)
}

func (in *Instance) codeOf(body uint32) []byte {
	return in.view(in.load32(body+abi.BodyCode), in.load32(body+abi.BodyCodeLength))
}

func (in *Instance) feedbackOf(record uint32, code []byte) []byte {
	return in.view(record+tier.RecordFeedback, uint32(tier.FeedbackSize*len(code)))
}

// allocate returns zeroed memory that is never freed.
func (in *Instance) allocate(size int) uint32 {
	address := in.malloc(size)
	clear(in.view(address, uint32(size)))
	return address
}

// prepareTier sets up what the helpers share. A job that never gets hot is spared it.
func (in *Instance) prepareTier() {
	in.store64(abi.UndefinedSlot, uint64(Undefined))
	in.store32(abi.TheRuntime, in.roots.Runtime)
	in.store32(abi.CharacterTable, in.allocate(4*tier.Characters))
	in.store32(abi.SharedCaches, in.allocate(2*tier.EntrySize*tier.SharedCaches))
	in.store32(abi.AtomHints, in.allocate(4*tier.AtomHints))
}

// describe returns all but the feedback. Its code is valid until the next call into the guest.
func (in *Instance) describe(body uint32) compiler.Function {
	function := compiler.Function{
		Code: in.codeOf(body), ArgumentCount: int(in.load16(body + abi.BodyArgumentCount)),
		Suspends:   in.load16(body+abi.BodyFlags)&abi.BodyKind != 0,
		StackLimit: in.runtime.layout.StackBottom + stackReserve,
	}
	variables := in.load32(body + abi.BodyVariables)
	for i := range uint32(function.ArgumentCount) + in.load16(body+abi.BodyLocalCount) {
		flags := in.view(variables+i*abi.VariableSize+abi.VariableFlags, 1)[0]
		function.Captured = append(function.Captured, flags&abi.VariableIsCaptured != 0)
	}
	return function
}

func (in *Instance) newRecord(body uint32) uint32 {
	record := in.allocate(tier.RecordFeedback + tier.FeedbackSize*len(in.codeOf(body)))
	locals, references := 8*in.load16(body+abi.BodyLocalCount), in.load16(body+abi.BodyReferenceCount)
	values, function := locals+8*in.load16(body+abi.BodyStackSize), in.describe(body)
	plainFrom, strict := uint32(function.ArgumentCount), in.load16(body+abi.BodyFlags)&abi.BodyIsStrict
	if function.WritesArguments() {
		plainFrom = tier.WritesArguments
	}
	const isStrict = tier.RecordReferenceCount + abi.FrameIsStrict - abi.FrameReferenceSize
	for field, value := range map[uint32]uint32{
		tier.RecordRealm: in.load32(body + abi.BodyRealm), tier.RecordBody: body, tier.RecordRuntime: in.roots.Runtime,
		tier.RecordCode: in.load32(body + abi.BodyCode), tier.RecordLocalsSize: locals, tier.RecordValuesSize: values,
		tier.RecordFrameSize: values + 4*references, tier.RecordReferenceCount: references,
		tier.RecordArgumentCount: uint32(function.ArgumentCount), tier.RecordPlainFrom: plainFrom,
		tier.RecordDetail: uint32(in.numberLeaf(record, body, function)), isStrict: strict,
	} {
		in.store32(record+field, value)
	}
	binary.LittleEndian.PutUint16(in.view(body+abi.BodyRecordHigh, 2), uint16(record>>16))
	binary.LittleEndian.PutUint16(in.view(body+abi.BodyRecordLow, 2), uint16(record))
	return record
}

func (in *Instance) newData(body uint32, entries []compiler.Entry) uint32 {
	data := in.allocate(tier.EntrySize * max(1, len(entries)))
	for i, entry := range entries {
		switch at := data + uint32(i)*tier.EntrySize; entry.Kind {
		case compiler.Cache:
			in.store64(at+tier.EntryKey, uint64(entry.Operand)<<32|uint64(entry.Flags))
			binary.LittleEndian.PutUint16(in.view(at+tier.EntryFurther, 2), entry.Further)
		case compiler.Text:
			// The bytecode keeps the atom alive, and the atom is the string.
			in.store64(at+tier.EntryValue, uint64(in.atomString(entry.Operand)))
		case compiler.Constant:
			in.store64(at+tier.EntryValue, in.load64(in.load32(body+abi.BodyConstants)+8*entry.Operand))
		case compiler.Assumption:
		}
	}
	return data
}

// atomString returns a borrowed reference.
func (in *Instance) atomString(atom uint32) Value {
	const tag = abi.TagString << 32 & (1<<64 - 1)
	return tag | Value(in.load32(in.load32(in.roots.Runtime+abi.RuntimeAtoms)+4*atom))
}

// saveTier returns the host's side of the second tier, for [Instance.restoreTier] to put beside a copy of the memory.
// It is nil if nothing has been compiled, and the same as last time if nothing has changed.
func (in *Instance) saveTier() *tierState {
	t := &in.tiering
	if t.profiles == nil && t.matchers == nil {
		return nil
	}
	if t.epoch = in.epoch.Get(); t.saved == nil {
		t.saved = new(t.tierState)
		t.saved.profiles, t.saved.programs = maps.Clone(t.profiles), slices.Clip(t.programs)
		t.saved.matchers, t.saved.leaves = maps.Clone(t.matchers), slices.Clip(t.leaves)
		t.saved.waiting = slices.Clone(t.waiting)
	} else if t.saved.epoch != t.epoch {
		t.saved = new(*t.saved)
		t.saved.epoch = t.epoch
	}
	return t.saved
}

// restoreTier links the same programs in the same order to a new instance, so that the slots in its memory hold. It
// charges the host for them, and burns no fuel.
func (in *Instance) restoreTier(saved *tierState) {
	if saved == nil {
		return
	}
	t := &in.tiering
	t.profiles, t.matchers = maps.Clone(saved.profiles), maps.Clone(saved.matchers)
	t.spent, t.leaves, t.deliveries = saved.spent, saved.leaves, saved.deliveries
	t.waiting = slices.Clone(saved.waiting)
	in.epoch.Set(saved.epoch)
	charge := func(size int) {
		if !in.host.Grow(int64(nativePerByte * size)) {
			in.Abort(ErrMemory)
		}
	}
	for _, p := range saved.programs {
		charge(len(p.binary))
		in.link(in.startCompiling(p.working, func() program { return p }))
	}
	for _, o := range slices.Concat(t.batch.orders, t.waiting) {
		charge(o.program.Size)
	}
	if t.batch.orders != nil {
		t.batch = in.startBatch(t.batch.orders)
	}
	t.saved = saved
}
