package workspace_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/workspace"
)

func TestSavedFilesCannotLieArbitrarilyDeep(t *testing.T) {
	f := begin(t, newWorkspace(t, workspace.Config{FilesDir: t.TempDir()}))
	deep := strings.Repeat("/d", 100)
	must(t, f.MkdirAll("files"+deep[:100], 0o755), f.MkdirAll("/tmp"+deep, 0o755))
	fails(t, f.MkdirAll("files"+deep, 0o755), "64 folders deep")
	fails(t, f.Rename("/tmp/d", "moved"), "64 folders deep")
}

func TestStopWith(t *testing.T) {
	f := begin(t, newWorkspace(t, workspace.Config{}))
	ctx, stop := context.WithCancelCause(t.Context())
	f.StopWith(ctx)
	must(t, f.Mkdir("a", 0o755))
	stop(errors.New("too late"))
	fails(t, f.MkdirAll("a/b/c", 0o755), "too late")
	f.StopWith(t.Context())
	must(t, f.MkdirAll("a/b/c", 0o755))
}

func TestNamesCutToTheSameOneAreNumberedInTurn(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		f := begin(t, newWorkspace(t, workspace.Config{FilesDir: dir}))
		for i := range 20 {
			name := fmt.Sprintf("%s%02d", strings.Repeat("n", 253), i)
			must(t, write(f, name, "working"), write(f, "files/"+name, "files"))
		}
		files, err := f.Commit(workspace.CommitOptions{WorkingFolder: true})
		must(t, err)
		distinct := map[string]bool{}
		for _, file := range files {
			distinct[file.Path] = true
		}
		equal(t, len(distinct), 40)
	}
}
