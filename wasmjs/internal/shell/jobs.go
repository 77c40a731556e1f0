package shell

import (
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/system"
)

// background is a subshell that runs beside its parent.
type background struct {
	process *machine.Process
	// number is zero once the job has been waited for by name. Its status can still be had by its process ID.
	number int
	// status is set before the process exits.
	status int
	// foreign marks a job of a parent shell, which can be listed and signalled but not waited for.
	foreign bool
	// input is the end of the pipe that leads to a process substitution.
	input *stream
}

func (b *background) running() bool {
	select {
	case <-b.process.Done():
		return false
	default:
		return true
	}
}

// title returns the words by which ps shows a statement.
func title(s *syntax.Stmt) (words []string) {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok {
		for _, word := range call.Args[:min(len(call.Args), 16)] {
			if text := word.Lit(); text != "" {
				words = append(words, text)
			}
		}
	}
	if len(words) == 0 {
		return []string{"sh"}
	}
	return words
}

// detach starts a subshell that the shell does not wait for. connect sets its descriptors, and cannot fail.
func (sh *shell) detach(list []*syntax.Stmt, connect func(child *shell)) *background {
	defer sh.Release(sh.Mark())
	sh.chargeFork()
	size := 2*proc.PipeSize + 64*len(sh.variables) + sizeOf(sh.params)
	for v := range maps.Values(sh.variables) {
		size += v.size
	}
	sh.Hold(size)
	job := &background{process: sh.Start(sh.root, title(list[0]))}
	child := sh.fork(job.process.Context)
	child.calls = slices.Clone(child.calls)
	for name, v := range child.variables {
		child.variables[name] = v.copyFor(child)
	}
	connect(child)
	go func() {
		defer job.process.Exit()
		job.status = child.live(func() {
			child.Keep(size)
			child.statements(list)
		})
	}()
	return job
}

// maxRemembered is how many jobs the shell keeps the status of.
const maxRemembered = 1024

func (sh *shell) startJob(s *syntax.Stmt) {
	foreground := *s
	foreground.Background = false
	job := sh.detach([]*syntax.Stmt{&foreground}, func(child *shell) {
		child.descriptors.put(0, &stream{r: proc.Empty})
		// The job's own redirections replace what it inherits, so that it does not hold a pipe open.
		child.replacesForGood = true
	})
	job.number = 1
	for _, earlier := range sh.jobs {
		job.number = max(job.number, earlier.number+1)
	}
	if len(sh.jobs) >= maxRemembered {
		i := slices.IndexFunc(sh.jobs, func(job *background) bool { return !job.running() })
		sh.jobs = slices.Delete(sh.jobs, i, i+1)
	}
	sh.jobs, sh.lastJob, sh.status = append(sh.jobs, job), job.process.PID, 0
}

func (sh *shell) pipeline(c *syntax.BinaryCmd) {
	stages, withErrors := []*syntax.Stmt{}, []bool{}
	var collect func(c *syntax.BinaryCmd)
	collect = func(c *syntax.BinaryCmd) {
		sh.enter()
		defer sh.leave()
		for i, s := range []*syntax.Stmt{c.X, c.Y} {
			inner, ok := s.Cmd.(*syntax.BinaryCmd)
			if ok && (inner.Op == syntax.Pipe || inner.Op == syntax.PipeAll) && len(s.Redirs) == 0 && !s.Negated {
				collect(inner)
			} else {
				stages = append(stages, s)
			}
			if i == 0 {
				withErrors = append(withErrors, c.Op == syntax.PipeAll)
			}
		}
	}
	collect(c)
	statuses := make([]int, len(stages))
	sh.runStages(stages, withErrors, statuses)
	sh.Check()
	sh.pipeStatus, sh.status = statuses, statuses[len(statuses)-1]
	for _, status := range statuses {
		if status != 0 && sh.options["pipefail"] {
			sh.status = status
		}
	}
}

func (sh *shell) runStages(stages []*syntax.Stmt, withErrors []bool, statuses []int) {
	var running sync.WaitGroup
	input := sh.descriptors[0].retain()
	defer func() {
		input.release()
		running.Wait()
	}()
	last := len(stages) - 1
	for i, stage := range stages[:last] {
		sh.chargeFork()
		sh.Keep(proc.PipeSize)
		defer sh.Keep(-proc.PipeSize)
		process := sh.Start(sh.Context, title(stage))
		child := sh.fork(process.Context)
		reading, writing := newPipe()
		child.descriptors.put(0, input)
		if child.descriptors.put(1, writing); withErrors[i] {
			child.descriptors.put(2, writing)
		}
		input.release()
		input = reading.retain()
		running.Go(func() {
			defer process.Exit()
			statuses[i] = child.live(func() { child.statement(stage) })
		})
	}
	sh.chargeFork()
	child := sh.fork(sh.Context)
	child.descriptors.put(0, input)
	input.release()
	input = nil
	statuses[last] = child.live(func() { child.statement(stages[last]) })
}

// capture collects the output of a command substitution, which background commands may write too.
type capture struct {
	mu      sync.Mutex
	machine *machine.Machine
	data    []byte
	ended   bool
}

func (c *capture) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return 0, io.ErrClosedPipe
	}
	if needed, room := len(c.data)+len(data), cap(c.data); needed > room {
		size := max(needed, room+room/2)
		if err := c.machine.Reserve(int64(size - room)); err != nil {
			return 0, io.ErrClosedPipe
		}
		c.data = append(make([]byte, 0, size), c.data...)
	}
	c.data = append(c.data, data...)
	return len(data), nil
}

