package workspace

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/job"
)

// trace follows the names that a view changes in FilesDir, so that its result can list the net changes
// without comparing folders. Names are relative to FilesDir.
type trace struct {
	top *traced
	// vacated has the original names of the regular files that were removed or moved.
	vacated map[string]bool
	// sizes has the latest size of each file that was written.
	sizes map[journal.FileID]int64
}

// traced is a name that the view has touched, or a folder above one.
type traced struct {
	// origin is the name that the file had when the view began. It is empty for a new file.
	origin   string
	id       journal.FileID
	mode     fs.FileMode
	size     int64
	children map[string]*traced
}

// child returns the entry of a name that exists. Unless the trace knows it, it has always been in that folder.
func (t *traced) child(name string) *traced {
	c := t.children[name]
	if c == nil {
		c = &traced{mode: fs.ModeDir}
		if t.origin != "" {
			c.origin = join(t.origin, name)
		}
		t.put(name, c)
	}
	return c
}

func (t *traced) put(name string, c *traced) {
	if t.children == nil {
		t.children = map[string]*traced{}
	}
	t.children[name] = c
}

func (t *trace) folderOf(name string) (folder *traced, base string) {
	if t.top == nil {
		t.top = &traced{origin: ".", mode: fs.ModeDir}
		t.vacated, t.sizes = map[string]bool{}, map[journal.FileID]int64{}
	}
	for folder = t.top; ; {
		first, rest, nested := strings.Cut(name, "/")
		if !nested {
			return folder, first
		}
		folder, name = folder.child(first), rest
	}
}

// touched notes a file that exists.
func (t *trace) touched(name string, n *node) *traced {
	folder, base := t.folderOf(name)
	c := folder.child(base)
	c.id, c.mode, c.size = n.id, n.mode, n.size
	return c
}

func (t *trace) created(name string, n *node) { t.touched(name, n).origin = "" }

func (t *trace) wrote(v journal.Version) {
	if t.sizes != nil {
		t.sizes[v.ID] = v.Size
	}
}

func (t *trace) removed(name string, n *node) *traced {
	c := t.touched(name, n)
	if c.origin != "" && n.mode.IsRegular() {
		t.vacated[c.origin] = true
	}
	folder, base := t.folderOf(name)
	delete(folder.children, base)
	return c
}

func (t *trace) renamed(from, to string, n *node) {
	c := t.removed(from, n)
	folder, base := t.folderOf(to)
	folder.put(base, c)
}

// maxListed bounds how many names are read in order to report the files in renamed folders. A larger folder
// is reported as a whole, so that a rename takes no time whatever it moves.
const maxListed = 1000

// hostChange is an entry of the report, before its content is read.
type hostChange struct {
	job.File
	written bool
}

// hostChanges lists the net changes to FilesDir, in no order.
func (f *FS) hostChanges() []hostChange {
	t := &f.trace
	if t.top == nil {
		return nil
	}
	var changes []hostChange
	budget := maxListed
	var walk func(c *traced, name string, inLargeFolder bool)
	walk = func(c *traced, name string, inLargeFolder bool) {
		moved := c.origin != "" && c.origin != name
		if c.mode.IsDir() && moved && !inLargeFolder && !f.listMoved(c, name, &budget) {
			inLargeFolder = true
			changes = append(changes,
				hostChange{File: job.File{Path: c.origin + "/", Change: job.Deleted}},
				hostChange{File: job.File{Path: name + "/", Change: job.Created, From: c.origin + "/"}})
		}
		for base, child := range c.children {
			walk(child, join(name, base), inLargeFolder)
		}
		if !c.mode.IsRegular() {
			return
		}
		size, written := t.sizes[c.id]
		if !written {
			size = c.size
		}
		if c.origin == name {
			delete(t.vacated, name)
		}
		switch file := (job.File{Path: name, Change: job.Created, Size: size}); {
		case c.origin == name && written:
			file.Change = job.Updated
			changes = append(changes, hostChange{file, true})
		case moved:
			t.vacated[c.origin], file.From = true, c.origin
			changes = append(changes, hostChange{file, written})
		case c.origin == "":
			changes = append(changes, hostChange{file, written})
		}
	}
	walk(t.top, ".", false)
	for i := range changes {
		if c := &changes[i]; t.vacated[c.Path] {
			c.Change = job.Updated
			delete(t.vacated, c.Path)
		}
	}
	for name := range t.vacated {
		changes = append(changes, hostChange{File: job.File{Path: name, Change: job.Deleted}})
	}
	return changes
}

// listMoved adds the files of a renamed folder to the trace, unless that would exceed the budget.
func (f *FS) listMoved(folder *traced, name string, budget *int) bool {
	if *budget <= 0 {
		return false
	}
	g := f.w.filesDir
	entries, err := g.entries(context.Background(), name, *budget)
	if *budget -= len(entries) + 1; err != nil || *budget < 0 {
		return false
	}
	for _, e := range entries {
		if folder.children[e.Name] != nil {
			continue
		}
		if n, _, err := g.describe(path.Join(name, e.Name)); err == nil {
			c := folder.child(e.Name)
			c.id, c.mode, c.size = n.id, n.mode, n.size
		}
	}
	return true
}
