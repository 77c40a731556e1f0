package guest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/modules"
	"github.com/jsandbox/jsandbox/wasmjs/internal/programs"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

// instanceCost is charged for each further instance, for the pages of the snapshot that it writes to.
const instanceCost = 1 << 20

// child is how a script runs as one process of a family: as the program node, or as a worker.
type child struct {
	budget  *meter
	table   *machine.Table
	process *machine.Process
	// command is nil for a server, which runs its attempt's program.
	command *command
	// channel leads to the parent. It may be nil.
	channel     *machine.Port
	memoryLimit int64
	// threads counts the workers of the process. It is nil in its main thread, until that starts one.
	threads *atomic.Int64
	// entry is the file that node runs, once that is known.
	entry string
	// onTurn may be nil.
	onTurn func()
}

// command is Command in assets/node/internal/command/run.ts.
type command struct {
	Args      []string    `json:"args"`
	Dir       string      `json:"cwd"`
	Umask     fs.FileMode `json:"umask"`
	PID       int         `json:"pid"`
	ParentPID int         `json:"ppid"`
	// Channel is the handle of child.channel.
	Channel  int   `json:"channel,omitempty"`
	ThreadID int64 `json:"threadId,omitempty"`
}

func (c *child) describe() *command {
	if c == nil {
		return nil
	}
	return c.command
}

// join makes a new script the process that child describes. If that is nil, the script is a job's own.
func (s *script) join(c *child) {
	if c == nil {
		s.attempt.FS.StopWith(s.ctx)
		return
	}
	s.child, s.root, s.ownLimit = c, c.budget, c.memoryLimit
	s.root.awake.Add(1)
	_ = s.charge(instanceCost) // If that fails, so does the script's first step.
	if c.channel != nil {
		c.command.Channel, _ = s.job.Keep(c.channel) // The table of handles is still empty.
	}
	c.process.Trap(hostcall.State[signals](s.job).offer)
}

// leave gives back what a script has held.
func (s *script) leave() {
	if s.child == nil {
		s.attempt.FS.StopWith(context.Background())
		return
	}
	s.child.process.Trap(nil)
	s.root.awake.Add(-1)
	s.Release(math.MaxInt64)
}

// newMachine returns what the commands of a family share. lacks is told of a feature that has not moved the job.
func (l *Layer) newMachine(
	attempt *backend.Attempt, budget *meter, table *machine.Table, lacks func(*job.Error),
) *machine.Machine {
	budget.pace.CompareAndSwap(nil, &pace{})
	attempt.Network.ExpectServers()
	node := func(ctx context.Context, m *machine.Machine, c machine.Command) int {
		return l.runNode(ctx, m, c, &child{budget: budget})
	}
	m := &machine.Machine{Attempt: attempt, Meter: commandMeter{budget, table}, Table: table}
	m.Fail = func(err *job.Error) { budget.stop(err) }
	m.Find = programs.Finder(m, node)
	m.Lacks = func(feature string) {
		attempt.Unsupported(feature)
		lacks(job.Errorf(job.CodeUnsupported, "%s is not supported by the embedded engine", feature))
	}
	return m
}

// runNode is the program node. Its command line is read by the Node layer.
func (l *Layer) runNode(ctx context.Context, m *machine.Machine, c machine.Command, as *child) (status int) {
	if as.process = machine.Current(ctx); as.process == nil || !slices.Equal(as.process.Args, c.Args) {
		started, err := m.Start(ctx, c.Args)
		if refusal, ok := errors.AsType[*job.Error](err); ok {
			m.Fail(refusal)
			return 1
		}
		defer started.Exit()
		as.process = started
	}
	as.table = m.Table
	if as.command == nil {
		as.command = &command{PID: as.process.PID, ParentPID: as.process.ParentPID}
	}
	as.command.Args, as.command.Dir, as.command.Umask = c.Args[1:], c.Dir, c.Umask

	attempt := *m.Attempt
	attempt.Program, attempt.Setup, attempt.Prelude = &source.Program{}, json.RawMessage("{}"), ""
	attempt.Env, attempt.Args = c.Env, nil
	attempt.Stdin, attempt.Stdout, attempt.Stderr = c.Stdin, c.Stdout, c.Stderr
	defer ownAccount(&attempt)()
	outcome := l.run(as.process.Context, &attempt, as)
	switch stopped := outcome.Stopped; {
	case stopped == nil:
		return outcome.ExitCode
	case stopped == errOwnMemory:
		return statusOutOfMemory
	case as.process.Context.Err() != nil:
	case stopped.Code == job.CodeTimeout:
		_, _ = fmt.Fprintln(c.Stderr, stopped.Message)
		as.budget.session.noteStopped(strings.Join(c.Args, " "), stopped)
	default:
		m.Fail(stopped)
	}
	return machine.Kill.Status()
}

// statusOutOfMemory is no status that a process can exit with. It is also in workers/worker.ts.
const statusOutOfMemory = -1

// evaluateModule takes a name and the text of an ES module, and returns the promise of its evaluation.
func (s *script) evaluateModule(a arguments) quickjs.Value {
	name := a.text(0)
	return s.in.Evaluate(0, s.withImportMeta(name, compileText(s.in, name, a.text(1), modules.Module)))
}

// checkModule throws if a file does not parse as an ES module.
func (s *script) checkModule(a arguments) quickjs.Value {
	code := s.compileFile(a.text(0), modules.Module).code
	if code == quickjs.Exception {
		return code
	}
	s.in.Free(code)
	return quickjs.Undefined
}

// ownFacade ends the name under which a child imports a built-in module whose exports differ in each process.
// The facade in the snapshot has those of a job's script.
const ownFacade = "?own"

// moduleName returns the name under which the script loads a resolved module.
func (s *script) moduleName(resolved string) string {
	if s.child != nil && (resolved == "node:process" || resolved == "node:worker_threads") {
		return resolved + ownFacade
	}
	return resolved
}

func (s *script) loadOwnFacade(name string) quickjs.Value {
	builtin := strings.TrimSuffix(strings.TrimPrefix(name, "node:"), ownFacade)
	facade := s.ignoreThrown(s.callHook("builtinFacade", s.in.NewString(builtin)))
	code, _ := s.in.AsString(facade)
	s.in.Free(facade)
	return s.in.Compile(0, name, code, true)
}

// enterFile takes the file that node is about to run, and reports whether it is the script of a job.
func enterFile(c *hostcall.Call) (any, error) {
	file := c.String(0)
	if child := processOf(c).script.child; child != nil && len(file) <= longestPath {
		child.entry = file
	}
	return c.FS.Provided(file), nil
}

// evalPath is the file that code from eval or from the command line imports as.
func (s *script) evalPath() string {
	if c := s.child.describe(); c != nil {
		return cmp.Or(s.child.entry, path.Join(c.Dir, "[eval]"))
	}
	return s.attempt.FS.ScriptPath()
}
