package webassembly

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/diskcache"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const (
	// mostIdleBytes and longestIdle bound the compiled modules that stay in memory while no job uses them.
	mostIdleBytes = 128 << 20
	longestIdle   = 2 * time.Minute
	// quickCompile is the estimated time below which a module does not queue behind others, and is not kept on disk.
	quickCompile = 50 * time.Millisecond
	// longestCompile bounds the estimated time, and so how long compiling can outlast the job that asked for it.
	longestCompile = 90 * time.Second
	// leastWorkspace is what the compiler may use under any memory limit. Large packages need up to this much.
	leastWorkspace = 256 << 20
)

// Compiler compiles and caches modules for all jobs. It holds nothing until its first use, and is safe for concurrent
// use. Its creator closes it.
type Compiler struct {
	disk   *diskcache.Cache
	engine engine
	// turns has room for the modules that are being compiled.
	turns chan struct{}

	mu      sync.Mutex
	entries map[[sha256.Size]byte]*entry
	sweeper *time.Timer
}

// entry is a module that is compiled, or is being compiled.
type entry struct {
	key  [sha256.Size]byte
	done chan struct{}
	// These are set before done is closed.
	blueprint *blueprint
	unload    func()
	err       error
	// These are guarded by Compiler.mu. The goroutine that compiles is one of the users.
	users     int
	idleSince time.Time
}

// NewCompiler returns a compiler that keeps its results in disk, which may be nil.
func NewCompiler(disk *diskcache.Cache) *Compiler {
	return &Compiler{
		disk: disk, engine: engine{disk: disk}, entries: map[[sha256.Size]byte]*entry{},
		turns: make(chan struct{}, max(2, runtime.GOMAXPROCS(0)/2)),
	}
}

// Close frees the compiled modules. No job may be running. A compilation that is under way finishes by itself.
func (c *Compiler) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.evict(0)
	if c.sweeper != nil {
		c.sweeper.Stop()
	}
}

// acquire returns the entry with that key, which the caller releases, and has it built if there is none. If the job
// ends first, the work goes on, so that the next job finds it done.
func (c *Compiler) acquire(ctx context.Context, key [sha256.Size]byte, build func(*entry) error) (*entry, error) {
	for {
		c.mu.Lock()
		e, found := c.entries[key]
		if !found {
			e = &entry{key: key, done: make(chan struct{}), users: 1}
			c.entries[key] = e
			go c.finish(e, build)
		}
		e.users++
		c.mu.Unlock()
		select {
		case <-e.done:
		case <-ctx.Done():
			c.release(e)
			return nil, context.Cause(ctx)
		}
		if e.err == nil {
			return e, nil
		}
		if c.release(e); !found { // Another job's failure may have come from that job's limits.
			return nil, e.err
		}
	}
}

func (c *Compiler) finish(e *entry, build func(*entry) error) {
	if e.err = recovering(func() error { return build(e) }); e.err != nil {
		c.mu.Lock()
		delete(c.entries, e.key)
		c.mu.Unlock()
	}
	close(e.done)
	c.release(e)
}

// recovering keeps a bug in the compiler from ending the process.
func recovering(work func() error) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fmt.Errorf("%w: %v", errCompilerFailed, recovered)
		}
	}()
	return work()
}

var errCompilerFailed = errors.New("the WebAssembly compiler failed")

func (c *Compiler) release(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.users--; e.users > 0 {
		return
	}
	e.idleSince = time.Now()
	c.evict(mostIdleBytes)
	if c.sweeper != nil {
		c.sweeper.Stop()
	}
	c.sweeper = time.AfterFunc(longestIdle, c.Close)
}

// evict unloads the entries that have been idle longest, until the rest hold at most so many bytes.
func (c *Compiler) evict(keep int64) {
	for {
		var oldest *entry
		var held int64
		for _, e := range c.entries {
			if e.users == 0 {
				if held += e.blueprint.size(); oldest == nil || e.idleSince.Before(oldest.idleSince) {
					oldest = e
				}
			}
		}
		if held <= keep {
			return
		}
		oldest.unload()
		delete(c.entries, oldest.key)
	}
}

