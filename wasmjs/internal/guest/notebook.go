package guest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/linear"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
	"github.com/jsandbox/jsandbox/wasmjs/internal/webassembly"
)

// Notebook runs the cells of one stateful session. Its creator closes it.
//
// The cells share one script, a [kernel], whose heap is saved after each of them. To roll back, to fork and to wake
// are then the same: start a new kernel from what was saved.
type Notebook struct {
	layer *Layer

	mu sync.Mutex
	// kernel is nil before the first cell, after a rollback, and while the notebook sleeps.
	kernel *kernel
	// heap is nil once the notebook is closed.
	heap *quickjs.Checkpoint
	// host is nil until a cell has been saved.
	host *savedHost
	// owesNote is set when something was closed, and no result has said so yet.
	owesNote, followsRollback bool
}

// savedHost is the host's side of a saved heap. It is immutable.
type savedHost struct {
	legacy  hostcall.Legacy
	realms  []quickjs.Realm
	started time.Time
	// grown is what the heap counts against the memory limit.
	grown, allocatedAtStart int64
	lastCompletion          int
}

// cellEnding is what runCell in assets/node/internal/cells.ts returns.
type cellEnding struct {
	ExitCode                int
	Thrown                  *backend.Thrown
	LeavesWork, HasHostWork bool
}

// NewNotebook returns a notebook with no variables.
func (l *Layer) NewNotebook() *Notebook {
	return &Notebook{layer: l, heap: quickjs.NewCheckpoint(l.heaps)}
}

// Run runs one cell.
func (n *Notebook) Run(ctx context.Context, attempt *backend.Attempt) (outcome backend.Outcome) {
	n.mu.Lock()
	defer n.mu.Unlock()
	defer n.rest()
	if n.kernel != nil && n.kernel.ctx.Err() != nil { // A process of its own has stopped it between cells.
		n.stopKernel()
		n.owesNote = true
	}
	isNew, isFresh := n.kernel == nil, n.host == nil
	if isNew {
		if err := n.startKernel(attempt); err != nil {
			return backend.Outcome{Stopped: job.Errorf(job.CodeInternal, "The session could not be resumed: %v", err)}
		}
	}
	k := n.kernel
	if refusal := k.beginCell(ctx, attempt); refusal != nil {
		if isNew {
			n.stopKernel()
		}
		return backend.Outcome{Stopped: refusal}
	}
	ending, err := n.evaluate(isNew)
	if stopped := k.endCell(); err == nil {
		err = stopped
	}
	outcome = k.takeOutcome()
	outcome.Cell = backend.CellOutcome{Fresh: isFresh, Closed: n.owesNote}
	n.owesNote = false
	if err == nil {
		err = n.save(ending.HasHostWork)
	}
	if n.followsRollback = err != nil; err != nil {
		return n.rollBack(outcome, err)
	}
	k.lend()
	outcome.ExitCode, outcome.Thrown = ending.ExitCode&0xff, ending.Thrown
	outcome.Cell.State, outcome.Cell.LeavesWork = backend.Kept, ending.LeavesWork
	return outcome
}

func (n *Notebook) startKernel(attempt *backend.Attempt) error {
	growth := webassembly.AddressesPerByte * min(attempt.Limits.Memory, quickjs.MaxGrowth)
	in, err := n.layer.snapshot.Resume(n.heap, growth)
	if err == nil {
		n.kernel = n.layer.newKernel(attempt, in, n.host)
	}
	return err
}

func (n *Notebook) stopKernel() {
	if n.kernel != nil {
		n.kernel.close()
		n.kernel = nil
	}
}

func (n *Notebook) evaluate(isNew bool) (ending cellEnding, err error) {
	k, in := n.kernel, n.kernel.in
	err = in.Run(k, func() {
		defer k.releaseCopies(0)
		if n.host == nil {
			k.allocatedAtStart = in.Allocated()
		}
		if isNew {
			k.relink(n.heap)
		}
		k.Refuel()
		result := k.callHook("runCell", k.toGuest(map[string]any{
			"path": k.attempt.FS.ScriptPath(), "setup": k.attempt.Setup, "hasPrelude": k.attempt.Prelude != "",
			"env":  k.attempt.Env,
			"args": k.attempt.Args, "isRestored": isNew && n.host != nil, "followsRollback": n.followsRollback,
		}))
		if result == quickjs.Exception {
			in.Abort(fmt.Errorf("the Node layer failed: %s", describeCaught(in)))
		}
		text, _ := in.AsString(result)
		in.Free(result)
		if err := json.Unmarshal([]byte(text), &ending); err != nil {
			in.Abort(fmt.Errorf("the Node layer did not say how the cell ended: %w", err))
		}
	})
	if overdrawn := k.settle(); err == nil {
		err = overdrawn
	}
	return ending, err
}

func (n *Notebook) save(hasHostWork bool) error {
	k := n.kernel
	legacy, err := k.job.Legacy(n.layer.heaps)
	if err == nil {
		err = k.in.Save(n.heap)
	}
	if err != nil {
		legacy.Release()
		return errors.Join(job.Errorf(job.CodeLimit, "The session's variables could not be saved: %v.", err).
			WithHint("Stop sessions that are no longer needed, or free some space on the server's disk."), err)
	}
	n.forgetHost()
	n.host = &savedHost{
		legacy: legacy, realms: slices.Clip(k.realms), started: hostcall.State[processState](k.job).started,
		grown: k.grown, allocatedAtStart: k.allocatedAtStart, lastCompletion: k.completions.last,
	}
	if k.wasm != nil {
		n.host.grown += k.wasm.memories // Their buffers stay in a copy, where nothing else would count them.
	}
	n.host.legacy.HasLosses = n.host.legacy.HasLosses || hasHostWork
	return nil
}

// rollBack completes the outcome of a cell that was stopped in mid-run, which leaves its kernel of no more use.
func (n *Notebook) rollBack(outcome backend.Outcome, cause error) backend.Outcome {
	if outcome.Stopped = n.kernel.stoppedBy(cause); outcome.Stopped == nil {
		outcome.Stopped = job.Errorf(job.CodeExit, "The cell ended its process, with status %d.", outcome.ExitCode)
	}
	n.stopKernel()
	outcome.Value, outcome.Cell.State = nil, backend.RolledBack
	outcome.Cell.Closed = outcome.Cell.Closed || n.hasLosses()
	if errors.Is(cause, linear.ErrDamaged) {
		n.heap.Release()
		n.forgetHost()
		n.heap, outcome.Cell.State = quickjs.NewCheckpoint(n.layer.heaps), backend.Lost
	}
	return outcome
}

func (n *Notebook) forgetHost() {
	if n.host != nil {
		n.host.legacy.Release()
		n.host = nil
	}
}

func (n *Notebook) hasLosses() bool { return n.host != nil && n.host.legacy.HasLosses }

// Fork returns an independent notebook with the same variables, which starts asleep. closed reports that this one
// has something open which the fork will find closed.
func (n *Notebook) Fork() (fork *Notebook, closed bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	closed = n.owesNote || n.kernel != nil && n.hasLosses()
	if n.host != nil {
		n.host.legacy.Retain()
	}
	fork = &Notebook{
		layer: n.layer, heap: n.heap.Clone(), host: n.host, owesNote: closed, followsRollback: n.followsRollback,
	}
	fork.rest()
	n.rest()
	return fork, closed
}

// Close frees the notebook.
func (n *Notebook) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.layer.idle.remove(n)
	if n.stopKernel(); n.heap != nil {
		n.heap.Release()
		n.heap = nil
		n.forgetHost()
	}
}
