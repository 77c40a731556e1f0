package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"path"

	"github.com/jsandbox/jsandbox/internal/journal"
)

// A script sees its private folders and ./files as one file system, so it may rename between them. Such a
// rename is carried out as mv does it: copy under a temporary name, rename that into place, and only then
// delete the source.

// mover copies one tree between the private folders and FilesDir.
type mover struct {
	*FS
	// sources lists the tree, each folder before what it holds.
	sources []place
	// copied maps each file's number to its first name in the copy, relative to the top.
	copied map[uint64]string
}

func (f *FS) moveAcross(from, to place) error {
	if err := cmp.Or(f.mayMove(from, to), f.mayReplace(to)); err != nil {
		return err
	}
	for _, p := range []place{from, to} {
		if p.grant != nil && f.holdsSecrets(p) {
			return neverGranted(p.path)
		}
	}
	life := f.life
	f.moving, f.unguarded = true, f.unguarded+1
	defer func() { f.life, f.moving, f.beingMoved, f.unguarded = life, false, usage{}, f.unguarded-1 }()
	m := &mover{FS: f, copied: map[uint64]string{}}
	if err := m.survey(from, to.path, &usage{}); err != nil {
		return err
	}
	unfinished := join(path.Dir(to.path), ".jsandbox-"+rand.Text()+".unfinished")
	err := m.copyAll(unfinished)
	if err == nil {
		err = f.rename(unfinished, to.path)
	}
	// What is left must not stop half way. The limits bound its size.
	f.life = context.WithoutCancel(life)
	if err != nil {
		_ = f.removeAll(unfinished) // The first error is the one that matters.
		return err
	}
	if err := m.redirectOpenFiles(to.path); err != nil {
		return err
	}
	return f.removeAll(from.path)
}

// survey lists the tree, and fails before anything is copied if some of it cannot move.
func (m *mover) survey(p place, target string, needed *usage) error {
	n := p.node
	m.sources = append(m.sources, p)
	m.beingMoved = m.beingMoved.plus(n.cost).plus(m.w.ownFiles[n.id].cost)
	if needed.files++; n.mode.IsRegular() {
		needed.bytes += n.size
	}
	if err := cmp.Or(m.room(*needed), m.checkDepth(target)); err != nil {
		return err
	}
	switch {
	case n.isLink() && p.staged() && !n.userData:
		_, err := m.hostTarget(n.target, target)
		return err
	case n.isLink() || n.mode.IsRegular():
		return nil
	case !n.mode.IsDir():
		return fail("EPERM")
	}
	entries, err := m.readDir(p)
	if err != nil {
		return err
	}
	for _, e := range entries {
		child, err := m.step(p, e.Name, writing, p.path)
		if err == nil && child.node != nil {
			err = m.survey(child, join(target, e.Name), needed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mover) relative(source place) string { return source.path[len(m.sources[0].path):] }

func (m *mover) copyAll(top string) error {
	for _, source := range m.sources {
		if err := m.copyOne(source, top); err != nil {
			return err
		}
	}
	// Folders get their modes and times last, since filling them needs the one and changes the other.
	for i := range m.sources {
		if err := m.copyAttributes(m.sources[len(m.sources)-1-i], top); err != nil {
			return err
		}
	}
	return nil
}

func (m *mover) copyOne(source place, top string) error {
	n, name := source.node, top+m.relative(source)
	if first, seen := m.copied[n.ino]; seen {
		return m.link(top+first, name)
	}
	m.copied[n.ino] = m.relative(source)
	switch {
	case n.mode.IsDir():
		return m.mkdir(name, 0o700)
	case n.isLink() && m.isUserData(n):
		return m.symlink(n.target, name, true)
	case n.isLink():
		return m.symlink(m.targetOf(source), name, false)
	}
	in, err := m.openFile(source.path, ReadOnly|NoFollow, 0)
	if err != nil {
		return err
	}
	defer func() { _ = in.close() }()
	out, err := m.openFile(name, WriteOnly|Create|Exclusive, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(m.copyBytes(unlocked{out}, unlocked{in}, n.size), out.close())
}

// copyAttributes also marks what came from the user, so that reading it still counts as reading theirs.
func (m *mover) copyAttributes(source place, top string) error {
	n := source.node
	p, err := m.existing(top+m.relative(source), false, writing)
	if err == nil && !n.isLink() {
		err = m.chmod(p, n.mode)
	}
	if err == nil {
		err = m.chtimes(p, n.accessed, n.modified)
	}
	if err != nil {
		return err
	}
	userData := !n.mode.IsDir() && m.isUserData(n)
	if p.staged() {
		p.node.userData = userData
		p.node.userName = !m.w.ownNames[hostName{source.hostParent.id, source.name()}]
		return nil
	}
	if file := m.w.ownFiles[p.node.id]; userData {
		file.content = journal.Version{}
		m.setOwnFile(p.node.id, file)
	}
	m.setOwnName(p, !n.userName)
	return nil
}

// redirectOpenFiles points the open files of the tree at their copies, so that later writes are not lost.
func (m *mover) redirectOpenFiles(top string) error {
	var moved []*File
	for file := range m.open {
		if _, ok := m.copied[file.place.node.ino]; ok && file.place.node.mode.IsRegular() {
			moved = append(moved, file)
		}
	}
	for _, file := range moved {
		flag := file.flag &^ (Create | Exclusive | Truncate)
		again, err := m.openFile(top+m.copied[file.place.node.ino], flag, 0)
		if err != nil {
			return err
		}
		again.offset = file.offset
		*file, *again = *again, *file
		_ = again.close() // What it wrote has been copied.
	}
	return nil
}

// unlocked reads and writes a File for a caller that holds the workspace's lock.
type unlocked struct{ *File }

func (u unlocked) ReadAt(p []byte, offset int64) (int, error) { return u.readAt(p, offset) }
func (u unlocked) Write(p []byte) (int, error)                { return u.write(p) }
