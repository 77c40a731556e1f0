package containers

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/containers/internal/engine"
	"github.com/jsandbox/jsandbox/containers/internal/guest"
)

const (
	// maxWarm is how many templates have a warm container. Each has at most one.
	maxWarm = 3
	// refillDelay keeps the making of the next container from slowing a short job.
	refillDelay = 150 * time.Millisecond
)

// pool holds the containers that were started ahead of need. None has been used.
type pool struct {
	driver *driver

	mu   sync.Mutex
	warm []warmed // oldest first
}

type warmed struct {
	*pending
	expiry *time.Timer
}

// take returns nil if there is no warm container. It waits for one that is still being made, which
// is sooner than starting another.
func (p *pool) take(ctx context.Context, r template) (*guest.Container, error) {
	key := r.key()
	found := p.remove(func(each *pending) bool { return each.key == key })
	if found == nil {
		return nil, nil
	}
	container, err := p.await(ctx, found)
	if ctx.Err() == nil && (err != nil || container.Lost()) {
		return nil, nil
	}
	return container, err
}

// await returns a container once it is made. If ctx ends first, it is kept for the next job.
func (p *pool) await(ctx context.Context, made *pending) (*guest.Container, error) {
	select {
	case <-made.ready:
		return made.container, made.err
	case <-ctx.Done():
		if !p.add(made.key, func() *pending { return made }) {
			made.discard()
		}
		return nil, engine.Canceled()
	}
}

// refill starts the next container of a template, soon or when the job that took the last has ended.
func (p *pool) refill(r template, jobEnded <-chan struct{}) {
	p.driver.background(func() {
		select {
		case <-jobEnded:
		case <-time.After(refillDelay):
		}
		p.add(r.key(), func() *pending { return p.driver.begin(r, nil) })
	})
}

// add reports false, without calling supply, if no warm container is wanted for key.
func (p *pool) add(key string, supply func() *pending) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	life := p.driver.options.WarmFor
	if life < 0 || p.driver.life.Err() != nil ||
		slices.ContainsFunc(p.warm, func(each warmed) bool { return each.key == key }) {
		return false
	}
	if len(p.warm) == maxWarm {
		p.warm[0].expiry.Stop()
		p.warm[0].discard()
		p.warm = slices.Delete(p.warm, 0, 1)
	}
	added := supply()
	p.warm = append(p.warm, warmed{added, time.AfterFunc(life, func() {
		if p.remove(func(each *pending) bool { return each == added }) != nil {
			added.discard()
		}
	})})
	return true
}

func (p *pool) remove(matches func(*pending) bool) *pending {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, each := range p.warm {
		if matches(each.pending) {
			each.expiry.Stop()
			p.warm = slices.Delete(p.warm, i, i+1)
			return each.pending
		}
	}
	return nil
}

// drain removes the warm containers, and waits until they are gone.
func (p *pool) drain() {
	for {
		each := p.remove(func(*pending) bool { return true })
		if each == nil {
			return
		}
		each.discard()
		<-each.removed
	}
}
