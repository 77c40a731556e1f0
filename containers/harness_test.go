package containers_test

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// box is one container with its workspace, driven as the router drives it.
type box struct {
	t         *testing.T
	container dockerInstance
	workspace *workspace.Workspace
	// template is copied for each attempt.
	template backend.Attempt
	// reads holds what the guest has been given of the user's data.
	reads *readLog
	// onOutput, if set, is called whenever the guest prints.
	onOutput func()
}

type readLog struct {
	mu    sync.Mutex
	paths []string
}

func (l *readLog) add(path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.paths = append(l.paths, path)
}

// take returns the paths that were read since the last call.
func (l *readLog) take() (paths []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	paths, l.paths = l.paths, nil
	return paths
}

type boxOptions struct {
	docker    *containers.Backend
	image     string
	workspace workspace.Config
	network   netpolicy.Config
}

type dockerDriver interface {
	backend.Backend
	backend.Containers
}

type dockerInstance interface {
	backend.Shell
	backend.Server
}

func driverOf(docker *containers.Backend) dockerDriver {
	return docker.BackendDriver().(dockerDriver)
}

func newBox(t *testing.T, options boxOptions) *box {
	t.Helper()
	if options.docker == nil {
		options.docker = dockertest.Backend(t, containers.Options{WarmFor: -1})
	}
	limits := options.workspace.Limits.Or(job.DefaultLimits())
	options.workspace.Undo = journal.NewStore(journal.Options{CacheDir: t.TempDir()})
	files := must(workspace.New(options.workspace))
	t.Cleanup(files.Close)
	network := must(netpolicy.New(options.network))
	t.Cleanup(func() { _ = network.Close() })
	container, err := driverOf(options.docker).Acquire(t.Context(), backend.Spec{
		Image: cmp.Or(options.image, dockertest.Image()), Limits: limits, Workspace: files,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = container.Close() })
	reads := &readLog{}
	return &box{t: t, container: container.(dockerInstance), workspace: files, reads: reads, template: backend.Attempt{
		Network: network, Limits: limits, GuardsReads: true, UserRead: reads.add,
		Env: map[string]string{"HOME": workspace.HomeDir, "PATH": "/usr/local/bin:/usr/bin:/bin"},
	}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type result struct {
	backend.Outcome
	t              *testing.T
	stdout, stderr string
	files          []job.File
}

// stopWord, printed by a guest, ends its call's context, so that no test guesses at timing.
const stopWord = "stop me"

type watchedOutput struct {
	text     bytes.Buffer
	stop     context.CancelFunc
	onOutput func()
}

func (w *watchedOutput) Write(p []byte) (int, error) {
	if w.text.Write(p); bytes.Contains(p, []byte(stopWord)) {
		w.stop()
	}
	if w.onOutput != nil {
		w.onOutput()
	}
	return len(p), nil
}

func (b *box) attempt(code string, do func(context.Context, *backend.Attempt) backend.Outcome) result {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), 3*time.Minute)
	defer cancel()
	attempt, run := b.template, workspace.Run{Packages: b.template.Packages, BeforeUserRead: b.reads.add}
	if code != "" {
		attempt.Program = must(source.Prepare(code, source.Options{Value: job.IgnoreValue}))
		run.Module = attempt.Program.Module
		run.Script, run.PackageJSON = attempt.Program.Code, `{"type":"commonjs"}`
		if attempt.Program.Module {
			run.PackageJSON = `{"type":"module"}`
		}
	}
	stdout, stderr := &watchedOutput{stop: cancel, onOutput: b.onOutput}, &bytes.Buffer{}
	attempt.FS, attempt.Stdout, attempt.Stderr = must(b.workspace.Begin(run)), stdout, stderr
	outcome := do(ctx, &attempt)
	files := must(attempt.FS.Commit(workspace.CommitOptions{CutShort: outcome.Stopped != nil}))
	return result{Outcome: outcome, t: b.t, stdout: stdout.text.String(), stderr: stderr.String(), files: files}
}

func (b *box) run(code string) result {
	b.t.Helper()
	return b.attempt(code, b.container.Run)
}

func (b *box) serve(code string, port int) result {
	b.t.Helper()
	return b.attempt(code, func(ctx context.Context, a *backend.Attempt) backend.Outcome {
		return b.container.Serve(ctx, a, port)
	})
}

func (b *box) shell(command string) result {
	b.t.Helper()
	return b.attempt("", func(ctx context.Context, a *backend.Attempt) backend.Outcome {
		return b.container.Exec(ctx, a, command)
	})
}

// prints checks for success with exactly these lines.
func (r result) prints(lines ...string) result {
	r.t.Helper()
	if want := strings.Join(lines, "\n"); r.ExitCode != 0 || strings.TrimSuffix(r.stdout, "\n") != want {
		r.t.Errorf("exit %d, stopped %v, thrown %+v\nstderr: %s\nstdout: %.2000s\n  want: %s", r.ExitCode, r.Stopped,
			r.Thrown, r.stderr, r.stdout, want)
	}
	return r
}

func (r result) stops(code job.ErrorCode, text string) result {
	r.t.Helper()
	if r.Stopped == nil || r.Stopped.Code != code || !strings.Contains(r.Stopped.Message, text) {
		r.t.Errorf("stopped by %#v, want %s with %q\nexit %d, thrown %+v\nstderr: %.2000s", r.Stopped, code, text,
			r.ExitCode, r.Thrown, r.stderr)
	}
	return r
}

func (r result) warns(text string) result {
	r.t.Helper()
	if !strings.Contains(r.stderr, text) {
		r.t.Errorf("stderr is %.500q, and lacks %q", r.stderr, text)
	}
	return r
}

// changes checks the reported files, each as "path change content".
func (r result) changes(want ...string) result {
	r.t.Helper()
	var got []string
	for _, file := range r.files {
		got = append(got, strings.TrimSpace(file.Path+" "+string(file.Change)+" "+string(file.Content)))
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		r.t.Errorf("files %.200q, want %q", got, want)
	}
	return r
}

func writeFiles(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755),
			os.WriteFile(name, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func wantFile(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func wantError(t *testing.T, err error, code job.ErrorCode, text string) {
	t.Helper()
	if failure, ok := err.(*job.Error); !ok || failure.Code != code || !strings.Contains(failure.Message, text) {
		t.Errorf("got %#v, want %s with %q", err, code, text)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
