package workspace

import (
	"github.com/jsandbox/jsandbox/internal/journal"
)

// The workspace remembers what the job or session has itself put on the host, for two reasons. Limits
// count only that, so an append costs its own bytes and a deleted file is given back. And reading it
// reveals nothing of the user's, so it does not call Run.BeforeUserRead.

// ownFile is the guest's share in one host file.
type ownFile struct {
	cost usage
	// content is the state in which the file held only what the guest wrote. It is zero if there is none.
	content journal.Version
	// nameless marks a file that is deleted but still open, and so still takes space.
	nameless bool
}

// hostName is a name in a host folder. It stays the same when the folder is renamed.
type hostName struct {
	folder journal.FileID
	name   string
}

// tentative changes a map of the workspace, and can take back the changes of one view.
type tentative[K, V comparable] struct {
	current map[K]V
	before  map[K]V
}

// set stores a value. The zero value deletes the key.
func (t *tentative[K, V]) set(key K, value V) {
	old := t.current[key]
	if old == value {
		return
	}
	if _, changed := t.before[key]; !changed {
		if t.before == nil {
			t.before = map[K]V{}
		}
		t.before[key] = old
	}
	t.put(key, value)
	if t.before[key] == value {
		delete(t.before, key)
	}
}

func (t *tentative[K, V]) put(key K, value V) {
	if value == *new(V) {
		delete(t.current, key)
	} else {
		t.current[key] = value
	}
}

func (t *tentative[K, V]) revert() {
	for key, value := range t.before {
		t.put(key, value)
	}
	t.before = nil
}

func (n *node) version() journal.Version {
	return journal.Version{ID: n.id, Size: n.size, Modified: n.modified.UnixNano()}
}

// isUserData reports a file or link whose content the guest did not write alone.
func (f *FS) isUserData(n *node) bool {
	return n.userData || n.isOnHost() && f.w.ownFiles[n.id].content != n.version()
}

func (f *FS) noteUserRead(guestPath string) {
	if f.beforeUserRead != nil && f.unguarded == 0 {
		f.beforeUserRead(guestPath)
	}
}

// Unguarded calls work, during which no read of the view calls Run.BeforeUserRead. The caller must not
// serve the guest's reads meanwhile, nor hand it what work has read.
func (f *FS) Unguarded(work func()) {
	count := func(change int) {
		defer f.lock()()
		f.unguarded += change
	}
	count(1)
	defer count(-1)
	work()
}

func (f *FS) setOwnFile(id journal.FileID, file ownFile) {
	f.chargeHost(file.cost.minus(f.w.ownFiles[id].cost))
	f.ownFiles.set(id, file)
}

func (f *FS) setOwnName(p place, own bool) {
	f.ownNames.set(hostName{p.hostParent.id, p.name()}, own)
}

// noteCreated records a new file, folder or link on the host.
func (f *FS) noteCreated(p place, n *node) {
	f.setOwnFile(n.id, ownFile{cost: usage{files: 1}, content: n.version()})
	f.setOwnName(p, true)
	if p.grant == f.w.filesDir {
		f.trace.created(p.grant.relative(p.path), n)
	}
}

// noteWritten records a write to a host file, or its truncation.
func (f *FS) noteWritten(before, after journal.Version) {
	file := f.w.ownFiles[after.ID]
	file.cost.bytes = min(max(file.cost.bytes+after.Size-before.Size, 0), after.Size)
	if after.Size == 0 || file.content == before {
		file.content = after
	} else {
		file.content = journal.Version{}
	}
	f.setOwnFile(after.ID, file)
	f.trace.wrote(after)
}

// noteRemoved records that a name on the host is gone.
func (f *FS) noteRemoved(p place) {
	id := p.node.id
	file := f.w.ownFiles[id]
	file.cost.files = max(file.cost.files-1, 0)
	file.nameless = p.node.links <= 1 || p.node.mode.IsDir()
	f.setOwnFile(id, file)
	f.releaseIfUnused(id)
	f.setOwnName(p, false)
	if p.grant == f.w.filesDir {
		f.trace.removed(p.grant.relative(p.path), p.node)
	}
}

// releaseIfUnused gives back the space of a host file that has no name and is not open.
func (f *FS) releaseIfUnused(id journal.FileID) {
	if !f.w.ownFiles[id].nameless {
		return
	}
	for file := range f.open {
		if file.place.node.id == id {
			return
		}
	}
	f.setOwnFile(id, ownFile{})
}
