package hostcall

import (
	"context"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/job"
)

// Meter counts the host's work against a job's limits. Its methods may be called from any
// goroutine. Once one has failed the job is ending, and the Op should return the error at once.
type Meter interface {
	// Burn charges fuel, of which a unit is worth about 5 ns, and applies the deadline and the
	// CPU share. Long work calls it every few milliseconds, with amounts that depend on the input
	// alone so that fuel stays deterministic.
	Burn(fuel int64) error
	// Reserve counts host memory against the memory limit, before it is allocated.
	Reserve(bytes int64) error
	// Release undoes a Reserve. What is still reserved is released when the job ends.
	Release(bytes int64)
}

// Job is the host's side of one running script. Unlike a [Call], an [Async] may keep it.
type Job struct {
	*backend.Attempt
	Meter
	// Context ends when the job does.
	Context context.Context

	mu      sync.Mutex
	handles map[int]any
	last    int
	states  map[any]any
	closed  bool
	// lastInherited is the last handle of the job whose heap this one has taken over. See legacy.go.
	lastInherited int
}

// maxHandles bounds the table itself. What a handle holds is for its Op to Reserve.
const maxHandles = 1 << 16

// Keep stores a Go value that the guest will name by the returned number. If it is an io.Closer
// and still kept when the job ends, it is closed.
func (j *Job) Keep(value any) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed || len(j.handles) >= maxHandles {
		closeValue(value)
		const message = "the script holds more than %d open handles; close or finish some"
		return 0, job.Errorf(job.CodeLimit, message, maxHandles)
	}
	if j.handles == nil {
		j.handles = map[int]any{}
	}
	j.last++
	j.handles[j.last] = value
	return j.last, nil
}

// Drop forgets a handle, without closing its value.
func (j *Job) Drop(handle int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.handles, handle)
}

// Take forgets a handle and returns its value, if that is of type T.
func Take[T any](j *Job, handle int) (T, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	value, ok := j.handles[handle].(T)
	if ok {
		delete(j.handles, handle)
	}
	return value, ok
}

// Handle returns the kept value that argument i names.
func Handle[T any](c *Call, i int) T {
	handle := c.Int(i)
	c.mu.Lock()
	value, ok := c.handles[handle].(T)
	c.mu.Unlock()
	if handle > 0 && handle <= c.lastInherited {
		panic(ErrLeftBehind)
	}
	return check(i, "an open handle of the right kind", value, ok)
}

// State returns the job's one value of type T, zero at first. If it is an io.Closer, it is closed
// when the job ends.
func State[T any](j *Job) *T {
	j.mu.Lock()
	defer j.mu.Unlock()
	key := (*T)(nil)
	if state, ok := j.states[key].(*T); ok {
		return state
	}
	if j.states == nil {
		j.states = map[any]any{}
	}
	state := new(T)
	j.states[key] = state
	return state
}

// Finish tells each state with a Finish method that the script has ended by itself. The job's files and limits
// still apply, as they do not in Close. The engine calls it.
func (j *Job) Finish() {
	j.mu.Lock()
	states := slices.Collect(maps.Values(j.states))
	j.mu.Unlock()
	for _, state := range states {
		if finisher, ok := state.(interface{ Finish() }); ok {
			finisher.Finish()
		}
	}
}

// Close closes what is still kept. The engine calls it.
func (j *Job) Close() {
	j.mu.Lock()
	handles, states := j.handles, j.states
	j.handles, j.states, j.closed = nil, nil, true
	j.mu.Unlock()
	for _, value := range handles {
		closeValue(value)
	}
	for _, state := range states {
		closeValue(state)
	}
}

func closeValue(value any) {
	if closer, ok := value.(io.Closer); ok {
		_ = closer.Close() // The job is over, so nobody is left to tell.
	}
}
