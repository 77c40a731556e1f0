package sqlite

import (
	"errors"

	"github.com/jsandbox/jsandbox/internal/workspace"
)

// A job's connections to one database settle their locks here. The job as a whole then takes the same byte-range
// locks as SQLite does, which keeps out its own children, other jobs and the user's programs.

type lockLevel int32

// These are SQLite's levels.
const (
	unlocked lockLevel = iota
	shared
	reserved
	pending
	exclusive
)

// These are the bytes that stand for the levels, on a page that no database uses.
const (
	pendingByte  = 1 << 30
	reservedByte = pendingByte + 1
	sharedFirst  = pendingByte + 2
	sharedSize   = 510
)

type identity struct {
	path  string
	inode uint64
}

// database is what the open files of one database share.
type database struct {
	identity
	opens int
	// host is the file through which the job holds its locks, up to the level held.
	host     *workspace.File
	writable bool
	held     lockLevel

	readers int
	// writer is the file that is past the level shared, if any.
	writer *file

	// regions are the addresses of the WAL index, and users the files that have it mapped.
	regions []int32
	users   []*indexLocks
	// foreignIndex is the WAL index of another program, while the job holds locks on it.
	foreignIndex *workspace.File
}

func (d *database) close() {
	_ = d.host.Close()
	d.endVisit()
}

var errNotAFile = errors.New("the database is not a regular file")

func (m *machine) share(f *file, path string) error {
	info, err := f.Stat()
	if err != nil || !info.Mode.IsRegular() {
		return errors.Join(err, errNotAFile)
	}
	id := identity{path, info.Ino}
	d := m.files.databases[id]
	if d == nil {
		d = &database{identity: id}
	}
	if d.host == nil || f.writable && !d.writable {
		mode := workspace.ReadOnly
		if f.writable {
			mode = workspace.ReadWrite
		}
		host, err := m.job.FS.Open(path, mode, 0)
		if err != nil {
			return err
		}
		if d.host != nil {
			if d.held == shared { // A read-only file can hold no more.
				host.TryLock(sharedFirst, sharedSize, false)
			}
			_ = d.host.Close()
		}
		d.host, d.writable = host, f.writable
	}
	d.opens++
	m.files.databases[id], f.database = d, d
	return nil
}

func (m *machine) unshare(d *database) {
	if d.opens--; d.opens == 0 {
		d.close()
		delete(m.files.databases, d.identity)
	}
}

// raise takes the host's locks up to a level, and reports whether it got them all.
func (d *database) raise(level lockLevel) bool {
	for ; d.held < level; d.held++ {
		var granted bool
		switch d.held + 1 {
		case shared:
			// A writer that holds the pending byte keeps new readers out.
			granted = d.host.TryLock(pendingByte, 1, false) && d.host.TryLock(sharedFirst, sharedSize, false)
			d.host.Unlock(pendingByte, 1)
		case reserved:
			granted = d.host.TryLock(reservedByte, 1, true)
		case pending:
			granted = d.host.TryLock(pendingByte, 1, true)
		default:
			granted = d.host.TryLock(sharedFirst, sharedSize, true)
		}
		if !granted {
			return false
		}
	}
	return true
}

// lower gives up the host's locks that no file of the job needs any more.
func (d *database) lower() {
	level := unlocked
	switch {
	case d.ownsIndex():
		return
	case d.writer != nil:
		level = d.writer.level
	case d.readers > 0:
		level = shared
	}
	if d.held <= level {
		return
	}
	if level == unlocked {
		d.host.Unlock(sharedFirst, sharedSize)
	} else if d.held == exclusive {
		d.host.TryLock(sharedFirst, sharedSize, false)
	}
	if level < pending && d.held >= pending {
		d.host.Unlock(pendingByte, 1)
	}
	if level < reserved && d.held >= reserved {
		d.host.Unlock(reservedByte, 1)
	}
	d.held = level
}

func (m *machine) Xgo_lock(address, wanted int32) int32 {
	f, level := m.files.open[address], lockLevel(wanted)
	d := f.database
	if d == nil || f.level >= level {
		return codeOK
	}
	defer d.lower()
	if d.writer != nil && d.writer != f && (level > shared || d.writer.level >= pending) {
		return codeBusy
	}
	if level == exclusive {
		if !d.raise(pending) {
			return codeBusy
		}
		if f.level, d.writer = pending, f; d.readers > 1 {
			return codeBusy
		}
	}
	if !d.raise(level) {
		return codeBusy
	}
	if f.level = level; level == shared {
		d.readers++
	} else {
		d.writer = f
	}
	return codeOK
}

func (m *machine) Xgo_unlock(address, wanted int32) int32 {
	f, level := m.files.open[address], lockLevel(wanted)
	if d := f.database; d != nil && f.level > level {
		if d.writer == f {
			d.writer = nil
		}
		if f.level = level; level == unlocked {
			d.readers--
		}
		d.lower()
	}
	return codeOK
}

func (m *machine) Xgo_check_reserved_lock(address, out int32) int32 {
	d := m.files.open[address].database
	taken := d != nil && d.writer != nil
	if d != nil && d.held < reserved {
		taken = !d.host.TryLock(reservedByte, 1, false)
		d.host.Unlock(reservedByte, 1)
	}
	m.store(out, toInt(taken))
	return codeOK
}
