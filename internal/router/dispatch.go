package router

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/internal/tracing"
	"github.com/jsandbox/jsandbox/job"
)

// errTryAgain is returned by a try that has added to the run's facts, and left no other trace.
var errTryAgain = errors.New("the backend must be chosen again")

// dispatch tries backends until one gives a result. It is the promotion loop.
func (r *run) dispatch(ctx context.Context) (*job.Result, error) {
	for {
		chosen, refusal := decide(r.facts)
		if refusal != nil {
			return r.label(failure.Refused(ctx, refusal), chosen), nil
		}
		result, err := r.try(ctx, chosen)
		_, coded := errors.AsType[*job.Error](err)
		switch {
		case err == nil:
			return result, nil
		case coded || ctx.Err() != nil:
			return r.label(failure.Refused(ctx, err), chosen), nil
		case !errors.Is(err, errTryAgain):
			return nil, err
		}
	}
}

func (r *run) label(result *job.Result, chosen choice) *job.Result {
	result.Backend, result.Reason = job.BackendDocker, chosen.reason
	if chosen.backend >= 0 {
		result.Backend = r.config.Backends[chosen.backend].Name()
	}
	return result
}

// try runs the job on the chosen backend.
func (r *run) try(ctx context.Context, chosen choice) (*job.Result, error) {
	instance, packages, err := r.provision(ctx, chosen)
	var a *attempt
	if err == nil {
		a, err = r.stage(ctx, instance, packages)
	}
	if instance != nil && !r.adopt(chosen.backend, instance, err == nil) {
		defer r.discard(chosen.backend, instance)
	}
	switch {
	case err != nil && r.facts.promoted != "" && chosen.backend != embedded:
		return nil, r.ruleOut(ctx, chosen, err) // A promotion must never cost a result.
	case err != nil:
		return nil, err
	}
	ctx, span := tracing.Start(ctx, "run", trace.SpanKindInternal)
	var result *job.Result
	if chosen.backend == embedded {
		result, err = r.runEmbedded(ctx, instance, a, chosen)
	} else {
		result = r.label(r.runOn(ctx, instance, a), chosen)
	}
	if port := r.job.ListenOnPort; port != 0 && err == nil && result.Error != nil &&
		result.Error.Code == job.CodeTimeout {
		result.Error = result.Error.WithHint(
			fmt.Sprintf("Nothing listened on port %d in that time: check the port that the server uses.", port))
	}
	r.endSpan(span, chosen, result)
	return result, err
}

// endSpan ends the span of an attempt. One that was promoted has no result.
func (r *run) endSpan(span trace.Span, chosen choice, result *job.Result) {
	code, detail := "", attribute.String("jsandbox.promoted", string(r.facts.promoted))
	if result != nil {
		detail = attribute.String("jsandbox.reason", string(result.Reason))
		if result.Error != nil {
			code = string(result.Error.Code)
		}
	}
	tracing.End(span, code, detail, attribute.String("jsandbox.backend", r.config.Backends[chosen.backend].Name()))
}

// ruleOut records why a backend cannot take the job, so that the next choice passes it over.
func (r *run) ruleOut(ctx context.Context, chosen choice, err error) error {
	if chosen.backend == embedded || errors.Is(err, errTryAgain) {
		return err
	}
	if r.facts.problems == nil {
		r.facts.problems = map[int]*job.Error{}
	}
	r.facts.problems[chosen.backend] = failure.AsError(ctx, err)
	return errTryAgain
}

// provision gets an instance and the packages for it. Packages come first where they can, so that
// no container stands idle while a registry is slow. An instance may be returned beside an error.
func (r *run) provision(ctx context.Context, chosen choice) (backend.Instance, *deps.Tree, error) {
	instance := r.readied
	if r.readied = nil; r.facts.session != embedded {
		instance = r.session.resident
	}
	if instance != nil {
		packages, err := r.install(ctx, instance.Platform())
		return instance, packages, err
	}

	if err := r.config.Backends[chosen.backend].Available(ctx); err != nil {
		return nil, nil, r.ruleOut(ctx, chosen, err)
	}
	traits := r.traits[chosen.backend]
	packages, err := r.install(ctx, traits.Platform)
	if err != nil {
		return nil, nil, err
	}
	if r.projects().needsNative(packages) && !traits.Features.Has(backend.NativeModules) {
		r.facts.nativeModule = packages.Native
		return nil, nil, errTryAgain
	}
	if r.session != nil && r.session.resident != nil && chosen.backend == embedded {
		return r.session.resident, packages, nil
	}
	if instance, err = r.acquire(ctx, chosen.backend); err != nil {
		if chosen.backend != embedded && ctx.Err() == nil {
			r.config.Logger.Warn("a backend could not take a job", "backend", traits.Title, "error", err)
		}
		return instance, nil, r.ruleOut(ctx, chosen, err)
	}
	if instance.Platform() != traits.Platform {
		packages, err = r.install(ctx, instance.Platform())
	}
	return instance, packages, err
}

