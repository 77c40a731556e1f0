package shell

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/text"
)

// builtin is a command that works on the shell itself. args starts with its name.
type builtin func(sh *shell, args []string) int

func builtinNamed(name string) builtin {
	switch name {
	case ":", "true", "disown":
		return func(*shell, []string) int { return 0 }
	case "false":
		return func(*shell, []string) int { return 1 }
	case "break", "continue":
		return (*shell).jump
	case "exit", "return":
		return (*shell).finish
	case "eval":
		return (*shell).eval
	case ".", "source":
		return (*shell).sourceFile
	case "exec":
		return (*shell).exec
	case "command", "builtin":
		return (*shell).bypass
	case "set":
		return (*shell).setBuiltin
	case "shift":
		return (*shell).shift
	case "declare", "typeset", "local", "export", "readonly":
		return (*shell).declareWords
	case "wait":
		return (*shell).wait
	case "kill":
		return (*shell).kill
	}
	if command := utilityNamed(name); command != nil {
		return func(sh *shell, args []string) int {
			return sh.utility(args, func(p *proc.Process) { command(sh, p) })
		}
	}
	return nil
}

func utilityNamed(name string) func(*shell, *proc.Process) {
	switch name {
	case "echo":
		return func(_ *shell, p *proc.Process) { text.Echo(p) }
	case "test", "[":
		return func(sh *shell, p *proc.Process) { tester{sh: sh}.run(p) }
	case "printf":
		return (*shell).printf
	case "cd":
		return (*shell).cd
	case "pwd":
		return (*shell).pwd
	case "pushd", "popd", "dirs":
		return (*shell).folderStack
	case "read":
		return (*shell).read
	case "mapfile", "readarray":
		return (*shell).mapfile
	case "getopts":
		return (*shell).getopts
	case "unset":
		return (*shell).unset
	case "shopt":
		return (*shell).shopt
	case "trap":
		return (*shell).trap
	case "jobs":
		return (*shell).listJobs
	case "type":
		return (*shell).typeOf
	case "hash":
		return (*shell).hash
	case "umask":
		return (*shell).umask
	}
	return nil
}

func (sh *shell) count(args []string, fallback int) int {
	if len(args) < 2 {
		return fallback
	}
	n, err := strconv.Atoi(strings.TrimSpace(args[1]))
	if err != nil {
		sh.exit(2, "%s: %s: numeric argument required", args[0], args[1])
	}
	return n
}

func (sh *shell) jump(args []string) int {
	if sh.loops == 0 {
		return 0
	}
	if sh.flow, sh.flowLoops = breaking, min(max(sh.count(args, 1), 1), sh.loops); args[0] == "continue" {
		sh.flow = continuing
	}
	return 0
}

func (sh *shell) finish(args []string) int {
	status := sh.count(args, sh.status) & 0xff
	if args[0] == "exit" {
		panic(proc.Exit(status))
	}
	if sh.returnable == 0 {
		return 2 * sh.complain("return: can only `return' from a function or sourced script")
	}
	sh.flow = returning
	return status
}

func (sh *shell) eval(args []string) int {
	sh.Hold(sizeOf(args))
	sh.script(strings.Join(args[1:], " "))
	return sh.status
}

func (sh *shell) sourceFile(args []string) int {
	if len(args) < 2 {
		return 2 * sh.complain("%s: filename argument required", args[0])
	}
	content, err := sh.process().ReadFile(args[1])
	if err != nil {
		return sh.complain("%s: %s", args[1], proc.Describe(err))
	}
	params, source := sh.params, sh.source
	if sh.source = args[1]; len(args) > 2 {
		sh.params = args[2:]
	}
	sh.returnable++
	defer func() {
		if sh.source = source; len(args) > 2 {
			sh.params = params
		}
		if sh.returnable--; sh.flow == returning {
			sh.flow = onward
		}
	}()
	sh.script(cleanScript(content))
	return sh.status
}

func (sh *shell) exec(args []string) int {
	if len(args) == 1 {
		return 0
	}
	if strings.HasPrefix(args[1], "-") {
		sh.Lacks("the flag " + args[1] + " of exec")
	}
	sh.traps = nil
	sh.listenForSignals()
	panic(proc.Exit(sh.launcher().Spawn(sh.Context, sh.command(args[1:]))))
}

// bypass is command and builtin, which pass over functions.
func (sh *shell) bypass(args []string) int {
	sh.enter()
	defer sh.leave()
	if args = args[1:]; len(args) > 0 && (args[0] == "-p" || args[0] == "--") {
		args = args[1:]
	}
	switch {
	case len(args) == 0:
		return 0
	case args[0] == "-V":
		return sh.utility(args, sh.typeOf)
	case args[0] == "-v":
		status := 1
		for _, name := range args[1:] {
			if kind, where := sh.classify(name); kind != "" {
				sh.print(where + "\n")
				status = 0
			}
		}
		return status
	case strings.HasPrefix(args[0], "-"):
		sh.Lacks("the flag " + args[0] + " of command")
	}
	return sh.execute(args)
}

