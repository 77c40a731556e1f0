package jsandbox

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/jsandbox/jsandbox/internal/admission"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs"
)

// Sandbox runs jobs. Its zero value is ready to use, with the zero [Options]. It is safe for
// concurrent use, must not be copied, and is closed by whoever made it.
type Sandbox struct {
	setUp     sync.Once
	options   Options
	engine    *wasmjs.Engine
	docker    backend.Docker
	installer deps.Installer
	gate      *admission.Gate
	budget    *admission.Budget
	// secrets is worked out once, and only for a job that is granted something.
	secrets func() (paths, variables []string)
	// resolver and dialer are nil, for the host's own, except in tests.
	resolver netpolicy.Resolver
	dialer   netpolicy.Dialer

	// alive ends with Close.
	alive context.Context
	end   context.CancelCauseFunc
	work  sync.WaitGroup

	mu       sync.Mutex
	sessions map[string]*Session
}

// ErrClosed is returned by a [Sandbox] that has been closed.
var ErrClosed = errors.New("jsandbox: the sandbox is closed")

// New returns a sandbox. It does no I/O: the engine is compiled by the first job, or by [Sandbox.Warm].
func New(options Options) (*Sandbox, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	s, ok := &Sandbox{options: options}, true
	if options.Docker != nil {
		s.docker, ok = options.Docker.BackendDriver().(backend.Docker)
	}
	if options.Installer != nil && ok {
		s.installer, ok = options.Installer.InstallerDriver().(deps.Installer)
	}
	if !ok {
		return nil, errors.New("jsandbox: Docker must come from package containers, and Installer from package npm")
	}
	s.init()
	return s, nil
}

func (s *Sandbox) init() {
	s.setUp.Do(func() {
		s.options = s.options.withDefaults()
		engine := wasmjs.Options{CacheDir: s.options.CacheDir, Logger: s.options.Logger}
		if s.options.NoCache {
			engine.CacheDir = ""
		}
		s.engine = wasmjs.New(engine)
		s.gate = admission.NewGate(s.options.MaxRunning, s.options.MaxWaiting)
		s.budget = admission.NewBudget(s.options.MemoryBudget)
		s.secrets = sync.OnceValues(s.listSecrets)
		s.alive, s.end = context.WithCancelCause(context.Background())
		s.sessions = map[string]*Session{}
	})
}

func (s *Sandbox) listSecrets() (paths, variables []string) {
	paths, variables = slices.Clone(s.options.SecretPaths), slices.Clone(s.options.SecretVariables)
	if s.options.CacheDir != "" {
		paths = append(paths, s.options.CacheDir)
	}
	if s.docker != nil {
		paths = append(paths, s.docker.Secrets()...)
	}
	if s.installer != nil {
		npmPaths, npmVariables := s.installer.Secrets()
		paths, variables = append(paths, npmPaths...), append(variables, npmVariables...)
	}
	return append(paths, wellKnownSecrets()...), variables
}

// Warm compiles the embedded engine, or loads it from the cache, so that the first job need not.
func (s *Sandbox) Warm(ctx context.Context) error {
	s.init()
	return s.engine.Warm(ctx)
}

// Run runs one job in a workspace of its own, and stops it if ctx ends.
//
// Whatever has a job.ErrorCode, bad input, overload and cancellation included, is in Result.Error.
// The error is only for a sandbox that is closed or whose engine cannot start.
func (s *Sandbox) Run(ctx context.Context, j Job) (*Result, error) {
	return s.admit(ctx, func(ctx context.Context) (*Result, error) { return s.newRun(j, nil).execute(ctx) })
}

// enter counts work that Close must wait for. The context that it returns ends with the sandbox.
func (s *Sandbox) enter(ctx context.Context) (_ context.Context, leave func(), err error) {
	s.init()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.alive.Err() != nil {
		return nil, nil, ErrClosed
	}
	s.work.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(s.alive, func() { cancel(context.Cause(s.alive)) })
	return ctx, func() {
		detach()
		cancel(nil)
		s.work.Done()
	}, nil
}

func (s *Sandbox) admit(ctx context.Context, work func(context.Context) (*Result, error)) (*Result, error) {
	ctx, leave, err := s.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	if err := s.gate.Enter(ctx); err != nil {
		return refused(asError(ctx, err)), nil
	}
	defer s.gate.Leave()
	return work(ctx)
}

// Limits returns the limits of a job that sets none.
func (s *Sandbox) Limits() Limits {
	s.init()
	return s.options.limitsFor(Limits{}, s.options.Image)
}

// Stats is what a sandbox is doing at one moment.
type Stats struct {
	// Running and Waiting count jobs.
	Running, Waiting int
	Sessions         int
	// Containers includes the warm ones.
	Containers int
	// MemoryInUse is how many bytes of MemoryBudget the embedded jobs hold.
	MemoryInUse, MemoryBudget int64
}

// Stats returns the sandbox's present load.
func (s *Sandbox) Stats() Stats {
	s.init()
	stats := Stats{MemoryInUse: s.budget.Used(), MemoryBudget: s.options.MemoryBudget}
	stats.Running, stats.Waiting = s.gate.Load()
	if s.docker != nil {
		stats.Containers = s.docker.Containers()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stats.Sessions = len(s.sessions)
	return stats
}

// Close cancels the running jobs, waits for them, closes the sessions and frees the engine.
func (s *Sandbox) Close() error {
	s.init()
	s.mu.Lock()
	closed := s.alive.Err() != nil
	s.end(job.Errorf(job.CodeCanceled, "The sandbox is shutting down."))
	s.mu.Unlock()
	if closed {
		return nil
	}
	s.work.Wait()
	return errors.Join(s.closeSessions(), s.engine.Close())
}
