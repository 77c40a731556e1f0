package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/job"
)

// This file has the changes to names on the host. The callers in edit.go have resolved the paths and
// made the checks that private files need too.

// recoverOnce reverts what a killed process left unfinished in a folder, before the view first looks at it.
func (f *FS) recoverOnce(g *grant) {
	if f.recovered[g] {
		return
	}
	if f.recovered == nil {
		f.recovered = map[*grant]bool{}
	}
	f.recovered[g] = true
	if g == f.w.filesDir {
		f.w.config.Undo.Recover(f.life, g.realPath())
	} else if root, _, err := g.locate("."); err == nil && g.access == writing {
		f.w.config.Undo.Recover(f.life, root.Name())
	}
}

// journalFor returns the journal through which a host place is changed, and the place's name in it.
func (f *FS) journalFor(p place) (*journal.Journal, string, error) {
	g := p.grant
	if _, write := f.w.rights(p.path); !write {
		return nil, "", notGranted(writing, p.path)
	}
	if f.reverted {
		return nil, "", fail("EROFS")
	}
	if g != f.w.filesDir {
		if err := f.pin(); err != nil {
			return nil, "", err
		}
	}
	root, name, err := g.locate(g.relative(p.path))
	if err == nil && g == f.w.filesDir && g.prefix != "." {
		if err = fromHost(os.MkdirAll(g.path, 0o755)); err == nil {
			g.close()
			root, name, err = g.locate(g.relative(p.path))
		}
	}
	if err != nil {
		return nil, "", err
	}
	j := f.journals[root.Name()]
	if j == nil {
		j = f.w.config.Undo.Begin(root, root.Name(), func() error { return f.beforeLoss(g) })
		if err := f.addJournal(root.Name(), j); err != nil {
			return nil, "", fromHost(err)
		}
	}
	return j, filepath.ToSlash(name), nil
}

func (f *FS) addJournal(folder string, j *journal.Journal) error {
	if f.journals == nil {
		f.journals = map[string]*journal.Journal{}
	}
	// Between two calls there is no job that a crash would leave unfinished.
	if f.journals[folder] = j; len(f.journals) == 1 && f.w.held != f {
		return nil
	}
	for _, each := range f.journals {
		if err := each.KeepAfterCrash(f.life); err != nil {
			return err
		}
	}
	return nil
}

func (f *FS) pin() error {
	if f.beforeHostWrite == nil {
		return nil
	}
	return f.beforeHostWrite()
}

// beforeLoss is called before a change that cannot be reverted.
func (f *FS) beforeLoss(g *grant) error {
	if f.discardFiles && g == f.w.filesDir {
		return job.Errorf(job.CodeLimit,
			"ENOSPC: this job's changes to ./files are discarded, "+
				"and the undo store cannot hold what this one replaces")
	}
	return f.pin()
}

// changeHost runs one operation of the journal on a host place.
func (f *FS) changeHost(p place, operation func(j *journal.Journal, name string) error) error {
	j, name, err := f.journalFor(p)
	if err != nil {
		return err
	}
	return fromHost(operation(j, name))
}

// createOnHost runs an operation that creates a folder or a link.
func (f *FS) createOnHost(p place, operation func(j *journal.Journal, name string) error) error {
	if err := cmp.Or(f.mayEdit(p), f.checkDepth(p.path), f.room(usage{files: 1})); err != nil {
		return err
	}
	if err := f.changeHost(p, operation); err != nil {
		return err
	}
	if n, _, err := p.grant.describe(p.grant.relative(p.path)); err == nil {
		f.noteCreated(f.withParent(p), n)
	}
	return nil
}

// withParent describes the folder of a place anew if it was FilesDir, and that did not exist yet.
func (f *FS) withParent(p place) place {
	if p.grant == f.w.filesDir && !p.hostParent.isOnHost() {
		if n, _, err := p.grant.describe("."); err == nil {
			p.hostParent = n
		}
	}
	return p
}

func (f *FS) mkdirOnHost(p place, perm fs.FileMode) error {
	return f.createOnHost(p, func(j *journal.Journal, name string) error {
		if p.path == p.grant.guestPath {
			// The granted folder itself is missing, and so may be those above it.
			if err := p.grant.root.MkdirAll(path.Dir(name), 0o755); err != nil {
				return err
			}
		}
		return j.Mkdir(f.life, name, perm)
	})
}

