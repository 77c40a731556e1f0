package hostcall

import (
	"maps"

	"github.com/jsandbox/jsandbox/wasmjs/internal/linear"
)

// A stateful session's heap can go on under a new Job, after a rollback, a fork or a sleep. The heap still holds the
// old job's numbers for things, and those must never come to name other things.

// successor is a [State] whose numbers the guest holds. Successor returns a new value of the same type for a job that
// takes over the heap: a copy if what the numbers name never changes, and else one that refuses them. It is called
// after every cell, and on its own results.
type successor interface{ Successor() any }

// user is a [State] that can hold what the guest would miss, apart from handles. A cache is none.
type user interface{ InUse() bool }

// saver is a [successor] with a memory of its own. Save comes before Successor, and returns nil or a copy of that
// memory, which the [Legacy] keeps for as long as the state and its successors may use it.
type saver interface {
	Save(*linear.Store) (*linear.Copy, error)
}

// ErrLeftBehind is the panic for a number that names what an earlier job had open.
const ErrLeftBehind = BadArgument("this object was closed when the session was rolled back or forked. Create it again")

// Legacy is what a job hands on with a copy of its heap. It is immutable.
type Legacy struct {
	// HasLosses reports that the job had something open, which a successor will find closed.
	HasLosses  bool
	lastHandle int
	states     map[any]successor
	memories   []*linear.Copy
}

// Legacy is called while the guest is at rest. The caller releases it, after it has taken the job's next.
func (j *Job) Legacy(store *linear.Store) (Legacy, error) {
	j.mu.Lock()
	legacy := Legacy{HasLosses: len(j.handles) > 0, lastHandle: j.last, states: map[any]successor{}}
	states := maps.Clone(j.states)
	j.mu.Unlock()
	for key, state := range states {
		if saver, ok := state.(saver); ok {
			memory, err := saver.Save(store)
			if err != nil {
				legacy.Release()
				return Legacy{}, err
			} else if memory != nil {
				legacy.memories = append(legacy.memories, memory)
			}
		}
		if old, ok := state.(successor); ok {
			legacy.states[key], _ = old.Successor().(successor)
		}
		if user, ok := state.(user); ok && user.InUse() {
			legacy.HasLosses = true
		}
	}
	return legacy, nil
}

// Retain keeps the legacy until one more call of Release.
func (l Legacy) Retain() {
	for _, memory := range l.memories {
		memory.Retain()
	}
}

// Release frees what the legacy has in the store.
func (l Legacy) Release() {
	for _, memory := range l.memories {
		memory.Release()
	}
}

// Inherit is called on a new job, before its guest runs.
func (j *Job) Inherit(legacy Legacy) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.last, j.lastInherited = legacy.lastHandle, legacy.lastHandle
	if j.states == nil {
		j.states = map[any]any{}
	}
	for key, state := range legacy.states {
		j.states[key] = state.Successor()
	}
}

// Successor keeps the time zone.
func (z *Zone) Successor() any { return new(*z) }
