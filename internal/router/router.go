// Package router takes a job from its request to its result.
//
// A [Router] admits the job, prepares its source and its workspace, and then loops: the pure
// function decide picks a backend from the facts that are known, and the job is tried there. A try
// either gives the result or adds a fact, such as that Docker does not answer or that the script
// used something which the embedded engine lacks. Facts are only ever added, so the loop ends.
//
// Each try is an attempt with its own view of the files, its own network and its own output. Until
// an attempt has an effect outside the sandbox it can be dropped without trace, which is what lets
// a job be promoted to another backend in mid-run. The first such effect pins the job.
package router

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/jsandbox/jsandbox/internal/admission"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
)

// Router runs jobs and keeps sessions. It is safe for concurrent use, and its creator closes it.
type Router struct {
	config    Config
	traits    []backend.Traits
	gate      *admission.Gate
	lobby     *lobby
	budget    *admission.Budget
	undo      *journal.Store
	recovered sync.Once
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

// ErrClosed is returned by a [Router] that has been closed.
var ErrClosed = errors.New("jsandbox: the sandbox is closed")

// New returns a router for a valid config. It does no I/O.
func New(config Config) *Router {
	r := &Router{
		config:   config,
		gate:     admission.NewGate(config.MaxRunning, config.MaxWaiting),
		lobby:    newLobby(config.MaxRunning, config.MaxWaiting),
		budget:   admission.NewBudget(config.MemoryBudget),
		undo:     journal.NewStore(config.Undo),
		sessions: map[string]*Session{},
	}
	for _, each := range config.Backends {
		r.traits = append(r.traits, each.Traits())
	}
	r.secrets = sync.OnceValues(r.listSecrets)
	r.alive, r.end = context.WithCancelCause(context.Background())
	return r
}

func (r *Router) listSecrets() (paths, variables []string) {
	paths, variables = slices.Clone(r.config.SecretPaths), slices.Clone(r.config.SecretVariables)
	if r.config.CacheDir != "" {
		paths = append(paths, r.config.CacheDir)
	}
	for _, each := range r.config.Backends {
		if containers, ok := each.(backend.Containers); ok {
			paths = append(paths, containers.Secrets()...)
		}
	}
	if r.config.Installer != nil {
		npmPaths, npmVariables := r.config.Installer.Secrets()
		paths, variables = append(paths, npmPaths...), append(variables, npmVariables...)
	}
	return append(paths, wellKnownSecrets()...), variables
}

// UseNetwork replaces the host's resolver and dialler for the jobs that start from now on.
func (r *Router) UseNetwork(resolver netpolicy.Resolver, dialer netpolicy.Dialer) {
	r.resolver, r.dialer = resolver, dialer
}

// Run runs one job in a workspace of its own. The error is only for a router that is closed, or a
// backend that can never work.
func (r *Router) Run(ctx context.Context, j job.Job) (*job.Result, error) {
	return r.admit(ctx, &run{Router: r, job: j})
}

// enter counts work that Close must wait for. The context that it returns ends with the router.
func (r *Router) enter(ctx context.Context) (_ context.Context, leave func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.alive.Err() != nil {
		return nil, nil, ErrClosed
	}
	r.work.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(r.alive, func() { cancel(context.Cause(r.alive)) })
	return ctx, func() {
		detach()
		cancel(nil)
		r.work.Done()
	}, nil
}

// admit executes a run once it has a place among the running jobs.
func (r *Router) admit(ctx context.Context, run *run) (*job.Result, error) {
	ctx, leave, err := r.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	if err := r.gate.Enter(ctx); err != nil {
		return failure.Refused(ctx, err), nil
	}
	run.hasPlace = true
	defer func() {
		if run.hasPlace {
			r.gate.Leave()
		}
	}()
	return run.execute(ctx)
}

// Limits returns the limits of a job that sets none.
func (r *Router) Limits() job.Limits { return r.config.limitsFor(job.Limits{}, r.config.Image) }

// Stats returns the present load.
func (r *Router) Stats() job.Stats {
	stats := job.Stats{MemoryInUse: r.budget.Used(), MemoryBudget: r.config.MemoryBudget}
	stats.Running, stats.Waiting = r.gate.Load()
	stats.Waiting += len(r.lobby.seats)
	for _, each := range r.config.Backends {
		if containers, ok := each.(backend.Containers); ok {
			stats.Containers += containers.Containers()
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	stats.Sessions = len(r.sessions)
	return stats
}

// Close cancels the running jobs, waits for them, and closes the sessions. It leaves the backends open.
func (r *Router) Close() error {
	r.mu.Lock()
	r.end(job.Errorf(job.CodeCanceled, "The sandbox is shutting down."))
	r.mu.Unlock()
	r.work.Wait()
	return r.closeSessions()
}
