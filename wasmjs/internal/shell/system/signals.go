package system

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

var signalNames = []string{
	"EXIT", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
	"TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH",
	"IO", "PWR", "SYS",
}

// SignalNamed finds a signal by a name such as TERM, SIGTERM or 15. EXIT is 0.
func SignalNamed(name string) (signal machine.Signal, ok bool) {
	n, err := strconv.Atoi(name)
	if err != nil {
		n = slices.Index(signalNames, strings.TrimPrefix(strings.ToUpper(name), "SIG"))
	}
	return machine.Signal(n), n >= 0 && n < len(signalNames)
}

// SignalName returns the name of a signal that [SignalNamed] knows, without SIG.
func SignalName(signal machine.Signal) string { return signalNames[signal] }

func mustSignal(p *proc.Process, name string) machine.Signal {
	signal, ok := SignalNamed(name)
	if !ok {
		p.Fatal("%s: invalid signal specification", name)
	}
	if name = SignalName(signal); name == "STOP" || name == "TSTP" {
		p.Lacks("the signal SIG" + name)
	}
	return signal
}

// takeSignal removes a leading flag such as -9 or -TERM.
func takeSignal(p *proc.Process) machine.Signal {
	if len(p.Args) > 0 && strings.HasPrefix(p.Args[0], "-") {
		name := p.Args[0][1:]
		if _, ok := SignalNamed(name); ok {
			p.Args = p.Args[1:]
			return mustSignal(p, name)
		}
	}
	return machine.Terminate
}

func kill(p *proc.Process) {
	signal := takeSignal(p)
	o := p.Options("+ s|n|signal= l")
	if o.Has("s") {
		signal = mustSignal(p, o.Value("s", ""))
	}
	if o.Has("l") && len(o.Operands) == 0 {
		p.Println(strings.Join(signalNames[1:], " "))
		return
	}
	for _, operand := range p.Expect(o, 1, -1) {
		pid, err := strconv.Atoi(operand)
		switch p.Burn(500); {
		case o.Has("l") && err == nil:
			p.Println(SignalName(mustSignal(p, strconv.Itoa(pid%128))))
		case o.Has("l"):
			p.Printf("%d\n", int(mustSignal(p, operand)))
		case err != nil:
			p.Warn("%s: no such job or process", operand)
		case pid == 0:
			p.Lacks("kill 0")
		case !p.Machine.Signal(max(pid, -pid), signal):
			p.Warn("(%d) - No such process", pid)
		}
	}
}
