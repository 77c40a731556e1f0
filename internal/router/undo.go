package router

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

var optionPartial = option.Name{Option: "UndoOptions.Partial", Flag: "partial"}

// Recover reverts the jobs of killed processes, in all folders. Only the first call does anything.
func (r *Router) Recover() {
	r.recovered.Do(func() { r.undo.Recover(context.Background(), "") })
}

// Undo reverts the last job that changed a folder.
func (r *Router) Undo(ctx context.Context, filesDir string, options job.UndoOptions) (job.PastJob, error) {
	ctx, leave, err := r.enterUndo(ctx, filesDir)
	if err != nil {
		return job.PastJob{}, err
	}
	defer leave()
	undone, err := r.undo.Undo(ctx, workspace.RealPath(filesDir), options.Partial)
	conflict, isConflict := errors.AsType[*journal.ConflictError](err)
	switch {
	case err == nil:
		return pastJob(undone), nil
	case errors.Is(err, journal.ErrNothingToUndo):
		err = job.Errorf(job.CodeNotFound, "There is no job to undo in %s.", filesDir).WithHint(fmt.Sprintf(
			"A job is kept for a limited time, under the %s of the server that ran it.", option.CacheDir))
	case isConflict:
		err = invalid("The last job in %s was not undone, because of these files (%v).", filesDir, conflict).
			WithHint(fmt.Sprintf("Use %s to leave them as they are and restore the rest.", optionPartial))
	case errors.Is(err, journal.ErrDamaged) && options.Partial:
		err = job.Errorf(job.CodeInternal, "Nothing was restored, and the job has been dropped: %v.", err)
	case errors.Is(err, journal.ErrDamaged):
		err = job.Errorf(job.CodeInternal, "The last job in %s cannot be undone: %v.", filesDir, err).
			WithHint(fmt.Sprintf("Use %s to drop it, and so reach the jobs before it.", optionPartial))
	default:
		err = failure.AsError(ctx, fmt.Errorf("the last job in %s could not be undone: %w", filesDir, err))
	}
	return job.PastJob{}, err
}

// UndoList returns the jobs that can be undone in a folder.
func (r *Router) UndoList(ctx context.Context, filesDir string) ([]job.PastJob, error) {
	ctx, leave, err := r.enterUndo(ctx, filesDir)
	if err != nil {
		return nil, err
	}
	defer leave()
	found, err := r.undo.List(ctx, workspace.RealPath(filesDir))
	if err != nil {
		return nil, failure.AsError(ctx, err)
	}
	jobs := make([]job.PastJob, len(found))
	for i, each := range found {
		jobs[i] = pastJob(each)
	}
	return jobs, nil
}

func (r *Router) enterUndo(ctx context.Context, filesDir string) (context.Context, func(), error) {
	if filesDir == "" {
		return nil, nil, invalid("Name the folder whose changes are to be undone, with %s.", option.FilesDir)
	}
	return r.enter(ctx)
}

func pastJob(j journal.Job) job.PastJob {
	return job.PastJob{
		Time: j.Time, Paths: j.Paths, PathCount: j.PathCount, Size: j.Size,
		Skipped: slices.Concat(j.Skipped.Edited, j.Skipped.NotKept),
	}
}
