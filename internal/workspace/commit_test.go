package workspace_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

var (
	onlyFiles = workspace.CommitOptions{}
	ephemeral = workspace.CommitOptions{WorkingFolder: true}
)

// A private ./files and a FilesDir must report the same.
func TestCommitReportsAndSaves(t *testing.T) {
	before := tree{"a": "A", "b": "B", "d/é f.txt": "E"}
	tests := map[string]struct {
		edit   func(f *workspace.FS) []error
		report string
		after  tree
	}{
		"nothing": {func(f *workspace.FS) []error { return []error{write(f, "/tmp/x", read(f, "files/a"))} }, "", before},
		"create, update, delete": {
			func(f *workspace.FS) []error {
				return []error{write(f, "files/d/n", "N"), write(f, "files/a", "A"), f.Remove("files/b")}
			},
			"a updated A; b deleted; d/n created N", tree{"a": "A", "d/n": "N", "d/é f.txt": "E"},
		},
		"swap": {
			func(f *workspace.FS) []error {
				return []error{f.Rename("files/a", "files/t"), f.Rename("files/b", "files/a"), f.Rename("files/t", "files/b")}
			},
			"a updated B; b updated A", tree{"a": "B", "b": "A", "d/é f.txt": "E"},
		},
		"move a folder": {
			func(f *workspace.FS) []error { return []error{f.Rename("files/d", "files/e")} },
			"d/é f.txt deleted; e/é f.txt created E", tree{"a": "A", "b": "B", "e/é f.txt": "E"},
		},
		"move out and back": {
			func(f *workspace.FS) []error {
				return []error{f.Rename("files/d", "/tmp/d"), f.Rename("/tmp/d", "files/d")}
			},
			"", before,
		},
		"file and folder change places": {
			func(f *workspace.FS) []error {
				return []error{f.Rename("files/d", "files/t"), f.Rename("files/a", "files/d"), f.Rename("files/t", "files/a")}
			},
			"a deleted; a/é f.txt created E; d created A; d/é f.txt deleted", tree{"b": "B", "d": "A", "a/é f.txt": "E"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			dir := hostTree(t, before)
			f := begin(t, newWorkspace(t, workspace.Config{FilesDir: dir}))
			must(t, test.edit(f)...)
			equal(t, readTree(t, dir), before)
			equal(t, commit(t, f, ephemeral), test.report)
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
			equal(t, commit(t, f, ephemeral), test.report)
			f = begin(t, private)
			for name, content := range test.after {
				equal(t, read(f, "files/"+name), content)
			}
		})
	}
}

func TestWorkingFolderNeverOverwrites(t *testing.T) {
	dir := hostTree(t, tree{"report.json": "old", "report-1.json": "older", "out": "a file"})
	f, err := newWorkspace(t, workspace.Config{FilesDir: dir}).Begin(workspace.Run{Files: map[string][]byte{"in/put": []byte("x")}})
	must(t, err, write(f, "report.json", "new"), f.Mkdir("out", 0o755), write(f, "out/x", read(f, "in/put")), write(f, "package.json", "{}"))
	equal(t, commit(t, f, ephemeral), "out-1/x created x; report-2.json created new")
	equal(t, readTree(t, dir), tree{"report.json": "old", "report-1.json": "older", "report-2.json": "new", "out": "a file", "out-1/x": "x"})
}

func TestHostChangedMeanwhile(t *testing.T) {
	dir := hostTree(t, tree{"a.txt": "1", "b": "1"})
	f := begin(t, newWorkspace(t, workspace.Config{FilesDir: dir}))
	must(t, write(f, "files/a.txt", "ours"), f.Remove("files/b"))
	must(t, os.WriteFile(filepath.Join(dir, "a.txt"), []byte("theirs"), 0o644), os.WriteFile(filepath.Join(dir, "b"), []byte("theirs"), 0o644))
	equal(t, commit(t, f, onlyFiles), "a-1.txt created ours")
	equal(t, readTree(t, dir), tree{"a.txt": "theirs", "a-1.txt": "ours", "b": "theirs"})
}

func TestCutShortDropsOpenFiles(t *testing.T) {
	dir := hostTree(t, tree{"old": "whole"})
	w := newWorkspace(t, workspace.Config{FilesDir: dir})
	f := begin(t, w)
	for _, name := range []string{"files/old", "files/new", "/tmp/new"} {
		file, err := f.Open(name, workspace.WriteOnly|workspace.Create|workspace.Truncate, 0o644)
		must(t, err)
		_, err = file.Write([]byte("half"))
		must(t, err)
	}
	must(t, write(f, "files/done", "done"))
	equal(t, commit(t, f, workspace.CommitOptions{CutShort: true}), "done created done")
	equal(t, readTree(t, dir), tree{"old": "whole", "done": "done"})
	equal(t, names(t, begin(t, w), "/tmp"), "")
}

func TestConcurrentRunsLoseNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "there")
	var views []*workspace.FS
	for i := range 8 {
		f := begin(t, newWorkspace(t, workspace.Config{FilesDir: dir}))
		must(t, write(f, "files/out.txt", fmt.Sprint(i)))
		views = append(views, f)
	}
	var group sync.WaitGroup
	for i, f := range views {
		group.Go(func() {
			if files, err := f.Commit(onlyFiles); err != nil || len(files) != 1 || string(files[0].Content) != fmt.Sprint(i) {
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
	dir := hostTree(t, tree{"precious": "whole"})
	w := newWorkspace(t, workspace.Config{FilesDir: dir, Limits: job.Limits{Disk: 1024, Files: 3}})
	for range 5 { // Rewriting a file does not add up.
		f := begin(t, w)
		must(t, f.WriteFile("files/big", make([]byte, 600), 0o644))
		commit(t, f, onlyFiles)
	}
	f := begin(t, w)
	fails(t, f.WriteFile("files/precious", make([]byte, 600), 0o644), "disk limit of 1 KiB")
	fails(t, f.Link("files/big", "copy"), "disk limit")
	must(t, f.Mkdir("d", 0o755))
	fails(t, f.Mkdir("e", 0o755), "file limit of 3")
	must(t, f.Remove("files/big"), f.WriteFile("/tmp/x", make([]byte, 1000), 0o644))
	equal(t, commit(t, f, onlyFiles), "big deleted")
	equal(t, readTree(t, dir), tree{"precious": "whole"})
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
