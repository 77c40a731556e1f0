package guest

import (
	"context"
	"sync"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
)

// signals is the [hostcall.State] with the signals that a script listens for, and those that have arrived.
type signals struct {
	mu      sync.Mutex
	trapped uint64
	arrived chan machine.Signal
}

const lastSignal = 63

// offer is the trap of the script's process.
func (s *signals) offer(signal machine.Signal) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if signal < 0 || signal > lastSignal || s.trapped&(1<<signal) == 0 {
		return signal == machine.Broken // Node ignores it.
	}
	select {
	case s.arrived <- signal:
	default: // As on Linux, signals that pile up are merged.
	}
	return true
}

// trapSignal takes a signal's number, and whether the script listens for it.
func trapSignal(c *hostcall.Call) (any, error) {
	s, bit := hostcall.State[signals](c.Job), uint64(1)<<(c.Int(0)&lastSignal)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trapped &^= bit; c.Bool(1) {
		s.trapped |= bit
	}
	if s.arrived == nil {
		s.arrived = make(chan machine.Signal, lastSignal)
	}
	return nil, nil
}

func nextSignal(c *hostcall.Call) (any, error) {
	arrived := hostcall.State[signals](c.Job).arrived // Only this goroutine sets it.
	return hostcall.Async(func(ctx context.Context) (any, error) {
		select {
		case signal := <-arrived:
			return int(signal), nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}), nil
}

// sendSignal takes the numbers of a process and of a signal, and reports whether there is such a process.
// A negative number stands for the process and its descendants.
func sendSignal(c *hostcall.Call) (any, error) {
	s := processOf(c).script
	f := s.family()
	if machine.Signal(c.Int(1)).Suspends() {
		return nil, s.unsupported("suspending a process")
	}
	pid, exists := c.Int(0), false
	chosen := map[int]bool{max(pid, -pid): true}
	for _, p := range f.table.Processes() {
		if chosen[p.PID] || pid < 0 && chosen[p.ParentPID] {
			chosen[p.PID] = true
			exists = f.table.Signal(p.PID, machine.Signal(c.Int(1))) || exists
		}
	}
	if f.self.Context.Err() != nil {
		s.stop(context.Cause(f.self.Context)) // A script that kills itself takes no further step.
	}
	return exists, nil
}
