// Package workspace is the guest's file system, shared by both backends.
//
// A [Workspace] holds what a job or session has committed. Each attempt works on its own [FS]: a
// tree in memory that is filled lazily from the committed files, the host's FilesDir and the
// installed packages, and whose changes reach nobody until Commit. Only granted host paths are
// written directly. Every path, and every link wherever it lies, is resolved here in the guest's
// own path space, so the host is never asked to follow a link.
package workspace

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/job"
)

// The fixed places of the guest's world.
const (
	Dir             = "/workspace"
	ScriptPath      = Dir + "/index.js"
	PackageJSONPath = Dir + "/package.json"
	FilesPath       = Dir + "/files"
	ModulesPath     = Dir + "/node_modules"
	TempDir         = "/tmp"
	HomeDir         = "/home/sandbox"
)

// Config describes a workspace. The zero value is private and empty, with the default limits.
type Config struct {
	// FilesDir is the host folder behind ./files. If it is missing, the first save makes it.
	FilesDir string
	// Limits gives Disk and Files.
	Limits job.Limits
	// Read and Write are the lists of job.Permissions.
	Read, Write []string
	// Hidden are host paths that stay out of reach whatever is granted.
	Hidden []string
	// BeforeHostWrite is called before each change to a granted path, and may refuse it. It must
	// not call back into the workspace.
	BeforeHostWrite func() error
	// Memory is charged for the file contents that are held in memory. When it refuses, they go to a
	// temporary file instead. Nil means no budget.
	Memory Memory
}

// Memory is a job's or a session's account in the memory budget.
type Memory interface {
	// Grow reports whether the workspace may hold this many more bytes.
	Grow(bytes int64) bool
	// Shrink gives bytes back.
	Shrink(bytes int64)
}

// Workspace is the files of one job or session. It is safe for concurrent use. Its maker closes it.
type Workspace struct {
	config Config

	// mu also guards every FS and File of the workspace.
	mu       sync.Mutex
	root     *node
	used     usage
	saved    map[string]int64 // sizes of what earlier runs put in FilesDir, by guest path
	store    store
	filesDir *hostFolder
	grants   []*grant
	secrets  secrets
	views    map[*FS]struct{}
	lastIno  uint64
	closed   bool
}

// New returns a workspace. It touches no disk. Its errors are *job.Error.
func New(config Config) (*Workspace, error) {
	config.Limits = config.Limits.Or(job.DefaultLimits())
	w := &Workspace{config: config, secrets: secrets{given: config.Hidden}, views: map[*FS]struct{}{}}
	w.store.budget = config.Memory
	if config.FilesDir != "" {
		dir, err := filepath.Abs(config.FilesDir)
		if err != nil {
			return nil, job.Errorf(job.CodeInvalidInput, "the files folder %q: %v", config.FilesDir, err)
		}
		w.filesDir = &hostFolder{path: dir}
	}
	var err error
	if w.grants, err = parseGrants(config.Read, config.Write); err != nil {
		return nil, err
	}

	now := time.Now()
	folder := func(perm fs.FileMode, children map[string]entry) entry {
		n := w.newNode(fs.ModeDir|perm, now)
		n.fixed, n.children = true, children
		return entry{node: n}
	}
	home := folder(0o755, map[string]entry{path.Base(HomeDir): folder(0o755, nil)})
	w.root = folder(0o755, map[string]entry{
		"workspace": folder(0o755, map[string]entry{"files": folder(0o755, nil)}),
		"tmp":       folder(0o777|fs.ModeSticky, nil),
		"home":      home,
	}).node
	w.root.sealed, home.node.sealed = true, true
	return w, nil
}

// Hide adds to Config.Hidden.
func (w *Workspace) Hide(paths []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range paths {
		if !slices.Contains(w.secrets.given, name) {
			w.secrets = secrets{given: append(slices.Clip(w.secrets.given), name)}
		}
	}
}

