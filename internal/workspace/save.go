package workspace

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/job"
)

// A file is written under such a name and then renamed, so that none is ever seen half-written.
const unfinishedPrefix, unfinishedSuffix = ".jsandbox-", ".unfinished"

func isUnfinished(name string) bool {
	return strings.HasPrefix(name, unfinishedPrefix) && strings.HasSuffix(name, unfinishedSuffix)
}

// saver applies one run's changes to FilesDir.
type saver struct {
	*FS
	dir *hostFolder
	// folders maps the guest's folders to the host's, which differ where a name was taken.
	folders map[string]string
	// moved holds a second name for each file that was only renamed.
	moved  map[*node]string
	spare  numbering
	files  []job.File
	failed error
}

func (f *FS) save(changes []change) ([]job.File, error) {
	s := &saver{FS: f, dir: f.w.filesDir, folders: map[string]string{".": "."}, moved: map[*node]string{}, spare: numbering{}}
	if f.w.saved == nil {
		f.w.saved = map[string]int64{}
	}
	s.note(".", fromHost(os.MkdirAll(s.dir.path, 0o755)))
	defer lockFolder(s.dir.path)()

	for _, c := range changes {
		if c.writesFile() && c.now.host != nil {
			s.note(c.name, s.secure(c.now))
		}
	}
	// Only what is in the way is deleted first. The rest goes last, if nothing has failed, so that
	// a failure cannot lose a file that was being moved.
	inTheWay := map[string]bool{}
	for _, c := range changes {
		inTheWay[c.name] = inTheWay[c.name] || c.removes() && (c.now != nil || inTheWay[path.Dir(c.name)])
	}
	s.removeAll(changes, func(c change) bool { return inTheWay[c.name] })
	for _, c := range changes {
		s.note(c.name, s.apply(c))
	}
	s.removeAll(changes, func(c change) bool { return !inTheWay[c.name] })
	return s.files, s.failed
}

func (s *saver) note(name string, err error) {
	if err != nil && s.failed == nil {
		s.failed = job.Errorf(job.CodeInternal, "%q could not be saved in the files folder: %v", name, err).
			WithHint("Check that FILES_DIR is a folder that the server may write to, with space left.")
	}
}

// unchanged reports that the host's file is still the one that the guest found.
func (s *saver) unchanged(name string, was *node) bool {
	if was == nil || was.seen == nil {
		return false
	}
	info, err := s.dir.lstat(name)
	return err == nil && os.SameFile(info, was.seen) &&
		(info.IsDir() || info.Size() == was.seen.Size() && info.ModTime().Equal(was.seen.ModTime()))
}

func (s *saver) removeAll(changes []change, chosen func(change) bool) {
	for _, c := range slices.Backward(changes) {
		if s.failed != nil || !c.removes() || !chosen(c) || !s.unchanged(c.name, c.was) {
			continue
		}
		err := s.dir.do(c.name, (*os.Root).Remove)
		delete(s.w.saved, join(FilesPath, c.name))
		// A folder may hold what the guest never saw, and then it stays.
		if c.was.mode.IsDir() {
			continue
		}
		if s.note(c.name, err); err == nil && c.was.mode.IsRegular() && !c.writesFile() {
			s.files = append(s.files, job.File{Path: c.name, Change: job.Deleted})
		}
	}
}

func (s *saver) apply(c change) error {
	n := c.now
	switch {
	case n == nil:
		return nil
	case c.writesFile():
		return s.saveFile(c)
	case n == c.was && n.mode.IsRegular() && s.unchanged(c.name, n):
		return s.dir.do(c.name, func(root *os.Root, name string) error { return applyStamps(root, name, n) })
	case n.mode.IsDir():
		_, err := s.folder(c.name)
		s.w.saved[join(FilesPath, c.name)] = 0
		return err
	case n != c.was && n.isLink() && staysInside(n.target):
		dir, err := s.folder(path.Dir(c.name))
		if err != nil {
			return err
		}
		_, err = s.claim(join(dir, path.Base(c.name)), func(root *os.Root, name string) error { return root.Symlink(n.target, name) })
		return err
	}
	return nil
}

func applyStamps(root *os.Root, name string, n *node) error {
	if n.restamped || n.seen != nil {
		if err := root.Chmod(name, n.mode.Perm()|0o400); err != nil {
			return err
		}
	}
	return root.Chtimes(name, n.accessed, n.modified)
}

