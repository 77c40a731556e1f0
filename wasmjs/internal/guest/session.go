package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell"
)

// Session runs the commands and servers of one session, and keeps what they leave running. All of those share one
// table of processes and one memory limit. It serves one call at a time, and its creator closes it.
type Session struct {
	layer  *Layer
	table  machine.Table
	memory atomic.Int64

	mu sync.Mutex
	// lingering are the calls whose processes still run.
	lingering map[*call]struct{}
	// notes tell the next call what has been stopped in the background.
	notes []string
}

// NewSession starts nothing.
func (l *Layer) NewSession() *Session { return &Session{layer: l} }

// held and count keep the memory of all the session's processes. A nil session has none.
func (s *Session) held() int64 {
	if s == nil {
		return 0
	}
	return s.memory.Load()
}

func (s *Session) count(bytes int64) {
	if s != nil {
		s.memory.Add(bytes)
	}
}

// noteStopped does nothing in a nil session.
func (s *Session) noteStopped(command string, why *job.Error) {
	const most = 8
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.notes) < most {
		s.notes = append(s.notes, fmt.Sprintf("What %.100q had left running has ended. %s", command, why.Message))
	}
}

func (s *Session) takeNotes() (notes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	notes, s.notes = s.notes, nil
	return notes
}

// call is one command or server, and all that it starts.
type call struct {
	session *Session
	budget  *meter
	process *machine.Process
	// port is that of a server, and else zero.
	port int
	// detach frees the processes from the call's context. It reports false if that has ended.
	detach func() bool
	// over is closed when the processes of a call that lingers have ended.
	over chan struct{}
}

// callValues has the values of a call's context, such as its clock, until the call has returned.
type callValues struct {
	context.Context
	call atomic.Pointer[context.Context]
}

func (v *callValues) Value(key any) any {
	if call := v.call.Load(); call != nil {
		return context.WithoutCancel(*call).Value(key)
	}
	return nil
}

// begin starts the first process of a call. It changes attempt, which is the caller's own copy.
func (s *Session) begin(ctx context.Context, attempt *backend.Attempt, args []string) (*call, *job.Error) {
	values := &callValues{Context: context.Background()}
	values.call.Store(&ctx)
	budget := &meter{attempt: attempt, share: share{session: s}}
	budget.ctx, budget.stop = context.WithCancelCause(values)
	budget.pace.Store(&pace{})
	follow := func() {
		if call := values.call.Load(); call != nil && (*call).Err() != nil {
			budget.stop(context.Cause(*call))
		}
	}
	unlink, unsupported := context.AfterFunc(ctx, follow), attempt.Unsupported
	attempt.Unsupported = func(feature string) {
		unsupported(feature)
		follow()
	}
	c := &call{session: s, budget: budget, over: make(chan struct{}), detach: func() bool {
		if !unlink() {
			return false
		}
		values.call.Store(nil)
		return true
	}}
	process, err := s.table.Start(budget.ctx, args)
	if refusal, ok := errors.AsType[*job.Error](err); ok {
		c.end()
		return nil, refusal.WithHint("Earlier commands have left that many running: start another session.")
	}
	c.process = process
	attempt.FS.StopWith(budget.ctx)
	return c, nil
}

// end stops the call's processes, waits for them, and gives back their memory.
func (c *call) end() {
	c.detach()
	c.budget.stop(errExited)
	if c.process != nil {
		<-c.process.Gone()
	}
	c.budget.Release(math.MaxInt64)
}

