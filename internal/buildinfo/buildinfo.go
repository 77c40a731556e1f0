// Package buildinfo tells which version of jsandbox this is, from what the Go toolchain recorded in
// the binary.
package buildinfo

import (
	"runtime/debug"
	"strings"
)

const modulePath = "github.com/jsandbox/jsandbox"

// Version returns the version that the Go toolchain recorded for jsandbox, whether it is the
// program or one of its dependencies, or "devel".
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "devel"
	}
	for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if version, known := strings.CutPrefix(module.Version, "v"); known && module.Path == modulePath {
			return version
		}
	}
	return "devel"
}
