package workspace

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/jsandbox/jsandbox/internal/journal"
)

// Flag says how a file is opened. The values are Linux's, whatever the host.
type Flag int

// The flags of Open.
const (
	ReadOnly  Flag = 0
	WriteOnly Flag = 1
	ReadWrite Flag = 2
	Create    Flag = 0o100
	Exclusive Flag = 0o200
	Truncate  Flag = 0o1000
	Append    Flag = 0o2000
	Directory Flag = 0o200000
	NoFollow  Flag = 0o400000
	// CheckMode holds the caller to the owner's permission bits, as a guest is held.
	CheckMode Flag = 1 << 30
)

func (f Flag) reads() bool  { return f&3 != WriteOnly }
func (f Flag) writes() bool { return f&3 != ReadOnly }

// File is an open file. It is safe for concurrent use, and ends with its FS.
type File struct {
	fs     *FS
	place  place
	flag   Flag
	offset int64
	// host is a host file or a package's file. For a host file that is open for writing, changes is too.
	host    *os.File
	changes *journal.File
	// reported is true once a read has called Run.BeforeUserRead.
	reported bool
	// journalEnded is true while changes belongs to an earlier call. sharers counts the calls of Share.
	journalEnded bool
	sharers      int
	closed       bool
	// locks are those that it holds on a private file.
	locks []rangeLock
}

// Open opens a file or a folder. perm is for a new file.
func (f *FS) Open(name string, flag Flag, perm fs.FileMode) (*File, error) {
	defer f.lock()()
	return f.openFile(name, flag, perm.Perm())
}

func (f *FS) openFile(name string, flag Flag, perm fs.FileMode) (*File, error) {
	want := reading
	if flag.writes() || flag&(Create|Truncate) != 0 {
		want = writing
	}
	exclusive := flag&(Create|Exclusive) == Create|Exclusive
	p, err := f.resolve(name, flag&NoFollow == 0 && !exclusive, want)
	if err == nil {
		err = checkOpen(p, flag, want, exclusive)
	}
	if err != nil {
		return nil, err
	}
	if n := p.node; n != nil && flag&CheckMode != 0 &&
		(flag.reads() && !f.permits(n, 0o400) || (flag.writes() || flag&Truncate != 0) && !f.permits(n, 0o200)) {
		return nil, fail("EACCES")
	}
	file := &File{fs: f, place: p, flag: flag}
	if p.staged() {
		err = file.openPrivate(perm)
	} else {
		err = file.openOnHost(want, perm)
	}
	if err != nil {
		return nil, err
	}
	if f.open[file] = struct{}{}; file.host != nil {
		f.hostFiles++
	}
	switch {
	case p.node == nil:
		err = f.announce(nil, appeared, p)
	case flag&Truncate != 0:
		err = f.announce(nil, contentChanged, p)
	}
	return file, err
}

func checkOpen(p place, flag Flag, want access, exclusive bool) error {
	n := p.node
	switch {
	case n == nil && flag&Create == 0:
		return fail("ENOENT")
	case n == nil && p.folderOnly:
		return fail("EISDIR")
	case n == nil:
		return nil
	case exclusive:
		return fail("EEXIST")
	case n.isLink():
		return fail("ELOOP")
	case n.mode.IsDir() && want == writing:
		return fail("EISDIR")
	case n.mode.IsDir():
		return nil
	case flag&Directory != 0:
		return fail("ENOTDIR")
	case !n.mode.IsRegular():
		return fail("ENXIO")
	case n.readOnly() && want == writing:
		return fail("EROFS")
	}
	return nil
}

func (file *File) openPrivate(perm fs.FileMode) (err error) {
	f, n := file.fs, file.place.node
	switch {
	case n == nil:
		n, err = f.create(file.place, perm)
		file.place.node = n
	case file.flag&Truncate != 0:
		err = f.resize(n, 0)
	case n.inPackages != "" && n.mode.IsRegular() && f.hostFiles >= maxHostFiles():
		err = fail("EMFILE")
	case n.inPackages != "" && n.mode.IsRegular():
		file.host, err = os.Open(f.packageFile(n.inPackages))
	}
	if err == nil {
		n.opens++
	}
	return fromHost(err)
}

