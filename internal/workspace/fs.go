package workspace

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/job"
)

// FS is one attempt's view of a workspace, by guest path. It is safe for concurrent use. Its
// errors are *[Error], or *job.Error for a refusal or a limit. After Commit or Discard every
// method fails with EBADF.
type FS struct {
	w               *Workspace
	packages        atomic.Pointer[deps.Tree]
	discardFiles    bool
	beforeHostWrite func() error
	beforeUserRead  func(guestPath string)
	// life stops all work when it ends.
	life   context.Context
	began  time.Time
	script string
	// program has the script and the package.json that this run was given.
	program [2]*node

	root, working *node
	fonts         *node
	// copies maps committed nodes to ours, so that hard links stay one file.
	copies map[*node]*node
	// found holds what was at each private path before the guest changed anything. A folder is loaded
	// whole before it moves, so nothing is ever found at a path where it has not always been.
	found   map[string]*node
	holders map[*node]struct{} // the nodes that have content
	open    map[*File]struct{}
	// hostFiles counts the open files that hold a descriptor of the host.
	hostFiles int

	// journals has one for each host folder that the view has changed, by the folder's real path.
	journals  map[string]*journal.Journal
	recovered map[*grant]bool
	trace     trace
	watchers  watchers
	ownFiles  tentative[journal.FileID, ownFile]
	ownNames  tentative[hostName, bool]
	// undoNote and sessionFiles are set by Commit. savedAs maps the names that it had to change, new to old.
	undoNote     string
	sessionFiles []job.File
	savedAs      map[string]string

	// staged and onHost are what this view has added to the workspace's usage. Only onHost is in it yet.
	staged, onHost usage
	// moving is true while a rename is carried out as a copy, whose source is beingMoved and counts only once.
	moving     bool
	beingMoved usage
	// filesRemoved is true after the guest has tried to remove ./files. Scripts clear a folder by removing it
	// and creating it again, so the next mkdir of it succeeds.
	filesRemoved bool
	// unguarded counts the calls of Unguarded in progress.
	unguarded int
	// holds counts the calls of Hold that have not been released.
	holds           int
	reverted, ended bool
}

// Entry is a name in a folder.
type Entry struct {
	Name string
	// Type holds only the type bits.
	Type fs.FileMode
}

// IsDir reports a folder.
func (e Entry) IsDir() bool { return e.Type.IsDir() }

func (f *FS) lock() (unlock func()) {
	f.w.mu.Lock()
	return f.w.mu.Unlock
}

// StopWith makes every method that takes a path, or changes the host, fail with the cause of ctx once that
// has ended, even in the middle of its work: through links, one path can take many thousand steps.
func (f *FS) StopWith(ctx context.Context) {
	defer f.lock()()
	if f.holds == 0 {
		f.life = ctx
	}
}

func (f *FS) stopped() error {
	if f.life.Err() != nil {
		return context.Cause(f.life)
	}
	return nil
}

// Stat describes a file, following links.
func (f *FS) Stat(name string) (Info, error) { return f.stat(name, true) }

// Lstat describes a file, or a link itself.
func (f *FS) Lstat(name string) (Info, error) { return f.stat(name, false) }

func (f *FS) stat(name string, follow bool) (Info, error) {
	defer f.lock()()
	p, err := f.existing(name, follow, reading)
	if err != nil {
		return Info{}, err
	}
	return p.node.info(), nil
}

// Access checks a file for the owner's permission bits in want, such as 0o600, and for the grants
// that they need.
func (f *FS) Access(name string, want fs.FileMode) error {
	defer f.lock()()
	p, err := f.existing(name, true, reading)
	if err != nil {
		return err
	}
	read, write := true, !p.node.sealed
	if !p.staged() {
		read, write = f.w.rights(p.path)
	}
	switch {
	case want&0o400 != 0 && !read:
		return notGranted(reading, p.path)
	case want&0o200 != 0 && !write:
		return notGranted(writing, p.path)
	case want&0o200 != 0 && p.node.readOnly():
		return fail("EROFS")
	case p.grant != nil && p.node.isOnHost() && !serverIsRoot:
		return hostAccess(p.grant.hostPath(p.grant.relative(p.path)), p.node.mode, want)
	case p.node.mode&want != want:
		return fail("EACCES")
	}
	return nil
}

// Realpath returns the clean path without links.
func (f *FS) Realpath(name string) (string, error) {
	defer f.lock()()
	p, err := f.existing(name, true, reading)
	if err != nil {
		return "", err
	}
	if p.userLink != "" {
		f.noteUserRead(p.userLink)
	}
	return p.path, nil
}

// Readlink returns the target of a link.
func (f *FS) Readlink(name string) (string, error) {
	defer f.lock()()
	p, err := f.existing(name, false, reading)
	if err != nil {
		return "", err
	}
	if !p.node.isLink() {
		return "", fail("EINVAL")
	}
	if f.isUserData(p.node) {
		f.noteUserRead(p.path)
	}
	return f.targetOf(p), nil
}

// ReadDir lists a folder, sorted by name.
func (f *FS) ReadDir(name string) ([]Entry, error) {
	defer f.lock()()
	p, err := f.existing(name, true, reading)
	if err != nil {
		return nil, err
	}
	return f.readDir(p)
}

func (f *FS) readDir(p place) ([]Entry, error) {
	switch {
	case !p.node.mode.IsDir():
		return nil, fail("ENOTDIR")
	case !f.permits(p.node, 0o400):
		return nil, fail("EACCES")
	}
	var entries []Entry
	if p.staged() {
		if err := f.list(p.node, p.path); err != nil {
			return nil, err
		}
		for name, e := range p.node.children {
			if e.node == nil {
				continue
			}
			if entries = append(entries, Entry{name, e.node.mode.Type()}); e.node.userName {
				f.noteUserRead(p.path)
			}
		}
	}
	granted, err := f.hostEntries(p)
	if err != nil {
		return nil, err
	}
	entries = append(entries, granted...)
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Name == b.Name }), nil
}

// ReadFile returns a copy of a file. A host file may be of any size: where that matters, Stat first.
func (f *FS) ReadFile(name string) ([]byte, error) {
	file, err := f.Open(name, ReadOnly, 0)
	if err != nil {
		return nil, err
	}
	defer closeQuietly(file)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.Size)
	n, err := file.ReadAt(data, 0)
	if err != nil && err != io.EOF {
		return nil, err
	}
	return data[:n], nil
}

// WriteFile replaces a file's bytes with a copy of data. perm is for a new file.
func (f *FS) WriteFile(name string, data []byte, perm fs.FileMode) error {
	file, err := f.Open(name, WriteOnly|Create|Truncate, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return err
}
