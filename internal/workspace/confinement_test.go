//go:build unix

package workspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

func TestLinksStayInTheGuestsWorld(t *testing.T) {
	dir := hostTree(t, tree{"outside": "secret", "files/a": "A", "files/up": "->../outside", "files/near": "->a"})
	files := filepath.Join(dir, "files")
	must(t, os.Symlink(filepath.Join(dir, "outside"), files+"/far"), os.Symlink(files+"/a", files+"/absolute"))
	f := begin(t, newWorkspace(t, workspace.Config{FilesDir: files}))
	equal(t, read(f, "files/near")+read(f, "files/absolute"), "AA")
	for _, name := range []string{"files/up", "files/far", "files/../outside", dir + "/outside"} {
		if _, err := f.ReadFile(name); !workspace.IsMissing(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, name := range []string{"files/up", "files/far"} {
		_, err := f.ReadFile(name)
		fails(t, err, "is a link that leads outside the files folder; Permissions.Read")
		fails(t, write(f, name, "x"), "Permissions.Write")
	}
	fails(t, f.Symlink("../outside", "files/mine"), "must have a target in ./files")
	fails(t, f.Symlink(dir, "files/root"), "must have a target in ./files")
	must(t, f.Symlink("../outside", "/tmp/mine"))
	fails(t, f.Rename("/tmp/mine", "files/mine"), "must have a target in ./files")
	must(t, f.Symlink("a", "files/latest"), f.Symlink("/workspace/files/a", "files/full"))
	target, err := f.Readlink("files/full")
	must(t, err)
	equal(t, target+" "+read(f, "files/full"), "/workspace/files/a A")
	commit(t, f, onlyFiles)
	saved := readTree(t, files)
	equal(t, []string{saved["mine"], saved["root"], saved["latest"], saved["full"]},
		[]string{"", "", "->a", "->" + workspace.RealPath(files) + "/a"})

	f = begin(t, newWorkspace(t, workspace.Config{FilesDir: files, Read: []string{dir + "/outside"}}))
	equal(t, read(f, "files/up")+read(f, "files/far"), "secretsecret")
}

func TestSpecialFilesAreNotOpened(t *testing.T) {
	dir := hostTree(t, nil)
	must(t, syscall.Mkfifo(dir+"/pipe", 0o644))
	f := begin(t, newWorkspace(t, workspace.Config{FilesDir: dir, Read: []string{dir}}))
	for _, name := range []string{"files/pipe", dir + "/pipe"} {
		_, err := f.ReadFile(name)
		fails(t, err, "ENXIO")
	}
	fails(t, f.Rename("files/pipe", "/tmp/pipe"), "EPERM")
}

func TestRefusalsNameTheOption(t *testing.T) {
	f := begin(t, newWorkspace(t, workspace.Config{}))
	_, err := f.Stat("/etc/no-such-file")
	fails(t, err, "Permissions.Read")
	fails(t, write(f, "/elsewhere", ""), "Permissions.Write")
	for _, name := range []string{"/node_modules/a", "/package.json"} {
		_, err = f.Stat(name)
		fails(t, err, "ENOENT")
	}
}

func TestGrants(t *testing.T) {
	dir := hostTree(t, tree{"secret": "S", "ro/a": "A", "ro/up": "->../secret", "rw/ro": "->../ro", "wo/w": "W"})
	pins := 0
	f := beginRun(t, newWorkspace(t, workspace.Config{
		Read: []string{dir + "/ro", dir + "/rw"}, Write: []string{dir + "/rw", dir + "/wo", dir + "/new.txt"},
	}), workspace.Run{BeforeHostWrite: func() error { pins++; return nil }})
	equal(t, read(f, dir+"/rw/ro/a"), "A")
	equal(t, names(t, f, dir+"/ro"), "a up")
	for _, name := range []string{"/secret", "/ro/up", "/ro/../secret", "/wo/w"} {
		_, err := f.ReadFile(dir + name)
		fails(t, err, "Permissions.Read")
	}
	fails(t, write(f, dir+"/rw/ro/a", "x"), "Permissions.Write")
	fails(t, f.Remove(dir+"/ro/a"), "Permissions.Write")
	fails(t, f.Link(dir+"/ro/a", dir+"/rw/a"), "Permissions.Write")
	fails(t, f.Symlink("../secret", dir+"/rw/out"), "relative target")
	fails(t, f.Rename(dir+"/wo/w", "w"), "EXDEV")
	equal(t, pins, 0)

	must(t, f.MkdirAll(dir+"/rw/x/y", 0o755), write(f, dir+"/rw/x/y/z", "Z"), f.Rename(dir+"/rw/x", dir+"/rw/v"),
		write(f, dir+"/new.txt", "N"))
	commit(t, f, onlyFiles)
	saved := readTree(t, dir)
	equal(t, saved["rw/v/y/z"]+saved["new.txt"], "ZN")
	equal(t, pins > 0, true)
}

func TestRefusedPinWritesNothing(t *testing.T) {
	dir := hostTree(t, tree{"a": "A"})
	f := beginRun(t, newWorkspace(t, workspace.Config{Write: []string{dir}}),
		workspace.Run{BeforeHostWrite: func() error { return errors.New("moved") }})
	for _, err := range []error{write(f, dir+"/a", ""), write(f, dir+"/b", ""), f.Remove(dir + "/a"),
		f.Rename(dir+"/a", dir+"/c")} {
		fails(t, err, "moved")
	}
	equal(t, readTree(t, dir), tree{"a": "A"})
}

func TestHiddenPaths(t *testing.T) {
	dir := hostTree(t, tree{"home/.npmrc": "token", "home/note": "N", "alias": "->home/.npmrc"})
	must(t, os.Link(dir+"/home/.npmrc", dir+"/hard"))
	f := begin(t, newWorkspace(t, workspace.Config{
		FilesDir: dir, Read: []string{dir}, Write: []string{dir},
		Hidden: []string{dir + "/home/.npmrc", dir + "/settings.json"},
	}))
	for _, base := range []string{"files", dir} {
		for _, name := range []string{"/home/.npmrc", "/alias", "/hard", "/settings.json"} {
			_, err := f.ReadFile(base + name)
			fails(t, err, "private to the host")
			fails(t, write(f, base+name, "x"), "private to the host")
		}
		equal(t, names(t, f, base+"/home"), "note")
	}
	fails(t, f.Rename(dir+"/home", dir+"/moved"), "private to the host")
	fails(t, f.Rename("files/home", "files/moved"), "private to the host")
	fails(t, f.Rename("files/home", "/tmp/moved"), "private to the host")
	must(t, write(f, "settings.json", "mine"))
	equal(t, commit(t, f, ephemeral), "settings-1.json created mine")
	equal(t, readTree(t, dir)["home/.npmrc"], "token")
}

func TestGrantOfAllKeepsTheGuestsOwnFolders(t *testing.T) {
	dir := hostTree(t, tree{"a": "A"})
	f := begin(t, newWorkspace(t, workspace.Config{Read: []string{job.All}}))
	equal(t, read(f, dir+"/a"), "A")
	must(t, write(f, "/tmp/only-in-the-guest", "G"))
	equal(t, names(t, f, "."), "files index.js package.json")
	_, err := f.Stat("/proc/version")
	fails(t, err, "private to the host")
}

func TestPackages(t *testing.T) {
	a, b := hostTree(t, tree{"lib/a.js": "A"}), hostTree(t, tree{"b.js": "B"})
	f, err := newWorkspace(t, workspace.Config{}).Begin(workspace.Run{Packages: &deps.Tree{Packages: []deps.Package{
		{Path: "node_modules/a", Name: "a", Dir: a},
		{Path: "node_modules/a-b", Name: "a-b", Dir: b},
		{Path: "node_modules/a/node_modules/@s/b", Name: "@s/b", Dir: b},
	}}})
	must(t, err)
	equal(t, names(t, f, "node_modules")+"|"+names(t, f, "node_modules/a"), "a a-b|lib node_modules")
	equal(t, read(f, "node_modules/a/lib/a.js")+read(f, "node_modules/a/node_modules/@s/b/b.js"), "AB")
	fails(t, write(f, "node_modules/a/lib/a.js", ""), "EROFS")
	fails(t, f.Rename("node_modules/a", "a"), "EROFS")
	pkg, relative, _ := f.PackageOf("/workspace/node_modules/a/node_modules/@s/b/x/y.js")
	equal(t, pkg.Name+" "+relative, "@s/b x/y.js")
	equal(t, commit(t, f, ephemeral), "")
}

// FuzzPaths runs lines of "verb path path", where $ is the host's folder. Whatever they do, nothing
// secret is read, and nothing changes but FilesDir and the grant.
func FuzzPaths(f *testing.F) {
	f.Add("s ../secret files/l\nr files/l\nw files/l")
	f.Add("m files/d /tmp/d\nr /tmp/d/hidden\nm /tmp/d files/e\nx files")
	f.Add("s $ files/x\nw files/x/secret\nr files/up\nl files/a /tmp/a\nd files/a/b")
	f.Add("s . $/grant/s\nr $/grant/s/../secret\nm $/grant/g $/grant/../g\nx $/grant/up/")
	f.Fuzz(func(t *testing.T, script string) {
		dir := hostTree(t, tree{
			"secret": "SECRET", "files/a": "a", "files/d/hidden": "SECRET", "files/d/b": "b", "files/up": "->../secret",
			"grant/g": "g", "grant/up": "->..",
		})
		granted := []string{dir + "/grant"}
		view := begin(t, newWorkspace(t, workspace.Config{
			FilesDir: dir + "/files", Read: granted, Write: granted, Hidden: []string{dir + "/files/d/hidden"},
		}))
		for line := range strings.Lines(script) {
			words := append(strings.Fields(line), "", "", "")
			a, b := strings.Replace(words[1], "$", dir, 1), strings.Replace(words[2], "$", dir, 1)
			edits := map[string]func() error{
				"w": func() error { return write(view, a, "w") },
				"d": func() error { return view.MkdirAll(a, 0o755) },
				"x": func() error { return view.RemoveAll(a) },
				"m": func() error { return view.Rename(a, b) },
				"l": func() error { return view.Link(a, b) },
				"s": func() error { return view.Symlink(a, b) },
			}
			if edit := edits[words[0]]; edit != nil {
				_ = edit() // Most are meant to fail.
			}
			if read(view, a) == "SECRET" || read(view, b) == "SECRET" {
				t.Fatalf("%q reached a secret", line)
			}
		}
		_, _ = view.Commit(ephemeral) // A name may be one that the host refuses.
		after := readTree(t, dir)
		equal(t, after["secret"]+after["files/d/hidden"], "SECRETSECRET")
		for name := range after {
			if top, _, _ := strings.Cut(name, "/"); top != "secret" && top != "files" && top != "grant" {
				t.Errorf("%s was made on the host", name)
			}
		}
	})
}
