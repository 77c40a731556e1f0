package workspace_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

var (
	onlyFiles = workspace.CommitOptions{}
	ephemeral = workspace.CommitOptions{WorkingFolder: true}
)

// A private ./files and a FilesDir must report the same, but that a file renamed in FilesDir is not read.
func TestCommitReportsAndSaves(t *testing.T) {
	before := tree{"a": "A", "b": "B", "d/é f.txt": "E"}
	tests := map[string]struct {
		edit   func(f *workspace.FS) []error
		report string
		after  tree
	}{
		"nothing": {func(f *workspace.FS) []error {
			return []error{write(f, "/tmp/x", read(f, "files/a"))}
		}, "", before},
		"create, update, delete": {
			func(f *workspace.FS) []error {
				return []error{write(f, "files/d/n", "N"), write(f, "files/a", "A"), f.Remove("files/b")}
			},
			"a updated A; b deleted; d/n created N", tree{"a": "A", "d/n": "N", "d/é f.txt": "E"},
		},
		"replace by a rename": {
			func(f *workspace.FS) []error {
				return []error{write(f, "files/t", "1"), f.Rename("files/t", "files/a"),
					write(f, "/tmp/t", "2"), f.Rename("/tmp/t", "files/b")}
			},
			"a updated 1; b updated 2", tree{"a": "1", "b": "2", "d/é f.txt": "E"},
		},
		"swap": {
			func(f *workspace.FS) []error {
				return []error{f.Rename("files/a", "files/t"), f.Rename("files/b", "files/a"),
					f.Rename("files/t", "files/b")}
			},
			"a updated (B); b updated (A)", tree{"a": "B", "b": "A", "d/é f.txt": "E"},
		},
		"move a folder": {
			func(f *workspace.FS) []error { return []error{f.Rename("files/d", "files/e")} },
			"d/é f.txt deleted; e/é f.txt created (E)", tree{"a": "A", "b": "B", "e/é f.txt": "E"},
		},
		"move there and back": {
			func(f *workspace.FS) []error {
				return []error{f.Rename("files/d", "files/e"), f.Rename("files/e", "files/d")}
			},
			"", before,
		},
		"file and folder change places": {
			func(f *workspace.FS) []error {
				return []error{f.Rename("files/d", "files/t"), f.Rename("files/a", "files/d"),
					f.Rename("files/t", "files/a")}
			},
			"a deleted; a/é f.txt created (E); d created (A); d/é f.txt deleted",
			tree{"b": "B", "d": "A", "a/é f.txt": "E"},
		},
	}
	renamed := regexp.MustCompile(` \((.)\)`)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			dir := hostTree(t, before)
			f := begin(t, newWorkspace(t, workspace.Config{FilesDir: dir}))
			must(t, test.edit(f)...)
			f.Discard()
			equal(t, readTree(t, dir), before)
			f = begin(t, newWorkspace(t, workspace.Config{FilesDir: dir}))
			must(t, test.edit(f)...)
			equal(t, commit(t, f, ephemeral), renamed.ReplaceAllString(test.report, ""))
			equal(t, readTree(t, dir), test.after)

			private := newWorkspace(t, workspace.Config{})
			f = begin(t, private)
			must(t, f.Mkdir("files/d", 0o755))
			for name, content := range before {
				must(t, write(f, "files/"+name, content))
			}
			commit(t, f, onlyFiles)
			f = begin(t, private)
			must(t, test.edit(f)...)
			equal(t, commit(t, f, ephemeral), renamed.ReplaceAllString(test.report, " $1"))
			f = begin(t, private)
			for name, content := range test.after {
				equal(t, read(f, "files/"+name), content)
			}
		})
	}
}

func TestWorkingFolderNeverOverwrites(t *testing.T) {
	dir := hostTree(t, tree{"report.json": "old", "report-1.json": "older", "out": "a file"})
	f, err := newWorkspace(t,
		workspace.Config{FilesDir: dir}).Begin(workspace.Run{Files: map[string][]byte{"in/put": []byte("x")}})
	must(t, err, write(f, "report.json", "new"), f.Mkdir("out", 0o755), write(f, "out/x", read(f, "in/put")))
	files, err := f.Commit(ephemeral)
	must(t, err)
	equal(t, summary(files), "out-1/x created x; report-2.json created new")
	equal(t, files[0].WrittenAs+" "+files[1].WrittenAs, "out/x report.json")
	equal(t, readTree(t, dir),
		tree{"report.json": "old", "report-1.json": "older", "report-2.json": "new", "out": "a file", "out-1/x": "x"})
}