// recreateWithdrawn handles a missing folder on the way to a write. Another job may have created it, and
// then been reverted so that it can run again in Docker. This job may have counted on that folder.
func (f *FS) recreateWithdrawn(dir, missing place) (place, error) {
	g := missing.grant
	if g == nil || g != f.w.filesDir || !f.w.config.Undo.WasWithdrawn(g.realPath(), g.relative(missing.path), f.began) {
		return missing, nil
	}
	if err := f.mkdirOnHost(missing, 0o755); err != nil && !hasCode(err, "EEXIST") {
		return missing, err
	}
	return f.lookInFilesDir(dir, missing.path)
}

func (f *FS) symlinkOnHost(target string, p place, isUsers bool) (err error) {
	if !isUsers {
		if target, err = f.hostTarget(target, p.path); err != nil {
			return err
		}
	}
	if f.holdsSecrets(p) {
		return neverGranted(p.path)
	}
	return f.createOnHost(p, func(j *journal.Journal, name string) error { return j.Symlink(f.life, target, name) })
}

// relinkOnHost runs an operation that takes the old and the new name of a file.
func (f *FS) relinkOnHost(from, to place, operation func(j *journal.Journal, from, to string) error) error {
	if err := f.checkRelink(from, to); err != nil {
		return err
	}
	if err := cmp.Or(f.mayEdit(to), f.checkDepth(to.path)); err != nil {
		return err
	}
	f.noteRenaming(from, to)
	return f.changeHost(to, func(j *journal.Journal, name string) error {
		_, source, err := from.grant.locate(from.grant.relative(from.path))
		if err != nil {
			return err
		}
		return operation(j, filepath.ToSlash(source), name)
	})
}

func (f *FS) linkOnHost(from, to place) error {
	err := f.relinkOnHost(from, to, func(j *journal.Journal, from, to string) error {
		if err := f.room(usage{files: 1}); err != nil {
			return err
		}
		return j.Link(f.life, from, to)
	})
	if err != nil {
		return err
	}
	file := f.w.ownFiles[from.node.id]
	file.cost.files++
	f.setOwnFile(from.node.id, file)
	f.setOwnName(to, true)
	if to.grant == f.w.filesDir {
		f.trace.created(to.grant.relative(to.path), from.node)
	}
	return nil
}

func (f *FS) removeOnHost(p place) error {
	if err := f.mayEdit(p); err != nil {
		return err
	}
	err := f.changeHost(p, func(j *journal.Journal, name string) error { return j.Remove(f.life, name) })
	if err == nil {
		f.noteRemoved(p)
	}
	return err
}

func (f *FS) renameOnHost(from, to place) error {
	isOneFile := to.node != nil && to.node.id == from.node.id
	err := f.relinkOnHost(from, to, func(j *journal.Journal, source, target string) error {
		if err := f.mayMove(from, to); err != nil {
			return err
		}
		return j.Rename(f.life, source, target)
	})
	if err != nil {
		return err
	}
	if to.node != nil && !isOneFile {
		f.noteRemoved(to)
	}
	f.setOwnName(from, false)
	f.setOwnName(to, true)
	if g := to.grant; g == f.w.filesDir {
		f.trace.renamed(g.relative(from.path), g.relative(to.path), from.node)
	}
	return nil
}

func (f *FS) chmodOnHost(p place, perm fs.FileMode) error {
	if f.holdsSecrets(p) {
		return neverGranted(p.path)
	}
	return f.changeHost(p, func(j *journal.Journal, name string) error { return j.Chmod(f.life, name, perm) })
}

func (f *FS) chtimesOnHost(p place, accessed, modified time.Time) error {
	isOwn := !f.isUserData(p.node)
	err := f.changeHost(p, func(j *journal.Journal, name string) error {
		return j.Chtimes(f.life, name, accessed, modified)
	})
	if err != nil || !isOwn {
		return err
	}
	if n, _, err := p.grant.describe(p.grant.relative(p.path)); err == nil && n.id == p.node.id &&
		n.size == p.node.size {
		file := f.w.ownFiles[n.id]
		file.content = n.version()
		f.setOwnFile(n.id, file)
	}
	return nil
}
