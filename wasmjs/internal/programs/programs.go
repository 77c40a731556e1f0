// Package programs supplies the programs of a Node installation to the embedded shell and to child_process: it
// finds node and the JavaScript files that can be run, and implements npm and npx.
//
// npm here is a front for the sandbox's own installer. It edits package.json and the lock file as npm does, but
// copies no package: the installer's tree is mounted, read-only, in the working folder's node_modules. A project
// in another folder gets a place within that tree, and a link to it. What is left out signals through
// [machine.Machine.Lacks].
package programs

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
)

// installDir is where node, npm and npx seem to be.
const installDir = "/usr/local/bin/"

var systemDirs = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// SystemName returns "sh" for "/bin/sh", and any name that is not in such a folder as it is.
func SystemName(name string) string {
	if slices.Contains(systemDirs, path.Dir(name)) {
		return path.Base(name)
	}
	return name
}

// IsNode reports a name of the program node.
func IsNode(name string) bool { return SystemName(name) == "node" || SystemName(name) == "nodejs" }

// Finder returns [machine.Machine.Find] for a machine.
func Finder(m *machine.Machine, node machine.Program) func(machine.Command) (machine.Program, string) {
	return func(c machine.Command) (machine.Program, string) {
		switch name := SystemName(c.Args[0]); {
		case IsNode(name) && len(c.Args) > 2 && c.Args[1] == "--run":
			return runWithNode, installDir + name
		case IsNode(name):
			return node, installDir + name
		case name == "npm":
			return runNpm, installDir + name
		case name == "npx":
			return runNpx, installDir + name
		}
		file, isExecutable := Locate(m, c)
		if !isExecutable {
			return nil, ""
		}
		interpreter := nodeOf(m, file)
		if interpreter == nil {
			return nil, ""
		}
		return func(ctx context.Context, m *machine.Machine, c machine.Command) int {
			c.Args = slices.Concat(interpreter, []string{file}, c.Args[1:])
			return node(ctx, m, c)
		}, file
	}
}

// Locate returns the file that a command names, by its path or on PATH. It is empty if there is none. The folders
// of the system are passed over, since the host's programs cannot run even where they can be read.
func Locate(m *machine.Machine, c machine.Command) (file string, isExecutable bool) {
	name := c.Args[0]
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, dir := range append(strings.Split(c.Env["PATH"], ":"), globalDir+"/node_modules/.bin") {
			candidates = append(candidates, path.Join(dir, name))
		}
	}
	for _, candidate := range candidates {
		if candidate = absolute(c.Dir, candidate); slices.Contains(systemDirs, path.Dir(candidate)) {
			continue
		}
		if info, err := m.FS.Stat(candidate); err == nil && info.Mode.IsRegular() && info.Mode&0o100 != 0 {
			return candidate, true
		} else if err == nil && strings.Contains(name, "/") {
			return candidate, false
		}
	}
	return "", false
}

func absolute(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// nodeOf returns node and its flags if the first line of a file names it as the interpreter, and else nil.
func nodeOf(m *machine.Machine, name string) []string {
	file, err := m.FS.Open(name, workspace.ReadOnly, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	const longestLine = 256
	head, _ := io.ReadAll(io.LimitReader(file, longestLine))
	line, _, _ := strings.Cut(string(head), "\n")
	line, hasMark := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	for len(words) > 0 && (SystemName(words[0]) == "env" || words[0] == "-S") {
		words = words[1:]
	}
	if !hasMark || len(words) == 0 || !IsNode(words[0]) {
		return nil
	}
	return words
}
