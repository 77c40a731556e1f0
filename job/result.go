package job

import (
	"encoding/json"
	"time"
)

// Result is what came of a job, whichever backend ran it. A script's failure is in Error.
type Result struct {
	// Stdout and Stderr are valid UTF-8, and cut in the middle past Limits.Output.
	Stdout, Stderr string
	// Value is the JSON of what the script returned, or nil.
	Value json.RawMessage
	// Files are the changes that the script made, sorted by path.
	Files []File
	// SessionFiles are what a session's run changed in its working folder, outside ./files. They have no Content.
	SessionFiles []File
	// ExitCode is the script's exit status. It is not zero when Error is set.
	ExitCode int
	// Error says why the job failed. It is nil on success. To return it as an error, use
	// [Result.Err]: a nil *Error that is stored in an error does not compare equal to nil.
	Error *Error
	// Unsupported names the features that the script tried, and whose absence it caught.
	Unsupported []string
	// Notes advise the caller on what is no error, such as a script that printed nothing. They are
	// sentences for a model or a person, and their text may change.
	Notes []string
	// State is empty unless the job was a cell of a stateful session, and started.
	State State

	// Backend is [BackendWasm] or [BackendDocker], and Reason is why.
	Backend string
	Reason  Reason
	// Fuel is the work of an embedded run. See Limits.Fuel.
	Fuel int64
	// PeakMemory is in bytes, and zero where the backend cannot tell.
	PeakMemory int64
	// Duration is the time that the script ran.
	Duration time.Duration
	// InstallDuration and InstallOutput describe the install of the dependencies, if any.
	InstallDuration time.Duration
	InstallOutput   string
}

// Err returns Error as an error, which is nil, and never a typed nil, on success.
func (r *Result) Err() error {
	if r.Error == nil {
		return nil
	}
	return r.Error
}

// The values of Result.Backend.
const (
	BackendWasm   = "wasm"
	BackendDocker = "docker"
)

// Reason is why a job ran on its backend. Later releases may add values.
type Reason string

// The reasons.
const (
	ReasonDefault      Reason = "default"       // nothing asked for more than the embedded engine
	ReasonRequested    Reason = "requested"     // the job's or the sandbox's Route
	ReasonSession      Reason = "session"       // the session already has a container
	ReasonStateful     Reason = "stateful"      // a stateful session stays in the embedded engine
	ReasonImage        Reason = "image"         // an image other than the default
	ReasonPort         Reason = "port"          // a published port or ListenOnPort
	ReasonShell        Reason = "shell"         // a shell command
	ReasonNativeModule Reason = "native_module" // a dependency with compiled code
	ReasonFuel         Reason = "fuel"          // the job set a fuel limit
	ReasonDependencies Reason = "dependencies"  // npm dependencies
	ReasonNodeOnly     Reason = "node_only"     // the script imports what only Node has
	ReasonUnsupported  Reason = "unsupported"   // moved after using what the embedded engine lacks
	ReasonSpeed        Reason = "speed"         // moved after using up its quick fuel
	ReasonNoDocker     Reason = "no_docker"     // Docker would have been chosen, but is not there
	ReasonPinned       Reason = "pinned"        // would have moved, but had an outside effect
)

// File is one file that a script created, updated or deleted.
type File struct {
	// Path is slash-separated, and relative to ./files or else to the working folder. Where the
	// file was saved under a new name so as not to overwrite another, it is the new name.
	Path   string
	Change Change
	// Size is in bytes.
	Size int64
	// WrittenAs is the script's own name for a file that was saved under another. It is otherwise empty.
	WrittenAs string
	// From is the old path of a file that was renamed in FilesDir. A renamed folder of over 1,000 files is
	// reported as a whole, and its Path and From end with a slash.
	From string
	// Content is nil for a deleted file. For one that is at HostPath it may be nil too: if the file is over
	// 8 MiB or was only renamed, or if time or memory was short.
	Content []byte
	// HostPath is where the file was saved, if the job has a FilesDir.
	HostPath string
	// Picture is set for an image, if Job.PictureBytes asks for it. If one cannot be made, Result.Notes says why.
	Picture *Picture
}

// Picture is an image in a form that models' APIs accept: a whole PNG, JPEG, GIF or WebP of at most 8,000 pixels a
// side. It is the file itself if that qualifies, and otherwise a PNG that shows it. An SVG is drawn.
type Picture struct {
	MIMEType string
	Content  []byte
}

// Change is what happened to a [File].
type Change string

// The changes.
const (
	Created Change = "created"
	Updated Change = "updated"
	Deleted Change = "deleted"
)
