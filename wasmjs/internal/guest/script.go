package guest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jsandbox/jsandbox/assets"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/modules"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
	"github.com/jsandbox/jsandbox/wasmjs/internal/webassembly"
)

// script is one attempt at a job, and the host of its instance.
type script struct {
	meter
	layer *Layer
	in    *quickjs.Instance
	job   *hostcall.Job
	// slice is the fuel that the guest was last given, and slices counts how often it was given any.
	slice, slices int32
	turnEnds      time.Time
	// nativeStack is what the memory budget has been told of the runtime's stack.
	nativeStack      int64
	allocatedAtStart int64
	// copied is the size of the long strings that the host calls under way have copied.
	copied int64
	// mapped is the guest's memory outside Go's heap. copiedSnapshot is what the budget has for the snapshot's pages.
	mapped, copiedSnapshot int64

	completions completions
	resolver    modules.Resolver
	compiler    compiler
	// importer is the module whose import was resolved last.
	importer string
	imports  importLog
	main     quickjs.Value
	realms   []quickjs.Realm
	// interruptAt is the deadline of the innermost vm call that has one.
	interruptAt time.Time
	addons      addonLog
	// wasm is nil until the script uses WebAssembly.
	wasm *wasmBinding
	// child is nil for the script of a job.
	child *child
}

// errExited ends a script that has finished or called process.exit.
var errExited = errors.New("the script has exited")

// Run runs an attempt in a fresh instance.
func (l *Layer) Run(ctx context.Context, attempt *backend.Attempt) backend.Outcome {
	return l.run(ctx, attempt, nil)
}

func (l *Layer) run(ctx context.Context, attempt *backend.Attempt, child *child) backend.Outcome {
	in, err := l.snapshot.Restore(webassembly.AddressesPerByte * min(attempt.Limits.Memory, quickjs.MaxGrowth))
	if err != nil {
		return backend.Outcome{Stopped: job.Errorf(job.CodeInternal, "%v", err)}
	}
	s := l.newScript(ctx, attempt, in)
	defer s.close()
	s.join(child)
	s.recordMapped(l.snapshot.Size()) // The system counts even the shared pages as resident, once for each job.

	err = in.Run(s, func() {
		s.allocatedAtStart = in.Allocated()
		s.Refuel()
		if s.callHook("main", s.toGuest(s.launch())) == quickjs.Exception {
			in.Abort(fmt.Errorf("the Node layer failed: %s", describeCaught(in)))
		}
		in.Abort(errExited)
	})
	if overdrawn, ok := errors.AsType[*job.Error](s.settle()); ok && overdrawn.Code == job.CodeFuel &&
		errors.Is(err, errExited) {
		err = overdrawn
	}
	outcome := hostcall.State[processState](s.job).outcome
	s.addons.explain(outcome.Thrown)
	if signal, killed := errors.AsType[machine.Signal](err); killed {
		outcome.ExitCode, err = signal.Status(), errExited
	}
	outcome.Stopped = s.stoppedBy(err)
	outcome.Fuel, outcome.PeakMemory = s.burned.Load(), l.snapshot.Size()+s.peakMemory()
	return outcome
}

func (l *Layer) newScript(ctx context.Context, attempt *backend.Attempt, in *quickjs.Instance) *script {
	s := &script{layer: l, in: in, main: quickjs.Undefined}
	s.attempt, s.busySince = attempt, time.Now()
	s.ctx, s.stop = context.WithCancelCause(ctx)
	s.job = &hostcall.Job{Attempt: attempt, Meter: &s.meter, Context: s.ctx}
	s.completions.arrived = make(chan struct{}, 1)
	s.resolver = modules.Resolver{FS: attempt.FS, Memo: &l.memo, Meter: &s.meter, IsBuiltin: assets.NodeModules().Has}
	*hostcall.State[processState](s.job) = processState{script: s, started: time.Now()}
	return s
}

func (s *script) close() {
	s.stop(errExited)
	s.job.Close()
	s.compiler.close()
	s.in.Close()
	s.recordMapped(-s.mapped)
	s.leave()
}

// launch is Launch in assets/node/internal/main.ts.
func (s *script) launch() map[string]any {
	a := s.attempt
	return map[string]any{
		"module": a.Program.Module, "usesRequire": a.Program.UsesRequire, "hasPrelude": a.Prelude != "",
		"path": a.FS.ScriptPath(), "env": a.Env, "args": a.Args, "setup": a.Setup, "command": s.child.describe(),
	}
}

func (s *script) stoppedBy(err error) *job.Error {
	if coded, ok := errors.AsType[*job.Error](err); ok {
		return coded
	}
	switch {
	case errors.Is(err, errExited):
		return nil
	case errors.Is(err, quickjs.ErrMemory):
		return backend.MemoryError(min(s.attempt.Limits.Memory, quickjs.MaxGrowth))
	case errors.Is(err, quickjs.ErrStack):
		return backend.StackError()
	case s.ctx.Err() != nil:
		return job.Errorf(job.CodeCanceled, "%v", err)
	}
	return job.Errorf(job.CodeInternal, "the embedded engine failed: %v", err)
}

// callHook calls a function of Hooks in assets/node/internal/main.ts.
func (s *script) callHook(name string, args ...quickjs.Value) quickjs.Value {
	hook := s.in.Get(s.in.Kept(), name)
	result := s.in.Call(hook, args...)
	s.in.Free(hook)
	return result
}

// maxNesting bounds calls from the guest through the host into the guest, each of which holds a stack.
const maxNesting = 1000

func (s *script) Native(id int, values []quickjs.Value) quickjs.Value {
	defer s.releaseCopies(s.copied)
	args := arguments{s.in, values}
	if index, asynchronous, ok := s.layer.opOf(id); ok {
		return s.callOp(s.layer.ops[index], args, asynchronous)
	}
	if id < 0 || id >= len(s.layer.natives) {
		s.in.Abort(fmt.Errorf("the engine called host function %d, which does not exist", id))
	}
	if reflect := s.layer.natives[id].reflect; reflect != nil {
		return reflect(s.layer, args)
	}
	s.abortIfStopped() // These burn little fuel, however long they take.
	if s.in.Depth() > maxNesting {
		return s.throw(&hostcall.Error{Name: "RangeError", Message: "Maximum call stack size exceeded"})
	}
	return s.layer.natives[id].serve(s, args)
}

func (s *script) Rejection(promise, reason quickjs.Value, handled bool) {
	s.in.Free(s.ignoreThrown(s.callHook("onRejection", s.in.Dup(promise), s.in.Dup(reason), quickjs.Bool(handled))))
}

func (s *script) WrapReaction(handler quickjs.Value) quickjs.Value {
	if wrapped := s.ignoreThrown(s.callHook("bindReaction", s.in.Dup(handler))); wrapped.IsObject() {
		return wrapped
	}
	return s.in.Dup(handler)
}

// ignoreThrown is for hooks that have no way to fail, and can only do so at the end of the stack.
func (s *script) ignoreThrown(result quickjs.Value) quickjs.Value {
	if result == quickjs.Exception {
		s.in.Free(s.in.Catch())
		return quickjs.Undefined
	}
	return result
}

func (s *script) Zone() *time.Location { return hostcall.State[hostcall.Zone](s.job).Location }
