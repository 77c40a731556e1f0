package quickjs

import (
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
	firstSamples, bytesPerSample, mostSamples = 2, 256, 6
	// Where time is spread over many functions, a few samples are mostly chance, so each of those needs more.
	recordsPerSample, mostFurtherSamples = 128, 1
	// A function is compiled once the stepper has run firstSteps, and stepsPerInstruction for each distinct one.
	firstSteps, stepsPerInstruction = 1500, 16
	// It is compiled again once the stepper has taken about as long as that will. Each version waits twice as long.
	stepsToRecompile = 100
	// slowness is how many more slices of compiled code would fit in the time of one in the interpreter.
	slowness = 3
	// fuelPerByte is what the job pays for a byte of a program.
	fuelPerByte = 20
	// lastVersion makes no assumptions, and so never needs another. The versions after lastWithLeaves make every call.
	lastVersion, lastWithLeaves = 10, 5
	// mostInstructions bounds a compilation to a fraction of a second. Translating also takes time for each variable at
	// each call, so mostWork bounds their product.
	mostInstructions, mostWork = 6000, 1 << 20
	// nativePerByte is about how much memory outside the instance a byte of a program takes once it is compiled.
	nativePerByte = 12
	// While wazero compiles, it needs some memory for each module, for each byte of it, and for each byte of its
	// largest function. BenchmarkCompilerMemory checks these.
	workingPerModule, workingPerByte, workingPerLargest = 1 << 20, 80, 380
	// shareOfMemory is the part of a job's memory that records and code may take. Compiling may borrow some times that.
	shareOfMemory, sharesToBorrow = 16, 8
)

// tiering is the host's state for the second tier during one use of an instance.
type tiering struct {
	mode Tiering
	// room is the memory that the tier may take.
	room uint64
	// samples holds how many more a function needs, by the address of its JSFunctionBytecode. A reused address only
	// changes when a function becomes hot.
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
	// leaves are in the order of their numbers.
	leaves []leaf
	deliveries
	spent, epoch uint64
}

type profile struct {
	version int
	// isOnTrial is set for a leaf that has a record only for the sake of its callers.
	isOnTrial bool
	// isAwaited is set while code for the function is on its way.
	isAwaited bool
	// stretch is the result of stretchOf.
	stretch int
	// steps is how many instructions the stepper has been allowed before the present budget.
	steps, budget int
	// The rest is about the latest version. Its size is zero if there is none.
	size    int
	digest  uint64
	entries []compiler.Entry
	data    uint32
	refuted map[compiler.Guess]bool
}

