package jsandbox

import (
	"context"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/job"
)

// settleRoute combines the job's wish with the sandbox's route and the session's state.
func (r *run) settleRoute() *Error {
	asked, configured := r.job.Route, r.options.Route
	r.route = configured
	if configured == job.RouteAuto || configured == job.RoutePreferWasm {
		if asked != "" && asked != job.RouteAuto {
			r.route = asked
		}
	} else if (asked == job.RouteWasm || asked == job.RouteDocker) && asked != configured {
		return invalid("The backend %s was asked for, but this server runs with --backend %s: leave the backend out.", asked, configured)
	}

	_, need := r.needsDocker()
	switch {
	case r.job.Limits.Fuel > 0 && r.route == job.RouteDocker:
		return invalid("Fuel is counted only by the embedded engine, but the backend is docker: leave one of them out.")
	case r.job.Limits.Fuel > 0 && need != "" && configured != job.RouteWasm:
		return invalid("Fuel is counted only by the embedded engine, but %s needs Docker: leave fuel out.", need)
	case asked == job.RouteWasm && need != "" && configured != job.RouteWasm:
		return invalid("The backend wasm was asked for, but %s needs Docker: leave the backend out.", need)
	}
	return nil
}

// needsDocker says what, if anything, rules the embedded engine out before any code is read.
func (r *run) needsDocker() (reason job.Reason, what string) {
	switch {
	case r.job.ListenOnPort != 0:
		reason, what = job.ReasonPort, "listening on a port"
	case r.specialImage:
		reason, what = job.ReasonImage, "the image "+r.image
	}
	if r.session != nil && r.session.container != nil {
		return job.ReasonSession, "this session, which has a container,"
	}
	return reason, what
}

// dockerProblem returns nil if a job may use Docker now, and otherwise why not.
func (s *Sandbox) dockerProblem(ctx context.Context, route job.Route) *Error {
	switch {
	case route == job.RouteWasm:
		return job.Errorf(job.CodeDockerUnavailable, "The backend is set to wasm, which never uses Docker.").
			WithHint("Use the backend auto to allow it.")
	case s.docker == nil:
		return job.Errorf(job.CodeDockerUnavailable, "This sandbox has no Docker backend.").
			WithHint("Give it one from package containers.")
	}
	if err := s.docker.Available(ctx); err != nil {
		return asError(ctx, err)
	}
	return nil
}

// requireDocker is dockerProblem for something that cannot do without.
func (s *Sandbox) requireDocker(ctx context.Context, route job.Route, what string) *Error {
	problem := s.dockerProblem(ctx, route)
	if problem == nil || problem.Code != job.CodeDockerUnavailable {
		return problem
	}
	return job.Errorf(job.CodeDockerUnavailable, "Docker is needed for %s. %s", what, problem.Message).WithHint(problem.Hint)
}

// dispatch follows the table in docs/docker.md, top row first.
func (r *run) dispatch(ctx context.Context) (*Result, error) {
	if reason, what := r.needsDocker(); what != "" {
		return r.onlyInDocker(ctx, reason, what), nil
	}
	reason := job.ReasonDefault
	switch {
	case r.route == job.RouteDocker:
		return r.onlyInDocker(ctx, job.ReasonRequested, "the backend docker"), nil
	case r.route == job.RouteWasm:
		reason = job.ReasonRequested
	case r.job.Limits.Fuel > 0:
		reason = job.ReasonFuel
	default:
		if preferred := r.prefersDocker(); preferred != "" {
			if result := r.tryDocker(ctx, preferred); result != nil {
				return result, nil
			}
			reason = job.ReasonNoDocker
		}
	}

	packages, err := r.install(ctx, embeddedPlatform())
	switch {
	case err != nil:
		return labelled(refused(asError(ctx, err)), job.BackendWasm, reason), nil
	case packages != nil && packages.Native != "" && reason == job.ReasonFuel:
		return refused(invalid("Fuel is counted only by the embedded engine, but the native module %s needs Docker: leave fuel out.", packages.Native)), nil
	case packages != nil && packages.Native != "":
		return r.onlyInDocker(ctx, job.ReasonNativeModule, "the native module "+packages.Native), nil
	}
	if err := r.engine.Warm(ctx); err != nil {
		if ctx.Err() == nil {
			return nil, err
		}
		return r.refuse(ctx, err), nil
	}
	return r.runEmbedded(ctx, packages, reason, nil), nil
}

func (r *run) prefersDocker() job.Reason {
	switch {
	case r.docker == nil:
		return ""
	case len(r.job.Dependencies) > 0 && r.route == job.RouteAuto:
		return job.ReasonDependencies
	case slices.ContainsFunc(r.program.Imports, isNodeOnly):
		return job.ReasonNodeOnly
	}
	return ""
}

// isNodeOnly leaves out modules such as net and http, of which the embedded engine has a part.
func isNodeOnly(specifier string) bool {
	name, prefixed := strings.CutPrefix(specifier, "node:")
	name, _, _ = strings.Cut(name, "/")
	return prefixed && name == "sqlite" || slices.Contains([]string{
		"child_process", "cluster", "dgram", "dns", "domain", "http2", "inspector", "repl", "tls", "trace_events", "v8", "wasi", "worker_threads",
	}, name)
}

func labelled(result *Result, backendName string, reason job.Reason) *Result {
	result.Backend, result.Reason = backendName, reason
	return result
}

func (r *run) onlyInDocker(ctx context.Context, reason job.Reason, what string) *Result {
	var container backend.Container
	var err error
	if r.session != nil && r.session.container != nil {
		container = r.session.container
	} else if problem := r.requireDocker(ctx, r.route, what); problem != nil {
		err = problem
	} else {
		container, err = r.acquire(ctx, false)
	}
	if err != nil {
		return labelled(refused(asError(ctx, err)), job.BackendDocker, reason)
	}
	return r.runInContainer(ctx, container, reason)
}

// tryDocker returns nil if no container can be had, so that the embedded engine gets its chance.
func (r *run) tryDocker(ctx context.Context, reason job.Reason) *Result {
	if r.dockerProblem(ctx, r.route) != nil {
		return nil
	}
	container, err := r.acquire(ctx, false)
	if err != nil {
		r.options.Logger.Warn("no container could be had, so the job runs embedded", "error", err)
		return nil
	}
	return r.runInContainer(ctx, container, reason)
}
