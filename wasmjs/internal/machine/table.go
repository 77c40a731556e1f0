package machine

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/jsandbox/jsandbox/job"
)

// MaxProcesses bounds the processes that a job or a session runs at once.
const MaxProcesses = 128

// FirstPID is the number of a table's first process.
const FirstPID = 7

// Signal is a signal by its number on Linux. It is the cause of a killed process's context.
type Signal int

// The signals that the machine itself treats apart.
const (
	Interrupt Signal = 2
	Kill      Signal = 9
	Broken    Signal = 13
	Terminate Signal = 15
)

func (s Signal) Error() string { return "killed by signal " + strconv.Itoa(int(s)) }

// Status is the exit status that a shell gives a process that the signal has ended.
func (s Signal) Status() int { return 128 + int(s) }

// Suspends reports SIGSTOP, SIGTSTP, SIGTTIN and SIGTTOU, which a machine cannot obey.
func (s Signal) Suspends() bool { return s >= 19 && s <= 22 }

// isFatal is false for 0, which only asks whether a process exists, and for SIGCHLD, SIGCONT, SIGURG and SIGWINCH.
func (s Signal) isFatal() bool { return !slices.Contains([]Signal{0, 17, 18, 23, 28}, s) }

// Table is the running processes. The zero value is empty.
type Table struct {
	mu      sync.Mutex
	last    int
	running map[int]*Process
}

// Process is an entry of a [Table].
type Process struct {
	PID, ParentPID int
	Args           []string
	// Context ends when the process is killed or gone, and when the context that it was started with ends.
	Context context.Context

	table  *Table
	stop   context.CancelCauseFunc
	trap   func(Signal) bool
	done   chan struct{}
	parent *Process
	// members counts the process itself until it exits, and its children until they are gone.
	members int
	gone    chan struct{}
}

type processKey struct{}

// Current returns the process that ctx belongs to, or nil.
func Current(ctx context.Context) *Process {
	p, _ := ctx.Value(processKey{}).(*Process)
	return p
}

// Start adds a process, for which the caller then works until it calls Exit. Whatever runs beside its
// starter must be one: a stage of a pipeline, or a command in the background. A process that is to
// outlive its starter needs a ctx that does too. The error is a *job.Error of the code "limit".
func (t *Table) Start(ctx context.Context, args []string) (*Process, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.running) >= MaxProcesses {
		return nil, job.Errorf(job.CodeLimit, "Too many processes: the limit is %d at once.", MaxProcesses).
			WithHint("Start fewer children, workers or background commands at a time.")
	}
	if t.running == nil {
		t.running = map[int]*Process{}
	}
	t.last++
	p := &Process{
		PID: FirstPID + t.last - 1, ParentPID: 1, Args: args,
		table: t, members: 1, done: make(chan struct{}), gone: make(chan struct{}),
	}
	if parent := Current(ctx); parent != nil && parent.table == t && parent.members > 0 {
		p.ParentPID, p.parent = parent.PID, parent
		parent.members++
	}
	p.Context, p.stop = context.WithCancelCause(p.Within(ctx))
	t.running[p.PID] = p
	return p, nil
}

// Within returns a context in which p is the current process, and which ends only when ctx does.
func (p *Process) Within(ctx context.Context) context.Context {
	return context.WithValue(ctx, processKey{}, p)
}

// Exit takes the process off the table. What it has started lives on. It is called once.
func (p *Process) Exit() {
	p.table.mu.Lock()
	defer p.table.mu.Unlock()
	delete(p.table.running, p.PID)
	p.trap = nil
	close(p.done)
	for ; p != nil; p = p.parent {
		if p.members--; p.members > 0 {
			return
		}
		p.stop(context.Canceled)
		close(p.gone)
	}
}

// Gone is closed when the process and all its descendants have exited.
func (p *Process) Gone() <-chan struct{} { return p.gone }

// Done is closed when the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Trap offers every signal but [Kill] to handle, which reports whether it takes it and must not block.
func (p *Process) Trap(handle func(Signal) bool) {
	p.table.mu.Lock()
	defer p.table.mu.Unlock()
	p.trap = handle
}

// Len counts the processes that run.
func (t *Table) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.running)
}

// Processes lists those that run, by PID.
func (t *Table) Processes() []*Process {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.SortedFunc(maps.Values(t.running), func(a, b *Process) int { return a.PID - b.PID })
}

// Signal sends a signal, and reports whether there is such a process. Unless it is trapped, it ends the
// process's context. A process with no trap and one child stands for that child, as a shell that has
// replaced itself with its last command would.
func (t *Table) Signal(pid int, signal Signal) bool {
	t.mu.Lock()
	p := t.running[pid]
	var trap func(Signal) bool
	for receiver := p; receiver != nil && trap == nil; receiver = t.onlyChild(receiver) {
		trap = receiver.trap
	}
	t.mu.Unlock()
	if p == nil {
		return false
	}
	trapped := signal != 0 && signal != Kill && trap != nil && trap(signal)
	if !trapped && signal.isFatal() {
		p.stop(signal)
	}
	return true
}

func (t *Table) onlyChild(parent *Process) (child *Process) {
	for _, p := range t.running {
		if p.ParentPID == parent.PID {
			if child != nil {
				return nil
			}
			child = p
		}
	}
	return child
}
