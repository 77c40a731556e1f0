package jsandbox

import (
	"context"
	"fmt"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/job"
)

func (r *run) acquire(ctx context.Context, optional bool) (backend.Container, error) {
	spec := backend.Spec{Image: r.image, Limits: r.limits, Workspace: r.workspace, Optional: optional, Progress: r.job.Progress}
	if r.session != nil {
		spec.Limits = r.options.limitsFor(r.session.options.Limits, r.image) // It outlasts this job.
	}
	return r.docker.Acquire(ctx, spec)
}

// discard removes a container without making the caller wait.
func (s *Sandbox) discard(container backend.Container) {
	s.work.Go(func() {
		if err := container.Close(); err != nil {
			s.options.Logger.Warn("a container could not be removed", "error", err)
		}
	})
}

// runInContainer takes the container over: it goes to the session, or is removed.
func (r *run) runInContainer(ctx context.Context, container backend.Container, reason job.Reason) *Result {
	result, err := r.tryInContainer(ctx, container)
	if err != nil {
		result = refused(asError(ctx, err))
	}
	return labelled(result, job.BackendDocker, reason)
}

// tryInContainer returns an error if the script never started, so that it can still run elsewhere.
func (r *run) tryInContainer(ctx context.Context, container backend.Container) (*Result, error) {
	a, err := r.stage(ctx, container)
	if r.session != nil && (err == nil || r.session.container == container) {
		r.session.container = container
	} else {
		defer r.discard(container)
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := a.timed(ctx)
	defer cancel()
	var outcome backend.Outcome
	port := r.job.ListenOnPort
	switch {
	case r.program == nil:
		outcome = r.session.shell(ctx, a, r.command)
	case port != 0:
		outcome = r.session.serve(ctx, a, port)
	default:
		outcome = container.Run(ctx, &a.Attempt)
	}
	result := a.finish(ctx, outcome)
	if port != 0 && result.Error != nil && result.Error.Code == job.CodeTimeout {
		result.Error = result.Error.WithHint(fmt.Sprintf("Nothing listened on port %d in that time: check the port that the server uses.", port))
	}
	if r.session == nil || !r.session.keeps(a.Network) {
		_ = a.Network.Close()
	}
	return result, nil
}

// stage does what precedes the script's deadline.
func (r *run) stage(ctx context.Context, container backend.Container) (*attempt, error) {
	packages, err := r.install(ctx, container.Platform())
	if err != nil {
		return nil, err
	}
	a, err := r.newAttempt(packages)
	if err != nil {
		return nil, err
	}
	if r.installer != nil {
		a.Registry = r.installer.Registry()
	}
	start := time.Now()
	if err := container.Stage(ctx, &a.Attempt); err != nil {
		a.drop()
		return nil, err
	}
	if packages != nil {
		r.installDuration += time.Since(start)
	}
	return a, nil
}
