package guest

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/programs"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell"
)

// These ops are the host's side of child_process and worker_threads.

const (
	spawnFuel = 20_000
	// startDelay is how long a child waits for its parent to finish the present turn. Node takes about this long
	// to start, and scripts count on getting further than their children meanwhile.
	startDelay = 30 * time.Millisecond
)

func childOps() map[string]hostcall.Op {
	return map[string]hostcall.Op{
		"child.spawn": spawn,
		"child.release": func(c *hostcall.Call) (any, error) {
			if f := processOf(c).script.family(); f.gate != nil {
				close(f.gate)
				f.gate = nil
			}
			return nil, nil
		},
		"child.wait":         waitForChild,
		"process.kill":       sendSignal,
		"process.trap":       trapSignal,
		"process.nextSignal": nextSignal,
		"process.cores": func(c *hostcall.Call) (any, error) {
			return int(min(max(c.Limits.CPUs, 1), machine.MaxProcesses/2)), nil
		},
		"process.enter": enterFile,
		"process.stripTypes": func(c *hostcall.Call) (any, error) {
			return processOf(c).script.stripTypes(c.String(0), c.String(1))
		},
	}
}

// family is the [hostcall.State] that places a script among other processes.
type family struct {
	table *machine.Table
	self  *machine.Process
	// isOwn reports that the table is this script's, so that all in it end with the script.
	isOwn   bool
	threads *atomic.Int64
	// gate is closed at the end of the turn in which the script has started children, and is nil otherwise.
	gate chan struct{}
}

// family is made when it is first needed, so that a job that starts no process pays nothing.
func (s *script) family() *family {
	f := hostcall.State[family](s.job)
	if f.table != nil {
		return f
	}
	if c := s.child; c != nil {
		f.table, f.self, f.threads = c.table, c.process, c.threads
	} else {
		f.table, f.isOwn = &machine.Table{}, true
		f.self, _ = f.table.Start(s.ctx, []string{"node", s.attempt.FS.ScriptPath()}) // An empty table has room.
		f.self.Trap(hostcall.State[signals](s.job).offer)
		stop, self := s.stop, f.self.Context
		context.AfterFunc(self, func() { stop(context.Cause(self)) })
	}
	if f.threads == nil {
		f.threads = new(atomic.Int64)
	}
	return f
}

// InUse reports whether any process but the script itself still runs.
func (f *family) InUse() bool { return len(f.table.Processes()) > 1 }

// Close waits for a job's processes, whose contexts have ended with its own.
func (f *family) Close() error {
	if f.isOwn {
		f.self.Exit()
		<-f.self.Gone()
	}
	return nil
}

// spawnRequest is SpawnRequest in assets/node/internal/process/children.ts.
type spawnRequest struct {
	Args  []string
	Env   map[string]string
	Cwd   string
	Umask fs.FileMode
	Stdio [3]stdioChoice
	// Channel is the handle of a port for the child, or zero.
	Channel int
	// Worker makes the child a thread, which may hold MemoryLimit bytes unless that is zero.
	Worker      bool
	MemoryLimit int64
	// Sync is set if the parent reads nothing until the child has ended.
	Sync *struct {
		Timeout, MaxBuffer float64
		KillSignal         machine.Signal
	}
}

// spawned is a child as its parent sees it.
type spawned struct {
	process *machine.Process
	// done is closed when ending is complete.
	done chan struct{}

	mu     sync.Mutex
	ending ending
}

// ending is Ending in assets/node/internal/process/children.ts.
type ending struct {
	Status int            `json:"status"`
	Signal machine.Signal `json:"signal"`
	// Code and Message tell why the child was cut short.
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}

// abort signals the child, and keeps the first reason.
func (p *spawned) abort(table *machine.Table, signal machine.Signal, code, message string) {
	p.mu.Lock()
	if p.ending.Code == "" {
		p.ending.Code, p.ending.Message = code, message
	}
	p.mu.Unlock()
	table.Signal(p.process.PID, signal)
}

