package backend

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// Attempt is one try at a job on one backend. The router makes all of it, and afterwards
// commits or drops what the attempt wrote. The deadline is the context's.
type Attempt struct {
	// Program is already in FS as /workspace/index.js. It is nil for a shell command.
	Program *source.Program
	// FS is the attempt's own staged view of the workspace.
	FS *workspace.FS
	// Network dials for the guest, under its permissions.
	Network *netpolicy.Network
	// GuardsReads reports that Network is open only until the script reads one of the user's files.
	// FS sees to that. A backend that lets the script read by another way calls UserRead first.
	GuardsReads bool
	UserRead    func(guestPath string)
	// Packages is nil without dependencies.
	Packages *deps.Tree
	// Registry serves the npm registry. It is nil without an installer.
	Registry http.Handler
	// Install installs a project's packages for the rest of the job or session, mounts them in FS, and returns
	// their tree. Its errors are *job.Error.
	Install func(ctx context.Context, project deps.Project) (*deps.Tree, error)
	// Limits has no zero field but Fuel.
	Limits job.Limits
	// Env is the whole of process.env.
	Env  map[string]string
	Args []string
	// Setup is the JSON of Setup in assets/common/setup.ts.
	Setup json.RawMessage
	// Prelude is the source of an extension's prelude, or empty.
	Prelude string
	// Stdin is nil when empty. Stdout and Stderr never fail, and bound what they keep.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Call runs a function of the embedder or of an extension. args is a JSON array. It blocks,
	// and may be called concurrently. An error's text is the message of the guest's exception.
	Call func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error)

	// Unsupported is told when the embedded engine meets a feature that it lacks. If the job can
	// move, the attempt's context has ended by the time it returns.
	Unsupported func(feature string)
	// QuickFuel is the fuel after which the embedded engine calls Slow, once. Zero means never.
	QuickFuel int64
	Slow      func()
	// Grow asks the shared memory budget for more bytes, and reports whether they were granted.
	// Shrink gives bytes back. What is still held is given back when the attempt ends.
	Grow   func(bytes int64) bool
	Shrink func(bytes int64)
	// Kept is for the memory that outlives a cell, and is nil for any other attempt.
	Kept Account
}

// Outcome is how an attempt ended.
type Outcome struct {
	ExitCode int
	// Thrown is the uncaught exception, if that is what ended the script.
	Thrown *Thrown
	// Stopped is set when the script was cut short by a limit or a failure of the host. When the context ended,
	// any code will do: the router makes the error from the context's cause.
	Stopped *job.Error
	// Value is the JSON of the returned value, or nil.
	Value      json.RawMessage
	Fuel       int64
	PeakMemory int64
	Cell       CellOutcome
	// Notes go into the result.
	Notes []string
	// Listening reports that Serve has left the script running.
	Listening bool
	// Lingers is set if processes of the attempt live on in the session, and is closed when they have ended.
	// Until then the attempt's Network, Call and Grow stay in use.
	Lingers <-chan struct{}
}

// Thrown is what describeThrown in assets/common/thrown.ts makes of an exception.
type Thrown struct {
	Name    string `json:"name"`
	Message string `json:"message"`
	// Code is the error's code property, such as "ENOENT".
	Code string `json:"code"`
	// Stack is in V8's format, with the positions of the prepared program.
	Stack string `json:"stack"`
	// Syntax reports that the script itself did not parse.
	Syntax bool `json:"syntax"`
}
