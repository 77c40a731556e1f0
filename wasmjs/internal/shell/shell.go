// Package shell runs shell text, in bash's dialect, and the usual Unix commands inside the sandbox.
//
// mvdan.cc/sh parses the text and translates wildcards. The tree is run here, not by that module's interp
// and expand, which use the host's pipes and cannot count fuel, memory or processes. Nothing in this package
// or below it imports os: files are the attempt's FS, pipes are queues in memory, and a process is a
// goroutine. The commands are in sub-packages, and are written against package proc.
package shell

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/archive"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/awk"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/diff"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/files"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/jq"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/sed"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/system"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/text"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/web"
)

// Run runs shell text and returns its exit status. c.Args are $0, $1 and so on. What the text leaves in
// the background goes on until ctx ends.
func Run(ctx context.Context, m *machine.Machine, text string, c machine.Command) (status int) {
	if len(c.Args) == 0 {
		c.Args = []string{"sh"}
	}
	return newLauncher(ctx, m).run(ctx, c, func(p *proc.Process) {
		sh := newShell(p, c.Args[0], c.Args[1:])
		p.Status = sh.live(func() {
			sh.importFunctions(p.Env)
			sh.script(text)
		})
	})
}

// Exec runs one program: a command of the shell, a script, or what the machine's Find supplies.
func Exec(ctx context.Context, m *machine.Machine, c machine.Command) (status int) {
	return newLauncher(ctx, m).Spawn(ctx, c)
}

// Has reports whether a name, or a path such as /bin/sh, is one of the shell's commands.
func Has(name string) bool { return commandNamed(name) != nil }

var (
	commandsOnce sync.Once
	commands     map[string]proc.Command
)

func commandNamed(name string) proc.Command {
	commandsOnce.Do(func() {
		commands = map[string]proc.Command{
			"sh": interpreter, "bash": interpreter, "dash": interpreter, "test": test, "[": test,
			"awk": awk.Command, "mawk": awk.Command, "gawk": awk.Command, "sed": sed.Command, "jq": jq.Command,
		}
		for _, group := range []map[string]proc.Command{
			files.Commands(), text.Commands(), system.Commands(), archive.Commands(), diff.Commands(), web.Commands(),
		} {
			maps.Copy(commands, group)
		}
	})
	return commands[withoutSystemFolder(name)]
}

func withoutSystemFolder(name string) string {
	if dir, base := path.Split(name); slices.Contains([]string{"/bin/", "/usr/bin/", "/usr/local/bin/"}, dir) {
		return base
	}
	return name
}

// launcher starts programs on behalf of a shell that waits for them. It does not change.
type launcher struct {
	machine *machine.Machine
	// root is the context of what runs in the background.
	root        context.Context
	descriptors descriptors
	depth       int
}

func newLauncher(ctx context.Context, m *machine.Machine) *launcher {
	return &launcher{machine: m, root: ctx}
}

// Descriptor serves proc.Shell.
func (l *launcher) Descriptor(ctx context.Context, number int) (io.Reader, io.Writer) {
	if s := l.descriptors[number]; s != nil {
		return end{ctx, s}, end{ctx, s}
	}
	return nil, nil
}

// Spawn serves proc.Shell.
func (l *launcher) Spawn(ctx context.Context, c machine.Command) int {
	command := commandNamed(c.Args[0])
	if command == nil {
		command = func(p *proc.Process) { l.startProgram(p, c.Args[0]) }
	}
	return l.run(ctx, c, command)
}

// programDepth is how much of the limit on nesting a program takes.
const programDepth = 10

func (l *launcher) run(ctx context.Context, c machine.Command, command proc.Command) int {
	inner := *l
	inner.depth += programDepth
	p := &proc.Process{
		Budget: &proc.Budget{Context: ctx, Machine: l.machine}, Shell: &inner,
		Name: path.Base(c.Args[0]), Args: c.Args[1:], Env: c.Env, Dir: c.Dir, Umask: c.Umask,
		Stdin: readerFor(ctx, c.Stdin), Stdout: writerFor(ctx, c.Stdout), Stderr: writerFor(ctx, c.Stderr),
	}
	defer p.Close()
	return p.Run(func(p *proc.Process) {
		if p.Burn(200); inner.depth > maxDepth {
			p.TooDeep("programs", maxDepth/programDepth)
		}
		p.Check()
		command(p)
	})
}

