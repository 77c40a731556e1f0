package journal

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// Mkdir creates a folder.
func (j *Journal) Mkdir(ctx context.Context, name string, perm fs.FileMode) error {
	return j.create(ctx, record{Op: opMkdir, Path: text(name)}, func() error {
		if err := j.root.Mkdir(name, perm); err != nil || !outsideUsualUmask(perm) {
			return err
		}
		if made, err := j.root.Lstat(name); err == nil {
			_ = j.root.Chmod(name, withPerm(made.Mode(), perm)) // Not every file system has modes.
		}
		return nil
	})
}

// outsideUsualUmask reports a mode that a script can ask for only by clearing its own umask. The server's
// umask must not narrow such a mode again. It does apply to all others.
func outsideUsualUmask(perm fs.FileMode) bool { return perm&0o022 != 0 }

// Symlink creates a symbolic link.
func (j *Journal) Symlink(ctx context.Context, target, name string) error {
	r := record{Op: opSymlink, Path: text(name), Now: &stamp{Mode: fs.ModeSymlink, Target: text(target)}}
	return j.create(ctx, r, func() error { return j.root.Symlink(target, name) })
}

func (j *Journal) create(ctx context.Context, r record, operation func() error) error {
	return j.change(ctx, func() error {
		if err := j.vacant(string(r.Path)); err != nil {
			return err
		}
		return j.logged(operation, r)
	})
}

// Link gives a file another name.
func (j *Journal) Link(ctx context.Context, from, name string) error {
	return j.change(ctx, func() error {
		was, err := stampAt(j.root, from)
		if err == nil {
			err = j.vacant(name)
		}
		if err != nil {
			return err
		}
		if file := j.files[was.ID]; file != nil {
			file.linked = true
		}
		r := record{Op: opLink, From: text(from), Path: text(name), Was: was}
		return j.logged(func() error { return j.root.Link(from, name) }, r)
	})
}

// Remove deletes a file, a link or an empty folder.
func (j *Journal) Remove(ctx context.Context, name string) error {
	return j.change(ctx, func() error {
		was, err := stampAt(j.root, name)
		if err != nil {
			return err
		}
		return j.removing(ctx, name, was, func() error { return j.root.Remove(name) })
	})
}

// Rename moves a file or a folder. As with rename(2), what it replaces is never missing in between.
func (j *Journal) Rename(ctx context.Context, from, to string) error {
	return j.change(ctx, func() error {
		was, err := stampAt(j.root, from)
		if err != nil {
			return err
		}
		r := record{Op: opRename, From: text(from), Path: text(to), Was: was, File: j.numberOf(was.ID)}
		move := func() error { return rename(j.root, from, to) }
		replaced, err := stampAt(j.root, to)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return j.logged(move, r)
		case err != nil:
			return err
		case replaced.ID == was.ID && was.Links > 1 && !was.Mode.IsDir():
			return nil // Two names of one file: rename(2) does nothing.
		case replaced.ID == was.ID:
			return j.logged(move, r) // Only the case changes, on a file system that ignores it.
		}
		r.Replaces = true
		return j.removing(ctx, to, replaced, move, r)
	})
}

func (j *Journal) numberOf(id FileID) int {
	if file := j.files[id]; file != nil {
		return file.number
	}
	return 0
}

// removing keeps what is at name, and then performs an operation that deletes or replaces it.
func (j *Journal) removing(ctx context.Context, name string, was *stamp, operation func() error, more ...record) error {
	file := j.files[was.ID]
	r := record{Op: opRemove, Path: text(name), Was: was, File: j.numberOf(was.ID), Replaces: len(more) > 0}
	switch {
	case was.Mode.IsDir() || was.isLink():
	case file != nil && file.isOnlyOurs(was):
		r.Kept = keptOwn
	default:
		if err := j.keepFile(ctx, &r); err != nil {
			return err
		}
	}
	if err := j.logged(operation, append([]record{r}, more...)...); err != nil {
		if r.At != 0 {
			_ = os.Remove(j.entry.keptPath(r.At)) // If it stays, it goes with the entry.
		}
		return err
	}
	if r.At != 0 {
		j.entry.keptSize += onDisk(was.Size)
	}
	if was.Links <= 1 {
		delete(j.files, was.ID) // The host may give its ID to another file.
	}
	if !was.Mode.IsDir() && (file == nil || !file.created && !file.counted) {
		j.summary.count(r.Replaces)
	}
	if r.Kept == keptNot && (file == nil || !file.lost) {
		j.summary.NotKept++
	}
	return nil
}

