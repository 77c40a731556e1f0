package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"

	"github.com/jsandbox/jsandbox/job"
)

// ExitCause asks why the container has gone, after the given time.
// Its error says that the engine itself has stopped.
func (i *Instance) ExitCause(since time.Time) (outOfMemory bool, engineErr *job.Error) {
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	if err := i.engine.ping(ctx); err != nil {
		return false,
			unavailable(fmt.Sprintf("the engine at %s stopped during the run, and %v", i.engine.endpoint.host, err))
	}
	// The container has removed itself, so only the engine's recent events can tell.
	recent := min(time.Since(since), 3*time.Second)
	now := i.engine.clock(ctx)
	found, ended := i.engine.client.Events(ctx, events.ListOptions{
		Since: now.Add(-recent).Format(time.RFC3339Nano), Until: now.Format(time.RFC3339Nano),
		Filters: filters.NewArgs(filters.Arg("container", i.id), filters.Arg("event", "oom")),
	})
	select {
	case <-found:
		return true, nil
	case <-ended:
		return false, nil
	}
}

// clock reads the time by which the engine dates its events. In a virtual machine or on another
// host that can be far from ours.
func (e *Engine) clock(ctx context.Context) time.Time {
	ours := time.Now()
	info, err := e.client.Info(ctx)
	if err != nil {
		return ours
	}
	theirs, err := time.Parse(time.RFC3339Nano, info.SystemTime)
	if err != nil {
		return ours
	}
	return theirs
}
