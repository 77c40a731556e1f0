package quickjs

import (
	"container/list"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/compiler"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

var errCorrupted = errors.New("the engine's memory is corrupted")

// mostCached bounds the programs whose machine code is kept between the jobs of a test, by their size in bytes.
const mostCached = 8 << 20

// codeCache turns programs into machine code. It is safe for concurrent use.
type codeCache struct {
	mu sync.Mutex
	// wazero is apart from the engine's runtime, which would write and sync a file for every function.
	wazero wazero.Runtime
	// recent holds the *cachedCode, the latest first.
	recent list.List
	byHash map[[sha256.Size]byte]*list.Element
	size   int
	// busy counts the goroutines that use wazero.
	busy sync.WaitGroup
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
	if c.busy.Wait(); c.wazero == nil {
		return nil
	}
	return c.wazero.Close(context.Background())
}

// program is a module that an instance may link to. It never changes.
type program struct {
	binary   []byte
	isShared bool
	// working is the memory that compiling it takes.
	working int64
}

// newProgram gives a program a name of its own, outside tests. Code is shaped by the job's data, and how long compiling
// takes would otherwise tell another job that the same code had run here.
func newProgram(binary []byte, mode Tiering, working int64) program {
	if mode != CompileHot {
		return program{binary, true, working}
	}
	name := rand.Text()
	return program{append(append(slices.Clip(binary), 0, byte(len(name)+1), byte(len(name))), name...), false, working}
}

// compilation is the making of a program's machine code. Its results may be read once done is closed.
type compilation struct {
	program
	done     chan struct{}
	compiled wazero.CompiledModule
	err      error
}

// Patron is a [Host] that holds the compiler to the job's limits. Its methods must not touch the fuel.
type Patron interface {
	// Lend charges the job for memory until done is closed, or aborts.
	Lend(bytes int64, done <-chan struct{})
	// Await returns when done is closed, or aborts.
	Await(done <-chan struct{})
}

// startCompiling has another goroutine make a program and compile it, in so many bytes of working memory.
func (in *Instance) startCompiling(working int64, makeProgram func() program) *compilation {
	c := &compilation{done: make(chan struct{})}
	if host, ok := in.host.(Patron); ok {
		host.Lend(working, c.done)
	}
	if in.tiering.unlinked = append(in.tiering.unlinked, c); in.linked == nil {
		in.linked = []api.Module{} // The instance must now end through unlink.
	}
	cache, types := &in.runtime.code, in.runtime.layout.Tier.Types
	cache.busy.Go(func() {
		defer close(c.done)
		defer func() {
			if recovered := recover(); recovered != nil {
				c.err = fmt.Errorf("%v", recovered)
			}
		}()
		var runtime wazero.Runtime
		if runtime, c.err = cache.start(types); c.err == nil {
			c.program = makeProgram()
			c.compiled, c.err = runtime.CompileModule(context.Background(), c.binary)
		}
	})
	return c
}

// link waits for a program, links it to the instance, and returns its slot in the table.
func (in *Instance) link(c *compilation) uint32 {
	if host, ok := in.host.(Patron); ok {
		host.Await(c.done)
	}
	if <-c.done; c.err != nil {
		in.Abort(fmt.Errorf("compiling a function: %w", c.err))
	}
	t, cache := &in.tiering, &in.runtime.code
	t.unlinked = slices.DeleteFunc(t.unlinked, func(other *compilation) bool { return other == c })
	linking := experimental.WithImportResolver(in.ctx, func(string) api.Module { return in.module })
	module, err := cache.wazero.InstantiateModule(linking, c.compiled, moduleConfig())
	if c.isShared {
		cache.keep(c.binary, c.compiled)
	} else {
		in.private = append(in.private, c.compiled)
	}
	var slot []uint64
	if err == nil {
		in.linked = append(in.linked, module)
		slot, err = module.ExportedFunction(compiler.ExportInstall).Call(in.ctx)
	}
	if err != nil {
		in.Abort(fmt.Errorf("linking a function: %w", err))
	}
	t.programs, t.saved = append(t.programs, c.program), nil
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
	for _, c := range in.tiering.unlinked {
		in.runtime.code.busy.Go(func() {
			if <-c.done; c.compiled != nil {
				_ = c.compiled.Close(context.Background())
			}
		})
	}
}
