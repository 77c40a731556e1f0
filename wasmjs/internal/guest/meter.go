package guest

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/resident"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/linear"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

// fuelSlice is how much the guest burns between two visits to the host: well under a millisecond.
// Go cannot preempt machine code that it did not compile, so its collector waits that long.
const fuelSlice = 16_000

// meter enforces a job's limits on fuel, memory and CPU share. It implements hostcall.Meter.
type meter struct {
	ctx     context.Context
	stop    context.CancelCauseFunc
	attempt *backend.Attempt

	// burned leaves out the slice that the guest is on.
	burned atomic.Int64
	slow   sync.Once
	// paused is set between the cells of a stateful session, and closed by the next.
	paused atomic.Pointer[chan struct{}]

	mu sync.Mutex
	// held is the guest's growth and the host's reservations; granted, what the budget has given.
	held, peak, granted int64
	loans               []loan
	// busySince is zero while the guest waits.
	busySince time.Time

	// share is how the meter takes part in a family of processes. See budget.go.
	share
}

func (m *meter) fail(err *job.Error) error {
	m.budget().stop(err)
	return err
}

// burn is Burn without the CPU share.
func (m *meter) burn(fuel int64) error {
	m.waitForCell()
	burned, limit := m.budget().burned.Add(max(fuel, 0)), m.attempt.Limits.Fuel
	if limit > 0 && burned > limit {
		return m.fail(backend.FuelError(limit))
	}
	if quick := m.attempt.QuickFuel; quick > 0 && burned > quick && m.ctx.Err() == nil {
		m.budget().slow.Do(m.attempt.Slow)
	}
	return nil
}

func (m *meter) Burn(fuel int64) error {
	if err := m.burn(fuel); err != nil {
		return err
	}
	if pace := m.budget().pace.Load(); pace != nil {
		m.keepPace(pace, &m.stride, scriptTime)
	} else if m.attempt.Limits.CPUs < 1 {
		m.throttle()
	}
	return context.Cause(m.ctx)
}

// nextSlice ends just past the limit, so that a script is stopped at the same point on every run.
func (m *meter) nextSlice() int32 {
	if limit := m.attempt.Limits.Fuel; limit > 0 {
		return int32(max(0, min(fuelSlice, limit-m.budget().burned.Load())))
	}
	return fuelSlice
}

// throttle sleeps so that the time spent computing is the job's share of the time that passes.
func (m *meter) throttle() {
	const shortestRun = 5 * time.Millisecond
	m.mu.Lock()
	busy := time.Since(m.busySince)
	if m.busySince.IsZero() || busy < shortestRun {
		m.mu.Unlock()
		return
	}
	pause := time.Duration(float64(busy) * (1/m.attempt.Limits.CPUs - 1))
	m.busySince = time.Now().Add(pause)
	m.mu.Unlock()
	select {
	case <-time.After(pause):
	case <-m.ctx.Done():
	}
}

// idle leaves the time of a wait out of the CPU share.
func (m *meter) idle(wait func()) {
	if m.root != nil {
		m.root.awake.Add(-1)
		defer m.root.awake.Add(1)
	}
	start := time.Now()
	wait()
	waited := time.Since(start)
	m.mu.Lock()
	m.busySince = m.busySince.Add(waited)
	m.mu.Unlock()
	m.rest(waited)
}

func (m *meter) Reserve(bytes int64) error {
	err := m.charge(bytes)
	if err == nil {
		resident.MakeRoom(bytes)
	}
	return err
}

// charge counts memory against the job's limit and the shared budget.
func (m *meter) charge(bytes int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.root != nil {
		return m.chargeRoot(bytes)
	}
	limit := min(m.attempt.Limits.Memory, quickjs.MaxGrowth)
	if bytes < 0 || bytes > limit-max(m.held, m.session.held()) {
		return m.fail(backend.MemoryError(limit))
	}
	if !m.cover(bytes) {
		return m.fail(backend.BudgetError())
	}
	m.held += bytes
	m.session.count(bytes)
	m.peak = max(m.peak, m.held)
	return nil
}

func (m *meter) Release(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	bytes = min(max(bytes, 0), m.held)
	m.held -= bytes
	m.session.count(-bytes)
	if m.root != nil {
		m.root.Release(bytes)
	}
}

