package job

// The parts below are made by other packages of jsandbox and handed to the sandbox by the caller,
// so that a program links only those that it uses. They are not for outside implementers.

// Driver is the working side of a part. Its other methods are private to jsandbox, and may change
// in any release.
type Driver interface {
	// Name identifies the kind of part, such as "docker" or "npm".
	Name() string
}

// Backend runs jobs that the embedded engine cannot. Package containers makes one.
type Backend interface {
	BackendDriver() Driver
}

// Installer provides npm dependencies. Package npm makes one.
type Installer interface {
	InstallerDriver() Driver
}

// Tools gives a script upstream MCP tools. Package bridge makes them.
type Tools interface {
	ToolsDriver() Driver
}
