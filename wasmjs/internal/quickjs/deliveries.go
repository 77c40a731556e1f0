package quickjs

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/compiler"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
)

// A job goes on while wazero compiles its programs, one batch at a time. It takes the code after a fixed number of
// slices, and waits for it if it must, so the speed of the compiler changes nothing but the clock.
const (
	// A program waits for others to join it, for a slice for each function that has a record, up to mostGathering. A
	// job with few hot functions thus has each at once, and one with many loses a small part of its time.
	mostGathering = 80
	// A slice that is spent for want of code counts for impatience until its batch starts.
	impatience = 24
	// mostInBatch is in bytes. It bounds the work that goes on after a job has ended.
	mostInBatch = 48 << 10
	// A batch is due after slicesToCompile, and one more for every bytesPerSlice.
	slicesToCompile, bytesPerSlice = 2, 110
)

// recipient is either the record of a function, or the bytecode of a regular expression.
type recipient struct {
	record  uint32
	pattern string
}

// order is a program on its way to its recipient.
type order struct {
	recipient
	program compiler.Program
}

// deliveries holds the programs that are on their way.
type deliveries struct {
	waiting []order
	// batch is being compiled, unless it is the zero value.
	batch batch
	// startIn and dueIn count the slices until the waiting programs are started, and until the batch is taken.
	startIn, dueIn int
}

type batch struct {
	*compilation
	orders []order
}

func (in *Instance) order(which recipient, program compiler.Program) {
	t := &in.tiering
	if len(t.waiting) == 0 {
		t.startIn = min(len(t.profiles)+len(t.matchers), mostGathering)
	}
	t.waiting = append(t.waiting, order{which, program})
}

// miss brings the next delivery forward, since the job has done without its code for as long as some slices last.
func (in *Instance) miss(slices int) {
	t := &in.tiering
	t.startIn, t.dueIn, t.saved = t.startIn-impatience, t.dueIn-slices, nil
}

// onRefuel may be called anywhere in the engine, so it must not allocate there.
func (in *Instance) onRefuel([]uint64) {
	in.host.Refuel()
	t := &in.tiering
	if t.batch.orders == nil && len(t.waiting) == 0 {
		return
	}
	if t.startIn, t.dueIn, t.saved = t.startIn-1, t.dueIn-1, nil; t.batch.orders != nil && t.dueIn <= 0 {
		in.deliver(&t.batch)
	}
	if t.batch.orders == nil && len(t.waiting) > 0 && t.startIn <= 0 {
		count, size := 0, 0
		for ; count < len(t.waiting) && size < mostInBatch; count++ {
			size += t.waiting[count].program.Size
		}
		t.batch, t.dueIn = in.startBatch(t.take(0, count)), slicesToCompile+size/bytesPerSlice
	}
}

// take removes the waiting programs from one index up to another.
func (d *deliveries) take(start, end int) []order {
	taken := slices.Clone(d.waiting[start:end])
	d.waiting = slices.Delete(d.waiting, start, end)
	return taken
}

func (in *Instance) startBatch(orders []order) batch {
	programs, mode, size, largest := make([]compiler.Program, len(orders)), in.tiering.mode, 0, 0
	for i, o := range orders {
		programs[i], size, largest = o.program, size+o.program.Size, max(largest, o.program.Size)
	}
	working := workingMemory(size, largest)
	link := func() program { return newProgram(compiler.Link(programs), mode, working) }
	return batch{in.startCompiling(working, link), orders}
}

// deliver gives a batch's code to its recipients, and empties it.
func (in *Instance) deliver(b *batch) {
	t, first := &in.tiering, in.link(b.compilation)
	for i, o := range b.orders {
		if o.pattern != "" {
			t.matchers[o.pattern] = first + uint32(i)
			continue
		}
		p := t.profiles[o.record]
		p.isAwaited = false
		in.store32(o.record+tier.RecordSlot, first+uint32(i))
		in.store32(o.record+tier.RecordData, p.data)
		in.store32(o.record+tier.RecordIsResting, 0)
		in.giveBudget(o.record, &p, p.patience())
		t.profiles[o.record] = p
	}
	*b = batch{}
}

// hasten takes a program at once, and reports whether its recipient was waiting for one. A long loop cannot go back to
// the interpreter, and the stepper is too slow to be worth running meanwhile.
func (in *Instance) hasten(which recipient) bool {
	t, isItsOwn := &in.tiering, func(o order) bool { return o.recipient == which }
	if slices.ContainsFunc(t.batch.orders, isItsOwn) {
		in.deliver(&t.batch)
		return true
	}
	at := slices.IndexFunc(t.waiting, isItsOwn)
	if at >= 0 {
		in.deliver(new(in.startBatch(t.take(at, at+1))))
	}
	return at >= 0
}
