package workspace

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/jsandbox/jsandbox/internal/journal"
)

// hostFolder is a host path that is opened on first use and never left.
type hostFolder struct {
	path string
	real string
	// root is the folder itself or, if it is a file or missing, its nearest ancestor, with prefix
	// leading from there.
	root   *os.Root
	prefix string
}

func (h *hostFolder) realPath() string {
	if h.real == "" {
		h.real = resolveLinks(h.path)
	}
	return h.real
}

// hostPath returns the absolute path of a slash-separated name within the folder.
func (h *hostFolder) hostPath(name string) string {
	return filepath.Join(h.realPath(), filepath.FromSlash(name))
}

// locate returns a root and the path from there to name.
func (h *hostFolder) locate(name string) (*os.Root, string, error) {
	local := filepath.FromSlash(name)
	if runtime.GOOS == "windows" {
		// There a backslash, a colon or a device's name would mean something else.
		var err error
		if local, err = filepath.Localize(name); err != nil {
			return nil, "", fail("EINVAL")
		}
	}
	for dir, prefix := h.realPath(), "."; h.root == nil; {
		info, err := os.Stat(dir) // Opening a FIFO would wait for a writer.
		switch {
		case err == nil && info.IsDir():
			if h.root, err = os.OpenRoot(dir); err != nil {
				return nil, "", fromHost(err)
			}
			h.prefix = prefix
		case dir == filepath.Dir(dir):
			return nil, "", fail("ENOENT")
		default:
			dir, prefix = filepath.Dir(dir), filepath.Join(filepath.Base(dir), prefix)
		}
	}
	return h.root, filepath.Join(h.prefix, local), nil
}

// do runs one operation of os.Root on a name within the folder.
func (h *hostFolder) do(name string, operation func(root *os.Root, name string) error) error {
	root, local, err := h.locate(name)
	if err != nil {
		return err
	}
	return fromHost(operation(root, local))
}

// describe returns a node for what is at name, without following a link.
func (h *hostFolder) describe(name string) (n *node, info fs.FileInfo, err error) {
	err = h.do(name, func(root *os.Root, name string) (err error) {
		if info, err = root.Lstat(name); err != nil {
			return err
		}
		if n = hostNode(info, journal.DetailsAt(root, name, info)); n.isLink() {
			n.target, err = root.Readlink(name)
			n.target = guestForm(n.target)
		}
		return err
	})
	return n, info, err
}

// hostNode describes a host file. Its number stays below 2**53, and apart from those of private files.
func hostNode(info fs.FileInfo, details journal.Details) *node {
	const spread = 0x9e3779b97f4a7c15
	id, born := details.ID, info.ModTime()
	if details.Changed.Before(born) {
		born = details.Changed
	}
	return &node{metadata: metadata{
		mode: info.Mode(), size: info.Size(), links: details.Links, id: id,
		ino:      (id.Inode+(id.Inode>>48+id.Device)*spread)&(1<<48-1) | 1<<48,
		accessed: details.Accessed, modified: info.ModTime(), changed: details.Changed, born: born,
	}}
}

func describeOpen(file *os.File) (*node, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, fromHost(err)
	}
	return hostNode(info, journal.DetailsOf(file, info)), nil
}

// entries lists a folder, a batch at a time so that it stops when ctx ends. If most is positive, it
// stops soon after that many.
func (h *hostFolder) entries(ctx context.Context, name string, most int) (entries []Entry, err error) {
	err = h.do(name, func(root *os.Root, name string) error {
		dir, err := root.OpenFile(name, os.O_RDONLY|journal.WithoutWaiting, 0)
		if err != nil {
			return err
		}
		defer closeQuietly(dir)
		for ctx.Err() == nil && (most <= 0 || len(entries) <= most) {
			batch, err := dir.ReadDir(256)
			for _, e := range batch {
				entries = append(entries, Entry{e.Name(), e.Type()})
			}
			if err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
	return entries, err
}

func (h *hostFolder) close() {
	if h.root != nil {
		closeQuietly(h.root)
		h.root = nil
	}
}

// openHost opens a regular file for reading.
func (w *Workspace) openHost(h *hostFolder, name string) (file *os.File, err error) {
	err = h.do(name, func(root *os.Root, name string) (err error) {
		file, err = root.OpenFile(name, os.O_RDONLY|journal.WithoutWaiting, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := w.verifyOpened(file, h.hostPath(name)); err != nil {
		closeQuietly(file)
		return nil, err
	}
	return file, nil
}

// verifyOpened checks what was really opened. The path has been checked, but the file may have been
// swapped since.
func (w *Workspace) verifyOpened(file *os.File, hostPath string) error {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || w.secrets.covers(openedPath(file, hostPath), info) {
		return fail("EACCES")
	}
	return nil
}

// RealPath returns the absolute path, without links, by which the undo store knows a folder.
func RealPath(folder string) string {
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	return resolveLinks(folder)
}

// resolveLinks resolves as much of an absolute path as exists.
func resolveLinks(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(resolveLinks(parent), filepath.Base(name))
	}
	return name
}

// guestForm spells a host path as the guest does. On Windows C:\data is /C:/data.
func guestForm(hostPath string) string {
	if filepath.VolumeName(hostPath) != "" {
		return "/" + strings.Trim(filepath.ToSlash(hostPath), "/")
	}
	return filepath.ToSlash(hostPath)
}
