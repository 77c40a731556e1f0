package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/sorting"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm/internal/resolve"
	"github.com/jsandbox/jsandbox/npm/internal/store"
)

const (
	parallelDownloads = 16
	// refreshTimeout is how long a registry may take when there is an older answer to fall back on,
	// and refreshPause how long it is left alone after that.
	refreshTimeout = 10 * time.Second
	refreshPause   = 10 * time.Minute
)

// Package is one folder of an installed tree.
type Package struct {
	// Path is its place, such as "node_modules/a/node_modules/b".
	Path          string
	Name, Version string
}

// Install fetches dependencies into the store ahead of the jobs that will list them, which then
// need no network. It returns the packages that were chosen, sorted by path.
func (c *Client) Install(ctx context.Context, dependencies ...job.Dependency) ([]Package, error) {
	tree, err := driver{c}.Install(ctx, dependencies, deps.Platform{}, nil)
	if err != nil {
		return nil, err
	}
	packages := make([]Package, len(tree.Packages))
	for i, p := range tree.Packages {
		packages[i] = Package{Path: p.Path, Name: p.Name, Version: p.Version}
	}
	return packages, nil
}

// InstallerDriver is for jsandbox's own use.
func (c *Client) InstallerDriver() job.Driver { return deps.Installer(driver{c}) }

func (driver) Name() string { return "npm" }

type driver struct{ client *Client }

func (d driver) Registry() http.Handler {
	return &mirror{client: d.client, slots: make(chan struct{}, parallelDownloads/2)}
}
func (d driver) Secrets() (paths, variables []string) { return d.client.secrets() }

func (d driver) Install(ctx context.Context, wanted []job.Dependency, target deps.Platform,
	progress func(job.Progress)) (*deps.Tree, error) {
	return d.InstallLocked(ctx, wanted, nil, target, progress)
}

func (d driver) InstallLocked(ctx context.Context, wanted []job.Dependency, locked deps.Lock, target deps.Platform,
	progress func(job.Progress)) (*deps.Tree, error) {
	if len(wanted) == 0 {
		return newRecord(nil).tree(nil), nil
	}
	if progress == nil {
		progress = func(job.Progress) {}
	}
	return within(ctx, d.client, func(ctx context.Context) (*deps.Tree, error) {
		s, err := d.client.openStore(ctx)
		if err != nil {
			return nil, withoutPath(err)
		}
		call := &install{Client: d.client, store: s, wanted: normalize(wanted), target: complete(target),
			locked: locked, progress: progress}
		tree, err := call.run(ctx)
		return tree, withoutPath(err)
	})
}

