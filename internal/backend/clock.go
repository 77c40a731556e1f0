package backend

import (
	"context"
	"math"
	"sync"
	"time"
)

// Clock counts a script's time, and can be paused while the script waits for a person.
type Clock struct {
	limit time.Duration
	timer *time.Timer

	mu      sync.Mutex
	pauses  int
	started time.Time
	// counted is the time before the latest pause.
	counted time.Duration
}

type clockKey struct{}

// StartClock returns a context that ends with cause once the clock has counted limit. The caller
// calls stop when the script has ended.
func StartClock(ctx context.Context, limit time.Duration, cause error) (_ context.Context, _ *Clock, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if limit <= 0 {
		cancel(cause)
	}
	clock := &Clock{limit: limit, started: time.Now(), timer: time.AfterFunc(limit, func() { cancel(cause) })}
	return context.WithValue(ctx, clockKey{}, clock), clock, func() {
		clock.timer.Stop()
		cancel(nil)
	}
}

// Elapsed returns the time that has been counted.
func (c *Clock) Elapsed() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses > 0 {
		return c.counted
	}
	return c.counted + time.Since(c.started)
}

// PauseClock stops the clock of the script that ctx belongs to, if any, until resume is called.
// Pauses may overlap.
func PauseClock(ctx context.Context) (resume func()) {
	c, ok := ctx.Value(clockKey{}).(*Clock)
	if !ok {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.timer.Stop()
		c.counted += time.Since(c.started)
	}
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 {
			c.started = time.Now()
			c.timer.Reset(c.limit - c.counted)
		}
	})
}

// TimeLeft returns how much longer the script that ctx belongs to may run. Work that cannot be
// interrupted is sized by it.
func TimeLeft(ctx context.Context) time.Duration {
	left := time.Duration(math.MaxInt64)
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	if c, ok := ctx.Value(clockKey{}).(*Clock); ok {
		left = min(left, c.limit-c.Elapsed())
	}
	return left
}
