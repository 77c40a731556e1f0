package workspace

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/fonts"
)

// Linux's limits.
const (
	maxPath  = 4095
	maxName  = 255
	maxLinks = 40
)

// place is where a path leads.
type place struct {
	path string // clean, and without links
	node *node  // nil if nothing is there
	// parent is the private folder that holds the name. It is nil on the host.
	parent *node
	// grant is set for a host path, whose node only describes it. So does hostParent its folder.
	grant      *grant
	hostParent *node
	// userLink is a link of the user's that was followed on the way here, if any.
	userLink string
	// folderOnly records a trailing slash.
	folderOnly bool
}

func (p place) name() string { return path.Base(p.path) }
func (p place) staged() bool { return p.parent != nil }

func checkPath(name string) error {
	switch {
	case name == "":
		return fail("ENOENT")
	case len(name) > maxPath:
		return fail("ENAMETOOLONG")
	case strings.IndexByte(name, 0) >= 0:
		return fail("EINVAL")
	}
	return nil
}

// resolve walks a path as Linux does. Only the last name may be missing. A relative path starts
// in the working folder.
func (f *FS) resolve(name string, follow bool, want access) (place, error) {
	if f.ended {
		return place{}, fail("EBADF")
	}
	if err := checkPath(name); err != nil {
		return place{}, err
	}
	if name[0] != '/' {
		name = join(Dir, name)
	}
	trail := make([]place, 1, 8)
	trail[0] = place{path: "/", node: f.root, parent: f.root}
	folderOnly, userLink := false, ""
	for rest, links := name, 0; rest != ""; {
		part, after, slash := strings.Cut(rest, "/")
		if rest = strings.TrimLeft(after, "/"); part == "" {
			continue
		}
		last := rest == ""
		folderOnly = last && (slash || folderOnly)
		if !f.permits(trail[len(trail)-1].node, 0o100) {
			return place{}, fail("EACCES")
		}
		if part == "." || part == ".." {
			if part == ".." && len(trail) > 1 {
				trail = trail[:len(trail)-1]
			}
			continue
		}
		p, err := f.step(trail[len(trail)-1], part, want, name)
		if err == nil && p.node == nil && !last && want == writing {
			p, err = f.recreateWithdrawn(trail[len(trail)-1], p)
		}
		switch {
		case err != nil:
			return place{}, err
		case p.node == nil && !last:
			return place{}, fail("ENOENT")
		case p.node != nil && p.node.isLink() && (follow || !last || folderOnly):
			if links++; links > maxLinks {
				return place{}, fail("ELOOP")
			}
			target, err := f.destination(p, want)
			if err != nil {
				return place{}, err
			}
			if f.isUserData(p.node) {
				userLink = p.path
			}
			if path.IsAbs(target) {
				trail = trail[:1]
			}
			if last {
				rest = target
			} else if rest = target + "/" + rest; len(rest) > 2*maxPath {
				return place{}, fail("ENAMETOOLONG")
			}
		case p.node != nil && !p.node.mode.IsDir() && (!last || folderOnly):
			return place{}, fail("ENOTDIR")
		default:
			trail = append(trail, p)
		}
	}
	p := trail[len(trail)-1]
	p.folderOnly, p.userLink = folderOnly, userLink
	return p, nil
}

// existing is resolve for a path that must be there.
func (f *FS) existing(name string, follow bool, want access) (place, error) {
	p, err := f.resolve(name, follow, want)
	if err == nil && p.node == nil {
		err = fail("ENOENT")
	}
	return p, err
}

