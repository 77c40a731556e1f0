package quickjs

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"runtime"
	"slices"

	reactor "github.com/aperturerobotics/go-quickjs-wasi-reactor"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/jsandbox/jsandbox/wasmjs/internal/diskcache"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/fixes"
)

// Runtime is the compiled engine. It is safe for concurrent use, and its maker closes it.
type Runtime struct {
	// Key is that of the function [Key].
	Key      string
	wazero   wazero.Runtime
	native   wazero.CompilationCache
	compiled wazero.CompiledModule
	layout   *fixes.Output
}

// Key changes whenever a snapshot or bytecode of one Runtime would not fit another.
func Key(unmetered bool) string {
	return diskcache.Key("module", reactor.Version, diskcache.Fingerprint(fixes.Source), fmt.Sprint(plan(unmetered)))
}

// NewRuntime rewrites and compiles QuickJS, or loads it from cache. Unmetered is for benchmarks:
// such a guest cannot be stopped.
func NewRuntime(cache *diskcache.Cache, unmetered bool) (*Runtime, error) {
	r := &Runtime{Key: Key(unmetered)}
	if gob.NewDecoder(bytes.NewReader(cache.Get(r.Key))).Decode(&r.layout) != nil {
		var err error
		if r.layout, err = fixes.Rewrite(reactor.QuickJSWASM, plan(unmetered)); err != nil {
			return nil, err
		}
		var stored bytes.Buffer
		if gob.NewEncoder(&stored).Encode(r.layout) == nil {
			cache.Put(r.Key, stored.Bytes())
		}
	}
	if err := cache.WithFolder(diskcache.Key("native", r.Key, runtime.GOARCH), r.compile); err != nil {
		return nil, fmt.Errorf("compiling QuickJS: %w", err)
	}
	return r, nil
}

func (r *Runtime) compile(cacheDir string) (err error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	config := wazero.NewRuntimeConfig().WithDebugInfoEnabled(false)
	r.native = nil
	if cacheDir != "" {
		if r.native, err = wazero.NewCompilationCacheWithDir(cacheDir); err != nil {
			return err
		}
		config = config.WithCompilationCache(r.native)
	}
	r.wazero = wazero.NewRuntimeWithConfig(ctx, config)
	host := r.wazero.NewHostModuleBuilder(fixes.HostModule)
	for _, f := range slices.Concat(callbacks(), imports()) {
		host.NewFunctionBuilder().WithGoFunction(f, f.Type.Params, f.Type.Results).Export(f.Name)
	}
	if _, err = host.Instantiate(ctx); err == nil {
		r.compiled, err = r.wazero.CompileModule(ctx, r.layout.Binary)
	}
	if err != nil {
		return errors.Join(err, r.Close())
	}
	return nil
}

// Close frees the machine code. No instance may be running.
func (r *Runtime) Close() error {
	err := r.wazero.Close(context.Background())
	if r.native != nil {
		err = errors.Join(err, r.native.Close(context.Background()))
	}
	return err
}