func (s *Summary) count(overwritten bool) {
	if overwritten {
		s.Overwritten++
	} else {
		s.Deleted++
	}
}

// onDisk rounds a size up to whole blocks.
func onDisk(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// hasRoom reports whether the entry may keep this many more bytes.
func (j *Journal) hasRoom(bytes int64) bool {
	return j.entry != nil && bytes <= j.store.options.MaxSize-j.entry.size()
}

// keepFile puts the file that r is about to remove in the store, and notes in r how.
func (j *Journal) keepFile(ctx context.Context, r *record) error {
	r.Kept = keptNot
	if !j.hasRoom(onDisk(r.Was.Size)) {
		return j.beforeLoss()
	}
	j.entry.keptCount++
	number := j.entry.keptCount
	// A link costs nothing, whatever the size. But if the file has other names, one in the store would
	// show in their count of links.
	if r.Was.Links == 1 && linkOut(j.root, string(r.Path), j.entry.keptPath(number)) == nil {
		r.Kept, r.At = keptLink, number
		crashPoint()
		return nil
	}
	if !r.Was.Mode.IsRegular() {
		return j.beforeLoss()
	}
	source, err := j.root.OpenFile(string(r.Path), os.O_RDONLY|WithoutWaiting, 0)
	if errors.Is(err, fs.ErrPermission) {
		return j.beforeLoss()
	} else if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(j.entry.keptPath(number), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		err = errors.Join(copyFile(ctx, target, source, r.Was.Size), target.Close())
	}
	if err != nil {
		_ = os.Remove(j.entry.keptPath(number))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return &StoreError{err}
	}
	r.Kept, r.At = keptCopy, number
	return nil
}

// pieceSize is how much is copied between two looks at the deadline.
const pieceSize = 1 << 20

// copyFile copies within the kernel where the system can.
func copyFile(ctx context.Context, target, source *os.File, size int64) error {
	for ; size > 0; size -= pieceSize {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if _, err := io.CopyN(target, source, min(size, pieceSize)); err != nil {
			return err
		}
		crashPoint()
	}
	return nil
}

// Chmod sets the permission bits of anything but a link.
func (j *Journal) Chmod(ctx context.Context, name string, perm fs.FileMode) error {
	return j.setAttributes(ctx, name, func(s *stamp) { s.Mode = withPerm(s.Mode, perm) },
		func(was *stamp) error { return j.root.Chmod(name, withPerm(was.Mode, perm)) })
}

// withPerm keeps the bits by which a group shares a folder, since a script could not set them again.
func withPerm(mode, perm fs.FileMode) fs.FileMode {
	if mode.IsDir() {
		return mode&^fs.ModePerm | perm
	}
	return mode.Type() | perm
}

// Chtimes sets the times of access and modification. It does not follow a link.
func (j *Journal) Chtimes(ctx context.Context, name string, accessed, modified time.Time) error {
	return j.setAttributes(ctx, name, func(s *stamp) { s.setModified(modified) },
		func(*stamp) error { return setTimes(j.root, name, accessed, modified) })
}

func (j *Journal) setAttributes(ctx context.Context, name string, predict func(*stamp), set func(*stamp) error) error {
	return j.change(ctx, func() error {
		was, err := stampAt(j.root, name)
		if err != nil {
			return err
		}
		operation := func() error { return set(was) }
		if !was.Mode.IsRegular() {
			now := *was
			predict(&now)
			return j.logged(operation, record{Op: opAttributes, Path: text(name), Was: was, Now: &now})
		}
		file, err := j.track(name, was)
		if err != nil {
			return err
		}
		return j.rewrite(file, was, was.Size, operation, func() (*stamp, error) { return stampAt(j.root, name) })
	})
}
