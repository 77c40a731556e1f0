package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/jsandbox/jsandbox/internal/sorting"
)

// treeLifetime is how long a tree's record is kept after it was last resolved.
const treeLifetime = 180 * 24 * time.Hour

// Pruned counts what a prune removed and left.
type Pruned struct {
	Removed, Kept           int
	RemovedBytes, KeptBytes int64
}

// Prune removes the least recently used packages that are under no lease, until at most keep bytes
// remain, and whatever dead processes left. With keep zero, the trees' records go too.
func (s *Store) Prune(ctx context.Context, keep int64) (Pruned, error) {
	// Packages are only moved here under the lock, and deleted after it, so that installs hardly wait.
	bin, err := s.Lease(ctx, nil)
	if errors.Is(err, fs.ErrPermission) || ctx.Err() != nil {
		return Pruned{}, err
	}
	discard := os.RemoveAll // on a full disk, where not even a lease can be had
	if err == nil {
		defer bin.Release()
		discard = func(dir string) error { return os.Rename(dir, filepath.Join(bin.dir, rand.Text())) }
	}
	unlock, err := s.lock(ctx, true)
	if err != nil {
		return Pruned{}, err
	}
	defer unlock()
	leased, err := s.leased(discard)
	if err != nil {
		return Pruned{}, err
	}
	packages := s.byLastUse()
	result := Pruned{Kept: len(packages)}
	for _, p := range packages {
		result.KeptBytes += p.size
	}
	for _, p := range packages {
		if leased[p.key] || keep > 0 && result.KeptBytes <= keep {
			continue
		}
		// Without this file, a package that is only half removed counts as absent.
		_ = os.Remove(s.infoFile(p.key))
		if err := discard(s.packageDir(p.key)); err != nil {
			return result, err
		}
		result = Pruned{result.Removed + 1, result.Kept - 1, result.RemovedBytes + p.size, result.KeptBytes - p.size}
	}
	trees, _ := os.ReadDir(filepath.Join(s.dir, "trees"))
	for _, tree := range trees {
		if stat, err := tree.Info(); err == nil && (keep <= 0 || time.Since(stat.ModTime()) > treeLifetime) {
			_ = os.Remove(filepath.Join(s.dir, "trees", tree.Name()))
		}
	}
	return result, os.WriteFile(filepath.Join(s.dir, "pruned"), nil, 0o600)
}

// LastPruned returns when any process last pruned the store.
func (s *Store) LastPruned() time.Time {
	stat, err := os.Stat(filepath.Join(s.dir, "pruned"))
	if err != nil {
		return time.Time{}
	}
	return stat.ModTime()
}

// leased returns the keys under live leases, and discards the dead ones.
func (s *Store) leased(discard func(string) error) (map[string]bool, error) {
	leases, err := os.ReadDir(filepath.Join(s.dir, "leases"))
	keys := map[string]bool{}
	for _, lease := range leases {
		dir := filepath.Join(s.dir, "leases", lease.Name())
		lock := flock.New(filepath.Join(dir, "lock"))
		dead, _ := lock.TryLock()
		_ = lock.Close()
		if dead {
			_ = discard(dir)
			continue
		}
		list, _ := os.ReadFile(filepath.Join(dir, "keys")) // absent if it is being released
		for key := range strings.FieldsSeq(string(list)) {
			keys[key] = true
		}
	}
	return keys, err
}

type stored struct {
	key  string
	size int64
	used time.Time
}

func (s *Store) byLastUse() []stored {
	entries, _ := os.ReadDir(filepath.Join(s.dir, "packages"))
	packages := make([]stored, len(entries))
	for i, entry := range entries {
		info, _ := s.Info(entry.Name())
		packages[i] = stored{key: entry.Name(), size: info.Size}
		if stat, err := os.Stat(s.infoFile(entry.Name())); err == nil {
			packages[i].used = stat.ModTime()
		}
	}
	sorting.Stable(packages, func(a, b stored) int { return a.used.Compare(b.used) })
	return packages
}
