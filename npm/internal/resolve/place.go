package resolve

import (
	"maps"
	"path"
	"slices"

	"github.com/jsandbox/jsandbox/job"
)

// maxDepth stops cycles of conflicting versions, which would nest for ever.
const maxDepth = 24

type verdict int

const (
	conflict verdict = iota
	keep             // the package that is there fits
	put              // the place is free, or its package can be replaced
)

// candidate is a package about to be placed, with the peers that must be visible from its place.
type candidate struct {
	*node
	reason *edge
	peers  []*candidate
}

// candidate chooses a version for e, and for its peers. Where the dependant itself asks for one
// of these, its own range counts first, so that they can share one copy.
func (r *resolver) candidate(dependant *node, e *edge, chosen map[string]*candidate) (*candidate, error) {
	m, err := r.catalog.choose(e.spec)
	if err != nil {
		return nil, err
	}
	if own := dependant.edge(e.name); own != nil && own != e && own.err == nil {
		if preferred, err := r.catalog.choose(own.spec); err == nil &&
			e.spec.Accepts(preferred.Name, preferred.Version) {
			m = preferred
		}
	}
	c := &candidate{node: &node{name: e.name, manifest: m, edges: edgesOf(m, r.IgnorePeers)}, reason: e}
	chosen[e.name] = c
	if len(chosen) > r.MaxPackages {
		return nil, r.tooMany()
	}
	for _, peer := range c.edges {
		if !peer.peer || peer.err != nil || chosen[peer.name] != nil {
			continue
		}
		if peer.optional && dependant.find(peer.name) == nil && dependant.edge(peer.name) == nil {
			continue
		}
		// A peer that cannot be installed is reported when its own turn comes.
		if next, err := r.candidate(dependant, peer, chosen); err == nil {
			c.peers = append(c.peers, next)
		}
	}
	return c, nil
}

// place puts c as high in the tree as it can go without breaking anything, then its peers.
func (r *resolver) place(from *node, c *candidate) error {
	deepest := from.deepestHome(c.name)
	var home *node
	outcome := conflict
	for at := deepest; at != nil; at = at.parent {
		if at.deepestHome(c.name) != at {
			continue
		}
		v := r.judge(c, at, deepest)
		if v == conflict || v == put && at != deepest && !r.peersFit(c, at, deepest) {
			break
		}
		home, outcome = at, v
	}
	switch {
	case outcome == keep:
		return nil
	case outcome == conflict:
		return r.peerConflict(from, c, deepest)
	case home.depth >= maxDepth:
		return job.Errorf(job.CodeInstall,
			"%s is part of a cycle of conflicting versions, which no node_modules folder can hold", c.node).
			WithHint("Ask for another version of the package that needs it.")
	}
	if err := r.attach(c.node, home); err != nil {
		return err
	}
	for _, peer := range c.peers {
		if c.attached() && c.unmet(peer.reason) {
			if err := r.place(c.node, peer); err != nil {
				return err
			}
		}
	}
	return nil
}

// judge says whether c can go in at's node_modules. deepest is the last place that it could go.
func (r *resolver) judge(c *candidate, at, deepest *node) verdict {
	holder := at.children[c.name]
	if holder == nil {
		if own := at.edge(c.name); own != nil && own != c.reason && own.err == nil && !own.accepts(c.node) {
			return conflict
		}
		if at != deepest && !r.suitsUsers(c.node, at, false) {
			return conflict
		}
		return put
	}
	order := compareVersions(c.manifest.Version, holder.manifest.Version)
	replaceable := holder.manifest.Name == c.manifest.Name && order != 0 && r.suitsUsers(c.node, at, false)
	switch {
	case replaceable && order > 0:
		return put
	case c.reason.accepts(holder):
		return keep
	case replaceable && c.reason.peer:
		return put
	case at != deepest:
		return conflict
	case !c.reason.peer || r.suitsUsers(c.node, at, true):
		return put
	}
	return conflict
}

