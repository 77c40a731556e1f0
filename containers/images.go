package containers

import (
	"context"
	"sync"

	"github.com/jsandbox/jsandbox/containers/internal/engine"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/job"
)

// images fetches the images that the engine lacks. A pull belongs to the driver and not to the call that
// began it, so a client that gives up before a pull ends finds it further on at its next call.
type images struct {
	driver *driver

	mu    sync.Mutex
	pulls map[pullKey]*pull
}

type pullKey struct {
	engine *engine.Engine
	image  string
}

type pull struct {
	done chan struct{}
	err  error

	mu sync.Mutex
	// listeners are those of the calls that are waiting.
	listeners map[*func(job.Progress)]struct{}
}

// get returns an image, after pulling it unless the job is only a promotion for speed.
func (i *images) get(ctx context.Context, r template, spec backend.Spec) (*engine.Image, error) {
	image, err := r.engine.Inspect(ctx, r.image)
	if image == nil && err == nil && !spec.Optional {
		if err = i.await(ctx, pullKey{r.engine, r.image}, spec.Progress); err == nil {
			image, err = r.engine.Inspect(ctx, r.image)
		}
	}
	if image == nil && err == nil {
		err = job.Errorf(job.CodeNotFound, "the image %s is not on this machine", r.image)
	}
	return image, err
}

func (i *images) await(ctx context.Context, key pullKey, progress func(job.Progress)) error {
	p := i.join(key)
	if progress != nil {
		progress(job.Progress{Message: "Pulling " + key.image})
		p.mu.Lock()
		p.listeners[&progress] = struct{}{}
		p.mu.Unlock()
		defer func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			delete(p.listeners, &progress)
		}()
	}
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return engine.Canceled()
	}
}

// join returns the pull of an image, and starts one if none is running.
func (i *images) join(key pullKey) *pull {
	i.mu.Lock()
	defer i.mu.Unlock()
	if running := i.pulls[key]; running != nil {
		return running
	}
	p := &pull{done: make(chan struct{}), listeners: map[*func(job.Progress)]struct{}{}}
	started := i.driver.background(func() {
		p.err = key.engine.Pull(i.driver.life, key.image, p.report)
		i.mu.Lock()
		defer i.mu.Unlock()
		delete(i.pulls, key)
		close(p.done)
	})
	if started {
		i.pulls[key] = p
	} else {
		p.err = errClosed()
		close(p.done)
	}
	return p
}

func (p *pull) report(progress job.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for listener := range p.listeners {
		(*listener)(progress)
	}
}
