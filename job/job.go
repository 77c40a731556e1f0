// Package job is jsandbox's vocabulary: what to run ([Job]), under which [Limits] and
// [Permissions], and what came of it ([Result]). It imports no other package of jsandbox.
package job

import (
	"context"
	"encoding/json"
	"io"
)

// Job is one script and all that it may use. Only Code is required, and the rest grants
// nothing at its zero value. A Job is not modified by a run, so it may be run many times.
type Job struct {
	// Code is an ES module, CommonJS or TypeScript. Top-level await and require work in all.
	Code string
	// ScriptFile is the host file that Code was read from. The script then sees the files beside it, read-only
	// unless granted and without likely secrets, and gets the packages that its package.json and lock file name.
	// A session ignores it. Default: none.
	ScriptFile string
	// Input is marshalled to JSON and given to the script as the global `input`.
	Input any
	// Files are placed in the script's working folder, by slash-separated relative path.
	Files map[string][]byte
	// Functions become globals of the script, by name.
	Functions map[string]Function
	// Dependencies are the npm packages that the script may import.
	Dependencies []Dependency
	// Tools gives the script upstream MCP tools. Package bridge makes such values.
	Tools Tools
	// Args follow the script's name in process.argv.
	Args []string
	// Env adds to the script's small, fixed process.env.
	Env map[string]string

	// Limits override the sandbox's, field by field. Setting Fuel keeps the job embedded.
	Limits Limits
	// Permissions are what the script may reach beyond its workspace.
	Permissions Permissions
	// FilesDir is a host folder that the script sees as ./files. What it leaves in its working
	// folder is saved there too. Default: a private, empty ./files.
	FilesDir string
	// DiscardFiles leaves Result.Files empty and saves nothing.
	DiscardFiles bool
	// PictureBytes, if positive, asks for a [Picture] of each image among Result.Files, and bounds their size together.
	// Making them counts against the job's time and memory limits.
	PictureBytes int
	// Value says what becomes of a top-level return or a last expression.
	Value ValueMode

	// Route asks for a backend. Default: the sandbox's route.
	Route Route
	// Image is the container image. Any but the sandbox's default needs Docker.
	Image string
	// ListenOnPort, in a session, leaves the script running as a server on this port of the
	// host's loopback.
	ListenOnPort int

	// Stdin is the script's standard input. Default: empty.
	Stdin io.Reader
	// Stdout and Stderr receive all output as it is written, uncut. Once they have, the job can
	// no longer move to Docker. The Result holds the output either way.
	Stdout, Stderr io.Writer
	// HoldOutput keeps up to 32 MiB of output back from Stdout and Stderr for as long as the job
	// could move to Docker, so that it still can.
	HoldOutput bool
	// Progress is told of installs, image pulls and the progress of tool calls. It may be called from
	// any goroutine.
	Progress func(Progress)
	// ApproveHost is asked about each "host:port" that Permissions.Net does not allow, unless that is
	// [None], and may allow it for this job. It may block: the wait does not count against the time limit.
	ApproveHost func(ctx context.Context, address string) bool
}

// Function is a Go function that a script may call. Its arguments arrive as JSON, and its result
// is marshalled to JSON. An error becomes an exception with the same message.
//
// In the script, every call returns a promise. Calls run on their own goroutines, concurrently,
// and ctx ends with the job.
type Function func(ctx context.Context, args []json.RawMessage) (any, error)

// Dependency names an npm package.
type Dependency struct {
	Name string `json:"name"`
	// Version is a version, a range, a dist-tag or an npm: alias. Default: latest.
	Version string `json:"version,omitempty"`
}

// Progress is one step of slow preparation.
type Progress struct {
	Message string
	// Done and Total count in one unit. Total is zero when it is not known.
	Done, Total int64
}

// ValueMode says what becomes of the value of a top-level return or a last expression.
type ValueMode int

const (
	// ReturnValue awaits it and puts it in Result.Value.
	ReturnValue ValueMode = iota
	// PrintValue also prints it: strings raw, plain data as indented JSON, and the rest as Node would
	// show it. A script that is one function, exports one by default, or defines a main that it never
	// uses, has that function called for its value.
	PrintValue
	// IgnoreValue runs the code just as Node would, where a module cannot return.
	IgnoreValue
	// ShowValue awaits it and prints it as console.log would, which suits a prompt. Result.Value stays nil.
	ShowValue
)

// Route says how a backend is chosen.
type Route string

const (
	// RouteAuto runs a job embedded, unless it needs Docker or would be much faster there.
	RouteAuto Route = "auto"
	// RoutePreferWasm is RouteAuto, but runs pure-JavaScript dependencies embedded too.
	RoutePreferWasm Route = "prefer-wasm"
	// RouteWasm never touches Docker.
	RouteWasm Route = "wasm"
	// RouteDocker always uses Docker.
	RouteDocker Route = "docker"
)

// DefaultImage is the container image unless another is configured. A job that names it asks
// for nothing special.
const DefaultImage = "node:24-slim"