// normalize sorts by name. Of two entries for a name the later wins, as in package.json.
func normalize(wanted []job.Dependency) []job.Dependency {
	list := make([]job.Dependency, 0, len(wanted))
	for _, each := range slices.Backward(wanted) {
		list = append(list,
			job.Dependency{Name: strings.TrimSpace(each.Name), Version: strings.TrimSpace(each.Version)})
	}
	sorting.Stable(list, func(a, b job.Dependency) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(list, func(a, b job.Dependency) bool { return a.Name == b.Name })
}

func complete(target deps.Platform) deps.Platform {
	cpu := runtime.GOARCH
	if cpu == "amd64" {
		cpu = "x64"
	}
	return deps.Platform{OS: cmp.Or(target.OS, "linux"), CPU: cmp.Or(target.CPU, cpu),
		Libc: cmp.Or(target.Libc, "glibc"), Wasm: target.Wasm}
}

// install is one call of Install.
type install struct {
	*Client
	store    *store.Store
	wanted   []job.Dependency
	locked   deps.Lock
	target   deps.Platform
	progress func(job.Progress)
}

func (in *install) ignorePeers() bool { return in.config.Get("legacy-peer-deps") == "true" }

// key covers all that decides a tree, so that no record outlives a change of rules.
func (in *install) key() string {
	o := in.options
	key := []any{recordFormat, in.wanted, in.target, in.registry.Identity(), in.ignorePeers(), o.Allow, o.Deny,
		o.MinReleaseAge, in.rules.Preferences, o.MaxPackages, o.MaxTreeSize}
	if len(in.locked) > 0 {
		key = append(key, in.locked)
	}
	return digest(key)
}

func (in *install) run(ctx context.Context) (*deps.Tree, error) {
	key := in.key()
	done, err := in.turns.take(ctx, key)
	if err != nil {
		return nil, err
	}
	defer done()
	if tree := in.held.find(key); tree != nil && !slices.ContainsFunc(tree.Packages, in.changed) {
		return tree, nil
	}

	known := parseRecord(in.store.ReadTree(key))
	if known != nil && time.Now().Before(known.expiry(in.options.Refresh)) {
		return in.fetchTree(ctx, key, known, false)
	}
	tree, err := in.resolveAnew(ctx, key, known != nil)
	if err == nil || known == nil || ctx.Err() != nil {
		return tree, err
	}
	in.options.Logger.Warn("cannot refresh npm dependencies, so their earlier versions are used", "error", err)
	known.Postponed = time.Now().Add(min(refreshPause, in.options.Refresh))
	return in.fetchTree(ctx, key, known, true)
}

// changed reports a package that has been removed, damaged or replaced since its tree was made.
func (in *install) changed(p deps.Package) bool {
	name, _ := in.store.Use(store.KeyOf(p.Key))
	return name != p.Key
}

func (in *install) resolveAnew(ctx context.Context, key string, hasFallback bool) (*deps.Tree, error) {
	resolving := ctx
	if hasFallback {
		var cancel context.CancelFunc
		resolving, cancel = context.WithTimeout(ctx, refreshTimeout)
		defer cancel()
	}
	in.progress(job.Progress{Message: "Resolving npm dependencies"})
	packages, err := resolve.Resolve(resolving, resolve.Request{
		Wanted: in.wanted, Locked: in.locked, Platform: in.target, Source: in.registry, Rules: in.rules,
		MaxPackages: in.options.MaxPackages, IgnorePeers: in.ignorePeers(),
	})
	if err != nil {
		return nil, err
	}
	return in.fetchTree(ctx, key, newRecord(packages), true)
}

// fetchTree brings a record's packages into the store, and returns them as a leased tree.
func (in *install) fetchTree(ctx context.Context, key string, r *record, save bool) (*deps.Tree, error) {
	keys := make([]string, len(r.Packages))
	for i := range r.Packages {
		sum, err := r.Packages[i].checksum()
		if err != nil {
			return nil, err
		}
		keys[i] = sum.Key()
	}
	lease, err := in.store.Lease(ctx, keys)
	if err != nil {
		return nil, err
	}
	added, err := in.fetchMissing(ctx, lease, r, keys)
	if err != nil {
		lease.Release()
		return nil, err
	}
	if save {
		data, _ := json.Marshal(r)
		if err := lease.WriteTree(key, data); err != nil {
			in.options.Logger.Warn("cannot record an npm tree", "error", err)
		}
	}
	tree := r.tree(in.store)
	in.held.hold(key, r.expiry(in.options.Refresh), tree, lease)
	in.trimStore(ctx, in.store, added)
	return tree, nil
}

// fetchMissing fills in each entry's Info, and returns the size of what the store lacked.
func (in *install) fetchMissing(ctx context.Context, lease *store.Lease, r *record, keys []string) (int64, error) {
	budget := &store.Budget{Limit: in.options.MaxTreeSize}
	var checks errgroup.Group
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for i := range r.Packages {
		checks.Go(func() error {
			r.Packages[i].stored, _ = in.store.Use(keys[i])
			return ctx.Err()
		})
	}
	if err := checks.Wait(); err != nil {
		return 0, err
	}
	var missing []*entry
	for i := range r.Packages {
		if e := &r.Packages[i]; e.Size == 0 || e.stored == "" {
			missing = append(missing, e)
		} else if err := budget.Spend(e.Size); err != nil {
			return 0, err
		}
	}
	var mu sync.Mutex
	var count, added int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for _, e := range missing {
		group.Go(func() error {
			if err := in.fetch(ctx, in.store, lease, e, budget); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			count, added = count+1, added+e.Size
			in.progress(job.Progress{Message: "Installed " + e.String(), Done: count, Total: int64(len(missing))})
			return nil
		})
	}
	err := group.Wait()
	return added, err
}

// fetch downloads a leased package unless the store has a sound copy, and completes its entry.
func (c *Client) fetch(ctx context.Context, s *store.Store, lease *store.Lease, e *entry, budget *store.Budget) error {
	sum, err := e.checksum()
	if err != nil {
		return err
	}
	done, err := c.turns.take(ctx, sum.Key())
	if err != nil {
		return err
	}
	defer done()
	info, present := s.Info(sum.Key())
	if e.stored, _ = s.Use(sum.Key()); present && e.stored != "" {
		e.Info = info
		return budget.Spend(info.Size)
	}
	failure := "cannot install %s: %w"
	if present {
		c.options.Logger.Warn("a stored npm package does not match its checksums", "package", e.String())
		failure = "the stored copy of %s is damaged, and it cannot be fetched again: %w"
	}
	err = c.registry.Tarball(ctx, e.Name, e.Tarball, func(body io.Reader) (err error) {
		e.Info, err = lease.Add(sum, body, budget)
		return err
	})
	if err != nil {
		return fmt.Errorf(failure, e, withoutPath(err))
	}
	if e.stored, _ = s.Use(sum.Key()); e.stored == "" {
		return fmt.Errorf("cannot install %s: another program changed its files in the package store", e)
	}
	return nil
}
