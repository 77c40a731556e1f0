// Package admission bounds what all jobs may use together. A [Gate] limits how many run and wait. A [Budget]
// limits their memory: whatever holds memory for a job first grows the job's [Account], and the job fails
// as busy if that is refused.
package admission

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

// Gate lets a number of jobs run and a number wait, first come first served.
type Gate struct {
	places     chan struct{}
	waiting    atomic.Int64
	maxWaiting int64
}

// NewGate returns a gate that nobody has entered.
func NewGate(maxRunning, maxWaiting int) *Gate {
	return &Gate{places: make(chan struct{}, maxRunning), maxWaiting: int64(maxWaiting)}
}

// Enter waits for a place, which the caller gives back with Leave. If too many wait already, it
// fails at once with a *job.Error.
func (g *Gate) Enter(ctx context.Context) error {
	select {
	case g.places <- struct{}{}:
		return nil
	default:
	}
	defer g.waiting.Add(-1)
	if g.waiting.Add(1) > g.maxWaiting {
		const message = "The server is busy: %d jobs are running and %d are waiting."
		return job.Errorf(job.CodeBusy, message, cap(g.places), g.maxWaiting).
			WithHint(fmt.Sprintf("Try again shortly, or raise %s or %s.", option.MaxRunning, option.MaxWaiting))
	}
	select {
	case g.places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Leave gives a place back.
func (g *Gate) Leave() { <-g.places }

// Load counts the jobs that have a place and those that wait for one.
func (g *Gate) Load() (running, waiting int) {
	return len(g.places), int(min(g.waiting.Load(), g.maxWaiting))
}