func (file *File) usable(allowed bool) error {
	if file.closed || file.fs.ended || !allowed {
		return fail("EBADF")
	}
	return nil
}

// Read serves io.Reader.
func (file *File) Read(p []byte) (int, error) {
	defer file.fs.lock()()
	n, err := file.readAt(p, file.offset)
	if file.offset += int64(n); n > 0 && err == io.EOF {
		err = nil
	}
	return n, err
}

// ReadAt serves io.ReaderAt.
func (file *File) ReadAt(p []byte, offset int64) (int, error) {
	defer file.fs.lock()()
	return file.readAt(p, offset)
}

func (file *File) readAt(p []byte, offset int64) (int, error) {
	n := file.place.node
	switch err := file.usable(file.flag.reads()); {
	case err != nil:
		return 0, err
	case n.mode.IsDir():
		return 0, fail("EISDIR")
	case offset < 0:
		return 0, fail("EINVAL")
	}
	var source io.ReaderAt = n.content
	if file.host != nil {
		source = file.host
	}
	count, err := source.ReadAt(p, offset)
	if count > 0 && !file.reported && file.holdsUserData() {
		file.reported = true
		file.fs.noteUserRead(file.place.path)
	}
	return count, fromHost(err)
}

// holdsUserData looks at the file after a read, so that it notices what was added just before.
func (file *File) holdsUserData() bool {
	f, n := file.fs, file.place.node
	// The modules beside a script are part of it.
	if f.beforeUserRead == nil || f.unguarded > 0 || f.w.inProject(file.place.path) && isPartOfScript(file.place.path) {
		return false
	}
	if n.isOnHost() && f.w.ownFiles[n.id].content != (journal.Version{}) {
		var err error
		if n, err = describeOpen(file.host); err != nil {
			return true
		}
	}
	return f.isUserData(n)
}

// Write serves io.Writer.
func (file *File) Write(p []byte) (int, error) {
	defer file.fs.lock()()
	return file.write(p)
}

func (file *File) write(p []byte) (int, error) {
	end, err := file.writeAt(p, file.offset)
	if err != nil {
		return 0, err
	}
	file.offset = end
	return len(p), nil
}

