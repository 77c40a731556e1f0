package journal

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// blockSize is the unit in which old bytes are kept.
const blockSize = 4096

// trackedFile is what a journal remembers of a regular file that the job has opened for writing.
type trackedFile struct {
	number int
	state  fileState
	// originalSize is the file's size when the job first met it. Only bytes below it are worth keeping.
	originalSize int64
	// keptBlocks has a bit for each block whose old bytes are in the store.
	keptBlocks map[int64]uint64

	created bool // by the job
	linked  bool // it has had another name
	counted bool // in the summary, as overwritten
	lost    bool // some of its old bytes were not kept
}

// isOnlyOurs reports a file that holds nothing but what this job wrote, so that it need not be kept.
func (t *trackedFile) isOnlyOurs(now *stamp) bool {
	return t.created && !t.linked && !t.state.Shared && now.Links <= 1 && now.same(t.state.stamp())
}

func (t *trackedFile) isKept(block int64) bool { return t.keptBlocks[block/64]>>(block%64)&1 != 0 }

// Version tells one state of a file's content from another.
type Version struct {
	ID   FileID
	Size int64
	// Modified is in Unix nanoseconds.
	Modified int64
}

func (s *stamp) version() Version { return Version{s.ID, s.Size, s.modified().UnixNano()} }

// File is a regular file that is open for writing. It may be read through Host.
type File struct {
	Host *os.File
	// Before and After describe the file around the latest open, write or truncation.
	Before, After Version

	journal *Journal
	tracked *trackedFile
	name    string
	flag    int
	perm    fs.FileMode
	opened  time.Time
}

// Open opens a regular file for writing, with the flags of [os.OpenFile], and reports whether it created
// the file. verify sees an existing file before anything happens to it, and may refuse it.
func (j *Journal) Open(
	ctx context.Context, name string, flag int, perm fs.FileMode, verify func(*os.File) error,
) (f *File, created bool, err error) {
	f = &File{journal: j, name: name, flag: flag, perm: perm, opened: time.Now()}
	err = j.change(ctx, func() error {
		if created, err = f.open(verify); err == nil && !created && flag&os.O_TRUNC != 0 {
			err = f.truncate(ctx, 0)
		}
		return err
	})
	if err != nil {
		_ = f.Host.Close() // A nil file returns an error.
		return nil, false, err
	}
	return f, created, nil
}

func (f *File) open(verify func(*os.File) error) (created bool, err error) {
	j := f.journal
	// The file is opened for reading too, so that its old bytes can be kept.
	flag := f.flag&os.O_APPEND | WithoutWaiting
	if f.flag&os.O_CREATE != 0 {
		if err = j.vacant(f.name); err == nil {
			err = f.create(flag | os.O_RDWR | os.O_CREATE | os.O_EXCL)
		}
		if !errors.Is(err, fs.ErrExist) || f.flag&os.O_EXCL != 0 {
			return err == nil, err
		}
	}
	f.Host, err = j.root.OpenFile(f.name, flag|os.O_RDWR, 0)
	if errors.Is(err, fs.ErrPermission) && f.flag&os.O_RDWR == 0 {
		f.Host, err = j.root.OpenFile(f.name, flag|os.O_WRONLY, 0)
	}
	if err == nil {
		err = verify(f.Host)
	}
	if err != nil {
		return false, err
	}
	was, err := stampOf(f.Host)
	if err == nil {
		f.Before, f.After = was.version(), was.version()
		f.tracked, err = j.track(f.name, was)
	}
	return false, err
}

func (f *File) create(flag int) error {
	j := f.journal
	t := &trackedFile{number: j.fileCount + 1, created: true}
	err := j.logged(func() (err error) {
		f.Host, err = j.root.OpenFile(f.name, flag, f.perm)
		return err
	}, record{Op: opOpen, Path: text(f.name), File: t.number})
	if err != nil {
		return err
	}
	if j.fileCount++; outsideUsualUmask(f.perm) {
		_ = f.Host.Chmod(f.perm) // Not every file system has modes.
	}
	now, err := stampOf(f.Host)
	if err != nil {
		return err
	}
	t.state.setStamp(now)
	t.state.Changed = true
	f.Before, f.After = now.version(), now.version()
	f.tracked, j.files[now.ID] = t, t
	return j.entry.writeState(t.number, &t.state)
}

// track returns the record of an existing regular file, and starts one if need be.
func (j *Journal) track(name string, now *stamp) (*trackedFile, error) {
	if t := j.files[now.ID]; t != nil && (t.state.Changed || now.same(t.state.stamp())) {
		return t, nil
	}
	t := &trackedFile{number: j.fileCount + 1, originalSize: now.Size}
	if err := j.entry.append(record{Op: opOpen, Path: text(name), File: t.number, Was: now}); err != nil {
		return nil, err
	}
	t.state.setStamp(now)
	j.files[now.ID] = t
	j.fileCount++
	return t, nil
}

