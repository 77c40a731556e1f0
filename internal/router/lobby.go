package router

import (
	"context"
	"fmt"
	"time"

	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

// lobby holds the jobs that wait for something outside this process: a registry, an image, an
// upstream server. They use no processor, and must not keep other jobs from running.
type lobby struct {
	seats chan struct{}
	// starts bounds the instances that are being made, or whose jobs have no place yet.
	starts chan struct{}
}

func newLobby(maxRunning, maxWaiting int) *lobby {
	return &lobby{seats: make(chan struct{}, maxRunning+maxWaiting), starts: make(chan struct{}, maxRunning)}
}

// briefWait is how long a waiting job keeps its place, so that one whose packages are cached does
// not queue twice.
const briefWait = 20 * time.Millisecond

// await calls wait, and lends the job's place to others if that takes long.
func (r *run) await(ctx context.Context, wait func(context.Context) error) error {
	if !r.hasPlace {
		return wait(ctx)
	}
	waiting, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	seated := make(chan bool, 1)
	timer := time.AfterFunc(briefWait, func() {
		select {
		case r.lobby.seats <- struct{}{}:
			r.gate.Leave()
			seated <- true
		default:
			refuse(job.Errorf(job.CodeBusy, "The server is busy: %d jobs are waiting for packages or containers.",
				cap(r.lobby.seats)).WithHint(fmt.Sprintf("Try again shortly, or raise %s.", option.MaxWaiting)))
			seated <- false
		}
	})
	err := wait(waiting)
	if err != nil && waiting.Err() != nil {
		err = context.Cause(waiting)
	}
	if timer.Stop() || !<-seated {
		return err
	}
	defer func() { <-r.lobby.seats }()
	if r.hasPlace = r.gate.Return(ctx); !r.hasPlace {
		return context.Cause(ctx)
	}
	return err
}