func TestCutShortKeepsOpenFiles(t *testing.T) {
	dir := hostTree(t, tree{"old": "whole"})
	w := newWorkspace(t, workspace.Config{FilesDir: dir})
	f := begin(t, w)
	for _, name := range []string{"files/old", "files/new", "working", "/tmp/new"} {
		file, err := f.Open(name, workspace.WriteOnly|workspace.Create|workspace.Truncate, 0o644)
		must(t, err)
		_, err = file.Write([]byte("half"))
		must(t, err)
	}
	commit(t, f, workspace.CommitOptions{WorkingFolder: true, CutShort: true})
	equal(t, readTree(t, dir), tree{"old": "half", "new": "half", "working": "half"})
	equal(t, read(begin(t, w), "/tmp/new"), "half")
}

func TestConcurrentRunsLoseNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "there")
	var views []*workspace.FS
	for i := range 8 {
		f := begin(t, newWorkspace(t, workspace.Config{FilesDir: dir}))
		must(t, write(f, "out.txt", fmt.Sprint(i)))
		views = append(views, f)
	}
	var group sync.WaitGroup
	for i, f := range views {
		group.Go(func() {
			if files, err := f.Commit(ephemeral); err != nil || len(files) != 1 ||
				string(files[0].Content) != fmt.Sprint(i) {
				t.Errorf("run %d reported %s, %v", i, summary(files), err)
			}
		})
	}
	group.Wait()
	equal(t, len(readTree(t, dir)), len(views))
}

func TestSessionSeesOnlyWhatWasCommitted(t *testing.T) {
	w := newWorkspace(t, workspace.Config{})
	f := begin(t, w)
	must(t, write(f, "kept", "1"), f.Link("kept", "/tmp/link"))
	equal(t, commit(t, f, onlyFiles), "")

	dropped, kept := begin(t, w), begin(t, w)
	must(t, write(dropped, "kept", "2"), write(dropped, "other", "2"))
	equal(t, read(kept, "kept"), "1")
	must(t, write(kept, "/tmp/link", "3"))
	commit(t, kept, onlyFiles)
	dropped.Discard()
	fails(t, write(dropped, "late", ""), "EBADF")

	f = begin(t, w)
	equal(t, read(f, "kept"), "3")
	equal(t, names(t, f, "."), "files index.js kept package.json")
}

func TestLimits(t *testing.T) {
	dir := hostTree(t, tree{"log": strings.Repeat("x", 5000)})
	w := newWorkspace(t, workspace.Config{FilesDir: dir, Limits: job.Limits{Disk: 1024, Files: 3}})
	free := func(f *workspace.FS) string { return fmt.Sprint(f.Free()) }
	for range 3 { // Neither rewriting a file nor removing one adds up.
		f := begin(t, w)
		must(t, f.WriteFile("files/big", make([]byte, 600), 0o644), f.WriteFile("files/gone", make([]byte, 400), 0o644))
		commit(t, f, onlyFiles)
		f = begin(t, w)
		must(t, f.Remove("files/gone"))
		commit(t, f, onlyFiles)
	}
	f := begin(t, w)
	must(t, appendTo(f, "files/log", "0123"))
	equal(t, free(f), "420 2")
	fails(t, f.WriteFile("/tmp/more", make([]byte, 600), 0o644), "disk limit of 1 KiB")
	must(t, f.Link("files/big", "files/twin"))
	fails(t, f.Mkdir("files/e", 0o755), "file limit of 3")
	must(t, f.Remove("files/twin"), f.Remove("/tmp/more"), f.Rename("files/big", "/tmp/big"))
	must(t, f.Rename("/tmp/big", "files/big"))
	equal(t, free(f), "420 2")

	open, err := f.Open("files/big", workspace.ReadWrite, 0)
	must(t, err, f.Remove("files/big"))
	equal(t, free(f), "420 3")
	fails(t, open.Truncate(2000), "disk limit")
	must(t, open.Close())
	equal(t, free(f), "1020 3")
	f.Discard()
	equal(t, free(begin(t, w)), "424 2")
}

func TestLargeFileMatchesAModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	w := newWorkspace(t, workspace.Config{})
	var model []byte
	for round := range 20 {
		f := begin(t, w)
		file, err := f.Open("big", workspace.ReadWrite|workspace.Create, 0o644)
		must(t, err)
		size, offset := random.IntN(6<<20), random.IntN(6<<20)
		data := bytes.Repeat([]byte{byte(round + 1)}, 1+random.IntN(200_000))
		must(t, file.Truncate(int64(size)))
		_, err = file.WriteAt(data, int64(offset))
		model = model[:min(size, len(model))]
		model = append(model, make([]byte, max(size, offset+len(data))-len(model))...)
		copy(model[offset:], data)
		if must(t, err, file.Close()); read(f, "big") != string(model) {
			t.Fatalf("round %d: the content differs", round)
		}
		commit(t, f, onlyFiles)
	}
}

func BenchmarkUntouchedFilesDir(b *testing.B) {
	files := tree{}
	for i := range 10_000 {
		files[fmt.Sprint(i)] = ""
	}
	dir := hostTree(b, files)
	for b.Loop() {
		w, _ := workspace.New(workspace.Config{FilesDir: dir})
		commit(b, begin(b, w), ephemeral)
		w.Close()
	}
}
