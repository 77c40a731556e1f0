package workspace

import (
	"io"
	"io/fs"
	"os"
	"time"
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

// maxHostFiles keeps one guest from using up the server's descriptors.
const maxHostFiles = 1024

// File is an open file. It is safe for concurrent use, and ends with its FS.
type File struct {
	fs     *FS
	place  place
	flag   Flag
	offset int64
	// host is a granted file, or what backs an unchanged one.
	host   *os.File
	closed bool
}

// Open opens a file or a folder. perm is for a new file.
func (f *FS) Open(name string, flag Flag, perm fs.FileMode) (*File, error) {
	defer f.lock()()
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
	file := &File{fs: f, place: p, flag: flag}
	if p.staged() {
		err = file.openStaged(perm)
	} else {
		err = file.openGranted(want, perm)
	}
	if err != nil {
		return nil, err
	}
	return file, nil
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
	case flag&CheckMode != 0 && p.staged() && (flag.reads() && n.mode&0o400 == 0 || flag.writes() && n.mode&0o200 == 0):
		return fail("EACCES")
	}
	return nil
}

func (file *File) openStaged(perm fs.FileMode) (err error) {
	f, n := file.fs, file.place.node
	switch {
	case n == nil:
		n, err = f.create(file.place, perm.Perm())
		file.place.node = n
	case file.flag&Truncate != 0:
		err = f.resize(n, 0)
	case n.host != nil && n.mode.IsRegular():
		err = file.holdHost(func() (*os.File, error) { return f.openBacking(n) })
	}
	if err != nil {
		return err
	}
	n.opens++
	if file.flag.writes() {
		n.writers++
	}
	return nil
}

func (file *File) openGranted(want access, perm fs.FileMode) error {
	f, p := file.fs, file.place
	if read, _ := f.w.rights(p.path); file.flag.reads() && !read {
		return notGranted(reading, p.path)
	}
	if p.node != nil && p.node.mode.IsDir() {
		return nil
	}
	if want == writing {
		if err := f.mayChangeHost(p); err != nil {
			return err
		}
	}
	flag := [...]int{os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_RDWR}[file.flag&3]
	if p.node == nil {
		if err := f.chargeHost(usage{files: 1}); err != nil {
			return err
		}
		flag |= os.O_CREATE | os.O_EXCL
	}
	if file.flag&Append != 0 {
		flag |= os.O_APPEND
	}
	err := file.holdHost(func() (*os.File, error) {
		host, info, err := f.w.openHost(&p.grant.hostFolder, p.grant.relative(p.path), flag, perm.Perm())
		if err == nil {
			file.place.node = hostNode(p.path, info)
		}
		return host, err
	})
	if err == nil && file.flag&Truncate != 0 {
		if err = file.truncateGranted(0); err != nil {
			file.closeHost()
		}
	}
	return err
}

func (file *File) holdHost(open func() (*os.File, error)) (err error) {
	f := file.fs
	if len(f.hostFiles) >= maxHostFiles {
		return fail("EMFILE")
	}
	if file.host, err = open(); err != nil {
		return err
	}
	if f.hostFiles == nil {
		f.hostFiles = map[*File]struct{}{}
	}
	f.hostFiles[file] = struct{}{}
	return nil
}

func (file *File) closeHost() {
	if file.host != nil {
		closeQuietly(file.host)
		file.host = nil
		delete(file.fs.hostFiles, file)
	}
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
	case file.host == nil || n.content != nil:
		return n.content.ReadAt(p, offset)
	}
	file.fs.noteRead(file.place)
	count, err := file.host.ReadAt(p, offset)
	if err != io.EOF {
		err = fromHost(err)
	}
	return count, err
}

// Write serves io.Writer.
func (file *File) Write(p []byte) (int, error) {
	defer file.fs.lock()()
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
	size, err := file.size()
	if err != nil {
		return 0, err
	}
	if file.flag&Append != 0 {
		offset = size
	}
	if end = offset + int64(len(p)); offset < 0 || end < 0 {
		return 0, fail("EINVAL")
	}
	f, n := file.fs, file.place.node
	if !file.place.staged() {
		if err := f.chargeHost(usage{bytes: max(end-size, 0)}); err != nil {
			return 0, err
		}
		if file.flag&Append != 0 {
			_, err = file.host.Write(p)
		} else {
			_, err = file.host.WriteAt(p, offset)
		}
		return end, fromHost(err)
	}
	if err = f.charge(n, max(size, end), n.links); err == nil {
		err = f.own(n, size)
	}
	if err == nil {
		_, err = n.content.WriteAt(p, offset)
		n.size, n.written = n.content.size, true
		n.touch()
	}
	n.incomplete = n.incomplete || err != nil && n.written
	return end, err
}

func (file *File) size() (int64, error) {
	if file.place.staged() {
		return file.place.node.size, nil
	}
	info, err := file.host.Stat()
	if err != nil {
		return 0, fromHost(err)
	}
	return info.Size(), nil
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
		return file.fs.resize(file.place.node, size)
	}
	return file.truncateGranted(size)
}

func (file *File) truncateGranted(size int64) error {
	old, err := file.size()
	if err == nil {
		err = file.fs.chargeHost(usage{bytes: max(size-old, 0)})
	}
	if err != nil {
		return err
	}
	return fromHost(file.host.Truncate(size))
}

func (f *FS) resize(n *node, size int64) (err error) {
	if err := f.charge(n, size, n.links); err != nil {
		return err
	}
	if err := f.own(n, size); err != nil {
		return err
	}
	if size < n.size {
		n.content.shrink(size)
	} else {
		_, err = n.content.WriteAt(nil, size)
	}
	n.size, n.written, n.incomplete = n.content.size, true, err != nil || n.incomplete && size > 0
	n.touch()
	return err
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
	info, err := file.host.Stat()
	if err != nil {
		return Info{}, fromHost(err)
	}
	return hostNode(file.place.path, info).info(), nil
}

// Chmod sets the permission bits.
func (file *File) Chmod(perm fs.FileMode) error {
	return file.restamp(func(p place) error { return file.fs.chmod(p, perm) })
}

// Chtimes sets the times of access and modification.
func (file *File) Chtimes(accessed, modified time.Time) error {
	return file.restamp(func(p place) error { return file.fs.chtimes(p, accessed, modified) })
}

func (file *File) restamp(change func(place) error) (err error) {
	defer file.fs.lock()()
	p := file.place
	if err = file.usable(true); err == nil && !p.staged() {
		// The host is addressed by name, and the name may have become a link since.
		p, err = file.fs.existing(p.path, true, writing)
	}
	if err != nil {
		return err
	}
	return change(p)
}

// Close closes the file. One that is still open for writing is dropped by a Commit that is CutShort.
func (file *File) Close() error {
	defer file.fs.lock()()
	if err := file.usable(true); err != nil {
		return err
	}
	file.closed = true
	file.closeHost()
	if n := file.place.node; file.place.staged() {
		n.opens--
		if file.flag.writes() {
			n.writers--
		}
		file.fs.collect(n)
	}
	return nil
}
