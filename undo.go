package jsandbox

import (
	"context"

	"github.com/jsandbox/jsandbox/job"
)

// Undo restores filesDir to its state before the last job that changed it, and describes that job. Each
// further call goes one job further back. The job may have run in any process that has the same CacheDir.
//
// Undo never destroys a later edit. If a file is in the way, it changes nothing and returns an *[Error] of
// code invalid_input that names the file. With no job to undo, the code is not_found.
func (s *Sandbox) Undo(ctx context.Context, filesDir string, options job.UndoOptions) (job.PastJob, error) {
	return s.ready().Undo(ctx, filesDir, options)
}

// UndoList returns the jobs that [Sandbox.Undo] can undo in filesDir, newest first.
func (s *Sandbox) UndoList(ctx context.Context, filesDir string) ([]job.PastJob, error) {
	return s.ready().UndoList(ctx, filesDir)
}

// Recover reverts the file changes of jobs whose process was killed. The first job that uses the host's files
// does this anyway. A server calls it at the start, so that folders are repaired even if no job comes.
func (s *Sandbox) Recover() { s.ready().Recover() }
