package quickjs

import (
	"container/list"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/compiler"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

var errCorrupted = errors.New("the engine's memory is corrupted")

// mostCached bounds the programs whose machine code is kept between jobs, by their size in bytes.
const mostCached = 1 << 20

// codeCache turns programs into machine code. It is safe for concurrent use.
type codeCache struct {
	mu sync.Mutex
	// wazero is apart from the engine's runtime, which would write and sync a file for every function.
	wazero wazero.Runtime
	// recent holds the *cachedCode, the latest first.
	recent list.List
	byHash map[[sha256.Size]byte]*list.Element
	size   int
}

type cachedCode struct {
	hash     [sha256.Size]byte
	size     int
	compiled wazero.CompiledModule
}

// start makes the runtime when it is first needed. A runtime numbers signatures in the order in which it meets them,
// and calls between modules compare those numbers, so it meets the engine's first, as the engine's own runtime did.
func (c *codeCache) start(types []wasm.Type) (wazero.Runtime, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wazero != nil {
		return c.wazero, nil
	}
	ctx := context.Background()
	c.wazero = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithDebugInfoEnabled(false))
	c.byHash = map[[sha256.Size]byte]*list.Element{}
	_, err := c.wazero.CompileModule(ctx, (&wasm.Module{Types: types}).Encode())
	return c.wazero, err
}

// keep takes over a compiled program. wazero counts the references to equal programs, and compiles none that is still
// held, so holding them is all that the cache does.
func (c *codeCache) keep(binary []byte, compiled wazero.CompiledModule) {
	c.mu.Lock()
	defer c.mu.Unlock()
	hash := sha256.Sum256(binary)
	if known, ok := c.byHash[hash]; ok {
		c.recent.MoveToFront(known)
		_ = compiled.Close(context.Background())
		return
	}
	c.byHash[hash] = c.recent.PushFront(&cachedCode{hash, len(binary), compiled})
	for c.size += len(binary); c.size > mostCached; {
		oldest, _ := c.recent.Remove(c.recent.Back()).(*cachedCode)
		delete(c.byHash, oldest.hash)
		c.size -= oldest.size
		_ = oldest.compiled.Close(context.Background())
	}
}

func (c *codeCache) close() error {
	if c.wazero == nil {
		return nil
	}
	return c.wazero.Close(context.Background())
}

// install links a program to the instance, and returns its slot in the table.
func (in *Instance) install(binary []byte, file string) uint32 {
	cache := &in.runtime.code
	isShared := in.tiering.mode != CompileHot || in.host.IsPublic(file)
	if !isShared {
		// How long compiling takes would tell another job that the same function had run here.
		name := rand.Text()
		binary = append(append(binary[:len(binary):len(binary)], 0, byte(len(name)+1), byte(len(name))), name...)
	}
	runtime, err := cache.start(in.runtime.layout.Tier.Types)
	var compiled wazero.CompiledModule
	if err == nil {
		compiled, err = runtime.CompileModule(in.ctx, binary)
	}
	if err != nil {
		in.Abort(fmt.Errorf("compiling a function of %s: %w", file, err))
	}
	linking := experimental.WithImportResolver(in.ctx, func(string) api.Module { return in.module })
	module, err := runtime.InstantiateModule(linking, compiled, moduleConfig())
	if isShared {
		cache.keep(binary, compiled)
	} else {
		in.private = append(in.private, compiled)
	}
	var slot []uint64
	if err == nil {
		in.linked = append(in.linked, module)
		slot, err = module.ExportedFunction(compiler.ExportInstall).Call(in.ctx)
	}
	if err != nil {
		in.Abort(fmt.Errorf("linking a function of %s: %w", file, err))
	}
	return uint32(slot[0])
}

// unlink closes the programs. Closing one frees the memory that it imports, so this is only for an instance that ends.
func (in *Instance) unlink() {
	for _, module := range in.linked {
		_ = module.Close(context.Background())
	}
	for _, compiled := range in.private {
		_ = compiled.Close(context.Background())
	}
}