// folder makes a folder and those above it, and returns its name on the host.
func (s *saver) folder(name string) (string, error) {
	if made, ok := s.folders[name]; ok {
		return made, nil
	}
	parent, err := s.folder(path.Dir(name))
	if err != nil {
		return "", err
	}
	if s.w.secrets.covers(s.dir.hostPath(parent), nil) {
		return "", fail("EACCES")
	}
	wanted := join(parent, path.Base(name))
	for candidate := wanted; ; candidate = s.spare.next(wanted) {
		info, err := s.dir.lstat(candidate)
		if s.w.secrets.covers(s.dir.hostPath(candidate), info) || err == nil && !info.IsDir() {
			continue
		}
		if err != nil {
			if err := s.dir.do(candidate, func(root *os.Root, name string) error { return root.Mkdir(name, 0o755) }); err != nil {
				return "", err
			}
		}
		s.folders[name] = candidate
		return candidate, nil
	}
}

// claim makes something under the wanted name, or the first free one like it. create must fail
// with fs.ErrExist where a name is taken.
func (s *saver) claim(wanted string, create func(root *os.Root, name string) error) (string, error) {
	if s.w.secrets.covers(s.dir.hostPath(path.Dir(wanted)), nil) {
		return "", fail("EACCES")
	}
	for candidate := wanted; ; candidate = s.spare.next(wanted) {
		if len(s.w.secrets.beneath(s.dir.hostPath(candidate))) > 0 {
			continue
		}
		if err := s.dir.do(candidate, create); !hasCode(err, "EEXIST") {
			return candidate, err
		}
	}
}

func unfinishedIn(dir string) string {
	return join(dir, unfinishedPrefix+rand.Text()+unfinishedSuffix)
}

// secure gives a file that was only renamed a second name, before its old one can be reused.
func (s *saver) secure(n *node) error {
	name := unfinishedIn(".")
	_, source, err := s.dir.locate(n.host.path)
	if err != nil {
		return err
	}
	if !s.unchanged(n.host.path, n) || s.dir.do(name, func(root *os.Root, name string) error { return root.Link(source, name) }) != nil {
		return s.detach(n)
	}
	s.moved[n] = name
	return nil
}

func (s *saver) writeUnfinished(dir string, n *node) (string, error) {
	name := unfinishedIn(dir)
	return name, s.dir.do(name, func(root *os.Root, name string) error {
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, n.mode.Perm()|0o600)
		if err != nil {
			return err
		}
		buffer := make([]byte, min(n.size+1, 1<<20))
		_, err = io.CopyBuffer(struct{ io.Writer }{file}, io.NewSectionReader(n.content, 0, n.size), buffer)
		if err = errors.Join(err, file.Close()); err != nil {
			_ = root.Remove(name)
		}
		return err
	})
}

func (s *saver) saveFile(c change) error {
	n := c.now
	file := job.File{Path: c.name, Change: c.kind(), Size: n.size}
	name, err := s.place(c)
	if err == nil {
		if name != c.name {
			file.Change = job.Created
		}
		file.Path, file.HostPath = name, filepath.Join(s.dir.path, filepath.FromSlash(name))
		s.w.saved[join(FilesPath, name)] = n.cost.bytes / int64(max(n.links, 1))
	}
	var readErr error
	switch {
	case n.host == nil && (err != nil || n.size <= maxReturned):
		file.Content, readErr = readAll(n.content, n.size)
	case err == nil && n.size <= maxReturned:
		var host *os.File
		if host, _, readErr = s.w.openHost(s.dir, name, os.O_RDONLY, 0); readErr == nil {
			file.Content, readErr = readAll(host, n.size)
			closeQuietly(host)
		}
	}
	s.files = append(s.files, file)
	return errors.Join(err, readErr)
}

// place puts a file on the host, and returns the name that it got.
func (s *saver) place(c change) (string, error) {
	dir, err := s.folder(path.Dir(c.name))
	if err != nil {
		return "", err
	}
	unfinished, moved := s.moved[c.now]
	if !moved {
		if c.now.host != nil {
			return "", fail("EIO")
		}
		if unfinished, err = s.writeUnfinished(dir, c.now); err != nil {
			return "", err
		}
	}
	root, source, err := s.dir.locate(unfinished)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Remove(source) }() // It is gone already after a rename.
	_ = applyStamps(root, source, c.now)       // Not every file system keeps modes and times.

	name := join(dir, path.Base(c.name))
	if !c.working && c.kind() == job.Updated && s.unchanged(name, c.was) {
		return name, s.dir.do(name, func(root *os.Root, name string) error { return root.Rename(source, name) })
	}
	return s.claim(name, func(root *os.Root, name string) error {
		// Unlike a rename, a link fails rather than overwrite. Not every file system has them.
		if err := root.Link(source, name); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
		if _, err := root.Lstat(name); err == nil {
			return fs.ErrExist
		}
		return root.Rename(source, name)
	})
}
