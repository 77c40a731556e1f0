// Package resolve chooses versions and lays them out as npm would.
//
// Folders are visited shallowest first, then by name. Each unmet dependency gets the best version
// that fits it, placed as near the root as it can be without changing what another package finds.
// A dependency that cannot be installed is only marked at first. Whether that is an error is known
// once the tree is complete, since only an optional dependency may need it.
package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/internal/sorting"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm/internal/registry"
)

var maxPackagesOption = option.Name{Option: "npm.Options.MaxPackages", Flag: "max-packages"}

// Request lists the dependencies to resolve, and the rules for doing so.
type Request struct {
	// Wanted has no two entries of one name.
	Wanted      []job.Dependency
	Locked      deps.Lock
	Platform    deps.Platform
	Source      Source
	Rules       Rules
	MaxPackages int
	// IgnorePeers is npm's legacy-peer-deps.
	IgnorePeers bool
}

// Package is one folder of the result.
type Package struct {
	Path     string
	Manifest *registry.Manifest
	Optional bool
}

type resolver struct {
	Request
	catalog *catalog
	root    *node
	queue   []*node
	users   map[string][]*node // the nodes that have an edge of each name, detached ones too
	placed  int
}

// Resolve returns the tree's folders, sorted by path.
func Resolve(ctx context.Context, request Request) ([]Package, error) {
	ctx, cancel := context.WithCancel(ctx)
	r := &resolver{Request: request, root: &node{manifest: &registry.Manifest{}}, users: map[string][]*node{}}
	r.catalog = &catalog{
		ctx: ctx, request: &r.Request,
		packuments: map[string]func() (*registry.Packument, error){},
		choices:    map[string]func() (*registry.Manifest, error){},
	}
	defer r.catalog.running.Wait()
	defer cancel()

	for _, wanted := range request.Wanted {
		e := newEdge(wanted.Name, wanted.Version, false, false)
		if e.err != nil {
			return nil, e.err
		}
		r.root.edges = append(r.root.edges, e)
	}
	if len(r.root.edges) > r.MaxPackages {
		return nil, r.tooMany()
	}
	sortEdges(r.root.edges)
	r.catalog.prefetch(r.root.edges)
	r.enter(r.root)
	for len(r.queue) > 0 {
		n := r.queue[0]
		r.queue, n.queued = r.queue[1:], false
		if err := cmp.Or(ctx.Err(), r.visit(n)); err != nil {
			return nil, err
		}
	}
	return r.collect()
}

func (r *resolver) enter(n *node) {
	for _, e := range n.edges {
		r.users[e.name] = append(r.users[e.name], n)
	}
	r.enqueue(n)
}

func (r *resolver) enqueue(n *node) {
	if !n.queued {
		at, _ := slices.BinarySearchFunc(r.queue, n, func(a, b *node) int {
			return cmp.Or(a.depth-b.depth, collate(a.path, b.path))
		})
		r.queue, n.queued = slices.Insert(r.queue, at, n), true
	}
}

func (r *resolver) visit(n *node) error {
	for _, e := range n.edges {
		if !n.attached() || !n.unmet(e) {
			continue
		}
		c, err := r.candidate(n, e, map[string]*candidate{})
		if err == nil {
			err = r.place(n, c)
		} else if n != r.root && isPermanent(err) {
			e.err, err = err, nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *resolver) tooMany() error {
	return job.Errorf(job.CodeInstall, "the dependencies need more than the limit of %d packages", r.MaxPackages).
		WithHint("List fewer or smaller packages, or raise " + maxPackagesOption.String() + ".")
}

// collect keeps what the root still needs, less the optional packages that cannot work.
func (r *resolver) collect() ([]Package, error) {
	required := r.reachable(func(e *edge, _ *node) bool { return !e.optional })
	for _, n := range required {
		if err := r.obstacle(n); err != nil {
			return nil, err
		}
	}
	all := r.reachable(func(*edge, *node) bool { return true })
	broken := map[*node]bool{}
	for changed := true; changed; {
		changed = false
		for _, n := range all {
			needsBroken := func(e *edge) bool { return !e.optional && broken[n.find(e.name)] }
			if !broken[n] && (r.obstacle(n) != nil || slices.ContainsFunc(n.edges, needsBroken)) {
				broken[n], changed = true, true
			}
		}
	}
	var packages []Package
	for _, n := range r.reachable(func(e *edge, to *node) bool { return !broken[to] && (!e.peer || !e.optional) })[1:] {
		packages = append(packages,
			Package{Path: n.path, Manifest: n.manifest, Optional: !slices.Contains(required, n)})
	}
	if len(packages) > r.MaxPackages {
		return nil, r.tooMany()
	}
	sorting.Stable(packages, func(a, b Package) int { return strings.Compare(a.Path, b.Path) })
	return packages, nil
}

// reachable lists the root, then the nodes that it leads to by edges that follow accepts.
func (r *resolver) reachable(follow func(e *edge, to *node) bool) []*node {
	nodes, seen := []*node{r.root}, map[*node]bool{}
	for i := 0; i < len(nodes); i++ {
		for _, e := range nodes[i].edges {
			if to := nodes[i].find(e.name); e.err == nil && to != nil && !seen[to] && follow(e, to) {
				nodes, seen[to] = append(nodes, to), true
			}
		}
	}
	return nodes
}

// obstacle says why n itself cannot be installed.
func (r *resolver) obstacle(n *node) error {
	m := n.manifest
	if !runsOn(m, r.Platform) {
		return job.Errorf(job.CodeInstall, "%s is only for %s, and the sandbox is %s %s %s", n,
			strings.Join(slices.Concat(m.OS, m.CPU, m.Libc), " "), r.Platform.OS, r.Platform.CPU, r.Platform.Libc).
			WithHint("Use a package that runs on Linux.")
	}
	for _, e := range n.edges {
		if e.err != nil && !e.optional {
			return neededBy(n, e.err)
		}
	}
	for _, name := range m.Bundled() {
		if err := r.Rules.CheckName(name); err != nil {
			return neededBy(n, err)
		}
	}
	return nil
}

func neededBy(n *node, err error) error {
	if known, ok := errors.AsType[*job.Error](err); ok {
		return job.Errorf(known.Code, "%s (needed by %s)", known.Message, n).
			WithHint("Try another version of " + n.manifest.Name + ", or another package.")
	}
	return fmt.Errorf("%w (needed by %s)", err, n)
}