// step looks up one name. The guest's own files come first, then what is granted. A refusal
// names the path that was asked for.
func (f *FS) step(dir place, name string, want access, asked string) (place, error) {
	p := place{path: join(dir.path, name)}
	if len(name) > maxName || len(p.path) > maxPath {
		return p, fail("ENAMETOOLONG")
	}
	if err := f.stopped(); err != nil {
		return p, err
	}
	w := f.w
	if w.inFilesDir(p.path) {
		return f.lookInFilesDir(dir, p.path)
	}
	if w.inProject(p.path) {
		return f.lookInProject(dir, p.path)
	}
	if dir.staged() {
		var err error
		p.parent = dir.node
		if p.node, err = f.child(dir.node, dir.path, name); p.node != nil || err != nil {
			return p, err
		}
	}
	own := dir.staged() && !dir.node.sealed
	if own && isPrivate(dir.path) && !w.leadsToGrant(p.path) {
		return p, nil
	}
	w.resolveGrants()
	if g := w.grantFor(p.path); g != nil {
		onHost, err := f.lookOnHost(dir, p.path, g)
		// A wide grant shows the host's /tmp through the guest's own, but new files stay private.
		if own && onHost.node == nil && !w.leadsToGrant(p.path) && !w.grantsWriteOf(dir.path) {
			return p, nil
		}
		return onHost, err
	}
	switch {
	case p.path == fonts.Dir:
		return place{path: p.path, node: f.fontFolder(), parent: f.root}, nil
	case w.leadsToGrant(p.path) || within(fonts.Dir, p.path):
		passage := &node{metadata: f.root.metadata}
		passage.ino, passage.mode = 1<<47+uint64(len(p.path)), fs.ModeDir|0o711
		return place{path: p.path, node: passage}, nil
	case own || dir.path == "/" && !isUsualFolder(name):
		return p, nil
	}
	return p, notGranted(want, path.Clean(asked))
}

// isPrivate reports the folders through which no wide grant shows the host.
func isPrivate(guestPath string) bool { return within(guestPath, Dir) || within(guestPath, HomeDir) }

// isUsualFolder reports a name that hosts have at their root. Asking for one is refused, with the
// remedy. Any other name is simply not there. The host is not consulted, so nothing leaks.
func isUsualFolder(name string) bool {
	return slices.Contains(UsualFolders(), name) || len(name) == 2 && name[1] == ':'
}

// UsualFolders lists the names that hosts have at their root.
func UsualFolders() []string {
	return []string{
		"app", "bin", "boot", "data", "dev", "etc", "lib", "lib64", "media", "mnt", "opt", "proc", "root", "run",
		"sbin", "snap", "srv", "sys", "usr", "var", "work", "workspaces",
		"Applications", "Library", "System", "Users", "Volumes", "private",
	}
}

// lookInFilesDir is lookOnHost for ./files, which exists for the guest before it does on the host.
func (f *FS) lookInFilesDir(dir place, guestPath string) (place, error) {
	p, err := f.lookOnHost(dir, guestPath, f.w.filesDir)
	if err == nil && guestPath == FilesPath {
		if p.node == nil {
			placeholder, _ := f.child(f.working, Dir, "files")
			p.node = &node{metadata: placeholder.metadata}
		}
		p.node.fixed = true
	}
	return p, err
}

// permits reports whether a file's mode gives its owner these rights. The guest is an ordinary user who
// owns every file. On the host the system decides, unless the server is root, whom it refuses nothing.
func (f *FS) permits(n *node, want fs.FileMode) bool {
	return n.mode&want == want || f.moving || n.isOnHost() && !serverIsRoot
}

// mayEdit reports whether a name may be created or removed.
func (f *FS) mayEdit(p place) error {
	switch {
	case p.node != nil && p.node.fixed && (p.staged() || p.grant != nil):
		return fail("EBUSY")
	case p.grant != nil:
		if _, write := f.w.rights(p.path); !write {
			return notGranted(writing, p.path)
		}
		if p.hostParent.isOnHost() && !f.permits(p.hostParent, 0o200) {
			return fail("EACCES")
		}
	case !p.staged() || p.parent.sealed:
		return notGranted(writing, p.path)
	case p.parent.readOnly():
		return fail("EROFS")
	case !f.permits(p.parent, 0o200):
		return fail("EACCES")
	}
	return nil
}
