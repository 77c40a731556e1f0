// Package admission bounds what all jobs may use together.
package admission

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/jsandbox/jsandbox/job"
)

// Gate lets a number of jobs run and a number wait, first come first served.
type Gate struct {
	places     chan struct{}
	waiting    atomic.Int64
	maxWaiting int64

	mu sync.Mutex
	// owed is how many places are not to be given back yet, and kept how many were not.
	owed, kept int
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
		return job.Errorf(job.CodeBusy, "The server is busy: %d jobs are running and %d are waiting.", cap(g.places), g.maxWaiting).
			WithHint("Try again shortly, or raise --max-running or --max-waiting.")
	}
	select {
	case g.places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Leave gives a place back.
func (g *Gate) Leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.kept < g.owed {
		g.kept++
		return
	}
	<-g.places
}

// HoldUntil is for a job that leaves work running: the next place to be given back stays taken
// until done is closed.
func (g *Gate) HoldUntil(done <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.owed++
	go func() {
		<-done
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.owed--; g.kept > g.owed {
			g.kept--
			<-g.places
		}
	}()
}

// Load counts the jobs that have a place and those that wait for one.
func (g *Gate) Load() (running, waiting int) {
	return len(g.places), int(min(g.waiting.Load(), g.maxWaiting))
}