// Locate serves proc.Shell.
func (l *launcher) Locate(c machine.Command) string {
	if name := c.Args[0]; Has(name) {
		if strings.Contains(name, "/") {
			return name
		}
		return "/usr/bin/" + name
	}
	if program, found := l.machine.Find(c); program != nil {
		return found
	}
	return l.searchPath(c)
}

// maxPathFolders bounds a search of PATH, which is not charged.
const maxPathFolders = 256

func (l *launcher) searchPath(c machine.Command) string {
	candidates := c.Args[:1]
	if !strings.Contains(c.Args[0], "/") {
		candidates = strings.SplitN(c.Env["PATH"], ":", maxPathFolders)
		for i, dir := range candidates {
			candidates[i] = proc.Join(dir, c.Args[0])
		}
	}
	for _, name := range candidates {
		full := name
		if !path.IsAbs(name) {
			full = proc.Join(c.Dir, name)
		}
		if info, err := l.machine.FS.Stat(full); err == nil && info.Mode.IsRegular() && info.Mode&0o100 != 0 {
			return name
		}
	}
	return ""
}

// startProgram runs what is not a command of the shell: a program of the engine's, or a script.
func (l *launcher) startProgram(p *proc.Process, name string) {
	p.Burn(5000)
	c := p.Child(append([]string{withoutSystemFolder(name)}, p.Args...)...)
	if resolved, err := p.FS().Realpath(p.Dir); err == nil {
		c.Dir = resolved
	}
	if program, _ := p.Machine.Find(c); program != nil {
		p.Status = program(p.Context, p.Machine, c)
		return
	}
	p.Name, p.Failure = "sh", 126
	script := l.searchPath(c)
	if script == "" {
		if name != "" && !strings.Contains(c.Args[0], "/") {
			p.Lacks("the command " + c.Args[0])
		}
		switch info, err := p.Stat(name); {
		case err != nil:
			p.Failure = 127
			p.Fatal("%s: %v", name, err)
		case info.IsDir():
			p.Fatal("%s: Is a directory", name)
		}
		p.Fatal("%s: Permission denied", name)
	}
	p.Status = p.Spawn(p.Child(slices.Concat(interpreterOf(p, script), []string{script}, p.Args)...))
}

// interpreterOf returns the words of a script's #! line.
func interpreterOf(p *proc.Process, script string) []string {
	file, start := p.MustOpen(script), make([]byte, 256)
	defer file.Close()
	n, _ := io.ReadFull(file, start)
	line, _, _ := strings.Cut(strings.TrimPrefix(string(start[:n]), byteOrderMark), "\n")
	if strings.Contains(line, "\x00") {
		p.Lacks("the native program " + script)
	}
	line, found := strings.CutPrefix(line, "#!")
	if line = strings.TrimSpace(line); !found || line == "" {
		return []string{"sh"}
	}
	if i := strings.IndexAny(line, " \t"); i >= 0 {
		return []string{line[:i], strings.TrimSpace(line[i:])}
	}
	return []string{line}
}

const byteOrderMark = "\xef\xbb\xbf"

// cleanScript drops what a Windows editor adds to a script file.
func cleanScript(source string) string {
	source = strings.TrimPrefix(source, byteOrderMark)
	if line, _, _ := strings.Cut(source, "\n"); strings.HasSuffix(line, "\r") {
		return strings.ReplaceAll(source, "\r\n", "\n")
	}
	return source
}

// interpreter is the commands sh and bash.
func interpreter(p *proc.Process) {
	sh := newShell(p, p.Name, nil)
	p.Status = sh.live(func() {
		args := p.Args
		for len(args) > 0 && slices.Contains([]string{"--norc", "--noprofile", "--login"}, args[0]) {
			args = args[1:]
		}
		if len(args) > 0 && args[0] == "--version" {
			sh.print("bash (jsandbox shell)\n")
			return
		}
		args, letters, _ := sh.setOptions(args, "csl")
		source := ""
		switch {
		case strings.Contains(letters, "c"):
			if len(args) == 0 {
				sh.exit(2, "-c: option requires an argument")
			}
			if source, args = args[0], args[1:]; len(args) > 0 {
				sh.name, args = args[0], args[1:]
			}
		case len(args) == 0 || strings.Contains(letters, "s"):
			source = sh.Wrap("-", p.Stdin).ReadAll()
		default:
			content, err := sh.process().ReadFile(args[0])
			if err != nil {
				sh.exit(127, "%s: %s", args[0], proc.Describe(err))
			}
			source, sh.name, sh.source, args = cleanScript(content), args[0], args[0], args[1:]
		}
		sh.params = args
		sh.importFunctions(p.Env)
		sh.script(source)
	})
}
