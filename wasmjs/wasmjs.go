// Package wasmjs is the embedded backend: QuickJS, compiled to WebAssembly, with Node's API. Each
// job gets a fresh instance, started from a snapshot.
//
// Programs use it through package jsandbox. What it exports is for that package, and may change in
// any release.
package wasmjs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"

	"github.com/jsandbox/jsandbox/wasmjs/internal/diskcache"
	"github.com/jsandbox/jsandbox/wasmjs/internal/guest"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

// Engine runs jobs. It is safe for concurrent use, and its creator closes it.
type Engine struct {
	options Options
	start   sync.Once
	ready   chan struct{}
	layer   *guest.Layer
	err     error
	closing sync.Once
}

// Options configure an Engine.
type Options struct {
	// CacheDir keeps compiled code between processes. If it is empty or unusable, nothing is kept.
	CacheDir string
	// Logger may be nil.
	Logger *slog.Logger

	unmetered bool
	tiering   quickjs.Tiering
}

// New returns an engine that compiles itself when it is first needed.
func New(options Options) *Engine {
	// This is for tests, and for telling whether the second tier is behind an error.
	options.tiering = cmp.Or(options.tiering, map[string]quickjs.Tiering{
		"never": quickjs.CompileNever, "always": quickjs.CompileAlways, "early": quickjs.CompileEarly,
	}[os.Getenv("JSANDBOX_COMPILE")])
	return &Engine{options: options, ready: make(chan struct{})}
}

// Warm waits until the engine is compiled. If ctx ends first, compiling goes on.
func (e *Engine) Warm(ctx context.Context) error {
	e.start.Do(func() { go e.compile() })
	select {
	case <-e.ready:
		return e.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Slowness says why the engine is far slower on this machine than it should be, and what to do. It is usually empty.
func Slowness() string {
	if !quickjs.IsInterpreted() {
		return ""
	}
	return "wazero cannot make machine code here, so it interprets the engine, which takes some 30 times as long. " +
		"It needs arm64, or amd64 with SSE4.1, and a security policy that lets the process make memory executable."
}

func (e *Engine) compile() {
	if slowness := Slowness(); slowness != "" && e.options.Logger != nil {
		e.options.Logger.Warn("the embedded engine is slow", "reason", slowness)
	}
	var cache *diskcache.Cache
	if e.options.CacheDir != "" {
		var err error
		if cache, err = diskcache.Open(e.options.CacheDir); err != nil && e.options.Logger != nil {
			e.options.Logger.Warn("running without a cache", "error", err)
		}
	}
	e.layer, e.err = guest.NewLayer(guest.Options{
		Cache: cache, Ops: ops(), Constants: constants(), Unmetered: e.options.unmetered,
		Tiering: e.options.tiering, HeapDir: e.options.CacheDir,
	})
	close(e.ready)
	debug.FreeOSMemory() // Compiling leaves far more garbage than an idle process would ever collect.
}

// Close frees the engine. No job may be running.
func (e *Engine) Close() error {
	e.start.Do(func() {
		e.err = errors.New("the engine is closed")
		close(e.ready)
	})
	select {
	case <-e.ready:
		return e.closeLayer()
	default:
		go func() {
			<-e.ready
			_ = e.closeLayer() // Close has returned, rather than wait for the compiler.
		}()
		return nil
	}
}

func (e *Engine) closeLayer() (err error) {
	if e.layer != nil {
		e.closing.Do(func() { err = e.layer.Close() })
	}
	return err
}
