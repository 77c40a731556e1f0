package jsandbox

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/capture"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
)

// Run is like [Sandbox.Run], in the session's workspace. The job's dependencies are added to those
// of earlier jobs. Its image, FilesDir and permissions are the session's, and Result.Files holds
// only the changes under ./files.
func (s *Session) Run(ctx context.Context, j Job) (*Result, error) {
	return s.takeTurn(ctx, func(ctx context.Context) (*Result, error) {
		r := s.newRun(j)
		result, err := r.execute(ctx)
		if r.installOutput != "" {
			s.dependencies = r.job.Dependencies
		}
		return result, err
	})
}

func (s *Session) newRun(j Job) *run {
	j.Image, j.FilesDir, j.Permissions = s.options.Image, s.options.FilesDir, s.options.Permissions
	kept := slices.DeleteFunc(slices.Clone(s.dependencies), func(old Dependency) bool {
		return slices.ContainsFunc(j.Dependencies, func(added Dependency) bool { return added.Name == old.Name })
	})
	j.Dependencies = append(kept, j.Dependencies...)
	return s.sandbox.newRun(j, s)
}

// Command is shell text for [Session.Exec].
type Command struct {
	// Text is given to /bin/sh in the working folder.
	Text string
	// Timeout defaults to that of the session's scripts.
	Timeout time.Duration
	// Progress is told of an image pull.
	Progress func(Progress)
}

// Exec runs a shell command, for which the session moves to Docker. Errors are as for [Sandbox.Run].
func (s *Session) Exec(ctx context.Context, command Command) (*Result, error) {
	return s.takeTurn(ctx, func(ctx context.Context) (*Result, error) {
		r := s.newRun(Job{Limits: Limits{Timeout: command.Timeout}, Progress: command.Progress})
		reason := job.ReasonSession
		if s.container == nil {
			reason = job.ReasonShell
		}
		r.command = command.Text
		container, err := r.containerForShell(ctx)
		if err != nil {
			return labelled(refused(asError(ctx, err)), job.BackendDocker, reason), nil
		}
		return r.runInContainer(ctx, container, reason), nil
	})
}

// shell gives all commands one network, since what they leave in the background goes on using it.
func (s *Session) shell(ctx context.Context, a *attempt, command string) backend.Outcome {
	if shared := s.networks[0]; shared != nil {
		_ = a.Network.Close()
		a.Network = shared
	}
	s.networks[0] = a.Network
	return s.container.Exec(ctx, &a.Attempt, command)
}

func (r *run) containerForShell(ctx context.Context) (backend.Container, error) {
	if err := r.checkRequest(); err != nil {
		return nil, err
	}
	if strings.TrimSpace(r.command) == "" || strings.ContainsRune(r.command, 0) {
		return nil, invalid("The command is blank or holds a NUL character: give shell text, such as ls -l.")
	}
	if err := r.prepareWorld(); err != nil || r.session.container != nil {
		return r.session.container, err
	}
	if problem := r.requireDocker(ctx, r.route, "a shell command"); problem != nil {
		return nil, problem
	}
	return r.acquire(ctx, false)
}

func (s *Session) takeTurn(ctx context.Context, work func(context.Context) (*Result, error)) (*Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.alive, func() { cancel(context.Cause(s.alive)) })()
	if s.alive.Err() != nil {
		return refused(unknownSession(s.id)), nil
	}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return refused(asError(ctx, nil)), nil
	}
	result, err := s.sandbox.admit(ctx, work)
	lost := s.container != nil && s.container.Lost()
	s.touch()
	<-s.turn
	if lost {
		_ = s.Close() // The container is gone already, and the result says so.
		if result != nil && result.Error != nil {
			result.Error = result.Error.WithHint(strings.TrimSpace(result.Error.Hint + " This sandbox is lost: start a new one."))
		}
	}
	return result, err
}

func (s *Session) startContainer(ctx context.Context, image string) error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	what := "the image " + image
	if s.options.Port != 0 {
		what = "a port"
	}
	if problem := s.sandbox.requireDocker(ctx, s.sandbox.options.Route, what); problem != nil {
		return problem
	}
	container, err := s.sandbox.docker.Acquire(ctx, backend.Spec{
		Image: image, Limits: s.sandbox.options.limitsFor(s.options.Limits, image), Workspace: s.workspace, Progress: s.options.Progress,
	})
	if err != nil {
		return err
	}
	if s.container = container; s.options.Port != 0 {
		return container.Publish(s.options.Port, s.touch)
	}
	return nil
}

// serve leaves a script running, reachable on the host's loopback.
func (s *Session) serve(ctx context.Context, a *attempt, port int) backend.Outcome {
	if err := s.container.Publish(port, s.touch); err != nil {
		return backend.Outcome{Stopped: asError(ctx, err)}
	}
	outcome := s.container.Serve(ctx, &a.Attempt, port)
	switch {
	case outcome.Listening:
		if replaced := s.networks[port]; replaced != nil {
			_ = replaced.Close()
		}
		s.networks[port] = a.Network
		// What it has printed so far is in its log, where the rest will be.
		a.stdout, a.stderr = capture.New(a.Limits.Output), capture.New(a.Limits.Output)
		_, _ = io.WriteString(a.stdout, "Server started in background; logs at /workspace/output.log")
	case outcome.Stopped == nil && outcome.ExitCode == 0:
		outcome.Stopped = job.Errorf(job.CodeExit, "The script ended without listening on port %d.", port).
			WithHint("Start a server on that port, or leave listenOnPort out.")
	}
	return outcome
}

func (s *Session) keeps(network *netpolicy.Network) bool {
	return slices.Contains(slices.Collect(maps.Values(s.networks)), network)
}
