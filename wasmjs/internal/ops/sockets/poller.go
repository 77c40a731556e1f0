package sockets

import (
	"context"
	"io"
	"maps"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// poller lists the handles of one script that may be able to make progress, in the order in which that
// came about. A handle may be listed for no reason, and is never left out when there is one.
type poller struct {
	// wake has a value while ready may be filled.
	wake chan struct{}
	// buffered is the memory that the script has been charged for the bytes in pipes.
	buffered int64

	mu    sync.Mutex
	ready []*watch
	// splices has the sockets whose bytes goroutines are carrying, each under a channel that is closed at the end.
	splices map[chan struct{}]*socket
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
		p.wake, p.splices = make(chan struct{}, 1), map[chan struct{}]*socket{}
	}
	return p
}

// chargeBuffers charges a script for the most that the pipes have held. They are shared with the other
// processes and filled by other goroutines, so no byte has an owner to give it back to.
func chargeBuffers(j *hostcall.Job) error {
	p := pollerOf(j)
	more := j.Network.Buffered() - p.buffered
	if more <= 0 {
		return nil
	}
	p.buffered += more
	return j.Reserve(more)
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
	if err := chargeBuffers(c.Job); err != nil {
		return nil, err
	}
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

// track notes that a socket's bytes are being carried, until the function that it returns is called.
func (p *poller) track(s *socket) (done func()) {
	over := make(chan struct{})
	p.mu.Lock()
	p.splices[over] = s
	p.mu.Unlock()
	return func() {
		defer close(over)
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.splices, over)
	}
}

// InUse reports whether Close would lose anything. The sockets speak for themselves, as handles.
func (p *poller) InUse() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.splices) > 0
}

// Finish gives what the script wrote last a moment to leave, as the kernel would after a process has exited,
// before the job's network is closed.
func (p *poller) Finish() {
	p.mu.Lock()
	splices := maps.Clone(p.splices)
	p.mu.Unlock()
	for _, s := range splices {
		_ = s.Close()
	}
	patience := time.After(time.Second)
	for over, s := range splices {
		select {
		case <-over:
		case <-patience:
			return
		case <-s.job.Context.Done():
			return
		}
	}
}
