package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

// CommitOptions say how a run ended and what becomes of its files.
type CommitOptions struct {
	// WorkingFolder also reports what was left in the working folder, and saves it in FilesDir.
	WorkingFolder bool
	// CutShort says that the run was stopped, so that the result is due at once. All that it wrote is kept
	// even so, but the report may leave out contents that are in FilesDir.
	CutShort bool
	// ReturnSessionFiles, without WorkingFolder, reports what was written in the working folder among the
	// other files and with its content, in place of [FS.SessionFiles].
	ReturnSessionFiles bool
}

const (
	// maxReturned is the size past which the content of a file in FilesDir is left out of the report.
	maxReturned = 8 << 20
	// optionalWork is the time that a run which was cut short may spend on what is not essential.
	optionalWork = 20 * time.Millisecond
)

// Commit ends the view and keeps its changes. It reports those to ./files, sorted by path. If the working
// folder could not be saved, it reverts FilesDir, and returns a *job.Error beside a report in which the
// unsaved files have their content but no HostPath. After [FS.Revert] it keeps and reports nothing.
func (f *FS) Commit(options CommitOptions) (files []job.File, err error) {
	defer f.lock()()
	if f.ended {
		return nil, job.Errorf(job.CodeInternal, "the run's files were already committed or dropped")
	}
	if f.reverted {
		defer f.discard()
		return nil, f.revertFailure()
	}
	f.life = context.Background()
	if f.holds == 0 {
		f.closeAll()
	}
	var returned []job.File
	if !options.WorkingFolder && !f.discardFiles {
		_, inWorking := f.changes(true)
		if options.ReturnSessionFiles {
			if returned, err = f.report(withoutDeletions(slices.Clone(inWorking))); err == nil {
				inWorking = nil
			}
		}
		for _, c := range inWorking {
			f.sessionFiles = append(f.sessionFiles, f.describe(c))
		}
	}
	var unsaved []job.File
	switch {
	case f.discardFiles:
		err = f.discardFilesDir()
	case f.w.filesDir == nil:
		inFiles, inWorking := f.changes(options.WorkingFolder)
		files, err = f.report(append(inFiles, withoutDeletions(inWorking)...))
	case options.WorkingFolder:
		unsaved, err = f.saveWorkingFolder()
	}
	optional, cancel := context.Background(), func() {}
	if options.CutShort {
		optional, cancel = context.WithTimeout(optional, optionalWork)
	}
	defer cancel()
	if f.w.filesDir != nil && !f.discardFiles {
		files = append(unsaved, f.reportFilesDir(optional)...)
	}
	f.commitJournals(optional)
	files = append(files, returned...)
	slices.SortStableFunc(files, func(a, b job.File) int { return cmp.Compare(a.Path, b.Path) })
	if f.holds > 0 {
		f.save()
		f.pause()
	} else {
		f.keep()
		f.end()
	}
	return files, err
}

// reportFilesDir describes the changes to FilesDir. It reads the files that were written, as long as
// memory and ctx allow. Those that were only renamed are not read.
func (f *FS) reportFilesDir(ctx context.Context) []job.File {
	changes := f.hostChanges()
	slices.SortFunc(changes, func(a, b hostChange) int { return cmp.Compare(a.Path, b.Path) })
	files, room := make([]job.File, len(changes)), f.w.config.Limits.Disk
	memory, held := f.w.config.Memory, int64(0)
	for i, c := range changes {
		if c.Change != job.Deleted {
			c.HostPath = filepath.Join(f.w.filesDir.path, filepath.FromSlash(c.Path))
			c.WrittenAs = f.savedAs[c.Path]
		}
		if c.written && c.Size <= min(maxReturned, room-held) && ctx.Err() == nil &&
			(memory == nil || memory.Grow(c.Size)) {
			held += c.Size
			if file, err := f.w.openHost(&f.w.filesDir.hostFolder, c.Path); err == nil {
				c.Content, _ = readAll(file, c.Size) // The file is saved, and its content only a convenience.
				closeQuietly(file)
			}
		}
		files[i] = c.File
	}
	if memory != nil {
		memory.Shrink(held) // The contents are the caller's from here on.
	}
	return files
}

func (f *FS) commitJournals(ctx context.Context) {
	for folder, j := range f.journals {
		if summary := j.Commit(ctx); f.isFilesDir(folder) {
			f.undoNote = undoNote(summary, f.w.filesDir.path)
		}
	}
	f.journals = nil
}

func (f *FS) isFilesDir(folder string) bool {
	return f.w.filesDir != nil && folder == f.w.filesDir.realPath()
}

// SessionFiles returns, after a Commit without WorkingFolder, the changes in the working folder outside
// ./files. They are sorted by path, and have no content.
func (f *FS) SessionFiles() []job.File {
	defer f.lock()()
	return f.sessionFiles
}

