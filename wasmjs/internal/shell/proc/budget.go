package proc

import (
	"context"
	"errors"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
)

const (
	// bytesPerFuel is how many bytes can be copied or searched in the time of one unit of fuel.
	bytesPerFuel = 16
	// workSlice is the work between two calls of the meter, about 0.1 ms.
	workSlice = 20_000 * bytesPerFuel
	// memoryStep is the least that is reserved at once, and memorySlack the most that stays reserved unused.
	memoryStep, memorySlack = 16 << 10, 1 << 20
	// hugeSize is more than any limit, and small enough for sums of it not to overflow.
	hugeSize = 1 << 50
)

// Budget charges the work of one goroutine to the job, in batches. Once a limit is passed or the
// context has ended, its methods panic with an [Exit].
type Budget struct {
	Context context.Context
	Machine *machine.Machine

	work                 int
	held, kept, reserved int
}

// Burn charges fuel, of which a unit is worth about 5 ns.
func (b *Budget) Burn(fuel int) { b.Scan(fuel * bytesPerFuel) }

// Scan charges for copying or searching so many bytes.
func (b *Budget) Scan(bytes int) {
	if b.work += bytes; b.work >= workSlice {
		b.settle()
	}
}

func (b *Budget) settle() {
	fuel := b.work / bytesPerFuel
	b.work %= bytesPerFuel
	if b.Machine.Burn(int64(fuel)) != nil {
		b.stop()
	}
	b.Check()
}

// Check stops the process if its context has ended.
func (b *Budget) Check() {
	if b.Context.Err() != nil {
		b.stop()
	}
}

func (b *Budget) stop() { panic(Exit(StatusOf(b.Context))) }

// StatusOf returns the exit status of a process that has been stopped from outside.
func StatusOf(ctx context.Context) int {
	if signal, ok := errors.AsType[machine.Signal](context.Cause(ctx)); ok {
		return signal.Status()
	}
	return machine.Kill.Status()
}

// Hold counts memory, before it is allocated, until [Budget.Release] returns to an earlier mark.
func (b *Budget) Hold(bytes int) {
	b.held += bytes
	b.reserve()
	b.Scan(bytes)
}

// Mark returns how much is held now.
func (b *Budget) Mark() int { return b.held }

// Release gives back all that has been held since the mark.
func (b *Budget) Release(mark int) {
	b.held = mark
	b.trim()
}

// Keep counts memory that does not follow the nesting of calls. A negative amount gives it back.
func (b *Budget) Keep(bytes int) {
	b.kept += bytes
	if bytes > 0 {
		b.reserve()
	} else {
		b.trim()
	}
}

func (b *Budget) reserve() {
	if missing := b.held + b.kept - b.reserved; missing > 0 {
		if b.Machine.Reserve(int64(missing+memoryStep)) != nil {
			b.stop()
		}
		b.reserved += missing + memoryStep
	}
}

func (b *Budget) trim() {
	if unused := b.reserved - b.held - b.kept; unused > memorySlack {
		b.Machine.Release(int64(unused))
		b.reserved -= unused
	}
}

// Close pays for the last work and gives back all memory.
func (b *Budget) Close() {
	_ = b.Machine.Burn(int64(b.work / bytesPerFuel)) // A failure has ended every context.
	b.Machine.Release(int64(b.reserved))
	b.work, b.held, b.kept, b.reserved = 0, 0, 0, 0
}

// Lacks reports a feature that this shell does not have, which stops the whole machine.
func (b *Budget) Lacks(feature string) {
	b.Machine.Lacks(feature)
	panic(Exit(127))
}

// Fail stops the whole machine because a limit has been passed.
func (b *Budget) Fail(err *job.Error) {
	b.Machine.Fail(err)
	b.stop()
}

// TooDeep stops the whole machine because calls or data are nested past a limit.
func (b *Budget) TooDeep(what string, limit int) {
	b.Fail(job.Errorf(job.CodeLimit, "Maximum call stack size exceeded: %s nested more than %d deep.", what, limit).
		WithHint("Look for endless recursion, or nest less deeply."))
}

// Times multiplies two sizes without overflow. A negative one counts as zero.
func Times(a, b int) int {
	if a <= 0 || b <= 0 {
		return 0
	}
	if a > hugeSize/b {
		return hugeSize
	}
	return a * b
}

// Append copies text a piece at a time, so that it can be stopped. The caller has made, and charged, the room.
func (b *Budget) Append(to []byte, text string) []byte {
	for ; len(text) > workSlice; text = text[workSlice:] {
		b.Scan(workSlice)
		to = append(to, text[:workSlice]...)
	}
	b.Scan(len(text))
	return append(to, text...)
}

// Clone copies text as Append does. The caller charges for the memory.
func (b *Budget) Clone(text string) string {
	return View(b.Append(make([]byte, 0, len(text)), text))
}

// Enlarge copies a list into one with the given room, a piece at a time. The caller charges for the memory.
func Enlarge[T any](b *Budget, list []T, room int) []T {
	const piece = 4096
	larger := make([]T, 0, room)
	for ; len(list) > piece; list = list[piece:] {
		b.Burn(piece)
		larger = append(larger, list[:piece]...)
	}
	return append(larger, list...)
}

// Push is append for a list that may grow so long that moving it must be stoppable.
func (b *Budget) Push(list []string, text string) []string {
	if len(list) == cap(list) {
		list = Enlarge(b, list, len(list)+len(list)/2+4)
	}
	return append(list, text)
}

// Buffer is a growing run of bytes whose room is charged to a budget until Free.
type Buffer struct {
	Budget *Budget
	Bytes  []byte
}

// Grow makes room for so many more bytes.
func (b *Buffer) Grow(more int) {
	if more <= cap(b.Bytes)-len(b.Bytes) {
		return
	}
	size := max(len(b.Bytes)+min(more, hugeSize), cap(b.Bytes)+cap(b.Bytes)/2, 64)
	b.Budget.Keep(size - cap(b.Bytes))
	old := b.View()
	b.Bytes = make([]byte, 0, size) // From here on Free gives back what has been kept.
	b.Bytes = b.Budget.Append(b.Bytes, old)
}

// Add appends text.
func (b *Buffer) Add(text string) {
	b.Grow(len(text))
	b.Bytes = b.Budget.Append(b.Bytes, text)
}

// AddByte appends one byte.
func (b *Buffer) AddByte(c byte) {
	b.Grow(1)
	b.Bytes = append(b.Bytes, c)
}

// Repeat appends a byte count times.
func (b *Buffer) Repeat(c byte, count int) {
	b.Grow(max(count, 0))
	for range count {
		b.Budget.Scan(2)
		b.Bytes = append(b.Bytes, c)
	}
}

// Write serves io.Writer.
func (b *Buffer) Write(data []byte) (int, error) {
	b.Add(View(data))
	return len(data), nil
}

// Reset empties the buffer and keeps its room.
func (b *Buffer) Reset() { b.Bytes = b.Bytes[:0] }

// View returns the content, which is valid until the next change.
func (b *Buffer) View() string { return View(b.Bytes) }

// Free empties the buffer and gives its room back.
func (b *Buffer) Free() {
	b.Budget.Keep(-cap(b.Bytes))
	b.Bytes = nil
}

// Take frees the buffer and returns its content, which stays charged as by [Budget.Hold].
func (b *Buffer) Take() string {
	data := b.Bytes
	b.Free()
	b.Budget.Hold(len(data))
	if cap(data) > 2*len(data) {
		return string(data)
	}
	return View(data)
}
