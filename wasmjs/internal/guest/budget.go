package guest

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/job"
)

// A job and all the processes that it starts have one budget, which is the meter of the first. The meter of a
// later process passes its charges on, and remembers only what it has to give back when the process ends.

// share is the part of a meter that concerns other processes.
type share struct {
	// root is nil in the budget itself.
	root *meter
	// ownLimit, unless it is zero, is the memory at which this process alone is stopped.
	ownLimit int64
	// session is set in the budget of a session's command.
	session *Session
	// pace is set in a budget once it has more than one process.
	pace atomic.Pointer[pace]

	// The rest is guarded by the mutex of the pace.
	lastBurn time.Time
	// turn is how long the process has computed without a pause.
	turn time.Duration
}

// errOwnMemory stops a worker that has passed its resourceLimits.
var errOwnMemory = job.Errorf(job.CodeMemory, "The worker ran out of memory.")

func (m *meter) budget() *meter { return cmp.Or(m.root, m) }

// chargeRoot is charge for a later process. The caller holds m.mu.
func (m *meter) chargeRoot(bytes int64) error {
	if m.ctx.Err() != nil {
		return context.Cause(m.ctx) // What is charged after the process's end would never be given back.
	}
	if m.ownLimit > 0 && bytes > m.ownLimit-m.held {
		m.stop(errOwnMemory)
		return errOwnMemory
	}
	if err := m.root.charge(bytes); err != nil {
		return err
	}
	m.held += bytes
	m.peak = max(m.peak, m.held)
	return nil
}

// pace holds a family to Limits.CPUs. Processes run on as many cores as the host has, and each sleeps when
// together they are ahead of their share. Unlike taking turns, that cannot deadlock.
type pace struct {
	mu sync.Mutex
	// paidUntil is when the time that has been computed so far is earned.
	paidUntil time.Time
	// longestTurn, unless it is zero, stops a process that computes for so long without a pause. It takes the
	// place of the deadline in the background.
	longestTurn time.Duration
}

func (m *meter) keepPace(p *pace) {
	// A process burns fuel every fraction of a millisecond, so a longer gap was spent waiting.
	const longestStep, wait, credit = 2 * time.Millisecond, 50 * time.Millisecond, 10 * time.Millisecond
	p.mu.Lock()
	now := time.Now()
	step := max(now.Sub(m.lastBurn), 0)
	if step > wait {
		step, m.turn = 0, 0
	}
	step = min(step, longestStep)
	if earliest := now.Add(-credit); p.paidUntil.Before(earliest) {
		p.paidUntil = earliest
	}
	p.paidUntil = p.paidUntil.Add(time.Duration(float64(step) / m.attempt.Limits.CPUs))
	pause := p.paidUntil.Sub(now)
	if pause < credit {
		pause = 0
	}
	m.lastBurn, m.turn = now.Add(pause), m.turn+step+pause
	limit := p.longestTurn
	isRunaway := limit > 0 && m.turn > limit
	p.mu.Unlock()

	if isRunaway {
		m.stop(job.Errorf(job.CodeTimeout,
			"The process was stopped: it computed for the time limit of %v without a pause.", limit))
	} else if pause > 0 {
		select {
		case <-time.After(pause):
		case <-m.ctx.Done():
		}
	}
}

// endTurn is called each time that a script returns to its event loop.
func (s *script) endTurn() {
	if p := s.budget().pace.Load(); p != nil {
		p.mu.Lock()
		s.turn = 0
		p.mu.Unlock()
	}
	if s.child != nil && s.child.onTurn != nil {
		s.child.onTurn()
	}
}

// ownAccount makes an attempt's account in the server's memory budget that of one process, and returns the
// function that closes it.
func ownAccount(attempt *backend.Attempt) (settle func()) {
	var held atomic.Int64
	grow, shrink := attempt.Grow, attempt.Shrink
	attempt.Grow = func(bytes int64) bool {
		granted := grow(bytes)
		if granted {
			held.Add(bytes)
		}
		return granted
	}
	attempt.Shrink = func(bytes int64) {
		held.Add(-bytes)
		shrink(bytes)
	}
	return func() { shrink(max(held.Swap(0), 0)) }
}
