package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/npm/internal/registry"
)

// node is a folder of the tree, or a candidate for one.
type node struct {
	name     string // the folder's name, which an alias sets
	manifest *registry.Manifest
	edges    []*edge // sorted by name
	parent   *node
	children map[string]*node
	path     string
	depth    int
	queued   bool
}

// edge is one node's dependency on a package.
type edge struct {
	name           string
	spec           Spec
	peer, optional bool
	// err is why it cannot be met.
	err error
	// overridden marks a peer whose conflict is tolerated.
	overridden bool
}

func newEdge(name, text string, peer, optional bool) *edge {
	spec, err := ParseSpec(name, text)
	return &edge{name: name, spec: spec, peer: peer, optional: optional, err: err}
}

func (e *edge) accepts(n *node) bool {
	return n != nil && e.spec.Accepts(n.manifest.Name, n.manifest.Version)
}

func edgesOf(m *registry.Manifest, ignorePeers bool) []*edge {
	byName := map[string]*edge{}
	if !ignorePeers {
		for name, text := range m.PeerDependencies {
			byName[name] = newEdge(name, text, true, m.PeerDependenciesMeta[name].Optional)
		}
	}
	for name, text := range m.Dependencies {
		byName[name] = newEdge(name, text, false, false)
	}
	for name, text := range m.OptionalDependencies {
		byName[name] = newEdge(name, text, false, true)
	}
	for _, name := range m.Bundled() {
		delete(byName, name)
	}
	edges := make([]*edge, 0, len(byName))
	for _, e := range byName {
		edges = append(edges, e)
	}
	sortEdges(edges)
	return edges
}

func sortEdges(edges []*edge) {
	slices.SortFunc(edges, func(a, b *edge) int { return collate(a.name, b.name) })
}

// collate orders names as English collation does, which decides which package is hoisted first in npm.
func collate(a, b string) int {
	weight := func(c byte) int {
		if i := strings.IndexByte("_-!.'()@*/~", c); i >= 0 {
			return i
		}
		return int(c | 0x20)
	}
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] && weight(a[i]) != weight(b[i]) {
			return weight(a[i]) - weight(b[i])
		}
	}
	return cmp.Or(len(a)-len(b), strings.Compare(b, a))
}

func (n *node) String() string { return n.manifest.Name + "@" + n.manifest.Version }

func (n *node) edge(name string) *edge {
	byName := func(e *edge, name string) int { return collate(e.name, name) }
	if i, found := slices.BinarySearchFunc(n.edges, name, byName); found {
		return n.edges[i]
	}
	return nil
}

// find returns what Node would load for name from n.
func (n *node) find(name string) *node {
	for ; n != nil; n = n.parent {
		if child := n.children[name]; child != nil {
			return child
		}
	}
	return nil
}

func (n *node) isInside(ancestor *node) bool {
	for ; n != nil; n = n.parent {
		if n == ancestor {
			return true
		}
	}
	return false
}

// attached reports whether n is still part of the tree.
func (n *node) attached() bool {
	return n.parent == nil || n.parent.children[n.name] == n && n.parent.attached()
}

// deepestHome returns the deepest folder, from n upwards, that may hold name: a package never
// holds its own peer.
func (n *node) deepestHome(name string) *node {
	for n.parent != nil {
		if e := n.edge(name); e == nil || !e.peer {
			break
		}
		n = n.parent
	}
	return n
}

// unmet reports whether e still needs a package to be placed.
func (n *node) unmet(e *edge) bool {
	if e.err != nil || e.overridden {
		return false
	}
	found := n.find(e.name)
	if found == nil {
		return !e.peer || !e.optional
	}
	return !e.accepts(found)
}