func (c *capture) take() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	c.machine.Release(int64(cap(c.data)))
	return proc.View(c.data)
}

func (sh *shell) substituteCommand(c *syntax.CmdSubst) string {
	if c.TempFile || c.ReplyVar {
		sh.Lacks("the shell's ${ command; }")
	}
	list := c.Stmts
	if len(list) == 1 && list[0].Cmd == nil && len(list[0].Redirs) == 1 && list[0].Redirs[0].Op == syntax.RdrIn {
		cat := *list[0]
		cat.Cmd = &syntax.CallExpr{Args: []*syntax.Word{wordOf("/bin/cat")}}
		list = []*syntax.Stmt{&cat}
	}
	mark := sh.Mark()
	sh.chargeFork()
	output, closed := &capture{machine: sh.Machine}, make(chan struct{})
	child := sh.fork(sh.Context)
	child.descriptors.put(1, &stream{w: output, close: func() { close(closed) }})
	child.options["errexit"] = sh.options["errexit"] && sh.options["inherit_errexit"]
	sh.status = child.live(func() { child.statements(list) })
	sh.substitutionStatus = sh.status
	select {
	case <-closed:
	case <-sh.Context.Done():
	}
	text := output.take()
	sh.Check()
	sh.Release(mark)
	sh.Hold(len(text))
	return strings.TrimRight(strings.ReplaceAll(text, "\x00", ""), "\n")
}

func (sh *shell) substituteProcess(c *syntax.ProcSubst) string {
	if len(c.Stmts) == 0 {
		return "/dev/null"
	}
	ours, theirs := newPipe()
	number := 1
	if c.Op == syntax.CmdOut {
		ours, theirs, number = theirs, ours, 0
	}
	job := sh.detach(c.Stmts, func(child *shell) { child.descriptors.put(number, theirs) })
	if job.input = ours; c.Op == syntax.CmdOut {
		sh.sinks = append(slices.DeleteFunc(sh.sinks, func(job *background) bool { return !job.running() }), job)
	}
	number = sh.freeDescriptor(firstSubstitution)
	sh.replace(number, ours)
	return "/dev/fd/" + strconv.Itoa(number)
}

// jobNamed finds a job by its process ID, or by a name such as %1 or %%.
func (sh *shell) jobNamed(name string) *background {
	for _, job := range slices.Backward(sh.jobs) {
		if name == strconv.Itoa(job.process.PID) ||
			job.number > 0 && slices.Contains([]string{"%", "%%", "%+", "%" + strconv.Itoa(job.number)}, name) {
			return job
		}
	}
	return nil
}

func (sh *shell) forget(job *background) {
	sh.jobs = slices.DeleteFunc(sh.jobs, func(other *background) bool { return other == job })
}

// await waits until one of the jobs has ended. If a trapped signal comes first, it returns no job.
func (sh *shell) await(jobs ...*background) (ended *background, status int) {
	ctx, cancel := context.WithCancel(sh.Context)
	defer cancel()
	first := make(chan *background, len(jobs))
	for _, job := range jobs {
		if sh.Burn(100); !job.running() {
			return job, job.status
		}
		go func() {
			select {
			case <-job.process.Done():
				first <- job
			case <-ctx.Done():
			}
		}()
	}
	select {
	case job := <-first:
		return job, job.status
	case signal := <-sh.signals:
		sh.runTrap(sh.traps[system.SignalName(signal)])
		return nil, signal.Status()
	case <-ctx.Done():
		panic(proc.Exit(proc.StatusOf(ctx)))
	}
}

func (sh *shell) wait(args []string) (status int) {
	own := slices.DeleteFunc(slices.Clone(sh.jobs), func(job *background) bool { return job.foreign })
	switch {
	case len(args) == 1:
		for _, job := range own {
			if ended, status := sh.await(job); ended == nil {
				return status
			}
		}
		sh.jobs = nil
		return 0
	case len(args) == 2 && args[1] == "-n":
		if own = slices.DeleteFunc(own, func(job *background) bool { return job.number == 0 }); len(own) == 0 {
			return 127
		}
		ended, status := sh.await(own...)
		sh.forget(ended)
		return status
	}
	for _, name := range args[1:] {
		if strings.HasPrefix(name, "-") {
			sh.Lacks("the flag " + name + " of wait")
		}
		job := sh.jobNamed(name)
		if job == nil || job.foreign {
			sh.complain("wait: pid %s is not a child of this shell", name)
			status = 127
		} else if job, status = sh.await(job); job == nil {
			break
		} else {
			job.number = 0
		}
	}
	return status
}

func (sh *shell) listJobs(p *proc.Process) {
	o := p.Options("p l r")
	for i, job := range sh.jobs {
		marker, pid := " ", " "
		if back := len(sh.jobs) - 1 - i; back < 2 {
			marker = "+-"[back : back+1]
		}
		if o.Has("l") {
			pid = " " + strconv.Itoa(job.process.PID)
		}
		switch {
		case !job.running():
		case o.Has("p"):
			p.Printf("%d\n", job.process.PID)
		default:
			p.Printf("[%d]%s%s %-24s%s &\n", job.number, marker, pid, "Running", strings.Join(job.process.Args, " "))
		}
	}
}

func (sh *shell) kill(args []string) int {
	args = slices.Clone(args)
	for i, arg := range args {
		if job := sh.jobNamed(arg); job != nil && arg[0] == '%' {
			args[i] = strconv.Itoa(job.process.PID)
		}
	}
	defer sh.Check()
	return sh.utility(args, commandNamed("kill"))
}