// WriteAt serves io.WriterAt. As on Linux, a file opened with Append ignores the offset.
func (file *File) WriteAt(p []byte, offset int64) (int, error) {
	defer file.fs.lock()()
	if _, err := file.writeAt(p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (file *File) writeAt(p []byte, offset int64) (end int64, err error) {
	if err := file.usable(file.flag.writes()); err != nil || len(p) == 0 {
		return offset, err
	}
	if offset < 0 || offset+int64(len(p)) < 0 {
		return 0, fail("EINVAL")
	}
	if !file.place.staged() {
		end, err = file.writeOnHost(p, offset)
		return end, file.fs.announce(err, contentChanged, file.place)
	}
	f, n := file.fs, file.place.node
	if file.flag&Append != 0 {
		offset = n.size
	}
	if err := f.extend(n, max(n.size, offset), offset+int64(len(p))); err != nil {
		return 0, err
	}
	_, err = n.content.WriteAt(p, offset)
	f.noteResized(n)
	return offset + int64(len(p)), f.announce(err, contentChanged, file.place)
}

// Offset returns where the next Read or Write begins.
func (file *File) Offset() int64 {
	defer file.fs.lock()()
	return file.offset
}

// Truncate cuts the file, or extends it with zeros.
func (file *File) Truncate(size int64) error {
	defer file.fs.lock()()
	switch err := file.usable(true); {
	case err != nil:
		return err
	case !file.flag.writes() || size < 0:
		return fail("EINVAL")
	case file.place.staged():
		return file.fs.announce(file.fs.resize(file.place.node, size), contentChanged, file.place)
	}
	return file.fs.announce(file.truncateOnHost(size), contentChanged, file.place)
}

func (f *FS) resize(n *node, size int64) error {
	if size >= n.size {
		err := f.extend(n, size, size)
		if err == nil {
			f.noteResized(n)
		}
		return err
	}
	if err := f.unshare(n, size); err != nil {
		return err
	}
	n.content.shrink(size)
	f.noteResized(n)
	return nil
}

// extend prepares a private file for a write that ends at end, and fills it with zeros up to size.
func (f *FS) extend(n *node, size, end int64) error {
	if err := f.charge(n, max(n.size, end), n.links); err != nil {
		return err
	}
	err := f.unshare(n, n.size)
	for err == nil && n.content.size < size {
		if err = f.stopped(); err == nil {
			_, err = n.content.WriteAt(nil, min(size, n.content.size+pieceSize))
		}
	}
	if err != nil {
		if n.content != nil && !n.content.shared() {
			n.content.shrink(n.size)
		}
		_ = f.charge(n, n.size, n.links) // It gives space back, which cannot fail.
	}
	return err
}

// noteResized updates a private node after its content was written.
func (f *FS) noteResized(n *node) {
	n.size, n.written, n.provided = n.content.size, true, false
	n.userData = n.userData && n.size > 0
	f.setCost(n, usage{n.size * int64(max(n.links, 1)), n.links})
	n.touch()
}

// Stat describes the file.
func (file *File) Stat() (Info, error) {
	defer file.fs.lock()()
	if err := file.usable(true); err != nil {
		return Info{}, err
	}
	if file.place.staged() || file.host == nil {
		return file.place.node.info(), nil
	}
	n, err := describeOpen(file.host)
	if err != nil {
		return Info{}, err
	}
	return n.info(), nil
}

// Sync flushes a host file to disk. Private files do not outlive the process, so it does nothing to them.
func (file *File) Sync() error {
	defer file.fs.lock()()
	if err := file.usable(true); err != nil || file.changes == nil {
		return err
	}
	if isNamed, err := file.rejoin(); !isNamed {
		return err
	}
	return fromHost(file.changes.Sync(file.fs.life))
}

// Chmod sets the permission bits.
func (file *File) Chmod(perm fs.FileMode) error {
	defer file.fs.lock()()
	if file.usable(true) == nil && file.changes != nil && !file.journalEnded {
		err := fromHost(file.changes.Chmod(file.fs.life, perm.Perm()))
		return file.fs.announce(err, attributesChanged, file.place)
	}
	return file.restamp(func(p place) error { return file.fs.chmod(p, perm) })
}

// Chtimes sets the times of access and modification.
func (file *File) Chtimes(accessed, modified time.Time) error {
	defer file.fs.lock()()
	return file.restamp(func(p place) error { return file.fs.chtimes(p, accessed, modified) })
}

func (file *File) restamp(change func(place) error) error {
	if err := file.usable(true); err != nil {
		return err
	}
	if file.place.staged() {
		return change(file.place)
	}
	// The journal addresses the host by name, and the name may have become another file's since.
	p, err := file.fs.existing(file.place.path, false, writing)
	switch {
	case err == nil && p.node.id == file.place.node.id:
		return change(p)
	case file.fs.w.ownFiles[file.place.node.id].nameless:
		return nil
	}
	return cmp.Or(err, fail("ENOENT"))
}

// Close closes the file.
func (file *File) Close() error {
	defer file.fs.lock()()
	if err := file.usable(true); err != nil {
		return err
	}
	if file.sharers > 0 {
		file.sharers--
		return nil
	}
	return file.close()
}

// close returns the error of a write that the host reports late, as network file systems do.
func (file *File) close() (err error) {
	f, n := file.fs, file.place.node
	file.closed = true
	delete(f.open, file)
	if file.host != nil {
		err = file.host.Close()
		f.hostFiles--
	}
	if file.place.staged() {
		n.opens--
		f.collect(n)
	} else {
		f.releaseIfUnused(n.id)
	}
	return fromHost(err)
}
