package sqlite

import (
	"context"
	"maps"
	"slices"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/linear"
)

// A stateful session saves SQLite's memory with its heap, so that a rollback or a fork has the in-memory databases as
// they were, with their statements and transactions. A connection that has a file open cannot go on, since the file
// and its locks stay with the old job. It is left behind in the memory, where nothing uses it again.

// saved is a machine between two cells. It is immutable.
type saved struct {
	memory *linear.Copy
	tables
	// abandoned are the addresses of the connections that cannot go on.
	abandoned []int32
}

// tables are what Go knows of the objects in SQLite's memory.
type tables struct {
	// connections are by their handles in the guest.
	connections map[int]*connection
	statements  statements
	dates       dates
	percentiles map[int32]*percentile
	// callsBack is set once the script has given a function or an authorizer. Until then tasks need no worker.
	callsBack bool
}

// clone returns an independent copy, without some connections and their statements.
func (t tables) clone(without map[*connection]bool) tables {
	c := t
	c.connections, c.statements.byID = map[int]*connection{}, map[int]*statement{}
	c.dates.calls, c.percentiles = maps.Clone(t.dates.calls), map[int32]*percentile{}
	for id, db := range t.connections {
		if !without[db] {
			c.connections[id] = new(*db)
		}
	}
	for id, s := range t.statements.byID {
		if db := c.connections[s.db.id]; db != nil {
			c.statements.byID[id] = new(*s)
			c.statements.byID[id].db = db
		}
	}
	for group, p := range t.percentiles {
		c.percentiles[group] = new(*p)
		c.percentiles[group].values = slices.Clone(p.values)
	}
	return c
}

// unsaveable returns the connections that a copy of the heap will find closed.
func (m *machine) unsaveable() map[*connection]bool {
	found := map[*connection]bool{}
	for _, db := range m.connections {
		if m.broken != nil || m.depth > 0 {
			found[db] = true
		}
	}
	for _, f := range m.files.open {
		if f.user != nil && m.connections[f.user.id] != nil {
			found[f.user] = true
		}
	}
	for b := range m.backups {
		found[b.source] = true
	}
	return found
}

// InUse reports whether a copy of the heap would lack a connection.
func (m *machine) InUse() bool { return len(m.unsaveable()) > 0 }

// Save returns a copy of the memory, or nil if no connection needs one. It costs nothing after a cell that ran no SQL.
func (m *machine) Save(store *linear.Store) (*linear.Copy, error) {
	if !m.hasRun {
		if m.saved == nil {
			return nil, nil
		}
		m.saved.memory.Retain()
		return m.saved.memory, nil
	}
	var earlier *linear.Copy
	if m.saved != nil {
		earlier = m.saved.memory
	}
	m.saved, m.hasRun = nil, false
	lost := m.unsaveable()
	if len(lost) == len(m.connections) {
		return nil, nil
	}
	next := &saved{tables: m.clone(lost)}
	for db := range lost {
		next.abandoned = append(next.abandoned, db.address)
	}
	err := m.withWholeMemory(func(content []byte) (err error) {
		next.memory, err = store.NewCopy(content, earlier)
		return err
	})
	if err == nil {
		m.saved = next
	}
	return next.memory, err
}

// withWholeMemory calls use while no page faults.
func (m *machine) withWholeMemory(use func(content []byte) error) error {
	m.memory.mu.Lock()
	defer m.memory.mu.Unlock()
	if m.memory.revoked {
		return context.Cause(m.job.Context)
	}
	if err := commit(m.stackGuard); err != nil {
		return err
	}
	defer forbid(m.stackGuard)
	return use(m.memory.bytes)
}

// Successor is the state for a copy of the script's heap. Its connections and statements are numbered on from ours,
// so that an old one is never taken for a new one.
func (m *machine) Successor() any {
	return &machine{
		saved: m.saved, lastConnection: m.lastConnection,
		tables: tables{statements: statements{lastID: m.statements.lastID}},
	}
}

// closeIfOpen lets a script close a connection that was left behind, after which it can open that database again.
func closeIfOpen(c *hostcall.Call) (any, error) {
	if machineOf(c).connections[c.Int(0)] == nil {
		return nil, nil
	}
	return onConnection(closeOp)(c)
}

// adopt comes before a job's first op.
func (m *machine) adopt() {
	if m.saved != nil {
		m.tables = m.saved.tables
	}
	m.tables = m.clone(nil)
}

// restore follows start, which puts the stack and the extensions at the same addresses every time.
func (m *machine) restore() {
	if m.memory.Grow(int64(m.saved.memory.Size()-len(m.memory.bytes))/pageSize, 0) < 0 {
		m.must(backend.MemoryError(m.job.Limits.Memory))
	}
	m.must(m.withWholeMemory(m.saved.memory.Load))
	for _, p := range m.percentiles {
		m.must(m.job.Reserve(p.reserved))
	}
	for _, address := range m.saved.abandoned {
		m.c.Xsqlite3_db_release_memory(address) // It frees the cached pages, and touches no file.
	}
	m.c.Xsqlite3_randomness(0, 0) // That seeds it anew, so that forks draw different numbers.
}
