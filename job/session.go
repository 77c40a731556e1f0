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
	// Progress is told of an image pull.
	Progress func(Progress)
}

// Command is shell text to run in a session.
type Command struct {
	// Text is given to /bin/sh in the working folder.
	Text string
	// Timeout defaults to that of the session's scripts.
	Timeout time.Duration
	// Progress is told of an image pull.
	Progress func(Progress)
}
