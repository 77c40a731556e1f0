package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ConflictError lists the files that stand in the way of a revert, by their names within the folder.
type ConflictError struct {
	// Edited files were changed, replaced or removed by someone else.
	Edited []string
	// NotKept files were too large for the store, or could not be read.
	NotKept []string
}

func (e *ConflictError) Error() string {
	var reasons []string
	if len(e.Edited) > 0 {
		reasons = append(reasons, "changed since by someone else: "+firstFew(e.Edited))
	}
	if len(e.NotKept) > 0 {
		reasons = append(reasons, "old content not kept: "+firstFew(e.NotKept))
	}
	return strings.Join(reasons, "; ")
}

func firstFew(names []string) string {
	const most = 5
	var quoted []string
	for _, name := range names[:min(most, len(names))] {
		quoted = append(quoted, strconv.Quote(name))
	}
	list := strings.Join(quoted, ", ")
	if len(names) > most {
		list += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return list
}

// These errors say why one record cannot be reverted.
var (
	errEdited  = errors.New("edited")
	errNotKept = errors.New("not kept")
)

// policy says how a revert treats the changes of others.
type policy struct {
	// rerun is for a job that will run again. Its appends are taken out from among anyone else's.
	rerun bool
	// partial skips the records that conflict, instead of giving up.
	partial bool
}

// reverter reads one entry's log backwards. Each step is harmless when repeated, and the entry stores how
// many are done, so a revert that was killed can be resumed.
type reverter struct {
	entry  *entry
	root   *os.Root
	policy policy

	// offsets has the start of each record, and then the end of the last one.
	offsets []int64
	// done counts the records that are reverted.
	done  int
	files map[int]*fileHistory
	// known lists the states in which the job saw or left each tracked file. Any other is a later edit.
	known map[identity][]*stamp
	// interrupted has the files that were being changed when a process was killed.
	interrupted map[identity]*fileHistory
	// created lists, for each ID, the positions of the records that created a file with it.
	created map[FileID][]int
	notices []notice

	conflicts ConflictError
}

// identity tells a job's files apart. An ID does not, because the host gives that of a deleted file to a new one.
type identity struct {
	id         FileID
	generation int
}

// identify returns the file that had an ID at a position in the log.
func (r *reverter) identify(id FileID, position int) identity {
	generation, _ := slices.BinarySearch(r.created[id], position+1)
	return identity{id, generation}
}

// fileHistory is all that the entry holds about one tracked file.
type fileHistory struct {
	number   int
	identity identity
	// was is nil if the job created the file.
	was      *stamp
	state    fileState
	ranges   []record
	appended []span
	// removedAs has the file's state each time that the job deleted one of its names.
	removedAs []*stamp
	lost      bool
	// gone is true if the job both created and deleted the file.
	gone bool
}

func newReverter(e *entry, root *os.Root, p policy) (*reverter, error) {
	r := &reverter{
		entry: e, root: root, policy: p, offsets: []int64{0},
		files: map[int]*fileHistory{}, known: map[identity][]*stamp{}, interrupted: map[identity]*fileHistory{},
		created: map[FileID][]int{}, notices: readNotices(e.shared.dir, 0),
	}
	var err error
	if _, r.offsets[0], err = scanLog(e.log, r.index); err != nil {
		return nil, err
	}
	for _, file := range r.files {
		if file.state.Pending != 0 {
			r.interrupted[file.identity] = file
		}
		if state := &file.state; !state.Rewritten && state.Run.Length > 0 &&
			(len(file.appended) == 0 || file.appended[len(file.appended)-1] != state.Run) {
			file.appended = append(file.appended, state.Run)
		}
	}
	r.done, err = e.readProgress()
	return r, err
}

func (r *reverter) index(rec *record, end int64) (err error) {
	position := len(r.offsets) - 1
	r.offsets = append(r.offsets, end)
	file := r.files[rec.File]
	switch {
	case rec.Op == opOpen:
		file = &fileHistory{number: rec.File, was: rec.Was}
		r.files[rec.File] = file
		if file.state, err = r.entry.readState(rec.File); rec.Was != nil {
			file.identity = r.identify(rec.Was.ID, position)
			r.know(file, rec.Was)
		} else {
			r.created[file.state.ID] = append(r.created[file.state.ID], position)
			file.identity = r.identify(file.state.ID, position)
		}
		r.know(file, file.state.stamp())
	case rec.File == 0:
	case file == nil:
		return damaged("it refers to a file that was not opened")
	case rec.Op == opRange:
		file.ranges = append(file.ranges, *rec)
	case rec.Op == opAppend:
		file.appended = append(file.appended, rec.Span)
	case rec.Op == opLost:
		file.lost = true
	case rec.Op == opRemove:
		file.gone, file.removedAs = rec.Kept == keptOwn, append(file.removedAs, rec.Was)
		r.know(file, rec.Was)
	}
	return err
}

func (r *reverter) know(file *fileHistory, s *stamp) {
	r.known[file.identity] = append(r.known[file.identity], s)
}

// preview reports what apply would, without changing anything.
func (r *reverter) preview(ctx context.Context) error {
	return r.run(ctx, newPreview(ctx, r), func(int) error { return nil })
}

// apply reverts the folder. It cannot be interrupted, since the folder would be left half reverted.
func (r *reverter) apply() error {
	return r.run(context.Background(), &realFolder{reverter: r}, func(done int) error {
		r.done = done
		return r.entry.writeProgress(done)
	})
}

func (r *reverter) run(ctx context.Context, v view, progress func(done int) error) error {
	_, isPreview := v.(*preview)
	edited, notKept := map[text]bool{}, map[text]bool{}
	r.conflicts = ConflictError{}
	note := func(seen map[text]bool, list *[]string, name text) {
		if !seen[name] {
			seen[name], *list = true, append(*list, string(name))
		}
	}
	count := len(r.offsets) - 1
	for done := r.done; done < count; done++ {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		rec, err := r.recordAt(count - 1 - done)
		if err != nil {
			return err
		}
		switch err = r.revert(v, rec); {
		case errors.Is(err, errEdited):
			note(edited, &r.conflicts.Edited, rec.Path)
		case errors.Is(err, errNotKept):
			note(notKept, &r.conflicts.NotKept, rec.Path)
		case isPreview && errors.Is(err, fs.ErrPermission):
			// The job may have closed a folder to everyone. apply opens it again first, and checks then.
		case err != nil:
			return fmt.Errorf("%s: %w", rec.Path, err)
		}
		if err != nil && !isPreview && !r.policy.partial {
			break
		}
		if err := progress(done + 1); err != nil {
			return err
		}
	}
	if len(edited)+len(notKept) > 0 && !r.policy.partial {
		return &ConflictError{r.conflicts.Edited, r.conflicts.NotKept}
	}
	return nil
}

func (r *reverter) recordAt(i int) (*record, error) {
	line := make([]byte, r.offsets[i+1]-r.offsets[i])
	if _, err := r.entry.log.ReadAt(line, r.offsets[i]); err != nil {
		return nil, err
	}
	rec := &record{position: i}
	return rec, parseRecord(line, rec)
}

// view is the folder that a revert works on: the real one, or a preview of it.
type view interface {
	// context ends when long reads should stop.
	context() context.Context
	// stat returns nil if nothing has that name.
	stat(name text) (*stamp, error)
	open(name text) (*os.File, error)
	// remove leaves a folder that is not empty.
	remove(name text, what *stamp) error
	rename(from, to text) error
	// restore brings back what a record removed.
	restore(rec *record) error
	restoreContent(name text, file *fileHistory) error
	// cut takes ranges out of a file. They are in ascending order.
	cut(name text, file *fileHistory, ranges []span) error
	setAttributes(name text, from, to *stamp) error
}

// revert takes back one record. A record whose effect is absent is no error: its process may have been
// killed before the operation, or an earlier revert after taking it back.
func (r *reverter) revert(v view, rec *record) error {
	if rec.Path == "" {
		return nil
	}
	now, err := v.stat(rec.Path)
	if err == nil && now != nil {
		err = r.recognizeInterrupted(v, rec.Path, now)
	}
	if err != nil {
		return err
	}
	if file := r.files[rec.File]; file != nil && file.gone {
		if rec.Op == opRemove && now != nil && now.ID == rec.Was.ID && now.same(rec.Was) {
			return v.remove(rec.Path, now) // The job was killed just before it deleted the file.
		}
		return nil
	}
	switch rec.Op {
	case opOpen:
		return r.revertFile(v, rec.Path, r.files[rec.File], now)
	case opRemove:
		return r.revertRemove(v, rec, now)
	case opRename:
		return r.revertRename(v, rec, now)
	}
	switch {
	case now == nil:
		return nil
	case rec.Op == opMkdir && now.Mode.IsDir(), rec.Op == opSymlink && now.same(rec.Now):
		return v.remove(rec.Path, now)
	case rec.Op == opAttributes && now.same(rec.Was):
		if now.Mode != rec.Now.Mode && now.Mode != rec.Was.Mode {
			return errEdited
		}
		return v.setAttributes(rec.Path, rec.Now, rec.Was)
	case rec.Op == opLink && r.isUnedited(rec, now):
		if other, err := v.stat(rec.From); err != nil || other == nil {
			return cmp.Or(err, errEdited) // This is the file's only name now.
		}
		return v.remove(rec.Path, now)
	}
	return errEdited
}

// isUnedited reports that now is the file which a record describes, as the job saw it or left it.
func (r *reverter) isUnedited(rec *record, now *stamp) bool {
	file := r.identify(rec.Was.ID, rec.position)
	if now.same(rec.Was) || rec.Was.Mode.IsRegular() && slices.ContainsFunc(r.known[file], now.same) {
		return true
	}
	interrupted := r.interrupted[file]
	return interrupted != nil && rec.Was.Mode.IsRegular() && interrupted.state.explains(now)
}

func (r *reverter) revertRemove(v view, rec *record, now *stamp) error {
	switch {
	case now != nil && now.Mode.IsDir() && rec.Was.Mode.IsDir():
		if now.Mode == unfinishedFolder {
			return v.setAttributes(rec.Path, now, rec.Was)
		}
		return nil
	case now != nil && r.isUnedited(rec, now):
		return nil
	case now != nil:
		return errEdited
	case rec.Kept == keptNot:
		return errNotKept
	}
	if err := r.checkParent(v, rec.Path); err != nil {
		return err
	}
	if rec.At != 0 {
		kept, err := os.Lstat(r.entry.keptPath(rec.At))
		if err != nil || rec.Kept == keptCopy && kept.Size() != rec.Was.Size {
			return errNotKept // A power cut can leave the store incomplete.
		}
	}
	return v.restore(rec)
}

func (r *reverter) checkParent(v view, name text) error {
	parent, err := v.stat(name.parent())
	if err == nil && (parent == nil || !parent.Mode.IsDir()) {
		return errEdited
	}
	return err
}

func (r *reverter) revertRename(v view, rec *record, now *stamp) error {
	source, err := v.stat(rec.From)
	switch {
	case err != nil:
		return err
	case source != nil && now != nil && source.ID == now.ID && strings.EqualFold(string(rec.From), string(rec.Path)):
		return v.rename(rec.Path, rec.From) // The file system ignores case.
	case source != nil && r.isUnedited(rec, source) && (now == nil || rec.Replaces && source.ID == rec.Was.ID):
		return nil
	case source != nil || now == nil || !r.isUnedited(rec, now):
		return errEdited
	}
	if err := r.checkParent(v, rec.From); err != nil {
		return err
	}
	return v.rename(rec.Path, rec.From)
}

// revertFile gives a tracked file its original content, or deletes it if the job created it.
func (r *reverter) revertFile(v view, name text, file *fileHistory, now *stamp) error {
	state := &file.state
	switch {
	case file.was == nil && now == nil, file.was != nil && !state.Changed:
		return nil
	case now == nil || !now.Mode.IsRegular():
		return errEdited
	case !state.Changed && now.Size == 0:
		return v.remove(name, now) // The job was killed just after it created the file.
	case !state.Changed:
		return errEdited
	case state.Shared || !state.explains(now) && !slices.ContainsFunc(file.removedAs, now.same):
		return r.revertAppends(v, name, file, now)
	}
	// A clock can be too coarse to show an edit, and a program can set the time back.
	if state.Pending == 0 && now.same(state.stamp()) {
		if err := checkSpans(v, name, state.Run); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	if file.was == nil {
		return v.remove(name, now)
	}
	if file.lost {
		return errNotKept
	}
	return v.restoreContent(name, file)
}

// maxMovedBytes bounds what a cut moves down, and so how long the file is inconsistent.
const maxMovedBytes = 8 << 20

// revertAppends takes the job's bytes out of a file to which others have written too.
func (r *reverter) revertAppends(v view, name text, file *fileHistory, now *stamp) error {
	leftByAJob := file.state.explains(now) || slices.ContainsFunc(r.notices, func(n notice) bool {
		return n.Cut.Length > 0 && n.Now != nil && n.Now.ID == now.ID && n.Now.same(now)
	})
	if file.state.Rewritten || !r.policy.rerun && !leftByAJob {
		return errEdited
	}
	ranges := slices.Clone(file.appended)
	if last := len(ranges) - 1; file.state.Pending != 0 && last >= 0 && ranges[last].Offset == now.Size {
		ranges = ranges[:last] // The job was killed just before it wrote this.
	}
	var length int64
	for i := range ranges {
		for _, n := range r.notices {
			if n.Now != nil && n.Now.ID == file.state.ID && n.Time > ranges[i].Time && n.Cut.end() <= ranges[i].Offset {
				ranges[i].Offset -= n.Cut.Length
			}
		}
		if length += ranges[i].Length; i > 0 && ranges[i].Offset < ranges[i-1].end() {
			return errEdited
		}
	}
	if len(ranges) > 0 {
		if now.Size-ranges[0].Offset-length > maxMovedBytes {
			return errEdited
		}
		if err := checkSpans(v, name, ranges...); err != nil {
			return err
		}
		if err := v.cut(name, file, ranges); err != nil {
			return err
		}
	}
	if file.was == nil && now.Size == length {
		return v.remove(name, now)
	}
	return nil
}

// checkSpans returns errEdited unless a file holds the bytes that the job wrote.
func checkSpans(v view, name text, spans ...span) error {
	if len(spans) == 0 || spans[0].Length == 0 {
		return nil
	}
	file, err := v.open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	for _, s := range spans {
		if ok, err := s.isIn(v.context(), file, s.Offset); err != nil || !ok {
			return cmp.Or(err, errEdited)
		}
	}
	return nil
}
