package job

import "time"

// PastJob is a job that changed a FilesDir, and whose changes can be undone.
type PastJob struct {
	// Time is when the job last changed the folder.
	Time time.Time
	// Paths are the first ten names that the job changed, relative to the folder. PathCount counts them all.
	Paths     []string
	PathCount int
	// Size is the space that the job takes in the undo store, in bytes.
	Size int64
	// Skipped lists the files that a partial undo has left as they were.
	Skipped []string
}

// UndoOptions say how a job is undone. The zero value undoes all of it or nothing.
type UndoOptions struct {
	// Partial skips the files that have been edited since the job, or whose old content was not kept, and
	// restores the others. What the store held of the skipped files is then gone.
	Partial bool
}
