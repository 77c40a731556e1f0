package workspace

import (
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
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
	sealed bool // a folder above the guest's own, where nothing can be made

	accessed, modified, changed, born time.Time
}

// node is a file, folder or link, either committed or of one FS.
type node struct {
	metadata
	content  *content
	children map[string]entry

	// What has not been loaded yet is in the committed origin, or on the host.
	origin *node
	host   *backing
	listed bool
	// seen is the file in FilesDir as it was at first sight.
	seen fs.FileInfo

	written    bool // its bytes were written by the guest
	restamped  bool // its mode or times were set
	incomplete bool // a write failed part of the way
	published  bool
	opens      int
	writers    int
}

// entry is a name in a folder. A nil node hides what lies beneath.
type entry struct {
	node   *node
	edited bool
	covers bool // the name exists beneath too
}

type backingKind int

const (
	inFilesDir backingKind = iota
	inPackages
)

// backing is where an unchanged node lies on the host.
type backing struct {
	kind backingKind
	// path is relative to FilesDir, or for packages to the working folder.
	path string
}

func (n *node) isLink() bool   { return n.mode&fs.ModeSymlink != 0 }
func (n *node) readOnly() bool { return n.host != nil && n.host.kind == inPackages }

func (n *node) info() Info {
	info := Info{n.mode, n.size, n.ino, n.links, n.accessed, n.modified, n.changed, n.born}
	if n.mode.IsDir() {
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

// hostNode describes a host file. Its number comes from its path, so that it is the same in every run.
func hostNode(guestPath string, info fs.FileInfo) *node {
	hash := fnv.New64a()
	_, _ = io.WriteString(hash, guestPath)
	when := info.ModTime()
	return &node{metadata: metadata{
		mode: info.Mode(), size: info.Size(), ino: hash.Sum64()>>16 | 1<<48, links: 1,
		accessed: when, modified: when, changed: when, born: when,
	}}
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
	case dir.readOnly():
		n, err = f.packageChild(dir, name)
	case dir.host != nil:
		n, err = f.filesDirChild(dir, name)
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
	case dir.readOnly():
		names, err = f.packageNames(dir)
	case dir.host != nil:
		names, err = f.filesDirNames(dir)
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

// openBacking opens the host's file behind an unchanged node.
func (f *FS) openBacking(n *node) (*os.File, error) {
	if n.readOnly() {
		file, err := os.Open(f.packageFile(n.host.path))
		return file, fromHost(err)
	}
	file, info, err := f.w.openHost(f.w.filesDir, n.host.path, os.O_RDONLY, 0)
	if err == nil {
		n.size = info.Size()
	}
	return file, err
}

// own gives a file bytes that only it holds, keeping at most the first keep of them.
func (f *FS) own(n *node, keep int64) error {
	if n.content != nil && !n.content.shared() {
		return nil
	}
	var source io.ReaderAt = n.content
	if n.host != nil && keep > 0 {
		file, err := f.openBacking(n)
		if err != nil {
			return err
		}
		defer closeQuietly(file)
		source = file
	}
	c := &content{store: &f.w.store, owners: 1}
	if keep = min(keep, n.size); keep > 0 {
		if _, err := io.Copy(io.NewOffsetWriter(c, 0), io.NewSectionReader(source, 0, keep)); err != nil {
			c.release()
			return fromHost(err)
		}
	}
	f.setContent(n, c)
	n.host, n.size = nil, c.size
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

func (f *FS) mount(name string, host *backing) {
	n := f.w.newNode(fs.ModeDir|0o755, f.working.born)
	n.fixed, n.host = true, host
	f.working.put(name, entry{node: n})
}

// provide places a file that is the caller's, not the guest's: it is neither counted nor reported.
func (f *FS) provide(dir *node, guestPath string, data []byte) {
	name := path.Base(guestPath)
	old, _ := f.child(dir, path.Dir(guestPath), name)
	n := f.w.newNode(0o644, time.Now())
	if old != nil {
		n.seen = old.seen
		f.unlink(old)
	}
	n.size = int64(len(data))
	f.setContent(n, &content{owners: 1, borrowed: true, size: n.size, memory: data})
	dir.put(name, entry{node: n, edited: true, covers: old != nil})
	f.found[guestPath] = n
}

func (f *FS) provideInput(name string, data []byte) error {
	name = path.Clean(name)
	if name == "." || name == "index.js" || !fs.ValidPath(name) || checkPath(name) != nil {
		return fail("EINVAL")
	}
	dir, dirPath := f.working, Dir
	for parts := strings.Split(name, "/"); ; parts = parts[1:] {
		n, err := f.child(dir, dirPath, parts[0])
		dirPath = join(dirPath, parts[0])
		switch {
		case err != nil:
			return err
		case n != nil && n.readOnly():
			return fail("EROFS")
		case len(parts) == 1 && n != nil && n.mode.IsDir():
			return fail("EISDIR")
		case len(parts) == 1:
			f.provide(dir, dirPath, data)
			return nil
		case n == nil:
			n = f.w.newNode(fs.ModeDir|0o755, time.Now())
			dir.put(parts[0], entry{node: n, edited: true})
			f.found[dirPath] = n
		case !n.mode.IsDir():
			return fail("ENOTDIR")
		}
		dir = n
	}
}

// closeQuietly closes what was only read, where a failure loses nothing.
func closeQuietly(c io.Closer) { _ = c.Close() }
