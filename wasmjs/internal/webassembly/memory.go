package webassembly

import (
	"context"
	"math"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Limits are the initial and the greatest size of a memory, in pages, or of a table.
type Limits struct {
	Min, Max uint32
	HasMax   bool
}

func (l Limits) most(ceiling uint32) uint32 {
	if l.HasMax {
		return min(l.Max, ceiling)
	}
	return ceiling
}

type memoryType struct {
	Limits
	Shared bool
}

// Memory is a linear memory.
type Memory struct {
	Handle
	memoryType
	store  *Store
	window window
	pages  uint32
	// module exports the memory. It is a holder, or the instance that defines the memory.
	module api.Module
}

// NewMemory returns a memory of its own.
func (s *Store) NewMemory(limits Limits, shared bool) (*Memory, error) {
	o := s.newOwner(int64(limits.Min) * wasm.PageSize)
	m, err := s.allocateMemory(o, memoryType{limits, shared})
	if err != nil {
		return nil, err
	}
	holder := &wasm.Module{Memory: &wasm.Memory{}, Exports: []wasm.Export{{Name: exportValue, Kind: wasm.ExportMemory}}}
	if m.module, err = s.instantiateOwn(m.asAllocator(context.Background()), o, holder); err != nil {
		return nil, err
	}
	m.module.Memory().Grow(m.pages)
	return m, nil
}

func (s *Store) allocateMemory(o *owner, t memoryType) (*Memory, error) {
	m := &Memory{memoryType: t, store: s, pages: t.Min}
	if err := s.charge(o, int64(t.Min)*wasm.PageSize); err != nil {
		return nil, err
	}
	var ok bool
	if m.window, ok = s.space.allocate(m.size(), m.wanted(m.size())); !ok {
		return nil, backend.MemoryError(s.job.Limits.Memory)
	}
	m.Handle = s.adopt(o, m)
	s.script.Mapped(int64(m.size()))
	return m, nil
}

func (m *Memory) size() uint32 { return m.pages * wasm.PageSize }

// wanted is the size of window to ask for. Doubling keeps moves rare. A shared memory must never move, since its old
// buffers stay valid, so it asks for all that it could ever use.
func (m *Memory) wanted(size uint32) uint32 {
	most := min(int64(m.most(wasm.MaxPages))*wasm.PageSize, m.store.job.Limits.Memory, math.MaxInt32)
	if !m.Shared {
		most = min(most, 2*int64(size))
	}
	return uint32(most) &^ (wasm.PageSize - 1)
}

// Range returns where the memory lies in the engine's, until it grows.
func (m *Memory) Range() (address, length uint32) { return m.window.address, m.size() }

// Grow adds pages, and returns how many there were. It returns -1 if that would pass the memory's maximum, and an error
// if it would pass the job's limit.
func (m *Memory) Grow(pages uint32) (int32, error) {
	const growFuel = 200
	s, before := m.store, m.pages
	if uint64(before)+uint64(pages) > uint64(m.most(wasm.MaxPages)) {
		return -1, s.job.Burn(growFuel)
	}
	if err := s.charge(m.owner, int64(pages)*wasm.PageSize); err != nil {
		return 0, err
	}
	if size := (before + pages) * wasm.PageSize; size > m.window.size && !s.space.enlarge(&m.window, size) {
		if err := m.move(size); err != nil {
			return 0, err
		}
	}
	m.pages += pages
	s.script.Mapped(int64(pages) * wasm.PageSize)
	m.module.Memory().Grow(pages)
	s.script.Grown(m.Handle)
	return int32(before), s.job.Burn(growFuel)
}

func (m *Memory) move(size uint32) error {
	const piece, bytesPerFuel = 1 << 20, 32
	s := m.store
	target, ok := s.space.allocate(size, m.wanted(size))
	if !ok || m.Shared {
		return backend.MemoryError(s.job.Limits.Memory)
	}
	for at := uint32(0); at < m.size(); at += piece {
		length := min(piece, m.size()-at)
		copy(s.space.View(target.address+at, length), s.space.View(m.window.address+at, length))
		s.space.Discard(m.window.address+at, length) // The two copies are never both held.
		if err := s.job.Burn(int64(length / bytesPerFuel)); err != nil {
			return err
		}
	}
	s.space.free(m.window)
	m.window = target
	return nil
}

func (m *Memory) asAllocator(ctx context.Context) context.Context {
	allocate := func(_, _ uint64) experimental.LinearMemory { return linearMemory{m} }
	return experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(allocate))
}

// linearMemory gives wazero the window. Only [Memory.Grow] makes wazero ask for more, after it has found the room.
type linearMemory struct{ *Memory }

func (m linearMemory) Reallocate(size uint64) []byte {
	return m.store.space.View(m.window.address, uint32(min(size, uint64(m.window.size))))
}

func (linearMemory) Free() {}
