package guest

import (
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/addons"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// addonLog follows a package's attempts to load its native addon.
//
// A package usually catches the refusal, tries its WebAssembly build, and failing that throws an error of its own, with
// advice on reinstalling that cannot help. The job's error should name the real cause instead.
type addonLog struct {
	// requirers has the file that last required each module.
	requirers map[string]string
	// refusal is the latest one, and loaders are the files of packages that led to it.
	refusal *hostcall.Error
	loaders []string
	// own counts the first loaders, which belong to the addon's package or to the one that wraps it.
	own int
	// wasmBuild is a package that one of them then looked for in vain.
	wasmBuild string
}

// resolved notes that parent asked for a module, and got that file or an error.
func (l *addonLog) resolved(specifier, parent, file string, err error) {
	if l.requirers == nil {
		l.requirers = map[string]string{}
	}
	if err == nil && len(parent) <= longestPath {
		l.requirers[file] = parent
	} else if strings.HasSuffix(specifier, "-wasm32-wasi") && slices.Contains(l.loaders, parent) {
		l.wasmBuild = specifier[:min(len(specifier), longestPath)]
	}
}

const longestPath = 1 << 10

// refuseAddon signals an addon, and returns the exception for a job that cannot move.
func (s *script) refuseAddon(addon string) error {
	l := &s.addons
	l.loaders, l.own, l.wasmBuild = nil, 0, ""
	var packages []string
	const longestChain = 64
	for file := addon; len(l.loaders) < longestChain && !slices.Contains(l.loaders, file); file = l.requirers[file] {
		found, _, installed := s.attempt.FS.PackageOf(file)
		if !installed {
			break
		}
		// An addon often has a package to itself, so its own loaders reach as far as the first file of another.
		if l.loaders = append(l.loaders, file); len(packages) < 2 {
			l.own++
		}
		if !slices.Contains(packages, found.Name) {
			packages = append(packages, found.Name)
		}
	}
	slices.Reverse(packages) // The best advice is on the package that the script asked for.
	l.refusal = s.unsupported("the native module " + strings.TrimPrefix(addon, workspace.ModulesPath+"/"))
	l.refusal.Message += ". " + addons.Advice(packages...)
	return l.refusal
}

// explain replaces an uncaught error that a loader of the refused addon created.
// It must have been thrown by the loader's top-level code: the functions of a loader that found a fallback fail for
// reasons of their own.
func (l *addonLog) explain(thrown *backend.Thrown) {
	if thrown == nil || l.refusal == nil || thrown.Code == l.refusal.Code {
		return
	}
	_, frames, _ := strings.Cut(strings.Replace(thrown.Stack, thrown.Message, "", 1), "\n    at ")
	top, _, _ := strings.Cut(frames, "\n")
	top = strings.TrimPrefix(strings.TrimPrefix(top, "Object.<anonymous> ("), "file://")
	thrower := slices.IndexFunc(l.loaders, func(file string) bool { return strings.HasPrefix(top, file+":") })
	if thrower < 0 {
		return
	}
	message := l.refusal.Message
	if thrower >= l.own {
		message += " Without the addon, loading failed with " + thrown.Name + ": " + thrown.Message
	} else if l.wasmBuild != "" {
		message += " The package also looked for its own WebAssembly build, " + l.wasmBuild +
			". If that is published, add it to the dependencies at the same version."
	}
	*thrown = backend.Thrown{
		Name: "Error", Message: message, Code: l.refusal.Code, Stack: "Error: " + message + "\n    at " + frames,
	}
}
