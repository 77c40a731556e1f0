package system

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// processes lists the machine's processes. Unless the flags p or P pick some by their number or their parent's, it
// leaves out a subshell whose only work is a program of the same name.
func processes(p *proc.Process, o *proc.Options) []*machine.Process {
	p.Burn(5000)
	all := p.Machine.Processes()
	isPicked := func(flag string, pid int) bool {
		return slices.Contains(strings.Split(strings.Join(o.All(flag), ","), ","), strconv.Itoa(pid))
	}
	return slices.DeleteFunc(slices.Clone(all), func(process *machine.Process) bool {
		if len(process.Args) > 0 && o.Has("p", "P") {
			return !isPicked("p", process.PID) && !isPicked("P", process.ParentPID)
		}
		return len(process.Args) == 0 || slices.ContainsFunc(all, func(child *machine.Process) bool {
			return child.ParentPID == process.PID && len(child.Args) > 0 && child.Args[0] == process.Args[0]
		})
	})
}

// psField returns "?" for what the machine does not count, so that the other columns keep their places.
func psField(name string, process *machine.Process) string {
	switch name {
	case "pid":
		return strconv.Itoa(process.PID)
	case "ppid":
		return strconv.Itoa(process.ParentPID)
	case "user":
		return proc.User
	case "comm":
		return path.Base(process.Args[0])
	case "args", "cmd", "command":
		return strings.Join(process.Args, " ")
	}
	return "?"
}

func ps(p *proc.Process) {
	o := p.Options("e|A a x u f w p|pid= P|ppid= o|format= no-headers")
	letters := strings.Join(o.Operands, "")
	if strings.Trim(letters, "auxwf") != "" {
		p.LacksFlag(letters)
	}
	columns := "pid,tty,time,comm=CMD"
	switch {
	case o.Has("o"):
		columns = strings.Join(o.All("o"), ",")
	case o.Has("u") || strings.Contains(letters, "u"):
		columns = "user,pid,%cpu,%mem,vsz,rss,tty,stat,start,time,command"
	case o.Has("f"):
		columns = "user=UID,pid,ppid,c,stime,tty,time,cmd"
	case letters != "":
		columns = "pid,tty,stat,time,command"
	}
	p.Hold(32 * len(columns))
	names := strings.Split(columns, ",")
	titles := slices.Clone(names)
	for i, column := range names {
		var isTitled bool
		if names[i], titles[i], isTitled = strings.Cut(column, "="); !isTitled {
			titles[i] = strings.ToUpper(column)
			if column == "comm" || column == "args" {
				titles[i] = "COMMAND"
			}
		}
		if o.Has("o") && psField(names[i], &machine.Process{Args: []string{""}}) == "?" {
			p.LacksFlag("-o " + names[i])
		}
	}
	printRow := func(cell func(int) string) {
		for i, name := range names {
			layout := "%s"
			if strings.HasSuffix(name, "pid") {
				layout = "%7s"
			}
			p.Printf(" "[:min(i, 1)]+layout, cell(i))
		}
		p.Print("\n")
	}
	if !o.Has("no-headers") && strings.Join(titles, "") != "" {
		printRow(func(i int) string { return titles[i] })
	}
	if o.Has("p", "P") {
		p.Status = 1 // Unless one of the chosen processes exists.
	}
	for _, process := range processes(p, o) {
		printRow(func(i int) string { return psField(names[i], process) })
		p.Status = 0
	}
}

// pgrep is pkill too.
func pgrep(p *proc.Process) {
	p.Failure = 2
	signal := takeSignal(p)
	o := p.Options("f|full x|exact i|ignore-case l|list-name a|list-full P|parent=")
	if o.Has("P") && len(o.Operands) == 0 {
		o.Operands = []string{".*"}
	}
	options := regex.Options{Dialect: regex.Extended, Whole: o.Has("x"), IgnoreCase: o.Has("i")}
	pattern, own := regex.MustCompile(p, options, p.Expect(o, 1, 1)[0]), machine.Current(p.Context)
	p.Status = 1
	for _, process := range processes(p, o) {
		name, line := psField("comm", process), psField("args", process)
		searched := name
		if o.Has("f") {
			searched = line
		}
		if process == own || !pattern.Match(searched) {
			continue
		}
		if p.Status = 0; p.Name == "pkill" {
			p.Machine.Signal(process.PID, signal)
		} else {
			p.Printf("%d%s\n", process.PID, map[string]string{"l": " " + name, "a": " " + line}[o.Last("l", "a")])
		}
	}
}
