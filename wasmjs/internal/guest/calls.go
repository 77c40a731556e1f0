package guest

import (
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/internal/resident"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

const (
	// callFuel is charged for each call to the host.
	callFuel = 40
	// bytesPerFuel sets the charge for the arguments that an op reads.
	bytesPerFuel = 16
	// goroutineCost is charged to the memory limit for each op in flight.
	goroutineCost = 16 << 10
)

// completions holds the results of ops until the guest's event loop asks for them.
type completions struct {
	last    int
	arrived chan struct{}
	mu      sync.Mutex
	ready   []completion
}

type completion struct {
	id int
	// deliver runs on the guest's goroutine, and may return quickjs.Exception.
	deliver func() quickjs.Value
}

func (c *completions) add(done completion) {
	c.mu.Lock()
	c.ready = append(c.ready, done)
	c.mu.Unlock()
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

func (c *completions) take() []completion {
	c.mu.Lock()
	defer c.mu.Unlock()
	ready := c.ready
	c.ready = nil
	return ready
}

func (s *script) callOp(op hostcall.Op, args arguments, asynchronous bool) quickjs.Value {
	// Charging by size keeps a loop of calls with large arguments from outlasting a slice.
	s.in.SetFuel(s.in.Fuel() - callFuel - int32(min(s.in.Weight(args.values)/bytesPerFuel, 1<<28)))
	if s.in.Fuel() < 0 {
		s.Refuel()
	}
	call := &hostcall.Call{Job: s.job, Args: args}
	defer call.Done()
	result, err := runOp(op, call)
	s.abortIfStopped()
	work, isAsync := result.(hostcall.Async)
	isAsync = isAsync && err == nil
	if !asynchronous {
		if isAsync {
			result, err = s.waitFor(work)
		}
		return s.deliver(result, err)
	}
	s.completions.last++
	id := s.completions.last
	if isAsync {
		s.startBeside(id, work)
	} else {
		s.completeNow(id, s.deliver(result, err))
	}
	return quickjs.Number(float64(id))
}

// Copying counts a long string that is about to be copied out of the guest, until the host call ends.
func (s *script) Copying(bytes int64) {
	s.mustReserve(bytes)
	resident.MakeRoom(bytes)
	s.copied += bytes
}

func (s *script) releaseCopies(keep int64) {
	if s.copied > keep {
		s.Release(s.copied - keep)
		s.copied = keep
	}
}

func runOp(op hostcall.Op, call *hostcall.Call) (result any, err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case hostcall.BadArgument:
			err = &hostcall.Error{Name: "TypeError", Code: "ERR_INVALID_ARG_TYPE", Message: string(recovered)}
		default:
			panic(recovered)
		}
	}()
	return op(call)
}

func (s *script) deliver(result any, err error) quickjs.Value {
	if err != nil {
		return s.throw(err)
	}
	return s.toGuest(result)
}

// inBackground keeps a panic in one op from ending the process.
func (s *script) inBackground(work hostcall.Async, done func(any, error)) {
	go func() {
		defer func() {
			if recovered := recover(); recovered != nil {
				s.stop(job.Errorf(job.CodeInternal, "a host function failed: %v", recovered))
			}
		}()
		done(work(s.ctx))
	}()
}

// waitFor gives up at the job's end even if the work is slow to notice.
func (s *script) waitFor(work hostcall.Async) (any, error) {
	var result any
	var err error
	done := make(chan struct{})
	s.inBackground(work, func(r any, e error) {
		result, err = r, e
		close(done)
	})
	select {
	case <-done:
	case <-s.ctx.Done():
	}
	s.abortIfStopped()
	return result, err
}

func (s *script) startBeside(id int, work hostcall.Async) {
	s.mustReserve(goroutineCost)
	s.inBackground(work, func(result any, err error) {
		// A guest that is busy lets results pile up.
		size := sizeOf(result) + sizeOf(err)
		if s.Reserve(size) != nil {
			return // The job is ending.
		}
		s.completions.add(completion{id, func() quickjs.Value {
			s.Release(goroutineCost + size)
			return s.deliver(result, err)
		}})
	})
}

// sizeOf is the memory of those results of an op that can be large.
func sizeOf(result any) (bytes int64) {
	switch v := result.(type) {
	case string:
		return int64(len(v))
	case []byte:
		return int64(cap(v))
	case error:
		return int64(len(v.Error()))
	case []any:
		for _, item := range v {
			bytes += sizeOf(item)
		}
	}
	return bytes
}

// completeNow queues a value that is made already, since an op's result may be a view of guest memory.
func (s *script) completeNow(id int, value quickjs.Value) {
	const queueCost = 128
	s.mustReserve(queueCost)
	failed := value == quickjs.Exception
	if failed {
		value = s.in.Catch()
	}
	s.completions.add(completion{id, func() quickjs.Value {
		s.Release(queueCost)
		if failed {
			return s.in.Throw(value)
		}
		return value
	}})
}

// poll waits up to so many milliseconds for completions, and returns each as id, failure and value.
func (s *script) poll(a arguments) quickjs.Value {
	s.endTurn()
	ready := s.completions.take()
	if wait, _ := a.Number(0); len(ready) == 0 && wait > 0 {
		const longest = float64(time.Hour / time.Millisecond)
		timer := time.NewTimer(time.Duration(min(wait, longest) * float64(time.Millisecond)))
		s.idle(func() {
			select {
			case <-s.completions.arrived:
			case <-timer.C:
			case <-s.ctx.Done():
			}
		})
		timer.Stop()
		ready = s.completions.take()
	}
	s.abortIfStopped()
	values := make([]quickjs.Value, 0, 3*len(ready))
	for _, done := range ready {
		value := done.deliver()
		failed := value == quickjs.Exception
		if failed {
			value = s.in.Catch()
		}
		values = append(values, quickjs.Number(float64(done.id)), quickjs.Bool(failed), value)
	}
	return s.in.NewArray(values...)
}
