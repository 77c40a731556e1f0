package shell_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
)

// needPrograms skips a test that cannot compare with real programs.
func needPrograms(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil || runtime.GOOS != "linux" {
			if os.Getenv("JSANDBOX_TEST_ALL") == "1" {
				t.Fatalf("needs %s on Linux", name)
			}
			t.Skipf("needs %s on Linux", name)
		}
	}
}

// tree maps paths to contents. A path that ends with a slash is a folder, and "-> x" is a link.
type tree map[string]string

var sampleTree = tree{
	"fruit.txt":  "banana 3 yellow\napple 10 red\ncherry 25 red\nApple 2 green\nbanana 3 yellow\n\ndate -1.5 brown\n",
	"people.csv": "name,age,city\nAda,36,London\nBob,4,Paris\nCy,,Oslo\nDi,102,Paris\nÉmile,36,Zürich\n",
	"nums":       "10\n9\n-3\n2.5\n010\n1e3\nx\n9\n",
	"open":       "one\ntwo\nno newline",
	"empty":      "",
	"binary":     "a\x00b\xff\x01\nfoo\n",
	"two words":  "tab\there\n  indented  \r\n",
	".hidden":    "secret\n",
	"data.json": `{"name":"demo","version":"1.0.0","tags":["b","a","b"],"nested":{"z":1,"a":[1,2.5,null]},` +
		`"items":[{"id":3,"kind":"x","price":9.5},{"id":1,"kind":"y","price":20},` +
		`{"id":2,"kind":"x","price":0.25}]}` + "\n",
	"src/":         "",
	"src/a.js":     "const a = 1;\n// TODO: more\nfunction add(x, y) {\n  return x + y;\n}\nexport { add };\n",
	"src/b.ts":     "const a = 2;\n// todo later\nfunction add(x, y) {\n  return x + y;\n}\n",
	"src/lib/":     "",
	"src/lib/c.js": "foo(bar);\nfoobar\nbar foo\n",
	"src/lib/link": "-> ../a.js",
	"void/":        "",
	"shortcut":     "-> src/lib",
	"dangling":     "-> nowhere",
	"script.sh":    "#!/bin/sh\necho \"script $# $1\"\nexit 3\n",
}

var treeTime = time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC)

// fileSystem is what the sandbox and the host have in common.
type fileSystem struct {
	mkdir    func(string, fs.FileMode) error
	write    func(string, []byte, fs.FileMode) error
	symlink  func(target, name string) error
	chtimes  func(string, time.Time, time.Time) error
	list     func(string) ([]string, error)
	mode     func(string) (fs.FileMode, error)
	read     func(string) ([]byte, error)
	readlink func(string) (string, error)
}

var hostFiles = fileSystem{
	os.Mkdir, os.WriteFile, os.Symlink, os.Chtimes,
	func(dir string) (names []string, err error) {
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names, err
	},
	func(name string) (fs.FileMode, error) {
		info, err := os.Lstat(name)
		if err != nil {
			return 0, err
		}
		return info.Mode(), nil
	},
	os.ReadFile, os.Readlink,
}

func (s *sandbox) files() fileSystem {
	return fileSystem{
		s.FS.Mkdir, s.FS.WriteFile, s.FS.Symlink, s.FS.Chtimes,
		func(dir string) (names []string, err error) {
			entries, err := s.FS.ReadDir(dir)
			for _, entry := range entries {
				names = append(names, entry.Name)
			}
			return names, err
		},
		func(name string) (fs.FileMode, error) {
			info, err := s.FS.Lstat(name)
			return info.Mode, err
		},
		s.FS.ReadFile, s.FS.Readlink,
	}
}

