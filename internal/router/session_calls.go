package router

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/capture"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/job"
)

// Run runs a job in the session's workspace, with the dependencies of earlier jobs added to its own.
func (s *Session) Run(ctx context.Context, j job.Job) (*job.Result, error) {
	return s.takeTurn(ctx, func(ctx context.Context) (*job.Result, error) {
		r := s.newRun(j)
		s.noteReplacedPackages(r)
		result, err := s.router.admit(ctx, r)
		// A native module that could not move the session would fail every later call too.
		if r.installOutput != "" && (r.facts.nativeModule == "" || s.backend != embedded) {
			s.dependencies = r.job.Dependencies
		}
		return result, err
	})
}

// Exec runs a shell command in the session's workspace.
func (s *Session) Exec(ctx context.Context, command job.Command) (*job.Result, error) {
	return s.takeTurn(ctx, func(ctx context.Context) (*job.Result, error) {
		r := s.newRun(job.Job{Limits: job.Limits{Timeout: command.Timeout}, Progress: command.Progress})
		r.facts.shell, r.command = true, command.Text
		return s.router.admit(ctx, r)
	})
}

func (s *Session) newRun(j job.Job) *run {
	j.Image, j.FilesDir, j.Permissions = s.options.Image, s.options.FilesDir, s.options.Permissions
	s.dependencies = without(s.dependencies, s.projects.takeLatest())
	j.Dependencies = append(without(s.dependencies, j.Dependencies), j.Dependencies...)
	return &run{Router: s.router, job: j, session: s}
}

func (s *Session) takeTurn(ctx context.Context, call func(context.Context) (*job.Result, error)) (*job.Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.alive, func() { cancel(context.Cause(s.alive)) })()
	if s.alive.Err() != nil {
		return failure.Refused(context.Background(), unknownSession(s.id)), nil
	}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return failure.Refused(ctx, nil), nil
	}
	result, err := call(ctx)
	lost := s.resident != nil && s.resident.Lost()
	s.touch()
	<-s.turn
	if lost {
		_ = s.Close() // The container is gone already, and the result says so.
		if result != nil && result.Error != nil {
			hint := result.Error.Hint + " This sandbox is lost: start a new one."
			result.Error = result.Error.WithHint(strings.TrimSpace(hint))
		}
	}
	return result, err
}

// adopt reports whether the run's session owns instance. It takes one that keeps state and is ready
// for use, in place of the embedded engine's if it has that.
func (r *run) adopt(index int, instance backend.Instance, ready bool) bool {
	s := r.session
	resident, keepsState := instance.(backend.Resident)
	if s == nil || !keepsState {
		return false
	}
	if ready && s.resident != nil && s.backend == embedded && index != embedded {
		r.moveSession(index, resident)
	}
	if ready && s.resident == nil {
		s.resident, s.backend = resident, index
	}
	return s.resident == resident
}

// moveSession ends what the session has running in the embedded engine, and moves its port.
func (r *run) moveSession(index int, to backend.Resident) {
	s := r.session
	if lost := s.keeps(); lost != "" {
		r.notes = append(r.notes, fmt.Sprintf("The session moved to %s, which ended %s: start that again.",
			r.traits[index].Title, lost))
	}
	r.discard(embedded, s.resident)
	s.releaseBackground()
	s.resident, s.backend = to, index
	if server, ok := to.(backend.Server); ok && s.options.Port != 0 {
		if err := server.Publish(s.options.Port, s.touch); err != nil {
			r.notes = append(r.notes, fmt.Sprintf("The port %d is no longer published. %v", s.options.Port, err))
		}
	}
}

// keeps names what would be lost if the session left the embedded engine.
func (s *Session) keeps() string {
	if keeper, ok := s.resident.(backend.Keeper); ok {
		return keeper.Keeps()
	}
	return ""
}

func (s *Session) releaseBackground() {
	for _, a := range s.background {
		a.release()
	}
	clear(s.background)
}

// start gives the session its instance at once, because it has an image or a port of its own.
func (s *Session) start(ctx context.Context) error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	r := s.newRun(job.Job{ListenOnPort: s.options.Port, Progress: s.options.Progress})
	if err := r.checkRequest(); err != nil {
		return err
	}
	r.workspace, r.facts.stateful = s.workspace, false // It has no variables to lose yet.
	for s.resident == nil {
		chosen, refusal := decide(r.facts)
		if refusal != nil {
			return refusal
		}
		instance, _, err := r.provision(ctx, chosen)
		switch {
		case err == errTryAgain:
		case err != nil:
			return err
		case !r.adopt(chosen.backend, instance, true):
			return instance.Close() // It keeps no state, so each call gets its own.
		}
	}
	if s.options.Port == 0 {
		return nil
	}
	return s.resident.(backend.Server).Publish(s.options.Port, s.touch)
}

// shell gives all commands of a container one network, since what they leave in the background goes on
// using it.
func (s *Session) shell(ctx context.Context, a *attempt, command string) backend.Outcome {
	shell, ok := s.resident.(backend.Shell)
	if !ok {
		return backend.Outcome{Stopped: invalid("This session's backend has no shell: use a new session.")}
	}
	if s.backend == embedded {
		return shell.Exec(ctx, &a.Attempt, command) // Its outcome says how long the attempt is needed.
	}
	given := a.Attempt
	if first := s.background[0]; first != nil {
		given.Network = first.Network
	} else {
		s.background[0], a.inBackground = a, true
	}
	return shell.Exec(ctx, &given, command)
}

// serve leaves a script running, reachable on the host's loopback.
func (s *Session) serve(ctx context.Context, a *attempt, port int) backend.Outcome {
	server, ok := s.resident.(backend.Server)
	if !ok {
		return backend.Outcome{Stopped: invalid("This session's backend has no ports: use a new session.")}
	}
	if err := server.Publish(port, s.touch); err != nil {
		return backend.Outcome{Stopped: failure.AsError(ctx, err)}
	}
	outcome := server.Serve(ctx, &a.Attempt, port)
	switch {
	case outcome.Listening:
		if replaced := s.background[port]; replaced != nil {
			replaced.release()
		}
		s.background[port], a.inBackground = a, true
		// What it has printed so far is in its log, where the rest will be.
		a.stdout, a.stderr = capture.New(a.Limits.Output), capture.New(a.Limits.Output)
		_, _ = io.WriteString(a.stdout, "Server started in background; logs at /workspace/output.log")
	case outcome.Stopped == nil && outcome.ExitCode == 0:
		outcome.Stopped = job.Errorf(job.CodeExit, "The script ended without listening on port %d.", port).
			WithHint("Start a server on that port, or leave listenOnPort out.")
	}
	return outcome
}
