package workspace

import (
	"io/fs"
	"path"
	"strings"
	"time"
)

// ScriptPath returns where this run's script is. That is the constant [ScriptPath], unless an earlier run
// of the session wrote a file of that name: then it is index-1.js, or the next name that is free. If the
// session has its own package.json, whose type may differ from the script's, it ends in .mjs or .cjs.
func (f *FS) ScriptPath() string { return f.script }

// Provided reports that a path holds the script or the package.json that a run was given, unchanged.
func (f *FS) Provided(name string) bool {
	defer f.lock()()
	p, err := f.existing(name, false, reading)
	return err == nil && p.node.provided
}

// provideProgram places a run's script and package.json, where the session has no file of its own.
func (f *FS) provideProgram(run Run) {
	script, packageJSON := run.Script, run.PackageJSON
	at := func(guestPath string) *node {
		n, _ := f.child(f.working, Dir, path.Base(guestPath))
		return n
	}
	isFree := func(guestPath string) bool { return at(guestPath) == nil || at(guestPath).provided }
	wanted := ScriptPath
	if !isFree(PackageJSONPath) {
		if wanted = Dir + "/index.cjs"; run.Module {
			wanted = Dir + "/index.mjs"
		}
	}
	f.script = wanted
	for i := 1; !isFree(f.script); i++ {
		f.script = numbered(wanted, i)
	}
	if script != "" {
		if last := f.w.script; last != "" && last != f.script && at(last) != nil && isFree(last) {
			f.unlink(at(last))
			removeEntry(place{path: last, parent: f.working})
		}
		f.program[0] = f.provide(f.working, f.script, []byte(script))
		f.program[0].provided, f.w.script = true, f.script
	}
	if packageJSON != "" && isFree(PackageJSONPath) {
		f.program[1] = f.provide(f.working, PackageJSONPath, []byte(packageJSON))
		f.program[1].provided = true
	}
}

// provide places a file that is the caller's, not the guest's: it is neither counted nor reported.
func (f *FS) provide(dir *node, guestPath string, data []byte) *node {
	name := path.Base(guestPath)
	old, _ := f.child(dir, path.Dir(guestPath), name)
	n := f.w.newNode(0o644, time.Now())
	if old != nil {
		f.unlink(old)
	}
	n.size = int64(len(data))
	f.setContent(n, &content{owners: 1, borrowed: true, size: n.size, memory: data})
	dir.put(name, entry{node: n, edited: true, covers: old != nil})
	f.found[guestPath] = n
	return n
}

func (f *FS) provideInput(name string, data []byte) error {
	name = path.Clean(name)
	if guestPath := join(Dir, name); name == "." || guestPath == ScriptPath || guestPath == f.script ||
		f.w.inFilesDir(guestPath) || !fs.ValidPath(name) || checkPath(name) != nil {
		return fail("EINVAL")
	}
	dir, dirPath := f.working, Dir
	for parts := strings.Split(name, "/"); ; parts = parts[1:] {
		n, err := f.child(dir, dirPath, parts[0])
		dirPath = join(dirPath, parts[0])
		switch {
		case err != nil:
			return err
		case n != nil && n.readOnly():
			return fail("EROFS")
		case len(parts) == 1 && n != nil && n.mode.IsDir():
			return fail("EISDIR")
		case len(parts) == 1:
			f.provide(dir, dirPath, data)
			return nil
		case n == nil:
			n = f.w.newNode(fs.ModeDir|0o755, time.Now())
			dir.put(parts[0], entry{node: n, edited: true})
			f.found[dirPath] = n
		case !n.mode.IsDir():
			return fail("ENOTDIR")
		}
		dir = n
	}
}
