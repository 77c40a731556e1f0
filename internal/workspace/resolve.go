package workspace

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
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
	// parent is the staged folder that holds the name. It is nil on the host.
	parent *node
	// grant is set for a granted host path, whose node only describes it.
	grant *grant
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
	folderOnly := false
	for rest, links := name, 0; rest != ""; {
		part, after, slash := strings.Cut(rest, "/")
		if rest = strings.TrimLeft(after, "/"); part == "" {
			continue
		}
		last := rest == ""
		folderOnly = last && (slash || folderOnly)
		if part == "." || part == ".." {
			if part == ".." && len(trail) > 1 {
				trail = trail[:len(trail)-1]
			}
			continue
		}
		p, err := f.step(trail[len(trail)-1], part, want, name)
		switch {
		case err != nil:
			return place{}, err
		case p.node == nil && !last:
			return place{}, fail("ENOENT")
		case p.node != nil && p.node.isLink() && (follow || !last || folderOnly):
			if links++; links > maxLinks {
				return place{}, fail("ELOOP")
			}
			if path.IsAbs(p.node.target) {
				trail = trail[:1]
			}
			if last {
				rest = p.node.target
			} else if rest = p.node.target + "/" + rest; len(rest) > 2*maxPath {
				return place{}, fail("ENAMETOOLONG")
			}
		case p.node != nil && !p.node.mode.IsDir() && (!last || folderOnly):
			return place{}, fail("ENOTDIR")
		default:
			trail = append(trail, p)
		}
	}
	p := trail[len(trail)-1]
	p.folderOnly = folderOnly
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
	if f.life != nil && f.life.Err() != nil {
		return p, context.Cause(f.life)
	}
	w := f.w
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
		onHost := place{path: p.path}
		err := w.lookOnHost(&onHost, g)
		// A wide grant shows the host's /tmp through the guest's own, but new files stay private.
		if own && onHost.node == nil && !w.leadsToGrant(p.path) && !w.grantsWriteOf(dir.path) {
			return p, nil
		}
		return onHost, err
	}
	switch {
	case w.leadsToGrant(p.path):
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

// mayEdit reports whether a staged name may be made or removed.
func mayEdit(p place) error {
	switch {
	case p.node != nil && p.node.fixed && p.staged():
		return fail("EBUSY")
	case !p.staged() || p.parent.sealed:
		return notGranted(writing, p.path)
	case p.parent.readOnly():
		return fail("EROFS")
	}
	return nil
}
