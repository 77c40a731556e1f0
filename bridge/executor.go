package bridge

import (
	"context"
	"time"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// Executor runs scripts in code mode: they may call tools, and their value is printed.
// It is safe for concurrent use, and owns nothing that must be closed.
type Executor struct {
	// Sandbox and Tools are required.
	Sandbox *jsandbox.Sandbox
	Tools   *Toolset
	// Session, unless it is nil, is where scripts run, under its permissions and with its files. A stateful
	// one keeps the results of tools in its variables.
	Session *jsandbox.Session
	// Limits override the sandbox's, field by field.
	Limits job.Limits
	// Permissions are granted to every script. Default: none.
	Permissions job.Permissions
	// Observe is told of each upstream call when it has ended. It is called concurrently.
	Observe func(Call, Outcome, time.Duration)
}

// Execute runs code. A timeout of zero takes the executor's.
func (e Executor) Execute(ctx context.Context, code string, timeout time.Duration) (*job.Result, error) {
	return e.Run(ctx, job.Job{Code: code, Limits: job.Limits{Timeout: timeout}})
}

// Run is like [jsandbox.Sandbox.Run], but sets the job's Tools, Permissions and Value. Calls that are
// in flight when the script ends are canceled, and named in Stderr. If the script fails, the hint of
// its error lists the calls that had completed.
//
// Result.Files has what the script left in its working folder, and the images and other binary data
// that were part of its value. Nothing is saved: a job with a FilesDir returns no files.
func (e Executor) Run(ctx context.Context, j job.Job) (*job.Result, error) {
	if e.Sandbox == nil || e.Tools == nil {
		return nil, job.Errorf(job.CodeInvalidInput, "an Executor needs a Sandbox and Tools")
	}
	c := newCaller(e.Tools)
	c.observe = e.Observe
	j.Tools, j.Permissions, j.Limits = c, e.Permissions, j.Limits.Or(e.Limits)
	if j.Value = job.PrintValue; e.Session != nil {
		return e.Session.Run(ctx, j) // It masks the files itself.
	}
	j.DiscardFiles = j.DiscardFiles || j.FilesDir != ""
	result, err := e.Sandbox.Run(ctx, j)
	if err != nil {
		return nil, err
	}
	for i, file := range result.Files {
		if file.Content != nil && utf8.Valid(file.Content) { // The client is shown a text file as it is shown output.
			masked := e.Tools.bridge.secrets.Bytes(file.Content)
			result.Files[i].Content, result.Files[i].Size = masked, int64(len(masked))
		}
	}
	return result, nil
}
