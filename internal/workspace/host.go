package workspace

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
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

func (h *hostFolder) lstat(name string) (info fs.FileInfo, err error) {
	err = h.do(name, func(root *os.Root, name string) (err error) {
		info, err = root.Lstat(name)
		return err
	})
	return info, err
}

func (h *hostFolder) readlink(name string) (target string, err error) {
	err = h.do(name, func(root *os.Root, name string) (err error) {
		target, err = root.Readlink(name)
		return err
	})
	return guestForm(target), err
}

func (h *hostFolder) entries(name string) (entries []fs.DirEntry, err error) {
	err = h.do(name, func(root *os.Root, name string) error {
		dir, err := root.OpenFile(name, os.O_RDONLY|withoutWaiting, 0)
		if err != nil {
			return err
		}
		defer closeQuietly(dir)
		entries, err = dir.ReadDir(-1)
		return err
	})
	return entries, err
}

func (h *hostFolder) close() {
	if h.root != nil {
		closeQuietly(h.root)
		h.root = nil
	}
}

// openHost opens a regular file. The caller has checked the path, but the file may have been
// swapped since, so what was really opened is checked again.
func (w *Workspace) openHost(h *hostFolder, name string, flag int, perm fs.FileMode) (file *os.File, info fs.FileInfo, err error) {
	err = h.do(name, func(root *os.Root, name string) (err error) {
		file, err = root.OpenFile(name, flag|withoutWaiting, perm)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	info, err = file.Stat()
	if err != nil || !info.Mode().IsRegular() || w.secrets.covers(openedPath(file, h.hostPath(name)), info) {
		closeQuietly(file)
		return nil, nil, fail("EACCES")
	}
	return file, info, nil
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

// secrets are the hidden paths, resolved on first use.
type secrets struct {
	given []string
	paths []string
	files []fs.FileInfo
}

func (s *secrets) load() {
	if s.paths != nil {
		return
	}
	// These would give away the server's memory and variables, and the host's devices.
	s.paths = []string{"/proc", "/sys", "/dev"}
	for _, name := range s.given {
		absolute, err := filepath.Abs(name)
		if name == "" || err != nil {
			continue
		}
		// A hidden link is hidden itself, and so is what it leads to.
		s.paths = append(s.paths, filepath.Join(resolveLinks(filepath.Dir(absolute)), filepath.Base(absolute)), resolveLinks(absolute))
		if info, err := os.Stat(absolute); err == nil {
			s.files = append(s.files, info)
		}
	}
	slices.Sort(s.paths)
	s.paths = slices.Compact(s.paths)
}

func hostWithin(name, dir string) bool {
	if runtime.GOOS != "linux" {
		name, dir = strings.ToLower(name), strings.ToLower(dir)
	}
	return within(guestForm(name), guestForm(dir))
}

// covers reports a hidden host path. With info it also knows a hidden file under another name.
func (s *secrets) covers(hostPath string, info fs.FileInfo) bool {
	s.load()
	return slices.ContainsFunc(s.paths, func(hidden string) bool { return hostWithin(hostPath, hidden) }) ||
		info != nil && slices.ContainsFunc(s.files, func(hidden fs.FileInfo) bool { return os.SameFile(hidden, info) })
}

func (s *secrets) beneath(hostPath string) []string {
	s.load()
	return slices.DeleteFunc(slices.Clone(s.paths), func(hidden string) bool { return !hostWithin(hidden, hostPath) })
}

func (f *FS) filesDirChild(dir *node, name string) (*node, error) {
	if isUnfinished(name) {
		return nil, nil
	}
	folder := f.w.filesDir
	name = join(dir.host.path, name)
	guestPath := join(FilesPath, name)
	info, err := folder.lstat(name)
	if f.w.secrets.covers(folder.hostPath(name), info) {
		return nil, neverGranted(guestPath)
	}
	if err != nil {
		return nil, unlessAbsent(err)
	}
	n := hostNode(guestPath, info)
	n.host, n.seen = &backing{kind: inFilesDir, path: name}, info
	if size, ok := f.w.saved[guestPath]; ok {
		n.cost = usage{size, 1}
	}
	if n.isLink() {
		if n.target, err = folder.readlink(name); err != nil {
			return nil, err
		}
		for _, spelling := range []string{guestForm(folder.path), guestForm(folder.realPath())} {
			if within(n.target, spelling) {
				n.target = path.Join(FilesPath, n.target[len(spelling):])
				break
			}
		}
	}
	return n, nil
}

func (f *FS) filesDirNames(dir *node) ([]string, error) {
	entries, err := f.w.filesDir.entries(dir.host.path)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names, unlessAbsent(err)
}
