package sqlite

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"runtime/debug"
	"time"

	wasm "github.com/ncruces/go-sqlite3-wasm/v6"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// machine is one job's copy of SQLite, which all its connections share. Its methods that start with X are
// the functions that SQLite imports.
type machine struct {
	// Xenv is nil. It stands for the imports of features that are never turned on.
	wasm.Xenv
	c      *wasm.Module
	memory memory
	job    *hostcall.Job
	// call is the op that is running.
	call *hostcall.Call

	// workers[:depth] are in the middle of a task: each but the last waits for the script's callback.
	workers []*worker
	depth   int
	// broken is set once a task has been cut short, which leaves SQLite's memory in no usable state.
	broken error

	// scratch is room in SQLite's memory for the output arguments of one call.
	scratch int32
	// now is the time that one op sees throughout, or zero until it asks.
	now time.Time

	tables
	lastConnection int
	// user is the connection for which SQLite is working.
	user       *connection
	backups    map[*backup]bool
	extensions []extension
	files      fileSystem
	stackGuard []byte
	// saved is the state as of a session's last cell, and hasRun reports a task since.
	saved  *saved
	hasRun bool
	// arguments is reused by every op that binds values.
	arguments []value
}

// A task calls into SQLite.
type task func() (any, error)

// worker runs tasks on a coroutine, so that one can stop halfway while the script runs a callback.
type worker struct {
	task   task
	yield  func(reply) bool
	next   func() (reply, bool)
	stop   func()
	answer answer
}

// reply is a task's result or, if waiting is set, its request for a callback.
type reply struct {
	result  any
	err     error
	waiting bool
}

// halt is the panic that unwinds SQLite when the job is ending.
type halt struct{ error }

func machineOf(c *hostcall.Call) *machine {
	m := hostcall.State[machine](c.Job)
	if m.job == nil {
		m.adopt()
	}
	m.job, m.call = c.Job, c
	return m
}

// run starts a task, and returns its result or its first request for a callback.
func (m *machine) run(work task) (any, error) {
	const deepest = 64
	switch {
	case m.broken != nil:
		return nil, m.broken
	case m.depth == deepest:
		return nil, &hostcall.Error{Name: "RangeError", Message: "Maximum call stack size exceeded"}
	case !m.callsBack:
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // See memory.revoke.
		m.now = time.Time{}
		r := m.guard(work)
		return r.result, r.err
	case m.depth == len(m.workers):
		m.workers = append(m.workers, m.newWorker())
	}
	if m.depth == 0 {
		m.now = time.Time{}
	}
	m.workers[m.depth].task = work
	m.depth++
	return m.proceed()
}

func (m *machine) proceed() (any, error) {
	r, _ := m.workers[m.depth-1].next()
	if !r.waiting {
		m.depth--
	}
	return r.result, r.err
}

func (m *machine) newWorker() *worker {
	w := &worker{}
	w.next, w.stop = iter.Pull(func(yield func(reply) bool) {
		debug.SetPanicOnFault(true) // See memory.revoke. The setting belongs to this goroutine.
		w.yield = yield
		for more := true; more; {
			more = yield(m.guard(w.task))
		}
	})
	return w
}

// guard turns a trap into an error.
func (m *machine) guard(work task) (r reply) {
	defer func() {
		recovered := recover()
		if recovered == nil {
			return
		}
		if halted, ok := recovered.(halt); ok {
			m.broken = halted.error
		} else if m.broken = context.Cause(m.job.Context); m.broken == nil {
			m.broken = trapError(recovered)
		}
		r = reply{err: m.broken}
	}()
	if m.hasRun = true; m.c == nil {
		m.start()
	}
	r.result, r.err = work()
	return r
}

// trapError explains a panic in SQLite's code. While the job runs, only the pages below the stack can fault.
func trapError(recovered any) error {
	if _, isFault := recovered.(interface{ Addr() uintptr }); isFault {
		return job.Errorf(job.CodeUnsupported, "SQL that overflows the stack of node:sqlite")
	}
	return job.Errorf(job.CodeUnsupported, "an operation on which SQLite failed (%v)", recovered)
}

func (m *machine) start() {
	m.must(m.memory.open(m.job))
	m.c = wasm.New(m)
	m.c.X_initialize()
	m.enlargeStack()
	m.scratch = m.allocate(scratchSize)
	m.backups = map[*backup]bool{}
	m.files.init()
	m.correctBuiltins()
	m.linkExtensions()
	if m.saved != nil {
		m.restore()
	}
}

