package fileserver

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/containers/internal/layout"
	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

const filesPath = workspace.FilesPath

// saving returns what an agent sends to save these changes. Each file's content is "new".
func saving(changes ...change) []byte {
	var out bytes.Buffer
	_ = channel.WriteMessage(&out, request{Op: opSave, InCall: true})
	for _, each := range append(changes, change{}) {
		if _ = channel.WriteMessage(&out, each); each.Type == "write" || each.Type == "append" {
			_ = channel.WriteRecord(&out, channel.Data, []byte("new"))
		}
	}
	return out.Bytes()
}

func asking(op string, paths ...string) []byte {
	var out bytes.Buffer
	_ = channel.WriteMessage(&out, request{Op: op, Paths: paths, InCall: true})
	return out.Bytes()
}

type served struct {
	// files lists FilesDir afterwards, each name with its content.
	files           string
	broken, refusal error
	replies         string
}

// serve answers what an agent sent during one call, and checks that nothing beside FilesDir has changed.
func serve(t *testing.T, input []byte, complete bool) (result served) {
	host := t.TempDir()
	dir, secret := filepath.Join(host, "files"), filepath.Join(host, "secret")
	limits := job.Limits{Disk: 1 << 10, Files: 10}
	err := errors.Join(os.WriteFile(secret, []byte("hidden text"), 0o600), os.Mkdir(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "part"), []byte("old"), 0o644))
	undo := journal.NewStore(journal.Options{CacheDir: t.TempDir()})
	space, spaceErr := workspace.New(workspace.Config{FilesDir: dir, Limits: limits, Undo: undo})
	if err = errors.Join(err, spaceErr); err != nil {
		t.Fatal(err)
	}
	defer space.Close()
	plan, _ := layout.Plan(space.Mounts(), limits, layout.Host{})
	files, _ := space.Begin(workspace.Run{})
	server := New(plan, Hooks{
		MakeRoom: func(int64) error { return nil }, OpenMount: func(string) error { return nil },
		View: func(func()) (*workspace.FS, error) { return space.Begin(workspace.Run{}) },
	})
	call := server.Begin(files, limits)
	var replies strings.Builder
	result.broken = server.Serve(struct {
		io.Reader
		io.Writer
	}{bytes.NewReader(input), &replies})
	_, result.refusal = call.End(complete)
	_, _ = files.Commit(workspace.CommitOptions{})

	beside, _ := os.ReadDir(host)
	result.replies = replies.String()
	if content, _ := os.ReadFile(secret); string(content) != "hidden text" || len(beside) > 2 ||
		strings.Contains(result.replies, "hidden text") {
		t.Errorf("the host has %v, its secret reads %q, and the replies were %q", beside, content, result.replies)
	}
	names, _ := os.ReadDir(dir)
	for _, name := range names {
		content, _ := os.ReadFile(filepath.Join(dir, name.Name()))
		result.files += name.Name() + "=" + string(content) + " "
	}
	return result
}

func TestAllOfASaveLandsOrNone(t *testing.T) {
	merge := []change{{Type: "unlink", Path: filesPath + "/part"}, {Type: "write", Path: filesPath + "/all"}}
	whole := saving(merge...)
	if got := serve(t, whole, true); got.files != "all=new " || got.refusal != nil {
		t.Errorf("the whole save gave %+v", got)
	}
	for length := range len(whole) {
		if got := serve(t, whole[:length], false); got.files != "part=old " {
			t.Fatalf("the first %d bytes of a save left %s", length, got.files)
		}
	}
	failing := saving(append(merge, change{Type: "rename", From: filesPath + "/absent", Path: filesPath + "/b"})...)
	if got := serve(t, failing, false); got.files != "part=old " || !strings.Contains(got.refusal.Error(), "None of") {
		t.Errorf("a save whose last step fails gave %+v", got)
	}
	if got := serve(t, asking(opClaim, filesPath+"/lock"), false); got.files != "part=old " {
		t.Errorf("a claim outlived a call that was never saved: %s", got.files)
	}
}

func TestAFileThatBothSidesChangedIsKeptTwice(t *testing.T) {
	got := serve(t, saving(change{Type: "write", Path: filesPath + "/part", Expect: new("")}), true)
	if got.files != "part=old part-1=new " {
		t.Errorf("got %+v", got)
	}
}

func TestPathsOutsideTheRootsAreViolations(t *testing.T) {
	for _, name := range []string{
		"/etc/passwd", "/workspace/../etc/passwd", "files/a", "", "/workspaces", "/workspace/files//a",
		"/workspace/node_modules/a/index.js",
	} {
		for _, input := range [][]byte{
			saving(change{Type: "write", Path: name}),
			saving(change{Type: "rename", From: name, Path: filesPath + "/a"}),
			asking(opRead, name), asking(opClaim, name),
		} {
			if err := serve(t, input, true).broken; !errors.Is(err, channel.ErrProtocol) {
				t.Errorf("%q: %v", input, err)
			}
		}
	}
}

func FuzzRequests(f *testing.F) {
	f.Add(saving(change{Type: "mkdir", Path: filesPath + "/a"},
		change{Type: "write", Path: filesPath + "/a/b", Mode: new(uint32(0o4777)), InPlace: true}))
	f.Add(append(saving(change{Type: "symlink", Path: filesPath + "/up", From: ".."},
		change{Type: "append", Path: filesPath + "/up/secret"}), asking(opRead, filesPath+"/up/secret")...))
	f.Add(saving(change{Type: "symlink", Path: filesPath, From: "/"}, change{Type: "purge", Path: workspace.Dir}))
	f.Add(append(asking(opList, filesPath, "/tmp"), asking(opCheckLink, filesPath+"/a")...))
	f.Fuzz(func(t *testing.T, input []byte) { serve(t, input, true) })
}
