package quickjs

import (
	"bytes"
	"encoding/binary"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/compiler"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
)

// Tiering says when functions are compiled.
type Tiering int

// The kinds of tiering. All but the first are for tests and for finding errors.
const (
	// CompileHot compiles a function once that is likely to pay.
	CompileHot Tiering = iota
	CompileNever
	// CompileAlways compiles every function when it is first called, with no feedback and so with no assumptions.
	CompileAlways
	// CompileEarly compiles every function after a few instructions, and again after every few that it has had to
	// step through. Its assumptions fail all the time.
	CompileEarly
)

// Every decision here rests on counts that follow from the script and its input, never on the clock or on what other
// jobs have compiled. That keeps fuel deterministic.
const (
	// A function gets a record after firstSamples, and one more for every bytesPerSample of its code, up to
	// mostSamples.
	// A sample stands for a slice of fuel, or about a fifth of a millisecond.
	firstSamples, bytesPerSample, mostSamples = 4, 24, 100
	// A function is compiled once the stepper has run firstSteps, and stepsPerInstruction for each distinct one.
	firstSteps, stepsPerInstruction = 4000, 40
	// It is compiled again once the stepper has taken about as long as that will. Each version waits twice as long.
	stepsToRecompile = 300
	// lastVersion makes no assumptions, and so never needs another.
	lastVersion = 8
	// mostInstructions bounds a compilation, which cannot be interrupted, to a fraction of a second.
	mostInstructions = 6000
	// nativePerByte is about how much memory outside the instance a byte of a program takes once it is compiled.
	nativePerByte = 12
	// shareOfMemory is the part of an instance's capacity that records and code may take.
	shareOfMemory = 16
)

// tiering is the host's state for the second tier during one use of an instance.
type tiering struct {
	mode Tiering
	// samples is keyed by the address of a JSFunctionBytecode. A reused address only makes a function hot sooner.
	samples map[uint32]int
	// profiles is keyed by the address of a record.
	profiles map[uint32]*profile
	spent    uint64
	// compiled counts the versions that were installed.
	compiled int
}

type profile struct {
	version int
	// steps is how many instructions the stepper had run when the present budget was given.
	steps, budget int
	binary        []byte
}

func (in *Instance) setTiering(mode Tiering) {
	if in.tiering.mode = mode; mode >= CompileAlways {
		in.store32(abi.CompileEagerly, 1)
	}
}

func (in *Instance) recordOf(body uint32) uint32 {
	return in.load16(body+abi.BodyRecordHigh)<<16 | in.load16(body+abi.BodyRecordLow)
}

func (in *Instance) setRecord(body, record uint32) {
	binary.LittleEndian.PutUint16(in.view(body+abi.BodyRecordHigh, 2), uint16(record>>16))
	binary.LittleEndian.PutUint16(in.view(body+abi.BodyRecordLow, 2), uint16(record))
}

func (in *Instance) codeOf(body uint32) []byte {
	return in.view(in.load32(body+abi.BodyCode), in.load32(body+abi.BodyCodeLength))
}

// afford reports whether the tier may take more memory. Code that is not worth a job's memory stays interpreted.
func (in *Instance) afford(size int) bool {
	if in.tiering.spent+uint64(size) > in.capacity/shareOfMemory && in.tiering.mode == CompileHot {
		return false
	}
	in.tiering.spent += uint64(size)
	return true
}

// allocate returns zeroed memory that is never freed.
func (in *Instance) allocate(size int) uint32 {
	address := in.malloc(size)
	clear(in.view(address, uint32(size)))
	return address
}

// onSample is called between two instructions of the interpreter, where it is safe to allocate.
func (in *Instance) onSample(stack []uint64) {
	body, t, mode := uint32(stack[0]), &in.tiering, in.tiering.mode
	if in.Fuel() < 0 {
		in.host.Refuel()
	}
	if in.booting || mode == CompileNever || in.recordOf(body) != 0 {
		return
	}
	if t.samples == nil {
		t.samples, t.profiles = map[uint32]int{}, map[uint32]*profile{}
	}
	code := in.codeOf(body)
	needed := min(firstSamples+len(code)/bytesPerSample, mostSamples)
	if mode != CompileHot {
		needed = 1
	}
	if t.samples[body]++; t.samples[body] < needed {
		return
	}
	delete(t.samples, body)
	size := tier.RecordFeedback + tier.FeedbackSize*len(code)
	if !compiler.Supports(code) || in.load16(body+abi.BodyStackSize) > tier.MaxDepth || !in.afford(size) {
		return
	}
	if len(t.profiles) == 0 {
		in.store64(abi.UndefinedSlot, uint64(Undefined))
		in.store32(abi.CharacterTable, in.allocate(4*tier.Characters))
	}
	record, p := in.allocate(size), &profile{}
	t.profiles[record] = p
	in.setRecord(body, record)
	in.giveBudget(record, p, firstSteps)
	if mode == CompileAlways {
		p.version = lastVersion - 1
		in.onCompile([]uint64{uint64(record), uint64(body)})
	}
}

