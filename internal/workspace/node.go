package workspace

import (
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/journal"
)

// Info describes a file.
type Info struct {
	Mode  fs.FileMode
	Size  int64
	Ino   uint64
	Links int

	AccessTime, ModTime, ChangeTime, BirthTime time.Time
}

// IsDir reports a folder.
func (i Info) IsDir() bool { return i.Mode.IsDir() }

const folderSize = 4096

type metadata struct {
	mode   fs.FileMode
	size   int64
	ino    uint64
	links  int
	target string // of a symbolic link
	cost   usage
	fixed  bool // cannot be removed or renamed
	sealed bool // a folder above the guest's own, where nothing can be created
	// provided marks the script or package.json that a run was given, until the guest changes it.
	provided bool
	// userData and userName mark a content and a name that were moved here from FilesDir.
	userData, userName bool
	// id identifies a host file. It is zero for all others.
	id journal.FileID

	accessed, modified, changed, born time.Time
}

// node is a private file, folder or link, either committed or of one FS. For a host file, a node only
// describes it at one moment.
type node struct {
	metadata
	content  *content
	children map[string]entry

	// Children that have not been loaded yet are in the committed origin, or in the package store.
	origin *node
	// inPackages is the path from the working folder to a node in node_modules.
	inPackages string
	listed     bool
	// builtIn marks the fonts and their folders.
	builtIn bool

	written   bool // the guest wrote its bytes
	restamped bool // the guest set its mode or times
	published bool
	opens     int
}

// entry is a name in a private folder. A nil node marks a committed name as deleted.
type entry struct {
	node   *node
	edited bool
	covers bool // the committed folder has this name too
}

func (n *node) isLink() bool   { return n.mode&fs.ModeSymlink != 0 }
func (n *node) readOnly() bool { return n.inPackages != "" || n.builtIn }

func (n *node) isOnHost() bool { return n.id != journal.FileID{} }

func (n *node) info() Info {
	info := Info{n.mode, n.size, n.ino, n.links, n.accessed, n.modified, n.changed, n.born}
	if n.mode.IsDir() && !n.isOnHost() {
		info.Size, info.Links = folderSize, 2
	}
	return info
}

func (n *node) touch() {
	n.modified = time.Now()
	n.changed = n.modified
}

func (n *node) put(name string, e entry) {
	if n.children == nil {
		n.children = map[string]entry{}
	}
	n.children[name] = e
}

func join(dir, name string) string {
	switch dir {
	case "/":
		return "/" + name
	case ".":
		return name
	}
	return dir + "/" + name
}

// within reports whether name is dir or lies beneath it. Both are clean.
func within(name, dir string) bool {
	return dir == "/" || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

func (f *FS) copyOf(origin *node) *node {
	n := f.copies[origin]
	if n == nil {
		n = &node{metadata: origin.metadata, origin: origin}
		f.setContent(n, origin.content.retain())
		f.copies[origin] = n
	}
	return n
}

func (f *FS) setContent(n *node, c *content) {
	n.content.release()
	n.content = c
	if c == nil {
		delete(f.holders, n)
	} else {
		f.holders[n] = struct{}{}
	}
}

// child returns the node of that name, or nil.
func (f *FS) child(dir *node, dirPath, name string) (*node, error) {
	if e, ok := dir.children[name]; ok {
		return e.node, nil
	}
	var n *node
	var err error
	switch {
	case dir.inPackages != "":
		n, err = f.packageChild(dir, name)
	case dir.origin != nil && !dir.listed:
		if e, ok := dir.origin.children[name]; ok {
			n = f.copyOf(e.node)
		}
	}
	if n != nil {
		dir.put(name, entry{node: n, covers: true})
		if !n.readOnly() {
			f.found[join(dirPath, name)] = n
		}
	}
	return n, err
}

// list loads all the children of a folder.
func (f *FS) list(dir *node, dirPath string) error {
	if dir.listed {
		return nil
	}
	var names []string
	var err error
	switch {
	case dir.inPackages != "":
		names, err = f.packageNames(dir)
	case dir.origin != nil:
		for name := range dir.origin.children {
			names = append(names, name)
		}
	}
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, err := f.child(dir, dirPath, name); err != nil && !IsMissing(err) {
			return err
		}
	}
	dir.listed = true
	return nil
}

// unshare gives a file bytes that only it holds, keeping at most the first keep of them.
func (f *FS) unshare(n *node, keep int64) error {
	if n.content != nil && !n.content.shared() {
		return nil
	}
	c := &content{store: &f.w.store, owners: 1}
	if err := f.copyBytes(io.NewOffsetWriter(c, 0), n.content, min(keep, n.size)); err != nil {
		c.release()
		return err
	}
	f.setContent(n, c)
	n.size = c.size
	return nil
}

// pieceSize is how much is copied between two looks at the deadline.
const pieceSize = 1 << 20

// copyBytes copies up to size bytes, and stops at the deadline.
func (f *FS) copyBytes(target io.Writer, source io.ReaderAt, size int64) error {
	buffer := make([]byte, min(size, pieceSize))
	for offset := int64(0); offset < size; offset += pieceSize {
		if err := f.stopped(); err != nil {
			return err
		}
		n, err := source.ReadAt(buffer[:min(size-offset, pieceSize)], offset)
		if err != nil && err != io.EOF {
			return err
		}
		if _, err := target.Write(buffer[:n]); err != nil {
			return err
		}
	}
	return nil
}

// unlink takes one name from a node.
func (f *FS) unlink(n *node) {
	n.links--
	n.changed, n.restamped = time.Now(), true
	if n.links > 0 && n.cost.files > 0 {
		f.setCost(n, usage{n.size * int64(n.links), n.links})
	}
	f.collect(n)
}

// collect frees a node that has no name and is not open.
func (f *FS) collect(n *node) {
	if n.links <= 0 && n.opens == 0 {
		f.setCost(n, usage{})
		f.setContent(n, nil)
	}
}

// closeQuietly closes what was only read, where a failure loses nothing.
func closeQuietly(c io.Closer) { _ = c.Close() }
