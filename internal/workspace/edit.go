package workspace

import (
	"cmp"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/job"
)

// create makes a private node at a vacant place.
func (f *FS) create(p place, mode fs.FileMode) (*node, error) {
	if err := cmp.Or(f.mayEdit(p), f.checkDepth(p.path)); err != nil {
		return nil, err
	}
	n := f.w.newNode(mode, time.Now())
	if err := f.charge(n, 0, 1); err != nil {
		return nil, err
	}
	n.written = true
	setEntry(p, n)
	return n, nil
}

// maxSavedDepth bounds the time of a revert, and of saving the working folder, which no deadline can stop.
// The host opens every folder above a file, several times for each.
const maxSavedDepth = 64

func (f *FS) checkDepth(guestPath string) error {
	if f.w.filesDir != nil && within(guestPath, Dir) && strings.Count(guestPath[len(Dir):], "/") > maxSavedDepth {
		return job.Errorf(job.CodeLimit, "ENAMETOOLONG: files that are saved may lie at most %d folders deep",
			maxSavedDepth).WithHint("Nest folders less deeply, or keep them in /tmp.")
	}
	return nil
}

func setEntry(p place, n *node) {
	p.parent.touch()
	p.parent.put(p.name(), entry{node: n, edited: true, covers: p.parent.children[p.name()].covers})
}

// removeEntry leaves a marker only where it hides something, so that markers cannot pile up.
func removeEntry(p place) {
	setEntry(p, nil)
	if !p.parent.children[p.name()].covers {
		delete(p.parent.children, p.name())
	}
}

// vacant resolves a path at which nothing may be.
func (f *FS) vacant(name string) (place, error) {
	if trimmed := strings.TrimRight(name, "/"); trimmed != "" {
		name = trimmed
	}
	p, err := f.resolve(name, false, writing)
	if err == nil && p.node != nil {
		err = fail("EEXIST")
	}
	return p, err
}

// Mkdir makes a folder.
func (f *FS) Mkdir(name string, perm fs.FileMode) error {
	defer f.lock()()
	return f.mkdir(name, perm)
}

func (f *FS) mkdir(name string, perm fs.FileMode) error {
	p, err := f.vacant(name)
	if p.path == FilesPath && f.filesRemoved {
		f.filesRemoved = false
		return nil
	}
	if err != nil {
		return err
	}
	if p.grant != nil {
		return f.announce(f.mkdirOnHost(p, perm.Perm()), appeared, p)
	}
	_, err = f.create(p, fs.ModeDir|perm.Perm())
	return f.announce(err, appeared, p)
}

// MkdirAll makes a folder and those above it.
func (f *FS) MkdirAll(name string, perm fs.FileMode) error {
	_, err := f.MkdirAllFirst(name, perm)
	return err
}

// MkdirAllFirst is MkdirAll, and returns the start of name that is the first folder it made, if any.
func (f *FS) MkdirAllFirst(name string, perm fs.FileMode) (first string, err error) {
	err = f.Mkdir(name, perm)
	if end := strings.LastIndexByte(strings.TrimRight(name, "/"), '/'); hasCode(err, "ENOENT") && end > 0 {
		if first, err = f.MkdirAllFirst(name[:end], perm); err != nil {
			return "", err
		}
		err = f.Mkdir(name, perm)
	}
	if hasCode(err, "EEXIST") {
		if info, statErr := f.Stat(name); statErr != nil {
			return "", statErr
		} else if info.IsDir() {
			return first, nil
		}
	}
	if err == nil && first == "" {
		first = name
	}
	return first, err
}

// Symlink makes a link at name. On the host its target must pass [FS.CheckLink].
func (f *FS) Symlink(target, name string) error {
	defer f.lock()()
	return f.symlink(target, name, false)
}

// symlink takes any target if isUsers, which is for a link of the user's that is being moved.
func (f *FS) symlink(target, name string, isUsers bool) error {
	if err := checkPath(target); err != nil {
		return err
	}
	p, err := f.vacant(name)
	if err != nil {
		return err
	}
	if p.grant != nil {
		return f.announce(f.symlinkOnHost(target, p, isUsers), appeared, p)
	}
	n, err := f.create(p, fs.ModeSymlink|0o777)
	if err == nil {
		n.target, n.size = target, int64(len(target))
	}
	return f.announce(err, appeared, p)
}

// Link gives a file a second name. Between the host and the private folders it gives EXDEV.
func (f *FS) Link(existing, name string) error {
	defer f.lock()()
	return f.link(existing, name)
}