// Write writes at an offset or, if the file was opened to append, at its end. It returns the offset after
// the data. beforeGrowth is told by how much the file will grow, and may refuse.
func (f *File) Write(
	ctx context.Context, data []byte, offset int64, beforeGrowth func(int64) error,
) (end int64, err error) {
	err = f.journal.change(ctx, func() error {
		before, err := f.current()
		if err != nil {
			return err
		}
		f.Before, f.After = before.version(), before.version()
		if f.flag&os.O_APPEND != 0 {
			offset = before.Size
		}
		end = offset + int64(len(data))
		if err := beforeGrowth(max(end-before.Size, 0)); err != nil {
			return err
		}
		if before.Links == 0 {
			_, err = f.writeHost(data, offset) // The file has no name, so nobody can miss its old bytes.
			_, statErr := f.describe()
			return cmp.Or(err, statErr)
		}
		end, err = f.write(ctx, before, data, offset)
		return err
	})
	return end, err
}

// current describes the file. If another job created it, and was then reverted in order to run again,
// it opens the name anew: otherwise what this job appends would vanish with the old file.
func (f *File) current() (*stamp, error) {
	now, err := stampOf(f.Host)
	const appendOrCreate = os.O_APPEND | os.O_CREATE
	if e := f.journal.entry; err != nil || now.Links > 0 || f.flag&appendOrCreate != appendOrCreate || e == nil ||
		!wasWithdrawn(e.shared.dir, f.name, f.opened) {
		return now, err
	}
	again := *f
	again.Host, again.opened = nil, time.Now()
	if _, err := again.open(func(*os.File) error { return nil }); err != nil {
		_ = again.Host.Close()
		return nil, err
	}
	_ = f.Host.Close()
	*f = again
	return stampOf(f.Host)
}

func (f *File) writeHost(data []byte, offset int64) (int, error) {
	if f.flag&os.O_APPEND != 0 {
		return f.Host.Write(data)
	}
	return f.Host.WriteAt(data, offset)
}

func (f *File) write(ctx context.Context, before *stamp, data []byte, offset int64) (end int64, err error) {
	j, t := f.journal, f.tracked
	end = offset + int64(len(data))
	undisturbed := before.same(t.state.stamp())
	if offset < before.Size {
		if err := f.keepRange(ctx, offset, end); err != nil {
			return end, err
		}
	}
	t.state.Rewritten = t.state.Rewritten || offset != before.Size
	if !undisturbed || offset != t.state.Run.end() || t.state.Run.Length == 0 {
		if err := j.startRun(t, offset); err != nil {
			return end, err
		}
	}
	// The stored run includes this write, so that recovery can recognize the result.
	earlier := t.state.Run
	t.state.Run = earlier.extended(data)
	if err := j.beginChange(t, before, before.Size, max(before.Size, end)); err != nil {
		t.state.Run = earlier
		return end, err
	}
	written, writeErr := f.writeHost(data, offset)
	if crashPoint(); written < len(data) {
		t.state.Run = earlier.extended(data[:written])
	}
	after, err := f.describe()
	if err != nil {
		return end, cmp.Or(writeErr, err)
	}
	if written > 0 && after.Size != max(before.Size, offset+int64(written)) {
		// A program that does not take our lock wrote at the same moment.
		t.state.Shared, f.Before.Modified = true, 0
		if position, err := f.Host.Seek(0, io.SeekCurrent); err == nil && f.flag&os.O_APPEND != 0 {
			t.state.Run = earlier
			end, writeErr = position, cmp.Or(writeErr, j.startRun(t, position-int64(written)))
			t.state.Run = t.state.Run.extended(data[:written])
		}
	}
	return end, cmp.Or(writeErr, j.endChange(t, after))
}

// startRun begins a new series of adjoining writes. While the job has only appended, the log gets the
// previous one, so that a revert can find the job's bytes among those of others.
func (j *Journal) startRun(t *trackedFile, offset int64) error {
	if !t.state.Rewritten && t.state.Run.Length > 0 {
		if err := j.entry.append(record{Op: opAppend, File: t.number, Span: t.state.Run}); err != nil {
			return err
		}
	}
	t.state.Run = span{Offset: offset, Time: time.Now().UnixNano()}
	return nil
}

// beginChange stores that the file is about to change, so that recovery does not mistake the result for
// somebody else's edit.
func (j *Journal) beginChange(t *trackedFile, before *stamp, minSize, maxSize int64) error {
	t.state.Shared = t.state.Shared || !before.same(t.state.stamp())
	t.state.setStamp(before)
	t.state.Changed, t.state.Pending = true, changeClock().UnixNano()
	t.state.MinSize, t.state.MaxSize = minSize, maxSize
	return j.entry.writeState(t.number, &t.state)
}

func (j *Journal) endChange(t *trackedFile, after *stamp) error {
	t.state.setStamp(after)
	return j.entry.writeState(t.number, &t.state)
}

