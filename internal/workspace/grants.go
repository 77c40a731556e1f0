package workspace

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/job"
)

// grant is a host path that the guest may use: FilesDir, or an entry of Permissions.Read or Write.
type grant struct {
	hostFolder
	guestPath string
	access    access
	// alias marks the same grant under its real path, by which absolute links name it.
	alias    bool
	resolved bool
}

func parseGrants(read, write []string) ([]*grant, error) {
	var grants []*grant
	for kind, list := range [][]string{reading: read, writing: write} {
		for _, name := range list {
			switch name = strings.TrimSpace(name); name {
			case "", job.None:
				continue
			case job.All:
				name = string(filepath.Separator)
			}
			absolute, err := filepath.Abs(name)
			if err != nil || strings.ContainsRune(name, 0) {
				return nil, job.Errorf(job.CodeInvalidInput, "%q in %s is not a path", name, access(kind).option())
			}
			grants = append(grants, &grant{
				hostFolder: hostFolder{path: absolute}, guestPath: guestForm(absolute), access: access(kind),
			})
		}
	}
	return grants, nil
}

func (w *Workspace) resolveGrants() {
	for _, g := range w.grants {
		if !g.resolved && g.realPath() != g.path {
			w.grants = append(w.grants, &grant{
				hostFolder: hostFolder{path: g.real, real: g.real}, guestPath: guestForm(g.real),
				access: g.access, alias: true, resolved: true,
			})
		}
		g.resolved = true
	}
}

func (w *Workspace) inFilesDir(guestPath string) bool {
	return w.filesDir != nil && within(guestPath, FilesPath)
}

func (w *Workspace) rights(guestPath string) (read, write bool) {
	if w.inFilesDir(guestPath) {
		return true, true
	}
	if w.inProject(guestPath) {
		return true, w.mayWriteProject(guestPath)
	}
	for _, g := range w.grants {
		if within(guestPath, g.guestPath) {
			read, write = read || g.access == reading, write || g.access == writing
		}
	}
	return read, write
}

// grantFor returns the widest grant that covers a path, so that neighbours share one root.
func (w *Workspace) grantFor(guestPath string) *grant {
	var widest *grant
	for _, g := range w.grants {
		if within(guestPath, g.guestPath) && (widest == nil || len(g.guestPath) < len(widest.guestPath)) {
			widest = g
		}
	}
	return widest
}

// leadsToGrant reports a granted path, or a folder above one.
func (w *Workspace) leadsToGrant(guestPath string) bool {
	return slices.ContainsFunc(w.grants, func(g *grant) bool { return within(g.guestPath, guestPath) })
}

func (w *Workspace) grantsWriteOf(guestPath string) bool {
	return slices.ContainsFunc(w.grants, func(g *grant) bool { return g.access == writing && g.guestPath == guestPath })
}

func (g *grant) relative(guestPath string) string {
	return path.Clean("./" + guestPath[len(g.guestPath):])
}

// lookOnHost returns the place at a path that a grant covers.
func (f *FS) lookOnHost(dir place, guestPath string, g *grant) (place, error) {
	f.recoverOnce(g)
	p := place{path: guestPath, grant: g, hostParent: dir.node}
	name := g.relative(guestPath)
	n, info, err := g.describe(name)
	if f.w.secrets.covers(g.hostPath(name), info) {
		return place{path: guestPath}, neverGranted(guestPath)
	}
	if err == nil {
		p.node = n
	}
	return p, unlessAbsent(err)
}

// holdsSecrets reports a host path that is, or would be, a folder above a hidden one.
func (f *FS) holdsSecrets(p place) bool {
	return len(f.w.secrets.beneath(p.grant.hostPath(p.grant.relative(p.path)))) > 0
}

// checkRelink reports whether a host file may be renamed or linked. Both names must be under one grant.
func (f *FS) checkRelink(from, to place) error {
	for _, p := range []place{from, to} {
		if p.node == nil && p.grant == nil || p.staged() {
			continue
		}
		if _, write := f.w.rights(p.path); !write || p.grant == nil {
			return notGranted(writing, p.path)
		}
		if f.holdsSecrets(p) {
			return neverGranted(p.path)
		}
	}
	if from.grant != to.grant {
		return fail("EXDEV")
	}
	// A new name must not make readable what was not.
	if readable, _ := f.w.rights(from.path); !readable && slices.ContainsFunc(f.w.grants, func(g *grant) bool {
		return g.access == reading && (within(to.path, g.guestPath) || within(g.guestPath, to.path))
	}) {
		return notGranted(reading, from.path)
	}
	return nil
}

// hostEntries lists what the host adds to a folder.
func (f *FS) hostEntries(p place) ([]Entry, error) {
	var entries []Entry
	if read, _ := f.w.rights(p.path); read && (p.grant != nil || !isPrivate(p.path)) {
		g := cmp.Or(p.grant, f.w.grantFor(p.path))
		name := g.relative(p.path)
		found, err := g.entries(f.life, name, 0)
		if err != nil && !p.staged() && (p.path != FilesPath || !hasCode(err, "ENOENT")) {
			return nil, err
		}
		hidden := f.w.secrets.beneath(g.hostPath(name))
		entries = slices.DeleteFunc(found, func(e Entry) bool {
			return g == f.w.project && isLeftOut(e.Name) ||
				len(hidden) > 0 && f.w.secrets.covers(g.hostPath(join(name, e.Name)), nil)
		})
		if slices.ContainsFunc(entries, func(e Entry) bool { return !f.w.ownNames[hostName{p.node.id, e.Name}] }) {
			f.noteUserRead(p.path)
		}
	} else if !p.staged() {
		return nil, notGranted(reading, p.path)
	}
	for _, g := range f.w.grants {
		if g.guestPath != p.path && within(g.guestPath, p.path) {
			name, _, _ := strings.Cut(strings.TrimPrefix(g.guestPath[len(p.path):], "/"), "/")
			if child, err := f.step(p, name, reading, ""); err == nil && child.node != nil {
				entries = append(entries, Entry{name, child.node.mode & fs.ModeType})
			}
		}
	}
	return entries, nil
}
