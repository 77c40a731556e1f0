package guest

import (
	"slices"
	"sync"
	"time"
)

// A notebook that sleeps is only its checkpoint in the store. Waking costs a new instance and the linking of its
// compiled functions, so those that were used last stay awake for a while.

const (
	sleepAfter = 30 * time.Second
	mostAwake  = 16
)

// idleNotebooks are those that are awake and between cells. It is safe for concurrent use.
type idleNotebooks struct {
	mu sync.Mutex
	// all has the longest idle first.
	all []idleNotebook
}

type idleNotebook struct {
	*Notebook
	timer *time.Timer
}

// rest is called after each use of the notebook.
func (n *Notebook) rest() {
	idle := &n.layer.idle
	idle.remove(n)
	idle.mu.Lock()
	defer idle.mu.Unlock()
	idle.all = append(idle.all, idleNotebook{n, time.AfterFunc(sleepAfter, n.sleep)})
	if len(idle.all) > mostAwake {
		idle.all[0].timer.Reset(0)
		idle.all = slices.Delete(idle.all, 0, 1)
	}
}

func (idle *idleNotebooks) remove(n *Notebook) {
	idle.mu.Lock()
	defer idle.mu.Unlock()
	if at := slices.IndexFunc(idle.all, func(each idleNotebook) bool { return each.Notebook == n }); at >= 0 {
		idle.all[at].timer.Stop()
		idle.all = slices.Delete(idle.all, at, at+1)
	}
}

// sleep leaves alone a notebook that is in use again, and one that has something open.
func (n *Notebook) sleep() {
	if !n.mu.TryLock() {
		return // Whatever is using it calls rest afterwards.
	}
	defer n.mu.Unlock()
	n.layer.idle.remove(n)
	if n.heap == nil {
		return
	}
	if !n.hasLosses() {
		n.stopKernel()
	}
	n.heap.Park()
}
