package quickjs

import (
	"bytes"
	"maps"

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
// jobs have compiled. That keeps fuel deterministic. Time is counted in slices of fuel, each a fifth of a millisecond
// or so.
const (
	// A function gets a record after firstSamples slices have ended in it, and one more for every bytesPerSample of its
	// code, up to mostSamples.
	firstSamples, bytesPerSample, mostSamples = 2, 64, 24
	// A function is compiled once the stepper has run firstSteps, and stepsPerInstruction for each distinct one.
	firstSteps, stepsPerInstruction = 2000, 24
	// It is compiled again once the stepper has taken about as long as that will. Each version waits twice as long.
	stepsToRecompile = 150
	// The job goes on while a program is compiled. It takes the code after slicesToCompile, and one more for every
	// bytesPerSlice of the program, and waits for it if it must.
	slicesToCompile, bytesPerSlice = 2, 300
	// fuelPerByte is what the job pays for a byte of a program.
	fuelPerByte = 20
	// lastVersion makes no assumptions, and so never needs another.
	lastVersion = 10
	// mostInstructions bounds a compilation to a fraction of a second.
	mostInstructions = 6000
	// nativePerByte is about how much memory outside the instance a byte of a program takes once it is compiled.
	nativePerByte = 12
	// shareOfMemory is the part of a job's memory that records and code may take.
	shareOfMemory = 16
)

// tiering is the host's state for the second tier during one use of an instance.
type tiering struct {
	mode Tiering
	// room is the memory that the tier may take.
	room uint64
	// samples is keyed by the address of a JSFunctionBytecode. A reused address only makes a function hot sooner.
	samples map[uint32]int
	tierState
	// unlinked holds the programs that are being compiled or wait to be linked.
	unlinked []*compilation
	// saved is what saveTier last returned, unless something has changed since.
	saved *tierState
}

// tierState is what must go along with a copy of the instance's memory.
type tierState struct {
	// profiles is keyed by the address of a record.
	profiles map[uint32]profile
	// programs are those that have been linked, in the order of their slots.
	programs []program
	// matchers holds the slots of compiled regular expressions, by their bytecode.
	matchers map[string]uint32
	// deliveries are in the order in which they are due.
	deliveries []delivery
	spent      uint64
	// now counts the slices that have ended while a delivery was waiting.
	now   int
	epoch uint64
}

type profile struct {
	version int
	// steps is how many instructions the stepper had run when the present budget was given.
	steps, budget int
	// program and data are those of the latest version.
	program compiler.Program
	data    uint32
	refuted map[compiler.Guess]bool
}

// delivery is a program that a record is to get.
type delivery struct {
	*compilation
	record uint32
	due    int
}

// setTiering is given the size that the instance's memory may reach.
func (in *Instance) setTiering(mode Tiering, capacity uint64) {
	if in.tiering.mode, in.tiering.room = mode, capacity/shareOfMemory; mode >= CompileAlways {
		in.store32(abi.CompileEagerly, 1)
	}
}

// afford reports whether the tier may take more memory. Code that is not worth a job's memory stays interpreted.
func (in *Instance) afford(size int) bool {
	t := &in.tiering
	if t.spent+uint64(size) > t.room && t.mode == CompileHot {
		return false
	}
	t.spent, t.saved = t.spent+uint64(size), nil
	return true
}

// onRefuel may be called anywhere in the engine, so it must not allocate there.
func (in *Instance) onRefuel([]uint64) {
	in.host.Refuel()
	if t := &in.tiering; len(t.deliveries) > 0 {
		t.now, t.saved = t.now+1, nil
		for len(t.deliveries) > 0 && t.deliveries[0].due <= t.now {
			in.deliver()
		}
	}
}

// deliver gives the first program that is due to its record.
func (in *Instance) deliver() {
	t := &in.tiering
	d := t.deliveries[0]
	t.deliveries, t.now = t.deliveries[1:], max(t.now, d.due)
	p := t.profiles[d.record]
	in.store32(d.record+tier.RecordSlot, in.link(d.compilation))
	in.store32(d.record+tier.RecordData, p.data)
	in.store32(d.record+tier.RecordIsResting, 0)
	in.giveBudget(d.record, &p, (firstSteps+len(p.program.Binary)/32*stepsToRecompile)<<min(p.version-1, lastVersion))
	t.profiles[d.record] = p
}

// onSample is called between two instructions of the interpreter, where it is safe to allocate.
func (in *Instance) onSample(stack []uint64) {
	body, t := uint32(stack[0]), &in.tiering
	if in.Fuel() < 0 {
		in.onRefuel(nil)
	}
	if in.booting || t.mode == CompileNever || in.recordOf(body) != 0 {
		return
	}
	if t.samples == nil {
		t.samples = map[uint32]int{}
	}
	code := in.codeOf(body)
	needed := min(firstSamples+len(code)/bytesPerSample, mostSamples)
	if t.mode != CompileHot {
		needed = 1
	}
	if t.samples[body]++; t.samples[body] < needed {
		return
	}
	if !compiler.Supports(code) || in.load16(body+abi.BodyStackSize) > tier.MaxDepth ||
		!in.afford(tier.RecordFeedback+tier.FeedbackSize*len(code)) {
		t.samples[body] = never
		return
	}
	delete(t.samples, body)
	if t.profiles == nil {
		t.profiles = map[uint32]profile{}
		in.prepareTier()
	}
	record, p := in.newRecord(body), profile{}
	in.giveBudget(record, &p, firstSteps)
	if t.mode == CompileAlways {
		p.version = lastVersion - 1
	}
	if t.profiles[record] = p; t.mode == CompileAlways {
		in.onCompile([]uint64{uint64(record), uint64(body)})
	}
}

// never is a count of samples that a function does not recover from.
const never = -1 << 30

func (in *Instance) giveBudget(record uint32, p *profile, steps int) {
	if in.tiering.mode == CompileEarly && p.version < lastVersion {
		steps = 20 << p.version
	}
	p.steps, p.budget = p.steps+p.budget, min(steps, 1<<30)
	in.store32(record+tier.RecordBudget, uint32(p.budget))
}

// onCompile is called when the stepper has spent a function's budget.
func (in *Instance) onCompile(stack []uint64) {
	record, body, t := uint32(stack[0]), uint32(stack[1]), &in.tiering
	if t.saved = nil; in.hasten(record) {
		return
	}
	p, ok := t.profiles[record]
	code := in.codeOf(body)
	if !ok || len(code) > tier.MaxCode {
		in.Abort(errCorrupted)
	}
	feedback := in.view(record+tier.RecordFeedback, uint32(tier.FeedbackSize*len(code)))
	size := compiler.CountRun(feedback)
	in.SetFuel(in.Fuel() - int32(len(code)/8))
	if lacking := size*stepsPerInstruction - p.steps - p.budget; lacking > 0 && t.mode == CompileHot {
		in.giveBudget(record, &p, max(lacking, firstSteps))
		t.profiles[record] = p
		return
	}
	if p.version++; p.version >= lastVersion {
		feedback, size = nil, len(code)/2
	}
	in.giveBudget(record, &p, (firstSteps+size*stepsToRecompile)<<min(p.version-1, lastVersion))
	if size > mostInstructions || !in.compile(record, body, &p, feedback) {
		// Calls that are under way go on in the stepper, or in the code that there is.
		if p.version = lastVersion; p.program.Binary == nil {
			in.store32(record+tier.RecordIsResting, 1)
		}
		in.giveBudget(record, &p, 1<<30)
	}
	if t.profiles[record] = p; t.mode != CompileHot {
		in.hasten(record)
	}
}

// hasten takes a record's program at once, and reports whether it was waiting for one. A long loop cannot go back to
// the interpreter, and the stepper is too slow to be worth running meanwhile.
func (in *Instance) hasten(record uint32) bool {
	for i, d := range in.tiering.deliveries {
		if d.record == record {
			for range i + 1 {
				in.deliver()
			}
			return true
		}
	}
	return false
}

func (in *Instance) compile(record, body uint32, p *profile, feedback []byte) bool {
	t, function := &in.tiering, in.describe(body)
	p.refuted = maps.Clone(p.refuted)
	for i, entry := range p.program.Entries {
		if entry.Kind == compiler.Assumption && in.load32(p.data+uint32(i)*tier.EntrySize) != 0 {
			if p.refuted == nil {
				p.refuted = map[compiler.Guess]bool{}
			}
			p.refuted[entry.Operand] = true
		}
	}
	function.Feedback, function.Refuted = feedback, p.refuted
	program, err := compiler.Compile(function, in.runtime.layout.Tier)
	if err != nil {
		return false
	}
	if bytes.Equal(program.Binary, p.program.Binary) {
		return true
	}
	native := nativePerByte * len(program.Binary)
	if !in.afford(native+tier.EntrySize*len(program.Entries)) || !in.host.Grow(int64(native)) {
		return false
	}
	if p.program.Binary == nil {
		in.store32(record+tier.RecordIsResting, 1)
	}
	p.program, p.data = program, in.newData(body, program.Entries)
	due := t.now
	if len(t.deliveries) > 0 {
		due = t.deliveries[len(t.deliveries)-1].due
	}
	// What a job's own feedback has shaped is never shared, outside tests: it tells which way the job's data went.
	compiling := in.startCompiling(newProgram(program.Binary, t.mode != CompileHot))
	t.deliveries = append(t.deliveries,
		delivery{compiling, record, due + slicesToCompile + len(program.Binary)/bytesPerSlice})
	in.giveBudget(record, p, firstSteps+len(program.Binary))
	in.SetFuel(in.Fuel() - int32(fuelPerByte*len(program.Binary)))
	return true
}
