package job

// The parts below are made by other packages of jsandbox and handed to the sandbox by the caller,
// so that a program links only those that it uses. They are not for outside implementers: what
// their methods return is private to jsandbox, and may change in any release.

// Backend runs jobs in containers. Package containers makes one.
type Backend interface {
	BackendDriver() any
}

// Installer provides npm dependencies. Package npm makes one.
type Installer interface {
	InstallerDriver() any
}

// Tools gives a script upstream MCP tools. Package bridge makes them.
type Tools interface {
	ToolsDriver() any
}
