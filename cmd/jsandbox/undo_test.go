package main

import (
	"bufio"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const withFS = `import fs from 'node:fs'; `

func wantContent(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func TestUndoCommand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	a, b := save(t, dir, "a", "old"), save(t, dir, "b", "old")
	ran := finish(t, program(t, "run", "--files-dir", dir, "-e",
		withFS+`fs.writeFileSync('files/a', 'new'); fs.rmSync('files/b')`))
	wantAll(t, ran.stderr, "overwrote 1 file and deleted 1 file", "jsandbox undo --files-dir ", dir)
	wantAll(t, succeed(t, program(t, "undo", "--files-dir", dir, "--list")), "a, b")

	save(t, dir, "a", "edited")
	refused := finish(t, program(t, "undo", "--files-dir", dir))
	if wantAll(t, refused.stderr, `changed since by someone else: "a"`, "--partial"); refused.status != 1 {
		t.Error(refused)
	}
	wantAll(t, succeed(t, program(t, "undo", "--files-dir", dir, "--partial")), "Undid the job", "Left as it was: a")
	wantContent(t, a, "edited")
	wantContent(t, b, "old")
	wantAll(t, finish(t, program(t, "undo", "--files-dir", dir)).stderr, "no job to undo")
	wantAll(t, finish(t, program(t, "undo")).stderr, "--files-dir")
}

func TestTheStoreIsHiddenAndOutlivesAPrune(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	a, flags := save(t, dir, "a", "old"), []string{"--files-dir", dir, "--cache-dir", filepath.Join(dir, "cache")}
	got := succeed(t, program(t, append(flags, "run", "-e", withFS+`fs.rmSync('files/a');
		try { fs.readdirSync('files/cache/undo'); } catch (error) { console.log(error.message); }`)...))
	wantAll(t, got, "private to the host")
	succeed(t, program(t, append(flags, "cache", "prune")...))
	succeed(t, program(t, append(flags, "undo")...))
	wantContent(t, a, "old")
}

// This test is not parallel, because any other process that shares the cache would revert the job first.
func TestTheNextStartRevertsAKilledJob(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows leaves a killed job's changes for jsandbox undo")
	}
	dir := t.TempDir()
	a := save(t, dir, "a", "old")
	victim := program(t, "run", "--backend", "wasm", "--files-dir", dir, "-e",
		withFS+`fs.writeFileSync('files/a', 'new'); console.log('written'); setInterval(() => {}, 1000)`)
	output, err := victim.StdoutPipe()
	if err == nil {
		err = victim.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	wantContent(t, a, "new")
	_, _ = victim.Process.Kill(), victim.Wait()
	wantAll(t, line, "written")

	server := program(t, "--files-dir", dir)
	server.Stdin = strings.NewReader("")
	succeed(t, server)
	wantContent(t, a, "old")
}
