package shell_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell"
)

// workDir is where the tests' scripts start. Unlike /workspace, it holds nothing else.
const workDir = "/tmp/work"

var (
	errFuel   = errors.New("out of fuel")
	errMemory = errors.New("out of memory")
)

// lacking is the cause with which a sandbox stops at a missing feature.
type lacking string

func (l lacking) Error() string { return "lacks " + string(l) }

// sandbox is a machine with no engine, and its own meter.
type sandbox struct {
	*machine.Machine
	ctx                  context.Context
	stop                 context.CancelCauseFunc
	maxFuel, maxMemory   int64
	fuel, memory, utmost atomic.Int64
}

func (s *sandbox) Burn(fuel int64) error {
	if s.fuel.Add(fuel) > s.maxFuel {
		s.stop(errFuel)
	}
	return context.Cause(s.ctx)
}

func (s *sandbox) Reserve(bytes int64) error {
	if s.memory.Load()+bytes > s.maxMemory {
		s.stop(errMemory)
		return errMemory
	}
	s.utmost.Store(max(s.utmost.Load(), s.memory.Add(bytes)))
	return nil
}

func (s *sandbox) Release(bytes int64) { s.memory.Add(-bytes) }

func newSandbox(t testing.TB, config workspace.Config) *sandbox {
	t.Helper()
	files, err := workspace.New(config)
	must(t, err)
	t.Cleanup(files.Close)
	view, err := files.Begin(workspace.Run{})
	must(t, err)
	must(t, view.Mkdir(workDir, 0o755))
	network, err := netpolicy.New(netpolicy.Config{})
	must(t, err)
	s := &sandbox{maxFuel: 1 << 50, maxMemory: 512 << 20}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	s.ctx, s.stop = context.WithCancelCause(ctx)
	s.Machine = &machine.Machine{
		Attempt: &backend.Attempt{FS: view, Network: network, Limits: job.DefaultLimits()},
		Meter:   s, Table: &machine.Table{},
		Find:  func(machine.Command) (machine.Program, string) { return nil, "" },
		Lacks: func(feature string) { s.stop(lacking(feature)) },
		Fail:  func(err *job.Error) { s.stop(err) },
	}
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output keeps the start of what is written to it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text.Write(data[:min(len(data), 1<<20-o.text.Len())])
	return len(data), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type result struct {
	stdout, stderr string
	status         int
	// stopped is why the whole machine stopped, if it did.
	stopped error
}

var testEnv = map[string]string{
	"HOME": workspace.HomeDir, "PATH": "/usr/bin:/bin", "TZ": "UTC", "LC_ALL": "C.UTF-8",
}

func (s *sandbox) run(script string) result { return s.runWith(script, nil) }

func (s *sandbox) runWith(script string, stdin io.Reader) result {
	var stdout, stderr output
	status := shell.Run(s.ctx, s.Machine, script, machine.Command{
		Args: []string{"bash"}, Env: testEnv, Dir: workDir, Umask: machine.DefaultUmask,
		Stdin: stdin, Stdout: &stdout, Stderr: &stderr,
	})
	return result{stdout.String(), stderr.String(), status, context.Cause(s.ctx)}
}

// settle waits for the processes that a script has left.
func (s *sandbox) settle() {
	for left := s.Processes(); len(left) > 0; left = s.Processes() {
		<-left[0].Done()
	}
}