func (f *FS) link(existing, name string) error {
	from, err := f.existing(existing, false, reading)
	if err != nil {
		return err
	}
	to, err := f.vacant(name)
	n := from.node
	switch {
	case err != nil:
		return err
	case n.mode.IsDir():
		return fail("EPERM")
	case from.grant != nil || to.grant != nil:
		return f.announce(f.linkOnHost(from, to), appeared, to)
	case n.readOnly():
		return fail("EXDEV")
	}
	if err := cmp.Or(f.mayEdit(to), f.checkDepth(to.path)); err != nil {
		return err
	}
	if err := f.charge(n, n.size, n.links+1); err != nil {
		return err
	}
	n.links++
	n.changed, n.restamped, n.provided = time.Now(), true, false
	setEntry(to, n)
	return f.announce(nil, appeared, to)
}

// Remove deletes a file, a link or an empty folder.
func (f *FS) Remove(name string) error {
	defer f.lock()()
	return f.remove(name, true, true)
}

// Unlink deletes anything but a folder.
func (f *FS) Unlink(name string) error {
	defer f.lock()()
	return f.remove(name, true, false)
}

// Rmdir deletes an empty folder.
func (f *FS) Rmdir(name string) error {
	defer f.lock()()
	return f.remove(name, false, true)
}

func (f *FS) remove(name string, files, folders bool) error {
	p, err := f.existing(name, false, writing)
	switch {
	case err != nil:
		return err
	case (p.node.mode.IsDir() && !folders || !p.node.mode.IsDir() && !files) && f.inReadOnlyFolder(p):
		return fail("EACCES")
	case p.node.mode.IsDir() && !folders:
		return fail("EISDIR")
	case !p.node.mode.IsDir() && !files:
		return fail("ENOTDIR")
	case strings.HasSuffix(name, "/."):
		return fail("EINVAL")
	case p.path == FilesPath:
		f.filesRemoved = true
		return fail("EBUSY")
	case p.grant != nil:
		return f.announce(f.removeOnHost(p), vanished, p)
	}
	if err := f.mayReplace(p); err != nil {
		return err
	}
	removeEntry(p)
	f.unlink(p.node)
	return f.announce(nil, vanished, p)
}

// inReadOnlyFolder reports a name that its folder's mode protects. Linux says so before it looks at the type.
func (f *FS) inReadOnlyFolder(p place) bool {
	folder := cmp.Or(p.parent, p.hostParent)
	return folder != nil && folder.mode&0o200 == 0 && !f.moving
}

// mayReplace reports whether what is at a place, if anything, may go. The host checks for itself that a
// folder is empty.
func (f *FS) mayReplace(p place) error {
	if err := f.mayEdit(p); err != nil || p.node == nil || !p.node.mode.IsDir() || !p.staged() {
		return err
	}
	if err := f.list(p.node, p.path); err != nil {
		return err
	}
	for _, e := range p.node.children {
		if e.node != nil {
			return fail("ENOTEMPTY")
		}
	}
	return nil
}

// RemoveAll deletes a path and all beneath it. A missing path is no error. A fixed folder, such
// as ./files, is emptied and gives EBUSY.
func (f *FS) RemoveAll(name string) error {
	defer f.lock()()
	f.unguarded++ // The caller sees no name.
	defer func() { f.unguarded-- }()
	return f.removeAll(name)
}

func (f *FS) removeAll(name string) error {
	err := f.remove(name, true, false)
	if !hasCode(err, "EISDIR") {
		return unlessAbsent(err)
	}
	p, err := f.existing(name, false, writing)
	if err != nil {
		return err
	}
	entries, err := f.readDir(p)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := f.removeAll(join(name, e.Name)); err != nil && !hasCode(err, "EBUSY") {
			return err
		}
	}
	return f.remove(name, false, true)
}

// Rename moves a file or folder. Between a granted path and the workspace it gives EXDEV.
func (f *FS) Rename(oldName, newName string) error {
	defer f.lock()()
	return f.rename(oldName, newName)
}

