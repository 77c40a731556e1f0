package router

import (
	"context"
	"time"

	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/job"
)

// shortCode is the size up to which no code takes long to prepare.
const shortCode = 4 << 10

// prepareSource counts the time that longer code takes against the job's timeout.
func (r *run) prepareSource(ctx context.Context) (*source.Program, error) {
	code, options := r.job.Code, source.Options{Value: r.job.Value}
	if len(code) <= shortCode {
		return source.Prepare(code, options)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.limits.Timeout, failure.Timeout(r.limits.Timeout))
	defer cancel()
	start := time.Now()
	program, err := r.detach(ctx, func() (*source.Program, error) { return source.Prepare(code, options) })
	r.spent += time.Since(start)
	return program, err
}

// detach returns when ctx ends even if prepare has not, since esbuild cannot be interrupted. What
// runs on counts as a running job, so that such work cannot pile up.
func (r *Router) detach(ctx context.Context, prepare func() (*source.Program, error)) (*source.Program, error) {
	var program *source.Program
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if recovered := recover(); recovered != nil {
				err = job.Errorf(job.CodeInternal, "The code could not be prepared: %v", recovered)
			}
		}()
		program, err = prepare()
	}()
	select {
	case <-done:
		return program, err
	case <-ctx.Done():
		r.gate.HoldUntil(done)
		return nil, context.Cause(ctx)
	}
}
