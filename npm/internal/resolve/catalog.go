package resolve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm/internal/registry"
)

// Source provides metadata. A *registry.Client is one.
type Source interface {
	Packument(ctx context.Context, name string, full bool) (*registry.Packument, error)
}

// Lookup fetches a package's metadata under the rules. A permanent error, such as a package
// that does not exist, is a *job.Error.
func (r Rules) Lookup(ctx context.Context, source Source, name string, full bool) (*registry.Packument, error) {
	if err := r.CheckName(name); err != nil {
		return nil, err
	}
	p, err := source.Packument(ctx, name, full || r.NeedsDates())
	if refusal, ok := errors.AsType[*registry.StatusError](err); ok && refusal.Status == http.StatusNotFound {
		message := fmt.Sprintf("the package %s is not in the registry", name)
		if refusal.Text != "" {
			message += fmt.Sprintf(", which says %q", refusal.Text)
		}
		return nil, job.Errorf(job.CodeInstall, "%s", message).
			WithHint("Check its spelling, or search for it. Node's own modules need no entry in dependencies.")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot look up %s: %w", name, err)
	}
	return p, nil
}

// catalog answers one resolution's questions. Placing packages is sequential, as npm's result
// depends on the order, so the catalog runs ahead of it and fetches in parallel what it will ask.
type catalog struct {
	ctx     context.Context
	request *Request
	running sync.WaitGroup

	mu         sync.Mutex
	packuments map[string]func() (*registry.Packument, error)
	choices    map[string]func() (*registry.Manifest, error)
}

func (c *catalog) packument(name string) (*registry.Packument, error) {
	c.mu.Lock()
	fetch := c.packuments[name]
	if fetch == nil {
		fetch = sync.OnceValues(func() (*registry.Packument, error) {
			return c.request.Rules.Lookup(c.ctx, c.request.Source, name, false)
		})
		c.packuments[name] = fetch
	}
	c.mu.Unlock()
	return fetch()
}

func (c *catalog) choose(spec Spec) (*registry.Manifest, error) {
	c.mu.Lock()
	choice, _ := c.choice(spec)
	c.mu.Unlock()
	return choice()
}

// choice returns the function that chooses a version for spec. The caller holds c.mu.
func (c *catalog) choice(spec Spec) (choice func() (*registry.Manifest, error), isNew bool) {
	key := spec.Name + "@" + spec.Text
	if known := c.choices[key]; known != nil {
		return known, false
	}
	c.choices[key] = sync.OnceValues(func() (*registry.Manifest, error) {
		p, err := c.packument(spec.Name)
		if err != nil {
			return nil, err
		}
		m, err := c.request.Rules.Pick(p, c.request.narrow(spec))
		if err != nil {
			return nil, err
		}
		c.prefetch(edgesOf(m, c.request.IgnorePeers))
		return m, c.completeLibc(m)
	})
	return c.choices[key], true
}

// narrow returns the spec of the highest locked version that fits, if one does. It still passes the rules.
func (r *Request) narrow(spec Spec) Spec {
	for _, version := range slices.Backward(slices.SortedFunc(slices.Values(r.Locked[spec.Name]), compareVersions)) {
		if exact, err := ParseSpec(spec.Name, version); err == nil && spec.Accepts(spec.Name, version) {
			return exact
		}
	}
	return spec
}

func (c *catalog) prefetch(edges []*edge) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range edges {
		if len(c.choices) > 4*c.request.MaxPackages || c.ctx.Err() != nil {
			return
		}
		if e.err != nil || e.peer && e.optional {
			continue
		}
		if choice, isNew := c.choice(e.spec); isNew {
			c.running.Go(func() { _, _ = choice() })
		}
	}
}

// completeLibc reads full metadata for a platform's binary package: the short form may omit libc.
func (c *catalog) completeLibc(m *registry.Manifest) error {
	if len(m.Libc) > 0 || len(m.CPU) == 0 || !slices.Contains(m.OS, "linux") || !runsOn(m, c.request.Platform) ||
		c.request.Rules.NeedsDates() {
		return nil
	}
	full, err := c.request.Rules.Lookup(c.ctx, c.request.Source, m.Name, true)
	if err == nil {
		m.Libc = full.Manifest(m.Version).Libc
	}
	return err
}

func runsOn(m *registry.Manifest, target deps.Platform) bool {
	cpuFits := listAccepts(m.CPU, target.CPU) || target.Wasm && slices.Contains(m.CPU, "wasm32")
	return listAccepts(m.OS, target.OS) && cpuFits && listAccepts(m.Libc, target.Libc)
}

func listAccepts(list []string, value string) bool {
	if slices.Contains(list, "!"+value) {
		return false
	}
	onlyExclusions := !slices.ContainsFunc(list, func(item string) bool { return !strings.HasPrefix(item, "!") })
	return onlyExclusions || slices.Contains(list, value) || slices.Contains(list, "any")
}

// isPermanent reports a failure that an optional dependency may be skipped for. An outage is not
// one: the tree without it would be remembered.
func isPermanent(err error) bool {
	_, ours := errors.AsType[*job.Error](err)
	return ours || registry.Status(err) != 0 && !registry.Unavailable(err)
}
