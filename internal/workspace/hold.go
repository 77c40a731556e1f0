package workspace

import (
	"context"
	"sync"
)

// A session's processes may outlive the call that started them, and must go on seeing the same files as the
// calls that follow. So a view can be held. Commit then only saves it, and the next Begin takes it up again.

// Hold keeps the view usable, with its open files, until release is called. It is called before Commit.
// Meanwhile [FS.StopWith] does nothing, since the view no longer belongs to one run.
func (f *FS) Hold() (release func()) {
	defer f.lock()()
	f.holds++
	f.life = context.Background()
	return sync.OnceFunc(func() {
		defer f.lock()()
		if f.holds--; f.holds == 0 && f.w.held == f {
			f.closeAll()
			f.save()
		}
	})
}

// save makes the changes so far last, so that no later Discard takes them back. They are still reported.
func (f *FS) save() {
	f.commitJournals(context.Background())
	f.keep()
	f.staged, f.onHost = usage{}, usage{}
	f.ownFiles.before, f.ownNames.before = nil, nil
	f.copies = map[*node]*node{}
	f.eachLoaded(f.root, "/", func(n *node, _ string) {
		n.published, f.copies[n.origin] = false, n
		for name, e := range n.children {
			if e.node == nil {
				delete(n.children, name)
			} else {
				n.children[name] = entry{node: e.node, covers: true}
			}
		}
	})
	for file := range f.open {
		file.journalEnded = file.changes != nil
	}
}

// eachLoaded visits the private nodes that the view has met.
func (f *FS) eachLoaded(n *node, guestPath string, visit func(n *node, guestPath string)) {
	visit(n, guestPath)
	for name, e := range n.children {
		if e.node != nil && !e.node.readOnly() {
			f.eachLoaded(e.node, join(guestPath, name), visit)
		}
	}
}

// pause ends a call of a held view, whose changes have been reported or dropped.
func (f *FS) pause() {
	f.found, f.trace, f.savedAs, f.program = map[string]*node{}, trace{}, nil, [2]*node{}
	f.eachLoaded(f.root, "/", func(n *node, guestPath string) {
		f.found[guestPath], n.written, n.restamped = n, false, false
	})
	f.discardFiles, f.reverted, f.beforeHostWrite = false, false, nil
	f.w.held = f
}

// restart takes a held view back to what has been saved. Its open files are closed.
func (f *FS) restart() {
	for n := range f.holders {
		f.setContent(n, nil)
	}
	f.staged, f.onHost, f.copies = usage{}, usage{}, map[*node]*node{}
	f.ownFiles.before, f.ownNames.before = nil, nil
	f.root = f.copyOf(f.w.root)
	f.working, _ = f.child(f.root, "/", "workspace")
	if f.Packages() != nil {
		f.mountPackages()
	}
	f.pause()
}

// resume returns the held view for another call, or nil.
func (w *Workspace) resume() *FS {
	f := w.held
	if w.held = nil; f != nil {
		f.save()
		f.sessionFiles, f.undoNote = nil, ""
	}
	return f
}

// rejoin opens a host file again in the view's present journal. It reports false for a file that has lost
// its name, whose writes nobody can see any more.
func (file *File) rejoin() (isNamed bool, err error) {
	if !file.journalEnded {
		return true, nil
	}
	p, err := file.fs.existing(file.place.path, false, writing)
	if IsMissing(err) || err == nil && p.node.id != file.place.node.id {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	fresh := &File{fs: file.fs, place: p, flag: file.flag &^ (Create | Exclusive | Truncate)}
	if err := fresh.openToChange(0); err != nil {
		return false, err
	}
	closeQuietly(file.host)
	file.host, file.changes, file.journalEnded = fresh.host, fresh.changes, false
	return true, nil
}

// Share counts one more user of the file, as dup does. The file stays open until each has closed it.
func (file *File) Share() *File {
	defer file.fs.lock()()
	file.sharers++
	return file
}
