package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/job"
)

// This file has what a stateful session needs: to take back a cell's changes, and to copy all its files.

// RollBack is Discard for a run that will not be repeated. It takes back as much as it can, even if someone else has
// since changed some of the same files, and names what had to stay.
func (f *FS) RollBack() (stayed error) {
	defer f.lock()()
	if f.ended {
		return nil
	}
	open := slices.Collect(maps.Keys(f.open))
	f.closeAll()
	if !f.revert(context.Background(), func() bool { return true }) {
		for _, j := range f.journals {
			stayed = errors.Join(stayed, rollBack(j))
		}
		f.journals = nil
	}
	if f.discard(); !f.ended {
		for _, file := range open {
			file.reopenLog()
		}
	}
	return stayed
}

// reopenLog lets a process in the background go on with its output after a rollback. A file that it also reads stays
// closed, since what it knows of the content may no longer hold.
func (file *File) reopenLog() {
	if file.flag.reads() {
		return
	}
	f := file.fs
	fresh, err := f.openFile(file.place.path, file.flag&^(Create|Exclusive|Truncate|CheckMode), 0)
	if err != nil {
		return
	}
	if fresh.place.node.ino != file.place.node.ino {
		_ = fresh.close() // Nothing was written.
		return
	}
	delete(f.open, fresh)
	f.open[file] = struct{}{}
	file.place, file.host, file.changes, file.locks = fresh.place, fresh.host, fresh.changes, nil
	file.offset, file.journalEnded, file.closed = min(file.offset, fresh.place.node.info().Size), false, false
}

func rollBack(j *journal.Journal) error {
	switch reverted, err := j.Revert(context.Background(), func() bool { return true }); {
	case reverted:
		return nil
	case err == nil:
		j.Commit(context.Background())
		return errors.New("the undo store cannot be written, so no old content was kept")
	}
	return j.Discard()
}

// Fork returns a workspace with a copy of the private files, whose contents are charged to memory. The host's
// folders are the same in both. It is called between runs, and its error is a *job.Error.
func (w *Workspace) Fork(memory Memory) (*Workspace, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	config := w.config
	config.Memory = memory
	fork, err := New(config)
	if err != nil {
		return nil, err
	}
	if w.held != nil {
		w.held.save() // Processes may have written since the last run.
	}
	fork.secrets = secrets{given: w.secrets.given}
	fork.used, fork.script, fork.lastIno = w.used, w.script, w.lastIno
	fork.ownFiles, fork.ownNames = maps.Clone(w.ownFiles), maps.Clone(w.ownNames)
	if fork.root, err = fork.copyTree(w.root, map[*node]*node{}); err != nil {
		fork.Close()
		return nil, job.Errorf(job.CodeInternal, "the session's files could not be copied: %v", err)
	}
	return fork, nil
}

// copyTree copies another workspace's committed nodes. copies keeps hard links one file.
func (w *Workspace) copyTree(origin *node, copies map[*node]*node) (*node, error) {
	if n := copies[origin]; n != nil {
		return n, nil
	}
	n := &node{metadata: origin.metadata}
	copies[origin] = n
	if c := origin.content; c != nil && c.borrowed {
		n.content = &content{owners: 1, borrowed: true, size: c.size, memory: c.memory}
	} else if c != nil {
		n.content = &content{store: &w.store, owners: 1}
		buffer := make([]byte, min(c.size+1, pieceSize))
		if _, err := io.CopyBuffer(io.NewOffsetWriter(n.content, 0), io.NewSectionReader(c, 0, c.size),
			buffer); err != nil {
			return nil, err
		}
	}
	for name, e := range origin.children {
		child, err := w.copyTree(e.node, copies)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		n.put(name, entry{node: child})
	}
	return n, nil
}
