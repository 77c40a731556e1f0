package jsandbox_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// copier is a whole backend. It runs a job by printing the file ./files/in, and saving a copy of it.
type copier struct{}

func (c copier) BackendDriver() job.Driver                   { return c }
func (copier) Name() string                                  { return "copier" }
func (copier) Traits() backend.Traits                        { return backend.Traits{Features: backend.Images} }
func (copier) Available(context.Context) error               { return nil }
func (copier) Platform() deps.Platform                       { return deps.Platform{} }
func (copier) Stage(context.Context, *backend.Attempt) error { return nil }
func (copier) Close() error                                  { return nil }

func (c copier) Acquire(context.Context, backend.Spec) (backend.Instance, error) { return c, nil }

func (copier) Run(_ context.Context, a *backend.Attempt) backend.Outcome {
	content, err := a.FS.ReadFile(workspace.FilesPath + "/in")
	if err == nil {
		err = a.FS.WriteFile(workspace.FilesPath+"/out", content, 0o644)
	}
	if err != nil {
		return backend.Outcome{ExitCode: 1, Thrown: &backend.Thrown{Name: "Error", Message: err.Error()}}
	}
	fmt.Fprintf(a.Stdout, "copied %s", content)
	return backend.Outcome{}
}

func TestAThirdBackendNeedsNoChangeToTheRouter(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, jsandbox.Options{Docker: copier{}, QuickFuel: 1e6})
	for reason, j := range map[job.Reason]jsandbox.Job{
		job.ReasonImage:    {Code: `1`, Image: "other"},
		job.ReasonNodeOnly: {Code: `import 'node:dgram'`},
		job.ReasonSpeed:    {Code: `console.log('dropped'); for (;;);`},
	} {
		j.FilesDir = t.TempDir()
		if err := os.WriteFile(filepath.Join(j.FilesDir, "in"), []byte("text"), 0o600); err != nil {
			t.Fatal(err)
		}
		result, _ := s.Run(t.Context(), j)
		wantOutput(t, result, "copied text")
		saved, _ := os.ReadFile(filepath.Join(j.FilesDir, "out"))
		if result.Backend != "copier" || result.Reason != reason || string(saved) != "text" {
			t.Errorf("%s: ran on %s because of %s, and saved %q", reason, result.Backend, result.Reason, saved)
		}
	}
	result, _ := s.Run(t.Context(), jsandbox.Job{Code: `1`, Image: "other"})
	wantCode(t, result, job.CodeException, "ENOENT")
}
