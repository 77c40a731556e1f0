package bridge

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/bridge/internal/names"
	"github.com/jsandbox/jsandbox/job"
)

// Executor runs scripts in code mode: they may call tools, their value is printed, and they
// return no files. It is safe for concurrent use, and owns nothing that must be closed.
type Executor struct {
	// Sandbox and Tools are required.
	Sandbox *jsandbox.Sandbox
	Tools   *Toolset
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

// Run is like [jsandbox.Sandbox.Run], but sets the job's Tools, Permissions, Value and
// DiscardFiles. Calls that are in flight when the script ends are cancelled, and named in Stderr.
func (e Executor) Run(ctx context.Context, j job.Job) (*job.Result, error) {
	if e.Sandbox == nil || e.Tools == nil {
		return nil, job.Errorf(job.CodeInvalidInput, "an Executor needs a Sandbox and Tools")
	}
	c := newCaller(e.Tools, e.Tools.bridge.options.MaxCalls)
	c.observe = e.Observe
	j.Tools, j.Permissions, j.Limits = c, e.Permissions, j.Limits.Or(e.Limits)
	j.Value, j.DiscardFiles = job.PrintValue, true
	result, err := e.Sandbox.Run(ctx, j)
	if unfinished := c.unfinishedCalls(); err == nil && len(unfinished) > 0 {
		if !strings.HasSuffix(cmp.Or(result.Stderr, "\n"), "\n") {
			result.Stderr += "\n"
		}
		result.Stderr += "The script ended with calls in flight: " + names.List(unfinished) +
			". They were canceled, but may have had their effect.\n"
	}
	return result, err
}