func (in *Instance) giveBudget(record uint32, p *profile, steps int) {
	if in.tiering.mode == CompileEarly && p.version < lastVersion {
		steps = 20 << p.version
	}
	p.steps, p.budget = p.steps+p.budget, min(steps, 1<<30)
	in.store32(record+tier.RecordBudget, uint32(p.budget))
}

// onCompile is called when the stepper has spent a function's budget.
func (in *Instance) onCompile(stack []uint64) {
	record, body := uint32(stack[0]), uint32(stack[1])
	p := in.tiering.profiles[record]
	code := in.codeOf(body)
	if p == nil || len(code) > tier.MaxCode {
		in.Abort(errCorrupted)
	}
	feedback := in.view(record+tier.RecordFeedback, uint32(tier.FeedbackSize*len(code)))
	size := compiler.CountRun(feedback)
	in.SetFuel(in.Fuel() - int32(len(code)/8))
	if lacking := size*stepsPerInstruction - p.steps - p.budget; lacking > 0 && in.tiering.mode == CompileHot {
		in.giveBudget(record, p, max(lacking, firstSteps))
		return
	}
	if p.version++; p.version >= lastVersion {
		feedback, size = nil, len(code)/2
	}
	in.giveBudget(record, p, (firstSteps+size*stepsToRecompile)<<min(p.version-1, lastVersion))
	if size > mostInstructions || !in.compile(record, body, p, feedback) {
		// Calls that are under way go on in the stepper, or in the code that there is.
		if p.version = lastVersion; p.binary == nil {
			in.setRecord(body, 0)
			in.tiering.samples[body] = -1 << 30
		}
		in.giveBudget(record, p, 1<<30)
	}
}

func (in *Instance) compile(record, body uint32, p *profile, feedback []byte) bool {
	function := compiler.Function{
		Code: in.codeOf(body), Feedback: feedback, ArgumentCount: int(in.load16(body + abi.BodyArgumentCount)),
	}
	variables := in.load32(body + abi.BodyVariables)
	for i := range in.load16(body+abi.BodyArgumentCount) + in.load16(body+abi.BodyLocalCount) {
		flags := in.view(variables+i*abi.VariableSize+abi.VariableFlags, 1)[0]
		function.Captured = append(function.Captured, flags&abi.VariableIsCaptured != 0)
	}
	program, err := compiler.Compile(function, in.runtime.layout.Tier)
	if err != nil {
		return false
	}
	if bytes.Equal(program.Binary, p.binary) {
		return true
	}
	native := nativePerByte * len(program.Binary)
	if !in.afford(native+tier.EntrySize*len(program.Entries)) || !in.host.Grow(int64(native)) {
		return false
	}
	slot := in.install(program.Binary, in.fileOf(body))
	data := in.allocate(tier.EntrySize * max(1, len(program.Entries)))
	for i, entry := range program.Entries {
		switch at := data + uint32(i)*tier.EntrySize; entry.Kind {
		case compiler.Cache:
			in.store32(at+tier.EntryAtom, entry.Operand)
		case compiler.Text:
			// The bytecode keeps the atom alive, and the atom is the string.
			in.store64(at+tier.EntryValue, uint64(in.atomString(entry.Operand)))
		case compiler.Constant:
			in.store64(at+tier.EntryValue, in.load64(in.load32(body+abi.BodyConstants)+8*entry.Operand))
		}
	}
	in.store32(record+tier.RecordData, data)
	in.store32(record+tier.RecordSlot, slot)
	p.binary = program.Binary
	in.tiering.compiled++
	return true
}

// atomString returns a borrowed reference.
func (in *Instance) atomString(atom uint32) Value {
	const tag = abi.TagString << 32 & (1<<64 - 1)
	return tag | Value(in.load32(in.load32(in.roots.Runtime+abi.RuntimeAtoms)+4*atom))
}

func (in *Instance) fileOf(body uint32) string {
	name := in.js(cAtomToString, uint64(in.load32(body+abi.BodyFile)))
	defer in.Free(name)
	return in.briefly(name)
}
