// Package npm installs npm packages without Node or npm, searches for them and reads their types.
//
// A [Client] chooses the versions and the layout that npm would, verifies each tarball, and keeps
// it in a store that processes share. It runs no install script. Give it to a sandbox as its
// Installer, and jobs may have Dependencies.
package npm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jsandbox/jsandbox/internal/admission"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/cachedir"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm/internal/npmrc"
	"github.com/jsandbox/jsandbox/npm/internal/registry"
	"github.com/jsandbox/jsandbox/npm/internal/resolve"
	"github.com/jsandbox/jsandbox/npm/internal/store"
)

// Options configure a [Client]. The zero value installs any package, from where npm would.
type Options struct {
	// Registry is the address of the main registry. Default: npm's own configuration.
	Registry string
	// ConfigFiles are .npmrc files, of which the last wins. Default: those that npm reads,
	// but for the working folder's. An empty list that is not nil means none.
	ConfigFiles []string
	// Environ is where npm_config_ settings, proxies and ${NAME} are looked up, as "NAME=value".
	// Default: the process's environment.
	Environ []string

	// CacheDir is jsandbox's cache folder, and the store is its subfolder npm. If it is unusable,
	// or with NoCache, the store is a private temporary folder that Close removes.
	// Default: jsandbox in the user's cache folder.
	CacheDir string
	NoCache  bool
	// MaxStoreSize is the size in bytes past which the least recently used packages are removed.
	// Default: 4 GiB.
	MaxStoreSize int64
	// Refresh is how long a list of dependencies keeps its versions without asking the registry.
	// After that it is resolved again, if the registry answers. Default: 24 hours.
	Refresh time.Duration

	// Allow, unless empty, lists the only packages that may be installed, and Deny those that may
	// not. Both cover indirect dependencies, and take patterns such as "lodash", "@scope/*" and
	// "left-pad@<1.3.0".
	Allow, Deny []string
	// MinReleaseAge passes over versions that were published more recently. Default: none.
	MinReleaseAge time.Duration

	// MaxPackages bounds one tree. Default: 2,000.
	MaxPackages int
	// MaxTreeSize bounds one tree's unpacked size in bytes. Default: 1 GiB.
	MaxTreeSize int64
	// Timeout bounds one install, search or look-up of types. Default: 5 minutes.
	Timeout time.Duration

	// Logger is told of problems that do not fail a call. Default: silence.
	Logger *slog.Logger
}

var (
	timeoutOption  = option.Name{Option: "npm.Options.Timeout", Flag: "install-timeout"}
	treeSizeOption = option.Name{Option: "npm.Options.MaxTreeSize", Flag: "max-tree-size"}
)

// Client is a [job.Installer]. It is safe for concurrent use, and the caller of [New] closes it.
// The errors of Install, Search and Types are of type [*job.Error].
type Client struct {
	options  Options
	config   *npmrc.Config
	rules    resolve.Rules
	registry *registry.Client
	// configErr tells that npm's configuration is broken, which fails only the calls that need it.
	configErr error
	tempDir   string

	turns     turns
	held      heldTrees
	unchecked atomic.Int64 // bytes added to the store since its size was checked

	mu     sync.Mutex
	store  *store.Store
	closed bool
}

// New returns a Client. It reads npm's configuration, but touches neither the network nor the store.
func New(options Options) (*Client, error) {
	if options.Registry != "" && !registry.ValidAddress(options.Registry) {
		return nil, errors.New("the npm registry must be an HTTP address, such as https://npm.example.com/")
	}
	if min(options.MaxStoreSize, options.MaxTreeSize, int64(options.MaxPackages)) < 0 ||
		min(options.Timeout, options.Refresh, options.MinReleaseAge) < 0 {
		return nil, errors.New("npm's limits and durations cannot be negative")
	}
	rules, err := resolve.NewRules(options.Allow, options.Deny, options.MinReleaseAge)
	if err != nil {
		return nil, err
	}
	options.CacheDir = cmp.Or(options.CacheDir, cachedir.Default())
	options.MaxStoreSize = cmp.Or(options.MaxStoreSize, 4<<30)
	options.Refresh = cmp.Or(options.Refresh, 24*time.Hour)
	options.MaxPackages = cmp.Or(options.MaxPackages, 2000)
	options.MaxTreeSize = cmp.Or(options.MaxTreeSize, 1<<30)
	options.Timeout = cmp.Or(options.Timeout, 5*time.Minute)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	c := &Client{options: options, rules: rules, tempDir: filepath.Join(os.TempDir(), "jsandbox-npm-"+rand.Text())}
	if c.config, c.configErr = npmrc.Load(options.ConfigFiles, options.Environ); c.configErr == nil {
		c.rules.Preferences, c.configErr = resolve.ReadPreferences(c.config)
	}
	c.registry = registry.New(c.config, options.Registry)
	return c, nil
}