// rewrite performs a change other than a write, which leaves the file with the given size.
func (j *Journal) rewrite(
	t *trackedFile, before *stamp, size int64, operation func() error, describe func() (*stamp, error),
) error {
	if t.state.Rewritten = true; size < t.state.Run.end() {
		t.state.Run = span{}
	}
	if err := j.beginChange(t, before, size, size); err != nil {
		return err
	}
	failure := operation()
	crashPoint()
	after, err := describe()
	if err == nil {
		err = j.endChange(t, after)
	}
	return cmp.Or(failure, err)
}

// Truncate cuts the file, or extends it with zeros.
func (f *File) Truncate(ctx context.Context, size int64) error {
	return f.journal.change(ctx, func() error { return f.truncate(ctx, size) })
}

func (f *File) truncate(ctx context.Context, size int64) error {
	before, err := stampOf(f.Host)
	if err != nil {
		return err
	}
	if f.Before, f.After = before.version(), before.version(); before.Links == 0 {
		err = f.Host.Truncate(size)
		_, statErr := f.describe()
		return cmp.Or(err, statErr)
	}
	if err := f.keepRange(ctx, size, before.Size); err != nil {
		return err
	}
	return f.journal.rewrite(f.tracked, before, size, func() error { return f.Host.Truncate(size) }, f.describe)
}

// describe stamps the file after a change.
func (f *File) describe() (*stamp, error) {
	now, err := stampOf(f.Host)
	if err == nil {
		f.After = now.version()
	}
	return now, err
}

// Chmod sets the permission bits.
func (f *File) Chmod(ctx context.Context, perm fs.FileMode) error {
	return f.journal.change(ctx, func() error {
		before, err := stampOf(f.Host)
		if err != nil || before.Mode == perm {
			return err
		}
		return f.journal.rewrite(f.tracked, before, before.Size, func() error { return f.Host.Chmod(perm) }, f.describe)
	})
}

// keepRange copies the original bytes from start to end into the store, unless they are there already.
func (f *File) keepRange(ctx context.Context, start, end int64) error {
	j, t := f.journal, f.tracked
	if end = min(end, t.originalSize); start >= end || t.lost {
		return nil
	}
	first, last := start/blockSize, (end-1)/blockSize
	var missing int64
	for block := first; block <= last && j.hasRoom(missing); block++ {
		if !t.isKept(block) {
			missing += blockSize
		}
	}
	if !j.hasRoom(missing) {
		return f.loseContent()
	}
	buffer := make([]byte, min(missing, pieceSize))
	for block := first; block <= last; block++ {
		if t.isKept(block) {
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		from := block
		for block < last && !t.isKept(block+1) && (block+1-from)*blockSize < pieceSize {
			block++
		}
		n, err := f.Host.ReadAt(buffer[:min((block+1)*blockSize, t.originalSize)-from*blockSize], from*blockSize)
		if err != nil && err != io.EOF {
			return f.loseContent() // The server's user may write the file, but not read it.
		}
		if err := j.keepBlocks(t, from, block, buffer[:n]); err != nil {
			return err
		}
	}
	j.countOverwritten(t)
	return nil
}

func (j *Journal) keepBlocks(t *trackedFile, first, last int64, old []byte) error {
	e := j.entry
	if _, err := e.data.WriteAt(old, e.dataSize); err != nil {
		return &StoreError{err}
	}
	crashPoint()
	kept := span{Offset: first * blockSize, Length: int64(len(old)), Sum: extendSum(0, old)}
	if err := e.append(record{Op: opRange, File: t.number, Span: kept, At: e.dataSize}); err != nil {
		return err
	}
	e.dataSize += kept.Length
	if t.keptBlocks == nil {
		t.keptBlocks = map[int64]uint64{}
	}
	for block := first; block <= last; block++ {
		t.keptBlocks[block/64] |= 1 << (block % 64)
	}
	return nil
}

func (f *File) loseContent() error {
	j, t := f.journal, f.tracked
	if err := j.beforeLoss(); err != nil {
		return err
	}
	if err := j.entry.append(record{Op: opLost, File: t.number}); err != nil {
		return err
	}
	t.lost = true
	j.summary.NotKept++
	j.countOverwritten(t)
	return nil
}

func (j *Journal) countOverwritten(t *trackedFile) {
	if !t.counted {
		t.counted = true
		j.summary.Overwritten++
	}
}

// Sync flushes the file to disk, after any old bytes that were kept since the last time. It returns when
// ctx ends.
func (f *File) Sync(ctx context.Context) error {
	files := []*os.File{f.Host}
	if e := f.journal.entry; e != nil && e.dataSize > e.syncedDataSize {
		files, e.syncedDataSize = []*os.File{e.data, e.log, f.Host}, e.dataSize
	}
	done := make(chan error, 1)
	go func() {
		var err error
		for _, file := range files {
			err = cmp.Or(err, file.Sync())
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