// patience is how many instructions the stepper may run before the function is compiled again.
func (p *profile) patience() int {
	const bytesPerInstruction = 32
	return (firstSteps + p.size/bytesPerInstruction*stepsToRecompile) << min(max(p.version-1, 0), lastVersion)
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

// affordCode pays for a program's machine code, if the job can spare that and the memory for making it.
func (in *Instance) affordCode(program compiler.Program) bool {
	t, native := &in.tiering, nativePerByte*program.Size
	if uint64(workingMemory(program.Size, program.Size)) > sharesToBorrow*t.room && t.mode == CompileHot {
		return false
	}
	return in.afford(native+tier.EntrySize*len(program.Entries)) && in.host.Grow(int64(native))
}

// workingMemory takes the sizes of a module and of its largest function.
func workingMemory(size, largest int) int64 {
	return int64(workingPerModule + workingPerByte*size + workingPerLargest*largest)
}

// onSample is called between two instructions of the interpreter, where it is safe to allocate.
func (in *Instance) onSample(stack []uint64) {
	body, t := uint32(stack[0]), &in.tiering
	record := in.recordOf(body)
	if p := t.profiles[record]; p.isAwaited {
		in.miss(slowness * p.stretch)
	}
	if in.Fuel() < 0 {
		in.onRefuel(nil)
	}
	p := t.profiles[record]
	if in.booting || t.mode == CompileNever || record != 0 && !p.isOnTrial {
		return
	}
	if t.samples == nil {
		t.samples = map[uint32]int{}
	}
	lacking, ok := t.samples[body]
	if !ok && t.mode == CompileHot {
		lacking = samplesFor(in.codeOf(body))
	}
	further := 0
	if t.mode == CompileHot {
		further = min(len(t.profiles)/recordsPerSample, mostFurtherSamples)
	}
	if t.samples[body] = lacking - 1; lacking+further > 1 {
		return
	}
	delete(t.samples, body)
	if p.isOnTrial {
		p.isOnTrial, p.steps, p.budget = false, 0, 0
		in.giveBudget(record, &p, firstSteps)
		in.store32(record+tier.RecordIsResting, 0)
		t.profiles[record], t.saved = p, nil
		return
	}
	if t.mode == CompileAlways {
		p.version = lastVersion - 1
	}
	if !in.startProfile(body, p, firstSteps) {
		t.samples[body] = never
	} else if t.mode == CompileAlways {
		in.onCompile([]uint64{uint64(in.recordOf(body)), uint64(body)})
	}
}

// samplesFor returns how many slices must end in a function before it is hot.
func samplesFor(code []byte) int {
	samples := min(firstSamples+len(code)/bytesPerSample, mostSamples)
	if len(code) > tier.MaxCode || samples == firstSamples {
		return samples
	}
	return max(firstSamples, samples/stretchOf(code))
}

// stretchOf returns how many times longer than usual a slice lasts in a function that is interpreted. The interpreter
// pays only for jumps and calls, and some code has few.
func stretchOf(code []byte) int {
	const usualRun = 12
	return max(1, compiler.MeanRun(code)/usualRun)
}

// startProfile gives a function a record, if it can ever be compiled.
func (in *Instance) startProfile(body uint32, p profile, steps int) bool {
	t, code := &in.tiering, in.codeOf(body)
	if !compiler.Supports(code) || in.load16(body+abi.BodyStackSize) > tier.MaxDepth ||
		!in.afford(tier.RecordFeedback+tier.FeedbackSize*len(code)) {
		return false
	}
	if t.profiles == nil {
		t.profiles = map[uint32]profile{}
		in.prepareTier()
	}
	record := in.newRecord(body)
	in.giveBudget(record, &p, steps)
	t.profiles[record] = p
	return true
}

// never is more samples than a function can get.
const never = 1 << 30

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
	if t.saved = nil; in.hasten(recipient{record: record}) {
		return
	}
	p, ok := t.profiles[record]
	code := in.codeOf(body)
	if !ok || len(code) > tier.MaxCode {
		in.Abort(errCorrupted)
	}
	if p.isOnTrial {
		in.store32(record+tier.RecordIsResting, tier.Dozing)
		in.store32(record+tier.RecordBudget, trialSteps)
		return
	}
	feedback := in.feedbackOf(record, code)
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
	variables := int(in.load16(body+abi.BodyArgumentCount) + in.load16(body+abi.BodyLocalCount))
	if size > mostInstructions || size*variables > mostWork || !in.compile(record, body, &p, feedback) {
		// Calls that are under way go on in the stepper, or in the code that there is.
		if p.version = lastVersion; p.size == 0 {
			in.store32(record+tier.RecordIsResting, tier.Resting)
		}
		in.giveBudget(record, &p, 1<<30)
	}
	if t.profiles[record] = p; t.mode != CompileHot {
		in.hasten(recipient{record: record})
	}
}

func (in *Instance) compile(record, body uint32, p *profile, feedback []byte) bool {
	t, function := &in.tiering, in.describe(body)
	p.refuted = maps.Clone(p.refuted)
	for i, entry := range p.entries {
		if entry.Kind == compiler.Assumption && in.load32(p.data+uint32(i)*tier.EntrySize) != 0 {
			if p.refuted == nil {
				p.refuted = map[compiler.Guess]bool{}
			}
			p.refuted[entry.Operand] = true
		}
	}
	if function.Feedback, function.Refuted = feedback, p.refuted; p.version <= lastWithLeaves {
		function.Leaf = in.leavesOf(body)
	}
	program, err := compiler.Compile(function, in.runtime.layout.Tier)
	if err != nil {
		return false
	}
	in.SetFuel(in.Fuel() - int32(fuelPerByte*program.Size))
	if program.Digest == p.digest {
		return true
	}
	if !in.affordCode(program) {
		return false
	}
	// Old code that leaves now and then is better than waiting for the new, and the stepper alone is not.
	const stepsPerByte = 16
	steps := firstSteps + stepsPerByte*program.Size
	if p.size == 0 {
		in.store32(record+tier.RecordIsResting, tier.Resting)
		steps = firstSteps + program.Size
	}
	p.size, p.digest, p.entries = program.Size, program.Digest, program.Entries
	p.data = in.newData(body, program.Entries)
	p.isAwaited, p.stretch = true, stretchOf(function.Code)
	in.order(recipient{record: record}, program)
	if in.giveBudget(record, p, steps); p.version > 1 {
		t.startIn = 0 // No slice ends in the interpreter to say that the code is missed.
	}
	return true
}
