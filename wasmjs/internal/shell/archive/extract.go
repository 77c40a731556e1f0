package archive

import (
	"cmp"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// member is what an archive says of a file.
type member struct {
	// path is where it is to be made.
	path string
	mode fs.FileMode
	time time.Time
	// link is the target of a symbolic link or, for a regular file, the path of another name of it.
	link string
}

// extractor makes the files of an archive. Links are made last, so that no member is written through one.
type extractor struct {
	*proc.Process
	postponed []member
}

func climbs(name string) bool { return slices.Contains(strings.Split(name, "/"), "..") }

func (x *extractor) extract(m member, content io.Reader) {
	m.path = cmp.Or(strings.TrimRight(m.path, "/"), "/")
	err := x.FS().MkdirAll(x.Path(path.Dir(m.path)), 0o777&^x.Umask)
	if m.mode.IsDir() || m.mode&fs.ModeSymlink != 0 {
		x.Keep(128 + len(m.path) + len(m.link))
		x.postponed = append(x.postponed, m)
	}
	switch {
	case err != nil:
	case m.mode.IsDir():
		err = x.FS().MkdirAll(x.Path(m.path), 0o700)
	case m.mode&fs.ModeSymlink != 0:
	case m.link != "":
		if m.link != m.path {
			_ = x.FS().Unlink(x.Path(m.path))
			err = x.FS().Link(x.Path(m.link), x.Path(m.path))
		}
	default:
		err = x.write(m, content)
	}
	if err != nil {
		x.Warn("%s: Cannot create: %v", m.path, err)
	}
}

func (x *extractor) write(m member, content io.Reader) error {
	_ = x.FS().Unlink(x.Path(m.path)) // Creating it reports a failure.
	file, err := x.OpenFile(m.path, proc.Overwrite|workspace.NoFollow, m.mode.Perm())
	if err != nil {
		return err
	}
	if err = cmp.Or(pump(x.Process, file, content, inflateFuel), file.Close()); err != nil || file.Raw == nil {
		return err
	}
	return x.FS().Chtimes(x.Path(m.path), time.Now(), m.time)
}

// finish makes the links, and then gives the folders their modes and times.
func (x *extractor) finish() {
	for _, m := range x.postponed {
		if !m.mode.IsDir() {
			_ = x.FS().Unlink(x.Path(m.path))
			if err := x.FS().Symlink(m.link, x.Path(m.path)); err != nil {
				x.Warn("%s: Cannot create symlink to '%s': %v", m.path, m.link, err)
			}
		}
	}
	for _, m := range slices.Backward(x.postponed) {
		if m.mode.IsDir() {
			// The sandbox's fixed folders refuse both.
			_ = x.FS().Chtimes(x.Path(m.path), time.Now(), m.time)
			_ = x.FS().Chmod(x.Path(m.path), m.mode.Perm()&^x.Umask)
		}
	}
}
