// Package option names settings in error messages.
//
// One setting has two names: a Go program sets the option Limits.Memory, and a user of the command
// passes --memory. A remedy helps only if it uses the name that its reader knows. Messages are made
// deep inside the sandbox, and many reach a script as exceptions, so they cannot be translated
// afterwards. They are therefore formatted with a [Name], which prints as the option unless the
// process is the jsandbox command.
package option

import (
	"fmt"
	"sync/atomic"
)

// Name is a setting. Format it with %s.
type Name struct {
	// Option is the field that a Go program sets, and Flag is the command's flag without its dashes.
	Option, Flag string
}

// isCommand is a fact about the whole process, which is why it is not an option of each sandbox.
var isCommand atomic.Bool

// UseFlags makes every name print as a flag from now on. Only the command calls it.
func UseFlags() { isCommand.Store(true) }

// String returns the flag in the command, and the option in any other program.
func (n Name) String() string {
	if isCommand.Load() {
		return "--" + n.Flag
	}
	return n.Option
}

// With shows the setting with a value, as in: run again with --allow-net=example.com.
func (n Name) With(value string) string {
	if isCommand.Load() {
		return "--" + n.Flag + "=" + value
	}
	return fmt.Sprintf("%q in %s", value, n.Option)
}

// The settings of package jsandbox. Other packages declare theirs where they use them.
var (
	Route        = Name{"Options.Route", "backend"}
	FilesDir     = Name{"FilesDir", "files-dir"}
	CacheDir     = Name{"CacheDir", "cache-dir"}
	AllowImage   = Name{"Options.AllowImages", "allow-image"}
	MaxRunning   = Name{"Options.MaxRunning", "max-running"}
	MaxWaiting   = Name{"Options.MaxWaiting", "max-waiting"}
	MaxSessions  = Name{"Options.MaxSessions", "max-sessions"}
	MemoryBudget = Name{"Options.MemoryBudget", "memory-budget"}

	Timeout  = Name{"Limits.Timeout", "timeout"}
	Memory   = Name{"Limits.Memory", "memory"}
	MaxCode  = Name{"Limits.Code", "max-code"}
	MaxDisk  = Name{"Limits.Disk", "max-disk"}
	MaxFiles = Name{"Limits.Files", "max-files"}

	AllowNet   = Name{"Permissions.Net", "allow-net"}
	AllowRead  = Name{"Permissions.Read", "allow-read"}
	AllowWrite = Name{"Permissions.Write", "allow-write"}
	AllowEnv   = Name{"Permissions.Env", "allow-env"}
)
