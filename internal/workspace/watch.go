package workspace

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/job"
)

// A watcher learns of the guest's own changes from the operations themselves, in the order and form in which
// Linux reports them. Other programs can change only host files, and those are found by comparing listings.
// That works on every system and file system, and uses none of the host's few inotify instances.

const (
	maxWatchers = 8192
	// maxWatchedNames bounds the host names that the watchers of one view remember.
	maxWatchedNames = 100_000
	// maxQueuedEvents is Linux's default. Further events are dropped until the guest has taken these.
	maxQueuedEvents = 16384
	// minScanInterval is the least time between two comparisons. Large folders are compared less often.
	minScanInterval = 50 * time.Millisecond
)

// Event is one change that a watcher saw.
type Event struct {
	Watcher int
	// Renamed is true if the name appeared or vanished, and false if its file changed.
	Renamed bool
	// Name is relative to the watched folder. For the watched path itself it is its last element.
	Name string

	kind eventKind
	// fromUser marks a name that the guest did not choose.
	fromUser string
}

type eventKind int

const (
	appeared eventKind = iota
	vanished
	contentChanged
	attributesChanged
)

type watcher struct {
	// owner is the context of the process that watches.
	owner     context.Context
	path      string
	recursive bool
	// seen has the state of each watched host path.
	seen map[string]watchedState
}

type watchedState struct {
	journal.Version
	mode fs.FileMode
}

type watchers struct {
	all    map[int]*watcher
	lastID int
	queue  []Event
	// wake has a value while the queue may be filled.
	wake     chan struct{}
	nextScan time.Time
}

// Watch starts to watch a file or folder, and returns the watcher's number. The watcher belongs to the
// process whose context is owner, and ends with it.
func (f *FS) Watch(owner context.Context, name string, recursive bool) (int, error) {
	defer f.lock()()
	p, err := f.existing(name, true, reading)
	if err != nil {
		return 0, err
	}
	if read, _ := f.w.rights(p.path); !p.staged() && !read {
		return 0, notGranted(reading, p.path)
	}
	maps.DeleteFunc(f.watchers.all, func(_ int, w *watcher) bool { return w.owner.Err() != nil })
	w := &watcher{owner: owner, path: p.path, recursive: recursive}
	room := maxWatchedNames - f.watchedNames()
	if w.seen = f.scan(w, room); len(w.seen) > room || len(f.watchers.all) >= maxWatchers {
		return 0, job.Errorf(job.CodeLimit, "ENOSPC: a script may have %d watchers, on %d files in all",
			maxWatchers, maxWatchedNames).WithHint("Watch a smaller folder, or close watchers that are not needed.")
	}
	if f.watchers.all == nil {
		f.watchers.all, f.watchers.wake = map[int]*watcher{}, make(chan struct{}, 1)
	}
	f.watchers.lastID++
	f.watchers.all[f.watchers.lastID] = w
	return f.watchers.lastID, nil
}

func (f *FS) watchedNames() (count int) {
	for _, w := range f.watchers.all {
		count += len(w.seen)
	}
	return count
}

// Unwatch ends a watcher.
func (f *FS) Unwatch(id int) {
	defer f.lock()()
	delete(f.watchers.all, id)
	f.watchers.signal()
}

// NextEvents waits until a watcher that ctx owns has seen something. It returns nothing once there is none.
func (f *FS) NextEvents(ctx context.Context) ([]Event, error) {
	for {
		unlock := f.lock()
		events, wake, isOver := f.takeEvents(ctx), f.watchers.wake, f.ended || !f.watchers.has(ctx)
		wait := time.Until(f.watchers.nextScan)
		unlock()
		if len(events) > 0 || isOver {
			return events, nil
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-wake:
		case <-time.After(wait):
		}
	}
}

func (ws *watchers) has(owner context.Context) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(ws.all)), func(w *watcher) bool { return w.owner == owner })
}

func (f *FS) takeEvents(owner context.Context) (events []Event) {
	if start := time.Now(); !f.ended && !start.Before(f.watchers.nextScan) {
		f.compare()
		// This work burns no fuel, so it is held to a twentieth of the time.
		f.watchers.nextScan = time.Now().Add(max(minScanInterval, 20*time.Since(start)))
	}
	f.watchers.queue = slices.DeleteFunc(f.watchers.queue, func(e Event) bool {
		w := f.watchers.all[e.Watcher]
		if w != nil && w.owner == owner {
			events = append(events, e)
		}
		return w == nil || w.owner == owner || w.owner.Err() != nil
	})
	for _, e := range events {
		if e.fromUser != "" {
			f.noteUserRead(e.fromUser)
		}
	}
	return events
}

