package hostcall

import "maps"

// A stateful session's heap can go on under a new Job, after a rollback, a fork or a sleep. The heap still holds the
// old job's numbers for things, and those must never come to name other things.

// successor is a [State] whose numbers the guest holds. Successor returns a new value of the same type for a job that
// takes over the heap: a copy if what the numbers name never changes, and else one that refuses them. It is called
// after every cell, and on its own results.
type successor interface{ Successor() any }

// user is a [State] that can hold what the guest would miss, apart from handles. A cache is none.
type user interface{ InUse() bool }

// Legacy is what a job hands on with a copy of its heap. It is immutable.
type Legacy struct {
	// HasLosses reports that the job had something open, which a successor will find closed.
	HasLosses  bool
	lastHandle int
	states     map[any]successor
}

// Legacy is called while the guest is at rest.
func (j *Job) Legacy() Legacy {
	j.mu.Lock()
	legacy := Legacy{HasLosses: len(j.handles) > 0, lastHandle: j.last, states: map[any]successor{}}
	states := maps.Clone(j.states)
	j.mu.Unlock()
	for key, state := range states {
		if old, ok := state.(successor); ok {
			legacy.states[key], _ = old.Successor().(successor)
		}
		if user, ok := state.(user); ok && user.InUse() {
			legacy.HasLosses = true
		}
	}
	return legacy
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
