package quickjs

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	reactor "github.com/aperturerobotics/go-quickjs-wasi-reactor"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/jsandbox/jsandbox/wasmjs/internal/diskcache"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/fixes"
)

// Runtime is the compiled engine. It is safe for concurrent use, and its creator closes it.
type Runtime struct {
	wazero   wazero.Runtime
	native   wazero.CompilationCache
	compiled wazero.CompiledModule
	tiering  Tiering
	code     codeCache
	layout   *fixes.Output
}

// NewRuntime rewrites and compiles QuickJS, or loads it from cache. Unmetered is for benchmarks:
// such a guest cannot be stopped.
func NewRuntime(cache *diskcache.Cache, unmetered bool, tiering Tiering) (*Runtime, error) {
	r := &Runtime{tiering: tiering}
	key := cache.BuildKey("module", strconv.FormatBool(unmetered))
	if gob.NewDecoder(bytes.NewReader(cache.Get(key))).Decode(&r.layout) != nil {
		var err error
		if r.layout, err = fixes.Rewrite(reactor.QuickJSWASM, plan(unmetered)); err != nil {
			return nil, err
		}
		var stored bytes.Buffer
		if gob.NewEncoder(&stored).Encode(r.layout) == nil {
			cache.Put(key, stored.Bytes())
		}
	}
	// Machine code takes longest to make, and a new build of the program seldom changes it.
	nativeKey := diskcache.Key("native", string(r.layout.Binary), runtime.GOARCH, runtime.GOOS)
	if err := cache.WithFolder(nativeKey, r.compile); err != nil {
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
	// The engine comes first: see codeCache.start.
	if r.compiled, err = r.wazero.CompileModule(ctx, r.layout.Binary); err == nil {
		_, err = host.Instantiate(ctx)
	}
	if err != nil {
		return errors.Join(err, r.Close())
	}
	return nil
}

// Close frees the machine code. No instance may be running.
func (r *Runtime) Close() error {
	err := errors.Join(r.code.close(), r.wazero.Close(context.Background()))
	if r.native != nil {
		err = errors.Join(err, r.native.Close(context.Background()))
	}
	return err
}
