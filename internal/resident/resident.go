// Package resident keeps the memory that the process really occupies near the memory budget.
//
// The budget counts what jobs hold. It cannot see what they have let go of and Go has not yet collected
// or returned to the system, which by default is as much again. Go's own memory limit bounds that, but
// knows nothing of guests' memories, which are mapped outside its heap. So this package follows how much is
// mapped, and gives Go the rest of the budget as its limit.
//
// Go's memory limit belongs to the whole process. Nothing is set until the command calls [Confine]; a
// program that embeds the library stays in charge of its own collector.
package resident

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// idleHeap is about what Go holds in an idle server.
	idleHeap = 24 << 20
	// leastLimit keeps a very small budget from making Go collect without pause.
	leastLimit = 64 << 20
	// many is the size of an allocation that is worth making room for.
	many = 1 << 20
)

var (
	mapped  atomic.Int64
	current atomic.Pointer[governor]
)

// governor sets Go's memory limit.
type governor struct {
	// total is for Go and the mapped memory together. ceiling is the limit that the user set, if any.
	total, ceiling int64
	// step is the change worth acting on, since setting the limit stops every goroutine for a moment.
	// One small job coming or going stays below it.
	step  int64
	limit atomic.Int64
	// isLenient is set while Go collects less often than it usually does.
	isLenient atomic.Bool

	mu sync.Mutex
	// expected is what Go held after the last forced collection, and all that room has been made for since. Go's
	// own figure lags behind it, as Go stops a goroutine just before a large allocation while the collector runs.
	expected int64
	// restUntil keeps collections from being forced one after another when they cannot free enough.
	restUntil time.Time
}

// Confine keeps the process within about budget bytes and its idle size, for as long as jobs hold no
// more than the budget. A lower GOMEMLIMIT still applies. It is called at most once.
func Confine(budget int64) {
	g := &governor{total: budget + idleHeap, ceiling: debug.SetMemoryLimit(-1), step: max(budget/64, 16<<20)}
	current.Store(g)
	g.adjust(false)
}

// Map records memory outside Go's heap that is about to be used or, if bytes is negative, has been freed.
// It may first have Go return memory to the system.
func Map(bytes int64) {
	mapped.Add(bytes)
	if g := current.Load(); g != nil {
		if change := g.wanted() - g.limit.Load(); change >= g.step || change <= -g.step {
			g.adjust(bytes > 0)
		}
	}
}

// MakeRoom comes before Go allocates many bytes for a job. Go's limit is soft: its collector works beside the
// program, and falls behind one that makes garbage quickly. This waits for the collector instead.
func MakeRoom(bytes int64) {
	g := current.Load()
	if g == nil || bytes < many {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.collect(bytes)
	g.expected += bytes
}

// ExpectGarbage lets Go collect less often for a moment, within its limit. Compiling hot code and loading new packages
// make much garbage, and on a small heap Go would otherwise stop the scripts dozens of times a second.
func ExpectGarbage() {
	const headroom, mostPercent, moment = 24 << 20, 800, 2 * time.Second
	g := current.Load()
	if g == nil || os.Getenv("GOGC") != "" || !g.isLenient.CompareAndSwap(false, true) {
		return
	}
	go func() { // Changing the setting waits for every script to come to the end of its slice.
		usual := debug.SetGCPercent(int(min(100+100*headroom/max(read("/gc/heap/live:bytes"), 1), mostPercent)))
		time.Sleep(moment)
		debug.SetGCPercent(usual)
		g.isLenient.Store(false)
	}()
}

func (g *governor) wanted() int64 { return min(max(g.total-mapped.Load(), leastLimit), g.ceiling) }

func (g *governor) adjust(growing bool) {
	if growing {
		g.mu.Lock()
	} else if !g.mu.TryLock() {
		return // A job that is ending does not wait for a collection. The limit stays low until the next change.
	}
	defer g.mu.Unlock()
	limit := g.wanted()
	g.limit.Store(limit)
	debug.SetMemoryLimit(limit)
	// Go comes down to a lower limit only as it allocates, and a guest may grow while it does not.
	if growing {
		g.collect(0)
	}
}

// collect returns Go's garbage to the system, if that is needed for so many bytes more to fit.
func (g *governor) collect(bytes int64) {
	start := time.Now()
	if max(heldByGo(), g.expected)+bytes <= g.limit.Load()+g.step || start.Before(g.restUntil) {
		return
	}
	debug.FreeOSMemory()
	g.expected = heldByGo()
	if read("/gc/heap/live:bytes") > g.limit.Load() {
		g.restUntil = time.Now().Add(4 * time.Since(start))
	}
}

func heldByGo() int64 {
	return read("/memory/classes/total:bytes") - read("/memory/classes/heap/released:bytes")
}

func read(metric string) int64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
