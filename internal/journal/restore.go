package journal

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"syscall"
	"time"
)

// realFolder carries out the steps of a revert on disk.
type realFolder struct {
	*reverter
	// linked maps the IDs of the folder's files to their names. It is built when a hard link is restored.
	linked map[FileID]string
}

const (
	// unfinishedName is the name of a file while it is copied back, so that none is seen half written.
	unfinishedName = ".jsandbox-restore.unfinished"
	// unfinishedFolder is the mode of a restored folder until it gets its own.
	unfinishedFolder = fs.ModeDir | 0o100
)

func stampIfPresent(root *os.Root, name string) (*stamp, error) {
	s, err := stampAt(root, name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return s, err
}

func (f *realFolder) context() context.Context { return context.Background() }

func (f *realFolder) stat(name text) (*stamp, error) { return stampIfPresent(f.root, string(name)) }

func (f *realFolder) open(name text) (*os.File, error) {
	return f.root.OpenFile(string(name), os.O_RDONLY|WithoutWaiting, 0)
}

func (f *realFolder) post(n notice) {
	f.notices = append(f.notices, f.entry.shared.post(n))
}

func (f *realFolder) remove(name text, what *stamp) error {
	err := f.root.Remove(string(name))
	crashPoint()
	if what.Mode.IsDir() && errors.Is(err, fs.ErrExist) {
		return nil // Someone else has put files in it.
	}
	if err == nil && f.policy.rerun {
		f.entry.shared.post(notice{Removed: name})
	}
	return err
}

func (f *realFolder) rename(from, to text) error {
	defer crashPoint()
	return f.root.Rename(string(from), string(to))
}

func (f *realFolder) restore(rec *record) error {
	err := f.recreate(rec)
	if crashPoint(); err == nil && f.linked != nil {
		if now, err := stampAt(f.root, string(rec.Path)); err == nil {
			f.linked[now.ID] = string(rec.Path)
		}
	}
	return err
}

func (f *realFolder) recreate(rec *record) error {
	name, was := string(rec.Path), rec.Was
	switch {
	case was.Mode.IsDir():
		if err := f.root.Mkdir(name, unfinishedFolder.Perm()); err != nil {
			return err
		}
		crashPoint()
		return f.setAttributes(rec.Path, &stamp{}, was)
	case was.Links > 1 && f.relink(name, rec):
		return nil
	case was.isLink():
		return f.putInPlace(rec, func(unfinished string) error {
			return f.root.Symlink(string(was.Target), unfinished)
		})
	case rec.Kept == keptLink && linkIn(f.root, name, f.entry.keptPath(rec.At)) == nil:
		crashPoint()
		_ = os.Remove(f.entry.keptPath(rec.At)) // If it stays, it goes with the entry.
		return nil
	case !was.Mode.IsRegular():
		return errNotKept
	}
	return f.putInPlace(rec, func(unfinished string) error {
		source, err := os.Open(f.entry.keptPath(rec.At))
		if err != nil {
			return err
		}
		defer func() { _ = source.Close() }()
		target, err := f.root.OpenFile(unfinished, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(copyFile(context.Background(), target, source, was.Size), target.Close())
	})
}

// putInPlace has create make a copy of a removed file under a temporary name, and then renames it.
func (f *realFolder) putInPlace(rec *record, create func(unfinished string) error) error {
	name := string(rec.Path)
	unfinished := path.Join(path.Dir(name), unfinishedName)
	_ = f.root.Remove(unfinished)                    // A revert that was killed may have left one.
	defer func() { _ = f.root.Remove(unfinished) }() // It is gone after the rename.
	err := create(unfinished)
	if err == nil {
		err = f.setAttributes(text(unfinished), &stamp{}, rec.Was)
	}
	if err != nil {
		return err
	}
	now, err := stampAt(f.root, unfinished)
	if err != nil {
		return err
	}
	f.post(notice{Copied: rec.Was.ID, Now: now})
	if occupant, err := f.stat(text(name)); err != nil || occupant != nil {
		return cmp.Or(err, errEdited)
	}
	return f.root.Rename(unfinished, name)
}

// relink restores a deleted name as a hard link, if the folder still has another name of that file.
func (f *realFolder) relink(name string, rec *record) bool {
	ids := []FileID{rec.Was.ID}
	for _, n := range f.notices {
		if n.Now != nil && slices.Contains(ids, n.Copied) {
			ids = append(ids, n.Now.ID)
		}
	}
	slices.Reverse(ids) // A copy was made because the ID before it was gone, and another file may have that now.
	for fresh := f.linked == nil; ; fresh = true {
		if fresh {
			f.findFiles()
		}
		stale := false
		for _, id := range ids {
			other, listed := f.linked[id]
			if !listed {
				continue
			}
			now, err := stampAt(f.root, other)
			if err != nil || now.ID != id {
				stale = true
			} else if f.isUnedited(rec, now) && f.holdsKeptContent(other, rec) {
				return f.root.Link(other, name) == nil
			}
		}
		if fresh || !stale {
			return false
		}
	}
}

// holdsKeptContent tells another name of a deleted file from a stranger with its ID, size and time. It cannot if
// the job had the file open, and may have gone on writing to it.
func (f *realFolder) holdsKeptContent(name string, rec *record) bool {
	if rec.Kept != keptCopy || rec.File != 0 {
		return true
	}
	kept, err := os.Open(f.entry.keptPath(rec.At))
	if err != nil {
		return false
	}
	defer func() { _ = kept.Close() }()
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, kept)
	return err == nil && checkSpans(f, text(name), span{Length: size, Sum: sum.Sum32()}) == nil
}

func (f *realFolder) findFiles() {
	// A granted folder can be a whole disk. Past this many files a deleted link comes back as a copy.
	const mostFiles = 200_000
	f.linked = map[FileID]string{}
	_ = fs.WalkDir(f.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if now, err := stampAt(f.root, name); err == nil {
				f.linked[now.ID] = name
			}
		}
		if len(f.linked) >= mostFiles {
			return fs.SkipAll
		}
		return nil
	})
}

