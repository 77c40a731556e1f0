package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/job"
)

// create makes a staged node at an empty place.
func (f *FS) create(p place, mode fs.FileMode) (*node, error) {
	if err := mayEdit(p); err != nil {
		return nil, err
	}
	if err := f.checkDepth(p.path); err != nil {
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

// maxSavedDepth bounds the time of a save, which comes after the deadline and holds a lock on
// FilesDir. The host opens every folder above a file, several times for each.
const maxSavedDepth = 64

func (f *FS) checkDepth(guestPath string) error {
	if f.w.filesDir != nil && within(guestPath, Dir) && strings.Count(guestPath[len(Dir):], "/") > maxSavedDepth {
		return job.Errorf(job.CodeLimit, "ENAMETOOLONG: files that are saved may lie at most %d folders deep", maxSavedDepth).
			WithHint("Nest folders less deeply, or keep them in /tmp.")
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
	p, err := f.vacant(name)
	if err != nil {
		return err
	}
	if p.grant != nil {
		return f.changeHost(p, 1, func(root *os.Root, name string) error {
			if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil { // above a grant that is still missing
				return err
			}
			return root.Mkdir(name, perm.Perm())
		})
	}
	_, err = f.create(p, fs.ModeDir|perm.Perm())
	return err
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

// Symlink makes a link at name.
func (f *FS) Symlink(target, name string) error {
	defer f.lock()()
	if err := checkPath(target); err != nil {
		return err
	}
	p, err := f.vacant(name)
	if err != nil {
		return err
	}
	if p.grant != nil {
		if !staysInside(target) || f.holdsSecrets(p) {
			return job.Errorf(job.CodePermission, "a link made under --allow-write must have a relative target without \"..\", unlike %q", target)
		}
		return f.changeHost(p, 1, func(root *os.Root, name string) error { return root.Symlink(target, name) })
	}
	n, err := f.create(p, fs.ModeSymlink|0o777)
	if err == nil {
		n.target, n.size = target, int64(len(target))
	}
	return err
}

// Link gives a file a second name.
func (f *FS) Link(existing, name string) error {
	defer f.lock()()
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
		return f.relinkOnHost(from, to, 1, (*os.Root).Link)
	case n.readOnly():
		return fail("EXDEV")
	}
	if err := cmp.Or(mayEdit(to), f.checkDepth(to.path)); err != nil {
		return err
	}
	if err := f.detach(n); err != nil {
		return err
	}
	if err := f.charge(n, n.size, n.links+1); err != nil {
		return err
	}
	n.links++
	n.changed, n.restamped = time.Now(), true
	setEntry(to, n)
	return nil
}

// detach ends a node's reliance on FilesDir.
func (f *FS) detach(n *node) error {
	switch {
	case n.host == nil:
		return nil
	case n.mode.IsRegular():
		if err := f.charge(n, n.size, n.links); err != nil {
			return err
		}
		return f.own(n, n.size)
	case n.mode.IsDir() || n.isLink():
		n.host = nil
		return nil
	}
	return fail("EPERM")
}

// Remove deletes a file, a link or an empty folder.
func (f *FS) Remove(name string) error { return f.remove(name, true, true) }

// Unlink deletes anything but a folder.
func (f *FS) Unlink(name string) error { return f.remove(name, true, false) }

// Rmdir deletes an empty folder.
func (f *FS) Rmdir(name string) error { return f.remove(name, false, true) }

func (f *FS) remove(name string, files, folders bool) error {
	defer f.lock()()
	p, err := f.existing(name, false, writing)
	switch {
	case err != nil:
		return err
	case p.node.mode.IsDir() && !folders:
		return fail("EISDIR")
	case !p.node.mode.IsDir() && !files:
		return fail("ENOTDIR")
	case strings.HasSuffix(name, "/."):
		return fail("EINVAL")
	case p.grant != nil:
		return f.changeHost(p, 0, (*os.Root).Remove)
	}
	if err := f.mayReplace(p); err != nil {
		return err
	}
	removeEntry(p)
	f.unlink(p.node)
	return nil
}

// mayReplace reports whether what is at a staged place, if anything, may go.
func (f *FS) mayReplace(p place) error {
	if err := mayEdit(p); err != nil || p.node == nil || !p.node.mode.IsDir() {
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
	err := f.Unlink(name)
	if !hasCode(err, "EISDIR") {
		return unlessAbsent(err)
	}
	entries, err := f.ReadDir(name)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := f.RemoveAll(join(name, e.Name)); err != nil && !hasCode(err, "EBUSY") {
			return err
		}
	}
	return f.Rmdir(name)
}

// Rename moves a file or folder. Between a granted path and the workspace it gives EXDEV.
func (f *FS) Rename(oldName, newName string) error {
	defer f.lock()()
	from, err := f.existing(oldName, false, writing)
	if err != nil {
		return err
	}
	to, err := f.resolve(newName, false, writing)
	isDir := from.node.mode.IsDir()
	switch {
	case err != nil:
		return err
	case from.node == to.node || from.path == to.path:
		return nil
	case !isDir && to.node == nil && to.folderOnly:
		return fail("ENOTDIR")
	case within(to.path, from.path):
		return fail("EINVAL")
	case within(from.path, to.path):
		return fail("ENOTEMPTY")
	case to.node != nil && isDir && !to.node.mode.IsDir():
		return fail("ENOTDIR")
	case to.node != nil && !isDir && to.node.mode.IsDir():
		return fail("EISDIR")
	case from.grant != nil || to.grant != nil:
		return f.relinkOnHost(from, to, 0, (*os.Root).Rename)
	}
	if err := mayEdit(from); err != nil {
		return err
	}
	if err := f.mayReplace(to); err != nil {
		return err
	}
	if err := f.prepareMove(from.node, from.path, to.path); err != nil {
		return err
	}
	if to.node != nil {
		f.unlink(to.node)
	}
	removeEntry(from)
	setEntry(to, from.node)
	return nil
}

// prepareMove loads all of a tree that is about to move, and copies what leaves FilesDir.
func (f *FS) prepareMove(n *node, from, to string) error {
	if len(to) > maxPath {
		return fail("ENAMETOOLONG")
	}
	if err := f.checkDepth(to); err != nil {
		return err
	}
	if n.mode.IsDir() {
		if err := f.list(n, from); err != nil {
			return err
		}
		for name, e := range n.children {
			if e.node == nil {
				continue
			}
			if err := f.prepareMove(e.node, join(from, name), join(to, name)); err != nil {
				return err
			}
		}
	}
	if n.mode.IsRegular() && within(to, FilesPath) {
		return nil
	}
	return f.detach(n)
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
		if f.holdsSecrets(p) {
			return neverGranted(p.path)
		}
		return f.changeHost(p, 0, func(root *os.Root, name string) error { return root.Chmod(name, perm.Perm()) })
	}
	err := restamp(p)
	if err == nil {
		p.node.mode = p.node.mode.Type() | perm.Perm()
	}
	return err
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
		if p.node.isLink() {
			return fail("EPERM")
		}
		return f.changeHost(p, 0, func(root *os.Root, name string) error { return root.Chtimes(name, accessed, modified) })
	}
	err := restamp(p)
	if err == nil {
		p.node.accessed, p.node.modified = accessed, modified
	}
	return err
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