// Close gives up the packages that the Client has installed: they may then be pruned, and a
// temporary store is removed.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.held.release(true)
	c.registry.Close()
	return os.RemoveAll(c.tempDir)
}

// Pruned counts the packages that [Client.Prune] removed, and those that it kept as in use.
type Pruned struct {
	Removed, Kept           int
	RemovedBytes, KeptBytes int64
}

// Prune empties the store of all that no job, in this process or another, is using.
func (c *Client) Prune(ctx context.Context) (Pruned, error) {
	runtime.GC() // A lease ends when its tree is collected; see heldTrees.
	s, err := c.openStore(ctx)
	if err != nil {
		return Pruned{}, err
	}
	c.held.release(false)
	pruned, err := s.Prune(ctx, 0)
	return Pruned(pruned), err
}

// trimStore applies the size cap, now and then: it has to read the whole store's sizes.
func (c *Client) trimStore(ctx context.Context, s *store.Store, added int64) {
	if added == 0 || c.unchecked.Add(added) < c.options.MaxStoreSize/16 && time.Since(s.LastPruned()) < 10*time.Minute {
		return
	}
	c.unchecked.Store(0)
	c.held.release(false)
	if _, err := s.Prune(ctx, c.options.MaxStoreSize); err != nil {
		c.options.Logger.Warn("cannot prune the npm store", "error", err)
	}
}

func (c *Client) openStore(ctx context.Context) (*store.Store, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errors.New("the installer is closed")
	}
	if c.store != nil {
		return c.store, nil
	}
	if !c.options.NoCache && c.options.CacheDir != "" {
		dir, err := cachedir.Open(c.options.CacheDir)
		if err == nil {
			c.store, err = store.Open(ctx, filepath.Join(dir, "npm"))
		}
		if err == nil || ctx.Err() != nil {
			return c.store, err
		}
		c.options.Logger.Warn("the cache folder is unusable, so npm packages are kept only until exit", "error", err)
	}
	var err error
	c.store, err = store.Open(ctx, c.tempDir)
	return c.store, err
}

// secrets lists what guests must not reach: the credentials, and the store, which they could poison.
func (c *Client) secrets() (paths, variables []string) {
	paths = append(slices.Clone(c.config.Files), c.tempDir)
	if c.options.CacheDir != "" {
		paths = append(paths, filepath.Join(c.options.CacheDir, "npm"))
	}
	return paths, c.config.Reload().Variables
}

// within runs work under the timeout, and turns its error into one that the job's author can act on.
func within[T any](caller context.Context, c *Client, work func(context.Context) (T, error)) (T, error) {
	var none T
	if c.configErr != nil {
		return none, job.Errorf(job.CodeInstall, "%v", c.configErr).WithHint("Fix the host's npm configuration.")
	}
	ctx, cancel := context.WithTimeout(caller, c.options.Timeout)
	defer cancel()
	result, err := work(ctx)
	switch {
	case err == nil:
		return result, nil
	case errors.Is(err, admission.ErrExhausted):
		return none, backend.BudgetError()
	case caller.Err() != nil:
		return none, job.Errorf(job.CodeCanceled, "the request to npm was canceled")
	case ctx.Err() != nil:
		const message = "fetching from npm took longer than the limit of %v"
		return none, job.Errorf(job.CodeInstall, message, c.options.Timeout).
			WithHint(fmt.Sprintf("Try again, since the packages that arrived are kept, or raise %s.", timeoutOption))
	}
	return none, c.explain(err)
}

func (c *Client) explain(err error) *job.Error {
	if known, ok := errors.AsType[*job.Error](err); ok {
		return known
	}
	hint := c.registry.Hint(err)
	if _, tooLarge := errors.AsType[*store.TooLargeError](err); tooLarge {
		hint = "List fewer or smaller packages, or raise " + treeSizeOption.String() + "."
	} else if isDiskFull(err) {
		hint = "Free some of the host's disk, for instance with `jsandbox cache prune`."
	}
	return job.Errorf(job.CodeInstall, "%v", err).WithHint(hint)
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// withoutPath keeps the host's folders out of results.
func withoutPath(err error) error {
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write to the package store: %w", onDisk.Err)
	}
	if rename, ok := errors.AsType[*os.LinkError](err); ok {
		return fmt.Errorf("cannot write to the package store: %w", rename.Err)
	}
	return err
}