// restoreContent writes the old bytes back in place, which keeps the file's owner and its other names.
func (f *realFolder) restoreContent(name text, history *fileHistory) error {
	now, err := stampAt(f.root, string(name))
	if err != nil {
		return err
	}
	// Until the file is whole again, a resumed revert must not take its state for a later edit.
	state := history.state
	state.Rewritten, state.MinSize, state.MaxSize = true, 0, anySize
	announce := func(next span) error {
		before, err := stampAt(f.root, string(name))
		if err != nil {
			return err
		}
		state.setStamp(before)
		state.Run, state.Pending = next, changeClock().UnixNano()
		return f.entry.writeState(history.number, &state)
	}
	if err := announce(span{}); err != nil {
		return err
	}
	if len(history.ranges) > 0 || now.Size != history.was.Size {
		if now.Mode&0o200 == 0 {
			_ = f.root.Chmod(string(name), now.Mode|0o200) // If this fails, so does the write.
		}
		if err := f.writeRanges(name, now.Size, history, announce); err != nil {
			return err
		}
	}
	if now, err = stampAt(f.root, string(name)); err != nil {
		return err
	}
	if err = f.setAttributes(name, now, history.was); err == nil {
		now, err = stampAt(f.root, string(name))
	}
	if err == nil {
		// Only a file's owner can set its time back, and earlier records must not take it for edited.
		f.know(history, now)
	}
	return err
}

func (f *realFolder) writeRanges(name text, size int64, history *fileHistory, announce func(span) error) (err error) {
	file, err := f.root.OpenFile(string(name), os.O_WRONLY|WithoutWaiting, 0)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	// Cutting comes first, so that a full disk has room for the old bytes.
	if size != history.was.Size {
		if err := file.Truncate(history.was.Size); err != nil {
			return err
		}
		crashPoint()
	}
	var buffer []byte
	for _, kept := range history.ranges {
		buffer = slices.Grow(buffer[:0], int(kept.Span.Length))[:kept.Span.Length]
		if _, err := f.entry.data.ReadAt(buffer, kept.At); err != nil {
			return err
		}
		if err := announce(kept.Span); err != nil {
			return err
		}
		if _, err := file.WriteAt(buffer, kept.Span.Offset); err != nil {
			return err
		}
		crashPoint()
	}
	return nil
}

func (f *realFolder) cut(name text, history *fileHistory, ranges []span) (err error) {
	file, err := f.root.OpenFile(string(name), os.O_RDWR|WithoutWaiting, 0)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	// A cut must not be repeated: another job's line may be the same as ours, and move into its place.
	state := history.state
	state.Changed = false
	if err := f.entry.writeState(history.number, &state); err != nil {
		return err
	}
	var rest []byte
	for i, r := range ranges {
		length := math.MaxInt64 - r.end()
		if i+1 < len(ranges) {
			length = ranges[i+1].Offset - r.end()
		}
		between, err := io.ReadAll(io.NewSectionReader(file, r.end(), length))
		if err != nil {
			return err
		}
		rest = append(rest, between...)
	}
	if _, err := file.WriteAt(rest, ranges[0].Offset); err != nil {
		return err
	}
	if err := file.Truncate(ranges[0].Offset + int64(len(rest))); err != nil {
		return err
	}
	now, err := stampOf(file)
	if err != nil {
		return err
	}
	for _, r := range slices.Backward(ranges) {
		f.post(notice{Cut: r, Now: now})
	}
	return nil
}

// setAttributes changes whatever differs between two stamps. Owners and times are set where the server's
// user may do so. The mode comes last, because it marks a restored folder as finished.
func (f *realFolder) setAttributes(name text, from, to *stamp) error {
	defer crashPoint()
	if from.Mode == 0 || from.Mode == unfinishedFolder {
		_ = f.root.Lchown(string(name), to.UID, to.GID)
	}
	if !from.modified().Equal(to.modified()) {
		_ = setTimes(f.root, string(name), time.Now(), to.modified())
		crashPoint()
	}
	if from.Mode == to.Mode || to.isLink() {
		return nil
	}
	return f.root.Chmod(string(name), to.Mode)
}
