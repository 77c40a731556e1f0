package bridge

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge/internal/names"
	"github.com/jsandbox/jsandbox/bridge/internal/upstream"
	"github.com/jsandbox/jsandbox/job"
)

// Toolset is the tools that a script may call. It is a [job.Tools], is immutable, and may serve
// many jobs at once, each with its own count of calls.
type Toolset struct {
	bridge  *Bridge
	servers []*server
	// named reports that the caller named the servers, each of which is then a variable in the script.
	named bool
	// tags are an agent's choice of tools. Without an agent they are nil.
	tags []toolTag
}

func (b *Bridge) all() *Toolset { return &Toolset{bridge: b, servers: b.servers} }

// Toolset returns the tools of the named servers, each of which is also a variable in the script.
// With no names it returns those of every server, which the script reaches through mcp.
func (b *Bridge) Toolset(servers ...string) (*Toolset, error) {
	if len(servers) == 0 {
		return b.all(), nil
	}
	t := &Toolset{bridge: b, named: true}
	for _, name := range servers {
		s, err := b.findServer(b.servers, name)
		if err != nil {
			return nil, wrapperError(name, err)
		}
		if !slices.Contains(t.servers, s) {
			t.servers = append(t.servers, s)
		}
	}
	return t, nil
}

func wrapperError(server string, cause error) *job.Error {
	return job.Errorf(job.CodeNotFound,
		"Error generating wrapper for server '%.100s': Failed to create connection for %.100[1]s. %v", server, cause)
}

// target is a tool together with its server.
type target struct {
	server *server
	tool   *mcp.Tool
}

func (t target) String() string { return t.server.Name + "." + t.tool.Name }

func (t target) id() string { return names.ID(t.server.Name, t.tool.Name) }

// has reports whether a tool is part of the toolset, whatever its server's rules say.
func (t *Toolset) has(found target) bool {
	return t.tags == nil || slices.ContainsFunc(t.tags, func(tag toolTag) bool { return tag.chooses(found) })
}

func (t *Toolset) usable(s *server, listed *catalog) []target {
	var targets []target
	for _, tool := range listed.allowed {
		if found := (target{s, tool}); t.has(found) {
			targets = append(targets, found)
		}
	}
	return targets
}

func (t *Toolset) open(ctx context.Context, name string, need upstream.Need) (*server, *catalog, error) {
	s, err := t.bridge.findServer(t.servers, name)
	if err != nil {
		return nil, nil, err
	}
	listed, err := t.bridge.catalog(ctx, s, need)
	return s, listed, err
}

// find resolves a tool's name. Every call passes through it, so it is the one place that applies
// the lists of allowed and denied tools.
func (t *Toolset) find(ctx context.Context, serverName, name string, need upstream.Need) (target, error) {
	s, listed, err := t.open(ctx, serverName, need)
	if err != nil {
		return target{}, err
	}
	matches := names.Match(listed.all, toolName, name)
	switch {
	case len(matches) == 0 && need != upstream.Fresh:
		// The server's notification that its list has changed may still be on its way, or never be sent.
		return t.find(ctx, s.Name, name, upstream.Fresh)
	case len(matches) > 1:
		choices := namesOf(matches, func(i int) string { return listed.all[i].Name })
		return target{}, job.Errorf(job.CodeNotFound, "Tool '%.100s' is ambiguous on server '%s'. Use one of: %s",
			name, s.Name, names.List(choices))
	case len(matches) == 0 || !t.has(target{s, listed.all[matches[0]]}):
		available := namesOf(t.usable(s, listed), func(t target) string { return t.tool.Name })
		slices.Sort(available)
		return target{}, job.Errorf(job.CodeNotFound, "Tool '%.100s' not found on server '%s'. Available tools: %s",
			name, s.Name, names.List(available))
	}
	found := target{s, listed.all[matches[0]]}
	if !listed.isAllowed[found.tool.Name] {
		return target{}, job.Errorf(job.CodePermission,
			"[%s] The tool is not allowed. The allowTools and denyTools of the server's entry decide that", found)
	}
	return found, nil
}