// Run is what one attempt adds to the workspace.
type Run struct {
	// Script and PackageJSON replace index.js and package.json, unless they are empty.
	Script, PackageJSON string
	// Files are placed in the working folder. They are never modified.
	Files map[string][]byte
	// Packages, if not nil, is the read-only node_modules.
	Packages *deps.Tree
	// BeforeHostWrite replaces that of the Config.
	BeforeHostWrite func() error
	// BeforeUserRead is called before the view hands over any content, link target or listed name that
	// came from FilesDir or a granted path, unless this job or session wrote it. It may be called many
	// times, and must not call back into the workspace.
	BeforeUserRead func(guestPath string)
}

// Begin returns a staged view, which the caller must Commit or Discard. Its errors are *job.Error.
func (w *Workspace) Begin(run Run) (*FS, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, job.Errorf(job.CodeNotFound, "the workspace is closed")
	}
	f := &FS{
		w: w, packages: run.Packages, beforeHostWrite: run.BeforeHostWrite, beforeUserRead: run.BeforeUserRead,
		copies: map[*node]*node{}, found: map[string]*node{}, holders: map[*node]struct{}{},
	}
	if f.beforeHostWrite == nil {
		f.beforeHostWrite = w.config.BeforeHostWrite
	}
	w.views[f] = struct{}{}
	f.root = f.copyOf(w.root)
	f.working, _ = f.child(f.root, "/", "workspace")
	if w.filesDir != nil {
		f.mount("files", &backing{kind: inFilesDir, path: "."})
	}
	if run.Packages != nil {
		f.mount("node_modules", &backing{kind: inPackages, path: "node_modules"})
	}
	if run.Script != "" {
		f.provide(f.working, ScriptPath, []byte(run.Script))
	}
	if run.PackageJSON != "" {
		f.provide(f.working, PackageJSONPath, []byte(run.PackageJSON))
	}
	for name, data := range run.Files {
		if err := f.provideInput(name, data); err != nil {
			f.end()
			return nil, job.Errorf(job.CodeInvalidInput, "the input file %q cannot be placed: %v", name, err).
				WithHint("Name input files by relative paths such as data/input.csv, other than index.js.")
		}
	}
	return f, nil
}

// Close drops all that is held, the views that are still open included.
func (w *Workspace) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for f := range w.views {
		f.end()
	}
	w.closed, w.root = true, nil
	w.store.close()
	if w.filesDir != nil {
		w.filesDir.close()
	}
	for _, g := range w.grants {
		g.close()
	}
}

// Mount is a host path that the guest may see.
type Mount struct {
	// HostPath has its links resolved. It need not exist.
	HostPath, GuestPath string
	Read, Write         bool
	// FilesDir marks the folder behind ./files.
	FilesDir bool
	// Hidden are the host paths beneath HostPath that must stay out of reach. They need not exist.
	Hidden []string
}

// Mounts lists FilesDir and the granted paths, but for those that are wholly hidden.
func (w *Workspace) Mounts() []Mount {
	w.mu.Lock()
	defer w.mu.Unlock()
	var mounts []Mount
	add := func(m Mount) {
		if !w.secrets.covers(m.HostPath, nil) {
			m.Hidden = w.secrets.beneath(m.HostPath)
			mounts = append(mounts, m)
		}
	}
	if w.filesDir != nil {
		add(Mount{HostPath: w.filesDir.realPath(), GuestPath: FilesPath, Read: true, Write: true, FilesDir: true})
	}
	for _, g := range w.grants {
		if !g.alias {
			read, write := w.rights(g.guestPath)
			add(Mount{HostPath: g.realPath(), GuestPath: g.guestPath, Read: read, Write: write})
		}
	}
	return mounts
}

func (w *Workspace) newNode(mode fs.FileMode, now time.Time) *node {
	w.lastIno++
	return &node{metadata: metadata{
		mode: mode, ino: w.lastIno, links: 1, accessed: now, modified: now, changed: now, born: now,
	}}
}