func (m *meter) peakMemory() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.peak
}

// settle charges what the guest has burned of its slice.
func (s *script) settle() error {
	burned := int64(s.slice) - int64(s.in.Fuel())
	s.slice = 0
	s.in.SetFuel(0)
	return s.Burn(burned)
}

// maxNativeStack leaves room for the deepest recursion at three levels of calls through the host.
const maxNativeStack = 320 << 20

func (s *script) Refuel() {
	if err := s.settle(); err != nil {
		s.in.Abort(err)
	}
	if s.in.NativeStack() > maxNativeStack/2 {
		s.in.ShedStacks()
	}
	// Deep recursion counts against the shared budget only, so that a small limit does not make it shallower.
	if grown := s.in.NativeStack() - s.nativeStack; grown > 1<<20 {
		if s.nativeStack += grown; s.nativeStack > maxNativeStack {
			s.in.Abort(quickjs.ErrStack)
		}
		if !s.attempt.Grow(grown) {
			s.in.Abort(backend.BudgetError())
		}
		resident.MakeRoom(2 * s.nativeStack) // It grows by doubling, and leaves the smaller stack behind.
	}
	if !s.interruptAt.IsZero() && time.Now().After(s.interruptAt) {
		s.in.Interrupt(true)
	}
	s.paceCollector()
	// The end of a slice is also a sample of where the time goes. Slices of one length could keep step with a loop.
	s.slice = min(s.nextSlice(), fuelSlice-s.slices%61*17)
	s.in.SetFuel(s.slice)
	const slicesPerCheck = 8
	if s.slices++; s.slices%slicesPerCheck == 0 && time.Now().After(s.turnEnds) {
		s.yield()
	}
}

// yield makes a busy script take turns with new ones. Turns are short while others use theirs, since each step of a
// new call waits for a turn of every busy script.
func (s *script) yield() {
	const shortTurn, longTurn = 200 * time.Microsecond, 2 * time.Millisecond
	yielded := time.Now()
	if isCrowded() {
		runtime.Gosched()
	}
	waited, turn := time.Since(yielded), longTurn
	if waited > shortTurn/2 {
		turn = shortTurn
	}
	s.turnEnds = yielded.Add(waited + turn)
	if pace := s.budget().pace.Load(); pace != nil {
		pace.skip(&s.stride, waited)
	}
}

// isCrowded reports that a goroutine waits for a core, or that no core is left to notice one that wakes.
func isCrowded() bool {
	samples := [...]metrics.Sample{
		{Name: "/sched/goroutines/runnable:goroutines"}, {Name: "/sched/goroutines/running:goroutines"},
		{Name: "/sched/gomaxprocs:threads"},
	}
	metrics.Read(samples[:])
	return samples[0].Value.Uint64() > 0 || samples[1].Value.Uint64() >= samples[2].Value.Uint64()
}

// Grow is asked before the guest's memory grows.
func (s *script) Grow(bytes int64) bool {
	s.mustReserve(bytes)
	// The snapshot's pages are shared until they are written to, which a job does more as it allocates more.
	// They count against the shared budget only, as they are no part of what the script asked for.
	copied := min(bytes, s.layer.snapshot.Size()-s.copiedSnapshot)
	if !s.attempt.Grow(copied) {
		s.in.Abort(backend.BudgetError())
	}
	s.copiedSnapshot += copied
	s.recordMapped(bytes)
	return true
}

// recordMapped notes guest memory that is about to be used or, if bytes is negative, has been freed.
func (s *script) recordMapped(bytes int64) {
	if linear.OutsideHeap && bytes != 0 {
		s.mapped += bytes
		resident.Map(bytes)
	}
}

// mustReserve ends the job if it cannot have the memory.
func (s *script) mustReserve(bytes int64) {
	if err := s.charge(bytes); err != nil {
		s.in.Abort(err)
	}
	s.paceCollector()
}

// paceCollector keeps garbage from filling the memory, since QuickJS is not aware of the limit.
func (s *script) paceCollector() {
	limit := s.attempt.Limits.Memory
	s.in.CollectBy(max(s.allocatedAtStart+limit/4*3, s.in.Allocated()+limit/16))
}
