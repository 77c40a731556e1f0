// Package workspace is the guest's file system, shared by both backends.
//
// A [Workspace] holds the files of one job or session. Each attempt at a run works through its own view
// of it, an [FS]. A guest path leads to one of three kinds of place:
//
//   - Private files: /tmp, HOME and the working folder. They form a tree in memory, and large contents
//     spill to one temporary file. They are staged: a view copies a node when it first meets it and
//     changes only its copy. Commit merges the copies into the workspace, and Discard forgets them.
//   - Host files: FilesDir, which the guest sees as ./files, and the granted paths. Nothing of them is
//     staged or cached. Each operation acts on the host at once, through package journal, which keeps
//     what it overwrites. Discard reverts the journal, and Commit leaves it in the undo store.
//   - Packages: the read-only node_modules, served from the package store.
//
// Every path, and every link wherever it lies, is resolved here in the guest's own path space, so the
// host is never asked to follow a link. [os.Root] is the second line of defence.
package workspace

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/job"
)

// The fixed places of the guest's world.
const (
	Dir             = "/workspace"
	ScriptPath      = Dir + "/index.js" // unless the session has a file of that name: see [FS.ScriptPath]
	PackageJSONPath = Dir + "/package.json"
	FilesPath       = Dir + "/files"
	ModulesPath     = Dir + "/node_modules"
	TempDir         = "/tmp"
	HomeDir         = "/home/sandbox"
)

// Config describes a workspace. The zero value is private and empty, with the default limits.
type Config struct {
	// FilesDir is the host folder behind ./files. If it is missing, the first change creates it.
	FilesDir string
	// ScriptFile is the host file that the script was read from, if any. See project.go.
	ScriptFile string
	// Undo keeps the journals of changes to the host. Without it no such change can be reverted.
	Undo *journal.Store
	// Limits gives Disk and Files.
	Limits job.Limits
	// Read and Write are the lists of job.Permissions.
	Read, Write []string
	// Hidden are host paths that stay out of reach whatever is granted.
	Hidden []string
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
	// Close is called when the workspace closes.
	Close()
}

// Workspace is the files of one job or session. It is safe for concurrent use. Its creator closes it.
type Workspace struct {
	config Config

	// mu also guards every FS and File of the workspace.
	mu   sync.Mutex
	root *node
	used usage
	// ownFiles and ownNames say what the job or session has put on the host. See ownership.go.
	ownFiles map[journal.FileID]ownFile
	ownNames map[hostName]bool
	// script is where the latest run's script was placed.
	script   string
	store    store
	filesDir *grant
	project  *grant
	grants   []*grant
	secrets  secrets
	views    map[*FS]struct{}
	// held is the view that is open between two calls. See hold.go.
	held    *FS
	lastIno uint64
	closed  bool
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
		w.filesDir = &grant{hostFolder: hostFolder{path: dir}, guestPath: FilesPath, access: writing}
	}
	var err error
	if w.grants, err = parseGrants(config.Read, config.Write); err != nil {
		return nil, err
	}

	if w.project = newProject(config.ScriptFile); w.filesDir != nil || w.project != nil || len(w.grants) > 0 {
		w.secrets.given = slices.Concat(config.Hidden, config.Undo.Dirs())
		w.ownFiles, w.ownNames = map[journal.FileID]ownFile{}, map[hostName]bool{}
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
	// Script and PackageJSON are placed as index.js and package.json, unless they are empty. They never
	// replace a file that the session wrote itself.
	Script, PackageJSON string
	// Module says that Script is an ES module.
	Module bool
	// Files are placed in the working folder. They are never modified.
	Files map[string][]byte
	// Packages, if not nil, is the read-only node_modules.
	Packages *deps.Tree
	// DiscardFiles makes Commit report nothing, and revert the changes to FilesDir.
	DiscardFiles bool
	// BeforeHostWrite is called before each change to a granted path, and before a change to FilesDir that
	// cannot be reverted. It may refuse the change, and must not call back into the workspace.
	BeforeHostWrite func() error
	// BeforeUserRead is called before the view hands over any content, link target or listed name that
	// came from FilesDir or a granted path, unless this job or session wrote it. It may be called many
	// times, and must not call back into the workspace.
	BeforeUserRead func(guestPath string)
}

// Begin returns a view, which the caller must Commit or Discard. Its errors are *job.Error.
func (w *Workspace) Begin(run Run) (*FS, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, job.Errorf(job.CodeNotFound, "the workspace is closed")
	}
	f := w.resume()
	if f == nil {
		f = &FS{
			w: w, life: context.Background(),
			copies: map[*node]*node{}, found: map[string]*node{}, holders: map[*node]struct{}{},
			open: map[*File]struct{}{},
		}
		f.ownFiles.current, f.ownNames.current = w.ownFiles, w.ownNames
		w.views[f] = struct{}{}
		f.root = f.copyOf(w.root)
		f.working, _ = f.child(f.root, "/", "workspace")
	}
	f.began, f.discardFiles = time.Now(), run.DiscardFiles
	f.beforeHostWrite, f.beforeUserRead = run.BeforeHostWrite, run.BeforeUserRead
	f.mount(run.Packages)
	f.linkProject()
	f.provideProgram(run)
	for name, data := range run.Files {
		if err := f.provideInput(name, data); err != nil {
			f.discard()
			return nil, job.Errorf(job.CodeInvalidInput, "the input file %q cannot be placed: %v", name, err).
				WithHint("Name input files by relative paths such as data/input.csv, other than index.js. " +
					"With a files folder, they cannot lie in ./files.")
		}
	}
	return f, nil
}

// Close drops all that is held, the views that are still open included.
func (w *Workspace) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.resume() // What processes have written since the last call is kept.
	for f := range w.views {
		f.holds = 0
		f.discard()
	}
	w.closed, w.root = true, nil
	w.store.close()
	if w.config.Memory != nil {
		w.config.Memory.Close()
	}
}

// closeRoots closes the host folders. The next run opens them again, in case one has been replaced.
func (w *Workspace) closeRoots() {
	if w.filesDir != nil {
		w.filesDir.close()
	}
	if w.project != nil {
		w.project.close()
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
	// Project marks the folder beside the script. It hides files by their names, so it can only be served.
	Project bool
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
	if w.project != nil {
		add(Mount{HostPath: w.project.realPath(), GuestPath: ProjectPath, Read: true, Project: true})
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
