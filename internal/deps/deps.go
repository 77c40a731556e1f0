// Package deps describes installed npm packages, between the installer and the backends.
//
// No node_modules folder is ever built on the host. The installer returns a [Tree], which lists
// where each package belongs and where its files are stored, and each backend shows that list to
// its scripts in its own way.
package deps

import (
	"context"
	"net/http"

	"github.com/jsandbox/jsandbox/job"
)

// Installer is what a job.Installer's driver implements. It is safe for concurrent use.
type Installer interface {
	job.Driver
	// Install resolves and fetches a tree. Its errors are *job.Error. progress may be nil.
	Install(ctx context.Context, wanted []job.Dependency, target Platform, progress func(job.Progress)) (*Tree, error)
	// InstallLocked is Install that takes a locked version wherever one fits.
	InstallLocked(context.Context, []job.Dependency, Lock, Platform, func(job.Progress)) (*Tree, error)
	// Registry serves the npm registry to a container, with the token added and the package
	// rules applied. Tarball addresses in its answers use the request's Host.
	Registry() http.Handler
	// Secrets lists the files and variables that hold the registry's credentials.
	Secrets() (paths, variables []string)
}

// Platform chooses among optional dependencies, in npm's terms: "linux", "x64", "glibc".
type Platform struct {
	OS, CPU, Libc string
	// Wasm accepts packages for the CPU wasm32 too. They are what a package falls back on when its addon cannot load.
	Wasm bool `json:",omitempty"`
}

// Tree is a node_modules folder that exists only as a list. It is immutable and may be shared.
// Its packages are safe from pruning for as long as it is reachable, so keep it while they are in use.
type Tree struct {
	// Key identifies the whole tree: equal keys mean equal content.
	Key string
	// Packages are sorted by Path.
	Packages []Package
	// Native names a package that is not optional and must be compiled, if there is one.
	Native string
	// Summary is the install's output, the same whether or not anything had to be fetched.
	Summary string
	// Origins are the installer's trees that this one was made from, and keeps reachable.
	Origins []*Tree
}

// Package is one folder of a [Tree].
type Package struct {
	// Path is its place, such as "node_modules/a/node_modules/@b/c".
	Path          string
	Name, Version string
	// Key identifies its content, and is safe as a file name.
	Key string
	// Dir is the host folder of its files: read-only, and holding only regular files and folders.
	Dir string
	// Bin maps command names to files within it.
	Bin map[string]string
	// HasInstallScript reports a preinstall, install or postinstall script, or a binding.gyp.
	HasInstallScript bool
	Optional         bool
}
