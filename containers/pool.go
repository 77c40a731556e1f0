package containers

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/containers/internal/engine"
	"github.com/jsandbox/jsandbox/containers/internal/guest"
)

const (
	// refillDelay keeps the making of the next container from slowing a short job.
	refillDelay = 150 * time.Millisecond
	// A burst counts as over when no job follows within lull, or one runs for longJob.
	lull, longJob = 50 * time.Millisecond, time.Second
	// fewCPUs is the most on which making containers slows the jobs that run meanwhile.
	fewCPUs = 4
	// burstLife is how long after its last job a template keeps more than one warm container.
	burstLife = time.Minute
)

// pool holds the containers that were started ahead of need. None has been used.
//
// A template has one at first. Whenever a job has to wait although another came shortly before, that number
// doubles, up to Options.MaxWarm. It falls back to one when the jobs stop.
//
// A container costs about ten times the processor time of a short job. So on a small engine the pool is refilled
// only when it is empty or the burst is over, and the jobs in between have the processors to themselves.
type pool struct {
	driver *driver

	mu     sync.Mutex
	warm   []*pending // oldest first
	demand map[string]*demand
	// trimmer runs while there is anything to give up.
	trimmer *time.Timer
}

// demand is how many warm containers the jobs of one template have called for.
type demand struct {
	size    int
	lastJob time.Time
}

// take returns nil if there is no warm container. It waits for one that is still being made, which
// is sooner than starting another.
func (p *pool) take(ctx context.Context, r template) (*guest.Container, error) {
	for found := p.pick(r.key()); found != nil; found = p.pick(r.key()) {
		container, err := p.await(ctx, found)
		if ctx.Err() != nil || err == nil && !container.Lost() {
			return container, err
		}
	}
	return nil, nil
}

// pick takes a container out of the pool, a ready one if it can, and notes the demand.
func (p *pool) pick(key string) *pending {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.warm, func(each *pending) bool { return each.key == key && each.isReady() })
	wanted := p.demand[key]
	if wanted == nil || time.Since(wanted.lastJob) > burstLife {
		wanted = &demand{size: 1}
	} else if at < 0 {
		wanted.size = min(2*wanted.size, p.driver.options.MaxWarm)
	}
	wanted.lastJob, p.demand[key] = time.Now(), wanted
	p.trimLater()
	if at < 0 {
		at = slices.IndexFunc(p.warm, func(each *pending) bool { return each.key == key })
	}
	if at < 0 {
		return nil
	}
	found := p.warm[at]
	p.warm = slices.Delete(p.warm, at, at+1)
	return found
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

// refill starts the next containers of a template, after a job has taken one.
func (p *pool) refill(r template, jobEnded <-chan struct{}) {
	d, key := p.driver, r.key()
	if d.options.WarmFor < 0 {
		return
	}
	d.background(func() {
		if !p.awaitRefill(r, jobEnded) {
			return
		}
		image, err := r.engine.Inspect(d.life, r.image)
		if err != nil {
			return
		}
		// The name may have been given to a new build.
		p.discard(func(each *pending) bool { return each.key == key && (image == nil || each.imageID != image.ID) })
		for added := image != nil; added; {
			added = p.add(key, func() *pending { return d.begin(r, image) })
		}
	})
}

// awaitRefill waits for the time to refill. It reports false if that is left to a later job.
func (p *pool) awaitRefill(r template, jobEnded <-chan struct{}) bool {
	life := p.driver.life
	pause := func(most time.Duration, until <-chan struct{}) {
		select {
		case <-until:
		case <-life.Done():
		case <-time.After(most):
		}
	}
	facts, err := r.engine.Facts(life)
	held, lastJob := p.state(r.key())
	if err != nil || facts.CPUs > fewCPUs || held == 0 {
		pause(refillDelay, jobEnded)
		return true
	}
	pause(longJob, jobEnded)
	pause(lull, nil)
	_, latestJob := p.state(r.key())
	return latestJob.Equal(lastJob)
}

func (p *pool) state(key string) (held int, lastJob time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if wanted := p.demand[key]; wanted != nil {
		lastJob = wanted.lastJob
	}
	return p.count(key), lastJob
}

// add reports false, without calling supply, if no further warm container is wanted for key.
func (p *pool) add(key string, supply func() *pending) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted := p.demand[key]
	if wanted == nil { // Its job waited long, as for a pull.
		wanted = &demand{size: 1, lastJob: time.Now()}
		p.demand[key] = wanted
		p.trimLater()
	}
	held := p.count(key)
	if p.driver.options.WarmFor < 0 || p.driver.life.Err() != nil || held >= wanted.size {
		return false
	}
	if len(p.warm) >= p.driver.options.MaxWarm && !p.evict(held) {
		return false
	}
	p.warm = append(p.warm, supply())
	return true
}

func (p *pool) count(key string) (held int) {
	for _, each := range p.warm {
		if each.key == key {
			held++
		}
	}
	return held
}

// evict makes room for a template that holds so many containers, at the cost of one that holds more. A template
// that has none gets room in any case.
func (p *pool) evict(held int) bool {
	at := slices.IndexFunc(p.warm, func(each *pending) bool { return p.count(each.key) > held+1 })
	if at < 0 && held > 0 {
		return false
	}
	at = max(at, 0)
	p.warm[at].discard()
	p.warm = slices.Delete(p.warm, at, at+1)
	return true
}

// trimLater is called with mu held.
func (p *pool) trimLater() {
	if p.trimmer == nil && len(p.demand) > 0 && p.driver.life.Err() == nil {
		interval := min(max(p.driver.options.WarmFor, time.Second), burstLife) / 4
		p.trimmer = time.AfterFunc(interval, func() { p.trim(time.Now()) })
	}
}

// trim gives up the containers for which no job has come.
func (p *pool) trim(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.demand, func(_ string, wanted *demand) bool {
		idle := now.Sub(wanted.lastJob)
		if idle > burstLife {
			wanted.size = 1
		}
		return idle > p.driver.options.WarmFor
	})
	kept := map[string]int{}
	p.warm = slices.DeleteFunc(p.warm, func(each *pending) bool {
		kept[each.key]++
		wanted := p.demand[each.key]
		isSurplus := wanted == nil || kept[each.key] > wanted.size
		if isSurplus {
			each.discard()
		}
		return isSurplus
	})
	p.trimmer = nil
	p.trimLater()
}

// discard removes the warm containers that match, and returns them.
func (p *pool) discard(matches func(*pending) bool) (discarded []*pending) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warm = slices.DeleteFunc(p.warm, func(each *pending) bool {
		if !matches(each) {
			return false
		}
		each.discard()
		discarded = append(discarded, each)
		return true
	})
	return discarded
}

// drain removes the warm containers, and waits until they are gone.
func (p *pool) drain() {
	for _, each := range p.discard(func(*pending) bool { return true }) {
		<-each.removed
	}
}