// UndoNote returns, after Commit, one line that says what the run overwrote or deleted in FilesDir and
// how to get it back. It is empty if there was nothing.
func (f *FS) UndoNote() string {
	defer f.lock()()
	return f.undoNote
}

func undoNote(s journal.Summary, filesDir string) string {
	var did []string
	if s.Overwritten > 0 {
		did = append(did, "overwrote "+countFiles(s.Overwritten))
	}
	if s.Deleted > 0 {
		did = append(did, "deleted "+countFiles(s.Deleted))
	}
	if len(did) == 0 {
		return ""
	}
	what := "This job " + strings.Join(did, " and ") + "."
	how := "Sandbox.Undo"
	if option.FilesDir.String() != option.FilesDir.Option {
		how = fmt.Sprintf("`jsandbox undo %s %s`", option.FilesDir, shellWord(filesDir))
	}
	switch {
	case s.NotKept == 0:
		return fmt.Sprintf("%s The old content is kept: %s restores it.", what, how)
	case s.NotKept < s.Overwritten+s.Deleted:
		return fmt.Sprintf("%s The undo store could not keep %s; %s can restore the rest.", what,
			countFiles(s.NotKept), how)
	}
	return what + " The undo store could not keep the old content."
}

func countFiles(n int) string {
	if n == 1 {
		return "1 file"
	}
	return fmt.Sprintf("%d files", n)
}

// shellWord quotes a path, so that the command can be pasted into a shell.
func shellWord(name string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@"
	if strings.Trim(filepath.ToSlash(name), plain) == "" {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}

// Revert takes back all that the view did on the host, and reports whether it has. It changes nothing if
// someone else has since changed one of those files, if old content was not kept, if the view changed more
// than one host folder, or if confirm, which may be nil, declines. confirm is called last, and must not call
// back into the workspace. Once it has agreed, the view accepts no more changes to the host.
func (f *FS) Revert(ctx context.Context, confirm func() bool) bool {
	defer f.lock()()
	if f.ended || f.reverted {
		return f.reverted && len(f.journals) == 0
	}
	return f.revert(ctx, func() bool {
		f.reverted = confirm == nil || confirm()
		return f.reverted
	})
}

func (f *FS) revert(ctx context.Context, confirm func() bool) bool {
	if len(f.journals) == 0 {
		return confirm()
	}
	for _, j := range f.journals {
		if len(f.journals) > 1 {
			return false
		}
		if reverted, _ := j.Revert(ctx, confirm); !reverted {
			return false
		}
	}
	f.closeAll()
	f.ownFiles.revert()
	f.ownNames.revert()
	f.chargeHost(usage{}.minus(f.onHost))
	f.journals, f.trace = nil, trace{}
	return true
}

// revertFailure is the error of a revert that began and then failed, as on a broken disk.
func (f *FS) revertFailure() error {
	if len(f.journals) == 0 {
		return nil
	}
	f.commitJournals(context.Background())
	return job.Errorf(job.CodeInternal, "the job's changes to the files folder could be taken back only in part").
		WithHint("Check the disk. An undo takes back the rest.")
}

// discardFilesDir serves Run.DiscardFiles.
func (f *FS) discardFilesDir() (err error) {
	if f.w.filesDir == nil || f.journals[f.w.filesDir.realPath()] == nil ||
		f.revert(context.Background(), func() bool { return true }) {
		return nil
	}
	if err = f.journals[f.w.filesDir.realPath()].Discard(); err == nil {
		return nil
	}
	if _, isConflict := errors.AsType[*journal.ConflictError](err); !isConflict {
		err = errnoOf(err)
	}
	return job.Errorf(job.CodeInternal, "some changes to the files folder could not be discarded: %v", err)
}

// Discard ends the view and drops its changes, those on the host too if [FS.Revert] can. It does nothing
// after Commit.
func (f *FS) Discard() {
	defer f.lock()()
	f.discard()
}

func (f *FS) discard() {
	if f.ended || f.w.held == f {
		return
	}
	f.closeAll()
	if !f.reverted {
		f.revert(context.Background(), func() bool { return true })
	}
	f.commitJournals(context.Background())
	if f.holds > 0 {
		f.restart()
	} else {
		f.end()
	}
}

func (f *FS) closeAll() {
	for file := range f.open {
		_ = file.close() // As when a process exits, nobody is left to be told.
	}
}

func (f *FS) end() {
	for n := range f.holders {
		f.setContent(n, nil)
	}
	f.ended, f.root, f.working, f.copies, f.found, f.trace = true, nil, nil, nil, nil, trace{}
	if delete(f.w.views, f); len(f.w.views) == 0 {
		f.w.closeRoots()
	}
}
