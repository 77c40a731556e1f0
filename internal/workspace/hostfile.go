package workspace

import (
	"cmp"
	"io/fs"
	"os"

	"github.com/jsandbox/jsandbox/internal/journal"
)

// This file has the operations of a File that is on the host.

func (file *File) openOnHost(want access, perm fs.FileMode) (err error) {
	f, p := file.fs, file.place
	read, _ := f.w.rights(p.path)
	switch {
	case file.flag.reads() && !read:
		return notGranted(reading, p.path)
	case p.node != nil && p.node.mode.IsDir():
		return nil
	case p.grant == nil:
		return notGranted(want, p.path)
	case f.hostFiles >= maxHostFiles():
		return fail("EMFILE")
	case want == writing:
		return file.openToChange(perm)
	}
	if file.host, err = f.w.openHost(&p.grant.hostFolder, p.grant.relative(p.path)); err != nil {
		return err
	}
	if file.place.node, err = describeOpen(file.host); err != nil {
		closeQuietly(file.host)
	}
	return err
}

func (file *File) openToChange(perm fs.FileMode) error {
	f, p := file.fs, file.place
	if p.node == nil {
		if err := cmp.Or(f.mayEdit(p), f.checkDepth(p.path), f.room(usage{files: 1})); err != nil {
			return err
		}
	}
	flag := os.O_WRONLY
	for ours, theirs := range map[Flag]int{
		Create: os.O_CREATE, Exclusive: os.O_EXCL, Truncate: os.O_TRUNC, Append: os.O_APPEND,
	} {
		if file.flag&ours != 0 {
			flag |= theirs
		}
	}
	if file.flag.reads() {
		flag = flag&^os.O_WRONLY | os.O_RDWR
	}
	name := p.grant.relative(p.path)
	verify := func(opened *os.File) error { return f.w.verifyOpened(opened, p.grant.hostPath(name)) }
	var created bool
	err := f.changeHost(p, func(j *journal.Journal, name string) (err error) {
		file.changes, created, err = j.Open(f.life, name, flag, perm, verify)
		return err
	})
	if err != nil {
		return err
	}
	file.host = file.changes.Host
	n, err := describeOpen(file.host)
	if err != nil {
		closeQuietly(file.host)
		return err
	}
	if file.place.node = n; created {
		// Another program may have written to it since it was created, and that is not ours.
		empty := *n
		empty.size = 0
		f.noteCreated(f.withParent(p), &empty)
	} else if p.grant == f.w.filesDir {
		f.trace.touched(name, n)
	}
	if created || file.flag&Truncate != 0 {
		file.noteChange(nil)
	}
	return nil
}

func (file *File) writeOnHost(data []byte, offset int64) (end int64, err error) {
	if isNamed, err := file.rejoin(); !isNamed {
		return offset + int64(len(data)), err
	}
	f, changes := file.fs, file.changes
	end, err = changes.Write(f.life, data, offset, func(growth int64) error { return f.room(usage{bytes: growth}) })
	if changes.Host != file.host {
		// Another job had created the file and has taken that back, so the journal has opened a new one.
		file.host, file.place.node.id = changes.Host, changes.After.ID
		if file.place.grant == f.w.filesDir {
			f.trace.touched(file.place.grant.relative(file.place.path), file.place.node)
		}
	}
	file.noteChange(err)
	return end, fromHost(err)
}

func (file *File) truncateOnHost(size int64) error {
	if isNamed, err := file.rejoin(); !isNamed {
		return err
	}
	n, err := describeOpen(file.host)
	if err == nil {
		err = file.fs.room(usage{bytes: size - n.size})
	}
	if err != nil {
		return err
	}
	err = file.changes.Truncate(file.fs.life, size)
	file.noteChange(err)
	return fromHost(err)
}

// noteChange accounts for an operation that succeeded, or that failed after it had changed the file.
func (file *File) noteChange(err error) {
	changes := file.changes
	if err == nil || changes.Before != changes.After {
		file.fs.noteWritten(changes.Before, changes.After)
		changes.Before = changes.After
	}
}