// suitsUsers reports whether n, put in at's node_modules, would satisfy every package that is
// satisfied by what it finds there now. With evict, packages that could get their own copy do not count.
func (r *resolver) suitsUsers(n, at *node, evict bool) bool {
	current := at.find(n.name)
	if current == nil {
		return true
	}
	for _, user := range r.users[n.name] {
		e := user.edge(n.name)
		if !user.isInside(at) || user.find(n.name) != current || !user.attached() || !e.accepts(current) ||
			e.accepts(n) {
			continue
		}
		if !evict || user == at || e.peer && r.isAnchored(user, at, map[*node]bool{}) {
			return false
		}
	}
	return true
}

// isAnchored reports whether n has to stay in at's node_modules: at needs it, directly or as the
// peer of something that it needs.
func (r *resolver) isAnchored(n, at *node, seen map[*node]bool) bool {
	if seen[n] || n.parent != at {
		return false
	}
	seen[n] = true
	return slices.ContainsFunc(r.users[n.name], func(user *node) bool {
		return user == at || user.attached() && user.edge(n.name).peer && user.find(n.name) == n &&
			r.isAnchored(user, at, seen)
	})
}

// peersFit reports whether c's peers can all be seen from at.
func (r *resolver) peersFit(c *candidate, at, deepest *node) bool {
	for _, peer := range c.peers {
		v := r.judge(peer, at.deepestHome(peer.name), deepest.deepestHome(peer.name))
		if v == conflict || v == put && !r.peersFit(peer, at, deepest) {
			return false
		}
	}
	return true
}

// peerConflict fails if the job's own dependencies conflict, and otherwise goes on, as npm does.
func (r *resolver) peerConflict(from *node, c *candidate, home *node) error {
	c.reason.overridden = true
	if home != r.root || !r.isAnchored(from, r.root, map[*node]bool{}) {
		return nil
	}
	other := "another version"
	if holder := home.children[c.name]; holder != nil {
		other = holder.String()
	} else if own := home.edge(c.name); own != nil {
		other = c.name + "@" + own.spec.Text
	}
	const message = "%s needs %s@%s as a peer, which conflicts with %s"
	return job.Errorf(job.CodeInstall, message, from, c.name, c.reason.spec.Text, other).
		WithHint("List versions of " + from.name + " and " + c.name + " that go together.")
}

func (r *resolver) attach(n, home *node) error {
	// Packages for other platforms, and replaced ones, are placed too but do not count in the end.
	if r.placed++; r.placed > 2*r.MaxPackages+100 {
		return r.tooMany()
	}
	n.parent, n.depth, n.path = home, home.depth+1, path.Join(home.path, "node_modules", n.name)
	if home.children == nil {
		home.children = map[string]*node{}
	}
	displaced := home.children[n.name] != nil
	home.children[n.name] = n
	r.enter(n)
	for _, user := range r.users[n.name] {
		if !user.attached() {
			continue
		}
		if nested := user.find(n.name); nested != nil && nested != n && r.makesRedundant(n, nested) {
			delete(nested.parent.children, n.name)
			displaced = true
		}
		if user.unmet(user.edge(n.name)) {
			r.enqueue(user)
		}
	}
	if displaced {
		r.dropOrphans()
	}
	return nil
}

// makesRedundant reports whether the users of a nested copy would find n without it, and lose nothing.
func (r *resolver) makesRedundant(n, nested *node) bool {
	return nested.parent.parent.find(n.name) == n && nested.manifest.Name == n.manifest.Name &&
		compareVersions(n.manifest.Version, nested.manifest.Version) >= 0 && r.suitsUsers(n, nested.parent, false)
}

// dropOrphans frees the places of packages that only a displaced one needed.
func (r *resolver) dropOrphans() {
	nodes := r.reachable(func(e *edge, to *node) bool { return e.overridden || e.accepts(to) })
	needed := map[*node]bool{}
	for _, n := range nodes {
		needed[n] = true
	}
	for _, n := range nodes {
		maps.DeleteFunc(n.children, func(_ string, child *node) bool { return !needed[child] })
	}
}
