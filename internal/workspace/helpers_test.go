package workspace_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

type tree = map[string]string

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// fails checks for an errno, or for a *job.Error whose message holds want.
func fails(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %s", err, want)
	}
}

// hostTree makes a folder. Content that starts with "->" makes a link.
func hostTree(t testing.TB, files tree) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my résumés")
	must(t, os.Mkdir(dir, 0o755))
	for name, content := range files {
		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			must(t, os.Symlink(target, name))
		} else {
			must(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
	return dir
}

func readTree(t testing.TB, dir string) tree {
	t.Helper()
	files := tree{}
	must(t, filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		name := filepath.ToSlash(path[len(dir)+1:])
		if target, err := os.Readlink(path); err == nil {
			files[name] = "->" + target
			return nil
		}
		data, err := os.ReadFile(path)
		files[name] = string(data)
		return err
	}))
	return files
}

func newWorkspace(t testing.TB, config workspace.Config) *workspace.Workspace {
	t.Helper()
	if config.Undo == nil {
		config.Undo = journal.NewStore(journal.Options{CacheDir: t.TempDir()})
	}
	w, err := workspace.New(config)
	must(t, err)
	t.Cleanup(w.Close)
	return w
}

func begin(t testing.TB, w *workspace.Workspace) *workspace.FS {
	t.Helper()
	return beginRun(t, w, workspace.Run{Script: "1", PackageJSON: "{}"})
}

func beginRun(t testing.TB, w *workspace.Workspace, run workspace.Run) *workspace.FS {
	t.Helper()
	f, err := w.Begin(run)
	must(t, err)
	return f
}

func write(f *workspace.FS, name, content string) error {
	return f.WriteFile(name, []byte(content), 0o644)
}

func appendTo(f *workspace.FS, name, content string) error {
	file, err := f.Open(name, workspace.WriteOnly|workspace.Create|workspace.Append, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write([]byte(content))
	return errors.Join(err, file.Close())
}

// read returns a file's content, or the error's text.
func read(f *workspace.FS, name string) string {
	data, err := f.ReadFile(name)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

func names(t testing.TB, f *workspace.FS, dir string) string {
	t.Helper()
	entries, err := f.ReadDir(dir)
	must(t, err)
	var list []string
	for _, e := range entries {
		list = append(list, e.Name)
	}
	return strings.Join(list, " ")
}

func commit(t testing.TB, f *workspace.FS, options workspace.CommitOptions) string {
	t.Helper()
	files, err := f.Commit(options)
	must(t, err)
	return summary(files)
}

func summary(files []job.File) string {
	var lines []string
	for _, file := range files {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s", file.Path, file.Change, file.Content)))
	}
	return strings.Join(lines, "; ")
}
