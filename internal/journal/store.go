package journal

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/internal/boot"
	"github.com/jsandbox/jsandbox/internal/cachedir"
)

// The default bounds of a store.
const (
	DefaultMaxAge  = 7 * 24 * time.Hour
	DefaultMaxSize = 2 << 30
)

// Options configure a [Store].
type Options struct {
	// CacheDir holds the store, in its folder "undo". If it is empty or cannot be used, the store is in the
	// system's temporary folder.
	CacheDir string
	// MaxAge is how long a finished job can be undone. Default: DefaultMaxAge.
	MaxAge time.Duration
	// MaxSize bounds the bytes that are kept. Default: DefaultMaxSize.
	MaxSize int64
	// NoHistory deletes each journal when its job ends, so that nothing can be undone.
	NoHistory bool
}

// Store holds the journals of running and finished jobs. It is safe for concurrent use, by several
// processes too. Its layout is:
//
//	active/KEY.NAME/      the journal of a job that is running, being undone, or was killed
//	active/KEY.NAME.lock  locked by the process that uses that journal
//	folders/KEY/NAME/     the journal of a finished job
//	folders/KEY/lock      locked during each change to the host folder
//	trash/                journals that are being deleted
//
// KEY is a hash of the host folder's path. A journal moves between these places by one rename.
type Store struct {
	options Options
	// open returns the store's folder.
	open func() (string, error)
}

// NewStore returns a store. It touches no disk.
func NewStore(options Options) *Store {
	options.MaxAge = cmp.Or(options.MaxAge, DefaultMaxAge)
	options.MaxSize = cmp.Or(options.MaxSize, DefaultMaxSize)
	s := &Store{options: options}
	s.open = sync.OnceValues(func() (dir string, err error) {
		for _, candidate := range s.Dirs() {
			if dir, err = cachedir.Open(candidate); err != nil {
				continue
			}
			dir = filepath.Join(dir, fmt.Sprintf("v%d", formatVersion))
			if err = os.MkdirAll(filepath.Join(dir, "active"), 0o700); err == nil {
				break
			}
		}
		return dir, err
	})
	return s
}

// Dirs lists the places where the store may be, in order of preference. Scripts must reach none of them.
func (s *Store) Dirs() []string {
	if s == nil {
		return nil
	}
	temporary := filepath.Join(os.TempDir(), fmt.Sprintf("jsandbox-undo-%d", os.Getuid()))
	if s.options.CacheDir == "" {
		return []string{temporary}
	}
	return []string{filepath.Join(s.options.CacheDir, "undo"), temporary}
}

// bootID is a variable so that tests can imitate a restart.
var bootID = boot.ID

func keyOf(folder string) string {
	if runtime.GOOS != "linux" {
		folder = strings.ToLower(folder)
	}
	sum := sha256.Sum256([]byte(folder))
	return hex.EncodeToString(sum[:12])
}

func sharedDir(storeDir, key string) string { return filepath.Join(storeDir, "folders", key) }

// errTaken is the error of an entry that another process is using.
var errTaken = errors.New("the journal is in use")

// claim locks the name of an active entry, which need not exist yet.
func claim(storeDir, key, name string) (*entry, error) {
	e := &entry{dir: filepath.Join(storeDir, "active", key+"."+name)}
	owner, err := os.OpenFile(e.dir+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if locked, err := tryLock(owner); !locked {
		_ = owner.Close()
		return nil, cmp.Or(err, errTaken)
	}
	e.owner = owner
	if e.shared, err = openShared(sharedDir(storeDir, key)); err != nil {
		e.release()
		return nil, err
	}
	return e, nil
}

func (s *Store) newEntry(folder string) (*entry, error) {
	if s == nil {
		return nil, errors.ErrUnsupported
	}
	dir, err := s.open()
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, "active"), 0o700) // The user may have emptied the cache.
	}
	if err != nil {
		return nil, err
	}
	e, err := claim(dir, keyOf(folder), rand.Text())
	if err != nil {
		return nil, err
	}
	line, _ := json.Marshal(header{Version: formatVersion, Folder: text(folder), Boot: bootID()})
	if err = os.Mkdir(e.dir, 0o700); err == nil {
		err = e.openFiles()
	}
	if crashPoint(); err == nil {
		err = e.appendLines(append(line, '\n'))
	}
	if err != nil {
		e.closeFiles()
		_ = os.RemoveAll(e.dir)
		e.release()
		return nil, err
	}
	return e, nil
}

// finishedName is the name of a finished entry. Such names sort by time, and tell the entry's size, so
// that pruning reads nothing but a listing.
type finishedName struct {
	lastChange time.Time
	size       int64
	// logSize shows whether a power cut has shortened the log.
	logSize int64
}

func (n finishedName) String() string {
	return fmt.Sprintf("%019d-%d-%d", n.lastChange.UnixNano(), n.size, n.logSize)
}

func parseFinishedName(name string) (n finishedName, ok bool) {
	var nanos int64
	_, err := fmt.Sscanf(name, "%d-%d-%d", &nanos, &n.size, &n.logSize)
	n.lastChange = time.Unix(0, nanos)
	return n, err == nil
}

// finish ends a job's entry, and reports whether it stays in the store.
func (s *Store) finish(ctx context.Context, e *entry, lastChange time.Time, keep bool) bool {
	keep = keep && !s.options.NoHistory
	if keep {
		keep = e.moveToFinished(finishedName{lastChange, e.size(), e.logSize}) == nil
	}
	if !keep {
		e.moveToTrash()
	}
	dir, _ := s.open()
	s.prune(ctx, dir, e.shared.dir, e.size())
	return keep
}

func (e *entry) moveToFinished(name finishedName) error {
	e.closeFiles() // Windows does not rename a folder that has open files.
	err := os.Rename(e.dir, filepath.Join(e.shared.dir, name.String()))
	if crashPoint(); err == nil {
		e.release()
	}
	return err
}

func (e *entry) moveToTrash() {
	e.closeFiles()
	moveToTrash(filepath.Dir(filepath.Dir(e.dir)), e.dir)
	crashPoint()
	e.release()
}
