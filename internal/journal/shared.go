package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"
)

// sharedFolder is the part of the store that all jobs on one host folder share: its finished entries, its
// lock, and its notices.
type sharedFolder struct {
	dir      string
	lockFile *os.File
}

func openShared(dir string) (*sharedFolder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// A lock file that is in use must not look abandoned to the sweep.
	_ = os.Chtimes(file.Name(), time.Time{}, time.Now())
	return &sharedFolder{dir: dir, lockFile: file}, nil
}

func (s *sharedFolder) close() {
	if s != nil {
		_ = s.lockFile.Close()
	}
}

// lock waits for the folder's lock. It polls, because a blocked system call could not stop with ctx.
func (s *sharedFolder) lock(ctx context.Context) error {
	for pause := 20 * time.Microsecond; ; pause = min(2*pause, 2*time.Millisecond) {
		if locked, err := tryLock(s.lockFile); locked {
			return nil
		} else if err != nil {
			return &StoreError{err}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		time.Sleep(pause)
	}
}

func (s *sharedFolder) unlock() { unlock(s.lockFile) }

// notice tells other jobs that a revert has changed something on which they may rely.
type notice struct {
	// Time is in Unix nanoseconds.
	Time int64 `json:"time"`
	// Removed is a folder or an empty file that a job had created, and will create again when it is rerun.
	Removed text `json:"removed,omitempty"`
	// Cut is a range that was taken out of a file, which left the file as in Now. Later bytes moved down.
	Cut span   `json:"cut,omitzero"`
	Now *stamp `json:"now,omitempty"`
	// Copied is the old ID of a file that was restored from a copy, and is now as in Now.
	Copied FileID `json:"copied,omitzero"`
}

const maxNoticesSize = 256 << 10

func noticesPath(dir string) string { return filepath.Join(dir, "notices") }

// post adds a notice, and returns it with its time. The caller holds the lock. Notices only spare other jobs
// a conflict, and what they say is checked against the files, so a failure is ignored and old ones can
// be dropped.
func (s *sharedFolder) post(n notice) notice {
	n.Time = time.Now().UnixNano()
	line, _ := json.Marshal(n)
	name := noticesPath(s.dir)
	if info, err := os.Stat(name); err == nil && info.Size() > maxNoticesSize {
		old, _ := os.ReadFile(name)
		_, recent, _ := bytes.Cut(old[len(old)/2:], []byte("\n"))
		_ = os.WriteFile(name, recent, 0o600)
	}
	if file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.Write(append(line, '\n'))
		_ = file.Close()
	}
	return n
}

// readNotices returns the notices in dir from a given time on, oldest first.
func readNotices(dir string, since int64) []notice {
	lines, _ := os.ReadFile(noticesPath(dir))
	var notices []notice
	for line := range bytes.Lines(lines) {
		var n notice
		if json.Unmarshal(line, &n) == nil && n.Time >= since {
			notices = append(notices, n)
		}
	}
	return notices
}

func wasWithdrawn(dir, name string, since time.Time) bool {
	for _, n := range readNotices(dir, since.UnixNano()) {
		if string(n.Removed) == name {
			return true
		}
	}
	return false
}
