// Package store keeps unpacked packages on disk by content, for any number of processes.
//
//	packages/<key>/files      a package, which appears by one rename once it has been verified
//	packages/<key>/info.json  its size, commands and install scripts
//	packages/<key>/seal.json  checksums of its files, by which later damage is found
//	damaged/<key>             a note that a copy of the package was once found damaged
//	trees/<key>.json          a resolved tree
//	leases/<id>/              the keys that one user relies on, its lock, and its unfinished work
//	lock                      shared while a lease is taken, exclusive while packages are removed
//
// The system drops a dead process's locks, so whatever a kill leaves behind is in a lease that
// nobody holds, and the next prune removes it.
package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Store is safe for concurrent use.
type Store struct {
	dir    string
	create func(name string, mode fs.FileMode) (io.WriteCloser, error)
	// verdicts maps keys to the latest check that each passed.
	verdicts sync.Map
}

// Open makes the store's folders, and checks that it can be written and locked.
func Open(ctx context.Context, dir string) (*Store, error) {
	s := &Store{dir: dir, create: createFile}
	unlock, err := s.lock(ctx, false)
	if err != nil {
		return nil, err
	}
	unlock()
	return s, nil
}

// Dir returns the folder of a package's files.
func (s *Store) Dir(key string) string { return filepath.Join(s.packageDir(key), "files") }

func (s *Store) packageDir(key string) string { return filepath.Join(s.dir, "packages", key) }

func (s *Store) infoFile(key string) string { return filepath.Join(s.packageDir(key), "info.json") }

// Info holds facts that were read from a package's own files.
type Info struct {
	// Size is the room that it takes on disk, roughly.
	Size             int64
	Bin              map[string]string `json:",omitempty"`
	HasInstallScript bool              `json:",omitempty"`
	HasBindingGyp    bool              `json:",omitempty"`
}

// Info returns what is known of a stored package.
func (s *Store) Info(key string) (info Info, ok bool) {
	data, err := os.ReadFile(s.infoFile(key))
	ok = err == nil && json.Unmarshal(data, &info) == nil
	return info, ok
}

// ReadTree returns a tree's record, or nil.
func (s *Store) ReadTree(key string) []byte {
	data, _ := os.ReadFile(filepath.Join(s.dir, "trees", key+".json"))
	return data
}

