package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

// saveTimeout bounds the wait for a folder that another process keeps locked.
const saveTimeout = time.Minute

// saver copies the files that a job left in its working folder into FilesDir. It overwrites nothing:
// where a name is taken, report.json becomes report-1.json.
type saver struct {
	*FS
	// folders maps the working folder's folders to their guest paths in ./files.
	folders map[string]string
	// saved has the first name of each file, to which its hard links are linked.
	saved map[*node]string
	// claimed has the guest path under which each file was saved, by its name in the working folder.
	claimed map[string]string
	spare   numbering
}

// saveWorkingFolder returns the files that it could not save, with their content. The others are in the trace.
func (f *FS) saveWorkingFolder() (unsaved []job.File, err error) {
	_, changes := f.changes(true)
	if changes = withoutDeletions(changes); len(changes) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), saveTimeout)
	defer cancel()
	// The guest has ended, and these files have been counted already.
	f.life, f.moving, f.beingMoved, f.beforeHostWrite = ctx, true, usage{1 << 60, 1 << 30}, nil
	f.savedAs = map[string]string{}
	s := &saver{FS: f, folders: map[string]string{".": FilesPath}, saved: map[*node]string{}, spare: numbering{}}
	s.claimed = map[string]string{}
	for _, c := range changes {
		if err = s.save(c); err != nil {
			err = fmt.Errorf("%q could not be saved in the files folder: %w", c.name, err)
			break
		}
	}
	if err == nil {
		return nil, nil
	}
	// The script may have deleted files because it had written these, so the deletions must not stay alone.
	if len(f.journals) > 0 && f.revert(context.Background(), func() bool { return true }) {
		err = fmt.Errorf("%w. The job's other changes to that folder were taken back", err)
	}
	unsaved, _ = f.report(changes)
	return unsaved, job.Errorf(job.CodeInternal, "%v", err).
		WithHint(fmt.Sprintf("Check that %s is a folder that the server may write to, with space left.",
			option.FilesDir))
}

func (s *saver) save(c change) error {
	dir, err := s.folder(path.Dir(c.name))
	if err != nil {
		return err
	}
	n, wanted := c.now, join(dir, path.Base(c.name))
	// SQLite would apply a journal to whichever database has its name, so it must follow its own to a new one.
	for _, suffix := range []string{"-journal", "-wal", "-shm"} {
		if database, ok := strings.CutSuffix(c.name, suffix); ok && s.claimed[database] != "" {
			wanted = s.claimed[database] + suffix
		}
	}
	if first, ok := s.saved[n]; ok {
		if _, err := s.claim(wanted, c.name, func(name string) error { return s.link(first, name) }); err == nil {
			return nil
		}
	}
	var file *File
	s.saved[n], err = s.claim(wanted, c.name, func(name string) (err error) {
		file, err = s.openFile(name, WriteOnly|Create|Exclusive, n.mode.Perm())
		return err
	})
	if err != nil {
		return err
	}
	err = s.copyBytes(unlocked{file}, n.content, n.size)
	if err == nil && n.restamped {
		// Not every file system keeps times.
		_ = file.restamp(func(p place) error { return s.chtimes(p, n.accessed, n.modified) })
	}
	return cmp.Or(err, file.close())
}

// claim creates something under the wanted name, or else under the first free one like it.
func (s *saver) claim(wanted, writtenAs string, create func(name string) error) (string, error) {
	for name := wanted; ; name = s.spare.next(wanted) {
		if s.isHidden(name) {
			continue
		}
		if err := create(name); !hasCode(err, "EEXIST") {
			if saved := s.w.filesDir.relative(name); err == nil && saved != writtenAs {
				s.savedAs[saved] = writtenAs
			}
			s.claimed[writtenAs] = name
			return name, err
		}
	}
}

// isHidden reports a name that a secret has, in a folder that is not hidden itself.
func (s *saver) isHidden(guestPath string) bool {
	_, err := s.resolve(guestPath, false, writing)
	if refusal, ok := errors.AsType[*job.Error](err); !ok || refusal.Code != job.CodePermission {
		return false
	}
	_, err = s.existing(path.Dir(guestPath), true, writing)
	return err == nil
}

// folder finds or creates the counterpart of a folder, and of those above it.
func (s *saver) folder(name string) (string, error) {
	if made, ok := s.folders[name]; ok {
		return made, nil
	}
	parent, err := s.folder(path.Dir(name))
	if err != nil {
		return "", err
	}
	wanted := join(parent, path.Base(name))
	for candidate := wanted; ; candidate = s.spare.next(wanted) {
		if s.isHidden(candidate) {
			continue
		}
		p, err := s.resolve(candidate, false, writing)
		if err == nil && p.node == nil {
			var source place
			if source, err = s.existing(join(Dir, name), false, reading); err == nil {
				err = s.mkdir(candidate, source.node.mode.Perm()|0o700)
			}
			if err == nil || hasCode(err, "EEXIST") {
				p, err = s.existing(candidate, false, writing)
			}
		}
		if err != nil {
			return "", err
		}
		if p.node.mode.Type() == fs.ModeDir {
			s.folders[name] = candidate
			return candidate, nil
		}
	}
}
