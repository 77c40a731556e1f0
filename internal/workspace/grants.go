package workspace

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/job"
)

// grant is one entry of --allow-read or --allow-write.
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
				return nil, job.Errorf(job.CodeInvalidInput, "%q in --allow-read or --allow-write is not a path", name)
			}
			grants = append(grants, &grant{hostFolder: hostFolder{path: absolute}, guestPath: guestForm(absolute), access: access(kind)})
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

func (w *Workspace) rights(guestPath string) (read, write bool) {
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

// lookOnHost fills in a place from the grant that covers it.
func (w *Workspace) lookOnHost(p *place, g *grant) error {
	name := g.relative(p.path)
	info, err := g.lstat(name)
	if w.secrets.covers(g.hostPath(name), info) {
		return neverGranted(p.path)
	}
	p.grant = g
	if err != nil {
		return unlessAbsent(err)
	}
	if p.node = hostNode(p.path, info); p.node.isLink() {
		p.node.target, err = g.readlink(name)
	}
	return err
}

// mayChangeHost checks the grant and pins the job, before a change to the host.
func (f *FS) mayChangeHost(p place) error {
	if _, write := f.w.rights(p.path); !write {
		return notGranted(writing, p.path)
	}
	if f.beforeHostWrite != nil {
		return f.beforeHostWrite()
	}
	return nil
}

// changeHost runs an operation that makes the given number of files.
func (f *FS) changeHost(p place, files int, operation func(root *os.Root, name string) error) error {
	if err := f.mayChangeHost(p); err != nil {
		return err
	}
	if err := f.room(usage{files: files}); err != nil {
		return err
	}
	if err := p.grant.do(p.grant.relative(p.path), operation); err != nil {
		return err
	}
	return f.chargeHost(usage{files: files})
}

// holdsSecrets reports a granted path that is, or would be, a folder above a hidden one.
func (f *FS) holdsSecrets(p place) bool {
	return len(f.w.secrets.beneath(p.grant.hostPath(p.grant.relative(p.path)))) > 0
}

// relinkOnHost renames or hard-links within one grant.
func (f *FS) relinkOnHost(from, to place, files int, operation func(root *os.Root, from, to string) error) error {
	for _, p := range []place{from, to} {
		if p.node == nil && p.grant == nil || p.staged() {
			continue
		}
		if _, write := f.w.rights(p.path); !write {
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
	_, source, err := from.grant.locate(from.grant.relative(from.path))
	if err != nil {
		return err
	}
	return f.changeHost(to, files, func(root *os.Root, name string) error { return operation(root, source, name) })
}

// staysInside reports a link target that only descends, and so cannot lead out of any folder
// that holds the link, wherever it is moved. No other link is ever made on the host.
func staysInside(target string) bool {
	return !path.IsAbs(target) && !strings.ContainsAny(target, `\:`) && !slices.Contains(strings.Split(target, "/"), "..")
}

// hostEntries lists what the grants add to a folder.
func (f *FS) hostEntries(p place) ([]Entry, error) {
	var entries []Entry
	if read, _ := f.w.rights(p.path); read && !isPrivate(p.path) {
		g := f.w.grantFor(p.path)
		found, err := g.entries(g.relative(p.path))
		if err != nil && !p.staged() {
			return nil, err
		}
		for _, e := range found {
			if !f.w.secrets.covers(g.hostPath(g.relative(join(p.path, e.Name()))), nil) {
				entries = append(entries, Entry{e.Name(), e.Type()})
			}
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