// enlargeStack moves SQLite's stack to its heap, above pages that fault. The build's own 64 KiB overflow on SQL that
// is well within SQLite's limits, such as a sum of some hundred terms.
func (m *machine) enlargeStack() {
	const guardSize, stackSize = 2 * pageSize, 16 * pageSize
	// A spare page lies below the guard, since the search for a string's end reads some bytes past it.
	bottom := (m.allocate(2*pageSize+guardSize+stackSize) + 2*pageSize - 1) &^ (pageSize - 1)
	m.stackGuard = m.bytes(bottom, guardSize)
	forbid(m.stackGuard)
	*m.c.X__stack_pointer() = bottom + guardSize + stackSize
}

// must unwinds SQLite if the job is ending.
func (*machine) must(err error) {
	if err != nil {
		panic(halt{err})
	}
}

var errClosed = errors.New("the job has ended")

// ask stops the task until the guest has run a callback.
func (m *machine) ask(request []any) answer {
	w, user := m.workers[m.depth-1], m.user
	if !w.yield(reply{result: request, waiting: true}) {
		m.must(errClosed)
	}
	m.must(m.broken)
	m.user = user
	return w.answer
}

// Finish closes what the script left open, as Node does at exit, so that no journal is left behind. A script
// that is cut short does leave one, from which SQLite recovers when the database is next opened.
func (m *machine) Finish() {
	if m.c == nil || m.depth > 0 {
		return
	}
	_, _ = m.run(func() (any, error) {
		for _, db := range m.connections {
			m.closeConnection(db)
		}
		return nil, nil
	})
}

// Close frees the machine without running any more of SQLite.
func (m *machine) Close() error {
	for _, w := range m.workers {
		w.stop()
	}
	m.workers, m.broken = nil, errClosed
	m.files.close()
	return m.memory.close()
}

func (m *machine) Xmemory() wasm.Memory { return &m.memory }

// stepsPerCheck is how many of SQLite's instructions run between two checks of the limits.
const stepsPerCheck = 1000

func (m *machine) Xgo_progress_handler(int32) int32 {
	const fuelPerStep = 5
	m.must(m.job.Burn(stepsPerCheck * fuelPerStep))
	return 0
}

// The rest of this file reads and writes SQLite's memory. Only a task may do that.

const scratchSize = 16

func (m *machine) bytes(address, size int32) []byte {
	return m.memory.bytes[uint32(address):][:uint32(size):uint32(size)]
}

func (m *machine) load(address int32) int32 {
	return int32(binary.LittleEndian.Uint32(m.bytes(address, 4)))
}

func (m *machine) store(address, value int32) {
	binary.LittleEndian.PutUint32(m.bytes(address, 4), uint32(value))
}

func (m *machine) store64(address int32, value int64) {
	binary.LittleEndian.PutUint64(m.bytes(address, 8), uint64(value))
}

// text returns the C string at an address, or "" for a null pointer.
func (m *machine) text(address int32) string {
	if address == 0 {
		return ""
	}
	text, _, _ := bytes.Cut(m.memory.bytes[uint32(address):], []byte{0})
	m.must(m.call.Hold(int64(len(text))))
	return string(text)
}

// textOrNull is text for the guest.
func (m *machine) textOrNull(address int32) any {
	if address == 0 {
		return hostcall.Null{}
	}
	return m.text(address)
}

func (m *machine) allocate(size int) int32 {
	address := m.c.Xsqlite3_malloc64(int64(size))
	if address == 0 {
		m.must(job.Errorf(job.CodeUnsupported, "a value of %d bytes in SQLite", size))
	}
	return address
}

// place copies data into SQLite's memory, followed by a zero. The caller frees it.
func (m *machine) place(data []byte) int32 {
	address := m.allocate(len(data) + 1)
	room := m.bytes(address, int32(len(data)+1))
	room[copy(room, data)] = 0
	return address
}

// withText calls use with a C string that lasts as long as the call.
func (m *machine) withText(text string, use func(address int32) int32) int32 {
	address := m.place([]byte(text))
	result := use(address)
	m.c.Xsqlite3_free(address)
	return result
}