// lock takes the store's lock, making its folders first: a user may delete the cache while a server runs.
func (s *Store) lock(ctx context.Context, exclusive bool) (unlock func(), err error) {
	for _, folder := range []string{"packages", "trees", "leases"} {
		if err := os.MkdirAll(filepath.Join(s.dir, folder), 0o700); err != nil {
			return nil, err
		}
	}
	lock := flock.New(filepath.Join(s.dir, "lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	try := lock.TryRLockContext
	if exclusive {
		try = lock.TryLockContext
	}
	if _, err := try(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// Lease keeps packages, present or yet to come, from being pruned by any process.
type Lease struct {
	store *Store
	dir   string
	lock  *flock.Flock
	once  sync.Once
}

// Lease takes a lease on keys. The caller releases it.
func (s *Store) Lease(ctx context.Context, keys []string) (*Lease, error) {
	unlock, err := s.lock(ctx, false)
	if err != nil {
		return nil, err
	}
	defer unlock()
	dir := filepath.Join(s.dir, "leases", rand.Text())
	l := &Lease{store: s, dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if err = os.Mkdir(dir, 0o700); err == nil {
		err = l.lock.Lock()
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "keys"), []byte(strings.Join(keys, "\n")), 0o600)
	}
	if err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}

// Release ends the lease. It may be called more than once.
func (l *Lease) Release() {
	l.once.Do(func() {
		_ = l.lock.Close()
		_ = os.RemoveAll(l.dir)
	})
}

// WriteTree replaces a tree's record atomically.
func (l *Lease) WriteTree(key string, data []byte) error {
	draft := filepath.Join(l.dir, rand.Text())
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(l.store.dir, "trees", key+".json"))
}

// Add unpacks and verifies a tarball. On an error the store and the budget are as they were.
func (l *Lease) Add(sum Checksum, tarball io.Reader, budget *Budget) (info Info, err error) {
	draft := filepath.Join(l.dir, rand.Text())
	if err := os.Mkdir(draft, 0o755); err != nil {
		return info, err
	}
	u := &unpacker{dir: filepath.Join(draft, "files"), budget: budget, create: l.store.create}
	defer func() {
		if err != nil {
			budget.spent.Add(-u.size)
		}
		_ = os.RemoveAll(draft)
	}()
	if err := unpackVerified(u, sum, tarball); err != nil {
		return info, err
	}
	if info, err = inspect(u.dir); err != nil {
		return info, err
	}
	info.Size = u.size
	data, _ := json.Marshal(info)
	if err := os.WriteFile(filepath.Join(draft, "info.json"), data, 0o644); err != nil {
		return info, err
	}
	sealed, err := newSeal(draft, l.store.copyName(sum.Key()))
	if err == nil {
		err = sealed.write(draft)
	}
	if err != nil {
		return info, err
	}
	return info, l.publish(draft, sum.Key(), sealed)
}

func unpackVerified(u *unpacker, sum Checksum, tarball io.Reader) error {
	hash := sum.newHash()
	download := &stickyReader{Reader: io.TeeReader(io.LimitReader(tarball, u.budget.Limit), hash)}
	err := u.unpack(download)
	_, tooLarge := errors.AsType[*TooLargeError](err)
	if _, onDisk := errors.AsType[*fs.PathError](err); tooLarge || onDisk {
		return err
	}
	// A cut or altered download also looks like a damaged tarball: name the first cause.
	if _, err := io.Copy(io.Discard, download); err != nil {
		return err
	}
	if !bytes.Equal(hash.Sum(nil), sum.digest) {
		return fmt.Errorf("its tarball does not match the registry's %s checksum", sum.algorithm)
	}
	return err
}

// stickyReader repeats its first error, which a decoder may have swallowed or replaced.
type stickyReader struct {
	io.Reader
	err error
}

func (r *stickyReader) Read(p []byte) (n int, _ error) {
	if r.err == nil {
		n, r.err = r.Reader.Read(p)
	}
	return n, r.err
}

func (l *Lease) publish(draft, key string, sealed seal) error {
	final := l.store.packageDir(key)
	if os.Rename(draft, final) != nil {
		_, hasInfo := l.store.Info(key)
		if _, sound := l.store.check(key, ""); hasInfo && sound {
			l.store.verdicts.Delete(key)
			return nil // Another process was quicker.
		}
		_ = os.Rename(final, filepath.Join(l.dir, rand.Text())) // The damaged copy goes with the lease.
		if err := os.Rename(draft, final); err != nil {
			return err
		}
	}
	l.store.verdicts.Store(key, verdict{copyName: sealed.Copy})
	return nil
}

// inspect reads package.json, and makes the package's commands executable as npm would.
func inspect(dir string) (Info, error) {
	var manifest struct {
		Name        string
		Bin         any
		Directories struct{ Bin string }
		Scripts     map[string]any
	}
	data, err := ReadFile(dir, "package.json", 16<<20)
	if data = bytes.TrimPrefix(data, []byte("\ufeff")); err != nil || !json.Valid(data) {
		return Info{}, errors.New("its tarball has no valid package.json")
	}
	_ = json.Unmarshal(data, &manifest) // a field of the wrong type reads as empty

	_, err = os.Stat(filepath.Join(dir, "binding.gyp"))
	info := Info{HasBindingGyp: err == nil, HasInstallScript: err == nil, Bin: map[string]string{}}
	for _, script := range []string{"preinstall", "install", "postinstall"} {
		info.HasInstallScript = info.HasInstallScript || manifest.Scripts[script] != nil
	}
	commands, _ := manifest.Bin.(map[string]any)
	if file, single := manifest.Bin.(string); single {
		commands = map[string]any{manifest.Name: file}
	} else if folder := manifest.Directories.Bin; commands == nil && folder != "" {
		commands = map[string]any{}
		entries, _ := os.ReadDir(filepath.Join(dir, confine(folder)))
		for _, entry := range entries {
			commands[entry.Name()] = folder + "/" + entry.Name()
		}
	}
	for command, value := range commands {
		file, _ := value.(string)
		command, file = path.Base(confine(command)), confine(file)
		if stat, err := os.Stat(filepath.Join(dir, file)); err == nil && stat.Mode().IsRegular() && command != "." {
			info.Bin[command] = file
			if err := os.Chmod(filepath.Join(dir, file), 0o755); err != nil {
				return Info{}, err
			}
		}
	}
	if len(info.Bin) == 0 {
		info.Bin = nil
	}
	return info, nil
}

// confine turns a path from a package into one that stays inside it.
func confine(name string) string { return path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:] }

// ReadFile returns at most limit bytes of a file in a package's folder, whatever name says.
func ReadFile(dir, name string, limit int64) ([]byte, error) {
	file, err := os.OpenInRoot(dir, filepath.FromSlash(confine(name)))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit))
}
