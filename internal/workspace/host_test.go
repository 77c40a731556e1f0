package workspace_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/workspace"
)

func TestOnlyTheUsersDataCountsAsARead(t *testing.T) {
	type view = *workspace.FS
	list := func(f view, dir string) error {
		_, err := f.ReadDir(dir)
		return err
	}
	for name, test := range map[string]struct {
		prepare func(f view, dir string) []error
		// look is a file to read, or a folder to list if it ends with a slash.
		look   string
		counts bool
	}{
		"an own file in a renamed folder": {func(f view, _ string) []error {
			return []error{f.Mkdir("files/n", 0o755), write(f, "files/n/a", "x"), f.Rename("files/n", "files/m")}
		}, "files/m/a", false},
		"own names": {func(f view, _ string) []error {
			return []error{f.Mkdir("files/n", 0o755), f.Rename("files/d/a", "files/n/b"),
				f.Rename("files/n", "files/m")}
		}, "files/m/", false},
		"an own file moved in": {func(f view, _ string) []error {
			return []error{write(f, "/tmp/a", "x"), f.Rename("/tmp/a", "files/n")}
		}, "files/n", false},
		"names moved out": {func(f view, _ string) []error { return []error{f.Rename("files/d", "/tmp/d")} },
			"/tmp/d/", true},
		"content moved out and back": {func(f view, _ string) []error {
			return []error{f.Rename("files/d", "/tmp/d"), f.Rename("/tmp/d", "files/e")}
		}, "files/e/a", true},
		"names moved out and back": {func(f view, _ string) []error {
			return []error{f.Rename("files/d", "/tmp/d"), f.Rename("/tmp/d", "files/e")}
		}, "files/e/", true},
		"an own file that another program wrote between two appends": {func(f view, dir string) []error {
			return []error{
				appendTo(f, "files/n", "1"), os.WriteFile(dir+"/n", []byte("secret"), 0o644),
				appendTo(f, "files/n", "2"),
			}
		}, "files/n", true},
	} {
		t.Run(name, func(t *testing.T) {
			dir, reads := hostTree(t, tree{"d/a": "secret"}), 0
			f := beginRun(t, newWorkspace(t, workspace.Config{FilesDir: dir}),
				workspace.Run{BeforeUserRead: func(string) { reads++ }})
			must(t, test.prepare(f, dir)...)
			equal(t, reads, 0)
			if test.look[len(test.look)-1] == '/' {
				must(t, list(f, test.look))
			} else {
				_, err := f.ReadFile(test.look)
				must(t, err)
			}
			equal(t, reads > 0, test.counts)
		})
	}
}

func TestALargeRenamedFolderIsReportedAsAWhole(t *testing.T) {
	files := tree{}
	for i := range 1100 {
		files[fmt.Sprint("a/", i)] = ""
	}
	f := begin(t, newWorkspace(t, workspace.Config{FilesDir: hostTree(t, files)}))
	must(t, f.Rename("files/a", "files/b"), write(f, "files/b/new", "N"))
	equal(t, commit(t, f, onlyFiles), "a/ deleted; b/ created; b/new created N")
}

func TestAFailedSaveTakesTheDeletionsBack(t *testing.T) {
	dir := hostTree(t, tree{"part": "P"})
	f := begin(t, newWorkspace(t, workspace.Config{FilesDir: dir}))
	// This path fits in the working folder, but is too deep once it lies in ./files.
	deep := strings.Repeat("d/", 63)
	must(t, f.MkdirAll(deep, 0o755), write(f, deep+"all", read(f, "files/part")), f.Remove("files/part"))
	files, err := f.Commit(ephemeral)
	fails(t, err, "were taken back")
	equal(t, summary(files), deep+"all created P")
	equal(t, readTree(t, dir), tree{"part": "P"})
}

// smallBudget is a memory account with room for 1,000 bytes.
type smallBudget struct{ held int64 }

func (b *smallBudget) Grow(bytes int64) bool {
	fits := b.held+bytes <= 1000
	if fits {
		b.held += bytes
	}
	return fits
}

func (b *smallBudget) Shrink(bytes int64) { b.held -= bytes }
func (b *smallBudget) Close()             {}

func TestContentsSpillWhenTheBudgetRefuses(t *testing.T) {
	budget, text := &smallBudget{}, strings.Repeat("x", 600)
	f := begin(t, newWorkspace(t, workspace.Config{Memory: budget}))
	must(t, write(f, "a", text), write(f, "b", text))
	equal(t, budget.held, int64(600))
	equal(t, read(f, "a")+read(f, "b"), text+text)
	f.Discard()
	equal(t, budget.held, int64(0))
}
