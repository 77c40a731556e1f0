package store

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/boot"
	"github.com/jsandbox/jsandbox/internal/npmtest"
)

func soundTarball() []byte {
	return npmtest.Tarball(npmtest.Entry{Name: "package/package.json", Content: `{"name":"@s/a","bin":"a/b.js"}`},
		npmtest.Entry{Name: "other/./a//b.js", Content: "b"})
}

func openLease(t *testing.T, dir string, tarball []byte) (*Lease, Checksum) {
	s, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	digest := sha1.Sum(tarball)
	sum, _ := ParseChecksum("", hex.EncodeToString(digest[:]))
	lease, err := s.Lease(t.Context(), []string{sum.Key()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(lease.Release)
	return lease, sum
}

type fullFile struct{ io.Closer }

func (fullFile) Write([]byte) (int, error) { return 0, &fs.PathError{Op: "write", Err: syscall.ENOSPC} }

func TestFullDisk(t *testing.T) {
	lease, sum := openLease(t, t.TempDir(), soundTarball())
	lease.store.create = func(name string, mode fs.FileMode) (io.WriteCloser, error) {
		file, err := createFile(name, mode)
		if strings.HasSuffix(name, "b.js") {
			file = fullFile{file}
		}
		return file, err
	}
	budget := &Budget{Limit: 1 << 20}
	_, err := lease.Add(sum, bytes.NewReader(soundTarball()), budget)
	_, stored := lease.store.Use(sum.Key())
	if left, _ := os.ReadDir(lease.dir); !errors.Is(err, syscall.ENOSPC) || stored || budget.spent.Load() != 0 ||
		len(left) != 2 {
		t.Fatalf("got %v, and %v is left", err, left)
	}
	lease.store.create = createFile
	if info, err := lease.Add(sum, bytes.NewReader(soundTarball()), budget); err != nil || info.Bin["a"] != "a/b.js" {
		t.Errorf("with room again: %+v, %v", info, err)
	}
}

func TestRivalsAddAndPruneAtOnce(t *testing.T) {
	dir := t.TempDir()
	var rivals sync.WaitGroup
	for range 6 {
		lease, sum := openLease(t, dir, soundTarball())
		rivals.Go(func() {
			_, added := lease.Add(sum, bytes.NewReader(soundTarball()), &Budget{Limit: 1 << 20})
			_, pruned := lease.store.Prune(t.Context(), 0)
			if text, err := ReadFile(lease.store.Dir(sum.Key()), "a/b.js", 10); string(text) != "b" || added != nil ||
				pruned != nil {
				t.Error(added, pruned, err)
			}
			lease.Release()
		})
	}
	rivals.Wait()
}

func TestTheStrongestChecksumCounts(t *testing.T) {
	weak := strings.Repeat("00", 20)
	if sum, err := ParseChecksum("sha512-short "+npmtest.Integrity(nil)+"?option", weak); err != nil ||
		sum.algorithm != "sha512" {
		t.Errorf("got %s, %v", sum.algorithm, err)
	}
}

func FuzzUnpack(f *testing.F) {
	for _, seed := range [][]byte{
		soundTarball(),
		npmtest.Tarball(npmtest.Entry{Name: "p/../../../../x"}),
		npmtest.Tarball(npmtest.Entry{Name: "p/x", Type: tar.TypeSymlink, Content: ".."}, npmtest.Entry{Name: "p/x/y"}),
	} {
		unzipped, _ := gzip.NewReader(bytes.NewReader(seed))
		plain, _ := io.ReadAll(unzipped)
		f.Add(seed)
		f.Add(plain)
	}
	f.Fuzz(func(t *testing.T, tarball []byte) {
		const limit = 64 << 10
		root := t.TempDir()
		lease, sum := openLease(t, filepath.Join(root, "store"), tarball)
		_, err := lease.Add(sum, bytes.NewReader(tarball), &Budget{Limit: limit})
		lease.Release()
		var size int64
		_ = filepath.Walk(root, func(name string, info fs.FileInfo, _ error) error {
			if info.IsDir() || name == filepath.Join(root, "store", "lock") ||
				filepath.Dir(name) == lease.store.packageDir(sum.Key()) {
				return nil
			}
			if size += info.Size(); err != nil || size > limit || !info.Mode().IsRegular() ||
				!strings.HasPrefix(name, lease.store.Dir(sum.Key())) {
				t.Fatalf("%s (%v) was left, with the error %v", name, info.Mode(), err)
			}
			return nil
		})
	})
}

// A power cut can zero a new file and leave its size and times, which is imitated here by sealing the new times.
func TestANewProcessReadsPackagesThatMayNotHaveReachedTheDisk(t *testing.T) {
	dir := t.TempDir()
	lease, checksum := openLease(t, dir, soundTarball())
	if _, err := lease.Add(checksum, bytes.NewReader(soundTarball()), &Budget{Limit: 1 << 20}); err != nil {
		t.Fatal(err)
	}
	packageDir := lease.store.packageDir(checksum.Key())
	sealed, _ := newSeal(packageDir, "0")
	_ = os.WriteFile(filepath.Join(packageDir, "files", "a", "b.js"), []byte{0}, 0o644)
	sealed.Stamps, _ = sum(packageDir, writeStamp)
	for _, c := range []struct {
		written, read time.Duration // how long ago
		boot          string
		trusted       bool
	}{
		{time.Hour, time.Hour - time.Second, "earlier", false},
		{time.Hour, time.Hour - time.Second, boot.ID(), boot.ID() != ""},
		{time.Hour, time.Hour, boot.ID(), false},
		{time.Hour, time.Minute, "earlier", true},
		{9999 * time.Hour, 999 * time.Hour, boot.ID(), false},
	} {
		now := time.Now()
		sealed.Written, sealed.Read, sealed.Boot = now.Add(-c.written), now.Add(-c.read), c.boot
		if err := sealed.write(packageDir); err != nil {
			t.Fatal(err)
		}
		restarted, _ := Open(t.Context(), dir)
		if _, sound := restarted.Use(checksum.Key()); sound != c.trusted {
			t.Errorf("%+v: found sound: %v", c, sound)
		}
	}
}
