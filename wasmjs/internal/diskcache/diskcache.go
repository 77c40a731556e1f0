// Package diskcache keeps what is slow to compile. Every entry is checked when read, and every
// failure is a miss, so a damaged, read-only or shared folder costs time only.
package diskcache

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/internal/cachedir"
	"github.com/jsandbox/jsandbox/internal/sorting"
)

// maxBytes bounds the folder. The entries written longest ago go first.
const maxBytes = 512 << 20

// Cache is a folder of entries. A nil Cache keeps nothing. It is safe for concurrent use.
type Cache struct {
	dir   string
	build string
	limit int64
	// room is how much may be written before the folder is trimmed again.
	room atomic.Int64
}

// Open returns the engine's cache within the cache folder.
func Open(root string) (*Cache, error) {
	root, err := cachedir.Open(root)
	if err != nil {
		return nil, err
	}
	dir, err := cachedir.Open(filepath.Join(root, "engine"))
	if err != nil {
		return nil, err
	}
	build, err := identifyBuild()
	if err != nil {
		return nil, fmt.Errorf("identifying the program: %w", err)
	}
	return &Cache{dir: dir, build: build, limit: maxBytes}, nil
}

// Key makes an entry's name from a kind and all that its content depends on.
func Key(kind string, parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(binary.AppendUvarint(nil, uint64(len(part))))
		hash.Write([]byte(part))
	}
	return kind + "-" + hex.EncodeToString(hash.Sum(nil)[:16])
}

// BuildKey is like [Key], for an entry that also depends on the program's own code or assets.
func (c *Cache) BuildKey(kind string, parts ...string) string {
	if c == nil {
		return ""
	}
	return Key(kind, append(parts[:len(parts):len(parts)], c.build)...)
}

const executableHead = 64 << 10

// identifyBuild sums up the running program, so that nobody has to raise a version number when its code changes. On
// every system the linker puts a hash of the whole executable near the start of the file, so only that much is read.
// The build information comes from memory, in case an upgrade has replaced the file since the program started.
func identifyBuild() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	start, err := io.ReadAll(io.LimitReader(file, executableHead))
	information, _ := debug.ReadBuildInfo()
	return Key("build", string(start), fmt.Sprint(information)), err
}

func checksum(key string, data []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(key)), crc32.IEEETable, data)
}

// Get returns an entry, or nil.
func (c *Cache) Get(key string) []byte {
	if c == nil {
		return nil
	}
	stored, err := os.ReadFile(filepath.Join(c.dir, key))
	end := len(stored) - crc32.Size
	if err != nil || end < 0 || binary.LittleEndian.Uint32(stored[end:]) != checksum(key, stored[:end]) {
		return nil
	}
	return stored[:end]
}

// Put stores an entry, if it can.
func (c *Cache) Put(key string, data []byte) {
	if c == nil {
		return
	}
	if c.room.Add(-int64(len(data))) < 0 {
		c.room.Store(c.limit / 8)
		c.trim()
	}
	_ = os.MkdirAll(c.dir, 0o700) // Pruning may have removed it.
	_ = cachedir.WriteFile(filepath.Join(c.dir, key),
		binary.LittleEndian.AppendUint32(slices.Clip(data), checksum(key, data)))
}

func (c *Cache) trim() {
	type entry struct {
		path    string
		size    int64
		written time.Time
	}
	var entries []entry
	listing, _ := os.ReadDir(c.dir)
	for _, item := range listing {
		if info, err := item.Info(); err == nil {
			path := filepath.Join(c.dir, item.Name())
			size := info.Size()
			if item.IsDir() {
				size, _ = measure(path, false)
			}
			entries = append(entries, entry{path, size, info.ModTime()})
		}
	}
	sorting.Stable(entries, func(a, b entry) int { return b.written.Compare(a.written) })
	var total int64
	for _, e := range entries {
		if total += e.size; total > c.limit {
			_ = os.RemoveAll(e.path)
		}
	}
}
