// Package system has the commands that start programs, signal them, or describe the machine.
package system

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// Commands returns the commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"true": func(*proc.Process) {}, "false": func(p *proc.Process) { p.Status = 1 }, "sync": func(*proc.Process) {},
		"env": env, "printenv": printenv, "which": which, "sleep": sleep, "timeout": timeout,
		"nohup": wrapper(""), "setsid": wrapper(""), "nice": wrapper("# n|adjustment="), "stdbuf": wrapper("i= o= e="),
		"date": date, "uname": uname, "arch": arch, "whoami": whoami, "hostname": whoami, "id": id, "nproc": nproc,
		"xargs": xargs, "kill": kill, "ps": ps, "pgrep": pgrep, "pkill": pgrep, "expr": expr, "bc": bc,
	}
}

func env(p *proc.Process) {
	o := p.Options("+ i|ignore-environment u|unset= 0|null C|chdir= S|split-string=")
	args := append(strings.Fields(o.Value("S", "")), o.Operands...)
	if strings.ContainsAny(o.Value("S", ""), `"'\$`) {
		p.LacksFlag("-S with quotes or variables")
	}
	p.Hold(100 * len(p.Env))
	variables := map[string]string{}
	if len(args) > 0 && args[0] == "-" {
		args = args[1:]
	} else if !o.Has("i") {
		maps.Copy(variables, p.Env)
	}
	for _, name := range o.All("u") {
		delete(variables, name)
	}
	for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		variables[name] = value
	}
	if p.Env = variables; len(args) == 0 {
		printAll(p, o.LineEnd("0"))
		return
	}
	if p.Failure = 125; o.Has("C") {
		dir, err := p.FS().Realpath(proc.Join(p.Path(o.Value("C", "")), "."))
		if err != nil {
			p.Fatal("cannot change directory to '%s': %v", o.Value("C", ""), err)
		}
		p.Dir = dir
	}
	p.Status = p.Spawn(p.Child(args...))
}

func printAll(p *proc.Process, end byte) {
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		p.Print(name + "=")
		p.PrintLine(p.Env[name], end)
	}
}

func printenv(p *proc.Process) {
	o := p.Options("0|null")
	if len(o.Operands) == 0 {
		printAll(p, o.LineEnd("0"))
	}
	for _, name := range o.Operands {
		if value, ok := p.Env[name]; ok {
			p.PrintLine(value, o.LineEnd("0"))
		} else {
			p.Status = 1
		}
	}
}

func which(p *proc.Process) {
	for _, name := range p.Options("a").Operands {
		p.Burn(5000)
		if path := p.Shell.Locate(p.Child(name)); path != "" {
			p.Println(path)
		} else {
			p.Status = 1
		}
	}
}

func sleep(p *proc.Process) {
	for _, text := range p.Expect(p.Options(""), 1, -1) {
		p.Sleep(format.Duration(p, text))
	}
}

// wrapper returns a command that runs another, with flags that change nothing on this machine.
func wrapper(flags string) proc.Command {
	return func(p *proc.Process) { p.Status = p.Spawn(p.Child(p.Expect(p.Options("+ "+flags), 1, -1)...)) }
}

func timeout(p *proc.Process) {
	p.Failure = 125
	o := p.Options("+ s|signal= k|kill-after= preserve-status foreground")
	args := p.Expect(o, 2, -1)
	limit, grace := format.Duration(p, args[0]), format.Duration(p, o.Value("k", "0"))
	signal, command := mustSignal(p, o.Value("s", "TERM")), p.Child(args[1:]...)
	child := p.Start(p.Context, args[1:])
	defer child.Exit()
	late, expire := context.WithCancelCause(context.Background())
	defer expire(nil)
	send := func(after time.Duration, signal machine.Signal) *time.Timer {
		return time.AfterFunc(after, func() {
			expire(signal)
			p.Machine.Signal(child.PID, signal)
		})
	}
	if limit > 0 {
		defer send(limit, signal).Stop()
	}
	if limit > 0 && grace > 0 {
		defer send(limit+grace, machine.Kill).Stop()
	}
	p.Status = p.Shell.Spawn(child.Context, command)
	if late.Err() != nil && !o.Has("preserve-status") && p.Status != machine.Kill.Status() {
		p.Status = 124
	}
}

func date(p *proc.Process) {
	o := p.Options("d|date= u|utc|universal I|iso-8601? R|rfc-email rfc-3339= r|reference=")
	zone, layout := time.UTC, "%a %b %e %H:%M:%S %Z %Y"
	if !o.Has("u") {
		zone = format.Zone(p)
	}
	t := time.Now().In(zone)
	if o.Has("d") {
		t = format.Date(p, o.Value("d", ""), zone)
	}
	if o.Has("r") {
		info, err := p.Stat(o.Value("r", ""))
		if err != nil {
			p.Fatal("%s: %v", o.Value("r", ""), err)
		}
		t = info.ModTime.In(zone)
	}
	switch style := o.Last("I", "R", "rfc-3339"); style {
	case "R":
		layout = "%a, %d %b %Y %H:%M:%S %z"
	case "I", "rfc-3339":
		clock, ok := map[string]string{
			"": "", "d": "", "h": "T%H%:z", "m": "T%H:%M%:z", "s": "T%T%:z", "n": "T%T,%N%:z",
		}[o.Value(style, "")[:min(len(o.Value(style, "")), 1)]]
		if !ok {
			p.Fatal("invalid argument '%s'", o.Value(style, ""))
		}
		if layout = "%F" + clock; style != "I" {
			layout = strings.Replace(strings.Replace(layout, "FT", "F ", 1), ",", ".", 1)
		}
	}
	for _, operand := range p.Expect(o, 0, 1) {
		var ok bool
		if layout, ok = strings.CutPrefix(operand, "+"); !ok {
			p.Fatal("invalid date '%s'", operand)
		}
	}
	p.Println(format.Time(p.Budget, t, layout))
}

func architecture() string {
	if runtime.GOARCH == "arm64" {
		return "aarch64"
	}
	return "x86_64"
}

func uname(p *proc.Process) {
	o := p.Options("a|all s|kernel-name n|nodename r|kernel-release v|kernel-version m|machine o|operating-system")
	var words []string
	for i, word := range []string{"Linux", proc.User, "6.0.0", "jsandbox", architecture(), "GNU/Linux"} {
		if o.Has("a", "snrvmo"[i:i+1]) || i == 0 && len(o.List) == 0 {
			words = append(words, word)
		}
	}
	p.Println(strings.Join(words, " "))
}

func arch(p *proc.Process) {
	p.Expect(p.Options(""), 0, 0)
	p.Println(architecture())
}

func whoami(p *proc.Process) {
	p.Expect(p.Options(""), 0, 0)
	p.Println(proc.User)
}

func id(p *proc.Process) {
	o := p.Options("u|user g|group G|groups n|name r|real")
	switch p.Expect(o, 0, 0); {
	case !o.Has("u", "g", "G"):
		p.Printf("uid=%[1]d(%[2]s) gid=%[1]d(%[2]s) groups=%[1]d(%[2]s)\n", proc.UserID, proc.User)
	case o.Has("n"):
		p.Println(proc.User)
	default:
		p.Printf("%d\n", proc.UserID)
	}
}

func nproc(p *proc.Process) {
	p.Expect(p.Options("all"), 0, 0)
	p.Printf("%d\n", max(int(p.Machine.Limits.CPUs), 1))
}
