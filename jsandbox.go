// Package jsandbox runs untrusted JavaScript and TypeScript. A script gives Node's result or says
// why not, and cannot harm the host or another job.
//
// [Run] runs a script with the defaults. A [Sandbox] runs a [Job], which can carry input, files and
// Go functions, and opens a [Session] whose files last from one run to the next. A script's failure
// is data: see [Result].
//
// Scripts run in-process, in QuickJS compiled to WebAssembly, and start with no permissions. This
// package links neither Docker nor MCP. To install npm packages, fall back to Docker or call MCP
// tools, pass in values from the packages npm, containers and bridge.
package jsandbox

import (
	"context"
	"sync"

	"github.com/jsandbox/jsandbox/job"
)

// The types that most programs need. Package job describes them, and has the rest.
type (
	// Job is one script and all that it may use.
	Job = job.Job
	// Result is what came of a job.
	Result = job.Result
	// Error is why a job failed.
	Error = job.Error
	// Limits bound one job.
	Limits = job.Limits
	// Permissions are what a script may reach beyond its workspace.
	Permissions = job.Permissions
	// Function is a Go function that a script may call.
	Function = job.Function
	// Dependency names an npm package.
	Dependency = job.Dependency
	// File is one file that a script changed.
	File = job.File
	// Progress is one step of an install or an image pull.
	Progress = job.Progress
	// SessionOptions describe a [Session].
	SessionOptions = job.SessionOptions
	// Command is shell text for [Session.Exec].
	Command = job.Command
	// Stats is what a sandbox is doing at one moment.
	Stats = job.Stats
)

var shared = sync.OnceValue(func() *Sandbox { return new(Sandbox) })

// Run runs code with the default limits and no permissions, in a sandbox that the process shares.
func Run(ctx context.Context, code string) (*Result, error) {
	return shared().Run(ctx, Job{Code: code})
}
