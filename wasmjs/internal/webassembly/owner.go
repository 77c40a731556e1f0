package webassembly

import (
	"context"

	"github.com/tetratelabs/wazero/api"
)

// owner is a group of objects that are freed together: an instance and all that it defines, or an object that the
// script made by itself. An instance that imports a memory joins that memory's owner, since closing it any earlier
// would make wazero drop the memory's allocator.
//
// wazero's function references are addresses that Go's collector does not see. So once two owners could have exchanged
// one, both are pinned, and last as long as the job. Any other owner is safe to free whenever the script says so, even
// if the script lies.
type owner struct {
	id     int
	pinned bool
	// calls counts the calls into its instances that are under way.
	calls   int
	bytes   int64
	objects []int
	closers []api.Closer
}

// newOwner may first free the owners that the script has dropped, as the new one is about to need so many bytes.
func (s *Store) newOwner(needs int64) *owner {
	if s.held > 0 && s.held+needs > s.collectAt {
		s.script.Collect()
		s.collectAt = s.held + s.job.Limits.Memory/8
	} else if s.held == 0 {
		s.collectAt = s.job.Limits.Memory / 8
	}
	o := &owner{}
	o.id = s.register(o)
	return o
}

func (s *Store) adopt(o *owner, object any) Handle {
	id := s.register(object)
	o.objects = append(o.objects, id)
	return Handle{id, o}
}

func (s *Store) charge(o *owner, bytes int64) error {
	if err := s.job.Reserve(bytes); err != nil {
		return err
	}
	o.bytes, s.held = o.bytes+bytes, s.held+bytes
	return nil
}

func (s *Store) refund(o *owner, bytes int64) {
	s.job.Release(bytes)
	o.bytes, s.held = o.bytes-bytes, s.held-bytes
}

// entangle pins an owner and the others, unless they are all the same.
func (s *Store) entangle(first *owner, others ...*owner) {
	var pinned []int
	for _, other := range others {
		for _, o := range [...]*owner{first, other} {
			if other != first && !o.pinned {
				o.pinned, pinned = true, append(pinned, o.id)
			}
		}
	}
	for _, id := range pinned { // This runs JavaScript, so it comes last.
		s.script.Pin(id)
	}
}

// Release frees an owner's objects, unless they are pinned or running.
func (s *Store) Release(id int) {
	o, ok := s.objects[id].(*owner)
	if !ok || o.pinned || o.calls > 0 {
		return
	}
	for _, id := range o.objects {
		switch object := s.objects[id].(type) {
		case *Memory:
			s.space.free(object.window)
			s.script.Mapped(-int64(object.size()))
		case *Instance:
			delete(s.unindexed, object)
			for _, reference := range object.references {
				delete(s.functions, reference)
			}
		}
		delete(s.objects, id)
	}
	delete(s.objects, o.id)
	o.closeModules()
	s.refund(o, o.bytes)
}

func (o *owner) closeModules() {
	for _, closer := range o.closers {
		_ = closer.Close(context.Background()) // They hold no files.
	}
}
