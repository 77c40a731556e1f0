package sqlite

import (
	"slices"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// A WAL index lives in the job's own memory, where no other process could see it. So a job that may write a database
// in WAL mode holds the exclusive lock while it has it open, and others find it locked.
//
// A connection that only reads, or that finds another program there first, is a visitor. It is told that the index
// cannot be used, so SQLite builds a private one, checks that against the log in each transaction, and refuses to
// write. During a transaction the visitor holds the locks that keep others from overwriting what it reads.

// indexLocks has a bit for each of the eight locks of a WAL index.
type indexLocks struct {
	shared, exclusive uint8
	isVisitor         bool
}

const (
	// The first lock for readers keeps checkpoints out, and the second keeps the log from being started again.
	firstReadLock, visitorsLocks = 3, 2
	// lockBytes is where the locks lie in the file of an index.
	lockBytes = 120
)

func (d *database) ownsIndex() bool {
	return slices.ContainsFunc(d.users, func(user *indexLocks) bool { return !user.isVisitor })
}

func (m *machine) Xgo_shm_map(address, region, size, extend, out int32) int32 {
	const codeIndexIsUnusable = codeReadOnly | 5<<8
	f := m.files.open[address]
	d := f.database
	if f.index == nil {
		isVisitor := !d.writable || !d.raise(exclusive)
		if isVisitor {
			d.lower()
			// With no index on disk, the other is a job like this one, and worth waiting for.
			if _, err := m.job.FS.Stat(d.path + "-shm"); err != nil && d.writable {
				return codeBusy
			}
		}
		f.index = &indexLocks{isVisitor: isVisitor}
		d.users = append(d.users, f.index)
	}
	if m.store(out, 0); f.index.isVisitor {
		return codeIndexIsUnusable
	}
	for extend != 0 && int(region) >= len(d.regions) {
		added := m.allocate(int(size))
		clear(m.bytes(added, size))
		d.regions = append(d.regions, added)
	}
	if int(region) < len(d.regions) {
		m.store(out, d.regions[region])
	}
	return codeOK
}

func (m *machine) Xgo_shm_lock(address, first, count, flags int32) int32 {
	const unlock, wantShared = 1, 4
	f := m.files.open[address]
	d, own := f.database, f.index
	if own.isVisitor { // It asks only for the first lock for readers.
		count = visitorsLocks
	}
	mask := uint8((1<<count - 1) << first)
	if flags&unlock != 0 {
		own.shared, own.exclusive = own.shared&^mask, own.exclusive&^mask
		if !slices.ContainsFunc(d.users, func(user *indexLocks) bool { return user.shared != 0 }) {
			d.endVisit()
		}
		return codeOK
	}
	for _, other := range d.users {
		if other != own && (other.exclusive&mask != 0 || flags&wantShared == 0 && other.shared&mask != 0) {
			return codeBusy
		}
	}
	switch {
	case own.isVisitor && !m.beginVisit(d):
		return codeBusy
	case flags&wantShared != 0:
		own.shared |= mask
	default:
		own.exclusive |= mask
	}
	return codeOK
}

// beginVisit takes a visitor's locks on the index of another program, if there is one.
func (m *machine) beginVisit(d *database) bool {
	if d.foreignIndex != nil {
		return true
	}
	index, err := m.job.FS.Open(d.path+"-shm", workspace.ReadOnly, 0)
	if err != nil {
		return true
	}
	if d.foreignIndex = index; !index.TryLock(lockBytes+firstReadLock, visitorsLocks, false) {
		d.endVisit()
	}
	return d.foreignIndex != nil
}

func (d *database) endVisit() {
	if d.foreignIndex != nil {
		_ = d.foreignIndex.Close()
		d.foreignIndex = nil
	}
}

// Xgo_shm_barrier has nothing to do, since one thread uses the index.
func (*machine) Xgo_shm_barrier(int32) {}

func (m *machine) Xgo_shm_unmap(address, _ int32) int32 {
	f := m.files.open[address]
	d := f.database
	d.users = slices.DeleteFunc(d.users, func(user *indexLocks) bool { return user == f.index })
	if f.index = nil; !d.ownsIndex() {
		for _, region := range d.regions {
			m.c.Xsqlite3_free(region)
		}
		d.regions = nil
		d.lower()
	}
	return codeOK
}

// explainSharedWAL returns the error for a statement that Node would have run, had the index been shared, or nil.
func (m *machine) explainSharedWAL(code int32) error {
	for _, f := range m.files.open {
		switch d := f.database; {
		case d == nil || f.user != m.user:
		case code == codeReadOnly && f.writable && f.index != nil && f.index.isVisitor:
			// This is no signal, since a container would write to a copy.
			return m.describe(codeBusy, "database is locked: another program has it open in WAL mode, so it can "+
				"only be read here. Close that program and open the database again, or write to a copy (VACUUM INTO)")
		case code == codeBusy && len(d.users) == 0 && m.job.FS.Opens(d.path) > d.opens+1: // The last is d.host.
			if _, err := m.job.FS.Stat(d.path + "-wal"); err == nil {
				return job.Errorf(job.CodeUnsupported, "sharing a database in WAL mode between processes or threads")
			}
		}
	}
	return nil
}
