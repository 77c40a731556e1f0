package quickjs

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/linear"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Checkpoint is the saved state of an instance at rest. Its stack is empty then, so that is its memory, its globals
// and its compiled functions. It is not safe for concurrent use, and its creator releases it.
type Checkpoint struct {
	memory       *linear.Checkpoint
	intercepting bool
	tier         *tierState
}

// NewCheckpoint returns one that stands for the snapshot until it is saved.
func NewCheckpoint(store *linear.Store) *Checkpoint {
	return &Checkpoint{memory: store.NewCheckpoint()}
}

// Clone returns an independent copy, without copying the memory.
func (c *Checkpoint) Clone() *Checkpoint {
	clone := *c
	clone.memory = c.memory.Clone()
	return &clone
}

// Park moves what it can of the checkpoint out of Go's heap.
func (c *Checkpoint) Park() { c.memory.Park() }

// Release frees the checkpoint. Its instance must have been closed.
func (c *Checkpoint) Release() { c.memory.Release() }

// Resume returns an instance with a checkpoint's memory, which can be growth bytes larger than the snapshot's. The
// first thing to run in it is [Instance.Relink]. The caller closes it.
func (s *Snapshot) Resume(c *Checkpoint, growth int64) (*Instance, error) {
	size := c.memory.Size()
	in, err := s.instantiate(uint64(max(s.Size()+min(growth, MaxGrowth), int64(size))))
	if err != nil {
		return nil, err
	}
	if size > 0 {
		allow := in.linear.Allow
		in.linear.Allow = nil
		in.memory.Grow((uint32(size) - in.memory.Size()) / wasm.PageSize)
		in.linear.Allow = allow
		if err := c.memory.Load(in.linear); err != nil {
			in.free()
			return nil, err
		}
	}
	in.reseed(in.roots.Context) // Two forks must not draw the same numbers.
	in.setTiering(s.runtime.tiering, in.capacity)
	in.InterceptReactions(c.intercepting)
	return in, nil
}

// Relink gives an instance from [Snapshot.Resume] the compiled functions that its memory refers to.
func (in *Instance) Relink(c *Checkpoint) { in.restoreTier(c.tier) }

// Save updates the checkpoint that the instance was resumed from. It is called outside [Instance.Run]. Its errors are
// those of [linear.Checkpoint.Save], after which the instance is fit only for Close.
func (in *Instance) Save(c *Checkpoint) error {
	if err := c.memory.Save(in.linear, int(in.memory.Size())); err != nil {
		return err
	}
	c.intercepting, c.tier = in.InterceptsReactions(), in.saveTier()
	return nil
}

// IsPaged reports that the instance takes next to no memory between a Save and its next use.
func (in *Instance) IsPaged() bool { return in.linear.IsPaged() }
