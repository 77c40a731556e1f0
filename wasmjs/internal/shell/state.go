package shell

import (
	"context"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// maxDepth bounds the nesting of statements, words and programs, and with it the Go stack.
const maxDepth = 20_000

// inherited is the part of a shell's state that a subshell starts with a copy of.
type inherited struct {
	root context.Context
	// name is $0, and source the file that is being read.
	name, source string
	params       []string
	status       int
	pipeStatus   []int
	pid, lastJob int
	started      time.Time
	// code is the source that is being run, running that of the latest statement, and lastWord is $_.
	code              excerpt
	running, lastWord string
	// calls has the functions that are running, outermost first. returnable counts them and sourced files.
	calls      []activation
	returnable int
	// tested counts the enclosing conditions, in which a failure does not end the shell.
	tested                  int
	depth, valueDepth, line int
}

// shell is the state of one shell or subshell. It belongs to one goroutine.
type shell struct {
	// Process has the budget, the working folder and the umask. Its streams are set by [shell.process].
	*proc.Process
	inherited

	variables map[string]*variable
	functions map[string]*function
	options   map[string]bool
	// environment is the exported variables, or nil if they have changed.
	environment map[string]string
	// shadowed has the variables that local ones hide. Those of the running function start at frame.
	shadowed []shadow
	frame    int

	descriptors descriptors
	// replaced has the descriptors that the running statements have redirected.
	replaced []replacement
	// replacesForGood says that the next statement is all that the shell will run.
	replacesForGood bool

	flow             flow
	loops, flowLoops int
	// abandoning says that the Exit in flight ends only the current line of the script.
	abandoning bool
	// substitutionStatus is the status of the running command's latest command substitution.
	substitutionStatus int

	traps   map[string]string
	inTrap  bool
	signals chan machine.Signal
	// listener is the process whose signals the shell has trapped.
	listener *machine.Process
	jobs     []*background
	// sinks are the process substitutions that read what this shell writes.
	sinks       []*background
	folders     []string
	optionIndex int
	paramsSize  int
	// lastWordRoom is the memory that is kept for lastWord.
	lastWordRoom int
	patterns     regex.Cache
}

// flow is a jump that is under way.
type flow uint8

const (
	onward flow = iota
	breaking
	continuing
	returning
)

// newShell makes the shell that a process has become.
func newShell(p *proc.Process, name string, params []string) *shell {
	l := p.Shell.(*launcher)
	sh := &shell{
		Process: &proc.Process{
			Budget: &proc.Budget{Context: p.Context, Machine: p.Machine}, Name: "sh", Dir: p.Dir, Umask: p.Umask,
		},
		inherited: inherited{root: l.root, name: name, params: params, pid: 1, started: time.Now(), depth: l.depth},
		variables: map[string]*variable{}, functions: map[string]*function{}, options: map[string]bool{},
	}
	if current := machine.Current(p.Context); current != nil {
		sh.pid = current.PID
	}
	p.Hold(200 * len(p.Env))
	for name, value := range p.Env {
		sh.variables[name] = &variable{set: true, text: value, attributes: exported}
	}
	for name, value := range map[string]string{"IFS": " \t\n", "OPTIND": "1"} {
		sh.variables[name] = &variable{set: true, text: value}
	}
	sh.variables["PWD"] = &variable{set: true, text: p.Dir, attributes: exported}
	sh.descriptors = l.descriptors.clone()
	sh.descriptors.put(0, streamOf(p.Stdin, nil))
	sh.descriptors.put(1, streamOf(nil, p.Stdout))
	sh.descriptors.put(2, streamOf(nil, p.Stderr))
	return sh
}

// chargeFork pays for a subshell. It comes before anything that would need undoing if the shell stopped.
func (sh *shell) chargeFork() {
	sh.Hold(2048 + 64*(len(sh.variables)+len(sh.functions)+len(sh.descriptors)))
}

// fork returns a subshell, which the caller must make live. It shares its variables with sh until it
// changes them, so sh must wait for it, unless it is detached first.
func (sh *shell) fork(ctx context.Context) *shell {
	child := &shell{
		Process: &proc.Process{
			Budget: &proc.Budget{Context: ctx, Machine: sh.Machine}, Name: "sh", Dir: sh.Dir, Umask: sh.Umask,
		},
		inherited: sh.inherited, variables: maps.Clone(sh.variables), functions: maps.Clone(sh.functions),
		options: maps.Clone(sh.options), environment: sh.environment, descriptors: sh.descriptors.clone(),
		folders: slices.Clip(sh.folders),
	}
	child.calls = slices.Clip(child.calls)
	for _, job := range sh.jobs {
		child.jobs = append(child.jobs, &background{process: job.process, number: job.number, foreign: true})
	}
	return child
}

// live runs the whole life of a shell: the work, its EXIT trap, and the closing of all that it holds.
func (sh *shell) live(work func()) int {
	step := func(work func()) {
		if status, exited := proc.Catch(sh.writer(2), work); exited {
			sh.status = status
		}
		sh.abandoning, sh.flow, sh.inTrap = false, onward, false
	}
	step(work)
	if action := sh.traps["EXIT"]; action != "" {
		if cause := context.Cause(sh.Context); cause != nil && cause != machine.Kill {
			sh.Context = sh.root
		}
		step(func() { sh.runTrap(action) })
	}
	if sh.listener != nil {
		sh.listener.Trap(nil)
	}
	sh.restoreDescriptors(0)
	sh.descriptors.close()
	for _, sink := range sh.sinks {
		if sink.input.references.Load() == 0 {
			select {
			case <-sink.process.Done():
			case <-sh.Context.Done():
			}
		}
	}
	sh.Close()
	return sh.status
}

// process returns the shell as a process, with its present streams, for work on files.
func (sh *shell) process() *proc.Process {
	sh.Stdin, sh.Stdout, sh.Stderr, sh.Shell = sh.reader(0), sh.writer(1), sh.writer(2), sh.launcher()
	return sh.Process
}

func (sh *shell) launcher() *launcher {
	return &launcher{machine: sh.Machine, root: sh.root, descriptors: sh.descriptors, depth: sh.depth}
}

func (sh *shell) command(args []string) machine.Command {
	return machine.Command{
		Args: args, Env: sh.exported(), Dir: sh.Dir, Umask: sh.Umask,
		Stdin: sh.reader(0), Stdout: sh.writer(1), Stderr: sh.writer(2),
	}
}

// utility runs a builtin that is written as a command, and whose errors do not end the shell.
func (sh *shell) utility(args []string, command proc.Command) int {
	p := &proc.Process{
		Budget: sh.Budget, Shell: sh.launcher(), Name: args[0], Args: args[1:], Dir: sh.Dir, Umask: sh.Umask,
		Stdin: sh.reader(0), Stdout: sh.writer(1), Stderr: sh.writer(2),
	}
	status := p.Run(command)
	if sh.abandoning = false; status == machine.Broken.Status() {
		panic(proc.Exit(status))
	}
	return status
}

func (sh *shell) print(text string) { sh.process().Send(sh.Stdout, text) }

// complain prints an error message, and returns the status 1.
func (sh *shell) complain(format string, args ...any) int {
	sh.Check()
	message := fmt.Sprintf(format, args...)
	sh.Scan(len(message) + 1000)
	_, _ = io.WriteString(sh.writer(2), sh.name+": line "+strconv.Itoa(max(sh.line, 1))+": "+message+"\n")
	return 1
}

// exit ends the shell with a message.
func (sh *shell) exit(status int, format string, args ...any) {
	sh.complain(format, args...)
	panic(proc.Exit(status))
}

// abandon gives up the current line of the script with a message, as bash does when an expansion fails.
func (sh *shell) abandon(format string, args ...any) {
	sh.complain(format, args...)
	sh.abandoning = true
	panic(proc.Exit(1))
}

// attempt runs work, and reports false if it was abandoned.
func (sh *shell) attempt(work func()) (ok bool) {
	defer func() {
		if sh.abandoning {
			sh.abandoning, _ = false, recover()
		}
	}()
	work()
	return true
}

// enter counts one level of nesting, until leave.
func (sh *shell) enter() {
	if sh.depth++; sh.depth > maxDepth {
		sh.TooDeep("the shell's commands are", maxDepth)
	}
	sh.Keep(frameSize)
	sh.Burn(20)
}

func (sh *shell) leave() {
	sh.depth--
	sh.Keep(-frameSize)
}

// frameSize is about what a level of nesting takes of the Go stack.
const frameSize = 1024

// chargedReader feeds the parser, so that it can be stopped.
type chargedReader struct {
	sh *shell
	strings.Reader
	// frames is the depth of the Go stack that has been paid for.
	frames int
}

func (r *chargedReader) Read(data []byte) (int, error) {
	// The parser recurses, by up to 64 MB for a few KB of brackets.
	const fewFrames, bytesPerFrame = 2048, 256
	for r.Len() > 0 && int64(r.Len()) < r.Size() && runtime.Callers(r.frames+fewFrames, make([]uintptr, 1)) > 0 {
		r.sh.Hold(bytesPerFrame * (r.frames + fewFrames))
		r.frames += r.frames + fewFrames
	}
	r.sh.Burn(4 * r.frames)
	n, err := r.Reader.Read(data)
	r.sh.Hold(treeBytes * n)
	r.sh.Burn(10 * n)
	return n, err
}

// treeBytes is about the most that the syntax tree takes for a byte of ordinary source.
const treeBytes = 48

func (sh *shell) sourceOf(text string) io.Reader {
	return &chargedReader{sh: sh, Reader: *strings.NewReader(text)}
}
