package job

import "time"

// SessionOptions describe a session. The zero value is an empty workspace with no permissions.
type SessionOptions struct {
	// Image, if it is not the sandbox's default, starts a container at once.
	Image string
	// Port starts a container at once, and makes that port of it reachable on the host's loopback.
	Port int
	// FilesDir is a host folder that scripts see as ./files.
	FilesDir string
	// Limits override the sandbox's.
	Limits Limits
	// Permissions hold for all that runs in the session.
	Permissions Permissions
	// Stateful makes each run a cell, as in a notebook: its top-level variables, functions, classes and
	// imports stay for later ones, which may declare them again. Result.State says what became of them.
	Stateful bool
	// From is the ID of an embedded session, of which the new one is a copy: its variables, its private
	// files and its dependencies. The copy has the original's options. Of those here, only Stateful counts.
	From string
	// Progress is told of an image pull.
	Progress func(Progress)
}

// State is what a cell has made of a stateful session's variables.
type State string

// The states.
const (
	StateKept       State = "kept"        // they are as the cell left them, also if it threw
	StateRolledBack State = "rolled_back" // the cell hit a limit, and they and the files are as before it
	StateLost       State = "lost"        // those of the earlier cells are gone
)

// Command is shell text to run in a session.
type Command struct {
	// Text is given to /bin/sh in the working folder.
	Text string
	// Timeout defaults to that of the session's scripts.
	Timeout time.Duration
	// Progress is told of an image pull.
	Progress func(Progress)
}
