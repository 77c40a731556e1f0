package jsandbox

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/router"
	"github.com/jsandbox/jsandbox/wasmjs"
)

// Sandbox runs jobs. Its zero value is ready to use, with the zero [Options]. It is safe for
// concurrent use, must not be copied, and is closed by whoever made it.
type Sandbox struct {
	setUp  sync.Once
	engine *wasmjs.Engine
	router *router.Router
}

// ErrClosed is returned by a [Sandbox] that has been closed.
var ErrClosed = router.ErrClosed

// New returns a sandbox. It does no I/O: the engine is compiled by the first job, or by [Sandbox.Warm].
func New(options Options) (*Sandbox, error) {
	config, ok := options.config(), true
	if err := config.Validate(); err != nil {
		return nil, fmt.Errorf("jsandbox: %w", err)
	}
	if options.Docker != nil {
		var docker backend.Backend
		docker, ok = options.Docker.BackendDriver().(backend.Backend)
		config.Backends = append(config.Backends, docker)
	}
	if options.Installer != nil && ok {
		config.Installer, ok = options.Installer.InstallerDriver().(deps.Installer)
	}
	if !ok {
		return nil, errors.New("jsandbox: Docker must come from package containers, and Installer from package npm")
	}
	s := new(Sandbox)
	s.setUp.Do(func() { s.assemble(config, options.NoCache) })
	return s, nil
}

// assemble puts the embedded engine ahead of the other backends, and the router over them.
func (s *Sandbox) assemble(config router.Config, noCache bool) {
	engine := wasmjs.Options{CacheDir: config.CacheDir, Logger: config.Logger}
	if noCache {
		engine.CacheDir = ""
	}
	s.engine = wasmjs.New(engine)
	config.Backends = append([]backend.Backend{s.engine}, config.Backends...)
	s.router = router.New(config)
}

// ready returns the router, which it makes for a zero Sandbox.
func (s *Sandbox) ready() *router.Router {
	s.setUp.Do(func() { s.assemble(Options{}.config(), false) })
	return s.router
}

// Warm compiles the embedded engine, or loads it from the cache, so that the first job need not.
func (s *Sandbox) Warm(ctx context.Context) error {
	s.ready()
	return s.engine.Warm(ctx)
}

// Run runs one job in a workspace of its own, and stops it if ctx ends.
//
// Whatever has a job.ErrorCode, bad input, overload and cancellation included, is in Result.Error.
// The error is only for a sandbox that is closed or whose engine cannot start.
func (s *Sandbox) Run(ctx context.Context, j Job) (*Result, error) { return s.ready().Run(ctx, j) }

// ReadFile returns what a script whose FilesDir is filesDir would read at ./files/name, so no
// secret and nothing that a link leads out to. A file of more than limit bytes gives an *[Error]
// of code limit.
func (s *Sandbox) ReadFile(filesDir, name string, limit int64) ([]byte, error) {
	return s.ready().ReadFile(filesDir, name, limit)
}

// ReadFileAt is like [Sandbox.ReadFile] for a part of a file of any size. It returns up to length
// bytes from offset on, and the size of the whole.
func (s *Sandbox) ReadFileAt(filesDir, name string, offset int64, length int) (part []byte, size int64, err error) {
	return s.ready().ReadFileAt(filesDir, name, offset, length)
}

// Limits returns the limits of a job that sets none.
func (s *Sandbox) Limits() Limits { return s.ready().Limits() }

// Stats returns the sandbox's present load.
func (s *Sandbox) Stats() Stats { return s.ready().Stats() }

// Close cancels the running jobs, waits for them, closes the sessions and frees the engine.
func (s *Sandbox) Close() error { return errors.Join(s.ready().Close(), s.engine.Close()) }
