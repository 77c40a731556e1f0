// Package extension is how code mode adds to a job, in the same way on both backends. Before a job runs, an [Opener]
// describes the additions as plain data, an [Extension], so no backend needs to know about MCP.
package extension

import (
	"context"
	"net/http"

	"github.com/jsandbox/jsandbox/internal/mask"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/job"
)

// Opener is what a job.Tools' driver implements.
type Opener interface {
	// Open prepares one job, both of whose attempts share the result. ctx ends with the job.
	// Its errors are *job.Error.
	Open(ctx context.Context, j *job.Job, program *source.Program) (*Extension, error)
}

// Extension is what a job gains.
type Extension struct {
	// Prelude is a JavaScript function expression, of the type Prelude in assets/common/setup.ts.
	// It runs before the script, and is the same text for every job so that it is compiled once.
	Prelude string
	// Config is marshalled to JSON for the prelude.
	Config any
	// Functions are reached through the prelude alone. A call pins the job.
	Functions map[string]job.Function
	// Queries are like Functions, but have no outside effect and do not pin the job.
	Queries map[string]job.Function
	// Files are placed in the working folder.
	Files map[string][]byte
	// Services answer on these ports of the guest's loopback. No port is opened on the host.
	// A request pins the job, unless it is a GET.
	Services map[int]http.Handler
	// SecretPaths and SecretVariables are kept from the guest, whatever it is granted.
	SecretPaths, SecretVariables []string
	// Secrets, unless it is nil, are masked in the script's output, its value and its error.
	Secrets *mask.Masker
	// Start, unless it is nil, is called before each attempt's script begins.
	Start func(Attempt)
	// Finish, unless it is nil, may add to the result of a script that has run.
	Finish func(*job.Result)
}

// Attempt is what an extension may do to the running script.
type Attempt struct {
	// PauseClock keeps a wait for a person from counting against the time limit.
	PauseClock func() (resume func())
	// Grow charges the shared memory budget, and reports whether it had room. Shrink gives bytes back.
	Grow   func(bytes int64) bool
	Shrink func(bytes int64)
}
