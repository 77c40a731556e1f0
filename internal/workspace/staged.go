package workspace

import (
	"cmp"
	"io"
	"slices"

	"github.com/jsandbox/jsandbox/job"
)

// This file has what Commit does with the private files: it finds their changes, and merges them into the
// workspace for the session's later runs.

// change is one difference between a private regular file and what the view found at its name.
type change struct {
	name     string // relative to ./files or the working folder
	now, was *node  // either may be nil
}

// changes lists the differences in a private ./files and, if asked, those in the rest of the working folder.
func (f *FS) changes(workingFolder bool) (inFiles, inWorking []change) {
	present := map[string]bool{}
	var walk func(dir *node, dirPath string)
	walk = func(dir *node, dirPath string) {
		for name, e := range dir.children {
			n, guestPath := e.node, join(dirPath, name)
			if n == nil || n.readOnly() || !workingFolder && !within(guestPath, FilesPath) {
				continue
			}
			if walk(n, guestPath); !n.mode.IsRegular() {
				continue
			}
			switch present[guestPath] = true; {
			case n == f.found[guestPath] && !n.written:
			case within(guestPath, FilesPath):
				inFiles = append(inFiles, change{guestPath[len(FilesPath)+1:], n, f.found[guestPath]})
			default:
				inWorking = append(inWorking, change{guestPath[len(Dir)+1:], n, f.found[guestPath]})
			}
		}
	}
	walk(f.working, Dir)
	for guestPath, was := range f.found {
		switch {
		case !was.mode.IsRegular() || present[guestPath]:
		case within(guestPath, FilesPath):
			inFiles = append(inFiles, change{name: guestPath[len(FilesPath)+1:], was: was})
		case workingFolder && within(guestPath, Dir) && !was.provided:
			inWorking = append(inWorking, change{name: guestPath[len(Dir)+1:], was: was})
		}
	}
	byName := func(a, b change) int { return cmp.Compare(a.name, b.name) }
	slices.SortFunc(inFiles, byName)
	slices.SortFunc(inWorking, byName)
	return inFiles, inWorking
}

func withoutDeletions(changes []change) []change {
	return slices.DeleteFunc(changes, func(c change) bool { return c.now == nil })
}

func (f *FS) describe(c change) job.File {
	switch {
	case c.now == nil:
		return job.File{Path: c.name, Change: job.Deleted}
	case c.was != nil && c.was.mode.IsRegular() && !slices.Contains(f.program[:], c.was):
		return job.File{Path: c.name, Change: job.Updated, Size: c.now.size}
	}
	return job.File{Path: c.name, Change: job.Created, Size: c.now.size}
}

// report describes changes to private files, with their content.
func (f *FS) report(changes []change) ([]job.File, error) {
	var files []job.File
	taken, spare := map[string]bool{}, numbering{}
	for _, c := range changes {
		file := f.describe(c)
		if c.now == nil {
			files = append(files, file)
			continue
		}
		for taken[file.Path] {
			file.Path, file.WrittenAs = spare.next(c.name), c.name
		}
		taken[file.Path] = true
		var err error
		if file.Content, err = readAll(c.now.content, c.now.size); err != nil {
			return files, job.Errorf(job.CodeInternal, "%s could not be read back: %v", file.Path, err)
		}
		files = append(files, file)
	}
	return files, nil
}

func readAll(source io.ReaderAt, size int64) ([]byte, error) {
	data := make([]byte, size)
	n, err := source.ReadAt(data, 0)
	if err == io.EOF {
		err = nil
	}
	return data[:n], err
}

// keep merges the view into the committed tree. Only names that this run edited are replaced, so
// that concurrent runs of a session do not undo each other.
func (f *FS) keep() {
	f.publish(f.root)
	for origin, n := range f.copies {
		if n.links <= 0 {
			origin.content.release()
			origin.content, origin.links = nil, 0
		}
	}
	f.w.used = f.w.used.plus(f.staged)
}

// publish copies a node and its loaded children to their committed counterparts, and returns the node's.
func (f *FS) publish(n *node) *node {
	if n.published {
		return n.origin
	}
	if n.published = true; n.origin == nil {
		n.origin = &node{}
	}
	if kept := n.origin; kept.links == 0 || n.written || n.restamped || n.mode.IsDir() {
		old := kept.content
		kept.metadata, kept.content = n.metadata, n.content.retain()
		old.release()
	}
	for name, e := range n.children {
		if e.node == nil {
			delete(n.origin.children, name)
		} else if !e.node.readOnly() {
			if child := f.publish(e.node); e.edited {
				n.origin.put(name, entry{node: child})
			}
		}
	}
	return n.origin
}