// finish completes the outcome of a call. If its processes may linger, it lets those that still run live on.
func (c *call) finish(outcome backend.Outcome, mayLinger bool) backend.Outcome {
	budget, s := c.budget, c.session
	outcome.Fuel, outcome.PeakMemory = budget.burned.Load(), budget.peakMemory()
	outcome.Notes = s.takeNotes()
	select {
	case <-c.process.Gone():
		mayLinger = false
	default:
	}
	if !mayLinger || budget.ctx.Err() != nil || !c.detach() {
		if cause := context.Cause(budget.ctx); cause != nil {
			coded, _ := errors.AsType[*job.Error](cause)
			outcome.Stopped = cmp.Or(coded, job.Errorf(job.CodeCanceled, "%v", cause))
		}
		budget.attempt.FS.StopWith(context.Background())
		c.end()
		outcome.Listening = false
		return outcome
	}

	pace := budget.pace.Load()
	pace.mu.Lock()
	pace.longestTurn = budget.attempt.Limits.Timeout
	pace.mu.Unlock()
	budget.slow.Do(func() {}) // It is too late to move.
	release := budget.attempt.FS.Hold()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lingering == nil {
		s.lingering = map[*call]struct{}{}
	}
	s.lingering[c] = struct{}{}
	go func() {
		<-c.process.Gone()
		if why, ok := errors.AsType[*job.Error](context.Cause(budget.ctx)); ok {
			s.noteStopped(c.process.Args[len(c.process.Args)-1], why)
		}
		c.end()
		release()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.lingering, c)
		close(c.over)
	}()
	outcome.Lingers = c.over
	return outcome
}

// guard keeps a panic in the shell or the engine from ending the server.
func (c *call) guard(work func()) {
	defer c.process.Exit()
	defer func() {
		if recovered := recover(); recovered != nil {
			c.budget.stop(job.Errorf(job.CodeInternal, "the embedded engine failed: %v", recovered))
		}
	}()
	work()
}

// Exec runs shell text. What that starts in the background lives on in the session.
func (s *Session) Exec(ctx context.Context, given *backend.Attempt, text string) (outcome backend.Outcome) {
	attempt := *given
	c, refusal := s.begin(ctx, &attempt, []string{"sh", "-c", text})
	if refusal != nil {
		return backend.Outcome{Stopped: refusal}
	}
	m := s.layer.newMachine(&attempt, c.budget, &s.table, func(lack *job.Error) { c.budget.stop(lack) })
	c.guard(func() {
		outcome.ExitCode = shell.Run(c.process.Context, m, text, machine.Command{
			Args: []string{"sh"}, Env: attempt.Env, Dir: workspace.Dir, Umask: machine.DefaultUmask,
			Stdin: attempt.Stdin, Stdout: attempt.Stdout, Stderr: attempt.Stderr,
		})
	})
	c.awaitCalm(backend.TimeLeft(ctx))
	return c.finish(outcome, true)
}

// awaitCalm gives what a command has left in the background a moment to start. A server then listens by the next
// call, and a program that only Docker has can still move the session.
func (c *call) awaitCalm(timeLeft time.Duration) {
	const step, longest, calmFuel = 20 * time.Millisecond, time.Second, 50_000
	for deadline := time.Now().Add(min(longest, timeLeft/4)); time.Until(deadline) > step; {
		before := c.budget.burned.Load()
		select {
		case <-c.process.Gone():
			return
		case <-time.After(step):
		}
		if c.budget.burned.Load()-before < calmFuel && c.budget.awake.Load() == 0 {
			return
		}
	}
}

// Keeps names what is running, or is empty.
func (s *Session) Keeps() string {
	var kept []string
	for _, c := range s.calls() {
		if c.port == 0 {
			kept = append(kept, "its commands in the background")
		} else {
			kept = append(kept, fmt.Sprintf("its server on port %d", c.port))
		}
	}
	slices.Sort(kept)
	return strings.Join(slices.Compact(kept), " and ")
}

func (s *Session) calls() []*call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.lingering))
}

func (s *Session) stop(matches func(*call) bool) {
	calls := slices.DeleteFunc(s.calls(), func(c *call) bool { return !matches(c) })
	for _, c := range calls {
		c.budget.stop(errExited)
	}
	for _, c := range calls {
		<-c.over
	}
}

// Close ends all processes, and waits for them.
func (s *Session) Close() { s.stop(func(*call) bool { return true }) }