func (f *FS) rename(oldName, newName string) error {
	// The checks are in Linux's order, which decides the error when several apply.
	from, err := f.resolve(oldName, false, writing)
	if err != nil {
		return err
	}
	to, err := f.resolve(newName, false, writing)
	if err != nil || from.node == nil {
		return cmp.Or(err, fail("ENOENT"))
	}
	isDir := from.node.mode.IsDir()
	switch {
	case from.node == to.node || from.path == to.path || areHardLinks(from, to):
		return nil
	case !isDir && to.node == nil && to.folderOnly:
		return fail("ENOTDIR")
	case within(to.path, from.path):
		return fail("EINVAL")
	case within(from.path, to.path):
		return fail("ENOTEMPTY")
	case to.node != nil && isDir != to.node.mode.IsDir() && (f.inReadOnlyFolder(from) || f.inReadOnlyFolder(to)):
		return fail("EACCES")
	case to.node != nil && isDir && !to.node.mode.IsDir():
		return fail("ENOTDIR")
	case to.node != nil && !isDir && to.node.mode.IsDir():
		return fail("EISDIR")
	case from.staged() && f.w.inFilesDir(to.path), to.staged() && f.w.inFilesDir(from.path):
		err = f.moveAcross(from, to)
	case from.grant != nil || to.grant != nil:
		err = f.renameOnHost(from, to)
	default:
		err = f.renamePrivate(from, to)
	}
	if err != nil {
		return err
	}
	for file := range f.open {
		if within(file.place.path, from.path) {
			file.place.path = to.path + file.place.path[len(from.path):]
		}
	}
	return f.announce(f.announce(nil, vanished, from), appeared, to)
}

func (f *FS) renamePrivate(from, to place) error {
	if err := cmp.Or(f.mayMove(from, to), f.mayReplace(to)); err != nil {
		return err
	}
	if err := f.loadTree(from.node, from.path, to.path); err != nil {
		return err
	}
	if to.node != nil {
		f.unlink(to.node)
	}
	removeEntry(from)
	setEntry(to, from.node)
	from.node.provided, from.node.userName, from.node.restamped = false, false, true
	return nil
}

// areHardLinks reports two names of one host file. With one link they are one name, in another case.
func areHardLinks(a, b place) bool {
	return a.node.isOnHost() && b.node != nil && a.node.id == b.node.id && a.node.links > 1 && !a.node.mode.IsDir()
}

// mayMove reports whether a name may leave its folder. As on Linux, a folder that gets another parent must
// be writable itself.
func (f *FS) mayMove(from, to place) error {
	err := f.mayEdit(from)
	if err == nil && from.node.mode.IsDir() && path.Dir(from.path) != path.Dir(to.path) &&
		!f.permits(from.node, 0o200) {
		return fail("EACCES")
	}
	return err
}

// loadTree loads all of a private tree that is about to move, and checks its new paths.
func (f *FS) loadTree(n *node, from, to string) error {
	if len(to) > maxPath {
		return fail("ENAMETOOLONG")
	}
	if err := cmp.Or(f.checkDepth(to), f.stopped()); err != nil || !n.mode.IsDir() {
		return err
	}
	if err := f.list(n, from); err != nil {
		return err
	}
	for name, e := range n.children {
		if e.node == nil {
			continue
		}
		if err := f.loadTree(e.node, join(from, name), join(to, name)); err != nil {
			return err
		}
	}
	return nil
}

// Chmod sets the permission bits.
func (f *FS) Chmod(name string, perm fs.FileMode) error {
	defer f.lock()()
	p, err := f.existing(name, true, writing)
	if err != nil {
		return err
	}
	return f.chmod(p, perm)
}

func (f *FS) chmod(p place, perm fs.FileMode) error {
	if p.grant != nil {
		return f.announce(f.chmodOnHost(p, perm.Perm()), attributesChanged, p)
	}
	err := restamp(p)
	if err == nil {
		p.node.mode = p.node.mode.Type() | perm.Perm()
	}
	return f.announce(err, attributesChanged, p)
}

// Chtimes sets the times of access and modification.
func (f *FS) Chtimes(name string, accessed, modified time.Time) error {
	return f.setTimes(name, true, accessed, modified)
}

// Lchtimes is Chtimes for a link itself.
func (f *FS) Lchtimes(name string, accessed, modified time.Time) error {
	return f.setTimes(name, false, accessed, modified)
}

func (f *FS) setTimes(name string, follow bool, accessed, modified time.Time) error {
	defer f.lock()()
	p, err := f.existing(name, follow, writing)
	if err != nil {
		return err
	}
	return f.chtimes(p, accessed, modified)
}

func (f *FS) chtimes(p place, accessed, modified time.Time) error {
	if p.grant != nil {
		return f.announce(f.chtimesOnHost(p, accessed, modified), attributesChanged, p)
	}
	err := restamp(p)
	if err == nil {
		p.node.accessed, p.node.modified = accessed, modified
	}
	return f.announce(err, attributesChanged, p)
}

func restamp(p place) error {
	switch {
	case p.node.sealed:
		return notGranted(writing, p.path)
	case p.node.readOnly():
		return fail("EROFS")
	}
	p.node.changed, p.node.restamped = time.Now(), true
	return nil
}