func (sh *shell) classify(name string) (kind, where string) {
	switch sh.Burn(5000); {
	case syntax.IsKeyword(name):
		return "keyword", name
	case sh.functions[name] != nil:
		return "function", name
	case builtinNamed(name) != nil:
		return "builtin", name
	}
	if where = sh.launcher().Locate(sh.command([]string{name})); where != "" {
		kind = "file"
	}
	return kind, where
}

func (sh *shell) typeOf(p *proc.Process) {
	o := p.Options("+ t p|P")
	for _, name := range o.Operands {
		switch kind, where := sh.classify(name); {
		case kind == "" && o.Has("t", "p"):
			p.Status = 1
		case kind == "":
			p.Warn("%s: not found", name)
		case o.Has("t"):
			p.Println(kind)
		case o.Has("p"):
			if kind == "file" {
				p.Println(where)
			}
		default:
			p.Println(name + " is " + map[string]string{
				"keyword": "a shell keyword", "function": "a function", "builtin": "a shell builtin", "file": where,
			}[kind])
		}
	}
}

// hash remembers nothing, but scripts use it to test for a command.
func (sh *shell) hash(p *proc.Process) {
	for _, name := range p.Options("+ r").Operands {
		if kind, _ := sh.classify(name); kind == "" {
			p.Warn("%s: not found", name)
		}
	}
}

func (sh *shell) shift(args []string) int {
	n := sh.count(args, 1)
	if n < 0 || n > len(sh.params) {
		return 1
	}
	sh.params = sh.params[n:]
	return 0
}

func (sh *shell) printf(p *proc.Process) {
	if len(p.Args) < 2 || p.Args[0] != "-v" {
		text.Printf(p)
		return
	}
	target, out := p.Args[1], proc.Buffer{Budget: p.Budget}
	defer out.Free()
	p.Args, p.Stdout = p.Args[2:], &out
	text.Printf(p)
	p.Flush()
	sh.setNamed(target, out.View())
}

func (sh *shell) changeFolder(p *proc.Process, name string, physical bool) {
	target := path.Clean(p.Path(name))
	if name == "" {
		return
	}
	info, err := p.Stat(target)
	if err == nil && !info.IsDir() {
		err = proc.Errno("ENOTDIR")
	}
	if err == nil && physical {
		target, err = p.FS().Realpath(p.Path(name))
	}
	if err != nil {
		p.Fatal("%s: %v", name, err)
	}
	sh.set("OLDPWD", sh.Dir)
	sh.set("PWD", target)
	sh.Dir = target
}

func (sh *shell) cd(p *proc.Process) {
	o := p.Options("+ L P")
	name := sh.value("HOME")
	if len(p.Expect(o, 0, 1)) == 1 {
		name = o.Operands[0]
	}
	if name != "-" {
		sh.changeFolder(p, name, o.Last("L", "P") == "P")
		return
	}
	if name = sh.value("OLDPWD"); name == "" {
		p.Fatal("OLDPWD not set")
	}
	sh.changeFolder(p, name, false)
	p.Println(sh.Dir)
}

func (sh *shell) pwd(p *proc.Process) {
	if p.Options("L P").Last("L", "P") == "P" {
		p.Args = nil
		commandNamed("pwd")(p)
	} else {
		p.Println(sh.Dir)
	}
}

func (sh *shell) folderStack(p *proc.Process) {
	operands, previous := p.Options("").Operands, sh.Dir
	switch {
	case p.Name == "dirs":
	case p.Name == "pushd" && len(operands) == 1:
		sh.changeFolder(p, operands[0], false)
		sh.Keep(elementSize + len(previous))
		sh.folders = slices.Concat([]string{previous}, sh.folders)
	case len(sh.folders) == 0:
		p.Fatal("directory stack empty")
	default:
		sh.changeFolder(p, sh.folders[0], false)
		if sh.folders = sh.folders[1:]; p.Name == "pushd" {
			sh.folders = slices.Concat([]string{previous}, sh.folders)
		}
	}
	p.Hold(2 * sizeOf(sh.folders))
	p.Println(strings.Join(append([]string{sh.Dir}, sh.folders...), " "))
}

func (sh *shell) umask(p *proc.Process) {
	operands := p.Options("").Operands
	if len(operands) == 0 {
		p.Printf("%04o\n", uint32(sh.Umask))
		return
	}
	mask, err := strconv.ParseUint(operands[0], 8, 9)
	if err != nil {
		p.Lacks("a umask that is not an octal number")
	}
	sh.Umask = fs.FileMode(mask)
}
