package bridge

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/configfile"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
)

func (r *configReader) readAgent(entry configfile.Value) {
	if entry.Kind != configfile.Object {
		r.fail(entry, `an agent must be an object with a "name" and a "description"`)
		return
	}
	agent := Agent{Name: cmp.Or(r.text(entry.Get("name")), entry.Key), Description: r.text(entry.Get("description"))}
	owner := fmt.Sprintf("agent %q", agent.Name)
	r.reportOthers(entry, owner, "name", "description", "sandbox", "deps")
	r.reportOthers(entry.Get("sandbox"), owner, "timeout", "memoryLimit", "permissions")
	for _, v := range r.object(entry.Get("sandbox")) {
		switch v.Name() {
		case "timeout":
			agent.Limits.Timeout = r.duration(v, time.Millisecond)
		case "memorylimit":
			agent.Limits.Memory = int64(r.number(v, "megabytes") * (1 << 20))
		case "permissions":
			agent.Permissions = &job.Permissions{}
			for _, flag := range r.names(v) {
				if err := grant(agent.Permissions, flag); err != nil {
					r.fail(v, "%v", err)
				}
			}
		}
	}
	if err := agent.validate(r.Agents, r.Servers); err != nil {
		r.fail(entry, "%s %v", owner, err)
	}
	r.Agents = append(r.Agents, agent)
}

// grant applies one of Deno's permission flags.
func grant(p *job.Permissions, flag string) (err error) {
	name, value, hasValue := strings.Cut(flag, "=")
	hasValue = hasValue && value != "*"
	entries := []string{job.All}
	if hasValue {
		entries = strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
	}
	addPaths := func(list *[]string) {
		for _, entry := range entries {
			if hasValue && err == nil {
				if entry, err = configfile.ExpandHome(entry); err == nil {
					entry, err = filepath.Abs(entry)
				}
			}
			*list = append(*list, entry)
		}
	}
	switch name {
	case "--allow-net", "-N":
		p.Net = append(p.Net, entries...)
		return netpolicy.Validate(p.Net)
	case "--allow-read", "-R":
		addPaths(&p.Read)
	case "--allow-write", "-W":
		addPaths(&p.Write)
	case "--allow-env", "-E":
		p.Env = append(p.Env, entries...)
	case "--allow-all", "-A":
		p.Net, p.Read, p.Write, p.Env = []string{job.All}, []string{job.All}, []string{job.All}, []string{job.All}
	case "--allow-run", "--allow-ffi", "--allow-sys", "--allow-hrtime", "--allow-import", "--no-prompt":
		// These grant nothing on the host: a script's processes run in its container.
	default:
		const supported = "--allow-net, --allow-read, --allow-write and --allow-env"
		return fmt.Errorf("the permission %q is not supported; use %s", name, supported)
	}
	return err
}
