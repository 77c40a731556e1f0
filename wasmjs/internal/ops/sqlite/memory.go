package sqlite

import (
	"context"
	"sync"

	"github.com/jsandbox/jsandbox/internal/resident"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	pageSize     = 64 << 10
	initialPages = 5
	// largestMemory keeps every address positive as a 32-bit integer.
	largestMemory = 1<<31 - pageSize
)

// memory is SQLite's linear memory. Its addresses are reserved at once, so that it never moves, and each page
// is charged to the job as it is taken into use.
type memory struct {
	job   *hostcall.Job
	bytes []byte

	mu       sync.Mutex
	reserved []byte
	revoked  bool
}

func (m *memory) open(j *hostcall.Job) (err error) {
	m.job = j
	if m.reserved, err = reserve(int(min(j.Limits.Memory+initialPages*pageSize, largestMemory))); err != nil {
		return err
	}
	context.AfterFunc(j.Context, m.revoke)
	m.Grow(initialPages, 0)
	return nil
}

func (m *memory) Slice() *[]byte { return &m.bytes }

// Grow is WebAssembly's memory.grow.
func (m *memory) Grow(pages, _ int64) int64 {
	before, added := len(m.bytes), pages*pageSize
	if pages == 0 {
		return int64(before / pageSize)
	}
	if err := m.job.Reserve(added); err != nil {
		panic(halt{err})
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.revoked || added > int64(len(m.reserved)-before) || commit(m.reserved[before:][:added]) != nil {
		m.job.Release(added)
		return -1
	}
	resident.Map(added)
	m.bytes = m.reserved[: before+int(added) : before+int(added)]
	return int64(before / pageSize)
}

// revoke stops SQLite wherever it is. One of its instructions can take hours, such as instr() on two long strings,
// and checks nothing meanwhile. But none goes for long without touching memory, and from now on that faults.
func (m *memory) revoke() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.revoked = true; m.reserved != nil {
		forbid(m.reserved)
	}
}

func (m *memory) close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.reserved == nil {
		return nil
	}
	err := release(m.reserved)
	resident.Map(-int64(len(m.bytes)))
	m.reserved, m.bytes, m.revoked = nil, nil, true
	return err
}