// spawn takes a spawnRequest. It returns the child's handle, its process number and its thread's, or else the
// code of the error for which it could not be started.
func spawn(c *hostcall.Call) (any, error) {
	var request spawnRequest
	c.JSON(0, &request)
	if err := c.Burn(spawnFuel); err != nil || len(request.Args) == 0 {
		return "EINVAL", err
	}
	s, started := processOf(c).script, &spawned{done: make(chan struct{})}
	f, budget := s.family(), s.budget()
	m := s.layer.newMachine(s.attempt, budget, f.table, func(lack *job.Error) {
		started.abort(f.table, machine.Kill, "ERR_SANDBOX_UNSUPPORTED", lack.Message)
	})
	streams := openStreams(c, &request)
	given := machine.Command{
		Args: request.Args, Env: request.Env, Dir: path.Clean("/" + request.Cwd), Umask: request.Umask.Perm(),
	}
	as := &child{budget: budget, channel: streams.channel}
	program, code := s.programFor(m, given, as)
	// A worker ends with its parent, and a process only with the whole family.
	life := budget.ctx
	if request.Worker {
		life, as.threads, as.memoryLimit = s.ctx, f.threads, request.MemoryLimit
		as.command = &command{PID: f.self.PID, ParentPID: f.self.ParentPID, ThreadID: f.threads.Add(1)}
		if s.child.describe() != nil {
			as.command.PID, as.command.ParentPID = s.child.command.PID, s.child.command.ParentPID
		}
	}
	// What a child is given stays in the host's memory for as long as it runs.
	size := int64(len(c.String(0))+64*(len(request.Args)+len(request.Env))) + goroutineCost
	var err error
	if code == "" {
		if err = budget.Reserve(size); err == nil {
			if started.process, err = f.table.Start(f.self.Within(life), request.Args); err != nil {
				budget.Release(size)
			}
		}
	}
	if started.process == nil {
		streams.close()
		return code, err
	}
	streams.connect(&given, started, f.table, &request)
	if f.gate == nil {
		f.gate = make(chan struct{})
	}
	gate := f.gate
	go func() {
		defer close(started.done)
		defer started.process.Exit()
		defer budget.Release(size)
		defer streams.close()
		defer func() {
			if recovered := recover(); recovered != nil {
				budget.stop(job.Errorf(job.CodeInternal, "a child process failed: %v", recovered))
			}
		}()
		started.run(gate, &request, m, func(ctx context.Context) int { return program(ctx, m, given) })
	}()
	handle, err := c.Keep(started)
	return []any{handle, started.process.PID, f.threads.Load()}, err
}

// programFor looks a command up as execvp would, and else returns the code of its error.
func (s *script) programFor(m *machine.Machine, c machine.Command, as *child) (machine.Program, string) {
	if info, err := m.FS.Stat(c.Dir); err != nil {
		return nil, "ENOENT"
	} else if !info.IsDir() {
		return nil, "ENOTDIR"
	}
	name, layer := c.Args[0], s.layer
	if programs.IsNode(name) {
		return func(ctx context.Context, m *machine.Machine, c machine.Command) int {
			return layer.runNode(ctx, m, c, as)
		}, ""
	}
	if as.channel != nil {
		_ = s.unsupported("an IPC channel to a program other than node")
		return nil, "ENOSYS"
	}
	if program, _ := m.Find(c); program != nil || shell.Has(programs.SystemName(name)) {
		return func(ctx context.Context, m *machine.Machine, c machine.Command) int {
			c.Args = append([]string{programs.SystemName(name)}, c.Args[1:]...)
			return shell.Exec(ctx, m, c)
		}, ""
	}
	file, isExecutable := programs.Locate(m, c)
	switch {
	case isExecutable:
		return shell.Exec, ""
	case file != "":
		return nil, "EACCES"
	case !strings.Contains(programs.SystemName(name), "/"):
		_ = s.unsupported("the command " + name[:min(len(name), 100)]) // A container may have it.
	}
	return nil, "ENOENT"
}

func (p *spawned) run(gate <-chan struct{}, request *spawnRequest, m *machine.Machine, work func(context.Context) int) {
	ctx := p.process.Context
	if sync := request.Sync; sync == nil {
		select {
		case <-gate:
		case <-time.After(startDelay):
		case <-ctx.Done():
		}
	} else if sync.Timeout > 0 {
		limit := time.Duration(min(sync.Timeout*float64(time.Millisecond), float64(24*time.Hour)))
		defer time.AfterFunc(limit, func() { p.abort(m.Table, sync.KillSignal, "ETIMEDOUT", "") }).Stop()
	}
	status := 1
	if ctx.Err() == nil {
		status = work(ctx)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ending.Status = status
	p.ending.Signal, _ = errors.AsType[machine.Signal](context.Cause(ctx))
}

// waitForChild takes a child's handle, and gives its ending.
func waitForChild(c *hostcall.Call) (any, error) {
	p, running, handle := hostcall.Handle[*spawned](c, 0), c.Job, c.Int(0)
	return hostcall.Async(func(ctx context.Context) (any, error) {
		select {
		case <-p.done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		running.Drop(handle)
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.ending, nil
	}), nil
}
