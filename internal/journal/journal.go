// Package journal changes a host folder in a way that can be taken back.
//
// A job's file operations act on the real folder at once, as they would under Node, so the folder is
// always in a state that the script passed through. Before each operation, a [Journal] appends a record
// of it to a log, and keeps whatever it is about to overwrite or delete. Reading that log backwards
// reverts the job. One mechanism serves three purposes:
//
//   - A job that moves to Docker reverts its first attempt, so that nothing happens twice.
//   - A job whose process was killed is reverted by the next process that uses the [Store].
//   - A job that has ended stays in the store for a while, and the user can undo it.
//
// A revert never destroys what someone else has written since. It first runs against a preview of the
// folder, compares every file with the state in which the job left it, and starts only if all agree.
//
// Every operation and every revert holds the folder's lock, which all processes that share the store
// respect. The log is not synced to disk: the kernel has it, which is enough to survive SIGKILL.
// docs/files.md describes the stored format.
package journal

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"
)

// Journal makes one job's changes to one folder. Names are slash-separated and relative to the folder.
// It is not safe for concurrent use. Its creator must call Commit or Discard, unless Revert succeeded.
type Journal struct {
	store      *Store
	root       *os.Root
	folder     string
	beforeLoss func() error

	// entry is nil before the first change, and for good if the store cannot be used.
	entry   *entry
	started bool
	// ended is the error of any further change.
	ended      error
	lastChange time.Time
	// files are the regular files whose content or attributes the job may have changed.
	files     map[FileID]*trackedFile
	fileCount int
	summary   Summary
}

// Summary counts the user's files that a job overwrote or deleted.
type Summary struct {
	Overwritten, Deleted int
	// NotKept counts those among them that cannot be restored.
	NotKept int
}

// ErrEnded is the error of a change after the journal was committed or reverted.
var ErrEnded = errors.New("the job's changes have already been committed or reverted")

// ErrTooManyChanges is the error of a change for which the log has no room.
var ErrTooManyChanges = errors.New("the job has made more changes than its journal can hold")

// StoreError is a failure to write to the store, such as a full disk. The change was not made.
type StoreError struct{ Err error }

func (e *StoreError) Error() string { return "the undo store cannot be written: " + e.Err.Error() }
func (e *StoreError) Unwrap() error { return e.Err }

// Begin returns a journal for root, whose real path is folder. It touches no disk until the first change.
// beforeLoss is called before a change that cannot be reverted, and may refuse it. A nil store is valid,
// and can revert nothing.
func (s *Store) Begin(root *os.Root, folder string, beforeLoss func() error) *Journal {
	return &Journal{store: s, root: root, folder: folder, beforeLoss: beforeLoss, files: map[FileID]*trackedFile{}}
}

// change runs one operation under the folder's lock.
func (j *Journal) change(ctx context.Context, operation func() error) error {
	if j.ended != nil {
		return j.ended
	}
	if !j.started {
		// Without a store the job still runs. It cannot be reverted, and its summary says so.
		j.entry, _ = j.store.newEntry(j.folder)
		j.started = true
	}
	if j.entry == nil {
		if err := j.beforeLoss(); err != nil {
			return err
		}
		return operation()
	}
	if err := j.entry.shared.lock(ctx); err != nil {
		return err
	}
	defer j.entry.shared.unlock()
	j.lastChange = time.Now()
	return operation()
}

// logged appends records and then performs the operation that they describe. If that fails they are
// removed again, so only the last records of a killed job can describe something that did not happen.
func (j *Journal) logged(operation func() error, records ...record) error {
	mark := j.entry.mark()
	err := j.entry.append(records...)
	if err == nil {
		err = operation()
		crashPoint()
	}
	if err != nil {
		j.entry.rewind(mark)
	}
	return err
}

// vacant fails if something has that name. A record must not claim to create what is already there.
func (j *Journal) vacant(name string) error {
	_, err := j.root.Lstat(name)
	switch {
	case err == nil:
		return fs.ErrExist
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}

// KeepAfterCrash stops recovery from reverting this job. A job that changes several folders needs it,
// because reverting only one of them could lose a file that was moved between them.
func (j *Journal) KeepAfterCrash(ctx context.Context) error {
	return j.change(ctx, func() error { return j.entry.append(record{Op: opKeep}) })
}

// Commit ends the journal and leaves it in the store, for [Store.Undo]. It then removes old entries
// until ctx ends.
func (j *Journal) Commit(ctx context.Context) Summary {
	e := j.entry
	j.entry, j.ended = nil, ErrEnded
	kept := false
	if e != nil {
		kept = j.store.finish(ctx, e, j.lastChange, e.changed)
	}
	if !kept {
		j.summary.NotKept = j.summary.Overwritten + j.summary.Deleted
	}
	return j.summary
}

// Revert takes back all of the job's changes so that it can run again, or else none of them. If they can
// be taken back it calls confirm, which may still decline. After confirm has agreed, the journal accepts
// no more changes. The error is a [*ConflictError] if someone else's change is in the way.
func (j *Journal) Revert(ctx context.Context, confirm func() bool) (reverted bool, err error) {
	if j.entry == nil {
		if j.started || !confirm() {
			return false, nil
		}
		j.ended = ErrEnded
		return true, nil
	}
	if err := j.entry.shared.lock(ctx); err != nil {
		return false, err
	}
	e := j.entry
	defer e.shared.unlock()
	r, err := newReverter(e, j.root, policy{rerun: true})
	if err != nil {
		return false, err
	}
	began := time.Now()
	if err := r.preview(ctx); err != nil {
		return false, err
	}
	// A revert that has started must finish, so it does not start close to the deadline.
	const costOverPreview = 5
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < costOverPreview*time.Since(began) {
		return false, context.DeadlineExceeded
	}
	if !confirm() {
		return false, nil
	}
	j.ended = ErrEnded
	if err := r.apply(); err != nil {
		return false, err
	}
	j.entry, j.summary = nil, Summary{}
	j.store.finish(ctx, e, j.lastChange, false)
	return true, nil
}

// Discard takes back as many of the job's changes as it can, and ends the journal. The error is a
// [*ConflictError] if some had to stay.
func (j *Journal) Discard() error {
	e := j.entry
	if j.entry, j.ended = nil, ErrEnded; e == nil {
		return nil
	}
	ctx := context.Background()
	skipped, err := e.revertAll(ctx, j.root, policy{rerun: true, partial: true})
	j.store.finish(ctx, e, j.lastChange, err != nil)
	if err == nil && len(skipped.Edited)+len(skipped.NotKept) > 0 {
		return &skipped
	}
	return err
}

// crashPoint marks a moment between two writes to disk. Tests kill the process at each of them.
var crashPoint = func() {}
