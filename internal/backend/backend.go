// Package backend is the contract between the router and the places where a script can run.
//
// A [Backend] describes itself with [Traits], from which the router chooses, and hands out an
// [Instance] for each job or session. The router gives the instance an [Attempt], which holds all
// that the script may touch: its files, its network and its output. The instance answers with an
// [Outcome]. Permissions, the saving of files and the text of errors are therefore written once,
// and a backend only has to run code.
package backend

import (
	"context"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// Backend runs scripts. It is safe for concurrent use.
type Backend interface {
	// Name is what Result.Backend reports.
	Name() string
	// Traits does no I/O, and always gives the same answer.
	Traits() Traits
	// Available returns nil if the backend can be used now, and otherwise a *job.Error. It takes at
	// most a second or two.
	Available(ctx context.Context) error
	// Acquire returns an instance that no job has used. Its error is a *job.Error, unless the
	// backend can never work in this process.
	Acquire(ctx context.Context, spec Spec) (Instance, error)
}

// Traits are what the router knows of a backend before it uses it.
type Traits struct {
	// Title names the backend in a sentence, as "Docker" does.
	Title    string
	Features Feature
	// MissingModules are the built-in modules of which the backend has no part, as a script would
	// import them.
	MissingModules []string
	// Platform is what most of its instances report, so that packages can be installed first.
	Platform deps.Platform
}

// Feature is a set of things that only some backends can do.
type Feature uint

// The features.
const (
	Images        Feature = 1 << iota // Spec.Image is obeyed
	NativeModules                     // packages with compiled code load
	Commands                          // instances implement Shell
	Ports                             // instances implement Server
)

// Has reports whether f includes all of wanted.
func (f Feature) Has(wanted Feature) bool { return f&wanted == wanted }

// Containers is implemented by a backend whose instances live outside this process.
type Containers interface {
	// Containers counts those that exist now, warm ones included.
	Containers() int
	// Secrets lists the backend's configuration and sockets, which no script may reach.
	Secrets() (paths []string)
}

// Spec is what must be known before an instance is made.
type Spec struct {
	Image  string
	Limits job.Limits
	// Workspace tells which host folders the script may see.
	Workspace *workspace.Workspace
	// Loopback is the private loopback of a session's attempts. It is nil for a job on its own.
	Loopback *netpolicy.Loopback
	// Optional marks a promotion for speed: fail rather than pull an image or do other slow work.
	Optional bool
	// Progress may be nil.
	Progress func(job.Progress)
}

// Instance serves one job or one session, one call at a time.
//
// A call that runs code reads and changes files only through the attempt's FS, either directly or
// by bringing a copy up to date first and writing the changes back at the end. When the context
// ends, the call stops the script and all that it started.
type Instance interface {
	// Platform is what optional dependencies are chosen for.
	Platform() deps.Platform
	// Stage does what is needed ahead of a run, such as copying packages, outside the deadline.
	// Its error is a *job.Error.
	Stage(ctx context.Context, attempt *Attempt) error
	// Run runs the attempt's program to its end.
	Run(ctx context.Context, attempt *Attempt) Outcome
	Close() error
}

// Resident is an instance that keeps processes or files between calls. A session that has used one
// stays with it, except that it may give up the embedded engine's for another, once.
type Resident interface {
	Instance
	// Sync only exchanges file changes.
	Sync(ctx context.Context, fs *workspace.FS) error
	// Lost reports that the instance is gone or can no longer be trusted.
	Lost() bool
}

// Keeper is a resident that the session may give up.
type Keeper interface {
	Resident
	// Keeps names what would be lost with the instance, such as "its server on port 3000". It is
	// empty if that is nothing. It is called between calls.
	Keeps() string
}

// Shell is an instance of a backend that has [Commands].
type Shell interface {
	Resident
	// Exec runs shell text. What that leaves in the background goes on using the attempt's Network.
	Exec(ctx context.Context, attempt *Attempt, command string) Outcome
}

// Server is an instance of a backend that has [Ports].
type Server interface {
	Resident
	// Serve starts the program and returns once it listens on port, or has ended. The attempt's
	// Network and Call stay in use until the instance is closed.
	Serve(ctx context.Context, attempt *Attempt, port int) Outcome
	// Publish makes a port reachable on the host's loopback until Close, and calls active on
	// traffic. Publishing a port again does nothing.
	Publish(port int, active func()) error
}