func (r *run) acquire(ctx context.Context, index int) (instance backend.Instance, err error) {
	from := r.config.Backends[index]
	if index == embedded {
		return from.Acquire(ctx, r.spec())
	}
	started := false
	err = r.await(ctx, func(ctx context.Context) (err error) {
		select {
		case r.lobby.starts <- struct{}{}:
			started = true
			instance, err = from.Acquire(ctx, r.spec())
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
	if started {
		<-r.lobby.starts
	}
	return instance, err
}

func (r *run) spec() backend.Spec {
	spec := backend.Spec{Image: r.image, Limits: r.limits, Workspace: r.workspace, Progress: r.job.Progress}
	if r.session != nil {
		spec.Limits = r.config.limitsFor(r.session.options.Limits, r.image) // The instance outlasts this job.
		spec.Loopback = &r.session.loopback
	}
	return spec
}

// discard closes an instance. The caller does not wait for one that lives outside this process.
func (r *Router) discard(index int, instance backend.Instance) {
	closeInstance := func() {
		if err := instance.Close(); err != nil {
			r.config.Logger.Warn("an instance could not be closed", "backend", r.traits[index].Title, "error", err)
		}
	}
	if index == embedded {
		closeInstance()
	} else {
		r.work.Go(closeInstance)
	}
}

// install returns nil for a job without dependencies.
func (r *run) install(ctx context.Context, platform deps.Platform) (tree *deps.Tree, err error) {
	projects := r.projects().all()
	// A container has its own copy of what npm installed before the move, which its own npm may have changed.
	if len(r.job.Dependencies) == 0 && (len(projects) == 0 || r.facts.session != embedded) {
		return nil, nil
	}
	ctx, span := tracing.Start(ctx, "install", trace.SpanKindInternal)
	err = r.await(ctx, func(ctx context.Context) (err error) {
		start := time.Now()
		tree, err = r.installAll(ctx, withDependencies(projects, r.job.Dependencies, true), platform)
		r.installDuration += time.Since(start)
		return err
	})
	if err != nil {
		tracing.End(span, string(failure.AsError(ctx, err).Code))
		return nil, failure.AsError(ctx, err)
	}
	tracing.End(span, "", attribute.Int("jsandbox.packages", len(tree.Packages)))
	if len(r.job.Dependencies) > 0 {
		r.installOutput = tree.Summary
	}
	return tree, nil
}

// stage does what precedes the script's deadline.
func (r *run) stage(ctx context.Context, instance backend.Instance, packages *deps.Tree) (*attempt, error) {
	a, err := r.newAttempt(packages)
	if err != nil {
		return nil, failure.AsError(ctx, err)
	}
	start := time.Now()
	if err := instance.Stage(ctx, &a.Attempt); err != nil {
		a.drop()
		return nil, failure.AsError(ctx, err)
	}
	if packages != nil {
		r.installDuration += time.Since(start)
	}
	return a, nil
}

// runOn runs an attempt that cannot be promoted.
func (r *run) runOn(ctx context.Context, instance backend.Instance, a *attempt) *job.Result {
	ctx, stop := a.timed(ctx)
	defer stop()
	return a.finish(ctx, r.start(ctx, instance, a))
}

// start gives the attempt to the instance, as a command, a server or a script.
func (r *run) start(ctx context.Context, instance backend.Instance, a *attempt) backend.Outcome {
	switch {
	case r.facts.shell:
		return r.session.shell(ctx, a, r.command)
	case r.facts.port:
		return r.session.serve(ctx, a, r.job.ListenOnPort)
	}
	return instance.Run(ctx, &a.Attempt)
}
