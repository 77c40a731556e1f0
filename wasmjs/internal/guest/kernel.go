package guest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

// kernel is a script that runs one cell after another. What it starts keeps its attempt for longer than any cell, so
// it has one of its own, which passes on to that of the present cell.
type kernel struct {
	*script
	// cell is the one that is running, or nil.
	cell atomic.Pointer[runningCell]
	// unfollow stops the end of the cell's context from stopping the kernel.
	unfollow     func() bool
	releaseFiles func()

	account backend.Account
	// charged is what the kernel has in account. lent is what it has given back until the next cell.
	charged atomic.Int64
	lent    int64
	// grown is the heap's share of the meter's memory. unmapped is what s.mapped was when the last cell ended.
	grown, unmapped int64
	isRelinking     bool
}

type runningCell struct {
	*backend.Attempt
	ctx context.Context
}

var errBetweenCells = errors.New("the cell that made this call has ended")

// newKernel takes the attempt of the first cell, and saved is nil for a heap that is still the snapshot's.
func (l *Layer) newKernel(first *backend.Attempt, in *quickjs.Instance, saved *savedHost) *kernel {
	k := &kernel{account: first.Kept, releaseFiles: first.FS.Hold(), unmapped: l.snapshot.Size()}
	own := *first
	own.Stdin, own.QuickFuel = nil, 0
	own.Stdout = cellOutput{k, func(a *backend.Attempt) io.Writer { return a.Stdout }}
	own.Stderr = cellOutput{k, func(a *backend.Attempt) io.Writer { return a.Stderr }}
	own.Grow, own.Shrink, own.Call, own.Install = k.growAccount, k.shrinkAccount, k.call, k.install
	own.Unsupported = func(feature string) {
		if cell := k.cell.Load(); cell != nil {
			cell.Unsupported(feature)
		}
	}
	k.script = l.newScript(cellValues{context.Background(), k}, &own, in)
	if saved != nil {
		k.job.Inherit(saved.legacy)
		hostcall.State[processState](k.job).started = saved.started
		k.realms, k.allocatedAtStart, k.completions.last = saved.realms, saved.allocatedAtStart, saved.lastCompletion
		k.grown, k.held, k.granted, k.lent = saved.grown, saved.grown, saved.grown, saved.grown
		k.unmapped += saved.grown
	}
	return k
}

// Grow tells the heap's memory from the host's, which a new kernel does not take over.
func (k *kernel) Grow(bytes int64) bool {
	if k.isRelinking {
		return true
	}
	granted := k.script.Grow(bytes)
	k.grown += bytes
	return granted
}

// relink brings back a saved heap's compiled code. Earlier cells have paid for that, in time and in memory.
func (k *kernel) relink(heap *quickjs.Checkpoint) {
	defer backend.PauseClock(k.ctx)()
	k.isRelinking = true
	k.in.Relink(heap)
	k.isRelinking = false
}

// beginCell starts a cell, unless the memory budget has no room for the heap.
func (k *kernel) beginCell(ctx context.Context, attempt *backend.Attempt) *job.Error {
	if !k.growAccount(k.lent) {
		return backend.BudgetError()
	}
	k.recordMapped(k.unmapped)
	k.lent, k.unmapped = 0, 0

	own := k.attempt
	own.Program, own.Packages, own.Env, own.Args = attempt.Program, attempt.Packages, attempt.Env, attempt.Args
	own.Setup, own.Prelude = attempt.Setup, attempt.Prelude
	k.mu.Lock()
	if own.Limits != attempt.Limits {
		own.Limits = attempt.Limits
	}
	k.peak, k.busySince = k.held, time.Now()
	k.mu.Unlock()
	k.burned.Store(0)
	k.cell.Store(&runningCell{attempt, ctx})
	k.unfollow = context.AfterFunc(ctx, func() { k.stop(context.Cause(ctx)) })
	if paused := k.paused.Swap(nil); paused != nil {
		close(*paused)
	}
	return nil
}

// endCell returns why the kernel was stopped, if it was.
func (k *kernel) endCell() error {
	cell := k.cell.Swap(nil)
	k.paused.Store(new(make(chan struct{})))
	if !k.unfollow() {
		k.stop(context.Cause(cell.ctx))
	}
	return context.Cause(k.ctx)
}

// waitForCell holds up the host's work and the child processes of a kernel for as long as no cell runs, since
// nothing would then limit them.
func (m *meter) waitForCell() {
	if paused := m.budget().paused.Load(); paused != nil {
		select {
		case <-*paused:
		case <-m.ctx.Done():
		}
	}
}

func (k *kernel) takeOutcome() backend.Outcome {
	process := hostcall.State[processState](k.job)
	outcome := process.outcome
	process.outcome = backend.Outcome{}
	outcome.Fuel, outcome.PeakMemory = k.burned.Load(), k.layer.snapshot.Size()+k.peakMemory()
	k.Release(process.valueBytes)
	process.valueBytes = 0
	return outcome
}

// lend gives the memory budget back what an idle kernel does not occupy. It follows a save.
func (k *kernel) lend() {
	k.compiler.close()
	if k.nativeStack > 0 {
		k.in.ShedStacks()
	}
	k.mu.Lock()
	spare := k.granted - k.held + k.nativeStack
	k.granted, k.nativeStack = k.held, 0
	k.mu.Unlock()
	if k.in.IsPaged() {
		k.lent, k.unmapped = k.grown+k.copiedSnapshot, k.grown+k.layer.snapshot.Size()
		k.recordMapped(-k.unmapped)
	}
	k.shrinkAccount(spare + k.lent)
}

func (k *kernel) close() {
	k.script.close()
	k.releaseFiles()
	k.shrinkAccount(k.charged.Load())
}

func (k *kernel) growAccount(bytes int64) bool {
	granted := bytes == 0 || k.account.Grow(bytes)
	if granted {
		k.charged.Add(bytes)
	}
	return granted
}

func (k *kernel) shrinkAccount(bytes int64) {
	k.charged.Add(-bytes)
	k.account.Shrink(bytes)
}

func (k *kernel) call(_ context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
	if cell := k.cell.Load(); cell != nil {
		return cell.Call(cell.ctx, name, args)
	}
	return nil, errBetweenCells
}

func (k *kernel) install(ctx context.Context, project deps.Project) (*deps.Tree, error) {
	if cell := k.cell.Load(); cell != nil {
		return cell.Install(ctx, project)
	}
	return nil, job.Errorf(job.CodeCanceled, "%v", errBetweenCells)
}

// cellOutput writes to the present cell. Between cells it waits for the next.
type cellOutput struct {
	kernel *kernel
	stream func(*backend.Attempt) io.Writer
}

func (o cellOutput) Write(p []byte) (int, error) {
	o.kernel.waitForCell()
	if cell := o.kernel.cell.Load(); cell != nil {
		return o.stream(cell.Attempt).Write(p)
	}
	return len(p), nil
}

// cellValues has the values of the present cell's context, such as its clock.
type cellValues struct {
	context.Context
	kernel *kernel
}

func (v cellValues) Value(key any) any {
	if cell := v.kernel.cell.Load(); cell != nil {
		return context.WithoutCancel(cell.ctx).Value(key)
	}
	return nil
}
