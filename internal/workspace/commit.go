package workspace

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/job"
)

// CommitOptions say how a run ended and what becomes of its files.
type CommitOptions struct {
	// WorkingFolder also reports and saves what was left in the working folder.
	WorkingFolder bool
	// CutShort drops the changes to files that are still open for writing.
	CutShort bool
	// DiscardFiles reports nothing and leaves FilesDir alone.
	DiscardFiles bool
}

// maxReturned is the size past which a saved file's content is left out of the report.
const maxReturned = 8 << 20

// change is one difference between the guest's files and what it found.
type change struct {
	name     string // relative to ./files or the working folder
	now, was *node  // either may be nil
	working  bool
}

// Commit ends the view. It keeps the changes for the workspace's later runs, saves those to
// ./files in FilesDir, and reports them, sorted by path. If some could not be saved, it returns a
// *job.Error beside the report, in which they have their content but no HostPath.
func (f *FS) Commit(options CommitOptions) ([]job.File, error) {
	defer f.lock()()
	if f.ended {
		return nil, job.Errorf(job.CodeInternal, "the run's files were already committed or dropped")
	}
	defer f.end()
	dropped := func(n *node) bool { return n.incomplete || options.CutShort && n.written && n.writers > 0 }

	var files []job.File
	var err error
	if !options.DiscardFiles {
		changes := f.changes(options.WorkingFolder, dropped)
		if f.w.filesDir == nil {
			files, err = f.report(changes)
		} else if len(changes) > 0 {
			files, err = f.save(changes)
		}
		slices.SortStableFunc(files, func(a, b job.File) int { return cmp.Compare(a.Path, b.Path) })
	}
	f.keep(dropped)
	return files, err
}

// changes lists the differences: those in ./files first, and folders before what they hold.
func (f *FS) changes(workingFolder bool, dropped func(*node) bool) []change {
	current := map[string]*node{}
	var walk func(dir *node, dirPath string)
	walk = func(dir *node, dirPath string) {
		for name, e := range dir.children {
			childPath := join(dirPath, name)
			switch {
			case e.node == nil, childPath == ScriptPath, childPath == PackageJSONPath, childPath == ModulesPath:
			case workingFolder || within(childPath, FilesPath):
				current[childPath] = e.node
				walk(e.node, childPath)
			}
		}
	}
	walk(f.working, Dir)
	delete(current, FilesPath)

	var inFiles, inWorking []change
	for guestPath, n := range current {
		was := f.found[guestPath]
		switch {
		case dropped(n), n == was && !n.written && !n.restamped:
		case within(guestPath, FilesPath):
			inFiles = append(inFiles, change{name: guestPath[len(FilesPath)+1:], now: n, was: was})
		case n.mode.IsRegular() && (n != was || n.written):
			inWorking = append(inWorking, change{name: guestPath[len(Dir)+1:], now: n, was: was, working: true})
		}
	}
	for guestPath, was := range f.found {
		// A file that moved and was then dropped stays where it was.
		stays := was.links > 0 && dropped(was)
		if guestPath != FilesPath && within(guestPath, FilesPath) && current[guestPath] == nil && !stays {
			inFiles = append(inFiles, change{name: guestPath[len(FilesPath)+1:], was: was})
		}
	}
	byName := func(a, b change) int { return cmp.Compare(a.name, b.name) }
	slices.SortFunc(inFiles, byName)
	slices.SortFunc(inWorking, byName)
	return append(inFiles, inWorking...)
}

// writesFile reports a change that gives its name new bytes.
func (c change) writesFile() bool {
	return c.now != nil && c.now.mode.IsRegular() && (c.now != c.was || c.now.written)
}

// removes reports a change after which what was found has to go.
func (c change) removes() bool {
	return c.was != nil && !c.working && (c.now == nil || c.now.mode.Type() != c.was.mode.Type() || c.now != c.was && c.now.isLink())
}

func (c change) kind() job.Change {
	if c.was != nil && c.was.mode.IsRegular() {
		return job.Updated
	}
	return job.Created
}

// report describes the changes to a private ./files.
func (f *FS) report(changes []change) ([]job.File, error) {
	var files []job.File
	taken, spare := map[string]bool{}, numbering{}
	for _, c := range changes {
		if !c.writesFile() {
			if c.removes() && c.was.mode.IsRegular() {
				files = append(files, job.File{Path: c.name, Change: job.Deleted})
			}
			continue
		}
		name := c.name
		for taken[name] {
			name = spare.next(c.name)
		}
		taken[name] = true
		data, err := readAll(c.now.content, c.now.size)
		if err != nil {
			return files, job.Errorf(job.CodeInternal, "%s could not be read back: %v", name, err)
		}
		files = append(files, job.File{Path: name, Change: c.kind(), Size: c.now.size, Content: data})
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

// numbering offers each numbered name once. Long names that are cut to the same one would
// otherwise each try all that the others took.
type numbering map[string]int

func (n numbering) next(name string) string {
	first := numbered(name, 1)
	n[first]++
	return numbered(name, n[first])
}

// numbered turns report.json into report-1.json, and logs.tar.gz into logs-1.tar.gz.
func numbered(name string, i int) string {
	dir, base := path.Split(name)
	extension := path.Ext(strings.TrimLeft(base, "."))
	if strings.HasSuffix(base, ".tar"+extension) {
		extension = ".tar" + extension
	}
	suffix := fmt.Sprintf("-%d%s", i, extension)
	stem := strings.TrimSuffix(base, extension)
	if room := max(maxName-len(suffix), 0); len(stem) > room {
		stem = strings.ToValidUTF8(stem[:room], "")
	}
	return dir + stem + suffix
}

// keep merges the view into the committed tree. Only names that this run edited are replaced, so
// that concurrent runs of a session do not undo each other.
func (f *FS) keep(dropped func(*node) bool) {
	w := f.w
	var publish func(n *node) *node
	publish = func(n *node) *node {
		if n.published {
			return n.origin
		}
		n.published = true
		if dropped(n) {
			if n.origin != nil {
				f.setCost(n, n.origin.cost)
			} else {
				f.setCost(n, usage{})
			}
			return n.origin
		}
		if n.origin == nil {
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
			} else if e.node.host == nil {
				if child := publish(e.node); child != nil && e.edited {
					n.origin.put(name, entry{node: child})
				}
			}
		}
		return n.origin
	}
	publish(f.root)
	for origin, n := range f.copies {
		if n.links <= 0 && !dropped(n) {
			origin.content.release()
			origin.content, origin.links = nil, 0
		}
	}
	for n := range f.holders {
		if n.links <= 0 || dropped(n) && !n.published {
			f.setCost(n, usage{})
		}
	}
	w.used = w.used.plus(f.staged)
}
