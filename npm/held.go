package npm

import (
	"context"
	"runtime"
	"sync"
	"time"
	"weak"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/npm/internal/store"
)

// heldTrees ties each tree's lease to the tree's own life. A tree passes through attempts, sessions
// and containers with no single owner, so the collector is what knows when the last has let go.
type heldTrees struct {
	mu     sync.Mutex
	leases map[*store.Lease]weak.Pointer[deps.Package]
	// recent lets equal requests share a tree, and so a lease and its file descriptor.
	recent map[string]recentTree
}

type recentTree struct {
	tree    weak.Pointer[deps.Tree]
	expires time.Time
}

// find returns the live tree of an earlier, equal request.
func (h *heldTrees) find(request string) *deps.Tree {
	h.mu.Lock()
	defer h.mu.Unlock()
	if found := h.recent[request]; time.Now().Before(found.expires) {
		return found.tree.Value()
	}
	return nil
}

// hold keeps lease for as long as anything points to the tree, or into its Packages.
func (h *heldTrees) hold(request string, expires time.Time, tree *deps.Tree, lease *store.Lease) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.leases == nil {
		h.leases = map[*store.Lease]weak.Pointer[deps.Package]{}
		h.recent = map[string]recentTree{}
	}
	h.recent[request] = recentTree{weak.Make(tree), expires}
	h.leases[lease] = weak.Make(&tree.Packages[0])
	runtime.AddCleanup(&tree.Packages[0], func(lease *store.Lease) {
		lease.Release()
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.leases, lease)
		if h.recent[request].tree.Value() == nil {
			delete(h.recent, request)
		}
	}, lease)
}

// release ends the leases of collected trees without waiting for their clean-ups, or all leases.
func (h *heldTrees) release(all bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for lease, tree := range h.leases {
		if all || tree.Value() == nil {
			lease.Release()
			delete(h.leases, lease)
		}
	}
}

// turns lets one goroutine at a time work on a key, so that the others find the work done.
type turns struct{ busy sync.Map }

func (t *turns) take(ctx context.Context, key string) (done func(), err error) {
	mine := make(chan struct{})
	for {
		other, taken := t.busy.LoadOrStore(key, mine)
		if !taken {
			return func() {
				t.busy.Delete(key)
				close(mine)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