// size is about how much memory a compiled module holds: its machine code, and wazero's description of it.
func (b *blueprint) size() int64 {
	const fixed = 128 << 10
	size := fixed + 3*int64(len(b.Binary)) + b.Cost.Code + 300*int64(len(b.FunctionTypes)+len(b.Slots))
	for _, types := range b.Tags {
		size += int64(len(types)) + 100
	}
	for _, custom := range b.Customs {
		size += int64(len(custom.Bytes)) + 100
	}
	return size
}

// stored is an entry of the disk cache.
type stored struct {
	Blueprint *blueprint
	Native    machineCode
}

// build prepares and compiles a script's module, or reads it from disk.
func (c *Compiler) build(e *entry, running *hostcall.Job, binary []byte) (err error) {
	key := c.disk.BuildKey("webassembly", string(e.key[:]), processor())
	var kept stored
	if gob.NewDecoder(bytes.NewReader(c.disk.Get(key))).Decode(&kept) == nil {
		e.blueprint = kept.Blueprint
		if e.unload, err = c.engine.load(e.blueprint.Binary, kept.Native); err == nil {
			return nil
		}
	}
	if e.blueprint, err = prepare(running, binary); err != nil {
		return err
	}
	kept = stored{Blueprint: e.blueprint}
	if e.blueprint.Cost.Time > quickCompile {
		select {
		case c.turns <- struct{}{}:
			defer func() { <-c.turns }()
		case <-running.Context.Done():
			return context.Cause(running.Context)
		}
	}
	// The compiler's own memory counts against the shared budget only, as the machine code may serve many jobs.
	if !running.Grow(e.blueprint.Cost.Bytes / usualOverestimate) {
		return backend.BudgetError()
	}
	defer running.Shrink(e.blueprint.Cost.Bytes / usualOverestimate)
	if e.blueprint.Cost.Time > quickCompile {
		if kept.Native, err = c.engine.compileToFile(e.blueprint.Binary); err != nil {
			return fmt.Errorf("%w: %w", errCompilerFailed, err)
		}
	}
	if e.unload, err = c.engine.load(e.blueprint.Binary, kept.Native); err != nil {
		return fmt.Errorf("%w: %w", errCompilerFailed, err)
	}
	var encoded bytes.Buffer
	if kept.Native.Name != "" && gob.NewEncoder(&encoded).Encode(kept) == nil {
		c.disk.Put(key, encoded.Bytes())
	}
	return nil
}

func prepare(running *hostcall.Job, binary []byte) (*blueprint, error) {
	m, err := validate(running, binary)
	if err != nil {
		return nil, err
	}
	b, err := lower(m)
	if err == nil {
		b.Cost = estimate(m)
		err = afford(running, b.Cost)
	}
	if err != nil {
		return nil, err
	}
	b.Binary = m.Encode()
	return b, nil
}

// validate checks the module as the script gave it, since lowering relaxes some of its rules.
func validate(running *hostcall.Job, binary []byte) (*wasm.Module, error) {
	m, err := wasm.DecodePacked(binary, running.Limits.Memory/2)
	if errors.Is(err, wasm.ErrTooLarge) {
		return nil, backend.MemoryError(running.Limits.Memory)
	} else if err != nil {
		return nil, compileError(err)
	}
	if err := afford(running, estimate(m)); err != nil {
		return nil, err
	}
	if m.Rewritten {
		binary = m.Encode()
	}
	if err := checkTypes(wasm.Simplify(binary)); err != nil {
		return nil, compileError(err)
	}
	return m, context.Cause(running.Context)
}

func afford(running *hostcall.Job, c cost) error {
	if needed := c.Bytes / usualOverestimate; needed > max(running.Limits.Memory, leastWorkspace) {
		const message = "Compiling a WebAssembly module would take about %s of memory, and the limit is %s."
		needed &^= 1<<20 - 1
		return job.Errorf(job.CodeMemory, message, backend.Size(needed), backend.Size(running.Limits.Memory)).
			WithHint("Use a package with a smaller module, or raise " + option.Memory.String() + ".")
	}
	if c.Time > longestCompile {
		return job.Errorf(job.CodeUnsupported, "a WebAssembly module whose functions are this large or this intricate")
	}
	return context.Cause(running.Context)
}