func (f fileSystem) plant(t testing.TB, dir string, files tree) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		full, perm := path.Join(dir, name), fs.FileMode(0o644)
		if strings.HasSuffix(name, ".sh") {
			perm = 0o755
		}
		if target, ok := strings.CutPrefix(files[name], "-> "); ok {
			must(t, f.symlink(target, full))
		} else if strings.HasSuffix(name, "/") {
			must(t, f.mkdir(full, 0o755))
		} else {
			must(t, f.write(full, []byte(files[name]), perm))
			must(t, f.chtimes(full, treeTime, treeTime))
		}
	}
}

// describe lists every file under dir with its mode and content.
func (f fileSystem) describe(t testing.TB, dir, prefix string) (lines []string) {
	names, err := f.list(dir)
	must(t, err)
	for _, name := range names {
		full := path.Join(dir, name)
		mode, err := f.mode(full)
		must(t, err)
		if target, err := f.readlink(full); err == nil {
			lines = append(lines, prefix+name+" -> "+target)
		} else if mode.IsDir() {
			lines = append(append(lines, fmt.Sprint(prefix+name, " ", mode)), f.describe(t, full, prefix+name+"/")...)
		} else {
			content, err := f.read(full)
			must(t, err)
			lines = append(lines, fmt.Sprintf("%s %v %q", prefix+name, mode, content))
		}
	}
	return lines
}

func realBash(t testing.TB, dir, script string) *exec.Cmd {
	// A script from a file has the exit statuses that bash documents. With -c, a failed expansion gives 127.
	file := filepath.Join(t.TempDir(), "script")
	must(t, os.WriteFile(file, []byte("umask 022; "+script), 0o600))
	command := exec.CommandContext(t.Context(), "bash", file)
	command.Dir = dir
	for name, value := range testEnv {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}

// compare runs a script here and in bash, each on its own copy of a tree.
func compare(t *testing.T, files tree, script string, prepare ...func(*sandbox)) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	hostFiles.plant(t, dir, files)
	var stdout, stderr strings.Builder
	command := realBash(t, dir, script)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	want, status := strings.ReplaceAll(stdout.String(), dir, workDir), command.ProcessState.ExitCode()

	s := newSandbox(t, workspace.Config{})
	s.files().plant(t, workDir, files)
	for _, change := range prepare {
		change(s)
	}
	got := s.run(script)
	s.settle()
	if got.stdout != want || got.status != status || got.stopped != nil || (got.stderr == "") != (stderr.Len() == 0) {
		start := 0
		for start < min(len(want), len(got.stdout)) && want[start] == got.stdout[start] {
			start++
		}
		start = max(start-40, 0)
		t.Errorf("%s\n got %.300q, status %d, errors %.200q, stopped by %v\nwant %.300q, status %d, errors %.200q",
			script,
			got.stdout[start:], got.status, got.stderr, got.stopped, want[start:], status, stderr.String())
		return
	}
	ours, theirs := s.files().describe(t, workDir, ""), hostFiles.describe(t, dir, "")
	only := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) })
	}
	if !slices.Equal(ours, theirs) {
		t.Errorf("%s\n got files %.300q\nwant files %.300q", script, only(ours, theirs), only(theirs, ours))
	}
	if left := s.memory.Load(); left != 0 {
		t.Errorf("%s\nleft %d bytes reserved", script, left)
	}
}

// Each file of testdata has one script a line. A line that starts with a tab goes on from the one before.
func TestScriptsGiveWhatBashGives(t *testing.T) {
	needPrograms(t, "bash", "mawk", "jq", "xxd", "zip", "unzip", "patch", "bc")
	names, err := filepath.Glob("testdata/*.sh")
	must(t, err)
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".sh"), func(t *testing.T) {
			t.Parallel()
			content, err := os.ReadFile(name)
			must(t, err)
			for i, script := range slices.Collect(strings.Lines(strings.ReplaceAll(string(content), "\n\t", "\x00"))) {
				if script[0] != '#' && (!testing.Short() || i%5 == 0) {
					compare(t, sampleTree, strings.ReplaceAll(script, "\x00", "\n"))
				}
			}
		})
	}
}
