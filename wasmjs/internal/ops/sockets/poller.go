package sockets

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// poller lists the handles of one script that may be able to make progress, in the order in which that
// came about. A handle may be listed for no reason, and is never left out when there is one.
type poller struct {
	// wake has a value while ready may be filled.
	wake chan struct{}
	// splices counts the goroutines that carry sockets to real connections.
	splices atomic.Int64

	mu    sync.Mutex
	ready []*watch
}

// watch ties a handle to its poller.
type watch struct {
	poller *poller
	// handle and listed are guarded by the poller's lock. handle is zero until the guest has been given one.
	handle int
	listed bool
}

// watched is a socket or a listener.
type watched interface {
	io.Closer
	markReady()
}

func pollerOf(j *hostcall.Job) *poller {
	p := hostcall.State[poller](j)
	if p.wake == nil {
		p.wake = make(chan struct{}, 1)
	}
	return p
}

// keep gives the guest a handle for the owner of w.
func (w *watch) keep(j *hostcall.Job, owner watched) (int, error) {
	handle, err := j.Keep(owner)
	w.poller.mu.Lock()
	defer w.poller.mu.Unlock()
	w.handle = handle
	return handle, err
}

func (w *watch) markReady() {
	p := w.poller
	p.mu.Lock()
	defer p.mu.Unlock()
	if !w.listed {
		w.listed, p.ready = true, append(p.ready, w)
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

// wait() completes when some handle is ready.
func wait(c *hostcall.Call) (any, error) {
	p := pollerOf(c.Job)
	select {
	case <-p.wake:
		return nil, nil
	default:
	}
	return hostcall.Async(func(ctx context.Context) (any, error) {
		select {
		case <-p.wake:
		case <-ctx.Done():
		}
		return nil, nil
	}), nil
}

// takeReady() returns the handles that are ready, and empties the list.
func takeReady(c *hostcall.Call) (any, error) {
	p := pollerOf(c.Job)
	p.mu.Lock()
	defer p.mu.Unlock()
	handles := make([]any, len(p.ready))
	for i, w := range p.ready {
		handles[i], w.listed, p.ready[i] = w.handle, false, nil
	}
	p.ready = p.ready[:0]
	select {
	case <-p.wake:
	default:
	}
	return handles, nil
}

// recheck(handle) lists a handle whose last turn the guest has passed over.
func recheck(c *hostcall.Call) (any, error) {
	hostcall.Handle[watched](c, 0).markReady()
	return nil, nil
}

// InUse reports whether Close would lose anything. The sockets speak for themselves, as handles.
func (p *poller) InUse() bool { return p.splices.Load() > 0 }

// Close follows that of the sockets. It gives what the script wrote last a moment to leave, as the kernel
// would after a process has exited, before the job's network is closed.
func (p *poller) Close() error {
	const patience, step = 25 * time.Millisecond, 200 * time.Microsecond
	for start := time.Now(); p.splices.Load() > 0 && time.Since(start) < patience; {
		time.Sleep(step)
	}
	return nil
}