func (ws *watchers) signal() {
	select {
	case ws.wake <- struct{}{}:
	default:
	}
}

// add queues an event. Like Linux, it merges one that repeats the last, and flags every event of a folder.
func (ws *watchers) add(id int, kind eventKind, guestPath string, isDir, fromUser bool) {
	w := ws.all[id]
	e := Event{Watcher: id, Renamed: kind <= vanished || isDir, Name: path.Base(guestPath), kind: kind}
	if guestPath != w.path {
		if e.Name = guestPath[len(join(w.path, "")):]; fromUser {
			e.fromUser = guestPath
		}
	}
	if n := len(ws.queue); n < maxQueuedEvents && (n == 0 || ws.queue[n-1] != e) {
		ws.queue = append(ws.queue, e)
		ws.signal()
	}
}

func (w *watcher) covers(guestPath string) bool {
	return guestPath == w.path || within(guestPath, w.path) && (w.recursive || path.Dir(guestPath) == w.path)
}

// announce tells the watchers of a change that the guest has made, unless it failed. It returns err.
func (f *FS) announce(err error, kind eventKind, p place) error {
	if err != nil || len(f.watchers.all) == 0 || f.moving {
		return err
	}
	var ids []int
	for id, w := range f.watchers.all {
		if w.covers(p.path) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	for _, id := range ids {
		w := f.watchers.all[id]
		f.watchers.add(id, kind, p.path, p.node != nil && p.node.mode.IsDir(), false)
		if p.grant == nil {
			continue
		}
		// The next comparison must not report this change again.
		if n, _, err := p.grant.describe(p.grant.relative(p.path)); err == nil {
			w.seen[p.path] = stateOf(n)
		} else {
			delete(w.seen, p.path)
		}
	}
	return nil
}

func stateOf(n *node) watchedState {
	if n.mode.IsDir() {
		return watchedState{journal.Version{ID: n.id}, n.mode}
	}
	return watchedState{n.version(), n.mode}
}

// scan describes the host paths that a watcher covers. It stops when it has more than most.
func (f *FS) scan(w *watcher, most int) map[string]watchedState {
	f.unguarded++
	defer func() { f.unguarded-- }()
	seen := map[string]watchedState{}
	var visit func(p place)
	visit = func(p place) {
		if p.grant != nil && (p.node.isOnHost() || p.node.fixed) {
			seen[p.path] = stateOf(p.node)
		}
		if !p.node.mode.IsDir() || p.node.readOnly() || p.path != w.path && !w.recursive {
			return
		}
		entries, _ := f.readDir(p) // What cannot be listed cannot be watched.
		for _, e := range entries {
			if len(seen) > most || f.stopped() != nil {
				return
			}
			if child, err := f.step(p, e.Name, reading, ""); err == nil && child.node != nil {
				visit(child)
			}
		}
	}
	if p, err := f.existing(w.path, false, reading); err == nil {
		visit(p)
	}
	return seen
}

// compare finds what other programs have changed on the host.
func (f *FS) compare() {
	room := maxWatchedNames
	for _, id := range slices.Sorted(maps.Keys(f.watchers.all)) {
		w := f.watchers.all[id]
		now := f.scan(w, room)
		if room -= len(now); room < 0 || f.stopped() != nil {
			return
		}
		var changed []string
		for name := range w.seen {
			if _, stays := now[name]; !stays {
				changed = append(changed, name)
			}
		}
		for name, state := range now {
			if was, known := w.seen[name]; name != FilesPath && (!known || was != state) {
				changed = append(changed, name)
			}
		}
		slices.Sort(changed)
		for _, name := range changed {
			was, known := w.seen[name]
			state, exists := now[name]
			kind := contentChanged
			if !exists {
				kind = vanished
			} else if !known || was.ID != state.ID {
				kind = appeared
			}
			f.watchers.add(id, kind, name, state.mode.IsDir(), true)
			if !known && state.Size > 0 && state.mode.IsRegular() {
				f.watchers.add(id, contentChanged, name, false, true)
			}
		}
		w.seen = now
	}
}
