// Package machine is what the processes of one embedded job or command share: one file tree, one
// network, one budget of fuel and memory, and a table of processes.
//
// A process is a QuickJS instance or a part of a shell's work that runs beside others. It is a
// goroutine with a context, which ends when the process is killed or the whole machine stops. No
// program of the host is ever started. The shell and the engine both import this package, and
// reach each other only through it.
package machine

import (
	"context"
	"io"
	"io/fs"
	"path"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// Command is one run of a program.
type Command struct {
	// Args starts with the program's name as it was typed.
	Args []string
	// Env is the whole environment. A program does not change it.
	Env map[string]string
	// Dir is the working folder, as a clean absolute path.
	Dir string
	// Umask has the permissions that new files do not get.
	Umask fs.FileMode
	// Stdin is nil when empty. Once a write to Stdout or Stderr has failed, nobody reads it.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// DefaultUmask is that of a job's or a session's first process.
const DefaultUmask = 0o022

// SharedInput is a Stdin that later commands go on reading.
type SharedInput interface {
	// Until returns a reader of the same input that stops waiting when ctx ends.
	Until(ctx context.Context) io.Reader
}

// Program runs a command to its end and returns its exit status. It returns soon after ctx ends.
type Program func(ctx context.Context, m *Machine, c Command) (status int)

// Machine is safe for concurrent use. Its fields do not change once a process has started.
type Machine struct {
	// Attempt gives the FS, the Network and the Limits. They stay usable while any process runs.
	*backend.Attempt
	// Meter is the budget of all the processes. Once it has failed, all their contexts have ended.
	hostcall.Meter
	// Table lists the processes. The machines of one session share it.
	*Table

	// Find returns the program that the engine supplies for c.Args[0], or nil: node, npm, npx, and
	// JavaScript files that are named by a path or found on c.Env["PATH"], such as a package's bins.
	// path is what `which` prints for it.
	Find func(c Command) (program Program, path string)
	// Lacks reports that a command needs something that the embedded engine does not have, such as
	// "the command git" or "the flag -P of grep". It stops the whole machine: the work then moves to
	// Docker, or ends with an error that names the feature. The caller only has to return.
	Lacks func(feature string)
	// Fail stops the whole machine with the error of a limit.
	Fail func(*job.Error)
}

// RemovePackages is rm -r for the working folder's node_modules, which is mounted and has no files to delete.
// It reports false for any other folder. The packages that calls list as their dependencies stay.
func (m *Machine) RemovePackages(ctx context.Context, folder string) bool {
	if path.Clean(folder) != workspace.ModulesPath || m.FS.Packages() == nil {
		return false
	}
	_, err := m.Install(ctx, deps.Project{Folder: deps.Modules})
	return err == nil
}
