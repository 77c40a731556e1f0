package diskcache

import (
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// WithFolder is for a library that keeps its own files and trusts them. It calls use with the
// folder kept under key if that is intact, else with an empty one that is then kept, and failing
// both with "". It stops at the first call that succeeds.
func (c *Cache) WithFolder(key string, use func(dir string) error) error {
	if c == nil {
		return use("")
	}
	listing, _ := os.ReadDir(c.dir)
	for _, item := range listing {
		if strings.HasPrefix(item.Name(), key+"-") {
			dir := filepath.Join(c.dir, item.Name())
			if item.Name() == sealedName(key, dir) && use(dir) == nil {
				return nil
			}
			_ = os.RemoveAll(dir)
		}
	}
	if dir, err := os.MkdirTemp(c.dir, ".tmp-"); err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		if use(dir) == nil {
			_ = os.Rename(dir, filepath.Join(c.dir, sealedName(key, dir))) // Another process may have been first.
			return nil
		}
	}
	return use("")
}

// sealedName holds the checksum of the folder's files.
func sealedName(key, dir string) string {
	size, sum := measure(dir, true)
	return fmt.Sprintf("%s-%x-%08x", key, size, sum)
}

func measure(dir string, summing bool) (size int64, sum uint32) {
	hash := crc32.NewIEEE()
	_ = filepath.WalkDir(dir, func(path string, item fs.DirEntry, err error) error {
		if err != nil || !item.Type().IsRegular() {
			return nil //nolint:nilerr // What cannot be read changes the sum, which is all that matters.
		}
		if info, err := item.Info(); err == nil {
			size += info.Size()
		}
		if summing {
			if file, err := os.Open(path); err == nil {
				_, _ = io.Copy(hash, file)
				_ = file.Close()
			}
		}
		return nil
	})
	return size, hash.Sum32()
}