// identify resolves "server.tool", the id "server_tool", or a bare "tool", which belongs to the first
// server that has it. It starts no more servers than it must. It does not check that the tool is allowed.
func (t *Toolset) identify(ctx context.Context, name string) (target, error) {
	var failures []error
	var seen []target
	note := func(l listing) []target {
		if l.err != nil {
			failures = append(failures, l.err)
			return nil
		}
		before := len(seen)
		for _, tool := range l.catalog.all {
			if found := (target{l.server, tool}); t.has(found) {
				seen = append(seen, found)
			}
		}
		return seen[before:]
	}

	var others []*server
	for _, s := range t.servers {
		if !strings.HasPrefix(name, s.Name+".") && !strings.HasPrefix(name, s.Name+"_") &&
			!strings.HasPrefix(name, names.ID(s.Name, "")) {
			others = append(others, s)
			continue
		}
		listed, err := t.bridge.catalog(ctx, s, upstream.Listed)
		if err != nil && strings.HasPrefix(name, s.Name+".") {
			return target{}, err
		}
		note(listing{s, listed, err})
	}
	if matches := firstMatches(seen,
		func(c target) bool { return c.String() == name },
		func(c target) bool { return c.server.Name+"_"+c.tool.Name == name },
		func(c target) bool { return c.id() == name },
	); matches != nil {
		return only(name, matches)
	}
	isBare := func(c target) bool { return c.tool.Name == name }
	if matches := firstMatches(seen, isBare); matches != nil {
		return matches[0], nil
	}
	for _, wait := range t.bridge.gather(ctx, others) {
		if matches := firstMatches(note(wait()), isBare); matches != nil {
			return matches[0], nil
		}
	}
	folded := names.Fold(name)
	if matches := firstMatches(seen,
		func(c target) bool { return names.Fold(c.String()) == folded },
		func(c target) bool { return names.Fold(c.tool.Name) == folded },
	); matches != nil {
		return only(name, matches)
	}
	return target{}, t.notFound(ctx, name, errors.Join(failures...))
}

// firstMatches tries the tests in order, and returns the matches of the first test that has any.
func firstMatches(candidates []target, tests ...func(target) bool) (matches []target) {
	for _, test := range tests {
		for _, c := range candidates {
			if test(c) {
				matches = append(matches, c)
			}
		}
		if matches != nil {
			break
		}
	}
	return matches
}

func only(name string, matches []target) (target, error) {
	if len(matches) > 1 {
		return target{}, job.Errorf(job.CodeNotFound, "Tool %.100s is ambiguous. Use one of: %s", name,
			names.List(namesOf(matches, target.String)))
	}
	return matches[0], nil
}

func (t *Toolset) notFound(ctx context.Context, name string, failures error) error {
	usable, _ := t.list(ctx)
	isOfNamedServer := func(c target) bool { return strings.HasPrefix(name, c.server.Name) }
	if sameServer := firstMatches(usable, isOfNamedServer); sameServer != nil {
		usable = sameServer
	}
	err := job.Errorf(job.CodeNotFound, "Tool %.100s not found. Available: %s", name,
		names.List(namesOf(usable, target.String)))
	if failures != nil {
		err.Message += "\n" + failures.Error()
	}
	return err
}

// list returns the tools that may be called, and an error for each server that could not be listed.
func (t *Toolset) list(ctx context.Context) (usable []target, skipped []error) {
	for _, wait := range t.bridge.gather(ctx, t.servers) {
		if l := wait(); l.err != nil {
			skipped = append(skipped, l.err)
		} else {
			usable = append(usable, t.usable(l.server, l.catalog)...)
		}
	}
	return usable, skipped
}
