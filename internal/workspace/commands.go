package workspace

import (
	"io/fs"
	"path"
	"strings"
)

// npm links the commands of the packages in each node_modules into its folder .bin.

// commandsIn returns the links of a .bin folder, with their targets. It is empty for any other name.
func (f *FS) commandsIn(name string) map[string]string {
	modules, isBin := strings.CutSuffix(name, "/.bin")
	if !isBin || path.Base(modules) != "node_modules" {
		return nil
	}
	links := map[string]string{}
	for _, pkg := range f.packagesBeneath(modules) {
		if folder := pkg.Path[len(modules)+1:]; !strings.Contains(folder, "/node_modules/") {
			for command, file := range pkg.Bin {
				links[command] = path.Join("..", folder, file)
			}
		}
	}
	return links
}

// commandNode returns the node of a .bin folder or of a link in one, or nil.
func (f *FS) commandNode(dir *node, name string) *node {
	if len(f.commandsIn(name)) > 0 {
		return f.w.newNode(fs.ModeDir|0o755, dir.born)
	}
	target, isCommand := f.commandsIn(dir.inPackages)[path.Base(name)]
	if !isCommand {
		return nil
	}
	n := f.w.newNode(fs.ModeSymlink|0o777, dir.born)
	n.target, n.size = target, int64(len(target))
	return n
}

// isCommand reports a package's file that is one of its commands, which npm makes executable.
func (f *FS) isCommand(name string) bool {
	if pkg, relative, ok := f.PackageOf(join(Dir, name)); ok {
		for _, file := range pkg.Bin {
			if path.Clean(file) == relative {
				return true
			}
		}
	}
	return false
}

// IsPrivate reports a path that exists and is not the host's, so that a link there may lead into node_modules.
func (f *FS) IsPrivate(name string) bool {
	defer f.lock()()
	p, err := f.existing(name, true, reading)
	return err == nil && p.staged()
}
