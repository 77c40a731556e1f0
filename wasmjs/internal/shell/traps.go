package shell

import (
	"maps"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/system"
)

func (sh *shell) trap(p *proc.Process) {
	o := p.Options("+ p")
	if len(o.Operands) == 0 || o.Has("p") {
		for _, name := range slices.Sorted(maps.Keys(sh.traps)) {
			p.Printf("trap -- %s %s\n", singleQuote(sh.traps[name]), name)
		}
		return
	}
	action, names := o.Operands[0], o.Operands[1:]
	if len(names) == 0 {
		action, names = "-", o.Operands
	}
	if sh.traps == nil {
		sh.traps = map[string]string{}
	}
	for _, name := range names {
		name = strings.ToUpper(name)
		switch signal, ok := system.SignalNamed(name); {
		case name == "DEBUG" || name == "RETURN":
			p.Lacks("the shell's trap on " + name)
		case ok:
			name = system.SignalName(signal)
		case name != "ERR":
			p.Warn("%s: invalid signal specification", name)
			continue
		}
		sh.Keep(len(action) - len(sh.traps[name]))
		if sh.traps[name] = strings.Clone(action); action == "-" {
			delete(sh.traps, name)
		}
	}
	sh.listenForSignals()
}

func (sh *shell) listenForSignals() {
	trapped := map[machine.Signal]bool{}
	for name := range sh.traps {
		if signal, ok := system.SignalNamed(name); ok && signal != 0 {
			trapped[signal] = true
		}
	}
	if sh.listener == nil && len(trapped) > 0 {
		sh.listener, sh.signals = machine.Current(sh.Context), make(chan machine.Signal, 16)
	}
	if signals := sh.signals; sh.listener != nil {
		sh.listener.Trap(func(signal machine.Signal) bool {
			if trapped[signal] {
				select {
				case signals <- signal:
				default:
				}
			}
			return trapped[signal]
		})
	}
}

func (sh *shell) deliverSignals() {
	for len(sh.signals) > 0 && !sh.inTrap {
		sh.runTrap(sh.traps[system.SignalName(<-sh.signals)])
	}
}

func (sh *shell) runTrap(action string) {
	if sh.inTrap || action == "" {
		return
	}
	status, jump := sh.status, sh.flow
	sh.inTrap, sh.flow = true, onward
	sh.script(action)
	sh.inTrap, sh.status, sh.flow = false, status, jump
}
