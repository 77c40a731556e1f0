package journal

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/sorting"
)

// Job describes the changes of one finished job.
type Job struct {
	// Time is when the job last changed the folder.
	Time time.Time
	// Size is the space that its journal takes, in bytes.
	Size int64
	// Paths are the first few names that the job changed, and PathCount counts them all.
	Paths     []string
	PathCount int
	// Damaged is true if the journal cannot be read. A partial undo deletes such a journal.
	Damaged bool
	// Skipped lists the files that a partial undo left as they were.
	Skipped ConflictError
}

// ErrNothingToUndo is the error of a folder for which the store has no job.
var ErrNothingToUndo = errors.New("there is nothing to undo")

// An entry that is being undone is active under its finished name and one of these, so that recovery
// knows how to finish the undo.
const undoSuffix, partialUndoSuffix = ".undo", ".partial-undo"

// List returns the jobs that can be undone in a folder, given by its real path. The newest comes first.
func (s *Store) List(ctx context.Context, folder string) ([]Job, error) {
	storeDir, err := s.open()
	if err != nil {
		return nil, err
	}
	s.recover(ctx, storeDir, keyOf(folder))
	var jobs []Job
	for _, f := range s.current(storeDir, sharedDir(storeDir, keyOf(folder))) {
		job, err := describe(f.dir, f.finishedName)
		if errors.Is(err, fs.ErrNotExist) {
			continue // Another process has just taken it.
		}
		if job.Damaged = errors.Is(err, ErrDamaged); job.Damaged {
			err = nil
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return jobs, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func describe(dir string, name finishedName) (Job, error) {
	job := Job{Time: name.lastChange, Size: name.size}
	e := &entry{}
	defer e.closeFiles()
	var err error
	if e.log, err = os.Open(filepath.Join(dir, "log")); err == nil {
		e.states, err = os.Open(filepath.Join(dir, "states"))
	}
	if err != nil {
		return job, err
	}
	seen := map[text]bool{"": true}
	_, _, err = scanLog(e.log, func(r *record, _ int64) error {
		if r.Op == opOpen && r.Was != nil {
			if state, err := e.readState(r.File); err != nil || !state.Changed {
				return err
			}
		}
		const mostPaths = 10
		if !seen[r.Path] {
			seen[r.Path] = true
			if job.PathCount++; len(job.Paths) < mostPaths {
				job.Paths = append(job.Paths, string(r.Path))
			}
		}
		return nil
	})
	return job, err
}

// Undo reverts the last job that changed a folder, given by its real path. If someone has since changed a
// file that is involved, it changes nothing and returns a [*ConflictError], unless partial lets it skip
// that file. Once it has begun to change the folder, it finishes whatever becomes of ctx.
func (s *Store) Undo(ctx context.Context, folder string, partial bool) (Job, error) {
	storeDir, err := s.open()
	if err != nil {
		return Job{}, err
	}
	key := keyOf(folder)
	// A job that was killed is the last one, and an undo that was killed is the one that the user wants.
	if reverted := s.recover(ctx, storeDir, key); len(reverted) > 0 {
		return reverted[0], nil
	}
	entries := s.current(storeDir, sharedDir(storeDir, key))
	if len(entries) == 0 {
		return Job{}, ErrNothingToUndo
	}
	last, suffix := entries[0], undoSuffix
	if partial {
		suffix = partialUndoSuffix
	}
	e, err := claim(storeDir, key, last.String()+suffix)
	if err == nil {
		if err = os.Rename(last.dir, e.dir); err != nil {
			e.release()
		}
	}
	if errors.Is(err, errTaken) || errors.Is(err, fs.ErrNotExist) {
		return Job{}, errors.New("another undo of this folder is in progress")
	} else if err != nil {
		return Job{}, err
	}
	crashPoint()
	defer emptyFolder(ctx, filepath.Join(storeDir, "trash"))
	return e.settle(ctx, last.finishedName, suffix)
}

// settle reverts an entry that no running job owns, and deletes it. If that is not possible, the entry
// becomes a finished one. suffix is empty for a job that was killed.
func (e *entry) settle(ctx context.Context, name finishedName, suffix string) (Job, error) {
	job, err := describe(e.dir, name)
	if suffix == "" &&
		(errors.Is(err, errEmptyLog) || errors.Is(err, fs.ErrNotExist) || err == nil && job.PathCount == 0) {
		e.moveToTrash()
		return job, ErrNothingToUndo
	}
	if err == nil {
		job.Skipped, err = e.revertStored(ctx, name, suffix)
	}
	switch {
	case err == nil, suffix == partialUndoSuffix && errors.Is(err, ErrDamaged):
		e.moveToTrash()
	case ctx.Err() != nil && suffix == "", e.moveToFinished(name) != nil:
		e.release() // The next recovery tries again.
	}
	return job, err
}

// errLeftAsIs is the error of a killed job that recovery does not revert. It can still be undone.
var errLeftAsIs = errors.New("the job's changes stay")

func (e *entry) revertStored(ctx context.Context, name finishedName, suffix string) (ConflictError, error) {
	if err := e.openFiles(); err != nil {
		return ConflictError{}, err
	}
	keep := false
	h, _, err := scanLog(e.log, func(r *record, _ int64) error {
		keep = keep || r.Op == opKeep
		return nil
	})
	if err != nil {
		return ConflictError{}, err
	}
	// After a restart of the machine, the log may lack its last records, or belong to a job that finished.
	if suffix == "" && (keep || h.Boot == "" || h.Boot != bootID()) {
		return ConflictError{}, errLeftAsIs
	}
	if info, err := e.log.Stat(); err != nil || info.Size() < name.logSize {
		return ConflictError{}, cmp.Or(err, damaged("its log is incomplete"))
	}
	root, err := os.OpenRoot(string(h.Folder))
	if err != nil {
		return ConflictError{}, err
	}
	defer func() { _ = root.Close() }()
	return e.revertAll(ctx, root, policy{partial: suffix == partialUndoSuffix})
}

// revertAll previews a revert and then applies it, under the folder's lock. It returns what it skipped.
func (e *entry) revertAll(ctx context.Context, root *os.Root, p policy) (ConflictError, error) {
	if err := e.shared.lock(ctx); err != nil {
		return ConflictError{}, err
	}
	defer e.shared.unlock()
	r, err := newReverter(e, root, p)
	if err == nil {
		err = r.preview(ctx)
	}
	if err != nil {
		return ConflictError{}, err
	}
	err = r.apply()
	return r.conflicts, err
}

// Recover reverts the jobs of processes that were killed, and finishes their undos. It does so in the
// folder with the given real path, or in all folders if that is empty. It returns when ctx ends, but a
// revert that has begun goes on.
func (s *Store) Recover(ctx context.Context, folder string) {
	if s == nil || !slices.ContainsFunc(s.Dirs(), exists) {
		return
	}
	storeDir, err := s.open()
	if err != nil {
		return
	}
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		if folder != "" {
			s.recover(context.WithoutCancel(ctx), storeDir, keyOf(folder))
			return
		}
		s.recover(context.WithoutCancel(ctx), storeDir, "")
		s.prune(ctx, storeDir, "", 0)
	}()
	select {
	case <-finished:
	case <-ctx.Done():
	}
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// recover settles the abandoned entries whose key has a prefix, and returns those that it reverted.
func (s *Store) recover(ctx context.Context, storeDir, prefix string) (reverted []Job) {
	type abandoned struct {
		*entry
		name   finishedName
		suffix string
	}
	var found []abandoned
	active := filepath.Join(storeDir, "active")
	children, _ := os.ReadDir(active)
	for _, child := range children {
		key, rest, _ := strings.Cut(child.Name(), ".")
		if !strings.HasPrefix(key, prefix) {
			continue
		}
		if !child.IsDir() {
			removeStrayLock(filepath.Join(active, child.Name()))
			continue
		}
		e, err := claim(storeDir, key, rest)
		if err != nil {
			continue
		}
		a := abandoned{entry: e, suffix: filepath.Ext(rest)}
		if a.name, _ = parseFinishedName(rest); a.suffix == "" {
			a.name = measure(e.dir)
		}
		found = append(found, a)
	}
	sorting.Stable(found, func(a, b abandoned) int { return b.name.lastChange.Compare(a.name.lastChange) })
	for _, a := range found {
		if !exists(a.dir) {
			a.release() // Its job has just finished.
		} else if job, err := a.settle(ctx, a.name, a.suffix); err == nil {
			reverted = append(reverted, job)
		}
	}
	if len(found) > 0 {
		emptyFolder(ctx, filepath.Join(storeDir, "trash"))
	}
	return reverted
}

// removeStrayLock deletes a lock file whose process was killed while it had no entry.
func removeStrayLock(name string) {
	if info, err := os.Stat(name); err == nil && time.Since(info.ModTime()) > time.Hour &&
		!exists(strings.TrimSuffix(name, ".lock")) {
		_ = os.Remove(name)
	}
}

// measure finds the name that the entry of a killed job would have got.
func measure(dir string) (name finishedName) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			continue
		}
		if name.size += info.Size(); file.Name() == "log" {
			name.logSize = info.Size()
		}
		if (file.Name() == "log" || file.Name() == "states") && info.ModTime().After(name.lastChange) {
			name.lastChange = info.ModTime()
		}
	}
	return name
}

// WasWithdrawn reports that, since the given time, a job that is going to run again has taken back its
// creation of a folder. Another job that saw that folder may simply create it again.
func (s *Store) WasWithdrawn(folder, name string, since time.Time) bool {
	if s == nil {
		return false
	}
	storeDir, err := s.open()
	return err == nil && wasWithdrawn(sharedDir(storeDir, keyOf(folder)), name, since)
}
