package router

import (
	"context"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/job"
)

// prepareSource counts what preparing the code takes against the job's timeout and the memory budget.
func (r *run) prepareSource(ctx context.Context) (_ *source.Program, err error) {
	ctx, clock, stop := backend.StartClock(ctx, r.limits.Timeout, failure.Timeout(r.limits.Timeout))
	defer stop()
	memory := r.budget.Open()
	defer memory.Close()
	defer func() {
		r.spent += clock.Elapsed()
		if recovered := recover(); recovered != nil {
			err = job.Errorf(job.CodeInternal, "The code could not be prepared: %v", recovered)
		}
	}()
	return r.prepareProgram(source.Options{Value: r.job.Value, Limits: preparation{ctx, memory.Grow}})
}

// preparation implements source.Limits.
type preparation struct {
	ctx  context.Context
	grow func(bytes int64) bool
}

func (p preparation) Err() error              { return context.Cause(p.ctx) }
func (p preparation) TimeLeft() time.Duration { return backend.TimeLeft(p.ctx) }

func (p preparation) Reserve(bytes int64) error {
	if !p.grow(bytes) {
		return backend.BudgetError()
	}
	return nil
}
