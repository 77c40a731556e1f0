package guest

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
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
	// awake counts, in a budget, the later scripts that are not waiting.
	awake atomic.Int32
	// stride is that of the meter's script.
	stride stride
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
// together they are ahead of their share. Unlike taking turns, that cannot deadlock. Go has no clock for the
// CPU time of a goroutine, so that is estimated from the time between two charges of fuel.
type pace struct {
	mu sync.Mutex
	// paidUntil is when the time that has been computed so far is earned.
	paidUntil time.Time
	// longestTurn, unless it is zero, stops a process that computes for so long without a pause. It takes the
	// place of the deadline in the background.
	longestTurn time.Duration
	// commands is the one stride of all the shell's commands.
	commands stride
}

// stride follows the work of a process. The mutex of the pace guards it.
type stride struct {
	// lastBurn is when it last paid, and wakesAt is the end of the sleep that it was then given.
	lastBurn, wakesAt time.Time
	// turn is how long it has computed without a pause.
	turn time.Duration
}

// keepPace pays for the work since the stride's last charge. busy tells how much of the gap went into it.
func (m *meter) keepPace(p *pace, s *stride, busy func(gap time.Duration) time.Duration) {
	const wait, credit = 50 * time.Millisecond, 10 * time.Millisecond
	p.mu.Lock()
	now := time.Now()
	step := busy(max(now.Sub(s.lastBurn), 0))
	if now.Sub(s.wakesAt) > wait {
		s.turn = 0
	}
	if earliest := now.Add(-credit); p.paidUntil.Before(earliest) {
		p.paidUntil = earliest
	}
	p.paidUntil = p.paidUntil.Add(time.Duration(float64(step) / m.attempt.Limits.CPUs))
	pause := p.paidUntil.Sub(now)
	if pause < credit {
		pause = 0
	}
	s.lastBurn, s.wakesAt, s.turn = now, now.Add(pause), s.turn+step
	limit := p.longestTurn
	isRunaway := limit > 0 && s.turn > time.Duration(float64(limit)*min(m.attempt.Limits.CPUs, 1))
	p.mu.Unlock()

	if isRunaway {
		m.stop(job.Errorf(job.CodeTimeout,
			"The process was stopped: it computed for the time limit of %v without a pause.", limit))
	} else if pause > 0 {
		select {
		case <-time.After(pause):
		case <-m.ctx.Done():
		}
		p.skip(s, time.Since(now))
	}
}

// skip leaves a wait out of a stride's next gap.
func (p *pace) skip(s *stride, waited time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if s.lastBurn, s.wakesAt = s.lastBurn.Add(waited), now; s.lastBurn.After(now) {
		s.lastBurn = now
	}
}

// scriptTime is the busy part of a script's gap. A script reports its waits, and burns fuel every fraction of a
// millisecond, so the rest of a long gap was spent on a full pipe or without a core.
func scriptTime(gap time.Duration) time.Duration { return min(gap, 2*time.Millisecond) }

// rest is called when a script has waited, or has returned to its event loop.
func (m *meter) rest(waited time.Duration) {
	if p := m.budget().pace.Load(); p != nil {
		p.skip(&m.stride, waited)
		p.mu.Lock()
		m.stride.turn = 0
		p.mu.Unlock()
	}
}

// endTurn is called each time that a script returns to its event loop.
func (s *script) endTurn() {
	s.rest(0)
	if s.child != nil && s.child.onTurn != nil {
		s.child.onTurn()
	}
}

// commandMeter is a budget as the shell's commands use it.
type commandMeter struct {
	*meter
	table *machine.Table
}

// Burn judges by the fuel, since commands do not report their waits and any number of them may be at work.
func (m commandMeter) Burn(fuel int64) error {
	const fuelTime, slowest = 5 * time.Nanosecond, 4
	if err := m.burn(fuel); err != nil {
		return err
	}
	p, running := m.pace.Load(), time.Duration(m.table.Len())
	m.keepPace(p, &p.commands, func(gap time.Duration) time.Duration {
		expected := time.Duration(min(max(fuel, 0), math.MaxInt32)) * fuelTime
		if gap < expected {
			return min(expected, running*gap)
		}
		return min(gap, slowest*expected)
	})
	return context.Cause(m.ctx)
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
