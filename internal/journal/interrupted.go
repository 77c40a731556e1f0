package journal

import (
	"errors"
	"io/fs"
	"math"
	"slices"
	"time"
)

// A process that is killed within a change cannot store how it left the file. This file tells what such a
// change did from what someone else has done since.

// anySize is the MaxSize of a file that a revert is restoring. No change of a job has it.
const anySize = math.MaxInt64

// changeClock gives the time at which a change begins. Tests set it back, as if the process had then stalled.
var changeClock = time.Now

// explains reports that the job, or a change that was interrupted, left the file as it is now.
func (f *fileState) explains(now *stamp) bool {
	const longestChange = time.Second
	isInTime := now.modified().Before(time.Unix(0, f.Pending).Add(longestChange))
	return now.same(f.stamp()) || f.mayHaveLeft(now) && (isInTime || now.modified().Equal(f.stamp().modified()))
}

func (f *fileState) mayHaveLeft(now *stamp) bool {
	return f.Pending != 0 && now.Mode.IsRegular() && now.ID == f.ID && f.MinSize <= now.Size && now.Size <= f.MaxSize
}

// recognizeInterrupted looks into a file whose time is too late for the change that was interrupted. The process
// may have stalled, or the disk may have its own clock. If the content is that change's, its time is corrected.
func (r *reverter) recognizeInterrupted(v view, name text, now *stamp) error {
	for _, file := range r.interrupted {
		if !file.state.mayHaveLeft(now) || file.state.explains(now) {
			continue
		}
		spans, ok := file.expectedContent(now.Size)
		if !ok {
			continue
		}
		if err := checkSpans(v, name, spans...); err == nil {
			file.state.Pending = now.modified().UnixNano()
		} else if !errors.Is(err, errEdited) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// expectedContent returns what a file of some size holds if its interrupted change was the last. It returns false
// if the journal knows too little of the file to rule out an edit.
func (h *fileHistory) expectedContent(size int64) (spans []span, ok bool) {
	state := &h.state
	if state.MaxSize != anySize || h.was == nil {
		return []span{state.Run}, state.Run.Offset == 0 && state.Run.Length == size && size == state.MaxSize
	}
	// A revert first gives the file its old size, and then writes the ranges in order.
	last := slices.IndexFunc(h.ranges, func(kept record) bool { return kept.Span == state.Run })
	for _, kept := range h.ranges[:last+1] {
		spans = append(spans, kept.Span)
	}
	return spans, size == h.was.Size && (last >= 0 || size != state.Size)
}
