package sqlite

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// fileSystem is SQLite's VFS, over the job's workspace.
type fileSystem struct {
	// folder is the script's working folder.
	folder string
	// open holds the files by the address of their sqlite3_file.
	open      map[int32]*file
	databases map[identity]*database
	// buffer stands between the workspace and SQLite's memory, so that a fault never unwinds the workspace.
	buffer []byte
	// refusal is the sandbox's reason for the latest failure, which SQLite's own error would hide.
	refusal error
}

type file struct {
	*workspace.File
	// user is the connection that opened it.
	user *connection
	// database is nil for a journal or a temporary file.
	database *database
	writable bool
	level    lockLevel
	// index is what this file holds of the locks on its database's WAL index, if it uses that.
	index *indexLocks
}

// These are SQLite's extended codes for failures of I/O.
const (
	codeIORead      = codeIO | 1<<8
	codeShortRead   = codeIO | 2<<8
	codeIOWrite     = codeIO | 3<<8
	codeIOSync      = codeIO | 4<<8
	codeIOTruncate  = codeIO | 6<<8
	codeIOStat      = codeIO | 7<<8
	codeIODelete    = codeIO | 10<<8
	codeNotToDelete = codeIO | 23<<8
)

func (f *fileSystem) init() { f.open, f.databases = map[int32]*file{}, map[identity]*database{} }

// close frees the locks at once. The workspace closes the other files.
func (f *fileSystem) close() {
	for _, d := range f.databases {
		d.close()
	}
}

// outcome returns code for an error of the workspace, and remembers a refusal.
func (m *machine) outcome(err error, code int32) int32 {
	const fuel = 200
	m.must(m.job.Burn(fuel))
	if err == nil {
		return codeOK
	}
	if refusal, ok := errors.AsType[*job.Error](err); ok {
		if m.files.refusal = refusal; refusal.Code == job.CodeLimit {
			return codeFull
		}
	}
	if failure, ok := errors.AsType[*workspace.Error](err); ok && failure.Code == "ENOSPC" {
		return codeFull
	}
	return code
}

// Xgo_vfs_find knows no other file system than the default.
func (*machine) Xgo_vfs_find(int32) int32 { return 0 }

func (m *machine) Xgo_full_pathname(_, name, room, out int32) int32 {
	full := m.text(name)
	if len(full) >= int(room) {
		return codeCantOpen
	}
	if !path.IsAbs(full) {
		full = path.Join(m.files.folder, full)
	}
	// A journal lies beside the real file, wherever a link to it is.
	if resolved, err := m.job.FS.Realpath(full); err == nil {
		full = resolved
	}
	if len(full) >= int(room) {
		return codeCantOpen
	}
	copy(m.bytes(out, room), full+"\x00")
	return codeOK
}

func (m *machine) Xgo_open(_, name, address, flags, outFlags, outVersion int32) int32 {
	location, mode := m.text(name), workspace.CheckMode
	if name == 0 {
		location, flags = path.Join(workspace.TempDir, "sqlite-"+rand.Text()), flags|openDeleteOnClose|openCreate
	}
	for flag, meaning := range map[int32]workspace.Flag{
		openReadWrite: workspace.ReadWrite, openCreate: workspace.Create, openExclusive: workspace.Exclusive,
	} {
		if flags&flag != 0 {
			mode |= meaning
		}
	}
	opened, err := m.job.FS.Open(location, mode, 0o644)
	if err != nil && flags&(openReadWrite|openExclusive) == openReadWrite {
		if readable, readErr := m.job.FS.Open(location, workspace.CheckMode, 0); readErr == nil {
			opened, err, flags = readable, nil, flags&^(openReadWrite|openCreate)|openReadOnly
		}
	}
	if err != nil {
		return m.outcome(err, codeCantOpen)
	}
	f := &file{File: opened, user: m.user, writable: flags&openReadWrite != 0}
	if flags&openDeleteOnClose != 0 {
		err = m.job.FS.Unlink(location)
	} else if flags&openMainDatabase != 0 {
		err = m.share(f, location)
	}
	if err != nil {
		_ = opened.Close()
		return m.outcome(err, codeCantOpen)
	}
	m.files.open[address] = f
	if outFlags != 0 {
		m.store(outFlags, flags)
	}
	m.store(outVersion, toInt(f.database != nil)) // The second set of methods has those for a WAL index.
	return m.outcome(nil, codeOK)
}

func (m *machine) Xgo_close(address int32) int32 {
	f := m.files.open[address]
	if f.database != nil {
		m.Xgo_unlock(address, int32(unlocked))
		m.unshare(f.database)
	}
	delete(m.files.open, address)
	return m.outcome(f.Close(), codeIO)
}

func (m *machine) Xgo_delete(_, name, _ int32) int32 {
	err := m.job.FS.Unlink(m.text(name))
	if errors.Is(err, fs.ErrNotExist) {
		return codeNotToDelete
	}
	return m.outcome(err, codeIODelete)
}

// Xgo_access is asked only whether a journal exists. As on Unix, an empty file does not count.
func (m *machine) Xgo_access(_, name, _, out int32) int32 {
	info, err := m.job.FS.Stat(m.text(name))
	m.store(out, toInt(err == nil && (info.Size > 0 || info.IsDir())))
	return m.outcome(nil, codeOK)
}

func (f *fileSystem) room(size int32) []byte {
	if int(size) > len(f.buffer) {
		f.buffer = make([]byte, size)
	}
	return f.buffer[:size]
}

func (m *machine) Xgo_read(address, into, size int32, offset int64) int32 {
	buffer := m.files.room(size)
	n, err := m.files.open[address].ReadAt(buffer, offset)
	clear(buffer[n:])
	copy(m.bytes(into, size), buffer)
	if n < len(buffer) && (err == nil || errors.Is(err, io.EOF)) {
		return codeShortRead
	} else if n == len(buffer) {
		err = nil
	}
	return m.outcome(err, codeIORead)
}

func (m *machine) Xgo_write(address, from, size int32, offset int64) int32 {
	buffer := m.files.room(size)
	copy(buffer, m.bytes(from, size))
	_, err := m.files.open[address].WriteAt(buffer, offset)
	return m.outcome(err, codeIOWrite)
}

func (m *machine) Xgo_truncate(address int32, size int64) int32 {
	return m.outcome(m.files.open[address].Truncate(size), codeIOTruncate)
}

func (m *machine) Xgo_sync(address, _ int32) int32 {
	return m.outcome(m.files.open[address].Sync(), codeIOSync)
}

func (m *machine) Xgo_file_size(address, out int32) int32 {
	info, err := m.files.open[address].Stat()
	m.store64(out, info.Size)
	return m.outcome(err, codeIOStat)
}

// Xgo_file_control says that nothing is mapped. The pragma mmap_size would otherwise give no row.
func (m *machine) Xgo_file_control(_, operation, out int32) int32 {
	const mmapSize = 18
	if operation != mmapSize {
		return codeNotFound
	}
	m.store64(out, 0)
	return codeOK
}

func (*machine) Xgo_sector_size(int32) int32 { return 4096 }

func (*machine) Xgo_device_characteristics(int32) int32 {
	const powersafeOverwrite = 0x1000
	return powersafeOverwrite
}

func (m *machine) Xgo_randomness(_, size, out int32) int32 {
	random := make([]byte, size)
	rand.Read(random)
	return int32(copy(m.bytes(out, size), random))
}

func (m *machine) Xgo_sleep(_, microseconds int32) int32 {
	m.sleep(time.Duration(microseconds) * time.Microsecond)
	return microseconds
}
