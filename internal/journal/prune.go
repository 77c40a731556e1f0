package journal

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/jsandbox/jsandbox/internal/sorting"
)

const (
	// maxEntries bounds the finished jobs of one folder.
	maxEntries = 500
	// entryOverhead is the space that an entry takes on disk beyond the bytes in it.
	entryOverhead = 4 * blockSize
	// sweepInterval is how often a small job prunes the entries of other folders too.
	sweepInterval = time.Minute
)

// finished is an entry of a job that has ended.
type finished struct {
	finishedName
	dir string
}

// listFinished returns the finished entries in a shared folder, newest first.
func listFinished(dir string) []finished {
	names, _ := os.ReadDir(dir)
	var entries []finished
	for _, name := range slices.Backward(names) {
		if parsed, ok := parseFinishedName(name.Name()); ok {
			entries = append(entries, finished{parsed, filepath.Join(dir, name.Name())})
		}
	}
	return entries
}

// prune enforces the store's bounds after an entry of the given size was added to a shared folder. Listing
// every folder is too slow for every job, so small jobs mostly prune their own.
func (s *Store) prune(ctx context.Context, storeDir, shared string, added int64) {
	large := added >= s.options.MaxSize/64
	if ctx.Err() != nil && !large {
		return
	}
	marker := filepath.Join(storeDir, "swept")
	info, err := os.Stat(marker)
	if err != nil || time.Since(info.ModTime()).Abs() > sweepInterval || large {
		_ = os.WriteFile(marker, nil, 0o600) // Without it the store is only swept more often.
		s.sweep(storeDir)
	} else {
		s.dropOldest(storeDir, s.current(storeDir, shared))
	}
	emptyFolder(ctx, filepath.Join(storeDir, "trash"))
}

// current returns a folder's finished entries, newest first, after dropping those that are too old or too many.
func (s *Store) current(storeDir, shared string) []finished {
	entries := listFinished(shared)
	for i, e := range entries {
		if i >= maxEntries || time.Since(e.lastChange) > s.options.MaxAge {
			for _, old := range entries[i:] {
				moveToTrash(storeDir, old.dir)
			}
			return entries[:i]
		}
	}
	return entries
}

// dropOldest keeps as many of the newest entries as fit. The newest one always stays: a journal keeps no
// more than the bound, but its log comes on top.
func (s *Store) dropOldest(storeDir string, newestFirst []finished) {
	var total int64
	for i, e := range newestFirst {
		if total += e.size + entryOverhead; total > s.options.MaxSize && i > 0 {
			moveToTrash(storeDir, e.dir)
		}
	}
}

func (s *Store) sweep(storeDir string) {
	folders, _ := os.ReadDir(filepath.Join(storeDir, "folders"))
	var all []finished
	for _, folder := range folders {
		shared := sharedDir(storeDir, folder.Name())
		entries := s.current(storeDir, shared)
		all = append(all, entries...)
		// No job runs this long, so nobody holds a lock that has not been opened since.
		unused := max(s.options.MaxAge, DefaultMaxAge)
		if lock, err := os.Stat(filepath.Join(shared, "lock")); len(entries) == 0 && err == nil &&
			time.Since(lock.ModTime()) > unused {
			moveToTrash(storeDir, shared)
		}
	}
	sorting.Stable(all, func(a, b finished) int { return b.lastChange.Compare(a.lastChange) })
	s.dropOldest(storeDir, all)
}

// moveToTrash removes an entry in one step, so that no process finds half of it.
func moveToTrash(storeDir, dir string) {
	trash := filepath.Join(storeDir, "trash")
	_ = os.Mkdir(trash, 0o700)
	if err := os.Rename(dir, filepath.Join(trash, rand.Text())); err != nil && !os.IsNotExist(err) {
		// A full disk may have no room for the new name. An entry without its log is not used.
		_ = os.Remove(filepath.Join(dir, "log"))
		_ = os.RemoveAll(dir)
	}
}

// emptyFolder deletes what is in dir until ctx ends. A later call deletes the rest.
func emptyFolder(ctx context.Context, dir string) {
	children, _ := os.ReadDir(dir)
	for _, child := range children {
		if ctx.Err() != nil {
			return
		}
		name := filepath.Join(dir, child.Name())
		if child.IsDir() {
			emptyFolder(ctx, name)
		}
		_ = os.Remove(name)
	}
}
